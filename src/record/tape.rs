//! A parsed record: a flat list of tokens that borrow from the text, so that parsing allocates nothing.

use std::ops::Range;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::record::Path;
use crate::record::path::{State, Step, normal_key};

/// Token 0 is the record itself and nobody's child or sibling, so it also ends a list.
pub(super) const END: u32 = 0;

/// A string: a range of the record's text or, with [`Span::DECODED`] set, of the strings whose escapes were decoded.
#[derive(Clone, Copy, Default)]
pub(super) struct Span(pub u64);

impl Span {
    pub const DECODED: usize = 1 << 31;

    #[inline(always)]
    pub fn new(start: usize, len: usize) -> Self {
        Self(start as u64 | (len as u64) << 32)
    }

    #[inline(always)]
    fn is_decoded(self) -> bool {
        self.0 as usize & Self::DECODED != 0
    }

    #[inline(always)]
    fn range(self) -> Range<usize> {
        let start = self.0 as usize & (Self::DECODED - 1);
        start..start + (self.0 >> 32) as usize
    }
}

/// What a token is, and so what its 64 bits mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Null = 1,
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
pub(super) struct Token {
    pub bits: u64,
    pub key: Span,
    pub sibling: u32,
    pub parent: u32,
    pub kind: Kind,
}

/// A value as it was parsed. Equal atoms are equal values.
#[derive(Clone, Copy)]
pub(crate) struct Atom<'a> {
    pub kind: Kind,
    /// Not meaningful for a string. It is zero for a container only if that is empty.
    pub bits: u64,
    pub text: &'a [u8],
}

#[derive(Default)]
pub(super) struct Tape {
    pub tokens: Vec<Token>,
    pub decoded: String,
}

/// A JSON number. Integers are exact to 64 bits, and `12`, `12.0` and `1.2e1` are one value.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Number {
    Integer(i128),
    Float(f64),
}

impl Number {
    #[inline]
    pub fn from_f64(x: f64) -> Self {
        const TWO_63: f64 = 9_223_372_036_854_775_808.0;
        if (-TWO_63..TWO_63).contains(&x) {
            if x as i64 as f64 == x { Self::Integer((x as i64).into()) } else { Self::Float(x) }
        } else if (TWO_63..2.0 * TWO_63).contains(&x) {
            Self::Integer((x as u64).into())
        } else {
            Self::Float(x)
        }
    }

    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Integer(n) => i64::try_from(n).map_or_else(|_| n as u64 as f64, |n| n as f64),
            Self::Float(x) => x,
        }
    }
}

/// The shortest decimal that reads back as the number, with no exponent.
impl std::fmt::Display for Number {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Integer(n) => n.fmt(f),
            Self::Float(x) => x.fmt(f),
        }
    }
}

/// What a node holds. Containers say whether they are empty.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Value<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(&'a str),
    Array { empty: bool },
    Object { empty: bool },
}

impl Value<'_> {
    /// The value, for a report. A container is shown empty.
    pub fn to_json(self) -> serde_json::Value {
        match self {
            Self::Null => ().into(),
            Self::Bool(value) => value.into(),
            Self::Number(Number::Integer(n)) => i64::try_from(n).map_or_else(|_| (n as u64).into(), Into::into),
            Self::Number(Number::Float(x)) => x.into(),
            Self::String(text) => text.into(),
            Self::Array { .. } => serde_json::json!([]),
            Self::Object { .. } => serde_json::json!({}),
        }
    }
}

/// A value in a record.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Node(u32);

/// One parsed record.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub(super) tape: &'a Tape,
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
        self.tape.tokens.len()
    }

    #[inline(always)]
    fn token(&self, node: Node) -> &'a Token {
        &self.tape.tokens[node.0 as usize]
    }

    #[inline(always)]
    fn source(&self, span: Span) -> &'a str {
        if span.is_decoded() { &self.tape.decoded } else { self.text }
    }

    #[inline(always)]
    fn bytes(&self, span: Span) -> &'a [u8] {
        &self.source(span).as_bytes()[span.range()]
    }

    pub fn key(&self, node: Node) -> &'a str {
        let span = self.token(node).key;
        &self.source(span)[span.range()]
    }

    #[inline(always)]
    pub fn key_bytes(&self, node: Node) -> &'a [u8] {
        self.bytes(self.token(node).key)
    }

    #[inline(always)]
    pub fn atom(&self, node: Node) -> Atom<'a> {
        let Token { kind, bits, .. } = *self.token(node);
        Atom { kind, bits, text: if kind == Kind::String { self.bytes(Span(bits)) } else { &[] } }
    }

    #[inline(always)]
    pub fn value(&self, node: Node) -> Value<'a> {
        let Token { kind, bits, .. } = *self.token(node);
        match kind {
            Kind::Null => Value::Null,
            Kind::Bool => Value::Bool(bits != 0),
            Kind::Signed => Value::Number(Number::Integer((bits as i64).into())),
            Kind::Unsigned => Value::Number(Number::Integer(bits.into())),
            Kind::Float => Value::Number(Number::from_f64(f64::from_bits(bits))),
            Kind::String => Value::String(&self.source(Span(bits))[Span(bits).range()]),
            Kind::Array => Value::Array { empty: bits == 0 },
            Kind::Object => Value::Object { empty: bits == 0 },
        }
    }

    /// An array's elements in order, or an object's members from last to first.
    #[inline(always)]
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> + use<'a> {
        let (record, Token { kind, bits, .. }) = (*self, *self.token(node));
        let mut next = if matches!(kind, Kind::Array | Kind::Object) { bits as u32 } else { END };
        std::iter::from_fn(move || {
            let node = (next != END).then_some(Node(next))?;
            next = record.token(node).sibling;
            Some(node)
        })
    }

    /// Fills `found` with the outermost values that `path` matches, in the order written.
    pub fn select(&self, path: &Path, found: &mut Vec<Node>) {
        found.clear();
        self.search(path, Path::START, Self::ROOT, found);
        found.sort_unstable();
    }

    fn search(&self, path: &Path, state: State, node: Node, found: &mut Vec<Node>) {
        if path.is_match(state) {
            return found.push(node);
        }
        let object = self.token(node).kind == Kind::Object;
        let single = path.is_single();
        let mut seen = hashbrown::HashSet::new();
        for (index, child) in self.children(node).enumerate() {
            let key = self.key(child);
            let normal = normal_key(key);
            let next = path.advance(state, if object { Step::Key(&normal) } else { Step::Index(index) });
            if next != 0 && (single || !object || seen.insert(key)) {
                self.search(path, next, child, found);
                if single {
                    break;
                }
            }
        }
    }

    /// A value exactly as written.
    pub fn written(&self, node: Node) -> &'a str {
        let Token { key, parent, .. } = *self.token(node);
        if node == Self::ROOT {
            self.written
        } else if key.0 != 0 && !key.is_decoded() {
            // The key's place in the text is known, and the value follows its closing quote and a colon.
            let after_key = &self.written[key.range().end + 1..];
            next_value(after_key).0
        } else {
            let siblings = self.children(Node(parent)).filter(|&sibling| sibling < node).count();
            self.written_children(Node(parent)).nth(siblings).unwrap_or("null")
        }
    }

    /// Each of `nodes`, which are in order, exactly as written. Siblings share one pass over their parent.
    pub fn each_written(&self, nodes: &[Node], mut visit: impl FnMut(&'a str)) {
        for siblings in nodes.chunk_by(|a, b| self.token(*a).parent == self.token(*b).parent) {
            if let [node] = siblings {
                visit(self.written(*node));
                continue;
            }
            let parent = Node(self.token(siblings[0]).parent);
            let mut children: Vec<Node> = self.children(parent).collect();
            children.sort_unstable();
            let texts = children.iter().zip(self.written_children(parent));
            texts.filter(|(child, _)| siblings.binary_search(child).is_ok()).for_each(|(_, text)| visit(text));
        }
    }

    fn written_children(&self, parent: Node) -> impl Iterator<Item = &'a str> + use<'a> {
        let (open, mut rest) = self.written(parent).split_at(1);
        std::iter::repeat_with(move || {
            if open == "{" {
                rest = next_value(rest).1;
            }
            let text;
            (text, rest) = next_value(rest);
            text
        })
    }
}

/// Splits the next value, after any separator, from text that is known to be valid.
fn next_value(text: &str) -> (&str, &str) {
    let text = text.trim_start_matches([' ', '\t', '\r', '\n', ':', ',']);
    let raw = <&RawValue>::deserialize(&mut serde_json::Deserializer::from_str(text)).map_or("", RawValue::get);
    text.split_at(raw.len())
}
