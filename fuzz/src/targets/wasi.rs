//! Sequences of WASI calls with wild arguments. None may crash or hang the host, change anything
//! outside the writable directory, read the file that was not granted, or leak a descriptor.

use std::fs;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use wzc_runtime::{Imports, Instance, Module, Options, Trap, Value};
use wzc_wasi::{Access, Config};

use super::Target;
use crate::case::Case;

pub const TARGET: Target = Target {
    name: "wasi",
    short_form: 300,
    must_count: &["succeeded", "failed", "bad pointer", "not capable", "opened"],
    run: |case| run(case).map_err(|error| error.to_string()),
};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const CALLS_IN_A_CASE: usize = 200;
const MEMORY: u64 = 1 << 16;
const IOVECS: u64 = 512;
const SECRET: &[u8] = b"what was not granted";
/// Every right but those that open a file for writing.
const NO_WRITING: u64 = !(1 << 6 | 1 << 8 | 1 << 22);
const NOT_CAPABLE: u128 = 76;

/// The kind of each call's parameters, as [`arguments`] reads them. Opening is the most frequent,
/// since the other calls work on what it returns.
const CALLS: &str = "args_get:pp args_sizes_get:pp environ_get:pp environ_sizes_get:pp proc_exit:x
    proc_raise:x sched_yield: clock_res_get:xp clock_time_get:xxp random_get:pn fd_close:c
    fd_renumber:cc fd_advise:dxxx fd_allocate:dzz fd_datasync:d fd_sync:d fd_fdstat_get:dp
    fd_fdstat_set_flags:dx fd_fdstat_set_rights:crr fd_filestat_get:dp fd_filestat_set_size:dz
    fd_filestat_set_times:dxxx fd_seek:dxxp fd_tell:dp fd_read:dvp fd_write:dvp fd_pread:dvxp
    fd_pwrite:dvzp fd_prestat_get:dp fd_prestat_dir_name:dpn fd_readdir:dpnxp poll_oneoff:ppxp
    path_filestat_get:dbsp path_filestat_set_times:dbsxxx path_readlink:dspnp
    path_create_directory:ds path_remove_directory:ds path_unlink_file:ds path_rename:dsds
    path_link:dbsds path_symlink:sds sock_accept:dxp sock_recv:dvxpp sock_send:dvxp
    sock_shutdown:dx path_open:dxsxrrxp path_open:dbsbrrbp path_open:dbsbrrbp path_open:dbsbrrbp";

/// A path has at most three of these, and the case's folder is that much above the grants.
const COMPONENTS: &[&str] = &["..", ".", "file", "folder", "link", "new", "secret", "read_only"];

static MODULE: LazyLock<Module> = LazyLock::new(|| {
    let text = include_bytes!("../../../tests/wasi/every_call.wat");
    let file = wzc_compiler::compile(text, &wzc_compiler::Options::new("every_call"));
    Module::from_bytes(&file.expect("it compiles")).expect("it loads")
});

fn run(case: &mut Case) -> Result {
    let folder = tempfile::tempdir()?;
    let root = folder.path().join("a/b/c");
    for directory in ["writable/folder", "read_only/folder"] {
        fs::create_dir_all(root.join(directory))?;
        fs::write(root.join(directory).with_file_name("file"), "granted")?;
    }
    fs::write(root.join("secret"), SECRET)?;
    symlink("../secret", root.join("writable/link"))?;

    // The first instance may open something for good.
    Instance::with_resolver(&MODULE, &Options::new(), |_, import| {
        wzc_wasi::resolve(&import.module, &import.name)
    })?;
    let state = || -> Result<_> { Ok((stamps(&root)?, fs::read_dir("/proc/self/fd")?.count())) };
    let before = state()?;
    exercise(case, &root)?;
    let after = state()?;
    if after != before {
        return Err(format!("the outside changed from {before:?} to {after:?}").into());
    }
    Ok(())
}

/// Any change to a file or to a folder's entries shows in these.
fn stamps(root: &Path) -> Result<Vec<[i64; 4]>> {
    let stamp = |name| {
        let file = fs::symlink_metadata(root.join(name))?;
        Ok([file.ctime_nsec(), file.mtime_nsec(), file.size() as i64, file.nlink() as i64])
    };
    [".", "secret", "read_only", "read_only/file", "read_only/folder"]
        .map(stamp)
        .into_iter()
        .collect()
}

fn exercise(case: &mut Case, root: &Path) -> Result {
    let (_peer, socket) = UnixStream::pair()?;
    let mut config = Config::new();
    config.arg("fuzzed")?.env("KEY", "value")?.max_descriptors(8);
    config.descriptor(0, socket)?.capture(1, |_| Ok(()))?.descriptor(2, std::io::pipe()?.1)?;
    config.dir(root.join("writable"), "/writable", Access::ReadWrite)?;
    config.dir(root.join("read_only"), "/read_only", Access::ReadOnly)?;
    let mut guest = config.instantiate(&MODULE, &Imports::new(), &Options::new())?;
    // Mostly zeros, which make a valid subscription, with a few small fields.
    for _ in 0..64 {
        guest.write(case.rng.u64(..256) * 8, &[case.rng.u8(..6)])?;
    }

    let calls: Vec<_> = CALLS.split_whitespace().filter_map(|call| call.split_once(':')).collect();
    let mut log = String::new();
    for _ in 0..CALLS_IN_A_CASE {
        let &(name, kinds) = case.pick(&calls);
        let bits = arguments(case, &mut guest, kinds)?;
        log += &format!("{name} {bits:x?}\n");
        case.keep("calls.txt", log.as_bytes());
        call(case, &mut guest, name, &bits)?;
        let reads = name.contains("read");
        if reads && guest.bytes(0, MEMORY as usize)?.windows(8).any(|part| part == &SECRET[..8]) {
            return Err("the guest read the secret".into());
        }
    }
    Ok(())
}

fn call(case: &mut Case, guest: &mut Instance, name: &str, bits: &[u64]) -> Result {
    let function = MODULE.func(name)?;
    let typed = function.ty().params.iter().zip(bits);
    let values: Vec<_> = typed.map(|(&ty, &bits)| Value::from_bits(ty, bits.into())).collect();
    guest.set_deadline(Some(Duration::from_millis(2)))?;
    let outcome = function.call(guest, &values);
    guest.set_deadline(None)?;
    guest.clear_trap()?;
    case.count(match outcome.map(|results| results[0].to_bits()) {
        Ok(0) if name == "path_open" => "opened",
        Ok(0) => "succeeded",
        Ok(1..NOT_CAPABLE) => "failed",
        Ok(NOT_CAPABLE) => "not capable",
        Ok(number) => return Err(format!("{name} returned {number}").into()),
        Err(error) => match error.trap() {
            Some(Trap::OutOfBounds) => "bad pointer",
            Some(Trap::Interrupted) => "interrupted",
            Some(Trap::Exit) => "exited",
            _ => return Err(format!("{name} ended with {error}").into()),
        },
    });
    Ok(())
}

fn arguments(case: &mut Case, guest: &mut Instance, kinds: &str) -> Result<Vec<u64>> {
    let mut bits = Vec::new();
    for kind in kinds.chars() {
        match kind {
            'd' => bits.push(mostly(case, |rng| [3, rng.u64(..8)][rng.usize(..2)])),
            // A descriptor to close or weaken, which is seldom one that was granted.
            'c' => bits.push(mostly(case, |rng| rng.u64(5..8))),
            'b' => bits.push(mostly(case, |rng| rng.u64(..2))),
            'x' => bits.push(mostly(case, |rng| [0, 1, rng.u64(..32)][rng.usize(..3)])),
            'r' => {
                bits.push(mostly(case, |rng| [u64::MAX, NO_WRITING, rng.u64(..)][rng.usize(..3)]))
            }
            'p' => bits.push(pointer(case)),
            'n' => bits.push(length(case)),
            // A file's size: a wild one would only fill the disk.
            'z' => bits.push([case.rng.u64(..MEMORY), 1 << 63, u64::MAX][case.rng.usize(..3)]),
            'v' => {
                let words = [pointer(case), length(case), pointer(case), length(case)];
                guest
                    .write(IOVECS, words.map(|word| (word as u32).to_le_bytes()).as_flattened())?;
                bits.extend([mostly(case, |_| IOVECS), mostly(case, |rng| rng.u64(..3))]);
            }
            's' => {
                let components: Vec<_> =
                    (0..*case.pick(&[1, 1, 1, 2, 3])).map(|_| *case.pick(COMPONENTS)).collect();
                let path =
                    components.join("/") + *case.pick(&["", "", "", "", "", "/", "//", "\0"]);
                // Each path has a place of its own, and one in a while runs off the memory's end.
                let address = 4096 + 64 * bits.len() as u64;
                guest.write(address, path.as_bytes())?;
                bits.extend([
                    address,
                    if case.rng.u8(..32) == 0 { MEMORY } else { path.len() as u64 },
                ]);
            }
            _ => unreachable!("{kind} is no kind of parameter"),
        }
    }
    Ok(bits)
}

fn pointer(case: &mut Case) -> u64 {
    mostly(case, |rng| rng.u64(..256) * 8)
}

fn length(case: &mut Case) -> u64 {
    mostly(case, |rng| rng.u64(..200))
}

/// A plausible value, or now and then one at the edge of a range.
fn mostly(case: &mut Case, plausible: impl FnOnce(&mut fastrand::Rng) -> u64) -> u64 {
    if case.rng.u8(..12) == 0 { case.edge() } else { plausible(&mut case.rng) }
}
