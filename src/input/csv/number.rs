//! Tells which cells are numbers, and whether a column writes its decimals with a comma.

/// What a column's numbers have before their decimals.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum DecimalMark {
    Point,
    Comma,
    /// The first rows show both marks, or neither in a file with semicolons, which often go with decimal commas.
    Unknown,
}

/// What one cell says about the decimal mark.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Evidence {
    /// `1.5`, `1,234.5` or `1,234,567`.
    Point,
    /// `1,5` or `1.234,5`.
    Comma,
    /// `1,234` or `1.234`.
    Either,
    /// `1,2,3`, beside which `1,2` is a list too.
    List,
    Nothing,
}

pub(super) fn evidence(cell: &[u8]) -> Evidence {
    if !cell.iter().any(|byte| b".,".contains(byte)) {
        return Evidence::Nothing;
    }
    match (is_written_with(cell, b'.', b','), is_written_with(cell, b',', b'.')) {
        (true, true) => Evidence::Either,
        (true, false) => Evidence::Point,
        // Without a comma, `1.234.567` may as well be a version or a phone number.
        (false, true) if cell.contains(&b',') => Evidence::Comma,
        _ if cell.iter().all(|byte| byte.is_ascii_digit() || *byte == b',') => Evidence::List,
        _ => Evidence::Nothing,
    }
}

/// Writes to `json` the number in a cell that has decimal commas. Returns false if the cell holds none.
pub(super) fn with_decimal_point(cell: &[u8], json: &mut Vec<u8>) -> bool {
    let is_number = is_written_with(cell, b',', b'.');
    if is_number {
        json.clear();
        json.extend(cell.iter().filter(|&&byte| byte != b'.').map(|&byte| if byte == b',' { b'.' } else { byte }));
    }
    is_number
}

/// Whether the cell is a number with this decimal mark, and perhaps this mark between thousands.
fn is_written_with(cell: &[u8], decimal: u8, thousands: u8) -> bool {
    let unsigned = cell.trim_prefix(b"-");
    let first_group = digits(unsigned);
    let mut rest = &unsigned[first_group..];
    while (1..=3).contains(&first_group)
        && unsigned[0] != b'0'
        && rest.first() == Some(&thousands)
        && digits(&rest[1..]) == 3
    {
        rest = &rest[4..];
    }
    is_whole_part(&unsigned[..first_group]) && is_tail(rest, decimal)
}

/// A number as JSON writes it.
pub(super) enum JsonNumber {
    Integer(i64),
    Float(f64),
    /// An integer past 63 bits, or minus zero.
    Other,
}

/// Leading zeros and a plus sign are not JSON, and mark a code or a phone number, so such a cell stays a string.
#[inline]
pub(super) fn json_number(cell: &[u8]) -> Option<JsonNumber> {
    const SAFE_DIGITS: usize = 18;
    let unsigned = cell.trim_prefix(b"-");
    let (whole, rest) = unsigned.split_at(digits(unsigned));
    if !is_whole_part(whole) {
        return None;
    }
    if !rest.is_empty() {
        let text = str::from_utf8(cell).ok().filter(|_| is_tail(rest, b'.'))?;
        return text.parse().ok().filter(|value: &f64| value.is_finite()).map(JsonNumber::Float);
    }
    if whole.len() > SAFE_DIGITS || cell == b"-0" {
        return Some(JsonNumber::Other);
    }
    let magnitude = whole.iter().fold(0, |value, digit| 10 * value + i64::from(digit - b'0'));
    Some(JsonNumber::Integer(if cell[0] == b'-' { -magnitude } else { magnitude }))
}

#[inline]
fn digits(text: &[u8]) -> usize {
    text.iter().take_while(|byte| byte.is_ascii_digit()).count()
}

#[inline]
fn is_whole_part(digits: &[u8]) -> bool {
    matches!(digits, [_] | [b'1'..=b'9', ..])
}

/// Whether `text` is what may follow the whole part: decimals, an exponent, both or neither.
fn is_tail(mut text: &[u8], decimal: u8) -> bool {
    if text.first() == Some(&decimal) && digits(&text[1..]) > 0 {
        text = &text[1 + digits(&text[1..])..];
    }
    match text {
        [] => true,
        [b'e' | b'E', b'+' | b'-', exponent @ ..] | [b'e' | b'E', exponent @ ..] => {
            !exponent.is_empty() && digits(exponent) == exponent.len()
        }
        _ => false,
    }
}
