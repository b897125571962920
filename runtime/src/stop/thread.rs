//! What the runtime keeps for each thread.

use super::retry::Retry;
use super::signals;
use super::stack::{self, Stack};
use crate::call::trampolines::{thread_offset, thread_pointer};
use crate::error::Result;
use crate::instance::context::Context;
use crate::instance::group::free_doomed;
use crate::system::lock::Locked;
use crate::system::os;
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicU64, Ordering};

/// It starts as zeros.
#[repr(C)]
pub(crate) struct Thread {
    /// First, as entries read it. No two threads ever have the same one, and a thread gets a new
    /// one when what it knew of stacks may be stale. 0 until the thread is prepared.
    pub(super) token: AtomicU64,
    pub(super) stack: Cell<Option<&'static Stack>>,
    /// The bounds of the stack that it last entered from, and the token that they hold for.
    pub(super) last_stack: Cell<(u64, usize, usize)>,
    pub(super) retry: Retry,
    /// The first of the instances that it deleted while they ran.
    pub(crate) doomed: Cell<Option<Context>>,
}

/// Async-signal-safe. The reference must not be kept across a call of guest or host code, in which
/// a fiber may move to another thread.
#[inline]
pub(crate) fn current() -> &'static Thread {
    // SAFETY: the block is thread-local, zeros are valid for it, and it is not Sync.
    unsafe { &*(thread_pointer().wrapping_add_signed(thread_offset()) as *const Thread) }
}

/// Finds the calling thread's stack, and unblocks the signals that the runtime handles.
///
/// Creating an instance does this, and so does the first call on a thread unless the export
/// neither loops nor calls. So only a thread that blocks signals, and whose first use of wzc may be
/// such an export, needs to ask for it; and so does one that has blocked them again.
pub fn prepare_thread() -> Result<()> {
    prepare_once().map(|()| signals::unblock())
}

/// The same, at no cost on a thread that has been prepared before.
#[inline]
pub(crate) fn prepare_once() -> Result<()> {
    if current().stack.get().is_some() { Ok(()) } else { register(current()) }
}

#[cold]
fn register(thread: &'static Thread) -> Result<()> {
    let bounds = own_stack()?;
    call_at_exit()?;
    thread.stack.set(Some(stack::register_thread(bounds, &thread.token)?));
    signals::unblock();
    Ok(())
}

fn own_stack() -> Result<Range<usize>> {
    let mut attributes = MaybeUninit::uninit();
    let (mut low, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the attributes are read and destroyed only once they are filled in.
    let code = unsafe {
        let code = libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr());
        if code == 0 {
            libc::pthread_attr_getstack(attributes.as_ptr(), &mut low, &mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        code
    };
    match code {
        0 => Ok(low as usize..low as usize + size),
        _ => main_stack().ok_or_else(|| os::error_from(code, "find the thread's stack")),
    }
}

/// The main thread's stack, for which libc needs /proc and a free descriptor.
fn main_stack() -> Option<Range<usize>> {
    // SAFETY: neither call has a precondition.
    let (process, name) = unsafe { (libc::getpid(), libc::getauxval(libc::AT_EXECFN) as usize) };
    // The kernel puts the program's name, of a page at most, at the very top.
    let high = name.next_multiple_of(os::PAGE) + os::PAGE;
    let size = os::resource_limit(libc::RLIMIT_STACK).map_or(8 << 20, |size| size as usize);
    (process == os::thread_id()).then_some(high.checked_sub(size)?..name)
}

fn call_at_exit() -> Result<()> {
    static KEY: Locked<Option<libc::pthread_key_t>> = Locked::new(None);
    let code = KEY.with(|known| {
        let mut key = known.unwrap_or(0);
        // SAFETY: the key is valid when it is set, and its value is never read.
        unsafe {
            match if known.is_some() {
                0
            } else {
                libc::pthread_key_create(&mut key, Some(at_exit))
            } {
                0 => libc::pthread_setspecific(*known.insert(key), ptr::dangling()),
                code => code,
            }
        }
    });
    if code == 0 { Ok(()) } else { Err(os::error_from(code, "register the thread")) }
}

extern "C" fn at_exit(_: *mut c_void) {
    free_doomed();
    let thread = current();
    if let Some(stack) = thread.stack.take() {
        stack.unregister();
    }
    thread.token.store(0, Ordering::SeqCst);
    thread.retry.delete();
}

pub(super) fn after_fork() {
    current().retry.forget();
    stack::after_fork(current().stack.get());
}
