//! The symbols of a string: words, the whole value, n-grams and letters. Every function takes folded text.

use super::leaf::{Glossary, Leaf, Meaning, Reading, Spellings, Tally};
use super::plan::Plan;
use super::unicode::each_word;
use crate::hash::Tag;
use crate::settings::{ArrayKind, Binding};

/// The buffers that reading a value needs.
#[derive(Default)]
pub(super) struct Scratch {
    tally: Tally,
    padded: String,
    joined: String,
    pub spellings: Spellings,
    pub glossary: Glossary,
}

impl Scratch {
    #[inline(always)]
    fn word(&mut self, plan: &Plan, word: &str) -> u64 {
        self.glossary.note(plan.names.hash(Tag::Word, word), || Meaning::Text(word.to_owned()))
    }

    pub fn category(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        leaf.reading = Reading::Category;
        leaf.push(self.word(plan, text), 1.0);
    }

    pub fn words(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        let strings = &plan.settings.strings;
        let (mut count, mut only_word) = (0, false);
        each_word(text, |start, end| {
            let symbol = self.word(plan, &text[start..end]);
            self.tally.add(symbol, 1.0);
            count += 1;
            only_word = end - start == text.len();
        });
        if count == 0 {
            return self.category(plan, text, leaf);
        }
        if strings.trigrams > 0.0 || strings.joined > 0.0 {
            self.fragments(plan, text);
        }
        let mass = plan.word_mass(count);
        let limit = strings.whole_limit;
        let short = text.len() <= limit || (text.len() <= 4 * limit && text.chars().count() <= limit);
        if strings.whole > 0.0 && short && !(only_word && count == 1) {
            let symbol = self.word(plan, text);
            self.tally.add(symbol, plan.mass(strings.whole) / mass);
        }
        leaf.reading = Reading::Words;
        self.tally.drain(leaf, mass);
    }

    /// Adds each word's trigrams, and joins the words that only punctuation parts, so that `ps-lx350` meets `pslx350`.
    fn fragments(&mut self, plan: &Plan, text: &str) {
        let mut joined = std::mem::take(&mut self.joined);
        for token in text.split(' ') {
            let (mut parts, mut last_end) = (0, 0);
            joined.clear();
            each_word(token, |start, end| {
                self.trigrams(plan, &token[start..end]);
                parts += usize::from(start > last_end || parts == 0);
                joined.push_str(&token[start.max(last_end)..end]);
                last_end = end;
            });
            if parts > 1 && plan.settings.strings.joined > 0.0 {
                let symbol = self.word(plan, &joined);
                self.tally.add(symbol, plan.mass(plan.settings.strings.joined));
                self.trigrams(plan, &joined);
            }
        }
        self.joined = joined;
    }

    fn trigrams(&mut self, plan: &Plan, word: &str) {
        if plan.settings.strings.trigrams > 0.0 {
            self.grams(plan, word, 3, plan.mass(plan.settings.strings.trigrams));
        }
    }

    /// Counts every `size` characters of `text`, with a space added at each end. Returns how many grams there were.
    fn grams(&mut self, plan: &Plan, text: &str, size: usize, mass: f64) -> usize {
        self.padded.clear();
        self.padded.extend([" ", text, " "]);
        let (padded, spell) = (self.padded.as_str(), plan.settings.binding == Binding::Diagonal);
        let (mut start, mut end) = (0, padded.char_indices().nth(size).map_or(padded.len(), |(at, _)| at));
        let width = |at: usize| (padded.as_bytes()[at].leading_ones() as usize).max(1);
        let mut count = 1;
        loop {
            let gram = &padded[start..end];
            let symbol = self.glossary.note(plan.names.hash(Tag::Gram, gram), || Meaning::Gram(gram.to_owned()));
            if self.tally.add(symbol, mass) && spell {
                self.spellings.insert(symbol, letters(gram).map(|letter| plan.names.hash(Tag::Word, letter)));
            }
            if end == padded.len() {
                return count;
            }
            (start, end, count) = (start + width(start), end + width(end), count + 1);
        }
    }

    pub fn ngrams(&mut self, plan: &Plan, text: &str, size: usize, leaf: &mut Leaf) {
        let count = self.grams(plan, text, size, 1.0);
        leaf.reading = Reading::Ngrams;
        self.tally.drain(leaf, plan.word_mass(count));
    }

    pub fn letters(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        if text.is_empty() {
            return self.category(plan, text, leaf);
        }
        leaf.sequence.extend(letters(text).take(super::MAX_PLACES + 1).map(|letter| self.word(plan, letter)));
        leaf.sequence_mass = plan.word_mass(leaf.sequence.len()) as f32;
        leaf.reading = Reading::Letters;
    }

    /// Words at their positions and, where arrays are sets too, without them.
    pub fn ordered_words(&mut self, plan: &Plan, text: &str, leaf: &mut Leaf) {
        each_word(text, |start, end| leaf.sequence.push(self.word(plan, &text[start..end])));
        if leaf.sequence.is_empty() {
            return self.category(plan, text, leaf);
        }
        let mut mass = plan.word_mass(leaf.sequence.len());
        if plan.settings.arrays.kind == ArrayKind::Both {
            let [set, sequence] = plan.settings.arrays.ordered_weights;
            for &symbol in &leaf.sequence {
                self.tally.add(symbol, 1.0);
            }
            self.tally.drain(leaf, mass * plan.mass(set));
            mass *= plan.mass(sequence);
        }
        leaf.sequence_mass = mass as f32;
        leaf.reading = Reading::OrderedText;
    }
}

fn letters(text: &str) -> impl Iterator<Item = &str> {
    text.split_inclusive(|_| true)
}
