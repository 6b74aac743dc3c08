//! How much of a record's vector each field makes: its terms' part of the sum of squared weights.

use crate::explain::lister::is_keyless;
use crate::explain::origins::Origins;
use crate::fit::fields::Census;
use crate::record::Parser;
use crate::{Encoder, Result};

/// Means over the records. `own` and `under` follow the order of a census's fields.
pub(super) struct Shares {
    /// The share of each field's own terms.
    pub own: Vec<f64>,
    /// The same with everything that lies under the field.
    pub under: Vec<f64>,
    /// The share of text under no key.
    pub keyless: f64,
    /// The number of terms in each record, in rising order.
    term_counts: Vec<usize>,
}

impl Shares {
    /// `encoder` took the census from the same records.
    pub fn measure(encoder: &Encoder, census: &Census, records: &[impl AsRef<[u8]>]) -> Result<Self> {
        let mut parser = Parser::default();
        let mut session = encoder.session();
        let mut origins = Origins::default();
        let mut own = vec![0.0; census.fields.len()];
        let mut keyless = 0.0;
        let mut term_counts = Vec::new();
        let squares = |weights: &[f32]| weights.iter().map(|&weight| f64::from(weight).powi(2)).sum::<f64>();
        for json in records {
            origins.start_record();
            session.start_row();
            session.walker.add(parser.parse(json.as_ref())?, &mut origins)?;
            session.finish_terms();
            let terms = session.terms();
            let whole = squares(terms.weights).max(f64::MIN_POSITIVE) * records.len() as f64;
            for run in terms.runs {
                let share = squares(&terms.weights[run.range()]) / whole;
                if is_keyless(encoder.settings(), run.path) {
                    keyless += share;
                } else if let Some(place) = census.place_of(terms.path_hash(origins.field_of(terms.paths, run.path))) {
                    own[place] += share;
                }
            }
            term_counts.push(terms.len());
        }
        term_counts.sort_unstable();

        let mut under = own.clone();
        for (place, field) in census.fields.iter().enumerate().rev() {
            if let Some(parent) = field.parent {
                under[parent] += under[place];
            }
        }
        Ok(Self { own, under, keyless, term_counts })
    }

    /// The number of terms that a share of the records stay within.
    pub fn terms_within(&self, share: f64) -> usize {
        self.term_counts.get((self.term_counts.len() as f64 * share) as usize).copied().unwrap_or(0)
    }
}
