//! The symbols of a string: words, the whole value, n-grams and letters. Every function takes folded text.

use super::leaf::{Glossary, Leaf, Meaning, Reading, Spellings, Tally};
use super::plan::Plan;
use super::unicode::{Word, join, single_spaced, split};
use crate::hash::Tag;
use crate::space::{ArrayKind, Binding};

/// Symbols are hashed, and then counted, this many at a time.
const BATCH: usize = 64;

/// The buffers that reading a value needs.
#[derive(Default)]
pub(super) struct Scratch {
    tally: Tally,
    edges: Vec<u32>,
    padded: String,
    joined: String,
    pub spellings: Spellings,
    pub glossary: Glossary,
}

#[inline(always)]
fn part(text: &str, [start, end]: Word) -> &str {
    &text[start as usize..end as usize]
}

#[inline(never)]
fn word(plan: &Plan, glossary: &mut Glossary, word: &str) -> u64 {
    glossary.note(plan.names.hash(Tag::Word, word), || Meaning::Text(word.to_owned()))
}

impl Scratch {
    pub fn category(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        leaf.facts.reading = Reading::Category;
        leaf.push(word(plan, &mut self.glossary, &single_spaced(text)), 1.0);
    }

    pub fn words(&mut self, plan: &Plan, whole: &str, leaf: &mut Leaf) {
        let strings = &plan.settings.strings;
        let text = if strings.join { join(whole, &mut self.joined) } else { whole };
        let words = split(plan.level, text, &mut self.edges);
        let mass = plan.word_mass(words.len());
        match *words {
            [] => return self.category(plan, whole, leaf),
            [only] => leaf.push(word(plan, &mut self.glossary, part(text, only)), mass),
            _ => {
                words.chunks(BATCH).for_each(|words| count_words(plan, text, words, &mut self.tally));
                self.tally.drain(leaf, mass);
            }
        }
        if self.glossary.is_on() {
            words.iter().for_each(|&range| _ = word(plan, &mut self.glossary, part(text, range)));
        }
        let limit = strings.whole_limit;
        let short = whole.len() <= limit || (whole.len() <= 4 * limit && whole.chars().count() <= limit);
        if strings.whole > 0.0 && short && !matches!(*words, [only] if part(text, only).len() == whole.len()) {
            // Two ideographs are a word as well as the whole value.
            let (symbol, mass) = (word(plan, &mut self.glossary, &single_spaced(whole)), plan.mass(strings.whole));
            match leaf.symbols.iter().position(|&other| other == symbol) {
                Some(at) => leaf.masses[at] += mass as f32,
                None => leaf.push(symbol, mass),
            }
        }
        if strings.trigrams > 0.0 {
            let keyed = leaf.symbols.len();
            let Self { tally, padded, spellings, glossary, .. } = self;
            for &range in words {
                count_grams(plan, pad(part(text, range), padded), 3, tally, spellings, glossary);
            }
            tally.drain(leaf, mass * plan.mass(strings.trigrams));
            leaf.facts.keyless_only = (leaf.symbols.len() - keyed) as u32;
        }
        leaf.facts.reading = Reading::Words;
    }

    pub fn ngrams(&mut self, plan: &Plan, text: &str, size: usize, leaf: &mut Leaf) {
        let Self { tally, padded, spellings, glossary, .. } = self;
        let count = count_grams(plan, pad(text, padded), size, tally, spellings, glossary);
        tally.drain(leaf, plan.word_mass(count));
        leaf.facts.reading = Reading::Ngrams;
    }

    pub fn letters(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        if text.is_empty() {
            return self.category(plan, text, leaf);
        }
        let symbols = letters(text).take(super::MAX_PLACES + 1).map(|letter| word(plan, &mut self.glossary, letter));
        leaf.sequence.extend(symbols);
        leaf.sequence_mass = plan.word_mass(leaf.sequence.len()) as f32;
        leaf.facts.reading = Reading::Letters;
    }

    /// Words at their positions and, where arrays are sets too, without them.
    pub fn ordered_words(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        if split(plan.level, text, &mut self.edges).is_empty() {
            return self.category(plan, text, leaf);
        }
        let words: &mut [Word] = self.edges.as_chunks_mut().0;
        words.sort_unstable();
        leaf.sequence.extend(words.iter().map(|&range| word(plan, &mut self.glossary, part(text, range))));
        let mut mass = plan.word_mass(words.len());
        if plan.settings.arrays.kind == ArrayKind::Both {
            let crate::space::CopyWeights { set, sequence } = plan.settings.arrays.ordered_weights;
            leaf.sequence.chunks(BATCH).for_each(|symbols| self.tally.add(symbols));
            self.tally.drain(leaf, mass * plan.mass(set));
            mass *= plan.mass(sequence);
        }
        leaf.sequence_mass = mass as f32;
        leaf.facts.reading = Reading::OrderedText;
    }
}

/// XXH3 has one path for up to 3 bytes, one for up to 8 and others beyond. Taking the words class by class makes its
/// branches predictable, and counts do not depend on their order.
#[inline(never)]
fn count_words(plan: &Plan, text: &str, words: &[Word], tally: &mut Tally) {
    let longer_than = |bytes| words.iter().rev().fold(0, |set, [start, end]| set << 1 | u64::from(end - start > bytes));
    let (all, over_3, over_8) = (u64::MAX >> (BATCH - words.len()), longer_than(3), longer_than(8));
    let (mut symbols, mut count) = ([0; BATCH], 0);
    for mut class in [all ^ over_3, over_3 ^ over_8, over_8] {
        while class != 0 {
            let [start, end] = words[class.trailing_zeros() as usize];
            symbols[count % BATCH] = plan.names.hash(Tag::Word, &text.as_bytes()[start as usize..end as usize]);
            (class, count) = (class & (class - 1), count + 1);
        }
    }
    tally.add(&symbols[..words.len()]);
}

fn pad<'a>(text: &str, padded: &'a mut String) -> &'a str {
    padded.clear();
    padded.extend([" ", text, " "]);
    padded
}

/// Counts every `size` characters of `text`, or all of a shorter text. Returns how many grams there were.
fn count_grams(
    plan: &Plan,
    text: &str,
    size: usize,
    tally: &mut Tally,
    spellings: &mut Spellings,
    glossary: &mut Glossary,
) -> usize {
    let (bytes, spell) = (text.as_bytes(), plan.settings.binding == Binding::Diagonal);
    let (mut start, mut end) = (0, text.char_indices().nth(size).map_or(text.len(), |(at, _)| at));
    let width = |at: usize| if bytes[at] < 0x80 { 1 } else { bytes[at].leading_ones() as usize };
    let (mut symbols, mut count) = ([0; BATCH], 0);
    loop {
        let symbol = plan.names.hash(Tag::Gram, &bytes[start..end]);
        symbols[count % BATCH] = glossary.note(symbol, || Meaning::Gram(text[start..end].to_owned()));
        if spell {
            spellings.insert(symbol, || letters(&text[start..end]).map(|letter| plan.names.hash(Tag::Word, letter)));
        }
        count += 1;
        if count % BATCH == 0 || end == text.len() {
            tally.add(&symbols[..=(count - 1) % BATCH]);
        }
        if end == text.len() {
            return count;
        }
        (start, end) = (start + width(start), end + width(end));
    }
}

fn letters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}
