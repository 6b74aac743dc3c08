//! Learns, with no labels, how likely each candidate pair is to be a match.
//!
//! The first guess uses only a pair's cosine, and how crowded its records' surroundings are. Then a logistic regression
//! learns what agreement in each field is worth, with the current guesses as its targets, and the pairs compete for
//! their records again. This is expectation-maximisation, as in Fellegi and Sunter's method. What keeps it honest is
//! that the runners-up of a matched record cannot be matches, however alike they look.

use rayon::prelude::*;

use super::logistic::{self, Example, Feature, Prior};
use super::rivals::Rivals;
use crate::Result;
use crate::hash::nth;
use crate::vectors::link::agreement::{Agreement, Agreements};
use crate::vectors::link::math::probability;
use crate::vectors::link::work::Stage;

/// More rounds slowly lose matches, as the model comes to learn only from its own verdicts.
const ROUNDS: usize = 3;

/// The first guess: `log odds = 20 × cosine − 12 × crowding − 8`. These are the first features, in this order.
const WHOLE_RECORD: [Prior; 3] = [
    Prior { weight: 20.0, firmness: 0.1 },
    Prior { weight: -12.0, firmness: 0.1 },
    Prior { weight: -8.0, firmness: 0.1 },
];
/// The first guess is made more decided by this factor, so that the first round learns from clear cases.
const FIRST_SHARPNESS: f32 = 1.5;
const FEATURES_PER_FIELD: usize = 6;
const FIELD: Prior = Prior { weight: 0.0, firmness: 1.0 };

/// A round learns from about this many matches, and twice as many other pairs, or from all if there are fewer.
const SAMPLED_MATCHES: f64 = 4000.0;

/// Between these shares of the records with a match, the odds are scaled in proportion to the share.
const RARE_SHARE: f64 = 0.04;
const COMMON_SHARE: f64 = 0.2;
/// That applies in full once the expected matches have, on average, this chance of being none.
const UNSURE_SHARE: f64 = 0.3;

/// All that is known of the candidate pairs.
pub(super) struct Evidence<'a> {
    pub rivals: &'a Rivals,
    pub agreements: Agreements,
    /// For each pair, the mean crowding of its records.
    pub crowding: Vec<f32>,
}

impl Evidence<'_> {
    /// The log odds that each pair is a match.
    pub fn log_odds(&self, stage: Stage<'_>) -> Result<Vec<f32>> {
        let mut priors = WHOLE_RECORD.to_vec();
        priors.resize(priors.len() + FEATURES_PER_FIELD * self.agreements.width, FIELD);
        let mut weights: Vec<f32> = priors.iter().map(|prior| prior.weight).collect();
        let first_guess = self.predict(&weights);
        let mut log_odds = self.rivals.compete(|pair| FIRST_SHARPNESS * first_guess[pair]);

        for round in 0..ROUNDS {
            let matches = chances(&log_odds);
            // At first, a pair that looks poor may yet be a match, so only pairs that a rival has beaten count against.
            let misses = match round {
                0 => self.rivals.beaten(&matches),
                _ => matches.iter().map(|chance| 1.0 - chance).collect(),
            };
            logistic::fit(&mut weights, &priors, &self.examples(&matches, &misses));
            let predicted = self.predict(&weights);

            // The regression's odds are those among its examples. These shifts make them the odds among all pairs,
            // and then follow the number of matches as the competition changes it.
            let learned_from = total(&matches);
            let among_all = libm::log(total(&misses) / (misses.len() as f64 - learned_from).max(1.0)).min(0.0) as f32;
            let compete = |found: f64| {
                let shift = among_all + self.rivals.log_odds_of_a_match(found) + libm::log(found / learned_from) as f32;
                self.rivals.compete(|pair| predicted[pair] + shift)
            };
            log_odds = compete(total(&chances(&compete(learned_from))));
            stage.report((round + 1) as f32 / ROUNDS as f32)?;
        }
        let doubt = self.doubt(&chances(&log_odds));
        Ok(log_odds.into_iter().map(|log_odds| log_odds - doubt).collect())
    }

    /// What all log odds lose where matches are rare and relatives are not.
    ///
    /// Few pairs are then beaten by a rival, so the model has seen few close relatives that are sure not to be matches,
    /// and is too bold. Relatives show as middling chances. Where every pair is clearly a match or not, there are none.
    fn doubt(&self, chances: &[f32]) -> f32 {
        let matches = total(chances);
        let share = self.rivals.matched_share(matches).clamp(RARE_SHARE, COMMON_SHARE);
        let unsure = chances.iter().map(|&chance| f64::from(chance * (1.0 - chance))).sum::<f64>() / matches;
        (libm::log(COMMON_SHARE / share) * (unsure / UNSURE_SHARE).min(1.0)) as f32
    }

    fn predict(&self, weights: &[f32]) -> Vec<f32> {
        let predict = |pair| {
            let mut sum = 0.0;
            self.features(pair, |Feature { index, value }| sum += weights[index] * value);
            sum
        };
        (0..self.rivals.pairs.len()).into_par_iter().map(predict).collect()
    }

    /// A field has one set of features for when the other record has its counterpart, and one for when it has not.
    #[inline]
    fn features(&self, pair: usize, mut take: impl FnMut(Feature)) {
        let mut take_from = |first: usize, values: &[f32]| {
            (first..).zip(values).for_each(|(index, &value)| take(Feature { index, value }));
        };
        take_from(0, &[self.rivals.pairs[pair].cosine, self.crowding[pair], 1.0]);
        for (field, agreement) in self.agreements.of(pair).iter().enumerate() {
            let Some(coverage) = agreement.coverage() else { continue };
            let first = WHOLE_RECORD.len() + FEATURES_PER_FIELD * field;
            match agreement.similarity() {
                Some(similarity) => {
                    let is_equal = f32::from(similarity > Agreement::EQUAL);
                    take_from(first, &[1.0, coverage - 0.5, similarity - 0.5, is_equal - 0.5]);
                }
                None => take_from(first + 4, &[1.0, coverage - 0.5]),
            }
        }
    }

    /// A sample of the pairs, each of which counts as so much of a match and so much of a miss. Matches may be rare,
    /// so each kind has a rate of its own, and an example stands for all the pairs that it was drawn from.
    fn examples(&self, matches: &[f32], misses: &[f32]) -> Vec<Example> {
        let match_rate = (SAMPLED_MATCHES / total(matches)) as f32;
        let miss_rate = (2.0 * SAMPLED_MATCHES / total(misses)) as f32;
        let draw = |pair: usize| {
            let count = matches[pair] + misses[pair];
            let rate = (matches[pair] * match_rate + misses[pair] * miss_rate).min(1.0);
            let uniform = (nth(1, pair as u64) >> 40) as f32 / (1 << 24) as f32;
            (uniform < rate && count > 1e-6).then(|| {
                let mut features = Vec::new();
                self.features(pair, |feature| features.push(feature));
                Example { features, target: matches[pair] / count, count: count / rate }
            })
        };
        (0..matches.len()).into_par_iter().filter_map(draw).collect()
    }
}

fn chances(log_odds: &[f32]) -> Vec<f32> {
    log_odds.par_iter().map(|&log_odds| probability(log_odds)).collect()
}

/// The expected count, and a half more, so that it can be divided by.
fn total(chances: &[f32]) -> f64 {
    chances.iter().map(|&chance| f64::from(chance)).sum::<f64>() + 0.5
}
