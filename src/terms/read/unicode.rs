//! Folds text into the form in which words compare, and says what each character is.
//!
//! Every table comes from a pinned crate, because std's change with the compiler.

use std::sync::OnceLock;

use fearless_simd::{Level, dispatch};
use icu_casemap::CaseMapperBorrowed;
use icu_normalizer::{ComposingNormalizerBorrowed, DecomposingNormalizerBorrowed};
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, WhiteSpace};
use icu_properties::{CodePointMapData, CodePointSetData};

use crate::space::Settings;

/// The combining marks that Latin letters take.
const ACCENTS: std::ops::RangeInclusive<char> = '\u{300}'..='\u{36f}';
const NFD: DecomposingNormalizerBorrowed<'static> = DecomposingNormalizerBorrowed::new_nfd();
const NFKC: ComposingNormalizerBorrowed<'static> = ComposingNormalizerBorrowed::new_nfkc();

/// `text` in the form in which words compare: [`fold_fully`]'s, trimmed.
#[inline]
pub(crate) fn fold<'a>(text: &str, out: &'a mut String) -> &'a str {
    out.clear();
    if text.is_ascii() {
        out.push_str(text);
    } else {
        fold_beyond_ascii(text, out);
    }
    out.make_ascii_lowercase();
    trim(out)
}

/// Takes white space and control characters off both ends.
#[inline(always)]
fn trim(text: &str) -> &str {
    let is_visible = |byte: Option<&u8>| byte.is_some_and(u8::is_ascii_graphic);
    if is_visible(text.as_bytes().first()) && is_visible(text.as_bytes().last()) {
        return text;
    }
    text.trim_matches(|c: char| is_space(c) || c.is_ascii_control())
}

/// Most characters fold alone, from a table. A word with one that may combine with its neighbours is folded as a whole.
fn fold_beyond_ascii(text: &str, out: &mut String) {
    // From `copied` on, the text that has been passed needs no change, and is not yet in `out`.
    let (mut rest, mut copied) = (text.chars(), 0);
    while let Some(c) = rest.next() {
        if c.is_ascii() {
            while rest.as_str().as_bytes().first_chunk::<8>().is_some_and(|bytes| bytes.is_ascii()) {
                rest = rest.as_str()[8..].chars();
            }
            continue;
        }
        let folded = character(c).folded;
        if folded == Some(c) {
            continue;
        }
        let mut at = text.len() - rest.as_str().len() - c.len_utf8();
        out.push_str(&text[copied..at]);
        if let Some(folded) = folded {
            out.push(folded);
            at += c.len_utf8();
        } else {
            // What `out` holds of this word is already folded, and must be folded again from the original.
            let start = text[..at].rfind(' ').map_or(0, |space| space + 1);
            let undo = text[start..at].chars().count();
            out.truncate(out.char_indices().rev().take(undo).last().map_or(out.len(), |(at, _)| at));
            at += text[at..].find(' ').unwrap_or(text.len() - at);
            out.push_str(&fold_fully(&text[start..at]));
        }
        (rest, copied) = (text[at..].chars(), at);
    }
    out.push_str(&text[copied..]);
}

/// NFKC, then without invisible characters, then case-folded, then NFKC again.
fn fold_fully(text: &str) -> String {
    let ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>();
    let mut visible = NFKC.normalize(text).into_owned();
    visible.retain(|c| !ignorable.contains(c));
    NFKC.normalize(&CaseMapperBorrowed::new().fold_string(&visible)).into_owned()
}

/// The part that a character plays in words.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Separates words.
    Gap,
    /// A letter, digit or mark.
    Letter,
    /// A letter of a script that has no spaces.
    Unspaced,
    /// The same, and a word in itself.
    Ideograph,
    /// An emoji or other sign.
    Sign,
}

#[derive(Clone, Copy)]
struct Character {
    /// The one character that this folds to, whatever comes before it.
    folded: Option<char>,
    /// [`bare_letter`].
    bare: char,
    role: Role,
}

/// Looks a character up in a table that is filled 64 characters at a time, when first needed.
#[inline(always)]
fn character(c: char) -> Character {
    static PAGES: [OnceLock<Box<[Character; 64]>>; 0x1000] = [const { OnceLock::new() }; 0x1000];
    let fill =
        || Box::new(std::array::from_fn(|low| describe(char::from_u32(c as u32 & !63 | low as u32).unwrap_or(c))));
    match PAGES.get(c as usize / 64) {
        Some(page) => page.get_or_init(fill)[c as usize % 64],
        None => describe(c),
    }
}

#[cold]
fn describe(c: char) -> Character {
    let word = GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).union(GeneralCategoryGroup::Mark);
    let role = match c as u32 {
        _ if category(c) == GeneralCategory::OtherSymbol => Role::Sign,
        _ if !word.contains(category(c)) => Role::Gap,
        0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => Role::Ideograph,
        // Thai and Lao, Myanmar, Khmer, and kana.
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff | 0x31f0..=0x31ff => Role::Unspaced,
        _ => Role::Letter,
    };
    // What can compose with an earlier character is a mark, a Hangul vowel or final, or a letter past the first plane.
    let stands_alone = |&folded: &char| {
        [c, folded].iter().all(|&c| !GeneralCategoryGroup::Mark.contains(category(c)))
            && !('\u{1160}'..='\u{11ff}').contains(&folded)
            && (c <= '\u{ffff}' || role != Role::Letter)
    };
    Character {
        folded: fold_fully(c.encode_utf8(&mut [0; 4])).parse().ok().filter(stands_alone),
        bare: bare_letter(c),
        role,
    }
}

/// Drops what separates words, apart from white space, so that `ps-lx350` becomes `pslx350`.
pub(super) fn join<'a>(text: &str, out: &'a mut String) -> &'a str {
    let stays = |&c: &char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || is_space(c),
        false => character(c).role != Role::Gap || is_space(c),
    };
    out.clear();
    out.extend(text.chars().filter(stays));
    out
}

/// Makes each run of white space in folded text one space. `out` is used only if that changes something.
#[inline]
pub(super) fn single_spaced<'a>(level: Level, text: &'a str, out: &'a mut String) -> &'a str {
    if !dispatch!(level, _ => may_have_odd_space(text.as_bytes())) {
        return text;
    }
    out.clear();
    for part in text.split(is_space).filter(|part| !part.is_empty()) {
        out.push_str(part);
        out.push(' ');
    }
    out.pop();
    out
}

/// With no early exit, this test runs on whole vectors of bytes.
#[inline(always)]
fn may_have_odd_space(bytes: &[u8]) -> bool {
    // Beyond ASCII, the white space that folding leaves is U+0085, U+1680, U+2028 and U+2029, each with one of these pairs.
    let is_odd = |(&a, &b): (&u8, &u8)| {
        let is = |first: u8, second: u8| (a == first) & (b == second);
        (a < b' ') | is(b' ', b' ') | is(0xc2, 0x85) | is(0xe1, 0x9a) | ((a == 0x80) & (b & 0xfe == 0xa8))
    };
    let any_odd =
        |firsts: &[u8], seconds: &[u8]| firsts.iter().zip(seconds).fold(false, |any, pair| any | is_odd(pair));
    // The last block overlaps the one before it, so that no bytes are left to be tested one at a time.
    let Some(last) = bytes.last_chunk::<17>() else { return any_odd(bytes, bytes.get(1..).unwrap_or_default()) };
    let whole_blocks = (bytes.len() - 1) / 16 * 16;
    any_odd(&bytes[..whole_blocks], &bytes[1..=whole_blocks]) | any_odd(&last[..16], &last[1..])
}

/// Takes the accents off Latin letters in folded text. A mark on a letter of any other script makes another letter, and
/// stays. `out` is used only if the text may have accents.
#[inline]
pub(super) fn strip_accents<'a>(text: &'a str, out: &'a mut String) -> &'a str {
    // In UTF-8, these bytes start the accented Latin letters and the combining accents.
    if text.is_ascii() || !text.bytes().fold(false, |any, byte| any | matches!(byte, 0xc3..=0xcd | 0xe1)) {
        return text;
    }
    out.clear();
    let mut rest = text;
    while let Some(at) = rest.bytes().position(|byte| !byte.is_ascii()) {
        out.push_str(&rest[..at]);
        let mut characters = rest[at..].chars();
        let c = characters.next().unwrap_or_default();
        match character(c).bare {
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            'þ' => out.push_str("th"),
            bare if ACCENTS.contains(&bare) && out.ends_with(|last: char| last.is_ascii_lowercase()) => {}
            bare => out.push(bare),
        }
        rest = characters.as_str();
    }
    out.push_str(rest);
    out
}

/// The Latin letter that `c` is without its accents or its stroke, or else `c` itself.
fn bare_letter(c: char) -> char {
    if !matches!(c, 'À'..='\u{24f}' | '\u{1e00}'..='\u{1eff}') {
        return c;
    }
    match NFD.normalize(c.encode_utf8(&mut [0; 4])).chars().next().unwrap_or(c) {
        'ø' => 'o',
        'ł' => 'l',
        'đ' | 'ð' => 'd',
        'ħ' => 'h',
        'ı' => 'i',
        'ŧ' => 't',
        base => base,
    }
}

/// A word as it is hashed under these settings.
pub(crate) fn word_form(word: &str, settings: &Settings) -> String {
    let mut folded = String::new();
    let folded = fold(word, &mut folded);
    if settings.strings.strip_accents {
        strip_accents(folded, &mut String::new()).to_owned()
    } else {
        folded.to_owned()
    }
}

#[inline(always)]
pub(super) fn role(c: char) -> Role {
    character(c).role
}

pub(super) fn is_letter(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_lowercase() } else { GeneralCategoryGroup::Letter.contains(category(c)) }
}

pub(super) fn is_currency_sign(c: char) -> bool {
    if c.is_ascii() { c == '$' } else { category(c) == GeneralCategory::CurrencySymbol }
}

fn category(c: char) -> GeneralCategory {
    CodePointMapData::<GeneralCategory>::new().get(c)
}

fn is_space(c: char) -> bool {
    if c.is_ascii() { matches!(c, '\t'..='\r' | ' ') } else { CodePointSetData::new::<WhiteSpace>().contains(c) }
}
