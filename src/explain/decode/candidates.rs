//! The terms that a row may hold: those of the records in a vocabulary.

use hashbrown::HashMap;

use crate::explain::lister::{Listed, Lister};
use crate::record::Record;
use crate::terms::{PathId, Term};
use crate::{Encoder, Error, Result};

/// The most distinct terms in a vocabulary.
pub const MAX_CANDIDATES: usize = 4_000_000;
/// The most terms, in all, of the records whose make-up is remembered.
const MAX_REMEMBERED: usize = 16_000_000;

pub(super) struct Candidate {
    /// At weight 1.
    pub term: Term,
    /// The factor that the model puts in its weight.
    pub fitted: f32,
    /// The field in which it was first seen.
    pub field: PathId,
    /// The records that have it.
    pub records: u32,
}

/// A candidate, by its index, with a weight.
#[derive(Clone, Copy)]
pub(super) struct Weighted {
    pub index: u32,
    pub weight: f32,
}

/// The candidates that a row was found to hold.
pub(super) struct Solution {
    pub terms: Vec<Weighted>,
    /// The share of the row's squared length that they do not account for.
    pub unexplained: f64,
    pub exact: bool,
}

pub(super) struct Candidates {
    pub lister: Lister,
    pub all: Vec<Candidate>,
    /// The make-up of each record.
    pub records: Vec<Box<[Weighted]>>,
    /// The index of each candidate, by its path and symbol.
    indices: HashMap<(PathId, u64), u32>,
    /// The terms of all the records.
    pub occurrences: usize,
}

impl Candidates {
    pub fn new(encoder: &Encoder) -> Result<Self> {
        let lister = Lister::new(encoder)?;
        Ok(Self { lister, all: Vec::new(), records: Vec::new(), indices: HashMap::new(), occurrences: 0 })
    }

    pub fn add(&mut self, record: Record<'_>) -> Result<()> {
        let mut make_up = Vec::new();
        // A `vector` field's coordinates are not words or values.
        for Listed { term, fitted, field } in self.lister.list(record, &mut ())? {
            if term.linear {
                continue;
            }
            let index = *self.indices.entry((term.path, term.symbol)).or_insert(self.all.len() as u32);
            if index as usize == self.all.len() {
                self.all.push(Candidate { term: Term { weight: 1.0, ..term }, fitted, field, records: 0 });
            }
            if self.all.len() > MAX_CANDIDATES {
                let cause =
                    format!("the vocabulary has more than the limit of {MAX_CANDIDATES} terms; give fewer records");
                return Err(Error::limit(cause));
            }
            let records = &mut self.all[index as usize].records;
            *records = records.saturating_add(1);
            make_up.push(Weighted { index, weight: term.weight });
        }
        self.occurrences += make_up.len();
        if self.occurrences <= MAX_REMEMBERED {
            self.records.push(make_up.into());
        }
        Ok(())
    }

    /// The make-up of the record that is most like a vector, given each candidate's dot product with that vector.
    /// Only the candidates for which `counts` holds are compared.
    pub fn nearest_record(&self, dots: &[f32], counts: impl Fn(&Candidate) -> bool) -> &[Weighted] {
        let likeness = |record: &[Weighted]| {
            let terms = record.iter().filter(|term| counts(&self.all[term.index as usize]));
            let dot: f32 = terms.clone().map(|term| term.weight * dots[term.index as usize]).sum();
            let length = terms.map(|term| term.weight * term.weight).sum::<f32>().sqrt();
            dot / length.max(f32::MIN_POSITIVE)
        };
        let scored = self.records.iter().map(|record| (likeness(record), record));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(&[], |(_, record)| record)
    }
}
