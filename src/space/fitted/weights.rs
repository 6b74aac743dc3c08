//! The fitted weight of each term, found by the term's hash.
//!
//! An entry is 64 bits: 40 of the hash, 8 for the weight, and 16 for the term's own coordinate, plus one, or 0.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::packed::Packed;

/// The most terms that a model lists. It keeps those in the most records.
pub const MAX_MODEL_TERMS: usize = 1 << 18;
/// The bits of an entry that hold the hash.
pub(crate) const ID_MASK: u64 = !0 << 24;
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

    /// Which of the model's own coordinates the term has, from 1, or else 0.
    #[inline(always)]
    pub fn own(self) -> u16 {
        self.0 as u16
    }

    /// The entry that changes nothing.
    pub fn unit() -> Self {
        Self::new(0, Level::nearest(1.0), None)
    }
}

/// A perfect hash table: a term's bucket holds a pilot, which was chosen to give each of the bucket's terms a slot of its
/// own. So a lookup has no branch to mispredict, and touches one slot of a nearly full table. With a full model
/// that takes half the time of a general hash table, and lookups are a large part of encoding text.
pub(crate) struct TermWeights {
    /// In order of hash.
    entries: Vec<u64>,
    unseen: Level,
    /// How many of a row's coordinates, at its end, belong to single terms.
    pub own_coordinates: usize,
    pilots: Vec<u16>,
    slots: Vec<u64>,
}

/// Scales the top of `hash` to a place in a list.
#[inline(always)]
fn place(hash: u64, len: usize) -> usize {
    (((hash >> 32) * u64::from(len as u32)) >> 32) as usize
}

#[inline(always)]
fn slot(id: u64, pilot: u16, len: usize) -> usize {
    place((id >> 24).wrapping_mul(0x9e37_79b9_7f4a_7c15u64.wrapping_mul(2 * u64::from(pilot) + 1)), len)
}

impl TermWeights {
    /// Returns `None` if no pilot suits some bucket, which hashes that were not made up never cause.
    pub fn new(entries: impl IntoIterator<Item = Entry>, unseen: Level) -> Option<Self> {
        let mut entries: Vec<u64> = entries.into_iter().map(|entry| entry.0).collect();
        entries.sort_unstable();
        entries.dedup_by_key(|entry| *entry & ID_MASK);
        let own_coordinates = entries.iter().map(|&entry| usize::from(entry as u16)).max().unwrap_or(0);
        let (mut pilots, len) = (vec![0; entries.len() / 2 + 1], entries.len() * 5 / 4 + 16);
        let (mut slots, mut taken) = (vec![Entry::new(0, unseen, None).0; len], vec![false; len]);
        let mut buckets: Vec<&[u64]> =
            entries.chunk_by(|a, b| place(*a, pilots.len()) == place(*b, pilots.len())).collect();
        // The fullest buckets choose first, while there is most room.
        buckets.sort_by_key(|bucket| std::cmp::Reverse(bucket.len()));
        for bucket in buckets {
            let slots_for = |pilot: u16| bucket.iter().map(move |&entry| slot(entry, pilot, len));
            let is_free = |pilot: u16, (count, at): (usize, usize)| {
                !taken[at] && slots_for(pilot).take(count).all(|other| other != at)
            };
            let pilot = (0..=u16::MAX).find(|&pilot| slots_for(pilot).enumerate().all(|slot| is_free(pilot, slot)))?;
            slots_for(pilot).zip(bucket).for_each(|(at, &entry)| (slots[at], taken[at]) = (entry, true));
            let bucket = place(bucket[0], pilots.len());
            pilots[bucket] = pilot;
        }
        Some(Self { entries, unseen, own_coordinates, pilots, slots })
    }

    /// The table in which every term weighs 1.
    pub fn unit() -> Self {
        let unseen = Level::nearest(1.0);
        Self {
            entries: Vec::new(),
            unseen,
            own_coordinates: 0,
            pilots: vec![0],
            slots: vec![Entry::new(0, unseen, None).0],
        }
    }

    #[inline(always)]
    pub fn get(&self, id: u64) -> Entry {
        let pilot = self.pilots[place(id, self.pilots.len())];
        self.entry(id, self.slots[slot(id, pilot, self.slots.len())])
    }

    /// The entry of `id`, given what its slot holds.
    #[inline(always)]
    fn entry(&self, id: u64, held: u64) -> Entry {
        Entry(std::hint::select_unpredictable(held & ID_MASK == id, held, Entry::new(0, self.unseen, None).0))
    }

    /// Fills `entries` with [`Self::get`] of each id. It goes a step at a time for all of them, so that the arithmetic
    /// is vectorised and many of the table's cache misses are under way at once.
    #[inline(always)]
    pub fn look_up(&self, ids: &[u64], entries: &mut Vec<Entry>) {
        let (pilots, slots) = (&self.pilots[..], &self.slots[..]);
        entries.clear();
        entries.extend(ids.iter().map(|&id| Entry(place(id, pilots.len()) as u64)));
        entries.iter_mut().for_each(|Entry(at)| *at = pilots[*at as usize].into());
        entries.iter_mut().zip(ids).for_each(|(Entry(at), &id)| *at = slot(id, *at as u16, slots.len()) as u64);
        entries.iter_mut().for_each(|Entry(at)| *at = slots[*at as usize]);
        entries.iter_mut().zip(ids).for_each(|(entry, &id)| *entry = self.entry(id, entry.0));
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SavedTable {
    unseen: Level,
    entries: Packed<u64>,
}

impl Serialize for TermWeights {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedTable { unseen: self.unseen, entries: Packed(self.entries.clone()) }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for TermWeights {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let saved = SavedTable::deserialize(deserializer)?;
        if saved.entries.len() > MAX_MODEL_TERMS {
            return Err(serde::de::Error::custom("it has more terms than a model can"));
        }
        let entries = saved.entries.iter().map(|&entry| Entry(entry));
        Self::new(entries, saved.unseen).ok_or_else(|| serde::de::Error::custom("its terms are not hashes"))
    }
}
