//! The symbols of numbers and times: grid points on a ladder of widths, so that near values share terms.

use fearless_simd::dispatch;

use super::leaf::{Glossary, Leaf, Meaning, Reading};
use super::plan::Plan;
use crate::hash::{Names, Tag, nth};
use crate::input::{Number, Value};
use crate::settings::{MAX_RUNGS, Repeats, Rung, Settings};

/// Room for the terms of one value. Settings are checked against it.
const ROOM: usize = 2 * MAX_RUNGS + 4;
/// A grid point with a smaller squared weight is left out, so that rounding never decides whether a term exists.
const NEGLIGIBLE: f64 = 1e-14;

/// A rung, ready for use.
struct Grid {
    /// Names the grid's points: on an unsigned axis or for a positive value, for a negative value, and for zero.
    bases: [u64; 3],
    width: f64,
    per_unit: f64,
    /// The squared weight, as a share of the whole value's squared length.
    share: f64,
}

/// The terms of one value, with their squared weights.
struct Output<'a> {
    symbols: [u64; ROOM],
    squares: [f32; ROOM],
    len: usize,
    glossary: &'a mut Glossary,
}

impl<'a> Output<'a> {
    #[inline(always)]
    fn new(glossary: &'a mut Glossary) -> Self {
        Self { symbols: [0; ROOM], squares: [0.0; ROOM], len: 0, glossary }
    }

    #[inline(always)]
    fn add(&mut self, symbol: u64, square: f64, meaning: impl FnOnce() -> Meaning) {
        (self.symbols[self.len % ROOM], self.squares[self.len % ROOM]) =
            (self.glossary.note(symbol, meaning), square as f32);
        self.len += usize::from(square > NEGLIGIBLE);
    }

    /// Adds the grid points on both sides of `x`, interpolated linearly and at the rung's length.
    #[inline(always)]
    fn rung(&mut self, grid: &Grid, side: usize, x: f64, scale: f64, meaning: impl Fn(f64) -> Meaning + Copy) {
        let steps = x * grid.per_unit;
        let cell = steps.floor();
        let above = steps - cell;
        let (low, high) = ((1.0 - above) * (1.0 - above), above * above);
        let unit = grid.share * scale / (low + high);
        self.add(nth(grid.bases[side], cell as i64 as u64), low * unit, move || meaning(cell));
        self.add(nth(grid.bases[side], (cell as i64 as u64).wrapping_add(1)), high * unit, move || meaning(cell + 1.0));
    }

    #[inline(always)]
    fn finish(mut self, plan: &Plan, reading: Reading, leaf: &mut Leaf) {
        if plan.settings.repeats == Repeats::Sum {
            self.squares = self.squares.map(f32::sqrt);
        }
        leaf.symbols.extend_from_slice(&self.symbols[..self.len]);
        leaf.masses.extend_from_slice(&self.squares[..self.len]);
        leaf.facts.reading = reading;
    }
}

/// `log2` of a positive number, straight between powers of two: `e + m - 1` for `m·2^e`. It is exact on every machine,
/// costs nothing, and puts round numbers on grid points, where they need one term and not two.
#[inline(always)]
fn log(x: f64) -> f64 {
    const ONE: i64 = 1f64.to_bits() as i64;
    (x.to_bits() as i64 - ONE) as f64 / (1u64 << 52) as f64
}

/// The inverse of [`log`].
fn exp(y: f64) -> f64 {
    libm::exp2(y.floor()) * (1.0 + y - y.floor())
}

pub(super) struct Ladders {
    coarse: Vec<Grid>,
    fine: Vec<Grid>,
    exact: f64,
    ranks: Vec<Grid>,
    /// What the ladder's squares are multiplied by where ranks stand beside it.
    ranked: f64,
    times: Vec<Grid>,
    /// The bases and squared weights of the hour of the day, the day of the week and the exact instant.
    clock: [(u64, f64); 3],
}

impl Ladders {
    pub fn new(settings: &Settings, names: &Names) -> Self {
        let (numbers, times) = (&settings.numbers, &settings.times);
        let squares = |rungs: &[Rung]| rungs.iter().map(|Rung(_, weight)| weight * weight).sum::<f64>();
        let grids = |name: &str, rungs: &[Rung], unit: f64| {
            let grid = |(at, &Rung(width, weight)): (usize, &Rung)| Grid {
                bases: ["", "-", "0"].map(|side| names.hash(Tag::Rung, format!("{name}{side}/{at}"))),
                width,
                per_unit: 1.0 / width,
                share: weight * weight * unit,
            };
            rungs.iter().enumerate().map(grid).collect()
        };
        let (exact, length) = (numbers.exact * numbers.exact, numbers.length * numbers.length);
        let unit = length / (squares(&numbers.coarse) + squares(&numbers.fine) + exact);
        let clock = [("hour", times.hour_of_day), ("weekday", times.day_of_week), ("instant", times.exact)];
        let time_unit =
            times.length * times.length / (squares(&times.rungs) + clock.iter().map(|(_, w)| w * w).sum::<f64>());
        Self {
            coarse: grids("coarse", &numbers.coarse, unit),
            fine: grids("fine", &numbers.fine, unit),
            exact: exact * unit,
            ranks: grids("rank", &numbers.ranks, 1.0),
            ranked: numbers.ranked_length * numbers.ranked_length / length,
            times: grids("time", &times.rungs, time_unit),
            clock: clock.map(|(name, weight)| (names.hash(Tag::Rung, name), weight * weight * time_unit)),
        }
    }
}

#[inline(always)]
fn exact_symbol(names: &Names, number: Number) -> u64 {
    match number {
        Number::Integer(n) => names.hash(Tag::Integer, n.to_le_bytes()),
        Number::Float(x) => names.hash(Tag::Float, x.to_le_bytes()),
    }
}

fn exact_meaning(number: Number) -> Meaning {
    Meaning::Exact(Value::Number(number).to_json())
}

/// A number as a symbol of its own, like no other.
pub(super) fn symbol(plan: &Plan, number: Number, leaf: &mut Leaf, glossary: &mut Glossary) {
    leaf.facts.reading = Reading::NumberSymbol;
    leaf.push(glossary.note(exact_symbol(&plan.names, number), || exact_meaning(number)), 1.0);
}

/// `V_number + Σ V_t` for each threshold `t ≤ x`. The walk scales it to unit length.
pub(super) fn thermometer(plan: &Plan, x: f64, thresholds: &[f64], leaf: &mut Leaf, glossary: &mut Glossary) {
    leaf.facts.reading = Reading::Thermometer;
    leaf.push(glossary.note(plan.threshold(None), || Meaning::Other("a number".into())), 1.0);
    for &threshold in thresholds.iter().take_while(|&&threshold| threshold <= x) {
        leaf.push(glossary.note(plan.threshold(Some(threshold)), || Meaning::Other(format!(">= {threshold}"))), 1.0);
    }
}

/// A number on the ladder. `spelling` replaces the value in the exact term, and `knots` are its field's quantiles.
pub(super) fn number(
    plan: &Plan,
    (number, spelling): (Number, Option<&str>),
    knots: &[f64],
    leaf: &mut Leaf,
    glossary: &mut Glossary,
) {
    let (ladders, x) = (&plan.ladders, number.to_f64());
    let level = |value: f64, next: f64| Meaning::Level { value, span: (next - value).abs(), time: false };
    let scale = if knots.is_empty() { 1.0 } else { ladders.ranked };
    dispatch!(plan.level, _ => {
        let mut out = Output::new(glossary);
        // 4 + log(1/16 + |x|) is log(1 + 16|x|), and does not overflow.
        let u = (4.0 + log(0.0625 + x.abs())).copysign(x);
        for grid in &ladders.coarse {
            let value = move |cell: f64| ((exp((cell * grid.width).abs()) - 1.0) / 16.0).copysign(cell);
            out.rung(grid, 0, u, scale, move |cell| level(value(cell), value(cell + 1f64.copysign(cell))));
        }
        let (side, v) = if x == 0.0 { (2, 0.0) } else { (usize::from(x < 0.0), log(x.abs())) };
        for grid in &ladders.fine {
            let value = move |cell: f64| if x == 0.0 { 0.0 } else { exp(cell * grid.width).copysign(x) };
            out.rung(grid, side, v, scale, move |cell| level(value(cell), value(cell + 1.0)));
        }
        match spelling {
            Some(text) => out.add(plan.names.hash(Tag::Spelling, text), ladders.exact * scale, || Meaning::Exact(text.into())),
            None => out.add(exact_symbol(&plan.names, number), ladders.exact * scale, || exact_meaning(number)),
        }
        if !knots.is_empty() {
            let (rank, fade) = (rank(knots, x), fade(knots, x));
            for grid in &ladders.ranks {
                out.rung(grid, 0, rank, fade * fade, move |cell| Meaning::Other(format!("quantile {}", cell * grid.width)));
            }
        }
        out.finish(plan, Reading::Number(x), leaf);
    });
}

/// Far outside the fitted range every value has one rank, so the rank fades and leaves the ladder to tell them apart.
#[inline(always)]
fn fade(knots: &[f64], x: f64) -> f64 {
    let (least, greatest) = (knots[0] / 2.0, knots[knots.len() - 1] / 2.0);
    let excess = (least - x / 2.0).max(x / 2.0 - greatest) / (greatest - least);
    if excess > 0.0 { 1.0 / (1.0 + log(1.0 + excess) / 4.0) } else { 1.0 }
}

/// Where `x` stands among evenly spaced quantiles, from 0 to 1. A value that several share takes their middle.
#[inline(always)]
fn rank(knots: &[f64], x: f64) -> f64 {
    let below = knots.iter().filter(|&&knot| knot < x).count();
    let up_to = knots.iter().filter(|&&knot| knot <= x).count();
    let last = (knots.len() - 1).max(1) as f64;
    match below {
        _ if up_to > below => (below + up_to - 1) as f64 / 2.0 / last,
        0 => 0.0,
        _ if below == knots.len() => 1.0,
        // Halving first keeps the differences finite.
        _ => {
            let (low, high) = (knots[below - 1] / 2.0, knots[below] / 2.0);
            ((below - 1) as f64 + ((x / 2.0 - low) / (high - low)).min(1.0)) / last
        }
    }
}

/// An instant, in seconds and nanoseconds since 1970.
pub(super) fn time(plan: &Plan, (seconds, nanos): (i64, u32), leaf: &mut Leaf, glossary: &mut Glossary) {
    const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
    dispatch!(plan.level, _ => {
        let mut out = Output::new(glossary);
        for grid in &plan.ladders.times {
            let level = move |cell: f64| Meaning::Level { value: cell * grid.width, span: grid.width, time: true };
            out.rung(grid, 0, seconds as f64, 1.0, level);
        }
        let [hours, weekdays, instants] = plan.ladders.clock;
        let hour = seconds.rem_euclid(86_400) / 3600;
        out.add(nth(hours.0, hour as u64), hours.1, || Meaning::Other(format!("hour {hour} UTC")));
        // 1 January 1970 was a Thursday.
        let weekday = (seconds.div_euclid(86_400) + 3).rem_euclid(7);
        out.add(nth(weekdays.0, weekday as u64), weekdays.1, || Meaning::Other(WEEKDAYS[weekday as usize].into()));
        out.add(nth(nth(instants.0, seconds as u64), nanos.into()), instants.1, || {
            Meaning::Exact(jiff::Timestamp::new(seconds, nanos as i32).map(|time| time.to_string()).ok().into())
        });
        out.finish(plan, Reading::Time, leaf);
    });
}
