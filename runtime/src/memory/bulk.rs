//! `memory.copy`, `memory.fill` and `memory.init`.
//!
//! They go through libc, as Rust's own copies must not race with the threads of a shared memory.

use crate::instance::context::Context;
use crate::memory::linear::within;
use std::ops::Range;
use wzc_abi::trap::Trap;

/// How many bytes are done between two looks at the trap word: a millisecond of page faults.
pub(crate) const CHUNK: usize = 1 << 20;

impl Context {
    /// Does `0..count` in pieces, and stops early if the instance is interrupted.
    pub(crate) fn in_chunks(
        self,
        count: usize,
        chunk: usize,
        backward: bool,
        mut work: impl FnMut(Range<usize>) -> Result<(), Trap>,
    ) -> Result<(), Trap> {
        let mut done = 0;
        while done < count {
            if done > 0 {
                self.check()?;
            }
            let next = count.min(done + chunk);
            work(if backward { count - next..count - done } else { done..next })?;
            done = next;
        }
        Ok(())
    }

    pub(crate) fn guest_range(
        self,
        memory: u32,
        offset: u64,
        length: u64,
    ) -> Result<*mut u8, Trap> {
        let start = self.memory_range(memory, offset, length).ok_or_else(|| {
            self.state().report.note_offset(offset.max(self.memory_size(memory).unwrap_or(0)));
            Trap::OutOfBounds
        })?;
        Ok(start.as_ptr())
    }

    pub(crate) fn copy_memory(
        self,
        (to_memory, to): (u32, u64),
        (from_memory, from): (u32, u64),
        length: u64,
    ) -> Result<(), Trap> {
        // Through two views of one memory, an overlap would go unseen.
        let from_memory =
            if self.same_memory(to_memory, from_memory) { to_memory } else { from_memory };
        let from = self.guest_range(from_memory, from, length)?;
        // SAFETY: both ranges were checked, and memories never shrink.
        unsafe { self.move_bytes(self.guest_range(to_memory, to, length)?, from, length as usize) }
    }

    pub(crate) fn fill_memory(
        self,
        memory: u32,
        to: u64,
        byte: u8,
        length: u64,
    ) -> Result<(), Trap> {
        let to = self.guest_range(memory, to, length)?;
        self.in_chunks(length as usize, CHUNK, false, |part| {
            // SAFETY: it is part of the checked range.
            unsafe { libc::memset(to.add(part.start).cast(), byte.into(), part.len()) };
            Ok(())
        })
    }

    /// Copies from a data segment, or what is left of it.
    pub(crate) fn init_memory(
        self,
        memory: u32,
        to: u64,
        segment: &[u8],
        from: u64,
        length: u64,
    ) -> Result<(), Trap> {
        if !within(from, length, segment.len() as u64) {
            return Err(Trap::OutOfBounds);
        }
        let to = self.guest_range(memory, to, length)?;
        // SAFETY: both ranges were checked.
        unsafe { self.move_bytes(to, segment[from as usize..].as_ptr(), length as usize) }
    }

    /// # Safety
    /// Both ranges are accessible.
    unsafe fn move_bytes(self, to: *mut u8, from: *const u8, length: usize) -> Result<(), Trap> {
        let backward = (to as usize).wrapping_sub(from as usize) < length;
        self.in_chunks(length, CHUNK, backward, |part| {
            // SAFETY: these are parts of those ranges.
            unsafe {
                libc::memmove(to.add(part.start).cast(), from.add(part.start).cast(), part.len())
            };
            Ok(())
        })
    }
}
