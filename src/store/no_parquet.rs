//! Stands in for `parquet` when that Cargo feature is off.

use std::path::Path;

use super::file::OutputFile;
use super::format::Layout;
use super::output::Rows;
use super::sink::{Rendered, TakeBatch};
use crate::{Error, Result};

fn unavailable<T>() -> Result<T> {
    Err(Error::invalid("Parquet needs jsonvec's `parquet` Cargo feature, which this build lacks"))
}

#[derive(Default)]
pub(super) struct Pager {}

impl Pager {
    pub fn render(&mut self, _: &[u8], _: usize, _: Layout, _: &mut Rendered) -> Result<()> {
        unavailable()
    }
}

pub(super) struct Body {
    pub crc32: u32,
}

impl Body {
    pub fn write_footer(self, _: &mut OutputFile, _: &str, _: String) -> Result<()> {
        unavailable()
    }
}

pub(super) fn write(
    _: &mut OutputFile,
    _: Layout,
    _: &Rows<'_>,
    _: impl FnOnce(TakeBatch<'_>) -> Result<()>,
) -> Result<Body> {
    unavailable()
}

pub(crate) fn saved_json(path: &Path) -> Result<Option<String>> {
    if path.extension().is_some_and(|extension| extension == "parquet") { unavailable() } else { Ok(None) }
}
