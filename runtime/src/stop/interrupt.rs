//! Stops a running guest from another thread, with no polling in guest code.
//!
//! The interrupter sets the trap word and then reads the stack limit; an entry publishes the limit
//! and then reads the trap word. So either the entry stops, or the interrupter finds the thread and
//! signals it. The handler unwinds a thread that is in guest code, and otherwise has the signal
//! repeated until the instance has stopped.

use super::{deadline, signals, stack, thread};
use crate::error::Result;
use crate::instance::context::Context;
use crate::instance::guest::Guest;
use crate::system::lock::exclusively;
use crate::system::os;
use crate::system::registry::Registry;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;
use wzc_abi::trap::Trap;

/// The way to an instance for those who do not own it.
#[derive(Default)]
pub(super) struct Record {
    /// The instance pointer, or 0.
    instance: AtomicUsize,
    /// How many instances have had the record before.
    generation: AtomicU64,
    /// How many threads are using `instance`. It is not freed until they are done.
    visitors: AtomicU32,
    /// Not 0 from a signal until the instance is seen to have stopped.
    signals_sent: AtomicU32,
    /// The time of the deadline, or 0.
    pub(super) deadline: AtomicU64,
}

pub(super) static RECORDS: Registry<Record> = Registry::new();

impl Record {
    /// Async-signal-safe, if `work` is.
    fn visit<R>(&self, work: impl FnOnce(Context) -> R) -> Option<R> {
        self.visitors.fetch_add(1, SeqCst);
        let address = self.instance.load(SeqCst);
        // SAFETY: the instance's owner clears the field and waits for visitors before freeing it.
        let result = (address != 0).then(|| work(unsafe { Context::at(address) }));
        self.visitors.fetch_sub(1, SeqCst);
        result
    }

    /// Interrupts the instance if its deadline is still `time`.
    pub(super) fn expire(&self, time: u64) {
        self.visit(|context| {
            // Under the lock, so that a cancelled deadline never sets the trap word later.
            let expired = exclusively(|| {
                let taken = self.deadline.compare_exchange(time, 0, SeqCst, SeqCst);
                taken.map(|_| context.raise(Trap::Interrupted))
            });
            if expired.is_ok() {
                self.signal(context);
            }
        });
    }

    /// Signals the thread that runs the instance, whose trap word has just been set.
    fn signal(&self, context: Context) {
        if context.is_running() || is_about_to_run(context) {
            self.signals_sent.fetch_add(1, SeqCst);
            stack::threads_running(context).for_each(signals::send_interrupt);
        }
    }
}

/// Whether an entry has published its limit where this thread cannot see it yet. Entries have no
/// fence, so the kernel is asked to run one on every other thread.
fn is_about_to_run(context: Context) -> bool {
    // SAFETY: the call takes no pointer.
    let membarrier =
        |command: i32| unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) } == 0;
    if membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED) {
        return context.is_running();
    }
    // Registering takes milliseconds, or is refused. Stores drain long before this wait is over.
    let until = os::now() + 50_000;
    while os::now() < until {
        std::hint::spin_loop();
    }
    if !context.is_running() && membarrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED) {
        membarrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED);
    }
    context.is_running()
}

/// Whether an instance that was signalled is still running on this thread. Its trap spreads to the
/// linked instances that are running, as it may be waiting for one of them. Async-signal-safe.
pub(super) fn any_unfinished() -> bool {
    let this_thread = os::thread_id();
    let mut unfinished = false;
    for record in RECORDS.iter() {
        let sent = record.signals_sent.load(SeqCst);
        if sent == 0 {
            continue;
        }
        record.visit(|context| match context.check() {
            Err(trap) if context.is_running() => {
                if stack::threads_running(context).any(|thread| thread == this_thread) {
                    let running = context.members().filter(|member| member.is_running());
                    running.for_each(|member| member.raise(trap));
                    unfinished = true;
                }
            }
            _ => drop(record.signals_sent.compare_exchange(sent, 0, SeqCst, SeqCst)),
        });
    }
    unfinished
}

/// After a trap: spares the host a repeated signal that is no longer needed.
pub(super) fn settle() {
    let retry = &thread::current().retry;
    if retry.is_armed() && !any_unfinished() {
        retry.disarm();
    }
}

pub(super) fn after_fork() {
    for record in RECORDS.iter().filter(|record| record.visitors.load(SeqCst) != 0) {
        record.visitors.store(0, SeqCst);
    }
}

/// An instance's own hold on its record.
pub(crate) struct Control(&'static Record);

impl Control {
    pub(crate) fn new() -> Result<Self> {
        RECORDS.take().map(Self)
    }

    pub(crate) fn attach(&self, context: Context) {
        self.0.instance.store(context.as_ptr() as usize, SeqCst);
    }

    pub(crate) fn set_deadline(&self, timeout: Duration) -> Result<()> {
        let nanoseconds = u64::try_from(timeout.as_nanos()).unwrap_or(u64::MAX);
        deadline::set(self.0, os::now().saturating_add(nanoseconds))
    }

    pub(crate) fn cancel_deadline(&self) {
        if deadline::is_in_use() {
            exclusively(|| self.0.deadline.store(0, SeqCst));
        }
    }
}

impl Drop for Control {
    fn drop(&mut self) {
        self.0.instance.store(0, SeqCst);
        self.0.generation.fetch_add(1, SeqCst);
        while self.0.visitors.load(SeqCst) != 0 {
            // SAFETY: it has no precondition.
            unsafe { libc::sched_yield() };
        }
        self.0.deadline.store(0, SeqCst);
        self.0.signals_sent.store(0, SeqCst);
        RECORDS.give_back(self.0);
    }
}

/// Interrupts one instance from anywhere. It does nothing once the instance is gone.
#[derive(Clone, Copy)]
pub struct InterruptHandle {
    record: &'static Record,
    generation: u64,
}

impl InterruptHandle {
    /// Stops the guest with [`Trap::Interrupted`]; if it is idle, its next call. A host function
    /// that is running finishes first. Async-signal-safe.
    pub fn interrupt(&self) {
        let record = self.record;
        record.visit(|context| {
            if record.generation.load(SeqCst) == self.generation {
                context.raise(Trap::Interrupted);
                os::keeping_errno(|| record.signal(context));
            }
        });
    }
}

impl std::fmt::Debug for InterruptHandle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("InterruptHandle")
    }
}

/// Time-outs.
impl Guest {
    /// For another thread, or a signal handler, to stop this instance with.
    pub fn interrupt_handle(&self) -> InterruptHandle {
        let record = self.context().state().control.0;
        InterruptHandle { record, generation: record.generation.load(SeqCst) }
    }

    /// As [`InterruptHandle::interrupt`]. Through a raw pointer, any thread may call it.
    pub fn interrupt(&self) {
        self.interrupt_handle().interrupt();
    }

    /// Interrupts the instance after this long, in place of any earlier deadline. `None` cancels:
    /// the deadline then either has set the trap or never will.
    ///
    /// The first deadline starts the runtime's only thread.
    pub fn set_deadline(&mut self, timeout: Option<Duration>) -> Result<()> {
        let control = &self.context().state().control;
        match timeout {
            Some(timeout) => control.set_deadline(timeout)?,
            None => control.cancel_deadline(),
        }
        Ok(())
    }
}
