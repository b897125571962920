//! What belongs to the process or a thread: fibers, the pool and signals.

use std::ffi::{c_int, c_void};

use wzc_runtime::{Fiber, SignalOptions};

use crate::pointers::{create, delete, later_field, sized};
use crate::status::{Status, guard, guard_or};

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_fiber_new(low: *mut u8, size: usize, out: *mut *mut Fiber) -> Status {
    // SAFETY: the header's contract, by which the range is a stack until the fiber is deleted.
    guard(|| unsafe { create(out, || Ok(Fiber::register(low, size)?)) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_fiber_delete(fiber: *mut Fiber) {
    // SAFETY: the header's contract.
    unsafe { delete(fiber) }
}

#[unsafe(no_mangle)]
extern "C" fn wzc_fiber_adopt(fiber: Option<&Fiber>) {
    guard_or(None, || fiber.map(Fiber::adopt));
}

#[unsafe(no_mangle)]
extern "C" fn wzc_prepare_thread() -> Status {
    guard(|| Ok(wzc_runtime::prepare_thread()?))
}

#[unsafe(no_mangle)]
extern "C" fn wzc_set_pool_size(slots: usize) {
    guard_or((), || wzc_runtime::set_pool_size(slots));
}

/// `wzc_signal_options`.
#[derive(Clone, Copy)]
#[repr(C)]
struct RawSignalOptions {
    size: usize,
    host_handles_faults: c_int,
    host_handles_interrupts: c_int,
    interrupt_signal: c_int,
    reserved: c_int,
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_configure_signals(options: *const RawSignalOptions) -> Status {
    guard(|| {
        // SAFETY: the header's contract.
        let raw = unsafe { sized(options, size_of::<RawSignalOptions>(), "wzc_signal_options") }?;
        if raw.reserved != 0 {
            return Err(later_field("wzc_signal_options"));
        }
        let mut options = SignalOptions::new()
            .handle_faults(raw.host_handles_faults == 0)
            .handle_interrupts(raw.host_handles_interrupts == 0);
        if raw.interrupt_signal != 0 {
            options = options.interrupt_signal(raw.interrupt_signal);
        }
        Ok(wzc_runtime::configure_signals(options)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_handle_signal(
    signal: c_int,
    info: *mut c_void,
    context: *mut c_void,
) -> c_int {
    let complete = !info.is_null() && !context.is_null();
    // SAFETY: the header's contract, by which these are a signal handler's arguments.
    (complete && unsafe { wzc_runtime::handle_signal(signal, info, context) }).into()
}
