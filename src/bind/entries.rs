//! The entries of one sparse row, and their sorting.
//!
//! Coordinates are random, so half of a comparison sort's branches would be mispredicted. Dealing the entries into more
//! buckets than there are entries, by their top bits, takes no branch and leaves very few out of order.

use fearless_simd::prelude::*;
use fearless_simd::{f64x4, i32x8, mask64x4, u32x8};

/// What one term adds at one coordinate: the coordinate in the high half, and the value in the low half.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Entry(u64);

impl Entry {
    /// Set above the coordinate, it makes the bits those of an ordinary positive double. Doubles like that are ordered
    /// as their bits are, and every instruction set can take the lesser of two.
    const MARK: u32 = 1 << 30;
    /// Sorts after every entry.
    const LAST: Self = Self((Self::MARK as u64 * 3 / 2) << 32);

    /// Fills `entries`, of which there are eight.
    #[inline(always)]
    pub fn write_eight<S: Simd>(at: u32x8<S>, values: i32x8<S>, entries: &mut [Self]) {
        let (low, high) = values.bitcast::<u32x8<S>>().interleave(at | Self::MARK);
        let (first, second) = bytemuck::cast_slice_mut::<_, u32>(entries).split_at_mut(8);
        low.store_slice(first);
        high.store_slice(second);
    }

    #[inline(always)]
    pub fn at(self) -> u32 {
        (self.0 >> 32) as u32 & !Self::MARK
    }

    #[inline(always)]
    pub fn value(self) -> i32 {
        self.0 as i32
    }
}

/// The entries that are compared with their neighbours at once.
const GROUP: usize = 4;
/// Rounds of such comparisons put a bucket of up to this many entries in order, and few buckets have more.
const ROUNDS: usize = 4;

#[derive(Default)]
pub(super) struct Sorter {
    bucket_ends: Vec<u32>,
    sorted: Vec<Entry>,
}

impl Sorter {
    /// The entries in order of their coordinates, which have `bits` bits.
    #[inline(always)]
    pub fn sort<S: Simd>(&mut self, simd: S, entries: &[Entry], bits: u32) -> &[Entry] {
        self.deal(simd, entries, bits);
        let is_first = mask64x4::from_bitmask(simd, 0b0101);
        for round in 0..ROUNDS {
            let neighbours = &mut self.sorted[round % 2..][..entries.len().next_multiple_of(GROUP)];
            for group in bytemuck::cast_slice_mut::<_, f64>(neighbours).as_chunks_mut::<GROUP>().0 {
                let entries = f64x4::from_slice(simd, group);
                let partners = entries.slide_within_blocks::<1>(entries);
                is_first.select(entries.min(partners), entries.max(partners)).store_slice(group);
            }
        }
        let sorted = &mut self.sorted[..entries.len()];
        if any_neighbours(sorted, |a, b| a > b) {
            finish_by_insertion(sorted);
        }
        sorted
    }

    /// Fills `sorted` with the entries bucket by bucket, and then with a group of entries that sort last.
    #[inline(always)]
    fn deal<S: Simd>(&mut self, simd: S, entries: &[Entry], bits: u32) {
        let bucket_bits = (3 * entries.len() / 2).next_power_of_two().ilog2().min(bits);
        let last_bucket = (1usize << bucket_bits) - 1;
        let bucket = |entry: &Entry| (entry.0 >> (32 + bits - bucket_bits)) as usize & last_bucket;
        self.bucket_ends.clear();
        self.bucket_ends.resize((last_bucket + 1).max(8), 0);
        let counts = &mut self.bucket_ends[..last_bucket + 1];
        entries.iter().for_each(|entry| counts[bucket(entry)] += 1);

        let mut before = u32x8::splat(simd, 0);
        for counts in self.bucket_ends.as_chunks_mut::<8>().0 {
            let mut ends = u32x8::from_slice(simd, counts);
            ends += ends.shift_elements_right::<1>(0);
            ends += ends.shift_elements_right::<2>(0);
            ends += ends.shift_elements_right::<4>(0);
            (ends + before).store_slice(counts);
            before += u32x8::splat(simd, ends[7]);
        }

        if self.sorted.len() < entries.len() + GROUP {
            self.sorted.resize(entries.len() + GROUP, Entry::LAST);
        }
        let (sorted, padding) = self.sorted.split_at_mut(entries.len());
        padding[..GROUP].fill(Entry::LAST);
        let ends = &mut self.bucket_ends[..last_bucket + 1];
        for entry in entries {
            let end = &mut ends[bucket(entry)];
            *end -= 1;
            sorted[*end as usize] = *entry;
        }
    }
}

/// Linear in time, since no entry is far from its place.
fn finish_by_insertion(entries: &mut [Entry]) {
    for mut place in 1..entries.len() {
        while place > 0 && entries[place - 1].at() > entries[place].at() {
            entries.swap(place - 1, place);
            place -= 1;
        }
    }
}

/// Whether the coordinates of any entry and the next pass `test`. With no early exit, it runs on whole vectors.
#[inline(always)]
pub(super) fn any_neighbours(entries: &[Entry], test: impl Fn(i64, i64) -> bool) -> bool {
    let high_half = |entry: &Entry| (entry.0 >> 32) as i64;
    let neighbours = entries.iter().zip(entries.get(1..).unwrap_or_default());
    neighbours.fold(0i64, |any, (a, b)| any | -i64::from(test(high_half(a), high_half(b)))) != 0
}
