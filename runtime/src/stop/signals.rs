//! The signal handler, which claims only faults of guest code and the runtime's own interrupts.

use super::unwind::{Machine, Position};
use super::{interrupt, thread};
use crate::call::trampolines;
use crate::error::{Result, error};
use crate::instance::context::Context;
use crate::module::code::Site;
use crate::system::lock::Locked;
use crate::system::{library, os};
use libc::{SIGBUS, SIGFPE, SIGILL, SIGSEGV, siginfo_t, ucontext_t};
use std::ffi::{c_int, c_void};
use std::mem::{self, transmute};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use wzc_abi::context::FIND_STACK;
use wzc_abi::slot::regions;
use wzc_abi::trap::Trap;

const FAULTS: [c_int; 4] = [SIGSEGV, SIGBUS, SIGILL, SIGFPE];

/// Which signals the runtime handles by itself.
#[derive(Clone, Copy, Debug)]
pub struct SignalOptions {
    handle_faults: bool,
    handle_interrupts: bool,
    interrupt_signal: c_int,
}

impl SignalOptions {
    /// The defaults: all of them, with SIGURG for interrupts.
    pub const fn new() -> Self {
        Self { handle_faults: true, handle_interrupts: true, interrupt_signal: libc::SIGURG }
    }

    /// Whether to install a handler of SIGSEGV, SIGBUS, SIGILL and SIGFPE. If not, the host's own
    /// must call [`handle_signal`].
    pub const fn handle_faults(self, enabled: bool) -> Self {
        Self { handle_faults: enabled, ..self }
    }

    /// The same for the interrupt signal.
    pub const fn handle_interrupts(self, enabled: bool) -> Self {
        Self { handle_interrupts: enabled, ..self }
    }

    /// The signal that an interrupt sends.
    pub const fn interrupt_signal(self, signal: c_int) -> Self {
        Self { interrupt_signal: signal, ..self }
    }

    fn handled(self) -> impl Iterator<Item = (usize, c_int)> {
        let signals = FAULTS.into_iter().chain([self.interrupt_signal]).enumerate();
        signals.filter(move |&(rank, _)| {
            if rank < FAULTS.len() { self.handle_faults } else { self.handle_interrupts }
        })
    }
}

impl Default for SignalOptions {
    fn default() -> Self {
        Self::new()
    }
}

static OPTIONS: Locked<SignalOptions> = Locked::new(SignalOptions::new());
static INTERRUPT_SIGNAL: AtomicI32 = AtomicI32::new(SignalOptions::new().interrupt_signal);
static INSTALLED: AtomicBool = AtomicBool::new(false);
/// What was there before, for each fault and then for the interrupt signal.
static PREVIOUS: [OnceLock<libc::sigaction>; FAULTS.len() + 1] = [const { OnceLock::new() }; _];

/// Chooses how the process's signals are handled. It fails once an instance has been created.
pub fn configure_signals(options: SignalOptions) -> Result<()> {
    let signal = options.interrupt_signal;
    let is_classic = (1..=libc::SIGSYS).contains(&signal);
    let is_taken = FAULTS.contains(&signal) || [libc::SIGKILL, libc::SIGSTOP].contains(&signal);
    if is_taken || !(is_classic || (libc::SIGRTMIN()..=libc::SIGRTMAX()).contains(&signal)) {
        return Err(error!(InvalidArgument, "signal {signal} cannot serve for interrupts"));
    }
    OPTIONS.with(|chosen| {
        if INSTALLED.load(Ordering::Acquire) {
            return Err(error!(Busy, "signals can be configured only before the first instance"));
        }
        *chosen = options;
        INTERRUPT_SIGNAL.store(signal, Ordering::Release);
        Ok(())
    })
}

/// The signal that an interrupt sends.
pub(super) fn interrupt_signal() -> c_int {
    INTERRUPT_SIGNAL.load(Ordering::Acquire)
}

pub(crate) fn install() -> Result<()> {
    if INSTALLED.load(Ordering::Acquire) {
        return Ok(());
    }
    library::pin(handler as *const c_void);
    OPTIONS.with(|options| {
        for (rank, signal) in options.handled().filter(|&(rank, _)| PREVIOUS[rank].get().is_none())
        {
            // SAFETY: zeros are a valid action, and `handler` has the type that SA_SIGINFO says.
            unsafe {
                let mut action: libc::sigaction = mem::zeroed();
                if libc::sigaction(signal, ptr::null(), &mut action) != 0 {
                    return Err(os::last_error("install a signal handler"));
                }
                PREVIOUS[rank].get_or_init(|| action);
                action.sa_sigaction = handler as *const () as usize;
                // Go insists on SA_ONSTACK, and a host's handler of stack overflows needs it.
                action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART;
                action.sa_mask = os::signal_set([options.interrupt_signal]);
                libc::sigaction(signal, &action, ptr::null_mut());
            }
        }
        INSTALLED.store(true, Ordering::Release);
        Ok(())
    })
}

/// A blocked fault would end the process, and a blocked interrupt would never arrive.
pub(super) fn unblock() {
    let handled = OPTIONS.with(|options| options.handled()).map(|(_, signal)| signal);
    os::change_signal_mask(libc::SIG_UNBLOCK, &os::signal_set(handled));
}

/// The value that this copy of the runtime sends with its signals.
pub(super) fn own_mark() -> *mut c_void {
    INTERRUPT_SIGNAL.as_ptr().cast()
}

pub(super) fn send_interrupt(thread: c_int) {
    /// A `siginfo_t` as `sigqueue` fills it in.
    #[repr(C)]
    struct Queued {
        signal_errno_code: [c_int; 4],
        process_user: [c_int; 2],
        value: *mut c_void,
        rest: [u64; 12],
    }
    const _: () = assert!(size_of::<Queued>() == size_of::<siginfo_t>());
    // SAFETY: the calls only read `info`. Should the thread be gone, at worst another of this
    // process gets a signal that it ignores.
    unsafe {
        let (process, signal) = (libc::getpid(), interrupt_signal());
        let info = Queued {
            signal_errno_code: [signal, 0, libc::SI_QUEUE, 0],
            process_user: [process, 0],
            value: own_mark(),
            rest: [0; 12],
        };
        libc::syscall(libc::SYS_rt_tgsigqueueinfo, process, thread, signal, &info);
    }
}

/// For a host's own `SA_SIGINFO` handler of the four faults and of the interrupt signal. If it
/// returns true the signal was the runtime's, and the handler must return. Async-signal-safe.
///
/// # Safety
/// The arguments are those that the kernel gave to the handler.
pub unsafe fn handle_signal(signal: c_int, info: *mut c_void, context: *mut c_void) -> bool {
    // SAFETY: the caller vouches for both.
    let parts =
        unsafe { info.cast::<siginfo_t>().as_ref().zip(context.cast::<ucontext_t>().as_mut()) };
    let Some((info, thread)) = parts else { return false };
    os::keeping_errno(|| {
        if signal == interrupt_signal() {
            on_interrupt(info, &mut Interrupted(thread))
        } else {
            // A signal that a process sent is no fault, wherever it lands.
            FAULTS.contains(&signal)
                && info.si_code > 0
                && on_fault(info, &mut Interrupted(thread)).is_some()
        }
    })
}

fn on_fault(info: &siginfo_t, thread: &mut Interrupted<'_>) -> Option<()> {
    let (context, site, position) = thread.in_guest()?;
    let trap = match info.si_signo {
        SIGILL => site.trap().unwrap_or(Trap::Unreachable),
        SIGFPE => site.trap().unwrap_or(Trap::FloatingPoint),
        _ => Trap::OutOfBounds,
    };
    if trap == Trap::OutOfBounds && context.check().is_ok() {
        // SAFETY: every fault has an address.
        let offset = (unsafe { info.si_addr() } as u64).wrapping_sub(context.as_ptr() as u64);
        let metadata = &context.module().metadata;
        let region =
            regions(&metadata.memories).take_while(|region| region.offset <= offset).last();
        let is_access = info.si_signo != SIGILL && offset < wzc_abi::slot::size(metadata);
        if let Some(region) = region.filter(|_| is_access) {
            context.state().report.note_offset(offset - region.offset);
        }
    }
    context.raise(trap);
    thread.stop(position);
    interrupt::settle();
    Some(())
}

/// Signals of one number merge, so the work is done whoever sent this one.
fn on_interrupt(info: &siginfo_t, thread: &mut Interrupted<'_>) -> bool {
    // SAFETY: both kinds of signal have a value.
    let is_ours = [libc::SI_QUEUE, libc::SI_TIMER].contains(&info.si_code)
        && unsafe { info.si_value() }.sival_ptr == own_mark();
    super::blocking::cancel(thread.0);
    thread.stop_if_trapped();
    let retry = &thread::current().retry;
    if interrupt::any_unfinished() && (!thread.stop_if_trapped() || interrupt::any_unfinished()) {
        retry.arm(info.si_code == libc::SI_QUEUE);
    } else {
        retry.disarm();
    }
    is_ours
}

/// The registers of the code that a signal interrupted.
struct Interrupted<'a>(&'a mut ucontext_t);

impl Interrupted<'_> {
    /// In the order of a [`Machine`]'s.
    const SAVED: [c_int; 6] =
        [libc::REG_RBX, libc::REG_RBP, libc::REG_R12, libc::REG_R13, libc::REG_R14, libc::REG_R15];

    fn get(&self, register: c_int) -> usize {
        self.0.uc_mcontext.gregs[register as usize] as usize
    }

    fn set(&mut self, register: c_int, value: usize) {
        self.0.uc_mcontext.gregs[register as usize] = value as i64;
    }

    fn in_guest(&self) -> Option<(Context, Site<'static>, Position)> {
        // SAFETY: the thread was running that code.
        let site = unsafe { Site::find(self.get(libc::REG_RIP)) }?;
        let position = Position::at(site)?;
        // SAFETY: the verified row says that r15 holds the instance.
        let context = unsafe { Context::at(self.get(libc::REG_R15)) };
        // Two copies of the runtime in one process may know the same module.
        let is_ours = context.word(FIND_STACK) == trampolines::find_stack as *const () as u64;
        is_ours.then_some((context, site, position))
    }

    fn stop_if_trapped(&mut self) -> bool {
        let trapped = self.in_guest().filter(|(context, ..)| context.check().is_err());
        trapped.map(|(.., position)| self.stop(position)).is_some()
    }

    /// Makes the handler's return the return of the nearest entry, with a result of 0.
    fn stop(&mut self, position: Position) {
        let mut machine = Machine {
            saved: Self::SAVED.map(|register| self.get(register)),
            rip: self.get(libc::REG_RIP),
            rsp: self.get(libc::REG_RSP),
        };
        machine.stop(position);
        Self::SAVED
            .into_iter()
            .zip(machine.saved)
            .for_each(|(register, value)| self.set(register, value));
        self.set(libc::REG_RIP, machine.rip);
        self.set(libc::REG_RSP, machine.rsp);
        self.set(libc::REG_RAX, 0);
        // SAFETY: the kernel points it at the saved vector registers, or leaves it null.
        if let Some(vectors) = unsafe { self.0.uc_mcontext.fpregs.as_mut() } {
            vectors._xmm[0].element = [0; 4];
        }
    }
}

extern "C" fn handler(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    // SAFETY: these are the kernel's arguments.
    unsafe {
        if !handle_signal(signal, info.cast(), context) {
            pass_on(signal, info, context);
        }
    }
}

/// Does what would have happened without the runtime's handler.
///
/// # Safety
/// The arguments are the kernel's.
unsafe fn pass_on(signal: c_int, info: *mut siginfo_t, context: *mut c_void) {
    static SPENT: [AtomicBool; FAULTS.len() + 1] = [const { AtomicBool::new(false) }; _];
    let rank = FAULTS.iter().position(|&fault| fault == signal).unwrap_or(FAULTS.len());
    let Some(previous) = PREVIOUS[rank].get() else { return };
    let is_spent =
        previous.sa_flags & libc::SA_RESETHAND != 0 && SPENT[rank].swap(true, Ordering::SeqCst);
    // SAFETY: the arguments are valid, and the previous handler has the type that its flags say.
    unsafe {
        let is_fault = rank < FAULTS.len() && (*info).si_code > 0;
        let is_harmless =
            [libc::SIGURG, libc::SIGCHLD, libc::SIGWINCH, libc::SIGCONT].contains(&signal);
        match if is_spent { libc::SIG_DFL } else { previous.sa_sigaction } {
            libc::SIG_IGN if !is_fault => {}
            libc::SIG_DFL if is_harmless => {}
            libc::SIG_DFL | libc::SIG_IGN => {
                // A fault happens again on return, and so the core shows where.
                libc::signal(signal, libc::SIG_DFL);
                if !is_fault {
                    libc::raise(signal);
                }
            }
            function => {
                let interrupted = &(*context.cast::<ucontext_t>()).uc_sigmask;
                let is_blocked = |&other: &c_int| {
                    libc::sigismember(interrupted, other) == 1
                        || libc::sigismember(&previous.sa_mask, other) == 1
                        || (other == signal && previous.sa_flags & libc::SA_NODEFER == 0)
                };
                let mask =
                    os::keeping_errno(|| os::signal_set((1..=libc::SIGRTMAX()).filter(is_blocked)));
                os::change_signal_mask(libc::SIG_SETMASK, &mask);
                // One that takes only the signal ignores the other two registers.
                transmute::<usize, extern "C" fn(c_int, *mut siginfo_t, *mut c_void)>(function)(
                    signal, info, context,
                );
            }
        }
    }
}
