//! The symbols of recent values, which real fields repeat all the time.
//!
//! A slot holds exactly what reading its value would give, so no row depends on what is remembered.

use super::leaf::{Facts, LeafView, SHORT};
use crate::record::{Atom, TokenType};

const SLOT_BITS: u32 = 11;
const MAX_TEXT: usize = 128;

/// The first and last eight bytes of a text, which with its length are all of a text of up to 16.
#[inline(always)]
pub(super) fn ends(text: &[u8]) -> [u64; 2] {
    if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        [u64::from_le_bytes(*first), u64::from_le_bytes(*last)]
    } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
        [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()]
    } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
        [u64::from(first) | u64::from(text[text.len() / 2]) << 8, last.into()]
    } else {
        [0; 2]
    }
}

/// A value and the way that it is read.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    /// The value's bits or the ends of its text, and then its kind, length and style. An empty slot has kind 0.
    head: [u64; 3],
    /// A text too long for its ends to stand for it.
    long: &'a [u8],
    slot: usize,
}

impl<'a> Key<'a> {
    /// `style` has at most 48 bits. A very long string has no key.
    #[inline(always)]
    pub fn new(Atom { of: kind, bits, text }: Atom<'a>, style: u64) -> Option<Self> {
        let [first, last] = if kind == TokenType::String { ends(text) } else { [bits, 0] };
        let head = [first, last, style << 16 | (text.len() as u64) << 8 | kind as u64];
        let (long, middle) = match text.len() {
            ..=16 => (&[][..], 0),
            len @ ..=MAX_TEXT => (text, ends(&text[len / 2..len - 8])[1] ^ ends(&text[len / 2..])[0]),
            _ => return None,
        };
        let hash = (first ^ head[2].rotate_left(24)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (last ^ middle.rotate_left(5)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        Some(Self { head, long, slot: (hash >> (64 - SLOT_BITS)) as usize })
    }
}

#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Slot {
    head: [u64; 3],
    facts: Facts,
    masses: [f32; SHORT],
    symbols: [u64; SHORT],
    long: [u8; MAX_TEXT],
}

#[derive(Default)]
pub(super) struct Memo(Vec<Slot>);

impl Memo {
    #[inline(always)]
    pub fn get(&self, key: Key<'_>) -> Option<LeafView<'_>> {
        let Slot { head, facts, symbols, masses, long } = self.0.get(key.slot)?;
        let same = (head[0] ^ key.head[0]) | (head[1] ^ key.head[1]) | (head[2] ^ key.head[2]) == 0
            && (key.long.is_empty() || long.starts_with(key.long));
        same.then_some(LeafView { facts, symbols, masses, sequence: None })
    }

    /// Remembers a leaf, if it is short and calls for no notice.
    #[inline(always)]
    pub fn store(&mut self, key: Key<'_>, leaf: LeafView<'_>) {
        if leaf.facts.len as usize > SHORT || leaf.sequence.is_some() || leaf.facts.is_notable() {
            return;
        }
        if self.0.is_empty() {
            let (facts, masses, symbols) = Default::default();
            self.0 = vec![Slot { head: [0; 3], facts, masses, symbols, long: [0; MAX_TEXT] }; 1 << SLOT_BITS];
        }
        let slot = &mut self.0[key.slot];
        (slot.head, slot.facts) = (key.head, *leaf.facts);
        slot.masses.copy_from_slice(&leaf.masses[..SHORT]);
        slot.symbols.copy_from_slice(&leaf.symbols[..SHORT]);
        if !key.long.is_empty() {
            slot.long[..key.long.len()].copy_from_slice(key.long);
        }
    }
}

/// How a field's values have fared. Ids and timestamps never repeat, and would only push other values out.
#[derive(Default)]
pub(super) struct Luck {
    misses: u8,
    /// The values to go before the next try.
    pause: u16,
}

impl Luck {
    #[inline(always)]
    pub fn is_worth_a_try(&self) -> bool {
        self.pause == 0
    }

    #[inline(always)]
    pub fn hit(&mut self) {
        self.misses = self.misses.saturating_sub(3);
    }

    #[inline(always)]
    pub fn miss(&mut self) {
        *self = match *self {
            Self { pause: 0, misses: u8::MAX } => Self { misses: 128, pause: 2000 },
            Self { pause: 0, misses } => Self { misses: misses + 1, pause: 0 },
            Self { pause, misses } => Self { misses, pause: pause - 1 },
        };
    }
}
