//! The thread that interrupts instances when their time is up.

use super::interrupt::{RECORDS, Record};
use crate::error::Result;
use crate::system::lock::exclusively;
use crate::system::os::{self, NEVER};
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, Ordering::SeqCst};

static STARTED: AtomicBool = AtomicBool::new(false);
/// Stays set in the child of a `fork`, which has the deadlines but not the thread.
static IN_USE: AtomicBool = AtomicBool::new(false);
/// When the thread will next look at the deadlines.
static NEXT_LOOK: AtomicU64 = AtomicU64::new(NEVER);
/// Changes to make it look sooner.
static CHANGES: AtomicU32 = AtomicU32::new(0);

pub(super) fn is_in_use() -> bool {
    IN_USE.load(SeqCst)
}

pub(super) fn set(record: &Record, time: u64) -> Result<()> {
    IN_USE.store(true, SeqCst);
    // Starting a thread takes libc's locks, so it is done outside ours.
    if !STARTED.swap(true, SeqCst) {
        start().inspect_err(|_| STARTED.store(false, SeqCst))?;
    }
    exclusively(|| record.deadline.store(time, SeqCst));
    if time < NEXT_LOOK.load(SeqCst) {
        CHANGES.fetch_add(1, SeqCst);
        os::wake(&CHANGES);
    }
    Ok(())
}

pub(super) fn after_fork() {
    STARTED.store(false, SeqCst);
    NEXT_LOOK.store(NEVER, SeqCst);
}

fn start() -> Result<()> {
    // The thread inherits this mask, so that it never takes a signal that is meant for the host.
    let before = os::change_signal_mask(libc::SIG_BLOCK, &os::signal_set(1..=libc::SIGRTMAX()));
    let mut thread = MaybeUninit::uninit();
    // SAFETY: `watch` ignores its argument, and the thread is named only once it exists.
    let code = unsafe {
        let code = libc::pthread_create(thread.as_mut_ptr(), ptr::null(), watch, ptr::null_mut());
        if code == 0 {
            libc::pthread_detach(thread.assume_init());
        }
        code
    };
    os::change_signal_mask(libc::SIG_SETMASK, &before);
    if code == 0 { Ok(()) } else { Err(os::error_from(code, "start the thread for deadlines")) }
}

extern "C" fn watch(_: *mut c_void) -> *mut c_void {
    // SAFETY: the name ends with a NUL.
    unsafe { libc::prctl(libc::PR_SET_NAME, c"wzc-deadlines".as_ptr()) };
    loop {
        // Whoever sets a deadline that this pass misses sees NEVER, or the time that it settles on.
        NEXT_LOOK.store(NEVER, SeqCst);
        let changes = CHANGES.load(SeqCst);
        let (now, mut next) = (os::now(), NEVER);
        for record in RECORDS.iter() {
            match record.deadline.load(SeqCst) {
                0 => {}
                time if time <= now => record.expire(time),
                time => next = next.min(time),
            }
        }
        NEXT_LOOK.store(next, SeqCst);
        os::sleep_on(&CHANGES, changes, next);
    }
}
