//! A first guess at the groups, from cosines alone.
//!
//! No one cosine suits every table, or every part of one. An entity is rather a cluster that stands apart: its records
//! are much more like each other than like the nearest outside it. So the whole tree of clusters is built, and the
//! clusters are chosen that give the greatest sum, over all records, of `inside − 0.8 × outside`. This is the silhouette.

use super::linkage::{cluster, grouped_share};
use crate::vectors::link::nearest::Candidate;
use crate::vectors::link::table::{Cosines, Tables};

/// The tree ends at this cosine, which then counts as the outside of whatever has not joined.
const LEAST_COSINE: f32 = 0.25;
const OUTSIDE_WEIGHT: f32 = 0.8;
/// A record that stands alone has no inside, and is given this one. It is lowered by up to [`ALONE_DISCOUNT`] as more
/// of the table turns out to be in groups, so that a table with few duplicates needs closer ones.
const ALONE: f32 = 1.05;
const ALONE_DISCOUNT: f32 = 0.6;
const ROUNDS: usize = 4;

/// A cluster in the tree. The records come first, and every cluster comes after its parts.
#[derive(Clone, Copy)]
struct Node {
    parent: Option<u32>,
    size: f32,
    /// The sum of the cosines of all its pairs.
    inside: f32,
    /// The mean cosine with the cluster that it joins.
    outside: f32,
}

/// For each record, a number that names its group.
pub(super) fn seeds(tables: &Tables, pairs: &[Candidate]) -> Vec<u32> {
    let records = tables.left.len();
    let tree = build_tree(tables, pairs);
    let mut groups = Vec::new();
    for _ in 0..ROUNDS {
        groups = choose(&tree, ALONE - ALONE_DISCOUNT * grouped_share(&groups));
        groups.truncate(records);
    }
    groups
}

fn build_tree(tables: &Tables, pairs: &[Candidate]) -> Vec<Node> {
    let table = &tables.left;
    let mut tree = vec![Node { parent: None, size: 1.0, inside: 0.0, outside: LEAST_COSINE }; table.len()];
    let mut node_of_cluster: Vec<u32> = (0..table.len() as u32).collect();
    let mut cosines = Cosines::new(tables.terms);
    let scores: Vec<f32> = pairs.iter().map(|pair| pair.cosine).collect();
    cluster(table.len(), pairs, &scores, LEAST_COSINE, |join| {
        let between = join.mean_of_all(|a, b| {
            cosines.load(table.entries(a));
            cosines.with(table.entries(b))
        });
        let number = tree.len() as u32;
        let mut joined = Node { parent: None, size: 0.0, inside: between * join.pairs(), outside: LEAST_COSINE };
        for name in [join.kept, join.absorbed] {
            let part = &mut tree[node_of_cluster[name as usize] as usize];
            part.parent = Some(number);
            part.outside = join.candidates.value();
            joined.size += part.size;
            joined.inside += part.inside;
        }
        tree.push(joined);
        node_of_cluster[join.kept as usize] = number;
        true
    });
    tree
}

/// For each node, the chosen cluster that it is in, or itself if there is none.
fn choose(tree: &[Node], alone: f32) -> Vec<u32> {
    // From the records up: a cluster is better whole if it is worth more than the best choice among its parts.
    let mut worth_of_parts = vec![0.0; tree.len()];
    let mut is_better_whole = vec![false; tree.len()];
    for (at, node) in tree.iter().enumerate() {
        let is_record = node.size == 1.0;
        let inside = if is_record { alone } else { 2.0 * node.inside / (node.size * (node.size - 1.0)) };
        let worth = node.size * (inside - OUTSIDE_WEIGHT * node.outside);
        is_better_whole[at] = is_record || worth > worth_of_parts[at];
        if let Some(parent) = node.parent {
            worth_of_parts[parent as usize] += if is_better_whole[at] { worth } else { worth_of_parts[at] };
        }
    }
    // From the top down: the highest such cluster takes all that is under it.
    let mut chosen: Vec<u32> = (0..tree.len() as u32).collect();
    for (at, node) in tree.iter().enumerate().rev() {
        let above = node.parent.map(|parent| chosen[parent as usize]);
        chosen[at] = above.filter(|&above| is_better_whole[above as usize]).unwrap_or(at as u32);
    }
    chosen
}
