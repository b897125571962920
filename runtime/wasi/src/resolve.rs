//! Paths, resolved so that they stay beneath a directory.
//!
//! The kernel does all the walking, by `openat2` with `RESOLVE_BENEATH`, which also holds against
//! concurrent renames. A call then acts on the descriptor that came back, or on one name within
//! it, and only by system calls that never follow that name if it is a symbolic link.

use std::ffi::CString;
use std::os::fd::{AsFd, OwnedFd};

use rustix::fs::OFlags;

use crate::caller::Caller;
use crate::descriptor::Descriptor;
use crate::error::{Errno, Error, Result};
use crate::rights::Rights;
use crate::sys;

/// How often to try again when the kernel cannot vouch for a `..` because of a rename.
const RENAME_RETRIES: u32 = 1000;

/// Copies a path out of the guest's memory.
pub fn read_path(caller: &Caller, address: u32, length: u32) -> Result<CString> {
    let region = caller.memory().bytes(address, length)?;
    if length >= libc::PATH_MAX as u32 {
        return Err(Errno::NAMETOOLONG.into());
    }
    let mut bytes = room_for_string(region.len())?;
    region.append_to(&mut bytes)?;
    Ok(CString::new(bytes).map_err(|_| Errno::INVAL)?)
}

fn c_string(bytes: &[u8]) -> Result<CString> {
    let mut copy = room_for_string(bytes.len())?;
    copy.extend_from_slice(bytes);
    Ok(CString::new(copy).map_err(|_| Errno::INVAL)?)
}

/// With room for just the NUL after the text, `CString` allocates nothing.
fn room_for_string(length: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length + 1)?;
    Ok(bytes)
}

/// A path, and the directory that it must not leave.
pub struct Beneath<'a> {
    caller: &'a Caller<'a>,
    pub directory: Descriptor,
    path: CString,
}

/// A name in a directory, which need not exist. It has no slash, except at its end.
pub struct Entry {
    pub parent: OwnedFd,
    pub name: CString,
}

impl<'a> Beneath<'a> {
    pub fn new(
        caller: &'a Caller,
        fd: u32,
        needed: Rights,
        path: u32,
        length: u32,
    ) -> Result<Self> {
        let path = read_path(caller, path, length)?;
        Ok(Self { caller, directory: caller.descriptor(fd, needed)?, path })
    }

    pub fn open(&self, flags: OFlags) -> Result<OwnedFd> {
        self.open_path(&self.path, flags)
    }

    /// A handle to what the path names, which serves to examine it but not to read it.
    pub fn locate(&self, follow: bool) -> Result<OwnedFd> {
        self.open(if follow { OFlags::PATH } else { OFlags::PATH | OFlags::NOFOLLOW })
    }

    /// Whether the kernel would resolve the last component even when asked not to follow links.
    pub fn ends_in_slash(&self) -> bool {
        self.path.as_bytes().ends_with(b"/")
    }

    /// The last component, in the directory that the others lead to.
    pub fn entry(&self) -> Result<Entry> {
        let (parent, name) = split(self.path.as_bytes());
        let parent = self.open_path(&c_string(parent)?, OFlags::PATH | OFlags::DIRECTORY)?;
        Ok(Entry { parent, name: c_string(name)? })
    }

    fn open_path(&self, path: &CString, flags: OFlags) -> Result<OwnedFd> {
        let directory = self.directory.file()?.as_fd();
        let mut retries = 0..RENAME_RETRIES;
        loop {
            match sys::open_beneath(self.caller, directory, path, flags) {
                Err(Error::Errno(Errno::AGAIN)) if retries.next().is_some() => {}
                Err(Error::Errno(Errno::XDEV)) => return Err(Errno::NOTCAPABLE.into()),
                result => return result,
            }
        }
    }
}

/// Splits off the last component. `..` is never that component, as it must be resolved.
fn split(path: &[u8]) -> (&[u8], &[u8]) {
    let end = path.iter().rposition(|&byte| byte != b'/').map_or(0, |last| last + 1);
    let start = path[..end].iter().rposition(|&byte| byte == b'/').map_or(0, |slash| slash + 1);
    match &path[start..end] {
        b"" | b".." => (path, b"."),
        _ if start == 0 => (b".", path),
        _ => path.split_at(start),
    }
}
