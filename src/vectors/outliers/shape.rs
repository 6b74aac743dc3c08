//! What a string looks like, apart from what it says.

use crate::hash::mix;

/// The classes of character that are not punctuation. Each mark of punctuation is a class of its own, after these.
const LOWER: u8 = 0;
const UPPER: u8 = 1;
const DIGIT: u8 = 2;
const NOT_ASCII: u8 = 3;
const CONTROL: u8 = 4;

/// The class of each byte of UTF-8.
const CLASSES: [u8; 256] = {
    let mut classes = [NOT_ASCII; 256];
    let mut next = CONTROL + 1;
    let mut byte = 0;
    while byte < 128 {
        classes[byte] = match byte as u8 {
            b'a'..=b'z' => LOWER,
            b'A'..=b'Z' => UPPER,
            b'0'..=b'9' => DIGIT,
            b' '..=b'~' => {
                next += 1;
                next - 1
            }
            _ => CONTROL,
        };
        byte += 1;
    }
    classes
};

/// The five classes above, the space, and the 32 marks of ASCII punctuation.
pub(super) const CLASS_COUNT: usize = 38;

/// Strings of more bytes than this all count as one layout, since each would have its own.
const LAYOUT_BYTES: usize = 128;

#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    /// A bit for each class of character that the string has.
    pub alphabet: u64,
    /// A hash of the string with each run of letters and digits as one mark, so `10.0.0.1` is like `192.168.7.20`.
    pub layout: u64,
    /// In characters.
    pub length: f64,
}

impl Shape {
    pub fn of(text: &str) -> Self {
        let class = |byte: &u8| CLASSES[usize::from(*byte)];
        let (short, long) = text.as_bytes().split_at(if text.len() > LAYOUT_BYTES { 0 } else { text.len() });
        let mut alphabet = long.iter().fold(0, |alphabet, byte| alphabet | 1 << class(byte));
        let mut layout = u64::from(long.is_empty());
        let mut was_in_word = false;
        for class in short.iter().map(class) {
            alphabet |= 1 << class;
            let in_word = class <= NOT_ASCII;
            let longer = layout.wrapping_mul(67).wrapping_add(class.max(NOT_ASCII).into());
            layout = if in_word && was_in_word { layout } else { longer };
            was_in_word = in_word;
        }
        let length = if alphabet & 1 << NOT_ASCII == 0 { text.len() } else { text.chars().count() };
        Self { alphabet, layout: mix(layout), length: length as f64 }
    }
}

/// The classes of character in an alphabet.
pub(super) fn classes(mut alphabet: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let class = (alphabet != 0).then(|| alphabet.trailing_zeros() as usize)?;
        alphabet &= alphabet - 1;
        Some(class)
    })
}

/// A string's layout for a person to read: `A` for a run of letters, `9` for one of digits and `X` for a mixed one.
/// A long string has none.
pub(super) fn pattern(text: &str) -> Option<String> {
    if text.len() > LAYOUT_BYTES {
        return None;
    }
    let characters: Vec<char> = text.chars().collect();
    let is_word = |c: &char| c.is_ascii_alphanumeric() || !c.is_ascii();
    let mark = |run: &[char]| match run.iter().filter(|c| c.is_ascii_digit()).count() {
        _ if !is_word(&run[0]) => run[0],
        0 => 'A',
        digits if digits == run.len() => '9',
        _ => 'X',
    };
    Some(characters.chunk_by(|a, b| is_word(a) && is_word(b)).map(mark).collect())
}

/// The characters of an alphabet for a person to read, such as `a-z 0-9 . -`.
pub(super) fn spell_alphabet(alphabet: u64) -> String {
    let name = |class: usize| match class as u8 {
        LOWER => "a-z".to_owned(),
        UPPER => "A-Z".to_owned(),
        DIGIT => "0-9".to_owned(),
        NOT_ASCII => "non-ASCII".to_owned(),
        CONTROL => "controls".to_owned(),
        class if class == CLASSES[usize::from(b' ')] => "space".to_owned(),
        class => (0..128u8).filter(|&byte| CLASSES[usize::from(byte)] == class).map(char::from).collect(),
    };
    classes(alphabet).map(name).collect::<Vec<_>>().join(" ")
}
