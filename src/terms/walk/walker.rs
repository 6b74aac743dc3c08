//! The state of a walk, and the choice of what to do with each value.

use std::sync::Arc;

use crate::Result;
use crate::record::{Node, Record, TokenType};
use crate::terms::bag::Bag;
use crate::terms::cache::memo::Memo;
use crate::terms::cache::places::{PlaceId, Places};
use crate::terms::glossary::Glossary;
use crate::terms::limits::Walked;
use crate::terms::list::Terms;
use crate::terms::masses::MassList;
use crate::terms::notice::Notice;
use crate::terms::observer::{Observer, Onlooker, Seen};
use crate::terms::paths::Paths;
use crate::terms::plan::Plan;
use crate::terms::read::Reader;
use crate::terms::tallies::{NewField, Tallies};

/// Between rows, caches that have grown past these sizes are emptied, because keys are often data.
const CACHED_PLACES: usize = 1 << 14;
const CACHED_LETTERS: usize = 1 << 21;

/// Gives the length of the vector of some terms. Exact normalisation needs it, and the walk knows nothing of vectors.
pub(crate) trait Measure {
    fn length(&mut self, terms: Terms<'_>) -> Result<f64>;
}

/// Makes rows of terms: [`Self::start_row`], [`Self::add`] for each record, [`Self::finish_row`], [`Self::terms`].
pub(crate) struct Walker {
    pub(super) plan: Arc<Plan>,
    pub paths: Paths,
    pub(super) places: Places,
    pub(super) reader: Reader,
    pub(super) memo: Memo,
    pub(super) tallies: Tallies,
    /// The row so far.
    pub(super) bag: Bag,
    pub(super) measure: Box<dyn Measure + Send>,
    /// Bags for strings and arrays that are measured before they join the row.
    pub(super) spare_bags: Vec<Bag>,
    /// A `vector` field's symbols and weights.
    pub(super) coordinates: MassList,
    /// The member that named the element being walked, and so gives no terms. The root, if there is none.
    pub(super) naming_member: Node,
}

impl Walker {
    pub fn new(plan: Arc<Plan>, measure: Box<dyn Measure + Send>) -> Self {
        Self {
            paths: Paths::new(plan.names),
            places: Places::new(&plan),
            reader: Reader::default(),
            memo: Memo::default(),
            tallies: Tallies::default(),
            bag: Bag::default(),
            spare_bags: Vec::new(),
            coordinates: MassList::default(),
            naming_member: Record::ROOT,
            plan,
            measure,
        }
    }

    /// From now on, records what each symbol means, and keeps every path id valid.
    pub fn describe(&mut self) {
        self.forget_values();
        self.reader.text.glossary = Glossary::switched_on();
    }

    pub fn glossary(&self) -> &Glossary {
        &self.reader.text.glossary
    }

    /// What has been noticed about fields since this was last called. A field is judged by all of its values so far, so
    /// call it after a batch of rows and not after each.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.tallies.take_notices(&self.paths)
    }

    /// Starts to list fields for [`Self::take_new_fields`]. Call it before the first row.
    pub fn watch_fields(&mut self) {
        self.tallies.new_fields.get_or_insert_default();
    }

    pub fn unwatch_fields(&mut self) {
        self.tallies.new_fields = None;
    }

    /// The fields that have been met since this was last called. One may be given again, after caches are emptied.
    #[inline]
    pub fn take_new_fields(&mut self) -> impl Iterator<Item = NewField> {
        self.tallies.new_fields.iter_mut().flat_map(|fields| fields.drain(..))
    }

    pub fn start_row(&mut self) {
        self.bag.clear();
        if self.glossary().is_on() {
            return;
        }
        if self.places.len().max(self.paths.nodes().len() / 2) > CACHED_PLACES {
            self.tallies.clear(&self.paths);
            self.places.clear(&self.plan);
            self.paths.clear();
        }
        if self.reader.text.spellings.letters() > CACHED_LETTERS {
            self.forget_values();
        }
    }

    /// The memo goes with the reader, whose notes on each symbol it would otherwise outlive.
    fn forget_values(&mut self) {
        self.reader = Reader::default();
        self.memo = Memo::default();
    }

    /// Adds a record's terms to the row.
    #[inline(always)]
    pub fn add(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<()> {
        let mut onlooker: Onlooker<'_> = if observer.is_watching() { Some(observer) } else { None };
        self.naming_member = Record::ROOT;
        self.any_value(&record, Record::ROOT, Places::ROOT, &mut onlooker).map_err(|error| *error)
    }

    /// Merges the row's terms, and gives them their weights.
    #[inline(always)]
    pub fn finish_row(&mut self) {
        self.bag.finish(self.plan.settings.repeats);
    }

    /// The terms of the finished row, without fitted weights.
    #[inline(always)]
    pub fn terms(&self) -> Terms<'_> {
        self.bag.terms(&self.paths, &self.reader.text.spellings)
    }

    /// Adds the terms of one value, which is at `place`.
    #[inline(always)]
    pub(super) fn value(
        &mut self,
        record: &Record<'_>,
        node: Node,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        let token = record.token(node);
        match token.of {
            TokenType::Object if token.bits != 0 => self.object(record, node, place, observer),
            TokenType::Array if token.bits != 0 => self.array(record, node, place, observer),
            _ => self.leaf(record, node, place, observer),
        }
    }

    /// The same, for the places where it is not worth a copy of the code.
    #[inline(never)]
    pub(super) fn any_value(
        &mut self,
        record: &Record<'_>,
        node: Node,
        place: PlaceId,
        observer: &mut Onlooker<'_>,
    ) -> Walked {
        self.value(record, node, place, observer)
    }

    #[inline(always)]
    pub(super) fn seen<'a>(&'a self, record: &Record<'a>, node: Node, place: PlaceId) -> Seen<'a> {
        Seen { paths: &self.paths, site: self.places[place].site, record: *record, node }
    }
}
