//! The symbols of numbers and times: points on a ladder of grids, so that near values share terms.
//!
//! Each rung of a ladder is a grid of some width. A value gives the grid points on either side of it, weighted by how
//! near each is. Values that are close share points on every rung, and values that are far apart only on the widest.

use crate::hash::{Names, Tag, nth};
use crate::record::{Number, Value};
use crate::space::pattern::Instant;
use crate::space::{Repeats, Rung, Settings};
use crate::terms::glossary::{Glossary, Meaning};
use crate::terms::masses::{BLOCK, MassList};

/// A grid point with a smaller squared weight is left out, so that rounding never decides whether a term exists.
const NEGLIGIBLE: f32 = 1e-14;
const WEEKDAYS: [&str; 7] = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/// A family of symbols, `nth(base, n)`, with the squared weight that a value gives to it.
#[derive(Clone, Copy)]
struct Family {
    base: u64,
    square: f64,
}

/// A rung, ready for use.
#[derive(Clone, Copy)]
struct Grid {
    points: Family,
    points_per_unit: f64,
}

/// A point of a grid, with the squared weight that some value gives to it.
struct Point {
    number: i64,
    symbol: u64,
    square: f32,
}

impl Grid {
    /// The points on both sides of `x`. Together they have the rung's whole weight, wherever `x` lies between them.
    #[inline(always)]
    fn around(&self, x: f64, scale: f64) -> [Point; 2] {
        let steps = x * self.points_per_unit;
        let below = floor(steps);
        let fraction = steps - below as f64;
        let low = (1.0 - fraction) * (1.0 - fraction);
        let high = fraction * fraction;
        let unit = self.points.square * scale / (low + high);
        let point = |number: i64, share: f64| Point {
            number,
            symbol: nth(self.points.base, number as u64),
            square: (share * unit) as f32,
        };
        [point(below, low), point(below.wrapping_add(1), high)]
    }
}

/// Where the symbols of one value go.
pub(super) struct Output<'a> {
    pub terms: &'a mut MassList,
    pub glossary: &'a mut Glossary,
}

impl Output<'_> {
    #[inline(always)]
    fn add(&mut self, symbol: u64, square: f64, meaning: impl FnOnce() -> Meaning) {
        self.terms.push(self.glossary.note(symbol, meaning), square as f32);
    }

    /// Adds the points on both sides of `x` in each grid, with their squared weights times `scale`. `meaning` is given
    /// the places of a point and of the next.
    #[inline(always)]
    fn add_grids(&mut self, grids: &[Grid], x: f64, scale: f64, meaning: impl Fn(f64, f64) -> Meaning) {
        self.terms.push_block::<BLOCK>(|symbols, squares| {
            let mut len = 0;
            for grid in grids {
                for point in grid.around(x, scale) {
                    // A negligible point is written and then not counted, which takes no branch.
                    symbols[len % BLOCK] = point.symbol;
                    squares[len % BLOCK] = point.square;
                    len += usize::from(point.square > NEGLIGIBLE);
                }
            }
            len
        });
        if self.glossary.is_on() {
            self.note_grids(grids, x, scale, &meaning);
        }
    }

    #[cold]
    fn note_grids(&mut self, grids: &[Grid], x: f64, scale: f64, meaning: &dyn Fn(f64, f64) -> Meaning) {
        for grid in grids {
            for point in grid.around(x, scale).into_iter().filter(|point| point.square > NEGLIGIBLE) {
                let place = |number: f64| number / grid.points_per_unit;
                self.glossary
                    .note(point.symbol, || meaning(place(point.number as f64), place(point.number as f64 + 1.0)));
            }
        }
    }
}

/// `f64::floor` is a call on the oldest processors that a plain build must run on. Adding 1.5·2^52 leaves a double with
/// no bits for a fraction, so its low bits are the nearest integer. Needs `|x| < 2^51`, which is far past any grid.
#[inline(always)]
fn floor(x: f64) -> i64 {
    const SHIFT: f64 = 6_755_399_441_055_744.0;
    let nearest = (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i64;
    nearest.wrapping_sub(i64::from(x + SHIFT - SHIFT > x))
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

/// The meaning of the grid point at `here`, given the value at each place of its grid.
fn level(here: f64, next: f64, value_at: impl Fn(f64) -> f64) -> Meaning {
    let value = value_at(here);
    let span = (value_at(next) - value).abs().max((value_at(2.0 * here - next) - value).abs());
    Meaning::Level { value, span, time: false }
}

pub(in crate::terms) struct Ladders {
    names: Names,
    repeats: Repeats,
    coarse: Vec<Grid>,
    /// The fine rungs have separate points for each sign, and for zero.
    fine_positive: Vec<Grid>,
    fine_negative: Vec<Grid>,
    fine_zero: Vec<Grid>,
    exact_square: f64,
    ranks: Vec<Grid>,
    /// What the ladder's squared weights are multiplied by where ranks stand beside it.
    beside_ranks: f64,
    times: Vec<Grid>,
    hours: Family,
    weekdays: Family,
    instants: Family,
}

impl Ladders {
    pub fn new(settings: &Settings, names: Names) -> Self {
        let Settings { numbers, times, .. } = settings;
        let square = |weight: f64| weight * weight;
        let squares = |rungs: &[Rung]| rungs.iter().map(|rung| square(rung.weight)).sum::<f64>();
        let family = |name: &str, weight: f64, scale: f64| Family {
            base: names.hash(Tag::Rung, name),
            square: square(weight) * scale,
        };
        let grids = |name: &str, rungs: &[Rung], scale: f64| {
            let grid = |(at, rung): (usize, &Rung)| Grid {
                points: family(&format!("{name}/{at}"), rung.weight, scale),
                points_per_unit: 1.0 / rung.width,
            };
            rungs.iter().enumerate().map(grid).collect()
        };

        // These scale the squared weights of a number, and of a time, to add up to its squared length.
        let number_scale =
            square(numbers.length) / (squares(&numbers.coarse) + squares(&numbers.fine) + square(numbers.exact));
        let clock_squares = square(times.hour_of_day) + square(times.day_of_week) + square(times.exact);
        let time_scale = square(times.length) / (squares(&times.rungs) + clock_squares);
        Self {
            names,
            repeats: settings.repeats,
            coarse: grids("coarse", &numbers.coarse, number_scale),
            fine_positive: grids("fine", &numbers.fine, number_scale),
            fine_negative: grids("fine-", &numbers.fine, number_scale),
            fine_zero: grids("fine0", &numbers.fine, number_scale),
            exact_square: square(numbers.exact) * number_scale,
            ranks: grids("rank", &numbers.ranks, 1.0),
            beside_ranks: square(numbers.ranked_length) / square(numbers.length),
            times: grids("time", &times.rungs, time_scale),
            hours: family("hour", times.hour_of_day, time_scale),
            weekdays: family("weekday", times.day_of_week, time_scale),
            instants: family("instant", times.exact, time_scale),
        }
    }

    /// Adds the symbol that a number has to itself.
    #[inline(always)]
    pub(super) fn exact(&self, number: Number, spelling: Option<&str>, square: f64, out: &mut Output<'_>) {
        let symbol = match (spelling, number) {
            (Some(text), _) => self.names.hash(Tag::Spelling, text),
            (None, Number::Integer(n)) => self.names.hash(Tag::Integer, n.to_le_bytes()),
            (None, Number::Float(x)) => self.names.hash(Tag::Float, x.to_le_bytes()),
        };
        out.add(symbol, square, || {
            Meaning::Exact(spelling.map_or_else(|| Value::Number(number).to_json(), Into::into))
        });
    }

    /// Fills `out`, which is empty, with a number on the ladder. `knots` are its field's quantiles, if it has any.
    pub(super) fn number(&self, number: Number, spelling: Option<&str>, knots: &[f64], mut out: Output<'_>) {
        let x = number.to_f64();
        let scale = if knots.is_empty() { 1.0 } else { self.beside_ranks };

        // The coarse scale is sign(x)·log(1 + 16|x|), which passes smoothly through zero. This form cannot overflow.
        let coarse = (4.0 + log(0.0625 + x.abs())).copysign(x);
        let coarse_value = |at: f64| ((exp(at.abs()) - 1.0) / 16.0).copysign(at);
        out.add_grids(&self.coarse, coarse, scale, |here, next| level(here, next, coarse_value));

        // The fine scale is log|x|, so its steps are the same fraction of any number.
        let (grids, fine) = match x {
            0.0 => (&self.fine_zero, 0.0),
            ..0.0 => (&self.fine_negative, log(-x)),
            _ => (&self.fine_positive, log(x)),
        };
        let fine_value = |at: f64| if x == 0.0 { 0.0 } else { exp(at).copysign(x) };
        out.add_grids(grids, fine, scale, |here, next| level(here, next, fine_value));

        self.exact(number, spelling, self.exact_square * scale, &mut out);
        if !knots.is_empty() {
            let fade = fade(knots, x);
            out.add_grids(&self.ranks, rank(knots, x), fade * fade, |here, _| {
                Meaning::Other(format!("quantile {here}"))
            });
        }
        self.squares_to_masses(out);
    }

    /// Fills `out`, which is empty, with a time.
    pub(super) fn time(&self, Instant { seconds, nanos }: Instant, mut out: Output<'_>) {
        let level = |here: f64, next: f64| Meaning::Level { value: here.round(), span: next - here, time: true };
        out.add_grids(&self.times, seconds as f64, 1.0, level);

        let hour = seconds.rem_euclid(86_400) / 3600;
        out.add(nth(self.hours.base, hour as u64), self.hours.square, || Meaning::Other(format!("hour {hour} UTC")));
        // 1 January 1970 was a Thursday.
        let weekday = (seconds.div_euclid(86_400) + 3).rem_euclid(7) as usize;
        out.add(nth(self.weekdays.base, weekday as u64), self.weekdays.square, || {
            Meaning::Other(WEEKDAYS[weekday].into())
        });
        out.add(nth(nth(self.instants.base, seconds as u64), nanos.into()), self.instants.square, || {
            Meaning::Exact(jiff::Timestamp::new(seconds, nanos as i32).map(|time| time.to_string()).ok().into())
        });
        self.squares_to_masses(out);
    }

    #[inline(always)]
    fn squares_to_masses(&self, out: Output<'_>) {
        if self.repeats == Repeats::Sum {
            out.terms.masses_mut().iter_mut().for_each(|square| *square = square.sqrt());
        }
    }
}

/// Far outside the fitted range every value has one rank, so the rank fades and leaves the ladder to tell them apart.
/// Here and in [`rank`], halving first keeps the differences finite.
#[inline(always)]
fn fade(knots: &[f64], x: f64) -> f64 {
    let least = knots[0] / 2.0;
    let greatest = knots[knots.len() - 1] / 2.0;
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
        _ => {
            let low = knots[below - 1] / 2.0;
            let high = knots[below] / 2.0;
            ((below - 1) as f64 + ((x / 2.0 - low) / (high - low)).min(1.0)) / last
        }
    }
}
