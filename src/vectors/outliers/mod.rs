//! Finds unusual records by counting, and says why they are unusual.
//!
//! A [`Learner`] is fed records and gives a [`Baseline`], which scores any record against them.
//!
//! ```
//! use jsonvec::analysis::outliers::Baseline;
//! use jsonvec::{Encoder, Options};
//!
//! let usual: Vec<String> = (0..200).map(|id| format!(r#"{{"id": {id}, "port": 53}}"#)).collect();
//! let baseline = Baseline::fit(&Encoder::new(&Options::default())?, &usual)?;
//! let verdicts = baseline.explain(&[r#"{"id": 200, "port": 53}"#, r#"{"id": 201, "port": 4444}"#])?;
//! assert!(verdicts[0].score < 1.0 && verdicts[1].score > 3.0);
//! assert_eq!(verdicts[1].reasons[0].path, ".port");
//! # Ok::<(), jsonvec::Error>(())
//! ```
//!
//! Every test of a value gives a *surprise*: `-ln` of the share of baseline values that are at least as odd in that
//! way. Measured so, a field in which every value is new, such as an id, surprises nobody. A record's *oddness* joins
//! the surprises of its fields, and its *score* says how rare that much oddness is in the baseline.
//!
//! The files, in the order of the data:
//!
//! - `facts` lists a record's values, as the walk shows them, and `shape` describes a string.
//! - `tally` and `range` give the surprise of a category and of a number.
//! - `profile` holds what is usual for one field, `pairing` for two, and `model` for each kind of record.
//! - `judge`, with its `memo`, lists each `finding`, `scale` turns them into a score, and `reason` into words.
//! - `learn` makes a model from a sample, and `saved` is its file.

mod baseline;
mod facts;
mod finding;
mod judge;
mod learn;
mod memo;
mod model;
mod pairing;
mod profile;
mod range;
mod reason;
mod saved;
mod scale;
mod shape;
mod tally;

pub(crate) use baseline::Scorer;
pub use baseline::{Baseline, DEFAULT_THRESHOLD, Learner, Verdict};
pub use profile::Problem;
pub use reason::Reason;
pub(crate) use saved::is_saved_baseline;
