//! Lists the commonest fields of the fitted records, for the model to remember.

use std::cmp::Reverse;

use crate::encoder::drift::{Sightings, Tally};
use crate::fit::example::{Example, filling, par_visit};
use crate::space::fitted::fields::{KnownField, KnownFields, ValueType};
use crate::{Encoder, Result};

/// The most fields that a model remembers.
const MAX_KNOWN_FIELDS: usize = 1024;
/// One record in `THINNING` is read, so that a type of record that can fill a long stretch of the input is not missed.
const THINNING: usize = 16;
const LEAST_RECORDS: usize = 2000;
const MAX_BYTES: usize = 4 << 20;

/// The fields that `encoder` meets in `examples`, which are in random order.
pub(crate) fn remember(encoder: &Encoder, examples: &[Example]) -> Result<KnownFields> {
    let count = filling(examples, MAX_BYTES, |example| example.json.len());
    let count = count.min(LEAST_RECORDS.max(examples.len() / THINNING));
    let tallies = par_visit(
        encoder,
        &examples[..count],
        |_| (Tally::default(), Sightings::default()),
        |(tally, sightings), session, at, record| {
            // An abridged record has lost some of its keys, which would then seem new.
            if examples[at].is_abridged {
                return Ok(());
            }
            sightings.clear();
            session.walker.start_row();
            session.walker.add(record, sightings)?;
            tally.add(sightings, &session.walker.paths, 1, |_, _| true);
            Ok(())
        },
    )?;
    let tally = tallies.into_iter().fold(Tally::default(), |all, (tally, _)| all.merged(tally));
    let total_mass: u64 = tally.fields.values().map(|field| field.mass).sum();

    let mut fields: Vec<_> = tally.fields.into_iter().filter(|(_, field)| field.path.is_some()).collect();
    fields.sort_unstable_by_key(|(id, field)| (Reverse(field.records), *id));
    fields.truncate(MAX_KNOWN_FIELDS);
    // Good and Turing's estimate: fields that were seen once show how much of a new record will be under unseen ones.
    let steady_mass: u64 = fields.iter().filter(|(_, field)| field.records > 1).map(|(_, field)| field.mass).sum();

    let listed = fields.into_iter().map(|(id, field)| {
        let types = ValueType::ALL.into_iter().map(|value_type| (value_type, field.records_with(value_type)));
        let types = types.filter(|&(_, records)| records > 0).collect();
        (id, KnownField { path: field.path.unwrap_or_default(), records: field.records, types })
    });
    Ok(KnownFields {
        records: tally.records,
        unlisted_per_mille: 1000 * (total_mass - steady_mass) / total_mass.max(1),
        listed: listed.collect(),
    })
}
