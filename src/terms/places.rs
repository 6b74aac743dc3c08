//! The places in records that have been seen, each with its rules and paths worked out once.
//!
//! Records of one file mostly have one shape, so each place also remembers the member that came after it last time.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::memo::{Luck, ends};
use super::observer::Site;
use super::paths::{PathId, Paths, Step};
use super::plan::{Effect, Plan};
use super::reader::Style;
use crate::hash::nth;
use crate::record::Path;
use crate::record::path::{self, State, normal_key};
use crate::space::ArrayKind;
use crate::{Error, Result};

/// The most distinct keys and positions in one record or group.
pub const MAX_PLACES: usize = 1 << 23;

const RANKED_POSITIONS: u32 = 128;

pub(super) type PlaceId = u32;

/// What the rules say about a place. Its children start from the same.
#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// Nothing at or under the place is encoded.
    pub skip: bool,
    /// A leaf here is encoded. It is false above an `--only` path.
    pub included: bool,
    /// Whether an empty array and an empty object give nothing here, because they may be what an excluded field leaves
    /// when it is absent. Otherwise the vector would show whether that field was there.
    pub hides_empty: [bool; 2],
    pub map: bool,
    pub array: ArrayKind,
    pub weight: f64,
    pub style: Style,
}

pub(super) struct Place {
    parent: PlaceId,
    /// The key as written. `None` is an array element.
    key: Option<Box<str>>,
    /// Its ends and length, to compare quickly.
    key_head: [u64; 3],
    /// Guesses: the first member of an object here, and the member after this one.
    first: PlaceId,
    next: PlaceId,
    /// The last object visit that had this member.
    visit: u64,
    elements: Vec<PlaceId>,
    /// The state of each rule's path. It is empty once none can match.
    states: Box<[State]>,
    pub rule: Rule,
    /// The path with every position replaced by "any element", and the one with positions kept.
    pub copies: [PathId; 2],
    /// The mass of a leaf's two copies and of its copy under no key: for a number, for text, and for anything else.
    pub masses: [[f32; 3]; 3],
    pub site: Site,
    /// Whether a notice about this place has been given.
    pub noticed: bool,
    pub luck: Luck,
}

pub(super) struct Places {
    places: Vec<Place>,
    members: HashTable<PlaceId>,
    hasher: DefaultHashBuilder,
    visits: u64,
}

/// Where a walk is in an object.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    expected: PlaceId,
    object: PlaceId,
    previous: Option<PlaceId>,
    number: u64,
}

impl Places {
    pub const ROOT: PlaceId = 0;

    pub fn new(plan: &Plan) -> Self {
        let rule = Rule {
            skip: false,
            included: plan.settings.only.is_empty(),
            hides_empty: [false; 2],
            map: false,
            array: plan.settings.arrays.kind,
            weight: 1.0,
            style: Style::default(),
        };
        let states = vec![Path::START; plan.rules.len()].into();
        let root = Place::new(
            plan,
            Self::ROOT,
            rule,
            states,
            [Paths::ROOT; 2],
            Site { field: Paths::ROOT, series: 0, position: None },
            false,
        );
        Self { places: vec![root], members: HashTable::new(), hasher: DefaultHashBuilder::default(), visits: 0 }
    }

    /// Forgets every place but the root, and keeps the memory.
    pub fn clear(&mut self) {
        self.places.truncate(1);
        self.members.clear();
        let root = &mut self[Self::ROOT];
        (root.first, root.elements) = (Self::ROOT, Vec::new());
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    #[inline(always)]
    pub fn enter(&mut self, object: PlaceId) -> Visit {
        self.visits += 1;
        Visit { expected: self[object].first, object, previous: None, number: self.visits }
    }

    /// The place of the next member, if it has the key that was expected.
    #[inline(always)]
    pub fn guess_member(&self, visit: &Visit, key: &[u8]) -> Option<PlaceId> {
        let (place, [first, last, len]) = (&self[visit.expected], key_head(key));
        let same = (place.key_head[0] ^ first) | (place.key_head[1] ^ last) | (place.key_head[2] ^ len) == 0;
        (same && (len <= 16 || place.key.as_deref().map(str::as_bytes) == Some(key))).then_some(visit.expected)
    }

    /// Moves on to a member. Returns false if the object has already given its key.
    #[inline(always)]
    pub fn take_member(&mut self, visit: &mut Visit, id: PlaceId) -> bool {
        let place = &mut self[id];
        (visit.previous, visit.expected) = (Some(id), place.next);
        std::mem::replace(&mut place.visit, visit.number) != visit.number
    }

    /// The place of the next member, whatever its key.
    #[inline(never)]
    pub fn find_member(&mut self, plan: &Plan, paths: &mut Paths, visit: Visit, key: &str) -> Result<PlaceId> {
        let (parent, hash) = (visit.object, self.hasher.hash_one((visit.object, Some(key))));
        let found = self.members.find(hash, |&id| self[id].parent == parent && self[id].key.as_deref() == Some(key));
        let id = match found {
            Some(&id) => id,
            None => {
                let id = self.create(plan, paths, parent, path::Step::Key(&normal_key(key)))?;
                (self[id].key, self[id].key_head) = (Some(key.into()), key_head(key.as_bytes()));
                let Self { members, places, hasher, .. } = self;
                let rehash =
                    |&id: &PlaceId| hasher.hash_one((places[id as usize].parent, places[id as usize].key.as_deref()));
                members.insert_unique(hash, id, rehash);
                id
            }
        };
        match visit.previous {
            Some(previous) => self[previous].next = id,
            None => self[parent].first = id,
        }
        Ok(id)
    }

    /// The place of an element. An array's elements must be asked for in order.
    #[inline(always)]
    pub fn element(&mut self, plan: &Plan, paths: &mut Paths, array: PlaceId, index: usize) -> Result<PlaceId> {
        if index >= self[array].elements.len() {
            let id = self.create(plan, paths, array, path::Step::Index(index))?;
            self[array].elements.push(id);
        }
        Ok(self[array].elements[index])
    }

    #[inline(never)]
    fn create(&mut self, plan: &Plan, paths: &mut Paths, parent: PlaceId, step: path::Step<'_>) -> Result<PlaceId> {
        check_places(self.places.len())?;
        let above = &self[parent];
        let states =
            above.states.iter().zip(&plan.rules).map(|(&state, (path, _))| path.advance(state, step)).collect();
        let mut rule = above.rule;
        let (general, exact) = match step {
            path::Step::Key(_) if std::mem::take(&mut rule.map) => (Step::AnyKey, None),
            path::Step::Key(key) => (Step::Key(key.into()), None),
            path::Step::Index(index) => (Step::AnyElement, Some(Step::Position(index as u32))),
        };
        let steps = match (&exact, rule.array) {
            (None, _) | (_, ArrayKind::Set) => [&general; 2],
            (Some(exact), ArrayKind::Sequence) => [exact; 2],
            (Some(exact), _) => [&general, exact],
        };
        let field = paths.child(above.site.field, &general);
        let copies = [0, 1].map(|copy| match (above.copies[copy], steps[copy]) {
            (path, step) if path == above.site.field && *step == general => field,
            (path, step) => paths.child(path, step),
        });
        let position = if let path::Step::Index(index) = step { Some(index as u32) } else { None };
        let ordered = steps[0] != steps[1];
        // The first positions of an array of numbers, as in [lon, lat], each have a range of their own.
        let series = match *steps[1] {
            Step::Position(position) if position < RANKED_POSITIONS => nth(paths[field].hash, u64::from(position) + 1),
            _ => paths[field].hash,
        };
        self.places.push(Place::new(plan, parent, rule, states, copies, Site { field, series, position }, ordered));
        Ok(self.places.len() as PlaceId - 1)
    }
}

#[inline(always)]
fn key_head(key: &[u8]) -> [u64; 3] {
    let [first, last] = ends(key);
    [first, last, key.len() as u64]
}

pub(super) fn check_places(count: usize) -> Result<()> {
    if count <= MAX_PLACES {
        return Ok(());
    }
    Err(Error::limit(format!(
        "one record or group has more than the limit of {MAX_PLACES} distinct keys and positions; \
         exclude its largest field, or take the elements as records with --records PATH"
    )))
}

impl Place {
    /// Applies the rules that match here to the inherited `rule`. `ordered` marks an element that has two copies.
    fn new(
        plan: &Plan,
        parent: PlaceId,
        mut rule: Rule,
        states: Box<[State]>,
        copies: [PathId; 2],
        site: Site,
        ordered: bool,
    ) -> Self {
        let (mut live, mut leads_to_only) = (false, false);
        rule.hides_empty = [false; 2];
        rule.style.knots = plan.knots_of_series(site.series);
        for (&state, (path, effect)) in states.iter().zip(&plan.rules) {
            live |= path.is_live(state);
            match *effect {
                Effect::Only if !path.is_match(state) => leads_to_only |= path.is_live(state),
                Effect::Exclude if !path.is_match(state) => {
                    rule.hides_empty = [0, 1].map(|at| rule.hides_empty[at] || path.ends_inside(state, at == 1));
                }
                _ if !path.is_match(state) => {}
                Effect::Only => rule.included = true,
                Effect::Exclude => rule.skip = true,
                Effect::Weight(weight) => rule.weight = weight,
                Effect::Leaf(kind) => rule.style.kind = kind,
                Effect::Array(kind) => rule.array = kind,
                Effect::Map => rule.map = true,
            }
        }
        rule.skip |= !rule.included && !leads_to_only;
        let (arrays, strings) = (&plan.settings.arrays, &plan.settings.strings);
        let ([set, sequence], [number_set, number_sequence]) = match (copies[0] == copies[1], ordered) {
            (true, _) => ([1.0, 0.0], [1.0, 0.0]),
            (false, true) => (
                [arrays.weights.set, arrays.weights.sequence],
                [arrays.ordered_weights.set, arrays.ordered_weights.sequence],
            ),
            (false, false) => {
                ([arrays.weights.set, arrays.weights.sequence], [arrays.weights.set, arrays.weights.sequence])
            }
        };
        let text = [set * strings.keyed, sequence * strings.keyed, strings.keyless];
        let masses = [[number_set, number_sequence, 0.0], text, [set, sequence, 0.0]]
            .map(|weights| weights.map(|weight| plan.mass(weight * rule.weight) as f32));
        Self {
            parent,
            key: None,
            key_head: [u64::MAX; 3],
            first: Places::ROOT,
            next: Places::ROOT,
            visit: 0,
            elements: Vec::new(),
            states: if live { states } else { Box::default() },
            rule,
            copies,
            masses,
            site,
            noticed: false,
            luck: Luck::default(),
        }
    }

    /// Whether a rule could still single out something under this place.
    pub fn has_rules_below(&self) -> bool {
        !self.states.is_empty()
    }
}

impl std::ops::Index<PlaceId> for Places {
    type Output = Place;

    #[inline(always)]
    fn index(&self, id: PlaceId) -> &Place {
        &self.places[id as usize]
    }
}

impl std::ops::IndexMut<PlaceId> for Places {
    #[inline(always)]
    fn index_mut(&mut self, id: PlaceId) -> &mut Place {
        &mut self.places[id as usize]
    }
}
