//! The whole job of a search: from records or words to the best rows, in memory or in files.

mod clues;
mod condition;
mod known_fields;
mod query;
mod run;
mod searcher;

pub use condition::{Condition, rows_where};
pub use known_fields::KnownFields;
pub use query::Scoring;
pub use run::Answer;
pub use searcher::Searcher;
