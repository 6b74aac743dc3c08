//! The table's schema, for Parquet readers and for Arrow's.

use super::kept::Kind;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flatbuffers::{FlatBufferBuilder, TableFinishedWIPOffset, WIPOffset};
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::errors::Result as ParquetResult;
use parquet::schema::types::Type;

use crate::store::format::{Dtype, Layout};

pub(super) struct Column {
    pub name: String,
    pub kind: Kind,
    pub nullable: bool,
}

pub(super) fn schema(columns: &[Column], dtype: Dtype) -> ParquetResult<Arc<Type>> {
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
pub(super) fn arrow_schema(columns: &[Column], Layout { dtype, dim, .. }: Layout) -> String {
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
