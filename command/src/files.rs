//! Reading input within a size limit, and writing output whole or not at all.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::{Failure, Outcome};

/// Reads the file at `path`, which may be a pipe or a device, unless it exceeds `limit` bytes.
pub fn read(path: &Path, limit: usize) -> Outcome<Vec<u8>> {
    let unreadable = |error| Failure::io("read", path, error);
    let too_large = || {
        Failure::refused(path, format_args!("the file exceeds the limit of {} MiB", limit >> 20))
    };

    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    if size > limit as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    file.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > limit {
        return Err(too_large());
    }
    Ok(bytes)
}

/// Replaces the file at `path`. On failure, an earlier file is left as it was.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    Staged::new(path, bytes)?.commit()
}

/// Fails if writing `output` would replace `other`, which the same command reads or writes.
pub fn check_distinct(other: &Path, output: &Path) -> Outcome {
    let real = |path| fs::canonicalize(path).or_else(|_| std::path::absolute(path)).ok();
    if real(other) == real(output) && !is_stream(output) {
        let (other, output) = (other.display(), output.display());
        return Err(Failure::usage(format_args!("writing {output} would overwrite {other}")));
    }
    Ok(())
}

/// Where one part of wzc keeps what it can make again. It need not exist yet.
pub fn cache_folder(part: &str) -> Option<PathBuf> {
    let under = |(variable, path)| {
        let folder = std::env::var_os(variable).filter(|folder| !folder.is_empty())?;
        std::path::absolute(Path::new(&folder).join(path).join(part)).ok()
    };
    [("WZC_CACHE", ""), ("XDG_CACHE_HOME", "wzc"), ("HOME", ".cache/wzc")]
        .into_iter()
        .find_map(under)
}

/// Output that is ready but not yet in place. Stage all files of a set before committing any.
pub struct Staged<'a> {
    path: &'a Path,
    content: Content<'a>,
}

enum Content<'a> {
    /// A finished file, to be renamed. That also spares processes that have the old one mapped.
    Replacement { file: NamedTempFile, target: PathBuf },
    /// A device or a pipe, such as `/dev/stdout`, which must not be replaced.
    Stream { stream: File, bytes: &'a [u8] },
}

impl<'a> Staged<'a> {
    /// Prepares to put `bytes` at `path`.
    pub fn new(path: &'a Path, bytes: &'a [u8]) -> Outcome<Self> {
        let content = stage(path, bytes).map_err(|error| Failure::io("write", path, error))?;
        Ok(Self { path, content })
    }

    /// Whether the output goes to a device or a pipe, which no other file can lie beside.
    pub fn is_stream(&self) -> bool {
        matches!(self.content, Content::Stream { .. })
    }

    /// Puts the output in place.
    pub fn commit(self) -> Outcome {
        match self.content {
            Content::Replacement { file, target } => {
                file.persist(target).map(drop).map_err(io::Error::from)
            }
            Content::Stream { mut stream, bytes } => stream.write_all(bytes),
        }
        .map_err(|error| Failure::io("write", self.path, error))
    }
}

fn is_stream(path: &Path) -> bool {
    // Such a name stands for an open descriptor, even when that leads to a regular file.
    let names_descriptor = path == Path::new("/dev/stdout") || path.starts_with("/dev/fd");
    names_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

fn stage<'a>(path: &Path, bytes: &'a [u8]) -> io::Result<Content<'a>> {
    if is_stream(path) {
        return Ok(Content::Stream { stream: File::options().append(true).open(path)?, bytes });
    }
    // Write through a symbolic link, not over it.
    let target = match fs::canonicalize(path) {
        Ok(target) => target,
        Err(error) if error.kind() == ErrorKind::NotFound => std::path::absolute(path)?,
        Err(error) => return Err(error),
    };
    let directory = target.parent().ok_or(ErrorKind::IsADirectory)?;
    let mut file = tempfile::Builder::new()
        .prefix(".wzc-")
        // Opened here, as tempfile's own errors name the temporary file, which would only puzzle.
        .make_in(directory, |path| File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    Ok(Content::Replacement { file, target })
}
