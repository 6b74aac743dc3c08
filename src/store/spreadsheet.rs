//! Text in a CSV file that stays text when a spreadsheet opens it.

use std::borrow::Cow;

/// A spreadsheet runs a cell that starts with one of these as a formula. Some also do so for the full-width forms.
const FORMULA_STARTS: [char; 8] = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];

/// The cell, with an apostrophe before it if it would otherwise be run. A plain number, such as `-1.5`, is left alone.
pub(crate) fn spreadsheet_text(cell: &str) -> Cow<'_, str> {
    let would_run = cell.starts_with(['\t', '\r']) || cell.trim_start().starts_with(FORMULA_STARTS);
    let is_number = cell.parse::<f64>().is_ok_and(f64::is_finite);
    if would_run && !is_number { format!("'{cell}").into() } else { cell.into() }
}

#[cfg(test)]
mod tests {
    use super::spreadsheet_text;

    #[test]
    fn only_formulas_are_marked() {
        for cell in ["=1+1", "+A1", "-A1", "@SUM(A1)", "  =1", "\tx", "-inf", "-1-1", "＝1"] {
            assert_eq!(spreadsheet_text(cell), format!("'{cell}"));
        }
        for cell in ["", "a=b", "-1.5", "+3", "-2e9", "'quoted"] {
            assert_eq!(spreadsheet_text(cell), cell);
        }
    }
}
