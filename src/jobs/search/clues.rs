//! Turns words, or a fragment of a record, into the clues that rows are scored by.

use std::collections::{BTreeMap, HashSet};

use crate::bind::Binder;
use crate::encoder::Session;
use crate::record::{Parser, Path};
use crate::terms::{Observer, Seen, Step, Symbols, Term, TermList};
use crate::vectors::score::Clue;
use crate::{Encoder, Error, Result, SparseRows};

/// The most values in the probes of one query. It is reached only by many words under thousands of fields.
const MAX_PROBE_VALUES: usize = 1 << 22;

pub(super) struct ClueMaker {
    binder: Binder,
    one_term: TermList,
    /// The values in the probes of the current query.
    values: usize,
}

impl ClueMaker {
    pub fn new(encoder: &Encoder) -> Self {
        Self { binder: encoder.plain_binder(), one_term: TermList::default(), values: 0 }
    }

    /// A clue for each term of the record that `session` has just walked.
    pub fn of_terms(&mut self, session: &Session) -> Result<Vec<Clue>> {
        self.values = 0;
        let mut terms: Vec<_> = weighed_terms(session).collect();
        terms.sort_by_key(|(term, _)| session.terms().path_hash(term.path) ^ term.symbol);
        let clue = |(term, mass)| {
            let mut probes = SparseRows::default();
            self.push_probe(session, term, &mut probes).map(|()| Clue { mass, probes })
        };
        terms.into_iter().map(clue).collect()
    }

    /// A clue for each word of `text`, with a probe for it under each of `fields`.
    ///
    /// The text is encoded as the value of each field in turn, so it is split, folded and bound as that field's values were.
    pub fn of_text(&mut self, text: &str, fields: &[Path], session: &mut Session) -> Result<Vec<Clue>> {
        self.values = 0;
        let mut parser = Parser::default();
        let mut clues = BTreeMap::new();
        let mut probed = HashSet::new();
        for field in fields {
            let mut words = Words::default();
            // Alone, `1993` or `none` is not read as text, but it is a word wherever it stands among others.
            for text in [text.to_owned(), format!("{text} | {text}")] {
                let json = field.record_with(&serde_json::Value::from(text).to_string());
                session.walk_observed(parser.parse(json.as_bytes())?, &mut words)?;
                if !words.0.is_empty() {
                    break;
                }
            }
            let terms = session.terms();
            let at_position =
                |term: &Term| terms.paths.steps(term.path).iter().any(|node| matches!(node.step, Step::Position(_)));
            let mut wanted: Vec<_> =
                weighed_terms(session).filter(|(term, _)| words.0.contains(&term.symbol)).collect();
            // Words are wanted anywhere in an array, so a copy at one position is of use only if there is no other.
            if !wanted.iter().all(|(term, _)| at_position(term)) {
                wanted.retain(|(term, _)| !at_position(term));
            }
            for (term, mass) in wanted {
                if probed.insert((terms.path_hash(term.path), term.symbol)) {
                    let clue = clues.entry(term.symbol).or_insert(Clue { mass, probes: SparseRows::default() });
                    clue.mass = clue.mass.max(mass);
                    self.push_probe(session, term, &mut clue.probes)?;
                }
            }
        }
        Ok(clues.into_values().collect())
    }

    /// Adds the term's unit vector to `probes`.
    fn push_probe(&mut self, session: &Session, term: Term, probes: &mut SparseRows) -> Result<()> {
        let before = probes.values.len();
        self.one_term.set(&[Term { weight: term.weight.signum(), ..term }]);
        self.binder.push_sparse(self.one_term.terms(session.terms()), probes)?;
        self.values += probes.values.len() - before;
        if self.values > MAX_PROBE_VALUES {
            return Err(Error::limit("the query has too many words to look for in so many fields; give fewer"));
        }
        Ok(())
    }
}

/// The session's terms, each with the square of its weight before fitting. The search measures rarity for itself.
fn weighed_terms(session: &Session) -> impl Iterator<Item = (Term, f32)> {
    let masses = session.walker.terms().weights.iter().map(|weight| (weight * weight).min(f32::MAX));
    session.terms().iter().zip(masses).filter(|&(_, mass)| mass > 0.0)
}

/// The symbols of the leaves that were read as text. A record has other terms too, such as the mark of an array.
#[derive(Default)]
struct Words(HashSet<u64>);

impl Observer for Words {
    fn leaf(&mut self, _: Seen<'_>, symbols: Symbols<'_>) {
        if symbols.reading.is_text() {
            self.0.extend(symbols.symbols);
        }
    }
}
