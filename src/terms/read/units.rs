//! What may stand beside a number in a string without making it text. Everything here is folded.

use super::unicode::{is_currency_sign, is_letter};

/// Units that may touch their number. Any other letters there more likely make an id or a model's name.
const TOUCHING: &str = "% ‰ ° °c °f k x g kg mg μg ug mcg lb lbs oz m km cm mm μm nm mi ft in yd m2 m3 sqft l ml cl dl \
    gal s ms μs us ns sec min h hr hrs kb mb gb tb kib mib gib ki gi kbps mbps gbps hz khz mhz ghz w kw mw wh kwh mah v mv \
    px pt em rem dpi mph kph km/h m/s rpm bpm pa kpa hpa psi bar mmhg cal kcal";
/// After a space, any word of up to four letters is a unit. So are these longer ones, with an `s` or without.
const LONG: &str = "second minute hour week month year mile inch inche meter metre liter litre pound ounce gram byte \
    degree percent dollar euro";
/// But not these, which make an ordinal, an address, a time or a date.
const NEVER: &str =
    "st nd rd th ave road lane way am pm jan feb mar apr may jun june jul july aug sep sept oct nov dec";
/// Codes that may come before a number or touch it.
const CURRENCIES: &str =
    "usd eur gbp jpy cny chf cad aud nzd inr brl mxn rub krw sek nok dkk pln czk huf try zar sgd hkd";

fn is_in(list: &str, word: &str) -> bool {
    // Most words are nowhere in the list, and a substring search is quicker to say so.
    list.contains(word) && list.split(' ').any(|listed| listed == word)
}

/// The length of the currency that `text` starts with: a sign after at most two letters, as in `us$`, or a code.
pub(super) fn leading_currency(text: &str) -> Option<usize> {
    let letters = text.bytes().take(4).take_while(u8::is_ascii_lowercase).count();
    match text[letters..].chars().next()? {
        next if letters <= 2 && is_currency_sign(next) => Some(letters + next.len_utf8()),
        _ => (letters == 3 && is_in(CURRENCIES, &text[..3])).then_some(3),
    }
}

/// Whether `unit`, which is all that follows a number, is one. `is_spaced` says that a space came between.
pub(super) fn is_unit(unit: &str, is_spaced: bool) -> bool {
    let is_word = |word: &str, most: usize| (1..=most).contains(&word.chars().count()) && word.chars().all(is_letter);
    let is_short = |part: &str| is_word(part.trim_suffix(['2', '3', '.']), 4);
    // Most strings that start with a digit end here, before any list is searched.
    if !unit.starts_with(|c: char| c == '%' || c == '$' || c.is_ascii_lowercase() || !c.is_ascii()) || unit.len() > 16 {
        return false;
    }
    let is_spaced_word = || match unit.split_once('/') {
        Some((above, below)) => is_short(above) && is_short(below),
        None if is_in(NEVER, unit.trim_end_matches('.')) => false,
        None => is_short(unit) || is_in(LONG, unit.trim_suffix('s')),
    };
    (is_spaced && is_spaced_word())
        || leading_currency(unit) == Some(unit.len())
        // Scripts without spaces have units of one or two characters, such as 円.
        || (is_word(unit, 2) && unit.chars().all(|c| c >= '\u{3040}'))
        || (unit.len() <= 4 && is_in(TOUCHING, unit))
}
