//! Word vectors that were learned elsewhere, and take the place of random ones.

use hashbrown::HashMap;
use xxhash_rust::xxh3::Xxh3;

use super::sum::normalize;
use crate::hash::{Names, Tag};
use crate::space::Settings;
use crate::terms::word_form;

pub(crate) struct Dictionary {
    width: usize,
    /// Where each word's vector starts in `values`, by its symbol.
    starts: HashMap<u64, usize>,
    /// Unit vectors.
    values: Vec<f32>,
    /// Of the words as they compare and their vectors, so it is the same for every format of one dictionary.
    pub digest: String,
}

impl Dictionary {
    #[inline]
    pub(super) fn get(&self, symbol: u64) -> Option<&[f32]> {
        self.starts.get(&symbol).map(|&start| &self.values[start..start + self.width])
    }
}

/// Takes a dictionary's words one at a time.
pub(crate) struct DictionaryBuilder<'a> {
    settings: &'a Settings,
    names: Names,
    digest: Xxh3,
    dictionary: Dictionary,
}

impl<'a> DictionaryBuilder<'a> {
    pub fn new(settings: &'a Settings) -> Self {
        let dictionary = Dictionary { width: 0, starts: HashMap::new(), values: Vec::new(), digest: String::new() };
        Self { settings, names: Names::new(settings.seed), digest: Xxh3::new(), dictionary }
    }

    /// Every vector has one width. Files list frequent words first, so of those that compare equal the first stands
    /// for all.
    pub fn add(&mut self, word: &str, vector: &[f32]) {
        let Dictionary { width, starts, values, .. } = &mut self.dictionary;
        let word = word_form(word, self.settings);
        let has_direction = vector.iter().any(|&x| x != 0.0);
        if has_direction && starts.try_insert(self.names.hash(Tag::Word, &word), values.len()).is_ok() {
            self.digest.update(word.as_bytes());
            self.digest.update(&[0xff]);
            self.digest.update(bytemuck::cast_slice(vector));
            values.extend_from_slice(vector);
            *width = vector.len();
        }
    }

    /// `None` if there were no words.
    pub fn finish(self) -> Option<Dictionary> {
        let mut dictionary = self.dictionary;
        if dictionary.starts.is_empty() {
            return None;
        }
        if self.settings.centre_word_vectors && dictionary.starts.len() > 1 {
            centre(&mut dictionary.values, dictionary.width);
        }
        dictionary.values.chunks_exact_mut(dictionary.width).for_each(normalize);
        Some(Dictionary { digest: format!("{:016x}", self.digest.digest()), ..dictionary })
    }
}

/// Subtracts the mean vector from each.
fn centre(values: &mut [f32], width: usize) {
    let (mut sums, count) = (vec![0.0; width], (values.len() / width) as f64);
    for vector in values.chunks_exact(width) {
        sums.iter_mut().zip(vector).for_each(|(sum, &x)| *sum += f64::from(x));
    }
    for vector in values.chunks_exact_mut(width) {
        vector.iter_mut().zip(&sums).for_each(|(x, sum)| *x = (f64::from(*x) - sum / count) as f32);
    }
}
