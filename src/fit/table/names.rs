//! The names of columns: a path, then `=` and a term, or `#` and what is measured.
//!
//! LightGBM, XGBoost and Spark each refuse some punctuation, so a name has almost none. It starts with a dot and no
//! digit, or with `record`, so a spreadsheet takes it for neither a formula nor a number.

use hashbrown::HashSet;

use super::census::{Census, FieldTag};
use super::legend::Legend;
use crate::encoder::table::Measure;
use crate::space::fitted::columns::{Column, Contrast, Statistic, Summary};
use crate::terms::Meaning;

/// The most characters of a path, and of a word, that a name shows.
const LONGEST_STEM: usize = 80;
const LONGEST_WORD: usize = 32;

impl Legend {
    pub fn summary(&self, summary: Summary, census: &Census) -> Column {
        let count = &census.series[&summary.series];
        let field = self.series.get(&summary.series).cloned().unwrap_or_default();
        let measure = match count.measure {
            Measure::Number | Measure::Time => String::new(),
            Measure::NumberAt(position) => format!("#{position}"),
            Measure::Characters => "#characters".into(),
            Measure::Frequency => "#frequency".into(),
            Measure::Elements => "#length".into(),
            Measure::Coordinate(symbol) => format!("#{}", self.coordinates.get(&symbol).map(word).unwrap_or_default()),
        };
        let statistic = match summary.statistic {
            Statistic::First if !count.repeats() => "",
            Statistic::First => "#first",
            Statistic::Mean => "#mean",
            Statistic::Least => "#least",
            Statistic::Greatest => "#greatest",
            Statistic::Sum => "#sum",
            Statistic::Count => "#count",
            Statistic::Month => "#month",
            Statistic::Weekday => "#weekday",
            Statistic::Hour => "#hour",
        };
        let measure = if summary.statistic == Statistic::Count { "" } else { &measure };
        Column { name: format!("{}{measure}{statistic}", stem(&field)), field, is_score: false }
    }

    /// It counts as its first field's.
    pub fn contrast(&self, contrast: &Contrast, census: &Census) -> Column {
        let first = self.summary(contrast.first.summary, census);
        let second = self.summary(contrast.second.summary, census);
        let operation = if contrast.second.weight > 0.0 { "plus" } else { "minus" };
        Column { name: format!("{}#{operation}={}", first.name, second.name), ..first }
    }

    /// `None` for a term that stands for no value, such as a rank.
    pub fn flag(&self, term: u32) -> Option<Column> {
        let term = self.terms.get(&term)?;
        let is_value = matches!(term.meaning, Meaning::Text(_) | Meaning::Gram(_) | Meaning::Exact(_));
        let field = self.fields.get(&term.field).unwrap_or(&term.path).clone();
        is_value.then(|| Column {
            name: format!("{}={}", stem(&term.path), word(&term.meaning)),
            field,
            is_score: false,
        })
    }

    /// A topic is named after its heaviest terms.
    pub fn topic(&self, field: FieldTag, heaviest: &[u32]) -> Column {
        let field = self.field(field);
        let words: Vec<String> =
            heaviest.iter().filter_map(|term| self.terms.get(term)).map(|term| word(&term.meaning)).collect();
        Column { name: format!("{}#topic={}", stem(&field), words.join("+")), field, is_score: false }
    }

    /// Without a field it is the whole record's score, and without a class a number's.
    pub fn score(&self, field: Option<FieldTag>, class: Option<&str>) -> Column {
        let field = field.map_or(".".into(), |field| self.field(field));
        let class = class.map(|class| format!("={}", plain(class, LONGEST_WORD))).unwrap_or_default();
        Column { name: format!("{}#score{class}", stem(&field)), field, is_score: true }
    }

    /// The keys of a `map` field are terms of no leaf, so only those terms know their path.
    fn field(&self, tag: FieldTag) -> String {
        let of_a_term = || self.terms.values().filter(|term| term.field == tag).map(|term| &term.path).min();
        self.fields.get(&tag).or_else(of_a_term).cloned().unwrap_or_default()
    }
}

/// Numbers the later ones of names that are the same, or that differ only in case.
pub(super) fn make_unique(columns: &mut [Column]) {
    let mut taken = HashSet::new();
    for (column, number) in columns.iter_mut().zip(0..) {
        if !taken.insert(column.name.to_lowercase()) {
            column.name += &format!("~{number}");
        }
    }
}

fn stem(path: &str) -> String {
    let keys = path.replace("[]", "").replace('[', ".").replace(['"', ']'], "");
    match plain(&keys, LONGEST_STEM).trim_start_matches('.') {
        "" => "record".into(),
        keys if keys.starts_with(|first: char| first.is_ascii_digit()) => format!("._{keys}"),
        keys => format!(".{keys}"),
    }
}

fn word(meaning: &Meaning) -> String {
    let text = match meaning {
        Meaning::Text(text) | Meaning::Gram(text) | Meaning::Other(text) => text.clone(),
        Meaning::Exact(serde_json::Value::String(text)) => text.clone(),
        Meaning::Exact(serde_json::Value::Array(_) | serde_json::Value::Object(_)) => "empty".into(),
        Meaning::Exact(value) => value.to_string(),
        Meaning::Level { value, .. } => value.to_string(),
    };
    plain(&text, LONGEST_WORD)
}

/// The first `most` characters, with `_` for each that some reader would refuse or that could not be seen.
fn plain(text: &str, most: usize) -> String {
    let is_plain = |c: char| match c {
        '.' | '-' | '/' | '*' => true,
        _ if c.is_ascii() => c.is_ascii_alphanumeric(),
        // Punctuation, spaces of no width, and marks that change the direction of text.
        '\u{2000}'..='\u{206f}' => false,
        _ => !c.is_whitespace() && !c.is_control(),
    };
    text.chars().take(most).map(|c| if is_plain(c) { c } else { '_' }).collect()
}
