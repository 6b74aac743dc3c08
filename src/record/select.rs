//! Finds the values of a record that a path matches.
//!
//! A value inside a shape can be reached by two routes: as it is written, `.tags[0].value`, and as it is read,
//! `.tags.env`. A path that follows either matches it.

use super::path::{Path, State, Step, normal_key};
use super::tape::{Inside, Node, Record, TokenType};

impl Record<'_> {
    /// Fills `found` with the outermost values that `path` matches, in the order written.
    pub fn select(&self, path: &Path, found: &mut Vec<Node>) {
        let mut indexed = Vec::new();
        for rule in &path.reach().indexed {
            self.select(&rule.arrays, found);
            indexed.extend(found.iter().map(|&array| Indexed { array, member: &rule.member }));
        }
        indexed.sort_by_key(|indexed| indexed.array);

        found.clear();
        Search { record: *self, path, indexed, found }.visit(Self::ROOT, Path::START);
        found.sort_unstable();
        if path.is_single() {
            // Pairs may repeat a name, and then the last wins, as it does among keys.
            found.drain(..found.len().saturating_sub(1));
        }
    }

    /// The value that one literal step leads to.
    pub fn child(&self, node: Node, step: Step<'_>) -> Option<Node> {
        match (self.type_of(node), step) {
            (TokenType::Object, Step::Key(key)) => {
                self.children(node).find(|&child| normal_key(self.key(child)) == key)
            }
            (TokenType::Array, Step::Index(index)) => self.children(node).nth(index),
            _ => None,
        }
    }
}

/// An array whose elements are named by one of their members.
struct Indexed<'p> {
    array: Node,
    member: &'p Path,
}

struct Search<'a, 'p> {
    record: Record<'a>,
    path: &'p Path,
    /// In order of array.
    indexed: Vec<Indexed<'p>>,
    found: &'p mut Vec<Node>,
}

impl Search<'_, '_> {
    fn visit(&mut self, node: Node, state: State) {
        if self.path.is_match(state) {
            return self.found.push(node);
        }
        if state == 0 {
            return;
        }
        match self.record.type_of(node) {
            TokenType::Object => self.visit_members(node, state, None),
            TokenType::Array => self.visit_elements(node, state),
            TokenType::String if self.path.reach().shapes.json_in_strings => {
                if let Some(Inside::Json(root)) = self.record.inside(node) {
                    self.visit(root, state);
                }
            }
            _ => {}
        }
    }

    /// `shortcut` is a member that is also reached in another state.
    fn visit_members(&mut self, object: Node, state: State, mut shortcut: Option<(Node, State)>) {
        let record = self.record;
        if self.path.reach().shapes.wrappers
            && let Some(wrapper) = record.wrapper(object, |_| true)
        {
            shortcut = Some((wrapper.content, state));
        }
        let mut seen = hashbrown::HashSet::new();
        for member in record.children(object) {
            let key = record.key(member);
            let by_key = self.path.advance(state, Step::Key(&normal_key(key)));
            let by_shortcut = shortcut.filter(|&(to, _)| to == member).map_or(0, |(_, state)| state);
            if by_key | by_shortcut == 0 {
                continue;
            }
            if self.path.is_single() && shortcut.is_none() {
                return self.visit(member, by_key);
            }
            if seen.insert(key) {
                self.visit(member, by_key | by_shortcut);
            }
        }
    }

    fn visit_elements(&mut self, array: Node, state: State) {
        let record = self.record;
        let indexed_by = self.indexed.binary_search_by_key(&array, |indexed| indexed.array).ok();
        let indexed_by = indexed_by.map(|at| self.indexed[at].member);
        let path = self.path;
        let by_name =
            |name: Node| record.name_of(name).map_or(0, |name| path.advance(state, Step::Key(&normal_key(&name))));

        for (index, element) in record.children(array).enumerate() {
            let by_position = path.advance(state, Step::Index(index));
            if let Some(member) = indexed_by {
                let name = member.literal_steps().try_fold(element, |node, step| record.child(node, step));
                self.visit(element, by_position | name.map_or(0, by_name));
            } else if path.reach().shapes.pairs
                && !path.is_match(by_position)
                && let Some(pair) = record.pair(element, |_| true)
            {
                self.visit_members(element, by_position, Some((pair.value, by_name(pair.name))));
            } else {
                self.visit(element, by_position);
            }
        }
    }
}
