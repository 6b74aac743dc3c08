//! What a walk remembers from one record to the next. No row depends on any of it.

pub(super) mod memo;
pub(super) mod place;
pub(super) mod places;
