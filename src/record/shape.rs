//! Recognises containers that only stand for something simpler: a database's type wrapper, or a name and its value.
//!
//! The tests take `is_present`, which is false for an excluded member. A shape is judged as if such members were not
//! there, since otherwise a vector would show whether they were.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::tape::{Node, Record, TokenType};
use super::value::Value;

/// Which shapes are seen through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shapes {
    /// A string that is wholly a JSON object or array is that object or array.
    pub json_in_strings: bool,
    /// MongoDB's and DynamoDB's type wrappers are their values.
    pub wrappers: bool,
    /// An array of name and value pairs is an object.
    pub pairs: bool,
}

impl Shapes {
    pub const ALL: Self = Self { json_in_strings: true, wrappers: true, pairs: true };
}

/// What a wrapper says of the value in it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Wrapped {
    /// Nothing that the value does not show.
    AsItIs,
    /// It is an object of attributes, and so no wrapper itself, whatever they are called.
    Attributes,
    /// Its strings are numbers.
    Number,
    /// Its number is milliseconds since 1970.
    Date,
    /// It stands for `null`.
    Null,
}

/// The one member of a type wrapper.
#[derive(Clone, Copy)]
pub(crate) struct Wrapper {
    pub content: Node,
    pub wrapped: Wrapped,
}

/// The two members of a pair such as `{"key": "env", "value": "prod"}`.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    pub name: Node,
    pub value: Node,
}

impl<'a> Record<'a> {
    /// What `object` wraps, if it is a type wrapper.
    #[inline(always)]
    pub fn wrapper(&self, object: Node, is_present: impl Fn(Node) -> bool) -> Option<Wrapper> {
        let [content] = self.exactly(object, is_present)?;
        let wrapped = self.wrapped(content)?;
        // DynamoDB's M and L are also sizes, so what they hold must be wrapped in turn.
        let holds_wrappers = || self.children(content).all(|inner| self.is_wrapped_once(inner));
        (!matches!(self.key_bytes(content), b"M" | b"L") || holds_wrappers()).then_some(Wrapper { content, wrapped })
    }

    fn is_wrapped_once(&self, node: Node) -> bool {
        self.exactly(node, |_| true).is_some_and(|[content]| self.wrapped(content).is_some())
    }

    /// The children of `node` that are present, if there are just `N`.
    #[inline(always)]
    fn exactly<const N: usize>(&self, node: Node, is_present: impl Fn(Node) -> bool) -> Option<[Node; N]> {
        let mut found = [node; N];
        let mut count = 0;
        for child in self.children(node) {
            if is_present(child) {
                *found.get_mut(count)? = child;
                count += 1;
            }
        }
        (count == N).then_some(found)
    }

    /// What a member's key would say of it, if that member were alone in its object.
    #[inline(always)]
    fn wrapped(&self, member: Node) -> Option<Wrapped> {
        use TokenType::{Array, Bool, Float, Object, Signed, String, Unsigned};
        Some(match (self.key_bytes(member), self.type_of(member)) {
            (b"$date", String | Signed | Unsigned | Float | Object) => Wrapped::Date,
            (b"$numberInt" | b"$numberLong" | b"$numberDouble" | b"$numberDecimal" | b"N", String) => Wrapped::Number,
            (b"NS", Array) => Wrapped::Number,
            (b"$oid" | b"$uuid" | b"$symbol" | b"$code" | b"S" | b"B", String) => Wrapped::AsItIs,
            (b"BOOL", Bool) | (b"L" | b"SS" | b"BS", Array) => Wrapped::AsItIs,
            (b"M", Object) => Wrapped::Attributes,
            (b"NULL" | b"$undefined", Bool) => Wrapped::Null,
            _ => return None,
        })
    }

    /// The name and value of `node`, if it is an object of just those two. Their keys are `key` or `name`, and `value`
    /// or `values`, in any case and after any one prefix, as in `ParameterKey` and `ParameterValue`.
    #[inline(always)]
    pub fn pair(&self, node: Node, is_present: impl Fn(Node) -> bool) -> Option<Pair> {
        if self.type_of(node) != TokenType::Object {
            return None;
        }
        let [last, first] = self.exactly(node, is_present)?;
        [Pair { name: first, value: last }, Pair { name: last, value: first }].into_iter().find(|pair| {
            let prefix = prefix_before(self.key_bytes(pair.value), ["value", "values"]);
            prefix.is_some()
                && prefix == prefix_before(self.key_bytes(pair.name), ["key", "name"])
                && self.type_of(pair.name) == TokenType::String
        })
    }

    /// The key that a value gives to the element that it names: a string itself, or a number's shortest decimal.
    pub fn name_of(&self, node: Node) -> Option<Cow<'a, str>> {
        match self.value(node) {
            Value::String(text) => Some(text.into()),
            Value::Number(number) => Some(number.to_string().into()),
            Value::Bool(value) => Some(value.to_string().into()),
            Value::Object { .. } => self.name_of(self.wrapper(node, |_| true)?.content),
            Value::Null | Value::Array { .. } => None,
        }
    }
}

/// What comes before one of `endings`, in any case, at the end of `key`.
#[inline(always)]
fn prefix_before<'k>(key: &'k [u8], endings: [&str; 2]) -> Option<&'k [u8]> {
    endings.into_iter().find_map(|ending| {
        let (prefix, end) = key.split_at(key.len().checked_sub(ending.len())?);
        end.eq_ignore_ascii_case(ending.as_bytes()).then_some(prefix)
    })
}
