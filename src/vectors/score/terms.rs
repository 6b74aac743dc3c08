//! Scores a row by how many of a query's terms it holds, with rare terms counting most.
//!
//! The cosine suits two whole records. Against a few words it favours short rows, whatever they say, since it counts
//! all that the query does not mention against a row. Here a query is a list of [`Clue`]s, and
//!
//! ```text
//! score = Σ mass · surprise · credit  /  Σ mass · the most surprise that the clue could give
//! ```
//!
//! - A row *agrees* with a term's vector in each coordinate where it has the same sign. In a sparse row a term has one
//!   coordinate, so it is there or not. In a dense row it has several, and other terms may cancel or mimic some of them.
//! - *Surprise* is `-ln` of the share of rows that agree at least as well. For sparse rows that is the inverse document
//!   frequency. For dense rows it also discounts whatever agreement comes by chance.
//! - *Credit* runs from [`LEAST_CREDIT`] to 1 as the term stands out among the row's other values. So of rows that hold
//!   the same terms, those in which they are repeated, or fill a short field, come first.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::ceiling::Ceiling;
use super::columns::ColumnIndex;
use super::dense::Vector;
use super::scorer::{Floors, Found, Scorer};
use super::sparse::BLOCK_ROWS;
use crate::vectors::rows::{Buffer, Row, Rows, View};
use crate::{Result, SparseRows};

/// Agreement is counted in whole steps from 0 to this, which every usual number of coordinates divides.
const FULL_AGREEMENT: usize = 60;
/// What a term earns for being in a row at all. Fitted weights can make a rare term very faint.
const LEAST_CREDIT: f64 = 0.8;
/// How often rows agree is counted in this many evenly spaced runs of rows, or in all rows if they are no more.
const SAMPLE_RUNS: usize = 512;
const RUN_ROWS: usize = 32;

/// A value for each degree of agreement.
type ByAgreement<T> = [T; FULL_AGREEMENT + 1];

/// Something to look for, such as a word.
pub(crate) struct Clue {
    /// How much it counts beside the query's other clues, apart from its rarity.
    pub mass: f32,
    /// The unit vector of each term that would show it: for a word, one for each field. A row's best counts.
    pub probes: SparseRows,
}

/// How well a row shows a probe or a clue. The greater is the better.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Evidence {
    agreement: usize,
    /// The row's value along the probe, for each of the probe's coordinates, squared.
    square: f64,
}

struct Probe {
    clue: usize,
    coordinates: usize,
}

/// Finds the clues of all queries in a row.
struct Finder {
    index: ColumnIndex,
    probes: Vec<Probe>,
    clues: usize,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    agreeing: usize,
    dot: f64,
}

/// Numbered values of which a row touches few, so that only those are visited and reset.
#[derive(Default)]
struct Touched<T> {
    values: Vec<Option<T>>,
    touched: Vec<usize>,
}

impl<T: Default + Clone> Touched<T> {
    fn make_room(&mut self, len: usize) {
        self.values.resize(len, None);
    }

    #[inline(always)]
    fn touch(&mut self, number: usize) -> &mut T {
        self.values[number].get_or_insert_with(|| {
            self.touched.push(number);
            T::default()
        })
    }

    /// Takes the values, in the order in which they were first touched.
    #[inline(always)]
    fn drain(&mut self) -> impl Iterator<Item = (usize, T)> {
        self.touched.drain(..).map(|number| (number, self.values[number].take().unwrap_or_default()))
    }
}

#[derive(Default)]
struct FinderScratch {
    passed: Vec<u32>,
    probes: Touched<Tally>,
    clues: Touched<Evidence>,
}

impl Finder {
    fn new(clues: &[&Clue], width: usize) -> Self {
        let mut vectors = SparseRows::default();
        let mut probes = Vec::new();
        for (number, clue) in clues.iter().enumerate() {
            vectors.append(&clue.probes);
            probes.extend(clue.probes.iter().map(|probe| Probe { clue: number, coordinates: probe.indices.len() }));
        }
        Self { index: ColumnIndex::new(&vectors, width), probes, clues: clues.len() }
    }

    /// The number of each clue that the row has any sign of, and the best evidence for it.
    #[inline(always)]
    fn find(&self, row: Row<'_>, scratch: &mut FinderScratch) -> impl Iterator<Item = (usize, Evidence)> {
        scratch.probes.make_room(self.probes.len());
        scratch.clues.make_room(self.clues);
        self.index.for_each_shared(row, &mut scratch.passed, |value, entries| {
            for entry in entries {
                let product = f64::from(value) * f64::from(entry.value);
                let tally = scratch.probes.touch(entry.vector as usize);
                tally.agreeing += usize::from(product > 0.0);
                tally.dot += product;
            }
        });
        for (number, tally) in scratch.probes.drain().filter(|(_, tally)| tally.dot > 0.0) {
            let Probe { clue, coordinates } = self.probes[number];
            let agreement = FULL_AGREEMENT * tally.agreeing / coordinates;
            let evidence = Evidence { agreement, square: tally.dot * tally.dot / coordinates as f64 };
            let best = scratch.clues.touch(clue);
            if evidence > *best {
                *best = evidence;
            }
        }
        scratch.clues.drain()
    }

    /// For each clue, the surprise of each degree of agreement, from a sample of `rows`.
    fn surprises(&self, rows: &dyn Rows) -> Result<Vec<ByAgreement<f64>>> {
        let counts: Vec<ByAgreement<AtomicU32>> = (0..self.clues).map(|_| [0; _].map(AtomicU32::new)).collect();
        let count_run = |(buffer, scratch): &mut (Buffer, FinderScratch), run: usize| {
            let start = run * rows.count() / SAMPLE_RUNS;
            let end = ((run + 1) * rows.count() / SAMPLE_RUNS).min(start + RUN_ROWS);
            for row in rows.read(start..end, buffer)?.iter() {
                for (clue, evidence) in self.find(row, scratch) {
                    counts[clue][evidence.agreement].fetch_add(1, Relaxed);
                }
            }
            Ok(end - start)
        };
        let sampled: usize =
            (0..SAMPLE_RUNS).into_par_iter().map_init(Default::default, count_run).sum::<Result<_>>()?;
        let surprises = |counts: &ByAgreement<AtomicU32>| {
            let mut surprises = [0.0; FULL_AGREEMENT + 1];
            // Half a row keeps the surprise finite for what the sample lacks.
            let mut as_good = 0.5;
            for agreement in (1..=FULL_AGREEMENT).rev() {
                as_good += f64::from(counts[agreement].load(Relaxed));
                surprises[agreement] = libm::log((sampled + 1) as f64 / as_good);
            }
            surprises
        };
        Ok(counts.iter().map(surprises).collect())
    }
}

/// What a clue adds to its query's score, at full credit.
struct Worth {
    query: usize,
    by_agreement: ByAgreement<f32>,
}

pub(crate) struct TermScorer {
    finder: Finder,
    worths: Vec<Worth>,
    /// For each column, the full worth of the clues that use it.
    ceiling: Option<Ceiling>,
    queries: usize,
    block_rows: usize,
}

#[derive(Default)]
pub(crate) struct TermScratch {
    finder: FinderScratch,
    scores: Touched<f64>,
}

impl TermScorer {
    /// Reads a sample of `rows`, to learn how rare each clue is.
    pub fn new(rows: &dyn Rows, queries: &[&[Clue]]) -> Result<Self> {
        let clues: Vec<&Clue> = queries.iter().copied().flatten().collect();
        let finder = Finder::new(&clues, rows.width());
        let mut surprises = finder.surprises(rows)?.into_iter();
        let mut worths = Vec::new();
        for (query, clues) in queries.iter().enumerate() {
            let weigh = |(clue, surprises): (&Clue, ByAgreement<f64>)| surprises.map(|x| x * f64::from(clue.mass));
            let weighed: Vec<_> = clues.iter().zip(&mut surprises).map(weigh).collect();
            let most = weighed.iter().map(|clue| clue[FULL_AGREEMENT]).sum::<f64>().max(f64::MIN_POSITIVE);
            worths.extend(weighed.iter().map(|clue| Worth { query, by_agreement: clue.map(|x| (x / most) as f32) }));
        }
        let mut ceiling = Ceiling::for_queries(queries.len());
        if let Some(ceiling) = &mut ceiling {
            for (clue, worth) in clues.iter().zip(&worths) {
                clue.probes
                    .indices
                    .iter()
                    .for_each(|&column| ceiling.raise(column, worth.by_agreement[FULL_AGREEMENT]));
            }
        }
        // As many dense rows as take the room of a block of sparse ones.
        let block_rows = if rows.is_sparse() { BLOCK_ROWS } else { ((1 << 16) / rows.width().max(1)).max(1) };
        Ok(Self { finder, worths, ceiling, queries: queries.len(), block_rows })
    }
}

impl Scorer for TermScorer {
    type Scratch = TermScratch;

    fn queries(&self) -> usize {
        self.queries
    }

    fn block_rows(&self) -> usize {
        self.block_rows
    }

    /// A row with no sign of any of a query's clues is not reported, whatever the floor.
    fn scan(&self, block: View<'_>, floors: &Floors, scratch: &mut TermScratch, found: Found<'_>) {
        scratch.scores.make_room(self.queries);
        let lowest_floor = self.ceiling.as_ref().map_or(0.0, |ceiling| ceiling.lowest_floor(floors));
        for (number, row) in block.iter().enumerate() {
            if let (Some(ceiling), Row::Sparse(row)) = (&self.ceiling, row)
                && ceiling.bound(row, |_| 1.0) < lowest_floor.max(f32::MIN_POSITIVE)
            {
                continue;
            }
            let mut usual = None;
            for (clue, evidence) in self.finder.find(row, &mut scratch.finder) {
                let usual = *usual.get_or_insert_with(|| mean_square(row.values()));
                let credit = LEAST_CREDIT + (1.0 - LEAST_CREDIT) * evidence.square / (evidence.square + usual);
                let worth = &self.worths[clue];
                *scratch.scores.touch(worth.query) += f64::from(worth.by_agreement[evidence.agreement]) * credit;
            }
            for (query, score) in scratch.scores.drain() {
                if score > 0.0 && score as f32 >= floors.get(query) {
                    found(query, number, score as f32);
                }
            }
        }
    }
}

/// The mean square of the values that are not zero. Unlike the row's length, it does not grow with the record.
fn mean_square(values: &[f32]) -> f64 {
    dispatch!(Level::new(), simd => {
        let nonzero: u32 = values.iter().map(|&value| u32::from(value != 0.0)).sum();
        Vector::new(simd, values).square / f64::from(nonzero)
    })
}
