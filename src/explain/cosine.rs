//! Why two records are as similar as they are: each field's share of their cosine.
//!
//! Terms' vectors are nearly orthogonal, so the dot product of two rows is nearly `Σ weight_a · weight_b` over the terms
//! that both have. A field's share is its part of that sum, divided by the lengths of the rows.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Serialize;
use serde_json::Value;

use super::lister::{ANY_KEY, Listed, Lister, dot, is_keyless};
use crate::bind::SparseRows;
use crate::record::Parser;
use crate::terms::{Meaning, Observer, PathId, Reading, Seen, Symbols, Term};
use crate::{Encoder, Error, Result};

/// A cosine taken apart. The shares and the noise add up to it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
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
#[non_exhaustive]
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

/// What one record has in one field.
#[derive(Default)]
struct Side {
    terms: Vec<Term>,
    /// Its first number or time.
    quantity: Option<Value>,
}

/// A field, in each of the two records.
#[derive(Default)]
struct Pair {
    field: PathId,
    sides: [Side; 2],
}

/// The first number or time in each field.
#[derive(Default)]
struct Quantities(BTreeMap<PathId, Value>);

impl Observer for Quantities {
    fn leaf(&mut self, seen: Seen<'_>, Symbols { reading, .. }: Symbols<'_>) {
        if matches!(reading, Reading::Number(..) | Reading::Time(..) | Reading::Thermometer) {
            self.0.entry(seen.site.field).or_insert_with(|| seen.value().to_json());
        }
    }
}

/// Compares two records, given as JSON text.
///
/// ```
/// use jsonvec::analysis::explain::explain;
/// use jsonvec::{Encoder, Options};
///
/// let encoder = Encoder::new(&Options::default())?;
/// let why = explain(&encoder, r#"{"name": "Molecule Man", "new": true}"#, r#"{"name": "molecule"}"#)?;
/// assert_eq!(why.fields[0].path, ".name");
/// assert_eq!(why.fields[0].matched, ["molecule"]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn explain(encoder: &Encoder, a: impl AsRef<[u8]>, b: impl AsRef<[u8]>) -> Result<Explanation> {
    let mut lister = Lister::new(encoder)?;
    let mut parser = Parser::default();
    let mut whole = Pair::default();
    // By the hash of a field's keys, so that a value meets the array that holds it.
    let mut pairs = BTreeMap::<u64, Pair>::new();
    for (side, json) in [a.as_ref(), b.as_ref()].into_iter().enumerate() {
        let record = parser.parse(json).map_err(Error::in_batch(side))?;
        let mut quantities = Quantities::default();
        for Listed { term, field, .. } in lister.list(record, &mut quantities)? {
            let pair = pairs.entry(lister.keys_of(field)).or_default();
            pair.field = pair.field.max(field);
            pair.sides[side].terms.push(term);
            whole.sides[side].terms.push(term);
        }
        for (field, quantity) in quantities.0 {
            pairs.entry(lister.keys_of(field)).and_modify(|pair| pair.sides[side].quantity = Some(quantity));
        }
    }
    encoder.check_paths([a.as_ref(), b.as_ref()])?;

    let products = whole.products(&mut lister)?;
    let scale = if products.lengths > 0.0 { 1.0 / products.lengths } else { 0.0 };
    let cosine = (products.dot * scale).clamp(-1.0, 1.0);
    let mut fields: Vec<_> = pairs.into_values().map(|pair| pair.share(&mut lister, scale)).collect::<Result<_>>()?;
    fields.sort_by(|a, b| b.share.total_cmp(&a.share).then_with(|| a.path.cmp(&b.path)));
    let noise = cosine - fields.iter().map(|field| field.share).sum::<f64>();
    Ok(Explanation { cosine, fields, noise })
}

/// Of two vectors: their dot product, and the product of their lengths.
struct Products {
    dot: f64,
    lengths: f64,
}

impl Pair {
    fn products(&self, lister: &mut Lister) -> Result<Products> {
        let [buffer_a, buffer_b] = &mut <[SparseRows; 2]>::default();
        let a = lister.sum(&self.sides[0].terms, buffer_a)?;
        let b = lister.sum(&self.sides[1].terms, buffer_b)?;
        Ok(Products { dot: dot(a, b), lengths: (dot(a, a) * dot(b, b)).sqrt() })
    }

    /// `scale` turns a dot product into a cosine.
    fn share(self, lister: &mut Lister, scale: f64) -> Result<FieldShare> {
        let common = self.common_symbols();
        // With a dictionary, different words are related too, and only the vectors can say how much.
        let product = match lister.encoder.settings().word_vectors {
            Some(_) => self.products(lister)?.dot,
            None => common.iter().map(|(_, product)| product).sum(),
        };
        let settings = lister.encoder.settings();
        let shown = |meaning: &Meaning| match meaning {
            Meaning::Text(text) => Some(text.as_str().into()),
            Meaning::Gram(text) if settings.strings.trigrams == 0.0 => Some(text.as_str().into()),
            Meaning::Exact(value) => Some(value.clone()),
            _ => None,
        };
        let matched: Vec<Value> = common.iter().filter_map(|&(symbol, _)| shown(lister.meaning(symbol)?)).collect();
        let near = match self.sides.map(|side| side.quantity) {
            [Some(a), Some(b)] if matched.is_empty() && !common.is_empty() && a != b => Some([a, b]),
            _ => None,
        };
        let path = match is_keyless(settings, self.field) {
            true => ANY_KEY.to_owned(),
            false => lister.paths().spell(self.field, false),
        };
        // Adding zero turns -0 into 0.
        Ok(FieldShare { path, share: product * scale + 0.0, matched, near })
    }

    /// The symbols that both sides have under one path, each with the product of its weights, largest first.
    fn common_symbols(&self) -> Vec<(u64, f64)> {
        let mut weights = HashMap::new();
        for term in &self.sides[0].terms {
            *weights.entry((term.path, term.symbol)).or_insert(0.0) += f64::from(term.weight);
        }
        let mut products = BTreeMap::new();
        for term in &self.sides[1].terms {
            if let Some(weight) = weights.get(&(term.path, term.symbol)) {
                *products.entry(term.symbol).or_insert(0.0) += weight * f64::from(term.weight);
            }
        }
        let mut common: Vec<(u64, f64)> = products.into_iter().collect();
        common.sort_by(|a, b| b.1.total_cmp(&a.1));
        common
    }
}
