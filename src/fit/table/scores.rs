//! The label's scores: linear predictions of it from the whole record, and from each rich field alone.
//!
//! A tree would overtrust a score that had seen the row's own label. So each example has a fold, by a hash of its known
//! terms, and the model keeps the scores that the other folds give it. Repeats of a record share its fold and its scores.

use std::cmp::Reverse;
use std::ops::Range;

use half::f16;
use hashbrown::HashSet;
use rayon::prelude::*;

use super::ridge::{self, FOLDS, Lesson, Ridge};
use super::vocabulary::{FieldTerms, Vocabulary, unit_parts};
use crate::bind::SparseRows;
use crate::encoder::table::{key_of, within};
use crate::fit::classes::{Classes, quantities};
use crate::fit::example::Example;
use crate::hash::mix;
use crate::space::fitted::columns::HeldOut;
use crate::space::fitted::packed::Packed;

/// The commonest classes have scores, up to this many.
const MOST_CLASSES: usize = 64;
/// The most scores from single fields, and the terms that a field needs for them to say more than its flags.
const MOST_FIELD_SCORES: usize = 128;
const LEAST_TERMS: usize = 20;
/// With more goals than this, scores from single fields cost more time than they are worth.
const MOST_GOALS_OF_A_FIELD: usize = 16;
/// Keeps a model's held-out scores to 4 MB.
const MOST_HELD_OUT: usize = 1_500_000;

/// Something to predict: a number, in standard deviations from its mean, or whether a record is of one class.
pub(super) struct Goal {
    /// The name of the class, if it is one.
    pub class: Option<String>,
    /// For each example. It is NaN where there is nothing to learn from.
    values: Vec<f32>,
}

/// The scores that come from some of the terms, one for each goal.
pub(super) struct Scores<'a> {
    /// `None` is the whole record.
    pub field: Option<&'a FieldTerms>,
    pub terms: Range<u32>,
    pub models: Vec<Ridge>,
}

/// At most `budget` goals. Numbers that may be classes, such as ratings, give goals of both kinds.
pub(super) fn goals(examples: &[Example], budget: usize) -> Vec<Goal> {
    let classes = Classes::by_value(examples);
    let mut goals = Vec::new();
    let numbers: Vec<Option<f64>> = examples.iter().map(|example| example.target?.number).collect();
    let is_quantity = quantities(examples).is_some();
    let is_numbered = examples.iter().filter_map(|example| example.target).all(|target| target.number.is_some());
    if is_quantity || (is_numbered && classes.count > 2) {
        goals.push(Goal { class: None, values: standardized(&numbers) });
    }
    // Classes are often given as the numbers from 0.
    let is_code = |x: &f64| x.fract() == 0.0 && (0.0..=classes.count as f64).contains(x);
    let are_codes = classes.count <= 4 * MOST_CLASSES && numbers.iter().flatten().all(is_code);
    if !is_quantity || are_codes {
        goals.extend(class_goals(examples, &classes));
    }
    goals.truncate(budget);
    goals
}

fn standardized(numbers: &[Option<f64>]) -> Vec<f32> {
    // Dividing by the largest first keeps the squares finite.
    let largest = numbers.iter().flatten().fold(f64::MIN_POSITIVE, |most, x| most.max(x.abs()));
    let scaled = || numbers.iter().flatten().map(|x| x / largest);
    let count = scaled().count() as f64;
    let mean = scaled().sum::<f64>() / count;
    let deviation = (scaled().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt().max(f64::MIN_POSITIVE);
    numbers.iter().map(|x| x.map_or(f32::NAN, |x| ((x / largest - mean) / deviation) as f32)).collect()
}

fn class_goals(examples: &[Example], classes: &Classes) -> Vec<Goal> {
    let mut sizes = vec![0; classes.count];
    classes.of_example.iter().flatten().for_each(|&class| sizes[class as usize] += 1);
    let mut commonest: Vec<u32> = (0..classes.count as u32).collect();
    commonest.sort_by_key(|&class| Reverse(sizes[class as usize]));
    // Of two classes, the rarer one's score says it all.
    let chosen = commonest.into_iter().skip(usize::from(classes.count <= 2)).take(MOST_CLASSES);
    let goal = |class: u32| {
        let member = classes.of_example.iter().position(|&of| of == Some(class));
        let name = member.and_then(|at| examples[at].target).map(|target| target.name()).unwrap_or_default();
        let value = |of: &Option<u32>| of.map_or(f32::NAN, |of| f32::from(of == class));
        Goal { class: Some(name), values: classes.of_example.iter().map(value).collect() }
    };
    chosen.map(goal).collect()
}

/// At most `budget` scores in all, and what they are for each example that they were learned from.
pub(super) fn learn<'a>(
    goals: &[Goal],
    vocabulary: &'a Vocabulary,
    examples: &[Example],
    rows: &SparseRows,
    budget: usize,
) -> (Vec<Scores<'a>>, HeldOut) {
    if goals.is_empty() {
        return Default::default();
    }
    let all_keys: Vec<u64> = rows.iter().map(key_of).collect();
    let is_rich = |field: &&FieldTerms| {
        field.terms.len() >= LEAST_TERMS && vocabulary.fields.len() > 1 && !field.contents.is_numeric()
    };
    let field_budget = if goals.len() <= MOST_GOALS_OF_A_FIELD { MOST_FIELD_SCORES } else { 0 };
    let most_fields = (budget - goals.len()).min(field_budget) / goals.len();
    let fields = vocabulary
        .fields
        .iter()
        .filter(is_rich)
        .filter(|field| seldom_repeats(field, rows, &all_keys))
        .take(most_fields)
        .map(Some);
    let sources: Vec<Option<&FieldTerms>> = [None].into_iter().chain(fields).collect();

    // An abridged record's key is not that of the whole record, so it would not be known again.
    let teaches = |&at: &usize| !examples[at].is_abridged && goals.iter().all(|goal| !goal.values[at].is_nan());
    let taught: Vec<usize> =
        (0..examples.len()).filter(teaches).take(MOST_HELD_OUT / (sources.len() * goals.len())).collect();
    if taught.is_empty() {
        return Default::default();
    }
    let keys: Vec<u64> = taught.iter().map(|&at| all_keys[at]).collect();
    let orders = ridge::orders(taught.len());

    let learn_from = |field: Option<&'a FieldTerms>| {
        let terms = field.map_or(0..vocabulary.terms.len() as u32, |field| field.terms.clone());
        let parts = unit_parts(rows, rows.len(), &terms);
        let parts: Vec<_> = parts.iter().collect();
        let lesson = |(&at, &key): (&usize, &u64)| Lesson { row: parts[at], fold: (mix(key) % FOLDS as u64) as usize };
        let lessons: Vec<Lesson<'_>> = taught.iter().zip(&keys).map(lesson).collect();
        let model = |goal: &Goal| {
            let targets: Vec<f32> = taught.iter().map(|&at| goal.values[at]).collect();
            ridge::fit(&lessons, terms.len(), &targets, &orders)
        };
        Scores { field, models: goals.par_iter().map(model).collect(), terms }
    };
    let scores: Vec<Scores<'_>> = sources.into_par_iter().map(learn_from).collect();
    let held_out = held_out(&scores, &keys);
    (scores, held_out)
}

/// Whether most records have a value of their own in the field. Where many share one, its scores differ only by the
/// fold that each leaves out, and a tree that knows the value could work back from that to the fold's labels.
fn seldom_repeats(field: &FieldTerms, rows: &SparseRows, keys: &[u64]) -> bool {
    let mut records = HashSet::new();
    let mut values = HashSet::new();
    for (row, &key) in rows.iter().zip(keys) {
        let part = within(row, &field.terms);
        if !part.indices.is_empty() {
            records.insert(key);
            values.insert(key_of(part));
        }
    }
    2 * values.len() >= records.len()
}

fn held_out(scores: &[Scores<'_>], keys: &[u64]) -> HeldOut {
    let mut lessons: Vec<usize> = (0..keys.len()).collect();
    lessons.sort_unstable_by_key(|&lesson| (keys[lesson], lesson));
    lessons.dedup_by_key(|lesson| keys[*lesson]);
    let models = || scores.iter().flat_map(|scores| &scores.models);
    let values = lessons.iter().flat_map(|&lesson| models().map(move |model| f16::from_f32(model.held_out[lesson])));
    HeldOut { keys: Packed(lessons.iter().map(|&lesson| keys[lesson]).collect()), scores: Packed(values.collect()) }
}
