//! The keys of the bijection at each step of each path, for both kinds of signed permutation.

use crate::terms::{PathId, Paths};

/// One round of a step's bijection.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// Odd.
    pub multiplier: u32,
    pub addend: u32,
}

/// The last step of a path.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub rounds: [Round; 2],
    pub parent: PathId,
}

/// The links of one generation of paths.
#[derive(Default)]
pub(super) struct Links {
    pub by_path: Vec<Link>,
    generation: u64,
}

impl Links {
    /// Makes a link for each path that is new. `draw` gives a step's rounds from its hash.
    #[inline(always)]
    pub fn update(&mut self, paths: &Paths, draw: fn(u64) -> [Round; 2]) {
        if self.by_path.len() != paths.nodes().len() || self.generation != paths.generation {
            self.add_new(paths, draw);
        }
    }

    #[inline(never)]
    fn add_new(&mut self, paths: &Paths, draw: fn(u64) -> [Round; 2]) {
        if std::mem::replace(&mut self.generation, paths.generation) != paths.generation {
            self.by_path.clear();
        }
        let new = &paths.nodes()[self.by_path.len()..];
        self.by_path.extend(new.iter().map(|node| Link { rounds: draw(node.step_hash), parent: node.parent }));
    }
}
