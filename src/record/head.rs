//! Compares short texts without a loop or a call.

/// The first bytes of a text, and its length. A text of up to [`Self::BYTES`] is known whole by them.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Head {
    /// Little-endian, and zero past the end of the text.
    pub start: u128,
    pub len: usize,
}

impl Head {
    pub const BYTES: usize = 16;
    /// Equal to the head of no text.
    pub const NONE: Self = Self { start: 0, len: usize::MAX };

    /// `window` starts with the text, and may run on past its end.
    #[inline(always)]
    pub(super) fn new(window: u128, len: usize) -> Self {
        static MASKS: [u128; Head::BYTES + 1] = {
            let mut masks = [u128::MAX; _];
            let mut len = 0;
            while len < Head::BYTES {
                masks[len] = (1 << (8 * len)) - 1;
                len += 1;
            }
            masks
        };
        Self { start: window & MASKS[len.min(Self::BYTES)], len }
    }

    #[inline(always)]
    pub fn of(text: &[u8]) -> Self {
        // Two loads that overlap cover any length from their own size to twice that.
        let shift = |bytes: usize| 8 * (text.len() - bytes);
        let start = if let Some(start) = text.first_chunk() {
            u128::from_le_bytes(*start)
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            u128::from(u64::from_le_bytes(first)) | u128::from(u64::from_le_bytes(last)) << shift(8)
        } else if let (Some(&first), Some(&last)) = (text.first_chunk(), text.last_chunk()) {
            (u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << shift(4)).into()
        } else {
            text.iter().rev().fold(0u32, |start, &byte| start << 8 | u32::from(byte)).into()
        };
        Self { start, len: text.len() }
    }

    #[inline(always)]
    pub fn is_whole(&self) -> bool {
        self.len <= Self::BYTES
    }
}
