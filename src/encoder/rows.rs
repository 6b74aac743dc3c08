//! The calls that make rows. The fast ones fill the caller's buffer, and the convenient ones are built on them.

use ndarray::Array2;
use rayon::prelude::*;
use serde::Serialize;

use super::base::{Buffers, Encoder};
use crate::bind::SparseRows;
use crate::error::require;
use crate::space::MAX_DIM;
use crate::{Error, Result};

impl Encoder {
    /// Encodes the JSON text of one record.
    ///
    /// ```
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// assert_eq!(encoder.encode(r#"{"a": 1, "b": "Two"}"#)?, encoder.encode(r#"{"b": "two", "a": 1.0}"#)?);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn encode(&self, json: impl AsRef<[u8]>) -> Result<Vec<f32>> {
        let mut row = vec![0.0; self.dim()];
        self.encode_into(json, &mut row)?;
        Ok(row)
    }

    /// Encodes a `serde_json::Value`, or anything else that serialises, as its JSON would be encoded.
    ///
    /// ```
    /// #[derive(serde::Serialize)]
    /// struct Hero {
    ///     age: u8,
    /// }
    ///
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// assert_eq!(encoder.encode_value(&Hero { age: 29 })?, encoder.encode_value(&serde_json::json!({"age": 29}))?);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn encode_value(&self, record: &(impl Serialize + ?Sized)) -> Result<Vec<f32>> {
        self.encode(to_json(record)?)
    }

    /// Encodes the JSON text of one record into `row`, whose length must be the dimension.
    ///
    /// ```
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// let mut row = vec![0.0; encoder.dim()];
    /// encoder.encode_into(r#"{"a": 1}"#, &mut row)?;
    /// assert!((row.iter().map(|x| x * x).sum::<f32>() - 1.0).abs() < 1e-5);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn encode_into(&self, json: impl AsRef<[u8]>, row: &mut [f32]) -> Result<()> {
        self.encode_batch_into(&[json], row).map_err(|error| match error {
            Error::Batch { error, .. } => *error,
            error => error,
        })
    }

    /// Encodes records, on all threads of the current rayon pool, as the rows of a matrix.
    ///
    /// ```
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// assert_eq!(encoder.encode_batch(&[r#"{"a": 1}"#, "[2, 3]"])?.dim(), (2, 1024));
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn encode_batch(&self, records: &[impl AsRef<[u8]> + Sync]) -> Result<Array2<f32>> {
        let dim = self.dim();
        require!(dim <= MAX_DIM, "rows of {dim} values are too wide for a dense matrix; use `encode_sparse`");
        let mut rows = Array2::zeros((records.len(), dim));
        self.par_encode_batch_into(records, rows.as_slice_mut().unwrap_or_default())?;
        Ok(rows)
    }

    /// The same for values that serialise.
    ///
    /// ```
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// assert_eq!(encoder.encode_values(&[[1, 2], [3, 4]])?, encoder.encode_batch(&["[1, 2]", "[3, 4]"])?);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn encode_values(&self, records: &[impl Serialize + Sync]) -> Result<Array2<f32>> {
        let texts: Vec<_> = records.par_iter().with_min_len(self.batch_rows()).map(to_json).collect();
        let texts = texts.into_iter().enumerate().map(|(index, text)| text.map_err(Error::in_batch(index)));
        self.encode_batch(&texts.collect::<Result<Vec<_>>>()?)
    }

    /// Encodes records into `rows`, one after another, on the calling thread.
    ///
    /// ```
    /// let encoder = jsonvec::Encoder::new(&jsonvec::Options::default())?;
    /// let mut rows = vec![0.0; 2 * encoder.dim()];
    /// encoder.encode_batch_into(&["true", "false"], &mut rows)?;
    /// assert_eq!(rows[encoder.dim()..], encoder.encode("false")?);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn encode_batch_into(&self, records: &[impl AsRef<[u8]>], rows: &mut [f32]) -> Result<()> {
        self.check_shape(records.len(), rows)?;
        self.check_paths(records)?;
        self.fill_dense(0, records, rows)
    }

    /// The same, on all threads of the current rayon pool.
    pub fn par_encode_batch_into(&self, records: &[impl AsRef<[u8]> + Sync], rows: &mut [f32]) -> Result<()> {
        self.check_shape(records.len(), rows)?;
        self.check_paths(records)?;
        let size = self.batch_rows();
        let batches = records.par_chunks(size).zip(rows.par_chunks_mut(size * self.dim())).enumerate();
        let first_error =
            batches.find_map_first(|(at, (records, rows))| self.fill_dense(at * size, records, rows).err());
        first_error.map_or(Ok(()), Err)
    }

    /// Encodes records as sparse rows, on all threads of the current rayon pool. [`SparseRows`] has an example.
    pub fn encode_sparse(&self, records: &[impl AsRef<[u8]> + Sync]) -> Result<SparseRows> {
        self.check_paths(records)?;
        let size = self.batch_rows();
        let encode_batch = |(at, records): (usize, &[_])| {
            let mut rows = SparseRows::default();
            self.fill_sparse(at * size, records, &mut rows).map(|()| rows)
        };
        let batches: Vec<Result<SparseRows>> = records.par_chunks(size).enumerate().map(encode_batch).collect();
        let mut rows = SparseRows::default();
        for batch in batches {
            rows.append(&batch?);
        }
        Ok(rows)
    }

    /// Adds a sparse row to `rows` for each record, on the calling thread. After an error, `rows` has those of the
    /// records before the bad one.
    pub fn encode_sparse_into(&self, records: &[impl AsRef<[u8]>], rows: &mut SparseRows) -> Result<()> {
        self.check_paths(records)?;
        self.fill_sparse(0, records, rows)
    }

    fn check_shape(&self, records: usize, rows: &[f32]) -> Result<()> {
        let wanted = records.saturating_mul(self.dim());
        require!(rows.len() == wanted, "the output holds {} values, and the rows need {wanted}", rows.len());
        Ok(())
    }

    /// `first` is the index that errors give the first record.
    fn fill_dense(&self, first: usize, records: &[impl AsRef<[u8]>], mut rows: &mut [f32]) -> Result<()> {
        let dim = self.dim();
        let most_waiting = self.batch_rows();
        self.with_buffers(|Buffers { parser, session }| {
            // `rows` starts with this many that have been pushed, and wait for the binder to be flushed.
            let mut waiting = 0;
            for (index, json) in (first..).zip(records) {
                let walked = parser.parse(json.as_ref()).and_then(|record| session.walk(record));
                walked.and_then(|()| session.push_row(rows, waiting)).map_err(Error::in_batch(index))?;
                waiting += 1;
                if waiting == most_waiting || waiting * dim == rows.len() || session.binder.is_full() {
                    session.binder.flush(rows.split_off_mut(..waiting * dim).unwrap_or_default());
                    waiting = 0;
                }
            }
            Ok(())
        })
    }

    fn fill_sparse(&self, first: usize, records: &[impl AsRef<[u8]>], rows: &mut SparseRows) -> Result<()> {
        self.with_buffers(|Buffers { parser, session }| {
            for (index, json) in (first..).zip(records) {
                let walked = parser.parse(json.as_ref()).and_then(|record| session.walk(record));
                walked.and_then(|()| session.push_sparse_row(rows)).map_err(Error::in_batch(index))?;
            }
            Ok(())
        })
    }
}

fn to_json(record: &(impl Serialize + ?Sized)) -> Result<Vec<u8>> {
    serde_json::to_vec(record).map_err(|error| Error::invalid(format!("the value has no JSON form: {error}")))
}
