//! Keeps an observer from harming the machine, since a mutant that escapes runs random code.

use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_K, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};
use std::mem::offset_of;

const X86_64: u32 = 0xc000_003e;

/// These reach nothing outside the process but its pipes.
const ALLOWED: &[c_long] = &[
    libc::SYS_read,
    libc::SYS_write,
    libc::SYS_close,
    libc::SYS_brk,
    libc::SYS_mmap,
    libc::SYS_mremap,
    libc::SYS_mprotect,
    libc::SYS_madvise,
    libc::SYS_munmap,
    libc::SYS_memfd_create,
    libc::SYS_ftruncate,
    libc::SYS_fallocate,
    libc::SYS_pread64,
    libc::SYS_pwrite64,
    libc::SYS_msync,
    libc::SYS_fcntl,
    libc::SYS_futex,
    libc::SYS_getpid,
    libc::SYS_gettid,
    libc::SYS_getrandom,
    libc::SYS_clock_gettime,
    libc::SYS_clock_nanosleep,
    libc::SYS_setitimer,
    libc::SYS_sched_yield,
    libc::SYS_membarrier,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sigaltstack,
    libc::SYS_timer_create,
    libc::SYS_timer_settime,
    libc::SYS_timer_delete,
    libc::SYS_exit_group,
];

/// From now on the process can signal only itself, and all but a few system calls fail.
pub fn confine() {
    let step = |code: u32, k, jt, jf| sock_filter { code: code as u16, jt, jf, k };
    let load = |offset: usize| step(BPF_LD | BPF_W | BPF_ABS, offset as u32, 0, 0);
    let unless = |value, skip| step(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skip);
    let allow = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ALLOW, 0, 0);
    let refuse = step(BPF_RET | BPF_K, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0, 0);

    let mut filter = vec![load(offset_of!(libc::seccomp_data, arch))];
    filter.extend([step(BPF_JMP | BPF_JEQ | BPF_K, X86_64, 1, 0), refuse]);
    filter.push(load(offset_of!(libc::seccomp_data, nr)));
    filter.extend(ALLOWED.iter().flat_map(|number| [unless(*number as u32, 1), allow]));
    filter.extend([
        unless(libc::SYS_rt_tgsigqueueinfo as u32, 3),
        load(offset_of!(libc::seccomp_data, args)),
    ]);
    filter.extend([unless(std::process::id(), 1), allow, refuse]);

    let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
    let no_core_file = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: each call only reads what it is given.
    let failed = unsafe {
        libc::setrlimit(libc::RLIMIT_CORE, &no_core_file) != 0
            || libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as c_long) != 0
            || libc::prctl(
                libc::PR_SET_NO_NEW_PRIVS,
                1 as c_long,
                0 as c_long,
                0 as c_long,
                0 as c_long,
            ) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER as c_long, &program) != 0
    };
    assert!(!failed, "cannot confine the observer: {}", std::io::Error::last_os_error());
}
