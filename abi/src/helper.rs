//! The runtime's helpers: what compiled code cannot do itself.
//!
//! A helper is called like an import. Every argument is hostile. It fails by setting the trap word.

use crate::types::ValType::{self, I32, I64};

macro_rules! helpers {
    ($($(#[$doc:meta])* $name:ident = $code:literal, ($($param:ident),*) -> ($($result:ident)?);)*) => {
        /// A function of the runtime's that compiled code may call.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        #[repr(u8)]
        pub enum Helper {
            $($(#[$doc])* $name = $code,)*
        }

        impl Helper {
            /// The helper with this number.
            pub const fn from_code(code: u32) -> Option<Self> {
                match code {
                    $($code => Some(Self::$name),)*
                    _ => None,
                }
            }

            /// What it takes after the instance. All of it fits in registers.
            pub const fn params(self) -> &'static [ValType] {
                match self {
                    $(Self::$name => &[$($param),*],)*
                }
            }

            /// What it returns: one value at most.
            pub const fn results(self) -> &'static [ValType] {
                match self {
                    $(Self::$name => &[$($result)?],)*
                }
            }
        }
    };
}

helpers! {
    /// `(memory, pages) -> old pages`, or -1.
    MemoryGrow = 1, (I32, I64) -> (I64);
    /// `(to, from, length)`, within memory 0.
    FirstMemoryCopy = 2, (I32, I32, I32) -> ();
    /// `(to, byte, length)`, in memory 0.
    FirstMemoryFill = 3, (I32, I32, I32) -> ();
    /// `(to memory, from memory, to, from, length)`.
    MemoryCopy = 4, (I32, I32, I64, I64, I64) -> ();
    /// `(memory, to, byte, length)`.
    MemoryFill = 5, (I32, I64, I32, I64) -> ();
    /// `(memory, segment, to, from, length)`.
    MemoryInit = 6, (I32, I32, I64, I32, I32) -> ();
    /// `(segment)`.
    DataDrop = 7, (I32) -> ();
    /// `(table, index) -> handle`.
    TableGet = 8, (I32, I64) -> (I32);
    /// `(table, index, handle)`.
    TableSet = 9, (I32, I64, I32) -> ();
    /// `(table, handle, count) -> old length`, or -1.
    TableGrow = 10, (I32, I32, I64) -> (I64);
    /// `(table, to, handle, count)`.
    TableFill = 11, (I32, I64, I32, I64) -> ();
    /// `(to table, from table, to, from, count)`.
    TableCopy = 12, (I32, I32, I64, I64, I64) -> ();
    /// `(table, segment, to, from, count)`.
    TableInit = 13, (I32, I32, I64, I32, I32) -> ();
    /// `(segment)`.
    ElementDrop = 14, (I32) -> ();
    /// `(global)`: reads an imported mutable global into scratch slot 0.
    GlobalGet = 15, (I32) -> ();
    /// `(global)`: sets an imported mutable global from scratch slot 0.
    GlobalSet = 16, (I32) -> ();
    /// `(tag)`: throws, with value `n` of the payload in scratch slot `n`.
    Throw = 17, (I32) -> ();
    /// `(handle)`: throws a caught exception again.
    ThrowRef = 18, (I32) -> ();
    /// Throws the exception that last reached a landing pad on to the next one.
    Rethrow = 19, () -> ();
    /// `(tag) -> 1` if that exception has the tag, with its payload put in scratch; otherwise 0.
    ExceptionMatches = 20, (I32) -> (I32);
    /// `() -> handle` of that exception. The only helper that may free unreachable exceptions.
    ExceptionHandle = 21, () -> (I32);
    /// `(root, handle)`: the calling frame keeps the exception alive, in place of whichever it
    /// last kept under the number `root`, until the frame ends.
    ExceptionKeep = 22, (I32, I32) -> ();
    /// `(memory, address, expected, nanoseconds) -> 0 woken, 1 not equal or 2 timed out`.
    Wait32 = 23, (I32, I64, I32, I64) -> (I32);
    /// The same for 64 bits.
    Wait64 = 24, (I32, I64, I64, I64) -> (I32);
    /// `(memory, address, count) -> woken`.
    Notify = 25, (I32, I64, I32) -> (I32);
}
