//! Values as text, in the shortest digits that read back as each `f32`.
//!
//! A dense row is mostly zeros, and its other values are sums of a few weights, which repeat a great deal. So runs of
//! zeros are copied whole, and recent values' digits are remembered. Copies have a fixed size, which is far faster than
//! an exact one, and what they write past their end is overwritten by the next.

use super::values::{BLOCK, nonzero_places, slot};

/// Room for the longest magnitude and its comma.
const WIDTH: usize = 24;
const RECENT_BITS: u32 = 9;
const ZEROS: [[u8; 2]; BLOCK] = [*b"0,"; BLOCK];
/// Nearly every run of zeros is no longer than this.
const SHORT_RUN: usize = 16;

#[derive(Clone, Copy, Default)]
struct Spelled {
    /// The magnitude, as bits.
    bits: u32,
    /// The length of its digits and their comma.
    len: u8,
    text: [u8; WIDTH],
}

pub(super) struct Digits {
    /// What stands for NaN, which in a table is an absent number.
    absent: &'static str,
    recent: Vec<Spelled>,
    line: Vec<u8>,
}

impl Digits {
    pub fn new(absent: &'static str) -> Self {
        Self { absent, recent: vec![Spelled::default(); 1 << RECENT_BITS], line: Vec::new() }
    }

    /// The values with commas between them.
    pub fn join(&mut self, values: &[f32]) -> &[u8] {
        let room = values.len() * (WIDTH + 1) + size_of_val(&ZEROS);
        self.line.resize(room.max(self.line.len()), 0);
        let mut len = 0;
        for block in values.chunks(BLOCK) {
            let mut written = 0;
            for at in nonzero_places(block) {
                len += write_zeros(at - written, &mut self.line[len..]);
                self.line[len] = b'-';
                len += usize::from(block[at] < 0.0);
                let spelled = self.spell(block[at].abs());
                self.line[len..][..WIDTH].copy_from_slice(&spelled.text);
                len += usize::from(spelled.len);
                written = at + 1;
            }
            len += write_zeros(block.len() - written, &mut self.line[len..]);
        }
        &self.line[..len.saturating_sub(1)]
    }

    /// Appends one value, which is not zero.
    pub fn push(&mut self, value: f32, out: &mut Vec<u8>) {
        if value < 0.0 {
            out.push(b'-');
        }
        let spelled = self.spell(value.abs());
        let end = out.len() + usize::from(spelled.len).saturating_sub(1);
        out.extend_from_slice(&spelled.text);
        out.truncate(end);
    }

    #[inline(always)]
    fn spell(&mut self, magnitude: f32) -> Spelled {
        let bits = magnitude.to_bits();
        let recent = &mut self.recent[slot(magnitude, RECENT_BITS)];
        if recent.bits != bits {
            let mut buffer = zmij::Buffer::new();
            let digits = if magnitude.is_nan() { self.absent } else { buffer.format(magnitude) };
            let digits = digits.trim_suffix(".0");
            *recent = Spelled { bits, len: digits.len() as u8 + 1, text: [b','; WIDTH] };
            recent.text[..digits.len()].copy_from_slice(digits.as_bytes());
        }
        *recent
    }
}

/// Writes `count` zeros with their commas, and returns their length.
#[inline(always)]
fn write_zeros(count: usize, out: &mut [u8]) -> usize {
    let zeros = ZEROS.as_flattened();
    out[..2 * SHORT_RUN].copy_from_slice(&zeros[..2 * SHORT_RUN]);
    if count > SHORT_RUN {
        out[..zeros.len()].copy_from_slice(zeros);
    }
    2 * count
}
