//! Why two records are as similar as they are: each field's share of their cosine.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use ndarray::ArrayView1;
use serde::Serialize;
use serde_json::Value;

use super::lister::Lister;
use crate::record::Parser;
use crate::terms::{Meaning, Observer, Reading, Seen, Symbols, Term};
use crate::{Encoder, Error, Result};

/// A cosine taken apart. The shares and the noise add up to it.
#[derive(Debug, Clone, Serialize)]
pub struct Explanation {
    /// The cosine of the two records' vectors.
    pub cosine: f64,
    /// Every field that either record has, largest share first.
    pub fields: Vec<FieldShare>,
    /// What unrelated terms add by chance, because random vectors are only nearly orthogonal.
    pub noise: f64,
}

/// One field's part in a cosine.
#[derive(Debug, Clone, Serialize)]
pub struct FieldShare {
    /// The field, with `[]` for any position.
    pub path: String,
    /// What the field adds to the cosine.
    pub share: f64,
    /// The words and values that both records have there, weightiest first.
    pub matched: Vec<Value>,
    /// A number or time from each record, if they are near and not equal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near: Option<[Value; 2]>,
}

/// The first number or time in each field.
#[derive(Default)]
struct Quantities(HashMap<String, Value>);

impl Observer for Quantities {
    fn leaf(&mut self, seen: Seen<'_>, Symbols { reading, .. }: Symbols<'_>) {
        if matches!(reading, Reading::Number(_) | Reading::Time(_) | Reading::Thermometer) {
            self.0.entry(seen.paths.spell(seen.site.field, false)).or_insert_with(|| seen.value().to_json());
        }
    }
}

fn dot(a: ArrayView1<'_, f32>, b: ArrayView1<'_, f32>) -> f64 {
    a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum()
}

/// Compares two records, given as JSON text.
pub fn explain(encoder: &Encoder, a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> Result<Explanation> {
    let (mut lister, mut parser) = (Lister::new(encoder), Parser::default());
    lister.session.walker.describe();
    let (mut lists, mut quantities) = (<[Vec<Term>; 2]>::default(), <[Quantities; 2]>::default());
    let mut fields = BTreeMap::<String, [Vec<Term>; 2]>::new();
    for (index, json) in [a.as_ref(), b.as_ref()].into_iter().enumerate() {
        let record = parser.parse(json).map_err(|error| Error::Batch { index, error: error.into() })?;
        lists[index] = lister.list(record, &mut quantities[index])?;
        for run in lists[index].chunk_by(|a, b| a.path == b.path) {
            fields.entry(lister.field(run[0].path)).or_default()[index].extend(run);
        }
    }
    let rows = lister.vectors(&lists)?;
    let lengths = (dot(rows.row(0), rows.row(0)) * dot(rows.row(1), rows.row(1))).sqrt();
    let scale = if lengths > 0.0 { 1.0 / lengths } else { 0.0 };
    let cosine = (dot(rows.row(0), rows.row(1)) * scale).clamp(-1.0, 1.0);

    let mut shares = Vec::new();
    for (path, terms) in fields {
        let common = common_symbols(&terms);
        // With a dictionary, different words are related too, and only the vectors can say how much.
        let product = match encoder.settings().word_vectors {
            Some(_) => lister.vectors(&terms).map(|rows| dot(rows.row(0), rows.row(1)))?,
            None => common.iter().map(|(_, product)| product).sum(),
        };
        let meanings = || common.iter().filter_map(|&(symbol, _)| lister.session.walker.glossary().get(symbol));
        let matched: Vec<Value> = meanings()
            .filter_map(|meaning| match meaning {
                Meaning::Text(text) => Some(text.as_str().into()),
                Meaning::Gram(text) if encoder.settings().strings.trigrams == 0.0 => Some(text.as_str().into()),
                Meaning::Exact(value) => Some(value.clone()),
                _ => None,
            })
            .collect();
        let near = quantities[0].0.remove(&path).zip(quantities[1].0.remove(&path));
        let near = near.filter(|(a, b)| matched.is_empty() && !common.is_empty() && a != b).map(Into::into);
        shares.push(FieldShare { path, share: product * scale + 0.0, matched, near });
    }
    shares.sort_by(|a, b| b.share.total_cmp(&a.share));
    Ok(Explanation { cosine, noise: cosine - shares.iter().map(|field| field.share).sum::<f64>(), fields: shares })
}

/// The symbols that both sides have under one path, each with the product of its weights, largest first.
fn common_symbols(terms: &[Vec<Term>; 2]) -> Vec<(u64, f64)> {
    let (mut weights, mut products) = (HashMap::new(), BTreeMap::new());
    for term in &terms[0] {
        *weights.entry((term.path, term.symbol)).or_insert(0.0) += f64::from(term.weight);
    }
    for term in &terms[1] {
        if let Some(weight) = weights.get(&(term.path, term.symbol)) {
            *products.entry(term.symbol).or_insert(0.0) += weight * f64::from(term.weight);
        }
    }
    let mut common: Vec<(u64, f64)> = products.into_iter().collect();
    common.sort_by(|a, b| b.1.total_cmp(&a.1));
    common
}
