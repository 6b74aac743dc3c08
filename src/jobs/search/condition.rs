//! Chooses rows by the fields that are carried beside them.

use std::fmt;
use std::str::FromStr;

use serde_json::value::RawValue;

use crate::input::Provenance;
use crate::message::message;
use crate::record::{Node, Parser, Path, Record, Value, ValueKey, nearest_path};
use crate::store::Vectors;
use crate::{Error, Part, Result, Setting};

/// `PATH=VALUE`: a row's record has this value at this path, or has an array there that holds it.
///
/// The value is text, or the JSON that it spells: `1993` matches the number and the string, and `"1993"` only the string.
#[derive(Debug, Clone)]
pub struct Condition {
    path: Path,
    /// As it was typed.
    value: String,
    accepted: Vec<ValueKey>,
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (path, value) = Path::with_value(text, "PATH=VALUE")?;
        let mut accepted = vec![ValueKey::of_string(value)];
        if let Ok(json) = serde_json::from_str::<&RawValue>(value) {
            accepted.push(Parser::default().parse(json.get().as_bytes())?.value_key(Record::ROOT));
        }
        Ok(Self { path, value: value.to_owned(), accepted })
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.path, self.value)
    }
}

impl Condition {
    fn holds(&self, line: Record<'_>, node: Node) -> bool {
        let is_array = matches!(line.value(node), Value::Array { .. });
        self.accepted.contains(&line.value_key(node))
            || (is_array && line.children(node).any(|element| self.holds(line, element)))
    }

    /// The path of the tested values in a line of a rows file, if they are at or under the field called `name`.
    fn path_in_line(&self, name: &str) -> Option<Path> {
        let carried: Path = if name == "." { name.parse() } else { format!(".{name}").parse() }.ok()?;
        let carried_spelling = carried.to_string();
        let wanted = self.path.to_string();
        let below = if carried.is_root() {
            wanted.strip_prefix('.').filter(|rest| rest.is_empty() || rest.starts_with('[')).unwrap_or(&wanted)
        } else if carried_spelling.strip_suffix("[]") == Some(&wanted) {
            ""
        } else {
            wanted.strip_prefix(&carried_spelling).filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))?
        };
        // A path that can match several values is carried as an array of them.
        let each = if carried.is_single() { "" } else { "[]" };
        format!(".fields.{}{each}{below}", serde_json::Value::from(name)).parse().ok()
    }

    /// The error for a path that is under none of the carried fields.
    fn not_carried(&self, names: &[String]) -> Error {
        let paths: Vec<String> = names.iter().map(|name| format!(".{name}")).collect();
        let mut cause =
            message![Setting::Where, " needs a kept or shown field, and ", Part::value(&self.path), " is neither;"];
        if let Some(nearest) = nearest_path(&self.path.to_string(), paths.iter().map(String::as_str)) {
            cause = message![cause, " did you mean ", Part::value(nearest), "? If not,"];
        }
        Error::invalid(message![cause, " encode again with ", Setting::Show.with(&self.path)])
    }
}

/// For each stored row, whether it meets all `conditions`, for [`SearchOptions::among`]. It runs on the current rayon
/// pool.
///
/// [`SearchOptions::among`]: crate::analysis::search::SearchOptions::among
///
/// ```no_run
/// use jsonvec::analysis::search::SearchOptions;
/// use jsonvec::{run::rows_where, store::Vectors};
///
/// let comedies = rows_where(&Vectors::open(&["films.npz"])?, &[".genres=Comedy".parse()?])?;
/// let options = SearchOptions { among: Some(&comedies), ..SearchOptions::default() };
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn rows_where(vectors: &Vectors, conditions: &[Condition]) -> Result<Vec<bool>> {
    let files = carried_names(vectors)?;
    let mut tests = Vec::new();
    for condition in conditions {
        let mut paths = Vec::new();
        // Each file must carry the field, or all its rows would fail without a word.
        for names in &files {
            let path = names.iter().find_map(|name| condition.path_in_line(name));
            let path = path.ok_or_else(|| condition.not_carried(names))?;
            if !paths.contains(&path) {
                paths.push(path);
            }
        }
        tests.push((condition, paths));
    }
    let tests = &tests;
    vectors.test_rows(|| {
        let mut parser = Parser::default();
        let mut found = Vec::new();
        move |line: &[u8]| {
            let line = parser.parse(line)?;
            let mut holds = |condition: &Condition, path: &Path| {
                line.select(path, &mut found);
                found.iter().any(|&node| condition.holds(line, node))
            };
            Ok(tests.iter().all(|(condition, paths)| paths.iter().any(|path| holds(condition, path))))
        }
    })
}

/// For each file that has rows, the names of the fields beside them.
fn carried_names(vectors: &Vectors) -> Result<Vec<Vec<String>>> {
    let names_from = |(first_row, carried): (usize, Vec<&Path>)| {
        let mut names: Vec<String> = carried.into_iter().map(|path| Provenance::field_name(path).to_owned()).collect();
        // The field by which records were grouped is in every line, though the metadata does not list it.
        if let Some(provenance) = vectors.source(first_row)?.provenance {
            let fields: std::collections::BTreeMap<String, &RawValue> =
                serde_json::from_str(provenance.fields.get()).unwrap_or_default();
            names.extend(fields.into_keys());
        }
        Ok(names)
    };
    vectors.carried_by_file().map(names_from).collect()
}
