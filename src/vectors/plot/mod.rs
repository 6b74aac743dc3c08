//! A map of the rows of a matrix: their first two principal components, drawn as SVG.

mod colours;
mod labels;
mod pca;
mod svg;

use crate::store::read::matrix::Matrix;

pub use pca::{Projection, project};

/// More points than this only hide one another.
const MAX_POINTS: usize = 5000;
/// The most values held in memory, which limits the sample when rows are very wide.
const MAX_VALUES: usize = 1 << 25;

/// One row to draw.
#[derive(Clone, Debug, Default)]
pub struct Point {
    /// The row of the matrix.
    pub row: usize,
    /// The value that decides the point's colour. If there are many and all are numbers, they get a colour ramp.
    pub colour: Option<String>,
    /// Text to write beside the point when there are at most 60 points. It may be empty.
    pub label: String,
}

/// The rows to draw, in order: all of a small matrix, or one from each of many equal stretches of a large one.
pub fn sample_rows(matrix: &Matrix) -> Vec<usize> {
    let rows = matrix.rows() as u64;
    let count = matrix.rows().min(MAX_POINTS).min(MAX_VALUES / matrix.dim()) as u64;
    let pick = |stretch: u64| {
        let (start, end) = (stretch * rows / count, (stretch + 1) * rows / count);
        // The place varies from stretch to stretch, because a fixed stride could miss one of two alternating classes.
        (start + (stretch.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 24) % (end - start)) as usize
    };
    (0..count).map(pick).collect()
}

/// Draws `points`, normally those of [`sample_rows`], as an SVG document. Rows past the end are left out.
///
/// Any text is safe in `title`, in `legend_title` and in the points.
pub fn plot(matrix: &Matrix, points: &[Point], title: &str, legend_title: &str) -> String {
    let points: Vec<&Point> = points.iter().filter(|point| point.row < matrix.rows()).collect();
    let rows: Vec<usize> = points.iter().map(|point| point.row).collect();
    svg::draw(&project(matrix, &rows), &points, matrix.rows(), title, legend_title)
}
