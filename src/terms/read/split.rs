//! Finds the words of folded text.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::unicode::{Role, character_at};

/// Longer text is split a piece at a time, so that the list of its words stays small.
const PIECE_BYTES: usize = 1 << 20;

/// Where a word starts and ends in its text, in bytes. Words are two neighbours in a flat list of edges.
pub(super) type Word = [u32; 2];

#[inline(always)]
pub(super) fn spelled<'a>(text: &'a str, &[start, end]: &Word) -> &'a str {
    &text[start as usize..end as usize]
}

/// Cuts text where no word can be, into pieces that have the same words as the whole. Most text is one piece.
#[inline]
pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let bytes = text.as_bytes();
        let is_in_uuid = |at: usize| bytes[at] == b'-' && bytes[at + 1..].iter().take(4).all(u8::is_ascii_hexdigit);
        let is_gap = |&at: &usize| bytes[at].is_ascii() && !bytes[at].is_ascii_alphanumeric() && !is_in_uuid(at);
        let (piece, rest) = text.split_at((PIECE_BYTES..bytes.len()).find(is_gap).unwrap_or(bytes.len()));
        text = rest;
        (!piece.is_empty()).then_some(piece)
    })
}

/// The buffers for finding words.
#[derive(Default)]
pub(super) struct Splitter {
    /// Where each run of letters starts, and where it ends.
    edges: Vec<u32>,
    unspaced: Unspaced,
}

impl Splitter {
    /// The words of `text`. They are in order unless it has signs, or a script without spaces.
    #[inline]
    pub fn split(&mut self, level: Level, text: &str) -> &mut [Word] {
        dispatch!(level, simd => self.find_edges(simd, text));
        self.edges.as_chunks_mut().0
    }

    /// Text is taken 64 bytes at a time, as a mask with a bit for each byte that is part of a letter. Each change in that
    /// mask starts or ends a word, so no branch depends on a word's length.
    #[inline(always)]
    fn find_edges<S: Simd>(&mut self, simd: S, text: &str) {
        self.edges.clear();
        // Whether the last byte of the block before is in a word.
        let mut in_word = 0;
        let mut hyphens = 0;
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
            let mut letters = ((bytes - b'a').simd_lt(26) | (bytes - b'0').simd_lt(10)).to_bitmask();
            hyphens += bytes.simd_eq(b'-').to_bitmask().count_ones();
            let beyond_ascii = bytes.simd_ge(0x80).to_bitmask();
            if beyond_ascii != 0 {
                let leads = bytes.simd_ge(0xc0).to_bitmask();
                letters |= self.letters_among(text, first, leads);
                // The up to three bytes that continue a character are what the byte before them is.
                for _ in 0..3 {
                    letters |= (letters << 1 | in_word) & beyond_ascii & !leads;
                }
            }
            let mut changes = letters ^ (letters << 1 | in_word);
            in_word = letters >> 63;
            self.edges.extend((0..changes.count_ones()).map(|_| {
                let at = changes.trailing_zeros();
                changes &= changes - 1;
                first + at
            }));
        }
        self.edges.extend((in_word == 1).then_some(text.len() as u32));
        if hyphens >= 4 {
            join_uuids(text, &mut self.edges);
        }
        if !self.unspaced.words.is_empty() {
            self.edges.extend_from_slice(self.unspaced.words.as_flattened());
            self.unspaced.clear();
        }
    }

    /// `leads` marks the first byte of each character beyond ASCII in the block at `first`. Returns those of letters, and
    /// takes the words that other characters make.
    #[inline(always)]
    fn letters_among(&mut self, text: &str, first: u32, mut leads: u64) -> u64 {
        let mut letters = 0;
        while leads != 0 {
            let start = first + leads.trailing_zeros();
            let lead = leads.isolate_lowest_one();
            let (character, end) = character_at(text, start as usize);
            match character.role {
                Role::Letter => letters |= lead,
                Role::Gap => {}
                role => self.unspaced.add([start, end as u32], role),
            }
            leads ^= lead;
        }
        letters
    }
}

/// Each sign and each ideograph is a word. In a script without spaces, so is each pair, or a letter that stands alone.
#[derive(Default)]
struct Unspaced {
    words: Vec<Word>,
    /// The last character of such a script.
    previous: Option<Word>,
    /// It is the last of the words, and stops being one if it gets a neighbour.
    stands_alone: bool,
}

impl Unspaced {
    #[inline(always)]
    fn add(&mut self, character: Word, role: Role) {
        let [start, end] = character;
        if role == Role::Sign {
            return self.words.push(character);
        }
        let neighbour = self.previous.replace(character).filter(|&[_, previous_end]| previous_end == start);
        if let Some([pair_start, _]) = neighbour {
            self.words.truncate(self.words.len() - usize::from(self.stands_alone));
            self.words.push([pair_start, end]);
        }
        self.stands_alone = neighbour.is_none() && role == Role::Unspaced;
        if self.stands_alone || role == Role::Ideograph {
            self.words.push(character);
        }
    }

    fn clear(&mut self) {
        self.words.clear();
        self.previous = None;
    }
}

/// Makes one word of each five that spell a UUID.
fn join_uuids(text: &str, edges: &mut Vec<u32>) {
    const EDGES: [u32; 10] = [0, 8, 9, 13, 14, 18, 19, 23, 24, 36];
    let is_uuid = |edges: &[u32; 10]| {
        // Folded text has no capitals. With no early exit, the test runs on whole vectors of bytes.
        let is_hex = |byte: u8| (byte.wrapping_sub(b'0') < 10) | (byte.wrapping_sub(b'a') < 6);
        let hex_and_hyphens = |uuid: &[u8; 36]| {
            uuid.iter().fold(0u8, |count, &byte| count + u8::from(is_hex(byte))) == 32
                && [8, 13, 18, 23].map(|at| uuid[at]) == [b'-'; 4]
        };
        edges[9] - edges[0] == 36
            && edges.map(|edge| edge - edges[0]) == EDGES
            && text.as_bytes()[edges[0] as usize..].first_chunk().is_some_and(hex_and_hyphens)
    };
    let (mut from, mut to) = (0, 0);
    while from < edges.len() {
        let taken = if edges[from..].first_chunk().is_some_and(is_uuid) { EDGES.len() } else { 2 };
        (edges[to], edges[to + 1]) = (edges[from], edges[from + taken - 1]);
        (from, to) = (from + taken, to + 2);
    }
    edges.truncate(to);
}
