//! The records of one table, as weighted terms.
//!
//! A record is a list of cells, one for each field that it has, and a cell is a list of entries, one for each term.
//! Weights are fixed-point numbers, so a dot product is an exact sum of integers, whatever its order.

use std::ops::Range;

use rayon::prelude::*;

/// The fixed-point weight that stands for 1.
pub(super) const ONE: f32 = i16::MAX as f32;

/// The one term that stands for all which no two comparable records share. It counts in lengths, and never matches.
pub(super) const UNSHARED: u32 = 0;

/// Only so many fields of a table, its commonest, are compared one by one. The rest count only in the cosine.
pub(super) const COMPARED_FIELDS: usize = 48;

/// A term of a cell. There are about a hundred for each record, so it is kept to eight bytes.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub term: u32,
    /// Its weight when the cell has unit length.
    pub in_cell: i16,
    /// Its part of the term's weight when the record has unit length. Several cells may hold parts of one term.
    pub in_record: i16,
}

/// The value of one field of a record.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub field: u32,
    pub entries: u32,
    /// The length of its vector, before it was scaled to 1.
    pub length: f32,
}

/// Where a record's cells and entries are. It stands for all its identical copies.
#[derive(Clone)]
pub(super) struct Distinct {
    /// Depends only on the record's fields and values.
    pub hash: u64,
    pub entries: Range<usize>,
    pub cells: Range<usize>,
}

pub(super) struct Field {
    pub path: String,
    /// What its cells' lengths are multiplied by.
    pub weight: f32,
    /// How many more of its values are codes, such as numbers and ids, than are not.
    pub excess_of_codes: i32,
}

/// A row of the input that has some value.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Row {
    /// The hash of its record.
    pub hash: u64,
    pub number: u32,
}

#[derive(Default)]
pub(super) struct Table {
    pub entries: Vec<Entry>,
    pub cells: Vec<Cell>,
    /// Once [sorted](Self::sort), they are in the order of their hashes. So nothing depends on the order of the
    /// input, and the first records are a random sample.
    pub records: Vec<Distinct>,
    /// Once sorted, the commonest come first.
    pub fields: Vec<Field>,
    pub rows: Vec<Row>,
    /// The number of rows, with those that have no values.
    pub row_count: usize,
    /// Where each record's rows start, and where the last one's end.
    first_rows: Vec<u32>,
}

impl Table {
    /// The number of distinct records.
    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// The number of fields that are compared one by one. They are the first.
    pub fn compared_fields(&self) -> usize {
        self.fields.len().min(COMPARED_FIELDS)
    }

    pub fn entries(&self, record: u32) -> &[Entry] {
        &self.entries[self.records[record as usize].entries.clone()]
    }

    /// Brings records into the cache by reading a little of each line, so that the waits for memory overlap.
    pub fn fetch(&self, records: &[u32]) {
        const ENTRIES_PER_LINE: usize = 64 / size_of::<Entry>();
        const MOST_LINES: usize = 16;
        let mut seen = 0;
        for &record in records {
            self.entries(record).iter().step_by(ENTRIES_PER_LINE).take(MOST_LINES).for_each(|entry| seen ^= entry.term);
        }
        std::hint::black_box(seen);
    }

    /// A record's cells, each with its entries.
    pub fn cells(&self, record: u32) -> impl Iterator<Item = (&Cell, &[Entry])> {
        let mut entries = self.entries(record);
        self.cells[self.records[record as usize].cells.clone()]
            .iter()
            .map(move |cell| (cell, entries.split_off(..cell.entries as usize).unwrap_or_default()))
    }

    /// The rows that are copies of a record, in order.
    pub fn copies(&self, record: u32) -> &[Row] {
        &self.rows[self.first_rows[record as usize] as usize..self.first_rows[record as usize + 1] as usize]
    }

    /// The rows that are not among `linked`, in order.
    pub fn rows_other_than(&self, linked: impl Iterator<Item = usize>) -> Vec<usize> {
        let mut is_linked = vec![false; self.row_count];
        linked.for_each(|row| is_linked[row] = true);
        (0..self.row_count).filter(|&row| !is_linked[row]).collect()
    }

    /// Puts records, rows and fields in an order that depends only on what they hold.
    pub fn sort(&mut self) {
        self.records.par_sort_unstable_by_key(|record| record.hash);
        self.rows.par_sort_unstable();
        self.first_rows = vec![0];
        for copies in self.rows.chunk_by(|a, b| a.hash == b.hash) {
            self.first_rows.push(self.first_rows[self.first_rows.len() - 1] + copies.len() as u32);
        }

        let mut counts = vec![0_u32; self.fields.len()];
        self.cells.iter().for_each(|cell| counts[cell.field as usize] += 1);
        let mut fields: Vec<(usize, Field)> = self.fields.drain(..).enumerate().collect();
        fields
            .sort_by(|(a, first), (b, second)| counts[*b].cmp(&counts[*a]).then_with(|| first.path.cmp(&second.path)));
        let mut numbers = vec![0; fields.len()];
        for (new, (old, field)) in (0..).zip(fields) {
            numbers[old] = new;
            self.fields.push(field);
        }
        self.cells.iter_mut().for_each(|cell| cell.field = numbers[cell.field as usize]);
    }

    /// Every record's cells and entries, to be changed.
    pub fn records_mut(&mut self) -> Vec<RecordMut<'_>> {
        let mut stored: Vec<&Distinct> = self.records.iter().collect();
        stored.par_sort_unstable_by_key(|record| record.cells.start);
        let mut cells = &mut self.cells[..];
        let mut entries = &mut self.entries[..];
        let take = |record: &Distinct| RecordMut {
            cells: cells.split_off_mut(..record.cells.len()).unwrap_or_default(),
            entries: entries.split_off_mut(..record.entries.len()).unwrap_or_default(),
        };
        stored.into_iter().map(take).collect()
    }
}

pub(super) struct RecordMut<'a> {
    cells: &'a mut [Cell],
    entries: &'a mut [Entry],
}

impl RecordMut<'_> {
    /// The cells, each with its entries.
    pub fn cells(&mut self) -> impl Iterator<Item = (&mut Cell, &mut [Entry])> {
        let mut entries = &mut *self.entries;
        self.cells.iter_mut().map(move |cell| {
            let own = entries.split_off_mut(..cell.entries as usize).unwrap_or_default();
            (cell, own)
        })
    }
}

/// Scales a cell's `weights` to unit length as its entries' `in_cell`, and returns the length that they had.
pub(super) fn set_cell_weights(entries: &mut [Entry], weights: &[f32]) -> f32 {
    let length = weights.iter().map(|&weight| f64::from(weight) * f64::from(weight)).sum::<f64>().sqrt();
    let scale = f64::from(ONE) / length;
    for (entry, &weight) in entries.iter_mut().zip(weights) {
        entry.in_cell = (f64::from(weight) * scale) as i16;
    }
    length as f32
}

/// The tables that are linked, with their terms numbered alike.
pub(super) struct Tables {
    pub left: Table,
    /// Absent when the left table is linked with itself.
    pub right: Option<Table>,
    /// One more than the greatest term.
    pub terms: usize,
}

impl Tables {
    /// The table in which the left one's matches are.
    pub fn right(&self) -> &Table {
        self.right.as_ref().unwrap_or(&self.left)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Table> {
        std::iter::once(&mut self.left).chain(&mut self.right)
    }
}

/// The cosine of one record with others.
pub(super) struct Cosines<'a> {
    /// The weight of each term in the loaded record.
    weights: Vec<i32>,
    loaded: &'a [Entry],
}

impl<'a> Cosines<'a> {
    pub fn new(terms: usize) -> Self {
        Self { weights: vec![0; terms], loaded: &[] }
    }

    pub fn load(&mut self, record: &'a [Entry]) {
        self.loaded.iter().for_each(|entry| self.weights[entry.term as usize] = 0);
        record.iter().for_each(|entry| self.weights[entry.term as usize] += i32::from(entry.in_record));
        self.weights[UNSHARED as usize] = 0;
        self.loaded = record;
    }

    pub fn with(&self, other: &[Entry]) -> f32 {
        let product = |entry: &Entry| i64::from(self.weights[entry.term as usize]) * i64::from(entry.in_record);
        other.iter().map(product).sum::<i64>() as f32 / (ONE * ONE)
    }
}
