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
    tape: &'t mut Tape,
    candidates: &'t mut Vec<Candidate>,
    text: &'t str,
    /// What turns an address in the text into the start of a [`Span`].
    address_to_start: usize,
    /// The number of containers that are open.
    depth: usize,
    /// The key and the sibling of the value that comes next.
    key: Span,
    sibling: u32,
    /// Set if the tape would pass the limit of values or of depth.
    pub is_over_limit: bool,
}

impl<'t> Builder<'t> {
    /// `start` is that of the text's own [`Span`], and `depth` the number of containers around it.
    #[inline(always)]
    pub fn new(
        tape: &'t mut Tape,
        candidates: &'t mut Vec<Candidate>,
        text: &'t str,
        start: usize,
        depth: usize,
    ) -> Self {
        let address_to_start = start.wrapping_sub(text.as_ptr().addr());
        Self {
            tape,
            candidates,
            text,
            address_to_start,
            depth,
            key: Span::default(),
            sibling: END,
            is_over_limit: false,
        }
    }

    /// Appends the tokens of the value that the text starts with, and returns that value's length.
    #[inline(always)]
    pub fn build(&mut self) -> serde_json::Result<usize> {
        // Nothing else reads through a reference, so this gets a copy of serde_json's code to itself, which is inlined.
        let mut read = serde_json::de::StrRead::new(self.text);
        let mut deserializer = serde_json::Deserializer::new(&mut read);
        self.deserialize(&mut deserializer)?;
        Ok(deserializer.into_iter::<IgnoredAny>().byte_offset())
    }

    /// `part` is borrowed from the text.
    #[inline(always)]
    fn borrowed(&self, part: &str) -> Span {
        Span::new(part.as_ptr().addr().wrapping_add(self.address_to_start), part.len())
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
    text.first().is_some_and(|&first| first | 0x20 == b'{' || first <= b' ') && is_bracketed(text)
}

#[inline(never)]
fn is_bracketed(text: &[u8]) -> bool {
    matches!(text.trim_ascii(), [b'{', .., b'}'] | [b'[', .., b']'])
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

/// The steps of reading one value onto the tape.
impl Builder<'_> {
    /// The index that the next value's token will have.
    #[inline(always)]
    fn next_index(&self) -> u32 {
        self.tape.tokens.len() as u32
    }

    #[inline(always)]
    fn push<E: Error>(&mut self, of: TokenType, bits: u64) -> Result<(), E> {
        let tokens = &mut self.tape.tokens;
        if tokens.len() == tokens.capacity() || tokens.len() == MAX_VALUES {
            return self.grow_and_push(of, bits);
        }
        tokens.push(Token { of, bits, key: self.key, sibling: self.sibling });
        Ok(())
    }

    /// With this apart, [`Self::push`] calls nothing that it must come back from, and so saves no registers.
    #[cold]
    #[inline(never)]
    fn grow_and_push<E: Error>(&mut self, of: TokenType, bits: u64) -> Result<(), E> {
        if self.tape.tokens.len() == MAX_VALUES {
            return Err(self.over_limit(diagnose::TOO_MANY_VALUES));
        }
        self.tape.tokens.push(Token { of, bits, key: self.key, sibling: self.sibling });
        Ok(())
    }

    #[inline(always)]
    fn push_string<E: Error>(&mut self, text: &str, span: Span) -> Result<(), E> {
        if may_hold_json(text.as_bytes()) {
            self.candidates.push(Candidate { string: Node(self.next_index()), depth: self.depth });
        }
        self.push(TokenType::String, span.0)
    }

    /// Starts a container, and gives its index. Those in strings count too, so serde_json's own limit of depth is not
    /// enough.
    #[inline(always)]
    fn open<E: Error>(&mut self, of: TokenType) -> Result<u32, E> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(self.over_limit("recursion limit exceeded"));
        }
        let index = self.next_index();
        self.push(of, 0).map(|()| index)
    }

    #[inline(always)]
    fn token(&mut self, index: u32) -> &mut Token {
        &mut self.tape.tokens[index as usize]
    }

    /// Makes an object that turned out to announce a number that number.
    #[cold]
    fn announced_number<E: Error>(&mut self, index: u32, digits: &str) -> Result<(), E> {
        let number: f64 = digits.parse().map_err(E::custom)?;
        let token = self.token(index);
        token.of = if number.is_finite() { TokenType::Float } else { TokenType::Overflow };
        token.bits = number.to_bits();
        self.depth -= 1;
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = ();

    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.push(TokenType::Null, 0)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.push(TokenType::Bool, value.into())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.push(TokenType::Signed, value as u64)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.push(TokenType::Unsigned, value)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.push(TokenType::Float, value.to_bits())
    }

    #[inline(always)]
    fn visit_borrowed_str<E: Error>(self, text: &'de str) -> Result<(), E> {
        self.push_string(text, self.borrowed(text))
    }

    #[inline(never)]
    fn visit_str<E: Error>(self, text: &str) -> Result<(), E> {
        let span = self.decoded(text);
        self.push_string(text, span)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<(), A::Error> {
        let array = self.open(TokenType::Array)?;
        let mut last = END;
        loop {
            let element = self.next_index();
            self.key = Span::default();
            self.sibling = END;
            if elements.next_element_seed(&mut *self)?.is_none() {
                break;
            }
            match last {
                END => self.token(array).bits = element.into(),
                _ => self.token(last).sibling = element,
            }
            last = element;
        }
        self.depth -= 1;
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        let object = self.open(TokenType::Object)?;
        let mut last = END;
        while let Some(key) = members.next_key_seed(Key(self))? {
            let Some(key) = key else { return self.announced_number(object, &members.next_value::<String>()?) };
            self.key = key;
            self.sibling = last;
            last = self.next_index();
            members.next_value_seed(&mut *self)?;
        }
        self.token(object).bits = last.into();
        self.depth -= 1;
        Ok(())
    }
}
