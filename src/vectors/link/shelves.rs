//! Finds records that share several whole values, however common each of those is.
//!
//! In a large table, a record may have no term that is rare enough for the index, and still be the only one with its
//! name, town and year together. So the table is also sorted in a few ways, each like a shelf of books: by a record's
//! values, taken in a random order that is the same for all records. A record that shares most of another's values
//! is likely to stand next to it on one of the shelves. This is the sorted-neighbourhood method, with MinHash keys.

use rayon::prelude::*;

use super::table::Table;
use crate::hash::{mix, nth};

const SHELVES: usize = 6;
/// A key has one byte for each of a record's first values. Neighbours count as close when they share this many.
const CLOSE_BYTES: u32 = 3;

/// A record's key on each shelf.
type Keys = [u64; SHELVES];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Shelved {
    key: u64,
    record: u32,
}

/// The records of one table, on every shelf.
pub(super) struct Shelves(Vec<Vec<Shelved>>);

/// A record that stands beside a query's place on a shelf.
#[derive(Clone, Copy, Default)]
pub(super) struct Beside {
    pub record: u32,
    /// Whether it seems to share several values with the query.
    pub is_close: bool,
}

impl Shelves {
    pub fn new(table: &Table) -> Self {
        let keys_of = |values: &mut Vec<u64>, record| keys(table, record, values);
        let keys: Vec<Keys> = (0..table.len() as u32).into_par_iter().map_init(Vec::new, keys_of).collect();
        let shelve = |shelf: usize| {
            let mut row: Vec<_> = (0..).zip(&keys).map(|(record, keys)| Shelved { key: keys[shelf], record }).collect();
            row.sort_unstable();
            row
        };
        Self((0..SHELVES).into_par_iter().map(shelve).collect())
    }

    /// For each record of `queries`, those of this table on both sides of its places. A table may be given itself.
    pub fn beside(&self, queries: &Self) -> Vec<[Beside; 2 * SHELVES]> {
        let mut found = vec![[Beside::default(); 2 * SHELVES]; queries.0[0].len()];
        let is_itself = std::ptr::eq(self, queries);
        for (shelf, (records, queries)) in self.0.iter().zip(&queries.0).enumerate() {
            let Some(last) = records.len().checked_sub(1) else { break };
            let mut place = 0;
            for query in queries {
                place += records[place..].iter().take_while(|&record| record < query).count();
                let sides = [place.saturating_sub(1), (place + usize::from(is_itself)).min(last)];
                for (side, Shelved { key, record }) in sides.map(|at| records[at]).into_iter().enumerate() {
                    let is_close = (key ^ query.key).leading_zeros() >= 8 * CLOSE_BYTES;
                    found[query.record as usize][2 * shelf + side] = Beside { record, is_close };
                }
            }
        }
        found
    }
}

/// `values` is scratch. The values of a field that has been given less weight are left out.
fn keys(table: &Table, record: u32, values: &mut Vec<u64>) -> Keys {
    values.clear();
    for (_, entries) in table.cells(record).filter(|(cell, _)| table.fields[cell.field as usize].weight == 1.0) {
        values.push(entries.iter().fold(0, |hash: u64, entry| hash.wrapping_add(mix(entry.term.into()))));
    }
    std::array::from_fn(|shelf| {
        // Hashing again gives each shelf an order of its own. The high bits decide it, so the low byte is still random.
        values.iter_mut().for_each(|value| *value = nth(*value, shelf as u64));
        values.sort_unstable();
        u64::from_be_bytes(std::array::from_fn(|at| values.get(at).map_or(0, |&value| value as u8)))
    })
}
