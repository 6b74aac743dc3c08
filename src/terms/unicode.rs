//! Case folding and word splitting. Every table comes from a pinned crate, because std's change with the compiler.

use std::borrow::Cow;
use std::sync::OnceLock;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};
use icu_casemap::CaseMapperBorrowed;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, WhiteSpace};
use icu_properties::{CodePointMapData, CodePointSetData};

const NFKC: ComposingNormalizerBorrowed<'static> = ComposingNormalizerBorrowed::new_nfkc();

/// Writes `text` to `out` in the form in which words compare, and returns it trimmed. The result is [`fold_fully`]'s.
#[inline]
pub(crate) fn fold<'a>(text: &str, out: &'a mut String) -> &'a str {
    out.clear();
    if text.is_ascii() {
        out.push_str(text);
    } else {
        fold_beyond_ascii(text, out);
    }
    out.make_ascii_lowercase();
    out.trim_matches(|c: char| is_space(c) || c.is_ascii_control())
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

#[derive(Clone, Copy, PartialEq)]
enum Class {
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
    class: Class,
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
    let category = |c| CodePointMapData::<GeneralCategory>::new().get(c);
    let word = GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).union(GeneralCategoryGroup::Mark);
    let class = match c as u32 {
        _ if category(c) == GeneralCategory::OtherSymbol => Class::Sign,
        _ if !word.contains(category(c)) => Class::Gap,
        0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => Class::Ideograph,
        // Thai and Lao, Myanmar, Khmer, and kana.
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff | 0x31f0..=0x31ff => Class::Unspaced,
        _ => Class::Letter,
    };
    // What can compose with an earlier character is a mark, a Hangul vowel or final, or a letter past the first plane.
    let stands_alone = |&folded: &char| {
        [c, folded].iter().all(|&c| !GeneralCategoryGroup::Mark.contains(category(c)))
            && !('\u{1160}'..='\u{11ff}').contains(&folded)
            && (c <= '\u{ffff}' || class != Class::Letter)
    };
    Character { folded: fold_fully(c.encode_utf8(&mut [0; 4])).parse().ok().filter(stands_alone), class }
}

/// Drops what separates words, apart from white space, so that `ps-lx350` becomes `pslx350`.
pub(super) fn join<'a>(text: &str, out: &'a mut String) -> &'a str {
    let stays = |&c: &char| match c.is_ascii() {
        true => c.is_ascii_alphanumeric() || is_space(c),
        false => character(c).class != Class::Gap || is_space(c),
    };
    out.clear();
    out.extend(text.chars().filter(stays));
    out
}

/// Makes each run of white space in folded text one space.
#[inline]
pub(super) fn single_spaced(text: &str) -> Cow<'_, str> {
    // Beyond ASCII, the white space that folding leaves starts with one of these three bytes.
    let odd = |(&a, &b): (&u8, &u8)| (a < b' ') | ((a == b' ') & (b == b' ')) | matches!(a, 0xc2 | 0xe1 | 0xe2);
    match text.as_bytes().iter().zip(text.as_bytes().iter().skip(1)).fold(false, |any, pair| any | odd(pair)) {
        true => text.split(is_space).filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ").into(),
        false => text.into(),
    }
}

fn is_space(c: char) -> bool {
    if c.is_ascii() { matches!(c, '\t'..='\r' | ' ') } else { CodePointSetData::new::<WhiteSpace>().contains(c) }
}

/// The start and end of a word.
pub(super) type Word = [u32; 2];

/// Finds the words of folded text. They are in order unless the text has signs, or a script without spaces.
#[inline]
pub(super) fn split<'a>(level: Level, text: &str, edges: &'a mut Vec<u32>) -> &'a [Word] {
    dispatch!(level, simd => find_edges(simd, text, edges));
    edges.as_chunks().0
}

#[inline(always)]
fn find_edges<S: Simd>(simd: S, text: &str, edges: &mut Vec<u32>) {
    edges.clear();
    // Each change in a block's mask of letters starts or ends a word, so no branch depends on a word's length.
    let (mut in_word, mut spill, mut special, mut hyphens) = (0, 0, false, 0);
    for (first, block) in (0..).step_by(64).zip(text.as_bytes().chunks(64)) {
        let mut padded = [0; 64];
        let bytes = u8x64::from_slice(
            simd,
            if block.len() == 64 {
                block
            } else {
                padded[..block.len()].copy_from_slice(block);
                &padded
            },
        );
        let ascii_letters = (bytes - b'a').simd_lt(26) | (bytes - b'0').simd_lt(10);
        let mut letters = u128::from(ascii_letters.to_bitmask() | spill);
        hyphens += bytes.simd_eq(b'-').to_bitmask().count_ones();
        let mut leads = bytes.simd_ge(0xc0).to_bitmask();
        while leads != 0 {
            let at = leads.trailing_zeros();
            let c = text[(first + at) as usize..].chars().next().unwrap_or(' ');
            let class = character(c).class;
            letters |= u128::from(((1u8 << c.len_utf8()) - 1) * u8::from(class == Class::Letter)) << at;
            special |= !matches!(class, Class::Letter | Class::Gap);
            leads &= leads - 1;
        }
        let mut changes = letters as u64 ^ ((letters as u64) << 1 | in_word);
        (in_word, spill) = (letters as u64 >> 63, (letters >> 64) as u64);
        edges.extend((0..changes.count_ones()).map(|_| {
            let at = changes.trailing_zeros();
            changes &= changes - 1;
            first + at
        }));
    }
    edges.extend((in_word == 1).then_some(text.len() as u32));
    if hyphens >= 4 {
        join_uuids(text, edges);
    }
    if special {
        add_unspaced(text, edges);
    }
}

/// Each sign and each ideograph is a word. In a script without spaces, so is each pair, or a letter that stands alone.
fn add_unspaced(text: &str, edges: &mut Vec<u32>) {
    let unspaced = |class| matches!(class, Class::Unspaced | Class::Ideograph);
    // The start and class of the character before this one, and whether that was the first of its run.
    let (mut previous, mut before, mut alone) = (0, Class::Gap, false);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let (class, at, end) = (character(c).class, at as u32, (at + c.len_utf8()) as u32);
        if unspaced(before) && unspaced(class) {
            edges.extend([previous, end]);
        } else if before == Class::Unspaced && alone {
            edges.extend([previous, at]);
        }
        if matches!(class, Class::Ideograph | Class::Sign) {
            edges.extend([at, end]);
        }
        (previous, alone, before) = (at, !unspaced(before), class);
    }
}

/// Makes one word of each five that spell a UUID.
fn join_uuids(text: &str, edges: &mut Vec<u32>) {
    const EDGES: [u32; 10] = [0, 8, 9, 13, 14, 18, 19, 23, 24, 36];
    let is_uuid = |edges: &[u32]| {
        let hex_and_hyphens = |uuid: &[u8]| {
            uuid.iter().filter(|byte| byte.is_ascii_hexdigit()).count() == 32
                && [8, 13, 18, 23].map(|at| uuid[at]) == [b'-'; 4]
        };
        edges.iter().map(|edge| edge - edges[0]).eq(EDGES)
            && hex_and_hyphens(&text.as_bytes()[edges[0] as usize..][..36])
    };
    let (mut from, mut to) = (0, 0);
    while from < edges.len() {
        let taken = if edges.get(from..from + EDGES.len()).is_some_and(is_uuid) { EDGES.len() } else { 2 };
        (edges[to], edges[to + 1]) = (edges[from], edges[from + taken - 1]);
        (from, to) = (from + taken, to + 2);
    }
    edges.truncate(to);
}

pub(crate) fn word_form(word: &str, _: &crate::space::Settings) -> String {
    fold(word, &mut String::new()).to_owned()
}
