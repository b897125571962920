//! The stacks that guests may run on, and the limit that a call gets on one.

use super::thread::{self, Thread};
use crate::error::{Result, error};
use crate::instance::context::Context;
use crate::system::lock::exclusively;
use crate::system::os;
use crate::system::registry::Registry;
use std::ffi::c_int;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicI32, AtomicPtr, AtomicU64, AtomicUsize, Ordering::SeqCst};
use wzc_abi::context::{CACHED_HIGH, CACHED_LIMIT, CACHED_LOW, CACHED_TOKEN, FIELD_SIZE, IDLE};
use wzc_abi::limits::STACK_RESERVE;
use wzc_abi::trap::Trap;

/// For the frames of the trampolines and of the signal handler.
const RUNTIME_STACK: usize = 5 << 10;

/// The stack of a thread or of a fiber.
#[derive(Default)]
pub(super) struct Stack {
    low: AtomicUsize,
    /// 0 while the record is unused.
    high: AtomicUsize,
    /// The thread that last entered a guest on it.
    thread: AtomicI32,
    /// A thread's token, which is valid under the lock; null for a fiber.
    token: AtomicPtr<AtomicU64>,
}

static STACKS: Registry<Stack> = Registry::new();

impl Stack {
    fn register(bounds: Range<usize>) -> Result<&'static Self> {
        let stack = STACKS.take()?;
        stack.thread.store(os::thread_id(), SeqCst);
        stack.low.store(bounds.start, SeqCst);
        stack.high.store(bounds.end, SeqCst);
        Ok(stack)
    }

    pub(super) fn unregister(&'static self) {
        exclusively(|| {
            self.high.store(0, SeqCst);
            self.token.store(ptr::null_mut(), SeqCst);
        });
        STACKS.give_back(self);
    }

    /// The thread that had it before must not enter on it again without saying so.
    fn move_to(&self, thread: c_int) {
        let before = self.thread.swap(thread, SeqCst);
        if before != thread {
            renew_tokens(|stack| stack.thread.load(SeqCst) == before);
        }
    }

    fn bounds(&self) -> Range<usize> {
        let high = self.high.load(SeqCst);
        self.low.load(SeqCst)..high
    }
}

fn new_token() -> u64 {
    static COUNT: AtomicU64 = AtomicU64::new(1);
    COUNT.fetch_add(1, SeqCst)
}

pub(super) fn register_thread(bounds: Range<usize>, token: &AtomicU64) -> Result<&'static Stack> {
    let stack = Stack::register(bounds)?;
    exclusively(|| {
        token.store(new_token(), SeqCst);
        stack.token.store(ptr::from_ref(token).cast_mut(), SeqCst);
    });
    Ok(stack)
}

/// Makes the chosen threads, and the instances that they last entered, look their stacks up again.
fn renew_tokens(chosen: impl Fn(&Stack) -> bool) {
    exclusively(|| {
        for stack in STACKS.iter().filter(|stack| chosen(stack)) {
            // SAFETY: a thread withdraws its token, under the lock, before it ends.
            if let Some(token) = unsafe { stack.token.load(SeqCst).as_ref() } {
                token.store(new_token(), SeqCst);
            }
        }
    });
}

pub(super) fn after_fork(own: Option<&'static Stack>) {
    for stack in STACKS.iter().filter(|stack| stack.high.load(SeqCst) != 0) {
        if stack.token.load(SeqCst).is_null() || own.is_some_and(|own| ptr::eq(own, stack)) {
            stack.thread.store(os::thread_id(), SeqCst);
        } else {
            stack.unregister();
        }
    }
}

/// The threads that may be running the instance: one, unless a fiber lies within another stack.
/// Async-signal-safe.
pub(super) fn threads_running(context: Context) -> impl Iterator<Item = c_int> {
    let limit = context.stack_limit().load(SeqCst) as usize;
    let stacks = STACKS.iter().filter(move |stack| stack.bounds().contains(&limit));
    stacks.map(|stack| stack.thread.load(SeqCst))
}

/// A stack that is not a thread's own, on which guests may run until this is dropped.
///
/// Switching to it and from it needs no call.
pub struct Fiber(&'static Stack);

impl Fiber {
    /// Registers the `size` bytes from `low` up, without any guard pages.
    ///
    /// # Safety
    /// Whenever the stack pointer is in that range, all of the range below it is free to use.
    pub unsafe fn register(low: *mut u8, size: usize) -> Result<Self> {
        let high = (low as usize).checked_add(size).filter(|&high| high < IDLE as usize);
        let Some(high) = high.filter(|_| !low.is_null() && size > 0) else {
            return Err(error!(InvalidArgument, "a fiber's stack must be a range of addresses"));
        };
        let fiber = Self(Stack::register(low as usize..high)?);
        // It may be carved out of a thread's own stack.
        renew_tokens(|stack| stack.bounds().contains(&(low as usize)));
        Ok(fiber)
    }

    /// Says that the calling thread now runs the fiber. Interrupts need this only when a fiber
    /// moves to another thread while a guest on it is waiting for a host function.
    pub fn adopt(&self) {
        self.0.move_to(os::thread_id());
        let _ = thread::prepare_once();
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        self.0.unregister();
        renew_tokens(|_| true);
    }
}

impl std::fmt::Debug for Fiber {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Fiber({:#x?})", self.0.bounds())
    }
}

/// The stack that `rsp` is in, less any fibers that lie within it.
fn bounds_around(thread: &Thread, token: u64, rsp: usize) -> Option<Range<usize>> {
    let (known_for, low, high) = thread.last_stack.get();
    if known_for == token && (low..high).contains(&rsp) {
        return Some(low..high);
    }
    let fibers = || STACKS.iter().filter(|stack| stack.token.load(SeqCst).is_null());
    let around = fibers().chain(thread.stack.get()).map(|stack| (stack, stack.bounds()));
    let around = around.filter(|(_, bounds)| bounds.contains(&rsp));
    let (stack, mut bounds) = around.min_by_key(|(_, bounds)| bounds.len())?;
    stack.move_to(thread.stack.get()?.thread.load(SeqCst));
    for fiber in fibers().map(Stack::bounds).filter(|fiber| !fiber.is_empty()) {
        if fiber.start > rsp {
            bounds.end = bounds.end.min(fiber.start);
        } else if fiber.end <= rsp {
            bounds.start = bounds.start.max(fiber.end);
        }
    }
    thread.last_stack.set((token, bounds.start, bounds.end));
    Some(bounds)
}

/// What must stay free below the limit: a host function runs there, and a signal may land on it.
fn headroom(context: Context) -> usize {
    // SAFETY: it has no precondition.
    let signal_frame = (unsafe { libc::getauxval(libc::AT_MINSIGSTKSZ) } as usize).max(4 << 10);
    let stack_arguments = context.module().layout.scratch_slots() as usize * FIELD_SIZE as usize;
    let fixed = STACK_RESERVE as usize + RUNTIME_STACK + signal_frame + stack_arguments;
    context.state().options.callback_stack.saturating_add(fixed)
}

/// Works out the limit for a call that starts at `rsp`, and caches it for calls from near there.
/// It fails with an explanation, unless the stack is simply used up.
fn compute_limit(context: Context, rsp: usize) -> Result<i64, Option<&'static str>> {
    thread::prepare_once().map_err(|_| "the thread's stack could not be found")?;
    let thread = thread::current();
    let token = thread.token.load(SeqCst);
    let bounds = bounds_around(thread, token, rsp);
    let bounds = bounds.ok_or("the call was made on a stack that is not registered as a fiber")?;

    // A call from a host function shares the limit of the call that led to it.
    let outer = context.stack_limit().load(SeqCst);
    if outer != IDLE {
        if !bounds.contains(&(outer as usize)) {
            return Err(Some("the instance is already running on another stack"));
        }
        return if rsp >= outer as usize { Ok(outer) } else { Err(None) };
    }

    let most = context.state().options.max_stack;
    let floor = bounds.start.saturating_add(headroom(context));
    let (limit, low, high) = if rsp.saturating_sub(most) <= floor {
        (floor, floor, floor.saturating_add(most))
    } else {
        (rsp - most, rsp - most / 8, rsp + most / 8)
    };
    if rsp < limit {
        return Err(Some("too little stack was left for the call"));
    }
    context.set_word(CACHED_TOKEN, token);
    context.set_word(CACHED_LOW, low as u64);
    context.set_word(CACHED_HIGH, high.min(bounds.end - 1) as u64);
    context.set_word(CACHED_LIMIT, limit as u64);
    Ok(limit as i64)
}

/// What an entry does, for a call from another instance. A failure is explained to `caller`.
pub(crate) fn limit_for(context: Context, rsp: usize, caller: Context) -> Result<i64, Trap> {
    let cached = context.word(CACHED_LOW)..=context.word(CACHED_HIGH);
    let token = thread::current().token.load(SeqCst);
    if token == context.word(CACHED_TOKEN) && cached.contains(&(rsp as u64)) {
        return Ok(context.word(CACHED_LIMIT) as i64);
    }
    compute_limit(context, rsp).map_err(|cause| {
        if caller.check().is_ok() {
            caller.state().report.note_cause(cause);
        }
        Trap::StackExhausted
    })
}

/// The slow path of an entry.
pub(crate) extern "C" fn find_limit(context: Context, rsp: usize) -> i64 {
    limit_for(context, rsp, context).unwrap_or_else(|trap| {
        context.raise(trap);
        context.stack_limit().load(SeqCst)
    })
}
