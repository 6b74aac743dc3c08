//! Finds the few candidates whose weighted sum is a row.

use ndarray::{Array1, Array2, Axis};

use super::candidates::Candidates;
use crate::Result;
use crate::hash::nth;

const MAX_ROUNDS: usize = 40;
const MAX_SUPPORT: usize = 700;
/// The candidates that join the search in each round.
const SHORTLIST: usize = 300;
/// How much better than the best decoy a candidate must do to be reported.
const MARGIN: f64 = 1.3;

/// Candidates and their weights.
type Weights = Vec<(usize, f64)>;

pub(super) struct Fit {
    pub weights: Weights,
    pub unexplained: f64,
    pub exact: bool,
}

struct Search<'c, 'a> {
    candidates: &'c mut Candidates<'a>,
    row: &'c Array1<f64>,
    /// The signs that turn a candidate into its decoy.
    flips: Array1<f64>,
    energy: f64,
    /// The squared length that rounding alone may leave.
    rounding: f64,
    /// The most terms that the row has the room to determine.
    most: usize,
}

impl<'c, 'a> Search<'c, 'a> {
    fn new(candidates: &'c mut Candidates<'a>, row: &'c Array1<f64>) -> Self {
        let flips = (0..row.len() as u64).map(|at| 1.0 - 2.0 * (nth(1, at) & 1) as f64).collect();
        let energy = row.dot(row);
        let half_precision = row.iter().all(|&x| half::f16::from_f64(x).to_f64() == x);
        let rounding = energy * if half_precision { 1e-7 } else { 1e-10 };
        Self { candidates, row, flips, energy, rounding, most: (row.len() / 2).min(MAX_SUPPORT) }
    }

    /// Dot products with every candidate, and then with every decoy.
    fn correlate(&mut self, vector: &Array1<f64>, decoys: bool) -> Result<Vec<f32>> {
        let mut dots = self.candidates.correlate(vector.view())?;
        if decoys {
            dots.extend(self.candidates.correlate((vector * &self.flips).view())?);
        }
        Ok(dots)
    }

    /// Each round adds the candidates most like what is left, and chooses afresh among them and those it has.
    fn run(&mut self, decoys: bool) -> Result<(Weights, f64)> {
        let (mut weights, mut residual, mut left) = (Vec::new(), self.row.clone(), self.energy);
        for round in 1..=MAX_ROUNDS {
            let mut pool: Vec<usize> = weights.iter().map(|&(index, _)| index).collect();
            pool.extend(largest(&self.correlate(&residual, decoys)?, SHORTLIST));
            pool.sort_unstable();
            pool.dedup();
            // Growing by steps lets later rounds find the terms that the first ones hid.
            let most = (weights.len() + 20 + 10 * round).min(self.most);
            (weights, residual) = self.choose(&pool, most)?;
            let before = std::mem::replace(&mut left, residual.dot(&residual));
            if left <= self.rounding || left > before * if most == self.most { 0.5 } else { 0.999 } {
                break;
            }
        }
        Ok((weights, left))
    }

    /// The best fit by at most `most` of `pool`, with positive weights, and what it leaves.
    fn choose(&mut self, pool: &[usize], most: usize) -> Result<(Weights, Array1<f64>)> {
        let atoms = self.candidates.atoms(pool, &self.flips)?;
        let (gram, dots) = (atoms.dot(&atoms.t()), atoms.dot(self.row));
        let mut allowed: Vec<usize> = (0..pool.len()).collect();
        loop {
            let fit = greedy_least_squares(&gram, &dots, &allowed, most, self.rounding / 100.0);
            allowed = fit.iter().filter(|(_, weight)| *weight > self.rounding.sqrt()).map(|&(at, _)| at).collect();
            if allowed.len() == fit.len() {
                let explained =
                    atoms.select(Axis(0), &allowed).t().dot(&fit.iter().map(|fit| fit.1).collect::<Array1<_>>());
                return Ok((fit.into_iter().map(|(at, weight)| (pool[at], weight)).collect(), self.row - explained));
            }
        }
    }

    /// Of candidates and decoys with their scores, the candidates that chance does not account for.
    fn beyond_chance(&self, scores: &[(usize, f64)]) -> Weights {
        let count = self.candidates.terms.len();
        let chance = scores.iter().filter(|(index, _)| *index >= count).fold(0.0, |best, (_, score)| score.max(best));
        scores.iter().copied().filter(|&(index, score)| index < count && score > MARGIN * chance).collect()
    }

    /// Keeps the terms that stand clear of what `scores` leave unexplained, and says how much that is.
    fn report(&mut self, scores: Weights, refit: bool) -> Result<Fit> {
        let mut pool: Vec<usize> = scores.iter().map(|&(index, _)| index).take(self.most).collect();
        loop {
            let (fitted, residual) = self.choose(&pool, self.most)?;
            let left = residual.dot(&residual);
            // One random dot product with what is left has this spread. It matters when decoys are few.
            let noise = (left / (self.row.len() - fitted.len()) as f64).sqrt();
            let clear: Vec<usize> =
                fitted.iter().filter(|(_, weight)| *weight > 4.5 * noise).map(|fit| fit.0).collect();
            if clear.len() == fitted.len() {
                let weights = if refit {
                    fitted
                } else {
                    scores.into_iter().filter(|(index, _)| clear.contains(index)).collect()
                };
                let unexplained = if self.energy > 0.0 { left / self.energy } else { 0.0 };
                return Ok(Fit { weights, unexplained, exact: left <= self.rounding });
            }
            pool = clear;
        }
    }
}

pub(super) fn pursue(candidates: &mut Candidates<'_>, row: &Array1<f64>) -> Result<Fit> {
    let mut search = Search::new(candidates, row);
    let (weights, left) = search.run(false)?;
    // As many terms as the row has non-zeros could reproduce anything.
    let room = row.iter().filter(|&&x| x != 0.0).count();
    if left <= search.rounding && 3 * weights.len() <= 2 * room.max(2) {
        return search.report(weights, true);
    }
    let (weights, _) = search.run(true)?;
    search.report(search.beyond_chance(&weights), true)
}

pub(super) fn clean_up(candidates: &mut Candidates<'_>, row: &Array1<f64>) -> Result<Fit> {
    let mut search = Search::new(candidates, row);
    let dots = search.correlate(row, true)?;
    let mut scores: Weights = largest(&dots, 2 * MAX_SUPPORT).map(|at| (at, dots[at].into())).collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    search.report(search.beyond_chance(&scores), false)
}

/// The places of the `count` largest positive values.
fn largest(values: &[f32], count: usize) -> impl Iterator<Item = usize> + use<> {
    let mut places: Vec<usize> = (0..values.len()).filter(|&at| values[at] > 0.0).collect();
    if places.len() > count {
        places.select_nth_unstable_by(count, |&a, &b| values[b].total_cmp(&values[a]));
    }
    places.into_iter().take(count)
}

/// Orthogonal least squares, as a pivoted Cholesky factorisation: each step takes the atom that explains most of what
/// the atoms so far cannot. Returns the atoms taken, with their weights.
fn greedy_least_squares(
    gram: &Array2<f64>,
    dots: &Array1<f64>,
    allowed: &[usize],
    most: usize,
    least_gain: f64,
) -> Weights {
    // Each atom's squared length, and its dot product with the row, outside the span of the atoms taken.
    let mut lengths: Array1<f64> = allowed.iter().map(|&atom| gram[[atom, atom]]).collect();
    let mut dots: Array1<f64> = allowed.iter().map(|&atom| dots[atom]).collect();
    let (mut taken, mut columns) = (Vec::<(usize, f64)>::new(), Vec::<Array1<f64>>::new());
    while taken.len() < most {
        let gains =
            (0..allowed.len()).filter(|&at| lengths[at] > 1e-6).map(|at| (at, dots[at] * dots[at].abs() / lengths[at]));
        let Some((best, _)) = gains.filter(|(_, gain)| *gain > least_gain).max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        let mut column: Array1<f64> = allowed.iter().map(|&atom| gram[[allowed[best], atom]]).collect();
        columns
            .iter()
            .filter(|earlier| earlier[best] != 0.0)
            .for_each(|earlier| column.scaled_add(-earlier[best], earlier));
        column /= lengths[best].sqrt();
        let along = dots[best] / column[best];
        dots.scaled_add(-along, &column);
        lengths.zip_mut_with(&column, |length, x| *length -= x * x);
        taken.push((best, along));
        columns.push(column);
    }
    for (step, column) in columns.iter().enumerate().rev() {
        let later: f64 = taken[step + 1..].iter().map(|&(at, weight)| column[at] * weight).sum();
        taken[step].1 = (taken[step].1 - later) / column[taken[step].0];
    }
    taken.into_iter().map(|(at, weight)| (allowed[at], weight)).collect()
}
