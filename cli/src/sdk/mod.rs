//! `wzc sdk`: writes all that a C or C++ host needs in order to link.

#[cfg(not(embedded_libraries))]
mod libraries;

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use wzc_command::failure::{Failure, Outcome};
use wzc_command::files;

/// Write the headers, libwzc, and the files for pkg-config and CMake
#[derive(clap::Args)]
pub struct Args {
    /// Where to put bin/, include/ and lib/; it is created if need be
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

/// The files of `sdk/`, and in a release build the libraries.
const EMBEDDED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

/// Writes all but `wzc` itself.
pub fn install_for_hosts(folder: &Path) -> Outcome {
    for (name, bytes) in EMBEDDED {
        install(&folder.join(name), bytes)?;
    }
    #[cfg(not(embedded_libraries))]
    install_from_source(&folder.join("lib"))?;
    Ok(())
}

pub fn run(Args { folder }: Args) -> Outcome {
    install_for_hosts(&folder)?;

    // The CMake package runs the version of wzc that it came with.
    let program = folder.join("bin/wzc");
    copy(Path::new("/proc/self/exe"), &program)?;
    fs::set_permissions(&program, Permissions::from_mode(0o755))
        .map_err(|error| Failure::io("write", &program, error))
}

/// A debug build has no libraries inside it. A copy in an SDK has them beside it, and the one in
/// the source tree builds them when asked.
#[cfg(not(embedded_libraries))]
fn install_from_source(lib: &Path) -> Outcome {
    let own = std::env::current_exe().unwrap_or_default().with_file_name("../lib");
    if own.join("cmake/wzc").is_dir() {
        return libraries::NAMES.iter().try_for_each(|name| copy(&own.join(name), &lib.join(name)));
    }
    let target = Path::new(env!("CARGO_MANIFEST_DIR"))
        .with_file_name(std::env::var_os("CARGO_TARGET_DIR").unwrap_or("target".into()));
    let built = libraries::build(&target, std::env::var_os("WZC_OPTIMIZED_SDK").is_some())
        .map_err(|error| Failure::usage(format_args!("cannot build libwzc: {error}")))?;
    libraries::NAMES.iter().try_for_each(|name| copy(&built.join(name), &lib.join(name)))
}

fn copy(source: &Path, destination: &Path) -> Outcome {
    install(destination, &fs::read(source).map_err(|error| Failure::io("read", source, error))?)
}

/// Leaves a file alone if it is up to date, so that build systems have nothing to redo.
fn install(path: &Path, bytes: &[u8]) -> Outcome {
    if path.is_file() && fs::read(path).is_ok_and(|old| old == bytes) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder).map_err(|error| Failure::io("create", folder, error))?;
    }
    files::write(path, bytes)
}
