//! Fixed-point weights and sums. Integer addition does not depend on its order, so neither do the bytes of a row.

use crate::space::MAX_DIM;
use crate::terms::Terms;

/// The largest weight of a row is given this many bits.
pub(super) const WEIGHT_BITS: i32 = 20;

/// A term with its own coordinate keeps this much of its weight in its word vector. The coordinate gets √3 times that.
const SHARED: f32 = 0.5;

/// A row's weights as integers.
#[derive(Default)]
pub(super) struct Quantized {
    /// One for each term, and then [`Self::PADDING`] zeros, so that a kernel can read past the end.
    pub weights: Vec<i32>,
    /// The part of each weight that stays with the term's word vector, if some terms have coordinates of their own.
    shared: Vec<f32>,
    /// What a term puts on its own coordinate, for each 1 in the entries of its word vector.
    own_ratio: f64,
    /// The value in a row of one step of its sum.
    pub unit: f64,
    /// No sum of the terms overflows 32 bits, and no sum of squares overflows 64.
    pub narrow: bool,
}

impl Quantized {
    pub const PADDING: usize = 16;

    #[inline(always)]
    pub fn fill(&mut self, terms: Terms<'_>, nonzeros: usize) {
        let mut weights = terms.weights;
        if !terms.own.is_empty() {
            let share = |(weight, &own): (&f32, &u16)| weight * if own == 0 { 1.0 } else { SHARED };
            self.shared.clear();
            self.shared.extend(weights.iter().zip(terms.own).map(share));
            weights = &self.shared;
        }
        let magnitude = |weight: f32| weight.to_bits() & 0x7fff_ffff;
        let largest = weights.iter().fold(0, |largest, &weight| largest.max(magnitude(weight)));
        // A power of two that takes the largest weight to at least 2^19 and under 2^20.
        let power = (WEIGHT_BITS + 126 - (largest >> 23) as i32).clamp(-100, 100);
        let scale = f32::from_bits(((127 + power) as u32) << 23);
        if self.weights.len() < weights.len() + Self::PADDING {
            self.weights.resize(weights.len() + Self::PADDING, 0);
        }
        self.weights[weights.len()..][..Self::PADDING].fill(0);
        let integers = &mut self.weights[..weights.len()];
        integers.iter_mut().zip(weights).for_each(|(integer, weight)| *integer = round(weight * scale));
        // A word vector's entries are ±1 in the sum, so its length there is √nonzeros.
        let length = (nonzeros as f64).sqrt();
        self.own_ratio = (3.0 * nonzeros as f64).sqrt();
        self.unit = 1.0 / (f64::from(scale) * length);
        let spread = nonzeros.max(4) as u64 * if terms.own.is_empty() { 1 } else { 2 };
        let is_narrow = |total: u64| total.saturating_mul(spread) < 1 << 33;
        // Most rows have so few terms that their weights need not be added up.
        self.narrow = is_narrow((integers.len() as u64) << WEIGHT_BITS)
            || is_narrow(integers.iter().map(|integer| u64::from(integer.unsigned_abs())).sum());
    }

    /// What a sum is multiplied by to give the row, given the sum of its squares.
    #[inline(always)]
    pub fn scale(&self, squares: f64, normalize: bool) -> f32 {
        if normalize { inverse(squares.sqrt()) } else { self.unit as f32 }
    }

    /// Adds the terms that have their own coordinates to those, which follow the first `shared`.
    #[inline(always)]
    pub fn add_own<C: Cell>(&self, own: &[u16], shared: usize, sum: &mut [C]) {
        let sum = &mut sum[..MAX_DIM];
        for (own, weights) in own.chunks(Self::PADDING).zip(self.weights.as_chunks::<{ Self::PADDING }>().0) {
            let mut at = [0u16; Self::PADDING];
            let mut values = [0; Self::PADDING];
            match own.first_chunk() {
                Some(whole) => at = *whole,
                None => at[..own.len()].copy_from_slice(own),
            }
            // Any other term adds zero somewhere, which costs less than a branch that no predictor could learn.
            for lane in 0..Self::PADDING {
                values[lane] = round_wide(f64::from(weights[lane]) * self.own_ratio) * i32::from(at[lane] != 0);
                at[lane] = if at[lane] == 0 { lane as u16 } else { at[lane] + (shared - 1) as u16 };
            }
            at.into_iter().zip(values).for_each(|(at, value)| sum[usize::from(at)] += C::from_i32(value));
        }
    }
}

/// Rounds to the nearest integer, ties to even, in a form that every instruction set vectorises: adding 1.5·2^23 leaves a
/// float with no bits for a fraction, so its low bits are the integer. Needs `|x| < 2^22`.
#[inline(always)]
fn round(x: f32) -> i32 {
    const SHIFT: f32 = 12_582_912.0;
    (x + SHIFT).to_bits().wrapping_sub(SHIFT.to_bits()) as i32
}

/// The same for `|x| < 2^31`.
#[inline(always)]
pub(super) fn round_wide(x: f64) -> i32 {
    (x + 6_755_399_441_055_744.0).to_bits() as i32
}

/// A coordinate of a sum.
pub(super) trait Cell: Copy + Default + std::ops::AddAssign {
    fn from_i32(value: i32) -> Self;
    fn to_f32(self) -> f32;
    /// The sum of the squares of `cells`, which for integers is exact before it is rounded.
    fn squares(cells: &[Self]) -> f64;
}

impl Cell for i32 {
    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self as f32
    }

    #[inline(always)]
    fn squares(cells: &[Self]) -> f64 {
        // Two cells to a 64-bit lane is the form that multiplies without widening first.
        let (pairs, last) = cells.as_chunks::<2>();
        let square = |cell: i64| cell.wrapping_mul(cell) as u64;
        let both = |pair: i64| square(i64::from(pair as i32)).wrapping_add(square(pair >> 32));
        let sum = pairs.iter().fold(0u64, |sum, &pair| sum.wrapping_add(both(bytemuck::cast(pair))));
        last.iter().fold(sum, |sum, &cell| sum + square(cell.into())) as f64
    }
}

impl Cell for i64 {
    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value.into()
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self as f32
    }

    #[inline(always)]
    fn squares(cells: &[Self]) -> f64 {
        cells.iter().fold(0u128, |sum, &cell| sum + u128::from(cell.unsigned_abs()).pow(2)) as f64
    }
}

impl Cell for f32 {
    #[inline(always)]
    fn from_i32(value: i32) -> Self {
        value as f32
    }

    #[inline(always)]
    fn to_f32(self) -> f32 {
        self
    }

    /// In a fixed order of eight lanes.
    #[inline(always)]
    fn squares(cells: &[Self]) -> f64 {
        let mut lanes = [0.0; 8];
        for block in cells.chunks(8) {
            lanes.iter_mut().zip(block).for_each(|(lane, &x)| *lane += f64::from(x) * f64::from(x));
        }
        lanes.iter().sum()
    }
}

/// Writes a sum as a row, and leaves the sum at zero.
#[inline(always)]
pub(super) fn drain<C: Cell>(sum: &mut [C], quantized: &Quantized, normalize: bool, row: &mut [f32]) {
    let scale = quantized.scale(C::squares(sum), normalize);
    // A store that crosses a cache line costs double, so the bulk of the row starts at one.
    let (head, bulk) = row.split_at_mut(row.as_ptr().align_offset(64).min(row.len()));
    let (head_sum, bulk_sum) = sum.split_at_mut(head.len());
    for (row, sum) in [(bulk, bulk_sum), (head, head_sum)] {
        row.iter_mut().zip(sum).for_each(|(out, cell)| *out = std::mem::take(cell).to_f32() * scale);
    }
}

fn inverse(length: f64) -> f32 {
    if length > 0.0 { ((1.0 / length) as f32).min(f32::MAX) } else { 0.0 }
}

pub(super) fn length(row: &[f32]) -> f64 {
    f32::squares(row).sqrt()
}

pub(super) fn normalize(row: &mut [f32]) {
    let scale = inverse(length(row));
    row.iter_mut().for_each(|x| *x *= scale);
}
