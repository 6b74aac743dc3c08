//! Decodes a row in which terms overlap, by finding the few candidates whose weighted sum it is.
//!
//! If no such sum is exact, decoys are tried on what is left. A decoy cannot be in the row, so the best one shows what
//! chance achieves, and only terms that do better are kept. In a row with many zeros, weaker terms can then be told from
//! chance by their exact fit around the gaps that missing terms leave.

mod atoms;
mod gaps;
mod least_squares;
mod search;

use ndarray::Array1;
use search::Search;

use super::candidates::{Candidates, Solution};
use crate::Result;

/// Matching pursuit with a least-squares refit.
pub(super) fn pursue(candidates: &mut Candidates, row: &Array1<f64>) -> Result<Solution> {
    let mut search = Search::new(candidates, row)?;
    let hints = search.hints()?;
    let fit = search.pursue(hints.clone())?;
    let mut fit = search.prune(fit)?;
    if !fit.exact && search.has_many_zeros {
        fit = gaps::improve(&mut search, hints, fit)?;
    }
    Ok(search.finish(fit))
}

/// The candidates whose plain dot product stands out, each with that as its weight.
pub(super) fn clean_up(candidates: &mut Candidates, row: &Array1<f64>) -> Result<Solution> {
    let mut search = Search::new(candidates, row)?;
    let dots = search.atoms.correlate(row.view())?;
    let pool = search.shortlist(&search.row.clone(), search.most_members)?;
    let fit = search.choose(pool, search.most_members)?;
    let fit = search.prune(fit)?;
    let mut solution = search.finish(fit);
    solution.terms.iter_mut().for_each(|term| term.weight = dots[term.index as usize]);
    Ok(solution)
}
