//! The public face: learning a baseline, and scoring records against it.

use std::path::Path as FilePath;
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;

use super::facts::FactReader;
use super::judge::Judge;
use super::learn::{self, Sample};
use super::model::Model;
use super::reason::{self, Phrases, Reason};
use super::saved;
use super::tally::Standing;
use crate::error::require;
use crate::message::{Part, Setting, message};
use crate::record::{Parser, Path, PathCheck, Record};
use crate::{Encoder, Error, Notice, Options, Result};

/// The score at which a record counts as unusual, unless another is chosen: one baseline record in a thousand.
pub const DEFAULT_THRESHOLD: f64 = 3.0;

/// The records of a batch that one thread takes at a time.
const RECORDS_PER_TASK: usize = 1024;

/// Learns a [`Baseline`] from records that are given one at a time. It holds a bounded, uniform sample of them.
///
/// ```
/// use jsonvec::analysis::outliers::Learner;
/// use jsonvec::{Encoder, Options};
///
/// let mut learner = Learner::new(&Encoder::new(&Options::default())?);
/// for second in 0..60 {
///     learner.add(format!(r#"{{"at": "2025-03-01T09:00:{second:02}Z", "status": "ok"}}"#))?;
/// }
/// assert_eq!(learner.finish()?.records(), 60);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub struct Learner {
    encoder: Encoder,
    parser: Parser,
    reader: FactReader,
    sample: Sample,
    check: PathCheck,
}

impl Learner {
    /// A learner that reads records as `encoder` does, and leaves out the same fields.
    pub fn new(encoder: &Encoder) -> Self {
        let reader = FactReader::new(encoder.session());
        let sample = Sample::new(&encoder.settings().weights);
        let check = PathCheck::new(&encoder.unchecked_paths());
        Self { encoder: encoder.with_unchecked_paths(Vec::new()), parser: Parser::default(), reader, sample, check }
    }

    /// Adds the JSON text of one record. Give records in the order in which they happened, if they have one: that is
    /// how a counter is told from a quantity.
    pub fn add(&mut self, json: impl AsRef<[u8]>) -> Result<()> {
        let record = self.parser.parse(json.as_ref())?;
        self.check.observe(record);
        self.reader.read(record)?;
        self.sample.offer(self.reader.facts(), self.reader.paths());
        Ok(())
    }

    /// The same for text that is known to be valid, which is not even parsed unless the sample takes it.
    pub(crate) fn add_valid(&mut self, json: &str) -> Result<()> {
        if self.sample.wants_next() || !self.check.is_satisfied() {
            return self.add(json);
        }
        self.sample.pass();
        Ok(())
    }

    /// Learns from the records, on all threads of the current rayon pool. It is an error if there were none, or
    /// if a path that was chosen for the encoder matched none of them.
    pub fn finish(self) -> Result<Baseline> {
        self.check.finish()?;
        Ok(Baseline { encoder: self.encoder, model: Arc::new(learn::learn(self.sample)?) })
    }
}

/// What is usual among some records. It is cheap to clone, and any number of threads may share it.
#[derive(Clone)]
pub struct Baseline {
    encoder: Encoder,
    model: Arc<Model>,
}

/// How unusual a record is, and why.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// About one baseline record in `10^score` is as odd as this one.
    pub score: f64,
    /// The fields that make it so, the largest share first. A wholly ordinary record has none.
    pub reasons: Vec<Reason>,
}

impl std::fmt::Debug for Baseline {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Baseline").field("records", &self.records()).finish_non_exhaustive()
    }
}

impl Baseline {
    /// Learns from a batch of records. See [`Learner`].
    pub fn fit(encoder: &Encoder, records: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut learner = Learner::new(encoder);
        for (index, json) in records.iter().enumerate() {
            learner.add(json).map_err(Error::in_batch(index))?;
        }
        learner.finish()
    }

    /// The score of each record, on all threads of the current rayon pool: about one baseline record in `10^score` is
    /// as odd. A record that is itself in the baseline is judged against the others.
    pub fn scores(&self, records: &[impl AsRef<[u8]> + Sync]) -> Result<Vec<f64>> {
        self.each(records, |_, score| score)
    }

    /// The same scores, each with its reasons.
    pub fn explain(&self, records: &[impl AsRef<[u8]> + Sync]) -> Result<Vec<Verdict>> {
        self.each(records, |scorer, score| Verdict { score, reasons: scorer.reasons() })
    }

    fn each<T: Send>(
        &self,
        records: &[impl AsRef<[u8]> + Sync],
        report: impl Fn(&mut Scorer<'_>, f64) -> T + Sync,
    ) -> Result<Vec<T>> {
        let tasks = records.par_chunks(RECORDS_PER_TASK).enumerate().map_init(
            || (Parser::default(), self.scorer()),
            |(parser, scorer), (task, records)| {
                let one = |(json, index)| {
                    let score = parser.parse(AsRef::as_ref(json)).and_then(|record| scorer.score(record));
                    Ok(report(scorer, score.map_err(Error::in_batch(index))?))
                };
                records.iter().zip(task * RECORDS_PER_TASK..).map(one).collect::<Result<Vec<T>>>()
            },
        );
        // Gathered in order first, so that the error is that of the first bad record.
        let tasks: Vec<Vec<T>> = tasks.collect::<Vec<_>>().into_iter().collect::<Result<_>>()?;
        Ok(tasks.into_iter().flatten().collect())
    }

    /// The number of records that it was learned from.
    pub fn records(&self) -> u64 {
        self.model.records
    }

    /// The encoder whose settings say how records are read.
    pub fn encoder(&self) -> &Encoder {
        &self.encoder
    }

    /// The contents of a saved baseline. They include the names of fields and their common values.
    ///
    /// ```
    /// use jsonvec::analysis::outliers::Baseline;
    /// use jsonvec::{Encoder, Options};
    ///
    /// let baseline = Baseline::fit(&Encoder::new(&Options::default())?, &[r#"{"level": "info"}"#; 100])?;
    /// let again = Baseline::from_json(baseline.to_json()?)?;
    /// assert_eq!(again.scores(&[r#"{"level": 7}"#])?, baseline.scores(&[r#"{"level": 7}"#])?);
    /// # Ok::<(), jsonvec::Error>(())
    /// ```
    pub fn to_json(&self) -> Result<String> {
        saved::to_json(&self.encoder, &self.model)
    }

    /// The baseline that [`Self::to_json`] described. One that is damaged, or from a newer version, is refused.
    pub fn from_json(json: impl AsRef<[u8]>) -> Result<Self> {
        Self::parse(json.as_ref(), FilePath::new("<baseline>"))
    }

    pub(crate) fn parse(json: &[u8], name: &FilePath) -> Result<Self> {
        saved::parse(json, name).map(|(encoder, model)| Self { encoder, model: Arc::new(model) })
    }

    /// This baseline with more paths to keep, show or exclude. Any other choice must be one that it already has.
    pub fn with_options(mut self, options: &Options) -> Result<Self> {
        let all_but_exclusions = Options { exclude: Vec::new(), ..options.clone() };
        let extended = all_but_exclusions.extend_model(self.encoder.model().clone(), self.encoder.space());
        let Some(mut extended) = extended.ok().filter(|_| options.model.is_none()) else {
            return Err(Error::invalid(message![
                "a saved baseline fixes every setting; only ",
                Setting::Keep,
                ", ",
                Setting::Show,
                " and ",
                Setting::Exclude,
                " may be added"
            ]));
        };
        for path in &options.exclude {
            if !extended.settings.exclude.contains(path) {
                extended.settings.exclude.push(path.clone());
            }
        }
        for path in options.keep.iter().chain(&options.exclude) {
            hide(Arc::make_mut(&mut self.model), path)?;
        }
        self.encoder = self.encoder.with_model(|model| *model = extended)?;
        Ok(self)
    }

    /// Whether `path` matches one of the baseline's fields, or is one that was chosen when it was learned.
    pub(crate) fn knows(&self, path: &Path) -> bool {
        let chosen = [self.encoder.kept(), self.encoder.shown(), &self.encoder.settings().exclude];
        chosen.iter().any(|paths| paths.contains(path)) || self.model.fields_under(path).contains(&true)
    }

    /// Buffers for one thread.
    pub(crate) fn scorer(&self) -> Scorer<'_> {
        Scorer {
            model: &self.model,
            reader: FactReader::new(self.encoder.session()),
            judge: Judge::default(),
            phrases: Phrases::default(),
        }
    }
}

/// Marks the fields that will no longer be seen once `path` is excluded, so that they are not missed.
fn hide(model: &mut Model, path: &Path) -> Result<()> {
    for (is_under, field) in model.fields_under(path).into_iter().zip(&mut model.fields) {
        field.is_hidden |= is_under;
    }
    // A container that holds nothing else goes unseen too.
    let mut has_hidden = vec![false; model.fields.len()];
    let mut has_shown = has_hidden.clone();
    for (own, field) in model.fields.iter_mut().enumerate().skip(1).rev() {
        field.is_hidden |= has_hidden[own] && !has_shown[own];
        let marks = if field.is_hidden { &mut has_hidden } else { &mut has_shown };
        marks[usize::from(field.parent)] = true;
    }
    for kind in &model.kinds {
        let Some(split) = &kind.split else { continue };
        let field = model.field(kind.columns[split.column].field);
        require!(
            !field.is_hidden,
            message![
                "the saved baseline tells kinds of record apart by ",
                Part::value(&field.path),
                ", so that cannot be left out; use ",
                Setting::Show,
                " to see it, or save the baseline again without it"
            ]
        );
    }
    Ok(())
}

/// Scores records one at a time.
pub(crate) struct Scorer<'a> {
    model: &'a Model,
    reader: FactReader,
    judge: Judge,
    phrases: Phrases,
}

impl Scorer<'_> {
    pub fn score(&mut self, record: Record<'_>) -> Result<f64> {
        self.reader.read(record)?;
        let facts = self.reader.facts();
        let standing = match self.model.fingerprints.contains(facts.fingerprint().into()) {
            true => Standing::Counted,
            false => Standing::Stranger,
        };
        Ok(self.model.scale.score(self.judge.judge(self.model, facts, standing)))
    }

    /// The reasons for the last score.
    pub fn reasons(&mut self) -> Vec<Reason> {
        reason::reasons(
            self.model,
            self.reader.facts(),
            self.reader.paths(),
            &mut self.judge.findings,
            &mut self.phrases,
        )
    }

    /// What the walk has noticed about fields since this was last called.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.reader.session.walker.take_notices()
    }
}
