//! The symbols of a string: words, the whole value, n-grams and letters. Every function takes folded text.

use super::leaf::{Glossary, Leaf, Meaning, Reading, Spellings, Tally};
use super::plan::Plan;
use super::unicode::{each_word, join};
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

    pub fn words(&mut self, plan: &Plan, whole: &str, leaf: &mut Leaf) {
        let (strings, mut joined) = (&plan.settings.strings, std::mem::take(&mut self.joined));
        let text = if strings.join { join(whole, &mut joined) } else { whole };
        let (mut count, mut last_len) = (0, 0);
        each_word(text, |start, end| {
            let symbol = self.word(plan, &text[start..end]);
            self.tally.add(symbol, 1.0);
            (count, last_len) = (count + 1, end - start);
        });
        if count == 0 {
            return self.category(plan, whole, leaf);
        }
        let (mass, limit) = (plan.word_mass(count), strings.whole_limit);
        let short = whole.len() <= limit || (whole.len() <= 4 * limit && whole.chars().count() <= limit);
        if strings.whole > 0.0 && short && (count, last_len) != (1, whole.len()) {
            let symbol = self.word(plan, whole);
            self.tally.add(symbol, plan.mass(strings.whole) / mass);
        }
        if strings.trigrams > 0.0 {
            let words = self.tally.len();
            each_word(text, |start, end| _ = self.grams(plan, &text[start..end], 3, plan.mass(strings.trigrams)));
            leaf.keyless_only = self.tally.len() - words;
        }
        leaf.reading = Reading::Words;
        self.tally.drain(leaf, mass);
        self.joined = joined;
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
