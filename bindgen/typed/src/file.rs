//! A `FILE *` of the guest's whose bytes come from the host or go to it.

use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use wzc_runtime::{Error, ErrorKind, Guest, HostFunc, Result, Trap, Value as Carried};

use crate::pointer::Ptr;
use crate::sandbox::{Access, Library, Sandbox, lock};

// As in `wzc/file.h`.
const READS: i32 = 1;
const WRITES: i32 = 2;

enum Request<'a> {
    Read(&'a mut [u8]),
    Write(&'a [u8]),
    Seek(SeekFrom),
}

type Stream = Box<dyn FnMut(Request) -> io::Result<u64> + Send>;

/// It is open until [`Sandbox::close_file`], a reset, or the library's own `fclose`.
#[must_use]
pub struct File<T, const WIDTH: u32 = 4> {
    pointer: Ptr<T, WIDTH>,
    server: wzc_runtime::Callback,
    /// `None` once it is closed.
    stream: Arc<Mutex<Option<Stream>>>,
}

impl<T, const WIDTH: u32> File<T, WIDTH> {
    /// What to give to the guest.
    pub fn pointer(&self) -> Ptr<T, WIDTH> {
        self.pointer
    }
}

fn serve(
    stream: &mut Option<Stream>,
    guest: &mut Guest,
    request: i32,
    buffer: i32,
    number: i64,
) -> Result<i64, Trap> {
    let Some(open) = stream else { return Ok(-1) };
    let outcome = match request {
        0 | 1 => {
            let bytes = guest.bytes_mut((buffer as u32).into(), number as usize);
            let bytes = bytes.map_err(|_| Trap::OutOfBounds)?;
            open(if request == 0 { Request::Read(bytes) } else { Request::Write(bytes) })
        }
        2 => return Ok(stream.take().map_or(-1, |_| 0)),
        3 => open(Request::Seek(SeekFrom::Start(number as u64))),
        4 => open(Request::Seek(SeekFrom::Current(number))),
        5 => open(Request::Seek(SeekFrom::End(number))),
        _ => return Ok(-1),
    };
    Ok(outcome.map_or(-1, |count| count as i64))
}

fn read(from: &mut impl Read, bytes: &mut [u8]) -> io::Result<u64> {
    loop {
        match from.read(bytes) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            outcome => return outcome.map(|count| count as u64),
        }
    }
}

fn write(to: &mut impl Write, bytes: &[u8]) -> io::Result<u64> {
    to.write_all(bytes).and_then(|()| to.flush()).map(|()| bytes.len() as u64)
}

/// The guest must have been linked with `--export-header`, and a header that uses `FILE`.
impl<L: Library<WIDTH>, G: Access, const WIDTH: u32> Sandbox<L, G, WIDTH> {
    /// A `FILE *` that reads from `reader`.
    pub fn file_from<T>(
        &mut self,
        mut reader: impl Read + Send + 'static,
    ) -> Result<File<T, WIDTH>> {
        self.open_file(READS, move |request| match request {
            Request::Read(bytes) => read(&mut reader, bytes),
            _ => Err(io::ErrorKind::Unsupported.into()),
        })
    }

    /// A `FILE *` that writes to `writer`.
    pub fn file_to<T>(
        &mut self,
        mut writer: impl Write + Send + 'static,
    ) -> Result<File<T, WIDTH>> {
        self.open_file(WRITES, move |request| match request {
            Request::Write(bytes) => write(&mut writer, bytes),
            _ => Err(io::ErrorKind::Unsupported.into()),
        })
    }

    /// A `FILE *` that can do whatever `file` can, such as a [`std::fs::File`].
    pub fn file_over<T>(
        &mut self,
        mut file: impl Read + Write + Seek + Send + 'static,
    ) -> Result<File<T, WIDTH>> {
        self.open_file(READS | WRITES, move |request| match request {
            Request::Read(bytes) => read(&mut file, bytes),
            Request::Write(bytes) => write(&mut file, bytes),
            Request::Seek(position) => file.seek(position),
        })
    }

    fn open_file<T>(
        &mut self,
        access: i32,
        stream: impl FnMut(Request) -> io::Result<u64> + Send + 'static,
    ) -> Result<File<T, WIDTH>> {
        let stream = Arc::new(Mutex::new(Some(Box::new(stream) as Stream)));
        let served = Arc::clone(&stream);
        let server = self.guest.add_callback(HostFunc::wrap(
            move |guest: &mut Guest, request: i32, buffer: i32, number: i64| {
                serve(&mut lock(&served), guest, request, buffer, number)
            },
        ))?;
        let arguments = [server.pointer() as i32, access].map(Carried::I32);
        let full = Error::new(ErrorKind::OutOfMemory, format_args!("the guest's malloc failed"));
        match self.call_helper("__wzc_file_open", &arguments).map(|it| Ptr::new(it as u32)) {
            Ok(pointer) if !pointer.is_null() => Ok(File { pointer, server, stream }),
            failed => self.guest.remove_callback(server).and(Err(failed.err().unwrap_or(full))),
        }
    }

    /// Hands on what the guest has buffered.
    pub fn flush_file<T>(&mut self, file: &File<T, WIDTH>) -> Result<()> {
        self.finish_writing("__wzc_file_flush", file)
    }

    /// Flushes and closes it, unless the library has.
    pub fn close_file<T>(&mut self, file: File<T, WIDTH>) -> Result<()> {
        let closed = self.finish_writing("__wzc_file_close", &file);
        self.guest.remove_callback(file.server).and(closed)
    }

    fn finish_writing<T>(&mut self, helper: &str, file: &File<T, WIDTH>) -> Result<()> {
        let is_open = lock(&file.stream).is_some();
        if is_open && self.call_helper(helper, &[Carried::I32(file.pointer.address() as i32)])? != 0
        {
            return Err(Error::new(ErrorKind::Io, format_args!("cannot write a FILE")));
        }
        Ok(())
    }
}
