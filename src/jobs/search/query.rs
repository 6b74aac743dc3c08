//! Checks a query against the stored fields, and prepares it for scoring.
//!
//! A query that shares no field with the rows still has a cosine with each of them, from chance collisions alone, and
//! the best of those look like hits. So it is an error.

use std::collections::HashSet;

use super::clues::ClueMaker;
use super::known_fields::KnownFields;
use crate::encoder::{Notices, Session};
use crate::input::Provenance;
use crate::message::message;
use crate::record::{Path, Record};
use crate::space::named_enum;
use crate::terms::{Observer, PathId, Seen, Symbols};
use crate::vectors::score::Clue;
use crate::{Encoder, Error, Message, Notice, Part, Result, Setting};

/// Each warning costs a look at every stored path, so a search gives no more than this.
const MAX_WARNINGS: usize = 20;

named_enum! {
    /// How rows are scored against a query.
    Scoring {
        /// The cosine of the two vectors, from -1 to 1.
        Cosine = "cosine",
        /// The share of the query's terms that the row holds, from 0 to 1, with rare terms counting most.
        Terms = "terms",
    }
}

pub(super) enum Wanted {
    /// The rows with the greatest cosine with this record.
    Nearest(String),
    /// The rows that show most of these.
    Clues(Vec<Clue>),
}

pub(super) struct Query {
    pub wanted: Wanted,
    pub provenance: Option<Provenance>,
}

impl Query {
    /// Roughly the memory that it takes while it is being answered, given that of a row.
    pub fn bytes(&self, row_bytes: usize) -> usize {
        let own_fields = self.provenance.as_ref().map_or(0, |provenance| provenance.fields.get().len());
        own_fields
            + match &self.wanted {
                Wanted::Nearest(json) => row_bytes.max(16 * json.len()),
                Wanted::Clues(clues) => clues.iter().map(|clue| 1024 + 64 * clue.probes.values.len()).sum(),
            }
    }
}

pub(super) struct QueryMaker<'a> {
    encoder: &'a Encoder,
    known: &'a KnownFields,
    /// The scoring of every record, or `None` to score fragments by their terms and whole records by the cosine.
    scoring: Option<Scoring>,
    session: Session,
    clues: ClueMaker,
    text_fields: Option<Vec<Path>>,
    warned: HashSet<String>,
    notices: Notices,
}

/// The fields of a record that have a value.
#[derive(Default)]
struct Leaves(Vec<PathId>);

impl Observer for Leaves {
    fn leaf(&mut self, seen: Seen<'_>, _: Symbols<'_>) {
        self.0.push(seen.site.field);
    }
}

impl<'a> QueryMaker<'a> {
    pub fn new(encoder: &'a Encoder, known: &'a KnownFields, scoring: Option<Scoring>) -> Self {
        Self {
            encoder,
            known,
            scoring,
            session: encoder.session(),
            clues: ClueMaker::new(encoder),
            text_fields: None,
            warned: HashSet::new(),
            notices: Notices::default(),
        }
    }

    /// The warnings that have not been given yet.
    pub fn take_notices(&mut self) -> &[Notice] {
        self.notices.take()
    }

    /// A record that can match no row is [`Error::Unmatched`].
    pub fn of_record(&mut self, record: Record<'_>) -> Result<Wanted> {
        let mut leaves = Leaves::default();
        self.session.walk_observed(record, &mut leaves)?;
        let mut notices = self.session.walker.take_notices();
        // A query is often only part of a record, which is no sign that the records have changed.
        notices.retain(|notice| !matches!(notice, Notice::Drift(_)));
        self.notices.add(&mut notices);
        if self.session.terms().len() == 0 {
            return Err(Error::unmatched(self.why_no_terms(record)));
        }
        leaves.0.sort_unstable();
        leaves.0.dedup();
        let mut paths: Vec<String> =
            leaves.0.iter().map(|&field| self.session.walker.paths.spell(field, false)).collect();
        paths.sort_unstable();
        self.check_paths(&paths)?;
        if self.scoring.map_or_else(|| self.known.is_fragment(&paths), |scoring| scoring == Scoring::Terms) {
            return self.clues.of_terms(&self.session).map(Wanted::Clues);
        }
        Ok(Wanted::Nearest(record.json().to_owned()))
    }

    pub fn of_text(&mut self, text: &str) -> Result<Wanted> {
        let fields = self.text_fields.get_or_insert_with(|| self.known.text_fields());
        if fields.is_empty() {
            let cause = match self.known.is_empty() {
                true => "the rows' fields, and they are not known; encode the records again",
                false => "a field of text, and none was encoded",
            };
            return Err(Error::unmatched(message![Setting::Text, " needs ", cause]));
        }
        if text.trim().is_empty() {
            return Err(Error::unmatched(message![Setting::Text, " has no words"]));
        }
        let clues = self.clues.of_text(text, fields, &mut self.session)?;
        if !self.known.is_complete() {
            let warning = message!["not all fields of the rows are known, so ", Setting::Text, " looks in only some"];
            self.notices.add(&mut vec![Notice::Other(warning)]);
        }
        Ok(Wanted::Clues(clues))
    }

    fn why_no_terms(&self, record: Record<'_>) -> Message {
        let mut found = Vec::new();
        let mut is_in_query = |path: &&Path| {
            record.select(path, &mut found);
            !found.is_empty()
        };
        let start = "the query has no terms: ";
        if let Some(path) = self.encoder.kept().iter().find(&mut is_in_query) {
            let advice = " left that out of the rows; to search it and see it, encode with ";
            return message![start, Setting::Keep.with(path), advice, Setting::Show.with(path)];
        }
        if let Some(path) = self.encoder.settings().exclude.iter().find(&mut is_in_query) {
            return message![start, Setting::Exclude.with(path), " left that out of the rows"];
        }
        message![start, "it is empty, or the rows' settings leave out all its fields"]
    }

    /// Fails if no row has any of the query's `paths`, and warns of each that none has.
    fn check_paths(&mut self, paths: &[String]) -> Result<()> {
        let settings = self.encoder.settings();
        // Where text is also encoded under no key, as for linking, it matches whatever its field is called.
        if settings.strings.keyless > 0.0 {
            return Ok(());
        }
        let strays: Vec<&String> =
            paths.iter().filter(|path| self.known.lacks(path, settings.arrays.flat_sets)).collect();
        // The coordinates of a `vector` field are not leaves, so nothing is known for or against them.
        let has_vector = self.session.terms().runs.iter().any(|run| run.linear);
        if let Some(first) = strays.first().filter(|_| strays.len() == paths.len() && !has_vector) {
            return Err(Error::unmatched(message!["the query can match nothing: ", self.about_stray(first)]));
        }
        for path in strays {
            if self.warned.len() < MAX_WARNINGS && self.warned.insert(path.clone()) {
                let warning = message!["part of a query can match nothing: ", self.about_stray(path)];
                self.notices.add(&mut vec![Notice::Other(warning)]);
            }
        }
        Ok(())
    }

    fn about_stray(&self, path: &str) -> Message {
        if path == "." {
            return message![
                "it is not an object, as the records were; to look for words in any field, use ",
                Setting::Text
            ];
        }
        let lack = message!["no row has ", Part::value(path)];
        match self.known.nearest(path) {
            Some(nearest) => message![lack, "; did you mean ", Part::value(nearest), "?"],
            None => lack,
        }
    }
}
