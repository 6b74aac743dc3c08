//! A table that adds up values by hash, and keeps them in the order in which their hashes first came.

use std::hint::select_unpredictable;
use std::ops::AddAssign;

const MIN_SLOTS: usize = 1 << 10;

/// Open addressing with linear probing. Keys must already be well mixed.
#[derive(Default)]
pub(super) struct Sums<V> {
    /// Each holds `base` plus an index into the lists. A slot with any other value is empty, so clearing only moves `base`.
    slots: Vec<u32>,
    base: u32,
    /// The first `len` are in use, and the values after them are zero.
    keys: Vec<u64>,
    values: Vec<V>,
    len: usize,
}

impl<V: Copy + Default + AddAssign> Sums<V> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// `N` keys from `first` on, if there is room for so many. Those past the last mean nothing.
    #[inline(always)]
    pub fn block_of_keys<const N: usize>(&self, first: usize) -> Option<&[u64; N]> {
        self.keys.get(first..)?.first_chunk()
    }

    #[inline(always)]
    pub fn keys(&self) -> &[u64] {
        &self.keys[..self.len]
    }

    #[inline(always)]
    pub fn values(&self) -> &[V] {
        &self.values[..self.len]
    }

    /// Whether a key is new cannot be predicted, so only a collision takes a branch.
    #[inline(always)]
    pub fn add(&mut self, items: impl ExactSizeIterator<Item = (u64, V)>) {
        if self.len + items.len() >= self.keys.len() {
            self.grow(self.len + items.len());
        }
        let (slots, keys, base, mut len) = (&mut self.slots[..], &mut self.keys[..], self.base, self.len);
        let (values, Some(mask)) = (&mut self.values[..keys.len()], slots.len().checked_sub(1)) else { return };
        for (key, value) in items {
            // An empty slot leads to the end of the list, where the key is already waiting.
            keys[len] = key;
            let mut at = key as usize & mask;
            let index = loop {
                let index = slots[at].wrapping_sub(base) as usize;
                let index = select_unpredictable(index < len, index, len);
                if keys[index] == key {
                    break index;
                }
                at = (at + 1) & mask;
            };
            slots[at] = base + index as u32;
            values[index] += value;
            len += usize::from(index == len);
        }
        self.len = len;
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, wanted: usize) {
        // Small tables are kept emptier, because they stay in cache and a collision is what costs.
        let (room, spread) = ((wanted + 1).next_power_of_two(), if wanted < 1 << 12 { 8 } else { 2 });
        let slots = vec![0; (spread * room).max(MIN_SLOTS)];
        let new = Self { slots, base: 1, keys: vec![0; room], values: vec![V::default(); room], len: 0 };
        let old = std::mem::replace(self, new);
        self.add(old.keys().iter().copied().zip(old.values().iter().copied()));
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.values[..self.len].fill(V::default());
        self.base += self.len as u32;
        // A table that one large record grew would slow every small record after it.
        if self.base >= 1 << 31 || (self.len > 0 && self.slots.len() > (1024 * self.len).max(64 * MIN_SLOTS)) {
            *self = Self::default();
        }
        self.len = 0;
    }
}
