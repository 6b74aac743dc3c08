//! One thread's means of filling a table's rows.

use hashbrown::HashMap;

use super::known::{KnownTerms, key_of, length, within};
use super::measure::{Gauge, Measurement, Measurer, measure_coordinates};
use crate::bind::SparseRow;
use crate::space::fitted::columns::{Addend, Columns, Contrast, LANES, Projection, Statistic};
use crate::terms::{Observer, Terms, Weigher};

/// A row is made by [`Self::start_row`], a walk that [`Self::observer`] sees, [`Self::finish_row`] and [`Self::write`].
/// Every call must be given the columns that the tabulator was made for.
pub(crate) struct Tabulator {
    series: Series,
    /// For each summary, its series' place among the totals.
    totals_of_summary: Vec<usize>,
    /// The same for the two addends of each contrast.
    totals_of_contrast: Vec<[usize; 2]>,
    /// For each term of the vocabulary up to the last with a flag, its place among the flags.
    flag_of_term: Vec<Option<u16>>,
    weigher: Weigher,
    known: KnownTerms,
}

/// The row's totals of each series that some column sums up.
#[derive(Default)]
struct Series {
    places: HashMap<u64, usize>,
    totals: Vec<Totals>,
}

#[derive(Clone, Copy)]
struct Totals {
    count: u32,
    first: f64,
    least: f64,
    greatest: f64,
    sum: f64,
}

impl Tabulator {
    pub fn new(columns: &Columns) -> Self {
        let mut series = Series::default();
        let totals_of_summary = columns.summaries.iter().map(|summary| series.place(summary.series)).collect();
        let places =
            |Contrast { first, second }: &Contrast| [first, second].map(|addend| series.place(addend.summary.series));
        let totals_of_contrast = columns.contrasts.iter().map(places).collect();
        let mut flag_of_term = vec![None; columns.flags.iter().max().map_or(0, |&last| usize::from(last) + 1)];
        for (&term, flag) in columns.flags.iter().zip(0..=u16::MAX) {
            flag_of_term[usize::from(term)] = Some(flag);
        }
        Self {
            series,
            totals_of_summary,
            totals_of_contrast,
            flag_of_term,
            weigher: Weigher::default(),
            known: KnownTerms::new(),
        }
    }

    #[inline]
    pub fn start_row(&mut self) {
        self.series.totals.fill(Totals::NONE);
    }

    #[inline]
    pub fn observer<'a>(&'a mut self, columns: &'a Columns) -> impl Observer + use<'a> {
        Measurer { gauge: &mut self.series, frequencies: &columns.frequencies }
    }

    /// Takes the walk's terms, once for each row.
    #[inline(always)]
    pub fn finish_row(&mut self, columns: &Columns, terms: Terms<'_>) {
        measure_coordinates(terms, &mut self.series);
        self.weigher.weigh(terms, &columns.vocabulary);
        self.known.set(self.weigher.weighed(terms));
    }

    /// The row's terms that are in the vocabulary.
    pub fn known_terms(&self) -> SparseRow<'_> {
        self.known.row()
    }

    /// Fills `row`, which has a place for each column.
    #[inline(always)]
    pub fn write(&self, columns: &Columns, row: &mut [f32]) {
        let known = self.known.row();
        let (summaries, rest) = row.split_at_mut(columns.summaries.len());
        for ((value, summary), &place) in summaries.iter_mut().zip(&columns.summaries).zip(&self.totals_of_summary) {
            *value = cell(self.series.totals[place].statistic(summary.statistic));
        }

        let (contrasts, rest) = rest.split_at_mut(columns.contrasts.len());
        for ((value, contrast), &[first, second]) in
            contrasts.iter_mut().zip(&columns.contrasts).zip(&self.totals_of_contrast)
        {
            let sum =
                self.series.totals[first].addend(&contrast.first) + self.series.totals[second].addend(&contrast.second);
            *value = cell(sum);
        }

        let (flags, projected) = rest.split_at_mut(columns.flags.len());
        flags.fill(0.0);
        for &term in known.indices {
            if let Some(&Some(flag)) = self.flag_of_term.get(term as usize) {
                flags[usize::from(flag)] = 1.0;
            }
        }

        let mut start = 0;
        for of_same_terms in columns.projections.chunk_by(|a, b| a.terms == b.terms) {
            let terms = within(known, &of_same_terms[0].terms);
            let to_unit_length = 1.0 / length(terms);
            for projection in of_same_terms {
                project(projection, terms, to_unit_length, &mut projected[start..start + projection.width()]);
                start += projection.width();
            }
        }
        if !columns.held_out.keys.is_empty()
            && let Some(scores) = columns.held_out.scores_of(key_of(known))
        {
            for (value, score) in projected[start - scores.len()..].iter_mut().zip(scores) {
                *value = score.to_f32();
            }
        }
    }
}

/// `terms` are the row's terms that the projection covers.
#[inline(always)]
fn project(projection: &Projection, terms: SparseRow<'_>, to_unit_length: f32, columns: &mut [f32]) {
    let weights = &projection.weights[..];
    let first = projection.terms.start;
    // Lanes past the projection's width hold the next term's weights, and their sums are not used.
    let mut sums = [0.0; LANES];
    for (&term, value) in terms.indices.iter().zip(terms.values) {
        let weights = &weights[(term - first) as usize * columns.len()..][..LANES];
        sums = std::array::from_fn(|lane| sums[lane] + value * f32::from(weights[lane]));
    }
    for ((column, sum), (offset, scale)) in
        columns.iter_mut().zip(sums).zip(projection.offsets.iter().zip(&*projection.scales))
    {
        *column = offset + scale * sum * to_unit_length;
    }
}

impl Series {
    fn place(&mut self, series: u64) -> usize {
        *self.places.entry(series).or_insert_with(|| {
            self.totals.push(Totals::NONE);
            self.totals.len() - 1
        })
    }
}

impl Gauge for Series {
    #[inline(always)]
    fn take(&mut self, measurement: Measurement<'_>) {
        if let Some(&place) = self.places.get(&measurement.series()) {
            self.totals[place].add(measurement.value);
        }
    }
}

impl Totals {
    const NONE: Self = Self { count: 0, first: 0.0, least: f64::MAX, greatest: f64::MIN, sum: 0.0 };

    #[inline(always)]
    fn add(&mut self, value: f64) {
        let value = finite(value);
        if self.count == 0 {
            self.first = value;
        }
        self.count += 1;
        self.least = self.least.min(value);
        self.greatest = self.greatest.max(value);
        self.sum += value;
    }

    /// NaN, which tree models take as missing, if there was nothing to measure.
    #[inline(always)]
    fn statistic(&self, statistic: Statistic) -> f64 {
        match statistic {
            Statistic::Count => self.count.into(),
            _ if self.count == 0 => f64::NAN,
            Statistic::First => self.first,
            Statistic::Mean => self.sum / f64::from(self.count),
            Statistic::Least => self.least,
            Statistic::Greatest => self.greatest,
            Statistic::Sum => self.sum,
            Statistic::Month => month(self.first as i64),
            // 1 January 1970 was a Thursday, and Monday is 1.
            Statistic::Weekday => (((self.first as i64).div_euclid(86_400) + 3).rem_euclid(7) + 1) as f64,
            Statistic::Hour => ((self.first as i64).rem_euclid(86_400) / 3600) as f64,
        }
    }

    #[inline(always)]
    fn addend(&self, addend: &Addend) -> f64 {
        addend.weight * (self.statistic(addend.summary.statistic) - addend.mean)
    }
}

/// Most learners refuse an infinity, so a value stops at the end of a column's range. Adding zero turns -0 into 0.
#[inline(always)]
fn finite(value: f64) -> f64 {
    value.clamp(f32::MIN.into(), f32::MAX.into()) + 0.0
}

/// The bits of a NaN that arithmetic gives differ between processors, so every one is replaced.
#[inline(always)]
fn cell(value: f64) -> f32 {
    if value.is_nan() { f32::NAN } else { finite(value) as f32 }
}

fn month(seconds: i64) -> f64 {
    let date = jiff::civil::date(1970, 1, 1)
        .checked_add(jiff::SignedDuration::from_secs(seconds - seconds.rem_euclid(86_400)));
    date.map_or(f64::NAN, |date| date.month().into())
}
