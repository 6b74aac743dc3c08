//! Compares short texts without a loop or a call.

/// A text of up to this many bytes is known whole by its ends and its length.
pub(super) const WHOLE: usize = 16;

/// The first and last eight bytes of a text, or what stands for them in a shorter one.
#[derive(Clone, Copy, Default)]
pub(super) struct Ends {
    pub first: u64,
    pub last: u64,
}

impl Ends {
    #[inline(always)]
    pub fn of(text: &[u8]) -> Self {
        if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
            Self { first: u64::from_le_bytes(*first), last: u64::from_le_bytes(*last) }
        } else if let (Some(first), Some(last)) = (text.first_chunk(), text.last_chunk()) {
            Self { first: u32::from_le_bytes(*first).into(), last: u32::from_le_bytes(*last).into() }
        } else if let (Some(&first), Some(&last)) = (text.first(), text.last()) {
            Self { first: u64::from(first) | u64::from(text[text.len() / 2]) << 8, last: last.into() }
        } else {
            Self::default()
        }
    }
}

/// A text's ends, and one more word that holds at least its length.
#[derive(Clone, Copy, Default)]
pub(super) struct Head {
    pub ends: Ends,
    pub rest: u64,
}

impl Head {
    /// Equal to the head of no text.
    pub const NONE: Self = Self { ends: Ends { first: 0, last: 0 }, rest: u64::MAX };

    #[inline(always)]
    pub fn of_key(key: &[u8]) -> Self {
        Self { ends: Ends::of(key), rest: key.len() as u64 }
    }

    /// Equality with one branch, not three.
    #[inline(always)]
    pub fn is(&self, other: &Self) -> bool {
        (self.ends.first ^ other.ends.first) | (self.ends.last ^ other.ends.last) | (self.rest ^ other.rest) == 0
    }
}
