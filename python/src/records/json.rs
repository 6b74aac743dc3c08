//! Writes one record as JSON text, which is all that the library reads.
//!
//! Python objects and Arrow arrays both go through this writer, so equal values get equal text.

use half::f16;
use jsonvec::input::{MAX_DEPTH, MAX_RECORD_BYTES};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

use crate::errors::bad_record;

/// Of a longer path, a message shows only this many steps.
const STEPS_SHOWN: usize = 12;

/// Why a value was not written.
pub enum Fault {
    /// It has no JSON form.
    Value {
        cause: String,
        /// The steps that lead to it, innermost first.
        steps: Vec<String>,
    },
    /// Python raised something that is not about the value, such as `KeyboardInterrupt`.
    Python(PyErr),
}

/// The fault is boxed to keep the result of every small write in a register.
pub type Written = Result<(), Box<Fault>>;

#[cold]
pub fn fault(cause: impl ToString) -> Box<Fault> {
    Box::new(Fault::Value { cause: cause.to_string(), steps: Vec::new() })
}

#[cold]
pub fn no_json_form(type_name: impl std::fmt::Display) -> Box<Fault> {
    fault(format!("a value of type {type_name} has no JSON form"))
}

impl From<PyErr> for Box<Fault> {
    #[cold]
    fn from(error: PyErr) -> Self {
        let is_about_value = Python::attach(|py| error.is_instance_of::<PyException>(py));
        if is_about_value { fault(error) } else { Box::new(Fault::Python(error)) }
    }
}

impl Fault {
    #[cold]
    fn under(mut self: Box<Self>, step: String) -> Box<Self> {
        if let Self::Value { steps, .. } = &mut *self {
            steps.push(step);
        }
        self
    }

    /// The exception for this fault in record number `index`.
    pub fn into_error(self, index: usize) -> PyErr {
        match self {
            Self::Python(error) => error,
            Self::Value { cause, steps } => {
                let path: String = steps.iter().rev().take(STEPS_SHOWN).map(String::as_str).collect();
                let root = if path.starts_with('.') { "" } else { "." };
                let more = if steps.len() > STEPS_SHOWN { "…" } else { "" };
                bad_record(index, format!("at {root}{path}{more}: {cause}"))
            }
        }
    }
}

/// What becomes of an object's member whose value is null.
#[derive(Clone, Copy, PartialEq)]
pub enum Nulls {
    /// A dict or a map has the key only because the data had it.
    Kept,
    /// Each row of a table has every column, so null is how it says that a key is absent.
    Absent,
}

/// What the strings of a column are.
#[derive(Clone, Copy, PartialEq)]
pub enum Strings {
    /// Strings, as in a table's column or a list of labels.
    Values,
    /// The JSON text of whole records, which the library checks.
    Records,
}

/// Appends one record to a buffer.
pub struct Writer<'a> {
    pub out: &'a mut Vec<u8>,
    /// What `None` means in a dict. In a data frame it is absent, since pandas holds a struct as a dict.
    pub dict_nulls: Nulls,
    /// What a null field means in an Arrow struct.
    pub struct_nulls: Nulls,
    /// A small object that holds one list many times over can have an enormous JSON form.
    limit: usize,
    depth: usize,
}

impl<'a> Writer<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self {
            limit: out.len() + MAX_RECORD_BYTES,
            out,
            dict_nulls: Nulls::Kept,
            struct_nulls: Nulls::Absent,
            depth: 0,
        }
    }

    /// Writes text that is JSON already.
    #[inline]
    pub fn raw(&mut self, text: impl AsRef<[u8]>) -> Written {
        self.out.extend_from_slice(text.as_ref());
        Ok(())
    }

    pub fn null(&mut self) -> Written {
        self.raw("null")
    }

    pub fn boolean(&mut self, value: bool) -> Written {
        self.raw(if value { "true" } else { "false" })
    }

    pub fn integer(&mut self, value: impl itoa::Integer) -> Written {
        self.raw(itoa::Buffer::new().format(value))
    }

    /// Writes the fewest digits that give the float back at its own width. Widening it first would invent digits.
    pub fn float(&mut self, value: impl zmij::Float + Into<f64> + Copy) -> Written {
        if value.into().is_finite() { self.raw(zmij::Buffer::new().format_finite(value)) } else { self.null() }
    }

    /// The same for a 16-bit float, which needs at most five digits.
    pub fn half_float(&mut self, value: f16) -> Written {
        let wide = value.to_f64();
        let rounded = (0..5).filter_map(|decimals| format!("{wide:.decimals$e}").parse().ok());
        let mut exact = rounded.filter(|&short| f16::from_f64(short) == value);
        self.float(exact.next().unwrap_or(wide))
    }

    #[inline]
    pub fn string(&mut self, text: &str) -> Written {
        // With no early exit, this test runs on whole vectors of bytes.
        if text.bytes().fold(false, |any, byte| any | (byte < b' ') | (byte == b'"') | (byte == b'\\')) {
            return serde_json::to_writer(&mut *self.out, text).map_err(fault);
        }
        self.out.push(b'"');
        self.out.extend_from_slice(text.as_bytes());
        self.out.push(b'"');
        Ok(())
    }

    /// Writes an array, with `write` for each of its elements.
    pub fn array<T>(&mut self, items: impl Iterator<Item = T>, write: impl Fn(&mut Self, T) -> Written) -> Written {
        self.container(*b"[]", items.enumerate(), |writer, (at, item)| {
            if at > 0 {
                writer.out.push(b',');
            }
            write(writer, item).map_err(|fault| fault.under(format!("[{at}]")))
        })
    }

    /// Writes an object. For each item, `write` calls [`Self::member`].
    pub fn object<T>(&mut self, items: impl Iterator<Item = T>, write: impl Fn(&mut Self, T) -> Written) -> Written {
        self.container(*b"{}", items, write)
    }

    fn container<T>(
        &mut self,
        [open, close]: [u8; 2],
        items: impl Iterator<Item = T>,
        write: impl Fn(&mut Self, T) -> Written,
    ) -> Written {
        if self.depth == MAX_DEPTH {
            return Err(fault(format!("the record nests deeper than {MAX_DEPTH} levels, or contains itself")));
        }
        self.depth += 1;
        self.out.push(open);
        for item in items {
            write(self, item)?;
            if self.out.len() > self.limit {
                return Err(fault(format!("the record is larger than {} MiB as JSON", MAX_RECORD_BYTES >> 20)));
            }
        }
        self.out.push(close);
        self.depth -= 1;
        Ok(())
    }

    /// Writes one member of an object. A key that is a number, a boolean or null becomes its JSON text.
    #[inline]
    pub fn member(
        &mut self,
        nulls: Nulls,
        write_key: impl FnOnce(&mut Self) -> Written,
        write_value: impl FnOnce(&mut Self) -> Written,
    ) -> Written {
        let member_start = self.out.len();
        if self.out.last() != Some(&b'{') {
            self.out.push(b',');
        }
        let key_start = self.out.len();
        write_key(self)?;
        if self.out.get(key_start) != Some(&b'"') {
            self.quote_key(key_start)?;
        }
        let key_end = self.out.len();
        self.out.push(b':');
        write_value(self).map_err(|fault| fault.under(key_step(&self.out[key_start..key_end])))?;
        if nulls == Nulls::Absent && self.out[key_end..] == *b":null" {
            self.out.truncate(member_start);
        }
        Ok(())
    }

    #[cold]
    fn quote_key(&mut self, start: usize) -> Written {
        if let Some(b'[' | b'{') = self.out.get(start) {
            return Err(fault("a key that is an array or an object has no JSON form"));
        }
        self.out.insert(start, b'"');
        self.raw("\"")
    }
}

/// A key, given with its quotes, as a step of a path.
#[cold]
fn key_step(quoted: &[u8]) -> String {
    let bare = &quoted[1..quoted.len() - 1];
    let is_plain = !bare.is_empty() && bare.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    format!(".{}", String::from_utf8_lossy(if is_plain { bare } else { quoted }))
}
