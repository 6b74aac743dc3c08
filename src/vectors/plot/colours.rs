//! Gives each point a look from its colour value, and lists the looks for the legend.

use std::collections::BTreeMap;

/// Eight hues that stay apart for most colour-blind readers (after Okabe and Ito).
const HUES: [u32; 8] = [0x0072b2, 0xe69f00, 0x009e73, 0xd55e00, 0xcc79a7, 0x56b4e9, 0x332288, 0x7a4f1d];
const SHAPES: [Shape; 3] = [Shape::Circle, Shape::Triangle, Shape::Square];
const MAX_LOOKS: usize = HUES.len() * SHAPES.len();
/// Evenly spaced stops of viridis, short of its palest yellow.
const RAMP: [u32; 7] = [0x440154, 0x453781, 0x33638d, 0x238a8d, 0x29af7f, 0x73d055, 0xdce319];
const OTHER: Look = Look { rgb: 0xb4b4b4, shape: Shape::Circle };
const MISSING: Look = Look { rgb: 0xb4b4b4, shape: Shape::Diamond };

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Circle,
    Triangle,
    Square,
    Diamond,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Look {
    pub rgb: u32,
    pub shape: Shape,
}

impl Look {
    /// Grey points are drawn first, under the others.
    pub fn is_grey(self) -> bool {
        self == OTHER || self == MISSING
    }
}

/// A line of the legend.
pub struct Entry {
    pub look: Look,
    pub text: String,
    /// The number of points, for a category.
    pub count: Option<usize>,
}

/// Each point's look, and the legend, which is empty if no point has a value.
pub fn assign(values: &[Option<&str>]) -> (Vec<Look>, Vec<Entry>) {
    let mut counts = BTreeMap::new();
    values.iter().flatten().for_each(|&value| *counts.entry(value).or_insert(0) += 1);
    if counts.is_empty() {
        return (vec![category_look(0); values.len()], Vec::new());
    }
    let numbers: Option<Vec<_>> = values.iter().flatten().map(|&text| Some((number(text)?, text))).collect();
    let (looks, mut legend) = match numbers {
        Some(numbers) if counts.len() > MAX_LOOKS => ramp(numbers),
        _ => categories(counts),
    };
    let looks: Vec<Look> =
        values.iter().map(|value| value.map_or(MISSING, |value| looks.get(value).copied().unwrap_or(OTHER))).collect();
    for (look, text) in [(OTHER, "other"), (MISSING, "no value")] {
        let count = looks.iter().filter(|&&other| other == look).count();
        if count > 0 {
            legend.push(Entry { look, text: text.into(), count: Some(count) });
        }
    }
    (looks, legend)
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|x: &f64| x.is_finite())
}

fn category_look(index: usize) -> Look {
    Look { rgb: HUES[index % HUES.len()], shape: SHAPES[index / HUES.len()] }
}

/// The commonest values each get a look, and are listed in order: numbers by value, then text.
fn categories(counts: BTreeMap<&str, usize>) -> (BTreeMap<&str, Look>, Vec<Entry>) {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    counts.truncate(MAX_LOOKS);
    let value = |text| number(text).unwrap_or(f64::INFINITY);
    counts.sort_by(|a, b| value(a.0).total_cmp(&value(b.0)).then(a.0.cmp(b.0)));
    let entry = |(index, (text, count)): (usize, (&'_ str, usize))| Entry {
        look: category_look(index),
        text: text.into(),
        count: Some(count),
    };
    let legend: Vec<Entry> = counts.iter().copied().enumerate().map(entry).collect();
    (counts.iter().zip(&legend).map(|(&(text, _), entry)| (text, entry.look)).collect(), legend)
}

/// Colours numbers by rank, so that a few outliers cannot take the whole ramp. The legend shows quantiles.
fn ramp(mut numbers: Vec<(f64, &str)>) -> (BTreeMap<&str, Look>, Vec<Entry>) {
    numbers.sort_by(|a, b| a.0.total_cmp(&b.0));
    let last = numbers.len() - 1;
    let look = |value: f64| {
        // Equal numbers share the mean of their first and last ranks. This is twice that.
        let ranks = numbers.partition_point(|n| n.0 < value) + numbers.partition_point(|n| n.0 <= value) - 1;
        let position = (ranks * (RAMP.len() - 1)) as f64 / (2 * last) as f64;
        let stop = (position as usize).min(RAMP.len() - 2);
        let from = RAMP[stop].to_be_bytes();
        let to = RAMP[stop + 1].to_be_bytes();
        let share = position - stop as f64;
        let mix = |channel: usize| (f64::from(from[channel]) * (1.0 - share) + f64::from(to[channel]) * share) as u8;
        Look { rgb: u32::from_be_bytes(std::array::from_fn(mix)), shape: Shape::Circle }
    };
    let mut quantiles: Vec<_> = (0..=10).rev().map(|tenth| numbers[tenth * last / 10]).collect();
    quantiles.dedup_by_key(|quantile| quantile.0);
    let legend = quantiles.iter().map(|&(value, text)| Entry { look: look(value), text: text.into(), count: None });
    (numbers.iter().map(|&(value, text)| (text, look(value))).collect(), legend.collect())
}
