//! The [`Searcher`]: records or words in, and the best rows for each out.

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, sync_channel};

use super::known_fields::KnownFields;
use super::query::{Query, QueryMaker, Scoring, Wanted};
use super::run::{Answer, Run};
use crate::error::require;
use crate::input::{Chunk, Input, ProvenanceWriter};
use crate::jobs::monitor::{Monitor, Summary};
use crate::record::Parser;
use crate::store::Vectors;
use crate::vectors::rows::Rows;
use crate::vectors::search::{SearchOptions, refuse_table};
use crate::{Encoder, Error, Result};

/// The chunks of queries that may be read ahead of their answers, and the queries in each.
const WAITING_CHUNKS: usize = 32;
const CHUNK_QUERIES: usize = 256;

/// Searches rows for records and for words. Every method runs on the current rayon pool.
///
/// A [`Monitor`] is given the warnings, and the number of rows that the current pass has scanned.
///
/// ```
/// use jsonvec::analysis::search::SearchOptions;
/// use jsonvec::{Encoder, Options, run::Searcher};
///
/// let films = [r#"{"title": "The Lost World", "year": 1925}"#, r#"{"title": "The General", "year": 1926}"#];
/// let encoder = Encoder::new(&Options { preset: Some("sparse".parse()?), ..Options::default() })?;
/// let rows = encoder.encode_sparse(&films)?;
/// let rows = rows.view(encoder.dim())?;
///
/// let searcher = Searcher::new(&rows, &encoder)?.with_fields_of(&films);
/// assert_eq!(searcher.texts(&["general"], &SearchOptions::default(), &())?[0].hits[0].row, 1);
/// assert!(searcher.records(&[r#"{"titel": "The General"}"#], &SearchOptions::default(), &()).is_err());
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub struct Searcher<'a> {
    rows: &'a dyn Rows,
    encoder: Encoder,
    known: KnownFields,
    scoring: Option<Scoring>,
}

impl<'a> Searcher<'a> {
    /// Searches rows that `encoder` made. Nothing is known of their fields until [`Self::with_fields_of`] is called.
    pub fn new(rows: &'a dyn Rows, encoder: &Encoder) -> Result<Self> {
        refuse_table(encoder.settings())?;
        let dim = encoder.dim();
        require!(rows.width() == dim, "the rows have {} columns, but the encoder makes {dim}", rows.width());
        // A query need not have the fields that were kept or excluded.
        let encoder = encoder.with_unchecked_paths(Vec::new());
        Ok(Self { rows, encoder, known: KnownFields::default(), scoring: None })
    }

    /// Searches files, with the settings and fields in their metadata. `word_vectors` says where their dictionary is
    /// now, if that has moved.
    pub fn stored(vectors: &'a Vectors, word_vectors: Option<PathBuf>) -> Result<Self> {
        let searcher = Self::new(vectors, &vectors.encoder(word_vectors)?)?;
        Ok(Self { known: KnownFields::new(vectors.encoded_fields()), ..searcher })
    }

    /// Learns the rows' fields from the JSON text of the records that they were made from. Without them, words cannot
    /// be searched for, paths are not checked, and no record is taken for a fragment.
    pub fn with_fields_of(self, records: &[impl AsRef<[u8]>]) -> Self {
        let known = KnownFields::of_records(&self.encoder, records);
        self.with_fields(known)
    }

    /// The same, for fields that have been learned already.
    pub fn with_fields(self, known: KnownFields) -> Self {
        Self { known, ..self }
    }

    /// Chooses how records are scored. By default it is the cosine, except for a fragment of a record on sparse rows.
    pub fn with_scoring(self, scoring: Option<Scoring>) -> Self {
        Self { scoring, ..self }
    }

    /// Fails if the JSON text is not one record, or is one that could match no row. No row is read.
    pub fn check(&self, record: impl AsRef<[u8]>) -> Result<()> {
        let mut maker = QueryMaker::new(&self.encoder, &self.known, Some(Scoring::Cosine));
        maker.of_record(Parser::default().parse(record.as_ref())?).map(drop)
    }

    /// The best rows for each record, given as JSON text. A bad record is an [`Error::Batch`].
    pub fn records(
        &self,
        records: &[impl AsRef<[u8]>],
        options: &SearchOptions<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Answer>> {
        let mut parser = Parser::default();
        self.answer_all(records, options, monitor, |maker, json| maker.of_record(parser.parse(json.as_ref())?))
    }

    /// The best rows for each text, whose words are looked for in every field of text. A row that shows none of them is
    /// no hit. A bad text is an [`Error::Batch`].
    pub fn texts(
        &self,
        texts: &[impl AsRef<str>],
        options: &SearchOptions<'_>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<Answer>> {
        self.answer_all(texts, options, monitor, |maker, text| maker.of_text(text.as_ref()))
    }

    /// Gives `deliver` the answers to the records of `input`, in order, a batch at a time and in bounded memory.
    ///
    /// A batch from a pipe is whatever has arrived, so no query waits for the next.
    pub fn stream(
        &self,
        input: &Input,
        options: &SearchOptions<'_>,
        monitor: &dyn Monitor,
        mut deliver: impl FnMut(Vec<Answer>) -> Result<()>,
    ) -> Result<Summary> {
        let mut run = self.start(options, monitor);
        let mut summary = Summary::default();
        let carried =
            ProvenanceWriter::new(self.encoder.kept().iter().chain(self.encoder.shown()), input.names_files());
        let mut parser = Parser::default();
        let mut found = Vec::new();
        let chunks = read_ahead(input)?;
        let may_pause = input.size().is_none();
        let read = loop {
            let next = match chunks.try_recv() {
                Ok(next) => next,
                Err(_) => {
                    if may_pause {
                        run.answer(&mut deliver)?;
                    }
                    // Only the reader's word ends the input, so that its death cannot pass for a short file.
                    chunks.recv().unwrap_or(Some(Err(Error::Interrupted)))
                }
            };
            let Some(chunk) = next else { break Ok(()) };
            let skipped = chunk.and_then(|chunk| {
                chunk.each(&mut parser, input.skip_invalid, |record, origin| {
                    let wanted = run.maker.of_record(record).map_err(|error| match error {
                        Error::Unmatched(cause) => origin.error(cause),
                        error => origin.locate(error),
                    })?;
                    let provenance = Some(carried.provenance(record, origin, &mut found)?);
                    summary.records += 1;
                    run.push(Query { wanted, provenance }, &mut deliver)
                })
            });
            match skipped {
                Ok(skipped) => summary.skipped.absorb(skipped),
                Err(error) => break Err(error),
            }
        };
        // The queries before a bad one are whole, and are answered.
        run.answer(&mut deliver).and(read).map(|()| summary)
    }

    fn answer_all<T>(
        &self,
        queries: &[T],
        options: &SearchOptions<'_>,
        monitor: &dyn Monitor,
        mut prepare: impl FnMut(&mut QueryMaker<'_>, &T) -> Result<Wanted>,
    ) -> Result<Vec<Answer>> {
        let mut run = self.start(options, monitor);
        let mut answers = Vec::new();
        let mut deliver = |batch: Vec<Answer>| {
            answers.extend(batch);
            Ok(())
        };
        for (index, query) in queries.iter().enumerate() {
            let wanted = prepare(&mut run.maker, query).map_err(Error::in_batch(index))?;
            run.push(Query { wanted, provenance: None }, &mut deliver)?;
        }
        run.answer(&mut deliver).map(|()| answers)
    }

    fn start<'r>(&'r self, options: &'r SearchOptions<'r>, monitor: &'r dyn Monitor) -> Run<'r> {
        // Dense rows hold a term only roughly, so there the cosine stays the default.
        let scoring = self.scoring.or((!self.rows.is_sparse()).then_some(Scoring::Cosine));
        Run::new(self.rows, &self.encoder, QueryMaker::new(&self.encoder, &self.known, scoring), options, monitor)
    }
}

/// The chunks of `input`, and then `None`, from a thread of their own so that it can be seen whether more are waiting.
fn read_ahead(input: &Input) -> Result<Receiver<Option<Result<Chunk>>>> {
    let (sender, receiver) = sync_channel(WAITING_CHUNKS);
    let mut chunks = input.chunks(CHUNK_QUERIES, true);
    let read = move || {
        loop {
            let next = chunks.next();
            let is_last = !matches!(next, Some(Ok(_)));
            if sender.send(next).is_err() || is_last {
                return;
            }
        }
    };
    std::thread::Builder::new().spawn(read).map_err(Error::io("starting threads"))?;
    Ok(receiver)
}
