//! Counts to fitted weights, and to coordinates of their own for the terms that carry most.

use rayon::slice::ParallelSliceMut;

use super::counts::{Count, Counts};
use crate::message::message;
use crate::space::Settings;
use crate::space::fitted::weights::{Entry, Level, MAX_MODEL_TERMS, TermWeights};
use crate::{Error, Result, Setting};

/// The prior counts that smooth a term's class distribution.
const SMOOTHING: f64 = 5.0;
/// With a label no weight is less, so that no row vanishes.
const FLOOR: f64 = 0.02;

struct Weighed {
    id: u64,
    records: u32,
    level: Level,
    /// The term's part in the squared length of all rows.
    energy: f32,
}

/// Without a label the counts have one class.
pub(super) fn weigh(counts: Counts, settings: &Settings) -> Result<TermWeights> {
    let Counts { terms: counts, class_sizes: classes } = counts;
    let total = classes.iter().sum::<u64>() as f64;
    let rarity = |records: f64| {
        let idf = libm::pow(libm::log((total + 1.0) / (records + 1.0)) / 2.0 + 0.1, settings.fit.idf_power);
        if settings.fit.fade_rare { idf * (records - 0.8) / (records + 2.0) } else { idf }
    };
    let labelled = classes.len() > 1;
    let mut terms = Vec::new();
    for by_class in counts.chunk_by(|a, b| a.id() == b.id()) {
        let records: u32 = by_class.iter().map(|count| count.records).sum();
        if records > 1 {
            let weight = if labelled { evidence(by_class, &classes, total) } else { rarity(records.into()) };
            let energy = weight * weight * by_class.iter().map(|count| f64::from(count.energy)).sum::<f64>();
            terms.push(Weighed { id: by_class[0].id(), records, level: Level::nearest(weight), energy: energy as f32 });
        }
    }
    drop(counts);
    if terms.len() > MAX_MODEL_TERMS {
        terms.select_nth_unstable_by_key(MAX_MODEL_TERMS, |term| (std::cmp::Reverse(term.records), term.id));
        terms.truncate(MAX_MODEL_TERMS);
    }
    terms.par_sort_unstable_by(|a, b| b.energy.total_cmp(&a.energy).then(a.id.cmp(&b.id)));
    let own = settings.most_own_coordinates();
    let entries = terms
        .iter()
        .enumerate()
        .map(|(rank, term)| Entry::new(term.id, term.level, (rank < own).then_some(rank as u16)));
    term_weights(entries, Level::nearest(if labelled { FLOOR } else { rarity(1.0) }))
}

pub(super) fn term_weights(entries: impl Iterator<Item = Entry>, unseen: Level) -> Result<TermWeights> {
    TermWeights::new(entries, unseen)
        .ok_or_else(|| Error::limit(message!["too many terms share a hash; fit again with another ", Setting::Seed]))
}

/// `sqrt(KL(classes given the term ‖ classes))`, faded for a term in few records.
fn evidence(by_class: &[Count], classes: &[u64], total: f64) -> f64 {
    let records: f64 = by_class.iter().map(|count| f64::from(count.records)).sum();
    let (mut divergence, mut absent) = (0.0, 1.0);
    for count in by_class {
        let prior = classes[count.class()] as f64 / total;
        let given = (f64::from(count.records) + SMOOTHING * prior) / (records + SMOOTHING);
        divergence += given * libm::log(given / prior);
        absent -= prior;
    }
    // Every class that lacks the term is left with the same fraction of its prior.
    let fraction = SMOOTHING / (records + SMOOTHING);
    divergence += absent * fraction * libm::log(fraction);
    (divergence.max(0.0).sqrt() * (records - 1.0) / (records + 3.0)).max(FLOOR)
}
