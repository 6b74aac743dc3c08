//! A first look at a sample of the records, to learn which fields correspond and which are noise.

use super::agreement::Counterparts;
use super::nearest::{Candidate, Search};
use super::overlap::{Coverage, Overlap};
use super::table::{Table, Tables};
use super::weights::scale_records;
use super::work::Stage;
use crate::Result;

const SAMPLE: usize = 3000;
const NEIGHBOURS: usize = 7;
/// The surest pairs are one in this many of the sample, and no fewer than [`LEAST_SUREST`].
const SUREST_ONE_IN: usize = 20;
const LEAST_SUREST: usize = 20;
/// A field keeps its whole weight if it agrees in this share of the surest pairs. The bar is low because those may
/// be near misses, and the field in which near misses differ is the most telling of all.
const USEFUL_AGREEMENT: f32 = 0.1;
const LEAST_WEIGHT: f32 = 0.15;

/// A record of the sample and its nearest.
struct Sampled {
    pair: Candidate,
    /// How far their cosine is above those of the record's further neighbours.
    margin: f32,
}

/// Lowers the weight of each field that even the surest pairs do not share, such as an id, a time of import, or a
/// description that only one table has. It would make every cosine low. Returns each field's counterpart.
pub(super) fn survey(tables: &mut Tables, stage: Stage<'_>) -> Result<Counterparts> {
    let search = Search { queries: &tables.left, targets: tables.right(), terms: tables.terms, width: NEIGHBOURS };
    let nearest = search.sample(tables.left.len().min(SAMPLE), stage)?;
    let crowding = nearest.crowding();
    let with_margin = |pair: Candidate| Sampled { pair, margin: pair.cosine - crowding[pair.left as usize] };
    let mut sample: Vec<Sampled> = nearest.candidates(1).map(with_margin).collect();
    sample.sort_by(|a, b| b.margin.total_cmp(&a.margin));

    let counterparts = match tables.right {
        Some(_) => counterparts(tables, &sample),
        None => Counterparts::same(tables.left.compared_fields()),
    };
    sample.truncate((sample.len() / SUREST_ONE_IN).max(LEAST_SUREST));
    if lower_weights(tables, &counterparts, &sample) {
        scale_records(tables);
    }
    Ok(counterparts)
}

/// A field's counterpart is the field of the other table that is most like it in the sample's surer pairs.
fn counterparts(tables: &Tables, sample: &[Sampled]) -> Counterparts {
    let left_fields = tables.left.compared_fields();
    let right_fields = tables.right().compared_fields();
    let mut totals = vec![vec![0.0; right_fields]; left_fields];
    let mut overlap = Overlap::new(tables);
    for Sampled { pair, margin } in sample {
        overlap.compare(pair.left, pair.right);
        for (left, row) in totals.iter_mut().enumerate() {
            for (right, total) in row.iter_mut().enumerate() {
                *total += margin * margin * overlap.similarity(left, right);
            }
        }
    }
    // Fields that shared nothing in the sample still correspond if they have one path.
    let likeness = |left: usize, right: usize| {
        let has_one_path = tables.left.fields[left].path == tables.right().fields[right].path;
        totals[left][right] + if has_one_path { 0.01 } else { 0.0 }
    };
    Counterparts {
        of_left: (0..left_fields).map(|left| likest(right_fields, |right| likeness(left, right))).collect(),
        of_right: (0..right_fields).map(|right| likest(left_fields, |left| likeness(left, right))).collect(),
    }
}

fn likest(fields: usize, likeness: impl Fn(usize) -> f32) -> Option<usize> {
    (0..fields).filter(|&field| likeness(field) > 0.0).max_by(|&a, &b| likeness(a).total_cmp(&likeness(b)))
}

/// Returns whether any weight has changed.
fn lower_weights(tables: &mut Tables, counterparts: &Counterparts, surest: &[Sampled]) -> bool {
    let mut left = vec![Tally::default(); tables.left.compared_fields()];
    let mut right = vec![Tally::default(); tables.right().compared_fields()];
    let mut overlap = Overlap::new(tables);
    for Sampled { pair, .. } in surest {
        overlap.compare(pair.left, pair.right);
        count(&mut left, &overlap.left);
        count(&mut right, &overlap.right);
    }
    let Counterparts { of_left, of_right } = counterparts;
    set_weights(&mut tables.left, &left, |field| of_left[field].and_then(|other| of_right[other]) == Some(field));
    if let Some(table) = &mut tables.right {
        set_weights(table, &right, |field| of_right[field].and_then(|other| of_left[other]) == Some(field));
    }
    tables.left.fields.iter().chain(&tables.right().fields).any(|field| field.weight < 1.0)
}

/// Of the surest pairs, how many have a field, and in how many the other record has most of its terms.
#[derive(Clone, Copy, Default)]
struct Tally {
    present: f32,
    agreed: f32,
}

fn count(tallies: &mut [Tally], coverage: &Coverage) {
    for (field, tally) in tallies.iter_mut().enumerate() {
        if let Some(covered) = coverage.of(field) {
            tally.present += 1.0;
            tally.agreed += f32::from(covered >= 0.5);
        }
    }
}

/// Words that both tables have, such as names, always keep their weight. If they never agree, that is more likely
/// because nothing matches than because they are noise.
fn set_weights(table: &mut Table, tallies: &[Tally], is_in_both: impl Fn(usize) -> bool) {
    for (number, (field, tally)) in table.fields.iter_mut().zip(tallies).enumerate() {
        if field.excess_of_codes > 0 || !is_in_both(number) {
            // One imagined pair at the bar lets a field that was never seen keep its weight.
            let share = (tally.agreed + USEFUL_AGREEMENT) / (tally.present + 1.0);
            field.weight = (share / USEFUL_AGREEMENT).sqrt().clamp(LEAST_WEIGHT, 1.0);
        }
    }
}
