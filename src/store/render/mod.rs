//! Turns a batch of rows into the bytes of a format. Workers do this, so that the writer only writes.

mod digits;
mod precision;
mod text;
mod values;

use precision::Narrowed;
use text::TextWriter;
pub(super) use text::csv_header;

use super::format::{Dtype, Format, Layout};
use super::parquet::Pager;
use super::sink::Batch;
use crate::Result;

/// One worker's buffers.
pub(crate) struct Renderer {
    layout: Layout,
    narrowed: Narrowed,
    text: TextWriter,
    pager: Pager,
}

impl Renderer {
    pub fn new(layout: Layout) -> Self {
        Self { layout, narrowed: Narrowed::default(), text: TextWriter::new(layout), pager: Pager::default() }
    }

    pub fn render(&mut self, batch: &mut Batch) -> Result<()> {
        let layout = self.layout;
        if layout.has_rows_file {
            for row in 0..batch.rows {
                batch.provenance.write_json(row, &mut batch.rendered.provenance_lines);
            }
        }
        let dense = &mut batch.room[..batch.dense_len];
        self.narrowed.fill(dense, layout)?;
        match layout.format {
            Format::Npy | Format::Raw => batch.rendered.bytes.extend_from_slice(self.narrowed.bytes()),
            Format::Csv | Format::Jsonl | Format::Svmlight => {
                self.narrowed.widen(dense);
                self.text.write(batch)?;
            }
            Format::Parquet if !layout.sparse && !layout.named => {
                // Parquet has no integers narrower than 32 bits.
                let integers: Vec<i32> = self.narrowed.integers.iter().map(|&x| x.into()).collect();
                let values = match layout.dtype {
                    Dtype::F32 => bytemuck::cast_slice(dense),
                    Dtype::F16 => self.narrowed.bytes(),
                    Dtype::I8 => bytemuck::cast_slice(&integers),
                };
                self.pager.render(values, batch.rows, layout, &mut batch.rendered)?;
            }
            Format::Parquet | Format::Npz => {}
        }
        Ok(())
    }
}

/// A rendered batch, in a format that is only one row after another.
pub(super) fn bytes_of(batch: &Batch, layout: Layout) -> &[u8] {
    let is_as_made = layout.dtype == Dtype::F32 && !layout.format.is_text();
    if is_as_made { bytemuck::cast_slice(batch.dense()) } else { &batch.rendered.bytes }
}
