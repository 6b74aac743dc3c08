//! Multiplies a row's terms by the weights that `fit` has learned.

use super::list::Terms;
use crate::space::{Entry, TermWeights, term_id};

/// One thread's buffers, which hold the last row's fitted weights.
#[derive(Default)]
pub(crate) struct Weigher {
    ids: Vec<u64>,
    entries: Vec<Entry>,
    weights: Vec<f32>,
    own: Vec<u16>,
}

impl Weigher {
    /// Each step is a loop over all terms, so that the arithmetic is vectorised.
    #[inline(always)]
    pub fn weigh(&mut self, terms: Terms<'_>, fitted: &TermWeights) {
        const BLOCK: usize = 8;
        self.ids.resize(terms.len() + BLOCK, 0);
        for run in terms.runs {
            // Whole blocks are filled, and the places past the end of a run are overwritten by the next.
            let path_hash = terms.path_hash(run.path);
            run.range().step_by(BLOCK).for_each(|first| self.ids[first..first + BLOCK].fill(path_hash));
        }
        self.ids.iter_mut().zip(terms.symbols).for_each(|(id, &symbol)| *id = term_id(*id, symbol));

        fitted.look_up(&self.ids[..terms.len()], &mut self.entries);
        for run in terms.runs.iter().filter(|run| run.linear) {
            self.entries[run.range()].fill(Entry::unit());
        }

        self.weights.clear();
        self.weights.extend(terms.weights.iter().zip(&self.entries).map(|(weight, entry)| weight * entry.weight()));
        self.own.clear();
        if fitted.own_coordinates > 0 {
            self.own.extend(self.entries.iter().map(|entry| entry.own()));
        }
    }

    /// The terms that were last weighed, with their fitted weights.
    #[inline(always)]
    pub fn weighed<'a>(&'a self, terms: Terms<'a>) -> Terms<'a> {
        Terms { weights: &self.weights, own: &self.own, ..terms }
    }
}
