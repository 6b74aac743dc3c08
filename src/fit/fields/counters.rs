//! The parts of a field's census: what is kept about its values, its arrays of numbers, and its presence.

use hashbrown::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::record::{Number, Value};
use crate::space::DecimalMark;
use crate::terms::{Reading, Seen, Symbols};

/// The longest array whose positions are measured one by one.
const MAX_MEASURED_LENGTH: usize = 1 << 14;

/// A field's strings and numbers that were examined. Blanks are not among them.
#[derive(Default)]
pub(crate) struct Values {
    pub count: usize,
    /// The hash of each, and the number of the last array of objects in which it was seen.
    distinct: HashMap<u64, usize>,
    /// Those that an earlier element of the same array of objects also had.
    pub repeats_in_array: usize,
    pub numbers: Vec<f64>,
    /// Quoted numbers that must have a decimal comma, those that must have a point, and those that may have either.
    pub with_comma: usize,
    pub with_point: usize,
    pub with_either: usize,
    /// Dates that could be day-first or month-first.
    pub dates: Vec<String>,
    /// Those read as text; those of them without a space; and those of these that are ASCII and hold a digit.
    pub texts: usize,
    pub tokens: usize,
    pub tokens_with_digits: usize,
}

/// A field's arrays that hold only numbers, and are as long as the first such array.
#[derive(Default)]
pub(crate) struct Series {
    pub count: usize,
    /// The numbers in them that are not whole.
    pub fractions: usize,
    pub positions: Vec<Moments>,
}

#[derive(Default, Clone, Copy)]
pub(crate) struct Moments {
    pub sum: f64,
    pub squares: f64,
}

/// The number of records that have something.
#[derive(Default)]
pub(crate) struct Presence {
    pub count: usize,
    last_record: usize,
}

/// How often each of a few names was met.
#[derive(Default)]
pub(crate) struct Counts(Vec<(&'static str, usize)>);

impl Values {
    pub(super) fn add(&mut self, value: Value<'_>, symbols: Symbols<'_>, array_number: usize) {
        let hash = match value {
            Value::String(text) => xxh3_64(text.as_bytes()),
            Value::Number(Number::Integer(integer)) => xxh3_64(&integer.to_le_bytes()),
            Value::Number(number) => number.to_f64().to_bits(),
            _ => return,
        };
        self.count += 1;
        self.repeats_in_array += usize::from(self.distinct.insert(hash, array_number) == Some(array_number));
        match (symbols.mark, value) {
            (Some(_), Value::String(text)) if could_be_thousands(text) => self.with_either += 1,
            (Some(DecimalMark::Comma), _) => self.with_comma += 1,
            (Some(DecimalMark::Point), _) => self.with_point += 1,
            (None, _) => {}
        }
        match (symbols.reading, value) {
            (Reading::Number(number, ..), _) => self.numbers.push(number),
            (Reading::AmbiguousDate, Value::String(text)) => self.dates.push(text.trim().to_owned()),
            (Reading::Words, Value::String(text)) => {
                self.texts += 1;
                if !text.contains(' ') {
                    self.tokens += 1;
                    self.tokens_with_digits += usize::from(text.is_ascii() && text.contains(char::is_numeric));
                }
            }
            _ => {}
        }
    }

    pub fn distinct(&self) -> usize {
        self.distinct.len()
    }

    /// Whether `part` of the values are enough to be typical of the field: nine in ten.
    pub fn is_typical(&self, part: usize) -> bool {
        part > 0 && part * 10 >= self.count * 9
    }
}

/// Whether some values prove a convention, beside those that contradict it and those that fit it or its rival.
/// A few slips do not undo a proof. And if many values could be read either way but one, that one is the slip.
pub(super) fn proves(proofs: usize, contrary: usize, either: usize) -> bool {
    proofs > 20 * contrary && proofs * 20 >= either
}

/// Whether an amount's only point or comma could stand between thousands, as in `8,052` and `1.250 kg`.
fn could_be_thousands(amount: &str) -> bool {
    let mut groups = amount.trim_matches(|c: char| !c.is_ascii_digit()).split(['.', ',']);
    let (Some(before), Some(after), None) = (groups.next(), groups.next(), groups.next()) else { return false };
    before.len() <= 3 && !before.starts_with('0') && after.len() == 3
}

impl Series {
    pub(super) fn add(&mut self, array: Seen<'_>) {
        let elements = || array.record.children(array.node).take(MAX_MEASURED_LENGTH + 1);
        let number = |element| match array.record.value(element) {
            Value::Number(number) => Some(number.to_f64()),
            _ => None,
        };
        let Some(length) = elements().try_fold(0, |length, element| number(element).map(|_| length + 1)) else {
            return;
        };
        if self.count == 0 && length <= MAX_MEASURED_LENGTH {
            self.positions = vec![Moments::default(); length];
        }
        if length != self.positions.len() {
            return;
        }
        self.count += 1;
        for (moments, x) in self.positions.iter_mut().zip(elements().filter_map(number)) {
            self.fractions += usize::from(x.fract() != 0.0);
            moments.sum += x;
            moments.squares += x * x;
        }
    }
}

impl Presence {
    /// Counts record `number`, from 1, and returns whether it is new.
    pub(super) fn note(&mut self, number: usize) -> bool {
        let is_new = self.last_record != number;
        self.last_record = number;
        self.count += usize::from(is_new);
        is_new
    }
}

impl Counts {
    pub(super) fn add(&mut self, name: &'static str) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, count)) => *count += 1,
            None => self.0.push((name, 1)),
        }
    }

    pub fn commonest_first(&self) -> Vec<&'static str> {
        let mut counts = self.0.clone();
        counts.sort_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
        counts.into_iter().map(|(name, _)| name).collect()
    }
}
