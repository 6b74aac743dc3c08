//! The public way in: records in memory, to pairs or groups.

use rayon::prelude::*;

use super::corpus::{Corpus, Side};
use super::reader::{Batch, Reader};
use super::results::{Groups, LinkOptions, Pairs};
use super::work::{PerThread, Progress, Stage};
use super::{groups, pairs};
use crate::encoder::Notices;
use crate::error::require;
use crate::message::message;
use crate::record::{Parser, PathCheck};
use crate::space::Preset;
use crate::{Encoder, Error, Notice, Options, Result, Setting};

/// Records are read this many to a task, and this many tasks at a time, which bounds the memory that reading takes.
const TASK_RECORDS: usize = 256;
const WAVE_TASKS: usize = 64;

/// Takes the records of one or two tables, and links them.
///
/// Its calls run on the current rayon pool, and the results are the same for any number of threads.
///
/// ```
/// use jsonvec::Options;
/// use jsonvec::analysis::link::{LinkOptions, Linker, Side};
///
/// let mut linker = Linker::new(&Options::default())?;
/// linker.add(Side::Left, r#"{"name": "Madame Uppercut", "town": "Metro City"}"#)?;
/// linker.add(Side::Left, r#"{"name": "Molecule Man", "town": "Springfield"}"#)?;
/// linker.add_batch(Side::Right, &[r#"{"hero": "Molecule Mann, Springfield"}"#, r#"{"hero": "Eternal Flame"}"#])?;
///
/// let found = linker.pairs(&LinkOptions::default(), &|_| Ok(()))?;
/// assert_eq!((found.pairs[0].left, found.pairs[0].right), (1, 0));
/// assert_eq!(found.unmatched_left, [0]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub struct Linker {
    encoder: Encoder,
    parser: Parser,
    reader: Reader,
    corpus: Corpus,
    /// A chosen path need be in only one of the tables.
    pub(crate) check: PathCheck,
    notices: Notices,
}

impl Linker {
    /// A linker that reads fields as `options` say, under the `match` preset unless they name another or a model.
    /// It weighs terms by the records that it is given, so a model lends only its settings.
    pub fn new(options: &Options) -> Result<Self> {
        let preset = options.preset.or(options.model.is_none().then_some(Preset::Match));
        let encoder = Encoder::new(&Options { preset, ..options.clone() })?;
        require!(
            !encoder.settings().is_table(),
            message![Setting::Preset.with("table"), " makes columns for a model, and linking needs terms"]
        );
        Ok(Self {
            parser: Parser::default(),
            reader: Reader::new(&encoder),
            corpus: Corpus::default(),
            check: PathCheck::new(&encoder.unchecked_paths()),
            notices: Notices::default(),
            encoder,
        })
    }

    /// The encoder whose terms are compared.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// Adds the JSON text of one record as the next row of a table.
    pub fn add(&mut self, side: Side, json: impl AsRef<[u8]>) -> Result<()> {
        let record = self.parser.parse(json.as_ref())?;
        self.check.observe(record);
        let mut batch = Batch::default();
        self.reader.read(record, &mut batch)?;
        self.reader.finish(&mut batch);
        self.absorb(side, &mut batch)
    }

    /// Adds many records, on all threads. After an [`Error::Batch`], some of those before the bad one have been added.
    pub fn add_batch(&mut self, side: Side, records: &[impl AsRef<[u8]> + Sync]) -> Result<()> {
        let encoder = self.encoder.clone();
        let readers = PerThread::new(|| (Parser::default(), Reader::new(&encoder)));
        let read = |first: usize| {
            readers.with(|(parser, reader)| {
                let mut batch = Batch::default();
                for (index, json) in records.iter().enumerate().skip(first).take(TASK_RECORDS) {
                    let read = parser.parse(json.as_ref()).and_then(|record| reader.read(record, &mut batch));
                    read.map_err(Error::in_batch(index))?;
                }
                reader.finish(&mut batch);
                Ok(batch)
            })
        };
        let firsts: Vec<usize> = (0..records.len()).step_by(TASK_RECORDS).collect();
        for wave in firsts.chunks(WAVE_TASKS) {
            let batches: Vec<Result<Batch>> = wave.par_iter().map(|&first| read(first)).collect();
            batches.into_iter().try_for_each(|batch| self.absorb(side, &mut batch?))?;
        }
        records.iter().try_for_each(|json| self.check.observe_json(json))
    }

    pub(crate) fn absorb(&mut self, side: Side, batch: &mut Batch) -> Result<()> {
        self.notices.add(&mut batch.notices);
        self.corpus.absorb(side, batch)
    }

    /// Whether any record of a table has a value that is compared.
    pub fn has_values(&self, side: Side) -> bool {
        self.corpus.has_values(side)
    }

    /// What has been noticed about fields since this was last called.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.take().to_vec()
    }

    /// The pairs of a left and a right record that are one entity.
    pub fn pairs(self, options: &LinkOptions, progress: Progress<'_>) -> Result<Pairs> {
        options.check(2)?;
        self.check.finish()?;
        pairs::link(self.corpus.finish(), options, Stage::whole(progress))
    }

    /// The groups of left records that are one entity. There must be no right ones.
    pub fn groups(self, options: &LinkOptions, progress: Progress<'_>) -> Result<Groups> {
        options.check(1)?;
        self.check.finish()?;
        let gathered = self.corpus.finish();
        require!(gathered.right.row_count == 0, "groups are found within the left table, and there are right records");
        groups::link(gathered, options, Stage::whole(progress))
    }
}

/// Links two tables of JSON texts, with no tuning.
///
/// ```
/// use jsonvec::analysis::link;
///
/// let shop = [r#"{"title": "Sony PS-LX350H turntable"}"#, r#"{"title": "Bose 161 speakers"}"#];
/// let supplier = [r#"{"item": "speakers, BOSE 161"}"#, r#"{"item": "turntable PSLX350H (Sony)"}"#];
/// let found = link::link_pairs(&shop, &supplier)?;
/// assert_eq!(found.pairs.iter().map(|pair| pair.right).collect::<Vec<_>>(), [1, 0]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn link_pairs(left: &[impl AsRef<[u8]> + Sync], right: &[impl AsRef<[u8]> + Sync]) -> Result<Pairs> {
    let mut linker = Linker::new(&Options::default())?;
    linker.add_batch(Side::Left, left)?;
    linker.add_batch(Side::Right, right)?;
    linker.pairs(&LinkOptions::default(), &|_| Ok(()))
}

/// Groups the JSON texts of one table, with no tuning.
///
/// ```
/// use jsonvec::analysis::link;
///
/// let found = link::link_groups(&[
///     r#"{"name": "Molecule Man", "town": "Springfield"}"#,
///     r#"{"name": "Madame Uppercut", "town": "Metro City"}"#,
///     r#"{"name": "Molecule Mann", "town": "Springfield"}"#,
/// ])?;
/// assert_eq!(found.groups[0].iter().map(|member| member.row).collect::<Vec<_>>(), [0, 2]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn link_groups(records: &[impl AsRef<[u8]> + Sync]) -> Result<Groups> {
    let mut linker = Linker::new(&Options::default())?;
    linker.add_batch(Side::Left, records)?;
    linker.groups(&LinkOptions::default(), &|_| Ok(()))
}
