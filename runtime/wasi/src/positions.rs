//! What a directory's cookies stand for.
//!
//! A cookie counts entries, since the kernel's positions do not fit a 32-bit guest's `telldir`.
//! Each stands for the position that followed its entry, so a guest may delete while it lists.

use std::collections::VecDeque;

use crate::error::Result;

/// How many positions are kept. A guest that adds entries as it lists may never reach the end.
const MOST_KEPT: usize = 1 << 14;

/// The kernel's position after each of the last entries that were listed.
#[derive(Default)]
pub struct Positions {
    kept: VecDeque<u64>,
    /// How many entries came before those.
    forgotten: u64,
}

impl Positions {
    /// Goes back to the cookie, or else to a known place before it. Returns the position there.
    pub fn rewind(&mut self, cookie: u64) -> u64 {
        self.kept.truncate(cookie.saturating_sub(self.forgotten) as usize);
        if self.kept.is_empty() {
            self.forgotten = 0;
        }
        self.kept.back().copied().unwrap_or(0)
    }

    /// Notes the position after the next entry, and returns its cookie.
    pub fn advance(&mut self, position: u64) -> Result<u64> {
        if self.kept.len() == MOST_KEPT {
            self.kept.pop_front();
            self.forgotten += 1;
        }
        self.kept.try_reserve(1)?;
        self.kept.push_back(position);
        Ok(self.forgotten + self.kept.len() as u64)
    }
}
