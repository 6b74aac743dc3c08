//! The [`Encoder`]: records in memory to rows in memory.

mod base;
pub(crate) mod drift;
mod export;
mod rows;
mod session;
pub(crate) mod table;

pub use base::Encoder;
pub(crate) use base::Ingredients;
pub use export::Item;
pub(crate) use session::Session;

pub(crate) use crate::terms::Notices;
