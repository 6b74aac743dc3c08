//! All that is learned from a baseline's records. The serialised form of these types is the saved format.

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::pairing::{Column, MAX_STATES, Pairing};
use super::profile::{FieldId, Profile};
use super::scale::Scale;
use super::tally::{Hashes, Rarity};
use crate::record::Path;

/// The most fields that are known by name, and the most kinds of record.
pub(super) const MAX_FIELDS: usize = 4096;
pub(super) const MAX_KINDS: usize = 256;

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Model {
    /// The records that were read, of which the first kind has the number that were sampled.
    pub records: u64,
    /// The record itself is first, and each field comes after the one that holds it.
    pub fields: Vec<Field>,
    /// A tree. The first kind is all records, and each comes after the one that it is a part of.
    pub kinds: Vec<Kind>,
    pub scale: Scale,
    /// The fingerprints of the sampled records.
    pub fingerprints: Hashes,
    #[serde(skip)]
    pub field_ids: HashMap<u64, FieldId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Field {
    pub hash: u64,
    pub path: String,
    /// Whether the path ends in one key, and not in every element of an array or every member of a map.
    pub is_key: bool,
    pub parent: FieldId,
    /// Multiplies the field's surprises.
    pub weight: f32,
    /// Whether the field has been excluded since the model was learned, so that its absence means nothing.
    pub is_hidden: bool,
}

/// Some records that are alike, and are judged against each other.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Kind {
    pub records: u32,
    /// What its records have in common, such as `.event is "login"`. It is empty for the first kind.
    pub condition: String,
    pub profiles: Vec<Profile>,
    pub columns: Vec<Column>,
    pub pairings: Vec<Pairing>,
    pub split: Option<Split>,
    /// For each field, the position of its profile. It is past the end if the kind never has the field.
    #[serde(skip)]
    pub profile_positions: Vec<u16>,
}

/// How a kind divides into smaller ones.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Split {
    /// The position of the column that decides.
    pub column: usize,
    /// Whether the smaller kinds differ in their keys, and not only in their values.
    pub is_by_keys: bool,
    pub branches: Vec<Branch>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Branch {
    pub state: u8,
    pub kind: usize,
    /// Of being this smaller kind.
    pub rarity: Rarity,
}

impl Kind {
    #[inline]
    pub fn profile(&self, field: FieldId) -> Option<&Profile> {
        self.profiles.get(usize::from(*self.profile_positions.get(usize::from(field))?))
    }

    /// Whether every position that the kind holds leads somewhere. `own` is its own position among `kinds`.
    fn is_sound(&self, own: usize, kinds: usize, fields: usize) -> bool {
        let is_field = |field: &FieldId| usize::from(*field) < fields;
        let states = |column: usize| self.columns.get(column).map(|column| column.states.len());
        let is_sound_pairing = |Pairing { crosstab, .. }: &Pairing| {
            (0..2).all(|side| states(crosstab.columns[side]) == Some(crosstab.sizes[side].into()))
        };
        let is_sound_split = |split: &Split| {
            let is_state = |state: u8| Some(state.into()) < states(split.column);
            let leads_on = |branch: &Branch| is_state(branch.state) && (own + 1..kinds).contains(&branch.kind);
            !split.branches.is_empty() && split.branches.iter().all(leads_on)
        };
        self.profiles.iter().all(|profile| is_field(&profile.field) && profile.expected_keys.iter().all(is_field))
            && self.columns.iter().all(|column| is_field(&column.field) && column.states.len() <= MAX_STATES)
            && self.pairings.iter().all(is_sound_pairing)
            && self.split.iter().all(is_sound_split)
    }
}

impl Model {
    /// Whether a model that was read from a file can be used without going out of bounds.
    pub fn is_sound(&self) -> bool {
        (1..=MAX_FIELDS).contains(&self.fields.len())
            && (1..=MAX_KINDS).contains(&self.kinds.len())
            && self.fields.iter().enumerate().all(|(own, field)| usize::from(field.parent) < own.max(1))
            && self.kinds.iter().enumerate().all(|(own, kind)| kind.is_sound(own, self.kinds.len(), self.fields.len()))
    }

    /// Builds the indexes, which are not saved.
    pub fn index(&mut self) {
        self.field_ids = self.fields.iter().map(|field| field.hash).zip(0..).collect();
        for kind in &mut self.kinds {
            kind.profile_positions = vec![u16::MAX; self.fields.len()];
            for (profile, position) in kind.profiles.iter().zip(0..u16::MAX) {
                kind.profile_positions[usize::from(profile.field)] = position;
            }
        }
    }

    /// For each field, whether `path` matches it or one that holds it.
    pub fn fields_under(&self, path: &Path) -> Vec<bool> {
        self.fields.iter().map(|field| field.path.parse().is_ok_and(|field| path.covers(&field))).collect()
    }

    #[inline]
    pub fn field(&self, id: FieldId) -> &Field {
        &self.fields[usize::from(id)]
    }
}
