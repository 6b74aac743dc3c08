//! The output formats, and turning a batch of rows into their bytes. Workers do this, so that the writer only writes.

use std::path::Path;

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::parquet::Pager;
use super::{csv, jsonl};
use crate::space::named_enum;
use crate::{Error, Result};

named_enum! {
    /// A format for vectors.
    Format {
        /// A NumPy matrix.
        Npy = "npy",
        /// Text with no header row.
        Csv = "csv",
        /// An object for each row, with its line and kept fields.
        Jsonl = "jsonl",
        /// Little-endian values and nothing else.
        Raw = "raw",
        /// A table with a column for the vector and for each kept field.
        Parquet = "parquet",
    }
}

named_enum! {
    /// The precision of stored values.
    Dtype {
        /// Single precision.
        F32 = "f32",
        /// Half precision.
        F16 = "f16",
    }
}

impl Format {
    pub(super) fn from_extension(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "ndjson" => Some(Self::Jsonl),
            "bin" => Some(Self::Raw),
            extension => extension.parse().ok(),
        }
    }

    /// Whether the format holds labels itself, and so needs no rows file.
    pub(super) fn holds_labels(self) -> bool {
        matches!(self, Self::Jsonl | Self::Parquet)
    }

    pub(super) fn is_text(self) -> bool {
        matches!(self, Self::Csv | Self::Jsonl)
    }
}

/// Consecutive rows on their way out.
#[derive(Default)]
pub(crate) struct Batch {
    /// Room for rows, of which the first `count` are in use.
    pub values: Vec<f32>,
    pub count: usize,
    /// A line for each row, if labels are wanted.
    pub labels: Vec<u8>,
    pub(super) page: Pager,
    halves: Vec<f16>,
    text: Vec<u8>,
    digits: Option<csv::Digits>,
}

impl Batch {
    pub fn clear(&mut self) {
        self.count = 0;
        self.labels.clear();
        self.text.clear();
    }
}

/// How rows become bytes.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub format: Format,
    pub dtype: Dtype,
    pub dim: usize,
}

impl Layout {
    pub fn render(self, batch: &mut Batch) -> Result<()> {
        let values = &mut batch.values[..batch.count * self.dim];
        if self.dtype == Dtype::F16 {
            batch.halves.resize(values.len(), f16::ZERO);
            batch.halves.convert_from_f32_slice(values);
            if batch.halves.iter().fold(false, |any, half| any | half.is_infinite()) {
                let cause = "a value is too large for --dtype f16; use f32, or normalize records";
                return Err(Error::limit(cause));
            }
            if self.format.is_text() {
                batch.halves.convert_to_f32_slice(values);
            }
        }
        if self.format.is_text() {
            let (digits, mut labels) =
                (batch.digits.get_or_insert_default(), batch.labels.split_inclusive(|&b| b == b'\n'));
            for row in values.chunks_exact(self.dim) {
                if self.format == Format::Jsonl {
                    jsonl::write_line(labels.next().unwrap_or_default(), digits.join(row), &mut batch.text);
                } else {
                    batch.text.extend_from_slice(digits.join(row));
                    batch.text.push(b'\n');
                }
            }
        } else if self.format == Format::Parquet {
            let mut page = std::mem::take(&mut batch.page);
            page.render(self.bytes(batch), batch.count, self.dim).map_err(Error::io("compressing vectors"))?;
            batch.page = page;
        }
        Ok(())
    }

    /// The bytes of a rendered batch. For Parquet they are the values that go into its page.
    pub(super) fn bytes(self, batch: &Batch) -> &[u8] {
        match self.dtype {
            _ if self.format.is_text() => &batch.text,
            Dtype::F16 => bytemuck::cast_slice(&batch.halves[..batch.count * self.dim]),
            Dtype::F32 => bytemuck::cast_slice(&batch.values[..batch.count * self.dim]),
        }
    }
}
