//! Kanerva's high-dimensional computing, on bit-packed vectors of ±1.
//!
//! ```
//! use jsonvec::hdc::{Bipolar, Bundle, CleanupMemory};
//!
//! let seed = |name| Bipolar::random(10_000, 0, name);
//! let mut record = Bundle::new(10_000);
//! let mut memory = CleanupMemory::default();
//! for (variable, value) in [("x", "a"), ("y", "b"), ("z", "c")] {
//!     record.add(&seed(variable).bind(&seed(value))?)?;
//!     memory.insert(value, seed(value));
//! }
//! // H = X*A + Y*B + Z*C, so X*H is A plus noise.
//! let nearest = memory.clean_up(&record.release(&seed("x"))?)?;
//! assert_eq!(*nearest[0].0, "a");
//! # Ok::<(), jsonvec::Error>(())
//! ```

use rand_chacha::rand_core::Rng;

use super::sum::Cell;
use crate::Result;
use crate::error::require;
use crate::hash::{Names, Tag, stream};

/// A vector of +1 and -1.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Bipolar {
    dim: usize,
    /// A set bit is -1, so multiplying is exclusive or. Bits past `dim` are clear.
    words: Vec<u64>,
}

fn same_dim(a: usize, b: usize) -> Result<()> {
    require!(a == b, "the vectors have different dimensions, {a} and {b}");
    Ok(())
}

impl Bipolar {
    /// The seed vector of `name`. For a name in lower case it is the `kanerva` preset's vector of that value or letter.
    pub fn random(dim: usize, seed: u64, name: &str) -> Self {
        Self::from_name(dim, Names::new(seed).hash(Tag::Word, name))
    }

    pub(super) fn from_name(dim: usize, name: u64) -> Self {
        let mut words = vec![0; dim.div_ceil(64)];
        stream(name).fill_bytes(bytemuck::cast_slice_mut(&mut words));
        Self::trimmed(dim, words)
    }

    fn trimmed(dim: usize, mut words: Vec<u64>) -> Self {
        if let Some(last) = words.last_mut() {
            *last &= u64::MAX >> (dim.wrapping_neg() % 64);
        }
        Self { dim, words }
    }

    pub(super) fn words(&self) -> &[u64] {
        &self.words
    }

    /// The number of coordinates.
    pub fn dim(&self) -> usize {
        self.dim
    }

    /// The coordinates.
    pub fn iter(&self) -> impl Iterator<Item = i8> + '_ {
        (0..self.dim).map(|at| 1 - 2 * (self.words[at / 64] >> (at % 64) & 1) as i8)
    }

    /// Multiplies coordinatewise: `X*A`.
    pub fn bind(&self, other: &Self) -> Result<Self> {
        same_dim(self.dim, other.dim)?;
        let mut words = self.words.clone();
        multiply(&mut words, &other.words);
        Ok(Self { dim: self.dim, words })
    }

    /// Undoes [`Self::bind`]: `X*(X*A) = A`, because a vector of ±1 is its own inverse.
    pub fn release(&self, key: &Self) -> Result<Self> {
        self.bind(key)
    }

    /// Rotates `steps` times, each moving coordinate i to i + 1: `r(A)`. Negative steps undo it.
    pub fn permute(&self, steps: i64) -> Self {
        let steps = steps.rem_euclid(self.dim.max(1) as i64);
        // The 64 bits from `start`, which read as clear outside the vector.
        let window = |start: i64| {
            let word = |at: i64| u128::from(*usize::try_from(at).ok().and_then(|at| self.words.get(at)).unwrap_or(&0));
            ((word(start.div_euclid(64)) | word(start.div_euclid(64) + 1) << 64) >> start.rem_euclid(64)) as u64
        };
        let starts = (0..self.words.len() as i64).map(|at| 64 * at - steps);
        Self::trimmed(self.dim, starts.map(|start| window(start) | window(start + self.dim as i64)).collect())
    }

    /// The dot product: the dimension for equal vectors, and near 0 for unrelated ones.
    pub fn dot(&self, other: &Self) -> Result<i64> {
        same_dim(self.dim, other.dim)?;
        let differences: i64 = self.words.iter().zip(&other.words).map(|(a, b)| i64::from((a ^ b).count_ones())).sum();
        Ok(self.dim as i64 - 2 * differences)
    }
}

/// A sum of [`Bipolar`] vectors: a superposition, or profile.
#[derive(Debug, Clone, PartialEq)]
pub struct Bundle(Vec<f32>);

impl Bundle {
    /// The empty sum.
    pub fn new(dim: usize) -> Self {
        Self(vec![0.0; dim])
    }

    /// The coordinates.
    pub fn as_slice(&self) -> &[f32] {
        &self.0
    }

    /// Adds a vector coordinatewise. Sums are exact up to 2^24 vectors.
    pub fn add(&mut self, vector: &Bipolar) -> Result<()> {
        same_dim(self.0.len(), vector.dim)?;
        add_signs(&vector.words, 1, &mut self.0);
        Ok(())
    }

    /// Multiplies by `key`, which leaves what was bound to it, plus noise.
    pub fn release(&self, key: &Bipolar) -> Result<Self> {
        same_dim(self.0.len(), key.dim)?;
        Ok(Self(self.0.iter().zip(key.iter()).map(|(x, sign)| x * f32::from(sign)).collect()))
    }

    /// The cosine of the angle to `vector`, or 0 for an empty sum.
    pub fn cosine(&self, vector: &Bipolar) -> Result<f64> {
        let dot: f64 = self.release(vector)?.0.into_iter().map(f64::from).sum();
        Ok(if dot == 0.0 { 0.0 } else { dot / (f32::squares(&self.0) * vector.dim as f64).sqrt() })
    }

    /// The sign of each coordinate, with +1 for a tie.
    pub fn majority(&self) -> Bipolar {
        let pack = |xs: &[f32]| xs.iter().rev().fold(0, |word, &x| word << 1 | u64::from(x < 0.0));
        Bipolar { dim: self.0.len(), words: self.0.chunks(64).map(pack).collect() }
    }
}

/// Takes a row of the `kanerva` preset.
impl From<Vec<f32>> for Bundle {
    fn from(row: Vec<f32>) -> Self {
        Self(row)
    }
}

/// An associative memory, which finds the stored vectors nearest to a noisy one.
#[derive(Debug, Clone)]
pub struct CleanupMemory<Provenance>(Vec<(Provenance, Bipolar)>);

impl<Provenance> Default for CleanupMemory<Provenance> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<Provenance> CleanupMemory<Provenance> {
    /// Stores a vector.
    pub fn insert(&mut self, label: Provenance, vector: Bipolar) {
        self.0.push((label, vector));
    }

    /// Every stored label with its cosine to `noisy`, nearest first.
    pub fn clean_up(&self, noisy: &Bundle) -> Result<Vec<(&Provenance, f64)>> {
        let scored = self.0.iter().map(|(label, vector)| Ok((label, noisy.cosine(vector)?)));
        let mut scored = scored.collect::<Result<Vec<_>>>()?;
        scored.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(scored)
    }
}

#[inline(always)]
pub(super) fn multiply(words: &mut [u64], by: &[u64]) {
    words.iter_mut().zip(by).for_each(|(a, b)| *a ^= b);
}

/// Adds `weight` times a packed vector to `sum`.
#[inline(always)]
pub(super) fn add_signs<C: Cell>(words: &[u64], weight: i32, sum: &mut [C]) {
    let (plus, minus) = (C::from_i32(weight), C::from_i32(-weight));
    let halves: &[u32] = bytemuck::cast_slice(words);
    let (blocks, rest) = sum.as_chunks_mut::<32>();
    let add = |cells: &mut [C], bits: u32| {
        for (at, cell) in cells.iter_mut().enumerate() {
            *cell += if bits & 1 << at == 0 { plus } else { minus };
        }
    };
    for (cells, &bits) in blocks.iter_mut().zip(halves) {
        add(cells, bits);
    }
    add(rest, halves.get(blocks.len()).copied().unwrap_or(0));
}
