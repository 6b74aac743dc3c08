//! Checks that each path that a user chose matches some record, and suggests the nearest real path if not.
//!
//! A mistyped exclusion would otherwise leak the label that it was meant to hide.

use std::collections::BTreeSet;

use super::parse::Parser;
use super::path::{Path, rooted, write_key};
use super::tape::{Inside, Node, Record};
use super::value::Value;
use crate::message::{Message, Part, Setting, message};
use crate::{Error, Result};

/// Suggestions come from the paths of this many records, and from at most this many paths.
const RECORDS_FOR_SUGGESTIONS: u64 = 10_000;
const MAX_KNOWN_PATHS: usize = 10_000;
const MAX_KNOWN_PATH_BYTES: usize = 256;

/// A path that must match some record, unless it ends in `?`.
#[derive(Debug, Clone, PartialEq)]
pub struct RequiredPath {
    /// The setting that it was given for.
    pub setting: Setting,
    /// The path.
    pub path: Path,
}

impl Setting {
    pub(crate) fn requires(self, path: &Path) -> RequiredPath {
        RequiredPath { setting: self, path: path.clone() }
    }
}

/// Looks through records, one at a time, until each of some paths has matched.
///
/// ```
/// use jsonvec::Options;
/// use jsonvec::settings::PathCheck;
///
/// let options = Options { exclude: vec![".labl".parse()?], ..Options::default() };
/// let mut check = PathCheck::new(&options.required_paths());
/// check.observe_json(r#"{"label": 1}"#)?;
/// assert!(check.finish().unwrap_err().to_string().contains(r#"did you mean ".label"?"#));
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Default)]
pub struct PathCheck {
    unmatched: Vec<RequiredPath>,
    records: u64,
    known: BTreeSet<String>,
    found: Vec<Node>,
}

impl PathCheck {
    /// A check that has seen no records.
    pub fn new(paths: &[RequiredPath]) -> Self {
        let unmatched = paths.iter().filter(|required| !required.path.is_optional()).cloned().collect();
        Self { unmatched, ..Self::default() }
    }

    /// Whether every path has matched, so that no more records need be shown.
    pub fn is_satisfied(&self) -> bool {
        self.unmatched.is_empty()
    }

    /// The number of records shown before the check was satisfied.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// Shows the check the JSON text of one record.
    pub fn observe_json(&mut self, json: impl AsRef<[u8]>) -> Result<()> {
        if !self.is_satisfied() {
            self.observe(Parser::default().parse(json.as_ref())?);
        }
        Ok(())
    }

    pub(crate) fn observe(&mut self, record: Record<'_>) {
        if self.is_satisfied() {
            return;
        }
        self.records += 1;
        self.unmatched.retain(|required| {
            record.select(&required.path, &mut self.found);
            self.found.is_empty()
        });
        if !self.is_satisfied() && self.records <= RECORDS_FOR_SUGGESTIONS {
            self.learn_paths(record, Record::ROOT, &mut String::new());
        }
    }

    fn learn_paths(&mut self, record: Record<'_>, node: Node, path: &mut String) {
        if let Some(Inside::Json(root)) = record.inside(node)
            && self.unmatched.iter().any(|required| required.path.reach().shapes.json_in_strings)
        {
            return self.learn_paths(record, root, path);
        }
        let is_object = matches!(record.value(node), Value::Object { .. });
        let parent_len = path.len();
        for child in record.children(node) {
            if is_object {
                write_key(path, record.key(child));
            } else {
                path.push_str("[]");
            }
            if self.known.len() < MAX_KNOWN_PATHS && path.len() < MAX_KNOWN_PATH_BYTES {
                if !self.known.contains(path) {
                    self.known.insert(path.clone());
                }
                self.learn_paths(record, child, path);
            }
            path.truncate(parent_len);
        }
    }

    /// Fails if there were records and some path matched none of them.
    pub fn finish(&self) -> Result<()> {
        if self.is_satisfied() || self.records == 0 { Ok(()) } else { Err(self.error("no record")) }
    }

    /// The error for giving up before the end of the records.
    pub(crate) fn give_up(&self) -> Error {
        self.error(&format!("none of the first {} records", self.records))
    }

    fn error(&self, scope: &str) -> Error {
        let mut lines = Message::default();
        for (at, RequiredPath { setting, path }) in self.unmatched.iter().enumerate() {
            let separator = if at == 0 { "" } else { "\n" };
            lines = message![lines, separator, setting.with(path), format!(" matches {scope};")];
            if let Some(real) = nearest_path(&path.to_string(), self.known.iter().map(String::as_str)) {
                lines = message![lines, " did you mean ", Part::value(real), "?"];
            }
            lines = message![lines, " If it may be absent, write ", Part::value(format!("{path}?"))];
        }
        Error::unmatched(lines)
    }
}

/// The known path most like `typed`, whole or in its last key, ignoring case, quotes and brackets. The first wins a tie.
pub(crate) fn nearest_path<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let plain = |path: &str| path.replace(['"', '[', ']'], "").to_lowercase();
    let last_key = |path: &str| path.rsplit('.').next().unwrap_or("").to_owned();
    let typed = plain(typed);
    let likeness = |real: &str| {
        let real = plain(real);
        let whole = strsim::normalized_damerau_levenshtein(&typed, &real);
        whole.max(0.9 * strsim::normalized_damerau_levenshtein(&last_key(&typed), &last_key(&real)))
    };
    let scored = known.into_iter().map(|real| (likeness(real), real));
    scored.min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, real)| rooted(real.to_owned()))
}
