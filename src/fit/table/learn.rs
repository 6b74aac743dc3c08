//! The steps of learning a table, and how its columns are shared among their kinds.

use std::ops::Range;

use super::census::{Census, FieldTag, census};
use super::legend::{Legend, Wanted};
use super::names::make_unique;
use super::scores::{self, Goal, Scores};
use super::topics::{self, MOST_TOPICS, Topics};
use super::vocabulary::{Vocabulary, frequencies};
use super::{contrasts, flags, summaries};
use crate::bind::SparseRows;
use crate::encoder::Notices;
use crate::encoder::table::Tabulator;
use crate::fit::example::{Example, filling, par_visit};
use crate::space::fitted::columns::{Column, Columns, Contrast, HeldOut, LANES, Projection, Summary};
use crate::space::fitted::packed::Packed;
use crate::{Encoder, Error, Result};

/// How much of the sample is used, by [`Example::most_terms`]. Scores gain from more records than choosing columns does.
const UNLABELLED_SIZE: usize = 16_000_000;
const LABELLED_SIZE: usize = 32_000_000;
/// These two keep a model under 20 MB.
const MOST_COLUMNS: usize = 8192;
const MOST_WEIGHTS: usize = 3_000_000;
/// A column needs this many records, or a twentieth of a small sample.
const LEAST_RECORDS: u32 = 10;
/// Summaries are tried on as many examples as give this many values.
const TRIAL_VALUES: usize = 4_000_000;
/// The terms that a topic's name shows.
const WORDS_OF_A_TOPIC: usize = 3;

/// The columns, and the number of examples that they were learned from. `encoder` has the fitted quantiles.
pub(in crate::fit) fn learn(
    encoder: &Encoder,
    mut examples: Vec<Example>,
    is_labelled: bool,
    notices: &mut Notices,
    poll: &dyn Fn() -> Result<()>,
) -> Result<(Columns, u64)> {
    // The sample is uniform in any prefix, and so is this one among the records that have a target.
    examples.sort_by_key(|example| example.target.is_none());
    examples.truncate(filling(
        &examples,
        if is_labelled { LABELLED_SIZE } else { UNLABELLED_SIZE },
        Example::most_terms,
    ));
    let most_columns = encoder.settings().dim.min(MOST_COLUMNS);
    let least_records = (examples.len() as u32 / 20).clamp(1, LEAST_RECORDS);
    let goals = if is_labelled { scores::goals(&examples, most_columns / 4) } else { Vec::new() };

    let census = census(encoder, &examples, notices)?;
    // A term has a weight in each goal's score from the whole record and from its field, and in its field's topics.
    let vocabulary = Vocabulary::new(&census, MOST_WEIGHTS / (2 * goals.len() + MOST_TOPICS));
    let draft = Columns {
        columns: Vec::new(),
        summaries: summaries::candidates(&census, least_records, 2 * most_columns),
        contrasts: Vec::new(),
        flags: Packed::default(),
        projections: Vec::new(),
        held_out: HeldOut::default(),
        vocabulary: vocabulary.weights(examples.len())?,
        frequencies: frequencies(&census, examples.len())?,
    };
    poll()?;

    let Trial { rows, summary_values } = trial(encoder, &examples, &draft)?;
    let distinct = summaries::distinct(&draft.summaries, &summary_values);
    let summaries = distinct.iter().map(|&at| draft.summaries[at]).collect();
    let contrasts = contrasts::learn(&census, &draft.summaries, &distinct, &summary_values, most_columns / 16);
    let flags = flags::candidates(&vocabulary, &rows, least_records, 2 * most_columns);
    let topics = topics::learn(&vocabulary, &rows, most_columns / 3);
    poll()?;
    let (scores, held_out) = scores::learn(&goals, &vocabulary, &examples, &rows, most_columns / 4);
    poll()?;

    let choice = Choice { summaries, contrasts, flags, topics, goals, scores };
    let wanted = choice.wanted(&vocabulary);
    let legend =
        wanted.look_up(encoder, &draft, wanted.examples(&census, &rows).into_iter().map(|at| &examples[at]))?;
    let table = choice.into_columns(Columns { held_out, ..draft }, &census, &legend, most_columns);
    if table.columns.is_empty() {
        return Err(Error::unmatched("no field varies among the records fitted on, so a table would have no columns"));
    }
    Ok((table, examples.len() as u64))
}

/// What the draft, which has only summaries, makes of the examples.
#[derive(Default)]
struct Trial {
    /// The known terms of each example.
    rows: SparseRows,
    /// The summaries of the first examples, row by row.
    summary_values: Vec<f32>,
}

fn trial(encoder: &Encoder, examples: &[Example], draft: &Columns) -> Result<Trial> {
    let width = draft.summaries.len();
    let new_part = |_: &mut _| (Tabulator::new(draft), Trial::default());
    let parts = par_visit(encoder, examples, new_part, |(tabulator, part), session, at, record| {
        tabulator.start_row();
        session.walk_observed(record, &mut tabulator.observer(draft))?;
        tabulator.finish_row(draft, session.walker.terms());
        let known = tabulator.known_terms();
        part.rows.indices.extend_from_slice(known.indices);
        part.rows.values.extend_from_slice(known.values);
        part.rows.ends.push(part.rows.indices.len());
        if at * width < TRIAL_VALUES {
            let start = part.summary_values.len();
            part.summary_values.resize(start + width, 0.0);
            tabulator.write(draft, &mut part.summary_values[start..]);
        }
        Ok(())
    })?;
    let mut trial = Trial::default();
    for (_, part) in parts {
        trial.rows.append(&part.rows);
        trial.summary_values.extend(part.summary_values);
    }
    Ok(trial)
}

/// All that has been learned. There may be more summaries and flags than there is room for, best first.
struct Choice<'a> {
    summaries: Vec<Summary>,
    contrasts: Vec<Contrast>,
    flags: Vec<u32>,
    topics: Vec<Topics<'a>>,
    goals: Vec<Goal>,
    scores: Vec<Scores<'a>>,
}

impl Choice<'_> {
    fn wanted(&self, vocabulary: &Vocabulary) -> Wanted {
        let mut terms: hashbrown::HashSet<u32> = self.flags.iter().copied().collect();
        for topics in &self.topics {
            terms.extend(topics.directions.iter().flat_map(|direction| heaviest(direction, &topics.terms)));
        }
        // Any one of its terms leads to an example that shows a field's path.
        terms.extend(self.scores.iter().filter_map(|scores| Some(scores.field?.terms.start)));
        let fields = terms.iter().map(|&term| vocabulary.terms[term as usize].class() as FieldTag).collect();
        Wanted { series: self.summaries.iter().map(|summary| summary.series).collect(), terms, fields }
    }

    fn into_columns(self, mut table: Columns, census: &Census, legend: &Legend, most_columns: usize) -> Columns {
        let mut projected = Vec::new();
        for Topics { field, terms, directions } in &self.topics {
            projected.extend(directions.iter().map(|direction| legend.topic(field.tag, &heaviest(direction, terms))));
            table.projections.extend(projections(terms, directions.iter().map(|direction| (0.0, &direction[..]))));
        }
        for Scores { field, terms, models } in &self.scores {
            let field = field.map(|field| field.tag);
            projected.extend(self.goals.iter().map(|goal| legend.score(field, goal.class.as_deref())));
            table.projections.extend(projections(terms, models.iter().map(|model| (model.offset, &model.weights[..]))));
        }

        let name_summary = |&summary: &Summary| (legend.summary(summary, census), summary);
        let mut summaries: Vec<_> = self.summaries.iter().map(name_summary).collect();
        let mut flags: Vec<_> = self.flags.iter().filter_map(|&term| Some((legend.flag(term)?, term as u16))).collect();
        // Where both want more than is left, summaries get two thirds.
        let room = most_columns - projected.len() - self.contrasts.len();
        summaries.truncate(room - flags.len().min(room / 3));
        flags.truncate(room - summaries.len());

        table.summaries = by_name(summaries, &mut table.columns);
        table.columns.extend(self.contrasts.iter().map(|contrast| legend.contrast(contrast, census)));
        table.contrasts = self.contrasts;
        table.flags = Packed(by_name(flags, &mut table.columns));
        table.columns.extend(projected);
        make_unique(&mut table.columns);
        table
    }
}

/// Adds the columns in order of name, and gives their sources in that order.
fn by_name<T>(mut named: Vec<(Column, T)>, columns: &mut Vec<Column>) -> Vec<T> {
    named.sort_by(|a, b| a.0.name.cmp(&b.0.name));
    let (added, sources): (Vec<_>, _) = named.into_iter().unzip();
    columns.extend(added);
    sources
}

fn projections<'a>(terms: &Range<u32>, columns: impl Iterator<Item = (f32, &'a [f32])>) -> Vec<Projection> {
    let columns: Vec<_> = columns.collect();
    columns.chunks(LANES).map(|columns| Projection::new(terms.clone(), columns)).collect()
}

/// The terms with the greatest weights in a topic.
fn heaviest(direction: &[f32], terms: &Range<u32>) -> Vec<u32> {
    let mut weighed: Vec<(u32, f32)> = terms.clone().zip(direction.iter().copied()).collect();
    let heavier = |a: &(u32, f32), b: &(u32, f32)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    let (first, ..) = weighed.select_nth_unstable_by(WORDS_OF_A_TOPIC, heavier);
    first.sort_unstable_by(heavier);
    first.iter().map(|&(term, _)| term).collect()
}
