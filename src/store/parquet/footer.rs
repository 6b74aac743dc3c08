//! The footer: the schema, where each column chunk is, and the metadata that other formats keep in a `.meta.json`.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use arrow_schema::{Field, Schema};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, encode_arrow_schema};
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, KeyValue, ParquetMetaData, ParquetMetaDataReader, ParquetMetaDataWriter,
    RowGroupMetaData,
};
use parquet::file::properties::DEFAULT_CREATED_BY;
use parquet::schema::types::{SchemaDescriptor, Type};
use positioned_io::ReadAt;

use super::carried::LateColumn;
use super::column::failure;
use crate::store::file::OutputFile;
use crate::{Error, Result};

pub(super) const MAGIC: &[u8; 4] = b"PAR1";
const METADATA_KEY: &str = "jsonvec";
const SPACE_KEY: &str = "jsonvec.space";

/// All that has been written before the footer. The schema has the site's columns, the late ones, and then the values'.
#[derive(Default)]
pub(in crate::store) struct Body {
    pub(super) site_fields: Vec<Field>,
    pub(super) late: Vec<LateColumn>,
    pub(super) value_fields: Vec<Field>,
    pub(super) groups: Vec<Group>,
    pub crc32: u32,
}

#[derive(Default)]
pub(super) struct Group {
    pub rows: usize,
    /// The chunks of `file` and `line`.
    pub sites: Vec<ColumnChunkMetaData>,
    /// The chunks of the rows themselves.
    pub values: Vec<ColumnChunkMetaData>,
}

impl Body {
    pub fn write_footer(self, output: &mut OutputFile, space: &str, metadata: String) -> Result<()> {
        let pairs =
            vec![KeyValue::new(SPACE_KEY.into(), space.to_owned()), KeyValue::new(METADATA_KEY.into(), metadata)];
        let mut footer = Vec::new();
        self.encode_footer(pairs, &mut footer).map_err(failure(output.name()))?;
        output.write_bytes(&footer)
    }

    fn encode_footer(self, mut pairs: Vec<KeyValue>, out: impl Write) -> ParquetResult<()> {
        let late_fields = self.late.iter().map(|column| &column.field);
        let fields = self.site_fields.iter().chain(late_fields).chain(&self.value_fields);
        let arrow_schema = Schema::new(Vec::from_iter(fields.cloned()));
        let schema = Arc::new(self.parquet_schema(&arrow_schema)?);
        // Parquet's own lists have no fixed size. Arrow's readers take it from this copy of the schema.
        pairs.push(KeyValue::new(ARROW_SCHEMA_META_KEY.into(), encode_arrow_schema(&arrow_schema)));

        let mut groups = Vec::new();
        for (number, group) in self.groups.into_iter().enumerate() {
            let late = self.late.iter().map(|column| column.chunks[number].clone());
            let chunks: Vec<_> = group.sites.into_iter().chain(late).chain(group.values).collect();
            let builder = RowGroupMetaData::builder(schema.clone())
                .set_num_rows(group.rows as i64)
                .set_total_byte_size(chunks.iter().map(ColumnChunkMetaData::uncompressed_size).sum());
            groups.push(builder.set_column_metadata(chunks).build()?);
        }
        let rows = groups.iter().map(RowGroupMetaData::num_rows).sum();
        let file = FileMetaData::new(1, rows, Some(DEFAULT_CREATED_BY.into()), Some(pairs), schema, None);
        ParquetMetaDataWriter::new(out, &ParquetMetaData::new(file, groups)).finish()
    }

    /// Arrow's strings become Parquet's, except that columns of JSON are marked as that.
    fn parquet_schema(&self, arrow_schema: &Schema) -> ParquetResult<SchemaDescriptor> {
        let mut fields = ArrowSchemaConverter::new().convert(arrow_schema)?.root_schema().get_fields().to_vec();
        for (field, column) in fields[self.site_fields.len()..].iter_mut().zip(&self.late) {
            if column.is_json {
                let json = Type::primitive_type_builder(column.field.name(), Physical::BYTE_ARRAY)
                    .with_logical_type(Some(LogicalType::Json))
                    .with_repetition(Repetition::OPTIONAL);
                *field = Arc::new(json.build()?);
            }
        }
        Ok(SchemaDescriptor::new(Arc::new(Type::group_type_builder("schema").with_fields(fields).build()?)))
    }
}

/// The saved model in the footer of a Parquet file, or `None` if the file is of another kind.
pub(crate) fn saved_json(path: &Path) -> Result<Option<String>> {
    // Reading from a pipe would take its data.
    if !path.is_file() {
        return Ok(None);
    }
    let file = File::open(path).map_err(Error::io(path))?;
    let mut magic = [0; MAGIC.len()];
    if file.read_exact_at(0, &mut magic).is_err() || magic != *MAGIC {
        return Ok(None);
    }
    let damaged = |error| Error::file(path, format!("the Parquet file is cut off or damaged: {error}"));
    let footer = ParquetMetaDataReader::new().parse_and_finish(&file).map_err(damaged)?;
    let mut pairs = footer.file_metadata().key_value_metadata().into_iter().flatten();
    let missing = "this Parquet file holds no jsonvec metadata; if version 0.1 wrote it, use the .meta.json beside it";
    let json = pairs.find(|pair| pair.key == METADATA_KEY).and_then(|pair| pair.value.clone());
    json.map(Some).ok_or_else(|| Error::file(path, missing))
}
