//! A list for each block, all in one allocation.

use super::{BlockId, PerBlock};
use std::ops::{Index, IndexMut, Range};

pub(super) struct Lists<T> {
    items: Vec<T>,
    ranges: PerBlock<Range<usize>>,
}

impl<T> Lists<T> {
    pub fn with_capacity(blocks: usize, items: usize) -> Self {
        Self { items: Vec::with_capacity(items), ranges: PerBlock::with_capacity(blocks) }
    }

    /// Adds the next block's.
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        let start = self.items.len();
        self.items.extend(list);
        self.ranges.push(start..self.items.len());
    }
}

impl<T> Index<BlockId> for Lists<T> {
    type Output = [T];

    fn index(&self, block: BlockId) -> &[T] {
        &self.items[self.ranges[block].clone()]
    }
}

impl<T> IndexMut<BlockId> for Lists<T> {
    fn index_mut(&mut self, block: BlockId) -> &mut [T] {
        &mut self.items[self.ranges[block].clone()]
    }
}
