//! What the head of a CSV file says about its rows.

use super::number::DecimalMark;

#[derive(Clone)]
pub(in crate::input) struct Table {
    pub(super) delimiter: u8,
    /// Quotes enclose cells. If not, they are letters like any other.
    pub(super) has_quoting: bool,
    /// The header has spaces beside its delimiters, so those in the rows are layout too.
    pub(super) is_padded: bool,
    /// Up to the last that has a name.
    pub(super) columns: Vec<Column>,
}

#[derive(Clone)]
pub(super) struct Column {
    pub name: String,
    /// A comma, the name as a JSON string, and a colon. Of the columns with no name, only the first has a key.
    pub json_key: Option<String>,
    pub decimal_mark: DecimalMark,
}
