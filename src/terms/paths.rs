//! The paths that terms sit under: a tree in which each node is a step from its parent.

use hashbrown::HashMap;

use crate::hash::{Names, Tag, mix, nth};
use crate::record::Path;
use crate::record::path::{self, rooted, write_key};

pub(crate) type PathId = u32;

/// A step, which the codebook turns into a matrix.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Step {
    Root,
    Key(Box<str>),
    Position(u32),
    AnyElement,
    /// Any member of a `map` field.
    AnyKey,
}

impl Step {
    /// The name from which the step's matrix derives.
    pub fn hash(&self, names: &Names) -> u64 {
        match self {
            Self::Root => 0,
            Self::Key(key) => names.hash(Tag::Key, &**key),
            Self::Position(position) => nth(names.hash(Tag::Step, "position"), u64::from(*position)),
            Self::AnyElement => names.hash(Tag::Step, "element"),
            Self::AnyKey => names.hash(Tag::Step, "member"),
        }
    }
}

pub(crate) struct PathNode {
    pub parent: PathId,
    pub step: Step,
    pub step_hash: u64,
    /// Names the whole path, the same in every thread and run.
    pub hash: u64,
}

/// Interned paths. A parent always comes before its children.
pub(crate) struct Paths {
    names: Names,
    nodes: Vec<PathNode>,
    by_hash: HashMap<u64, PathId>,
    last_position: PathId,
    /// Tells the holders of ids and caches that the tree was emptied.
    pub generation: u64,
}

impl Paths {
    pub const ROOT: PathId = 0;

    pub fn new(names: Names) -> Self {
        let root = PathNode { parent: Self::ROOT, step: Step::Root, step_hash: 0, hash: 0 };
        Self { names, nodes: vec![root], by_hash: HashMap::new(), last_position: Self::ROOT, generation: 0 }
    }

    /// Forgets every path but the empty one, and keeps the memory.
    pub fn clear(&mut self) {
        self.nodes.truncate(1);
        self.by_hash.clear();
        self.generation += 1;
    }

    pub fn child(&mut self, parent: PathId, step: &Step) -> PathId {
        let step_hash = step.hash(&self.names);
        let hash = self.child_hash(parent, step_hash);
        *self.by_hash.entry(hash).or_insert_with(|| {
            self.nodes.push(PathNode { parent, step: step.clone(), step_hash, hash });
            self.nodes.len() as PathId - 1
        })
    }

    /// The child for a position. A position's successor is usually the next node, which saves hashing.
    #[inline(never)]
    pub fn position(&mut self, parent: PathId, position: u32) -> PathId {
        let step = Step::Position(position);
        let guess = self.nodes.get(self.last_position as usize + 1);
        self.last_position = match guess {
            Some(node) if node.parent == parent && node.step == step => self.last_position + 1,
            _ => self.child(parent, &step),
        };
        self.last_position
    }

    fn child_hash(&self, parent: PathId, step_hash: u64) -> u64 {
        mix(nth(self[parent].hash, 1) ^ step_hash)
    }

    /// The hash of the path that ends one position earlier than `path`, if there is one.
    pub fn previous_position(&self, path: PathId) -> Option<u64> {
        let Step::Position(position) = self[path].step else { return None };
        Some(self.child_hash(self[path].parent, Step::Position(position.checked_sub(1)?).hash(&self.names)))
    }

    pub fn nodes(&self) -> &[PathNode] {
        &self.nodes
    }

    /// The steps of a path, from the outermost.
    pub fn steps(&self, path: PathId) -> Vec<&PathNode> {
        let up = std::iter::successors(Some(path), |&id| Some(self[id].parent));
        let mut steps: Vec<_> = up.take_while(|&id| id != Self::ROOT).map(|id| &self[id]).collect();
        steps.reverse();
        steps
    }

    /// Whether `pattern` matches the path or one above it. "Any element" is matched only by `[]`.
    pub fn is_under(&self, path: PathId, pattern: &Path) -> bool {
        let states = self.steps(path).into_iter().scan(Path::START, |state, node| {
            let step = match &node.step {
                Step::Key(key) => path::Step::Key(key),
                Step::Position(position) => path::Step::Index(*position as usize),
                Step::AnyKey => path::Step::Key("*"),
                _ => path::Step::Index(usize::MAX),
            };
            *state = pattern.advance(*state, step);
            Some(*state)
        });
        states.chain([Path::START]).any(|state| pattern.is_match(state))
    }

    /// The path in jq's spelling. Without `positions`, every position is written `[]`.
    pub fn spell(&self, path: PathId, positions: bool) -> String {
        let mut out = String::new();
        for node in self.steps(path) {
            match &node.step {
                Step::Key(key) => write_key(&mut out, key),
                Step::Position(position) if positions => out.push_str(&format!("[{position}]")),
                Step::AnyKey => out.push_str(".*"),
                _ => out.push_str("[]"),
            }
        }
        rooted(out)
    }
}

impl std::ops::Index<PathId> for Paths {
    type Output = PathNode;

    #[inline(always)]
    fn index(&self, path: PathId) -> &PathNode {
        &self.nodes[path as usize]
    }
}
