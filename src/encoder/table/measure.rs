//! The numbers that can be measured at a value: itself, its length, and how common it is.

use crate::hash::mix;
use crate::record::Value;
use crate::space::fitted::columns::Columns;
use crate::space::{TermWeights, term_id};
use crate::terms::{Observer, PathId, Paths, Reading, Seen, Symbols, Terms};

/// What is measured.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Measure {
    Number,
    /// A number at this position of its array.
    NumberAt(u8),
    /// In seconds since 1970.
    Time,
    Characters,
    /// The share of the fitted records that had this very string.
    Frequency,
    /// The length of an array.
    Elements,
    /// The coordinate of a `vector` field that has this symbol.
    Coordinate(u64),
}

#[derive(Clone, Copy)]
pub(crate) struct Measurement<'a> {
    pub paths: &'a Paths,
    pub field: PathId,
    pub measure: Measure,
    pub value: f64,
}

impl Measurement<'_> {
    /// Names the field and the measure in a model. It has 52 bits, so that any reader of JSON keeps it exact.
    #[inline(always)]
    pub fn series(&self) -> u64 {
        let code = match self.measure {
            Measure::Number => 0,
            Measure::Time => 1,
            Measure::Characters => 2,
            Measure::Frequency => 3,
            Measure::Elements => 4,
            Measure::NumberAt(position) => 256 + u64::from(position),
            Measure::Coordinate(symbol) => symbol >> 12,
        };
        (self.paths[self.field].hash >> 12) ^ code
    }
}

/// Takes measurements.
pub(crate) trait Gauge {
    fn take(&mut self, measurement: Measurement<'_>);
}

/// Measures each value of a walk, for a gauge.
pub(crate) struct Measurer<'a, G> {
    pub gauge: &'a mut G,
    pub frequencies: &'a TermWeights,
}

impl<G: Gauge> Measurer<'_, G> {
    #[inline(always)]
    fn give(&mut self, seen: &Seen<'_>, measure: Measure, value: f64) {
        self.gauge.take(Measurement { paths: seen.paths, field: seen.site.field, measure, value });
    }
}

impl<G: Gauge> Observer for Measurer<'_, G> {
    #[inline]
    fn container(&mut self, seen: Seen<'_>) {
        if let Value::Array { .. } = seen.value() {
            self.give(&seen, Measure::Elements, seen.record.children(seen.node).count() as f64);
        }
    }

    #[inline]
    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        match (symbols.reading, seen.value()) {
            (Reading::Number(x), _) => {
                self.give(&seen, Measure::Number, x);
                if let Some(position) = seen.site.position.and_then(|position| position.try_into().ok()) {
                    self.give(&seen, Measure::NumberAt(position), x);
                }
            }
            (Reading::Time(seconds), _) => self.give(&seen, Measure::Time, seconds as f64),
            (_, Value::Array { .. }) => self.give(&seen, Measure::Elements, 0.0),
            (reading, Value::String(text)) if reading.is_text() => {
                self.give(&seen, Measure::Characters, text.trim_ascii().chars().count() as f64);
                let frequency = self.frequencies.get(string_id(&seen, &symbols)).weight() / Columns::FREQUENCY_SCALE;
                self.give(&seen, Measure::Frequency, frequency.into());
            }
            _ => {}
        }
    }
}

/// Names a whole string at its field. Strings with the same symbols are the same.
#[inline(always)]
pub(crate) fn string_id(seen: &Seen<'_>, symbols: &Symbols<'_>) -> u64 {
    let sum = symbols.symbols.iter().fold(0u64, |sum, &symbol| sum.wrapping_add(symbol));
    term_id(seen.paths[seen.site.field].hash, mix(sum))
}

/// The walk shows no observer the coordinates of a `vector` field, so they are measured from its terms.
#[inline(always)]
pub(crate) fn measure_coordinates(terms: Terms<'_>, gauge: &mut impl Gauge) {
    for run in terms.runs.iter().filter(|run| run.linear) {
        for at in run.range() {
            let measure = Measure::Coordinate(terms.symbols[at]);
            gauge.take(Measurement { paths: terms.paths, field: run.path, measure, value: terms.weights[at].into() });
        }
    }
}
