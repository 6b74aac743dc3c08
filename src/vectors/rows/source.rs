//! The [`Rows`] trait, and the parallel pass over all rows that is built on it.

use std::ops::Range;

use ndarray::{ArrayBase, Data, Ix2, s};
use rayon::prelude::*;

use super::view::{Buffer, View};
use crate::Result;
use crate::error::require;

/// The most blocks that one task of a pass reads in sequence.
const SPAN_BLOCKS: usize = 32;
/// The most rows that are read at once in order to gather them.
const GATHER_ROWS: usize = 256;

/// One thread's part in a pass over rows. It is given the number of a block's first row, and the block.
pub type Visitor<'a> = Box<dyn FnMut(usize, View<'_>) -> Result<()> + 'a>;

/// Rows of one width that can be read a block at a time, from any thread.
///
/// ```
/// use jsonvec::analysis::rows::Rows;
///
/// let rows = ndarray::array![[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]];
/// assert_eq!(rows.gather(&[2, 0])?.view().to_dense(), [5.0, 6.0, 1.0, 2.0]);
/// # Ok::<(), jsonvec::Error>(())
/// ```
pub trait Rows: Sync {
    /// The number of rows.
    fn count(&self) -> usize;

    /// The number of columns.
    fn width(&self) -> usize;

    /// Whether [`Self::read`] gives sparse rows.
    fn is_sparse(&self) -> bool;

    /// Consecutive rows: borrowed where that is possible, and otherwise read into `buffer`.
    fn read<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Buffer) -> Result<View<'a>>;

    /// Shows each row once, in blocks of at most `block_rows` and in any order, on the current rayon pool.
    /// Stored rows are checked against their checksums on the way, so nothing that was shown is sure until this returns.
    fn scan<'v>(&self, block_rows: usize, visitor: &(dyn Fn() -> Visitor<'v> + Sync)) -> Result<()> {
        let step = |rows: Range<usize>, buffer: &mut Buffer, (): &mut (), visit: &mut Visitor<'v>| {
            visit(rows.start, self.read(rows, buffer)?)
        };
        scan_spans(self.count(), block_rows, visitor, step).map(drop)
    }

    /// Reads stored rows through, and checks them against their checksums. [`Self::read`] alone cannot.
    fn verify(&self) -> Result<()> {
        Ok(())
    }

    /// A copy of the chosen rows, in the order given.
    fn gather(&self, rows: &[usize]) -> Result<Buffer> {
        let mut gathered = Buffer::default();
        gathered.reset(self.width(), self.is_sparse());
        let mut buffer = Buffer::default();
        let runs = rows.chunk_by(|&row, &next| row.checked_add(1) == Some(next));
        for run in runs.flat_map(|run| run.chunks(GATHER_ROWS)) {
            let block = self.read(run[0]..run[0].saturating_add(run.len()), &mut buffer)?;
            block.iter().for_each(|row| gathered.push(row));
        }
        Ok(gathered)
    }
}

impl dyn Rows + '_ {
    /// Refuses rows past the end.
    pub(crate) fn check_range(&self, rows: &Range<usize>) -> Result<()> {
        let count = self.count();
        require!(
            rows.start <= rows.end && rows.end <= count,
            "there is no row {}: there are {count} rows, counted from 0",
            rows.start.max(count)
        );
        Ok(())
    }
}

/// Cuts `count` rows into spans, and calls `step` on the blocks of each span in order, with the spans in parallel.
/// Each span has a state of its own, and they are returned in row order.
pub(crate) fn scan_spans<'v, State: Default + Send>(
    count: usize,
    block_rows: usize,
    visitor: &(dyn Fn() -> Visitor<'v> + Sync),
    step: impl Fn(Range<usize>, &mut Buffer, &mut State, &mut Visitor<'v>) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    // Even a few rows are cut into several spans, since many queries can make each of them a lot of work.
    let span_rows = (count / 16).clamp(1, SPAN_BLOCKS * block_rows.max(1));
    let block_rows = block_rows.clamp(1, span_rows);
    let spans: Vec<_> = split(0..count, span_rows.next_multiple_of(block_rows)).collect();
    let scan_span = |(buffer, visit): &mut (Buffer, Visitor<'v>), span: Range<usize>| {
        let mut state = State::default();
        split(span, block_rows).try_for_each(|block| step(block, buffer, &mut state, visit))?;
        Ok(state)
    };
    spans.into_par_iter().map_init(|| (Buffer::default(), visitor()), scan_span).collect()
}

/// Consecutive ranges of at most `size` rows.
pub(crate) fn split(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}

impl Rows for View<'_> {
    fn count(&self) -> usize {
        self.len()
    }

    fn width(&self) -> usize {
        self.width
    }

    fn is_sparse(&self) -> bool {
        self.as_dense().is_none()
    }

    fn read<'a>(&'a self, rows: Range<usize>, _: &'a mut Buffer) -> Result<View<'a>> {
        <dyn Rows>::check_range(self, &rows)?;
        Ok(self.slice(rows))
    }
}

impl<S: Data<Elem = f32> + Sync> Rows for ArrayBase<S, Ix2> {
    fn count(&self) -> usize {
        self.nrows()
    }

    fn width(&self) -> usize {
        self.ncols()
    }

    fn is_sparse(&self) -> bool {
        false
    }

    fn read<'a>(&'a self, rows: Range<usize>, buffer: &'a mut Buffer) -> Result<View<'a>> {
        <dyn Rows>::check_range(self, &rows)?;
        let block = self.slice(s![rows, ..]);
        let values = block.to_slice().unwrap_or_else(|| {
            buffer.dense.clear();
            buffer.dense.extend(block.iter());
            &buffer.dense
        });
        View::dense(self.ncols(), values)
    }
}
