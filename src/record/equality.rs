//! The one equality of JSON values, for groups, labels and filters.
//!
//! Two values are equal if they are one value spelled in two ways: `12` and `12.0`, members in another order, or a
//! string in another Unicode normal form. `12` and `"12"` differ.

use std::collections::BTreeMap;

use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::path::normal_key;
use super::tape::{Node, Record};
use super::value::{Number, Value};

/// A 128-bit hash of a value, which is the same exactly when the values are equal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ValueKey([u64; 2]);

/// Keeps the hashes of different types apart.
#[derive(Clone, Copy)]
enum Type {
    Literal,
    Integer,
    Float,
    Digits,
    String,
    Array,
    Object,
}

impl ValueKey {
    fn new(of: Type, bytes: &[u8]) -> Self {
        Self(bytemuck::cast(xxh3_128_with_seed(bytes, of as u64)))
    }

    /// The key of a string.
    pub fn of_string(text: &str) -> Self {
        Self::new(Type::String, normal_key(text).as_bytes())
    }

    /// The key of an array that holds values with these keys.
    pub fn of_list(keys: impl IntoIterator<Item = Self>) -> Self {
        Self::of_keys(Type::Array, keys)
    }

    fn of_keys(of: Type, keys: impl IntoIterator<Item = Self>) -> Self {
        let words: Vec<u64> = keys.into_iter().flat_map(|key| key.0).collect();
        Self::new(of, bytemuck::cast_slice(&words))
    }
}

impl Record<'_> {
    /// The key of one of the record's values.
    pub fn value_key(&self, node: Node) -> ValueKey {
        match self.value(node) {
            Value::Null => ValueKey::new(Type::Literal, b"null"),
            Value::Bool(value) => ValueKey::new(Type::Literal, &[value.into()]),
            Value::Number(Number::Integer(n)) if n > i64::MIN.into() => ValueKey::new(Type::Integer, &n.to_le_bytes()),
            Value::Number(Number::Float(x)) if x.abs() < 1e15 => ValueKey::new(Type::Float, &x.to_le_bytes()),
            // A long id has digits that no float can hold, and they still count.
            Value::Number(_) => ValueKey::new(Type::Digits, self.written(node).as_bytes()),
            Value::String(text) => ValueKey::of_string(text),
            Value::Array { .. } => ValueKey::of_list(self.children(node).map(|element| self.value_key(element))),
            Value::Object { .. } => {
                let mut members = BTreeMap::new();
                // Members come last first, and of duplicate keys the last wins.
                for member in self.children(node) {
                    members.entry(ValueKey::of_string(self.key(member))).or_insert_with(|| self.value_key(member));
                }
                ValueKey::of_keys(Type::Object, members.into_iter().flat_map(|(key, value)| [key, value]))
            }
        }
    }
}
