//! Average-linkage clustering over the candidate pairs.
//!
//! Two clusters join only if the pairs between them are good on average, so one good pair cannot chain them together.

use std::collections::BinaryHeap;

use hashbrown::HashMap;

use crate::hash::nth;
use crate::vectors::link::math::Mean;
use crate::vectors::link::nearest::Candidate;

/// The pairs that are drawn to judge two clusters, when most of the pairs between them are not candidates.
const PROBES: u64 = 6;

/// Two clusters that are about to become one. Each is named by one of its records.
pub(super) struct Join<'a> {
    /// The name that the joined cluster keeps.
    pub kept: u32,
    pub absorbed: u32,
    pub kept_members: &'a [u32],
    pub absorbed_members: &'a [u32],
    /// The mean score of the candidate pairs between them.
    pub candidates: Mean,
}

impl Join<'_> {
    /// The number of pairs between the two clusters.
    pub fn pairs(&self) -> f32 {
        self.kept_members.len() as f32 * self.absorbed_members.len() as f32
    }

    /// An estimate of the mean score of all those pairs. The candidates are the best of them, so unless they are
    /// nearly all, a few pairs are drawn at random and given to `score`.
    pub fn mean_of_all(&self, mut score: impl FnMut(u32, u32) -> f32) -> f32 {
        if self.candidates.count as f32 >= 0.75 * self.pairs() {
            return self.candidates.value();
        }
        let draw = |members: &[u32], n: u64| members[(nth(self.absorbed.into(), n) % members.len() as u64) as usize];
        let probe = |n| score(draw(self.absorbed_members, n), draw(self.kept_members, PROBES + n));
        (0..PROBES).map(probe).collect::<Mean>().value()
    }
}

/// Two clusters that may join. The greatest has the best mean.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Offer {
    rank: i32,
    clusters: [u32; 2],
}

/// An integer that is in the order of the mean.
fn rank(mean: Mean) -> i32 {
    let bits = mean.value().to_bits() as i32;
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

#[derive(Default)]
struct Cluster {
    members: Vec<u32>,
    /// The mean score of the candidate pairs with each other cluster.
    links: HashMap<u32, Mean>,
}

/// Joins clusters, best first, while their mean score is at least `least` and `allow` agrees. Returns the name of each
/// record's cluster.
pub(super) fn cluster(
    records: usize,
    pairs: &[Candidate],
    scores: &[f32],
    least: f32,
    mut allow: impl FnMut(&Join<'_>) -> bool,
) -> Vec<u32> {
    let (mut clusters, mut offers) = start(records, pairs, scores, least);
    while let Some(Offer { rank: offered, clusters: [a, b] }) = offers.pop() {
        // An offer is out of date if either cluster has gone, or their mean has changed.
        let Some(&candidates) = clusters[a as usize].links.get(&b).filter(|&&mean| rank(mean) == offered) else {
            continue;
        };
        // Moving the smaller into the larger keeps the whole work near linear.
        let size = |name: u32| clusters[name as usize].links.len() + clusters[name as usize].members.len();
        let [kept, absorbed] = if size(a) >= size(b) { [a, b] } else { [b, a] };
        let kept_members = &clusters[kept as usize].members;
        let absorbed_members = &clusters[absorbed as usize].members;
        if !allow(&Join { kept, absorbed, kept_members, absorbed_members, candidates }) {
            continue;
        }
        let Cluster { members, links } = std::mem::take(&mut clusters[absorbed as usize]);
        clusters[kept as usize].members.extend(members);
        clusters[kept as usize].links.remove(&absorbed);
        for (other, moved) in links.into_iter().filter(|(other, _)| *other != kept) {
            let joined = clusters[kept as usize].links.entry(other).or_default();
            joined.absorb(moved);
            let joined = *joined;
            clusters[other as usize].links.remove(&absorbed);
            clusters[other as usize].links.insert(kept, joined);
            if joined.value() >= least {
                offers.push(Offer { rank: rank(joined), clusters: [kept, other] });
            }
        }
    }
    let mut names: Vec<u32> = (0..records as u32).collect();
    for (name, cluster) in (0..).zip(&clusters) {
        cluster.members.iter().for_each(|&record| names[record as usize] = name);
    }
    names
}

/// A cluster for each record that has a good enough pair. No other record can ever join one, so the rest are left empty.
fn start(records: usize, pairs: &[Candidate], scores: &[f32], least: f32) -> (Vec<Cluster>, BinaryHeap<Offer>) {
    let mut clusters: Vec<Cluster> = std::iter::repeat_with(Cluster::default).take(records).collect();
    let mut offers = Vec::new();
    let mut can_join = vec![false; records];
    let scored = || pairs.iter().zip(scores).map(|(pair, &score)| ([pair.left, pair.right], Mean::from_iter([score])));
    for (ends, mean) in scored().filter(|(_, mean)| mean.value() >= least) {
        offers.push(Offer { rank: rank(mean), clusters: ends });
        ends.iter().for_each(|&record| can_join[record as usize] = true);
    }
    for record in (0..records).filter(|&record| can_join[record]) {
        clusters[record].members.push(record as u32);
    }
    for ([a, b], mean) in scored().filter(|(ends, _)| ends.iter().all(|&record| can_join[record as usize])) {
        clusters[a as usize].links.insert(b, mean);
        clusters[b as usize].links.insert(a, mean);
    }
    (clusters, offers.into())
}

/// The share of the records that are in a group with others, given a number for each record's group.
pub(super) fn grouped_share(groups: &[u32]) -> f32 {
    let mut sizes = vec![0_u32; groups.iter().max().map_or(0, |&last| last as usize + 1)];
    groups.iter().for_each(|&group| sizes[group as usize] += 1);
    sizes.iter().filter(|&&size| size > 1).sum::<u32>() as f32 / groups.len().max(1) as f32
}
