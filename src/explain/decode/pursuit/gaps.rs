//! Gaps: single coordinates that stand in for terms that the vocabulary lacks.
//!
//! In a sparse row, a missing term spoils only its own few coordinates. Given a gap at each of those, a fit can be exact
//! everywhere else, and a candidate that it needs is real unless its entries could have matched the gaps by chance.

use ndarray::{Array1, ArrayView1, Axis, s};

use super::{Fit, MAX_ROUNDS, MAX_SUPPORT, Member, Search, drop_rounding, indices};
use crate::Result;

/// The most false candidates that may be expected to fit as well as one that is reported.
const FALSE_MATCHES: f64 = 0.02;
/// Entries this close in size count as equal. It allows for `f16`.
const TOLERANCE: f64 = 2e-3;
/// The candidates that are tried in place of gaps in each round.
const CHALLENGERS: usize = 30;

/// The dot product of each gap with `vector`. Each coordinate has a positive gap and then a negative one.
pub(super) fn correlate(vector: ArrayView1<'_, f64>) -> impl Iterator<Item = f32> {
    vector.into_iter().flat_map(|&x| [x as f32, -x as f32])
}

/// The coordinate and value of a gap's one entry.
pub(super) fn entry(gap: usize) -> (usize, f64) {
    (gap / 2, if gap.is_multiple_of(2) { 1.0 } else { -1.0 })
}

impl Search<'_, '_> {
    /// Improves on a pruned fit, if gaps allow an exact one.
    pub(super) fn pursue_with_gaps(&mut self, hints: Vec<usize>, plain: Fit) -> Result<Fit> {
        self.priors.resize(self.candidates.terms.len() + 2 * self.row.len(), 1.0);
        let Fit { members, exact: true, .. } = self.pursue(hints)? else { return Ok(plain) };
        let found = indices(&plain.members);
        let members = self.close_gaps(members, &found)?;
        self.keep_credible(members, &found)
    }

    /// A term may have been passed over for the gaps at its coordinates. So terms go first, while that shortens the fit.
    fn close_gaps(&mut self, mut members: Vec<Member>, found: &[usize]) -> Result<Vec<Member>> {
        let count = self.candidates.terms.len();
        self.priors[count..].fill(0.1);
        for _ in 0..MAX_ROUNDS {
            let (mut pool, mut signs) = (indices(&members), Array1::zeros(self.row.len()));
            pool.iter().filter_map(|index| index.checked_sub(count)).map(entry).for_each(|(at, sign)| signs[at] = sign);
            pool.extend(self.shortlist(&signs, CHALLENGERS)?.into_iter().filter(|&index| index < count));
            pool.extend(found);
            let fit = self.choose(pool, MAX_SUPPORT)?;
            if !fit.exact || fit.members.len() >= members.len() {
                break;
            }
            members = fit.members;
        }
        Ok(members)
    }

    /// The terms that are credible, or were also `found` without gaps. False terms can hide each other, so those that
    /// go join the gaps, and the rest are judged again.
    fn keep_credible(&mut self, mut members: Vec<Member>, found: &[usize]) -> Result<Fit> {
        let count = self.candidates.terms.len();
        members.retain(|member| member.index < count);
        let weights: Array1<f64> = members.iter().map(|member| member.weight).collect();
        let vectors = self.candidates.atoms(&indices(&members))? * weights.insert_axis(Axis(1));
        let mut kept: Vec<usize> = (0..members.len()).collect();
        loop {
            let mut gaps = &self.row - vectors.select(Axis(0), &kept).sum_axis(Axis(0));
            drop_rounding(&mut gaps, self.rounding);
            let (before, shared) = (kept.len(), gaps.slice(s![..self.shared]));
            kept.retain(|&at| found.contains(&members[at].index) || is_credible(vectors.row(at), shared, count));
            if kept.len() == before {
                return Ok(self.fit(kept.iter().map(|&at| members[at]).collect(), gaps));
            }
        }
    }
}

/// Whether a term's weighted vector is beyond chance among `candidates`, given the `gaps` in the shared coordinates.
///
/// A false term takes the place of gaps that equal its entries, and words of one string all have one size. Its other
/// entries fall on other gaps, or are cancelled by new ones, which shows nothing.
fn is_credible(term: ArrayView1<'_, f64>, gaps: ArrayView1<'_, f64>, candidates: usize) -> bool {
    let equal = |a: f64, b: f64| (a - b).abs() <= TOLERANCE * b.abs();
    let entries: Vec<(f64, f64)> =
        term.iter().zip(gaps).map(|(&x, &gap)| (x, gap)).filter(|(x, _)| *x != 0.0).collect();
    let share = |test: &dyn Fn(f64) -> bool| {
        (gaps.iter().filter(|&&gap| test(gap)).count() + entries.len()) as f64 / gaps.len() as f64
    };
    let (mut expected, mut spoiled) = (candidates as f64, 0.0);
    for &(x, gap) in &entries {
        if gap == 0.0 {
            expected *= share(&|gap| equal(gap.abs(), x.abs())) / 2.0;
        } else {
            // Any of the entries could have been the spoiled ones.
            expected *= (entries.len() as f64 - spoiled) / (spoiled + 1.0);
            expected *= if equal(gap, -x) { 1.0 } else { share(&|gap| gap != 0.0) };
            spoiled += 1.0;
        }
    }
    expected < FALSE_MATCHES
}
