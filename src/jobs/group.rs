//! One row for each group of records (`--group-by`).
//!
//! The first pass copies records to a temporary file, each linked to the one before it in its group. The second walks
//! each group's records into one bag. So memory holds a few words for each group, and one bag for each thread.

use std::fs::File;
use std::io::{self, BufWriter, Write};

use hashbrown::HashMap;
use rayon::ThreadPool;

use super::rows::write_rows;
use super::{Encode, Monitor, Summary};
use crate::input::ProvenanceWriter;
use crate::input::{Input, Skipped};
use crate::jobs::chunks::chunk_jobs;
use crate::parallel::{self};
use crate::record::{Node, Parser, Record, Value};
use crate::record::{Path, ValueKey};
use crate::store::Writer;
use crate::{Encoder, Error, Result, Setting};

/// The most groups in one run. Each takes about 100 bytes of memory.
pub const MAX_GROUPS: usize = 50_000_000;
const CHUNK_RECORDS: usize = 1024;
/// A job's groups hold about this many records, unless one group alone has more.
const JOB_RECORDS: u64 = 4096;

/// The offset and length of something in the spool.
type Extent = [u64; 2];
const LINK_BYTES: usize = size_of::<Extent>();

struct Group {
    label: Extent,
    /// The last record. Each record starts with the extent of the one before it.
    last: Extent,
    records: u64,
}

/// One chunk's records: each one's group and where its label and its text end. Only a group's first has a label.
#[derive(Default)]
struct Keyed {
    entries: Vec<(ValueKey, usize, usize)>,
    bytes: Vec<u8>,
    skipped: Skipped,
}

struct Spool {
    file: BufWriter<File>,
    len: u64,
}

impl Spool {
    fn append(&mut self, parts: [&[u8]; 2]) -> Result<Extent> {
        parts.iter().try_for_each(|part| self.file.write_all(part)).map_err(spool_error)?;
        let len = (parts[0].len() + parts[1].len()) as u64;
        self.len += len;
        Ok([self.len - len, len])
    }
}

fn spool_error(error: io::Error) -> Error {
    Error::io(format!("a temporary file in {} (set TMPDIR to move it)", std::env::temp_dir().display()))(error)
}

fn read(file: &File, [offset, len]: Extent, buffer: &mut Vec<u8>) -> Result<()> {
    buffer.resize(len as usize, 0);
    positioned_io::ReadAt::read_exact_at(file, offset, buffer).map_err(spool_error)
}

pub(super) fn encode(
    encoder: &Encoder,
    Encode { input, group_by, .. }: &Encode,
    writer: Writer,
    pool: &ThreadPool,
    monitor: &dyn Monitor,
) -> Result<Summary> {
    let (file, groups, summary) = partition(encoder, input, group_by, pool, monitor)?;
    let encoder = &encoder.with_model(|model| model.keep.extend(group_by.iter().cloned()))?;
    let (mut rest, labelled) = (&groups[..], writer.wants_labels());
    let jobs = Box::new(move |_: &_| {
        let mut records = 0;
        let small = rest.iter().take(encoder.batch_rows()).take_while(|group| {
            records += group.records;
            records <= JOB_RECORDS
        });
        rest.split_off(..small.count().max(1)).map(Ok)
    });
    let written = write_rows(
        (encoder, writer, monitor),
        (pool, jobs, Some(summary.records)),
        |parser, maker, groups, outlet| {
            let mut buffer = Vec::new();
            for group in groups {
                maker.session.start_row();
                let mut extent = group.last;
                for _ in 0..group.records {
                    read(&file, extent, &mut buffer)?;
                    extent = bytemuck::pod_read_unaligned(&buffer[..LINK_BYTES]);
                    maker.session.add(parser.parse(&buffer[LINK_BYTES..])?)?;
                }
                maker.session.finish_terms();
                maker.make_room(outlet)?;
                maker.push(&mut outlet.batch)?;
                if labelled {
                    read(&file, group.label, &mut buffer)?;
                    outlet.batch.batch.labels.extend_from_slice(&buffer);
                }
            }
            Ok(())
        },
    )?;
    Ok(Summary { rows: written.rows, ..summary })
}

fn partition(
    encoder: &Encoder,
    input: &Input,
    group_by: &[Path],
    pool: &ThreadPool,
    monitor: &dyn Monitor,
) -> Result<(File, Vec<Group>, Summary)> {
    let labeller =
        ProvenanceWriter::new(encoder.kept().iter().filter(|&path| *path != group_by[0]), input.sources.len() > 1);
    let mut spool =
        Spool { file: BufWriter::with_capacity(1 << 20, tempfile::tempfile().map_err(spool_error)?), len: 0 };
    let (mut groups, mut by_key, mut summary) = (Vec::new(), HashMap::<ValueKey, u32>::new(), Summary::default());
    let mut input = input.clone();
    input.required.extend(group_by.iter().map(|path| Setting::GroupBy.requires(path)));
    parallel::run(
        pool,
        chunk_jobs(&input, CHUNK_RECORDS, false)?,
        Parser::default,
        |parser, chunk, outlet| {
            let (keyed, mut found, mut seen): (&mut Keyed, _, _) =
                (&mut outlet.batch, Vec::new(), hashbrown::HashSet::new());
            keyed.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
                let node = group_field(record, group_by, &mut found).map_err(|cause| origin.error(cause))?;
                let key = record.value_key(node);
                if seen.insert(key) {
                    labeller.write(
                        record,
                        origin,
                        Some((&group_by[0], record.written(node))),
                        &mut found,
                        &mut keyed.bytes,
                    );
                }
                let label_end = keyed.bytes.len();
                keyed.bytes.extend_from_slice(record.json().as_bytes());
                keyed.entries.push((key, label_end, keyed.bytes.len()));
                Ok(())
            })?;
            Ok(())
        },
        |keyed| {
            let mut start = 0;
            for (key, label_end, end) in keyed.entries.drain(..) {
                let number = *by_key.entry(key).or_insert(groups.len() as u32) as usize;
                if number == MAX_GROUPS {
                    return Err(Error::limit(format!(
                        "--group-by has found more than the limit of {MAX_GROUPS} groups"
                    )));
                } else if number == groups.len() {
                    groups.push(Group {
                        label: spool.append([&keyed.bytes[start..label_end], &[]])?,
                        last: [0; 2],
                        records: 0,
                    });
                }
                let group = &mut groups[number];
                group.last = spool.append([bytemuck::bytes_of(&group.last), &keyed.bytes[label_end..end]])?;
                (start, group.records, summary.records) = (end, group.records + 1, summary.records + 1);
            }
            keyed.bytes.clear();
            summary.skipped.absorb(std::mem::take(&mut keyed.skipped));
            monitor.progress(summary.records)
        },
    )?;
    Ok((spool.file.into_inner().map_err(|error| spool_error(error.into_error()))?, groups, summary))
}

/// The first of the fields that the record has, and that is not null.
fn group_field(record: Record<'_>, group_by: &[Path], found: &mut Vec<Node>) -> Result<Node, String> {
    for path in group_by {
        record.select(path, found);
        found.retain(|&node| record.value(node) != Value::Null);
        match found[..] {
            [] => {}
            [first, ..] if found.iter().skip(1).all(|&node| record.value_key(node) == record.value_key(first)) => {
                return Ok(first);
            }
            _ => return Err(format!("--group-by {path} matches different values in this record")),
        }
    }
    let paths = group_by.iter().map(Path::to_string).collect::<Vec<_>>().join(" or ");
    Err(format!("the record has no {paths} to group by; add a fallback --group-by, or --skip-invalid"))
}
