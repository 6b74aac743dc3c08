//! A space: all that decides a vector. It is the settings, and whatever fitting has learned.

mod canonical;
mod choice;
mod field;
pub(crate) mod fitted;
mod model;
mod options;
pub(crate) mod pattern;
mod presets;
mod rules;
mod saved;
mod settings;
mod table_preset;

pub use choice::{Binding, Nonzeros, Normalize, Preset, Repeats};
pub(crate) use choice::{named_enum, saved_as_text};
pub use field::{ArrayKind, DecimalMark, Field, Kind, LeafKind, TimeFormat, Weight};
pub use fitted::MAX_MODEL_TERMS;
pub(crate) use fitted::{Entry, Fitted, Quantiles, TermWeights, term_id};
pub(crate) use model::Model;
pub use options::Options;
pub(crate) use rules::{CopyWeights, Rung};
pub(crate) use saved::Saved;
pub use settings::{ENCODING_VERSION, MAX_DIM, MAX_SPARSE_DIM, Settings};
