//! Records to terms. This half knows JSON and nothing of vectors.
//!
//! A term is a path, a symbol and a weight. The [`Walker`] is the one walk through a record: it gives each leaf to a
//! reader, which turns the value into symbols, and adds those to a [`Bag`] under the leaf's paths.
//!
//! Until a bag is finished, terms carry a *mass*, the quantity that adds when equal terms meet: the squared weight when
//! repeats add in quadrature, and the weight itself when they are summed.

mod bag;
mod calendar;
mod ladder;
mod leaf;
mod list;
mod memo;
mod notice;
mod observer;
mod paths;
mod places;
mod plan;
mod reader;
mod sums;
mod text;
mod unicode;
mod walk;
mod weigher;

pub use bag::MAX_TERMS;
pub(crate) use leaf::{Meaning, Reading, Symbols};
pub(crate) use list::{Term, TermList, Terms};
pub use notice::Notice;
pub(crate) use notice::Notices;
pub(crate) use observer::{Observer, Seen};
pub(crate) use paths::{PathId, PathNode, Paths, Step};
pub use places::MAX_PLACES;
pub(crate) use plan::Plan;
pub(crate) use unicode::{fold, word_form};
pub(crate) use walk::{Measure, Walker};
pub(crate) use weigher::Weigher;
