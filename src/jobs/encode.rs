//! Records in, rows out.

use super::chunks::chunk_jobs;
use super::group::Groups;
use super::monitor::{Monitor, Summary};
use super::rows::Pipeline;
use crate::input::{Input, Provenance, ProvenanceWriter};
use crate::parallel::thread_pool;
use crate::record::Path;
use crate::store::{Destination, Output, Rows, Sink, Writer, files_read, refuse_wide};
use crate::{Encoder, Result, Setting};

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

/// Encodes every record of the input to a file or stream. After an error, output files are as they were before.
///
/// ```
/// use jsonvec::input::Input;
/// use jsonvec::run::{Encode, encode};
/// use jsonvec::store::Output;
/// use jsonvec::{Encoder, Options};
///
/// # let folder = tempfile::tempdir()?;
/// let input = Input::file("fixtures/customers.jsonl");
/// let job = Encode { input, output: Output::file(folder.path().join("vecs.npy")), ..Encode::default() };
/// assert_eq!(encode(&Encoder::new(&Options::default())?, &job, &())?.rows, 300);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn encode(encoder: &Encoder, job: &Encode, monitor: &dyn Monitor) -> Result<Summary> {
    let Encode { input, output, group_by } = job;
    let plan = Plan::new(encoder, input, group_by, output.label.as_ref())?;
    let carried: Vec<String> = plan.provenance.names().map(str::to_owned).collect();
    let label = output.label.as_ref().map(Provenance::field_name);
    let rows = Rows {
        encoder: &plan.encoder,
        label: carried.iter().position(|name| Some(name.as_str()) == label),
        carried,
        names_files: input.names_files(),
        needs_provenance: needs_provenance(encoder, input, group_by),
    };
    Writer::create(output, rows, &files_read(encoder, input))?.write(|destination| plan.run(destination, monitor))
}

/// Encodes every record of the input, and gives the rows to `sink`. `group_by` is as in [`Encode`].
///
/// ```
/// use jsonvec::input::Input;
/// use jsonvec::{Encoder, Options, SparseRows};
///
/// let encoder = Encoder::new(&Options { preset: Some("sparse".parse()?), ..Options::default() })?;
/// let mut rows = SparseRows::default();
/// jsonvec::run::encode_into(&encoder, &Input::file("fixtures/customers.jsonl"), &[], &mut rows, &())?;
/// assert_eq!(rows.len(), 300);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn encode_into(
    encoder: &Encoder,
    input: &Input,
    group_by: &[Path],
    sink: &mut dyn Sink,
    monitor: &dyn Monitor,
) -> Result<Summary> {
    if !sink.is_sparse() {
        refuse_wide(encoder.dim(), "ask for sparse rows")?;
    }
    Plan::new(encoder, input, group_by, None)?.run(Destination { sink, layout: None, fields: None }, monitor)
}

/// The setting, if any, with which rows could not be matched to their records by their order alone.
fn needs_provenance(encoder: &Encoder, input: &Input, group_by: &[Path]) -> Option<Setting> {
    // A saved model may carry fields that this run's caller never asked for.
    let asked_to_carry = |setting, paths: &[Path]| match encoder.model_file() {
        Some(_) => encoder.was_given(setting),
        None => !paths.is_empty(),
    };
    let reasons = [
        (Setting::GroupBy, !group_by.is_empty()),
        (Setting::Keep, asked_to_carry(Setting::Keep, encoder.kept())),
        (Setting::Show, asked_to_carry(Setting::Show, encoder.shown())),
        (Setting::SkipInvalid, input.skip_invalid),
    ];
    reasons.into_iter().find_map(|(setting, applies)| applies.then_some(setting))
}

/// A job, whatever its rows go to.
struct Plan {
    /// The caller's encoder, which here also keeps the fields that name a group or a label out of the rows.
    encoder: Encoder,
    /// The caller's input, with every path that must match.
    input: Input,
    group_by: Vec<Path>,
    provenance: ProvenanceWriter,
}

impl Plan {
    fn new(encoder: &Encoder, input: &Input, group_by: &[Path], label: Option<&Path>) -> Result<Self> {
        let adapt = |path| encoder.settings().adapt(path);
        let group_by: Vec<Path> = group_by.iter().map(adapt).collect();
        let label = label.map(adapt);
        let label = label.as_ref();

        let grouping = group_by.iter().map(|path| Setting::GroupBy.requires(path));
        let labelling = label.map(|path| Setting::Label.requires(path));
        let input = input.requiring(encoder.unchecked_paths().into_iter().chain(grouping).chain(labelling));
        // A group's value is its first carried field, however a kept path spells that.
        let group = group_by.first();
        let others = encoder.kept().iter().chain(encoder.shown()).filter(|&path| Some(path) != group);
        let provenance = ProvenanceWriter::new(group.into_iter().chain(others).chain(label), input.names_files());
        let encoder = if group.is_some() || label.is_some() {
            encoder.with_model(|model| model.keep.extend(group_by.iter().chain(label).cloned()))?
        } else {
            encoder.clone()
        };
        Ok(Self { encoder, input, group_by, provenance })
    }

    fn run(&self, destination: Destination<'_>, monitor: &dyn Monitor) -> Result<Summary> {
        let Self { encoder, input, group_by, provenance } = self;
        let pool = thread_pool(input.threads)?;
        let is_stream = destination.sink.is_stream();
        let pipeline = Pipeline { encoder, provenance, destination, pool: &pool, monitor };
        if !group_by.is_empty() {
            return Groups::read(input, group_by, provenance, &pool, monitor)?.encode(pipeline);
        }
        let chunks = chunk_jobs(input, pipeline.job_rows(), is_stream)?;
        pipeline.run(chunks, None, |parser, maker, chunk, outlet| {
            outlet.batch.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
                maker.start_row(outlet)?;
                let made = maker.add(record, outlet).and_then(|()| maker.finish_row(outlet));
                made.map_err(|error| origin.locate(error))?;
                maker.describe_row(record, || provenance.site(origin), None, outlet);
                Ok(())
            })?;
            Ok(())
        })
    }
}
