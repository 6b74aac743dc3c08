//! The symbols of a string: its words, its whole value, its n-grams or its letters. Every function takes folded text.

use super::split::{Splitter, Word, pieces, spelled};
use super::unicode::{join, single_spaced, strip_accents};
use crate::hash::Tag;
use crate::space::{ArrayKind, Binding};
use crate::terms::glossary::{Glossary, Meaning, Spellings};
use crate::terms::leaf::{Leaf, Reading};
use crate::terms::limits::{MAX_PLACES, MAX_TERMS};
use crate::terms::plan::Plan;
use crate::terms::sums::Sums;

/// Symbols are hashed, and then counted, this many at a time.
const BATCH: usize = 64;
/// Up to this many words, comparing each with those before it is quicker than a table.
const FEW_WORDS: usize = 8;

/// Counts the symbols of one string.
#[derive(Default)]
struct Counts(Sums<u32>);

impl Counts {
    /// Past the limit on terms, which the walk reports, nothing more is stored.
    #[inline(always)]
    fn add(&mut self, symbols: &[u64]) {
        if self.0.len() <= MAX_TERMS {
            self.0.add(symbols.iter().map(|&symbol| (symbol, 1)));
        }
    }

    /// Moves the symbols into `leaf`, each with its count times `mass`, and returns how many there were.
    fn drain(&mut self, leaf: &mut Leaf, mass: f64) -> usize {
        let masses = leaf.terms.extend(self.0.keys().iter().copied());
        masses.iter_mut().zip(self.0.values()).for_each(|(slot, &count)| *slot = (f64::from(count) * mass) as f32);
        self.0.clear();
        masses.len()
    }
}

/// The buffers for reading strings, and what is noted about their symbols.
#[derive(Default)]
pub(in crate::terms) struct TextReader {
    pub spellings: Spellings,
    pub glossary: Glossary,
    words: Counts,
    grams: Counts,
    splitter: Splitter,
    batch: Batch,
    padded: String,
    spaced: String,
    /// These two are taken out while a string that borrows them is read.
    bare: String,
    joined: String,
}

/// What a string's words turned out to be.
struct Found {
    /// With repeats.
    count: usize,
    /// There is one word, and it is the whole of the string.
    is_one_word: bool,
}

impl TextReader {
    /// The symbol of a word.
    #[inline(never)]
    pub(super) fn word(&mut self, plan: &Plan, word: &str) -> u64 {
        note_word(plan, &mut self.glossary, word)
    }

    /// The symbol of a whole string, in which each run of white space is one space.
    fn whole(&mut self, plan: &Plan, text: &str) -> u64 {
        note_word(plan, &mut self.glossary, single_spaced(plan.level, text, &mut self.spaced))
    }

    pub(super) fn category(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        leaf.push(self.whole(plan, text), 1.0);
        leaf.seal(Reading::Category);
    }

    /// Runs `read` on `text` as its words are spelled, which is without Latin accents if the settings say so.
    #[inline(always)]
    fn without_accents(&mut self, plan: &Plan, text: &str, read: impl FnOnce(&mut Self, &str)) {
        let mut buffer = std::mem::take(&mut self.bare);
        read(self, if plan.settings.strings.strip_accents { strip_accents(text, &mut buffer) } else { text });
        self.bare = buffer;
    }

    pub(super) fn words(&mut self, plan: &Plan, accented: &str, leaf: &mut Leaf) {
        self.without_accents(plan, accented, |reader, text| {
            let strings = &plan.settings.strings;
            let found = reader.add_words(plan, text, leaf);
            if found.count == 0 {
                return reader.category(plan, accented, leaf);
            }
            let word_mass = plan.word_mass(found.count);

            // Words do not show order or punctuation. A short string has its whole value for that.
            let limit = strings.whole_limit;
            let is_short =
                text.len() <= limit || (text.len() <= 4 * limit && !text.is_ascii() && text.chars().count() <= limit);
            let has_whole = strings.whole > 0.0 && is_short && !found.is_one_word;
            if has_whole {
                reader.add_whole(plan, text, leaf);
            }
            // Any string that its symbols so far do not spell out gets a light one that does.
            let lost_accents = !std::ptr::eq(text, accented) && text != accented;
            if strings.spelling > 0.0 && (lost_accents || !(has_whole || found.is_one_word)) {
                let symbol = plan.names.hash(Tag::Spelling, single_spaced(plan.level, accented, &mut reader.spaced));
                leaf.push(symbol, found.count as f64 * word_mass * plan.mass(strings.spelling));
            }
            if strings.trigrams > 0.0 {
                leaf.trigrams = reader.grams.drain(leaf, word_mass * plan.mass(strings.trigrams));
            }
            leaf.seal(Reading::Words);
        });
    }

    /// Adds the words to `leaf`, and counts their trigrams if those are wanted.
    #[inline(always)]
    fn add_words(&mut self, plan: &Plan, whole: &str, leaf: &mut Leaf) -> Found {
        let strings = &plan.settings.strings;
        let text = if strings.join { join(whole, &mut self.joined) } else { whole };
        let mut found = Found { count: 0, is_one_word: false };
        for piece in pieces(text) {
            let words = self.splitter.split(plan.level, piece);
            found.count += words.len();
            if strings.trigrams > 0.0 {
                let mut grams = Grams {
                    plan,
                    counts: &mut self.grams,
                    spellings: &mut self.spellings,
                    glossary: &mut self.glossary,
                };
                words.iter().for_each(|word| _ = grams.count(pad(spelled(piece, word), &mut self.padded), 3));
            }
            if self.glossary.is_on() {
                note_words(plan, piece, words, &mut self.glossary);
            }
            if words.len() <= FEW_WORDS && piece.len() == text.len() {
                add_few_words(plan, piece, words, leaf);
                found.is_one_word = matches!(*words, [[start, end]] if (end - start) as usize == whole.len());
                return found;
            }
            words.chunks(BATCH).for_each(|words| self.batch.count(plan, piece, words, &mut self.words));
        }
        self.words.drain(leaf, plan.word_mass(found.count));
        found
    }

    fn add_whole(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        let symbol = self.whole(plan, text);
        let mass = plan.mass(plan.settings.strings.whole);
        // Two ideographs are a word as well as the whole value.
        match leaf.terms.as_slice().symbols().iter().position(|&other| other == symbol) {
            Some(at) => leaf.terms.masses_mut()[at] += mass as f32,
            None => leaf.push(symbol, mass),
        }
    }

    pub(super) fn ngrams(&mut self, plan: &Plan, text: &str, size: usize, leaf: &mut Leaf) {
        self.without_accents(plan, text, |Self { grams: counts, padded, spellings, glossary, .. }, text| {
            let count = Grams { plan, counts, spellings, glossary }.count(pad(text, padded), size);
            counts.drain(leaf, plan.word_mass(count));
        });
        leaf.seal(Reading::Ngrams);
    }

    pub(super) fn letters(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        if text.is_empty() {
            return self.category(plan, text, leaf);
        }
        // One more than the limit is enough for the walk to refuse.
        leaf.sequence.extend(letters(text).take(MAX_PLACES + 1).map(|letter| self.word(plan, letter)));
        leaf.sequence_mass = plan.word_mass(leaf.sequence.len()) as f32;
        leaf.seal(Reading::Letters);
    }

    /// Words at their positions and, where arrays are sets too, without them.
    pub(super) fn ordered_words(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        self.without_accents(plan, text, |reader, text| {
            for piece in pieces(text) {
                if leaf.sequence.len() <= MAX_PLACES {
                    let words = reader.splitter.split(plan.level, piece);
                    words.sort_unstable();
                    leaf.sequence
                        .extend(words.iter().map(|word| note_word(plan, &mut reader.glossary, spelled(piece, word))));
                }
            }
        });
        if leaf.sequence.is_empty() {
            return self.category(plan, text, leaf);
        }
        let mut mass = plan.word_mass(leaf.sequence.len());
        if plan.settings.arrays.kind == ArrayKind::Both {
            let weights = plan.settings.arrays.ordered_weights;
            leaf.sequence.chunks(BATCH).for_each(|symbols| self.words.add(symbols));
            self.words.drain(leaf, mass * plan.mass(weights.set));
            mass *= plan.mass(weights.sequence);
        }
        leaf.sequence_mass = mass as f32;
        leaf.seal(Reading::OrderedText);
    }
}

#[inline(always)]
fn note_word(plan: &Plan, glossary: &mut Glossary, word: &str) -> u64 {
    glossary.note(plan.names.hash(Tag::Word, word), || Meaning::Text(word.to_owned()))
}

#[cold]
#[inline(never)]
fn note_words(plan: &Plan, text: &str, words: &[Word], glossary: &mut Glossary) {
    words.iter().for_each(|word| _ = note_word(plan, glossary, spelled(text, word)));
}

#[inline(always)]
fn hash_word(plan: &Plan, text: &str, [start, end]: Word) -> u64 {
    plan.names.hash(Tag::Word, &text.as_bytes()[start as usize..end as usize])
}

/// Adds all the words of a text that has only a few.
#[inline(never)]
fn add_few_words(plan: &Plan, text: &str, words: &[Word], leaf: &mut Leaf) {
    let mass = plan.word_mass(words.len());
    leaf.terms.push_block::<FEW_WORDS>(|symbols, masses| {
        *masses = [mass as f32; _];
        let mut counts = [1u8; FEW_WORDS];
        let mut len = 0;
        for &word in words {
            let symbol = hash_word(plan, text, word);
            if let Some(at) = symbols[..len].iter().position(|&earlier| earlier == symbol) {
                counts[at] += 1;
                masses[at] = (f64::from(counts[at]) * mass) as f32;
            } else {
                symbols[len] = symbol;
                len += 1;
            }
        }
        len
    });
}

/// Room to hash a batch of words in.
struct Batch {
    words: [Word; BATCH],
    symbols: [u64; BATCH],
}

impl Default for Batch {
    fn default() -> Self {
        Self { words: [[0; 2]; _], symbols: [0; _] }
    }
}

impl Batch {
    /// XXH3 has one path for up to 3 bytes and another for up to 8, and most words take one of the two. Putting the short
    /// ones first makes that branch predictable, and counts do not depend on their order.
    #[inline(never)]
    fn count(&mut self, plan: &Plan, text: &str, words: &[Word], counts: &mut Counts) {
        let mut front = 0;
        for (behind, word) in (0..words.len()).rev().zip(words) {
            // The word goes to both ends of what is still free, and stays at the one that then moves on.
            self.words[front % BATCH] = *word;
            self.words[(front + behind) % BATCH] = *word;
            front += usize::from(word[1] - word[0] <= 3);
        }
        for (symbol, &word) in self.symbols.iter_mut().zip(&self.words[..words.len()]) {
            *symbol = hash_word(plan, text, word);
        }
        counts.add(&self.symbols[..words.len()]);
    }
}

/// Puts a space at each end, so that grams show where a word starts and ends.
fn pad<'a>(text: &str, padded: &'a mut String) -> &'a str {
    padded.clear();
    padded.extend([" ", text, " "]);
    padded
}

/// Where the n-grams of a string are counted and noted.
struct Grams<'a> {
    plan: &'a Plan,
    counts: &'a mut Counts,
    spellings: &'a mut Spellings,
    glossary: &'a mut Glossary,
}

impl Grams<'_> {
    /// Counts every `size` characters of `text`, or all of a shorter text. Returns how many grams there were.
    fn count(&mut self, text: &str, size: usize) -> usize {
        let names = &self.plan.names;
        let bytes = text.as_bytes();
        let needs_spelling = self.plan.settings.binding == Binding::Diagonal;
        let width_at = |at: usize| if bytes[at].is_ascii() { 1 } else { bytes[at].leading_ones() as usize };
        let mut start = 0;
        let mut end = text.char_indices().nth(size).map_or(text.len(), |(at, _)| at);
        let mut symbols = [0; BATCH];
        let mut count = 0;
        loop {
            let symbol = names.hash(Tag::Gram, &bytes[start..end]);
            symbols[count % BATCH] = self.glossary.note(symbol, || Meaning::Gram(text[start..end].to_owned()));
            if needs_spelling {
                self.spellings
                    .insert(symbol, || letters(&text[start..end]).map(|letter| names.hash(Tag::Word, letter)));
            }
            count += 1;
            if count % BATCH == 0 || end == text.len() {
                self.counts.add(&symbols[..=(count - 1) % BATCH]);
            }
            if end == text.len() {
                return count;
            }
            start += width_at(start);
            end += width_at(end);
        }
    }
}

fn letters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}
