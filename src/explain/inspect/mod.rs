//! What the encoder will do to some records, field by field, and the settings that would suit them better.

mod advice;
mod fields;
mod shares;

pub use advice::Suggestion;
pub use fields::FieldReport;
use shares::Shares;

use crate::fit::fields::Survey;
use crate::{Encoder, Result};

/// A report on some records.
#[derive(Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// The records that it describes. It stops early if they have very many fields.
    pub records: usize,
    /// Largest share first. Objects and arrays are described as the suggested kinds would read them.
    pub fields: Vec<FieldReport>,
    /// The median number of terms in a record.
    pub terms_median: usize,
    /// The number of terms that nine records in ten stay within.
    pub terms_p90: usize,
    /// The few changes that matter most, most important first.
    pub suggestions: Vec<Suggestion>,
    /// Others, which would change little.
    pub minor_suggestions: Vec<Suggestion>,
}

/// Reports on records that are given as JSON text. A few thousand, picked at random, show as much as all would.
///
/// ```
/// use jsonvec::analysis::inspect::inspect;
/// use jsonvec::{Encoder, Options, Setting};
///
/// let records: Vec<String> = (0..50).map(|id| format!(r#"{{"id": {id}, "plan": "free"}}"#)).collect();
/// let report = inspect(&Encoder::new(&Options::default())?, &records)?;
/// assert_eq!(report.fields.len(), 2);
/// assert_eq!((report.suggestions[0].setting, &*report.suggestions[0].value), (Setting::Keep, ".id"));
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub fn inspect(encoder: &Encoder, records: &[impl AsRef<[u8]>]) -> Result<Inspection> {
    encoder.check_paths(records)?;
    let survey = Survey::take(encoder, records)?;
    let records = &records[..survey.census.records];
    let shares = Shares::measure(&survey.reshaped, &survey.census, records)?;
    let advice = advice::advise(&survey, &shares);
    Ok(Inspection {
        records: records.len(),
        fields: fields::describe(&survey.census, &shares),
        terms_median: shares.terms_within(0.5),
        terms_p90: shares.terms_within(0.9),
        suggestions: advice.major,
        minor_suggestions: advice.minor,
    })
}
