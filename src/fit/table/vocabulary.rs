//! The terms that a table's columns may use, numbered field by field.

use std::cmp::Reverse;
use std::ops::Range;

use hashbrown::HashMap;

use super::census::{Census, FieldTag};
use crate::Result;
use crate::bind::SparseRows;
use crate::encoder::table::{Measure, length, within};
use crate::fit::counts::Count;
use crate::fit::weights::term_weights;
use crate::space::TermWeights;
use crate::space::fitted::columns::{Columns, MAX_VOCABULARY};
use crate::space::fitted::weights::{Entry, Level};

pub(super) struct Vocabulary {
    /// Field by field, and within a field the commonest first. A term's place here is its index.
    pub terms: Vec<Count>,
    /// Those with the most terms in all the examples come first.
    pub fields: Vec<FieldTerms>,
}

/// The terms of one field.
pub(super) struct FieldTerms {
    pub tag: FieldTag,
    pub terms: Range<u32>,
    /// The sum, over its terms, of the records that have them.
    pub uses: u64,
    pub contents: Contents,
}

/// How a field's values were read.
#[derive(Clone, Copy, Default)]
pub(super) struct Contents {
    strings: u32,
    numbers: u32,
    /// A record can have several numbers here.
    pub repeats_numbers: bool,
}

impl Contents {
    /// Whether the values are mostly numbers or times.
    pub fn is_numeric(&self) -> bool {
        self.numbers > self.strings
    }
}

impl Vocabulary {
    /// The `most` commonest of the terms that two records have.
    pub fn new(census: &Census, most: usize) -> Self {
        let mut terms = commonest(&census.terms, most.min(MAX_VOCABULARY));
        terms.sort_unstable_by_key(|term| (term.class(), Reverse(term.records), term.key));

        let contents = contents(census);
        let mut fields = Vec::new();
        let mut start = 0;
        for terms in terms.chunk_by(|a, b| a.class() == b.class()) {
            let tag = terms[0].class() as FieldTag;
            let end = start + terms.len() as u32;
            let uses = terms.iter().map(|term| u64::from(term.records)).sum();
            fields.push(FieldTerms {
                tag,
                terms: start..end,
                uses,
                contents: contents.get(&tag).copied().unwrap_or_default(),
            });
            start = end;
        }
        fields.sort_by_key(|field| Reverse(field.uses));
        Self { terms, fields }
    }

    /// Each term's index, and its IDF among `records`: `1 + ln((N + 1) / (df + 1))`.
    pub fn weights(&self, records: usize) -> Result<TermWeights> {
        let idf = |term: &Count| 1.0 + libm::log((records as f64 + 1.0) / (f64::from(term.records) + 1.0));
        let entries = self
            .terms
            .iter()
            .zip(0..)
            .map(|(term, index)| Entry::new(term.id(), Level::nearest(idf(term)), Some(index)));
        term_weights(entries, Level::nearest(1.0))
    }
}

/// How often each whole string was seen in `records`. One that was not counts as if it had been seen once.
pub(super) fn frequencies(census: &Census, records: usize) -> Result<TermWeights> {
    let level = |count: u32| Level::nearest(f64::from(count) / records as f64 * f64::from(Columns::FREQUENCY_SCALE));
    let strings = commonest(&census.strings, MAX_VOCABULARY);
    term_weights(strings.iter().map(|string| Entry::new(string.id(), level(string.records), None)), level(1))
}

fn commonest(counts: &[Count], most: usize) -> Vec<Count> {
    let mut repeated: Vec<Count> = counts.iter().filter(|count| count.records > 1).copied().collect();
    if repeated.len() > most {
        repeated.select_nth_unstable_by_key(most, |count| (Reverse(count.records), count.key));
        repeated.truncate(most);
    }
    repeated
}

fn contents(census: &Census) -> HashMap<FieldTag, Contents> {
    let mut fields = HashMap::<FieldTag, Contents>::new();
    for series in census.series.values() {
        let contents = fields.entry(series.field).or_default();
        match series.measure {
            Measure::Characters => contents.strings += series.values,
            Measure::Number | Measure::Time => contents.numbers += series.values,
            _ => {}
        }
        contents.repeats_numbers |= series.measure == Measure::Number && series.repeats();
    }
    fields
}

/// The part of each of the first `count` rows that is among `terms`, numbered from 0 and at unit length. That is what
/// a projection sees of it.
pub(super) fn unit_parts(rows: &SparseRows, count: usize, terms: &Range<u32>) -> SparseRows {
    let mut parts = SparseRows::default();
    for row in rows.iter().take(count) {
        let part = within(row, terms);
        let length = length(part);
        parts.indices.extend(part.indices.iter().map(|index| index - terms.start));
        parts.values.extend(part.values.iter().map(|value| value / length));
        parts.ends.push(parts.indices.len());
    }
    parts
}
