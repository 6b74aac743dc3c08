//! A rule for one field, with the reason for it.

use super::census::FieldCensus;
use crate::message::{Message, Setting, message};
use crate::space::{Field, Weight};

pub(crate) struct Choice {
    /// The hash of the field's path.
    pub field: u64,
    pub rule: Field,
    /// A weight that goes with the rule.
    pub weight: Option<Weight>,
    /// What the field holds, in words that quote none of it.
    pub reason: String,
}

impl Choice {
    /// `None` if the field has no name, or there is no such kind.
    pub fn new(field: &FieldCensus, kind: &str, reason: impl Into<String>) -> Option<Self> {
        let rule = Field { path: field.path.as_ref()?.parse().ok()?, kind: kind.parse().ok()? };
        Some(Self { field: field.hash, rule, weight: None, reason: reason.into() })
    }

    /// Says that fitting has made this choice.
    pub fn message(&self) -> Message {
        let weight = self.weight.as_ref().map(|weight| message![" and ", Setting::Weight.with(weight)]);
        message!["chose ", Setting::Field.with(&self.rule), weight.unwrap_or_default(), format!(" for {}", self.reason)]
    }
}
