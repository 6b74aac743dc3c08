//! Finds light terms beside heavy ones that the vocabulary lacks.
//!
//! In a row with many zeros, a missing term spoils only its own few coordinates. Given a gap at each of those, a fit can
//! be exact everywhere else. A candidate that it needs is real, unless its entries could have matched gaps by chance.

use ndarray::{Array1, ArrayView1, Axis, s};

use super::least_squares::Member;
use super::search::{Fit, MAX_MEMBERS, MAX_ROUNDS, Search, indices};
use crate::Result;

/// The most false candidates that may be expected to fit as well as one that is reported.
const FALSE_MATCHES: f64 = 0.02;
/// Entries this close in size count as equal. It allows for `f16`.
const TOLERANCE: f64 = 2e-3;
/// The candidates that are tried in place of gaps in each round, and the prior that a gap then has.
const CHALLENGERS: usize = 30;
const CHALLENGED_PRIOR: f32 = 0.1;

/// Improves on the pruned fit `plain`, if gaps allow an exact one.
pub(super) fn improve(search: &mut Search<'_>, hints: Vec<usize>, plain: Fit) -> Result<Fit> {
    search.priors.resize(search.atoms.candidate_count() + 2 * search.row.len(), 1.0);
    let Fit { members, exact: true, .. } = search.pursue(hints)? else { return Ok(plain) };
    let found = indices(&plain.members);
    let members = close_gaps(search, members, &found)?;
    keep_credible(search, members, &found)
}

/// A term may have been passed over for the gaps at its coordinates. So terms go first, while that shortens the fit.
fn close_gaps(search: &mut Search<'_>, mut members: Vec<Member>, found: &[usize]) -> Result<Vec<Member>> {
    let candidates = search.atoms.candidate_count();
    search.priors[candidates..].fill(CHALLENGED_PRIOR);
    for _ in 0..MAX_ROUNDS {
        let mut signs = Array1::zeros(search.row.len());
        for gap in members.iter().filter_map(|member| search.atoms.gap(member.index)) {
            signs[gap.coordinate] = gap.sign;
        }
        let mut pool = indices(&members);
        pool.extend(search.shortlist(&signs, CHALLENGERS)?.into_iter().filter(|&index| index < candidates));
        pool.extend(found);
        let fit = search.choose(pool, MAX_MEMBERS)?;
        if !fit.exact || fit.members.len() >= members.len() {
            break;
        }
        members = fit.members;
    }
    Ok(members)
}

/// The terms that are credible, or were also `found` without gaps. False terms can hide each other, so those that go
/// join the gaps, and the rest are judged again.
fn keep_credible(search: &mut Search<'_>, mut members: Vec<Member>, found: &[usize]) -> Result<Fit> {
    let candidates = search.atoms.candidate_count();
    members.retain(|member| member.index < candidates);
    let weights: Array1<f64> = members.iter().map(|member| member.weight).collect();
    let vectors = search.atoms.vectors(&indices(&members))? * weights.insert_axis(Axis(1));
    let mut kept: Vec<usize> = (0..members.len()).collect();
    loop {
        let gaps = search.without_rounding(&search.row - vectors.select(Axis(0), &kept).sum_axis(Axis(0)));
        let shared_gaps = gaps.slice(s![..search.shared]);
        let before = kept.len();
        kept.retain(|&at| {
            found.contains(&members[at].index)
                || candidates as f64 * chance_of_match(vectors.row(at), shared_gaps) < FALSE_MATCHES
        });
        if kept.len() == before {
            return Ok(search.fit(kept.iter().map(|&at| members[at]).collect(), gaps));
        }
    }
}

/// The chance that a false candidate would fit as well as a term's weighted vector does, given the `gaps` beside it.
///
/// A false term takes the place of gaps that equal its entries, and words of one string all have one size. Its other
/// entries fall on other gaps, or are cancelled by new ones, which shows nothing.
fn chance_of_match(term: ArrayView1<'_, f64>, gaps: ArrayView1<'_, f64>) -> f64 {
    let equal = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * b.abs();
    let entries = term.iter().zip(gaps).filter(|&(&entry, _)| entry != 0.0);
    let entry_count = entries.clone().count() as f64;
    let share_of_gaps = |test: &dyn Fn(f64) -> bool| {
        (gaps.iter().filter(|&&gap| test(gap)).count() as f64 + entry_count) / gaps.len() as f64
    };
    let mut chance = 1.0;
    let mut spoiled = 0.0;
    for (&entry, &gap) in entries {
        if gap == 0.0 {
            // It hit a gap of just this size, and of the right sign.
            chance *= share_of_gaps(&|gap| equal(gap.abs(), entry.abs())) / 2.0;
        } else {
            // Any of the entries could have been the spoiled ones: this builds the binomial coefficient.
            chance *= (entry_count - spoiled) / (spoiled + 1.0);
            chance *= if equal(gap, -entry) { 1.0 } else { share_of_gaps(&|gap| gap != 0.0) };
            spoiled += 1.0;
        }
    }
    chance
}
