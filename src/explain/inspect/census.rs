//! Counts what the walk meets in each field.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::FieldReport;
use crate::record::Value;
use crate::terms::{Observer, PathId, Paths, Reading, Seen, Step, Symbols};

const EXAMPLE_CHARS: usize = 80;

#[derive(Default)]
pub(super) struct FieldCensus {
    pub path: String,
    /// The last key in the path, and the field that this one is a named member of.
    pub key: String,
    pub member_of: Option<u64>,
    /// The records that have a leaf here, and those that have an array or object with something in it.
    leaves: Presence,
    containers: Presence,
    types: Counts,
    readings: Counts,
    example: serde_json::Value,
    /// Strings and numbers: how many, and their distinct hashes.
    pub values: usize,
    pub distinct: HashSet<u64>,
    /// The values read as numbers on the ladder.
    pub numbers: Vec<f64>,
    /// Values read as words: those without a space, those of them with a digit, and ambiguous dates.
    pub tokens: usize,
    pub tokens_with_digits: usize,
    pub dates: Vec<String>,
    /// The objects here, and the members that they have in all.
    pub objects: usize,
    pub members: usize,
    /// The lengths of the arrays here that hold only numbers, mostly fractional, and the number of other arrays.
    pub float_arrays: Vec<usize>,
    pub other_arrays: usize,
}

#[derive(Default)]
struct Presence {
    records: usize,
    last_record: usize,
}

impl Presence {
    fn note(&mut self, record: usize) {
        self.records += usize::from(std::mem::replace(&mut self.last_record, record) != record);
    }
}

#[derive(Default)]
struct Counts(Vec<(&'static str, usize)>);

impl Counts {
    fn add(&mut self, name: &'static str) {
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, count)) => *count += 1,
            None => self.0.push((name, 1)),
        }
    }

    fn commonest_first(&self) -> Vec<&'static str> {
        let mut counts = self.0.clone();
        counts.sort_by_key(|&(name, count)| (std::cmp::Reverse(count), name));
        counts.into_iter().map(|(name, _)| name).collect()
    }
}

#[derive(Default)]
pub(super) struct Census {
    pub records: usize,
    /// By the hash of the field's path.
    pub fields: HashMap<u64, FieldCensus>,
    /// The mean share of the vector under each path.
    pub shares: BTreeMap<String, f64>,
    /// The number of terms in each record.
    pub terms: Vec<usize>,
}

impl Census {
    fn field(&mut self, paths: &Paths, field: PathId) -> &mut FieldCensus {
        let node = &paths[field];
        self.fields.entry(node.hash).or_insert_with(|| {
            let mut keys = paths.steps(field).into_iter().filter_map(|node| match &node.step {
                Step::Key(key) => Some(key.to_string()),
                _ => None,
            });
            let member_of = matches!(node.step, Step::Key(_)).then(|| paths[node.parent].hash);
            FieldCensus {
                path: paths.spell(field, false),
                key: keys.next_back().unwrap_or_default(),
                member_of,
                ..Default::default()
            }
        })
    }

    /// The fields that hold values, largest share first.
    pub fn reports(&self) -> Vec<FieldReport> {
        let mut shares = self.shares.clone();
        let mut fields: Vec<&FieldCensus> = self.fields.values().collect();
        // Longer paths first, so that only what is left under `[]` goes to a string's letters or ordered words.
        fields.sort_by(|a, b| b.path.cmp(&a.path));
        let mut reports = Vec::new();
        for field in fields {
            let below = format!("{}[]", field.path);
            let share = [&field.path, &below].map(|path| shares.remove(path).unwrap_or(0.0)).iter().sum();
            let (mut types, mut encoded_as) = (field.types.commonest_first(), field.readings.commonest_first());
            let mut presence = &field.leaves;
            if types.is_empty() && share > 0.0 {
                presence = &field.containers;
                (types, encoded_as) = if field.objects > 0 {
                    (vec!["object"], vec!["map keys"])
                } else {
                    (vec!["array"], vec!["vector"])
                };
            }
            if !types.is_empty() {
                let (path, present) = (field.path.clone(), presence.records as f64 / self.records as f64);
                reports.push(FieldReport { path, types, present, encoded_as, share, example: field.example.clone() });
            }
        }
        let keyless = |(path, share)| FieldReport {
            path,
            types: vec!["string"],
            present: 1.0,
            encoded_as: vec!["words"],
            share,
            example: ().into(),
        };
        reports.extend(shares.into_iter().map(keyless));
        reports.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.path.cmp(&b.path)));
        reports
    }
}

impl Observer for Census {
    fn container(&mut self, Seen { paths, site, record, node }: Seen<'_>) {
        let (number, census, len) = (self.records, self.field(paths, site.field), record.children(node).count());
        census.containers.note(number);
        if matches!(record.value(node), Value::Object { .. }) {
            census.objects += 1;
            census.members += len;
            return;
        }
        let fractions = record.children(node).try_fold(0, |fractions, child| match record.value(child) {
            Value::Number(number) => Some(fractions + usize::from(number.to_f64().fract() != 0.0)),
            _ => None,
        });
        match fractions {
            Some(fractions) if 4 * fractions >= len => census.float_arrays.push(len),
            _ => census.other_arrays += 1,
        }
    }

    fn leaf(&mut self, Seen { paths, site, record, node }: Seen<'_>, Symbols { reading, .. }: Symbols<'_>) {
        let (number, census, value) = (self.records, self.field(paths, site.field), record.value(node));
        census.leaves.note(number);
        let (name, hash) = match value {
            Value::String(text) => ("string", Some(xxh3_64(text.as_bytes()))),
            Value::Number(number) => ("number", Some(number.to_f64().to_bits())),
            Value::Bool(_) => ("boolean", None),
            Value::Null => ("null", None),
            Value::Array { .. } => ("[]", None),
            Value::Object { .. } => ("{}", None),
        };
        census.types.add(name);
        census.readings.add(match reading {
            Reading::Literal | Reading::Blank | Reading::NumberSymbol => "symbol",
            Reading::Words | Reading::AmbiguousDate => "words",
            // A string with no words in it is always read whole, which is no news about its field.
            Reading::Category if matches!(value, Value::String(text) if !text.contains(char::is_alphanumeric)) => {
                "words"
            }
            Reading::Category => "category",
            Reading::OrderedText => "ordered-text",
            Reading::Ngrams => "ngrams",
            Reading::Letters => "letters",
            Reading::Number(_) => "number",
            Reading::Thermometer => "thermometer",
            Reading::Time(_) => "time",
        });
        if census.values == 0 && value != Value::Null {
            census.example = match value {
                Value::String(text) => text.chars().take(EXAMPLE_CHARS).collect::<String>().into(),
                value => value.to_json(),
            };
        }
        census.values += usize::from(hash.is_some());
        census.distinct.extend(hash);
        match (reading, value) {
            (Reading::Number(x), _) => census.numbers.push(x),
            (Reading::AmbiguousDate, Value::String(text)) => census.dates.push(text.trim().to_owned()),
            (Reading::Words, Value::String(text)) if !text.contains(' ') => {
                census.tokens += 1;
                census.tokens_with_digits +=
                    usize::from(text.is_ascii() && text.contains(|c: char| c.is_ascii_digit()));
            }
            _ => {}
        }
    }
}
