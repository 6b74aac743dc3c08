//! A table that adds up values by hash, and remembers the order in which hashes first came.

use std::hint::select_unpredictable;
use std::ops::AddAssign;

const MIN_SLOTS: usize = 1 << 10;

/// Open addressing with linear probing. Keys must already be well mixed, and key 0 marks an empty slot.
#[derive(Default)]
pub(super) struct Sums<V> {
    slots: Vec<(u64, V)>,
    /// The first `len` are the slots in use.
    order: Vec<u32>,
    len: usize,
}

impl<V: Copy + Default + AddAssign> Sums<V> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether a key is new cannot be predicted, so only a collision takes a branch.
    #[inline(always)]
    pub fn add(&mut self, items: impl ExactSizeIterator<Item = (u64, V)>) {
        if self.len + items.len() >= self.order.len() {
            self.grow(self.len + items.len());
        }
        let (slots, order, mut len) = (&mut self.slots[..], &mut self.order[..], self.len);
        let Some(mask) = slots.len().checked_sub(1) else { return };
        for (key, value) in items {
            let mut at = key as usize & mask;
            while select_unpredictable(slots[at].0 == 0, key, slots[at].0) != key {
                at = (at + 1) & mask;
            }
            order[len] = at as u32;
            len += usize::from(std::mem::replace(&mut slots[at].0, key) == 0);
            slots[at].1 += value;
        }
        self.len = len;
    }

    #[cold]
    fn grow(&mut self, wanted: usize) {
        // Small tables are kept emptier, because they stay in cache and a collision is what costs.
        let spread = if wanted < 1 << 8 {
            8
        } else if wanted < 1 << 12 {
            4
        } else {
            2
        };
        let size = (spread * (wanted + 1)).next_power_of_two().max(MIN_SLOTS);
        let new = Self { slots: vec![Default::default(); size], order: vec![0; size / spread], len: 0 };
        let old = std::mem::replace(self, new);
        self.add(old.since(0));
    }

    /// The keys that came after the first `count`, with their sums.
    #[inline(always)]
    pub fn since(&self, count: usize) -> impl ExactSizeIterator<Item = (u64, V)> {
        self.order[count..self.len].iter().map(|&at| self.slots[at as usize])
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        // A table that one large record grew would slow every small record after it.
        if self.len > 0 && self.slots.len() > (256 * self.len).max(16 * MIN_SLOTS) {
            *self = Self::default();
        }
        for &at in &self.order[..std::mem::take(&mut self.len)] {
            self.slots[at as usize] = Default::default();
        }
    }
}
