//! A bounded, uniform sample of the records that are offered.
//!
//! Each record's number is hashed to a priority, and the sample is those with the lowest priorities that fit. It holds
//! facts and not text, so that the size of an excluded field has no say in it.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use crate::hash::nth;
use crate::message::{Setting, message};
use crate::space::Weight;
use crate::terms::{PathId, Paths, Step};
use crate::vectors::outliers::facts::Facts;
use crate::{Error, Result};

const MAX_RECORDS: usize = 100_000;
const MAX_BYTES: usize = 160 << 20;
/// A larger record is scored like any other, but is not learned from: it would crowd the others out.
const MAX_RECORD_BYTES: usize = MAX_BYTES / 16;
/// Names are shared until they fill this much. After that keys are surely data, and each record pays for its own.
const MAX_SHARED_NAME_BYTES: usize = 8 << 20;

/// What must be noted about a field while its path is at hand.
pub(super) struct Name {
    pub path: String,
    pub is_key: bool,
    pub weight: f32,
}

impl Name {
    fn new(paths: &Paths, path: PathId, weights: &[Weight]) -> Self {
        let is_key = matches!(paths[path].step, Step::Key(_));
        let rule = weights.iter().filter(|rule| paths.is_under(path, &rule.path)).max_by_key(|rule| rule.path.rank());
        Self { path: paths.spell(path, false), is_key, weight: rule.map_or(1.0, |rule| rule.weight.min(1e6) as f32) }
    }

    fn bytes(&self) -> usize {
        160 + 2 * self.path.len()
    }
}

struct Entry {
    number: u64,
    facts: Facts,
    own_names: HashMap<u64, Name>,
    bytes: usize,
}

pub(in crate::vectors::outliers) struct Sample {
    weights: Vec<Weight>,
    offered: u64,
    /// By priority.
    entries: BTreeMap<u64, Entry>,
    bytes: usize,
    /// The lowest priority that has been turned out.
    cutoff: u64,
    /// By the hash of the path.
    shared_names: HashMap<u64, Name>,
    shared_name_bytes: usize,
}

/// The finished sample.
pub(super) struct Sampled {
    pub offered: u64,
    /// In the order in which they were offered.
    pub records: Vec<Facts>,
    pub names: HashMap<u64, Name>,
}

impl Sample {
    pub fn new(weights: &[Weight]) -> Self {
        Self {
            weights: weights.to_vec(),
            offered: 0,
            entries: BTreeMap::new(),
            bytes: 0,
            cutoff: u64::MAX,
            shared_names: HashMap::new(),
            shared_name_bytes: 0,
        }
    }

    fn next_priority(&self) -> u64 {
        nth(0, self.offered + 1)
    }

    pub fn wants_next(&self) -> bool {
        self.next_priority() < self.cutoff
    }

    /// Counts a record that is not wanted.
    pub fn pass(&mut self) {
        self.offered += 1;
    }

    pub fn offer(&mut self, facts: &Facts, paths: &Paths) {
        if self.wants_next() && facts.bytes() <= MAX_RECORD_BYTES {
            self.take(facts, paths);
        }
        self.offered += 1;
    }

    fn take(&mut self, facts: &Facts, paths: &Paths) {
        let mut own_names = HashMap::new();
        let mut name_bytes = 0;
        for fact in facts.list.iter().filter(|fact| !self.shared_names.contains_key(&fact.field)) {
            own_names.entry(fact.field).or_insert_with(|| {
                let name = Name::new(paths, fact.path, &self.weights);
                name_bytes += name.bytes();
                name
            });
            if name_bytes > 4 * MAX_RECORD_BYTES {
                return;
            }
        }
        if self.shared_name_bytes < MAX_SHARED_NAME_BYTES {
            self.shared_names.extend(std::mem::take(&mut own_names));
            self.shared_name_bytes += std::mem::take(&mut name_bytes);
        }
        let entry = Entry { number: self.offered, facts: facts.clone(), own_names, bytes: facts.bytes() + name_bytes };
        self.bytes += entry.bytes;
        self.entries.insert(self.next_priority(), entry);
        while (self.entries.len() > MAX_RECORDS || self.bytes > MAX_BYTES)
            && let Some((priority, entry)) = self.entries.pop_last()
        {
            self.cutoff = priority;
            self.bytes -= entry.bytes;
        }
    }

    pub(super) fn finish(self) -> Result<Sampled> {
        if self.offered == 0 {
            return Err(Error::unmatched("there are no records to learn a baseline from"));
        }
        if self.entries.is_empty() {
            return Err(Error::limit(message![
                format!("every record is too large to learn from, past {} MB of values; ", MAX_RECORD_BYTES >> 20),
                "leave its largest field out, or take the elements as records with ",
                Setting::Records
            ]));
        }
        let mut entries: Vec<Entry> = self.entries.into_values().collect();
        entries.sort_unstable_by_key(|entry| entry.number);
        let mut sampled = Sampled { offered: self.offered, records: Vec::new(), names: self.shared_names };
        for entry in entries {
            sampled.records.push(entry.facts);
            sampled.names.extend(entry.own_names);
        }
        Ok(sampled)
    }
}
