//! Finds the few candidates whose weighted sum is a row.

use ndarray::{Array1, Array2};

use super::candidates::Candidates;
use crate::Result;
use crate::hash::nth;

const MAX_ROUNDS: usize = 40;
const MAX_SUPPORT: usize = 700;
/// The candidates that join the search in each round.
const SHORTLIST: usize = 300;
/// How much better than the best decoy a candidate must do to be reported, and the decoys that each candidate has.
const MARGIN: f64 = 1.2;
const DECOYS: u64 = 2;

/// A candidate in a fit.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub index: usize,
    pub weight: f64,
    /// The length of the part of the row that no other member can explain.
    strength: f64,
}

pub(super) struct Fit {
    pub members: Vec<Member>,
    residual: Array1<f64>,
    /// The residual's share of the row's squared length.
    pub unexplained: f64,
    pub exact: bool,
}

struct Search<'c, 'a> {
    candidates: &'c mut Candidates<'a>,
    row: &'c Array1<f64>,
    energy: f64,
    /// The squared length that rounding alone may leave.
    rounding: f64,
    /// The most terms that the row can determine. As many as it has non-zeros could reproduce anything.
    most: usize,
}

impl<'c, 'a> Search<'c, 'a> {
    fn new(candidates: &'c mut Candidates<'a>, row: &'c Array1<f64>) -> Self {
        let (energy, nonzeros) = (row.dot(row), row.iter().filter(|&&x| x != 0.0).count());
        let half_precision = row.iter().all(|&x| half::f16::from_f64(x).to_f64() == x);
        let rounding = energy * if half_precision { 1e-7 } else { 1e-10 };
        let most = (2 * nonzeros).div_ceil(3).min(row.len() / 2).min(MAX_SUPPORT);
        Self { candidates, row, energy, rounding, most }
    }

    /// Each round adds the candidates most like what is left, and chooses afresh among them and those it has.
    fn pursue(&mut self) -> Result<Fit> {
        let mut fit = self.choose(&[], 0)?;
        for round in 1..=MAX_ROUNDS {
            let mut pool: Vec<usize> = fit.members.iter().map(|member| member.index).collect();
            pool.extend(largest(&self.candidates.correlate(fit.residual.view())?, SHORTLIST));
            pool.sort_unstable();
            pool.dedup();
            // Growing by steps lets later rounds find the terms that the first ones hid.
            let most = (fit.members.len() + 20 + 10 * round).min(self.most);
            let before = std::mem::replace(&mut fit, self.choose(&pool, most)?).unexplained;
            if fit.exact || fit.unexplained > before * if most == self.most { 0.8 } else { 0.999 } {
                break;
            }
        }
        Ok(fit)
    }

    /// The best fit by at most `most` of `pool`, with positive weights.
    fn choose(&mut self, pool: &[usize], most: usize) -> Result<Fit> {
        let atoms = self.candidates.atoms(pool)?;
        let (gram, dots) = (atoms.dot(&atoms.t()), atoms.dot(self.row));
        let mut allowed: Vec<usize> = (0..pool.len()).collect();
        loop {
            let mut members = greedy_least_squares(&gram, &dots, &allowed, most, self.rounding / 100.0);
            let real = |member: &&Member| member.weight > 0.0 && member.strength > self.rounding.sqrt() / 2.0;
            allowed = members.iter().filter(real).map(|member| member.index).collect();
            if allowed.len() == members.len() {
                let mut residual = self.row.clone();
                for member in &mut members {
                    residual.scaled_add(-member.weight, &atoms.row(member.index));
                    member.index = pool[member.index];
                }
                let left = residual.dot(&residual);
                let unexplained = left / self.energy.max(f64::MIN_POSITIVE);
                return Ok(Fit { members, residual, unexplained, exact: left <= self.rounding });
            }
        }
    }

    /// The dot product with `vector` that a candidate must beat. A decoy is a candidate with random signs flipped,
    /// which is the same as flipping the vector's. With few candidates, the spread of one dot product sets a floor.
    fn chance(&mut self, vector: &Array1<f64>) -> Result<f64> {
        let mut best = 0f32;
        for decoy in 1..=DECOYS {
            let flipped = (0..).zip(vector).map(|(at, &x)| if nth(decoy, at) & 1 == 0 { x } else { -x });
            best = self
                .candidates
                .correlate(Array1::from_iter(flipped).view())?
                .into_iter()
                .fold(best, |best, dot| best.max(dot.abs()));
        }
        Ok((MARGIN * f64::from(best)).max(4.0 * (vector.dot(vector) / vector.len() as f64).sqrt()))
    }

    /// Drops the members that do no better than chance does on the residual, until all that are left do.
    fn prune(&mut self, mut fit: Fit) -> Result<Fit> {
        while !fit.exact {
            // Members that were picked for their fit to noise have also thinned it, which flatters them.
            let thinning = 1.0 - fit.members.len() as f64 / (self.most as f64 * 1.5 + 1.0);
            let chance = self.chance(&fit.residual)? / thinning.sqrt();
            let pool: Vec<usize> =
                fit.members.iter().filter(|member| member.strength > chance).map(|member| member.index).collect();
            if pool.len() == fit.members.len() {
                break;
            }
            fit = self.choose(&pool, self.most)?;
        }
        Ok(fit)
    }
}

pub(super) fn pursue(candidates: &mut Candidates<'_>, row: &Array1<f64>) -> Result<Fit> {
    let mut search = Search::new(candidates, row);
    let fit = search.pursue()?;
    search.prune(fit)
}

/// The candidates whose plain dot product stands out, each with that as its weight.
pub(super) fn clean_up(candidates: &mut Candidates<'_>, row: &Array1<f64>) -> Result<Fit> {
    let mut search = Search::new(candidates, row);
    let dots = search.candidates.correlate(row.view())?;
    let fit = search.choose(&largest(&dots, search.most).collect::<Vec<_>>(), search.most)?;
    let mut fit = search.prune(fit)?;
    fit.members.iter_mut().for_each(|member| member.weight = dots[member.index].into());
    Ok(fit)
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
/// the atoms so far cannot. Members are numbered as the rows of `gram`.
fn greedy_least_squares(
    gram: &Array2<f64>,
    dots: &Array1<f64>,
    allowed: &[usize],
    most: usize,
    least_gain: f64,
) -> Vec<Member> {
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
    // With G = L·Lᵀ, row j of L⁻ᵀ gives member j's weight, and its length gives the diagonal of G⁻¹.
    let along: Array1<f64> = taken.iter().map(|&(_, along)| along).collect();
    let mut inverse = Array2::<f64>::eye(taken.len());
    for (step, column) in columns.iter().enumerate().rev() {
        let (mut done, later) = inverse.view_mut().split_at(ndarray::Axis(0), step + 1);
        let mut row = done.row_mut(step);
        for (&(at, _), later) in
            taken[step + 1..].iter().zip(later.outer_iter()).filter(|((at, _), _)| column[*at] != 0.0)
        {
            row.scaled_add(-column[at], &later);
        }
        row /= column[taken[step].0];
    }
    let member = |(&(at, _), row): (&(usize, f64), ndarray::ArrayView1<'_, f64>)| {
        let weight = row.dot(&along);
        Member { index: allowed[at], weight, strength: weight / row.dot(&row).sqrt() }
    };
    taken.iter().zip(inverse.outer_iter()).map(member).collect()
}
