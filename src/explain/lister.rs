//! A record's terms as a plain list, and lists of terms as vectors. `explain` and `decode` work on these.

use ndarray::Array2;

use super::origins::Origins;
use crate::bind::{Binder, SparseRow, SparseRows};
use crate::encoder::Session;
use crate::error::require;
use crate::message::message;
use crate::record::Record;
use crate::space::{Preset, Settings};
use crate::terms::{Meaning, Observer, PathId, Paths, Term, TermList};
use crate::{Encoder, Result, Setting};

/// What reports call the text that sits under no key.
pub(super) const ANY_KEY: &str = "(any key)";

/// Whether the terms at `path` are text under no key.
pub(super) fn is_keyless(settings: &Settings, path: PathId) -> bool {
    path == Paths::ROOT && settings.strings.keyless > 0.0
}

/// Path ids and symbols' meanings stay valid for as long as the lister lives.
pub(super) struct Lister {
    pub encoder: Encoder,
    session: Session,
    origins: Origins,
    /// Does not normalise.
    binder: Binder,
    chosen: TermList,
}

/// One of a record's terms.
#[derive(Clone, Copy)]
pub(super) struct Listed {
    /// With its final weight.
    pub term: Term,
    /// The factor that a model has put in that weight.
    pub fitted: f32,
    /// The field that it came from, with `[]` for any position.
    pub field: PathId,
}

impl Lister {
    pub fn new(encoder: &Encoder) -> Result<Self> {
        require!(
            !encoder.settings().is_table(),
            message![
                "the rows of ",
                Setting::Preset.with(Preset::Table),
                " are not sums of terms, and have no cosine; the names of their columns say what they hold"
            ]
        );
        let mut session = encoder.session();
        session.walker.describe();
        let binder = encoder.plain_binder();
        Ok(Self { encoder: encoder.clone(), session, origins: Origins::default(), binder, chosen: TermList::default() })
    }

    pub fn paths(&self) -> &Paths {
        &self.session.walker.paths
    }

    pub fn meaning(&self, symbol: u64) -> Option<&Meaning> {
        self.session.walker.glossary().get(symbol)
    }

    /// A hash that is the same for fields that differ only in their arrays, as `.tags` and `.tags[]` do.
    pub fn keys_of(&mut self, path: PathId) -> u64 {
        self.origins.keys_of(&self.session.walker.paths, path)
    }

    pub fn list(&mut self, record: Record<'_>, observer: &mut impl Observer) -> Result<Vec<Listed>> {
        let Self { session, origins, .. } = self;
        origins.start_record();
        // Reading a record here makes no row of it, so it is no evidence of drift.
        session.start_row();
        session.walker.add(record, &mut (&mut *origins, observer))?;
        session.finish_terms();
        let listed = session.terms().iter().zip(session.walker.terms().weights).map(|(term, &plain)| Listed {
            term,
            fitted: if plain == 0.0 { 1.0 } else { term.weight / plain },
            field: origins.field_of(&session.walker.paths, term.path),
        });
        Ok(listed.collect())
    }

    /// One dense row for each term.
    pub fn dense_vectors(&mut self, terms: &[Term]) -> Result<Array2<f32>> {
        let mut matrix = Array2::zeros((terms.len(), self.encoder.dim()));
        let rows = matrix.as_slice_mut().unwrap_or_default();
        for (index, &term) in terms.iter().enumerate() {
            self.chosen.set(&[term]);
            self.binder.push(self.chosen.terms(self.session.walker.terms()), rows, index)?;
        }
        self.binder.flush(rows);
        Ok(matrix)
    }

    /// The weighted sum of some terms, which replaces what was in `buffer`.
    pub fn sum<'b>(&mut self, terms: &[Term], buffer: &'b mut SparseRows) -> Result<SparseRow<'b>> {
        buffer.clear();
        self.chosen.set(terms);
        self.binder.push_sparse(self.chosen.terms(self.session.walker.terms()), buffer)?;
        Ok(SparseRow { indices: &buffer.indices, values: &buffer.values })
    }

    /// Undoes the last step of `path` in each of `vectors`. See [`Binder::unbind`].
    pub fn unbind(
        &mut self,
        path: PathId,
        vectors: &mut Array2<f32>,
        sibling: Option<&(PathId, Array2<f32>)>,
    ) -> Result<()> {
        self.binder.unbind(&self.session.walker.paths, path, vectors, sibling)
    }
}

/// The value of a sparse row at one coordinate.
pub(super) fn value_at(row: SparseRow<'_>, index: u32) -> f64 {
    row.indices.binary_search(&index).map_or(0.0, |at| row.values[at].into())
}

pub(super) fn dot(a: SparseRow<'_>, b: SparseRow<'_>) -> f64 {
    a.indices.iter().zip(a.values).map(|(&index, &value)| f64::from(value) * value_at(b, index)).sum()
}
