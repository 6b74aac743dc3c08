//! Chooses the pairs of columns that are worth watching.

use rayon::prelude::*;

use super::columns::{Coded, dependence, margins};
use crate::vectors::outliers::pairing::{Crosstab, Pairing};
use crate::vectors::outliers::tally::Standing;

/// A pair of states counts towards a pairing's worth by how far its surprise passes this: about one in a hundred.
const TELLING_SURPRISE: f32 = 4.6;
/// A pairing that is worth less would hardly ever notice anything.
const LEAST_WORTH: f64 = 0.02;
/// Each column brings this many of its best partners, which bounds the work of judging a record.
const PARTNERS: usize = 3;

/// The pairings that would best notice one field's value being swapped for another common one.
pub(super) fn learn(columns: &[Coded]) -> Vec<Pairing> {
    let pairs: Vec<[usize; 2]> =
        (0..columns.len()).flat_map(|second| (0..second).map(move |first| [first, second])).collect();
    let rate = |&pair: &[usize; 2]| {
        let [first, second] = pair.map(|column| &columns[column]);
        if dependence(&first.thinned.cross(&second.thinned)) <= 0.0 {
            return None;
        }
        let sizes = [first.codes.states as u8, second.codes.states as u8];
        let pairing = Pairing::new(Crosstab { columns: pair, sizes, cells: first.codes.cross(&second.codes) });
        Some((worth(&pairing), pairing.crosstab)).filter(|(worth, _)| *worth > LEAST_WORTH)
    };
    let mut rated: Vec<(f64, Crosstab)> = pairs.par_iter().filter_map(rate).collect();
    rated.sort_by(|a, b| b.0.total_cmp(&a.0));

    let mut partners = vec![0; columns.len()];
    let mut chosen = Vec::new();
    for (_, crosstab) in rated {
        if crosstab.columns.iter().any(|&column| partners[column] < PARTNERS) {
            crosstab.columns.iter().for_each(|&column| partners[column] += 1);
            chosen.push(Pairing::new(crosstab));
        }
    }
    chosen
}

/// The mean telling surprise, were the two columns' states drawn independently.
fn worth(pairing: &Pairing) -> f64 {
    let [rows, columns] = margins(&pairing.crosstab.cells);
    let total: f64 = rows.iter().sum();
    let mut sum = 0.0;
    for first in 0..pairing.crosstab.sizes[0] {
        for second in 0..pairing.crosstab.sizes[1] {
            let excess = (pairing.rarity(first, second).surprise(Standing::Stranger) - TELLING_SURPRISE).max(0.0);
            sum += rows[usize::from(first)] * columns[usize::from(second)] * f64::from(excess);
        }
    }
    sum / (total * total)
}
