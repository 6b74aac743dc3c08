//! Rows as a Parquet table: `file` (for several inputs), `line`, a column for each kept field, and `vector`.
//!
//! Workers compress the vectors into finished pages. A kept field's type is known only when all of its values are, so
//! pages and labels wait in unnamed temporary files, and the table is put together at the end, a row group at a time.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flatbuffers::{FlatBufferBuilder, TableFinishedWIPOffset, WIPOffset};
use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical, ZstdLevel};
use parquet::column::page::{CompressedPage, Page, PageWriter};
use parquet::column::writer::ColumnCloseResult;
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DataType, DoubleType, Int64Type};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ColumnChunkMetaData, KeyValue};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter, SerializedPageWriter, TrackedWrite};
use parquet::schema::types::Type;
use serde_json::value::RawValue;

use super::Label;
use super::format::{Dtype, Layout};
use crate::{Encoder, Error, Result};

/// The most that a row group holds, in vectors and labels before compression, unless one batch alone is more.
const GROUP_BYTES: usize = 64 << 20;
const ZSTD_LEVEL: i32 = 1;
/// Names that a kept field cannot have, in any case, since DuckDB and Spark ignore case.
const RESERVED: [&str; 4] = ["file", "line", "vector", ""];

/// One worker's means of turning a batch into a data page of the vector column.
#[derive(Default)]
pub(super) struct Pager {
    compressor: Option<zstd::bulk::Compressor<'static>>,
    plain: Vec<u8>,
    compressed: Vec<u8>,
}

impl Pager {
    /// `values` holds `rows` rows of `dim` little-endian values.
    pub fn render(&mut self, values: &[u8], rows: usize, dim: usize) -> io::Result<()> {
        // Repetition levels are 0 where a row starts, and definition levels are all 1.
        let repetition = [run(1, 0), run(dim - 1, 1)].concat().repeat(rows);
        self.plain.clear();
        for levels in [repetition, run(rows * dim, 1)] {
            self.plain.extend_from_slice(&(levels.len() as u32).to_le_bytes());
            self.plain.extend_from_slice(&levels);
        }
        self.plain.extend_from_slice(values);
        self.compressed.clear();
        self.compressed.reserve(zstd::zstd_safe::compress_bound(self.plain.len()));
        let compressor = match &mut self.compressor {
            Some(compressor) => compressor,
            None => self.compressor.insert(zstd::bulk::Compressor::new(ZSTD_LEVEL)?),
        };
        compressor.compress_to_buffer(&self.plain, &mut self.compressed).map(drop)
    }
}

/// `count` equal levels in Parquet's run-length encoding: twice the count as a varint, then the level.
fn run(count: usize, level: u8) -> Vec<u8> {
    let (mut bytes, mut header) = (Vec::new(), count << 1);
    while header >= 0x80 {
        bytes.push(header as u8 | 0x80);
        header >>= 7;
    }
    bytes.extend([header as u8, level]);
    bytes
}

/// The type of a column other than the vector.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    String,
    Bool,
    Integer,
    Double,
    /// The value's JSON text.
    Json,
    /// JSON text that is not marked as JSON, because some readers would then refuse the file.
    Text,
}

impl Kind {
    /// In order of preference.
    const ALL: [Self; 6] = [Self::String, Self::Bool, Self::Integer, Self::Double, Self::Json, Self::Text];

    /// Whether a column of this kind holds the JSON value without loss.
    fn holds(self, json: &str) -> bool {
        // A lone surrogate has no UTF-8 form.
        let is_unicode = || !json.contains("\\u") || serde_json::from_str::<serde_json::Value>(json).is_ok();
        match self {
            Self::String => json.starts_with('"') && is_unicode(),
            Self::Bool => json == "true" || json == "false",
            Self::Integer => json.parse::<i64>().is_ok() && json != "-0",
            Self::Double => is_exact_double(json),
            Self::Json => is_unicode(),
            Self::Text => true,
        }
    }
}

/// Whether the nearest double gives back every digit that was written. Integers past 2^53 are ids, not quantities.
fn is_exact_double(json: &str) -> bool {
    let Some(value) = json.parse::<f64>().ok().filter(|value| value.is_finite()) else { return false };
    if !json.contains(['.', 'e', 'E']) {
        return json.parse::<i64>().is_ok_and(|integer| integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS);
    }
    if json.len() <= f64::DIGITS as usize && value.is_normal() {
        return true;
    }
    let digits = |number: &str| {
        let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
        mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
    };
    let written = digits(json);
    let places = written.len().clamp(1, 1 << 10) - 1;
    written == digits(&format!("{value:e}")) || written == digits(&format!("{value:.places$e}"))
}

/// A kept field, and the kinds that hold all of its values so far.
struct Kept {
    name: String,
    kinds: Vec<Kind>,
}

impl Kept {
    fn named<'a>(kept: &'a mut Vec<Self>, name: &str) -> &'a mut Self {
        let at = kept.iter().position(|field| field.name == name).unwrap_or_else(|| {
            kept.push(Self { name: name.to_owned(), kinds: Kind::ALL.into() });
            kept.len() - 1
        });
        &mut kept[at]
    }

    fn kind(&self) -> Kind {
        self.kinds.first().copied().unwrap_or(Kind::Text)
    }
}

/// A label's kept fields as JSON text, less those that are null.
fn fields(label: &Label) -> io::Result<impl Iterator<Item = (String, &str)>> {
    let fields: BTreeMap<String, &RawValue> = serde_json::from_str(label.fields.get())?;
    Ok(fields.into_iter().map(|(name, value)| (name, value.get())).filter(|(_, json)| *json != "null"))
}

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
        for label in serde_json::Deserializer::from_slice(labels).into_iter::<Label>() {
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
        let labels = labels.lines().take(group.rows).map(read).collect::<io::Result<Vec<Label>>>()?;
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

struct Column {
    name: String,
    kind: Kind,
    nullable: bool,
}

fn schema(columns: &[Column], dtype: Dtype) -> ParquetResult<Arc<Type>> {
    let mut fields = Vec::new();
    for Column { name, kind, nullable } in columns {
        let (physical, logical) = match kind {
            Kind::String | Kind::Text => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
            Kind::Bool => (Physical::BOOLEAN, None),
            Kind::Integer => (Physical::INT64, None),
            Kind::Double => (Physical::DOUBLE, None),
            Kind::Json => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
        };
        let repetition = if *nullable { Repetition::OPTIONAL } else { Repetition::REQUIRED };
        let field = Type::primitive_type_builder(name, physical).with_logical_type(logical).with_repetition(repetition);
        fields.push(Arc::new(field.build()?));
    }
    let element = match dtype {
        Dtype::F32 => Type::primitive_type_builder("element", Physical::FLOAT),
        Dtype::F16 => Type::primitive_type_builder("element", Physical::FIXED_LEN_BYTE_ARRAY)
            .with_length(2)
            .with_logical_type(Some(LogicalType::Float16)),
    };
    let group = |name, repetition, child: Type| {
        Type::group_type_builder(name).with_repetition(repetition).with_fields(vec![Arc::new(child)])
    };
    let list = group("list", Repetition::REPEATED, element.with_repetition(Repetition::REQUIRED).build()?).build()?;
    let vector = group("vector", Repetition::REQUIRED, list).with_logical_type(Some(LogicalType::List));
    fields.push(Arc::new(vector.build()?));
    Ok(Arc::new(Type::group_type_builder("schema").with_fields(fields).build()?))
}

/// Parquet's own lists have no fixed size. Arrow readers take it from this copy of the schema, a base64 IPC message.
/// The tags and slots are those of Arrow's `Schema.fbs` and `Message.fbs`; Arrow's crates would be a long build for it.
fn arrow_schema(columns: &[Column], Layout { dtype, dim, .. }: Layout) -> String {
    type Offset = WIPOffset<TableFinishedWIPOffset>;
    enum Arrow {
        Int64,
        /// The precision: 0 is half, 1 single and 2 double.
        Float(i16),
        Utf8,
        Bool,
        FixedSizeList(Offset, i32),
    }
    let slot = flatbuffers::field_index_to_field_offset;
    let mut builder = FlatBufferBuilder::new();
    let mut field = |name: &str, nullable: bool, arrow: Arrow| {
        let (details, mut children) = (builder.start_table(), Vec::new());
        let tag: u8 = match arrow {
            Arrow::Int64 => {
                builder.push_slot_always(slot(0), 64i32);
                builder.push_slot_always(slot(1), true);
                2
            }
            Arrow::Float(precision) => {
                builder.push_slot_always(slot(0), precision);
                3
            }
            Arrow::Utf8 => 5,
            Arrow::Bool => 6,
            Arrow::FixedSizeList(element, size) => {
                builder.push_slot_always(slot(0), size);
                children.push(element);
                16
            }
        };
        let (details, name) = (builder.end_table(details), builder.create_string(name));
        let (children, field) = (builder.create_vector(&children), builder.start_table());
        builder.push_slot_always(slot(0), name);
        builder.push_slot_always(slot(1), nullable);
        builder.push_slot_always(slot(2), tag);
        builder.push_slot_always(slot(3), details);
        builder.push_slot_always(slot(5), children);
        builder.end_table(field)
    };
    let arrow = |kind| match kind {
        Kind::String | Kind::Json | Kind::Text => Arrow::Utf8,
        Kind::Bool => Arrow::Bool,
        Kind::Integer => Arrow::Int64,
        Kind::Double => Arrow::Float(2),
    };
    let mut fields: Vec<Offset> =
        columns.iter().map(|column| field(&column.name, column.nullable, arrow(column.kind))).collect();
    let element = field("element", false, Arrow::Float(i16::from(dtype == Dtype::F32)));
    fields.push(field("vector", false, Arrow::FixedSizeList(element, dim as i32)));

    const VERSION_5: i16 = 4;
    const SCHEMA_HEADER: u8 = 1;
    let (fields, schema) = (builder.create_vector(&fields), builder.start_table());
    builder.push_slot_always(slot(1), fields);
    let (schema, message) = (builder.end_table(schema), builder.start_table());
    builder.push_slot_always(slot(0), VERSION_5);
    builder.push_slot_always(slot(1), SCHEMA_HEADER);
    builder.push_slot_always(slot(2), schema);
    let message = builder.end_table(message);
    builder.finish_minimal(message);
    let mut body = builder.finished_data().to_vec();
    body.resize(body.len().next_multiple_of(8), 0);
    BASE64_STANDARD.encode([&[0xff; 4], &(body.len() as u32).to_le_bytes(), &body[..]].concat())
}

#[cfg(test)]
mod tests {
    use super::Kind;

    #[test]
    fn a_column_takes_the_first_kind_that_loses_nothing() {
        let cases: [(&[&str], Kind); 13] = [
            (&[r#""a""#, r#""\u00e9\ud83d\ude00""#], Kind::String),
            (&[r#""\ud800""#], Kind::Text),
            (&["true", "false"], Kind::Bool),
            (&["1", "-9223372036854775808"], Kind::Integer),
            (&["18446744073709551616"], Kind::Json),
            (&["1", "2.50", "-0", "0.0", "1e300", "5e-324"], Kind::Double),
            (&["0.30000000000000004", "0.10000000000000001"], Kind::Double),
            (&["0.5", "9007199254740993"], Kind::Json),
            (&["0.12345678901234567890123"], Kind::Json),
            (&["1e999"], Kind::Json),
            (&["1e-999"], Kind::Json),
            (&["1", r#""1""#], Kind::Json),
            (&["[1]"], Kind::Json),
        ];
        for (values, expected) in cases {
            let kind = Kind::ALL.into_iter().find(|kind| values.iter().all(|json| kind.holds(json)));
            assert_eq!(kind, Some(expected), "{values:?}");
        }
    }
}
