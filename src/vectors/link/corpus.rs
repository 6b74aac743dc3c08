//! Gathers the records that are to be linked, in the order in which they are read.
//!
//! Identical records of a table are stored once, so that any number of copies cost no more to compare than one.

use hashbrown::{HashMap, HashSet};

use super::reader::{Batch, Span};
use super::table::{Cell, Distinct, Entry, Field, Row, Table, set_cell_weights};
use crate::hash::{mix, nth};
use crate::{Error, Result};

/// The most records in all tables together, and the most distinct terms in them.
const MAX_LINKED: usize = 1 << 28;

/// One of two tables. A lone table is the left one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The first table.
    Left,
    /// The second table.
    Right,
}

#[derive(Default)]
pub(crate) struct Corpus {
    left: Growing,
    right: Growing,
    /// The number of each symbol, in the order of first sight.
    terms: HashMap<u64, u32>,
}

/// The tables of a corpus, whose entries hold places in `symbols` as their terms.
pub(super) struct Gathered {
    pub left: Table,
    pub right: Table,
    pub symbols: Vec<u64>,
}

impl Corpus {
    /// Adds the records of `batch` to one table, and empties it.
    pub fn absorb(&mut self, side: Side, batch: &mut Batch) -> Result<()> {
        let rows = self.left.table.row_count + self.right.table.row_count + batch.records.len();
        if rows.max(self.terms.len()) > MAX_LINKED {
            return Err(Error::limit(format!(
                "linking takes at most {MAX_LINKED} records, and as many distinct terms"
            )));
        }
        let growing = match side {
            Side::Left => &mut self.left,
            Side::Right => &mut self.right,
        };
        for record in &batch.records {
            growing.add(&batch.spans[record.clone()], batch, &mut self.terms);
        }
        batch.clear();
        Ok(())
    }

    pub fn has_values(&self, side: Side) -> bool {
        match side {
            Side::Left => self.left.table.len() > 0,
            Side::Right => self.right.table.len() > 0,
        }
    }

    pub(super) fn finish(self) -> Gathered {
        let mut symbols = vec![0; self.terms.len()];
        self.terms.into_iter().for_each(|(symbol, term)| symbols[term as usize] = symbol);
        Gathered { left: self.left.table, right: self.right.table, symbols }
    }
}

/// A table, and what is needed only while records are added to it.
#[derive(Default)]
struct Growing {
    table: Table,
    /// The number of each field, by the hash of its path.
    fields: HashMap<u64, u32>,
    /// The hashes of the records.
    seen: HashSet<u64>,
    weights: Vec<f32>,
}

impl Growing {
    fn add(&mut self, spans: &[Span], batch: &Batch, terms: &mut HashMap<u64, u32>) {
        let table = &mut self.table;
        let number = table.row_count as u32;
        table.row_count += 1;
        if spans.is_empty() {
            return;
        }
        let hash = spans.iter().fold(0, |hash, span| mix(hash ^ nth(span.field, span.value)));
        table.rows.push(Row { hash, number });
        if !self.seen.insert(hash) {
            return;
        }
        let first_entry = table.entries.len();
        let first_cell = table.cells.len();
        for span in spans {
            let field = *self.fields.entry(span.field).or_insert_with(|| {
                table.fields.push(Field { path: batch.names[&span.field].clone(), weight: 1.0, excess_of_codes: 0 });
                table.fields.len() as u32 - 1
            });
            table.fields[field as usize].excess_of_codes += if span.is_code { 1 } else { -1 };
            let tokens = &batch.tokens[span.tokens.clone()];
            let start = table.entries.len();
            table.entries.extend(tokens.iter().map(|token| {
                let unused = terms.len() as u32;
                Entry { term: *terms.entry(token.symbol).or_insert(unused), in_cell: 0, in_record: 0 }
            }));
            self.weights.clear();
            self.weights.extend(tokens.iter().map(|token| token.weight));
            let length = set_cell_weights(&mut table.entries[start..], &self.weights);
            table.cells.push(Cell { field, entries: tokens.len() as u32, length });
        }
        let entries = first_entry..table.entries.len();
        table.records.push(Distinct { hash, entries, cells: first_cell..table.cells.len() });
    }
}
