//! A record's findings, in words.

use hashbrown::HashMap;
use serde::Serialize;

use super::facts::{Facts, Type};
use super::finding::{Clash, Finding, sum_of_cubes};
use super::model::{Kind, Model};
use super::profile::{FieldId, Problem, Profile, Strings};
use super::range::Range;
use super::shape::spell_alphabet;
use crate::terms::Paths;

const MAX_REASONS: usize = 5;
/// A finding after the first is a reason if it has this share of the oddness, and this surprise: about one in twenty.
const LEAST_SHARE: f64 = 0.02;
const LEAST_SURPRISE: f32 = 3.0;

/// One field that makes a record unusual.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reason {
    /// The field, with `[]` for any position.
    pub path: String,
    /// What the record has there. It is null for a missing key, and a short description for an array or an object.
    pub value: serde_json::Value,
    /// The field's share of the record's oddness, from 0 to 1.
    pub share: f64,
    /// What is unusual about it.
    pub problem: Problem,
    /// What the baseline has there, in words for a person.
    pub usual: String,
    /// Which baseline records `usual` speaks of, unless it is all of them.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub among: Option<String>,
}

/// All that decides a reason's `usual`, within one model.
#[derive(PartialEq, Eq, Hash)]
struct Topic {
    kind: usize,
    field: Option<FieldId>,
    problem: Problem,
    found: Option<Type>,
    clash: Option<Clash>,
}

/// What has been said about what is usual. Spelling it again would take longer than judging a record.
#[derive(Default)]
pub(super) struct Phrases(HashMap<Topic, String>);

impl Phrases {
    fn usual(&mut self, model: &Model, topic: Topic) -> String {
        let spell = |topic: &Topic| {
            let kind = &model.kinds[topic.kind];
            match (topic.clash, topic.field.and_then(|field| kind.profile(field))) {
                (Some(clash), _) => usual_beside(model, kind, clash),
                (None, Some(profile)) => usual(profile, topic.problem, topic.found),
                (None, None) => "absent".to_owned(),
            }
        };
        self.0.entry(topic).or_insert_with_key(spell).clone()
    }
}

/// The largest findings as reasons, largest first. `paths` are those that the facts were read with.
pub(super) fn reasons(
    model: &Model,
    facts: &Facts,
    paths: &Paths,
    findings: &mut [Finding],
    phrases: &mut Phrases,
) -> Vec<Reason> {
    let total = sum_of_cubes(findings);
    findings.sort_by(|a, b| b.surprise.total_cmp(&a.surprise));
    let matters = |finding: &&Finding| finding.surprise >= LEAST_SURPRISE && finding.cube() >= LEAST_SHARE * total;
    let chosen = findings.iter().take(1).chain(findings.iter().skip(1).take_while(matters));
    let reason = |finding: &Finding| {
        let kind = &model.kinds[finding.kind];
        let fact = finding.fact.map(|at| &facts.list[at]);
        let path = match finding.field {
            Some(field) => model.field(field).path.clone(),
            None => paths.spell(fact.map_or(Paths::ROOT, |fact| fact.path), false),
        };
        let Finding { field, problem, clash, .. } = *finding;
        let found = fact.map(|fact| fact.of_type);
        let usual = phrases.usual(model, Topic { kind: finding.kind, field, problem, found, clash });
        Reason {
            path,
            value: fact.map(|fact| facts.value(fact)).unwrap_or_default(),
            // Rounded down, so that the shares never add up to more than 1.
            share: (finding.cube() / total * 1000.0).floor() / 1000.0,
            problem,
            usual,
            among: Some(kind.condition.clone()).filter(|condition| !condition.is_empty()),
        }
    };
    chosen.take(MAX_REASONS).map(reason).collect()
}

/// What is usual for a field, in the respect in which a value of type `found` was not.
fn usual(profile: &Profile, problem: Problem, found: Option<Type>) -> String {
    let described = match (problem, found) {
        (Problem::MissingKey, _) => Some(format!("present {}", percent(profile.count, profile.chances))),
        (Problem::RareKey, _) => Some(format!("absent {}", percent(profile.absent.count, profile.chances))),
        (Problem::Range, Some(Type::Time)) => profile.times.as_ref().map(|times| span(times, date)),
        (Problem::Range, _) => profile.numbers.as_ref().map(|numbers| span(numbers, number)),
        (Problem::Length, Some(Type::Array)) => {
            profile.array_lengths.as_ref().map(|lengths| span(lengths, number) + " elements")
        }
        (Problem::Length | Problem::Shape, _) => profile.strings.as_ref().map(usual_shape),
        (Problem::Words, _) => {
            (profile.strings.as_ref().and_then(|strings| strings.vocabulary.as_ref())).map(|vocabulary| {
                format!("{:.0}% of the words are common here", 100.0 - 100.0 * vocabulary.usual_strangeness)
            })
        }
        (Problem::Value, _) if !profile.examples.is_empty() => {
            Some(list(profile.examples.iter().map(|example| (example.text.as_str(), example.count)), profile.count))
        }
        _ => None,
    };
    described.unwrap_or_else(|| {
        list(profile.types.iter().map(|known| (type_name(known.of_type), known.rarity.count)), profile.count)
    })
}

fn usual_shape(strings: &Strings) -> String {
    let lengths = span(&strings.lengths, number);
    let alphabet = spell_alphabet(strings.usual_alphabet);
    match &strings.pattern {
        _ if alphabet.is_empty() => "empty".to_owned(),
        Some(pattern) => format!("{lengths} characters of {alphabet}, laid out as {pattern}"),
        None => format!("{lengths} characters of {alphabet}"),
    }
}

fn usual_beside(model: &Model, kind: &Kind, clash: Clash) -> String {
    let text = |column: usize, state: u8| kind.columns[column].states[usize::from(state)].text.as_str();
    match clash {
        Clash::Rest { state } => {
            let expected = kind.split.as_ref().map_or("", |split| text(split.column, state));
            format!("{expected} in records like this one")
        }
        Clash::Partner { pairing, side, state } => {
            let crosstab = &kind.pairings[pairing].crosstab;
            let own = crosstab.columns[1 - side];
            let partner = crosstab.columns[side];
            let mut beside: Vec<(&str, u32)> =
                crosstab.line(side, state).map(|cell| (text(own, cell.states[1 - side]), cell.count)).collect();
            beside.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
            let total = beside.iter().map(|(_, count)| *count).fold(0, u32::saturating_add);
            let partner_path = &model.field(kind.columns[partner].field).path;
            format!("{} when {partner_path} is {}", list(beside.into_iter(), total), text(partner, state))
        }
    }
}

/// The first few of some things, each with its share of `total`.
fn list<'a>(counted: impl Iterator<Item = (&'a str, u32)>, total: u32) -> String {
    let items: Vec<String> = counted.take(3).map(|(text, count)| format!("{text} {}", percent(count, total))).collect();
    items.join(", ")
}

/// `(12%)`. Only all is 100%, and only none is 0%.
fn percent(count: u32, total: u32) -> String {
    match 100 * u64::from(count) / u64::from(total.max(1)) {
        0 if count > 0 => "(<1%)".to_owned(),
        whole => format!("({}%)", whole.min(100)),
    }
}

fn span(range: &Range, spell: fn(f64) -> String) -> String {
    let low = spell(range.low);
    let high = spell(range.high);
    if low == high { low } else { format!("{low} to {high}") }
}

/// With six significant digits, but a whole number in full.
fn number(x: f64) -> String {
    let rounded = if x.fract() == 0.0 { x } else { format!("{x:.5e}").parse().unwrap_or(x) };
    if x == 0.0 || (1e-6..1e20).contains(&x.abs()) { rounded.to_string() } else { format!("{rounded:e}") }
}

fn date(seconds: f64) -> String {
    jiff::Timestamp::from_second(seconds as i64).map_or_else(|_| number(seconds), |time| time.to_string())
}

fn type_name(of_type: Type) -> &'static str {
    match of_type {
        Type::Null => "null",
        Type::Boolean => "a boolean",
        Type::Number => "a number",
        Type::String => "a string",
        Type::Time => "a time",
        Type::Array => "an array",
        Type::Object => "an object",
    }
}
