//! The loop of the readers that sort a window into good and bad parts before they hand it on.

use super::text::{Part, Text};
use super::window::Window;
use crate::{Error, Result};

pub(super) trait Sorter {
    /// Sorts as much of the window as can be settled into parts, and returns its length.
    fn sort(&mut self, window: &Window, parts: &mut Vec<Part>) -> usize;

    /// An error that `sort` found, which waits until the records before it have been handed on.
    fn waiting_error(&mut self) -> &mut Option<Error>;

    /// Refuses to go on if the unfinished record that fills the window is past the size limit.
    fn check_size(window: &Window) -> Result<()>;

    fn next(&mut self, window: &mut Window) -> Result<Option<Text>> {
        loop {
            if let Some(error) = self.waiting_error().take() {
                return Err(error);
            }
            let mut parts = Vec::new();
            let len = self.sort(window, &mut parts);
            if len > 0 {
                return Ok(Some(window.take(len, parts)));
            }
            if self.waiting_error().is_none() {
                if window.ended {
                    return Ok(None);
                }
                Self::check_size(window)?;
                window.grow()?;
            }
        }
    }
}
