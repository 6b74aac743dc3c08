//! Finds the field that a term came from.
//!
//! A term's path is not always its field's. An element of `.tags[]` has one copy under its position, and one that is
//! blind to positions and may sit under `.tags` itself. All of these have the same keys, so keys are what is compared.

use hashbrown::HashMap;

use crate::hash::{mix, nth};
use crate::terms::{Observer, PathId, Paths, Seen, Step, Symbols};

/// Watches the walk of a record, and then names the field of each of its terms' paths.
#[derive(Default)]
pub(super) struct Origins {
    /// For each path, a hash of its keys alone. It holds for one generation of paths.
    keys: Vec<u64>,
    generation: u64,
    /// The record's field for each such hash.
    fields: HashMap<u64, Origin>,
}

/// Of two fields with the same keys, the greater is the one that is named: a leaf's, and then the deeper.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Origin {
    is_leaf: bool,
    /// A path is numbered after the one that it extends.
    field: PathId,
}

impl Origins {
    pub fn start_record(&mut self) {
        self.fields.clear();
        // Clearing takes time in proportion to the capacity, which one wide record must not raise for good.
        self.fields.shrink_to(4096);
    }

    /// A hash of the keys of a path, whatever arrays lie between them.
    pub fn keys_of(&mut self, paths: &Paths, path: PathId) -> u64 {
        if self.generation != paths.generation {
            self.generation = paths.generation;
            self.keys.clear();
        }
        for node in &paths.nodes()[self.keys.len()..] {
            let keys = match node.step {
                Step::Root => 0,
                Step::Position(_) | Step::AnyElement => self.keys[node.parent as usize],
                _ => mix(nth(self.keys[node.parent as usize], 1) ^ node.step_hash),
            };
            self.keys.push(keys);
        }
        self.keys[path as usize]
    }

    /// The field of the last record that put terms under `path`.
    pub fn field_of(&mut self, paths: &Paths, path: PathId) -> PathId {
        let keys = self.keys_of(paths, path);
        self.fields.get(&keys).map_or(path, |origin| origin.field)
    }

    fn add(&mut self, seen: Seen<'_>, is_leaf: bool) {
        let origin = Origin { is_leaf, field: seen.site.field };
        let keys = self.keys_of(seen.paths, origin.field);
        let known = self.fields.entry(keys).or_insert(origin);
        *known = origin.max(*known);
    }
}

impl Observer for Origins {
    /// A container has terms of its own when it is a `map` or a `vector`.
    fn container(&mut self, seen: Seen<'_>) {
        self.add(seen, false);
    }

    fn leaf(&mut self, seen: Seen<'_>, _: Symbols<'_>) {
        self.add(seen, true);
    }
}
