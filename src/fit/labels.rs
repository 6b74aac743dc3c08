//! Turns the label of each record into a class.

use std::collections::BTreeMap;

use rayon::prelude::*;

use crate::fit::knots;
use crate::record::Path;
use crate::record::write_compact;
use crate::record::{Node, Parser, Record, Value};
use crate::terms::fold;
use crate::{Error, Result};

/// A numeric label with more values than this is cut into `BINS` classes of equal size.
const MAX_NUMERIC_CLASSES: usize = 20;
const BINS: usize = 10;

pub(crate) struct Classes {
    pub count: usize,
    /// `None` for a record without a label, which gives no evidence.
    pub of_record: Vec<Option<u32>>,
}

enum Label {
    Number(f64),
    Other(u128),
}

pub(crate) fn classes(records: &[String], label: Option<&Path>) -> Result<Classes> {
    let Some(path) = label else { return Ok(Classes { count: 1, of_record: vec![Some(0); records.len()] }) };
    let read = |(parser, found): &mut (Parser, Vec<Node>), json: &String| {
        Ok(read(parser.parse(json.as_bytes())?, path, found))
    };
    let labels = records.par_iter().with_min_len(1024).map_init(Default::default, read).collect::<Result<Vec<_>>>()?;

    let number = |label: &Label| if let Label::Number(x) = label { Some(*x) } else { None };
    let mut edges: Vec<f64> = labels.iter().flatten().filter_map(number).collect();
    let bins = knots(&mut edges, BINS + 1);
    edges.dedup();
    if edges.len() > MAX_NUMERIC_CLASSES {
        edges = bins[1..BINS].to_vec();
    }
    let mut numbers = BTreeMap::new();
    let mut class = |label: Label| {
        let key = match label {
            Label::Number(x) => edges.partition_point(|&edge| edge < x) as u128,
            Label::Other(hash) => hash,
        };
        let next = numbers.len() as u32;
        *numbers.entry(key).or_insert(next)
    };
    let of_record = labels.into_iter().map(|label| label.map(&mut class)).collect();
    if numbers.len() < 2 {
        let cause = "it has fewer than two different values in the records fitted on, so there is nothing to learn";
        return Err(Error::unmatched(format!("--label {path}: {cause}")));
    }
    Ok(Classes { count: numbers.len(), of_record })
}

/// Null and blank are no label. Values compare as the encoder's categories do, and several values are one label.
fn read(record: Record<'_>, path: &Path, found: &mut Vec<Node>) -> Option<Label> {
    record.select(path, found);
    let mut text = Vec::new();
    match found.first().map(|&node| record.value(node))? {
        Value::Null if found.len() == 1 => return None,
        Value::Number(number) if found.len() == 1 => return Some(Label::Number(number.to_f64())),
        Value::String(written) if found.len() == 1 => {
            let mut folded = String::new();
            let folded = Some(fold(written, &mut folded)).filter(|folded| !folded.is_empty())?;
            // Quoted codes such as "10462" name classes, and only a quoted decimal is a quantity.
            let decimal = folded.parse().ok().filter(|x: &f64| x.is_finite() && folded.contains('.'));
            if let Some(x) = decimal {
                return Some(Label::Number(x));
            }
            text.extend_from_slice(folded.as_bytes());
        }
        _ => record.each_written(found, |json| {
            write_compact(json, &mut text);
            text.push(b',');
        }),
    }
    Some(Label::Other(xxhash_rust::xxh3::xxh3_128(&text)))
}
