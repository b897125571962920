//! The exports that `wzc cc` adds for the bindings' own use. `cc/guest/wrappers/helpers.c` has them.

/// Returns the address of the note of a C++ exception.
pub const EXCEPTION: &str = "__wzc_exception";
/// `vsnprintf`.
pub const FORMAT: &str = "__wzc_format";
/// Makes a `FILE *` over a callback.
pub const FILE_OPEN: &str = "__wzc_file_open";
/// `fflush`.
pub const FILE_FLUSH: &str = "__wzc_file_flush";
/// `fclose`.
pub const FILE_CLOSE: &str = "__wzc_file_close";

/// Each with its type, in either kind of guest.
pub(crate) const ALL: [(&str, &str); 5] = [
    (EXCEPTION, "() -> (i32)"),
    (FORMAT, "(i32, i32, i32, i32) -> (i32)"),
    (FILE_OPEN, "(i32, i32) -> (i32)"),
    (FILE_FLUSH, "(i32) -> (i32)"),
    (FILE_CLOSE, "(i32) -> (i32)"),
];
