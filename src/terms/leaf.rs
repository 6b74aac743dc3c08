//! The symbols of one value, before any path.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, mask64x8, u64x8};
use hashbrown::HashMap;

use super::bag::MAX_TERMS;
use super::sums::Sums;

/// How a value was read.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) enum Reading {
    /// `true`, `false`, `null`, `{}` or `[]`.
    #[default]
    Literal,
    Words,
    /// Words, because the value is a date that could be day-first or month-first.
    AmbiguousDate,
    /// One symbol for the whole string.
    Category,
    OrderedText,
    Ngrams,
    Letters,
    /// A number on the ladder.
    Number(f64),
    /// A number as one symbol.
    NumberSymbol,
    Thermometer,
    /// A time, in seconds since 1970.
    Time(i64),
    /// `null`, or a string that says only that there is no value.
    Blank,
}

impl Reading {
    /// Which row of a place's masses applies.
    #[inline(always)]
    pub(super) fn class(self) -> usize {
        if matches!(self, Self::Number(_)) { 0 } else { 2 - usize::from(self.is_text()) }
    }

    #[inline(always)]
    pub fn is_text(self) -> bool {
        matches!(self, Self::Words | Self::AmbiguousDate | Self::Category | Self::OrderedText | Self::Ngrams)
    }
}

/// Up to this many terms are copied as one block of fixed size, which needs no loop and no call.
pub(super) const SHORT: usize = 16;

/// Appends the first `len` of `block`, by copying all of it.
#[inline(always)]
pub(super) fn push_block<T: Copy, const N: usize>(list: &mut Vec<T>, block: [T; N], len: usize) {
    list.reserve(N);
    list.spare_capacity_mut()[..N].copy_from_slice(&block.map(MaybeUninit::new));
    // SAFETY: the N places after the old end have just been written.
    unsafe { list.set_len(list.len() + len.min(N)) };
}

/// A value's symbols, while they are being made.
#[derive(Default)]
pub(super) struct Leaf {
    /// Distinct symbols, and the mass of each.
    pub symbols: Vec<u64>,
    pub masses: Vec<f32>,
    /// Symbols that sit at positions 0, 1, 2 and on, all with one mass.
    pub sequence: Vec<u64>,
    pub sequence_mass: f32,
    pub facts: Facts,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub reading: Reading,
    /// The number of symbols, and how many of them, at the end, sit only under no key.
    pub len: u32,
    pub keyless_only: u32,
    /// The value does not fit the kind that its field was given, and was read the default way.
    pub misfit: bool,
}

impl Facts {
    /// Whether the user should hear about the value's field.
    pub fn is_notable(&self) -> bool {
        self.misfit || matches!(self.reading, Reading::AmbiguousDate)
    }
}

/// A finished leaf. `symbols` and `masses` run on past its length, to at least [`SHORT`].
#[derive(Clone, Copy)]
pub(super) struct LeafView<'a> {
    pub facts: &'a Facts,
    pub symbols: &'a [u64],
    pub masses: &'a [f32],
    pub sequence: Option<(&'a [u64], f32)>,
}

/// What a leaf was turned into, before any path or weight of its field.
#[derive(Clone, Copy)]
pub(crate) struct Symbols<'a> {
    pub reading: Reading,
    /// Distinct symbols. Those of `letters` and `ordered-text` that sit at positions are not among them.
    pub symbols: &'a [u64],
    /// The mass of each.
    pub masses: &'a [f32],
}

impl<'a> LeafView<'a> {
    #[inline(always)]
    pub fn observed(&self) -> Symbols<'a> {
        let len = self.facts.len as usize;
        Symbols { reading: self.facts.reading, symbols: &self.symbols[..len], masses: &self.masses[..len] }
    }
}

impl Leaf {
    pub fn clear(&mut self) {
        self.symbols.clear();
        self.masses.clear();
        self.sequence.clear();
        self.facts = Facts::default();
    }

    #[inline(always)]
    pub fn push(&mut self, symbol: u64, mass: f64) {
        self.symbols.push(symbol);
        self.masses.push(mass as f32);
    }

    /// Adds those of eight terms whose mass is above `least`, without a branch for each.
    #[inline(always)]
    pub fn extend_above<S: Simd>(&mut self, simd: S, symbols: &[u64; 8], masses: &[f32; 8], least: f32) {
        let masses = f32x8::from_slice(simd, masses);
        let kept = masses.simd_gt(least);
        let (bits, symbols) = (kept.to_bitmask(), u64x8::from_slice(simd, symbols));
        let symbols = symbols.compress(mask64x8::from_bitmask(simd, bits));
        push_block(&mut self.symbols, <[u64; 8]>::from(symbols), bits.count_ones() as usize);
        push_block(&mut self.masses, <[f32; 8]>::from(masses.compress(kept)), bits.count_ones() as usize);
    }

    /// Ends the adding of symbols.
    #[inline(always)]
    pub fn seal(&mut self) {
        self.facts.len = self.symbols.len() as u32;
        push_block(&mut self.symbols, [0; SHORT], SHORT);
        push_block(&mut self.masses, [0.0; SHORT], SHORT);
    }

    #[inline(always)]
    pub fn view(&self) -> LeafView<'_> {
        let sequence = (!self.sequence.is_empty()).then_some((&self.sequence[..], self.sequence_mass));
        LeafView { facts: &self.facts, symbols: &self.symbols, masses: &self.masses, sequence }
    }

    pub fn scale(&mut self, factor: f32) {
        self.masses.iter_mut().for_each(|mass| *mass *= factor);
        self.sequence_mass *= factor;
    }
}

/// Counts the symbols of one string.
#[derive(Default)]
pub(super) struct Tally(Sums<u32>);

impl Tally {
    /// Past the limit on terms, which the walk reports, nothing more is stored.
    #[inline(always)]
    pub fn add(&mut self, symbols: &[u64]) {
        if self.0.keys().len() <= MAX_TERMS {
            self.0.add(symbols.iter().map(|&symbol| (symbol, 1)));
        }
    }

    /// Moves the counts into `leaf`, each times `mass`.
    pub fn drain(&mut self, leaf: &mut Leaf, mass: f64) {
        leaf.symbols.extend_from_slice(self.0.keys());
        leaf.masses.extend(self.0.values().iter().map(|&count| (f64::from(count) * mass) as f32));
        self.0.clear();
    }
}

/// The letters of each n-gram, for the binding that builds a gram from them.
#[derive(Default)]
pub(crate) struct Spellings {
    ranges: HashMap<u64, (usize, usize)>,
    letters: Vec<u64>,
}

impl Spellings {
    pub fn get(&self, gram: u64) -> Option<&[u64]> {
        self.ranges.get(&gram).map(|&(start, end)| &self.letters[start..end])
    }

    pub(super) fn insert<I: Iterator<Item = u64>>(&mut self, gram: u64, letters: impl FnOnce() -> I) {
        self.ranges.entry(gram).or_insert_with(|| {
            let start = self.letters.len();
            self.letters.extend(letters());
            (start, self.letters.len())
        });
    }

    pub(super) fn letters(&self) -> usize {
        self.letters.len()
    }
}

/// What a symbol stands for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Meaning {
    /// A word, a whole string, or a letter.
    Text(String),
    Gram(String),
    /// A literal, or an exact number or time, as JSON.
    Exact(serde_json::Value),
    /// A grid point of a ladder. `span` is the distance to the next one, and a time is in seconds.
    Level {
        value: f64,
        span: f64,
        time: bool,
    },
    /// Anything else, in words: a threshold, an hour of the day.
    Other(String),
}

/// Records meanings, if it has been switched on. Encoding leaves it off.
#[derive(Default)]
pub(crate) struct Glossary(pub(super) Option<HashMap<u64, Meaning>>);

impl Glossary {
    #[inline(always)]
    pub(super) fn note(&mut self, symbol: u64, meaning: impl FnOnce() -> Meaning) -> u64 {
        if let Some(meanings) = &mut self.0 {
            remember(meanings, symbol, meaning);
        }
        symbol
    }

    pub(super) fn is_on(&self) -> bool {
        self.0.is_some()
    }

    pub fn get(&self, symbol: u64) -> Option<&Meaning> {
        self.0.as_ref()?.get(&symbol)
    }
}

#[cold]
#[inline(never)]
fn remember(meanings: &mut HashMap<u64, Meaning>, symbol: u64, meaning: impl FnOnce() -> Meaning) {
    meanings.entry(symbol).or_insert_with(meaning);
}
