//! Where the results go: JSON Lines, CSV or TSV to a file or a pipe, or a table to a terminal.

use std::io::{IsTerminal, Write};
use std::path::Path;

use clap::ValueEnum;
use serde::Serialize;

use crate::cli::args::JsonArg;
use crate::cli::report::{Report, printable};
use crate::input::Source;
use crate::message::{Part, message};
use crate::store::{OutputFile, spreadsheet_text};
use crate::{Error, Result, Setting};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Format {
    Jsonl,
    Csv,
    Tsv,
}

impl Format {
    fn of_name(path: &Path) -> Result<Self> {
        match path.extension().map(|extension| extension.to_string_lossy().to_lowercase()).as_deref() {
            None | Some("jsonl" | "ndjson") => Ok(Self::Jsonl),
            Some("csv") => Ok(Self::Csv),
            Some("tsv") => Ok(Self::Tsv),
            Some(_) => Err(Error::invalid(message![
                "links are written as .jsonl, .csv or .tsv; for ",
                Part::value(path.display()),
                ", choose one with ",
                Setting::Format,
            ])),
        }
    }
}

/// An output that is ready, but whose columns are not yet known.
pub(super) enum Sink {
    Terminal(JsonArg),
    File(OutputFile, Format),
}

impl Sink {
    /// Called before the work, so that an output which cannot be written is found at once.
    pub fn create(path: Option<&Path>, format: Option<Format>, json: JsonArg, read: &[Source]) -> Result<Self> {
        if path.is_none() && format.is_none() && !json.json && std::io::stdout().is_terminal() {
            return Ok(Self::Terminal(json));
        }
        let format = match (format, path) {
            (Some(format), _) => format,
            (None, Some(path)) if !json.json => Format::of_name(path)?,
            (None, _) => Format::Jsonl,
        };
        Ok(Self::File(OutputFile::create(path, read)?, format))
    }

    pub fn start(self, header: &[String]) -> anyhow::Result<Rows> {
        let mut rows = match self {
            Self::Terminal(json) => {
                return Ok(Rows::Table(Report::new(&json, &header.iter().map(String::as_str).collect::<Vec<_>>())));
            }
            Self::File(file, Format::Jsonl) => return Ok(Rows::Json(file)),
            Self::File(file, format) => {
                let delimiter = if format == Format::Tsv { b'\t' } else { b',' };
                Rows::Csv(csv::WriterBuilder::new().delimiter(delimiter).from_writer(file).into())
            }
        };
        rows.cells(header.to_vec())?;
        Ok(rows)
    }
}

/// An output that is being written. It takes either JSON values or rows of cells.
pub(super) enum Rows {
    Json(OutputFile),
    Csv(Box<csv::Writer<OutputFile>>),
    Table(Report),
}

impl Rows {
    pub fn wants_json(&self) -> bool {
        matches!(self, Self::Json(_))
    }

    pub fn json(&mut self, value: &impl Serialize) -> anyhow::Result<()> {
        if let Self::Json(file) = self {
            writeln!(file, "{}", printable(&serde_json::to_string(value)?))?;
        }
        Ok(())
    }

    pub fn cells(&mut self, cells: Vec<String>) -> anyhow::Result<()> {
        match self {
            Self::Json(_) => {}
            Self::Table(report) => report.row(&(), || cells)?,
            Self::Csv(writer) => {
                let texts: Vec<_> = cells.iter().map(|cell| spreadsheet_text(cell)).collect();
                // A closed pipe is known by its own kind of error.
                writer.write_record(texts.iter().map(|text| text.as_bytes())).map_err(|error| {
                    match error.into_kind() {
                        csv::ErrorKind::Io(error) => error,
                        other => std::io::Error::other(format!("{other:?}")),
                    }
                })?;
            }
        }
        Ok(())
    }

    /// Until this has returned, an output file is as it was before.
    pub fn finish(self) -> anyhow::Result<()> {
        match self {
            Self::Json(file) => file.commit()?,
            Self::Csv(writer) => writer.into_inner().map_err(csv::IntoInnerError::into_error)?.commit()?,
            Self::Table(report) => report.finish(&[])?,
        }
        Ok(())
    }
}
