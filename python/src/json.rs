//! Python objects to JSON text, which is all that the library reads.

use jsonvec::input::{MAX_DEPTH, MAX_RECORD_BYTES};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyByteArray, PyBytes, PyDict, PyFloat, PyInt, PyList, PyMapping, PyString, PyTuple, PyType};

use crate::errors::bad_record;

/// Of a longer path, a message shows only this many steps.
const STEPS_SHOWN: usize = 12;

/// Why a value has no JSON form.
enum Fault {
    /// The cause, and the steps that lead to the value, innermost first.
    Value(String, Vec<String>),
    Python(PyErr),
}

type Written = Result<(), Box<Fault>>;

impl From<PyErr> for Box<Fault> {
    #[cold]
    fn from(error: PyErr) -> Self {
        let is_about_value = Python::attach(|py| error.is_instance_of::<PyException>(py));
        if is_about_value { fault(error.to_string()) } else { Box::new(Fault::Python(error)) }
    }
}

#[cold]
fn fault(cause: String) -> Box<Fault> {
    Box::new(Fault::Value(cause, Vec::new()))
}

impl Fault {
    #[cold]
    fn under(mut self: Box<Self>, step: String) -> Box<Self> {
        if let Self::Value(_, steps) = &mut *self {
            steps.push(step);
        }
        self
    }

    fn into_error(self, index: usize) -> PyErr {
        match self {
            Self::Python(error) => error,
            Self::Value(cause, steps) => {
                let path: String = steps.iter().rev().take(STEPS_SHOWN).map(String::as_str).collect();
                let root = if path.starts_with('.') { "" } else { "." };
                let more = if steps.len() > STEPS_SHOWN { "…" } else { "" };
                bad_record(index, format!("at {root}{path}{more}: {cause}"))
            }
        }
    }
}

/// Appends record number `index`. A string or bytes is JSON text already.
pub fn write_record(record: &Bound<'_, PyAny>, index: usize, out: &mut Vec<u8>) -> PyResult<()> {
    if let Ok(text) = record.cast::<PyString>() {
        match text.to_str() {
            Ok(text) => out.extend_from_slice(text.as_bytes()),
            // Python's escape for a lone surrogate is also JSON's.
            Err(_) => write_record(&text.call_method1("encode", ("utf-8", "backslashreplace"))?, index, out)?,
        }
    } else if let Ok(bytes) = record.cast::<PyBytes>() {
        out.extend_from_slice(bytes.as_bytes());
    } else if let Ok(bytes) = record.cast_exact::<PyByteArray>() {
        out.append(&mut bytes.to_vec());
    } else {
        write_value(record, index, out)?;
    }
    Ok(())
}

/// Appends the JSON form of a value that belongs to record number `index`.
pub fn write_value(value: &Bound<'_, PyAny>, index: usize, out: &mut Vec<u8>) -> PyResult<()> {
    Writer { limit: out.len() + MAX_RECORD_BYTES, out, depth: 0 }.value(value).map_err(|fault| fault.into_error(index))
}

struct Writer<'a> {
    out: &'a mut Vec<u8>,
    /// A small object that holds one list many times over can have an enormous JSON form.
    limit: usize,
    depth: usize,
}

impl Writer<'_> {
    fn raw(&mut self, text: &str) -> Written {
        self.out.extend_from_slice(text.as_bytes());
        Ok(())
    }

    fn value(&mut self, value: &Bound<'_, PyAny>) -> Written {
        if let Ok(text) = value.cast_exact::<PyString>() {
            self.string(text)
        } else if let Ok(integer) = value.cast_exact::<PyInt>() {
            self.integer(integer)
        } else if let Ok(float) = value.cast_exact::<PyFloat>() {
            self.float(float.value())
        } else if let Ok(dict) = value.cast_exact::<PyDict>() {
            self.container(b"{}", dict.iter(), |writer, _, (key, value)| writer.member(&key, &value))
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.container(b"[]", list.iter(), |writer, at, element| writer.element(at, &element))
        } else if let Ok(boolean) = value.cast_exact::<PyBool>() {
            self.raw(if boolean.is_true() { "true" } else { "false" })
        } else if value.is_none() {
            self.raw("null")
        } else {
            self.other(value)
        }
    }

    fn string(&mut self, text: &Bound<'_, PyString>) -> Written {
        let Ok(text) = text.to_str() else {
            // Only a lone surrogate has no UTF-8 form, and the standard library escapes it.
            return self.raw(text.py().import("json")?.call_method1("dumps", (text,))?.str()?.to_str()?);
        };
        // With no early exit, this test runs on whole vectors of bytes.
        if text.bytes().fold(false, |any, byte| any | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
            return serde_json::to_writer(&mut *self.out, text).map_err(|error| fault(error.to_string()));
        }
        self.out.push(b'"');
        self.out.extend_from_slice(text.as_bytes());
        self.raw("\"")
    }

    fn integer(&mut self, integer: &Bound<'_, PyAny>) -> Written {
        match integer.extract::<i64>() {
            Ok(small) => self.raw(itoa::Buffer::new().format(small)),
            Err(_) => self.raw(integer.call_method0("__index__")?.str()?.to_str()?),
        }
    }

    fn float(&mut self, float: f64) -> Written {
        if float.is_finite() { self.raw(zmij::Buffer::new().format_finite(float)) } else { self.raw("null") }
    }

    fn container<T>(
        &mut self,
        [open, close]: &[u8; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, usize, T) -> Written,
    ) -> Written {
        if self.depth == MAX_DEPTH {
            return Err(fault(format!("the record nests deeper than {MAX_DEPTH} levels, or contains itself")));
        }
        self.depth += 1;
        self.out.push(*open);
        for (at, item) in items.enumerate() {
            if at > 0 {
                self.out.push(b',');
            }
            write(self, at, item)?;
            if self.out.len() > self.limit {
                return Err(fault(format!("the record is larger than {} MiB as JSON", MAX_RECORD_BYTES >> 20)));
            }
        }
        self.out.push(*close);
        self.depth -= 1;
        Ok(())
    }

    fn element(&mut self, at: usize, element: &Bound<'_, PyAny>) -> Written {
        self.value(element).map_err(|fault| fault.under(format!("[{at}]")))
    }

    fn member(&mut self, key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> Written {
        let start = self.out.len();
        self.value(key)?;
        match self.out[start] {
            b'"' => {}
            b'[' | b'{' => return Err(fault(format!("a key of type {} has no JSON form", type_name(key)?))),
            _ => {
                self.out.insert(start, b'"');
                self.out.push(b'"');
            }
        }
        let end = self.out.len();
        self.out.push(b':');
        self.value(value).map_err(|fault| {
            let bare = &self.out[start + 1..end - 1];
            let is_plain = !bare.is_empty() && bare.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
            fault.under(format!(".{}", String::from_utf8_lossy(if is_plain { bare } else { &self.out[start..end] })))
        })
    }

    /// Subclasses, and the types that JSON lacks.
    #[inline(never)]
    fn other(&mut self, value: &Bound<'_, PyAny>) -> Written {
        let py = value.py();
        macro_rules! is {
            ($module:literal, $name:literal) => {{
                static TYPE: PyOnceLock<Py<PyType>> = PyOnceLock::new();
                value.is_instance(TYPE.import(py, $module, $name)?)?
            }};
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.string(text)
        } else if let Ok(float) = value.cast::<PyFloat>() {
            self.float(float.value())
        } else if is!("datetime", "date") || is!("datetime", "time") {
            self.time(value.call_method0("isoformat")?.str()?)
        } else if is!("numpy", "datetime64") {
            // In a coarser unit the text stops at the hour, the month or the year, and would not read as a time.
            let seconds = py.import("numpy")?.call_method1("timedelta64", (0, "s"))?;
            self.time(value.add(seconds)?.str()?)
        } else if value.is_instance_of::<PyInt>() || (is!("numpy", "integer") && !is!("numpy", "timedelta64")) {
            self.integer(value)
        } else if is!("numpy", "bool_") {
            self.raw(if value.is_truthy()? { "true" } else { "false" })
        } else if is!("decimal", "Decimal") || is!("numpy", "floating") {
            // These print their own digits, where a float32 widened to a double would gain some.
            let text = value.str()?;
            let text = text.to_str()?;
            self.raw(if text.parse().is_ok_and(f64::is_finite) { text } else { "null" })
        } else if value.is_exact_instance_of::<PyTuple>() || value.is_instance_of::<PyList>() || is!("numpy", "ndarray")
        {
            self.container(b"[]", value.try_iter()?, |writer, at, element| writer.element(at, &element?))
        } else if let Ok(mapping) = value.cast::<PyMapping>() {
            self.container(b"{}", mapping.items()?.iter(), |writer, _, item| {
                writer.member(&item.get_item(0)?, &item.get_item(1)?)
            })
        } else if value.get_type().name()? == "NAType" {
            self.raw("null")
        } else {
            Err(fault(format!("a value of type {} has no JSON form", type_name(value)?)))
        }
    }

    /// NumPy and pandas both spell a missing time `NaT`.
    fn time(&mut self, text: Bound<'_, PyString>) -> Written {
        if text == "NaT" { self.raw("null") } else { self.string(&text) }
    }
}

fn type_name(value: &Bound<'_, PyAny>) -> PyResult<String> {
    Ok(value.get_type().fully_qualified_name()?.to_string())
}
