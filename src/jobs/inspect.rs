//! Reads files for `inspect` and `decode`, which work in memory.

use super::monitor::{Monitor, Summary};
use super::sample::{Budget, sample};
use crate::explain::decode::Vocabulary;
use crate::explain::inspect::{self, Inspection};
use crate::input::Input;
use crate::parallel::thread_pool;
use crate::record::Parser;
use crate::{Encoder, Result};

const SAMPLE: Budget = Budget { records: 20_000, bytes: 32 << 20 };
const CHUNK_RECORDS: usize = 1024;

/// Reads all of the input, and reports on a uniform sample of it. The summary's `rows` are the records reported on.
///
/// ```
/// use jsonvec::input::{Input, Source};
/// use jsonvec::{Encoder, Options};
///
/// let mut input = Input::default();
/// input.sources.push(Source::File("fixtures/customers.jsonl".into()));
/// let (report, summary) = jsonvec::run::inspect(&Encoder::new(&Options::default())?, &input, &())?;
/// assert_eq!(summary.records, 300);
/// assert!(report.fields.iter().any(|field| field.path == ".plan"));
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn inspect(encoder: &Encoder, input: &Input, monitor: &dyn Monitor) -> Result<(Inspection, Summary)> {
    let input = input.requiring(encoder.unchecked_paths());
    let (records, mut summary) = sample(&input, SAMPLE, &thread_pool(input.threads)?, monitor)?;
    // The paths have been checked against all the records, and may be absent from the sample.
    let encoder = encoder.with_unchecked_paths(Vec::new());
    // A record's place in the sample would mean nothing to the user.
    let inspection = inspect::inspect(&encoder, &records).map_err(|error| match error {
        crate::Error::Batch { error, .. } => *error,
        error => error,
    })?;
    summary.rows = inspection.records as u64;
    Ok((inspection, summary))
}

/// The terms of every record of the input, with which to decode rows that `encoder` made.
pub fn read_vocabulary(encoder: &Encoder, input: &Input, monitor: &dyn Monitor) -> Result<(Vocabulary, Summary)> {
    let mut vocabulary = Vocabulary::new(encoder)?;
    let mut parser = Parser::default();
    let mut summary = Summary::default();
    for chunk in input.chunks(CHUNK_RECORDS, false) {
        let skipped = chunk?.each(&mut parser, input.skip_invalid, |record, origin| {
            summary.records += 1;
            vocabulary.add_parsed(record).map_err(|error| origin.locate(error))
        })?;
        summary.skipped.absorb(skipped);
        monitor.progress(summary.records)?;
    }
    Ok((vocabulary, summary))
}
