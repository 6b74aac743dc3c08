//! Outliers: what is noticed, what is not, the command, and the saved baseline.

mod command;
mod noticing;
mod saved;
