//! Finds the unusual records of files and streams.
//!
//! There are two passes: `learn` reads the baseline, and `score` the input. Without a baseline both read the input,
//! and a pipe is kept in a temporary file between them.

mod learn;
mod replay;
mod score;

use std::path::{Path, PathBuf};

use learn::Learned;
use rayon::ThreadPool;
pub use score::Outlier;
use score::Scoring;

use super::monitor::{Monitor, Summary};
use crate::error::require;
use crate::input::{Input, Source};
use crate::message::{Setting, message};
use crate::parallel::thread_pool;
use crate::store::{OutputFile, files_read};
use crate::vectors::outliers::Baseline;
use crate::{Encoder, Error, Options, Result};

/// A job that finds unusual records.
#[derive(Debug, Clone, Default)]
pub struct Outliers {
    /// The records to score. With no sources, the baseline is only learned and saved.
    pub input: Input,
    /// The records that say what is usual, or one saved baseline. With no sources, it is the input itself.
    pub baseline: Input,
    /// Where to save the baseline.
    pub save_baseline: Option<PathBuf>,
    /// If given, only this many of the most unusual records are reported, highest score first, when the input ends.
    /// Otherwise records are reported in input order, as they are read.
    pub top: Option<usize>,
    /// The least score that is reported.
    pub threshold: f64,
}

/// Scores the input's records, and gives those that the job asks for to `report`, some at a time.
///
/// ```
/// use jsonvec::Options;
/// use jsonvec::input::Input;
/// use jsonvec::run::{Outliers, outliers};
///
/// let job = Outliers { input: Input::file("fixtures/requests.jsonl"), top: Some(3), ..Outliers::default() };
/// let mut found = Vec::new();
/// outliers(&Options::default(), &job, &(), |some| Ok(found.extend_from_slice(some)))?;
/// assert!(found.len() == 3 && found[0].score >= found[1].score);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn outliers(
    options: &Options,
    job: &Outliers,
    monitor: &dyn Monitor,
    mut report: impl FnMut(&[Outlier]) -> Result<()> + Send,
) -> Result<Summary> {
    require!(job.threshold >= 0.0, message![Setting::Threshold, " must be a score of 0 or more"]);
    require!(
        ![&job.input, &job.baseline].iter().all(|input| input.sources.contains(&Source::Stdin)),
        message!["standard input cannot be both the records and the ", Setting::Baseline]
    );
    let encoder = Encoder::new(options)?;
    let pool = thread_pool(job.input.threads)?;
    let read = [files_read(&encoder, &job.input), job.baseline.sources.clone()].concat();
    let saved = job.save_baseline.as_deref().map(|path| OutputFile::create(Some(path), &read)).transpose()?;

    let mut input = job.input.requiring(encoder.unchecked_paths());
    let learned = match job.baseline.sources.is_empty() {
        true => learn::from_input(&encoder, &mut input, &pool, monitor)?,
        false => from_baseline(options, &encoder, &job.baseline, &mut input, &pool, monitor)?,
    };
    let Learned { baseline, mut summary, replay } = learned;
    // An empty input has no unusual records, but nor does it make a baseline.
    let Some(baseline) = baseline else {
        return if saved.is_none() { Ok(summary) } else { Err(Error::unmatched("there are no records to save")) };
    };
    // Saved before scoring, because a live log never ends.
    if let Some(mut saved) = saved {
        saved.write_bytes(baseline.to_json()?.as_bytes())?;
        saved.commit()?;
    }
    if input.sources.is_empty() {
        return Ok(Summary { records: baseline.records(), ..summary });
    }

    let scoring = Scoring { baseline: &baseline, top: job.top, threshold: job.threshold, pool: &pool, monitor };
    let scored = match replay {
        Some(replay) => scoring.replay(&replay, &mut report)?,
        None => scoring.input(&input, &mut report)?,
    };
    summary.records = scored.records;
    summary.rows = scored.rows;
    // Without a baseline, the second pass has skipped the same records as the first.
    if !job.baseline.sources.is_empty() {
        summary.skipped.absorb(scored.skipped);
    }
    Ok(summary)
}

/// Writes a baseline as a file that a job can be given. A failure leaves any older file untouched.
pub fn save_baseline(baseline: &Baseline, path: impl AsRef<Path>) -> Result<()> {
    crate::store::save(path.as_ref(), &[baseline.to_json()?.as_bytes()])
}

/// Reads a saved baseline, which may be compressed.
pub fn load_baseline(path: impl AsRef<Path>) -> Result<Baseline> {
    let path = path.as_ref();
    path.metadata().map_err(Error::io(path))?;
    let saved = learn::open_saved(&[Source::File(path.into())])?;
    saved.ok_or_else(|| Error::file(path, "this is not a saved jsonvec baseline"))
}

/// Opens or learns the baseline. A required path that it has need not be in `input`, so a live log is not held back.
fn from_baseline(
    options: &Options,
    encoder: &Encoder,
    baseline: &Input,
    input: &mut Input,
    pool: &ThreadPool,
    monitor: &dyn Monitor,
) -> Result<Learned> {
    if let Some(saved) = learn::open_saved(&baseline.sources)? {
        input.required.retain(|required| !saved.knows(&required.path));
        return Ok(Learned { baseline: Some(saved.with_options(options)?), summary: Summary::default(), replay: None });
    }
    let mut baseline = baseline.clone();
    if input.sources.is_empty() {
        baseline.required.append(&mut input.required);
    }
    let learned = learn::from_records(encoder, &baseline, &mut input.required, None, pool, monitor)?;
    if learned.summary.records < 2 {
        let cause = "this is not a saved baseline, and it has too few records to say what is usual";
        return Err(Error::file(baseline.sources[0].name(), cause));
    }
    Ok(learned)
}
