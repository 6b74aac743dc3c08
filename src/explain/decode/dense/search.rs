//! The steps of a search for the atoms whose weighted sum is a row.

use ndarray::{Array1, Axis};

use super::atoms::Atoms;
use super::least_squares::{Member, Problem};
use crate::Result;
use crate::explain::decode::candidates::{Candidates, Solution, Weighted};
use crate::hash::nth;

pub(super) const MAX_ROUNDS: usize = 40;
pub(super) const MAX_MEMBERS: usize = 700;
/// The atoms that join the search in each round.
const SHORTLIST: usize = 300;
/// How much better than the best decoy a candidate must do to be reported, and the decoys that each candidate has.
const MARGIN: f64 = 1.2;
const DECOYS: u64 = 2;
/// The share of a row's squared length that rounding alone may leave, in `f16` and in `f32`.
const HALF_ROUNDING: f64 = 1e-7;
const SINGLE_ROUNDING: f64 = 1e-10;
/// Even a candidate whose signs mostly disagree with the row's keeps this prior, as other terms may have turned them.
const LEAST_PRIOR: f32 = 0.3;

/// Some atoms with weights, and what they leave of the row.
pub(super) struct Fit {
    pub members: Vec<Member>,
    residual: Array1<f64>,
    /// The residual's share of the row's squared length.
    unexplained: f64,
    pub exact: bool,
}

pub(super) struct Search<'c> {
    pub atoms: Atoms<'c>,
    /// The terms that were read off a model's own coordinates, and the row without them.
    known: Vec<Weighted>,
    pub row: Array1<f64>,
    /// How likely each atom is, from 0 to 1. Gaps take part only once they have priors.
    pub priors: Vec<f32>,
    /// How many coordinates terms share, at the start of the row, and whether many of them are zero.
    pub shared: usize,
    pub has_many_zeros: bool,
    /// The squared length of the whole row, and how much of that rounding alone may leave.
    energy: f64,
    rounding: f64,
    /// The most terms that the row can determine. As many as it has non-zeros could reproduce anything.
    pub most_members: usize,
}

impl<'c> Search<'c> {
    pub fn new(candidates: &'c mut Candidates, whole: &Array1<f64>) -> Result<Self> {
        let is_half_precision = whole.iter().all(|&x| half::f16::from_f64(x).to_f64() == x);
        let energy = whole.dot(whole);
        let mut search = Self {
            shared: whole.len() - candidates.lister.encoder.model().own_coordinates(),
            atoms: Atoms::new(candidates)?,
            known: Vec::new(),
            row: whole.clone(),
            priors: Vec::new(),
            has_many_zeros: false,
            energy,
            rounding: energy * if is_half_precision { HALF_ROUNDING } else { SINGLE_ROUNDING },
            most_members: 0,
        };
        search.take_own_coordinates()?;
        let nonzeros = search.row.iter().filter(|&&x| x != 0.0).count();
        search.has_many_zeros = 5 * nonzeros < 4 * search.shared;
        search.most_members = (2 * nonzeros).div_ceil(3).min(search.shared / 2).min(MAX_MEMBERS);
        search.priors = search.priors_from_signs()?;
        Ok(search)
    }

    /// A term that has a coordinate to itself can be read off it, and taken out of the row.
    fn take_own_coordinates(&mut self) -> Result<()> {
        let mut row = self.row.clone();
        for index in 0..self.atoms.candidate_count() {
            let own = self.atoms.candidates.all[index].term.coordinate.map(|own| self.shared + usize::from(own));
            let Some(at) = own.filter(|&at| self.row[at] > 0.0) else { continue };
            let vector = self.atoms.vectors(&[index])?.remove_axis(Axis(0));
            let weight = row[at] / vector[at];
            row.scaled_add(-weight, &vector);
            self.known.push(Weighted { index: index as u32, weight: weight as f32 });
        }
        self.row = self.without_rounding(row);
        Ok(())
    }

    /// Where a row has many zeros, a real term's entries nearly all have its signs, and a false one's fall on the zeros.
    fn priors_from_signs(&mut self) -> Result<Vec<f32>> {
        let signs = self.row.mapv(|x| if x == 0.0 { 0.0 } else { x.signum() });
        let agreements = self.atoms.correlate(signs.view())?;
        let best = agreements.iter().copied().fold(f32::MIN_POSITIVE, f32::max);
        let priors = agreements.iter().zip(&self.atoms.candidates.all).map(|(agreement, candidate)| {
            match candidate.term.coordinate {
                Some(_) => 0.0,
                None if self.has_many_zeros => (agreement / best).max(LEAST_PRIOR),
                None => 1.0,
            }
        });
        Ok(priors.collect())
    }

    /// Zeroes the entries that rounding alone may have left.
    pub fn without_rounding(&self, vector: Array1<f64>) -> Array1<f64> {
        vector.mapv_into(|x| if x * x < self.rounding / 25.0 { 0.0 } else { x })
    }

    /// The `count` atoms most like `vector`.
    pub fn shortlist(&mut self, vector: &Array1<f64>, count: usize) -> Result<Vec<usize>> {
        let dots = self.atoms.correlate(vector.view())?.into_iter().chain(Atoms::correlate_gaps(vector.view()));
        let scores: Vec<f32> = dots.zip(&self.priors).map(|(dot, prior)| dot * prior).collect();
        let mut best: Vec<usize> = (0..scores.len()).filter(|&index| scores[index] > 0.0).collect();
        if best.len() > count {
            best.select_nth_unstable_by(count, |&a, &b| scores[b].total_cmp(&scores[a]));
            best.truncate(count);
        }
        Ok(best)
    }

    /// Terms go together, so a similar record is a good start. Those that it wrongly suggests get no weight.
    pub fn hints(&mut self) -> Result<Vec<usize>> {
        let dots = self.atoms.correlate(self.row.view())?;
        let nearest = self.atoms.candidates.nearest_record(&dots, |candidate| candidate.term.coordinate.is_none());
        let hints = nearest.iter().map(|term| term.index as usize).filter(|&index| self.priors[index] > 0.0);
        Ok(hints.take(MAX_MEMBERS).collect())
    }

    /// Each round adds the atoms most like what is left, and chooses afresh among them and those it has.
    pub fn pursue(&mut self, hints: Vec<usize>) -> Result<Fit> {
        let mut fit = self.choose(hints, self.most_members)?;
        for round in 1..=MAX_ROUNDS {
            if fit.exact {
                break;
            }
            let mut pool = indices(&fit.members);
            pool.extend(self.shortlist(&fit.residual, SHORTLIST)?);
            // Growing by steps lets later rounds find the terms that the first ones hid.
            let most = (fit.members.len() + 20 + 10 * round).min(self.most_members);
            let unexplained_before = fit.unexplained;
            fit = self.choose(pool, most)?;
            // A fit that can no longer grow is worth another round only while it improves fast.
            let least_progress = if most == self.most_members { 0.8 } else { 0.999 };
            if fit.unexplained > unexplained_before * least_progress {
                break;
            }
        }
        Ok(fit)
    }

    pub fn fit(&self, members: Vec<Member>, residual: Array1<f64>) -> Fit {
        let left = residual.dot(&residual);
        Fit { members, residual, unexplained: left / self.energy.max(f64::MIN_POSITIVE), exact: left <= self.rounding }
    }

    /// The best fit by at most `most` of the atoms in `pool`, with positive weights.
    pub fn choose(&mut self, mut pool: Vec<usize>, most: usize) -> Result<Fit> {
        pool.sort_unstable();
        pool.dedup();
        let vectors = self.atoms.vectors(&pool)?;
        let priors = pool.iter().map(|&index| self.priors[index].into()).collect();
        let problem = Problem::new(&vectors, &self.row, priors);
        let is_real = |member: &&Member| member.weight > 0.0 && member.strength > self.rounding.sqrt() / 2.0;
        let mut allowed: Vec<usize> = (0..pool.len()).collect();
        let mut members = loop {
            let members = problem.solve(&allowed, most, self.rounding / 100.0);
            allowed = members.iter().filter(is_real).map(|member| member.index).collect();
            if allowed.len() == members.len() {
                break members;
            }
        };
        let mut residual = self.row.clone();
        for member in &mut members {
            residual.scaled_add(-member.weight, &vectors.row(member.index));
            member.index = pool[member.index];
        }
        Ok(self.fit(members, residual))
    }

    /// The dot product with `vector` that a candidate must beat. A decoy is a candidate with random signs flipped,
    /// which is the same as flipping the vector's. With few candidates, the spread of one dot product sets a floor.
    fn chance(&mut self, vector: &Array1<f64>) -> Result<f64> {
        let mut best = 0f32;
        for decoy in 1..=DECOYS {
            let flip = |(at, &x): (u64, &f64)| if nth(decoy, at) & 1 == 0 { x } else { -x };
            let flipped: Array1<f64> = (0..).zip(vector).map(flip).collect();
            best = self.atoms.correlate(flipped.view())?.into_iter().map(f32::abs).fold(best, f32::max);
        }
        let spread = (vector.dot(vector) / vector.len() as f64).sqrt();
        Ok((MARGIN * f64::from(best)).max(4.0 * spread))
    }

    /// Drops the members that do no better than chance does on the residual, until all that are left do.
    pub fn prune(&mut self, mut fit: Fit) -> Result<Fit> {
        while !fit.exact {
            // Members that were picked for their fit to noise have also thinned it, which flatters them.
            let thinning = 1.0 - fit.members.len() as f64 / (self.most_members as f64 * 1.5 + 1.0);
            let chance = self.chance(&fit.residual)? / thinning.sqrt();
            let strong = fit.members.iter().filter(|member| member.strength > chance);
            let pool: Vec<usize> = strong.map(|member| member.index).collect();
            if pool.len() == fit.members.len() {
                break;
            }
            fit = self.choose(pool, self.most_members)?;
        }
        Ok(fit)
    }

    /// The terms of a fit without gaps, and those that were known from the start.
    pub fn finish(self, fit: Fit) -> Solution {
        let fitted =
            fit.members.iter().map(|member| Weighted { index: member.index as u32, weight: member.weight as f32 });
        Solution { terms: fitted.chain(self.known).collect(), unexplained: fit.unexplained, exact: fit.exact }
    }
}

pub(super) fn indices(members: &[Member]) -> Vec<usize> {
    members.iter().map(|member| member.index).collect()
}
