//! Bounds on what debug information can make us do, all far above what real libraries need.

use std::cell::Cell;

use crate::error::Error;

pub const MAX_UNITS: usize = 1 << 14;
/// The bytes of one unit's abbreviations. Units may share them, so each must be cheap.
pub const MAX_ABBREVIATIONS: usize = 1 << 15;
/// A longer name counts as none.
pub const MAX_NAME: usize = 255;
/// How deeply types and expressions may nest.
pub const MAX_DEPTH: u32 = 48;
/// How deeply namespaces and classes may nest.
pub const MAX_SCOPES: usize = 16;
/// The parts of one type, when it is written out in full.
pub const MAX_TYPE_PARTS: u32 = 1024;
/// The runtime's typed calls in Rust take no more.
pub const MAX_PARAMS: usize = 20;
/// The tokens that are made or copied to expand one macro.
pub const MAX_TOKENS: usize = 2048;
/// Their bytes.
pub const MAX_EXPANSION: usize = 1 << 18;

/// Keeps the work in line with the input, though its parts may refer to each other many times.
pub struct Budget(Cell<usize>);

impl Budget {
    pub fn for_input(bytes: usize) -> Self {
        Self(Cell::new(bytes.saturating_mul(32).saturating_add(1 << 20)))
    }

    /// Fails once the budget is used up, and from then on.
    pub fn spend(&self, steps: usize) -> Result<(), Error> {
        self.0.set(self.0.get().saturating_sub(steps));
        match self.0.get() {
            0 => Err(Error("the debug information is too complex for its size".into())),
            _ => Ok(()),
        }
    }
}
