//! What the Rust bindings of `wzc bindgen` are made of. The manual is `docs/reference/bindings.md`.
//!
//! Nothing here is `unsafe`. A guest pointer is a number that is checked at each use, every bit
//! pattern is a valid value of every type, and a borrow of guest memory holds the sandbox, so it
//! ends before the next call.

#![forbid(unsafe_code)]

mod call;
mod declare;
mod file;
mod memory;
mod pointer;
mod sandbox;
mod value;
mod variadic;

pub use call::{Arguments, FnPtr, Returned, Signature};
pub use file::File;
pub use pointer::{Array, Bits, Place, Ptr, Record, Void};
pub use sandbox::{Access, Callback, Library, Sandbox};
pub use value::{Pointee, Value};
pub use variadic::VaList;
pub use wzc_runtime::{self as runtime, Error, ErrorKind, Result, Trap};

#[doc(hidden)]
pub use call::Function;
