//! `jsonvec._native`: hands Python's records to the library as JSON text, and its rows back as NumPy arrays.
//!
//! Threads live only as long as one call, so that a process can fork between calls.

mod blocks;
mod encoder;
mod errors;
mod fitting;
mod growing;
mod lent;
mod link;
mod outliers;
mod records;
mod rows;
mod search;
mod settings;
mod spelling;
mod watch;

use std::ffi::OsString;

use pyo3::prelude::*;

/// Runs the command line with these arguments, the program's name first, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
    py.detach(|| jsonvec::cli::main(arguments))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("OUTLIER_THRESHOLD", jsonvec::analysis::outliers::DEFAULT_THRESHOLD)?;
    module.add_class::<outliers::Baseline>()?;
    module.add_class::<encoder::Encoder>()?;
    module.add_class::<records::Records>()?;
    module.add_class::<search::Origin>()?;
    module.add_function(wrap_pyfunction!(link::link, module)?)?;
    module.add_function(wrap_pyfunction!(search::search_files, module)?)?;
    module.add_function(wrap_pyfunction!(search::search_matrix, module)?)?;
    module.add_function(wrap_pyfunction!(main, module)?)
}
