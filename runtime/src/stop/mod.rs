//! How a guest is stopped: by a fault, at the end of its stack, or from outside.

pub(crate) mod blocking;
mod deadline;
pub(crate) mod interrupt;
pub(crate) mod report;
mod retry;
pub(crate) mod signals;
pub(crate) mod stack;
pub(crate) mod thread;
pub(crate) mod unwind;

/// Forgets, in the child of a `fork`, the threads and timers that only the parent has.
pub(crate) fn after_fork() {
    thread::after_fork();
    interrupt::after_fork();
    deadline::after_fork();
}
