//! The [`Vocabulary`]: records in, and then a row's words and values out.

use ndarray::Array1;

use super::candidates::Candidates;
use super::found::Decoded;
use super::{dense, wide};
use crate::bind::{SparseRow, SparseRows};
use crate::error::require;
use crate::record::{Parser, Path, Record};
use crate::space::{Nonzeros, named_enum};
use crate::{Encoder, Result};

named_enum! {
    /// How to find the terms of a dense row.
    Method {
        /// Matching pursuit with a least-squares refit.
        Pursuit = "pursuit",
        /// One dot product for each candidate: the papers' clean-up memory.
        Dot = "dot",
    }
}

/// How to decode a row.
#[derive(Debug, Clone)]
pub struct DecodeOptions {
    /// It makes no difference to rows of the `sparse` preset, whose terms are looked up.
    pub method: Method,
    /// If given, only terms at or under this path are listed.
    pub path: Option<Path>,
}

impl Default for DecodeOptions {
    fn default() -> Self {
        Self { method: Method::Pursuit, path: None }
    }
}

/// The words and values of some records, among which those of a row are sought.
///
/// ```
/// use jsonvec::analysis::decode::{DecodeOptions, Vocabulary};
/// use jsonvec::{Encoder, Options};
///
/// let encoder = Encoder::new(&Options::default())?;
/// let mut vocabulary = Vocabulary::new(&encoder)?;
/// vocabulary.add(r#"{"colour": "red"}"#)?;
/// vocabulary.add(r#"{"colour": "green"}"#)?;
/// let decoded = vocabulary.decode(&encoder.encode(r#"{"colour": "green"}"#)?, &DecodeOptions::default())?;
/// assert!(decoded.exact);
/// assert_eq!(decoded.terms[0].value, "green");
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub struct Vocabulary {
    candidates: Candidates,
    parser: Parser,
}

impl Vocabulary {
    /// An empty vocabulary, for rows that `encoder` made.
    pub fn new(encoder: &Encoder) -> Result<Self> {
        Ok(Self { candidates: Candidates::new(encoder)?, parser: Parser::default() })
    }

    /// Adds the terms of one record, given as JSON text.
    pub fn add(&mut self, json: impl AsRef<[u8]>) -> Result<()> {
        self.candidates.add(self.parser.parse(json.as_ref())?)
    }

    pub(crate) fn add_parsed(&mut self, record: Record<'_>) -> Result<()> {
        self.candidates.add(record)
    }

    /// Finds the terms of a row.
    pub fn decode(&mut self, row: &[f32], options: &DecodeOptions) -> Result<Decoded> {
        let dim = self.candidates.lister.encoder.dim();
        require!(row.len() == dim, "the row has {} values, and the encoder makes {dim}", row.len());
        let mut sparse = SparseRows::default();
        sparse.push_dense(row);
        self.decode_sparse(SparseRow { indices: &sparse.indices, values: &sparse.values }, options)
    }

    /// Finds the terms of a row that lists only the values that are not zero.
    pub fn decode_sparse(&mut self, row: SparseRow<'_>, options: &DecodeOptions) -> Result<Decoded> {
        let settings = self.candidates.lister.encoder.settings();
        let dim = settings.dim;
        let is_in_order = row.indices.is_sorted_by(|a, b| a < b) && row.indices.len() == row.values.len();
        require!(
            is_in_order && row.indices.last().is_none_or(|&last| (last as usize) < dim),
            "a sparse row needs one value for each index, and rising indices under the dimension, {dim}"
        );
        require!(row.values.iter().all(|x| x.is_finite()), "the row holds NaN or infinity");

        let has_one_entry = settings.nonzeros == Nonzeros::Count(1) && settings.word_vectors.is_none();
        let solution = if has_one_entry || settings.wide {
            wide::look_up(&mut self.candidates, row)?
        } else {
            let mut whole = Array1::zeros(dim);
            for (&index, &value) in row.indices.iter().zip(row.values) {
                whole[index as usize] = f64::from(value);
            }
            match options.method {
                Method::Pursuit => dense::pursue(&mut self.candidates, &whole)?,
                Method::Dot => dense::clean_up(&mut self.candidates, &whole)?,
            }
        };
        Ok(Decoded::new(&self.candidates, &solution, options.path.as_ref()))
    }
}
