//! The symbols of one value, before any path.

use hashbrown::HashMap;

use super::bag::MAX_TERMS;
use super::index::Index;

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
    Time,
}

impl Reading {
    pub fn is_text(self) -> bool {
        matches!(self, Self::Words | Self::AmbiguousDate | Self::Category | Self::OrderedText | Self::Ngrams)
    }
}

#[derive(Default)]
pub(crate) struct Leaf {
    /// Distinct symbols, and the mass of each.
    pub symbols: Vec<u64>,
    pub masses: Vec<f32>,
    /// How many of them, at the end, sit only under no key.
    pub keyless_only: usize,
    /// Symbols that sit at positions 0, 1, 2 and on, all with one mass.
    pub sequence: Vec<u64>,
    pub sequence_mass: f32,
    pub reading: Reading,
    /// The value does not fit the kind that its field was given, and was read the default way.
    pub misfit: bool,
}

impl Leaf {
    pub fn clear(&mut self) {
        self.symbols.clear();
        self.masses.clear();
        self.sequence.clear();
        (self.keyless_only, self.reading, self.misfit) = (0, Reading::Literal, false);
    }

    #[inline(always)]
    pub fn push(&mut self, symbol: u64, mass: f64) {
        self.symbols.push(symbol);
        self.masses.push(mass as f32);
    }

    pub fn scale(&mut self, factor: f32) {
        self.masses.iter_mut().for_each(|mass| *mass *= factor);
        self.sequence_mass *= factor;
    }
}

/// Counts the symbols of one string.
#[derive(Default)]
pub(super) struct Tally {
    index: Index,
    counts: Vec<(u64, f64)>,
}

impl Tally {
    /// Returns whether the symbol is new. Past the limit on terms, which the walk reports, nothing more is stored.
    #[inline(always)]
    pub fn add(&mut self, symbol: u64, mass: f64) -> bool {
        if self.counts.len() > MAX_TERMS {
            return false;
        }
        self.index.reserve(1);
        let earlier = self.index.insert(symbol, self.counts.len() as u32);
        match earlier {
            Some(at) => self.counts[at as usize].1 += mass,
            None => self.counts.push((symbol, mass)),
        }
        earlier.is_none()
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// Moves the counts into `leaf`, each times `scale`.
    pub fn drain(&mut self, leaf: &mut Leaf, scale: f64) {
        leaf.symbols.extend(self.counts.iter().map(|&(symbol, _)| symbol));
        leaf.masses.extend(self.counts.iter().map(|&(_, mass)| (mass * scale) as f32));
        self.counts.clear();
        self.index.clear();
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

    pub(super) fn insert(&mut self, gram: u64, letters: impl Iterator<Item = u64>) {
        self.ranges.entry(gram).or_insert_with(|| {
            let start = self.letters.len();
            self.letters.extend(letters);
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

    pub fn get(&self, symbol: u64) -> Option<&Meaning> {
        self.0.as_ref()?.get(&symbol)
    }
}

#[cold]
#[inline(never)]
fn remember(meanings: &mut HashMap<u64, Meaning>, symbol: u64, meaning: impl FnOnce() -> Meaning) {
    meanings.entry(symbol).or_insert_with(meaning);
}
