//! Haar-random orthogonal matrices, made when first needed and shared by all threads.
//!
//! The Q of a Gaussian matrix's QR factorisation is a product of Householder reflections of independent Gaussian
//! vectors (Stewart, 1980). Multiplying those out needs no factorisation, and half as many random numbers.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use hashbrown::HashMap;
use ndarray::linalg::general_mat_mul;
use ndarray::{Array2, s};
use rand_chacha::rand_core::Rng;
use rayon::prelude::*;

use crate::hash::{nth, stream};
use crate::message::{Setting, message};
use crate::{Error, Result};

/// The memory that dense matrices may take, in bytes.
pub const MATRIX_BUDGET: usize = 2 << 30;
/// Small matrices take little memory, but this many keys are data and not a schema.
const MAX_MATRICES: usize = 1 << 16;
/// Reflections are applied this many at a time, as two matrix products.
const BLOCK: usize = 64;

pub(super) struct Matrix {
    dim: usize,
    name: u64,
    claimed: AtomicBool,
    entries: OnceLock<Array2<f32>>,
}

impl Matrix {
    /// Row vectors multiply this from the left, and products read it fastest in this layout.
    pub fn transposed(&self) -> &Array2<f32> {
        self.entries.get_or_init(|| generate(self.dim, self.name).t().as_standard_layout().into_owned())
    }

    /// Makes the matrix, unless another thread is doing so.
    fn prepare(&self) {
        if !self.claimed.swap(true, Ordering::Relaxed) {
            self.transposed();
        }
    }
}

pub(super) struct Matrices {
    dim: usize,
    by_name: Mutex<HashMap<u64, Arc<Matrix>>>,
}

impl Matrices {
    pub fn new(dim: usize) -> Self {
        Self { dim, by_name: Mutex::default() }
    }

    /// Reserves the matrices of some distinct steps, without making them yet. If they do not all fit the budget, none
    /// is reserved, so that a record that is refused takes nothing from those after it.
    pub fn reserve_all(&self, names: &[u64]) -> Result<Vec<Arc<Matrix>>> {
        let dim = self.dim;
        let most = (MATRIX_BUDGET / (4 * dim * dim)).min(MAX_MATRICES);
        let mut by_name = self.by_name.lock().unwrap_or_else(PoisonError::into_inner);
        if by_name.len() + names.iter().filter(|&name| !by_name.contains_key(name)).count() > most {
            return Err(Error::limit(message![
                "dense binding needs a matrix for each distinct key, and at ",
                Setting::Dim.with(dim),
                format!(" its memory budget holds {most}; use the default, "),
                Setting::Binding.with("permutation"),
                ", which has no limit, or ",
                Setting::Field.with("PATH=map"),
                " where keys are data",
            ]));
        }
        let new = |name| Arc::new(Matrix { dim, name, claimed: AtomicBool::new(false), entries: OnceLock::new() });
        Ok(names.iter().map(|&name| by_name.entry(name).or_insert_with(|| new(name)).clone()).collect())
    }

    pub fn reserve(&self, name: u64) -> Result<Arc<Matrix>> {
        Ok(self.reserve_all(&[name])?.remove(0))
    }
}

/// Makes the matrices that are missing, sharing the work with the other threads of the caller's pool, if it is in one.
pub(super) fn prepare<'a>(matrices: impl Iterator<Item = &'a Matrix>) {
    let missing: Vec<&Matrix> = matrices.filter(|matrix| !matrix.claimed.load(Ordering::Relaxed)).collect();
    if rayon::current_thread_index().is_some() {
        missing.into_par_iter().for_each(Matrix::prepare);
    }
}

/// `H_0 · H_1 ··· H_(d-1) · D`, where `H_j` reflects coordinates j and on, and D holds the signs of R's diagonal.
fn generate(dim: usize, name: u64) -> Array2<f32> {
    let mut q = Array2::zeros((dim, dim));
    for first in (0..dim).step_by(BLOCK).rev() {
        let (size, count) = (dim - first, BLOCK.min(dim - first));
        let mut normals = Array2::zeros((count, size));
        for (at, mut row) in normals.outer_iter_mut().enumerate() {
            let (normal, sign) = reflection(size - at, nth(name, (first + at) as u64));
            row.slice_mut(s![at..]).assign(&ndarray::aview1(&normal));
            q[[first + at, first + at]] = sign;
        }
        // With unit normals as the rows of V, the block's product is I - WᵀV, where w_j = 2(v_j - Σ_(i<j) (v_i·v_j) w_i).
        let overlaps = normals.dot(&normals.t());
        let mut scaled = &normals * 2.0;
        for at in 1..count {
            let (done, mut rest) = scaled.view_mut().split_at(ndarray::Axis(0), at);
            for (earlier, overlap) in done.outer_iter().zip(overlaps.row(at)) {
                rest.row_mut(0).scaled_add(-2.0 * overlap, &earlier);
            }
        }
        let mut corner = q.slice_mut(s![first.., first..]);
        let projected = normals.dot(&corner);
        general_mat_mul(-1.0, &scaled.t(), &projected, 1.0, &mut corner);
    }
    q
}

/// The unit normal of the reflection that takes a Gaussian vector to the first axis, and the sign it arrives with.
fn reflection(size: usize, name: u64) -> (Vec<f32>, f32) {
    let mut stream = stream(name);
    let mut uniform = || (f64::from(stream.next_u32()) + 0.5) / 2_147_483_648.0 - 1.0;
    let mut x = Vec::with_capacity(size + 1);
    // Marsaglia's polar method.
    while x.len() < size {
        let (u, v) = (uniform(), uniform());
        let square = u * u + v * v;
        if square < 1.0 {
            let scale = (-2.0 * libm::log(square) / square).sqrt();
            x.extend([u * scale, v * scale]);
        }
    }
    x.truncate(size);
    let length = |x: &[f64]| x.iter().map(|x| x * x).sum::<f64>().sqrt();
    x[0] += length(&x).copysign(x[0]);
    let scale = 1.0 / length(&x);
    (x.iter().map(|x| (x * scale) as f32).collect(), -x[0].signum() as f32)
}
