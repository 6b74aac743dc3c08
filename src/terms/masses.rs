//! A list of symbols, each with its mass, to which short lists are appended without a loop.
//!
//! A loop over two or three terms ends on a branch that the processor cannot predict. Copying a block of fixed size,
//! and then counting only some of it, costs less.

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
    /// Both have one length, of at least a block.
    symbols: Vec<u64>,
    masses: Vec<f32>,
    len: u32,
}

impl Default for MassList {
    fn default() -> Self {
        Self { symbols: vec![0; 4 * BLOCK], masses: vec![0.0; 4 * BLOCK], len: 0 }
    }
}

impl MassList {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.len = 0;
    }

    #[inline(always)]
    pub fn as_slice(&self) -> MassSlice<'_> {
        MassSlice { symbols: &self.symbols, masses: &self.masses, len: self.len() }
    }

    #[inline(always)]
    pub fn masses_mut(&mut self) -> &mut [f32] {
        &mut self.masses[..self.len as usize]
    }

    #[inline(always)]
    pub fn push(&mut self, symbol: u64, mass: f32) {
        self.push_block::<1>(|symbols, masses| {
            *symbols = [symbol];
            *masses = [mass];
            1
        });
    }

    /// Lets `fill` write a block of `N` terms, and keeps as many of them as that returns.
    #[inline(always)]
    pub fn push_block<const N: usize>(&mut self, fill: impl FnOnce(&mut [u64; N], &mut [f32; N]) -> usize) {
        let block = self.len()..self.len() + N;
        loop {
            if let (Some(symbols), Some(masses)) =
                (self.symbols.get_mut(block.clone()), self.masses.get_mut(block.clone()))
                && let (Some(symbols), Some(masses)) = (symbols.as_mut_array(), masses.as_mut_array())
            {
                self.len += fill(symbols, masses) as u32;
                return;
            }
            self.grow(block.end);
        }
    }

    /// Appends terms, each with its mass times `factor`.
    #[inline(always)]
    pub fn append(&mut self, terms: MassSlice<'_>, factor: f32) {
        if !self.copy_block::<SMALL_BLOCK>(terms, factor) && !self.copy_block::<BLOCK>(terms, factor) {
            self.copy_all(terms.symbols(), terms.masses(), factor);
        }
    }

    /// Appends symbols, and gives their masses to be set.
    #[inline(always)]
    pub fn extend(&mut self, symbols: impl ExactSizeIterator<Item = u64>) -> &mut [f32] {
        let added = self.len()..self.len() + symbols.len();
        if added.end > self.symbols.len() {
            self.grow(added.end);
        }
        self.symbols[added.clone()].iter_mut().zip(symbols).for_each(|(slot, symbol)| *slot = symbol);
        self.len = added.end as u32;
        &mut self.masses[added]
    }

    /// Appends the terms as one block of `N`, if they fit one.
    #[inline(always)]
    fn copy_block<const N: usize>(&mut self, terms: MassSlice<'_>, factor: f32) -> bool {
        let (Some(symbols), Some(masses)) = (terms.symbols.first_chunk::<N>(), terms.masses.first_chunk::<N>()) else {
            return false;
        };
        if terms.len > N {
            return false;
        }
        self.push_block(
            #[inline(always)]
            |new_symbols, new_masses| {
                *new_symbols = *symbols;
                for at in 0..N {
                    new_masses[at] = masses[at] * factor;
                }
                terms.len
            },
        );
        true
    }

    #[inline(never)]
    fn copy_all(&mut self, symbols: &[u64], masses: &[f32], factor: f32) {
        self.extend(symbols.iter().copied()).iter_mut().zip(masses).for_each(|(slot, mass)| *slot = mass * factor);
    }

    #[cold]
    #[inline(never)]
    fn grow(&mut self, wanted: usize) {
        // Growing by a quarter wastes little on a very large record.
        let size = wanted + wanted / 4;
        self.symbols.reserve_exact(size - self.symbols.len());
        self.masses.reserve_exact(size - self.masses.len());
        self.symbols.resize(size, 0);
        self.masses.resize(size, 0.0);
    }
}
