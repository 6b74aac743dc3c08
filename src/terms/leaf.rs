//! The symbols of one value, before any path.

use super::masses::{MassList, MassSlice};
use crate::space::DecimalMark;

/// How a value was read.
#[derive(Debug, Clone, Copy, PartialEq, Default)]
pub(crate) enum Reading {
    /// `true` or `false`; and `null`, `{}` or `[]` where those are not blanks.
    #[default]
    Literal,
    /// `null`, `{}`, `[]`, or a string that says only that there is no value.
    Blank,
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
}

impl Reading {
    #[inline(always)]
    pub fn is_text(self) -> bool {
        matches!(self, Self::Words | Self::AmbiguousDate | Self::Category | Self::OrderedText | Self::Ngrams)
    }
}

/// Decides the weights of a leaf's copies.
#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum Class {
    /// On the number ladder. In an array, its position matters more than another value's.
    Number,
    /// It may also have a copy under no key.
    Text,
    #[default]
    Other,
}

impl Class {
    pub const COUNT: usize = 3;
}

/// What is counted about each value of a field.
#[derive(Clone, Copy, PartialEq, Default)]
pub(super) enum Sort {
    #[default]
    Other,
    Blank,
    Text,
    AmbiguousDate,
    /// It does not fit the kind that its field was given, and was read the default way.
    Misfit,
    /// A string that was read as a number with a decimal point, or with commas between thousands.
    PointNumber,
    /// The same with a decimal comma, or with points between thousands.
    CommaNumber,
}

impl Sort {
    pub const COUNT: usize = 7;

    pub fn of_mark(mark: DecimalMark) -> Self {
        if mark == DecimalMark::Point { Self::PointNumber } else { Self::CommaNumber }
    }

    pub fn mark(self) -> Option<DecimalMark> {
        match self {
            Self::PointNumber => Some(DecimalMark::Point),
            Self::CommaNumber => Some(DecimalMark::Comma),
            _ => None,
        }
    }
}

/// All that is known of a leaf, apart from its symbols.
#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    pub reading: Reading,
    pub class: Class,
    pub sort: Sort,
    /// The number of symbols.
    pub len: u32,
    /// How many of them, from the first, go under the leaf's keys. The rest are trigrams, which go only under no key.
    pub keyed_len: u32,
}

/// Symbols that sit at positions 0, 1, 2 and on, all with one mass.
#[derive(Clone, Copy)]
pub(crate) struct Sequence<'a> {
    pub symbols: &'a [u64],
    pub mass: f32,
}

/// A value's symbols, while they are being made.
#[derive(Default)]
pub(super) struct Leaf {
    /// Distinct symbols.
    pub terms: MassList,
    /// How many of them, at the end, are trigrams.
    pub trigrams: usize,
    pub sequence: Vec<u64>,
    pub sequence_mass: f32,
    pub facts: Facts,
}

/// A finished leaf. `symbols` and `masses` run on past its length, to at least a block.
#[derive(Clone, Copy)]
pub(super) struct LeafView<'a> {
    pub facts: &'a Facts,
    pub symbols: &'a [u64],
    pub masses: &'a [f32],
    pub sequence: Option<Sequence<'a>>,
}

impl<'a> LeafView<'a> {
    #[inline(always)]
    pub fn all(&self) -> MassSlice<'a> {
        MassSlice { symbols: self.symbols, masses: self.masses, len: self.facts.len as usize }
    }

    #[inline(always)]
    pub fn keyed(&self) -> MassSlice<'a> {
        MassSlice { len: self.facts.keyed_len as usize, ..self.all() }
    }
}

impl Leaf {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.terms.clear();
        self.trigrams = 0;
        self.sequence.clear();
    }

    #[inline(always)]
    pub fn push(&mut self, symbol: u64, mass: f64) {
        self.terms.push(symbol, mass as f32);
    }

    /// Ends the adding of symbols.
    #[inline(always)]
    pub fn seal(&mut self, reading: Reading) {
        let (class, sort) = match reading {
            Reading::Number(_) => (Class::Number, Sort::Other),
            Reading::Blank => (Class::Other, Sort::Blank),
            Reading::AmbiguousDate => (Class::Text, Sort::AmbiguousDate),
            _ if reading.is_text() => (Class::Text, Sort::Text),
            _ => (Class::Other, Sort::Other),
        };
        let len = self.terms.len() as u32;
        self.facts = Facts { reading, class, sort, len, keyed_len: len - self.trigrams as u32 };
    }

    #[inline(always)]
    pub fn view(&self) -> LeafView<'_> {
        let MassSlice { symbols, masses, .. } = self.terms.as_slice();
        let sequence = Sequence { symbols: &self.sequence, mass: self.sequence_mass };
        LeafView { facts: &self.facts, symbols, masses, sequence: (!self.sequence.is_empty()).then_some(sequence) }
    }

    pub fn scale(&mut self, factor: f32) {
        self.terms.masses_mut().iter_mut().for_each(|mass| *mass *= factor);
        self.sequence_mass *= factor;
    }
}
