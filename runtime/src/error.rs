//! What can go wrong, with a message that names the cause.

use std::borrow::Cow;
use std::collections::TryReserveError;
use std::fmt::{self, Write};
use wzc_abi::trap::Trap;

/// The result of most of the runtime's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The guest stopped.
    Trap(Trap),
    /// The process is out of memory, address space or mappings.
    OutOfMemory,
    /// The request exceeds a limit of the instance.
    Limit,
    /// A file could not be read, or a system call failed.
    Io,
    /// The module is malformed or too new, or the verifier rejected it.
    InvalidModule,
    /// The module uses instructions that this CPU lacks.
    UnsupportedCpu,
    /// Nothing was given for an import.
    MissingImport,
    /// What was given for an import has the wrong type.
    IncompatibleImport,
    /// The module has no such export.
    MissingExport,
    /// A value or signature has the wrong type.
    TypeMismatch,
    /// An index or a range of bytes is outside its object.
    OutOfRange,
    /// The instance is running, or it is too late for the request.
    Busy,
    /// The operation does not apply to this instance or memory.
    Unsupported,
    /// An argument makes no sense.
    InvalidArgument,
}

/// A failure. Making one never aborts, even when the heap is exhausted.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: Cow<'static, str>,
}

/// An [`Error`] of the named kind, with a formatted message.
macro_rules! error {
    ($kind:ident, $($message:tt)*) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)*))
    };
}
pub(crate) use error;

impl Error {
    /// An error with this message, or with a fixed one if there is no memory for it.
    #[cold]
    pub fn new(kind: ErrorKind, message: fmt::Arguments<'_>) -> Self {
        if let Some(text) = message.as_str() {
            return Self { kind, message: text.into() };
        }
        let mut text = FallibleText(String::new());
        match text.write_fmt(message) {
            Ok(()) => Self { kind, message: text.0.into() },
            Err(_) => Self { kind, message: "out of memory while describing an error".into() },
        }
    }

    pub(crate) fn out_of_memory() -> Self {
        error!(OutOfMemory, "out of memory")
    }

    /// Its class.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What it displays.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The trap, if that is what it is.
    pub fn trap(&self) -> Option<Trap> {
        match self.kind {
            ErrorKind::Trap(trap) => Some(trap),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Trap> for Error {
    fn from(trap: Trap) -> Self {
        Self { kind: ErrorKind::Trap(trap), message: trap.text().into() }
    }
}

impl From<TryReserveError> for Error {
    fn from(_: TryReserveError) -> Self {
        Self::out_of_memory()
    }
}

/// How a guest sees a failure of the runtime's to serve it.
pub(crate) fn as_trap(error: impl Into<Error>) -> Trap {
    error.into().trap().unwrap_or(Trap::ResourceExhausted)
}

struct FallibleText(String);

impl Write for FallibleText {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.try_reserve(text.len()).map_err(|_| fmt::Error)?;
        self.0.push_str(text);
        Ok(())
    }
}
