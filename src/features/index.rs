//! A table from a hash to a position in a list, which empties in constant time.

use std::hint::select_unpredictable;

const MIN_SLOTS: usize = 1 << 10;

#[derive(Clone, Copy, Default)]
struct Slot {
    key: u64,
    value: u32,
    /// The slot is in use if this is the table's current generation.
    generation: u32,
}

/// Open addressing with linear probing. Keys must already be well mixed.
#[derive(Default)]
pub(super) struct Index {
    slots: Vec<Slot>,
    generation: u32,
    len: usize,
}

impl Index {
    #[inline]
    pub fn clear(&mut self) {
        // A table that one large record grew would slow every small record after it.
        if self.generation == u32::MAX || (self.len > 0 && self.slots.len() > (256 * self.len).max(8 * MIN_SLOTS)) {
            *self = Self::default();
        }
        self.generation += 1;
        self.len = 0;
    }

    /// Makes room for `count` more keys. [`Self::insert`] relies on it.
    #[inline]
    pub fn reserve(&mut self, count: usize) {
        let wanted = self.len + count;
        // Small tables are kept emptier, because a probe that misses costs a branch.
        if wanted * if wanted < 1 << 14 { 4 } else { 2 } > self.slots.len() {
            self.grow();
            self.reserve(count);
        }
    }

    #[cold]
    fn grow(&mut self) {
        let size = (2 * self.slots.len()).max(MIN_SLOTS);
        let old = std::mem::replace(self, Self { slots: vec![Slot::default(); size], generation: 1, len: 0 });
        for slot in old.slots.iter().filter(|slot| slot.generation == old.generation) {
            self.insert(slot.key, slot.value);
        }
    }

    /// Returns the value that `key` already has, or else stores and returns `value`. Which of the two it is cannot be
    /// predicted, so only a collision takes a branch.
    #[inline(always)]
    pub fn insert(&mut self, key: u64, value: u32) -> u32 {
        let mask = self.slots.len() - 1;
        let mut at = key as usize;
        loop {
            let slot = &mut self.slots[at & mask];
            let used = slot.generation == self.generation;
            if select_unpredictable(used, slot.key, key) == key {
                *slot = Slot { key, value: select_unpredictable(used, slot.value, value), generation: self.generation };
                self.len += usize::from(!used);
                return slot.value;
            }
            at = at.wrapping_add(1);
        }
    }
}
