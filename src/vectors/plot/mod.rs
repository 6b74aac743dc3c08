//! A map of some rows: their first two principal components, drawn as SVG.

mod colours;
mod labels;
mod pca;
mod points;
mod svg;

pub use pca::{Projection, project};
pub use points::{Point, sample_rows};
pub use svg::plot;
