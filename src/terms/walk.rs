//! The one walk from a record to its terms. Encoding, `fit`, `inspect`, `explain` and `decode` all use it.

use std::sync::Arc;

use super::bag::Bag;
use super::leaf::{Facts, Glossary, Leaf, LeafView, Meaning, Reading};
use super::list::Terms;
use super::memo::{Key, Memo};
use super::notice::Notice;
use super::observer::{Observer, Seen};
use super::paths::{PathId, Paths};
use super::places::{Place, PlaceId, Places, check_places};
use super::plan::Plan;
use super::reader::{Reader, Style};
use crate::Result;
use crate::hash::{Tag, nth};
use crate::record::{Node, Record, TokenType, Value};
use crate::space::ArrayKind;

/// Between rows, caches that have grown past these sizes are emptied, because keys are often data.
const CACHED_PLACES: usize = 1 << 14;
const CACHED_LETTERS: usize = 1 << 21;
/// The range of a `vector` field's coordinates, whose sums must fit a float.
const MAX_COORDINATE: f64 = 1e30;

/// Gives the length of the vector of some terms. Exact normalisation of a span needs it.
pub(crate) trait Measure {
    fn length(&mut self, terms: Terms<'_>) -> Result<f64>;
}

pub(crate) struct Walker {
    plan: Arc<Plan>,
    measure: Box<dyn Measure + Send>,
    places: Places,
    reader: Reader,
    memo: Memo,
    pub paths: Paths,
    /// The row so far.
    bag: Bag,
    /// Bags for spans, which are measured before they join the row.
    spare: Vec<Bag>,
    /// A `vector` field's symbols and weights.
    coordinates: Leaf,
    pub notices: Vec<Notice>,
}

impl Walker {
    pub fn new(plan: Arc<Plan>, measure: Box<dyn Measure + Send>) -> Self {
        let (places, paths) = (Places::new(&plan), Paths::new(plan.names));
        let (reader, memo, bag, spare, coordinates, notices) = Default::default();
        Self { plan, measure, places, reader, memo, paths, bag, spare, coordinates, notices }
    }

    /// From now on, records what each symbol means, and keeps every path id valid.
    pub fn describe(&mut self) {
        (self.reader, self.memo) = Default::default();
        self.reader.scratch.glossary.0 = Some(Default::default());
    }

    /// What has been noticed about fields since this was last called. Call it after a batch of rows.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        std::mem::take(&mut self.notices)
    }

    pub fn glossary(&self) -> &Glossary {
        &self.reader.scratch.glossary
    }

    pub fn start_row(&mut self) {
        self.bag.clear();
        if self.glossary().is_on() {
            return;
        }
        if self.places.len().max(self.paths.nodes().len() / 2) > CACHED_PLACES {
            self.places.clear();
            self.paths.clear();
        }
        if self.reader.scratch.spellings.letters() > CACHED_LETTERS {
            (self.reader, self.memo) = Default::default();
        }
    }

    /// Adds a record's terms to the row.
    pub fn add(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        self.value(&record, Record::ROOT, Places::ROOT, observer)
    }

    /// Merges the row's terms, and gives them their weights.
    #[inline(always)]
    pub fn finish_row(&mut self) {
        self.bag.finish(self.plan.settings.repeats);
    }

    /// The terms of the finished row, without fitted weights.
    #[inline(always)]
    pub fn terms(&self) -> Terms<'_> {
        self.bag.terms(&self.paths, &self.reader.scratch.spellings)
    }

    #[inline(always)]
    fn value(&mut self, record: &Record<'_>, node: Node, id: PlaceId, observer: &mut impl Observer) -> Result<()> {
        let (place, atom) = (&mut self.places[id], record.atom(node));
        let rule = &place.rule;
        match atom.of {
            _ if rule.skip => return Ok(()),
            TokenType::Object if atom.bits != 0 => return self.object(record, node, id, observer),
            TokenType::Array if atom.bits != 0 && self.plan.settings.normalize.arrays => {
                return self.normalized_array(record, node, id, observer);
            }
            TokenType::Array if atom.bits != 0 => return self.array(record, node, id, observer),
            TokenType::Array | TokenType::Object if rule.hides_empty[usize::from(atom.of == TokenType::Object)] => {
                return Ok(());
            }
            _ if !rule.included => return Ok(()),
            _ => {}
        }
        if place.luck.is_worth_a_try()
            && let Some(leaf) = Key::new(atom, rule.style.bits()).and_then(|key| self.memo.get(key))
        {
            place.luck.hit();
            observer.leaf(Seen { paths: &self.paths, site: place.site, record: *record, node }, leaf.observed());
            return put_copies(leaf, place, &mut self.paths, &mut self.bag);
        }
        self.new_leaf(record, node, id, observer)
    }

    #[inline(never)]
    fn object(&mut self, record: &Record<'_>, node: Node, place: PlaceId, observer: &mut impl Observer) -> Result<()> {
        observer.container(Seen { paths: &self.paths, site: self.places[place].site, record: *record, node });
        check_children(record, node)?;
        let (mut visit, map) = (self.places.enter(place), self.places[place].rule.map);
        for child in record.children(node) {
            let member = match self.places.guess_member(&visit, record.key_bytes(child)) {
                Some(member) => member,
                None => self.places.find_member(&self.plan, &mut self.paths, visit, record.key(child))?,
            };
            if self.places.take_member(&mut visit, member) {
                if map && !self.places[member].rule.skip && self.places[member].rule.included {
                    self.map_key(record.key(child), place)?;
                }
                self.value(record, child, member, observer)?;
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn map_key(&mut self, key: &str, place: PlaceId) -> Result<()> {
        self.read(Value::String(key), Style::CATEGORY)?;
        put_copies(self.reader.leaf.view(), &self.places[place], &mut self.paths, &mut self.bag)
    }

    #[inline(never)]
    fn array(&mut self, record: &Record<'_>, node: Node, place: PlaceId, observer: &mut impl Observer) -> Result<()> {
        observer.container(Seen { paths: &self.paths, site: self.places[place].site, record: *record, node });
        if self.places[place].rule.array == ArrayKind::Vector && self.vector(record, node, place)? {
            return Ok(());
        }
        check_children(record, node)?;
        for (index, child) in record.children(node).enumerate() {
            let element = self.places.element(&self.plan, &mut self.paths, place, index)?;
            self.value(record, child, element, observer)?;
        }
        Ok(())
    }

    /// Coordinate i is a symbol, and its value is its weight. Returns false if the array is not one of numbers.
    fn vector(&mut self, record: &Record<'_>, node: Node, place: PlaceId) -> Result<bool> {
        let base = self.plan.names.hash(Tag::Rung, "coordinate");
        self.coordinates.clear();
        for (index, child) in record.children(node).enumerate().take(super::MAX_TERMS + 1) {
            let from = match self.places[place].has_rules_below() {
                true => self.places.element(&self.plan, &mut self.paths, place, index)?,
                false => place,
            };
            let rule = &self.places[from].rule;
            let x = match record.value(child) {
                _ if rule.skip => continue,
                Value::Number(number) if rule.included => number.to_f64(),
                Value::Null | Value::Number(_) => continue,
                _ => return Ok(false),
            };
            let meaning = || Meaning::Other(format!("coordinate {index}"));
            let symbol = self.reader.scratch.glossary.note(nth(base, index as u64), meaning);
            self.coordinates.push(symbol, (x * rule.weight).clamp(-MAX_COORDINATE, MAX_COORDINATE));
        }
        let [set, sequence] = self.places[place].copies;
        let weights = if set == sequence {
            [1.0, 0.0]
        } else {
            [self.plan.settings.arrays.weights.set, self.plan.settings.arrays.weights.sequence]
        };
        for (path, weight) in [set, sequence].into_iter().zip(weights).filter(|(_, weight)| *weight > 0.0) {
            let Leaf { symbols, masses, .. } = &self.coordinates;
            self.bag.append(path, (symbols, masses, symbols.len()), weight as f32, true);
        }
        self.bag.check_size().map(|()| true)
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
        let length = self.measure(&mut span)?;
        let weight = Some(self.places[place].rule.weight).filter(|&weight| weight > 0.0).unwrap_or(1.0);
        let scale = if length > 0.0 { weight / length } else { 0.0 };
        for run in &span.runs {
            let weights = &mut span.weights[run.range()];
            for weight in weights.iter_mut() {
                let scaled = f64::from(*weight) * scale;
                *weight = if run.linear { scaled } else { self.plan.mass(scaled) } as f32;
            }
            let terms = (&span.symbols[run.range()], &*weights, run.range().len());
            match run.linear {
                true => self.bag.append(run.path, terms, 1.0, true),
                false => self.bag.add(&self.paths, run.path, terms, 1.0),
            }
        }
        self.spare.push(span);
        self.bag.check_size()
    }

    /// A value that the memo does not hold.
    #[inline(never)]
    fn new_leaf(&mut self, record: &Record<'_>, node: Node, id: PlaceId, observer: &mut impl Observer) -> Result<()> {
        self.read(record.value(node), self.places[id].rule.style)?;
        let (place, leaf) = (&mut self.places[id], self.reader.leaf.view());
        if place.luck.is_worth_a_try()
            && let Some(key) = Key::new(record.atom(node), place.rule.style.bits())
        {
            self.memo.store(key, leaf);
        }
        place.luck.miss();
        if leaf.facts.is_notable() && !std::mem::replace(&mut place.noticed, true) {
            let notice = if leaf.facts.misfit { Notice::Misfit } else { Notice::AmbiguousDate };
            self.notices.push(notice(self.paths.spell(place.site.field, false)));
        }
        observer.leaf(Seen { paths: &self.paths, site: place.site, record: *record, node }, leaf.observed());
        put_copies(leaf, place, &mut self.paths, &mut self.bag)
    }

    /// Leaves a value's final symbols in the reader.
    #[inline(never)]
    fn read(&mut self, value: Value<'_>, style: Style) -> Result<()> {
        self.reader.read(&self.plan, style, value);
        let reading = self.reader.leaf.facts.reading;
        let string = self.plan.settings.normalize.strings && (reading.is_text() || reading == Reading::Letters);
        if string || reading == Reading::Thermometer { self.normalize_leaf() } else { Ok(()) }
    }

    /// Scales the reader's leaf so that its vector has unit length.
    #[inline(never)]
    fn normalize_leaf(&mut self) -> Result<()> {
        let (mut span, leaf) = (self.spare.pop().unwrap_or_default(), self.reader.leaf.view());
        span.clear();
        put(leaf, leaf.facts.len, Paths::ROOT, 1.0, &mut self.paths, &mut span)?;
        let length = self.measure(&mut span)?;
        self.reader.leaf.scale(if length > 0.0 { self.plan.mass(1.0 / length) as f32 } else { 0.0 });
        self.spare.push(span);
        Ok(())
    }

    /// Finishes a span's bag, and gives the length of its vector.
    fn measure(&mut self, span: &mut Bag) -> Result<f64> {
        span.finish(self.plan.settings.repeats);
        self.measure.length(span.terms(&self.paths, &self.reader.scratch.spellings))
    }
}

/// Refuses a container that is past the limit by itself, before any work is spent on it.
#[inline(always)]
fn check_children(record: &Record<'_>, node: Node) -> Result<()> {
    if record.values() > super::MAX_PLACES { check_places(record.children(node).count()) } else { Ok(()) }
}

/// Adds a leaf under each of its place's paths.
#[inline(always)]
fn put_copies(leaf: LeafView<'_>, place: &Place, paths: &mut Paths, bag: &mut Bag) -> Result<()> {
    let Facts { reading, len, keyless_only, .. } = *leaf.facts;
    let [set, sequence, keyless] = place.masses[reading.class()];
    put(leaf, len - keyless_only, place.copies[0], set, paths, bag)?;
    put(leaf, len - keyless_only, place.copies[1], sequence, paths, bag)?;
    put(leaf, len, Paths::ROOT, keyless, paths, bag)?;
    bag.check_size()
}

/// Adds a leaf's first `len` terms and its sequence under `path`, with their masses times `factor`.
#[inline(always)]
fn put(leaf: LeafView<'_>, len: u32, path: PathId, factor: f32, paths: &mut Paths, bag: &mut Bag) -> Result<()> {
    if factor > 0.0 {
        bag.add(paths, path, (leaf.symbols, leaf.masses, len as usize), factor);
        if let Some((sequence, mass)) = leaf.sequence {
            return put_sequence(sequence, path, mass * factor, paths, bag);
        }
    }
    Ok(())
}

#[inline(never)]
fn put_sequence(sequence: &[u64], path: PathId, mass: f32, paths: &mut Paths, bag: &mut Bag) -> Result<()> {
    check_places(sequence.len())?;
    for (position, &symbol) in (0..).zip(sequence) {
        let path = paths.position(path, position);
        bag.add(paths, path, (&[symbol], &[mass], 1), 1.0);
    }
    Ok(())
}
