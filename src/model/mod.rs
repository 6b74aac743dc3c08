//! A space: the settings, and what `fit` learned.

mod counts;
mod quantiles;
mod saved;
mod table;
mod weights;

use std::sync::Arc;

pub(crate) use counts::{Count, Counter};
pub(crate) use quantiles::{Series, knots};
pub use saved::ENCODING_VERSION;
pub(crate) use saved::{RowsFile, Saved, Written};
use serde::{Deserialize, Serialize};
pub(crate) use table::{Entry, Table, term_id};
pub(crate) use weights::weigh;

use crate::features::Quantiles;
use crate::settings::{Path, Settings};

/// The most terms that a model lists. It keeps those in the most records.
pub const MAX_MODEL_TERMS: usize = 1 << 18;

#[derive(Clone)]
pub(crate) struct Model {
    pub settings: Settings,
    /// Kept fields are treated as absent, and so are no part of the space.
    pub keep: Vec<Path>,
    pub fitted: Option<Arc<Fitted>>,
}

impl Model {
    /// How many of a row's coordinates, at its end, belong to single terms.
    pub fn own_coordinates(&self) -> usize {
        self.fitted.as_ref().map_or(0, |fitted| fitted.terms.own_coordinates)
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Fitted {
    /// The number of records that were counted.
    pub records: u64,
    pub label: Option<Path>,
    pub quantiles: Quantiles,
    pub terms: Table,
}
