//! A record's terms as a plain list, and lists of terms as vectors. `explain`, `decode` and `inspect` work on these.

use ndarray::Array2;

use crate::codebook::Binder;
use crate::encoder::Session;
use crate::features::{Bag, Observer, PathId, Terms};
use crate::input::Record;
use crate::model::{Entry, term_id};
use crate::{Encoder, Result};

#[derive(Clone, Copy)]
pub(super) struct Term {
    pub path: PathId,
    pub symbol: u64,
    pub weight: f32,
    /// The coordinate that a model has given the term.
    pub coordinate: Option<u16>,
    /// A coordinate of a `vector` field.
    pub linear: bool,
}

pub(super) struct Lister<'a> {
    pub encoder: &'a Encoder,
    pub session: Session,
    /// Does not normalise.
    pub binder: Binder,
    bag: Bag,
}

impl<'a> Lister<'a> {
    pub fn new(encoder: &'a Encoder) -> Self {
        Self { encoder, session: Session::new(encoder), binder: encoder.plain_binder(), bag: Bag::default() }
    }

    /// The record's terms, with their final weights.
    pub fn list(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<Vec<Term>> {
        self.session.walk_unweighted(record, observer)?;
        let (Terms { bag, paths, .. }, fitted) = (self.session.walker.terms(), self.encoder.model().fitted.as_deref());
        Ok(bag
            .runs
            .iter()
            .flat_map(|run| run.range().map(move |at| (run, at)))
            .map(move |(run, at)| {
                let (path, symbol) = (run.path, bag.symbols[at]);
                let entry =
                    fitted.filter(|_| !run.linear).map(|fitted| fitted.terms.get(term_id(paths[path].hash, symbol)));
                let weight = bag.weights[at] * entry.map_or(1.0, Entry::weight);
                Term { path, symbol, weight, coordinate: entry.and_then(Entry::coordinate), linear: run.linear }
            })
            .collect())
    }

    /// One row for each list: the weighted sum of its terms.
    pub fn vectors<T: AsRef<[Term]>>(&mut self, lists: &[T]) -> Result<Array2<f32>> {
        let mut matrix = Array2::zeros((lists.len(), self.encoder.dim()));
        let rows = matrix.as_slice_mut().unwrap_or_default();
        for (index, list) in lists.iter().enumerate() {
            self.bag.clear();
            for term in list.as_ref() {
                self.bag.append(term.path, (&[term.symbol], &[term.weight], 1), Entry::shared(term.coordinate), true);
                self.bag.placed.push(term.coordinate.map_or(0, |coordinate| coordinate + 1));
            }
            self.binder.push(self.session.walker.terms_of(&self.bag), rows, index)?;
        }
        self.binder.flush(rows);
        Ok(matrix)
    }

    /// The field of a path, as reports name it. Text under no key is `(any key)`.
    pub fn field(&self, path: PathId) -> String {
        match self.session.walker.paths.spell(path, false) {
            root if root == "." && self.encoder.settings().strings.keyless > 0.0 => "(any key)".to_owned(),
            field => field,
        }
    }
}
