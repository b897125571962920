//! Makes lack of memory an error of `wzc` and `wzc-verify`, rather than an abort.
//!
//! A program names [`Allocator`] as its global allocator, and calls [`prepare`] first.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{io, panic, ptr};

/// The exit status. It is not 1, which would blame the input.
const STATUS: i32 = 2;

/// More of the main thread's stack than any command uses, guests apart.
const MAIN_STACK: u64 = 1 << 20;

static FAILURE_IS_HANDLED: AtomicBool = AtomicBool::new(false);
static HAS_FAILED: AtomicBool = AtomicBool::new(false);

/// The system's allocator, which ends the process with an error when it fails.
pub struct Allocator;

// SAFETY: each method passes its arguments to `System`, and returns its result or not at all.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's promises are passed on.
        checked(unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above.
        checked(unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() {
        if !FAILURE_IS_HANDLED.load(Relaxed) {
            out_of_memory();
        }
        HAS_FAILED.store(true, Relaxed);
    }
    block
}

/// From now on a failed allocation returns to its caller, for the runtime can often go on: a
/// guest's `table.grow` just fails. If the caller aborts instead, that still becomes the error.
pub fn expect_guests() {
    FAILURE_IS_HANDLED.store(true, Relaxed);
}

/// Covers the memory that does not come from [`Allocator`]. Call it before starting any thread.
pub fn prepare() {
    // The standard library panics, and the C library aborts, if a new thread cannot be set up.
    let report = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if lacks_memory() {
            out_of_memory();
        }
        report(info);
    }));
    // SAFETY: the handler is async-signal-safe.
    unsafe { libc::signal(libc::SIGABRT, on_abort as *const () as libc::sighandler_t) };

    if limit(libc::RLIMIT_AS) != libc::RLIM_INFINITY {
        // Each further arena would reserve 64 MiB of the limit.
        // SAFETY: no other thread is allocating.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        grow_stack(MAIN_STACK.min(limit(libc::RLIMIT_STACK) / 2));
    }
}

fn limit(resource: libc::__rlimit_resource_t) -> u64 {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: the pointer is to a local.
    unsafe { libc::getrlimit(resource, &mut limit) };
    limit.rlim_cur
}

/// The main stack counts against the limit as it grows, and failing to grow is a SIGSEGV. When the
/// kernel itself touches the page, it is only an error.
fn grow_stack(bytes: u64) {
    let deep = (&raw const bytes).addr() - bytes as usize;
    // SAFETY: the call only reads, and the kernel checks the address.
    let result = unsafe { libc::access(ptr::without_provenance(deep), libc::F_OK) };
    if result != 0 && io::Error::last_os_error().raw_os_error() == Some(libc::EFAULT) {
        out_of_memory();
    }
}

fn lacks_memory() -> bool {
    io::Error::last_os_error().raw_os_error() == Some(libc::ENOMEM)
}

extern "C" fn on_abort(signal: i32) {
    if lacks_memory() || HAS_FAILED.load(Relaxed) {
        out_of_memory();
    }
    // SAFETY: both are async-signal-safe. The signal arrives when this handler returns.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// Allocates nothing and takes no lock. Output files are put in place by renaming, so none is torn.
#[cold]
fn out_of_memory() -> ! {
    static IS_ENDING: AtomicBool = AtomicBool::new(false);
    let message = b"error: out of memory\n";
    // SAFETY: these are system calls, and the one pointer is to the message.
    unsafe {
        // Only the first of several threads reports.
        while IS_ENDING.swap(true, Relaxed) {
            libc::pause();
        }
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(STATUS)
    }
}
