//! The first pass over the examples: which series, terms and whole strings they have, and how often.

use hashbrown::HashMap;

use crate::encoder::Notices;
use crate::encoder::table::{Gauge, Measure, Measurement, Measurer, measure_coordinates, string_id};
use crate::fit::counts::{Count, Counter, merged};
use crate::fit::example::{Example, par_visit_noticing};
use crate::hash::nth;
use crate::space::TermWeights;
use crate::space::fitted::weights::ID_MASK;
use crate::terms::{Observer, PathId, Paths, Seen, Step, Symbols};
use crate::{Encoder, Result};

/// Names a field by its keys alone, so that an array, its elements and their terms agree. It fits a [`Count`]'s class.
pub(super) type FieldTag = u32;

pub(super) fn field_tag(paths: &Paths, mut path: PathId) -> FieldTag {
    let mut hash = 0;
    while path != Paths::ROOT {
        if matches!(paths[path].step, Step::Key(_) | Step::AnyKey) {
            hash = nth(hash, paths[path].step_hash);
        }
        path = paths[path].parent;
    }
    (hash & !ID_MASK) as FieldTag
}

pub(super) struct Census {
    pub series: HashMap<u64, SeriesCount>,
    /// The records that have each term, with its field's tag as its class.
    pub terms: Vec<Count>,
    /// The same for whole strings, but counting every time that one is seen.
    pub strings: Vec<Count>,
}

#[derive(Clone, Copy)]
pub(super) struct SeriesCount {
    pub field: FieldTag,
    pub measure: Measure,
    /// False under a `map` field, where the order of the values is only the order of the keys.
    pub is_ordered: bool,
    pub records: u32,
    pub values: u32,
    pub first_example: u32,
    last_example: u32,
}

impl SeriesCount {
    /// Whether a record can have several values.
    pub fn repeats(&self) -> bool {
        self.values > self.records
    }
}

pub(super) fn census(encoder: &Encoder, examples: &[Example], notices: &mut Notices) -> Result<Census> {
    let frequencies = TermWeights::unit();
    let parts = par_visit_noticing(
        encoder,
        examples,
        notices,
        |_| Part::default(),
        |part, session, at, record| {
            part.series.example = at as u32;
            let mut measurer = Measurer { gauge: &mut part.series, frequencies: &frequencies };
            session.walk_observed(record, &mut (&mut measurer, &mut part.strings))?;
            let terms = session.walker.terms();
            measure_coordinates(terms, &mut part.series);
            part.terms.add(terms, |path| field_tag(terms.paths, path));
            Ok(())
        },
    )?;

    let mut census = Census { series: HashMap::new(), terms: Vec::new(), strings: Vec::new() };
    for part in parts {
        census.terms.extend(part.terms.finish());
        census.strings.extend(part.strings.0.finish());
        for (series, count) in part.series.counts {
            let add = |total: &mut SeriesCount| {
                total.records += count.records;
                total.values += count.values;
            };
            census.series.entry(series).and_modify(add).or_insert(count);
        }
    }
    Ok(Census { terms: merged(census.terms), strings: merged(census.strings), ..census })
}

/// One thread's counts.
#[derive(Default)]
struct Part {
    series: SeriesCounter,
    terms: Counter,
    strings: StringCounter,
}

#[derive(Default)]
struct SeriesCounter {
    counts: HashMap<u64, SeriesCount>,
    /// The example that is being walked.
    example: u32,
}

impl Gauge for SeriesCounter {
    fn take(&mut self, measurement: Measurement<'_>) {
        let Measurement { paths, field, measure, .. } = measurement;
        let count = self.counts.entry(measurement.series()).or_insert_with(|| SeriesCount {
            field: field_tag(paths, field),
            measure,
            is_ordered: paths.steps(field).iter().all(|node| node.step != Step::AnyKey),
            records: 1,
            values: 0,
            first_example: self.example,
            last_example: self.example,
        });
        count.records += u32::from(count.last_example != self.example);
        count.last_example = self.example;
        count.values += 1;
    }
}

#[derive(Default)]
struct StringCounter(Counter);

impl Observer for StringCounter {
    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        if symbols.reading.is_text() {
            self.0.add_one(string_id(&seen, &symbols), field_tag(seen.paths, seen.site.field), 0.0);
        }
    }
}
