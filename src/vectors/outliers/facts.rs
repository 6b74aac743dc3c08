//! A record as a flat list of its values, which is all that learning and judging ever see of it.
//!
//! The list is made by an observer of the one walk, so it holds no trace of an excluded field.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::Result;
use crate::encoder::Session;
use crate::hash::{mix, nth};
use crate::record::path::normal_key;
use crate::record::{Number, Record, Value};
use crate::terms::{Observer, PathId, Paths, Reading, Seen, Symbols};

/// Strings are judged by their words if they have this many. Longer ones are prose, in which new words are no news.
const JUDGED_WORDS: Range<usize> = 2..48;

/// The type of a value. A string that holds a time has a type of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Type {
    Null,
    Boolean,
    Number,
    String,
    Time,
    Array,
    Object,
}

impl Type {
    pub fn is_container(self) -> bool {
        matches!(self, Self::Array | Self::Object)
    }
}

/// One value of a record.
#[derive(Clone)]
pub(super) struct Fact {
    /// The hash of the field's path, which is the same in every thread and run.
    pub field: u64,
    /// The field's path among those of the session that walked the record, until it walks another.
    pub path: PathId,
    pub of_type: Type,
    /// Equal values have equal keys. An array's key stands for its length alone, and all objects have one key.
    pub key: u64,
    /// What the value was read as: a number, a time in seconds, or an array's length. NaN if it is none of them.
    pub number: f64,
    /// Where the facts that lie inside this one end.
    end: u32,

    written: Written,
    words: Range<u32>,
}

#[derive(Clone)]
enum Written {
    Nothing,
    Boolean(bool),
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Text(Range<u32>),
}

/// The values of one record. The record itself is first, and each container comes before its contents.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub list: Vec<Fact>,
    text: String,
    words: Vec<u64>,
}

impl Facts {
    /// The positions of the members or elements of the fact at `parent`.
    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> + Clone {
        let end = self.list[parent].end as usize;
        let within = move |at: usize| (at < end).then_some(at);
        std::iter::successors(within(parent + 1), move |&at| within(self.list[at].end as usize))
    }

    /// A string's text. Anything else has none.
    pub fn text(&self, fact: &Fact) -> &str {
        match &fact.written {
            Written::Text(range) => &self.text[range.start as usize..range.end as usize],
            _ => "",
        }
    }

    /// The symbols of a string's words, if it is judged by them.
    pub fn words(&self, fact: &Fact) -> &[u64] {
        &self.words[fact.words.start as usize..fact.words.end as usize]
    }

    /// The value, for a report. A container's contents are left out.
    pub fn value(&self, fact: &Fact) -> serde_json::Value {
        match fact.written {
            Written::Nothing if fact.of_type == Type::Array => format!("[{} × …]", fact.number).into(),
            Written::Nothing if fact.of_type == Type::Object => "{…}".into(),
            Written::Nothing => ().into(),
            Written::Boolean(value) => value.into(),
            Written::Signed(value) => value.into(),
            Written::Unsigned(value) => value.into(),
            Written::Float(value) => value.into(),
            Written::Text(_) => self.text(fact).into(),
        }
    }

    /// A short hash of the whole record, whatever the order of its keys.
    pub fn fingerprint(&self) -> u32 {
        self.list.iter().fold(0u64, |sum, fact| sum.wrapping_add(mix(fact.field ^ fact.key))) as u32
    }

    /// The memory that a copy takes. It is the same on every machine, because it decides the size of a sample.
    pub fn bytes(&self) -> usize {
        128 + 56 * self.list.len() + self.text.len() + 8 * self.words.len()
    }
}

/// Turns records into facts.
pub(super) struct FactReader {
    pub session: Session,
    collector: Collector,
}

impl FactReader {
    pub fn new(session: Session) -> Self {
        Self { session, collector: Collector::default() }
    }

    /// Replaces [`Self::facts`] with those of `record`.
    pub fn read(&mut self, record: Record<'_>) -> Result<()> {
        self.collector.start();
        // The terms themselves are not needed, so they are never merged or weighed.
        self.session.start_row();
        self.session.walker.add(record, &mut self.collector)?;
        self.collector.finish();
        Ok(())
    }

    pub fn facts(&self) -> &Facts {
        &self.collector.facts
    }

    pub fn paths(&self) -> &Paths {
        &self.session.walker.paths
    }
}

#[derive(Default)]
struct Collector {
    facts: Facts,
    /// The containers that the walk is inside, outermost first.
    open: Vec<usize>,
}

impl Collector {
    fn start(&mut self) {
        self.facts.list.clear();
        self.facts.text.clear();
        self.facts.words.clear();
        self.open.clear();
    }

    fn finish(&mut self) {
        while !self.open.is_empty() {
            self.close();
        }
        if self.facts.list.is_empty() {
            self.facts.list.push(container(0, Paths::ROOT, Type::Object, 1));
        }
    }

    /// The walk does not say when it leaves a container, so that is worked out from the path of the next value.
    #[inline]
    fn close_down_to(&mut self, seen: &Seen<'_>) {
        let mut above = seen.paths[seen.site.field].parent;
        while let Some(&open) = self.open.last() {
            // A path's id is greater than those of the paths above it.
            let path = self.facts.list[open].path;
            while above > path {
                above = seen.paths[above].parent;
            }
            if above == path {
                break;
            }
            self.close();
        }
    }

    fn close(&mut self) {
        let Some(at) = self.open.pop() else { return };
        let end = self.facts.list.len();
        if end == at + 1 {
            // All that it holds is excluded, so even its presence would tell of an excluded field.
            self.facts.list.pop();
            return;
        }
        self.facts.list[at].end = end as u32;
        if self.facts.list[at].of_type == Type::Array {
            let length = self.facts.children(at).count();
            self.facts.list[at].number = length as f64;
            self.facts.list[at].key = key(Type::Array, length as u64);
        }
    }

    fn next_end(&self) -> u32 {
        self.facts.list.len() as u32 + 1
    }
}

fn key(of_type: Type, bits: u64) -> u64 {
    nth(mix(bits), of_type as u64 + 1)
}

/// A container with nothing in it yet.
fn container(field: u64, path: PathId, of_type: Type, end: u32) -> Fact {
    let number = if of_type == Type::Array { 0.0 } else { f64::NAN };
    Fact { field, path, of_type, key: key(of_type, 0), number, end, written: Written::Nothing, words: 0..0 }
}

impl Observer for Collector {
    fn container(&mut self, seen: Seen<'_>) {
        self.close_down_to(&seen);
        let of_type = if matches!(seen.value(), Value::Array { .. }) { Type::Array } else { Type::Object };
        let path = seen.site.field;
        let fact = container(seen.paths[path].hash, path, of_type, self.next_end());
        self.open.push(self.facts.list.len());
        self.facts.list.push(fact);
    }

    #[inline]
    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        self.close_down_to(&seen);
        let path = seen.site.field;
        let field = seen.paths[path].hash;
        let end = self.next_end();
        let Facts { list, text, words } = &mut self.facts;
        let first_word = words.len() as u32;
        let (of_type, bits, written) = match seen.value() {
            Value::Array { .. } => return list.push(container(field, path, Type::Array, end)),
            Value::Object { .. } => return list.push(container(field, path, Type::Object, end)),
            Value::Null => (Type::Null, 0, Written::Nothing),
            Value::Bool(value) => (Type::Boolean, value.into(), Written::Boolean(value)),
            Value::Number(Number::Float(x)) => (Type::Number, mix(x.to_bits()), Written::Float(x)),
            Value::Number(Number::Integer(n)) => {
                (Type::Number, n as u64, i64::try_from(n).map_or(Written::Unsigned(n as u64), Written::Signed))
            }
            Value::String(string) => {
                let string = normal_key(string);
                let start = text.len() as u32;
                text.push_str(&string);
                if symbols.reading == Reading::Words && JUDGED_WORDS.contains(&symbols.symbols.len()) {
                    words.extend_from_slice(symbols.symbols);
                }
                (Type::String, xxh3_64(string.as_bytes()), Written::Text(start..text.len() as u32))
            }
        };
        let (of_type, number) = match symbols.reading {
            Reading::Time(seconds) => (Type::Time, seconds as f64),
            Reading::AmbiguousDate => (Type::Time, f64::NAN),
            Reading::Number(x) => (of_type, x),
            _ => (of_type, f64::NAN),
        };
        // Differences between numbers must stay finite.
        let number = number.clamp(-1e300, 1e300);
        let words = first_word..words.len() as u32;
        list.push(Fact { field, path, of_type, key: key(of_type, bits), number, end, written, words });
    }
}
