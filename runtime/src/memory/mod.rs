//! Slots, their pool, and the linear memories in them.

pub(crate) mod bulk;
pub(crate) mod image;
pub(crate) mod linear;
pub(crate) mod pool;
mod recycle;
pub(crate) mod shared;
pub(crate) mod slot;
pub(crate) mod wait;
