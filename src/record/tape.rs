//! A parsed record: a flat list of tokens that borrow from the text, so that parsing allocates nothing.
//!
//! Tokens are in the order in which their values start. A string that holds JSON is parsed too, and its tokens follow
//! those of the record as a [`Document`] of their own.

use std::cell::OnceCell;
use std::ops::Range;

use super::head::Head;
use super::value::{Number, Value};

/// Token 0 is the record itself and nobody's child or sibling, so it also ends a list.
pub(super) const END: u32 = 0;

/// Some text: a range of the record's own or, with [`Span::DECODED`] set, of the strings whose escapes were decoded.
/// The start is in the low half, and the length in the high half.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(pub u64);

impl Span {
    pub const DECODED: usize = 1 << 31;

    /// `start` includes the [`Self::DECODED`] bit.
    #[inline(always)]
    pub fn new(start: usize, len: usize) -> Self {
        Self(start as u64 | (len as u64) << 32)
    }

    #[inline(always)]
    pub fn start(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    pub fn is_decoded(self) -> bool {
        self.start() & Self::DECODED != 0
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        let start = self.start() & !Self::DECODED;
        start..start + self.len()
    }
}

/// What a token is, and so what its 64 bits mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TokenType {
    Null = 1,
    /// A number too large for a double. Its value is null, and its text is still there.
    Overflow,
    Bool,
    Signed,
    Unsigned,
    Float,
    /// A [`Span`].
    String,
    /// The first element.
    Array,
    /// The last member. Members link backwards, so that of duplicate keys the one that wins is met first.
    Object,
}

#[derive(Clone, Copy)]
pub(crate) struct Token {
    pub bits: u64,
    /// Zero unless the token is a member of an object.
    pub(super) key: Span,
    pub(super) sibling: u32,
    pub of: TokenType,
}

/// The JSON object or array that a string holds.
#[derive(Clone, Copy)]
pub(super) struct Document {
    /// The string.
    pub holder: Node,
    /// The text that was parsed.
    pub text: Span,
    /// Its first token. The document ends where the next one starts.
    pub root: Node,
    /// It would take the record past a limit, and so has no tokens.
    pub is_over_limit: bool,
}

/// What a string holds, if that is JSON.
#[derive(Clone, Copy)]
pub(crate) enum Inside {
    Json(Node),
    /// JSON that would take the record past its limits of size or depth.
    TooMuch,
}

#[derive(Default)]
pub(super) struct Tape {
    pub tokens: Vec<Token>,
    pub decoded: String,
    /// In order of both holder and root.
    pub documents: Vec<Document>,
    /// Where each token's value starts in its document's text. Few records need it, so it is found on demand.
    pub starts: OnceCell<Vec<u32>>,
}

impl Tape {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.decoded.clear();
        self.documents.clear();
        self.starts.take();
    }
}

/// A value in a record. Within one document, nodes are ordered as they were written.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node(pub(super) u32);

/// One parsed record.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(super) tape: &'a Tape,
    /// The tape's own, which are read so often that they are worth having at hand.
    pub(super) tokens: &'a [Token],
    /// The text that was parsed.
    pub(super) text: &'a str,
    /// The text as written, at the same offsets, with only NaN and Infinity replaced.
    pub(super) written: &'a str,
}

impl<'a> Record<'a> {
    pub const ROOT: Node = Node(0);

    /// The whole record as valid JSON.
    pub fn json(&self) -> &'a str {
        self.written
    }

    /// The number of values, containers included.
    pub fn values(&self) -> usize {
        self.tokens.len()
    }

    #[inline(always)]
    pub fn token(&self, node: Node) -> &'a Token {
        &self.tokens[node.0 as usize]
    }

    #[inline(always)]
    fn source(&self, span: Span) -> &'a str {
        if span.is_decoded() { &self.tape.decoded } else { self.text }
    }

    #[inline(always)]
    pub(super) fn text_of(&self, span: Span) -> &'a str {
        &self.source(span)[span.range()]
    }

    #[inline(always)]
    fn bytes_of(&self, span: Span) -> &'a [u8] {
        &self.source(span).as_bytes()[span.range()]
    }

    /// The key of a member, or nothing for any other value.
    pub fn key(&self, node: Node) -> &'a str {
        self.text_of(self.token(node).key)
    }

    #[inline(always)]
    pub fn key_bytes(&self, node: Node) -> &'a [u8] {
        self.bytes_of(self.token(node).key)
    }

    #[inline(always)]
    pub fn type_of(&self, node: Node) -> TokenType {
        self.token(node).of
    }

    #[inline(always)]
    pub fn key_head(&self, member: &Token) -> Head {
        self.head_of(member.key)
    }

    /// The start of a string's text. `string` must be one.
    #[inline(always)]
    pub fn string_head(&self, string: &Token) -> Head {
        self.head_of(Span(string.bits))
    }

    #[inline(always)]
    pub fn string_bytes(&self, string: &Token) -> &'a [u8] {
        self.bytes_of(Span(string.bits))
    }

    #[inline(always)]
    fn head_of(&self, span: Span) -> Head {
        // Decoded text starts past the end of any record, so one test rules out both that and a text too near the end.
        let window = match self.text.as_bytes().get(span.start()..span.start() + Head::BYTES).and_then(<[u8]>::as_array)
        {
            Some(&window) => u128::from_le_bytes(window),
            None => self.padded_start(span),
        };
        Head::new(window, span.len())
    }

    #[inline(never)]
    fn padded_start(&self, span: Span) -> u128 {
        Head::of(self.bytes_of(span)).start
    }

    #[inline(always)]
    pub fn value(&self, node: Node) -> Value<'a> {
        let Token { of, bits, .. } = *self.token(node);
        match of {
            TokenType::Null | TokenType::Overflow => Value::Null,
            TokenType::Bool => Value::Bool(bits != 0),
            TokenType::Signed => Value::Number(Number::Integer((bits as i64).into())),
            TokenType::Unsigned => Value::Number(Number::Integer(bits.into())),
            TokenType::Float => Value::Number(Number::from_f64(f64::from_bits(bits))),
            TokenType::String => Value::String(self.text_of(Span(bits))),
            TokenType::Array => Value::Array { empty: bits == 0 },
            TokenType::Object => Value::Object { empty: bits == 0 },
        }
    }

    /// An array's elements in order, or an object's members from last to first.
    #[inline(always)]
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> + Clone + use<'a> {
        let tokens = self.tokens;
        let Token { of, bits, .. } = *self.token(node);
        let mut next = if matches!(of, TokenType::Array | TokenType::Object) { bits as u32 } else { END };
        std::iter::from_fn(move || {
            let child = (next != END).then_some(Node(next))?;
            next = tokens[next as usize].sibling;
            Some(child)
        })
    }

    /// The object or array that `node` holds, if it is a string of JSON.
    #[inline(always)]
    pub fn inside(&self, node: Node) -> Option<Inside> {
        let documents = &self.tape.documents;
        let document = documents[documents.binary_search_by_key(&node, |document| document.holder).ok()?];
        Some(if document.is_over_limit { Inside::TooMuch } else { Inside::Json(document.root) })
    }
}
