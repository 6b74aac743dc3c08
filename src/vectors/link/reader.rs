//! Records to the symbols of their fields. Any thread can do this, and hand its [`Batch`] to the one corpus.
//!
//! The keys of two tables need not agree, so a symbol is taken without its path, and only remembers its field.

use std::ops::Range;

use hashbrown::HashMap;

use super::math::signed_square;
use crate::encoder::Session;
use crate::hash::{mix, nth};
use crate::record::{Record, Value};
use crate::terms::{Observer, PathId, Paths, Reading, Seen, Symbols};
use crate::{Encoder, Notice, Result};

/// A symbol, and its weight before rarity is known.
#[derive(Clone, Copy)]
pub(super) struct Token {
    pub symbol: u64,
    pub weight: f32,
}

/// Some tokens of one field.
#[derive(Clone)]
pub(super) struct Span {
    /// The hash of the field's path.
    pub field: u64,
    /// The same for equal tokens.
    pub value: u64,
    /// Whether it is a number, a time, or one word with a digit in it, and so may be what a machine made up.
    pub is_code: bool,
    pub tokens: Range<usize>,
}

/// Records that have been read.
#[derive(Default)]
pub(crate) struct Batch {
    pub(super) tokens: Vec<Token>,
    /// One for each field of each record. A record's are in the order of their hashes, whatever that of its keys.
    pub(super) spans: Vec<Span>,
    /// The spans of each record.
    pub(super) records: Vec<Range<usize>>,
    /// The path of each field.
    pub(super) names: HashMap<u64, String>,
    pub notices: Vec<Notice>,
}

impl Batch {
    pub fn clear(&mut self) {
        self.tokens.clear();
        self.spans.clear();
        self.records.clear();
        self.names.clear();
    }
}

/// One thread's means of filling batches.
pub(crate) struct Reader {
    session: Session,
    leaves: Leaves,
}

impl Reader {
    pub fn new(encoder: &Encoder) -> Self {
        Self { session: encoder.session(), leaves: Leaves::default() }
    }

    /// Ends a batch, by giving it what has been noticed about its fields.
    pub fn finish(&mut self, batch: &mut Batch) {
        batch.notices.extend(self.session.walker.take_notices());
    }

    /// Adds a record to `batch`.
    pub fn read(&mut self, record: Record<'_>, batch: &mut Batch) -> Result<()> {
        self.leaves.tokens.clear();
        self.leaves.spans.clear();
        self.session.walk_observed(record, &mut self.leaves)?;

        // An observer does not see the coordinates of `vector` fields.
        let terms = self.session.walker.terms();
        for run in terms.runs.iter().filter(|run| run.linear) {
            let coordinates = run.range().map(|at| Token { symbol: terms.symbols[at], weight: terms.weights[at] });
            self.leaves.add(terms.paths, run.path, false, coordinates);
        }

        let Leaves { tokens, spans } = &mut self.leaves;
        spans.sort_unstable_by_key(|(_, span)| (span.field, span.value));
        let first_span = batch.spans.len();
        for leaves in spans.chunk_by(|(_, a), (_, b)| a.field == b.field) {
            let (path, Span { field, .. }) = leaves[0];
            batch.names.entry(field).or_insert_with(|| terms.paths.spell(path, false));
            let first_token = batch.tokens.len();
            let mut value = 0;
            for (_, leaf) in leaves {
                batch.tokens.extend_from_slice(&tokens[leaf.tokens.clone()]);
                value = mix(value ^ leaf.value);
            }
            if leaves.len() > 1 {
                merge_repeats(&mut batch.tokens, first_token);
            }
            let is_code = leaves.iter().all(|(_, leaf)| leaf.is_code);
            batch.spans.push(Span { field, value, is_code, tokens: first_token..batch.tokens.len() });
        }
        batch.records.push(first_span..batch.spans.len());
        Ok(())
    }
}

/// Leaves each symbol once among the tokens from `start` on. Repeats add in quadrature, as they do in a vector.
fn merge_repeats(tokens: &mut Vec<Token>, start: usize) {
    let mut repeated = tokens.split_off(start);
    repeated.sort_by_key(|token| token.symbol);
    tokens.extend(repeated.chunk_by(|a, b| a.symbol == b.symbol).map(|repeats| {
        let mass: f64 = repeats.iter().map(|token| signed_square(token.weight.into())).sum();
        Token { symbol: repeats[0].symbol, weight: mass.abs().sqrt().copysign(mass) as f32 }
    }));
}

/// The leaves of one record, each with its field.
#[derive(Default)]
struct Leaves {
    tokens: Vec<Token>,
    spans: Vec<(PathId, Span)>,
}

impl Leaves {
    fn add(&mut self, paths: &Paths, field: PathId, is_code: bool, tokens: impl Iterator<Item = Token>) {
        let start = self.tokens.len();
        self.tokens.extend(tokens.filter(|token| token.weight != 0.0));
        let hashes = self.tokens[start..].iter().map(|token| nth(token.symbol, token.weight.to_bits().into()));
        let value = hashes.fold(0, u64::wrapping_add);
        if start < self.tokens.len() {
            self.spans
                .push((field, Span { field: paths[field].hash, value, is_code, tokens: start..self.tokens.len() }));
        }
    }
}

impl Observer for Leaves {
    fn leaf(&mut self, seen: Seen<'_>, leaf: Symbols<'_>) {
        // That two records both lack a value says nothing of whether they are one entity.
        if leaf.reading == Reading::Blank {
            return;
        }
        let token = |symbol, mass: f32| Token { symbol, weight: mass.sqrt() * leaf.weight };
        let unordered = leaf.symbols.iter().zip(leaf.masses).map(|(&symbol, &mass)| token(symbol, mass));
        let ordered = leaf.sequence.into_iter().flat_map(|sequence| {
            (1..).zip(sequence.symbols).map(move |(position, &symbol)| token(nth(symbol, position), sequence.mass))
        });
        let is_code = match seen.value() {
            _ if matches!(leaf.reading, Reading::Number(_) | Reading::Time(_)) => true,
            Value::String(text) => !text.contains(' ') && text.bytes().any(|byte| byte.is_ascii_digit()),
            _ => false,
        };
        self.add(seen.paths, seen.site.field, is_code, unordered.chain(ordered));
    }

    fn map_key(&mut self, seen: Seen<'_>, key: Symbols<'_>) {
        self.leaf(seen, key);
    }
}
