//! Finds the records that are one entity, in two tables or in one, with no labels and no tuning.
//!
//! [`link_pairs`] and [`link_groups`] do it in one call, and a [`Linker`] takes choices. The steps are:
//!
//! 1. Each record becomes the terms of its fields, weighed by their rarity (`reader`, `corpus`, `weights`, `table`).
//! 2. A sample shows which fields correspond, and which are noise (`survey`).
//! 3. Each record's nearest few become candidates, without comparing all pairs (`index`, `shelves`, `nearest`).
//! 4. Each candidate's fields are compared (`overlap`, `agreement`).
//! 5. A model learns from the candidates themselves how likely each is, and the best are taken (`pairs`, `groups`).

mod agreement;
mod corpus;
mod groups;
mod index;
mod linker;
mod math;
mod nearest;
mod overlap;
mod pairs;
mod reader;
mod results;
mod shelves;
mod survey;
mod table;
mod weights;
mod work;

pub use corpus::Side;
pub use linker::{Linker, link_groups, link_pairs};
pub(crate) use reader::{Batch, Reader};
pub use results::{Explanation, FieldPair, Groups, LinkOptions, Member, Pair, Pairs, Threshold};
pub use work::Progress;
