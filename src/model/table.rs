//! placeholder
use crate::features::{Bag, Paths};
use serde::{Deserialize, Serialize};
#[derive(Serialize, Deserialize)]
pub(crate) struct Table;
pub(crate) struct Entry;
pub(crate) fn term_id() {}
impl Table {
    pub fn fits(&self, _d: usize) -> bool {
        true
    }
    pub fn apply(&self, _b: &mut Bag, _p: &Paths) {}
}
