//! One row for each group of records.
//!
//! The first pass copies records to a spool, each linked to the one before it in its group. The second walks each
//! group's records into one row. So memory holds a few words for each group, and one row's terms for each thread.

use hashbrown::HashMap;
use rayon::ThreadPool;

use super::chunks::chunk_jobs;
use super::monitor::{Monitor, Summary};
use super::rows::Pipeline;
use crate::input::{Input, ProvenanceWriter, Site, Skipped};
use crate::message::{Message, Part, message};
use crate::parallel;
use crate::record::{Node, Parser, Path, Record, Value, ValueKey};
use crate::store::Spool;
use crate::{Error, Result, Setting};

/// The most groups in one run. Each takes about 120 bytes of memory.
pub const MAX_GROUPS: usize = 50_000_000;
const CHUNK_RECORDS: usize = 1024;
/// A job's groups hold about this many records, unless one group alone has more.
const JOB_RECORDS: u64 = 4096;

/// Where a record is in the spool. Its text follows the link to the record before it in its group.
#[derive(Clone, Copy, Default)]
struct Link {
    offset: u64,
    len: u32,
}

impl Link {
    const BYTES: usize = size_of::<[u64; 2]>();

    fn to_bytes(self) -> [u8; Self::BYTES] {
        bytemuck::cast([self.offset, self.len.into()])
    }

    fn from_bytes(bytes: &[u8]) -> Self {
        let [offset, len]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
        Self { offset, len: len as u32 }
    }
}

struct Group {
    /// Where its first record came from.
    site: Site,
    last: Link,
    records: u64,
}

/// One chunk's records, each with its group.
#[derive(Default)]
struct Keyed {
    records: Vec<KeyedRecord>,
    /// The records' JSON, one after another.
    text: Vec<u8>,
    skipped: Skipped,
}

struct KeyedRecord {
    key: ValueKey,
    site: Site,
    len: usize,
}

/// Records that have been sorted into groups, in order of first appearance.
pub(super) struct Groups<'a> {
    group_by: &'a [Path],
    spool: Spool,
    groups: Vec<Group>,
    summary: Summary,
}

impl<'a> Groups<'a> {
    /// The first pass.
    pub fn read(
        input: &Input,
        group_by: &'a [Path],
        provenance: &ProvenanceWriter,
        pool: &ThreadPool,
        monitor: &dyn Monitor,
    ) -> Result<Self> {
        let mut groups = Self { group_by, spool: Spool::new(None)?, groups: Vec::new(), summary: Summary::default() };
        let mut numbers = HashMap::new();
        parallel::run(
            pool,
            chunk_jobs(input, CHUNK_RECORDS, false)?,
            Parser::default,
            |parser, chunk, outlet| {
                let keyed: &mut Keyed = &mut outlet.batch;
                let mut found = Vec::new();
                keyed.skipped = chunk.each(parser, input.skip_invalid, |record, origin| {
                    let value = group_value(record, group_by, &mut found).map_err(|cause| origin.error(cause))?;
                    let json = record.json().as_bytes();
                    keyed.text.extend_from_slice(json);
                    let site = provenance.site(origin);
                    keyed.records.push(KeyedRecord { key: record.value_key(value), site, len: json.len() });
                    Ok(())
                })?;
                Ok(())
            },
            |keyed| {
                groups.add(keyed, &mut numbers)?;
                monitor.progress(groups.summary.records)
            },
        )?;
        groups.spool.flush()?;
        Ok(groups)
    }

    /// Empties `keyed` into the spool. `numbers` says which group has each key.
    fn add(&mut self, keyed: &mut Keyed, numbers: &mut HashMap<ValueKey, u32>) -> Result<()> {
        let mut start = 0;
        for KeyedRecord { key, site, len } in keyed.records.drain(..) {
            let number = *numbers.entry(key).or_insert(self.groups.len() as u32) as usize;
            if number == MAX_GROUPS {
                let cause = format!(" has found more than the limit of {MAX_GROUPS} groups");
                return Err(Error::limit(message![Setting::GroupBy, cause]));
            }
            if number == self.groups.len() {
                self.groups.push(Group { site, last: Link::default(), records: 0 });
            }
            let group = &mut self.groups[number];
            let link = Link { offset: self.spool.len(), len: len as u32 };
            self.spool.append(&group.last.to_bytes())?;
            self.spool.append(&keyed.text[start..start + len])?;
            start += len;
            group.last = link;
            group.records += 1;
            self.summary.records += 1;
        }
        keyed.text.clear();
        self.summary.skipped.absorb(std::mem::take(&mut keyed.skipped));
        Ok(())
    }

    /// The second pass.
    pub fn encode(self, pipeline: Pipeline<'_, '_>) -> Result<Summary> {
        let most_groups = pipeline.job_rows();
        let mut rest = &self.groups[..];
        let jobs = Box::new(move |_: &_| {
            let mut records = 0;
            let fitting = rest.iter().take(most_groups).take_while(|group| {
                records += group.records;
                records <= JOB_RECORDS
            });
            rest.split_off(..fitting.count().max(1)).map(Ok)
        });
        let written = pipeline.run(jobs, Some(self.summary.records), |parser, maker, groups, outlet| {
            let mut buffer = Vec::new();
            let mut found = Vec::new();
            for group in groups {
                maker.start_row(outlet)?;
                // The links lead from the last record back to the first, which gives the row its provenance.
                let mut link = group.last;
                for remaining in (0..group.records).rev() {
                    buffer.resize(Link::BYTES + link.len as usize, 0);
                    self.spool.read_at(link.offset, &mut buffer)?;
                    link = Link::from_bytes(&buffer[..Link::BYTES]);
                    let record = parser.parse(&buffer[Link::BYTES..])?;
                    maker.add(record, outlet)?;
                    if remaining == 0 {
                        let value = group_value(record, self.group_by, &mut found).map_err(Error::invalid)?;
                        maker.finish_row(outlet)?;
                        maker.describe_row(record, || group.site.clone(), Some(record.written(value)), outlet);
                    }
                }
            }
            Ok(())
        })?;
        Ok(Summary { rows: written.rows, ..self.summary })
    }
}

/// The first of the fields that the record has, and that is not null.
fn group_value(record: Record<'_>, group_by: &[Path], found: &mut Vec<Node>) -> Result<Node, Message> {
    for path in group_by {
        record.select(path, found);
        found.retain(|&node| record.value(node) != Value::Null);
        let Some((&first, others)) = found.split_first() else { continue };
        if others.iter().any(|&node| record.value_key(node) != record.value_key(first)) {
            return Err(message![Setting::GroupBy.with(path), " matches different values in this record"]);
        }
        return Ok(first);
    }
    let mut cause = message!["the record has no "];
    for (at, path) in group_by.iter().enumerate() {
        cause = message![cause, if at == 0 { "" } else { " or " }, Part::value(path)];
    }
    Err(message![cause, " to group by; add a fallback ", Setting::GroupBy, ", or ", Setting::SkipInvalid])
}
