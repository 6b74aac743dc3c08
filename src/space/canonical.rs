//! The canonical form of a space, from which its fingerprint is taken.
//!
//! It is written here, so that no library's choice of spelling can change a fingerprint. The form is JSON with no white
//! space, and with members in the order of their declaration. A string escapes only `"`, `\` and control characters:
//! by their short escapes if they have any, and otherwise as `\u00xx`. A float has the shortest digits that read back,
//! as the pinned `zmij` writes them. What is absent or not finite is `null`.

use std::fmt::{self, Write};

use serde::ser::{self, Impossible, Serialize};

/// A value that has no canonical form. No part of a space is one.
#[derive(Debug)]
pub(super) struct Unsupported(String);

impl fmt::Display for Unsupported {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Unsupported {}

impl ser::Error for Unsupported {
    fn custom<T: fmt::Display>(cause: T) -> Self {
        Self(cause.to_string())
    }
}

type Written<T = ()> = Result<T, Unsupported>;

pub(super) fn canonical_form(value: &impl Serialize) -> Written<String> {
    let mut form = Form(String::new());
    value.serialize(&mut form)?;
    Ok(form.0)
}

struct Form(String);

impl Form {
    fn plain(&mut self, text: impl fmt::Display) -> Written {
        write!(self.0, "{text}").map_err(ser::Error::custom)
    }

    /// Starts an element or a member.
    fn separate(&mut self) {
        if !self.0.ends_with(['[', '{']) {
            self.0.push(',');
        }
    }
}

/// Writes values that are their own `Display`.
macro_rules! plain_values {
    ($($method:ident: $type:ty),+) => {$(
        fn $method(self, value: $type) -> Written {
            self.plain(value)
        }
    )+};
}

impl ser::Serializer for &mut Form {
    type Ok = ();
    type Error = Unsupported;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;
    type SerializeTupleStruct = Impossible<(), Unsupported>;
    type SerializeTupleVariant = Impossible<(), Unsupported>;

    plain_values!(serialize_bool: bool, serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64);
    plain_values!(serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64);

    fn serialize_f32(self, value: f32) -> Written {
        self.serialize_f64(value.into())
    }

    fn serialize_f64(self, value: f64) -> Written {
        if value.is_finite() { self.plain(zmij::Buffer::new().format_finite(value)) } else { self.plain("null") }
    }

    fn serialize_char(self, value: char) -> Written {
        self.collect_str(&value)
    }

    fn serialize_str(self, text: &str) -> Written {
        let needs_escape = |byte: u8| byte < b' ' || byte == b'"' || byte == b'\\';
        self.0.push('"');
        let mut rest = text;
        while let Some(at) = rest.bytes().position(needs_escape) {
            self.0.push_str(&rest[..at]);
            let byte = rest.as_bytes()[at];
            match b"\"\\\x08\x0c\n\r\t".iter().position(|&short| short == byte) {
                Some(short) => self.plain(format_args!("\\{}", &"\"\\bfnrt"[short..=short]))?,
                None => self.plain(format_args!("\\u{byte:04x}"))?,
            }
            rest = &rest[at + 1..];
        }
        self.plain(format_args!("{rest}\""))
    }

    fn serialize_bytes(self, bytes: &[u8]) -> Written {
        self.collect_seq(bytes)
    }

    fn serialize_none(self) -> Written {
        self.plain("null")
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Written {
        self.serialize_none()
    }

    fn serialize_unit_struct(self, _: &str) -> Written {
        self.serialize_none()
    }

    fn serialize_unit_variant(self, _: &str, _: u32, variant: &str) -> Written {
        self.serialize_str(variant)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &str, value: &T) -> Written {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(self, _: &str, _: u32, variant: &str, value: &T) -> Written {
        self.collect_map([(variant, value)])
    }

    fn serialize_seq(self, _: Option<usize>) -> Written<Self> {
        self.0.push('[');
        Ok(self)
    }

    fn serialize_tuple(self, _: usize) -> Written<Self> {
        self.serialize_seq(None)
    }

    fn serialize_map(self, _: Option<usize>) -> Written<Self> {
        self.0.push('{');
        Ok(self)
    }

    fn serialize_struct(self, _: &str, _: usize) -> Written<Self> {
        self.serialize_map(None)
    }

    fn serialize_struct_variant(self, _: &str, _: u32, variant: &str, _: usize) -> Written<Self> {
        self.0.push('{');
        self.serialize_str(variant)?;
        self.0.push_str(":{");
        Ok(self)
    }

    fn serialize_tuple_struct(self, name: &str, _: usize) -> Written<Self::SerializeTupleStruct> {
        Err(Unsupported(format!("{name} has fields without names")))
    }

    fn serialize_tuple_variant(self, name: &str, _: u32, _: &str, _: usize) -> Written<Self::SerializeTupleVariant> {
        Err(Unsupported(format!("{name} has fields without names")))
    }
}

impl ser::SerializeSeq for &mut Form {
    type Ok = ();
    type Error = Unsupported;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Written {
        self.separate();
        element.serialize(&mut **self)
    }

    fn end(self) -> Written {
        self.plain(']')
    }
}

impl ser::SerializeTuple for &mut Form {
    type Ok = ();
    type Error = Unsupported;

    fn serialize_element<T: Serialize + ?Sized>(&mut self, element: &T) -> Written {
        ser::SerializeSeq::serialize_element(self, element)
    }

    fn end(self) -> Written {
        ser::SerializeSeq::end(self)
    }
}

impl ser::SerializeMap for &mut Form {
    type Ok = ();
    type Error = Unsupported;

    /// A key that is a number is quoted.
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Written {
        self.separate();
        let key = canonical_form(&key)?;
        let quote = if key.starts_with('"') { "" } else { "\"" };
        self.plain(format_args!("{quote}{key}{quote}:"))
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Written {
        value.serialize(&mut **self)
    }

    fn end(self) -> Written {
        self.plain('}')
    }
}

/// Writes the fields of a struct as members, and then `$end`.
macro_rules! named_fields {
    ($trait:ident, $end:literal) => {
        impl ser::$trait for &mut Form {
            type Ok = ();
            type Error = Unsupported;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Written {
                ser::SerializeMap::serialize_entry(self, name, value)
            }

            fn end(self) -> Written {
                self.plain($end)
            }
        }
    };
}
named_fields!(SerializeStruct, "}");
named_fields!(SerializeStructVariant, "}}");
