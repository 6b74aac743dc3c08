//! How each field of a pair of records agrees with its counterpart. This is all that the models know of a pair,
//! beside its cosine, and what an explanation shows.

use super::nearest::Candidate;
use super::overlap::{Coverage, Overlap};
use super::results::{Explanation, FieldPair};
use super::table::Tables;
use super::work::Stage;
use crate::Result;

/// For each compared field, the one in the other table that holds the same kind of thing.
pub(super) struct Counterparts {
    pub of_left: Vec<Option<usize>>,
    pub of_right: Vec<Option<usize>>,
}

impl Counterparts {
    /// Within one table, a field is its own counterpart.
    pub fn same(fields: usize) -> Self {
        let own: Vec<_> = (0..fields).map(Some).collect();
        Self { of_left: own.clone(), of_right: own }
    }

    /// The number of agreements for a pair: those of the left fields, and then those of the right ones.
    pub fn width(&self) -> usize {
        self.of_left.len() + self.of_right.len()
    }

    /// The agreements of the pair that `overlap` last compared.
    pub fn fill(&self, overlap: &Overlap<'_>, out: &mut [Agreement]) {
        let (left, right) = out.split_at_mut(self.of_left.len());
        fill_side(left, &self.of_left, &overlap.left, &overlap.right, |own, other| overlap.similarity(own, other));
        fill_side(right, &self.of_right, &overlap.right, &overlap.left, |own, other| overlap.similarity(other, own));
    }

    /// The agreements of every pair.
    pub fn compare_all(&self, tables: &Tables, pairs: &[Candidate], stage: Stage<'_>) -> Result<Agreements> {
        let width = self.width();
        let mut values = vec![Agreement::ABSENT; pairs.len() * width];
        let compare = |overlap: &mut Overlap<'_>, at: usize, out: &mut [Agreement]| {
            overlap.compare(pairs[at].left, pairs[at].right);
            self.fill(overlap, out);
        };
        stage.fill(&mut values, width, || Overlap::new(tables), compare)?;
        Ok(Agreements { values, width })
    }

    /// Explains the pair that `overlap` last compared.
    pub fn explain(&self, tables: &Tables, overlap: &Overlap<'_>) -> Explanation {
        let from_left = self.of_left.iter().enumerate().filter_map(|(left, right)| Some((left, (*right)?)));
        let from_right = self.of_right.iter().enumerate().filter_map(|(right, left)| Some(((*left)?, right)));
        let mut fields = Vec::new();
        for (left, right) in from_left.chain(from_right.filter(|&(left, right)| self.of_left[left] != Some(right))) {
            let similarity = (overlap.similarity(left, right) * 100.0).round() / 100.0;
            // A field that only one table has is still nearest to some other, and that the two differ means nothing.
            let is_mutual = self.of_left[left] == Some(right) && self.of_right[right] == Some(left);
            if overlap.left.has(left) && overlap.right.has(right) && (is_mutual || similarity >= 0.5) {
                let left = tables.left.fields[left].path.clone();
                fields.push(FieldPair { left, right: tables.right().fields[right].path.clone(), similarity });
            }
        }
        fields.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
        let (agreed, differed) = fields.into_iter().partition(|field| field.similarity >= 0.5);
        Explanation { agreed, differed }
    }
}

fn fill_side(
    out: &mut [Agreement],
    counterparts: &[Option<usize>],
    own: &Coverage,
    other: &Coverage,
    similarity: impl Fn(usize, usize) -> f32,
) {
    for (field, (out, counterpart)) in out.iter_mut().zip(counterparts).enumerate() {
        let counterpart = counterpart.filter(|&counterpart| own.has(field) && other.has(counterpart));
        out.coverage = to_byte(own.of(field));
        out.similarity = to_byte(counterpart.map(|counterpart| similarity(field, counterpart)));
    }
}

/// How one field of one record fares in a pair. There are tens for each of millions of pairs, so it is two bytes.
#[derive(Clone, Copy)]
pub(super) struct Agreement {
    coverage: u8,
    similarity: u8,
}

/// The byte that stands for 1.
const STEPS: f32 = 250.0;
const NO_VALUE: u8 = u8::MAX;

fn to_byte(share: Option<f32>) -> u8 {
    share.map_or(NO_VALUE, |share| (share.min(1.0) * STEPS + 0.5) as u8)
}

fn from_byte(byte: u8) -> Option<f32> {
    (byte != NO_VALUE).then(|| f32::from(byte) * (1.0 / STEPS))
}

impl Agreement {
    pub const ABSENT: Self = Self { coverage: NO_VALUE, similarity: NO_VALUE };
    /// Above this similarity, two values count as equal.
    pub const EQUAL: f32 = 0.99;

    /// How much of the field is anywhere in the other record, if this record has the field.
    pub fn coverage(self) -> Option<f32> {
        from_byte(self.coverage)
    }

    /// The cosine of the field with its counterpart, if both are there.
    pub fn similarity(self) -> Option<f32> {
        from_byte(self.similarity)
    }
}

/// The agreements of many pairs.
pub(super) struct Agreements {
    values: Vec<Agreement>,
    pub width: usize,
}

impl Agreements {
    pub fn of(&self, pair: usize) -> &[Agreement] {
        &self.values[pair * self.width..][..self.width]
    }
}
