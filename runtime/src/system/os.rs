//! Small system calls, and their errors.

use crate::error::{Error, ErrorKind};
use std::ffi::{CStr, c_int};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::AtomicU32;

/// The size of the host's pages.
pub(crate) const PAGE: usize = 4096;

/// A time on the clock of [`now`] that never comes.
pub(crate) const NEVER: u64 = u64::MAX;

const SECOND: u64 = 1_000_000_000;

pub(crate) fn errno() -> c_int {
    // SAFETY: every thread has an errno.
    unsafe { *libc::__errno_location() }
}

/// Runs `work` and puts errno back, as whatever runs in a signal handler must.
pub(crate) fn keeping_errno<R>(work: impl FnOnce() -> R) -> R {
    let saved = errno();
    let result = work();
    // SAFETY: every thread has an errno.
    unsafe { *libc::__errno_location() = saved };
    result
}

/// The error of the system call that just failed to do `action`.
pub(crate) fn last_error(action: &str) -> Error {
    error_from(errno(), action)
}

pub(crate) fn error_from(code: c_int, action: &str) -> Error {
    let mut buffer = [0u8; 128];
    // SAFETY: the length is the buffer's.
    unsafe { libc::strerror_r(code, buffer.as_mut_ptr().cast(), buffer.len()) };
    let cause = CStr::from_bytes_until_nul(&buffer).ok().and_then(|text| text.to_str().ok());
    let kind = if code == libc::ENOMEM { ErrorKind::OutOfMemory } else { ErrorKind::Io };
    Error::new(kind, format_args!("cannot {action}: {}", cause.unwrap_or("unknown error")))
}

/// The soft limit on a resource, if there is one.
pub(crate) fn resource_limit(resource: libc::__rlimit_resource_t) -> Option<u64> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: 0 };
    // SAFETY: it writes only `limit`.
    unsafe { libc::getrlimit(resource, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur)
}

pub(crate) fn thread_id() -> c_int {
    // SAFETY: it takes no argument and cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as c_int }
}

/// Nanoseconds on the monotonic clock.
pub(crate) fn now() -> u64 {
    let mut time = timespec(0);
    // SAFETY: it writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * SECOND + time.tv_nsec as u64
}

pub(crate) fn timespec(nanoseconds: u64) -> libc::timespec {
    libc::timespec { tv_sec: (nanoseconds / SECOND) as i64, tv_nsec: (nanoseconds % SECOND) as i64 }
}

/// Sleeps while `word` is `expected`, at most until the time `until` or a signal's handler has run.
pub(crate) fn sleep_on(word: &AtomicU32, expected: u32, until: u64) {
    // With a time-out, however distant, the call is not restarted after a signal.
    let until = timespec(until);
    let operation = libc::FUTEX_WAIT_BITSET | libc::FUTEX_PRIVATE_FLAG;
    let any = libc::FUTEX_BITSET_MATCH_ANY;
    // SAFETY: it only reads the word and the time.
    unsafe {
        libc::syscall(libc::SYS_futex, word, operation, expected, &until, ptr::null::<u32>(), any)
    };
}

/// Ends the [`sleep_on`] of one thread.
pub(crate) fn wake(word: *const AtomicU32) {
    // SAFETY: the address serves only as a key.
    unsafe { libc::syscall(libc::SYS_futex, word, libc::FUTEX_WAKE | libc::FUTEX_PRIVATE_FLAG, 1) };
}

pub(crate) fn signal_set(signals: impl IntoIterator<Item = c_int>) -> libc::sigset_t {
    let mut set = MaybeUninit::zeroed();
    for signal in signals {
        // SAFETY: zeros are the empty set.
        unsafe { libc::sigaddset(set.as_mut_ptr(), signal) };
    }
    // SAFETY: likewise.
    unsafe { set.assume_init() }
}

/// Changes this thread's signal mask, and returns the one before.
pub(crate) fn change_signal_mask(how: c_int, set: &libc::sigset_t) -> libc::sigset_t {
    let mut before = signal_set([]);
    // SAFETY: both sets are valid.
    unsafe { libc::pthread_sigmask(how, set, &mut before) };
    before
}
