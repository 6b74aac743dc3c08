//! Dense rows whose number is not known beforehand.

use jsonvec::store::{Batch, Sink};

/// Smaller matrices would not fill a huge page.
const LARGE_VALUES: usize = 1 << 20;

#[derive(Default)]
pub struct GrowingMatrix {
    /// The rows, end to end.
    pub values: Vec<f32>,
}

impl Sink for GrowingMatrix {
    fn write(&mut self, batch: &Batch) -> jsonvec::Result<()> {
        let capacity = self.values.capacity();
        self.values.reserve(batch.dense().len());
        if self.values.capacity() != capacity && self.values.capacity() >= LARGE_VALUES {
            ask_for_huge_pages(&self.values);
        }
        self.values.extend_from_slice(batch.dense());
        Ok(())
    }
}

/// As NumPy does for its own arrays. A row fills an ordinary page, and the fault for that takes longer than the row.
#[cfg(target_os = "linux")]
fn ask_for_huge_pages(values: &Vec<f32>) {
    // SAFETY: this advice changes no byte and frees no page, and a range that is not mapped only makes it fail.
    unsafe {
        // Advice for a part of the allocator's mapping would split it, and it could then grow only by being copied.
        let before = values.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        let start = values.as_ptr().wrapping_byte_sub(before);
        libc::madvise(start.cast_mut().cast(), before + values.capacity() * size_of::<f32>(), libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(target_os = "linux"))]
fn ask_for_huge_pages(_: &Vec<f32>) {}
