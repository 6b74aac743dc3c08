//! An inverted index of a table's rarer terms, which is searched with a fixed budget for each record.

use super::table::{Entry, Table, UNSHARED};

/// A query reads this many postings for each of its entries, within these bounds. So the whole search is linear.
const POSTINGS_PER_ENTRY: usize = 6;
const LEAST_BUDGET: usize = 512;
const MOST_BUDGET: usize = 2048;

#[derive(Clone, Copy, Default)]
struct Posting {
    record: u32,
    weight: i16,
}

pub(super) struct Index {
    /// Where each term's postings start, and where the last one's end. A term that is too common has none.
    starts: Vec<usize>,
    postings: Vec<Posting>,
    records: usize,
}

impl Index {
    pub fn new(table: &Table, terms: usize) -> Self {
        let mut counts = vec![0_u32; terms];
        for entry in &table.entries {
            counts[entry.term as usize] = counts[entry.term as usize].saturating_add(1);
        }
        counts[UNSHARED as usize] = 0;
        counts.iter_mut().filter(|count| **count as usize > MOST_BUDGET).for_each(|count| *count = 0);
        let mut starts = vec![0; terms + 1];
        (0..terms).for_each(|term| starts[term + 1] = starts[term] + counts[term] as usize);

        let mut postings = vec![Posting::default(); starts[terms]];
        for record in 0..table.len() as u32 {
            for entry in table.entries(record) {
                let missing = &mut counts[entry.term as usize];
                if *missing > 0 {
                    let at = starts[entry.term as usize + 1] - *missing as usize;
                    postings[at] = Posting { record, weight: entry.in_record };
                    *missing -= 1;
                }
            }
        }
        Self { starts, postings, records: table.len() }
    }

    fn postings(&self, term: u32) -> &[Posting] {
        &self.postings[self.starts[term as usize]..self.starts[term as usize + 1]]
    }
}

/// One thread's buffers for searching an index.
pub(super) struct Searcher<'a> {
    index: &'a Index,
    /// For each record, its dot product with the query over the terms read so far, or 0 if it has not been met.
    sums: Vec<u32>,
    met: Vec<u32>,
    /// Each holds a rank in its high half and a number in its low half, so that plain integers are sorted.
    ranked: Vec<u64>,
}

impl<'a> Searcher<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, sums: vec![0; index.records], met: vec![0; MOST_BUDGET + 1], ranked: Vec::new() }
    }

    /// Appends the `most` records that share most of the query's rarer terms.
    pub fn search(&mut self, query: &[Entry], most: usize, found: &mut Vec<u32>) {
        let mut budget = (POSTINGS_PER_ENTRY * query.len()).clamp(LEAST_BUDGET, MOST_BUDGET);
        self.rank_terms(query, budget);
        let mut met = 0;
        for &ranked in &self.ranked {
            let entry = query[ranked as u32 as usize];
            let postings = self.index.postings(entry.term);
            let Some(rest) = budget.checked_sub(postings.len()) else { continue };
            budget = rest;
            for posting in postings {
                let sum = &mut self.sums[posting.record as usize];
                // Whether a record is new cannot be predicted, so it is always written, and kept only if it is.
                self.met[met] = posting.record;
                met += usize::from(*sum == 0);
                *sum += (i32::from(entry.in_record) * i32::from(posting.weight)).max(1) as u32;
            }
        }

        self.ranked.clear();
        let take =
            |&record: &u32| u64::from(!std::mem::take(&mut self.sums[record as usize])) << 32 | u64::from(record);
        self.ranked.extend(self.met[..met].iter().map(take));
        if met > most {
            self.ranked.select_nth_unstable(most);
        }
        found.extend(self.ranked.iter().take(most).map(|&ranked| ranked as u32));
    }

    /// Orders the query's entries by what they cost to read, for what they can add to a cosine.
    fn rank_terms(&mut self, query: &[Entry], budget: usize) {
        self.ranked.clear();
        for (at, entry) in (0_u32..).zip(query) {
            let postings = self.index.postings(entry.term).len();
            if (1..=budget).contains(&postings) {
                let cost = postings as f32 / (f32::from(entry.in_record) * f32::from(entry.in_record));
                // Positive floats are in the order of their bits.
                self.ranked.push(u64::from(cost.to_bits()) << 32 | u64::from(at));
            }
        }
        self.ranked.sort_unstable();
    }
}
