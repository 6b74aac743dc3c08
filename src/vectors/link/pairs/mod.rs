//! Links two tables: finds candidates, learns how likely each is, and takes the best.

mod assign;
mod logistic;
mod model;
mod rivals;

use assign::{Assigned, assign, best_threshold};
use model::Evidence;
use rivals::Rivals;

use super::agreement::Counterparts;
use super::corpus::Gathered;
use super::nearest::{Candidate, Search, distinct};
use super::overlap::Overlap;
use super::results::{LinkOptions, Pair, Pairs, Threshold};
use super::shelves::Shelves;
use super::survey::survey;
use super::table::{Table, Tables};
use super::weights::weigh;
use super::work::Stage;
use crate::Result;
use crate::hash::mix;

/// A record's nearest few are its candidates, and the rest show how crowded its surroundings are.
const NEIGHBOURS: usize = 7;
const CANDIDATES: usize = 4;

pub(super) fn link(mut gathered: Gathered, options: &LinkOptions, stage: Stage<'_>) -> Result<Pairs> {
    // Ties and samples depend on which table is which, so that is settled by what they hold, and not by the caller.
    let is_swapped = !options.many && rank(&gathered.left) > rank(&gathered.right);
    if is_swapped {
        std::mem::swap(&mut gathered.left, &mut gathered.right);
    }
    let mut tables = weigh(gathered, false);
    let counterparts = survey(&mut tables, stage.part(0.1..0.15))?;
    let (rivals, crowding) = find_candidates(&tables, options.many, stage.part(0.15..0.75))?;
    let agreements = counterparts.compare_all(&tables, &rivals.pairs, stage.part(0.75..0.85))?;
    let log_odds = Evidence { rivals: &rivals, agreements, crowding }.log_odds(stage.part(0.85..1.0))?;
    let assigned = assign(&tables, &rivals.pairs, &log_odds, options.many);

    let mut found = accept(&tables, &counterparts, &assigned, options);
    if is_swapped {
        found.swap_sides();
    }
    found.pairs.sort_unstable_by_key(|pair| pair.left);
    Ok(found)
}

/// Puts the smaller table first, since more of its records have a match.
fn rank(table: &Table) -> (usize, u64) {
    (table.len(), table.rows.iter().fold(0, |sum: u64, row| sum.wrapping_add(mix(row.hash))))
}

/// The candidates, and the crowding around each.
fn find_candidates(tables: &Tables, many: bool, stage: Stage<'_>) -> Result<(Rivals, Vec<f32>)> {
    let search = |queries, targets| Search { queries, targets, terms: tables.terms, width: NEIGHBOURS };
    let left_shelves = Shelves::new(&tables.left);
    let right_shelves = Shelves::new(tables.right());
    let half = if many { 1.0 } else { 0.5 };
    let of_left = search(&tables.left, tables.right()).all(&left_shelves, &right_shelves, stage.part(0.0..half))?;
    let left_crowding = of_left.crowding();
    let has_no_copies = |table: &Table| (0..table.len() as u32).map(|record| table.copies(record).len() == 1).collect();

    // The records around a right record that may be shared can all be its matches, so they say nothing.
    if many {
        let pairs = distinct(of_left.candidates(CANDIDATES));
        let crowding = pairs.iter().map(|pair| left_crowding[pair.left as usize]).collect();
        let left_is_single = vec![true; tables.left.len()];
        return Ok((Rivals { pairs, left_is_single, right_is_single: vec![false; tables.right().len()] }, crowding));
    }

    let of_right = search(tables.right(), &tables.left).all(&right_shelves, &left_shelves, stage.part(half..1.0))?;
    let right_crowding = of_right.crowding();
    let pairs = distinct(of_left.candidates(CANDIDATES).chain(of_right.candidates(CANDIDATES).map(Candidate::flipped)));
    let mean = |pair: &Candidate| (left_crowding[pair.left as usize] + right_crowding[pair.right as usize]) / 2.0;
    let crowding = pairs.iter().map(mean).collect();
    let left_is_single = has_no_copies(&tables.left);
    Ok((Rivals { pairs, left_is_single, right_is_single: has_no_copies(tables.right()) }, crowding))
}

/// The assigned pairs that reach the threshold.
fn accept(tables: &Tables, counterparts: &Counterparts, assigned: &[Assigned], options: &LinkOptions) -> Pairs {
    let least = options.threshold.unwrap_or_else(|| best_threshold(assigned));
    let mut overlap = Overlap::new(tables);
    let to_pair = |&Assigned { left_row, right_row, records, score }: &Assigned| {
        let explanation = options.explain.then(|| {
            overlap.compare(records.left, records.right);
            counterparts.explain(tables, &overlap)
        });
        Pair { left: left_row, right: right_row, score, explanation }
    };
    let pairs: Vec<Pair> = assigned.iter().filter(|pair| pair.score >= least).map(to_pair).collect();
    Pairs {
        unmatched_left: tables.left.rows_other_than(pairs.iter().map(|pair| pair.left)),
        unmatched_right: tables.right().rows_other_than(pairs.iter().map(|pair| pair.right)),
        threshold: Threshold::among(least, assigned.iter().map(|pair| pair.score)),
        pairs,
    }
}
