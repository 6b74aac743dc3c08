//! A list of symbols, each with its mass, to which short lists are appended without a loop.
//!
//! A loop over two or three terms ends on a branch that the processor cannot predict. Copying a block of fixed size,
//! and then counting only some of it, costs less. So the list always has room for one more block.

/// The size of the larger block. A leaf of up to this many terms is short.
pub(super) const BLOCK: usize = 16;
const SMALL_BLOCK: usize = 4;

/// Symbols and masses, of which the first `len` count. Slices that run on to a whole block are copied faster.
#[derive(Clone, Copy)]
pub(super) struct MassSlice<'a> {
    pub symbols: &'a [u64],
    pub masses: &'a [f32],
    pub len: usize,
}

impl<'a> MassSlice<'a> {
    #[inline(always)]
    pub fn new(symbols: &'a [u64], masses: &'a [f32]) -> Self {
        Self { symbols, masses, len: symbols.len() }
    }

    #[inline(always)]
    pub fn symbols(&self) -> &'a [u64] {
        &self.symbols[..self.len]
    }

    #[inline(always)]
    pub fn masses(&self) -> &'a [f32] {
        &self.masses[..self.len]
    }
}

pub(super) struct MassList {
    /// Both are at least a block longer than `len`.
    symbols: Vec<u64>,
    masses: Vec<f32>,
    len: usize,
}

impl Default for MassList {
    fn default() -> Self {
        Self { symbols: vec![0; 4 * BLOCK], masses: vec![0.0; 4 * BLOCK], len: 0 }
    }
}

impl MassList {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn as_slice(&self) -> MassSlice<'_> {
        MassSlice { symbols: &self.symbols, masses: &self.masses, len: self.len }
    }

    #[inline(always)]
    pub fn masses_mut(&mut self) -> &mut [f32] {
        &mut self.masses[..self.len]
    }

    #[inline(always)]
    pub fn push(&mut self, symbol: u64, mass: f32) {
        self.reserve(1);
        self.symbols[self.len] = symbol;
        self.masses[self.len] = mass;
        self.len += 1;
    }

    /// Lets `fill` write a block, and keeps as many of its terms as that returns.
    #[inline(always)]
    pub fn push_block(&mut self, fill: impl FnOnce(&mut [u64; BLOCK], &mut [f32; BLOCK]) -> usize) {
        self.reserve(BLOCK);
        if let (Some(symbols), Some(masses)) =
            (self.symbols[self.len..].first_chunk_mut(), self.masses[self.len..].first_chunk_mut())
        {
            self.len += fill(symbols, masses);
        }
    }

    /// Appends terms, each with its mass times `factor`.
    #[inline(always)]
    pub fn append(&mut self, terms: MassSlice<'_>, factor: f32) {
        self.reserve(terms.len);
        if !self.copy_block::<SMALL_BLOCK>(terms, factor) && !self.copy_block::<BLOCK>(terms, factor) {
            self.copy_all(terms, factor);
        }
        self.len += terms.len;
    }

    /// Appends symbols, and gives their masses to be set.
    #[inline(always)]
    pub fn extend(&mut self, symbols: impl ExactSizeIterator<Item = u64>) -> &mut [f32] {
        self.reserve(symbols.len());
        let added = self.len..self.len + symbols.len();
        self.symbols[added.clone()].iter_mut().zip(symbols).for_each(|(slot, symbol)| *slot = symbol);
        self.len = added.end;
        &mut self.masses[added]
    }

    /// Copies the terms as one block of `N`, if they fit one.
    #[inline(always)]
    fn copy_block<const N: usize>(&mut self, terms: MassSlice<'_>, factor: f32) -> bool {
        let (Some(symbols), Some(masses)) = (terms.symbols.first_chunk::<N>(), terms.masses.first_chunk::<N>()) else {
            return false;
        };
        if terms.len > N {
            return false;
        }
        self.symbols[self.len..][..N].copy_from_slice(symbols);
        self.masses[self.len..][..N].copy_from_slice(&masses.map(|mass| mass * factor));
        true
    }

    #[inline(never)]
    fn copy_all(&mut self, terms: MassSlice<'_>, factor: f32) {
        self.symbols[self.len..][..terms.len].copy_from_slice(terms.symbols());
        self.masses[self.len..].iter_mut().zip(terms.masses()).for_each(|(slot, mass)| *slot = mass * factor);
    }

    #[inline(always)]
    fn reserve(&mut self, more: usize) {
        if self.len + more + BLOCK > self.symbols.len() {
            self.grow(self.len + more + BLOCK);
        }
    }

    #[cold]
    fn grow(&mut self, wanted: usize) {
        // Growing by a quarter wastes little on a very large record.
        let size = wanted + wanted / 4;
        self.symbols.reserve_exact(size - self.symbols.len());
        self.masses.reserve_exact(size - self.masses.len());
        self.symbols.resize(size, 0);
        self.masses.resize(size, 0.0);
    }
}
