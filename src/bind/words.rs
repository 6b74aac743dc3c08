//! Word vectors: the vector of each symbol, before any binding.

use std::sync::Arc;

use super::dictionary::Dictionary;
use super::hdc::{Bipolar, add_signs};
use super::sum::{Cell, round_wide};
use crate::hash::nth;
use crate::space::Nonzeros;

/// A sparse vector has one entry in each of `nonzeros` equal blocks, so its entries never coincide. Each takes 16 bits
/// of a hash: they place it in its block, and the lowest gives its sign. This describes the four entries of one hash.
#[derive(Clone, Copy, Default)]
pub(super) struct Quad {
    pub starts: [u16; 4],
    /// Zero for an entry past the last.
    pub sizes: [u16; 4],
}

pub(super) struct Words {
    pub dim: usize,
    pub nonzeros: usize,
    /// Empty if vectors are dense.
    pub quads: Vec<Quad>,
    pub dictionary: Option<Arc<Dictionary>>,
}

/// The hash that gives quad `number` of a symbol's entries.
#[inline(always)]
pub(super) fn quad_bits(symbol: u64, number: usize) -> u64 {
    if number == 0 { symbol } else { nth(symbol, number as u64) }
}

impl Words {
    pub fn new(dim: usize, nonzeros: Nonzeros, dictionary: Option<Arc<Dictionary>>) -> Self {
        let Nonzeros::Count(nonzeros) = nonzeros else {
            return Self { dim, nonzeros: dim, quads: Vec::new(), dictionary };
        };
        let mut quads = vec![Quad::default(); nonzeros.div_ceil(4)];
        for entry in 0..nonzeros {
            let (start, end) = (entry * dim / nonzeros, (entry + 1) * dim / nonzeros);
            quads[entry / 4].starts[entry % 4] = start as u16;
            quads[entry / 4].sizes[entry % 4] = u16::try_from(end - start).unwrap_or(u16::MAX);
        }
        Self { dim, nonzeros, quads, dictionary }
    }

    /// Adds `weight` times the symbol's vector, whose length is √nonzeros, to `sum`.
    #[inline(always)]
    pub fn add<C: Cell>(&self, symbol: u64, weight: i32, sum: &mut [C]) {
        if let Some(vector) = self.dictionary.as_ref().and_then(|dictionary| dictionary.get(symbol)) {
            let scale = f64::from(weight) * (self.nonzeros as f64).sqrt();
            for (cell, &x) in sum.iter_mut().zip(vector) {
                *cell += C::from_i32(round_wide(f64::from(x) * scale));
            }
        } else if self.quads.is_empty() {
            add_signs(Bipolar::from_name(self.dim, symbol).words(), weight, sum);
        } else {
            for (number, quad) in self.quads.iter().enumerate() {
                for lane in (0..4).filter(|&lane| quad.sizes[lane] > 0) {
                    let bits = usize::from((quad_bits(symbol, number) >> (16 * lane)) as u16);
                    let at = usize::from(quad.starts[lane]) + ((bits * usize::from(quad.sizes[lane])) >> 16);
                    sum[at] += C::from_i32(if bits & 1 == 1 { -weight } else { weight });
                }
            }
        }
    }
}
