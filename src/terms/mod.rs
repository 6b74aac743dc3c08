//! Records to terms. This half knows JSON and nothing of vectors.
//!
//! A term is a path, a symbol and a weight. The [`Walker`] is the one walk through a record. It hands each leaf to the
//! readers in `read`, which turn the value into symbols, and adds those to a bag under the leaf's paths.
//!
//! Until a bag is finished, its terms have a *mass* and no weight. Mass is what adds when equal terms meet: the squared
//! weight where repeats add in quadrature, and the weight itself where they are summed.

mod bag;
mod cache;
mod glossary;
mod leaf;
mod limits;
mod list;
mod masses;
mod notice;
mod observer;
mod paths;
mod plan;
mod read;
mod rules;
mod sums;
mod tallies;
mod walk;
mod weigher;

pub(crate) use glossary::Meaning;
pub(crate) use leaf::Reading;
pub use limits::{MAX_PLACES, MAX_TERMS, MAX_UNICODE_BYTES};
pub(crate) use list::{Term, TermList, Terms};
pub use notice::Notice;
pub(crate) use notice::Notices;
pub(crate) use observer::{Observer, Seen, Symbols};
pub(crate) use paths::{PathId, PathNode, Paths, Step};
pub(crate) use plan::Plan;
pub(crate) use read::word_form;
pub(crate) use tallies::NewField;
pub(crate) use walk::{Measure, Walker};
pub(crate) use weigher::Weigher;
