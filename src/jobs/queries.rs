//! Query records as vectors with their kept fields, a bounded batch at a time.

use ndarray::Array2;

use crate::input::{Chunk, Input};
use crate::input::{Provenance, ProvenanceWriter};
use crate::jobs::Summary;
use crate::record::Parser;
use crate::{Encoder, Result};

/// A batch ends once its vectors or its text take this much. Each batch costs one pass over the stored rows.
const BATCH_BYTES: usize = 64 << 20;

/// Consecutive queries.
pub struct QueryBatch {
    /// The number of the first, from 0.
    pub first: usize,
    /// Their vectors.
    pub rows: Array2<f32>,
    /// Their lines and kept fields.
    pub labels: Vec<Provenance>,
}

/// Reads and encodes queries.
pub struct Queries<'a> {
    encoder: &'a Encoder,
    chunks: Box<dyn Iterator<Item = Result<Chunk>> + Send>,
    skip_invalid: bool,
    /// What has been read so far.
    pub summary: Summary,
}

impl<'a> Queries<'a> {
    /// The records of `input`, as `encoder` encodes them.
    pub fn new(encoder: &'a Encoder, input: &Input) -> Self {
        let chunks = Box::new(input.chunks(encoder.batch_rows(), true));
        Self { encoder, chunks, skip_invalid: input.skip_invalid, summary: Summary::default() }
    }

    /// The next batch, encoded on the current rayon pool.
    pub fn next_batch(&mut self) -> Result<Option<QueryBatch>> {
        let (labeller, mut parser) = (ProvenanceWriter::new(self.encoder.kept(), false), Parser::default());
        let (mut texts, mut labels, mut bytes) = (Vec::new(), Vec::new(), 0);
        while bytes < BATCH_BYTES
            && let Some(chunk) = self.chunks.next()
        {
            let skipped = chunk?.each(&mut parser, self.skip_invalid, |record, origin| {
                let mut label = Vec::new();
                labeller.write(record, origin, None, &mut Vec::new(), &mut label);
                labels.push(serde_json::from_slice(&label).map_err(|error| origin.error(error.to_string()))?);
                texts.push(record.json().to_owned());
                bytes += record.json().len().max(4 * self.encoder.dim());
                Ok(())
            })?;
            self.summary.skipped.absorb(skipped);
        }
        let first = self.summary.records as usize;
        self.summary.records += texts.len() as u64;
        (!texts.is_empty())
            .then(|| Ok(QueryBatch { first, rows: self.encoder.encode_batch(&texts)?, labels }))
            .transpose()
    }
}
