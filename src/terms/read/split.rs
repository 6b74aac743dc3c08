//! Finds the words of folded text.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use super::unicode::{Role, role};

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

/// The words of `text`. They are in order unless it has signs, or a script without spaces. `edges` holds them.
#[inline]
pub(super) fn split<'a>(level: Level, text: &str, edges: &'a mut Vec<u32>) -> &'a mut [Word] {
    dispatch!(level, simd => find_edges(simd, text, edges));
    edges.as_chunks_mut().0
}

/// Text is taken 64 bytes at a time, as a mask with a bit for each byte that is part of a letter. Each change in that mask
/// starts or ends a word, so no branch depends on a word's length.
#[inline(always)]
fn find_edges<S: Simd>(simd: S, text: &str, edges: &mut Vec<u32>) {
    edges.clear();
    // What one block hands to the next: whether its last byte is in a word, and the bits of a letter that it cut in two.
    let mut in_word = 0;
    let mut spill = 0;
    let mut has_unspaced = false;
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
        let ascii_letters = (bytes - b'a').simd_lt(26) | (bytes - b'0').simd_lt(10);
        let mut letters = u128::from(ascii_letters.to_bitmask() | spill);
        hyphens += bytes.simd_eq(b'-').to_bitmask().count_ones();
        // The first byte of each character beyond ASCII.
        let mut leads = bytes.simd_ge(0xc0).to_bitmask();
        while leads != 0 {
            let at = leads.trailing_zeros();
            let c = text[(first + at) as usize..].chars().next().unwrap_or(' ');
            let role = role(c);
            letters |= u128::from(((1u8 << c.len_utf8()) - 1) * u8::from(role == Role::Letter)) << at;
            has_unspaced |= !matches!(role, Role::Letter | Role::Gap);
            leads &= leads - 1;
        }
        let mut changes = letters as u64 ^ ((letters as u64) << 1 | in_word);
        in_word = letters as u64 >> 63;
        spill = (letters >> 64) as u64;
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
    if has_unspaced {
        add_unspaced(text, edges);
    }
}

/// Each sign and each ideograph is a word. In a script without spaces, so is each pair, or a letter that stands alone.
fn add_unspaced(text: &str, edges: &mut Vec<u32>) {
    let unspaced = |role| matches!(role, Role::Unspaced | Role::Ideograph);
    // The start and role of the character before this one, and whether that was the first of its run.
    let (mut previous, mut before, mut alone) = (0, Role::Gap, false);
    for (at, c) in text.char_indices().chain([(text.len(), ' ')]) {
        let (role, at, end) = (role(c), at as u32, (at + c.len_utf8()) as u32);
        if unspaced(before) && unspaced(role) {
            edges.extend([previous, end]);
        } else if before == Role::Unspaced && alone {
            edges.extend([previous, at]);
        }
        if matches!(role, Role::Ideograph | Role::Sign) {
            edges.extend([at, end]);
        }
        (previous, alone, before) = (at, !unspaced(before), role);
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
