//! Writes pairs and groups, with the provenance of their rows.

use serde::Serialize;
use serde::ser::{Error, SerializeMap, Serializer};

use super::columns::{EXPLANATION_HEADER, ProvenanceColumns, cell, explanation_cells};
use super::sink::Sink;
use crate::input::Provenance;
use crate::jobs::TableRows;
use crate::vectors::link::{Explanation, Groups, Member, Pair, Pairs};

/// What is shown beside the links themselves.
#[derive(Clone, Copy)]
pub(super) struct Shown {
    pub unmatched: bool,
    pub explanations: bool,
}

impl Shown {
    fn header(self, first: [&str; 3], provenance: impl Iterator<Item = String>) -> Vec<String> {
        let last = EXPLANATION_HEADER.into_iter().filter(|_| self.explanations);
        first.into_iter().map(str::to_owned).chain(provenance).chain(last.map(str::to_owned)).collect()
    }

    fn cells(
        self,
        first: [String; 3],
        provenance: impl Iterator<Item = String>,
        explanation: Option<&Explanation>,
    ) -> Vec<String> {
        let last = explanation_cells(explanation).into_iter().filter(|_| self.explanations);
        first.into_iter().chain(provenance).chain(last).collect()
    }
}

/// A pair, or a record of either table that is in none.
#[derive(Default)]
struct PairLine<'a> {
    left: Option<usize>,
    right: Option<usize>,
    score: Option<f32>,
    explanation: Option<&'a Explanation>,
}

impl<'a> From<&'a Pair> for PairLine<'a> {
    fn from(Pair { left, right, score, explanation }: &'a Pair) -> Self {
        Self { left: Some(*left), right: Some(*right), score: Some(*score), explanation: explanation.as_ref() }
    }
}

struct PairJson<'a> {
    line: &'a PairLine<'a>,
    left_rows: &'a TableRows,
    right_rows: &'a TableRows,
}

impl Serialize for PairJson<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let PairLine { left, right, score, explanation } = self.line;
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("left", left)?;
        map.serialize_entry("right", right)?;
        map.serialize_entry("score", score)?;
        for (side, row, rows) in [("left", left, self.left_rows), ("right", right, self.right_rows)] {
            let Some(row) = *row else { continue };
            let Provenance { file, line, index, fields, .. } = rows.provenance(row).map_err(S::Error::custom)?;
            if let Some(file) = file {
                map.serialize_entry(&format_args!("{side}_file"), &file)?;
            }
            map.serialize_entry(&format_args!("{side}_line"), &line)?;
            if let Some(index) = index {
                map.serialize_entry(&format_args!("{side}_index"), &index)?;
            }
            map.serialize_entry(&format_args!("{side}_fields"), &fields)?;
        }
        if let Some(Explanation { agreed, differed }) = explanation {
            map.serialize_entry("agreed", agreed)?;
            map.serialize_entry("differed", differed)?;
        }
        map.end()
    }
}

pub(super) fn write_pairs(
    sink: Sink,
    found: &Pairs,
    left_rows: &TableRows,
    right_rows: &TableRows,
    shown: Shown,
) -> anyhow::Result<()> {
    let left_columns = ProvenanceColumns::new(left_rows);
    let right_columns = ProvenanceColumns::new(right_rows);
    let provenance = left_columns.header("left_").chain(right_columns.header("right_"));
    let mut out = sink.start(&shown.header(["left", "right", "score"], provenance))?;

    let lone_left = found.unmatched_left.iter().map(|&row| PairLine { left: Some(row), ..PairLine::default() });
    let lone_right = found.unmatched_right.iter().map(|&row| PairLine { right: Some(row), ..PairLine::default() });
    for line in found.pairs.iter().map(PairLine::from).chain(lone_left.chain(lone_right).filter(|_| shown.unmatched)) {
        if out.wants_json() {
            out.json(&PairJson { line: &line, left_rows, right_rows })?;
        } else {
            let provenance = left_columns.cells(line.left).chain(right_columns.cells(line.right));
            let first = [cell(line.left), cell(line.right), cell(line.score)];
            out.cells(shown.cells(first, provenance, line.explanation))?;
        }
    }
    out.finish()
}

#[derive(Serialize)]
struct GroupJson<'a> {
    group: usize,
    rows: Vec<MemberJson<'a>>,
}

#[derive(Serialize)]
struct MemberJson<'a> {
    row: usize,
    score: f32,
    #[serde(flatten)]
    provenance: Provenance,
    #[serde(flatten)]
    explanation: Option<&'a Explanation>,
}

/// A record that is in no group is shown as a group of one.
pub(super) fn write_groups(sink: Sink, found: &Groups, rows: &TableRows, shown: Shown) -> anyhow::Result<()> {
    let columns = ProvenanceColumns::new(rows);
    let mut out = sink.start(&shown.header(["group", "row", "score"], columns.header("")))?;
    let alone = found.unmatched.iter().filter(|_| shown.unmatched);
    let alone: Vec<Member> = alone.map(|&row| Member { row, score: 1.0, explanation: None }).collect();
    for (group, members) in found.groups.iter().map(Vec::as_slice).chain(alone.chunks(1)).enumerate() {
        let mut json = GroupJson { group, rows: Vec::new() };
        for &Member { row, score, ref explanation } in members {
            let explanation = explanation.as_ref();
            if out.wants_json() {
                json.rows.push(MemberJson { row, score, provenance: rows.provenance(row)?, explanation });
            } else {
                let first = [group.to_string(), row.to_string(), score.to_string()];
                out.cells(shown.cells(first, columns.cells(Some(row)), explanation))?;
            }
        }
        out.json(&json)?;
    }
    out.finish()
}
