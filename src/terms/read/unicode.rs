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
#[inline(never)]
fn fold_beyond_ascii(text: &str, out: &mut String) {
    // From `copied` to `at`, the text needs no change, and is not yet in `out`.
    let mut copied = 0;
    let mut at = 0;
    while let Some(start) = next_beyond_ascii(text, at) {
        let character;
        (character, at) = character_at(text, start);
        if character.is_folded {
            continue;
        }
        out.push_str(&text[copied..start]);
        if let Some(folded) = character.folded {
            out.push(folded);
        } else {
            // What `out` holds of this word is already folded, and must be folded again from the original.
            let word_start = text[..start].rfind(' ').map_or(0, |space| space + 1);
            let undo = text[word_start..start].chars().count();
            out.truncate(out.char_indices().rev().take(undo).last().map_or(out.len(), |(at, _)| at));
            at = text[start..].find(' ').map_or(text.len(), |space| start + space);
            out.push_str(&fold_fully(&text[word_start..at]));
        }
        copied = at;
    }
    out.push_str(&text[copied..]);
}

/// Where the first byte beyond ASCII is, from `at` on.
#[inline(always)]
fn next_beyond_ascii(text: &str, mut at: usize) -> Option<usize> {
    let bytes = text.as_bytes();
    while bytes.get(at)?.is_ascii() {
        at += match bytes[at..].first_chunk() {
            Some(&eight) => (u64::from_le_bytes(eight) & 0x8080_8080_8080_8080).trailing_zeros() as usize / 8,
            None => 1,
        };
    }
    Some(at)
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
pub(super) struct Character {
    /// The one character that this folds to, whatever comes before it.
    folded: Option<char>,
    /// That is the character itself.
    is_folded: bool,
    /// [`bare_letter`].
    bare: char,
    pub role: Role,
}

/// The characters whose UTF-8 differs only in the last byte.
type Page = [Character; 64];

/// The character beyond ASCII that starts at `start`, and where it ends. The table is filled a page at a time, when
/// first needed.
#[inline(always)]
pub(super) fn character_at(text: &str, start: usize) -> (&'static Character, usize) {
    const PAGE_COUNT: usize = char::MAX as usize / 64 + 1;
    static PAGES: [OnceLock<Box<Page>>; PAGE_COUNT] = [const { OnceLock::new() }; _];
    let byte = |offset: usize| text.as_bytes()[start + offset];
    let low_bits = |offset: usize| usize::from(byte(offset) & 63);
    let (page, width) = match byte(0) {
        ..0xe0 => (low_bits(0), 2),
        0xe0..0xf0 => ((low_bits(0) & 15) << 6 | low_bits(1), 3),
        _ => ((low_bits(0) & 7) << 12 | low_bits(1) << 6 | low_bits(2), 4),
    };
    (&PAGES[page].get_or_init(|| describe_page(page as u32))[low_bits(width - 1)], start + width)
}

fn describe_page(page: u32) -> Box<Page> {
    Box::new(std::array::from_fn(|low| describe(char::from_u32(page << 6 | low as u32).unwrap_or_default())))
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
    let folded = fold_fully(c.encode_utf8(&mut [0; 4])).parse().ok().filter(stands_alone);
    Character { folded, is_folded: folded == Some(c), bare: bare_letter(c), role }
}

/// Drops what separates words, apart from white space, so that `ps-lx350` becomes `pslx350`.
pub(super) fn join<'a>(text: &str, out: &'a mut String) -> &'a str {
    let stays = |&(at, c): &(usize, char)| match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || is_space(c),
        false => character_at(text, at).0.role != Role::Gap || is_space(c),
    };
    out.clear();
    out.extend(text.char_indices().filter(stays).map(|(_, c)| c));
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
    let may_be_accent = |byte: u8| u8::from(byte.wrapping_sub(0xc3) <= 0xcd - 0xc3) | u8::from(byte == 0xe1);
    if text.is_ascii() || text.bytes().fold(0, |any, byte| any | may_be_accent(byte)) == 0 {
        return text;
    }
    out.clear();
    let mut copied = 0;
    while let Some(start) = next_beyond_ascii(text, copied) {
        out.push_str(&text[copied..start]);
        let (character, end) = character_at(text, start);
        match character.bare {
            'æ' => out.push_str("ae"),
            'œ' => out.push_str("oe"),
            'þ' => out.push_str("th"),
            bare if ACCENTS.contains(&bare) && out.ends_with(|last: char| last.is_ascii_lowercase()) => {}
            bare => out.push(bare),
        }
        copied = end;
    }
    out.push_str(&text[copied..]);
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
