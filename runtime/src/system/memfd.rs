//! Files that live in memory, so that they can be mapped more than once.

use super::os::{self, PAGE};
use crate::error::{Result, error};
use std::ffi::{CStr, c_int};
use std::ops::Range;

pub(crate) static ZERO_PAGE: [u8; PAGE] = [0; PAGE];

/// An anonymous file that can grow but never shrink.
pub(crate) struct Memfd(c_int);

impl Memfd {
    pub(crate) fn new(name: &CStr, size: u64) -> Result<Self> {
        let flags = libc::MFD_CLOEXEC | libc::MFD_ALLOW_SEALING;
        // SAFETY: the name ends with a NUL.
        let descriptor = unsafe { libc::memfd_create(name.as_ptr(), flags) };
        if descriptor < 0 {
            return Err(os::last_error("create a file in memory"));
        }
        let file = Self(descriptor);
        file.seal(libc::F_SEAL_SHRINK)?;
        file.grow_to(size)?;
        Ok(file)
    }

    pub(crate) fn descriptor(&self) -> c_int {
        self.0
    }

    pub(crate) fn grow_to(&self, size: u64) -> Result<()> {
        // The kernel's own refusal is SIGXFSZ, which would end the host.
        if let Some(limit) = os::resource_limit(libc::RLIMIT_FSIZE).filter(|&limit| size > limit) {
            return Err(error!(Limit, "{size} bytes exceed the limit of {limit} from ulimit -f"));
        }
        // SAFETY: the descriptor is ours.
        match unsafe { libc::ftruncate(self.0, size as i64) } {
            0 => Ok(()),
            _ => Err(os::last_error("grow a file in memory")),
        }
    }

    /// Forbids every further change.
    pub(crate) fn freeze(&self) -> Result<()> {
        self.seal(libc::F_SEAL_GROW | libc::F_SEAL_WRITE | libc::F_SEAL_SEAL)
    }

    fn seal(&self, seals: c_int) -> Result<()> {
        // SAFETY: the descriptor is ours.
        match unsafe { libc::fcntl(self.0, libc::F_ADD_SEALS, seals) } {
            0 => Ok(()),
            _ => Err(os::last_error("seal a file in memory")),
        }
    }

    pub(crate) fn write(&self, mut offset: usize, mut bytes: &[u8]) -> Result<()> {
        while !bytes.is_empty() {
            // SAFETY: it reads only `bytes`.
            match unsafe { libc::pwrite(self.0, bytes.as_ptr().cast(), bytes.len(), offset as i64) }
            {
                count @ 1.. => {
                    (offset, bytes) = (offset + count as usize, &bytes[count as usize..])
                }
                -1 if os::errno() == libc::EINTR => {}
                _ => return Err(os::last_error("fill a file in memory")),
            }
        }
        Ok(())
    }
}

impl Drop for Memfd {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours.
        unsafe { libc::close(self.0) };
    }
}

/// The runs of pages that are not all zero, which are the only ones that a file needs written.
pub(crate) fn used_pages(bytes: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let pages = bytes.chunks(PAGE).map(|page| *page != ZERO_PAGE[..page.len()]);
    let mut pages = pages.zip((0..).step_by(PAGE));
    std::iter::from_fn(move || {
        let (_, start) = pages.find(|&(used, _)| used)?;
        Some(start..pages.find(|&(used, _)| !used).map_or(bytes.len(), |(_, end)| end))
    })
}
