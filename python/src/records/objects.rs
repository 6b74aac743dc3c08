//! Python objects as JSON.

use half::f16;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple, PyType};

use super::json::{Nulls, Writer, Written, no_json_form};

/// Writes a whole record. A string or bytes is JSON text already.
pub fn write_record(writer: &mut Writer<'_>, record: &Bound<'_, PyAny>) -> Written {
    if let Ok(text) = record.cast::<PyString>() {
        match text.to_str() {
            Ok(text) => writer.raw(text),
            // Python's escape for a lone surrogate is also JSON's.
            Err(_) => write_record(writer, &text.call_method1("encode", ("utf-8", "backslashreplace"))?),
        }
    } else if let Ok(bytes) = record.cast::<PyBytes>() {
        writer.raw(bytes.as_bytes())
    } else if let Ok(bytes) = record.cast_exact::<PyByteArray>() {
        writer.raw(bytes.to_vec())
    } else {
        write_value(writer, record)
    }
}

/// Writes the JSON form of a value.
pub fn write_value(writer: &mut Writer<'_>, value: &Bound<'_, PyAny>) -> Written {
    if let Ok(text) = value.cast_exact::<PyString>() {
        write_string(writer, text)
    } else if value.is_exact_instance_of::<PyInt>() {
        write_integer(writer, value)
    } else if let Ok(float) = value.cast_exact::<PyFloat>() {
        writer.float(float.value())
    } else if let Ok(dict) = value.cast_exact::<PyDict>() {
        writer.object(dict.iter(), |writer, (key, value)| write_member(writer, writer.dict_nulls, &key, &value))
    } else if let Ok(list) = value.cast_exact::<PyList>() {
        writer.array(list.iter(), |writer, element| write_value(writer, &element))
    } else if let Ok(boolean) = value.cast_exact::<PyBool>() {
        writer.boolean(boolean.is_true())
    } else if value.is_none() {
        writer.null()
    } else {
        write_other(writer, value)
    }
}

#[inline]
fn write_member(writer: &mut Writer<'_>, nulls: Nulls, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> Written {
    writer.member(nulls, |writer| write_value(writer, key), |writer| write_value(writer, value))
}

#[inline]
fn write_string(writer: &mut Writer<'_>, text: &Bound<'_, PyString>) -> Written {
    match text.to_str() {
        Ok(text) => writer.string(text),
        // Only a lone surrogate has no UTF-8 form, and the standard library escapes it.
        Err(_) => write_record(writer, &text.py().import("json")?.call_method1("dumps", (text,))?),
    }
}

fn write_integer(writer: &mut Writer<'_>, integer: &Bound<'_, PyAny>) -> Written {
    match integer.extract::<i64>() {
        Ok(small) => writer.integer(small),
        Err(_) => writer.raw(integer.call_method0("__index__")?.str()?.to_str()?),
    }
}

/// NumPy and pandas both spell a missing time `NaT`.
fn write_time(writer: &mut Writer<'_>, text: &Bound<'_, PyString>) -> Written {
    if text == "NaT" { writer.null() } else { write_string(writer, text) }
}

/// Subclasses, and the types that JSON lacks.
#[inline(never)]
fn write_other(writer: &mut Writer<'_>, value: &Bound<'_, PyAny>) -> Written {
    let py = value.py();
    macro_rules! is {
        ($module:literal, $name:literal) => {{
            static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
            value.get_type().is_subclass(TYPE.import(py, $module, $name)?)?
        }};
    }
    if let Ok(text) = value.cast::<PyString>() {
        write_string(writer, text)
    } else if let Ok(float) = value.cast::<PyFloat>() {
        writer.float(float.value())
    } else if is!("numpy", "float32") {
        writer.float(value.extract::<f32>()?)
    } else if is!("numpy", "float16") {
        writer.half_float(f16::from_f32(value.extract()?))
    } else if is!("datetime", "date") || is!("datetime", "time") {
        write_time(writer, &value.call_method0(intern!(py, "isoformat"))?.str()?)
    } else if is!("numpy", "datetime64") {
        // In a coarser unit the text stops at the hour, the month or the year, and would not read as a time.
        let seconds = py.import("numpy")?.call_method1("timedelta64", (0, "s"))?;
        write_time(writer, &value.add(seconds)?.str()?)
    } else if value.is_instance_of::<PyInt>() || (is!("numpy", "integer") && !is!("numpy", "timedelta64")) {
        write_integer(writer, value)
    } else if is!("numpy", "bool_") {
        writer.boolean(value.is_truthy()?)
    } else if is!("decimal", "Decimal") || is!("numpy", "floating") {
        let digits = value.str()?;
        let digits = digits.to_str()?;
        if digits.parse().is_ok_and(f64::is_finite) { writer.raw(digits) } else { writer.null() }
    } else if value.is_exact_instance_of::<PyTuple>() || value.is_instance_of::<PyList>() || is!("numpy", "ndarray") {
        writer.array(value.try_iter()?, |writer, element| write_value(writer, &element?))
    } else if let Ok(mapping) = value.cast::<PyMapping>() {
        writer.object(mapping.items()?.iter(), |writer, item| {
            write_member(writer, writer.dict_nulls, &item.get_item(0)?, &item.get_item(1)?)
        })
    } else if let Some(names) = spark_row_names(value)? {
        let fields = names.try_iter()?.zip(value.try_iter()?);
        writer.object(fields, |writer, (name, value)| write_member(writer, Nulls::Absent, &name?, &value?))
    } else if is!("uuid", "UUID") {
        write_string(writer, &value.str()?)
    } else if value.get_type().name()? == "NAType" {
        writer.null()
    } else {
        Err(no_json_form(value.get_type().fully_qualified_name()?))
    }
}

/// The names of the fields, if the value is a `pyspark.Row` that has them.
fn spark_row_names<'py>(value: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyAny>>> {
    if value.is_instance_of::<PyTuple>() { value.getattr_opt(intern!(value.py(), "__fields__")) } else { Ok(None) }
}
