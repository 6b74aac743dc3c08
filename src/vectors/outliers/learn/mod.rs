//! From records to a model.
//!
//! A `sample` of records becomes a `table` of values by field. The table is divided into `kinds`, each of which gets
//! its `profiles` and the `pairings` of its `columns`. Last, the sampled records are judged, to set the scale of scores.

mod columns;
mod kinds;
mod pairings;
mod profiles;
mod sample;
mod table;

use rayon::prelude::*;
pub(super) use sample::Sample;
use table::Table;

use super::judge::Judge;
use super::model::Model;
use super::scale::Scale;
use super::tally::Standing;
use crate::Result;

pub(super) fn learn(sample: Sample) -> Result<Model> {
    let sample = sample.finish()?;
    let (table, everything) = Table::new(&sample);
    let mut model = Model {
        records: sample.offered,
        kinds: kinds::learn(&table, everything),
        fields: table.into_fields(),
        scale: Scale::default(),
        fingerprints: sample.records.iter().map(|facts| u64::from(facts.fingerprint())).collect(),
        field_ids: Default::default(),
    };
    model.index();
    let judged = sample.records.par_iter().with_min_len(1024);
    let oddness = judged.map_init(Judge::default, |judge, facts| judge.judge(&model, facts, Standing::Counted));
    model.scale = Scale::new(oddness.collect());
    Ok(model)
}
