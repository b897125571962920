//! What the analysis knows at one point of a function.
//!
//! Every part has a `join`, which keeps only what is true of both sides. With `widen` set, it also
//! gives up bounds that keep growing, so that loops reach a fixed point.

pub mod frame;
pub mod lanes;
pub mod number;
pub mod path;
pub mod state;
pub mod value;

/// Where undefined bytes came from. It serves messages only. The earlier of two is the lesser.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Since(u32);

impl Since {
    pub const ENTRY: Self = Self(0);
    /// Nothing is undefined, or no instruction is blamed yet.
    pub const UNKNOWN: Self = Self(u32::MAX);

    pub fn instruction(index: usize) -> Self {
        Self(index as u32 + 1)
    }

    pub fn index(self) -> Option<usize> {
        (self != Self::ENTRY && self != Self::UNKNOWN).then(|| self.0 as usize - 1)
    }

    pub fn or(self, other: Self) -> Self {
        if self == Self::UNKNOWN { other } else { self }
    }
}

/// Stores `new`, and returns whether it differs from the old value.
fn set<T: PartialEq>(place: &mut T, new: T) -> bool {
    std::mem::replace(place, new) != *place
}
