//! Files that are made once and kept: `$WZC_CACHE/cc`, or `wzc/cc` in the user's cache folder.
//!
//! Each use compares a folder with the digest that it had when it was made, and makes it again if
//! they differ.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, io};

use wzc_command::failure::{Failure, Outcome};
use wzc_command::{files, progress};

/// One folder of the cache.
pub struct CacheEntry {
    folder: PathBuf,
}

impl CacheEntry {
    /// `key` has all that the content depends on.
    pub fn new(name: &str, key: impl Hash) -> Outcome<Self> {
        let mut hasher = DefaultHasher::new();
        (env!("CARGO_PKG_VERSION"), name, key).hash(&mut hasher);
        Ok(Self { folder: root()?.join(format!("{name}-{:016x}", hasher.finish())) })
    }

    /// The folder, if it has been made and is as it was then.
    pub fn intact(&self) -> Option<PathBuf> {
        let recorded = fs::read_to_string(self.folder.with_extension("digest")).ok()?;
        (digest(&self.folder).ok()? == recorded).then(|| self.folder.clone())
    }

    /// The folder, which `fill` has filled now or in an earlier run. `what` names it in progress.
    pub fn get(&self, what: &str, fill: impl FnOnce(&Path) -> Outcome) -> Outcome<PathBuf> {
        if let Some(folder) = self.intact() {
            return Ok(folder);
        }
        let folder = &self.folder;
        let unwritable = |error| Failure::io("write", folder, error);
        progress::show(&format!("building {what}, only this once"), || {
            create_folder(&root()?)?;
            // A parallel build starts many compilers at once.
            let lock = File::create(folder.with_extension("lock")).map_err(unwritable)?;
            lock.lock().map_err(unwritable)?;
            if self.intact().is_none() {
                // If anything stays, creating the folder fails.
                let _ = fs::remove_dir_all(folder).or_else(|_| fs::remove_file(folder));
                fs::create_dir(folder).map_err(unwritable)?;
                fill(folder)?;
                let digest = digest(folder).map_err(unwritable)?;
                files::write(&folder.with_extension("digest"), digest.as_bytes())?;
            }
            Ok(folder.clone())
        })
    }
}

/// Writes a file, and the folders above it.
pub fn write_within(folder: &Path, name: &str, bytes: &[u8]) -> Outcome<PathBuf> {
    let path = folder.join(name);
    create_folder(path.parent().unwrap_or(folder))?;
    files::write(&path, bytes).map(|()| path)
}

pub fn create_folder(path: &Path) -> Outcome {
    fs::create_dir_all(path).map_err(|error| Failure::io("write", path, error))
}

/// A folder for files that last only as long as it does.
pub fn scratch() -> Outcome<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Failure::io("write", &env::temp_dir(), error))
}

fn digest(folder: &Path) -> io::Result<String> {
    let mut entries = fs::read_dir(folder)?.collect::<Result<Vec<_>, _>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    let mut hasher = DefaultHasher::new();
    for entry in entries {
        let metadata = entry.metadata()?;
        let content = if metadata.is_dir() {
            digest(&entry.path())?.into_bytes()
        } else {
            fs::read(entry.path())?
        };
        let is_program = metadata.permissions().mode() & 0o100 != 0;
        (entry.file_name(), is_program, content).hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

fn root() -> Outcome<PathBuf> {
    let missing = || Failure::usage("there is no cache folder: set HOME or WZC_CACHE");
    files::cache_folder("cc").ok_or_else(missing)
}
