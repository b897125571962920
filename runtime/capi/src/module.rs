//! Modules loaded by path.

use std::ffi::{OsStr, c_char};
use std::os::unix::ffi::OsStrExt;

use wzc_runtime::Module;
use wzc_runtime::fallible::try_to_vec;

use crate::pointers::{array, c_bytes, create, delete};
use crate::status::{Status, guard};
use crate::wasi::PROVIDER;

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_module_load(path: *const c_char, out: *mut *mut Module) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        PROVIDER.install();
        create(out, || Ok(Module::load(OsStr::from_bytes(c_bytes(path, "path")?))?))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_module_load_bytes(
    bytes: *const u8,
    length: usize,
    out: *mut *mut Module,
) -> Status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        PROVIDER.install();
        // C's bytes may change after the verifier has read them, as those of a mapped file can.
        create(out, || Ok(Module::from_bytes(&try_to_vec(array(bytes, length, "file")?)?)?))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn wzc_module_delete(module: *mut Module) {
    // SAFETY: the header's contract.
    unsafe { delete(module) }
}
