//! Calls that take a path. [`crate::resolve`] keeps each within its directory.

use std::ffi::CStr;
use std::io::Write;
use std::os::fd::{AsRawFd, OwnedFd};

use rustix::fs::{self, AtFlags, Mode, OFlags, Stat};
use rustix::io::Errno as HostErrno;
use wzc_runtime::fallible::try_filled;

use crate::caller::Caller;
use crate::descriptor::Descriptor;
use crate::error::{Errno, Result};
use crate::resolve::{Beneath, Entry, read_path};
use crate::rights::Rights;
use crate::types::{self, FdFlags, FileType};

bitflags::bitflags! {
    /// WASI's `oflags`.
    #[derive(Clone, Copy)]
    struct OpenFlags: u32 {
        const CREATE = 1;
        const DIRECTORY = 2;
        const EXCLUSIVE = 4;
        const TRUNCATE = 8;
    }
}

/// Reads `lookupflags`: whether to follow a symbolic link in the last component.
fn follows(lookup: u32) -> Result<bool> {
    if lookup <= 1 { Ok(lookup == 1) } else { Err(Errno::INVAL.into()) }
}

pub fn path_open(
    caller: &Caller,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    how: u32,
    rights: u64,
    inheriting: u64,
    flags: u32,
    result: u32,
) -> Result {
    let result = caller.memory().place(result)?;
    let path = Beneath::new(caller, fd, Rights::PATH_OPEN, path, length)?;
    let (how, flags) = (types::flags(how)?, types::flags(flags)?);
    let [mut rights, inheriting] = [rights, inheriting].map(Rights::from_bits_truncate);
    let directory = &path.directory;
    directory.require(rights_to_open(directory, how, flags))?;
    if !directory.inheriting.contains(rights | inheriting) {
        return Err(Errno::NOTCAPABLE.into());
    }
    // Go asks to resize every file that it opens, even one that it could not open for writing.
    if rights & (Rights::FD_READ | Rights::FD_WRITE | Rights::FD_ALLOCATE) == Rights::FD_READ {
        rights -= Rights::FD_FILESTAT_SET_SIZE;
    }
    let mut host_flags = host_open_flags(how, rights)? | flags.to_host();
    host_flags.set(OFlags::NOFOLLOW, !follows(lookup)?);
    if directory.read_only && host_flags.intersects(OFlags::RWMODE) {
        return Err(Errno::ROFS.into());
    }
    caller.table().make_room()?;

    let fd = path.open(host_flags)?;
    let stat = fs::fstat(&fd)?;
    refuse_process_files(&fd, &stat)?;
    let mut opened = Descriptor::new(fd, &stat, false)?;
    opened.flags = flags;
    opened.rights &= rights;
    opened.inheriting &= inheriting;
    if directory.read_only {
        opened.make_read_only();
    }
    result.write(caller.table().insert(opened)?);
    Ok(())
}

/// What `directory` needs, beyond `PATH_OPEN`, to open a file in this way.
fn rights_to_open(directory: &Descriptor, how: OpenFlags, flags: FdFlags) -> Rights {
    let mut needed = Rights::empty();
    needed.set(Rights::PATH_CREATE_FILE, how.contains(OpenFlags::CREATE));
    needed.set(Rights::PATH_FILESTAT_SET_SIZE, how.contains(OpenFlags::TRUNCATE));
    needed.set(Rights::FD_SYNC, flags.intersects(FdFlags::SYNC | FdFlags::RSYNC));
    // Either right will do for DSYNC.
    let may_sync = directory.rights.contains(Rights::FD_SYNC);
    needed.set(Rights::FD_DATASYNC, flags.contains(FdFlags::DSYNC) && !may_sync);
    needed
}

/// WASI has no access mode: it follows from the rights that the guest asks for.
fn host_open_flags(how: OpenFlags, rights: Rights) -> Result<OFlags> {
    // Kernels differ on this pair, and some create a file before they fail.
    if how.contains(OpenFlags::CREATE | OpenFlags::DIRECTORY) {
        return Err(Errno::INVAL.into());
    }
    let writing =
        if how.contains(OpenFlags::DIRECTORY) { Rights::FD_WRITE } else { Rights::CHANGE_CONTENT };
    let mut flags = match (rights.contains(Rights::FD_READ), rights.intersects(writing)) {
        (_, false) => OFlags::RDONLY,
        (false, true) => OFlags::WRONLY,
        (true, true) => OFlags::RDWR,
    };
    flags.set(OFlags::CREATE, how.contains(OpenFlags::CREATE));
    flags.set(OFlags::DIRECTORY, how.contains(OpenFlags::DIRECTORY));
    flags.set(OFlags::EXCL, how.contains(OpenFlags::EXCLUSIVE));
    flags.set(OFlags::TRUNC, how.contains(OpenFlags::TRUNCATE));
    Ok(flags | OFlags::NOCTTY)
}

/// A grant of `/` takes in `/proc`, whose files expose the host's own memory and environment.
fn refuse_process_files(fd: &OwnedFd, stat: &Stat) -> Result {
    let has_no_device = fs::major(stat.st_dev) == 0;
    if has_no_device && fs::fstatfs(fd)?.f_type == fs::PROC_SUPER_MAGIC {
        return Err(Errno::ACCES.into());
    }
    Ok(())
}

pub fn path_filestat_get(
    caller: &Caller,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    result: u32,
) -> Result {
    let result = caller.memory().place(result)?;
    let path = Beneath::new(caller, fd, Rights::PATH_FILESTAT_GET, path, length)?;
    let stat = fs::fstat(path.locate(follows(lookup)?)?)?;
    result.write(types::file_stat(&stat, FileType::of(&stat)));
    Ok(())
}

pub fn path_filestat_set_times(
    caller: &Caller,
    fd: u32,
    lookup: u32,
    path: u32,
    length: u32,
    access: u64,
    modify: u64,
    which: u32,
) -> Result {
    let path = Beneath::new(caller, fd, Rights::PATH_FILESTAT_SET_TIMES, path, length)?;
    let times = types::new_times(access, modify, which)?;
    Ok(fs::utimensat(path.locate(follows(lookup)?)?, c"", &times, AtFlags::EMPTY_PATH)?)
}

pub fn path_readlink(
    caller: &Caller,
    fd: u32,
    path: u32,
    length: u32,
    buffer: u32,
    capacity: u32,
    result: u32,
) -> Result {
    let result = caller.memory().place(result)?;
    let mut rest = caller.memory().bytes(buffer, capacity)?;
    let link = Beneath::new(caller, fd, Rights::PATH_READLINK, path, length)?.locate(false)?;
    refuse_process_files(&link, &fs::fstat(&link)?)?;
    let mut target = try_filled(libc::PATH_MAX as usize, 0)?;
    match fs::readlinkat_raw(link, c"", &mut target[..]) {
        // With an empty path, this is how Linux says that the file is not a link.
        Err(HostErrno::NOENT) => return Err(Errno::INVAL.into()),
        length => rest.put(&target[..length?]),
    }
    result.write(capacity - rest.len() as u32);
    Ok(())
}

pub fn path_create_directory(caller: &Caller, fd: u32, path: u32, length: u32) -> Result {
    let Entry { parent, name } =
        Beneath::new(caller, fd, Rights::PATH_CREATE_DIRECTORY, path, length)?.entry()?;
    Ok(fs::mkdirat(parent, name, Mode::RWXU | Mode::RWXG | Mode::RWXO)?)
}

pub fn path_remove_directory(caller: &Caller, fd: u32, path: u32, length: u32) -> Result {
    let Entry { parent, name } =
        Beneath::new(caller, fd, Rights::PATH_REMOVE_DIRECTORY, path, length)?.entry()?;
    Ok(fs::unlinkat(parent, name, AtFlags::REMOVEDIR)?)
}

pub fn path_unlink_file(caller: &Caller, fd: u32, path: u32, length: u32) -> Result {
    let Entry { parent, name } =
        Beneath::new(caller, fd, Rights::PATH_UNLINK_FILE, path, length)?.entry()?;
    Ok(fs::unlinkat(parent, name, AtFlags::empty())?)
}

pub fn path_rename(
    caller: &Caller,
    old_fd: u32,
    old_path: u32,
    old_length: u32,
    new_fd: u32,
    new_path: u32,
    new_length: u32,
) -> Result {
    let old = Beneath::new(caller, old_fd, Rights::PATH_RENAME_SOURCE, old_path, old_length)?;
    let new = Beneath::new(caller, new_fd, Rights::PATH_RENAME_TARGET, new_path, new_length)?;
    let (old, new) = (old.entry()?, new.entry()?);
    Ok(fs::renameat(old.parent, old.name, new.parent, new.name)?)
}

pub fn path_link(
    caller: &Caller,
    old_fd: u32,
    lookup: u32,
    old_path: u32,
    old_length: u32,
    new_fd: u32,
    new_path: u32,
    new_length: u32,
) -> Result {
    let old = Beneath::new(caller, old_fd, Rights::PATH_LINK_SOURCE, old_path, old_length)?;
    let new = Beneath::new(caller, new_fd, Rights::PATH_LINK_TARGET, new_path, new_length)?;
    let new = new.entry()?;
    if follows(lookup)? || old.ends_in_slash() {
        // `linkat` would follow a link to anywhere. An unprivileged process links a file that it
        // has already found through this name for its descriptor.
        let file = old.locate(true)?;
        let mut name = [0; 32];
        write!(&mut name[..], "/proc/thread-self/fd/{}", file.as_raw_fd())?;
        let name = CStr::from_bytes_until_nul(&name).map_err(|_| Errno::NAMETOOLONG)?;
        return Ok(fs::linkat(fs::CWD, name, new.parent, new.name, AtFlags::SYMLINK_FOLLOW)?);
    }
    let old = old.entry()?;
    Ok(fs::linkat(old.parent, old.name, new.parent, new.name, AtFlags::empty())?)
}

pub fn path_symlink(
    caller: &Caller,
    target: u32,
    target_length: u32,
    fd: u32,
    path: u32,
    length: u32,
) -> Result {
    let target = read_path(caller, target, target_length)?;
    let path = Beneath::new(caller, fd, Rights::PATH_SYMLINK, path, length)?;
    // The guest could never follow such a link; it could only mislead the host.
    if target.as_bytes().starts_with(b"/") {
        return Err(Errno::NOTCAPABLE.into());
    }
    let Entry { parent, name } = path.entry()?;
    Ok(fs::symlinkat(target, parent, name)?)
}
