//! Text to a [`Record`], through serde_json.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::syntax::diagnose::{self, Fault};
use super::syntax::is_space;
use super::syntax::position::Position;
use super::syntax::repair::Repair;
use super::tape::{END, Kind, Record, Span, Tape, Token};
use super::{MAX_RECORD_BYTES, MAX_VALUES};
use crate::Result;

/// Parses records one at a time, reusing its buffers.
#[derive(Default)]
pub(crate) struct Parser {
    tape: Tape,
    repair: Repair,
    repaired: bool,
}

impl Parser {
    /// Parses text that holds exactly one record.
    pub fn parse<'a>(&'a mut self, bytes: &'a [u8]) -> Result<Record<'a>> {
        let fail = |offset: usize, cause: String| Position::START.after(&bytes[..offset]).error(None, cause);
        let whole = simdutf8::compat::from_utf8(bytes).map_err(|e| fail(e.valid_up_to(), diagnose::NOT_UTF8.into()))?;
        let text = whole.trim_start_matches(is_space);
        let start = whole.len() - text.len();
        let len = self.parse_prefix(text).map_err(|fault| fail(start + fault.offset, fault.cause))?;
        match text[len..].trim_start_matches(is_space) {
            "" => Ok(self.record(&text[..len])),
            rest => Err(fail(whole.len() - rest.len(), diagnose::trailing(text, rest))),
        }
    }

    /// Parses the value that `text` starts with, and returns its length.
    #[inline]
    pub fn parse_prefix(&mut self, text: &str) -> Result<usize, Fault> {
        // Spans hold 31 bits, and nothing past the limit is worth parsing.
        let text = &text[..text.floor_char_boundary(MAX_RECORD_BYTES)];
        self.repaired = false;
        fill(&mut self.tape, text).or_else(|error| self.recover(text, &error))
    }

    #[cold]
    fn recover(&mut self, text: &str, error: &serde_json::Error) -> Result<usize, Fault> {
        let fault = diagnose::fault(text, error);
        let Some(len) = self.repair.mend(text, fault.offset) else { return Err(fault) };
        self.repaired = true;
        match fill(&mut self.tape, &self.repair.parseable) {
            Ok(parsed) => Ok(self.repair.original_offset(parsed).min(len)),
            Err(error) => {
                let fault = diagnose::fault(&self.repair.parseable, &error);
                Err(Fault { offset: self.repair.original_offset(fault.offset), ..fault })
            }
        }
    }

    /// The record last parsed, given its text.
    #[inline]
    pub fn record<'a>(&'a self, text: &'a str) -> Record<'a> {
        let (text, written) = if self.repaired { (&*self.repair.parseable, &*self.repair.valid) } else { (text, text) };
        Record { tape: &self.tape, text, written }
    }
}

fn fill(tape: &mut Tape, text: &str) -> serde_json::Result<usize> {
    tape.tokens.clear();
    tape.decoded.clear();
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let mut builder = Builder { tape, base: text.as_ptr().addr() };
    Seed { builder: &mut builder, key: Span::default(), sibling: END, parent: END }.deserialize(&mut deserializer)?;
    Ok(deserializer.into_iter::<IgnoredAny>().byte_offset())
}

struct Builder<'t> {
    tape: &'t mut Tape,
    /// The address of the text, which turns a borrowed string into an offset.
    base: usize,
}

/// Reads a string as a [`Span`].
impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Span;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    #[inline(always)]
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Span, E> {
        Ok(Span::new(text.as_ptr().addr() - self.base, text.len()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Span, E> {
        let start = self.tape.decoded.len() | Span::DECODED;
        self.tape.decoded.push_str(text);
        Ok(Span::new(start, text.len()))
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Span;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Span, D::Error> {
        deserializer.deserialize_str(self)
    }
}

/// Reads one value onto the tape, and gives its token's index.
struct Seed<'b, 't> {
    builder: &'b mut Builder<'t>,
    key: Span,
    sibling: u32,
    parent: u32,
}

impl Seed<'_, '_> {
    #[inline(always)]
    fn push<E: Error>(&mut self, kind: Kind, bits: u64) -> Result<u32, E> {
        let tokens = &mut self.builder.tape.tokens;
        if tokens.len() == MAX_VALUES {
            return Err(E::custom(diagnose::TOO_MANY_VALUES));
        }
        tokens.push(Token { kind, bits, key: self.key, sibling: self.sibling, parent: self.parent });
        Ok(tokens.len() as u32 - 1)
    }

    #[inline(always)]
    fn token(&mut self, index: u32) -> &mut Token {
        &mut self.builder.tape.tokens[index as usize]
    }
}

impl<'de> DeserializeSeed<'de> for Seed<'_, '_> {
    type Value = u32;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u32, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Seed<'_, '_> {
    type Value = u32;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(mut self) -> Result<u32, E> {
        self.push(Kind::Null, 0)
    }

    fn visit_bool<E: Error>(mut self, value: bool) -> Result<u32, E> {
        self.push(Kind::Bool, value.into())
    }

    fn visit_i64<E: Error>(mut self, value: i64) -> Result<u32, E> {
        self.push(Kind::Signed, value as u64)
    }

    fn visit_u64<E: Error>(mut self, value: u64) -> Result<u32, E> {
        self.push(Kind::Unsigned, value)
    }

    fn visit_f64<E: Error>(mut self, value: f64) -> Result<u32, E> {
        self.push(Kind::Float, value.to_bits())
    }

    fn visit_borrowed_str<E: Error>(mut self, text: &'de str) -> Result<u32, E> {
        let span = self.builder.visit_borrowed_str(text)?;
        self.push(Kind::String, span.0)
    }

    fn visit_str<E: Error>(mut self, text: &str) -> Result<u32, E> {
        let span = self.builder.visit_str(text)?;
        self.push(Kind::String, span.0)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<u32, A::Error> {
        let parent = self.push(Kind::Array, 0)?;
        let mut last = END;
        while let Some(element) =
            elements.next_element_seed(Seed { builder: self.builder, key: Span::default(), sibling: END, parent })?
        {
            match last {
                END => self.token(parent).bits = element.into(),
                _ => self.token(last).sibling = element,
            }
            last = element;
        }
        Ok(parent)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<u32, A::Error> {
        let parent = self.push(Kind::Object, 0)?;
        let mut last = END;
        while let Some(key) = members.next_key_seed(&mut *self.builder)? {
            last = members.next_value_seed(Seed { builder: self.builder, key, sibling: last, parent })?;
        }
        self.token(parent).bits = last.into();
        Ok(parent)
    }
}
