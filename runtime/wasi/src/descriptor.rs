//! One entry of a guest's descriptor table.

use std::io::{self, IsTerminal};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::{Arc, Mutex};

use rustix::fs::{self, OFlags, Stat};
use wzc_runtime::fallible::Shared;

use crate::error::{Errno, Result};
use crate::positions::Positions;
use crate::rights::Rights;
use crate::sys;
use crate::types::{FdFlags, FileType};

/// A function of the host's that receives what the guest writes.
pub type Sink = dyn Fn(&[u8]) -> io::Result<()> + Send + Sync;

/// A call works on a clone, which keeps the file open without holding the table's lock.
#[derive(Clone)]
pub struct Descriptor {
    pub target: Target,
    pub file_type: FileType,
    pub flags: FdFlags,
    pub rights: Rights,
    /// The most rights of a descriptor that is opened or accepted through this one.
    pub inheriting: Rights,
    /// Whether it came from a read-only grant. That acts like a read-only mount, and is kept apart
    /// from `inheriting` since libc would quietly open a file without the right to write it.
    pub read_only: bool,
    /// The guest's name for a granted directory.
    pub granted_as: Option<Arc<[u8]>>,
}

#[derive(Clone)]
pub enum Target {
    File(Shared<File>),
    Sink(Arc<Sink>),
}

/// An open file of the host's kernel.
pub struct File {
    fd: OwnedFd,
    /// Whether the host or other instances use it too, so that its status flags must not change.
    pub shared: bool,
    /// For a directory, where the guest's listing has been.
    pub positions: Mutex<Positions>,
}

impl File {
    pub fn new(fd: OwnedFd, shared: bool) -> io::Result<Shared<Self>> {
        Shared::new(Self { fd, shared, positions: Mutex::default() })
            .map_err(|_| io::Error::from_raw_os_error(libc::ENOMEM))
    }

    pub fn is_nonblocking(&self) -> Result<bool> {
        Ok(fs::fcntl_getfl(self)?.contains(OFlags::NONBLOCK))
    }
}

impl AsFd for File {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.fd.as_fd()
    }
}

impl Descriptor {
    /// A descriptor with every right that applies to the file.
    pub fn new(fd: OwnedFd, stat: &Stat, shared: bool) -> io::Result<Self> {
        let file_type = match FileType::of(stat) {
            FileType::StreamSocket if !sys::is_stream_socket(fd.as_fd()) => {
                FileType::DatagramSocket
            }
            other => other,
        };
        let (rights, inheriting) = match file_type {
            FileType::Directory => (Rights::DIRECTORY, Rights::all()),
            FileType::StreamSocket | FileType::DatagramSocket => (Rights::SOCKET, Rights::SOCKET),
            FileType::Unknown | FileType::SymbolicLink => (Rights::STREAM, Rights::empty()),
            // libc knows a terminal by its lack of a position.
            FileType::CharacterDevice if fd.is_terminal() => (Rights::STREAM, Rights::empty()),
            _ => (Rights::FILE, Rights::empty()),
        };
        let target = Target::File(File::new(fd, shared)?);
        Ok(Self { inheriting, ..Self::plain(target, file_type, rights) })
    }

    /// A descriptor of the host's, with no more rights than its access mode gives.
    pub fn from_host(fd: OwnedFd) -> io::Result<Self> {
        let (stat, status) = (fs::fstat(&fd)?, fs::fcntl_getfl(&fd)?);
        let mut descriptor = Self::new(fd, &stat, true)?;
        // Whether the guest's calls wait is the guest's choice, whatever the host set for its own.
        descriptor.flags = FdFlags::from_host(status) - FdFlags::NONBLOCK;
        match status & OFlags::RWMODE {
            OFlags::RDONLY if descriptor.file_type == FileType::Directory => {
                descriptor.make_read_only();
            }
            OFlags::RDONLY => descriptor.rights -= Rights::CHANGE,
            OFlags::WRONLY => descriptor.rights -= Rights::FD_READ,
            _ => {}
        }
        if descriptor.flags.contains(FdFlags::APPEND) {
            descriptor.rights -= Rights::FD_FILESTAT_SET_SIZE;
        }
        Ok(descriptor)
    }

    pub fn from_sink(sink: Arc<Sink>) -> Self {
        // As a terminal, so that libc flushes each line: a library never exits to flush the rest.
        Self::plain(Target::Sink(sink), FileType::CharacterDevice, Rights::STREAM - Rights::FD_READ)
    }

    fn plain(target: Target, file_type: FileType, rights: Rights) -> Self {
        Self {
            target,
            file_type,
            flags: FdFlags::empty(),
            rights,
            inheriting: Rights::empty(),
            read_only: false,
            granted_as: None,
        }
    }

    pub fn make_read_only(&mut self) {
        self.read_only = true;
        self.rights -= Rights::CHANGE;
    }

    /// Fails unless it has all of `needed`; with POSIX's error, where POSIX would refuse too.
    pub fn require(&self, needed: Rights) -> Result {
        let mut held = self.rights;
        if held.contains(Rights::FD_SEEK) {
            held |= Rights::FD_TELL;
        }
        let missing = needed - held;
        if missing.is_empty() {
            return Ok(());
        }
        let is_directory = self.file_type == FileType::Directory;
        let is_stream = self.file_type.is_socket() || self.file_type == FileType::Unknown;
        Err(if missing.intersects(Rights::ENTRIES) && !is_directory {
            Errno::NOTDIR
        } else if missing.intersects(Rights::SOCKET - Rights::STREAM) && !self.file_type.is_socket()
        {
            Errno::NOTSOCK
        } else if missing.intersects(Rights::POSITION) && is_stream {
            Errno::SPIPE
        } else if missing.contains(Rights::FD_READ) && is_directory {
            Errno::ISDIR
        } else if self.read_only && missing.intersects(Rights::CHANGE - Rights::CHANGE_CONTENT) {
            Errno::ROFS
        } else {
            Errno::NOTCAPABLE
        }
        .into())
    }

    pub fn file(&self) -> Result<&File> {
        match &self.target {
            Target::File(file) => Ok(file),
            Target::Sink(_) => Err(Errno::BADF.into()),
        }
    }

    /// The signal that a failed write would raise now, which by default ends the process.
    pub fn write_signal(&self) -> Option<i32> {
        match self.file_type {
            FileType::Unknown => Some(libc::SIGPIPE),
            FileType::RegularFile if sys::file_size_is_limited() => Some(libc::SIGXFSZ),
            _ => None,
        }
    }

    pub fn has_position(&self) -> bool {
        matches!(self.file_type, FileType::RegularFile | FileType::BlockDevice)
    }

    pub fn may_wait(&self) -> bool {
        !self.flags.contains(FdFlags::NONBLOCK)
    }
}
