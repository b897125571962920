//! The programs and libraries that `scripts/fetch` provides.

use std::path::{Path, PathBuf};
use std::process::Command;

/// A file of this crate.
pub fn own_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs a command that must succeed, and returns its standard output.
pub fn output(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}

/// Where the tool `name` is, after fetching it if need be.
pub fn fetch(name: &str) -> PathBuf {
    let path = output(Command::new(own_file("../scripts/fetch")).arg(name));
    String::from_utf8_lossy(&path).trim_end().into()
}
