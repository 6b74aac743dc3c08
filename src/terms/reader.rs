//! Chooses how each value is read: by its field's kind, or else by what it looks like.

use super::calendar::{self, Instant};
use super::leaf::{Leaf, Meaning, Reading};
use super::plan::Plan;
use super::text::Scratch;
use super::{ladder, unicode};
use crate::hash::Tag;
use crate::record::{Number, Value};
use crate::space::{LeafKind, TimeFormat};

/// All that decides a value's symbols, apart from the value.
#[derive(Clone, Copy, PartialEq, Default)]
pub(super) struct Style {
    /// The field rule that gives the leaf kind, counted from 1.
    pub kind: u32,
    /// The field's quantiles, counted from 1.
    pub knots: u32,
}

impl Style {
    /// For the keys of a `map` field.
    pub const CATEGORY: Self = Self { kind: u32::MAX, knots: 0 };

    #[inline(always)]
    pub fn bits(self) -> u64 {
        u64::from(self.kind) << 16 | u64::from(self.knots)
    }
}

#[derive(Default)]
pub(super) struct Reader {
    pub leaf: Leaf,
    pub scratch: Scratch,
    folded: String,
}

impl Reader {
    /// Puts the symbols of `value` in `leaf`.
    #[inline(always)]
    pub fn read(&mut self, plan: &Plan, style: Style, value: Value<'_>) {
        self.leaf.clear();
        Read { plan, scratch: &mut self.scratch, leaf: &mut self.leaf, style }.value(value, &mut self.folded);
        self.leaf.seal();
    }
}

/// The reading of one value.
struct Read<'a> {
    plan: &'a Plan,
    scratch: &'a mut Scratch,
    leaf: &'a mut Leaf,
    style: Style,
}

impl Read<'_> {
    #[inline(always)]
    fn value(&mut self, value: Value<'_>, folded: &mut String) {
        let kind = self.plan.leaf_kind(self.style);
        let literal = match value {
            Value::String(written) => {
                let text = unicode::fold(written, folded);
                let number = || text.parse::<i128>().ok().and_then(integer).or_else(|| float(text));
                if !kind.is_some_and(|kind| self.by_kind(kind, text, written, number)) {
                    self.string(text);
                    self.leaf.facts.misfit = kind.is_some() && !text.is_empty();
                }
                return;
            }
            Value::Number(number) => {
                if !kind.is_some_and(|kind| self.number_by_kind(kind, number)) {
                    self.number(number, None);
                    self.leaf.facts.misfit = kind.is_some();
                }
                return;
            }
            Value::Null => "null",
            Value::Bool(true) => "true",
            Value::Bool(false) => "false",
            Value::Array { .. } => "[]",
            Value::Object { .. } => "{}",
        };
        let meaning = || Meaning::Exact(value.to_json());
        self.leaf.push(self.scratch.glossary.note(self.plan.names.hash(Tag::Literal, literal), meaning), 1.0);
    }

    fn string(&mut self, text: &str) {
        let strings = &self.plan.settings.strings;
        if let Some((number, spelling)) = strings.read_numbers.then(|| quoted_number(text)).flatten() {
            self.number(number, spelling);
        } else if !strings.split {
            self.scratch.category(self.plan, text, self.leaf);
        } else if !(strings.read_times && self.time(calendar::read(text))) {
            self.scratch.words(self.plan, text, self.leaf);
            if strings.read_times && calendar::is_ambiguous(text) {
                self.leaf.facts.reading = Reading::AmbiguousDate;
            }
        }
    }

    fn number(&mut self, number: Number, spelling: Option<&str>) {
        match self.plan.settings.numbers.ladder {
            true => self.ladder(number, spelling),
            false => ladder::symbol(self.plan, number, self.leaf, &mut self.scratch.glossary),
        }
    }

    fn ladder(&mut self, number: Number, spelling: Option<&str>) {
        let knots = self.plan.knots(self.style);
        ladder::number(self.plan, (number, spelling), knots, self.leaf, &mut self.scratch.glossary);
    }

    fn time(&mut self, instant: Option<Instant>) -> bool {
        instant.map(|instant| ladder::time(self.plan, instant, self.leaf, &mut self.scratch.glossary)).is_some()
    }

    /// A kind that reads text is given the number's shortest spelling.
    fn number_by_kind(&mut self, kind: &LeafKind, number: Number) -> bool {
        let numeric = matches!(
            kind,
            LeafKind::Number
                | LeafKind::Thermometer(_)
                | LeafKind::Time(TimeFormat::EpochSeconds | TimeFormat::EpochMillis)
        );
        let text = if numeric { String::new() } else { number.to_string() };
        self.by_kind(kind, &text, &text, || Some(number))
    }

    /// Returns false if the value does not fit the kind.
    fn by_kind(&mut self, kind: &LeafKind, text: &str, written: &str, number: impl Fn() -> Option<Number>) -> bool {
        let (plan, scratch, leaf) = (self.plan, &mut *self.scratch, &mut *self.leaf);
        let epoch = |units| calendar::from_epoch(number()?.to_f64(), units);
        match kind {
            LeafKind::Text => scratch.words(plan, text, leaf),
            LeafKind::Category => scratch.category(plan, text, leaf),
            LeafKind::OrderedText => scratch.ordered_words(plan, text, leaf),
            LeafKind::Ngrams(size) => scratch.ngrams(plan, text, *size, leaf),
            LeafKind::Letters => scratch.letters(plan, text, leaf),
            LeafKind::Number | LeafKind::Decimal(_) => {
                return number().map(|number| self.ladder(number, None)).is_some();
            }
            LeafKind::Thermometer(thresholds) => {
                let Some(number) = number() else { return false };
                ladder::thermometer(plan, number.to_f64(), thresholds, leaf, &mut scratch.glossary);
            }
            LeafKind::Time(format) => {
                return self.time(match format {
                    TimeFormat::Standard => calendar::read(text),
                    TimeFormat::EpochSeconds => epoch(1.0),
                    TimeFormat::EpochMillis => epoch(1000.0),
                    TimeFormat::EpochMicros => epoch(1e6),
                    TimeFormat::EpochNanos => epoch(1e9),
                    TimeFormat::Pattern(pattern) => {
                        crate::space::pattern::read(pattern, written.trim_ascii(), plan.settings.times.strict_patterns)
                            .map(|i| (i.seconds, i.nanos))
                    }
                });
            }
        }
        true
    }
}

fn integer(n: i128) -> Option<Number> {
    (i64::MIN.into()..=u64::MAX.into()).contains(&n).then_some(Number::Integer(n))
}

fn float(text: &str) -> Option<Number> {
    text.parse().ok().filter(|x: &f64| x.is_finite()).map(Number::from_f64)
}

/// Reads a plain integer of up to 64 bits, or a plain decimal. A decimal whose value would not give its spelling back
/// keeps that spelling.
fn quoted_number(text: &str) -> Option<(Number, Option<&str>)> {
    let digits = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let (whole, rest) = unsigned.split_at(digits(unsigned));
    if whole.is_empty() || whole.len() > 20 || (whole.len() > 1 && whole.starts_with('0')) {
        return None;
    }
    if rest.is_empty() {
        return Some((integer(text.parse().ok()?)?, None));
    }
    let fraction =
        rest.strip_prefix('.').filter(|part| (1..=32).contains(&part.len()) && digits(part) == part.len())?;
    Some((float(text)?, (fraction.ends_with('0') || whole.len() + fraction.len() > 15).then_some(text)))
}
