//! One run's output, with its rows file and its metadata.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::checksum::Summed;
use super::encoded_fields::FieldCollector;
use super::file::{OutputFile, follow_link, is_same_place};
use super::format::{Format, Layout};
use super::metadata::{ROWS_SUFFIX, RowsFile, Written, beside};
use super::output::{Output, Rows};
use super::render::{bytes_of, csv_header};
use super::side_files::SideFiles;
use super::sink::{Batch, Sink, TakeBatch};
use super::{npy, npz, parquet};
use crate::error::require;
use crate::input::Source;
use crate::message::message;
use crate::{Encoder, Error, Result, Setting};

/// All that a job's rows go to.
pub(crate) struct Destination<'a> {
    pub sink: &'a mut dyn Sink,
    /// How workers should render each batch, if the sink is a file.
    pub layout: Option<Layout>,
    /// Learns which fields were encoded, if the metadata is saved.
    pub fields: Option<&'a mut FieldCollector>,
}

pub(crate) struct Writer<'a> {
    rows: Rows<'a>,
    output: OutputFile,
    meta: Option<OutputFile>,
    stale: Vec<PathBuf>,
    tally: Tally,
}

/// What is done for each batch whatever the format.
struct Tally {
    layout: Layout,
    is_stream: bool,
    rows: u64,
    rows_file: Option<Summed<OutputFile>>,
    /// How the metadata says where the rows file is, unless that is a stream.
    rows_place: Option<RowsFile>,
    /// Whether the run is worth finishing if the reader of a side stream leaves.
    outlives_side_streams: bool,
    fields: Option<FieldCollector>,
}

impl<'a> Writer<'a> {
    /// Checks the output against the rows and against the files that are `read`, and opens it.
    pub fn create(output: &Output, rows: Rows<'a>, read: &[Source]) -> Result<Self> {
        let layout = output.layout(&rows)?;
        let format = layout.format;
        let sides = SideFiles::choose(output, format, &rows, read)?;
        let open = |path: &PathBuf| OutputFile::create_unchecked(Some(path));
        let file = OutputFile::create_unchecked(output.path.as_deref())?;
        require!(
            format.is_text() || !file.is_terminal(),
            message![
                format!("{format} is binary, and would garble the terminal; give "),
                Setting::Output.with("FILE"),
                ", or pipe the output"
            ]
        );
        let rows_file = sides.rows.as_ref().map(open).transpose()?;
        let meta = sides.meta.as_ref().map(open).transpose()?;

        let usual_rows = output.regular_file().map(|path| beside(&follow_link(path), ROWS_SUFFIX));
        let rows_place = rows_file.as_ref().filter(|rows_file| rows_file.is_file()).map(|rows_file| {
            let is_usual = usual_rows.is_some_and(|usual| is_same_place(&usual, rows_file.name()));
            if is_usual { RowsFile::default() } else { RowsFile::elsewhere(rows_file.name(), file.folder()) }
        });
        let saves_metadata = meta.is_some() || format == Format::Parquet;
        let tally = Tally {
            layout: Layout { has_rows_file: rows_file.is_some(), ..layout },
            is_stream: !file.is_file(),
            rows: 0,
            rows_file: rows_file.map(|rows_file| Summed::new(rows_file, saves_metadata)),
            rows_place,
            outlives_side_streams: !output.is_discarded(),
            fields: saves_metadata.then(|| FieldCollector::new(rows.encoder)),
        };
        Ok(Self { rows, output: file, meta, stale: sides.stale, tally })
    }

    /// Writes the rows that `job` makes, and commits every file. After an error, files are as they were before.
    pub fn write<T: Default>(mut self, job: impl FnOnce(Destination<'_>) -> Result<T>) -> Result<T> {
        let mut outcome = T::default();
        let written = self.write_output(|destination| job(destination).map(|value| outcome = value));
        let flushed = written.and_then(|crc32| self.output.send(&[]).map(|()| crc32));
        let crc32 = flushed.map_err(|error| self.explain_closed_pipe(error))?;
        if let Some(meta) = &mut self.meta {
            let json = self.tally.metadata(self.rows.encoder, crc32)?;
            // A reader that has left did not want it.
            meta.send(json.as_bytes()).or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
        }
        // The metadata goes first: if the process is killed between renames, its checksums then show the mismatch.
        let sides = [self.meta, self.tally.rows_file.map(|summed| summed.inner)];
        let side_files = sides.into_iter().flatten().filter(OutputFile::is_file);
        OutputFile::commit_together(side_files.chain([self.output]), &self.stale)?;
        Ok(outcome)
    }

    /// Returns the output's checksum.
    fn write_output(&mut self, job: impl FnOnce(Destination<'_>) -> Result<()>) -> Result<u32> {
        let Self { rows, output, tally, .. } = self;
        let layout = tally.layout;
        match layout.format {
            Format::Npy => npy::write(output, layout, |take| tally.run(job, take)),
            Format::Npz => npz::write(output, layout.dim, |take| tally.run(job, take)),
            Format::Parquet => {
                let body = parquet::write(output, layout, rows, |take| tally.run(job, take))?;
                let crc32 = body.crc32;
                body.write_footer(output, rows.encoder.space(), tally.metadata(rows.encoder, crc32)?)?;
                Ok(crc32)
            }
            Format::Raw | Format::Csv | Format::Jsonl | Format::Svmlight => {
                let name = output.name().to_owned();
                let columns = rows.encoder.columns().filter(|_| layout.format == Format::Csv);
                // The header waits for the first rows, so that a run that fails at once writes nothing to a stream.
                let mut header = columns.map(csv_header).transpose().map_err(Error::io(&name))?.unwrap_or_default();
                let mut output = Summed::new(output, tally.fields.is_some());
                let mut send = |bytes: &[u8]| {
                    output
                        .send(&std::mem::take(&mut header))
                        .and_then(|()| output.send(bytes))
                        .map_err(Error::io(&name))
                };
                tally.run(job, &mut |batch| send(bytes_of(batch, layout)))?;
                send(&[])?;
                Ok(output.crc32())
            }
        }
    }

    /// A reader that closes the pipe has all that it wants, and that is no failure, unless it costs a side file.
    fn explain_closed_pipe(&self, error: Error) -> Error {
        let rows_file = self.tally.rows_file.as_ref().map(|summed| &summed.inner);
        match rows_file.into_iter().chain(&self.meta).find(|side| side.is_file()) {
            Some(lost) if is_closed_pipe(&error) => {
                Error::io(lost.name())(io::Error::other("it was not written, because the reader closed the pipe early"))
            }
            _ => error,
        }
    }
}

fn is_closed_pipe(error: &Error) -> bool {
    matches!(error, Error::Io { error, .. } if error.kind() == ErrorKind::BrokenPipe)
}

impl Tally {
    /// Runs the job, and gives each of its batches to `take`.
    fn run(&mut self, job: impl FnOnce(Destination<'_>) -> Result<()>, take: TakeBatch<'_>) -> Result<()> {
        let mut fields = self.fields.take();
        let layout = Some(self.layout);
        job(Destination { sink: &mut FileSink { tally: self, take }, layout, fields: fields.as_mut() })?;
        self.fields = fields;
        Ok(())
    }

    fn add(&mut self, batch: &Batch) -> Result<()> {
        self.rows += batch.len() as u64;
        let Some(rows_file) = &mut self.rows_file else { return Ok(()) };
        match rows_file.send(&batch.rendered.provenance_lines).map_err(Error::io(rows_file.inner.name())) {
            Err(error) if is_closed_pipe(&error) && self.outlives_side_streams => {
                self.rows_file = None;
                Ok(())
            }
            result => result,
        }
    }

    /// The contents of a `.meta.json`.
    fn metadata(&self, encoder: &Encoder, crc32: u32) -> Result<String> {
        let rows_file = self.rows_place.clone().zip(self.rows_file.as_ref());
        let written = Written {
            format: self.layout.format.to_string(),
            dtype: self.layout.dtype.to_string(),
            sparse: self.layout.sparse,
            rows: self.rows,
            crc32,
            rows_file: rows_file.map(|(place, file)| RowsFile { crc32: file.crc32(), ..place }),
            columns: encoder.columns().unwrap_or_default().to_vec(),
            fields: self.fields.as_ref().map(FieldCollector::finish),
        };
        encoder.model().to_json(encoder.space(), Some(written))
    }
}

/// The output as a sink.
struct FileSink<'a, 'b> {
    tally: &'a mut Tally,
    take: TakeBatch<'b>,
}

impl Sink for FileSink<'_, '_> {
    fn is_sparse(&self) -> bool {
        self.tally.layout.sparse
    }

    fn wants_provenance(&self) -> bool {
        let layout = self.tally.layout;
        layout.has_rows_file || layout.format.holds_provenance() || layout.label.is_some()
    }

    fn is_stream(&self) -> bool {
        self.tally.is_stream
    }

    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.tally.add(batch)?;
        (self.take)(batch)
    }
}
