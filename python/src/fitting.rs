//! Records in memory, with any labels, as the JSON Lines that the library fits on.

use jsonvec::Error;
use jsonvec::input::Source;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::errors::{bad_record, exception};
use crate::json::write_value;
use crate::records::Records;

/// The library reads a label from the record, so one that is given apart goes in under this key.
pub const LABEL_KEY: &str = r#""jsonvec:label""#;

/// One line for each record, so that a line's number gives the record's index.
pub fn lines(records: &Records<'_>, labels: Option<&Bound<'_, PyList>>) -> PyResult<Source> {
    if let Some(count) = labels.map(|labels| labels.len()).filter(|&count| count != records.len) {
        return Err(PyValueError::new_err(format!("there are {} records and {count} labels", records.len)));
    }
    let mut lines = Vec::new();
    records.each(|start, texts| {
        for (index, text) in (start..).zip(texts) {
            let text = text.trim_ascii();
            if text.is_empty() {
                return Err(bad_record(index, "the text is blank"));
            }
            // Like a line break, a tab is layout outside a string and a fault inside one.
            lines.extend(text.iter().map(|&byte| if matches!(byte, b'\n' | b'\r') { b'\t' } else { byte }));
            if let Some(labels) = labels.filter(|_| text != b"null") {
                let Some(members) = text.strip_suffix(b"}") else {
                    return Err(bad_record(index, "only a whole JSON object can be given a label"));
                };
                lines.pop();
                lines.extend((!members.trim_ascii_end().ends_with(b"{")).then_some(b','));
                lines.extend(LABEL_KEY.bytes().chain([b':']));
                write_value(&labels.get_item(index)?, index, &mut lines)?;
                lines.push(b'}');
            }
            lines.push(b'\n');
        }
        Ok(())
    })?;
    Ok(Source::Text(lines.into()))
}

/// The exception for a failure to fit on [`lines`].
pub fn failure(error: Error) -> PyErr {
    match error {
        Error::Record { at, cause } => bad_record(at.line as usize - 1, format!("column {}: {cause}", at.column)),
        Error::Unmatched(message) => {
            exception(Error::Unmatched(message.replace(&format!("--label .{LABEL_KEY}"), "labels")))
        }
        error => exception(error),
    }
}
