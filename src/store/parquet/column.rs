//! One column of one row group, written by the parquet crate.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{Field, Schema};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::compute_leaves;
use parquet::basic::{Compression, ZstdLevel};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedRowGroupWriter, TrackedWrite};

use crate::Error;

/// How a column's values are stored.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Storage {
    /// With a dictionary, statistics and compression, for values that repeat and that queries filter on.
    Searchable,
    /// Compressed, with statistics.
    Compressed,
    /// As they are.
    Plain,
}

pub(super) fn compression(is_on: bool) -> Compression {
    if is_on { Compression::ZSTD(ZstdLevel::default()) } else { Compression::UNCOMPRESSED }
}

/// Appends a column chunk, and returns what the footer must say about it.
pub(super) fn write_column(
    out: &mut TrackedWrite<impl Write + Send>,
    field: &Field,
    values: ArrayRef,
    storage: Storage,
) -> ParquetResult<ColumnChunkMetaData> {
    let statistics = if storage == Storage::Plain { EnabledStatistics::None } else { EnabledStatistics::Chunk };
    let properties = WriterProperties::builder()
        .set_compression(compression(storage != Storage::Plain))
        .set_dictionary_enabled(storage == Storage::Searchable)
        .set_statistics_enabled(statistics)
        .set_offset_index_disabled(true);
    // The crate makes column writers only for a whole file, so this is the one column of a file that goes nowhere.
    let schema = Arc::new(Schema::new(vec![field.clone()]));
    let (file, factory) =
        ArrowWriter::try_new(io::sink(), schema, Some(properties.build()))?.into_serialized_writer()?;
    let descriptor = Arc::new(file.schema_descr().clone());
    let mut group = SerializedRowGroupWriter::new(descriptor, file.properties().clone(), out, 0, None);
    for (mut writer, leaf) in factory.create_column_writers(0)?.into_iter().zip(compute_leaves(field, &values)?) {
        writer.write(&leaf)?;
        writer.close()?.append_to_row_group(&mut group)?;
    }
    Ok(group.close()?.column(0).clone())
}

/// For `map_err`. A failed write keeps its kind, so that a closed pipe is still known as one.
pub(super) fn failure(name: impl AsRef<Path>) -> impl FnOnce(ParquetError) -> Error {
    move |error| {
        Error::io(name)(match error {
            ParquetError::External(cause) => cause.downcast().map_or_else(io::Error::other, |cause| *cause),
            error => io::Error::other(error),
        })
    }
}
