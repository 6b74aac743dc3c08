//! Reads the numbers that strings hold: plain ones, and amounts as people write them, such as `-$1,234.50` or `6.9 kg`.
//!
//! Versions, network addresses, phone numbers and codes with leading zeros are not numbers. Every function takes folded
//! text, and `docs/encoding.md` writes the grammar out.

use super::cursor::Cursor;
use super::units::{is_unit, leading_currency};
use crate::record::Number;
use crate::space::DecimalMark;

/// No amount is longer, apart from a plain integer.
const MAX_BYTES: usize = 64;
/// A double holds any decimal of this many digits.
const EXACT_DIGITS: usize = 15;

/// A number that a string holds.
pub(super) struct Amount<'a> {
    pub number: Number,
    /// Its digits, where the number alone would not tell it from another string.
    pub spelling: Option<&'a str>,
    /// The currency before it, and the unit after it. Either may be empty.
    pub currency: &'a str,
    pub unit: &'a str,
    /// The convention by which its points and commas were read, if it has any.
    pub mark: Option<DecimalMark>,
}

impl<'a> Amount<'a> {
    #[inline(always)]
    pub fn bare(number: Number) -> Self {
        Self { number, spelling: None, currency: "", unit: "", mark: None }
    }
}

/// Whatever Rust reads as an integer or a finite float, `007` and `1e5` too.
pub(super) fn any_number(text: &str) -> Option<Number> {
    integer(text).or_else(|| float(text))
}

fn integer(text: &str) -> Option<Number> {
    text.parse::<i128>().ok().filter(|n| (i64::MIN.into()..=u64::MAX.into()).contains(n)).map(Number::Integer)
}

fn float(text: &str) -> Option<Number> {
    text.parse().ok().filter(|x: &f64| x.is_finite()).map(Number::from_f64)
}

/// A plain integer of up to 64 bits, or a plain decimal. A decimal whose value would not give its spelling back keeps
/// that spelling, so that version 1.10 is not 1.1.
#[inline]
pub(super) fn plain(text: &str) -> Option<Amount<'_>> {
    let mut cursor = Cursor::new(text);
    cursor.take("-");
    let whole = cursor.take_while(u8::is_ascii_digit);
    if !(1..=20).contains(&whole.len()) || has_leading_zero(whole) {
        return None;
    }
    if cursor.is_at_end() {
        return integer(text).map(Amount::bare);
    }
    cursor.expect(".")?;
    let fraction = cursor.take_while(u8::is_ascii_digit);
    if !cursor.is_at_end() || !(1..=32).contains(&fraction.len()) {
        return None;
    }
    let keeps_spelling = fraction.ends_with(b"0") || whole.len() + fraction.len() > EXACT_DIGITS;
    Some(Amount {
        spelling: keeps_spelling.then_some(text),
        mark: Some(DecimalMark::Point),
        ..Amount::bare(float(text)?)
    })
}

fn has_leading_zero(digits: &[u8]) -> bool {
    matches!(digits, [b'0', _, ..])
}

/// An amount. `mark` is the field's decimal mark, if that is known. `digits` is scratch, which the spelling borrows.
#[inline]
pub(super) fn written<'a>(text: &'a str, mark: Option<DecimalMark>, digits: &'a mut String) -> Option<Amount<'a>> {
    // Most strings are ruled out by their first bytes: no currency has four letters.
    if text
        .as_bytes()
        .first_chunk::<4>()
        .is_some_and(|start| start.iter().fold(true, |all, byte| all & byte.is_ascii_lowercase()))
    {
        return None;
    }
    let has_early_digit = text.bytes().take(10).any(|byte| byte.is_ascii_digit());
    if !has_early_digit || (text.len() > MAX_BYTES && !text.bytes().skip(1).all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    let frame = Frame::of(text)?;
    let numeral = Numeral::split(frame.numeral, mark)?;
    // Without decimals, a minus at the end more likely leaves a range open, as in `1950-`.
    if !numeral.is_believable(&frame, mark.is_some()) || (frame.ends_in_minus && numeral.fraction.is_none()) {
        return None;
    }

    digits.clear();
    digits.extend(frame.is_negative.then_some('-'));
    digits.extend(numeral.whole.chars().filter(char::is_ascii_digit));
    if let Some(fraction) = numeral.fraction {
        digits.extend([".", fraction]);
    }
    let is_long = digits.bytes().filter(u8::is_ascii_digit).count() > EXACT_DIGITS;
    digits.push_str(frame.exponent);
    let exact = integer(digits);
    let number = exact.or_else(|| float(digits))?;
    let keeps_spelling = exact.is_none() && is_long && number.to_string() != *digits;
    let spelling = keeps_spelling.then_some(&digits[..]);
    Some(Amount { number, spelling, currency: frame.currency, unit: frame.unit, mark: numeral.mark })
}

/// An amount's parts, before its numeral is understood.
struct Frame<'a> {
    is_negative: bool,
    has_plus: bool,
    is_bracketed: bool,
    ends_in_minus: bool,
    currency: &'a str,
    /// Digits, and the marks and spaces among them.
    numeral: &'a str,
    /// With its `e`.
    exponent: &'a str,
    unit: &'a str,
}

impl<'a> Frame<'a> {
    fn of(text: &'a str) -> Option<Self> {
        // Accountants put a loss in brackets.
        let bracketed = text.strip_circumfix('(', ')');
        let mut rest = bracketed.unwrap_or(text);
        let mut sign = take_sign(&mut rest);
        let currency = take(&mut rest, |rest| leading_currency(rest).unwrap_or(0));
        if !currency.is_empty() {
            rest = rest.trim_prefix(' ');
            sign = sign.or_else(|| take_sign(&mut rest));
        }
        let numeral = take(&mut rest, numeral_len);
        let exponent = take(&mut rest, exponent_len);
        // Ledgers put the minus last.
        let ends_in_minus = rest == "-" && sign.is_none() && exponent.is_empty();
        if ends_in_minus {
            sign = take_sign(&mut rest);
        }
        let spaced_unit = rest.strip_prefix(' ');
        let unit = spaced_unit.unwrap_or(rest);
        let has_two_signs = sign.is_some() && bracketed.is_some();
        if numeral.is_empty() || has_two_signs || !(rest.is_empty() || is_unit(unit, spaced_unit.is_some())) {
            return None;
        }
        let is_bracketed = bracketed.is_some();
        let is_negative = is_bracketed || sign.is_some_and(|sign| sign != '+');
        let has_plus = sign == Some('+');
        Some(Self { is_negative, has_plus, is_bracketed, ends_in_minus, currency, numeral, exponent, unit })
    }

    /// Whether something beside the numeral says that it is an amount.
    fn is_labelled(&self) -> bool {
        !self.currency.is_empty() || !self.unit.is_empty()
    }
}

/// Takes as many bytes from the front of `rest` as `len` says.
fn take<'a>(rest: &mut &'a str, len: impl Fn(&str) -> usize) -> &'a str {
    let (taken, after) = rest.split_at(len(rest));
    *rest = after;
    taken
}

fn take_sign(rest: &mut &str) -> Option<char> {
    let sign = rest.chars().next().filter(|c| matches!(c, '+' | '-' | '−' | '–'))?;
    *rest = &rest[sign.len_utf8()..];
    Some(sign)
}

/// What may come between thousands, beside whichever of the point and the comma is not the decimal mark.
const OTHER_SEPARATORS: [char; 3] = [' ', '\'', '’'];

/// A numeral runs to the last digit before anything that is neither a digit nor a separator.
fn numeral_len(text: &str) -> usize {
    let is_part = |c: char| c.is_ascii_digit() || c == '.' || c == ',' || OTHER_SEPARATORS.contains(&c);
    let run = &text[..text.len() - text.trim_start_matches(is_part).len()];
    run.trim_end_matches(|c: char| !c.is_ascii_digit()).len()
}

fn exponent_len(text: &str) -> usize {
    let mut cursor = Cursor::new(text);
    let exponent = cursor.expect("e").and_then(|()| {
        cursor.one_of(b"+-");
        cursor.digits(1, 3)
    });
    exponent.map_or(0, |_| text.len() - cursor.rest.len())
}

struct Numeral<'a> {
    /// The digits before the decimal mark, with any separators.
    whole: &'a str,
    fraction: Option<&'a str>,
    /// What is between the thousands, and how many groups it makes.
    separator: Option<char>,
    groups: usize,
    mark: Option<DecimalMark>,
}

impl<'a> Numeral<'a> {
    /// Takes a numeral apart at its decimal mark, and checks the sizes of its groups.
    fn split(text: &'a str, mark: Option<DecimalMark>) -> Option<Self> {
        let mark = mark.or_else(|| likely_mark(text));
        let (decimal, thousands) = if mark == Some(DecimalMark::Comma) { (',', '.') } else { ('.', ',') };
        let (whole, fraction) =
            text.split_once(decimal).map_or((text, None), |(whole, fraction)| (whole, Some(fraction)));
        let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
        if !fraction.is_none_or(is_digits) {
            return None;
        }
        let separator = whole.chars().find(|c| !c.is_ascii_digit());
        let Some(between) = separator else { return Some(Self { whole, fraction, separator, groups: 1, mark }) };

        let mut sizes = whole.split(between).map(|group| if is_digits(group) { group.len() } else { 0 });
        let (Some(first), Some(3)) = (sizes.next(), sizes.next_back()) else { return None };
        let is_western = (1..=3).contains(&first) && sizes.clone().all(|size| size == 3);
        let is_indian = between == ',' && (1..=2).contains(&first) && sizes.clone().all(|size| size == 2);
        let is_separator = between == thousands || OTHER_SEPARATORS.contains(&between);
        (is_separator && (is_western || is_indian) && !whole.starts_with('0')).then_some(Self {
            whole,
            fraction,
            separator,
            groups: sizes.count() + 2,
            mark,
        })
    }

    /// Whether it is an amount, and not something else that is written with digits. Where its field `is_numeric`, there
    /// is nothing else that it could be.
    fn is_believable(&self, frame: &Frame<'_>, is_numeric: bool) -> bool {
        if is_numeric {
            return true;
        }
        let is_bare_integer = self.fraction.is_none() && !frame.is_labelled();
        let digits = self.whole.bytes().filter(u8::is_ascii_digit).count();
        let is_code =
            has_leading_zero(self.whole.as_bytes()) || (self.whole.is_empty() && self.mark == Some(DecimalMark::Comma));
        let is_phone_or_address = match self.separator {
            Some('.') => self.groups > 3,
            Some(' ') => frame.has_plus || digits > 8,
            Some(_) => false,
            None => frame.has_plus && digits >= 7,
        };
        // An area code or a footnote.
        let is_aside = frame.is_bracketed && self.separator.is_none();
        // Hexadecimal ids such as 12e345 have no sign or point.
        let has_signed_exponent = frame.exponent.contains(['+', '-']);
        let is_id = !frame.exponent.is_empty() && !has_signed_exponent && (digits > 1 || frame.exponent.len() > 3);
        !is_code && !(is_bare_integer && (is_phone_or_address || is_aside || is_id))
    }
}

/// The convention that a numeral's own points and commas suggest. The last of them is the decimal mark, unless it
/// repeats, or is a lone comma that could be between thousands, as in `8,052`.
fn likely_mark(numeral: &str) -> Option<DecimalMark> {
    let last = numeral.rfind(['.', ','])?;
    let (before, after) = (&numeral[..last], &numeral[last + 1..]);
    let is_comma = numeral[last..].starts_with(',');
    let repeats = before.contains(if is_comma { ',' } else { '.' });
    let could_be_thousands = after.len() == 3 && (1..=3).contains(&before.len()) && !before.starts_with('0');
    let is_grouping = repeats || (is_comma && could_be_thousands);
    Some(if is_comma == is_grouping { DecimalMark::Point } else { DecimalMark::Comma })
}
