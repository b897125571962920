//! The one lock of all process-wide state. It is held across `fork`, so a child finds that state whole.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering};

static mut MUTEX: libc::pthread_mutex_t = libc::PTHREAD_MUTEX_INITIALIZER;

/// A value that the lock guards.
pub(crate) struct Locked<T>(UnsafeCell<T>);

// SAFETY: the value is reached only under the lock.
unsafe impl<T: Send> Sync for Locked<T> {}

impl<T> Locked<T> {
    pub(crate) const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// Holds the lock for `work`, which must not take it again.
    pub(crate) fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        // SAFETY: the lock is not reentrant, so there is no other borrow.
        exclusively(|| work(unsafe { &mut *self.0.get() }))
    }
}

/// Holds the lock for `work`, which must not take it again.
pub(crate) fn exclusively<R>(work: impl FnOnce() -> R) -> R {
    struct Held;
    impl Drop for Held {
        fn drop(&mut self) {
            unlock();
        }
    }

    static FORK_AWARE: AtomicBool = AtomicBool::new(false);
    if !FORK_AWARE.load(Ordering::Relaxed) && !FORK_AWARE.swap(true, Ordering::Relaxed) {
        // SAFETY: the handlers are functions of this library.
        let failed = unsafe { libc::pthread_atfork(Some(lock), Some(unlock), Some(in_child)) } != 0;
        FORK_AWARE.store(!failed, Ordering::Relaxed);
    }
    lock();
    let _held = Held;
    work()
}

extern "C" fn lock() {
    // SAFETY: the mutex is initialised and never moves.
    unsafe { libc::pthread_mutex_lock(&raw mut MUTEX) };
}

extern "C" fn unlock() {
    // SAFETY: it follows `lock` on the same thread.
    unsafe { libc::pthread_mutex_unlock(&raw mut MUTEX) };
}

extern "C" fn in_child() {
    unlock();
    crate::stop::after_fork();
}
