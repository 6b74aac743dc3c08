//! Compares some records with those that a model was fitted on, and words the difference.
//!
//! A difference counts only if it is both large and beyond chance. Files are often sorted, so that a stretch of one is
//! no fair sample of it. A stretch is therefore faulted only for what no fitted record ever did.

use super::tally::{Sightings, Tally};
use crate::message::{Message, Part, Setting, message};
use crate::record::Path;
use crate::space::fitted::fields::{KnownField, KnownFields, ValueType};
use crate::terms::Paths;

/// The least rise or fall, in a share of the records, that is worth a warning.
const LARGE_CHANGE: f64 = 1.0 / 3.0;
/// The log-likelihood ratio that two samples of one population reach less than once in a million times.
const BEYOND_CHANCE: f64 = 13.0;
/// The fields that are counted beside the known ones, to name them.
const UNKNOWN_FIELDS: usize = 256;
/// The fields that a message names for each kind of change.
const NAMED: usize = 3;

/// The records that must lack a field before it is called missing: when new fields have come in its place, when most
/// other fields are still there, and otherwise. The last is what partial records and queries look like.
const LEAST_IF_RENAMED: u64 = 5;
const LEAST_IF_OTHERS_REMAIN: u64 = 20;
pub(super) const LEAST_IF_PARTIAL: u64 = 100;
/// The same for a field that some fitted records lacked too.
const LEAST_IF_OPTIONAL: u64 = 50;

/// What some records are, of all that are being encoded.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Extent {
    Stretch,
    Whole,
}

/// What has been seen of the records that are being encoded.
#[derive(Default)]
pub(super) struct Evidence {
    /// Each record that was looked at counts for the ones that were passed over, too.
    tally: Tally,
    looked_at: u64,
    /// The records in which unknown fields outweigh known ones.
    strange: u64,
}

impl Evidence {
    pub fn records(&self) -> u64 {
        self.tally.records
    }

    pub fn add(&mut self, known: &KnownFields, record: &Sightings, paths: &Paths, stands_for: u64) {
        let is_known = |id: u64| known.listed.contains_key(&id);
        let mut known_mass = 0;
        let mut unknown_mass = 0;
        for (id, sighting) in record.iter() {
            *if is_known(id) { &mut known_mass } else { &mut unknown_mass } += sighting.mass;
        }
        self.looked_at += 1;
        self.strange += if unknown_mass > known_mass { stands_for } else { 0 };
        let room = known.listed.len() + UNKNOWN_FIELDS;
        self.tally.add(record, paths, stands_for, |id, counted| counted < room || is_known(id));
    }
}

/// A share of some records, and how many records it was measured on.
#[derive(Clone, Copy)]
struct Share {
    share: f64,
    of: f64,
}

impl Share {
    fn new(part: u64, whole: u64, measured_on: f64) -> Self {
        Self { share: (part as f64 / whole.max(1) as f64).min(1.0), of: measured_on }
    }

    /// Whether the two differ widely, and by the G-test come from different populations.
    fn differs_from(self, other: Self) -> bool {
        let pooled = (self.share * self.of + other.share * other.of) / (self.of + other.of);
        let term = |share: f64, pooled: f64| if share > 0.0 { share * libm::log(share / pooled) } else { 0.0 };
        let log_ratio = |side: Self| side.of * (term(side.share, pooled) + term(1.0 - side.share, 1.0 - pooled));
        (self.share - other.share).abs() >= LARGE_CHANGE && log_ratio(self) + log_ratio(other) >= BEYOND_CHANCE
    }
}

pub(super) struct Comparison<'a> {
    pub known: &'a KnownFields,
    /// Paths that are carried beside the rows. They are absent on purpose.
    pub kept: &'a [Path],
    pub evidence: &'a Evidence,
    pub extent: Extent,
}

impl Comparison<'_> {
    /// How the records have changed, if they have.
    pub fn verdict(&self) -> Option<Message> {
        if self.evidence.looked_at == 0 {
            return None;
        }
        let is_fair_sample = self.extent == Extent::Whole && !self.is_another_mix();
        let unknown = self.common_unknown_fields();
        let missing = self.missing_fields(is_fair_sample, !unknown.is_empty());

        let mut changes: Vec<Message> = self.changed_types(is_fair_sample).take(NAMED).collect();
        if !missing.is_empty() {
            changes.push(message!["they lack ", list(&missing)]);
        }
        if self.is_outweighed() {
            let such_as = if unknown.is_empty() { "".into() } else { message![", such as ", list(&unknown)] };
            changes.push(message!["they consist mostly of fields that it never saw", such_as]);
        } else if !changes.is_empty() && !unknown.is_empty() {
            changes.push(message!["they now have ", list(&unknown)]);
        }

        let changes = changes.into_iter().reduce(|all, change| message![all, "; ", change])?;
        let remedy = match self.wrapper(&unknown) {
            Some(wrapper) => message!["Unwrap them, as ", Setting::Records.with(wrapper), " does, or fit again"],
            None => "Their rows may mislead: restore the old shape, or fit again".into(),
        };
        Some(message!["these records differ from those that the model was fitted on: ", changes, ". ", remedy])
    }

    fn share_before(&self, records: u64) -> Share {
        Share::new(records, self.known.records, self.known.records as f64)
    }

    fn share_now(&self, records: u64) -> Share {
        Share::new(records, self.evidence.records(), self.evidence.looked_at as f64)
    }

    fn presence_now(&self, id: u64) -> Share {
        self.share_now(self.evidence.tally.fields.get(&id).map_or(0, |field| field.records))
    }

    fn known_fields(&self) -> impl Iterator<Item = (u64, &KnownField)> {
        self.known.listed.iter().map(|(&id, field)| (id, field))
    }

    /// Whether some known field has become much commoner, as when familiar types of record come in other proportions.
    fn is_another_mix(&self) -> bool {
        self.known_fields()
            .any(|(id, field)| self.presence_now(id).share >= self.share_before(field.records).share + LARGE_CHANGE)
    }

    fn is_outweighed(&self) -> bool {
        // By Markov's inequality, this bounds the share of fitted records that were over half unlisted.
        let share = (2.0 * self.known.unlisted_per_mille as f64 / 1000.0).min(1.0);
        let before = Share { share, of: self.known.records as f64 };
        let now = self.share_now(self.evidence.strange);
        (self.extent == Extent::Whole || before.share < 0.02) && now.share > before.share && now.differs_from(before)
    }

    /// The outermost of the new fields that many records have.
    fn common_unknown_fields(&self) -> Vec<&str> {
        let fields = self.evidence.tally.fields.iter();
        let unknown = fields.filter(|(id, _)| !self.known.listed.contains_key(*id));
        let common = unknown.filter(|(_, field)| self.share_now(field.records).share >= LARGE_CHANGE);
        outermost(common.filter_map(|(_, field)| field.path.as_deref()))
    }

    /// The outermost of the usual fields that have gone.
    fn missing_fields(&self, is_fair_sample: bool, has_new_fields: bool) -> Vec<&str> {
        let records = self.evidence.records();
        let is_usual = |field: &KnownField| self.share_before(field.records).share >= 0.5;
        let has_gone = |id: u64, field: &KnownField| {
            let before = self.share_before(field.records);
            let now = self.presence_now(id);
            let is_judged = field.records == self.known.records
                || (is_fair_sample && records >= LEAST_IF_OPTIONAL && now.share <= before.share / 4.0);
            is_judged && now.share < before.share && now.differs_from(before)
        };
        let usual: Vec<_> = self.known_fields().filter(|(_, field)| is_usual(field)).collect();
        let gone = usual.iter().filter(|(id, field)| has_gone(*id, field)).map(|(_, field)| *field);
        let gone: Vec<_> = gone.filter(|field| !self.kept.iter().any(|path| field.is_under(path))).collect();

        let least_records = match has_new_fields {
            true => LEAST_IF_RENAMED,
            false if 2 * gone.len() < usual.len() => LEAST_IF_OTHERS_REMAIN,
            false => LEAST_IF_PARTIAL,
        };
        if records < least_records {
            return Vec::new();
        }
        outermost(gone.into_iter().map(|field| field.path.as_str()))
    }

    fn changed_types(&self, is_fair_sample: bool) -> impl Iterator<Item = Message> {
        let most_before = if is_fair_sample { 0.1 } else { 0.0 };
        self.known_fields().filter_map(move |(id, field)| {
            let tally = self.evidence.tally.fields.get(&id)?;
            let looked_at = self.presence_now(id).share * self.evidence.looked_at as f64;
            let new_type = ValueType::ALL.into_iter().find(|&value_type| {
                let records_before = field.types.get(&value_type).copied().unwrap_or(0);
                let before = Share::new(records_before, field.records, field.records as f64);
                let now = Share::new(tally.records_with(value_type), tally.records, looked_at);
                before.share <= most_before && now.differs_from(before)
            })?;
            let (old_type, _) = field.types.iter().max_by_key(|(_, records)| **records)?;
            let change = format!(" held {} and now holds {}", old_type.plural(), new_type.plural());
            Some(message![Part::value(&field.path), change])
        })
    }

    /// A new field that holds records like the fitted ones: most usual fields have turned up under it.
    fn wrapper<'u>(&self, unknown: &[&'u str]) -> Option<&'u str> {
        let usual: Vec<&str> = (self.known.listed.values())
            .filter(|field| 2 * field.records >= self.known.records)
            .map(|field| field.path.as_str())
            .collect();
        unknown.iter().copied().find(|wrapper| {
            let inner =
                self.evidence.tally.fields.values().filter_map(|field| field.path.as_ref()?.strip_prefix(wrapper));
            2 * inner.filter(|path| usual.contains(path)).count() > usual.len().min(UNKNOWN_FIELDS)
        })
    }
}

/// Whether the field spelled `path` lies inside the one spelled `outer`.
pub(crate) fn is_inside(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']))
}

/// Those of some fields that lie inside no other, in order.
fn outermost<'a>(paths: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let all: Vec<&str> = paths.collect();
    let mut outer: Vec<&str> =
        all.iter().copied().filter(|path| !all.iter().any(|other| is_inside(path, other))).collect();
    outer.sort_unstable();
    outer
}

/// The first few of some paths, and how many more there are.
fn list(paths: &[&str]) -> Message {
    let named = paths.iter().take(NAMED).map(|path| Message::from(Part::value(path)));
    let named = named.reduce(|all, path| message![all, ", ", path]).unwrap_or_default();
    match paths.len().saturating_sub(NAMED) {
        0 => named,
        more => message![named, format!(" and {more} more")],
    }
}
