//! Adds a leaf to the row: finds its symbols, in the memo or by reading it, and puts a copy under each of its paths.

use super::walker::Walker;
use crate::hash::Tag;
use crate::record::{Inside, Node, Record, TokenType, Value};
use crate::space::LeafKind;
use crate::terms::bag::Bag;
use crate::terms::cache::memo::MemoKey;
use crate::terms::cache::place::Place;
use crate::terms::cache::places::PlaceId;
use crate::terms::leaf::{Class, LeafView, Reading, Sequence};
use crate::terms::limits::{MAX_PLACES, MAX_UNICODE_BYTES, Walked, too_many_places, too_much_inside, too_much_unicode};
use crate::terms::masses::MassSlice;
use crate::terms::observer::{Onlooker, Seen, Symbols};
use crate::terms::paths::{PathId, Paths};
use crate::terms::plan::Style;
use crate::terms::rules::LeafRule;

/// From this size on, a double may be an integer that has lost digits.
const INEXACT: f64 = 9_223_372_036_854_775_808.0;

impl Walker {
    /// Adds a scalar, `{}` or `[]`. The memo holds nothing for a place that would leave the leaf out.
    ///
    /// Unoptimised, its copies would take so much stack in each level of a record that the deepest would overflow it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn leaf(&mut self, record: &Record<'_>, node: Node, id: PlaceId, observer: &mut Onlooker<'_>) -> Walked {
        let place = &mut self.places[id];
        if place.backoff.allows_memo()
            && let Some(key) = MemoKey::new(record, record.token(node), place.memo_style)
            && let Some(leaf) = self.memo.get(key)
        {
            place.backoff.hit();
            self.tallies.count(&self.paths, place.site.field, leaf.facts.sort);
            if let Some(observer) = observer {
                std::hint::cold_path();
                let seen = Seen { paths: &self.paths, site: place.site, record: *record, node };
                observer.leaf(seen, observed(leaf, place));
            }
            return put_copies(leaf, place, &mut self.paths, &mut self.bag);
        }
        self.new_leaf(record, node, id, observer)
    }

    /// A value that the memo does not hold. It never holds one whose token is not all of it: a string with JSON inside,
    /// or a long integer.
    #[inline(never)]
    fn new_leaf(&mut self, record: &Record<'_>, node: Node, id: PlaceId, observer: &mut Onlooker<'_>) -> Walked {
        let token = record.token(node);
        let rules = &self.places[id].rules;
        let would_show_exclusion = (token.of == TokenType::Object && rules.may_lose_member)
            || (token.of == TokenType::Array && rules.may_lose_element);
        if rules.skip || would_show_exclusion {
            return Ok(());
        }
        let is_included = rules.included;
        let inside = record.inside(node);
        match inside.filter(|_| self.opens_strings(id)) {
            Some(Inside::Json(root)) => return self.any_value(record, root, id, observer),
            Some(Inside::TooMuch) => return Err(too_much_inside(&self.paths.spell(self.places[id].site.field, false))),
            None if !is_included => return Ok(()),
            None => {}
        }
        let is_long = token.of == TokenType::Overflow
            || (token.of == TokenType::Float && f64::from_bits(token.bits).abs() >= INEXACT);
        let digits = (is_long && self.plan.settings.numbers.long_integers).then(|| record.written(node));
        let value = match digits.filter(|digits| !digits.contains(['.', 'e', 'E'])) {
            Some(digits) => Value::String(digits),
            None => record.value(node),
        };
        self.read_leaf(record, node, value, id, observer)?;

        let place = &mut self.places[id];
        if place.backoff.allows_memo()
            && inside.is_none()
            && !is_long
            && let Some(key) = MemoKey::new(record, token, place.memo_style)
        {
            self.memo.store(key, self.reader.leaf.view());
        }
        place.backoff.miss();
        Ok(())
    }

    /// Adds the `null` that a wrapper's `content` stands for.
    #[inline(never)]
    pub(super) fn wrapped_null(
        &mut self,
        record: &Record<'_>,
        content: Node,
        id: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        if self.places[id].rules.leaves_out_all() {
            return Ok(());
        }
        self.read_leaf(record, content, Value::Null, id, observer)
    }

    /// Whether JSON in a string here is walked. A kind for text says not to, unless a rule could reach inside.
    fn opens_strings(&self, place: PlaceId) -> bool {
        use LeafKind::{Category, Letters, Ngrams, OrderedText, Text};
        let place = &self.places[place];
        let kind = self.plan.leaf_kind(place.style.leaf);
        let is_text = matches!(kind, Some(Text | Category | OrderedText | Ngrams(_) | Letters));
        self.plan.settings.shapes.json_in_strings && (!is_text || place.has_rules_below())
    }

    /// Reads `value`, which stands for `node`, and adds it to the row.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read_leaf(
        &mut self,
        record: &Record<'_>,
        node: Node,
        value: Value<'_>,
        id: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        self.read(value, self.places[id].style)?;
        let place = &self.places[id];
        let leaf = self.reader.leaf.view();
        self.tallies.count(&self.paths, place.site.field, leaf.facts.sort);
        if let Some(observer) = observer {
            observer.leaf(self.seen(record, node, id), observed(leaf, place));
        }
        put_copies(leaf, place, &mut self.paths, &mut self.bag)
    }

    /// Adds a key of the `map` at `map` as a leaf of its own, unless the member at `member` is left out.
    #[inline(never)]
    pub(super) fn map_key(
        &mut self,
        record: &Record<'_>,
        node: Node,
        key: &str,
        map: PlaceId,
        member: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        if self.places[member].rules.leaves_out_all() {
            return Ok(());
        }
        self.read(Value::String(key), Style { leaf: LeafRule::MapKey, knots: None })?;
        let place = &self.places[map];
        let leaf = self.reader.leaf.view();
        if let Some(observer) = observer {
            observer.map_key(self.seen(record, node, map), observed(leaf, place));
        }
        put_copies(leaf, place, &mut self.paths, &mut self.bag)
    }

    /// Adds the mark of an array whose only element is at `lone`. It has no sequence copy.
    #[inline(always)]
    pub(super) fn add_lone_mark(&mut self, lone: PlaceId) {
        let place = &self.places[lone];
        let symbols = [self.plan.names.hash(Tag::Literal, "[x]"), 0, 0, 0];
        let masses = [self.plan.mass(self.plan.settings.arrays.lone_mark) as f32; 4];
        let factor = place.factors(Class::Other).set;
        if factor > 0.0 {
            self.bag.add(
                &self.paths,
                place.copies.set,
                MassSlice { symbols: &symbols, masses: &masses, len: 1 },
                factor,
            );
        }
    }

    /// Leaves a value's final symbols in the reader.
    #[inline(always)]
    fn read(&mut self, value: Value<'_>, style: Style) -> Walked {
        if let Value::String(text) = value
            && text.len() > MAX_UNICODE_BYTES
            && text.bytes().filter(|byte| !byte.is_ascii()).count() > MAX_UNICODE_BYTES
        {
            return Err(too_much_unicode());
        }
        self.reader.read(&self.plan, style, value);
        let reading = self.reader.leaf.facts.reading;
        let is_string = reading.is_text() || reading == Reading::Letters;
        if reading == Reading::Thermometer || (is_string && self.plan.settings.normalize.strings) {
            self.normalize_leaf()?;
        }
        Ok(())
    }

    /// Scales the reader's leaf so that its vector has unit length.
    #[inline(never)]
    fn normalize_leaf(&mut self) -> Walked {
        let mut span = self.spare_bag();
        let leaf = self.reader.leaf.view();
        put(leaf.all(), leaf.sequence, Paths::ROOT, 1.0, &mut self.paths, &mut span)?;
        let length = self.length_of(&mut span)?;
        self.reader.leaf.scale(if length > 0.0 { self.plan.mass(1.0 / length) as f32 } else { 0.0 });
        self.spare_bags.push(span);
        Ok(())
    }
}

#[inline(always)]
fn observed<'a>(leaf: LeafView<'a>, place: &Place) -> Symbols<'a> {
    Symbols {
        reading: leaf.facts.reading,
        symbols: leaf.all().symbols(),
        masses: leaf.all().masses(),
        sequence: leaf.sequence,
        mark: leaf.facts.sort.mark(),
        weight: place.rules.weight as f32,
    }
}

/// Adds a leaf under each of its place's paths.
#[inline(always)]
fn put_copies(leaf: LeafView<'_>, place: &Place, paths: &mut Paths, bag: &mut Bag) -> Walked {
    let factors = place.factors(leaf.facts.class);
    put(leaf.keyed(), leaf.sequence, place.copies.set, factors.set, paths, bag)?;
    put(leaf.keyed(), leaf.sequence, place.copies.sequence, factors.sequence, paths, bag)?;
    put(leaf.all(), leaf.sequence, Paths::ROOT, factors.keyless, paths, bag)?;
    bag.check_size()
}

/// Adds one copy of a leaf, with its masses times `factor`.
#[inline(always)]
fn put(
    terms: MassSlice<'_>,
    sequence: Option<Sequence<'_>>,
    path: PathId,
    factor: f32,
    paths: &mut Paths,
    bag: &mut Bag,
) -> Walked {
    // No factor is negative, and comparing bits is the quicker test for zero.
    if factor.to_bits() != 0 {
        bag.add(paths, path, terms, factor);
        if let Some(sequence) = sequence {
            return put_sequence(sequence.symbols, path, sequence.mass * factor, paths, bag);
        }
    }
    Ok(())
}

#[inline(never)]
fn put_sequence(symbols: &[u64], path: PathId, mass: f32, paths: &mut Paths, bag: &mut Bag) -> Walked {
    if symbols.len() > MAX_PLACES || paths.nodes().len() > 4 * MAX_PLACES {
        return Err(too_many_places());
    }
    for (position, &symbol) in (0..).zip(symbols) {
        let path = paths.position(path, position);
        bag.add(paths, path, MassSlice::new(&[symbol], &[mass]), 1.0);
    }
    Ok(())
}
