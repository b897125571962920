//! What `wzc run` has compiled before. It is verified on each use, like any other file.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use sha2::{Digest, Sha256};
use wzc_command::files;
use wzc_compiler::Options;

/// Of all entries together.
const MAX_BYTES: u64 = 1 << 30;
const MAX_ENTRIES: usize = 1000;
const EXTENSION: &str = "so";

/// One guest as one build of wzc compiles it. A failure here only costs time, so none is reported.
pub struct CachedModule {
    path: PathBuf,
}

impl CachedModule {
    pub fn of(guest: &[u8], options: &Options) -> Option<Self> {
        let wzc = fs::metadata("/proc/self/exe").ok()?;
        let build = (wzc.ino(), wzc.len(), wzc.ctime(), wzc.ctime_nsec());
        let digest =
            Sha256::new_with_prefix(format!("{build:?} {options:?}\0")).chain_update(guest);
        let name: String = digest.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
        Some(Self { path: files::cache_folder("run")?.join(name).with_extension(EXTENSION) })
    }

    pub fn read(&self) -> Option<Vec<u8>> {
        let file = files::read(&self.path, wzc_abi::limits::MAX_FILE as usize).ok()?;
        let _ = File::open(&self.path).and_then(|it| it.set_modified(SystemTime::now()));
        Some(file)
    }

    pub fn write(&self, file: &[u8]) {
        let Some(folder) = self.path.parent() else { return };
        if fs::create_dir_all(folder).is_ok() && files::write(&self.path, file).is_ok() {
            let _ = trim(folder, MAX_BYTES, MAX_ENTRIES);
        }
    }
}

/// Removes the entries that were used longest ago.
fn trim(folder: &Path, max_bytes: u64, max_entries: usize) -> io::Result<()> {
    let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
    let mut entries: Vec<_> = paths
        .filter(|path| path.extension() == Some(EXTENSION.as_ref()))
        .filter_map(|path| {
            let metadata = path.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), path))
        })
        .collect();
    entries.sort();
    let mut bytes = 0;
    for (index, (_, size, path)) in entries.iter().rev().enumerate() {
        bytes += size;
        if bytes > max_bytes || index >= max_entries {
            // Another process may have been first.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}

#[test]
fn the_oldest_entries_go_first() {
    for (max_bytes, max_entries, kept) in [(99, 9, "abcd"), (25, 9, "bcd"), (99, 1, "cd")] {
        let folder = tempfile::tempdir().unwrap();
        for (second, name) in (1..).zip(["a.so", "b.so", "c.so", "d.txt"]) {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + std::time::Duration::from_secs(second))
                .unwrap();
        }
        trim(folder.path(), max_bytes, max_entries).unwrap();
        let names = fs::read_dir(&folder).unwrap().map(|it| it.unwrap().file_name());
        let mut left: Vec<_> = names.map(|name| name.as_encoded_bytes()[0]).collect();
        left.sort_unstable();
        assert_eq!(left, kept.as_bytes());
    }
}
