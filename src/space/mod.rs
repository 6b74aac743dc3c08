//! A space: all that decides a vector. It is the settings, and whatever `fit` has learned.

mod choice;
mod field;
pub(crate) mod fitted;
mod model;
mod options;
mod presets;
mod saved;
mod settings;

pub use choice::{Binding, Nonzeros, Normalize, Preset, Repeats};
pub(crate) use choice::{named_enum, saved_as_text};
pub use field::{ArrayKind, Field, Kind, LeafKind, TimeFormat, Weight};
pub use fitted::MAX_MODEL_TERMS;
pub(crate) use fitted::{Entry, Fitted, Quantiles, TermWeights, term_id};
pub(crate) use model::Model;
pub use options::Options;
pub use saved::ENCODING_VERSION;
pub(crate) use saved::Saved;
pub(crate) use settings::{Arrays, DictionaryFile, Fitting, MAX_RUNGS, Numbers, Rung, Strings, Times};
pub use settings::{MAX_DIM, Settings};
