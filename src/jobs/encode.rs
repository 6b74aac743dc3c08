//! Records in, rows out.

use super::rows::write_rows;
use super::{Monitor, Summary, group};
use crate::input::ProvenanceWriter;
use crate::input::{Input, Source};
use crate::jobs::chunks::chunk_jobs;
use crate::parallel::thread_pool;
use crate::record::Path;
use crate::store::{Output, Writer};
use crate::{Encoder, Result};

/// An encoding job.
#[derive(Debug, Clone, Default)]
pub struct Encode {
    /// The records.
    pub input: Input,
    /// Where the rows go.
    pub output: Output,
    /// If given, each row is a group: the records that have one value in the first of these fields that they have.
    pub group_by: Vec<Path>,
}

/// Encodes every record of the input. After an error, output files are as they were before.
pub fn encode(encoder: &Encoder, job: &Encode, monitor: &dyn Monitor) -> Result<Summary> {
    let Encode { input, output, group_by } = job;
    let needs_labels = [
        (!group_by.is_empty(), "--group-by"),
        (input.required.iter().any(|required| required.setting == crate::Setting::Keep), "--keep"),
        (input.skip_invalid, "--skip-invalid"),
    ];
    let needs_labels = needs_labels.into_iter().find(|(given, _)| *given).map(|(_, flag)| flag);
    let dictionary = encoder.settings().word_vectors.iter().map(|file| Source::File(file.path.clone()));
    let inputs: Vec<Source> = input.sources.iter().cloned().chain(dictionary).collect();
    let (pool, writer) = (thread_pool(input.threads)?, Writer::create(output, encoder, &inputs, needs_labels)?);
    if !group_by.is_empty() {
        return group::encode(encoder, job, writer, &pool, monitor);
    }
    let labeller = writer.wants_labels().then(|| ProvenanceWriter::new(encoder.kept(), input.sources.len() > 1));
    let jobs = chunk_jobs(input, encoder.batch_rows(), !writer.is_file())?;
    write_rows((encoder, writer, monitor), (&pool, jobs, None), |parser, maker, chunk, outlet| {
        let mut found = Vec::new();
        outlet.batch.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
            maker.make_room(outlet)?;
            let rows = &mut outlet.batch;
            maker.session.walk(record).and_then(|()| maker.push(rows)).map_err(|error| origin.locate(error))?;
            if let Some(labeller) = &labeller {
                labeller.write(record, origin, None, &mut found, &mut rows.batch.labels);
            }
            Ok(())
        })?;
        Ok(())
    })
}
