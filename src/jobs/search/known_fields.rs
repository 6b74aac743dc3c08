//! What is known of the fields that went into the searched rows, and what that says about a query.

use std::collections::{BTreeMap, BTreeSet};

use crate::Encoder;
use crate::record::{Path, nearest_path};
use crate::store::metadata::{EncodedFields, FieldCollector};

/// A field is *usual* if at least this share of the records have it.
const USUAL_SHARE: f64 = 0.99;

/// The fields of the records that some rows were made from. Learn them once, to search the same rows many times.
///
/// ```
/// use jsonvec::run::{KnownFields, Searcher};
///
/// let films = [r#"{"title": "The Lost World"}"#, r#"{"title": "The General"}"#];
/// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
/// let rows = encoder.encode_batch(&films)?;
/// let fields = KnownFields::of_records(&encoder, &films);
/// assert!(Searcher::new(&rows, &encoder)?.with_fields(fields).check(r#"{"titel": "The General"}"#).is_err());
/// # Ok::<(), jsonvec::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct KnownFields {
    /// The path of each leaf, and whether it has held text.
    paths: BTreeMap<String, bool>,
    /// Whether those are all that there are.
    complete: bool,
    /// The keys of each field, and the share of the records that have it.
    shares: BTreeMap<String, f64>,
}

/// A path without its array steps, so that an empty list and a full one are the same field.
fn keys_of(path: &str) -> String {
    path.replace("[]", "")
}

impl KnownFields {
    /// Learns them from the JSON text of the records. Text that is not a record has no fields.
    pub fn of_records(encoder: &Encoder, records: &[impl AsRef<[u8]>]) -> Self {
        let mut collector = FieldCollector::new(encoder);
        records.iter().for_each(|json| collector.read(json.as_ref()));
        Self::new([Some(&collector.finish())])
    }

    /// The fields of several files together. `None` stands for a file whose fields are not known.
    pub(super) fn new<'a>(files: impl IntoIterator<Item = Option<&'a EncodedFields>>) -> Self {
        let mut known = Self { complete: true, ..Self::default() };
        let mut counted_records = 0;
        for file in files {
            known.complete &= file.is_some_and(|file| file.complete);
            let Some(file) = file else { continue };
            counted_records += file.counted_records;
            for field in &file.paths {
                *known.paths.entry(field.path.clone()).or_default() |= field.text;
                *known.shares.entry(keys_of(&field.path)).or_default() += field.records as f64;
            }
        }
        known.shares.values_mut().for_each(|records| *records = (*records / counted_records.max(1) as f64).min(1.0));
        // With no rows there are no hits, and nothing to say about any query.
        known.complete &= counted_records > 0;
        known
    }

    pub(super) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    pub(super) fn is_complete(&self) -> bool {
        self.complete
    }

    pub(super) fn text_fields(&self) -> Vec<Path> {
        self.paths.iter().filter(|&(_, &text)| text).filter_map(|(path, _)| path.parse().ok()).collect()
    }

    /// Whether it is certain that no row holds a value at this path. With `flat_sets`, a value alone shares its
    /// terms with the same value in an array.
    pub(super) fn lacks(&self, path: &str, flat_sets: bool) -> bool {
        let is_known = if flat_sets { self.shares.contains_key(&keys_of(path)) } else { self.paths.contains_key(path) };
        self.complete && !is_known
    }

    /// The stored path that is most like this one.
    pub(super) fn nearest(&self, path: &str) -> Option<String> {
        nearest_path(path, self.paths.keys().map(String::as_str))
    }

    /// Whether a query with these paths cannot be a whole record: it lacks a usual field, and has fewer than half as
    /// many fields as the mean record. So neither a short record nor one without its label is a fragment.
    pub(super) fn is_fragment(&self, paths: &[String]) -> bool {
        let fields: BTreeSet<String> = paths.iter().map(|path| keys_of(path)).collect();
        let lacks_usual = self.shares.iter().any(|(field, &share)| share >= USUAL_SHARE && !fields.contains(field));
        lacks_usual && 2.0 * (fields.len() as f64) < self.shares.values().sum()
    }
}
