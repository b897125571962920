//! What the analysis may spend. To exceed a limit is to be rejected.

use std::cell::Cell;

/// The most instructions in one function.
pub const MAX_INSTRUCTIONS: usize = 1 << 22;

/// The most memory for the states of one function.
pub const MAX_STATE_BYTES: usize = 512 << 20;

/// A function with more code and constants than this, or more memory in its states, is costly. It is
/// left to the calling thread, so that each further thread adds little memory.
pub const CHEAP_TEXT_BYTES: usize = 256 << 10;
pub const CHEAP_STATE_BYTES: usize = 32 << 20;

/// How much of a slow loop `chains` draws. A link takes up to about 64 bytes.
pub const MAX_GUESS_LINKS: usize = 1 << 22;

/// After this many violations, the other functions are not checked.
pub const MAX_VIOLATIONS: usize = 100;

/// The most steps for the exact analysis of a function with this many bytes of code and constants.
///
/// A step is one instruction, jump-table entry or piece of a state that is merged.
pub fn steps(bytes: usize) -> u64 {
    (1 << 24) + 64 * bytes as u64
}

/// The most steps for each of the three attempts that come before the exact one.
pub fn shortcut_steps(bytes: usize) -> u64 {
    256 + 8 * bytes as u64
}

/// The most steps for all attempts on all functions.
pub fn module_steps(bytes: usize) -> u64 {
    steps(bytes) + 3 * shortcut_steps(bytes)
}

/// What it costs to go through this many parameters or results.
pub fn value_steps(count: usize) -> u64 {
    count as u64 / 32
}

/// How many threads are worth starting for this much text.
pub fn threads(bytes: usize) -> usize {
    match (bytes >> 16).min(8) {
        0 | 1 => 1,
        useful => std::thread::available_parallelism().map_or(1, |cores| useful.min(cores.get())),
    }
}

thread_local! {
    static STATE_BYTES: Cell<usize> = const { Cell::new(0) };
}

/// The bytes of all [`Metered`] things alive on this thread.
pub fn state_bytes() -> usize {
    STATE_BYTES.get()
}

/// A field that makes its owner count as `BYTES` toward [`MAX_STATE_BYTES`] while it lives.
pub struct Metered<const BYTES: usize>(());

impl<const BYTES: usize> Metered<BYTES> {
    pub fn new() -> Self {
        STATE_BYTES.set(STATE_BYTES.get() + BYTES);
        Self(())
    }
}

impl<const BYTES: usize> Clone for Metered<BYTES> {
    fn clone(&self) -> Self {
        Self::new()
    }
}

impl<const BYTES: usize> Drop for Metered<BYTES> {
    fn drop(&mut self) {
        STATE_BYTES.set(STATE_BYTES.get() - BYTES);
    }
}
