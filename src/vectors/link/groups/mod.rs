//! Links a table with itself: guesses the groups from cosines, and then learns from them and groups again.

mod linkage;
mod model;
mod seeds;

use model::{Compared, Evidence, Model};
use rayon::prelude::*;

use super::agreement::{Agreement, Counterparts};
use super::corpus::Gathered;
use super::math::{log_odds, probability, rounded};
use super::nearest::{Candidate, Search, distinct};
use super::overlap::Overlap;
use super::results::{Groups, LinkOptions, Member, Threshold};
use super::shelves::Shelves;
use super::survey::survey;
use super::table::{Cosines, Tables};
use super::weights::weigh;
use super::work::Stage;
use crate::Result;
use crate::hash::nth;

const NEIGHBOURS: usize = 10;
const RANDOM_PAIRS: usize = 20_000;
const ROUNDS: usize = 3;
/// Scores are the model's probabilities, so records are grouped when that is more likely right than wrong.
const EVEN_ODDS: f32 = 0.5;
/// Two groups join on their nearest pairs, unless the mean log odds of all their pairs falls this far short. The far
/// pairs of one large entity are only doubtful, whereas the two ends of a chain have nothing in common.
const FAR_PAIRS_SLACK: f32 = 4.0;

pub(super) fn link(gathered: Gathered, options: &LinkOptions, stage: Stage<'_>) -> Result<Groups> {
    let mut tables = weigh(gathered, true);
    let counterparts = survey(&mut tables, stage.part(0.05..0.1))?;
    let evidence = gather_evidence(&tables, &counterparts, stage.part(0.1..0.6))?;
    let grouper = Grouper { tables: &tables, counterparts: &counterparts, candidates: &evidence.candidates };

    let mut model = Model::learn(&evidence, &seeds::seeds(&tables, &evidence.candidates.pairs));
    for round in 1..ROUNDS {
        stage.part(0.7..1.0).report(round as f32 / ROUNDS as f32)?;
        model = Model::learn(&evidence, &grouper.group(&model, EVEN_ODDS).group_of_record);
    }
    let grouping = grouper.group(&model, options.threshold.unwrap_or(EVEN_ODDS));
    let groups = grouper.list(&grouping, options.explain);
    let unmatched = tables.left.rows_other_than(groups.iter().flatten().map(|member| member.row));
    Ok(Groups { groups, unmatched, threshold: grouping.threshold })
}

fn gather_evidence(tables: &Tables, counterparts: &Counterparts, stage: Stage<'_>) -> Result<Evidence> {
    let table = &tables.left;
    let pairs = {
        let shelves = Shelves::new(table);
        let search = Search { queries: table, targets: table, terms: tables.terms, width: NEIGHBOURS };
        let nearest = search.all(&shelves, &shelves, stage.part(0.0..0.8))?;
        distinct(nearest.candidates(NEIGHBOURS).map(|pair| if pair.left < pair.right { pair } else { pair.flipped() }))
    };
    let mut nearest_first: Vec<u32> = (0..pairs.len() as u32).collect();
    nearest_first.par_sort_by(|&a, &b| pairs[b as usize].cosine.total_cmp(&pairs[a as usize].cosine));

    let any_record = |stream, n| (nth(stream, n as u64) % table.len() as u64) as u32;
    let random_pair = |n| Candidate { left: any_record(1, n), right: any_record(2, n), cosine: 0.0 };
    let random = distinct((0..RANDOM_PAIRS.min(table.len().saturating_mul(table.len()))).map(random_pair));
    let compare = |pairs: Vec<Candidate>, stage| {
        counterparts.compare_all(tables, &pairs, stage).map(|agreements| Compared { pairs, agreements })
    };
    let candidates = compare(pairs, stage.part(0.8..1.0))?;
    Ok(Evidence { candidates, nearest_first, random: compare(random, stage.part(1.0..1.0))? })
}

struct Grouper<'a> {
    tables: &'a Tables,
    counterparts: &'a Counterparts,
    candidates: &'a Compared,
}

struct Grouping {
    group_of_record: Vec<u32>,
    /// For each record, the score at which it first joined another.
    scores: Vec<f32>,
    threshold: Threshold,
}

/// A row, and the record that it is a copy of.
struct Placed {
    group: u32,
    row: usize,
    record: u32,
}

impl Grouper<'_> {
    fn group(&self, model: &Model, threshold: f32) -> Grouping {
        let table = &self.tables.left;
        let Compared { pairs, agreements } = self.candidates;
        let of_candidate = |(at, &pair)| model.log_odds(pair, agreements.of(at));
        let of_candidates: Vec<f32> = pairs.par_iter().enumerate().map(of_candidate).collect();

        let mut cosines = Cosines::new(self.tables.terms);
        let mut overlap = Overlap::new(self.tables);
        let mut fields = vec![Agreement::ABSENT; agreements.width];
        let mut of_any_pair = |left, right| {
            cosines.load(table.entries(left));
            overlap.compare(left, right);
            self.counterparts.fill(&overlap, &mut fields);
            model.log_odds(Candidate { left, right, cosine: cosines.with(table.entries(right)) }, &fields)
        };

        let least = log_odds(threshold);
        let mut scores = vec![0.0; table.len()];
        let group_of_record = linkage::cluster(table.len(), pairs, &of_candidates, least, |join| {
            let is_allowed = join.mean_of_all(&mut of_any_pair) >= least - FAR_PAIRS_SLACK;
            for members in [join.kept_members, join.absorbed_members] {
                if let (true, &[record]) = (is_allowed, members) {
                    scores[record as usize] = rounded(probability(join.candidates.value()));
                }
            }
            is_allowed
        });
        let threshold = Threshold::among(threshold, of_candidates.iter().map(|&log_odds| probability(log_odds)));
        Grouping { group_of_record, scores, threshold }
    }

    /// The groups that have several rows, in the order of their first rows.
    fn list(&self, grouping: &Grouping, explain: bool) -> Vec<Vec<Member>> {
        let table = &self.tables.left;
        let mut rows = Vec::new();
        for (record, &group) in (0..).zip(&grouping.group_of_record) {
            rows.extend(table.copies(record).iter().map(|row| Placed { group, row: row.number as usize, record }));
        }
        rows.par_sort_unstable_by_key(|placed| (placed.group, placed.row));

        let mut overlap = Overlap::new(self.tables);
        let mut member = |first: &Placed, &Placed { row, record, .. }: &Placed| {
            let explanation = (explain && row != first.row).then(|| {
                overlap.compare(first.record, record);
                self.counterparts.explain(self.tables, &overlap)
            });
            let score = if table.copies(record).len() > 1 { 1.0 } else { grouping.scores[record as usize] };
            Member { row, score, explanation }
        };
        let several = rows.chunk_by(|a, b| a.group == b.group).filter(|group| group.len() > 1);
        let mut groups: Vec<Vec<Member>> =
            several.map(|group| group.iter().map(|placed| member(&group[0], placed)).collect()).collect();
        groups.sort_unstable_by_key(|group| group[0].row);
        groups
    }
}
