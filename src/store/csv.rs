//! A row as text, with the shortest digits that read back as each `f32`.

/// The longest value and its comma.
const WIDTH: usize = 24;
const ZEROS: [u8; 128] = *b"0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,\
                            0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,";

/// Formats rows. A row's values are sums of a few weights and repeat a great deal, so recent digits are remembered.
pub(super) struct Digits {
    recent: Vec<(u32, u8, [u8; WIDTH])>,
    line: Vec<u8>,
}

impl Default for Digits {
    fn default() -> Self {
        Self { recent: vec![(0, 0, [0; WIDTH]); 512], line: Vec::new() }
    }
}

impl Digits {
    /// The values with commas between them.
    pub fn join(&mut self, row: &[f32]) -> &[u8] {
        self.line.resize(row.len() * (WIDTH + 1) + ZEROS.len(), 0);
        let mut len = 0;
        for block in row.chunks(64) {
            let mut nonzero = block.iter().enumerate().fold(0u64, |mask, (at, &x)| mask | u64::from(x != 0.0) << at);
            let mut next = 0;
            loop {
                let at = (nonzero.trailing_zeros() as usize).min(block.len());
                self.line[len..len + 32].copy_from_slice(&ZEROS[..32]);
                if at - next > 16 {
                    self.line[len..len + ZEROS.len()].copy_from_slice(&ZEROS);
                }
                len += 2 * (at - next);
                let Some(&x) = block.get(at) else { break };
                self.line[len] = b'-';
                len += usize::from(x < 0.0);
                let (count, digits) = self.digits(x.abs());
                self.line[len..len + WIDTH].copy_from_slice(&digits);
                (len, next, nonzero) = (len + count, at + 1, nonzero & (nonzero - 1));
            }
        }
        &self.line[..len.saturating_sub(1)]
    }

    #[inline(always)]
    fn digits(&mut self, x: f32) -> (usize, [u8; WIDTH]) {
        let (bits, len, digits) = &mut self.recent[x.to_bits().wrapping_mul(0x9e37_79b9) as usize >> 23];
        if *bits != x.to_bits() {
            let mut buffer = zmij::Buffer::new();
            let text = buffer.format(x).as_bytes();
            let text = text.strip_suffix(b".0").unwrap_or(text);
            *digits = [b','; WIDTH];
            digits[..text.len()].copy_from_slice(text);
            (*bits, *len) = (x.to_bits(), text.len() as u8 + 1);
        }
        (usize::from(*len), *digits)
    }
}
