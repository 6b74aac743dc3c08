//! The cosine of dense rows.
//!
//! [`screen`] rules out most pairs with cheap arithmetic and a safe bound, and [`exact`] scores the rest. So the
//! instruction set, the precision and the order of the blocks decide only the speed, never a result.

mod exact;
mod kernel;
mod screen;

pub(super) use exact::{Vector, cosine_of};
pub(super) use kernel::{DenseCosine, DenseScratch};
