//! Lays the values that serde_json finds onto a tape.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::limits::{MAX_DEPTH, MAX_VALUES};
use super::syntax::diagnose;
use super::tape::{END, Node, Span, Tape, Token, TokenType};

/// A string that starts and ends as a JSON object or array does.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub string: Node,
    /// The number of containers around it.
    pub depth: usize,
}

/// The parsing of one text: a record, or a string in one.
pub(super) struct Builder<'t> {
    pub tape: &'t mut Tape,
    pub candidates: &'t mut Vec<Candidate>,
    pub text: &'t str,
    /// The start of the text's own [`Span`], to which those of its strings are relative.
    pub start: usize,
    /// The number of containers that are open.
    pub depth: usize,
    /// Set if the tape would pass the limit of values or of depth.
    pub is_over_limit: bool,
}

impl Builder<'_> {
    /// Appends the tokens of the value that the text starts with, and returns that value's length.
    #[inline(always)]
    pub fn build(&mut self) -> serde_json::Result<usize> {
        let mut deserializer = serde_json::Deserializer::from_str(self.text);
        Slot { builder: self, key: Span::default(), sibling: END }.deserialize(&mut deserializer)?;
        Ok(deserializer.into_iter::<IgnoredAny>().byte_offset())
    }

    /// `part` is borrowed from the text.
    #[inline(always)]
    fn borrowed(&self, part: &str) -> Span {
        Span::new(self.start + (part.as_ptr().addr() - self.text.as_ptr().addr()), part.len())
    }

    fn decoded(&mut self, text: &str) -> Span {
        let start = self.tape.decoded.len() | Span::DECODED;
        self.tape.decoded.push_str(text);
        Span::new(start, text.len())
    }

    #[cold]
    fn over_limit<E: Error>(&mut self, cause: &str) -> E {
        self.is_over_limit = true;
        E::custom(cause)
    }
}

#[inline(always)]
pub(super) fn may_hold_json(text: &[u8]) -> bool {
    // The first byte rules out nearly every string. `[` and `{` differ in one bit.
    text.first().is_some_and(|&first| first | 0x20 == b'{' || first <= b' ')
        && matches!(text.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']'])
}

/// Reads a key. It gives `None` for the key with which serde_json announces a number as an object, as it does once any
/// crate in a build has turned on its `arbitrary_precision` feature. That key is not from the text.
struct Key<'b, 't>(&'b mut Builder<'t>);

impl<'de> Visitor<'de> for Key<'_, '_> {
    type Value = Option<Span>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    #[inline(always)]
    fn visit_borrowed_str<E>(self, key: &'de str) -> Result<Self::Value, E> {
        Ok(self.0.text.as_bytes().as_ptr_range().contains(&key.as_ptr()).then(|| self.0.borrowed(key)))
    }

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(Some(self.0.decoded(key)))
    }
}

impl<'de> DeserializeSeed<'de> for Key<'_, '_> {
    type Value = Option<Span>;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_str(self)
    }
}

/// Reads one value onto the tape, and gives its token's index.
struct Slot<'b, 't> {
    builder: &'b mut Builder<'t>,
    key: Span,
    sibling: u32,
}

impl Slot<'_, '_> {
    #[inline(always)]
    fn push<E: Error>(&mut self, of: TokenType, bits: u64) -> Result<u32, E> {
        let index = self.builder.tape.tokens.len();
        if index == MAX_VALUES {
            return Err(self.builder.over_limit(diagnose::TOO_MANY_VALUES));
        }
        self.builder.tape.tokens.push(Token { of, bits, key: self.key, sibling: self.sibling });
        Ok(index as u32)
    }

    #[inline(always)]
    fn push_string<E: Error>(mut self, text: &str, span: Span) -> Result<u32, E> {
        if may_hold_json(text.as_bytes()) {
            let Builder { candidates, tape, depth, .. } = self.builder;
            candidates.push(Candidate { string: Node(tape.tokens.len() as u32), depth: *depth });
        }
        self.push(TokenType::String, span.0)
    }

    /// Containers in strings count too, so serde_json's own limit of depth is not enough.
    #[inline(always)]
    fn open<E: Error>(&mut self, of: TokenType) -> Result<u32, E> {
        self.builder.depth += 1;
        if self.builder.depth > MAX_DEPTH {
            return Err(self.builder.over_limit("recursion limit exceeded"));
        }
        self.push(of, 0)
    }

    #[inline(always)]
    fn token(&mut self, index: u32) -> &mut Token {
        &mut self.builder.tape.tokens[index as usize]
    }

    /// Makes an object that turned out to announce a number that number.
    #[cold]
    fn announced_number<E: Error>(mut self, index: u32, digits: &str) -> Result<u32, E> {
        let number: f64 = digits.parse().map_err(E::custom)?;
        let token = self.token(index);
        token.of = if number.is_finite() { TokenType::Float } else { TokenType::Overflow };
        token.bits = number.to_bits();
        self.builder.depth -= 1;
        Ok(index)
    }
}

impl<'de> DeserializeSeed<'de> for Slot<'_, '_> {
    type Value = u32;

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<u32, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Slot<'_, '_> {
    type Value = u32;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(mut self) -> Result<u32, E> {
        self.push(TokenType::Null, 0)
    }

    fn visit_bool<E: Error>(mut self, value: bool) -> Result<u32, E> {
        self.push(TokenType::Bool, value.into())
    }

    fn visit_i64<E: Error>(mut self, value: i64) -> Result<u32, E> {
        self.push(TokenType::Signed, value as u64)
    }

    fn visit_u64<E: Error>(mut self, value: u64) -> Result<u32, E> {
        self.push(TokenType::Unsigned, value)
    }

    fn visit_f64<E: Error>(mut self, value: f64) -> Result<u32, E> {
        self.push(TokenType::Float, value.to_bits())
    }

    #[inline(always)]
    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<u32, E> {
        let span = self.builder.borrowed(text);
        self.push_string(text, span)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<u32, E> {
        let span = self.builder.decoded(text);
        self.push_string(text, span)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut elements: A) -> Result<u32, A::Error> {
        let array = self.open(TokenType::Array)?;
        let mut last = END;
        while let Some(element) =
            elements.next_element_seed(Slot { builder: self.builder, key: Span::default(), sibling: END })?
        {
            match last {
                END => self.token(array).bits = element.into(),
                _ => self.token(last).sibling = element,
            }
            last = element;
        }
        self.builder.depth -= 1;
        Ok(array)
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<u32, A::Error> {
        let object = self.open(TokenType::Object)?;
        let mut last = END;
        while let Some(key) = members.next_key_seed(Key(self.builder))? {
            let Some(key) = key else { return self.announced_number(object, &members.next_value::<String>()?) };
            last = members.next_value_seed(Slot { builder: self.builder, key, sibling: last })?;
        }
        self.token(object).bits = last.into();
        self.builder.depth -= 1;
        Ok(object)
    }
}
