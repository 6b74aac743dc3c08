//! A space: the settings, and what `fit` learned.

mod saved;
mod table;

use std::sync::Arc;

pub use saved::ENCODING_VERSION;
pub(crate) use saved::{RowsFile, Saved, Written};
use serde::{Deserialize, Serialize};
pub(crate) use table::{Entry, Table, term_id};

use crate::features::Quantiles;
use crate::settings::{Path, Settings};

#[derive(Clone)]
pub(crate) struct Model {
    pub settings: Settings,
    /// Kept fields are treated as absent, and so are no part of the space.
    pub keep: Vec<Path>,
    pub fitted: Option<Arc<Fitted>>,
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
