//! Learns from a guess at the groups how likely a pair of one table's records is to be one entity.
//!
//! This is Fellegi and Sunter's model. Each field of a pair has a level of agreement, and a level is worth
//! `ln(its share among matches / its share among other pairs)`. They take the other pairs at random, which is right when
//! fields are independent, as a name and a birthday are. It is far too bold when they are not, as a product's brand,
//! title and size are. So the other pairs are mostly near misses here, and a pair must also stand out from its records'
//! surroundings.

use super::linkage::grouped_share;
use crate::vectors::link::agreement::{Agreement, Agreements};
use crate::vectors::link::math::Mean;
use crate::vectors::link::nearest::Candidate;

/// The upper bounds of the levels of agreement, but for the last.
const BOUNDS: [f32; 6] = [0.1, 0.3, 0.5, 0.7, 0.9, Agreement::EQUAL];
const LEVELS: usize = BOUNDS.len() + 1;
/// A record's near misses are its nearest so many outside its group, and the nearest few are its surroundings.
const NEAR_MISSES: u32 = 8;
const SURROUNDINGS: u32 = 3;
/// The part of the evidence that is weighed against random pairs, and not against near misses.
const RANDOM_PART: f32 = 0.3;
/// The log odds for each unit of cosine by which a pair is more than [`USUAL_MARGIN`] above its surroundings.
const MARGIN_WEIGHT: f32 = 8.0;
const USUAL_MARGIN: f32 = 0.33;
/// That margin is lower by up to this much as more of the table is in groups, since a match is then less of a surprise.
const MARGIN_DISCOUNT: f32 = 0.09;

/// A number for each level of one field.
type ByLevel = [f32; LEVELS];

/// Pairs, and the agreement of their fields.
pub(super) struct Compared {
    pub pairs: Vec<Candidate>,
    pub agreements: Agreements,
}

pub(super) struct Evidence {
    pub candidates: Compared,
    /// The places of the candidates, from the greatest cosine.
    pub nearest_first: Vec<u32>,
    pub random: Compared,
}

pub(super) struct Model {
    /// What each level of each field adds to the log odds.
    worth: Vec<ByLevel>,
    prior_log_odds: f32,
    usual_margin: f32,
    /// For each record, the mean cosine of its surroundings.
    crowding: Vec<f32>,
}

impl Model {
    /// `groups` has a number for each record, which is less than twice the number of records.
    pub fn learn(evidence: &Evidence, groups: &[u32]) -> Self {
        let Evidence { candidates, nearest_first, random } = evidence;
        let is_match = |pair: &Candidate| groups[pair.left as usize] == groups[pair.right as usize];
        let empty = || Counts::new(candidates.agreements.width / 2);

        let mut is_near_miss = vec![false; candidates.pairs.len()];
        let mut misses_seen = vec![0; groups.len()];
        let mut surroundings = vec![Mean::default(); groups.len()];
        for &at in nearest_first {
            let pair = &candidates.pairs[at as usize];
            for record in [pair.left as usize, pair.right as usize].into_iter().filter(|_| !is_match(pair)) {
                misses_seen[record] += 1;
                is_near_miss[at as usize] |= misses_seen[record] <= NEAR_MISSES;
                if misses_seen[record] <= SURROUNDINGS {
                    surroundings[record].add(pair.cosine);
                }
            }
        }
        let matches = empty().of(candidates, |_, pair| is_match(pair));
        let near_misses = empty().of(candidates, |at, _| is_near_miss[at]);
        let strangers = empty().of(random, |_, pair| !is_match(pair));

        let fields = matches.fields.iter().zip(&near_misses.fields).zip(&strangers.fields);
        let all_pairs = groups.len() as f32 * groups.len() as f32 / 2.0;
        Self {
            worth: fields.map(|((matches, near), strangers)| worth(matches, near, strangers)).collect(),
            prior_log_odds: log_ratio(matches.pairs as f32 + 0.5, near_misses.pairs as f32 + 0.5, all_pairs),
            usual_margin: USUAL_MARGIN - MARGIN_DISCOUNT * grouped_share(groups),
            crowding: crowding(&surroundings, groups),
        }
    }

    pub fn log_odds(&self, pair: Candidate, agreements: &[Agreement]) -> f32 {
        let of_fields: f32 = levels(agreements).map(|(field, level)| self.worth[field][level]).sum();
        let margin = pair.cosine - (self.crowding[pair.left as usize] + self.crowding[pair.right as usize]) / 2.0;
        self.prior_log_odds + of_fields + MARGIN_WEIGHT * (margin - self.usual_margin)
    }
}

/// Each field that both records have, and its level. That is raised by finding either value anywhere in the other
/// record, since values are often cut short, or put in the wrong field.
fn levels(agreements: &[Agreement]) -> impl Iterator<Item = (usize, usize)> {
    let (left, right) = agreements.split_at(agreements.len() / 2);
    left.iter().zip(right).enumerate().filter_map(|(field, (left, right))| {
        let agreement = (left.similarity()? + left.coverage()?.max(right.coverage()?)) / 2.0;
        Some((field, BOUNDS.iter().filter(|&&bound| agreement >= bound).count()))
    })
}

/// How many pairs of some kind there are, and how many have each level in each field.
struct Counts {
    pairs: u32,
    fields: Vec<[u32; LEVELS]>,
}

impl Counts {
    fn new(fields: usize) -> Self {
        Self { pairs: 0, fields: vec![[0; LEVELS]; fields] }
    }

    fn of(mut self, compared: &Compared, is_counted: impl Fn(usize, &Candidate) -> bool) -> Self {
        for (at, _) in compared.pairs.iter().enumerate().filter(|(at, pair)| is_counted(*at, pair)) {
            self.pairs += 1;
            levels(compared.agreements.of(at)).for_each(|(field, level)| self.fields[field][level] += 1);
        }
        self
    }
}

/// What each level of one field is worth. Where there are few pairs, imagined ones decide: near misses have any level,
/// strangers are like near misses, and so are matches, but for a leaning to the higher levels.
fn worth(matches: &[u32; LEVELS], near_misses: &[u32; LEVELS], strangers: &[u32; LEVELS]) -> ByLevel {
    let near_misses = shares(near_misses, |_| 0.5);
    let strangers = shares(strangers, |level| 0.5 * LEVELS as f32 * near_misses[level]);
    let matches = shares(matches, |level| 2.0 * near_misses[level] + level as f32 / LEVELS as f32);
    std::array::from_fn(|level| log_ratio(matches[level], near_misses[level], strangers[level]))
}

fn shares(counts: &[u32; LEVELS], imagined: impl Fn(usize) -> f32) -> ByLevel {
    let counts: ByLevel = std::array::from_fn(|level| counts[level] as f32 + imagined(level));
    let total: f32 = counts.iter().sum();
    counts.map(|count| count / total)
}

fn log_ratio(matches: f32, near_misses: f32, strangers: f32) -> f32 {
    (1.0 - RANDOM_PART) * libm::logf(matches / near_misses) + RANDOM_PART * libm::logf(matches / strangers)
}

/// A record deep inside a large group has no candidates outside it, and takes the surroundings of the whole group.
fn crowding(surroundings: &[Mean], groups: &[u32]) -> Vec<f32> {
    let mut of_group = vec![Mean::default(); 2 * groups.len()];
    surroundings.iter().zip(groups).for_each(|(&own, &group)| of_group[group as usize].absorb(own));
    let either = |(own, &group): (&Mean, &u32)| if own.count > 0 { *own } else { of_group[group as usize] }.value();
    surroundings.iter().zip(groups).map(either).collect()
}
