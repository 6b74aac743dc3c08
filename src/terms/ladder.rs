//! The symbols of numbers and times: grid points on a ladder of widths, so that near values share terms.

use fearless_simd::{Simd, dispatch};

use super::leaf::{Glossary, Leaf, Meaning, Reading};
use super::plan::Plan;
use crate::hash::{Names, Tag, nth};
use crate::record::{Number, Value};
use crate::space::{MAX_RUNGS, Repeats, Rung, Settings};

/// A grid point with a smaller squared weight is left out, so that rounding never decides whether a term exists.
const NEGLIGIBLE: f32 = 1e-14;

/// One value for each rung of a ladder. Working on all rungs at once lets the compiler use vector instructions.
type Lanes<T> = [T; MAX_RUNGS];

/// Rungs, ready for use. Unused lanes have no weight.
#[derive(Default)]
struct Ladder {
    /// Names each grid's points: for a positive value, for a negative value, and for zero.
    bases: [Lanes<u64>; 3],
    per_unit: Lanes<f64>,
    /// The squared weights.
    shares: Lanes<f64>,
}

impl Ladder {
    /// Adds the grid points on both sides of each lane's `x`, interpolated linearly and at the rung's length.
    /// `meaning` is given a lane, and the places of a grid point and of the next.
    #[inline(always)]
    fn add<S: Simd>(
        &self,
        simd: S,
        side: usize,
        x: Lanes<f64>,
        scale: f64,
        out: &mut Output<'_>,
        meaning: impl Fn(usize, f64, f64) -> Meaning,
    ) {
        const SHIFT: f64 = 6_755_399_441_055_744.0;
        let (mut cells, mut symbols, mut squares) = (Lanes::default(), [Lanes::default(); 2], [Lanes::default(); 2]);
        for lane in 0..MAX_RUNGS {
            let steps = x[lane] * self.per_unit[lane];
            cells[lane] = steps.floor();
            let above = steps - cells[lane];
            let (low, high) = ((1.0 - above) * (1.0 - above), above * above);
            let unit = self.shares[lane] * scale / (low + high);
            // Adding 1.5 · 2^52 leaves a whole number in the low bits.
            let cell = (cells[lane] + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits());
            (symbols[0][lane], squares[0][lane]) = (nth(self.bases[side][lane], cell), (low * unit) as f32);
            (symbols[1][lane], squares[1][lane]) =
                (nth(self.bases[side][lane], cell.wrapping_add(1)), (high * unit) as f32);
        }
        for (symbols, squares) in symbols.iter().zip(&squares) {
            out.leaf.extend_above(simd, symbols, squares, NEGLIGIBLE);
        }
        if out.glossary.is_on() {
            let (symbols, squares): (&[u64], &[f32]) = (symbols.as_flattened(), squares.as_flattened());
            for (at, &symbol) in symbols.iter().enumerate().filter(|&(at, _)| squares[at] > NEGLIGIBLE) {
                let (lane, cell) = (at % MAX_RUNGS, cells[at % MAX_RUNGS] + (at / MAX_RUNGS) as f64);
                let [here, next] = [cell, cell + 1.0].map(|cell| cell / self.per_unit[lane]);
                out.glossary.note(symbol, || meaning(lane, here, next));
            }
        }
    }
}

/// Takes terms with their squared weights.
struct Output<'a> {
    leaf: &'a mut Leaf,
    glossary: &'a mut Glossary,
}

impl Output<'_> {
    #[inline(always)]
    fn add(&mut self, symbol: u64, square: f64, meaning: impl FnOnce() -> Meaning) {
        self.leaf.push(self.glossary.note(symbol, meaning), square);
    }

    #[inline(always)]
    fn finish(self, plan: &Plan, reading: Reading) {
        if plan.settings.repeats == Repeats::Sum {
            self.leaf.masses.iter_mut().for_each(|square| *square = square.sqrt());
        }
        self.leaf.facts.reading = reading;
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
    /// The coarse rungs, of which there are `coarse`, and then the fine ones.
    numbers: Ladder,
    coarse: usize,
    exact: f64,
    ranks: Ladder,
    /// What the ladder's squares are multiplied by where ranks stand beside it.
    ranked: f64,
    times: Ladder,
    /// The bases and squared weights of the hour of the day, the day of the week and the exact instant.
    clock: [(u64, f64); 3],
}

impl Ladders {
    pub fn new(settings: &Settings, names: &Names) -> Self {
        let (numbers, times) = (&settings.numbers, &settings.times);
        let squares = |rungs: &[Rung]| rungs.iter().map(|Rung { weight, .. }| weight * weight).sum::<f64>();
        let ladder = |parts: &[(&str, &[Rung])], unit: f64| {
            let rungs = parts.iter().flat_map(|&(name, rungs)| rungs.iter().enumerate().map(move |rung| (name, rung)));
            let mut ladder = Ladder::default();
            for (lane, (name, (at, &Rung { width, weight }))) in rungs.enumerate() {
                for (bases, side) in ladder.bases.iter_mut().zip(if name == "fine" { ["", "-", "0"] } else { [""; 3] })
                {
                    bases[lane] = names.hash(Tag::Rung, format!("{name}{side}/{at}"));
                }
                (ladder.per_unit[lane], ladder.shares[lane]) = (1.0 / width, weight * weight * unit);
            }
            ladder
        };
        let (exact, length) = (numbers.exact * numbers.exact, numbers.length * numbers.length);
        let unit = length / (squares(&numbers.coarse) + squares(&numbers.fine) + exact);
        let clock = [("hour", times.hour_of_day), ("weekday", times.day_of_week), ("instant", times.exact)];
        let time_unit =
            times.length * times.length / (squares(&times.rungs) + clock.iter().map(|(_, w)| w * w).sum::<f64>());
        Self {
            numbers: ladder(&[("coarse", &numbers.coarse), ("fine", &numbers.fine)], unit),
            coarse: numbers.coarse.len(),
            exact: exact * unit,
            ranks: ladder(&[("rank", &numbers.ranks)], 1.0),
            ranked: numbers.ranked_length * numbers.ranked_length / length,
            times: ladder(&[("time", &times.rungs)], time_unit),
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
    let scale = if knots.is_empty() { 1.0 } else { ladders.ranked };
    dispatch!(plan.level, simd => {
        let mut out = Output { leaf, glossary };
        // 4 + log(1/16 + |x|) is log(1 + 16|x|), and does not overflow.
        let u = (4.0 + log(0.0625 + x.abs())).copysign(x);
        let (side, v) = if x == 0.0 { (2, 0.0) } else { (usize::from(x < 0.0), log(x.abs())) };
        let value = |lane: usize, at: f64| match lane < ladders.coarse {
            true => ((exp(at.abs()) - 1.0) / 16.0).copysign(at),
            false => if x == 0.0 { 0.0 } else { exp(at).copysign(x) },
        };
        let points = std::array::from_fn(|lane| if lane < ladders.coarse { u } else { v });
        ladders.numbers.add(simd, side, points, scale, &mut out, |lane, here, next| {
            let [before, here, next] = [2.0 * here - next, here, next].map(|at| value(lane, at));
            Meaning::Level { value: here, span: (next - here).abs().max((before - here).abs()), time: false }
        });
        match spelling {
            Some(text) => out.add(plan.names.hash(Tag::Spelling, text), ladders.exact * scale, || Meaning::Exact(text.into())),
            None => out.add(exact_symbol(&plan.names, number), ladders.exact * scale, || exact_meaning(number)),
        }
        if !knots.is_empty() {
            let (rank, fade) = (rank(knots, x), fade(knots, x));
            ladders.ranks.add(simd, 0, [rank; _], fade * fade, &mut out, |_, here, _| Meaning::Other(format!("quantile {here}")));
        }
        out.finish(plan, Reading::Number(x));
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
    dispatch!(plan.level, simd => {
        let mut out = Output { leaf, glossary };
        let level = |_, value: f64, next: f64| Meaning::Level { value: value.round(), span: next - value, time: true };
        plan.ladders.times.add(simd, 0, [seconds as f64; _], 1.0, &mut out, level);
        let [hours, weekdays, instants] = plan.ladders.clock;
        let hour = seconds.rem_euclid(86_400) / 3600;
        out.add(nth(hours.0, hour as u64), hours.1, || Meaning::Other(format!("hour {hour} UTC")));
        // 1 January 1970 was a Thursday.
        let weekday = (seconds.div_euclid(86_400) + 3).rem_euclid(7);
        out.add(nth(weekdays.0, weekday as u64), weekdays.1, || Meaning::Other(WEEKDAYS[weekday as usize].into()));
        out.add(nth(nth(instants.0, seconds as u64), nanos.into()), instants.1, || {
            Meaning::Exact(jiff::Timestamp::new(seconds, nanos as i32).map(|time| time.to_string()).ok().into())
        });
        out.finish(plan, Reading::Time(seconds));
    });
}
