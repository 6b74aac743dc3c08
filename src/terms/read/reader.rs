//! Chooses how each value is read: by its field's kind, or else by what it looks like.

use super::amount::{self, Amount};
use super::calendar;
use super::ladder::Output;
use super::text::TextReader;
use super::unicode::fold;
use crate::hash::Tag;
use crate::record::{Number, Value};
use crate::space::pattern::{self, Instant};
use crate::space::{DecimalMark, LeafKind, TimeFormat};
use crate::terms::glossary::Meaning;
use crate::terms::leaf::{Class, Leaf, Reading, Sort};
use crate::terms::plan::{Plan, Style};
use crate::terms::rules::LeafRule;

/// Whether folded text says only that there is no value.
#[inline]
fn is_blank(text: &str) -> bool {
    matches!(
        text,
        "" | "-"
            | "--"
            | "–"
            | "—"
            | "?"
            | "na"
            | "n/a"
            | "n.a."
            | "#n/a"
            | "<na>"
            | "nan"
            | "nil"
            | "<nil>"
            | "none"
            | "null"
            | "(null)"
            | "<null>"
            | "\\n"
            | "undefined"
    )
}

/// Reads values one at a time, reusing its buffers.
#[derive(Default)]
pub(in crate::terms) struct Reader {
    /// The symbols of the value last read.
    pub leaf: Leaf,
    pub text: TextReader,
    folded: String,
    digits: String,
}

impl Reader {
    #[inline(always)]
    pub fn read(&mut self, plan: &Plan, style: Style, value: Value<'_>) {
        self.leaf.clear();
        let mut maker = Maker { plan, style, leaf: &mut self.leaf, text: &mut self.text };
        match value {
            Value::String(written) => maker.string(written, fold(written, &mut self.folded), &mut self.digits),
            Value::Number(number) => maker.number(number),
            Value::Bool(value) => maker.boolean(value),
            Value::Null => maker.empty("null", value),
            Value::Array { .. } => maker.empty("[]", value),
            Value::Object { .. } => maker.empty("{}", value),
        }
    }
}

/// Makes the leaf of one value. Each of its readings ends by sealing the leaf.
struct Maker<'a> {
    plan: &'a Plan,
    style: Style,
    leaf: &'a mut Leaf,
    text: &'a mut TextReader,
}

impl Maker<'_> {
    fn string(&mut self, written: &str, text: &str, digits: &mut String) {
        let Some(kind) = self.plan.leaf_kind(self.style.leaf) else { return self.string_by_look(text, digits) };
        // A kind for text keeps "NA" a word, but an empty string is blank whatever the kind.
        let is_empty = text.is_empty() && self.plan.settings.blanks.is_some();
        if is_empty || !(self.as_text(kind, text) || self.string_as(kind, written, text, digits)) {
            self.string_by_look(text, digits);
            if !text.is_empty() && self.leaf.facts.reading != Reading::Blank {
                self.note_misfit();
            }
        }
    }

    fn number(&mut self, number: Number) {
        let Some(kind) = self.plan.leaf_kind(self.style.leaf) else {
            return self.amount_by_look(&Amount::bare(number));
        };
        if self.amount_as(kind, &Amount::bare(number)) {
            return;
        }
        // The other kinds read text, and are given the number's shortest spelling.
        let text = number.to_string();
        if !(self.as_text(kind, &text) || self.as_spelled_time(kind, &text, &text)) {
            self.amount_by_look(&Amount::bare(number));
            self.note_misfit();
        }
    }

    /// A wrapper's kind is only a hint, so nothing is said when it does not fit.
    fn note_misfit(&mut self) {
        if matches!(self.style.leaf, LeafRule::Field(_)) {
            self.leaf.facts.sort = Sort::Misfit;
        }
    }

    /// A string with no kind is the first thing that it can be.
    fn string_by_look(&mut self, text: &str, digits: &mut String) {
        let settings = &self.plan.settings;
        let strings = &settings.strings;
        if settings.blanks.is_some() && is_blank(text) {
            let symbol = self.text.word(self.plan, text);
            return self.blank(symbol);
        }
        if strings.read_booleans && matches!(text, "true" | "false") {
            return self.boolean(text == "true");
        }
        let plain = strings.read_numbers.then(|| amount::plain(text)).flatten();
        if plain.is_none()
            && strings.split
            && strings.read_times
            && let Some(instant) = calendar::read(text, settings.times.more_spellings)
        {
            return self.time(instant);
        }
        if let Some(amount) = plain.or_else(|| self.written_amount(text, None, digits)) {
            self.amount_by_look(&amount);
            self.leaf.facts.sort =
                amount.mark.filter(|_| strings.unit > 0.0).map_or(self.leaf.facts.sort, Sort::of_mark);
            return;
        }
        if !strings.split {
            return self.text.category(self.plan, text, self.leaf);
        }
        self.text.words(self.plan, text, self.leaf);
        if strings.read_times && calendar::is_ambiguous(text) {
            self.leaf.seal(Reading::AmbiguousDate);
        }
    }

    /// An amount as people write it, if the settings or a known decimal mark ask for those.
    #[inline]
    fn written_amount<'t>(
        &self,
        text: &'t str,
        mark: Option<DecimalMark>,
        digits: &'t mut String,
    ) -> Option<Amount<'t>> {
        if mark.is_some() || self.plan.settings.strings.unit > 0.0 { amount::written(text, mark, digits) } else { None }
    }

    /// Reads folded text by a kind for text. Returns false for any other kind.
    fn as_text(&mut self, kind: &LeafKind, text: &str) -> bool {
        match kind {
            LeafKind::Text => self.text.words(self.plan, text, self.leaf),
            LeafKind::Category => self.text.category(self.plan, text, self.leaf),
            LeafKind::OrderedText => self.text.ordered_words(self.plan, text, self.leaf),
            LeafKind::Ngrams(size) => self.text.ngrams(self.plan, text, *size, self.leaf),
            LeafKind::Letters => self.text.letters(self.plan, text, self.leaf),
            _ => return false,
        }
        true
    }

    /// Reads a string by a kind for numbers or times. Returns false if it does not fit.
    fn string_as(&mut self, kind: &LeafKind, written: &str, text: &str, digits: &mut String) -> bool {
        if self.as_spelled_time(kind, written, text) {
            return true;
        }
        let amount = match kind {
            LeafKind::Decimal(mark) => self.written_amount(text, Some(*mark), digits),
            // Only reading it as written keeps all the digits of a long integer.
            _ if text.len() > 18 => {
                self.written_amount(text, None, digits).or(amount::any_number(text).map(Amount::bare))
            }
            _ => amount::any_number(text).map(Amount::bare).or_else(|| self.written_amount(text, None, digits)),
        };
        amount.is_some_and(|amount| self.amount_as(kind, &amount))
    }

    /// Returns false unless the kind is a spelling of times, and the text fits it.
    fn as_spelled_time(&mut self, kind: &LeafKind, written: &str, text: &str) -> bool {
        let times = &self.plan.settings.times;
        let instant = match kind {
            LeafKind::Time(TimeFormat::Standard) => calendar::read(text, times.more_spellings),
            LeafKind::Time(TimeFormat::Pattern(format)) => {
                pattern::read(format, written.trim_ascii(), times.strict_patterns)
            }
            _ => None,
        };
        instant.map(|instant| self.time(instant)).is_some()
    }

    /// Returns false unless the kind reads numbers, and this one fits it.
    fn amount_as(&mut self, kind: &LeafKind, amount: &Amount<'_>) -> bool {
        match kind {
            // A number in a wrapper is read just as it would be without one.
            LeafKind::Number if self.style.leaf == LeafRule::WrappedNumber => self.amount_by_look(amount),
            LeafKind::Number | LeafKind::Decimal(_) => self.ladder(amount),
            LeafKind::Thermometer(thresholds) => self.thermometer(amount.number.to_f64(), thresholds),
            LeafKind::Time(format) => {
                let instant = format.units_per_second().and_then(|units| calendar::from_epoch(amount.number, units));
                return instant.map(|instant| self.time(instant)).is_some();
            }
            _ => return false,
        }
        true
    }

    /// A number with no kind.
    fn amount_by_look(&mut self, amount: &Amount<'_>) {
        let numbers = &self.plan.settings.numbers;
        if !numbers.ladder {
            self.plan.ladders.exact(amount.number, None, 1.0, &mut self.output());
            return self.leaf.seal(Reading::NumberSymbol);
        }
        self.ladder(amount);
        if numbers.as_text {
            self.also_as_text(amount);
        }
    }

    /// A whole number from 1,000 up may be a postcode, a phone number or an id, in which a typo leaves most of the digits.
    #[inline(never)]
    fn also_as_text(&mut self, amount: &Amount<'_>) {
        let digits = match (amount.number, amount.spelling) {
            (Number::Integer(n @ 1000..), _) => n.to_string(),
            (_, Some(digits)) if !digits.contains(['-', '.', 'e']) => digits.to_owned(),
            _ => return,
        };
        let reading = self.leaf.facts.reading;
        self.text.words(self.plan, &digits, self.leaf);
        self.leaf.seal(reading);
        self.leaf.facts.class = Class::Text;
    }

    fn ladder(&mut self, amount: &Amount<'_>) {
        let plan = self.plan;
        plan.ladders.number(amount.number, amount.spelling, plan.knots(self.style), self.output());
        if !amount.currency.is_empty() {
            self.unit(amount.currency);
        }
        if !amount.unit.is_empty() && amount.unit != amount.currency {
            self.unit(amount.unit);
        }
        self.leaf.seal(Reading::Number(amount.number.to_f64()));
    }

    #[inline(never)]
    fn unit(&mut self, word: &str) {
        let weight = self.plan.settings.strings.unit;
        if weight > 0.0 {
            self.leaf.push(self.text.word(self.plan, word), self.plan.mass(weight));
        }
    }

    /// `V_number + Σ V_t` for each threshold `t ≤ x`. The walk scales it to unit length.
    fn thermometer(&mut self, x: f64, thresholds: &[f64]) {
        self.push(self.plan.threshold(None), 1.0, || Meaning::Other("a number".into()));
        for &threshold in thresholds.iter().take_while(|&&threshold| threshold <= x) {
            self.push(self.plan.threshold(Some(threshold)), 1.0, || Meaning::Other(format!(">= {threshold}")));
        }
        self.leaf.seal(Reading::Thermometer);
    }

    fn time(&mut self, instant: Instant) {
        self.plan.ladders.time(instant, self.output());
        self.leaf.seal(Reading::Time(instant.seconds));
    }

    fn boolean(&mut self, value: bool) {
        let symbol = self.plan.names.hash(Tag::Literal, if value { "true" } else { "false" });
        self.push(symbol, 1.0, || Meaning::Exact(value.into()));
        self.leaf.seal(Reading::Literal);
    }

    /// `null`, `[]` or `{}`.
    fn empty(&mut self, spelling: &str, value: Value<'_>) {
        let symbol = self.plan.names.hash(Tag::Literal, spelling);
        self.text.glossary.note(symbol, || Meaning::Exact(value.to_json()));
        self.blank(symbol);
    }

    /// A value that says that there is none. `own` is its symbol, which stands alone where the settings have no blanks.
    fn blank(&mut self, own: u64) {
        let Some(weights) = self.plan.settings.blanks else {
            self.leaf.push(own, 1.0);
            return self.leaf.seal(Reading::Literal);
        };
        self.leaf.push(self.plan.names.hash(Tag::Literal, "blank"), self.plan.mass(weights.shared));
        self.leaf.push(own, self.plan.mass(weights.own));
        self.leaf.seal(Reading::Blank);
    }

    fn push(&mut self, symbol: u64, mass: f64, meaning: impl FnOnce() -> Meaning) {
        self.leaf.push(self.text.glossary.note(symbol, meaning), mass);
    }

    fn output(&mut self) -> Output<'_> {
        Output { terms: &mut self.leaf.terms, glossary: &mut self.text.glossary }
    }
}
