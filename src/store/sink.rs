//! Where a job's rows go, a batch at a time.

use crate::input::{Provenance, ProvenanceBatch};
use crate::{Result, SparseRows};

/// Takes the rows of [`encode_into`](crate::run::encode_into). A `Vec<f32>` and [`SparseRows`] are sinks that keep them.
///
/// ```
/// use jsonvec::input::{Input, Source};
/// use jsonvec::store::{Batch, Sink};
/// use jsonvec::{Encoder, Options};
///
/// struct Lines(Vec<u64>);
///
/// impl Sink for Lines {
///     fn wants_provenance(&self) -> bool {
///         true
///     }
///
///     fn write(&mut self, batch: &Batch) -> jsonvec::Result<()> {
///         self.0.extend(batch.provenance()?.iter().map(|row| row.line));
///         Ok(())
///     }
/// }
///
/// let input = Input { sources: vec![Source::Text(b"{\"a\": 1}\n\n{\"a\": 2}"[..].into())], ..Input::default() };
/// let mut lines = Lines(Vec::new());
/// jsonvec::run::encode_into(&Encoder::new(&Options::default())?, &input, &[], &mut lines, &())?;
/// assert_eq!(lines.0, [1, 3]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub trait Sink: Send {
    /// Whether rows should come as [`Batch::sparse`], and not as [`Batch::dense`].
    fn is_sparse(&self) -> bool {
        false
    }

    /// Whether rows should come with their [`Batch::provenance`].
    fn wants_provenance(&self) -> bool {
        false
    }

    /// Whether rows are beyond recall once written. If so, none is written until every required path has matched.
    fn is_stream(&self) -> bool {
        false
    }

    /// Takes the next rows, of which there is at least one. Calls come one at a time and in the order of the input,
    /// but from any thread. An error ends the job.
    fn write(&mut self, batch: &Batch) -> Result<()>;
}

/// Keeps dense rows, one after another.
impl Sink for Vec<f32> {
    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.extend_from_slice(batch.dense());
        Ok(())
    }
}

/// Keeps sparse rows.
impl Sink for SparseRows {
    fn is_sparse(&self) -> bool {
        true
    }

    fn write(&mut self, batch: &Batch) -> Result<()> {
        self.append(batch.sparse());
        Ok(())
    }
}

/// Consecutive rows.
#[derive(Default)]
pub struct Batch {
    pub(crate) rows: usize,
    /// Room for dense rows, of which the first `dense_len` values are in use.
    pub(crate) room: Vec<f32>,
    pub(crate) dense_len: usize,
    pub(crate) sparse: SparseRows,
    pub(crate) provenance: ProvenanceBatch,
    pub(super) rendered: Rendered,
}

/// What a worker has made of a batch that is bound for a file.
#[derive(Default)]
pub(super) struct Rendered {
    /// The rows as the output holds them, unless the writer can take them as they are.
    pub bytes: Vec<u8>,
    /// The size of `bytes` before any compression.
    #[cfg_attr(not(feature = "parquet"), expect(dead_code))]
    pub plain_len: usize,
    /// The lines of the rows file.
    pub provenance_lines: Vec<u8>,
}

impl Batch {
    /// The number of rows.
    pub fn len(&self) -> usize {
        self.rows
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.rows == 0
    }

    /// The values of each row in turn, or none if the sink is sparse.
    pub fn dense(&self) -> &[f32] {
        &self.room[..self.dense_len]
    }

    /// The rows, or none unless the sink is sparse.
    pub fn sparse(&self) -> &SparseRows {
        &self.sparse
    }

    /// Which record each row is, with its kept and shown fields, or nothing unless the sink wants it.
    pub fn provenance(&self) -> Result<Vec<Provenance>> {
        (0..self.provenance.len()).map(|row| self.provenance.get(row)).collect()
    }

    /// Forgets the rows, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.rows = 0;
        self.dense_len = 0;
        self.sparse.clear();
        self.provenance.clear();
        self.rendered.bytes.clear();
        self.rendered.provenance_lines.clear();
    }
}

/// Takes each batch on behalf of one format.
pub(super) type TakeBatch<'a> = &'a mut (dyn FnMut(&Batch) -> Result<()> + Send);
