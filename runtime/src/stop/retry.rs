//! A timer that repeats a thread's interrupt signal.
//!
//! The signal may land in a trampoline that has tested the trap word already, or in another signal
//! handler on top of guest code. The handler cannot tell those from a host function, after which
//! the guest would stop by itself. All of it is async-signal-safe.

use super::signals;
use crate::system::os;
use std::cell::Cell;
use std::ffi::c_int;
use std::{mem, ptr};

const SHORTEST_PAUSE: u64 = 500_000;

#[derive(Default)]
pub(super) struct Retry {
    /// The kernel's id plus 1, or 0 until one is needed.
    timer: Cell<c_int>,
    /// When the repeats began, or 0.
    since: Cell<u64>,
}

impl Retry {
    pub(super) fn is_armed(&self) -> bool {
        self.since.get() != 0
    }

    /// The pauses grow, so that a host function which starts a wait over after EINTR does finish.
    pub(super) fn arm(&self, is_new_interrupt: bool) {
        let now = os::now();
        if is_new_interrupt || !self.is_armed() {
            self.since.set(now);
        }
        if self.timer.get() == 0 {
            self.create();
        }
        self.set(((now - self.since.get()) / 4).max(SHORTEST_PAUSE));
    }

    pub(super) fn disarm(&self) {
        if self.since.replace(0) != 0 {
            self.set(0);
        }
    }

    pub(super) fn delete(&self) {
        if self.timer.get() != 0 {
            // SAFETY: the timer is this thread's.
            unsafe { libc::syscall(libc::SYS_timer_delete, self.timer.get() - 1) };
        }
        self.forget();
    }

    pub(super) fn forget(&self) {
        self.timer.set(0);
        self.since.set(0);
    }

    fn create(&self) {
        // SAFETY: zeros are a valid event.
        let mut event: libc::sigevent = unsafe { mem::zeroed() };
        event.sigev_notify = libc::SIGEV_THREAD_ID;
        event.sigev_notify_thread_id = os::thread_id();
        event.sigev_signo = signals::interrupt_signal();
        event.sigev_value.sival_ptr = signals::own_mark();
        let mut id: c_int = 0;
        // SAFETY: it reads the event and writes the id.
        if unsafe { libc::syscall(libc::SYS_timer_create, libc::CLOCK_MONOTONIC, &event, &mut id) }
            == 0
        {
            self.timer.set(id + 1);
        }
    }

    fn set(&self, nanoseconds: u64) {
        let once =
            libc::itimerspec { it_interval: os::timespec(0), it_value: os::timespec(nanoseconds) };
        if self.timer.get() != 0 {
            // SAFETY: the timer is this thread's, and the call only reads `once`.
            unsafe {
                libc::syscall(
                    libc::SYS_timer_settime,
                    self.timer.get() - 1,
                    0,
                    &once,
                    ptr::null::<u8>(),
                )
            };
        }
    }
}
