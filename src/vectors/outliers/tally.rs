//! The surprise of a category, from how often it and its fellows were seen.
//!
//! A category seen `c` times in `n` has the surprise `-ln((mass + novelty) / (n + novelty))`.
//!
//! - The *mass* is the count of everything that is about as rare, or rarer. A category seen `d > c` times adds
//!   `c² / d` to it, so that among equally common categories the one that came last by chance does not stand out.
//! - The *novelty* is the count that is set aside for categories never seen: `1 / n`, and `(1 - d / n) / √d` for each
//!   one that was. Good and Turing count only those seen once, but logs repeat themselves in bursts, so that a rare
//!   value is seldom seen just once. In a field that never varied, a new value has a surprise of about `2 ln n`.

use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

/// Whether the record that is judged is one of those that were counted. If so, it is judged against the others.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Standing {
    Stranger,
    Counted,
}

/// How rare one category is.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Rarity {
    pub count: u32,
    /// The surprise for each [`Standing`].
    stranger: f32,
    counted: f32,
}

impl Rarity {
    #[inline]
    pub fn surprise(self, standing: Standing) -> f32 {
        if standing == Standing::Counted { self.counted } else { self.stranger }
    }

    /// How many other records have the category.
    #[inline]
    pub fn others(self, standing: Standing) -> u32 {
        self.count.saturating_sub(u32::from(standing == Standing::Counted))
    }

    /// This rarity, with each surprise replaced by what `choose` makes of it and the other's.
    pub fn combine(self, other: Self, choose: fn(f32, f32) -> f32) -> Self {
        Self { stranger: choose(self.stranger, other.stranger), counted: choose(self.counted, other.counted), ..self }
    }
}

/// What a category that was seen `count` times in `total` adds to the novelty.
fn novelty_of(count: u32, total: f64) -> f64 {
    let count = f64::from(count);
    if count == 0.0 { 0.0 } else { (1.0 - count / total).max(0.0) / count.sqrt() }
}

/// Gives the rarity for any count, among some categories.
pub(super) struct Spectrum {
    /// The counts, in rising order.
    counts: Vec<u32>,
    /// For each place in `counts`, the sum of those before it, and the sum of the reciprocals of the rest.
    below: Vec<f64>,
    above: Vec<f64>,
    total: f64,
    novelty: f64,
}

impl Spectrum {
    /// `total` is the number of chances that a category had to be seen.
    pub fn new(counts: impl IntoIterator<Item = u32>, total: u32) -> Self {
        let mut counts: Vec<u32> = counts.into_iter().filter(|&count| count > 0).collect();
        counts.sort_unstable();
        let mut below = vec![0.0; counts.len() + 1];
        let mut above = below.clone();
        for (at, &count) in counts.iter().enumerate() {
            below[at + 1] = below[at] + f64::from(count);
        }
        for (at, &count) in counts.iter().enumerate().rev() {
            above[at] = above[at + 1] + 1.0 / f64::from(count);
        }
        let same_counts = counts.chunk_by(|a, b| a == b);
        let novelty = same_counts.map(|same| same.len() as f64 * novelty_of(same[0], total.into())).sum();
        Self { counts, below, above, total: total.into(), novelty }
    }

    /// Lowers the novelty, where there is other evidence that new categories are rare.
    pub fn with_novelty_at_most(self, most: f64) -> Self {
        Self { novelty: self.novelty.min(most), ..self }
    }

    fn mass(&self, count: f64) -> f64 {
        let at = self.counts.partition_point(|&other| f64::from(other) <= count);
        self.below[at] + count * count * self.above[at]
    }

    /// `count` is 0, or the count of one of the categories.
    pub fn rarity(&self, count: u32) -> Rarity {
        let stranger = surprise(self.mass(count.into()), self.novelty, self.total);
        if count == 0 {
            return Rarity { count, stranger, counted: stranger };
        }
        // The same, had the category been seen once less.
        let others = f64::from(count - 1);
        let mass = self.mass(others) - others * others / f64::from(count) + others;
        let novelty = (self.novelty - novelty_of(count, self.total)).max(0.0) + novelty_of(count - 1, self.total - 1.0);
        Rarity { count, stranger, counted: surprise(mass, novelty, self.total - 1.0) }
    }
}

fn surprise(mass: f64, novelty: f64, total: f64) -> f32 {
    if total < 1.0 {
        return 0.0;
    }
    let novelty = novelty + 1.0 / total;
    libm::log((total + novelty) / (mass + novelty)).max(0.0) as f32
}

/// The rarity of something that either happens or does not, and happened `count` times in `total`.
pub(super) fn rarity_of_event(count: u32, total: u32) -> Rarity {
    Spectrum::new([count, total.saturating_sub(count)], total).rarity(count)
}

/// The rarity of each of some hashed categories.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Level>", into = "Vec<Level>")]
pub(super) struct Tally {
    seen: HashMap<u64, Rarity>,
    unseen: Rarity,
}

/// The saved form of the categories that have one count.
#[derive(Serialize, Deserialize)]
struct Level {
    rarity: Rarity,
    keys: Vec<u64>,
}

impl Tally {
    /// Where even a new category is less of a surprise than this, nothing is gained by remembering the old ones.
    const LEAST_USEFUL_SURPRISE: f32 = 1.4;

    /// Takes distinct keys with their counts.
    pub fn new(counts: impl Iterator<Item = (u64, u32)> + Clone) -> Self {
        let only_counts = counts.clone().map(|(_, count)| count);
        let spectrum = Spectrum::new(only_counts.clone(), only_counts.sum());
        let unseen = spectrum.rarity(0);
        if unseen.stranger < Self::LEAST_USEFUL_SURPRISE {
            return Self::default();
        }
        let mut by_count = HashMap::new();
        let mut rarity = |count| *by_count.entry(count).or_insert_with(|| spectrum.rarity(count));
        Self { seen: counts.map(|(key, count)| (key, rarity(count))).collect(), unseen }
    }

    #[inline]
    pub fn rarity(&self, key: u64) -> Rarity {
        *self.seen.get(&key).unwrap_or(&self.unseen)
    }

    pub fn surprise_of_new(&self) -> f32 {
        self.unseen.stranger
    }
}

impl From<Vec<Level>> for Tally {
    fn from(levels: Vec<Level>) -> Self {
        let seen = levels.iter().flat_map(|level| level.keys.iter().map(|&key| (key, level.rarity))).collect();
        let unseen = levels.iter().map(|level| level.rarity).find(|rarity| rarity.count == 0);
        Self { seen, unseen: unseen.unwrap_or_default() }
    }
}

impl From<Tally> for Vec<Level> {
    fn from(tally: Tally) -> Self {
        let mut seen: Vec<(u64, Rarity)> = tally.seen.into_iter().collect();
        seen.sort_unstable_by_key(|(key, rarity)| (rarity.count, *key));
        let level =
            |same: &[(u64, Rarity)]| Level { rarity: same[0].1, keys: same.iter().map(|(key, _)| *key).collect() };
        let levels = seen.chunk_by(|a, b| a.1.count == b.1.count).map(level);
        std::iter::once(Level { rarity: tally.unseen, keys: Vec::new() }).chain(levels).collect()
    }
}

/// A set of hashes, with no counts. It is saved in rising order, so that the same records give the same file.
#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<u64>", into = "Vec<u64>")]
pub(super) struct Hashes(HashSet<u64>);

impl Hashes {
    #[inline]
    pub fn contains(&self, hash: u64) -> bool {
        self.0.contains(&hash)
    }
}

impl FromIterator<u64> for Hashes {
    fn from_iter<I: IntoIterator<Item = u64>>(hashes: I) -> Self {
        Self(hashes.into_iter().collect())
    }
}

impl From<Vec<u64>> for Hashes {
    fn from(hashes: Vec<u64>) -> Self {
        hashes.into_iter().collect()
    }
}

impl From<Hashes> for Vec<u64> {
    fn from(hashes: Hashes) -> Self {
        let mut hashes: Self = hashes.0.into_iter().collect();
        hashes.sort_unstable();
        hashes
    }
}
