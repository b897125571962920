//! Statuses, each thread's last error, and the guard that keeps panics from reaching C.

use std::cell::Cell;
use std::ffi::{CStr, c_char};
use std::fmt::{self, Display, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use wzc_runtime::{Error, ErrorKind, Trap};

/// `wzc_status`.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub(crate) struct Status(pub i32);

/// The result of a fallible step. An `Err` has set the last error already.
pub(crate) type Outcome<T = ()> = Result<T, Status>;

macro_rules! statuses {
    ($($name:ident = $code:literal, $text:literal;)*) => {
        impl Status {
            $(pub const $name: Self = Self($code);)*

            fn text(self) -> &'static CStr {
                match self {
                    $(Self::$name => $text,)*
                    Self(code) => Trap::from_code(code as u32).map_or(c"unknown status", Trap::c_text),
                }
            }
        }
    };
}

statuses! {
    OK = 0, c"ok";
    INVALID_ARGUMENT = 256, c"invalid argument";
    OUT_OF_MEMORY = 257, c"out of memory";
    LIMIT = 258, c"over a limit";
    INVALID_MODULE = 259, c"invalid module";
    UNSUPPORTED_CPU = 260, c"unsupported CPU";
    MISSING_IMPORT = 261, c"missing import";
    NOT_FOUND = 262, c"not found";
    TYPE_MISMATCH = 263, c"type mismatch";
    BUSY = 264, c"busy";
    SYSTEM = 265, c"system error";
    INTERNAL = 266, c"internal error";
    UNSUPPORTED = 267, c"unsupported";
    OUT_OF_RANGE = 268, c"out of range";
}

impl From<Error> for Status {
    fn from(error: Error) -> Self {
        let status = match error.kind() {
            ErrorKind::Trap(trap) => Self(trap.code() as i32),
            ErrorKind::OutOfMemory => Self::OUT_OF_MEMORY,
            ErrorKind::Limit => Self::LIMIT,
            ErrorKind::Io => Self::SYSTEM,
            ErrorKind::InvalidModule => Self::INVALID_MODULE,
            ErrorKind::UnsupportedCpu => Self::UNSUPPORTED_CPU,
            ErrorKind::MissingImport => Self::MISSING_IMPORT,
            ErrorKind::IncompatibleImport | ErrorKind::TypeMismatch => Self::TYPE_MISMATCH,
            ErrorKind::MissingExport => Self::NOT_FOUND,
            ErrorKind::OutOfRange => Self::OUT_OF_RANGE,
            ErrorKind::Busy => Self::BUSY,
            ErrorKind::Unsupported => Self::UNSUPPORTED,
            ErrorKind::InvalidArgument => Self::INVALID_ARGUMENT,
            _ => Self::INTERNAL,
        };
        status.because(error)
    }
}

thread_local! {
    /// Its text stands in for a message that there was no memory for.
    static LAST_STATUS: Cell<Status> = const { Cell::new(Status::OK) };
}

const MESSAGE_SIZE: usize = 2048;

/// The key of each thread's message. In thread-local storage, the buffer could keep `dlopen` from
/// loading libwzc.so; and registering a destructor there aborts when memory is short.
fn message_key() -> Option<libc::pthread_key_t> {
    static KEY: OnceLock<Option<libc::pthread_key_t>> = OnceLock::new();
    *KEY.get_or_init(|| {
        let mut key = 0;
        // SAFETY: the key's values come from `malloc`.
        (unsafe { libc::pthread_key_create(&mut key, Some(libc::free)) } == 0).then_some(key)
    })
}

/// This thread's buffer of `MESSAGE_SIZE` bytes, or null.
fn message(create: bool) -> *mut u8 {
    let Some(key) = message_key() else { return std::ptr::null_mut() };
    // SAFETY: the key is never deleted, and the buffer belongs to it once it is set.
    unsafe {
        if create && libc::pthread_getspecific(key).is_null() {
            let buffer = libc::malloc(MESSAGE_SIZE);
            if libc::pthread_setspecific(key, buffer) != 0 {
                libc::free(buffer);
            }
        }
        libc::pthread_getspecific(key).cast()
    }
}

impl Status {
    /// Makes `detail` this thread's last error.
    pub fn because(self, detail: impl Display) -> Self {
        self.record(&detail)
    }

    #[cold]
    #[inline(never)]
    fn record(self, detail: &dyn Display) -> Self {
        LAST_STATUS.set(self);
        let buffer = message(true);
        if !buffer.is_null() {
            // SAFETY: the buffer has that size.
            unsafe { print(buffer, MESSAGE_SIZE, detail) };
        }
        self
    }
}

/// Works as `snprintf` does, and allocates nothing.
///
/// # Safety
/// `buffer` is writable for `capacity` bytes.
pub(crate) unsafe fn print(buffer: *mut u8, capacity: usize, text: &dyn Display) -> usize {
    struct Cut {
        buffer: *mut u8,
        room: usize,
        length: usize,
    }

    impl Write for Cut {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            for (at, byte) in (self.length..self.room).zip(text.bytes()) {
                // SAFETY: `room` is less than the capacity.
                unsafe { self.buffer.add(at).write(if byte == 0 { b'?' } else { byte }) };
            }
            self.length += text.len();
            Ok(())
        }
    }

    let mut cut = Cut { buffer, room: capacity.saturating_sub(1), length: 0 };
    let _ = write!(cut, "{text}");
    if capacity > 0 {
        // SAFETY: as above.
        unsafe { buffer.add(cut.length.min(cut.room)).write(0) };
    }
    cut.length
}

/// Runs the body of a function that returns a status.
pub(crate) fn guard(body: impl FnOnce() -> Outcome) -> Status {
    guard_or(Status::INTERNAL, || body().err().unwrap_or(Status::OK))
}

/// Runs the body of any function; a panic makes it return `fallback`.
pub(crate) fn guard_or<T>(fallback: T, body: impl FnOnce() -> T) -> T {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|_| {
        Status::INTERNAL.because("wzc has a bug, and panicked");
        fallback
    })
}

#[unsafe(no_mangle)]
extern "C" fn wzc_status_text(status: Status) -> *const c_char {
    status.text().as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn wzc_last_error() -> *const c_char {
    match message(false) {
        buffer if buffer.is_null() => LAST_STATUS.get().text().as_ptr(),
        buffer => buffer.cast(),
    }
}

#[unsafe(no_mangle)]
extern "C" fn wzc_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
