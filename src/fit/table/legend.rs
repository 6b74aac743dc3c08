//! What the hashes stand for. Only the chosen series and terms are looked up, each in the first example that has it.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::census::{Census, FieldTag, field_tag};
use crate::bind::SparseRows;
use crate::encoder::table::{Gauge, Measure, Measurement, Measurer, measure_coordinates};
use crate::fit::example::Example;
use crate::record::Parser;
use crate::space::fitted::columns::Columns;
use crate::space::term_id;
use crate::terms::{Meaning, Observer, PathId, Paths, Seen, Symbols};
use crate::{Encoder, Result};

/// A longer path is cut, so that keys cannot make a model large.
const LONGEST_PATH: usize = 256;

#[derive(Default)]
pub(super) struct Legend {
    /// The path of each series.
    pub series: HashMap<u64, String>,
    /// The position of each coordinate of a `vector` field, by its symbol.
    pub coordinates: HashMap<u64, Meaning>,
    /// By index in the vocabulary.
    pub terms: HashMap<u32, TermLegend>,
    /// The path of each field's values.
    pub fields: HashMap<FieldTag, String>,
}

pub(super) struct TermLegend {
    pub field: FieldTag,
    /// With any positions in it.
    pub path: String,
    pub meaning: Meaning,
}

/// What is to be looked up.
pub(super) struct Wanted {
    pub series: HashSet<u64>,
    pub terms: HashSet<u32>,
    pub fields: HashSet<FieldTag>,
}

impl Wanted {
    /// The first example that has each series and each term.
    pub fn examples(&self, census: &Census, rows: &SparseRows) -> BTreeSet<usize> {
        let mut examples: BTreeSet<usize> =
            self.series.iter().map(|series| census.series[series].first_example as usize).collect();
        let mut missing = self.terms.clone();
        for (at, row) in rows.iter().enumerate() {
            if row.indices.iter().filter(|term| missing.remove(*term)).count() > 0 {
                examples.insert(at);
            }
            if missing.is_empty() {
                break;
            }
        }
        examples
    }

    pub fn look_up<'a>(
        &self,
        encoder: &Encoder,
        draft: &Columns,
        examples: impl Iterator<Item = &'a Example>,
    ) -> Result<Legend> {
        let mut parser = Parser::default();
        let mut session = encoder.session();
        let mut series = SeriesPaths { wanted: &self.series, found: HashMap::new(), coordinates: Vec::new() };
        let mut fields = FieldPaths { wanted: &self.fields, seen: HashSet::new(), found: HashMap::new() };
        let mut legend = Legend::default();
        for example in examples {
            session.walker.describe();
            let mut measurer = Measurer { gauge: &mut series, frequencies: &draft.frequencies };
            session.walk_observed(parser.parse(example.json.as_bytes())?, &mut (&mut measurer, &mut fields))?;
            let terms = session.walker.terms();
            measure_coordinates(terms, &mut series);

            let meaning = |symbol| session.walker.glossary().get(symbol).cloned();
            legend
                .coordinates
                .extend(series.coordinates.drain(..).filter_map(|symbol| Some((symbol, meaning(symbol)?))));
            for term in terms.iter() {
                let own = draft.vocabulary.get(term_id(terms.path_hash(term.path), term.symbol)).own();
                let wanted = u32::from(own).checked_sub(1).filter(|index| self.terms.contains(index));
                if let Some(index) = wanted.filter(|index| !legend.terms.contains_key(index))
                    && let Some(meaning) = meaning(term.symbol)
                {
                    let field = field_tag(terms.paths, term.path);
                    legend.terms.insert(index, TermLegend { field, path: spell(terms.paths, term.path), meaning });
                }
            }
        }
        Ok(Legend { series: series.found, fields: fields.found, ..legend })
    }
}

fn spell(paths: &Paths, path: PathId) -> String {
    let spelled = paths.spell(path, true);
    spelled[..spelled.floor_char_boundary(LONGEST_PATH)].to_owned()
}

struct SeriesPaths<'a> {
    wanted: &'a HashSet<u64>,
    found: HashMap<u64, String>,
    /// The symbols of coordinates that were found in this example.
    coordinates: Vec<u64>,
}

impl Gauge for SeriesPaths<'_> {
    fn take(&mut self, measurement: Measurement<'_>) {
        let series = measurement.series();
        if self.wanted.contains(&series) && !self.found.contains_key(&series) {
            self.found.insert(series, spell(measurement.paths, measurement.field));
            if let Measure::Coordinate(symbol) = measurement.measure {
                self.coordinates.push(symbol);
            }
        }
    }
}

struct FieldPaths<'a> {
    wanted: &'a HashSet<FieldTag>,
    /// The hashes of the paths that have been considered.
    seen: HashSet<u64>,
    found: HashMap<FieldTag, String>,
}

impl Observer for FieldPaths<'_> {
    /// `.tags` and `.tags[]` share a tag if some array is empty. The greater spelling is the one that holds the values.
    fn leaf(&mut self, Seen { paths, site, .. }: Seen<'_>, _: Symbols<'_>) {
        let tag = field_tag(paths, site.field);
        if self.wanted.contains(&tag) && self.seen.insert(paths[site.field].hash) {
            let known = self.found.entry(tag).or_default();
            *known = spell(paths, site.field).max(std::mem::take(known));
        }
    }
}
