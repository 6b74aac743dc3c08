//! The codebook's vectors and matrices, written out.

use ndarray::{Array1, Array2, ArrayD};

use super::base::Encoder;
use crate::Result;
use crate::error::require;
use crate::hash::Tag;
use crate::message::{Setting, message};
use crate::record::path::normal_key;
use crate::space::Binding;
use crate::terms::{MAX_PLACES, Paths, Step, Term, TermList, word_form};

/// A matrix of this size takes 1 GiB.
const MAX_MATRIX_DIM: usize = 16_384;
/// A dense position's matrix takes one product for each step.
const MAX_DENSE_POSITION: usize = 1000;

/// Something in the codebook.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Item {
    /// The vector of a word or a category, which is case-folded as text is.
    Word(String),
    /// The vector that a thermometer adds at this threshold or, for `None`, the `V_number` that it starts from.
    Threshold(Option<f64>),
    /// The matrix of a key.
    Key(String),
    /// The matrix of an array position, from 0.
    Position(usize),
    /// The matrix of "any element".
    AnyElement,
}

impl Encoder {
    /// A unit vector, or an orthogonal matrix `M` that binds as `M · v`.
    ///
    /// ```
    /// use jsonvec::{Encoder, Item, Options};
    ///
    /// let encoder = Encoder::new(&Options { dim: Some(64), ..Options::default() })?;
    /// assert_eq!(encoder.export(&Item::Key("name".into()))?.shape(), [64, 64]);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn export(&self, item: &Item) -> Result<ArrayD<f32>> {
        require!(!self.settings().is_table(), "a table has named columns, and no codebook");
        let plan = &self.shared.plan;
        let dim = self.dim();
        let step = match item {
            Item::Word(word) => return self.vector(plan.names.hash(Tag::Word, word_form(word, self.settings()))),
            Item::Threshold(threshold) => return self.vector(plan.threshold(threshold.map(|x| x + 0.0))),
            Item::Key(key) => Step::Key(normal_key(key).into()),
            Item::AnyElement => Step::AnyElement,
            Item::Position(position) => {
                let most = if self.settings().binding == Binding::Dense { MAX_DENSE_POSITION } else { MAX_PLACES };
                require!(*position <= most, "positions up to {most} can be exported");
                Step::Position(*position as u32)
            }
        };
        require!(dim <= MAX_MATRIX_DIM, message!["matrices can be exported up to ", Setting::Dim.with(MAX_MATRIX_DIM)]);
        let mut paths = Paths::new(plan.names);
        let path = paths.child(Paths::ROOT, &step);
        // Unbinding coordinate i gives row i of the matrix.
        let mut matrix = Array2::eye(dim);
        let mut binder = self.plain_binder();
        binder.unbind(&paths, path, &mut matrix, None)?;
        Ok(matrix.into_dyn())
    }

    fn vector(&self, symbol: u64) -> Result<ArrayD<f32>> {
        let mut list = TermList::default();
        list.set(&[Term { path: Paths::ROOT, symbol, weight: 1.0, coordinate: None, linear: false }]);
        let (mut binder, mut row) = (self.plain_binder(), vec![0.0; self.dim()]);
        binder.push(list.terms(self.session().walker.terms()), &mut row, 0)?;
        binder.flush(&mut row);
        Ok(Array1::from(row).into_dyn())
    }
}
