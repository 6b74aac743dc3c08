//! What a caller chooses, and what linking gives back.

use std::mem::swap;

use serde::Serialize;

use crate::error::require;
use crate::message::message;
use crate::{Result, Setting};

/// Choices about linking. The default needs no tuning.
#[derive(Debug, Clone, Default)]
pub struct LinkOptions {
    /// The least score of a link, from 0 to 1. Without it, one is chosen from the data.
    pub threshold: Option<f32>,
    /// Lets several left records share a right one. It applies only to two tables.
    pub many: bool,
    /// Gives each link an [`Explanation`].
    pub explain: bool,
}

impl LinkOptions {
    /// Fails unless the choices make sense for this many tables.
    pub(crate) fn check(&self, tables: usize) -> Result<()> {
        let is_score = |threshold| (0.0..=1.0).contains(&threshold);
        require!(self.threshold.is_none_or(is_score), message![Setting::Threshold, " must be from 0 to 1"]);
        require!(!self.many || tables == 2, "left records can share a right one only when there are two tables");
        Ok(())
    }
}

/// The links between two tables.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pairs {
    /// In the order of their left rows.
    pub pairs: Vec<Pair>,
    /// The left rows that are in no pair, in order.
    pub unmatched_left: Vec<usize>,
    /// The right rows that are in no pair, in order.
    pub unmatched_right: Vec<usize>,
    /// Where the line was drawn.
    pub threshold: Threshold,
}

impl Pairs {
    pub(super) fn swap_sides(&mut self) {
        swap(&mut self.unmatched_left, &mut self.unmatched_right);
        for pair in &mut self.pairs {
            swap(&mut pair.left, &mut pair.right);
            if let Some(Explanation { agreed, differed }) = &mut pair.explanation {
                agreed.iter_mut().chain(differed).for_each(|field| swap(&mut field.left, &mut field.right));
            }
        }
    }
}

/// Two records that are one entity.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Pair {
    /// The row in the left table, from 0.
    pub left: usize,
    /// The row in the right table, from 0.
    pub right: usize,
    /// How sure the link is, from 0 to 1.
    pub score: f32,
    /// How their fields compare, if that was asked for.
    pub explanation: Option<Explanation>,
}

/// The entities that have several records in one table.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Groups {
    /// In the order of their first rows. Each has two members or more, in the order of their rows.
    pub groups: Vec<Vec<Member>>,
    /// The rows that are in no group, in order.
    pub unmatched: Vec<usize>,
    /// Where the line was drawn.
    pub threshold: Threshold,
}

/// One record of a group.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// Its row, from 0.
    pub row: usize,
    /// How sure it is that the record belongs, from 0 to 1. A record that has an identical copy has 1.
    pub score: f32,
    /// How its fields (right) compare with those of the group's first record (left), if that was asked for. The first
    /// record has none.
    pub explanation: Option<Explanation>,
}

/// The least score that was accepted, and how much depends on it.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Threshold {
    /// The score.
    pub value: f32,
    /// The links, accepted or not, whose scores are within [`Self::NEAR`] of it.
    pub near: usize,
}

impl Threshold {
    /// The distance within which a score counts as near the threshold.
    pub const NEAR: f32 = 0.1;

    pub(super) fn among(value: f32, scores: impl Iterator<Item = f32>) -> Self {
        Self { value, near: scores.filter(|score| (score - value).abs() <= Self::NEAR).count() }
    }
}

/// How the fields of two records compare. A field that has no counterpart in the other record is in neither list.
#[derive(Debug, Clone, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The fields whose similarity is at least a half, most alike first.
    pub agreed: Vec<FieldPair>,
    /// The rest, in the same order.
    pub differed: Vec<FieldPair>,
}

/// A field of each record, which hold the same kind of thing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FieldPair {
    /// The path in the left record.
    pub left: String,
    /// The path in the right record.
    pub right: String,
    /// The cosine of the two values, from 0 to 1.
    pub similarity: f32,
}
