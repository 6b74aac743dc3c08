//! Rows as a Parquet table: `file` (for several inputs), `line`, a column for each kept field, and `vector`.
//!
//! Workers compress the vectors into finished pages. A kept field's type is known only when all of its values are, so
//! pages and labels wait in unnamed temporary files, and the table is put together at the end, a row group at a time.

mod kept;
mod pages;
mod schema;

use kept::{Kept, Kind, fields};
pub(super) use pages::Pager;
use schema::{Column, arrow_schema, schema};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{Compression, Encoding, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter, SerializedPageWriter, TrackedWrite};

use crate::input::Provenance;
use crate::store::format::Layout;
use crate::{Encoder, Error, Result};

/// The most that a row group holds, in vectors and labels before compression, unless one batch alone is more.
const GROUP_BYTES: usize = 64 << 20;
const ZSTD_LEVEL: i32 = 1;
/// Names that a kept field cannot have, in any case, since DuckDB and Spark ignore case.
const RESERVED: [&str; 4] = ["file", "line", "vector", ""];

/// A row group's size, and where its pages are.
#[derive(Default)]
struct Group {
    rows: usize,
    label_bytes: usize,
    start: u64,
    compressed: usize,
    uncompressed: usize,
}

/// A table on its way to being written.
pub(super) struct Table {
    layout: Layout,
    folder: PathBuf,
    pages: TrackedWrite<File>,
    labels: BufWriter<File>,
    groups: Vec<Group>,
    kept: Vec<Kept>,
    names_files: bool,
}

impl Table {
    /// Rows wait in `folder`.
    pub fn new(layout: Layout, encoder: &Encoder, folder: PathBuf) -> Result<Self> {
        let spool = || tempfile::tempfile_in(&folder).map_err(Error::io(&folder));
        let (pages, labels, mut kept) = (TrackedWrite::new(spool()?), BufWriter::new(spool()?), Vec::new());
        for path in encoder.kept() {
            Kept::named(&mut kept, path.name());
        }
        Ok(Self { layout, folder, pages, labels, groups: Vec::new(), kept, names_files: false })
    }

    /// Adds a rendered page of `rows` rows, with a label line for each.
    pub fn push(&mut self, page: &Pager, labels: &[u8], rows: usize) -> Result<()> {
        self.note(labels).map_err(Error::io(&self.folder))?;
        self.spool(page, labels.len(), rows).map_err(failure(&self.folder))
    }

    fn note(&mut self, labels: &[u8]) -> io::Result<()> {
        for label in serde_json::Deserializer::from_slice(labels).into_iter::<Provenance>() {
            let label = label?;
            self.names_files |= label.file.is_some();
            for (name, json) in fields(&label)? {
                Kept::named(&mut self.kept, &name).kinds.retain(|kind| kind.holds(json));
            }
        }
        self.labels.write_all(labels)
    }

    fn spool(&mut self, pager: &Pager, label_bytes: usize, rows: usize) -> ParquetResult<()> {
        let page = Page::DataPage {
            buf: pager.compressed.clone().into(),
            num_values: (rows * self.layout.dim) as u32,
            encoding: Encoding::PLAIN,
            def_level_encoding: Encoding::RLE,
            rep_level_encoding: Encoding::RLE,
            statistics: None,
        };
        let page = CompressedPage::new(page, pager.plain.len());
        let written = SerializedPageWriter::new(&mut self.pages).write_page(page)?;
        let room = GROUP_BYTES.saturating_sub(written.uncompressed_size + label_bytes);
        let open = self.groups.pop_if(|group| group.uncompressed + group.label_bytes <= room);
        let mut group = open.unwrap_or(Group { start: written.offset, ..Group::default() });
        group.rows += rows;
        group.label_bytes += label_bytes;
        group.compressed += written.compressed_size;
        group.uncompressed += written.uncompressed_size;
        self.groups.push(group);
        Ok(())
    }

    /// Gives the file's bytes to `emit`, in order.
    pub fn finish(mut self, space: &str, mut emit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let failed = failure(&self.folder);
        self.pages.flush().and_then(|()| self.labels.rewind()).map_err(Error::io(&self.folder))?;
        let (mut file, mut labels) = (self.start(space).map_err(&failed)?, BufReader::new(self.labels.get_ref()));
        for group in &self.groups {
            self.write_group(&mut file, group, &mut labels).map_err(&failed)?;
            emit(file.inner())?;
            file.inner_mut().clear();
        }
        emit(&file.into_inner().map_err(&failed)?)
    }

    /// The columns before the vector. A kept field with a reserved name gets `kept_` before it.
    fn columns(&self) -> Vec<Column> {
        let column = |name: &str, kind, nullable| Column { name: name.to_owned(), kind, nullable };
        let mut columns = Vec::from_iter(self.names_files.then(|| column("file", Kind::String, false)));
        columns.push(column("line", Kind::Integer, false));
        for field in &self.kept {
            let mut name = field.name.clone();
            if RESERVED.iter().any(|reserved| reserved.eq_ignore_ascii_case(&name)) {
                let names = || self.kept.iter().map(|kept| &kept.name).chain(columns.iter().map(|column| &column.name));
                while names().any(|taken| taken.eq_ignore_ascii_case(&name)) {
                    name.insert_str(0, "kept_");
                }
            }
            columns.push(column(&name, field.kind(), true));
        }
        columns
    }

    fn start(&self, space: &str) -> ParquetResult<SerializedFileWriter<Vec<u8>>> {
        let columns = self.columns();
        let metadata = vec![
            KeyValue::new("ARROW:schema".into(), arrow_schema(&columns, self.layout)),
            KeyValue::new("jsonvec.space".into(), space.to_owned()),
        ];
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL)?))
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_key_value_metadata(Some(metadata));
        SerializedFileWriter::new(Vec::new(), schema(&columns, self.layout.dtype)?, Arc::new(properties.build()))
    }

    fn write_group(
        &self,
        file: &mut SerializedFileWriter<Vec<u8>>,
        group: &Group,
        labels: impl BufRead,
    ) -> ParquetResult<()> {
        let read = |line: io::Result<String>| Ok(serde_json::from_str(&line?)?);
        let labels = labels.lines().take(group.rows).map(read).collect::<io::Result<Vec<Provenance>>>()?;
        let mut values = BTreeMap::<String, Vec<Option<&str>>>::new();
        for (row, label) in labels.iter().enumerate() {
            for (name, json) in fields(label)? {
                values.entry(name).or_insert_with(|| vec![None; group.rows])[row] = Some(json);
            }
        }
        let vector = file.schema_descr().column(file.schema_descr().num_columns() - 1);
        let mut writer = file.next_row_group()?;
        let missing = || ParquetError::General("the schema lacks a column".into());
        if self.names_files {
            let files = labels.iter().map(|label| label.file.as_deref().map(ByteArray::from));
            write_column::<ByteArrayType>(writer.next_column()?.ok_or_else(missing)?, files)?;
        }
        let lines = labels.iter().map(|label| Some(label.line as i64));
        write_column::<Int64Type>(writer.next_column()?.ok_or_else(missing)?, lines)?;
        for field in &self.kept {
            let values = values.remove(&field.name).unwrap_or_else(|| vec![None; group.rows]);
            write_kept(writer.next_column()?.ok_or_else(missing)?, field.kind(), &values)?;
        }
        let metadata = ColumnChunkMetaData::builder(vector)
            .set_compression(Compression::ZSTD(ZstdLevel::try_new(ZSTD_LEVEL)?))
            .set_encodings(vec![Encoding::PLAIN, Encoding::RLE])
            .set_data_page_offset(group.start as i64)
            .set_total_compressed_size(group.compressed as i64)
            .set_total_uncompressed_size(group.uncompressed as i64)
            .set_num_values((group.rows * self.layout.dim) as i64);
        let pages = ColumnCloseResult {
            bytes_written: group.compressed as u64,
            rows_written: group.rows as u64,
            metadata: metadata.build()?,
            bloom_filter: None,
            column_index: None,
            offset_index: None,
        };
        writer.append_column(self.pages.inner(), pages)?;
        writer.close()?;
        Ok(file.flush()?)
    }
}

/// For `map_err`. Only the temporary files can fail, so the error names their folder.
fn failure(folder: &Path) -> impl Fn(ParquetError) -> Error {
    move |error| {
        Error::io(folder)(match error {
            ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
            error => io::Error::other(error),
        })
    }
}

/// `kind` holds every one of the values, so none fails to parse.
fn write_kept(column: SerializedColumnWriter<'_>, kind: Kind, values: &[Option<&str>]) -> ParquetResult<()> {
    let values = values.iter().copied();
    let string = |json: Option<&str>| Some(serde_json::from_str::<String>(json?).ok()?.into_bytes().into());
    match kind {
        Kind::String => write_column::<ByteArrayType>(column, values.map(string)),
        Kind::Bool => write_column::<BoolType>(column, values.map(|json| json?.parse().ok())),
        Kind::Integer => write_column::<Int64Type>(column, values.map(|json| json?.parse().ok())),
        Kind::Double => write_column::<DoubleType>(column, values.map(|json| json?.parse().ok())),
        Kind::Json | Kind::Text => write_column::<ByteArrayType>(column, values.map(|json| json.map(ByteArray::from))),
    }
}

fn write_column<T: DataType>(
    mut column: SerializedColumnWriter<'_>,
    values: impl Iterator<Item = Option<T::T>>,
) -> ParquetResult<()> {
    let mut defined = Vec::new();
    let present: Vec<T::T> = values.inspect(|value| defined.push(i16::from(value.is_some()))).flatten().collect();
    column.typed::<T>().write_batch(&present, Some(&defined), None)?;
    column.close()
}
