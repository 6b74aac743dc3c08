//! What the walk shows to anyone who wants more than a record's merged terms.

use super::leaf::{Reading, Sequence};
use super::paths::{PathId, Paths};
use crate::record::{Node, Record, Value};
use crate::space::DecimalMark;

/// How reports and models name a place in a record.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    /// The path with `[]` for every position. Its id holds for one walker and one generation of its paths; its hash
    /// is the same in every thread and run.
    pub field: PathId,
    /// Names the numbers that share one range: those of the field, or of one early position of an array of them.
    pub series: u64,
    /// The position, if the value is itself an element of an array. Elements deep in a long array share one.
    pub position: Option<u32>,
}

/// A value that the walk has reached.
#[derive(Clone, Copy)]
pub(crate) struct Seen<'a> {
    pub paths: &'a Paths,
    pub site: Site,
    pub record: Record<'a>,
    pub node: Node,
}

impl<'a> Seen<'a> {
    #[inline(always)]
    pub fn value(&self) -> Value<'a> {
        self.record.value(self.node)
    }
}

/// What a leaf was turned into, before any path.
#[derive(Clone, Copy)]
pub(crate) struct Symbols<'a> {
    pub reading: Reading,
    /// Distinct symbols.
    pub symbols: &'a [u64],
    /// The mass of each, without the field's weight.
    pub masses: &'a [f32],
    /// The symbols of `letters` and `ordered-text` that sit at positions.
    pub sequence: Option<Sequence<'a>>,
    /// The convention by which a string's points and commas were read, where no kind gave one.
    pub mark: Option<DecimalMark>,
    /// The weight that the user gave the field, or 1.
    pub weight: f32,
}

/// Sees each leaf that is encoded, and each array and object with something in it on the way there.
/// Excluded values are never shown. An object's members come from last to first.
pub(crate) trait Observer {
    /// False spares the walk the calls.
    fn is_watching(&self) -> bool {
        true
    }

    fn container(&mut self, _seen: Seen<'_>) {}
    fn leaf(&mut self, _seen: Seen<'_>, _symbols: Symbols<'_>) {}
    /// A key of the `map` that is seen.
    fn map_key(&mut self, _seen: Seen<'_>, _symbols: Symbols<'_>) {}
}

impl Observer for () {
    fn is_watching(&self) -> bool {
        false
    }
}

/// An observer as the walk holds it, so that the walk is compiled once and not for each of them.
pub(super) type Onlooker<'a> = Option<&'a mut dyn Observer>;

/// Two observers of one walk.
impl<A: Observer, B: Observer> Observer for (&mut A, &mut B) {
    #[inline(always)]
    fn container(&mut self, seen: Seen<'_>) {
        self.0.container(seen);
        self.1.container(seen);
    }

    #[inline(always)]
    fn leaf(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        self.0.leaf(seen, symbols);
        self.1.leaf(seen, symbols);
    }

    fn map_key(&mut self, seen: Seen<'_>, symbols: Symbols<'_>) {
        self.0.map_key(seen, symbols);
        self.1.map_key(seen, symbols);
    }
}
