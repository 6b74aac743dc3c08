//! A record's terms as a plain list, and lists of terms as vectors. `explain`, `decode` and `inspect` work on these.

use ndarray::Array2;

use crate::bind::Binder;
use crate::encoder::Session;
use crate::record::Record;
use crate::terms::{Observer, PathId, Term, TermList};
use crate::{Encoder, Result};

pub(super) struct Lister<'a> {
    pub encoder: &'a Encoder,
    pub session: Session,
    /// Does not normalise.
    pub binder: Binder,
    chosen: TermList,
}

impl<'a> Lister<'a> {
    pub fn new(encoder: &'a Encoder) -> Self {
        Self { encoder, session: encoder.session(), binder: encoder.plain_binder(), chosen: TermList::default() }
    }

    /// The record's terms, with their final weights.
    pub fn list(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<Vec<Term>> {
        self.session.walk_observed(record, observer)?;
        Ok(self.session.terms().iter().collect())
    }

    /// One row for each list: the weighted sum of its terms.
    pub fn vectors<T: AsRef<[Term]>>(&mut self, lists: &[T]) -> Result<Array2<f32>> {
        let mut matrix = Array2::zeros((lists.len(), self.encoder.dim()));
        let rows = matrix.as_slice_mut().unwrap_or_default();
        for (index, list) in lists.iter().enumerate() {
            self.chosen.set(list.as_ref());
            self.binder.push(self.chosen.terms(self.session.walker.terms()), rows, index)?;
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
