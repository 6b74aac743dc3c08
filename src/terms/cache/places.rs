//! The places that have been seen, as a tree.
//!
//! Records of one file mostly have one shape, so each place remembers the member that came after it last time. Checking
//! that guess is all that most keys cost.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

use super::place::Place;
use crate::record::{Head, Node, Record, Wrapper};
use crate::space::ArrayKind;
use crate::terms::limits::{MAX_PLACES, Walked, too_many_places};
use crate::terms::paths::Paths;
use crate::terms::plan::Plan;

pub(in crate::terms) type PlaceId = u32;

/// The root is nobody's child, so its id also stands for a child that has not been made.
const NOT_MADE: PlaceId = Places::ROOT;
/// In a `set`, elements differ only in what an observer is told of their positions, which matters for the first few.
const TOLD_POSITIONS: usize = 32;

/// How a place with a key is reached from its parent.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Route {
    Member,
    /// As what a type wrapper holds.
    Content,
    /// As a named element of this array.
    Named(PlaceId),
}

#[derive(PartialEq, Eq, Hash)]
struct Edge<K> {
    parent: PlaceId,
    route: Route,
    /// As written.
    key: K,
}

/// The children of a place that is an array.
#[derive(Default)]
struct Elements {
    by_position: Vec<PlaceId>,
    lone: PlaceId,
    /// Serves every element that is too deep to differ from the others.
    deep: PlaceId,
}

struct TreeNode {
    key_head: Head,
    /// Guesses: the first member of an object here, the member after this one, and what a wrapper here holds.
    first: PlaceId,
    next: PlaceId,
    content: PlaceId,
    /// The last visit to the parent object that had this member.
    visit: u64,
    place: Place,
    edge: Option<Edge<Box<str>>>,
    elements: Option<Box<Elements>>,
}

impl TreeNode {
    fn new(place: Place) -> Self {
        let (first, next, content) = (NOT_MADE, NOT_MADE, NOT_MADE);
        Self { key_head: Head::NONE, first, next, content, visit: 0, place, edge: None, elements: None }
    }

    fn edge(&self) -> Option<Edge<&str>> {
        self.edge.as_ref().map(|Edge { parent, route, key }| Edge { parent: *parent, route: *route, key: &**key })
    }

    #[inline(always)]
    fn has_key_of(&self, record: &Record<'_>, member: Node) -> bool {
        let head = record.key_head(record.token(member));
        self.key_head == head && (head.is_whole() || self.has_long_key_of(record, member))
    }

    #[inline(never)]
    fn has_long_key_of(&self, record: &Record<'_>, member: Node) -> bool {
        self.edge.as_ref().is_some_and(|edge| edge.key.as_bytes() == record.key_bytes(member))
    }
}

pub(in crate::terms) struct Places {
    nodes: Vec<TreeNode>,
    by_edge: HashTable<PlaceId>,
    hasher: DefaultHashBuilder,
    visits: u64,
}

/// Where a walk is in an object.
#[derive(Clone, Copy)]
pub(in crate::terms) struct Visit {
    object: PlaceId,
    /// The member last taken, or before the first the object itself.
    pub member: PlaceId,
    expected: PlaceId,
    number: u64,
}

/// What making a place needs.
pub(in crate::terms) struct Context<'a> {
    pub plan: &'a Plan,
    pub paths: &'a mut Paths,
}

impl Places {
    pub const ROOT: PlaceId = 0;

    pub fn new(plan: &Plan) -> Self {
        let nodes = vec![TreeNode::new(Place::root(plan))];
        Self { nodes, by_edge: HashTable::new(), hasher: DefaultHashBuilder::default(), visits: 0 }
    }

    /// Forgets every place, and keeps the memory.
    pub fn clear(&mut self, plan: &Plan) {
        self.nodes.clear();
        self.nodes.push(TreeNode::new(Place::root(plan)));
        self.by_edge.clear();
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline(always)]
    pub fn enter(&mut self, object: PlaceId) -> Visit {
        self.visits += 1;
        Visit { object, member: object, expected: self.nodes[object as usize].first, number: self.visits }
    }

    /// [`Self::take_member`], if the next member has the key that was expected.
    #[inline(always)]
    pub fn take_guess(&mut self, visit: &mut Visit, record: &Record<'_>, member: Node) -> Option<bool> {
        let guess = visit.expected;
        self.nodes[guess as usize].has_key_of(record, member).then(|| self.take_member(visit, guess))
    }

    /// The place of the next member, whatever its key. It becomes the next visit's guess.
    #[inline(never)]
    pub fn find_member(&mut self, context: Context<'_>, visit: Visit, key: &str) -> Walked<PlaceId> {
        let member = self.member(context, visit.object, key)?;
        let previous = &mut self.nodes[visit.member as usize];
        if visit.member == visit.object {
            previous.first = member;
        } else {
            previous.next = member;
        }
        Ok(member)
    }

    /// Moves on to a member. Returns false if the object has already given its key.
    #[inline(always)]
    pub fn take_member(&mut self, visit: &mut Visit, member: PlaceId) -> bool {
        let node = &mut self.nodes[member as usize];
        visit.member = member;
        visit.expected = node.next;
        std::mem::replace(&mut node.visit, visit.number) != visit.number
    }

    pub fn member(&mut self, Context { plan, paths }: Context<'_>, object: PlaceId, key: &str) -> Walked<PlaceId> {
        let edge = Edge { parent: object, route: Route::Member, key };
        self.find_or_make(edge, |places| places[object].member(plan, paths, key))
    }

    /// The place of what a type wrapper at `outer` holds.
    #[inline(always)]
    pub fn content(&mut self, plan: &Plan, outer: PlaceId, record: &Record<'_>, wrapper: Wrapper) -> Walked<PlaceId> {
        let guess = self.nodes[outer as usize].content;
        if self.nodes[guess as usize].has_key_of(record, wrapper.content) {
            return Ok(guess);
        }
        let key = record.key(wrapper.content);
        let edge = Edge { parent: outer, route: Route::Content, key };
        let content = self.find_or_make(edge, |places| places[outer].content(plan, key, wrapper.wrapped))?;
        self.nodes[outer as usize].content = content;
        Ok(content)
    }

    /// The place of a value that `array` holds under a name. `written` is its place as written, or the array's own if no
    /// rule could tell the two apart.
    pub fn named(&mut self, context: Context<'_>, array: PlaceId, name: &str, written: PlaceId) -> Walked<PlaceId> {
        let edge = Edge { parent: written, route: Route::Named(array), key: name };
        self.find_or_make(edge, |places| places[array].named(context.plan, context.paths, name, &places[written]))
    }

    /// The place of an element, if it has been made and is its position's own.
    #[inline(always)]
    pub fn known_element(&self, array: PlaceId, index: usize) -> Option<PlaceId> {
        let elements = self.nodes[array as usize].elements.as_ref()?;
        elements.by_position.get(index).copied().filter(|&element| element != NOT_MADE)
    }

    /// The place of an element. `may_be_number` is false for one that is sure to be walked as a container.
    #[inline(never)]
    pub fn element(
        &mut self,
        context: Context<'_>,
        array: PlaceId,
        index: usize,
        may_be_number: bool,
    ) -> Walked<PlaceId> {
        let plan = context.plan;
        // From these positions on, an element is read as any later one would be.
        let (any_alike, containers_alike) = match (self[array].rules.array, plan.settings.arrays.positions) {
            (ArrayKind::Set, _) => (TOLD_POSITIONS, TOLD_POSITIONS),
            (ArrayKind::Sequence, _) | (_, None) => (usize::MAX, usize::MAX),
            (_, Some(limits)) => (limits.numbers.max(limits.others) as usize, limits.others as usize),
        };
        let alike = if may_be_number { any_alike } else { containers_alike };
        if index >= alike.max(plan.rules.named_positions) {
            let index = any_alike.max(plan.rules.named_positions);
            return self.element_in(context, array, index, false, |elements| &mut elements.deep);
        }
        if index >= MAX_PLACES {
            return Err(too_many_places());
        }
        self.element_in(context, array, index, false, |Elements { by_position, .. }| {
            by_position.resize(by_position.len().max(index + 1), NOT_MADE);
            &mut by_position[index]
        })
    }

    /// The place of the element of an array that has no other.
    #[inline(always)]
    pub fn lone_element(&mut self, context: Context<'_>, array: PlaceId) -> Walked<PlaceId> {
        self.element_in(context, array, 0, true, |elements| &mut elements.lone)
    }

    /// The place that `slot` holds, made if need be.
    #[inline(always)]
    fn element_in(
        &mut self,
        Context { plan, paths }: Context<'_>,
        array: PlaceId,
        index: usize,
        is_lone: bool,
        slot: impl Fn(&mut Elements) -> &mut PlaceId,
    ) -> Walked<PlaceId> {
        let mut element = *slot(self.elements(array));
        if element == NOT_MADE {
            element = self.push(TreeNode::new(self[array].element(plan, paths, index, is_lone)))?;
            *slot(self.elements(array)) = element;
        }
        Ok(element)
    }

    #[inline(always)]
    fn elements(&mut self, array: PlaceId) -> &mut Elements {
        self.nodes[array as usize].elements.get_or_insert_default()
    }

    #[inline(never)]
    fn find_or_make(&mut self, edge: Edge<&str>, make: impl FnOnce(&Self) -> Place) -> Walked<PlaceId> {
        let hash = self.hasher.hash_one(Some(&edge));
        if let Some(&id) = self.by_edge.find(hash, |&id| self.nodes[id as usize].edge().as_ref() == Some(&edge)) {
            return Ok(id);
        }
        let Edge { parent, route, key } = edge;
        let edge = Some(Edge { parent, route, key: key.into() });
        let id = self.push(TreeNode { key_head: Head::of(key.as_bytes()), edge, ..TreeNode::new(make(self)) })?;
        let Self { by_edge, nodes, hasher, .. } = self;
        by_edge.insert_unique(hash, id, |&id| hasher.hash_one(nodes[id as usize].edge()));
        Ok(id)
    }

    fn push(&mut self, node: TreeNode) -> Walked<PlaceId> {
        if self.nodes.len() > MAX_PLACES {
            return Err(too_many_places());
        }
        self.nodes.push(node);
        Ok(self.nodes.len() as PlaceId - 1)
    }
}

impl std::ops::Index<PlaceId> for Places {
    type Output = Place;

    #[inline(always)]
    fn index(&self, id: PlaceId) -> &Place {
        &self.nodes[id as usize].place
    }
}

impl std::ops::IndexMut<PlaceId> for Places {
    #[inline(always)]
    fn index_mut(&mut self, id: PlaceId) -> &mut Place {
        &mut self.nodes[id as usize].place
    }
}
