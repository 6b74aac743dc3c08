//! The first pass: records, or a saved file, to a baseline.

use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::ThreadPool;

use super::replay::{self, Replay};
use crate::input::{Input, ProvenanceBatch, ProvenanceWriter, Skipped, Source};
use crate::jobs::chunks::chunk_jobs;
use crate::jobs::monitor::{Monitor, Summary};
use crate::record::{Parser, RequiredPath};
use crate::vectors::outliers::{Baseline, Learner, is_saved_baseline};
use crate::{Encoder, Error, Result, parallel};

pub(super) const CHUNK_RECORDS: usize = 512;
/// This much of a file shows whether it is a saved baseline.
const SNIFFED_BYTES: u64 = 64;
/// Far above the largest saved baseline.
const MAX_SAVED_BYTES: u64 = 512 << 20;

pub(super) struct Learned {
    /// There is none if there were no records.
    pub baseline: Option<Baseline>,
    pub summary: Summary,
    /// The records again, if their source cannot be read twice.
    pub replay: Option<Replay>,
}

/// The saved baseline that `sources` are, unless they are records.
pub(super) fn open_saved(sources: &[Source]) -> Result<Option<Baseline>> {
    // Looking at the start of a pipe would use it up.
    for source in sources.iter().filter(|source| source.size().is_some()) {
        let mut reader = source.open(Arc::default())?;
        let mut json = Vec::new();
        reader.by_ref().take(SNIFFED_BYTES).read_to_end(&mut json).map_err(Error::io(source.name()))?;
        if !is_saved_baseline(&json) {
            continue;
        }
        if sources.len() > 1 {
            return Err(Error::file(
                source.name(),
                "a saved baseline cannot be joined with other files; give it alone",
            ));
        }
        reader.take(MAX_SAVED_BYTES).read_to_end(&mut json).map_err(Error::io(source.name()))?;
        return Baseline::parse(&json, source.name().as_ref()).map(Some);
    }
    Ok(None)
}

/// Learns from the very records that are to be scored. Their required paths are checked here, once and for all.
pub(super) fn from_input(
    encoder: &Encoder,
    input: &mut Input,
    pool: &ThreadPool,
    monitor: &dyn Monitor,
) -> Result<Learned> {
    let replay = input.size().is_none().then(Replay::new).transpose()?;
    let learned = from_records(encoder, input, &mut Vec::new(), replay, pool, monitor)?;
    input.required.clear();
    Ok(learned)
}

/// The records of one chunk, which have been checked.
#[derive(Default)]
struct Texts {
    text: String,
    ends: Vec<usize>,
    /// The same records as a block of a replay, if there is one.
    block: Vec<u8>,
    skipped: Skipped,
}

/// Learns from `input`, and removes from `unmatched` each path that one of its records matches.
pub(super) fn from_records(
    encoder: &Encoder,
    input: &Input,
    unmatched: &mut Vec<RequiredPath>,
    mut replay: Option<Replay>,
    pool: &ThreadPool,
    monitor: &dyn Monitor,
) -> Result<Learned> {
    let matched: Vec<AtomicBool> = unmatched.iter().map(|_| AtomicBool::new(false)).collect();
    let writer = replay.as_ref().map(|_| provenance_writer(encoder, input));
    // The paths that must match are those of `input` and `unmatched`.
    let mut learner = Learner::new(&encoder.with_unchecked_paths(Vec::new()));
    let mut summary = Summary::default();
    parallel::run(
        pool,
        chunk_jobs(input, CHUNK_RECORDS, false)?,
        || (Parser::default(), Vec::new(), ProvenanceBatch::default()),
        |(parser, found, provenance), chunk, outlet| {
            let texts: &mut Texts = &mut outlet.batch;
            texts.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
                texts.text.push_str(record.json());
                texts.ends.push(texts.text.len());
                for (required, matched) in unmatched.iter().zip(&matched) {
                    if !matched.load(Ordering::Relaxed) {
                        record.select(&required.path, found);
                        matched.fetch_or(!found.is_empty(), Ordering::Relaxed);
                    }
                }
                if let Some(writer) = &writer {
                    provenance.clear();
                    writer.push(record, writer.site(origin), None, found, provenance);
                    replay::write_entry(provenance, record, &mut texts.block);
                }
                Ok(())
            })?;
            Ok(())
        },
        |texts| {
            let mut start = 0;
            for end in texts.ends.drain(..) {
                learner.add_valid(&texts.text[start..end]).map_err(Error::in_batch(summary.records as usize))?;
                summary.records += 1;
                start = end;
            }
            if let Some(replay) = &mut replay {
                replay.append(&texts.block)?;
            }
            texts.text.clear();
            texts.block.clear();
            summary.skipped.absorb(std::mem::take(&mut texts.skipped));
            monitor.progress(summary.records)
        },
    )?;
    let mut matched = matched.into_iter().map(AtomicBool::into_inner);
    unmatched.retain(|_| matched.next() == Some(false));
    let baseline = (summary.records > 0).then(|| pool.install(|| learner.finish())).transpose()?;
    Ok(Learned { baseline, summary, replay: replay.map(Replay::finish).transpose()? })
}

pub(super) fn provenance_writer(encoder: &Encoder, input: &Input) -> ProvenanceWriter {
    ProvenanceWriter::new(encoder.kept().iter().chain(encoder.shown()), input.names_files())
}
