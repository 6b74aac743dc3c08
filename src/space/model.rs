//! A space: the settings, and what `fit` learned.

use std::sync::Arc;

use super::{Fitted, Settings};
use crate::record::Path;

#[derive(Clone)]
pub(crate) struct Model {
    pub settings: Settings,
    /// Kept fields are treated as absent, and so are no part of the space.
    pub keep: Vec<Path>,
    /// Shown fields are encoded as any other, and so are no part of it either.
    pub show: Vec<Path>,
    pub fitted: Option<Arc<Fitted>>,
}

impl Model {
    /// How many of a row's coordinates, at its end, belong to single terms.
    pub fn own_coordinates(&self) -> usize {
        self.fitted.as_ref().map_or(0, |fitted| fitted.terms.own_coordinates)
    }
}
