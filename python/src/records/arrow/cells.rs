//! The JSON form of each Arrow type. It is the form of the Python object that holds the same value.
//!
//! The type is looked at once for each array, which gives a closure that writes any of its cells.

use std::collections::HashSet;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef, BooleanArray, OffsetSizeTrait};
use arrow_schema::{DataType, Field, Fields};
use base64::Engine;
use parquet_variant::Variant;
use parquet_variant_json::VariantToJson;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use serde_json::value::RawValue;
use uuid::Uuid;

use super::times;
use crate::records::json::{Nulls, Strings, Writer, Written, fault, no_json_form};

/// Writes the cell at a row that is not null.
type WriteCell = Box<dyn Fn(&mut Writer<'_>, usize) -> Written + Send + Sync>;

/// One array, ready to be written a cell at a time.
pub struct Cells {
    /// Which cells are not null. Absent if none is null.
    valid: Option<BooleanArray>,
    /// Whether the cells are JSON values, which can be `null` without being missing.
    holds_json: bool,
    write: WriteCell,
}

impl Cells {
    pub fn new(field: &Field, array: &ArrayRef, strings: Strings) -> PyResult<Self> {
        let valid = array.logical_nulls().map(|nulls| BooleanArray::new(nulls.into_inner(), None));
        let holds_json = field.extension_type_name() == Some("arrow.json") || is_variant(field);
        Ok(Self { valid, holds_json, write: cell_writer(field, array, strings)? })
    }

    fn is_valid(&self, row: usize) -> bool {
        self.valid.as_ref().is_none_or(|valid| valid.value(row))
    }

    pub fn write(&self, writer: &mut Writer<'_>, row: usize) -> Written {
        if self.is_valid(row) { (self.write)(writer, row) } else { writer.null() }
    }

    /// What a null that is written for this row means in a struct.
    pub fn nulls(&self, row: usize) -> Nulls {
        if self.holds_json && self.is_valid(row) { Nulls::Kept } else { Nulls::Absent }
    }
}

/// Boxes `write` with the array that it reads. Cloning an array shares its data.
fn over<A: Clone + Send + Sync + 'static>(
    array: &A,
    write: impl Fn(&mut Writer<'_>, &A, usize) -> Written + Send + Sync + 'static,
) -> WriteCell {
    let array = array.clone();
    Box::new(move |writer, row| write(writer, &array, row))
}

fn cell_writer(field: &Field, array: &ArrayRef, strings: Strings) -> PyResult<WriteCell> {
    let extension = field.extension_type_name();
    let write_text = match (strings, extension) {
        (Strings::Records, _) => |writer: &mut Writer<'_>, text: &str| writer.raw(text),
        (Strings::Values, Some("arrow.json")) => write_embedded_json,
        (Strings::Values, _) => |writer: &mut Writer<'_>, text: &str| writer.string(text),
    };
    let write_bytes = match (strings, extension) {
        (_, Some("arrow.uuid")) => write_uuid,
        (Strings::Records, _) => |writer: &mut Writer<'_>, bytes: &[u8]| writer.raw(bytes),
        (Strings::Values, _) => write_base64,
    };
    macro_rules! each {
        ($array:expr, $write:expr) => {
            over($array, move |writer, array, row| $write(writer, array.value(row)))
        };
    }
    Ok(match array.data_type() {
        DataType::Boolean => each!(array.as_boolean(), Writer::boolean),
        DataType::Int8 if extension == Some("arrow.bool8") => {
            over(array.as_primitive::<Int8Type>(), |writer, array, row| writer.boolean(array.value(row) != 0))
        }
        DataType::Int8 => each!(array.as_primitive::<Int8Type>(), Writer::integer),
        DataType::Int16 => each!(array.as_primitive::<Int16Type>(), Writer::integer),
        DataType::Int32 => each!(array.as_primitive::<Int32Type>(), Writer::integer),
        DataType::Int64 => each!(array.as_primitive::<Int64Type>(), Writer::integer),
        DataType::UInt8 => each!(array.as_primitive::<UInt8Type>(), Writer::integer),
        DataType::UInt16 => each!(array.as_primitive::<UInt16Type>(), Writer::integer),
        DataType::UInt32 => each!(array.as_primitive::<UInt32Type>(), Writer::integer),
        DataType::UInt64 => each!(array.as_primitive::<UInt64Type>(), Writer::integer),
        DataType::Float16 => each!(array.as_primitive::<Float16Type>(), Writer::half_float),
        DataType::Float32 => each!(array.as_primitive::<Float32Type>(), Writer::float),
        DataType::Float64 => each!(array.as_primitive::<Float64Type>(), Writer::float),
        DataType::Decimal32(..) => decimals::<Decimal32Type>(array),
        DataType::Decimal64(..) => decimals::<Decimal64Type>(array),
        DataType::Decimal128(..) => decimals::<Decimal128Type>(array),
        DataType::Decimal256(..) => decimals::<Decimal256Type>(array),
        DataType::Utf8 => each!(array.as_string::<i32>(), write_text),
        DataType::LargeUtf8 => each!(array.as_string::<i64>(), write_text),
        DataType::Utf8View => each!(array.as_string_view(), write_text),
        DataType::Binary => each!(array.as_binary::<i32>(), write_bytes),
        DataType::LargeBinary => each!(array.as_binary::<i64>(), write_bytes),
        DataType::BinaryView => each!(array.as_binary_view(), write_bytes),
        DataType::FixedSizeBinary(_) => each!(array.as_fixed_size_binary(), write_bytes),
        DataType::List(element) => list::<i32>(element, array)?,
        DataType::LargeList(element) => list::<i64>(element, array)?,
        DataType::ListView(element) => list_view::<i32>(element, array)?,
        DataType::LargeListView(element) => list_view::<i64>(element, array)?,
        DataType::FixedSizeList(element, size) => {
            let size = *size as usize;
            elements(element, array.as_fixed_size_list().values(), move |row| row * size..(row + 1) * size)?
        }
        DataType::Struct(_) if is_variant(field) => variant(array)?,
        DataType::Struct(fields) => structure(fields, array)?,
        DataType::Map(..) => map(array)?,
        DataType::Dictionary(..) => {
            let dictionary = array.as_any_dictionary();
            let values = Cells::new(field, dictionary.values(), strings)?;
            // With no values every cell is null, and there are no keys to ask for.
            let keys = if dictionary.values().is_empty() { Vec::new() } else { dictionary.normalized_keys() };
            Box::new(move |writer, row| values.write(writer, keys[row]))
        }
        DataType::RunEndEncoded(ends, values) => match ends.data_type() {
            DataType::Int16 => runs::<Int16Type>(values, array, strings)?,
            DataType::Int32 => runs::<Int32Type>(values, array, strings)?,
            _ => runs::<Int64Type>(values, array, strings)?,
        },
        other => match times::iso_8601(array) {
            Some(text_at) => Box::new(move |writer, row| {
                writer.string(&text_at(row).ok_or_else(|| fault("the time is out of range"))?)
            }),
            None => {
                let name = other.to_string();
                Box::new(move |_, _| Err(no_json_form(&name)))
            }
        },
    })
}

/// The text is checked first, since `1, "b": 2` would otherwise add a member to the record around it.
fn write_embedded_json(writer: &mut Writer<'_>, text: &str) -> Written {
    let value: &RawValue = serde_json::from_str(text).map_err(|error| fault(format!("invalid JSON: {error}")))?;
    writer.raw(value.get())
}

fn write_uuid(writer: &mut Writer<'_>, bytes: &[u8]) -> Written {
    writer.string(&Uuid::from_slice(bytes).map_err(fault)?.to_string())
}

/// Spark and most databases write binary values in JSON this way.
fn write_base64(writer: &mut Writer<'_>, bytes: &[u8]) -> Written {
    writer.string(&base64::engine::general_purpose::STANDARD.encode(bytes))
}

fn decimals<T: DecimalType>(array: &ArrayRef) -> WriteCell {
    over(array.as_primitive::<T>(), |writer, array, row| writer.raw(array.value_as_string(row)))
}

/// Writes arrays whose elements are the `span` of `values` that belongs to each row.
fn elements(
    element: &Field,
    values: &ArrayRef,
    span: impl Fn(usize) -> Range<usize> + Send + Sync + 'static,
) -> PyResult<WriteCell> {
    let values = Cells::new(element, values, Strings::Values)?;
    Ok(Box::new(move |writer, row| writer.array(span(row), |writer, at| values.write(writer, at))))
}

fn list<O: OffsetSizeTrait>(element: &Field, array: &ArrayRef) -> PyResult<WriteCell> {
    let lists = array.as_list::<O>();
    let offsets = lists.offsets().clone();
    elements(element, lists.values(), move |row| offsets[row].as_usize()..offsets[row + 1].as_usize())
}

fn list_view<O: OffsetSizeTrait>(element: &Field, array: &ArrayRef) -> PyResult<WriteCell> {
    let lists = array.as_list_view::<O>();
    let offsets = lists.offsets().clone();
    let sizes = lists.sizes().clone();
    elements(element, lists.values(), move |row| offsets[row].as_usize()..(offsets[row] + sizes[row]).as_usize())
}

fn runs<R: RunEndIndexType>(values: &Field, array: &ArrayRef, strings: Strings) -> PyResult<WriteCell> {
    let runs = array.as_run::<R>();
    let values = Cells::new(values, runs.values(), strings)?;
    let ends = runs.run_ends().clone();
    Ok(Box::new(move |writer, row| values.write(writer, ends.get_physical_index(row))))
}

fn structure(fields: &Fields, array: &ArrayRef) -> PyResult<WriteCell> {
    let mut names = HashSet::new();
    let mut members = Vec::new();
    for (field, column) in fields.iter().zip(array.as_struct().columns()) {
        if !names.insert(field.name()) {
            return Err(PyValueError::new_err(format!("two columns are named {:?}", field.name())));
        }
        members.push((field.name().clone(), Cells::new(field, column, Strings::Values)?));
    }
    Ok(Box::new(move |writer, row| {
        let keeps_nulls = writer.struct_nulls == Nulls::Kept;
        let present = members.iter().filter(|(_, cells)| keeps_nulls || cells.is_valid(row));
        writer.object(present, |writer, (name, cells)| {
            let nulls = if keeps_nulls { Nulls::Kept } else { cells.nulls(row) };
            writer.member(nulls, |writer| writer.string(name), |writer| cells.write(writer, row))
        })
    }))
}

fn map(array: &ArrayRef) -> PyResult<WriteCell> {
    let maps = array.as_map();
    let (key_field, value_field) = maps.entries_fields();
    let keys = Cells::new(key_field, maps.keys(), Strings::Values)?;
    let values = Cells::new(value_field, maps.values(), Strings::Values)?;
    Ok(over(maps.offsets(), move |writer, offsets, row| {
        writer.object(offsets[row] as usize..offsets[row + 1] as usize, |writer, at| {
            writer.member(Nulls::Kept, |writer| keys.write(writer, at), |writer| values.write(writer, at))
        })
    }))
}

/// Whether this is how Spark sends a variant: a struct of two binary fields, one of which is marked.
fn is_variant(field: &Field) -> bool {
    let is_marked = |child: &Field| child.metadata().get("variant").is_some_and(|mark| mark == "true");
    matches!(field.data_type(), DataType::Struct(children) if children.iter().any(|child| is_marked(child)))
}

fn variant(array: &ArrayRef) -> PyResult<WriteCell> {
    let part = |name: &str| {
        let bytes = array.as_struct().column_by_name(name).and_then(|column| column.as_binary_opt::<i32>());
        bytes.cloned().ok_or_else(|| PyValueError::new_err(format!("a variant column lacks its binary {name}")))
    };
    let metadata = part("metadata")?;
    let value = part("value")?;
    Ok(Box::new(move |writer, row| {
        let variant = Variant::try_new(metadata.value(row), value.value(row)).map_err(fault)?;
        variant.to_json(&mut *writer.out).map_err(fault)
    }))
}
