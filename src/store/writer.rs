//! One run's output, with its rows file and metadata.

use std::fs::File;
use std::io::{BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use crc32fast::Hasher;

use super::file::{OutputFile, Rewritable, is_stream, refuse_overwrite};
use super::format::{Batch, Dtype, Format, Layout};
pub(super) use super::metadata::{META_SUFFIX, ROWS_SUFFIX, beside};
use super::npy;
use super::parquet::Table;
use crate::error::require;
use crate::input::Source;
use crate::store::metadata::{RowsFile, Written};
use crate::{Encoder, Error, Result};

/// Where vectors go.
#[derive(Debug, Clone, Default)]
pub struct Output {
    /// A file, or a stream such as a named pipe. `None` is standard output.
    pub path: Option<PathBuf>,
    /// By default the extension decides, and a stream gets CSV.
    pub format: Option<Format>,
    /// By default `f32`.
    pub dtype: Option<Dtype>,
    /// Where the rows file goes, if not beside the output. Giving it asks for one.
    pub rows: Option<PathBuf>,
    /// Where the metadata goes, if not beside the output.
    pub meta: Option<PathBuf>,
}

impl Output {
    /// A file in the format that its extension names.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..Self::default() }
    }
}

/// A target whose checksum is kept, if anything will record it.
struct Summed {
    target: OutputFile,
    crc: Option<Hasher>,
}

impl Summed {
    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.crc.iter_mut().for_each(|crc| crc.update(bytes));
        self.target.send(bytes)
    }

    fn crc32(&self) -> u32 {
        self.crc.clone().unwrap_or_default().finalize()
    }
}

pub(crate) struct Writer {
    pub layout: Layout,
    output: Summed,
    /// Holds the rows of a `.npy` bound for a stream until their number is known.
    spool: Option<File>,
    /// Holds the rows of a Parquet file until the types of its columns are known.
    table: Option<Table>,
    rows_file: Option<(Summed, Option<PathBuf>)>,
    meta: Option<OutputFile>,
    stale: Vec<PathBuf>,
    pub count: u64,
}

impl Writer {
    /// `needs_labels` is the flag, if any, without whose labels the rows could not be matched to their records.
    pub fn create(output: &Output, encoder: &Encoder, inputs: &[Source], needs_labels: Option<&str>) -> Result<Self> {
        let path = output.path.as_deref();
        let file = path.filter(|path| !is_stream(path));
        let format = output.format.or(path.and_then(Format::from_extension)).or(file.is_none().then_some(Format::Csv));
        let format = format.ok_or_else(|| {
            let (name, formats) = (file.unwrap_or(Path::new("")).display(), Format::NAMES.join(", "));
            Error::invalid(format!(
                "the name {name} does not say which format to write; add --format, one of {formats}"
            ))
        })?;
        let usual = [ROWS_SUFFIX, META_SUFFIX].map(|suffix| file.map(|file| beside(file, suffix)));
        let wants_rows = !format.holds_labels() && (needs_labels.is_some() || !encoder.kept().is_empty());
        let rows_path = output.rows.clone().or(usual[0].clone().filter(|_| wants_rows));
        let meta_path = output.meta.clone().or(usual[1].clone());
        if let Some(flag) = needs_labels.filter(|_| wants_rows && path != Some(Path::new("/dev/null"))) {
            require!(
                rows_path.is_some(),
                "{format} holds only the matrix, so on a stream {flag} needs --rows FILE to say which record each row \
                 is; or use --format jsonl"
            );
        }
        let chosen = [&rows_path, &meta_path].map(|path| path.as_ref().and_then(|path| std::path::absolute(path).ok()));
        let unused = |path: &PathBuf| !chosen.contains(&std::path::absolute(path).ok());
        let stale: Vec<PathBuf> = usual.iter().flatten().filter(|path| unused(path)).cloned().collect();
        let sides = rows_path.iter().chain(&meta_path).chain(&stale).map(|path| Some(path.as_path()));
        refuse_overwrite(&sides.chain([path]).collect::<Vec<_>>(), inputs)?;

        let open = |path| {
            Ok(Summed { target: OutputFile::create_unchecked(path)?, crc: meta_path.as_ref().map(|_| Hasher::new()) })
        };
        let mut writer = Self {
            layout: Layout { format, dtype: output.dtype.unwrap_or(Dtype::F32), dim: encoder.dim() },
            output: open(path)?,
            spool: None,
            table: None,
            rows_file: match &rows_path {
                Some(path) => Some((open(Some(path))?, chosen[0].clone().filter(|_| rows_path != usual[0]))),
                None => None,
            },
            meta: meta_path.as_deref().map(|path| OutputFile::create_unchecked(Some(path))).transpose()?,
            stale,
            count: 0,
        };
        require!(
            format.is_text() || !writer.output.target.is_terminal(),
            "{format} is binary, and would garble the terminal; give -o FILE, or pipe the output"
        );
        if format == Format::Parquet {
            // The output's own disk must have room, and the temporary folder may be in memory.
            let folder = file.and_then(|file| Some(std::path::absolute(file).ok()?.parent()?.to_owned()));
            writer.table = Some(Table::new(writer.layout, encoder, folder.unwrap_or_else(std::env::temp_dir))?);
        } else if format == Format::Npy && writer.is_file() {
            // Until the header is written last, no reader takes the file for a matrix.
            writer.output.target.send(&[0; npy::HEADER_BYTES])?;
        } else if format == Format::Npy {
            writer.spool = Some(tempfile::tempfile().map_err(Error::io(std::env::temp_dir()))?);
        }
        Ok(writer)
    }

    /// Whether rows can still be taken back after they are written.
    pub fn is_file(&self) -> bool {
        self.output.target.is_file()
    }

    pub fn wants_labels(&self) -> bool {
        self.rows_file.is_some() || self.layout.format.holds_labels()
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        self.count += batch.count as u64;
        if let Some((rows_file, _)) = &mut self.rows_file {
            rows_file.write(&batch.labels)?;
        }
        match (&mut self.table, &mut self.spool) {
            _ if batch.count == 0 => Ok(()),
            (Some(table), _) => table.push(&batch.page, &batch.labels, batch.count),
            (_, Some(spool)) => spool.write_all(self.layout.bytes(batch)).map_err(Error::io(std::env::temp_dir())),
            _ => self.output.write(self.layout.bytes(batch)),
        }
    }

    pub fn finish(mut self, encoder: &Encoder) -> Result<()> {
        let Layout { format, dtype, dim } = self.layout;
        if format == Format::Npy {
            let header =
                npy::header(dtype, &[self.count, dim as u64]).map_err(Error::io(&self.output.target.name()))?;
            match self.spool.take() {
                Some(spool) => self.output.target.send(&header).and_then(|()| self.unspool(spool))?,
                None => Rewritable::new(&mut self.output.target)?.finish(0, &header)?,
            }
        }
        if let Some(table) = self.table.take() {
            table.finish(encoder.space(), |bytes| self.output.write(bytes))?;
        }
        if let Some(meta) = &mut self.meta {
            let rows_file = self.rows_file.as_ref().filter(|(file, _)| file.target.is_file());
            let rows_file =
                rows_file.map(|(file, path)| RowsFile { path: path.clone(), relative_path: None, crc32: file.crc32() });
            let (format, dtype, crc32) = (format.to_string(), dtype.to_string(), self.output.crc32());
            let written = Written {
                format,
                dtype,
                rows: self.count,
                crc32,
                rows_file,
                sparse: false,
                columns: Vec::new(),
                fields: None,
            };
            meta.send(encoder.model().to_json(encoder.space(), Some(written))?.as_bytes())?;
        }
        // The metadata goes first: if the process is killed between renames, its checksums then show the mismatch.
        let targets = [self.meta, self.rows_file.map(|(file, _)| file.target), Some(self.output.target)];
        OutputFile::commit_together(targets.into_iter().flatten(), &self.stale)
    }

    fn unspool(&mut self, mut spool: File) -> Result<()> {
        spool.rewind().map_err(Error::io(std::env::temp_dir()))?;
        let mut reader = BufReader::with_capacity(1 << 20, spool);
        loop {
            let bytes = reader.fill_buf().map_err(Error::io(std::env::temp_dir()))?;
            if bytes.is_empty() {
                return Ok(());
            }
            self.output.write(bytes)?;
            reader.consume(reader.buffer().len());
        }
    }
}
