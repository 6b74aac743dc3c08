//! The columns of a `table` model.

use serde::{Deserialize, Serialize};

/// One column of a `table` model's rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Column {
    /// Shows the column's path and what it holds. No two columns share one.
    pub name: String,
    /// The path that it comes from, with `[]` for every position, or `.` for the whole record.
    pub field: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Columns {
    pub columns: Vec<Column>,
}
