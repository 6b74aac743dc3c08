//! The fitted weight of each term, found by the term's hash.
//!
//! An entry is 64 bits: 40 of the hash, 8 for the weight, and 16 for the term's own coordinate, plus one, or 0.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::features::{Bag, Paths};
use crate::hash::nth;

/// The bits of an entry that hold the hash.
pub(crate) const ID_MASK: u64 = !0 << 24;
/// A term with its own coordinate keeps this much of its weight in its word vector. The coordinate gets √3 times that.
const SHARED: f32 = 0.5;

/// Names a term in a model.
#[inline(always)]
pub(crate) fn term_id(path_hash: u64, symbol: u64) -> u64 {
    (path_hash ^ symbol) & ID_MASK
}

/// A weight in one byte: a float with four bits of exponent and four of mantissa, from 2^-10 to 62.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(crate) struct Level(u8);

impl Level {
    const LEAST: u32 = 117 << 23;

    pub fn nearest(weight: f64) -> Self {
        Self((((weight as f32).to_bits().saturating_sub(Self::LEAST) + (1 << 18)) >> 19).min(255) as u8)
    }

    #[inline(always)]
    pub fn weight(self) -> f32 {
        f32::from_bits(Self::LEAST + (u32::from(self.0) << 19))
    }
}

/// What a model says about a term.
#[derive(Clone, Copy)]
pub(crate) struct Entry(u64);

impl Entry {
    pub fn new(id: u64, level: Level, coordinate: Option<u16>) -> Self {
        Self(id | u64::from(level.0) << 16 | coordinate.map_or(0, |at| u64::from(at) + 1))
    }

    #[inline(always)]
    pub fn weight(self) -> f32 {
        Level((self.0 >> 16) as u8).weight()
    }

    /// Which of the model's own coordinates the term has.
    #[inline(always)]
    pub fn coordinate(self) -> Option<u16> {
        (self.0 as u16).checked_sub(1)
    }

    /// The part of its weight that stays with the term's word vector.
    #[inline(always)]
    pub fn shared(coordinate: Option<u16>) -> f32 {
        if coordinate.is_some() { SHARED } else { 1.0 }
    }
}

/// A cuckoo table: a term is in one of two slots, so a lookup has no branch to mispredict.
pub(crate) struct Table {
    /// In order of hash.
    entries: Vec<u64>,
    unseen: Level,
    /// How many of a row's coordinates, at its end, belong to single terms.
    pub own_coordinates: usize,
    slots: Vec<u64>,
    multipliers: [u64; 2],
}

impl Table {
    pub fn new(entries: impl IntoIterator<Item = Entry>, unseen: Level) -> Self {
        let mut entries: Vec<u64> = entries.into_iter().map(|entry| entry.0).collect();
        entries.sort_unstable();
        entries.dedup_by_key(|entry| *entry & ID_MASK);
        let own_coordinates = entries.iter().map(|&entry| usize::from(entry as u16)).max().unwrap_or(0);
        let mut table = Self { entries, unseen, own_coordinates, slots: Vec::new(), multipliers: [0; 2] };
        (0..).find(|&attempt| table.fill(attempt));
        table
    }

    /// The table in which every term weighs 1.
    pub fn unit() -> Self {
        Self::new([], Level::nearest(1.0))
    }

    /// Returns false if these multipliers leave an entry without a slot.
    fn fill(&mut self, attempt: u64) -> bool {
        let empty = Entry::new(0, self.unseen, None).0;
        self.slots = vec![empty; (self.entries.len() * 9 / 4 + 16).next_power_of_two()];
        self.multipliers = [0, 1].map(|which| nth(attempt, which + 1) | 1);
        (0..self.entries.len()).all(|at| {
            let (mut homeless, mut slot) = (self.entries[at], usize::MAX);
            (0..500).any(|_| {
                let [first, second] = self.slots_of(homeless & ID_MASK);
                slot = if slot == first { second } else { first };
                homeless = std::mem::replace(&mut self.slots[slot], homeless);
                homeless == empty
            })
        })
    }

    #[inline(always)]
    fn slots_of(&self, id: u64) -> [usize; 2] {
        self.multipliers.map(|multiplier| (id.wrapping_mul(multiplier) >> 40) as usize & (self.slots.len() - 1))
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Entry {
        let choose = |other: u64, slot: usize| {
            std::hint::select_unpredictable(self.slots[slot] & ID_MASK == id, self.slots[slot], other)
        };
        Entry(self.slots_of(id).into_iter().fold(Entry::new(0, self.unseen, None).0, choose))
    }

    /// Multiplies the weights of a finished bag by the fitted ones.
    #[inline(always)]
    pub fn apply(&self, bag: &mut Bag, paths: &Paths) {
        let Bag { runs, symbols, weights, placed, .. } = bag;
        placed.resize(symbols.len(), (0, 0));
        let mut count = 0;
        for run in runs.iter().filter(|run| !run.linear) {
            let path_hash = paths[run.path].hash;
            for ((term, &symbol), weight) in (run.start..).zip(&symbols[run.range()]).zip(&mut weights[run.range()]) {
                let entry = self.get(term_id(path_hash, symbol));
                // Writing always, and counting only sometimes, spares a branch that no predictor could learn.
                placed[count] = (term, (entry.0 as u16).wrapping_sub(1));
                count += usize::from(entry.coordinate().is_some());
                *weight *= entry.weight() * Entry::shared(entry.coordinate());
            }
        }
        placed.truncate(count);
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedTable {
    unseen: Level,
    /// The entries as little-endian bytes, in base 64.
    entries: String,
}

impl Serialize for Table {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let entries = STANDARD.encode(bytemuck::cast_slice::<u64, u8>(&self.entries));
        SavedTable { unseen: self.unseen, entries }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedTable::deserialize(deserializer)?;
        let bytes = STANDARD.decode(saved.entries).map_err(serde::de::Error::custom)?;
        if bytes.len() > 8 * super::MAX_MODEL_TERMS {
            return Err(serde::de::Error::custom("it has more terms than a model can"));
        }
        Ok(Self::new(bytes.as_chunks().0.iter().map(|&entry| Entry(u64::from_le_bytes(entry))), saved.unseen))
    }
}
