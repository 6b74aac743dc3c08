//! The one walk from a record to its terms. Encoding, `fit`, `inspect`, `explain` and `decode` all use it.

use std::fmt;
use std::sync::Arc;

use super::bag::Bag;
use super::leaf::{Glossary, Leaf, Meaning, Reading, Spellings};
use super::paths::{PathId, Paths};
use super::places::{PlaceId, Places, check_places};
use super::plan::Plan;
use super::reader::{Reader, Style};
use crate::Result;
use crate::hash::{Tag, nth};
use crate::input::{Node, Record, Value};
use crate::settings::ArrayKind;

/// Between rows, caches that have grown past these sizes are emptied, because keys are often data.
const CACHED_PLACES: usize = 1 << 15;
const CACHED_LETTERS: usize = 1 << 21;
/// The range of a `vector` field's coordinates, whose squares must fit a float.
const MAX_COORDINATE: f64 = 1e12;

/// A finished bag, with what is needed to read it.
#[derive(Clone, Copy)]
pub(crate) struct Terms<'a> {
    pub bag: &'a Bag,
    pub paths: &'a Paths,
    pub spellings: &'a Spellings,
}

/// Gives the length of the vector of some terms. Exact normalisation of a span needs it.
pub(crate) trait Measure {
    fn length(&mut self, terms: Terms<'_>) -> Result<f64>;
}

/// Sees each value that is encoded, and each array and object on the way to it.
pub(crate) trait Observer {
    fn container(&mut self, _paths: &Paths, _field: PathId, _record: Record<'_>, _node: Node) {}
    fn leaf(&mut self, _paths: &Paths, _field: PathId, _value: Value<'_>, _leaf: &Leaf) {}
    /// A number on the ladder, and the hash that names its field's quantiles.
    fn number(&mut self, _series: u64, _x: f64) {}
}

impl Observer for () {}

/// Something about a field that the user should know. It is given once for each field.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Notice {
    /// The field at this path holds dates that could be day-first or month-first.
    AmbiguousDate(String),
    /// Some value at this path does not fit the kind that `--field` gave it.
    Misfit(String),
}

impl fmt::Display for Notice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AmbiguousDate(path) => write!(
                f,
                "{path} holds dates that could be day-first or month-first, so they are encoded as text; \
                 set --field '{path}=time:%d/%m/%Y' or --field '{path}=time:%m/%d/%Y', with the field's own layout"
            ),
            Self::Misfit(path) => {
                write!(f, "{path} holds values that do not fit its --field kind; those are encoded the default way")
            }
        }
    }
}

pub(crate) struct Walker {
    plan: Arc<Plan>,
    measure: Box<dyn Measure + Send>,
    places: Places,
    reader: Reader,
    pub paths: Paths,
    /// The row so far.
    pub bag: Bag,
    /// Bags for spans, which are measured before they join the row.
    spare: Vec<Bag>,
    /// A `vector` field's symbols and masses.
    coordinates: Leaf,
    pub notices: Vec<Notice>,
}

impl Walker {
    pub fn new(plan: Arc<Plan>, measure: Box<dyn Measure + Send>) -> Self {
        let (places, paths) = (Places::new(&plan), Paths::new(plan.names, 0));
        let (reader, bag, spare, coordinates, notices) = Default::default();
        Self { plan, measure, places, reader, paths, bag, spare, coordinates, notices }
    }

    /// From now on, records what each symbol means, and keeps every path id valid.
    pub fn describe(&mut self) {
        self.reader = Reader::default();
        self.reader.scratch.glossary.0 = Some(Default::default());
    }

    pub fn glossary(&self) -> &Glossary {
        &self.reader.scratch.glossary
    }

    pub fn start_row(&mut self) {
        self.bag.clear();
        if self.glossary().0.is_some() {
            return;
        }
        if self.places.len().max(self.paths.nodes().len() / 2) > CACHED_PLACES {
            self.places = Places::new(&self.plan);
            self.paths = Paths::new(self.plan.names, self.paths.generation + 1);
        }
        if self.reader.scratch.spellings.letters() > CACHED_LETTERS {
            self.reader = Reader::default();
        }
    }

    /// Adds a record's terms to the row.
    pub fn add(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        self.value(&record, Record::ROOT, Places::ROOT, observer)
    }

    /// The row's terms, once its bag is finished.
    pub fn terms(&self) -> Terms<'_> {
        self.terms_of(&self.bag)
    }

    /// Another bag's terms, whose paths and symbols came from this walker.
    pub fn terms_of<'a>(&'a self, bag: &'a Bag) -> Terms<'a> {
        Terms { bag, paths: &self.paths, spellings: &self.reader.scratch.spellings }
    }

    #[inline(always)]
    fn value(&mut self, record: &Record<'_>, node: Node, place: PlaceId, observer: &mut impl Observer) -> Result<()> {
        let rule = &self.places[place].rule;
        match record.value(node) {
            _ if rule.skip => Ok(()),
            Value::Object { empty: false } => self.object(record, node, place, observer),
            Value::Array { empty: false } if self.plan.settings.normalize.arrays => {
                self.normalized_array(record, node, place, observer)
            }
            Value::Array { empty: false } => self.array(record, node, place, observer),
            Value::Array { .. } if rule.hides_empty[0] => Ok(()),
            Value::Object { .. } if rule.hides_empty[1] => Ok(()),
            _ if !rule.included => Ok(()),
            value => self.leaf(value, place, rule.style, observer),
        }
    }

    #[inline(never)]
    fn object(&mut self, record: &Record<'_>, node: Node, place: PlaceId, observer: &mut impl Observer) -> Result<()> {
        observer.container(&self.paths, self.places[place].field, *record, node);
        let (mut visit, map) = (self.places.enter(place), self.places[place].rule.map);
        for child in record.children(node) {
            let key = record.key(child);
            let Some(member) = self.places.member(&self.plan, &mut self.paths, &mut visit, key)? else { continue };
            if map && !self.places[member].rule.skip && self.places[member].rule.included {
                self.map_key(key, place)?;
            }
            self.value(record, child, member, observer)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn map_key(&mut self, key: &str, place: PlaceId) -> Result<()> {
        self.leaf(Value::String(key), place, Style::CATEGORY, &mut ())
    }

    #[inline(never)]
    fn array(&mut self, record: &Record<'_>, node: Node, place: PlaceId, observer: &mut impl Observer) -> Result<()> {
        observer.container(&self.paths, self.places[place].field, *record, node);
        let numeric = |child| matches!(record.value(child), Value::Number(_) | Value::Null);
        if self.places[place].rule.array == ArrayKind::Vector && record.children(node).all(numeric) {
            return self.vector(record, node, place);
        }
        for (index, child) in record.children(node).enumerate() {
            let element = self.places.element(&self.plan, &mut self.paths, place, index)?;
            self.value(record, child, element, observer)?;
        }
        Ok(())
    }

    /// Coordinate i is a symbol, and its value is its weight.
    fn vector(&mut self, record: &Record<'_>, node: Node, place: PlaceId) -> Result<()> {
        let base = self.plan.names.hash(Tag::Rung, "coordinate");
        self.coordinates.clear();
        for (index, child) in record.children(node).enumerate().take(super::MAX_TERMS + 1) {
            let from = match self.places[place].has_rules_below() {
                true => self.places.element(&self.plan, &mut self.paths, place, index)?,
                false => place,
            };
            let rule = &self.places[from].rule;
            if let (Value::Number(number), true) = (record.value(child), rule.included && !rule.skip) {
                let weight = (number.to_f64() * rule.weight).clamp(-MAX_COORDINATE, MAX_COORDINATE);
                let meaning = || Meaning::Other(format!("coordinate {index}"));
                let symbol = self.reader.scratch.glossary.note(nth(base, index as u64), meaning);
                self.coordinates.push(symbol, self.plan.mass(weight));
            }
        }
        let [set, sequence] = self.places[place].copies;
        let weights = if set == sequence { [1.0, 0.0] } else { self.plan.settings.arrays.weights };
        for (path, weight) in [set, sequence].into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            self.bag.append(
                path,
                &self.coordinates.symbols,
                &self.coordinates.masses,
                self.plan.mass(weight) as f32,
                true,
            );
        }
        self.bag.check_size()
    }

    /// Walks an array into a bag of its own, and adds that to the row at the length of the array's weight.
    #[inline(never)]
    fn normalized_array(
        &mut self,
        record: &Record<'_>,
        node: Node,
        place: PlaceId,
        observer: &mut impl Observer,
    ) -> Result<()> {
        let mut span = self.spare.pop().unwrap_or_default();
        span.clear();
        std::mem::swap(&mut self.bag, &mut span);
        let walked = self.array(record, node, place, observer);
        std::mem::swap(&mut self.bag, &mut span);
        walked?;
        span.finish(self.plan.settings.repeats);
        let spellings = &self.reader.scratch.spellings;
        let length = self.measure.length(Terms { bag: &span, paths: &self.paths, spellings })?;
        let weight = Some(self.places[place].rule.weight).filter(|&weight| weight > 0.0).unwrap_or(1.0);
        let scale = if length > 0.0 { weight / length } else { 0.0 };
        span.weights.iter_mut().for_each(|weight| *weight = self.plan.mass(f64::from(*weight) * scale) as f32);
        for run in &span.runs {
            let (symbols, masses) = (&span.symbols[run.range()], &span.weights[run.range()]);
            match run.linear {
                true => self.bag.append(run.path, symbols, masses, 1.0, true),
                false => self.bag.add(&self.paths, run.path, symbols, masses, 1.0),
            }
        }
        self.spare.push(span);
        self.bag.check_size()
    }

    #[inline(always)]
    fn leaf(&mut self, value: Value<'_>, place: PlaceId, style: Style, observer: &mut impl Observer) -> Result<()> {
        let Self { plan, measure, reader, paths, bag, spare, .. } = self;
        let leaf = reader.read(plan, style, value, |leaf, scratch| {
            let string =
                plan.settings.normalize.strings && (leaf.reading.is_text() || leaf.reading == Reading::Letters);
            check_places(leaf.sequence.len())?;
            if string || leaf.reading == Reading::Thermometer {
                normalize(leaf, plan, paths, &scratch.spellings, spare, &mut **measure)?;
            }
            Ok(())
        })?;
        let place = &mut self.places[place];
        observer.leaf(paths, place.field, value, leaf);
        if let Reading::Number(x) = leaf.reading {
            observer.number(place.series, x);
        }
        if (leaf.misfit || leaf.reading == Reading::AmbiguousDate) && !std::mem::replace(&mut place.noticed, true) {
            let notice = if leaf.misfit { Notice::Misfit } else { Notice::AmbiguousDate };
            self.notices.push(notice(paths.spell(place.field, false)));
        }
        let mut masses = place.masses[usize::from(matches!(leaf.reading, Reading::Number(_)))];
        let strings = &plan.settings.strings;
        if (strings.keyless > 0.0 || strings.keyed != 1.0) && leaf.reading.is_text() {
            let keyless = plan.mass(strings.keyless * place.rule.weight) as f32;
            masses = masses.map(|mass| mass * plan.mass(strings.keyed) as f32);
            put(leaf, 0, Paths::ROOT, keyless, paths, bag);
        }
        put(leaf, leaf.keyless_only, place.copies[0], masses[0], paths, bag);
        put(leaf, leaf.keyless_only, place.copies[1], masses[1], paths, bag);
        bag.check_size()
    }
}

/// Adds a leaf's terms, but for the last `omitted`, under `path`, with their masses times `factor`.
#[inline(always)]
fn put(leaf: &Leaf, omitted: usize, path: PathId, factor: f32, paths: &mut Paths, bag: &mut Bag) {
    if factor > 0.0 {
        let len = leaf.symbols.len() - omitted;
        bag.add(paths, path, &leaf.symbols[..len], &leaf.masses[..len], factor);
        for (position, symbol) in (0..).zip(&leaf.sequence) {
            let path = paths.position(path, position);
            bag.add(paths, path, std::slice::from_ref(symbol), &[leaf.sequence_mass], factor);
        }
    }
}

/// Scales a leaf so that its vector has unit length.
#[cold]
fn normalize(
    leaf: &mut Leaf,
    plan: &Plan,
    paths: &mut Paths,
    spellings: &Spellings,
    spare: &mut Vec<Bag>,
    measure: &mut dyn Measure,
) -> Result<()> {
    let mut span = spare.pop().unwrap_or_default();
    span.clear();
    put(leaf, 0, Paths::ROOT, 1.0, paths, &mut span);
    span.finish(plan.settings.repeats);
    let length = measure.length(Terms { bag: &span, paths, spellings })?;
    leaf.scale(if length > 0.0 { plan.mass(1.0 / length) as f32 } else { 0.0 });
    spare.push(span);
    Ok(())
}
