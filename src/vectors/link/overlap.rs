//! What the fields of two records have in common.

use super::table::{COMPARED_FIELDS, Entry, ONE, Table, Tables, UNSHARED};

/// An entry of the loaded left record.
struct Loaded {
    entry: Entry,
    field: u32,
    /// Another with the same term, counted from 1, or 0.
    next: u32,
    /// The last comparison in which the right record had its term.
    met_in: u64,
}

/// One record's side of a comparison.
pub(super) struct Coverage {
    /// A bit for each field that the record has.
    present: u64,
    covered: [i64; COMPARED_FIELDS],
}

impl Coverage {
    const NONE: Self = Self { present: 0, covered: [0; COMPARED_FIELDS] };

    pub fn has(&self, field: usize) -> bool {
        self.present >> field & 1 == 1
    }

    /// The share of a field's squared weight whose terms are anywhere in the other record, unless it is absent.
    pub fn of(&self, field: usize) -> Option<f32> {
        self.has(field).then(|| self.covered[field] as f32 / (ONE * ONE))
    }
}

/// Compares pairs of records. It is fastest when consecutive pairs have one left record.
pub(super) struct Overlap<'a> {
    tables: &'a Tables,
    /// For each term, the last of `loaded` that has it, counted from 1, or 0.
    heads: Vec<u32>,
    loaded: Vec<Loaded>,
    loaded_record: Option<u32>,
    comparisons: u64,
    /// A row for each left field, and a column for each right one.
    dot_products: Vec<i64>,
    columns: usize,
    pub left: Coverage,
    pub right: Coverage,
}

fn compared_cells(table: &Table, record: u32) -> impl Iterator<Item = (u32, &[Entry])> {
    let cells = table.cells(record).map(|(cell, entries)| (cell.field, entries));
    cells.filter(|(field, _)| (*field as usize) < COMPARED_FIELDS)
}

impl<'a> Overlap<'a> {
    pub fn new(tables: &'a Tables) -> Self {
        let columns = tables.right().compared_fields();
        Self {
            tables,
            heads: vec![0; tables.terms],
            loaded: Vec::new(),
            loaded_record: None,
            comparisons: 0,
            dot_products: vec![0; tables.left.compared_fields() * columns],
            columns,
            left: Coverage::NONE,
            right: Coverage::NONE,
        }
    }

    pub fn compare(&mut self, left: u32, right: u32) {
        if self.loaded_record.replace(left) != Some(left) {
            self.load(left);
        }
        self.comparisons += 1;
        self.dot_products.fill(0);
        self.left.covered.fill(0);
        self.right = Coverage::NONE;
        for (field, entries) in compared_cells(self.tables.right(), right) {
            self.right.present |= 1 << field;
            entries.iter().for_each(|&entry| self.meet(field as usize, entry));
        }
    }

    /// The cosine of a left field and a right one, in the last comparison.
    pub fn similarity(&self, left_field: usize, right_field: usize) -> f32 {
        (self.dot_products[left_field * self.columns + right_field] as f32 / (ONE * ONE)).max(0.0)
    }

    fn load(&mut self, record: u32) {
        self.loaded.drain(..).for_each(|loaded| self.heads[loaded.entry.term as usize] = 0);
        self.left.present = 0;
        for (field, entries) in compared_cells(&self.tables.left, record) {
            self.left.present |= 1 << field;
            for &entry in entries.iter().filter(|entry| entry.term != UNSHARED) {
                let next = std::mem::replace(&mut self.heads[entry.term as usize], self.loaded.len() as u32 + 1);
                self.loaded.push(Loaded { entry, field, next, met_in: 0 });
            }
        }
    }

    #[inline]
    fn meet(&mut self, right_field: usize, entry: Entry) {
        let mut next = self.heads[entry.term as usize];
        if next == 0 {
            return;
        }
        let right_weight = i64::from(entry.in_cell);
        self.right.covered[right_field] += right_weight * right_weight;
        while next != 0 {
            let loaded = &mut self.loaded[next as usize - 1];
            let left_weight = i64::from(loaded.entry.in_cell);
            self.dot_products[loaded.field as usize * self.columns + right_field] += left_weight * right_weight;
            if std::mem::replace(&mut loaded.met_in, self.comparisons) != self.comparisons {
                self.left.covered[loaded.field as usize] += left_weight * left_weight;
            }
            next = loaded.next;
        }
    }
}
