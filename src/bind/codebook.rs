//! The word vectors and matrices of a space. Each derives from the seed, the dimension and its own name when it is first
//! needed, so nothing depends on the order in which they are met.

use std::sync::Arc;

use fearless_simd::Level;

use super::dictionary::Dictionary;
use super::haar::Matrices;
use super::words::Words;
use crate::hash::Names;
use crate::space::{Binding, Settings};

/// What all threads share.
pub(crate) struct Codebook {
    pub(super) dim: usize,
    pub(super) words: Words,
    pub(super) binding: Binding,
    pub(super) wide: bool,
    pub(super) matrices: Matrices,
    pub(super) names: Names,
    /// The instruction set. Every level gives the same bytes.
    pub level: Level,
}

impl Codebook {
    /// The last `own_coordinates` of a row belong to single terms, and the algebra works in the rest.
    pub fn new(settings: &Settings, own_coordinates: usize, dictionary: Option<Arc<Dictionary>>, level: Level) -> Self {
        Self {
            dim: settings.dim,
            words: Words::new(settings.dim - own_coordinates, settings.nonzeros, dictionary),
            binding: settings.binding,
            wide: settings.wide,
            matrices: Matrices::new(settings.dim),
            names: Names::new(settings.seed),
            level,
        }
    }
}
