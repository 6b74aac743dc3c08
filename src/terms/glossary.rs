//! What symbols stand for. A symbol is only a hash, so whoever needs more must note it when the symbol is made.

use std::ops::Range;

use hashbrown::HashMap;

/// The letters of each n-gram, for the binding that builds a gram from them.
#[derive(Default)]
pub(crate) struct Spellings {
    ranges: HashMap<u64, Range<usize>>,
    letters: Vec<u64>,
}

impl Spellings {
    pub fn get(&self, gram: u64) -> Option<&[u64]> {
        self.ranges.get(&gram).map(|range| &self.letters[range.clone()])
    }

    pub(super) fn insert<I: Iterator<Item = u64>>(&mut self, gram: u64, letters: impl FnOnce() -> I) {
        self.ranges.entry(gram).or_insert_with(|| {
            let start = self.letters.len();
            self.letters.extend(letters());
            start..self.letters.len()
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

/// Records meanings, if it has been switched on. Encoding leaves it off. A symbol that only keeps two rows from being
/// equal, such as the spelling of a long string, has none.
#[derive(Default)]
pub(crate) struct Glossary(Option<HashMap<u64, Meaning>>);

impl Glossary {
    pub(super) fn switched_on() -> Self {
        Self(Some(HashMap::new()))
    }

    /// Gives the symbol back.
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
