//! Decodes a row in which each term has a coordinate nearly to itself, in time that does not follow the dimension.
//!
//! A candidate *lands* if the row has its sign at its coordinate. That is no proof: with 200,000 candidates in a million
//! dimensions, one lands on every tenth coordinate by chance. So each coordinate is given to its likeliest explanation,
//! by Bayes' rule, of which one is always a term that the vocabulary lacks. A candidate is likelier if it is common, and
//! if another of its path lands with the same weight, as the words of one string do.

use hashbrown::HashMap;

use super::candidates::{Candidates, Solution, Weighted};
use crate::Result;
use crate::bind::{SparseRow, SparseRows};
use crate::explain::lister::{dot, value_at};
use crate::terms::{PathId, Term};

/// The number of false terms that may be expected among those listed.
const FALSE_TERMS: f64 = 0.005;
/// The chance that a term has some given weight, when nothing else suggests that weight.
const ANY_WEIGHT: f64 = 0.02;
/// Weights this close count as equal, which allows for `f16`. A fit is exact if it leaves under the square of this.
const TOLERANCE: f64 = 2e-3;

/// A candidate that lands.
struct Landing {
    index: u32,
    weight: f32,
    /// Where its last entry is, and how many it has.
    coordinate: u32,
    entries: usize,
}

pub(super) fn look_up(candidates: &mut Candidates, row: SparseRow<'_>) -> Result<Solution> {
    let mut landings = landings(candidates, row)?;
    let mut weights = vec![0.0; candidates.all.len()];
    for landing in &landings {
        weights[landing.index as usize] = landing.weight;
    }
    // A record of the vocabulary that gives this very row settles every doubt.
    let nearest = candidates.nearest_record(&weights, |_| true).to_vec();
    if nearest.iter().all(|term| term.weight == 0.0 || weights[term.index as usize] > 0.0) {
        let solution = measure(candidates, nearest, row)?;
        if solution.exact {
            return Ok(solution);
        }
    }
    landings.sort_by_key(|landing| landing.coordinate);
    let credible = credible(candidates, &landings, row);
    measure(candidates, credible, row)
}

fn landings(candidates: &mut Candidates, row: SparseRow<'_>) -> Result<Vec<Landing>> {
    let mut buffer = SparseRows::default();
    let mut landings = Vec::new();
    for (index, candidate) in (0..).zip(&candidates.all) {
        let vector = candidates.lister.sum(&[candidate.term], &mut buffer)?;
        let entries = vector.indices.iter().zip(vector.values);
        let mut ratios = entries.map(|(&at, &entry)| value_at(row, at) / f64::from(entry));
        // A coordinate of the term's own comes last, and no other term can have spoiled it.
        let Some((weight, &coordinate)) = ratios.next_back().zip(vector.indices.last()) else { continue };
        if weight > 0.0 && (candidate.term.coordinate.is_some() || ratios.all(|ratio| ratio > 0.0)) {
            landings.push(Landing { index, weight: weight as f32, coordinate, entries: vector.indices.len() });
        }
    }
    Ok(landings)
}

/// Some positive numbers, in order, to count those that equal another.
struct Sizes(Vec<f64>);

impl Sizes {
    fn new(mut sizes: Vec<f64>) -> Self {
        sizes.sort_by(f64::total_cmp);
        Self(sizes)
    }

    fn count(&self, size: f64) -> usize {
        let below = |limit: f64| self.0.partition_point(|&other| other < limit);
        below(size * (1.0 + TOLERANCE)) - below(size * (1.0 - TOLERANCE))
    }
}

/// The surest of `landings`, which are in order of coordinate, until `FALSE_TERMS` of them may be expected to be false.
fn credible(candidates: &Candidates, landings: &[Landing], row: SparseRow<'_>) -> Vec<Weighted> {
    let candidate = |landing: &Landing| &candidates.all[landing.index as usize];
    let unfitted_weight = |landing: &Landing| f64::from(landing.weight / candidate(landing).fitted);
    let mut by_path = HashMap::<PathId, Vec<f64>>::new();
    for landing in landings {
        by_path.entry(candidate(landing).term.path).or_default().push(unfitted_weight(landing));
    }
    let by_path: HashMap<PathId, Sizes> = by_path.into_iter().map(|(path, sizes)| (path, Sizes::new(sizes))).collect();
    let row_terms = row.indices.len() as f64 / landings.first().map_or(1.0, |landing| landing.entries as f64);
    let odds = |landing: &Landing| {
        // A term that few records have is rarer than they make it look, by about three quarters of a record.
        let share = (f64::from(candidate(landing).records) - 0.75) / candidates.occurrences as f64;
        let has_sibling = by_path[&candidate(landing).term.path].count(unfitted_weight(landing)) > 1;
        (share * row_terms).min(1.0) * if has_sibling { 1.0 } else { ANY_WEIGHT }
    };

    // The coordinates where nothing lands show how many terms the vocabulary lacks, and with what weights.
    let is_vacant = |at: u32| landings.binary_search_by_key(&at, |landing| landing.coordinate).is_err();
    let vacant = row.indices.iter().zip(row.values).filter(|&(&at, _)| is_vacant(at));
    let vacant = Sizes::new(vacant.map(|(_, value)| f64::from(value.abs())).collect());
    let signed_coordinates = 2.0 * candidates.lister.encoder.dim() as f64;
    let vacancy = libm::exp(-(candidates.all.len() as f64) / signed_coordinates);
    let unknown_odds = |landing: &Landing| {
        let alike = vacant.count(value_at(row, landing.coordinate).abs()) as f64;
        let unknown_terms = (alike + ANY_WEIGHT * (vacant.0.len() + 1) as f64) / vacancy;
        let other_entries = libm::pow(row.indices.len() as f64 / signed_coordinates, landing.entries as f64 - 1.0);
        unknown_terms / signed_coordinates * other_entries
    };

    let mut doubts: Vec<(f64, &Landing)> = Vec::new();
    for rivals in landings.chunk_by(|a, b| a.coordinate == b.coordinate) {
        let total = rivals.iter().map(odds).sum::<f64>() + unknown_odds(&rivals[0]);
        let doubt =
            |landing| if candidate(landing).term.coordinate.is_some() { 0.0 } else { 1.0 - odds(landing) / total };
        doubts.extend(rivals.iter().map(|landing| (doubt(landing), landing)));
    }
    doubts.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut expected_false = 0.0;
    let surest = doubts.into_iter().take_while(|(doubt, _)| {
        expected_false += doubt;
        expected_false <= FALSE_TERMS
    });
    surest.map(|(_, landing)| Weighted { index: landing.index, weight: landing.weight }).collect()
}

/// Scales some terms to fit the row as well as they can, and says how well that is.
fn measure(candidates: &mut Candidates, mut terms: Vec<Weighted>, row: SparseRow<'_>) -> Result<Solution> {
    let weighted = |term: &Weighted| Term { weight: term.weight, ..candidates.all[term.index as usize].term };
    let list: Vec<Term> = terms.iter().map(weighted).collect();
    let mut buffer = SparseRows::default();
    let sum = candidates.lister.sum(&list, &mut buffer)?;
    let scale = dot(sum, row) / dot(sum, sum).max(f64::MIN_POSITIVE);
    terms.iter_mut().for_each(|term| term.weight *= scale as f32);
    let energy = dot(row, row);
    let unexplained = (energy - scale * dot(sum, row)).max(0.0) / energy.max(f64::MIN_POSITIVE);
    let exact = unexplained < TOLERANCE * TOLERANCE && sum.indices == row.indices;
    Ok(Solution { terms, unexplained, exact })
}
