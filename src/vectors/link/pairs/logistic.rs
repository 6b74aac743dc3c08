//! Logistic regression with soft targets, whose weights are drawn towards prior ones.

use rayon::prelude::*;

use crate::vectors::link::math::probability;

const MOST_STEPS: usize = 8;
/// A Newton step is shortened to move no weight further than this, since a full one can overshoot from far away.
const LONGEST_STEP: f64 = 3.0;
const CONVERGED: f64 = 0.02;
/// Sums are taken over this many examples at a time, and then added in order, whatever the number of threads.
const BLOCK: usize = 2048;

/// A feature that is not zero.
#[derive(Clone, Copy)]
pub(super) struct Feature {
    pub index: usize,
    pub value: f32,
}

pub(super) struct Example {
    /// In the order of their indices.
    pub features: Vec<Feature>,
    /// The probability that the example is a positive one.
    pub target: f32,
    /// How many examples it stands for.
    pub count: f32,
}

/// What a weight is taken to be without evidence, and how firmly.
#[derive(Clone, Copy)]
pub(super) struct Prior {
    pub weight: f32,
    pub firmness: f32,
}

/// Improves `weights` by Newton's method.
pub(super) fn fit(weights: &mut [f32], priors: &[Prior], examples: &[Example]) {
    for _ in 0..MOST_STEPS {
        let blocks: Vec<System> = examples.par_chunks(BLOCK).map(|block| System::of_examples(weights, block)).collect();
        let step = blocks.iter().fold(System::of_priors(weights, priors), System::plus).solve();
        let longest = step.iter().fold(0.0, |longest: f64, change| longest.max(change.abs()));
        let scale = (LONGEST_STEP / longest).min(1.0);
        weights.iter_mut().zip(&step).for_each(|(weight, change)| *weight += (change * scale) as f32);
        if longest < CONVERGED {
            break;
        }
    }
}

/// The equations of one step: `curvature × step = slope`, for the log-likelihood.
struct System {
    /// The lower triangle of a symmetric matrix.
    curvature: Vec<Vec<f64>>,
    slope: Vec<f64>,
}

impl System {
    fn zero(size: usize) -> Self {
        Self { curvature: (1..=size).map(|len| vec![0.0; len]).collect(), slope: vec![0.0; size] }
    }

    fn of_priors(weights: &[f32], priors: &[Prior]) -> Self {
        let mut system = Self::zero(weights.len());
        for (at, (weight, prior)) in weights.iter().zip(priors).enumerate() {
            system.curvature[at][at] = prior.firmness.into();
            system.slope[at] = (prior.firmness * (prior.weight - weight)).into();
        }
        system
    }

    fn of_examples(weights: &[f32], examples: &[Example]) -> Self {
        let mut system = Self::zero(weights.len());
        for Example { features, target, count } in examples {
            let predicted = probability(features.iter().map(|feature| weights[feature.index] * feature.value).sum());
            let error = f64::from(count * (target - predicted));
            features.iter().for_each(|feature| system.slope[feature.index] += error * f64::from(feature.value));
            // Most examples are certain, and add nothing to the curvature, which is the costly part.
            let variance = f64::from(count * predicted * (1.0 - predicted));
            if variance < 1e-5 {
                continue;
            }
            for (at, feature) in features.iter().enumerate() {
                let row = &mut system.curvature[feature.index];
                let scale = variance * f64::from(feature.value);
                features[..=at].iter().for_each(|other| row[other.index] += scale * f64::from(other.value));
            }
        }
        system
    }

    fn plus(mut self, other: &Self) -> Self {
        let values = self.curvature.iter_mut().flatten().chain(&mut self.slope);
        values.zip(other.curvature.iter().flatten().chain(&other.slope)).for_each(|(sum, value)| *sum += value);
        self
    }

    /// Cholesky's method. It is written out so that the order of every sum, and with it every score, is fixed.
    fn solve(self) -> Vec<f64> {
        let Self { curvature: mut factor, slope: mut step } = self;
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        for row in 0..step.len() {
            for column in 0..=row {
                let rest = factor[row][column] - dot(&factor[row][..column], &factor[column][..column]);
                factor[row][column] = if column == row { rest.sqrt() } else { rest / factor[column][column] };
            }
            step[row] = (step[row] - dot(&factor[row][..row], &step)) / factor[row][row];
        }
        for row in (0..step.len()).rev() {
            step[row] /= factor[row][row];
            (0..row).for_each(|above| step[above] -= factor[row][above] * step[row]);
        }
        step
    }
}
