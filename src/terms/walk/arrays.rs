//! Walks arrays: as sets and sequences, as objects where their elements are named, and as vectors of floats.

use std::borrow::Cow;

use super::walker::Walker;
use crate::hash::{Tag, nth};
use crate::record::path::{Step, normal_key};
use crate::record::{Node, Pair, Record, TokenType, Value};
use crate::space::ArrayKind;
use crate::terms::cache::place::copy_weights;
use crate::terms::cache::places::{Context, PlaceId};
use crate::terms::glossary::Meaning;
use crate::terms::leaf::{Class, Sort};
use crate::terms::limits::{MAX_TERMS, Walked};
use crate::terms::observer::Onlooker;

/// The range of a `vector` field's coordinates, whose sums must fit a float.
const MAX_COORDINATE: f64 = 1e30;

/// An element of an array.
#[derive(Clone, Copy)]
struct Element {
    node: Node,
    index: usize,
    /// The place of the array.
    array: PlaceId,
}

/// An element that goes under a name, as if that were its key.
struct Named<'a> {
    name: Cow<'a, str>,
    /// What goes under the name: the value of a pair, or else the element itself.
    value: Node,
    /// The member that gave the name, if it is to be left out of that value.
    naming_member: Option<Node>,
}

impl Walker {
    /// Adds an array that has elements.
    #[inline(never)]
    pub(super) fn array(
        &mut self,
        record: &Record<'_>,
        node: Node,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        if self.places[place].rules.skip {
            Ok(())
        } else if self.plan.settings.normalize.arrays {
            self.normalized(place, |walker| walker.elements(record, node, place, observer))
        } else {
            self.elements(record, node, place, observer)
        }
    }

    #[inline(never)]
    fn elements(&mut self, record: &Record<'_>, node: Node, array: PlaceId, observer: &mut Onlooker<'_>) -> Walked {
        if let Some(observer) = observer {
            observer.container(self.seen(record, node, array));
        }
        if self.places[array].rules.array == ArrayKind::Vector && self.vector(record, node, array)? {
            return Ok(());
        }
        let is_lone = self.has_one_element(record, node, array);
        for (index, child) in record.children(node).enumerate() {
            let element = Element { node: child, index, array };
            if record.type_of(child) == TokenType::Object
                && let Some(named) = self.name_of(record, element)
            {
                self.named_element(record, node, element, named, observer)?;
                continue;
            }
            if is_lone && index == 0 {
                self.lone_element(record, element, observer)?;
                continue;
            }
            let place = self.place_of(record, element)?;
            self.value(record, child, place, observer)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn place_of(&mut self, record: &Record<'_>, Element { node, index, array }: Element) -> Walked<PlaceId> {
        if let Some(place) = self.places.known_element(array, index) {
            return Ok(place);
        }
        let may_be_number = match record.type_of(node) {
            TokenType::Array => false,
            TokenType::Object => self.places[array].has_rules_below() || record.wrapper(node, |_| true).is_some(),
            _ => true,
        };
        self.places.element(Context { plan: &self.plan, paths: &mut self.paths }, array, index, may_be_number)
    }

    /// Whether the array is to be read as its first element, because there is no later one that the rules let in.
    #[inline(always)]
    fn has_one_element(&self, record: &Record<'_>, node: Node, array: PlaceId) -> bool {
        let place = &self.places[array];
        let is_left_out =
            |index| place.has_rules_below() && self.plan.rules.skips(&place.rules, &place.states, Step::Index(index));
        self.plan.settings.arrays.lone_mark > 0.0
            && matches!(place.rules.array, ArrayKind::Both | ArrayKind::Vector)
            && (1..).zip(record.children(node).skip(1)).all(|(index, _)| is_left_out(index))
    }

    /// Adds the only element of an array. If it gives any terms, a light mark keeps `["red"]` from equalling `"red"`.
    #[inline(never)]
    fn lone_element(&mut self, record: &Record<'_>, element: Element, observer: &mut Onlooker<'_>) -> Walked {
        let lone = self.places.lone_element(Context { plan: &self.plan, paths: &mut self.paths }, element.array)?;
        let additions = self.bag.additions();
        self.value(record, element.node, lone, observer)?;
        if self.bag.additions() != additions {
            self.add_lone_mark(lone);
        }
        Ok(())
    }

    /// The name of an element that is an object, if its array has a `by` kind or it is a pair.
    #[inline(always)]
    fn name_of<'a>(&self, record: &Record<'a>, element: Element) -> Option<Named<'a>> {
        let array = &self.places[element.array];
        if let Some(field) = array.rules.by {
            return self.name_by_member(record, element, field);
        }
        if !self.plan.settings.shapes.pairs {
            return None;
        }
        let pair = match array.has_rules_below() {
            true => self.pair_under_rules(record, element)?,
            false => record.pair(element.node, |_| true)?,
        };
        Some(Named { name: record.name_of(pair.name)?, value: pair.value, naming_member: None })
    }

    /// A name would show in the path of its value. So one that is excluded, or that `only` leaves out, makes no pair.
    #[inline(never)]
    fn pair_under_rules(&self, record: &Record<'_>, Element { node, index, array }: Element) -> Option<Pair> {
        let place = &self.places[array];
        let rules = &self.plan.rules;
        let key = |member| normal_key(record.key(member));
        let pair = record
            .pair(node, |member| !rules.excludes(&place.states, &[Step::Index(index), Step::Key(&key(member))]))?;
        let is_wanted = |member| rules.includes(&place.states, &[Step::Index(index), Step::Key(&key(member))]);
        (place.rules.included || is_wanted(pair.name) == is_wanted(pair.value)).then_some(pair)
    }

    #[inline(never)]
    fn name_by_member<'a>(&self, record: &Record<'a>, element: Element, field: u32) -> Option<Named<'a>> {
        let path = self.plan.index_member(field)?;
        let member = path.literal_steps().try_fold(element.node, |node, step| record.child(node, step))?;
        let array = &self.places[element.array];
        let steps = || std::iter::once(Step::Index(element.index)).chain(path.literal_steps()).collect::<Vec<_>>();
        if array.has_rules_below() && self.plan.rules.excludes(&array.states, &steps()) {
            return None;
        }
        // An element that has nothing else would give no terms without its naming member.
        let is_excluded = |child| {
            let steps = [Step::Index(element.index), Step::Key(&normal_key(record.key(child)))];
            self.plan.rules.excludes(&array.states, &steps)
        };
        let has_more = record.children(element.node).filter(|&child| !is_excluded(child)).nth(1).is_some();
        Some(Named { name: record.name_of(member)?, value: element.node, naming_member: has_more.then_some(member) })
    }

    #[inline(never)]
    fn named_element(
        &mut self,
        record: &Record<'_>,
        array_node: Node,
        element: Element,
        named: Named<'_>,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        let array = element.array;
        let mut written = array;
        if self.places[array].has_rules_below() {
            written = self.place_of(record, element)?;
            if named.value != element.node {
                let context = Context { plan: &self.plan, paths: &mut self.paths };
                written = self.places.member(context, written, record.key(named.value))?;
            }
        }
        let place =
            self.places.named(Context { plan: &self.plan, paths: &mut self.paths }, array, &named.name, written)?;
        if self.places[array].rules.map {
            self.map_key(record, array_node, &named.name, array, place, observer)?;
        }
        let outer = self.naming_member;
        self.naming_member = named.naming_member.unwrap_or(outer);
        self.any_value(record, named.value, place, observer)?;
        self.naming_member = outer;
        Ok(())
    }

    /// Coordinate i is a symbol, and its value is its weight. Returns false if the array is not one of numbers.
    #[inline(never)]
    fn vector(&mut self, record: &Record<'_>, node: Node, array: PlaceId) -> Walked<bool> {
        let base = self.plan.names.hash(Tag::Rung, "coordinate");
        self.coordinates.clear();
        for (index, child) in record.children(node).enumerate().take(MAX_TERMS + 1) {
            let place = match self.places[array].has_rules_below() {
                true => self.place_of(record, Element { node: child, index, array })?,
                false => array,
            };
            let rules = &self.places[place].rules;
            let x = match record.value(child) {
                _ if rules.skip => continue,
                Value::Number(number) if rules.included => number.to_f64(),
                Value::Null | Value::Number(_) => continue,
                _ => return Ok(false),
            };
            let meaning = || Meaning::Other(format!("coordinate {index}"));
            let symbol = self.reader.text.glossary.note(nth(base, index as u64), meaning);
            self.coordinates.push(symbol, (x * rules.weight).clamp(-MAX_COORDINATE, MAX_COORDINATE) as f32);
        }

        let place = &self.places[array];
        let weights = copy_weights(&self.plan, place.copies, Class::Other);
        for (path, weight) in [(place.copies.set, weights.set), (place.copies.sequence, weights.sequence)] {
            if weight > 0.0 {
                self.bag.add_linear(path, self.coordinates.as_slice(), weight as f32);
            }
        }
        self.tallies.count(&self.paths, place.site.field, Sort::Other);
        self.bag.check_size().map(|()| true)
    }
}
