//! Links two tables, or groups the records of one.

use jsonvec::Notice;
use jsonvec::analysis::link::{Explanation, LinkOptions, Linker, Side};
use jsonvec::run::Monitor;
use pyo3::prelude::*;

use crate::errors::{exception, exception_from, in_table, to_json};
use crate::records::{Records, Texts};
use crate::settings::Settings;
use crate::watch::watch;

/// The arguments of `jsonvec.link`, apart from its tables.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Request {
    settings: Settings,
    threshold: Option<f32>,
    many: bool,
    explain: bool,
    threads: usize,
}

/// A link between two rows. In a group, `left` is the group's first row.
#[derive(IntoPyObject)]
pub struct Link {
    left: usize,
    right: usize,
    score: f64,
    /// As JSON.
    explanation: Option<String>,
}

impl Link {
    fn new(left: usize, right: usize, score: f32, explanation: Option<&Explanation>) -> PyResult<Self> {
        Ok(Self { left, right, score: as_printed(score), explanation: explanation.map(to_json).transpose()? })
    }
}

#[derive(IntoPyObject)]
pub struct Linked {
    links: Vec<Link>,
    threshold: f64,
    near_threshold: usize,
    unmatched_left: Vec<usize>,
    unmatched_right: Vec<usize>,
}

/// Without `right`, the links are from each group's first row to each of its rows, itself among them.
#[pyfunction]
pub fn link(py: Python<'_>, left: Records, right: Option<Records>, request: Request) -> PyResult<Linked> {
    let options = LinkOptions { threshold: request.threshold, many: request.many, explain: request.explain };
    watch(py, request.threads, move |monitor| {
        let mut linker = Linker::new(&request.settings.into_options()?).map_err(exception)?;
        add_table(&mut linker, Side::Left, &left, monitor)?;
        match &right {
            Some(right) => {
                add_table(&mut linker, Side::Right, right, monitor)?;
                pairs(linker, &options, monitor)
            }
            None => groups(linker, &options, monitor),
        }
    })
}

fn add_table(linker: &mut Linker, side: Side, records: &Records, monitor: &dyn Monitor) -> PyResult<()> {
    let table = if side == Side::Left { "left" } else { "right" };
    let added = records.for_each_stretch(0..records.len, &mut Texts::default(), |first, texts| {
        linker.add_batch(side, texts).map_err(|error| exception_from(first, error))?;
        monitor.progress(0).map_err(exception)
    });
    added.map_err(|error| in_table(table, error))?;
    linker.take_notices().iter().for_each(|notice| monitor.notice(notice));
    if records.len > 0 && !linker.has_values(side) {
        let message = format!("no record of the {table} table has a value that is compared, so none can be linked");
        monitor.notice(&Notice::Other(message.into()));
    }
    Ok(())
}

fn pairs(linker: Linker, options: &LinkOptions, monitor: &dyn Monitor) -> PyResult<Linked> {
    let found = linker.pairs(options, &|_| monitor.progress(0)).map_err(exception)?;
    let links = found.pairs.iter().map(|pair| Link::new(pair.left, pair.right, pair.score, pair.explanation.as_ref()));
    Ok(Linked {
        links: links.collect::<PyResult<_>>()?,
        threshold: as_printed(found.threshold.value),
        near_threshold: found.threshold.near,
        unmatched_left: found.unmatched_left,
        unmatched_right: found.unmatched_right,
    })
}

fn groups(linker: Linker, options: &LinkOptions, monitor: &dyn Monitor) -> PyResult<Linked> {
    let found = linker.groups(options, &|_| monitor.progress(0)).map_err(exception)?;
    let mut links = Vec::new();
    for group in &found.groups {
        for member in group {
            links.push(Link::new(group[0].row, member.row, member.score, member.explanation.as_ref())?);
        }
    }
    Ok(Linked {
        links,
        threshold: as_printed(found.threshold.value),
        near_threshold: found.threshold.near,
        unmatched_left: found.unmatched,
        unmatched_right: Vec::new(),
    })
}

/// The double that has the same shortest digits, so that a score of 0.93 is not 0.9300000071525574.
fn as_printed(score: f32) -> f64 {
    zmij::Buffer::new().format(score).parse().unwrap_or(score.into())
}
