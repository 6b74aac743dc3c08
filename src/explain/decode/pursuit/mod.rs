//! Finds the few candidates whose weighted sum is a row.

mod gaps;

use ndarray::{Array1, Array2, Axis, s};

use super::candidates::Candidates;
use super::least_squares::{Member, greedy_least_squares};
use crate::Result;
use crate::hash::nth;

const MAX_ROUNDS: usize = 40;
const MAX_SUPPORT: usize = 700;
/// The candidates that join the search in each round.
const SHORTLIST: usize = 300;
/// How much better than the best decoy a candidate must do to be reported, and the decoys that each candidate has.
const MARGIN: f64 = 1.2;
const DECOYS: u64 = 2;

pub(super) struct Fit {
    pub members: Vec<Member>,
    residual: Array1<f64>,
    /// The residual's share of the row's squared length.
    pub unexplained: f64,
    pub exact: bool,
}

struct Search<'c, 'a> {
    candidates: &'c mut Candidates<'a>,
    /// The terms that were read off their own coordinates, and the row without them.
    known: Vec<Member>,
    row: Array1<f64>,
    /// How likely each candidate is, from 0 to 1. Gaps, while they are in use, follow the candidates.
    priors: Vec<f32>,
    /// The coordinates that terms share, and whether many of them are zero.
    shared: usize,
    sparse: bool,
    energy: f64,
    /// The squared length that rounding alone may leave.
    rounding: f64,
    /// The most terms that the row can determine. As many as it has non-zeros could reproduce anything.
    most: usize,
}

impl<'c, 'a> Search<'c, 'a> {
    fn new(candidates: &'c mut Candidates<'a>, whole: &Array1<f64>) -> Result<Self> {
        let half_precision = whole.iter().all(|&x| half::f16::from_f64(x).to_f64() == x);
        let (energy, mut row) = (whole.dot(whole), whole.clone());
        let rounding = energy * if half_precision { 1e-7 } else { 1e-10 };

        let shared = row.len() - candidates.lister.encoder.model().own_coordinates();
        let own = |index: usize| candidates.terms[index].coordinate.map(|at| shared + usize::from(at));
        let owners: Vec<_> = (0..candidates.terms.len())
            .filter_map(|index| Some((index, own(index).filter(|&at| row[at] > 0.0)?)))
            .collect();
        let mut known = Vec::new();
        for (index, at) in owners {
            let atom = candidates.atoms(&[index])?.remove_axis(Axis(0));
            let weight = row[at] / atom[at];
            row.scaled_add(-weight, &atom);
            known.push(Member { index, weight, strength: weight });
        }
        drop_rounding(&mut row, rounding);

        // In a sparse row, a term's entries nearly all have the row's signs, and a chance candidate's fall on zeros.
        let nonzeros = row.iter().filter(|&&x| x != 0.0).count();
        let sparse = 5 * nonzeros < 4 * shared;
        let mut priors = candidates.correlate(row.mapv(|x| if x == 0.0 { 0.0 } else { x.signum() }).view())?;
        let best = priors.iter().fold(f32::MIN_POSITIVE, |best, &agreement| best.max(agreement));
        for (prior, term) in priors.iter_mut().zip(&candidates.terms) {
            *prior = match term.coordinate {
                Some(_) => 0.0,
                None if sparse => (*prior / best).max(0.3),
                None => 1.0,
            };
        }
        let most = (2 * nonzeros).div_ceil(3).min(shared / 2).min(MAX_SUPPORT);
        Ok(Self { candidates, known, row, priors, shared, sparse, energy, rounding, most })
    }

    /// The `count` candidates most like `vector`.
    fn shortlist(&mut self, vector: &Array1<f64>, count: usize) -> Result<Vec<usize>> {
        let mut scores = self.candidates.correlate(vector.view())?;
        scores.extend(gaps::correlate(vector.view()).take(self.priors.len() - scores.len()));
        scores.iter_mut().zip(&self.priors).for_each(|(score, prior)| *score *= prior);
        let mut places: Vec<usize> = (0..scores.len()).filter(|&at| scores[at] > 0.0).collect();
        if places.len() > count {
            places.select_nth_unstable_by(count, |&a, &b| scores[b].total_cmp(&scores[a]));
            places.truncate(count);
        }
        Ok(places)
    }

    /// Terms go together, so a similar record is a good start. Those that it wrongly suggests get no weight.
    fn hints(&mut self) -> Result<Vec<usize>> {
        let dots = self.candidates.correlate(self.row.view())?;
        let hints = self.candidates.of_nearest_record(&dots).filter(|&index| self.priors[index] > 0.0);
        Ok(hints.take(MAX_SUPPORT).collect())
    }

    /// Each round adds the candidates most like what is left, and chooses afresh among them and those it has.
    fn pursue(&mut self, hints: Vec<usize>) -> Result<Fit> {
        let mut fit = self.choose(hints, self.most)?;
        for round in 1..=MAX_ROUNDS {
            if fit.exact {
                break;
            }
            let mut pool = indices(&fit.members);
            pool.extend(self.shortlist(&fit.residual, SHORTLIST)?);
            // Growing by steps lets later rounds find the terms that the first ones hid.
            let most = (fit.members.len() + 20 + 10 * round).min(self.most);
            let before = std::mem::replace(&mut fit, self.choose(pool, most)?).unexplained;
            if fit.unexplained > before * if most == self.most { 0.8 } else { 0.999 } {
                break;
            }
        }
        Ok(fit)
    }

    /// The vectors of some candidates and then some gaps, as rows.
    fn atoms(&mut self, pool: &[usize]) -> Result<Array2<f64>> {
        let count = self.candidates.terms.len();
        let (terms, gaps) = pool.split_at(pool.partition_point(|&index| index < count));
        let mut atoms = Array2::zeros((pool.len(), self.row.len()));
        atoms.slice_mut(s![..terms.len(), ..]).assign(&self.candidates.atoms(terms)?);
        for (row, (at, value)) in (terms.len()..).zip(gaps.iter().map(|index| gaps::entry(index - count))) {
            atoms[[row, at]] = value;
        }
        Ok(atoms)
    }

    fn fit(&self, members: Vec<Member>, residual: Array1<f64>) -> Fit {
        let left = residual.dot(&residual);
        Fit { members, residual, unexplained: left / self.energy.max(f64::MIN_POSITIVE), exact: left <= self.rounding }
    }

    /// The best fit by at most `most` of `pool`, with positive weights.
    fn choose(&mut self, mut pool: Vec<usize>, most: usize) -> Result<Fit> {
        pool.sort_unstable();
        pool.dedup();
        let atoms = self.atoms(&pool)?;
        let (gram, dots) = (atoms.dot(&atoms.t()), atoms.dot(&self.row));
        let priors: Vec<f64> = pool.iter().map(|&index| self.priors[index].into()).collect();
        let mut allowed: Vec<usize> = (0..pool.len()).collect();
        loop {
            let mut members = greedy_least_squares(&gram, &dots, &priors, &allowed, most, self.rounding / 100.0);
            let real = |member: &&Member| member.weight > 0.0 && member.strength > self.rounding.sqrt() / 2.0;
            allowed = members.iter().filter(real).map(|member| member.index).collect();
            if allowed.len() == members.len() {
                let mut residual = self.row.clone();
                for member in &mut members {
                    residual.scaled_add(-member.weight, &atoms.row(member.index));
                    member.index = pool[member.index];
                }
                return Ok(self.fit(members, residual));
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
            fit = self.choose(pool, self.most)?;
        }
        Ok(fit)
    }
}

fn indices(members: &[Member]) -> Vec<usize> {
    members.iter().map(|member| member.index).collect()
}

/// Zeroes the entries that rounding alone may have left.
fn drop_rounding(vector: &mut Array1<f64>, rounding: f64) {
    vector.mapv_inplace(|x| if x * x < rounding / 25.0 { 0.0 } else { x });
}

pub(super) fn pursue(candidates: &mut Candidates<'_>, row: &Array1<f64>) -> Result<Fit> {
    let mut search = Search::new(candidates, row)?;
    let hints = search.hints()?;
    let fit = search.pursue(hints.clone())?;
    let fit = search.prune(fit)?;
    let mut fit = if fit.exact || !search.sparse { fit } else { search.pursue_with_gaps(hints, fit)? };
    fit.members.append(&mut search.known);
    Ok(fit)
}

/// The candidates whose plain dot product stands out, each with that as its weight.
pub(super) fn clean_up(candidates: &mut Candidates<'_>, row: &Array1<f64>) -> Result<Fit> {
    let mut search = Search::new(candidates, row)?;
    let dots = search.candidates.correlate(row.view())?;
    let pool = search.shortlist(&search.row.clone(), search.most)?;
    let fit = search.choose(pool, search.most)?;
    let mut fit = search.prune(fit)?;
    fit.members.append(&mut search.known);
    fit.members.iter_mut().for_each(|member| member.weight = dots[member.index].into());
    Ok(fit)
}
