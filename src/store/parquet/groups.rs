//! Cuts the rows into row groups, and writes each group's columns.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{Int64Builder, StringBuilder};
use arrow_schema::{DataType, Field};
use parquet::errors::Result as ParquetResult;
use parquet::file::writer::TrackedWrite;

use super::arrays::{NamedColumns, SparseLists};
use super::carried::Carried;
use super::column::{Storage, failure, write_column};
use super::dense::{Pages, vector_field};
use super::footer::{Body, Group, MAGIC};
use crate::store::checksum::Summed;
use crate::store::file::{OutputFile, Spool};
use crate::store::format::Layout;
use crate::store::output::Rows;
use crate::store::sink::{Batch, TakeBatch};
use crate::{Error, Result};

/// The most that a reader must hold for one row group, unless one batch alone is more.
const GROUP_BYTES: usize = 64 << 20;
/// A group of vectors ends sooner once it takes this much memory here, so that it is written from the processor's cache.
const BUFFERED_BYTES: usize = 16 << 20;
const GROUP_ROWS: usize = 1 << 18;

/// Writes the rows that `feed` gives, and leaves only the footer to be written.
pub(in crate::store) fn write(
    output: &mut OutputFile,
    layout: Layout,
    rows: &Rows<'_>,
    feed: impl FnOnce(TakeBatch<'_>) -> Result<()>,
) -> Result<Body> {
    let (values, value_fields) = match rows.encoder.columns() {
        _ if layout.sparse => (Values::Sparse(Box::new(SparseLists::new())), SparseLists::fields()),
        Some(columns) => (Values::Named(NamedColumns::new(columns.len())), NamedColumns::fields(columns)),
        None => (Values::Dense(Pages::default()), vec![vector_field(layout)]),
    };
    let mut site_fields = Vec::from_iter(rows.names_files.then(|| Field::new("file", DataType::Utf8, false)));
    site_fields.push(Field::new("line", DataType::Int64, false));
    let mut writer = GroupWriter {
        layout,
        name: output.name().to_owned(),
        carried: Carried::new(&rows.carried, Spool::new(output.folder())?),
        out: TrackedWrite::new(Summed::new(output, true)),
        body: Body { site_fields, value_fields, ..Body::default() },
        rows: 0,
        files: rows.names_files.then(StringBuilder::new),
        lines: Int64Builder::new(),
        values,
    };
    writer.out.write_all(MAGIC).map_err(Error::io(&writer.name))?;
    feed(&mut |batch| writer.push(batch))?;
    writer.finish()
}

/// The rows of the open group.
enum Values {
    Dense(Pages),
    Sparse(Box<SparseLists>),
    Named(NamedColumns),
}

struct GroupWriter<'a> {
    layout: Layout,
    name: PathBuf,
    out: TrackedWrite<Summed<&'a mut OutputFile>>,
    body: Body,
    // The open group.
    rows: usize,
    files: Option<StringBuilder>,
    lines: Int64Builder,
    carried: Carried,
    values: Values,
}

impl GroupWriter<'_> {
    fn push(&mut self, batch: &Batch) -> Result<()> {
        if self.is_full(batch) {
            self.close_group()?;
        }
        self.rows += batch.len();
        for site in (0..batch.len()).map(|row| batch.provenance.site(row)) {
            self.lines.append_value(site.line as i64);
            if let Some(files) = &mut self.files {
                files.append_value(site.file.as_deref().unwrap_or_default());
            }
        }
        self.carried.push(&batch.provenance);
        match &mut self.values {
            Values::Dense(pages) => pages.push(batch, &mut self.out).map_err(Error::io(&self.name))?,
            Values::Sparse(lists) => lists.push(batch.sparse()),
            Values::Named(columns) => columns.push(batch.dense()),
        }
        Ok(())
    }

    /// Whether the open group has no room for the `next` batch.
    fn is_full(&self, next: &Batch) -> bool {
        let (plain, buffered) = match &self.values {
            Values::Dense(pages) => (pages.plain_len() + next.rendered.plain_len, pages.len()),
            Values::Sparse(lists) => (lists.bytes(), lists.bytes()),
            // The footer describes every column of every group, so a table's groups should be few.
            Values::Named(columns) => (columns.bytes(), 0),
        };
        plain + self.carried.bytes() > GROUP_BYTES || buffered >= BUFFERED_BYTES || self.rows >= GROUP_ROWS
    }

    fn close_group(&mut self) -> Result<()> {
        if self.rows > 0 {
            let group = self.write_group().map_err(failure(&self.name))?;
            self.body.groups.push(group);
            self.carried.close_group()?;
        }
        Ok(())
    }

    /// The schema's first column must be written first. Spark gives a group to the task that holds its middle, which it
    /// measures from that column, and a group whose middle seemed to lie past the end of the file would be lost.
    fn write_group(&mut self) -> ParquetResult<Group> {
        let Self { layout, out, body, .. } = self;
        let mut group = Group { rows: std::mem::take(&mut self.rows), ..Group::default() };
        if let Values::Dense(pages) = &mut self.values {
            pages.catch_up(out)?;
        }
        let files = self.files.as_mut().map(|files| Arc::new(files.finish()) as ArrayRef);
        let sites = files.into_iter().chain([Arc::new(self.lines.finish()) as ArrayRef]);
        for (field, values) in body.site_fields.iter().zip(sites) {
            group.sites.push(write_column(out, field, values, Storage::Compressed)?);
        }
        let storage = if layout.compress { Storage::Compressed } else { Storage::Plain };
        let arrays: Box<dyn Iterator<Item = ArrayRef>> = match &mut self.values {
            Values::Dense(pages) => {
                group.values.push(pages.close_group(group.rows, out.bytes_written(), *layout)?);
                return Ok(group);
            }
            Values::Sparse(lists) => Box::new(lists.take().into_iter()),
            Values::Named(columns) => Box::new(columns.take()),
        };
        for (field, values) in body.value_fields.iter().zip(arrays) {
            group.values.push(write_column(out, field, values, storage)?);
        }
        Ok(group)
    }

    fn finish(mut self) -> Result<Body> {
        self.close_group()?;
        let Self { name, mut out, mut body, carried, values, .. } = self;
        if let Values::Dense(mut pages) = values {
            pages.catch_up(&mut out).map_err(Error::io(&name))?;
        }
        body.late = carried.write(&mut out, &name, body.value_fields.iter())?;
        out.flush().map_err(Error::io(&name))?;
        body.crc32 = out.inner().crc32();
        Ok(body)
    }
}
