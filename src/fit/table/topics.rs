//! The topics of a text field: a few directions that keep most of the variation in its TF-IDF rows.
//!
//! They span nearly the same space as the rows' leading singular vectors, found by subspace iteration. They are then
//! turned within that space until each rests on few terms, which suits a tree's splits and lets a topic be named.
//!
//! The arithmetic is written out, with every sum in a fixed order, because a model must not vary with the processor.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::vocabulary::{FieldTerms, Vocabulary, unit_parts};
use crate::bind::SparseRows;
use crate::hash::nth;

pub(super) const MOST_TOPICS: usize = 32;
/// A field has at most one topic for this many terms, and none unless that makes `FEWEST_TOPICS`.
const TERMS_FOR_A_TOPIC: usize = 4;
const FEWEST_TOPICS: usize = 4;
/// Topics are made of a field's commonest terms, and learned from the first examples.
const MOST_TERMS: u32 = 8192;
const MOST_ROWS: usize = 6000;
const ITERATIONS: usize = 3;
/// The angle of each turn is judged on this many of the commonest terms.
const TERMS_FOR_TURNING: usize = 1024;
const TURNING_SWEEPS: usize = 2;

pub(super) struct Topics<'a> {
    pub field: &'a FieldTerms,
    pub terms: Range<u32>,
    /// Each topic's weight for each of the terms.
    pub directions: Vec<Vec<f32>>,
}

/// At most `budget` topics in all, for the fields that hold text.
pub(super) fn learn<'a>(vocabulary: &'a Vocabulary, rows: &SparseRows, budget: usize) -> Vec<Topics<'a>> {
    let deserved = |field: &FieldTerms| field.terms.len() / TERMS_FOR_A_TOPIC;
    let is_text = |field: &&FieldTerms| !field.contents.is_numeric() && deserved(field) >= FEWEST_TOPICS;
    let fields: Vec<&FieldTerms> = vocabulary.fields.iter().filter(is_text).take(budget / FEWEST_TOPICS).collect();
    let total = |most: usize| fields.iter().map(|field| deserved(field).min(most)).sum::<usize>();
    let most = (FEWEST_TOPICS..=MOST_TOPICS).rfind(|&most| total(most) <= budget).unwrap_or(0);

    let learn_field = |&field: &&'a FieldTerms| {
        let terms = field.terms.start..field.terms.end.min(field.terms.start + MOST_TERMS);
        let parts = unit_parts(rows, MOST_ROWS, &terms);
        // Where terms seldom meet, each topic would be one term, and so the same as a flag.
        let lengths = || parts.iter().map(|part| part.indices.len());
        let is_prose = 4 * lengths().filter(|&len| len > 1).count() > lengths().filter(|&len| len > 0).count();
        is_prose.then(|| {
            let directions = dispatch!(Level::new(), _ => directions(&parts, terms.len(), deserved(field).min(most)));
            Topics { field, terms, directions }
        })
    };
    fields.par_iter().filter_map(learn_field).collect()
}

#[inline(always)]
fn directions(rows: &SparseRows, terms: usize, count: usize) -> Vec<Vec<f32>> {
    let random = |topic: usize, term: usize| nth(topic as u64, term as u64 + 1) as i32 as f32 / i32::MAX as f32;
    let mut directions: Vec<Vec<f32>> =
        (0..count).map(|topic| (0..terms).map(|term| random(topic, term)).collect()).collect();
    for _ in 0..ITERATIONS {
        multiply(rows, terms, &mut directions);
        directions = orthonormal(directions);
    }
    for _ in 0..TURNING_SWEEPS {
        for second in 1..directions.len() {
            let (before, after) = directions.split_at_mut(second);
            for first in before {
                turn(first, &mut after[0]);
            }
        }
    }
    // A direction's sign means nothing, so its heaviest terms are made to count for it and not against.
    for direction in &mut directions {
        if direction.iter().map(|weight| weight * weight * weight).sum::<f32>() < 0.0 {
            direction.iter_mut().for_each(|weight| *weight = -*weight);
        }
    }
    directions
}

/// Multiplies each direction by `XᵀX`, where `X` is the rows.
#[inline(always)]
fn multiply(rows: &SparseRows, terms: usize, directions: &mut [Vec<f32>]) {
    let mut by_term = vec![[0.0; MOST_TOPICS]; terms];
    for (term, weights) in by_term.iter_mut().enumerate() {
        weights.iter_mut().zip(&*directions).for_each(|(weight, direction)| *weight = direction[term]);
    }
    let mut products = vec![[0.0; MOST_TOPICS]; terms];
    for row in rows.iter() {
        let mut projected = [0.0; MOST_TOPICS];
        for (&term, &value) in row.indices.iter().zip(row.values) {
            add_scaled(&mut projected, &by_term[term as usize], value);
        }
        for (&term, &value) in row.indices.iter().zip(row.values) {
            add_scaled(&mut products[term as usize], &projected, value);
        }
    }
    for (term, weights) in products.iter().enumerate() {
        weights.iter().zip(&mut *directions).for_each(|(&weight, direction)| direction[term] = weight);
    }
}

/// Gram and Schmidt's method. A direction of which only rounding is left is dropped.
#[inline(always)]
fn orthonormal(directions: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let mut basis: Vec<Vec<f32>> = Vec::new();
    for mut direction in directions {
        let length_before = dot(&direction, &direction).sqrt();
        for earlier in &basis {
            let overlap = dot(&direction, earlier);
            add_scaled(&mut direction, earlier, -overlap);
        }
        let length = dot(&direction, &direction).sqrt();
        if length > 1e-5 * length_before {
            direction.iter_mut().for_each(|weight| *weight /= length);
            basis.push(direction);
        }
    }
    basis
}

/// Turns two directions in their plane to make the sum of their weights' fourth powers greatest ("quartimax").
/// With `u = x² - y²` and `v = 2xy`, the angle is a quarter of `atan2(2 u·v, u·u - v·v)`.
#[inline(always)]
fn turn(first: &mut [f32], second: &mut [f32]) {
    let mut u = [0.0; TERMS_FOR_TURNING];
    let mut v = [0.0; TERMS_FOR_TURNING];
    let len = first.len().min(TERMS_FOR_TURNING);
    for ((u, v), (x, y)) in u.iter_mut().zip(&mut v).zip(first.iter().zip(&*second)) {
        *u = x * x - y * y;
        *v = 2.0 * x * y;
    }
    let (u, v) = (&u[..len], &v[..len]);
    let (sin, cos) = libm::sincosf(libm::atan2f(2.0 * dot(u, v), dot(u, u) - dot(v, v)) / 4.0);
    for (x, y) in first.iter_mut().zip(second) {
        let turned = cos * *x + sin * *y;
        *y = cos * *y - sin * *x;
        *x = turned;
    }
}

#[inline(always)]
fn add_scaled(sums: &mut [f32], values: &[f32], factor: f32) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += factor * value);
}

/// Keeps separate sums, which the compiler can work on at once without changing their order.
#[inline(always)]
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const SUMS: usize = 16;
    let (a_blocks, a_rest) = a.as_chunks::<SUMS>();
    let (b_blocks, b_rest) = b.as_chunks::<SUMS>();
    let mut sums = [0.0; SUMS];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        for lane in 0..SUMS {
            sums[lane] += a[lane] * b[lane];
        }
    }
    sums.into_iter().chain(a_rest.iter().zip(b_rest).map(|(a, b)| a * b)).sum()
}
