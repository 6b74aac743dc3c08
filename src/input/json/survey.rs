//! Looks at the start of a JSON source for forms whose top-level values are not, or may not be, its records.

use std::collections::HashMap;
use std::io::Read;
use std::sync::{Arc, OnceLock};

use serde::de::IgnoredAny;

use super::sequence::starts_record;
use crate::input::source::Source;
use crate::input::window::Window;
use crate::message::{Message, Setting, message};
use crate::record::MAX_RECORD_BYTES;
use crate::record::path::write_key;
use crate::record::syntax::outline::first_mark;
use crate::record::syntax::scan::{Scanner, children};
use crate::{Error, Result};

/// An array this long at the start of a `.json` file is taken to be the whole file.
const ARRAY_LOOKAHEAD: usize = 8 << 20;
/// An object is a wrapper if this many tenths of its bytes are one array of objects, and those are more than a few.
const WRAPPED_TENTHS: usize = 9;
const MORE_THAN_A_FEW: usize = 10;
/// An object that has nothing but the array is a wrapper from this size on, however few the elements.
const BARE_WRAPPER_BYTES: usize = 1 << 10;
const MAX_WRAPPER_DEPTH: usize = 8;
/// How many files, and how much of each, show whether an input is a collection of documents.
const SAMPLED_FILES: usize = 16;
const SAMPLED_BYTES: u64 = 1 << 20;
const BULK_ACTIONS: [&str; 4] = ["index", "create", "update", "delete"];
const BULK_PARAMETERS: [&str; 7] = ["_index", "_id", "_type", "routing", "pipeline", "version", "retry_on_conflict"];

/// The first value of a source.
struct First {
    /// Where it ends, if that is within reach.
    end: Option<usize>,
    /// Nothing can tell it from a value that runs on for ever.
    is_out_of_reach: bool,
}

/// Reads up to the first byte that is not white space, from `at` on, and returns its offset.
fn next_mark(window: &mut Window, mut at: usize) -> Result<Option<usize>> {
    loop {
        at = window.bytes().len() - window.bytes()[at..].trim_ascii_start().len();
        if at < window.bytes().len() {
            return Ok(Some(at));
        }
        if window.ended || window.is_past_limit() {
            return Ok(None);
        }
        window.read()?;
    }
}

/// Reads the value at `start`. With `may_be_lines`, it gives up at a line that cannot be part of the value.
fn read_first(window: &mut Window, start: usize, reach: usize, may_be_lines: bool) -> Result<First> {
    let mut scanner = Scanner::default();
    let mut at = start;
    loop {
        let bytes = window.bytes();
        let end = scanner.value_end(bytes, at);
        let mut line_starts = memchr::memchr_iter(b'\n', &bytes[at..]).map(|skipped| at + skipped + 1);
        if end.is_some() || window.ended || (may_be_lines && line_starts.any(|line| starts_record(bytes, line))) {
            return Ok(First { end, is_out_of_reach: false });
        }
        at = bytes.len();
        if at > reach {
            return Ok(First { end: None, is_out_of_reach: true });
        }
        window.read()?;
    }
}

/// Whether the source starts with an array that no other value follows. `is_document` is for a `.json` file, in which
/// an array that is damaged is still taken to be the whole file.
pub(in crate::input) fn is_lone_array(window: &mut Window, is_document: bool) -> Result<bool> {
    let Some(start) = next_mark(window, 0)?.filter(|&start| window.bytes()[start] == b'[') else { return Ok(false) };
    let reach = if is_document { ARRAY_LOOKAHEAD } else { MAX_RECORD_BYTES };
    let first = read_first(window, start, reach, !is_document)?;
    let Some(end) = first.end else { return Ok(is_document || first.is_out_of_reach) };
    let Some(next) = next_mark(window, end)? else { return Ok(true) };
    let mark = window.bytes()[next];
    let starts_line = window.bytes()[end..next].contains(&b'\n');
    let starts_value =
        b"[{".contains(&mark) || (starts_line && (mark.is_ascii_alphanumeric() || b"\"-".contains(&mark)));
    Ok(is_document && !starts_value)
}

/// Says that `what` the source holds may be read in two ways, and how to choose. `path` names the many records.
pub(in crate::input) fn ambiguous(what: &str, path: &str) -> Message {
    message![
        format!("{what}, which may be one record or many: pass "),
        Setting::Records.with(path),
        " for a row per element, or ",
        Setting::Records.with("."),
        " for one row"
    ]
}

/// Refuses a source that starts with an object if that is a wrapper around the records, or an instruction about them.
pub(in crate::input) fn refuse_containers(window: &mut Window, collection: &Collection) -> Result<()> {
    let Some(start) = next_mark(window, 0)?.filter(|&start| window.bytes()[start] == b'{') else { return Ok(()) };
    let first = read_first(window, start, MAX_RECORD_BYTES, true)?;
    let Some(end) = first.end.or(first.is_out_of_reach.then_some(window.bytes().len())) else { return Ok(()) };
    let object = &window.bytes()[start..end];
    if is_bulk_action(object) {
        let cause = message![
            "this is an Elasticsearch bulk dump, in which action lines stand between the documents; remove them with ",
            r#"`grep -vE '^\{ *"(index|create|update|delete)" *: *\{'`, or pass "#,
            Setting::Records.with("."),
            " to take every line as a record"
        ];
        return Err(Error::file(&*window.name, cause));
    }
    let Some(wrapper) = Wrapper::find(object) else { return Ok(()) };
    if next_mark(window, end)?.is_some() || (!wrapper.is_bare && collection.is_of_documents()) {
        return Ok(());
    }
    Err(Error::file(
        &*window.name,
        ambiguous("the only value is an object that is nearly all one array", &wrapper.path),
    ))
}

/// Whether `object` is like `{"index":{"_id":"1"}}`.
fn is_bulk_action(object: &[u8]) -> bool {
    let key = object[1..].trim_ascii_start().strip_prefix(b"\"").unwrap_or_default();
    if object.len() > 4096 || !BULK_ACTIONS.iter().any(|action| key.starts_with(action.as_bytes())) {
        return false;
    }
    let Ok(actions) = serde_json::from_slice::<HashMap<&str, HashMap<&str, IgnoredAny>>>(object) else { return false };
    actions.len() == 1
        && actions.iter().all(|(action, parameters)| {
            // A document's own `version` is no sign of a dump.
            let names_target =
                parameters.is_empty() || BULK_PARAMETERS[..2].iter().any(|key| parameters.contains_key(key));
            let is_plain = parameters.keys().all(|key| BULK_PARAMETERS.contains(key));
            BULK_ACTIONS.contains(action) && (parameters.contains_key("_index") || (names_target && is_plain))
        })
}

/// An object that is nearly all one array of objects, as most APIs write.
struct Wrapper {
    /// The path of the elements.
    path: String,
    /// There is nothing but the array.
    is_bare: bool,
}

impl Wrapper {
    /// `object` may be cut off.
    fn find(object: &[u8]) -> Option<Self> {
        if object.len() < BARE_WRAPPER_BYTES && memchr::memchr_iter(b'{', object).count() <= MORE_THAN_A_FEW {
            return None;
        }
        let mut wrapper = Self { path: String::new(), is_bare: true };
        let mut value = object;
        for _ in 0..MAX_WRAPPER_DEPTH {
            let mut members = 0;
            let mut largest = None;
            let mut inside = children(value);
            while let (Some(key), Some(member)) = (inside.next(), inside.next()) {
                members += 1;
                if 10 * member.len() >= WRAPPED_TENTHS * object.len() {
                    largest = Some((key, member));
                }
            }
            let (key, member) = largest?;
            write_key(&mut wrapper.path, &serde_json::from_slice::<String>(key).ok()?);
            wrapper.is_bare &= members == 1;
            value = member;
            if value[0] != b'{' {
                break;
            }
        }
        let objects = children(value).try_fold(0, |count, element| (element[0] == b'{').then_some(count + 1))?;
        let is_large = objects >= MORE_THAN_A_FEW || (wrapper.is_bare && object.len() >= BARE_WRAPPER_BYTES);
        wrapper.path.push_str("[]");
        (value[0] == b'[' && objects > 0 && is_large).then_some(wrapper)
    }
}

/// Some of the files of an input. If most are plain documents, one with a long array is just a large document.
pub(in crate::input) struct Collection {
    sample: Vec<Source>,
    is_of_documents: OnceLock<bool>,
}

impl Collection {
    pub fn of(sources: &[Source]) -> Self {
        let stride = sources.len().div_ceil(SAMPLED_FILES).max(1);
        Self { sample: sources.iter().step_by(stride).cloned().collect(), is_of_documents: OnceLock::new() }
    }

    fn is_of_documents(&self) -> bool {
        *self.is_of_documents.get_or_init(|| {
            let documents = self.sample.iter().filter(|source| is_plain_document(source) == Some(true));
            2 * documents.count() > self.sample.len()
        })
    }
}

/// Whether a source is one object, and no wrapper. A stream cannot be looked at twice, and so is not.
fn is_plain_document(source: &Source) -> Option<bool> {
    source.size()?;
    let mut head = Vec::new();
    source.open(Arc::default()).ok()?.take(SAMPLED_BYTES).read_to_end(&mut head).ok()?;
    let text = head.trim_ascii();
    let is_one_object = first_mark(text) == Some(b'{') && Scanner::default().value_end(text, 0) == Some(text.len());
    Some(is_one_object && Wrapper::find(text).is_none())
}
