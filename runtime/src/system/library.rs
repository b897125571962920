//! Keeps a shared library mapped while the runtime holds addresses in it.

use std::ffi::{c_char, c_int, c_void};
use std::mem::{MaybeUninit, transmute};

/// Makes `dlclose` leave the library that holds `address` in place for good.
///
/// It takes the dynamic loader's lock, so the caller must not hold the runtime's.
pub(crate) fn pin(address: *const c_void) {
    type Open = unsafe extern "C" fn(*const c_char, c_int) -> *mut c_void;
    let mut info = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the calls only query the loader, and RTLD_NOLOAD loads and runs nothing. The symbol
    // `dlopen` has the type `Open`.
    unsafe {
        if libc::dladdr(address, info.as_mut_ptr()) == 0 {
            return;
        }
        let info = info.assume_init();
        let program_headers = libc::getauxval(libc::AT_PHDR) as usize;
        let is_program = program_headers.wrapping_sub(info.dli_fbase as usize) < super::os::PAGE;
        // Naming dlopen directly would draw a warning from each fully static link.
        let open = libc::dlsym(libc::RTLD_DEFAULT, c"dlopen".as_ptr());
        if let Some(open) = transmute::<*mut c_void, Option<Open>>(open).filter(|_| !is_program) {
            open(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}
