//! The one cosine that search and dedup report.
//!
//! The product of two `f32` values is exact in `f64`, so a fused and an unfused multiply-add agree, and no sum can
//! overflow or underflow. The order of the additions is fixed. A score thus depends only on its two vectors.

use fearless_simd::{f32x16, f64x8, prelude::*};

/// The dot product of two vectors of one length.
#[inline(always)]
pub fn dot<S: Simd>(simd: S, a: &[f32], b: &[f32]) -> f64 {
    let (a, a_tail) = a.as_chunks::<32>();
    let (b, b_tail) = b.as_chunks::<32>();
    let mut sums = [f64x8::splat(simd, 0.0); 4];
    for (a, b) in a.iter().zip(b) {
        for half in 0..2 {
            let (a_low, a_high) = f32x16::from_slice(simd, &a[16 * half..][..16]).widen();
            let (b_low, b_high) = f32x16::from_slice(simd, &b[16 * half..][..16]).widen();
            sums[2 * half] = a_low.mul_add(b_low, sums[2 * half]);
            sums[2 * half + 1] = a_high.mul_add(b_high, sums[2 * half + 1]);
        }
    }
    let lanes = ((sums[0] + sums[1]) + (sums[2] + sums[3])).to_array();
    a_tail.iter().zip(b_tail).fold(lanes.iter().sum(), |sum, (&a, &b)| sum + f64::from(a) * f64::from(b))
}

/// A vector with its squared length.
#[derive(Clone, Copy)]
pub struct Vector<'a> {
    pub values: &'a [f32],
    /// Zero if the vector has no direction: it is all zeros, or holds a NaN or an infinity.
    pub square: f64,
}

impl<'a> Vector<'a> {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, values: &'a [f32]) -> Self {
        let square = dot(simd, values, values);
        Self { values, square: if square.is_finite() { square } else { 0.0 } }
    }

    #[inline(always)]
    pub fn cosine<S: Simd>(self, simd: S, other: Vector) -> f32 {
        cosine_of(dot(simd, self.values, other.values), self.square * other.square)
    }
}

/// `a·b / sqrt(a·a × b·b)`: exactly 1 for equal vectors, since `sqrt(x × x) = x` in binary floating point.
#[inline(always)]
pub fn cosine_of(dot: f64, squares: f64) -> f32 {
    // Adding zero turns -0 into 0, so that equal scores have equal bits.
    if squares == 0.0 { 0.0 } else { (dot / squares.sqrt()) as f32 + 0.0 }
}
