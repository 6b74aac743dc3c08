//! The symbols of recent values, which real fields repeat all the time.
//!
//! Each value has one slot that it can be in, and a newcomer replaces whatever was there. A slot holds exactly what
//! reading its value would give.

use super::head::{Ends, Head, WHOLE};
use crate::record::{Atom, TokenType};
use crate::terms::leaf::{Facts, LeafView};
use crate::terms::masses::BLOCK;

const SLOT_BITS: u32 = 11;
const MAX_TEXT: usize = 128;

/// A value and the way that it is read.
#[derive(Clone, Copy)]
pub(in crate::terms) struct MemoKey<'a> {
    /// The value's bits or the ends of its text, and then its type, length and style.
    head: Head,
    /// A text too long for its ends to stand for it.
    long_text: &'a [u8],
    slot: usize,
}

impl<'a> MemoKey<'a> {
    /// `style` has at most 48 bits. A very long string has no key.
    #[inline(always)]
    pub fn new(Atom { of, bits, text }: Atom<'a>, style: u64) -> Option<Self> {
        let ends = if of == TokenType::String { Ends::of(text) } else { Ends { first: bits, last: 0 } };
        let head = Head { ends, rest: style << 16 | (text.len() as u64) << 8 | of as u64 };
        // Long texts such as URLs often share both ends, so some of the middle chooses the slot too.
        let (long_text, middle) = match text.len() {
            ..=WHOLE => (&[][..], 0),
            len @ ..=MAX_TEXT => (text, Ends::of(&text[len / 2..len - 8]).last ^ Ends::of(&text[len / 2..]).first),
            _ => return None,
        };
        let hash = (ends.first ^ head.rest.rotate_left(24)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (ends.last ^ middle.rotate_left(5)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        Some(Self { head, long_text, slot: (hash >> (64 - SLOT_BITS)) as usize })
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Slot {
    head: Head,
    facts: Facts,
    masses: [f32; BLOCK],
    symbols: [u64; BLOCK],
    long_text: [u8; MAX_TEXT],
}

/// It takes its memory when the first value is stored.
#[derive(Default)]
pub(in crate::terms) struct Memo(Vec<Slot>);

impl Memo {
    #[inline(always)]
    pub fn get(&self, key: MemoKey<'_>) -> Option<LeafView<'_>> {
        let Slot { head, facts, symbols, masses, long_text } = self.0.get(key.slot)?;
        let is_same = head.is(&key.head) && (key.long_text.is_empty() || long_text.starts_with(key.long_text));
        is_same.then_some(LeafView { facts, symbols, masses, sequence: None })
    }

    /// Remembers a leaf, if it fits a slot.
    #[inline(always)]
    pub fn store(&mut self, key: MemoKey<'_>, leaf: LeafView<'_>) {
        if leaf.facts.len as usize > BLOCK || leaf.sequence.is_some() {
            return;
        }
        if self.0.is_empty() {
            let facts = Facts::default();
            let empty = Slot { head: Head::NONE, facts, masses: [0.0; _], symbols: [0; _], long_text: [0; _] };
            self.0 = vec![empty; 1 << SLOT_BITS];
        }
        let slot = &mut self.0[key.slot];
        slot.head = key.head;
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
    /// Rises by one for a miss, and falls by three for a hit.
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
        self.misses = self.misses.saturating_sub(3);
    }

    #[inline(always)]
    pub fn miss(&mut self) {
        if self.pause > 0 {
            self.pause -= 1;
        } else if self.misses < u8::MAX {
            self.misses += 1;
        } else {
            *self = Self { misses: 128, pause: 2000 };
        }
    }
}
