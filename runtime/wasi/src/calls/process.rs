//! Arguments, the environment, and ending the program.

use std::ffi::CString;

use wzc_runtime::Trap;

use crate::caller::Caller;
use crate::error::{Errno, Result};

pub fn args_sizes_get(caller: &Caller, count: u32, size: u32) -> Result {
    write_sizes(caller, &caller.config().arguments, count, size)
}

pub fn args_get(caller: &Caller, pointers: u32, buffer: u32) -> Result {
    write_strings(caller, &caller.config().arguments, pointers, buffer)
}

pub fn environ_sizes_get(caller: &Caller, count: u32, size: u32) -> Result {
    write_sizes(caller, &caller.config().environment, count, size)
}

pub fn environ_get(caller: &Caller, pointers: u32, buffer: u32) -> Result {
    write_strings(caller, &caller.config().environment, pointers, buffer)
}

fn total_size(strings: &[CString]) -> Result<u32> {
    let size: usize = strings.iter().map(|string| string.as_bytes_with_nul().len()).sum();
    Ok(u32::try_from(size).map_err(|_| Errno::OVERFLOW)?)
}

fn write_sizes(caller: &Caller, strings: &[CString], count: u32, size: u32) -> Result {
    let (count, size) = (caller.memory().place(count)?, caller.memory().place(size)?);
    size.write(total_size(strings)?);
    count.write(strings.len() as u32);
    Ok(())
}

fn write_strings(caller: &Caller, strings: &[CString], pointers: u32, buffer: u32) -> Result {
    let size = total_size(strings)?;
    let mut rest = caller.memory().bytes(buffer, size)?;
    for (pointer, string) in caller.memory().array(pointers, strings.len() as u32)?.zip(strings) {
        pointer.write(buffer.wrapping_add(size - rest.len() as u32));
        rest.put(string.as_bytes_with_nul());
    }
    Ok(())
}

pub fn proc_exit(caller: &Caller, code: u32) -> Result {
    caller.context().set_exit_code(code);
    Err(Trap::Exit.into())
}

/// Takes the action that the specification gives for each signal, on the guest alone.
pub fn proc_raise(caller: &Caller, signal: u32) -> Result {
    match signal {
        // None, PIPE, CHLD, CONT, URG and WINCH.
        0 | 13 | 16 | 17 | 22 | 27 => Ok(()),
        // STOP, TSTP, TTIN and TTOU: nothing could continue the guest.
        18..=21 => Err(Errno::NOTSUP.into()),
        1..=30 => proc_exit(caller, 128 + signal),
        _ => Err(Errno::INVAL.into()),
    }
}

pub fn sched_yield(_: &Caller) -> Result {
    std::thread::yield_now();
    Ok(())
}
