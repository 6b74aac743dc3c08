//! The library's errors and notices as Python's exceptions and warnings.

use std::ffi::CString;

use jsonvec::{Error, Notice};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError, PyValueError};
use pyo3::import_exception;
use pyo3::prelude::*;

import_exception!(jsonvec._errors, FieldWarning);
import_exception!(jsonvec._errors, PathError);
import_exception!(jsonvec._errors, RecordError);

pub fn bad_record(index: usize, cause: impl ToString) -> PyErr {
    RecordError::new_err((cause.to_string(), index))
}

pub fn exception(error: Error) -> PyErr {
    match error {
        Error::Batch { index, error } => bad_record(index, error),
        Error::Record { .. } => RecordError::new_err((error.to_string(),)),
        Error::Unmatched(message) => PathError::new_err(message),
        Error::Io { name, error } => match error.raw_os_error() {
            // Given a number, OSError picks its own subclass, and prints the number itself.
            Some(code) if cfg!(unix) => {
                PyOSError::new_err((code, error.to_string().replace(&format!(" (os error {code})"), ""), name))
            }
            _ => std::io::Error::new(error.kind(), format!("{name}: {error}")).into(),
        },
        Error::Interrupted => PyKeyboardInterrupt::new_err(()),
        error => PyValueError::new_err(error.to_string()),
    }
}

/// The warnings point at the caller of the Python method that called here.
pub fn warn(py: Python<'_>, notices: &[Notice]) -> PyResult<()> {
    notices
        .iter()
        .try_for_each(|notice| PyErr::warn(py, &py.get_type::<FieldWarning>(), &CString::new(notice.to_string())?, 2))
}
