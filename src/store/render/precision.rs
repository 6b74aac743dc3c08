//! Dense rows in fewer bits than they were made with.

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::values::{BLOCK, nonzero_places, slot};
use crate::message::message;
use crate::store::format::{Dtype, Layout};
use crate::{Error, Result, Setting};

/// A batch's values in the output's type. Only that type's list is used, and for `f32` neither is.
#[derive(Default)]
pub(super) struct Narrowed {
    halves: Vec<f16>,
    pub integers: Vec<i8>,
}

impl Narrowed {
    pub fn fill(&mut self, rows: &[f32], layout: Layout) -> Result<()> {
        match layout.dtype {
            Dtype::F32 => {}
            Dtype::F16 => {
                self.halves.resize(rows.len(), f16::ZERO);
                self.halves.convert_from_f32_slice(rows);
                // Unlike `any`, a fold has no early exit, and so is vectorised.
                if self.halves.iter().fold(false, |any, half| any | half.is_infinite()) {
                    let dtype = Setting::Dtype.with(Dtype::F16);
                    return Err(Error::limit(message![
                        "a value is too large for ",
                        dtype,
                        "; use f32, or normalize records"
                    ]));
                }
            }
            Dtype::I8 => {
                self.integers.clear();
                self.integers.resize(rows.len(), 0);
                for (row, integers) in rows.chunks_exact(layout.dim).zip(self.integers.chunks_exact_mut(layout.dim)) {
                    quantize(row, integers);
                }
            }
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        if self.halves.is_empty() { bytemuck::cast_slice(&self.integers) } else { bytemuck::cast_slice(&self.halves) }
    }

    /// Puts the narrowed values back in `rows`, so that text holds the numbers that a binary format would.
    pub fn widen(&self, rows: &mut [f32]) {
        if !self.halves.is_empty() {
            self.halves.convert_to_f32_slice(rows);
        }
        for (value, &integer) in rows.iter_mut().zip(&self.integers) {
            *value = integer.into();
        }
    }
}

/// What rounding has so far cost the values of one magnitude.
#[derive(Clone, Copy, Default)]
struct Debt {
    magnitude: f32,
    amount: f32,
}

/// Scales a row so that its largest magnitude is 127, and rounds each value up or down.
///
/// Many of a row's values have one magnitude: the entries of a word's vector, and all the words of a field. Rounding
/// them all the same way would change the weight of those terms, and so reorder neighbours. Instead each passes what it
/// lost to the next of its magnitude, and their errors cancel. `integers` must start as zeros.
fn quantize(row: &[f32], integers: &mut [i8]) {
    const SLOT_BITS: u32 = 8;
    let mut debts = [Debt::default(); 1 << SLOT_BITS];
    // Magnitudes are in the same order as their bits, whose comparison is vectorised.
    let largest = row.iter().map(|value| value.abs().to_bits() as i32).fold(0, i32::max);
    let scale = (f32::from(i8::MAX) / f32::from_bits(largest as u32)).min(f32::MAX);
    for (block, integers) in row.chunks(BLOCK).zip(integers.chunks_mut(BLOCK)) {
        for at in nonzero_places(block) {
            let magnitude = block[at].abs();
            let debt = &mut debts[slot(magnitude, SLOT_BITS)];
            let wanted = magnitude * scale + f32::from(u8::from(debt.magnitude == magnitude)) * debt.amount;
            let rounded = (wanted + 0.5) as i8;
            *debt = Debt { magnitude, amount: wanted - f32::from(rounded) };
            integers[at] = rounded * if block[at] < 0.0 { -1 } else { 1 };
        }
    }
}
