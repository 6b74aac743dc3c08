//! Chooses a few of some vectors, and the weights with which they come nearest to a row.

use ndarray::{Array1, Array2, Axis};

/// A candidate in a fit.
#[derive(Clone, Copy)]
pub(super) struct Member {
    pub index: usize,
    pub weight: f64,
    /// The length of the part of the row that no other member can explain.
    pub strength: f64,
}

/// Orthogonal least squares, as a pivoted Cholesky factorisation: each step takes the atom that explains most of what
/// the atoms so far cannot. Members are numbered as the rows of `gram`.
pub(super) fn greedy_least_squares(
    gram: &Array2<f64>,
    dots: &Array1<f64>,
    priors: &[f64],
    allowed: &[usize],
    most: usize,
    least_gain: f64,
) -> Vec<Member> {
    // Each atom's squared length, and its dot product with the row, outside the span of the atoms taken.
    let mut lengths: Array1<f64> = allowed.iter().map(|&atom| gram[[atom, atom]]).collect();
    let mut dots: Array1<f64> = allowed.iter().map(|&atom| dots[atom]).collect();
    let (mut taken, mut columns) = (Vec::<(usize, f64)>::new(), Vec::<Array1<f64>>::new());
    while taken.len() < most {
        let gains = (0..allowed.len())
            .filter(|&at| lengths[at] > 1e-6)
            .map(|at| (at, priors[allowed[at]].powi(2) * dots[at] * dots[at].abs() / lengths[at]));
        let Some((best, _)) = gains.filter(|(_, gain)| *gain > least_gain).max_by(|a, b| a.1.total_cmp(&b.1)) else {
            break;
        };
        let mut column: Array1<f64> = allowed.iter().map(|&atom| gram[[allowed[best], atom]]).collect();
        columns
            .iter()
            .filter(|earlier| earlier[best] != 0.0)
            .for_each(|earlier| column.scaled_add(-earlier[best], earlier));
        column /= lengths[best].sqrt();
        let along = dots[best] / column[best];
        dots.scaled_add(-along, &column);
        lengths.zip_mut_with(&column, |length, x| *length -= x * x);
        taken.push((best, along));
        columns.push(column);
    }
    // With G = L·Lᵀ, row j of L⁻ᵀ gives member j's weight, and its length gives the diagonal of G⁻¹.
    let along: Array1<f64> = taken.iter().map(|&(_, along)| along).collect();
    let mut inverse = Array2::<f64>::eye(taken.len());
    for (step, column) in columns.iter().enumerate().rev() {
        let (mut done, later) = inverse.view_mut().split_at(Axis(0), step + 1);
        let mut row = done.row_mut(step);
        for (&(at, _), later) in
            taken[step + 1..].iter().zip(later.outer_iter()).filter(|((at, _), _)| column[*at] != 0.0)
        {
            row.scaled_add(-column[at], &later);
        }
        row /= column[taken[step].0];
    }
    let member = |(&(at, _), row): (&(usize, f64), ndarray::ArrayView1<'_, f64>)| {
        let weight = row.dot(&along);
        Member { index: allowed[at], weight, strength: weight / row.dot(&row).sqrt() }
    };
    taken.iter().zip(inverse.outer_iter()).map(member).collect()
}
