//! Case folding and word splitting. Every table comes from a pinned crate, because std's change with the compiler.

use std::sync::OnceLock;

use icu_casemap::CaseMapperBorrowed;
use icu_normalizer::ComposingNormalizerBorrowed;
use icu_properties::props::{DefaultIgnorableCodePoint, GeneralCategory, GeneralCategoryGroup, WhiteSpace};
use icu_properties::{CodePointMapData, CodePointSetData};

const NFKC: ComposingNormalizerBorrowed<'static> = ComposingNormalizerBorrowed::new_nfkc();

/// Writes `text` to `out` in the form in which words compare: NFKC, case-folded, without invisible characters. Returns
/// it trimmed.
#[inline]
pub(crate) fn fold<'a>(text: &str, out: &'a mut String) -> &'a str {
    out.clear();
    if text.is_ascii() {
        out.push_str(text.trim_matches(is_space));
        out.make_ascii_lowercase();
        return out;
    }
    out.extend(NFKC.normalize(text).chars().filter_map(|c| character(c).folded));
    if out.contains(EXPANDS) || !NFKC.is_normalized(out) {
        *out = fold_fully(text);
    }
    out.trim_matches(is_space)
}

fn fold_fully(text: &str) -> String {
    let visible: String = NFKC.normalize(text).chars().filter(|&c| !is_ignorable(c)).collect();
    NFKC.normalize(&CaseMapperBorrowed::new().fold_string(&visible)).into_owned()
}

fn is_ignorable(c: char) -> bool {
    CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c)
}

/// Stands for a character that folds to several, such as ß.
const EXPANDS: char = '\u{ffff}';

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
    folded: Option<char>,
    class: Class,
}

/// Looks a character up in a table that is filled 256 characters at a time, when first needed.
#[inline]
fn character(c: char) -> Character {
    static PAGES: [OnceLock<Box<[Character; 256]>>; 0x1100] = [const { OnceLock::new() }; 0x1100];
    let page = PAGES[c as usize >> 8].get_or_init(|| {
        Box::new(std::array::from_fn(|low| describe(char::from_u32(c as u32 & !0xff | low as u32).unwrap_or(c))))
    });
    page[c as usize & 0xff]
}

fn describe(c: char) -> Character {
    let folded = CaseMapperBorrowed::new().fold_string(c.encode_utf8(&mut [0; 4])).parse().unwrap_or(EXPANDS);
    let category = CodePointMapData::<GeneralCategory>::new().get(c);
    let word = GeneralCategoryGroup::Letter.union(GeneralCategoryGroup::Number).union(GeneralCategoryGroup::Mark);
    let class = match c as u32 {
        _ if category == GeneralCategory::OtherSymbol => Class::Sign,
        _ if !word.contains(category) => Class::Gap,
        0x3005..=0x3007 | 0x3400..=0x9fff | 0xf900..=0xfaff | 0x2_0000..=0x3_ffff => Class::Ideograph,
        // Thai and Lao, Myanmar, Khmer, and kana.
        0xe00..=0xeff | 0x1000..=0x109f | 0x1780..=0x17ff | 0x3040..=0x30ff | 0x31f0..=0x31ff => Class::Unspaced,
        _ => Class::Letter,
    };
    Character { folded: (!is_ignorable(c)).then_some(folded), class }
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

fn is_space(c: char) -> bool {
    if c.is_ascii() { matches!(c, '\t'..='\r' | ' ') } else { CodePointSetData::new::<WhiteSpace>().contains(c) }
}

/// Calls `visit` with the start and end of each word of folded text, in order.
#[inline(always)]
pub(super) fn each_word(text: &str, mut visit: impl FnMut(usize, usize)) {
    let bytes = text.as_bytes();
    let mut uuid_end = 0;
    let mut word = |start: usize, end: usize| {
        if end - start == 8 && start >= uuid_end && starts_with_uuid(&text[start..]) {
            uuid_end = start + UUID.len();
            visit(start, uuid_end);
        } else if start >= uuid_end {
            visit(start, end);
        }
    };
    if !text.is_ascii() {
        return each_unicode_word(text, &mut word);
    }
    // Each change in a block's mask of letters starts or ends a word, so no branch depends on a word's length.
    let mut start = None;
    for (number, block) in bytes.chunks(64).enumerate() {
        let letters = letter_mask(block);
        let mut changes = letters ^ (letters << 1 | u64::from(start.is_some()));
        while changes != 0 {
            let at = 64 * number + changes.trailing_zeros() as usize;
            changes &= changes - 1;
            match start.take() {
                Some(start) => word(start, at),
                None => start = Some(at),
            }
        }
    }
    if let Some(start) = start {
        word(start, bytes.len());
    }
}

/// One bit for each byte of `block` that is a lower-case letter or a digit.
#[inline(always)]
fn letter_mask(block: &[u8]) -> u64 {
    let mut flags = [0u8; 64];
    flags[..block.len()].copy_from_slice(block);
    for byte in &mut flags {
        *byte = u8::from(byte.is_ascii_lowercase() | byte.is_ascii_digit());
    }
    // The multiplication gathers the low bit of each of eight bytes into the top byte.
    let gather = |bytes: &[u8; 8]| u64::from_le_bytes(*bytes).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().enumerate().fold(0, |mask, (at, bytes)| mask | gather(bytes) << (8 * at))
}

fn each_unicode_word(text: &str, word: &mut impl FnMut(usize, usize)) {
    let unspaced = |class| matches!(class, Class::Unspaced | Class::Ideograph);
    // The start of the current run, and the start and class of the character before this one.
    let (mut run, mut previous, mut before) = (0, 0, Class::Gap);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let (class, end) = (character(c).class, at + c.len_utf8());
        if unspaced(before) && unspaced(class) {
            word(previous, end);
        } else if before != class {
            if before == Class::Letter || (before == Class::Unspaced && run == previous) {
                word(run, at);
            }
            run = at;
        }
        if matches!(class, Class::Ideograph | Class::Sign) {
            word(at, end);
        }
        (previous, before) = (at, class);
    }
}

const UUID: &[u8] = b"xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

fn starts_with_uuid(text: &str) -> bool {
    let fits = |(&form, byte): (&u8, u8)| if form == b'-' { byte == form } else { byte.is_ascii_hexdigit() };
    text.as_bytes().get(8) == Some(&b'-')
        && text.len() >= UUID.len()
        && UUID.iter().zip(text.bytes()).all(fits)
        && text[UUID.len()..].chars().next().is_none_or(|c| !is_letter(c))
}

fn is_letter(c: char) -> bool {
    if c.is_ascii() { c.is_ascii_alphanumeric() } else { character(c).class == Class::Letter }
}
