//! Going quickly through a dense row, which is mostly zeros, and whose other values repeat a great deal.

/// Rows are looked through in blocks, with one bit of a `u64` for each value.
pub(super) const BLOCK: usize = 64;

/// The places in a block that do not hold zero. Finding them all first spares a branch that no processor can predict.
#[inline(always)]
pub(super) fn nonzero_places(block: &[f32]) -> impl Iterator<Item = usize> {
    let mut flags = [0u8; BLOCK];
    for (flag, &value) in flags.iter_mut().zip(block) {
        *flag = u8::from(value != 0.0);
    }
    // The product moves the low bit of each of eight bytes into the top byte.
    let pack = |eight: &[u8; 8]| (u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
    let (eights, _) = flags.as_chunks();
    let mut mask = u64::from_le_bytes(std::array::from_fn(|byte| pack(&eights[byte])));
    std::iter::from_fn(move || {
        let place = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(place)
    })
}

/// The place of a value in a table of recent ones, which has `2^bits` places.
#[inline(always)]
pub(super) fn slot(value: f32, bits: u32) -> usize {
    (value.to_bits().wrapping_mul(0x9e37_79b9) >> (u32::BITS - bits)) as usize
}
