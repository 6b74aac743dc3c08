//! The library's errors and notices as Python's exceptions and warnings.

use jsonvec::input::Skipped;
use jsonvec::{Error, Notice};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;
use serde::Serialize;

use crate::spelling;

import_exception!(jsonvec._errors, PathError);
import_exception!(jsonvec._errors, RecordError);

pub fn bad_record(index: usize, cause: String) -> PyErr {
    RecordError::new_err((cause, index))
}

/// The exception for the library's refusal of record number `index`.
pub fn refused(index: usize, error: &Error) -> PyErr {
    bad_record(index, spelled(error))
}

fn spelled(error: &Error) -> String {
    spelling::of_message(&error.message())
}

pub fn exception(error: Error) -> PyErr {
    exception_from(0, error)
}

/// The exception for an error in a stretch of records, the first of which is number `first`.
pub fn exception_from(first: usize, error: Error) -> PyErr {
    match error {
        Error::Batch { index, error } => refused(first + index, &error),
        Error::Record { .. } => RecordError::new_err((spelled(&error),)),
        Error::Unmatched(_) => PathError::new_err(spelled(&error)),
        Error::Io { name, error } => os_error(name, &error),
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        error => PyValueError::new_err(spelled(&error)),
    }
}

/// Says which of two tables a bad record is in.
pub fn in_table(table: &str, error: PyErr) -> PyErr {
    Python::attach(|py| {
        if !error.is_instance_of::<RecordError>(py) {
            return error;
        }
        error.value(py).call_method1("_in_table", (table,)).map_or_else(|failure| failure, PyErr::from_value)
    })
}

/// A result that has a JSON form in the command's output too. Python parses it, so the two cannot differ.
pub fn to_json(result: &impl Serialize) -> PyResult<String> {
    serde_json::to_string(result).map_err(|error| PyValueError::new_err(error.to_string()))
}

fn os_error(name: String, error: &std::io::Error) -> PyErr {
    match error.raw_os_error() {
        // Given a number, OSError picks its own subclass.
        Some(code) if cfg!(unix) => Python::attach(|py| {
            let cause = py.import("os").and_then(|os| os.call_method1("strerror", (code,)));
            cause.map_or_else(|error| error, |cause| PyOSError::new_err((code, cause.unbind(), name)))
        }),
        _ => std::io::Error::new(error.kind(), format!("{name}: {error}")).into(),
    }
}

/// Gives each notice as a warning, except that what fitting settled is only logged.
pub fn warn(py: Python<'_>, notices: &[Notice]) -> PyResult<()> {
    notices.iter().try_for_each(|notice| {
        let message = spelling::of_message(&notice.message());
        match notice {
            Notice::Settled(_) => {
                let logger = py.import("logging")?.call_method1("getLogger", ("jsonvec",))?;
                logger.call_method1("info", (message,)).map(drop)
            }
            Notice::Drift(_) => give_warning(py, "DriftWarning", message),
            _ => give_warning(py, "FieldWarning", message),
        }
    })
}

/// Says how many of a file's records were passed over, if any were.
pub fn warn_of_skipped(py: Python<'_>, skipped: &Skipped) -> PyResult<()> {
    let Some(first) = &skipped.first else { return Ok(()) };
    let message = format!("skipped {} of the records; the first: {}", skipped.count, spelled(first));
    give_warning(py, "SkipWarning", message)
}

fn give_warning(py: Python<'_>, category: &str, message: String) -> PyResult<()> {
    let errors = py.import("jsonvec._errors")?;
    errors.call_method1("warn", (message, errors.getattr(category)?)).map(drop)
}
