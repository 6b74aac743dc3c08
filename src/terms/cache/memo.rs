//! The symbols of recent values, which real fields repeat all the time.
//!
//! Each value has two slots that it can be in, and a newcomer replaces whatever was in one of them. With only one, two
//! common values could keep pushing each other out. A slot holds exactly what reading its value would give.

use std::hint::select_unpredictable;

use crate::hash::GOLDEN;
use crate::record::{Record, Token, TokenType};
use crate::terms::leaf::{Facts, LeafView};
use crate::terms::masses::BLOCK;

const SLOT_BITS: u32 = 11;
const SLOTS: usize = 1 << SLOT_BITS;
const MAX_TEXT: usize = 128;

/// All that tells one value and its reading from another, unless the value is a long string.
#[derive(Clone, Copy, PartialEq)]
struct Signature {
    /// The value's bits, or the start of its text.
    low: u64,
    high: u64,
    /// Its style, length and type.
    rest: u64,
}

/// A value and the way that it is read.
#[derive(Clone, Copy)]
pub(in crate::terms) struct MemoKey<'a> {
    signature: Signature,
    /// A text too long for its signature to stand for it.
    long_text: &'a [u8],
    /// Its top bits choose the pair of slots.
    hash: u32,
}

impl<'a> MemoKey<'a> {
    /// The low 16 bits of `style` are zero. A very long string has no key.
    #[inline(always)]
    pub fn new(record: &Record<'a>, token: &Token, style: u64) -> Option<Self> {
        let mut signature = Signature { low: token.bits, high: 0, rest: style | token.of as u64 };
        let mut long_text = &[][..];
        let mut later_bytes = 0;
        if token.of == TokenType::String {
            let head = record.string_head(token);
            let rest = signature.rest | (head.len as u64) << 8;
            signature = Signature { low: head.start as u64, high: (head.start >> 64) as u64, rest };
            if !head.is_whole() {
                long_text = Some(record.string_bytes(token)).filter(|text| text.len() <= MAX_TEXT)?;
                // Long texts such as URLs often start alike, so their middle and end choose the slot too.
                let eight_before =
                    |end: usize| long_text[..end].last_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
                later_bytes = eight_before(head.len).wrapping_mul(GOLDEN) ^ eight_before(head.len / 2 + 8);
            }
        }
        let Signature { low, high, rest } = signature;
        let hash = (low ^ (high ^ later_bytes).rotate_left(31) ^ rest.rotate_left(24)).wrapping_mul(GOLDEN);
        Some(Self { signature, long_text, hash: (hash >> 32) as u32 })
    }

    #[inline(always)]
    fn pair(&self) -> usize {
        (self.hash >> (33 - SLOT_BITS)) as usize
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Slot {
    signature: Signature,
    facts: Facts,
    masses: [f32; BLOCK],
    symbols: [u64; BLOCK],
    long_text: [u8; MAX_TEXT],
}

/// It takes its memory when the first value is stored.
#[derive(Default)]
pub(in crate::terms) struct Memo {
    table: Option<Table>,
    stores: u64,
}

struct Table {
    pairs: Box<[[Slot; 2]; SLOTS / 2]>,
    /// The hash of the value in the second slot of each pair, which says where to look without a branch.
    second_hashes: Box<[u32; SLOTS / 2]>,
}

impl Table {
    #[cold]
    #[inline(never)]
    fn new() -> Self {
        // No value has the type 0.
        let signature = Signature { low: 0, high: 0, rest: 0 };
        let empty = Slot { signature, facts: Facts::default(), masses: [0.0; _], symbols: [0; _], long_text: [0; _] };
        // Through a `Vec`, since the array is too large to build on the stack.
        let Ok(pairs) = vec![[empty; 2]; SLOTS / 2].try_into() else { unreachable!("the lengths are one constant") };
        Self { pairs, second_hashes: Box::new([0; _]) }
    }
}

impl Memo {
    #[inline(always)]
    pub fn get(&self, key: MemoKey<'_>) -> Option<LeafView<'_>> {
        let table = self.table.as_ref()?;
        let is_second = table.second_hashes[key.pair()] == key.hash;
        let Slot { signature, facts, symbols, masses, long_text } = &table.pairs[key.pair()][usize::from(is_second)];
        let is_same = *signature == key.signature && (key.long_text.is_empty() || long_text.starts_with(key.long_text));
        is_same.then_some(LeafView { facts, symbols, masses, sequence: None })
    }

    /// Remembers a leaf, if it fits a slot.
    #[inline(always)]
    pub fn store(&mut self, key: MemoKey<'_>, leaf: LeafView<'_>) {
        if leaf.facts.len as usize > BLOCK || leaf.sequence.is_some() {
            return;
        }
        let table = self.table.get_or_insert_with(Table::new);
        // The slot is as good as random, so two values that take turns soon end up in one each.
        self.stores += 1;
        let is_second = self.stores.wrapping_mul(GOLDEN) >> 63 == 1;
        let second_hash = &mut table.second_hashes[key.pair()];
        *second_hash = select_unpredictable(is_second, key.hash, *second_hash);
        let slot = &mut table.pairs[key.pair()][usize::from(is_second)];
        slot.signature = key.signature;
        slot.facts = *leaf.facts;
        slot.masses.copy_from_slice(&leaf.masses[..BLOCK]);
        slot.symbols.copy_from_slice(&leaf.symbols[..BLOCK]);
        if !key.long_text.is_empty() {
            slot.long_text[..key.long_text.len()].copy_from_slice(key.long_text);
        }
    }
}

/// Keeps a field out of the memo for a while if its values hardly ever repeat, as ids and timestamps do not. They would
/// only push other values out.
#[derive(Default)]
pub(in crate::terms) struct Backoff {
    /// Since the field was last judged. A hit only counts, since it must cost next to nothing.
    hits: u32,
    misses: u8,
    /// The values to go before the next try.
    pause: u16,
}

impl Backoff {
    #[inline(always)]
    pub fn allows_memo(&self) -> bool {
        self.pause == 0
    }

    #[inline(always)]
    pub fn hit(&mut self) {
        self.hits = self.hits.wrapping_add(1);
    }

    #[inline(always)]
    pub fn miss(&mut self) {
        if self.pause > 0 {
            self.pause -= 1;
        } else if self.misses < u8::MAX {
            self.misses += 1;
        } else {
            let is_worthwhile = self.hits >= u32::from(self.misses) / 5;
            *self = Self { hits: 0, misses: 0, pause: if is_worthwhile { 0 } else { 4000 } };
        }
    }
}
