//! System calls that an interrupt ends.
//!
//! The interrupt signal has `SA_RESTART`, so that it disturbs none of the host's own calls. The
//! kernel restarts a call by moving the thread back to its `syscall` instruction. If that is the
//! one here, the handler steps over it instead.

use std::arch::{asm, naked_asm};
use std::ffi::c_long;

const SYSCALL_LENGTH: usize = 2;

/// Makes a system call for a host function, and returns the kernel's result: a negated `errno` on
/// failure. An interrupt ends it with `EINTR` even if Linux would restart it.
///
/// Test [`Guest::trap`](crate::Guest::trap) before each attempt. No interrupt is missed between
/// the test and the call, since the signal is repeated until the guest has stopped.
///
/// # Safety
/// As for the system call itself.
#[doc(hidden)]
pub unsafe fn interruptible_system_call(number: c_long, arguments: [usize; 6]) -> isize {
    let result;
    // SAFETY: the caller vouches for the call, which changes only the registers named here.
    unsafe {
        asm!(
            "call {enter_kernel}",
            enter_kernel = sym enter_kernel,
            inlateout("rax") number as isize => result,
            in("rdi") arguments[0],
            in("rsi") arguments[1],
            in("rdx") arguments[2],
            in("r10") arguments[3],
            in("r8") arguments[4],
            in("r9") arguments[5],
            out("rcx") _,
            out("r11") _,
        );
    }
    result
}

#[unsafe(naked)]
unsafe extern "C" fn enter_kernel() {
    naked_asm!(".cfi_startproc", "syscall", "ret", ".cfi_endproc")
}

/// Ends the call of a thread that is about to make it, or to make it again. Async-signal-safe.
pub(super) fn cancel(thread: &mut libc::ucontext_t) {
    let registers = &mut thread.uc_mcontext.gregs;
    if registers[libc::REG_RIP as usize] as usize == enter_kernel as *const () as usize {
        registers[libc::REG_RIP as usize] += SYSCALL_LENGTH as i64;
        registers[libc::REG_RAX as usize] = -i64::from(libc::EINTR);
    }
}
