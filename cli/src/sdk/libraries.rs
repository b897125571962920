//! Builds `libwzc.a` and `libwzc.so` from the workspace. `build.rs` includes this file too.
//!
//! A linker takes whole members from an archive, and Rust's own archive has members too large to
//! keep a host small. So `libwzc.a` has two, each cut down to what its functions can reach:
//!
//! - `core.o` has all but WASI and loading by path, as weak symbols.
//! - `full.o` has everything. A host that needs it gets all functions from it, as they are strong.
//!
//! Only the API stays global, so a host can link other Rust libraries beside it.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Error, Result};
use std::path::{Path, PathBuf};
use std::process::Command;

/// The libraries' file names.
pub const NAMES: [&str; 2] = ["libwzc.a", "libwzc.so"];

/// The prefixes of the functions that only `full.o` has.
const HEAVY: [&str; 2] = ["wzc_wasi_", "wzc_module_load"];

/// x86's instruction.
const RET: u8 = 0xc3;

/// Brings the libraries up to date under `target`, and returns their folder. Unless they are to be
/// `optimized`, they are made of the crates that a debug build of `wzc` has compiled already.
pub fn build(target: &Path, optimized: bool) -> Result<PathBuf> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(env!("CARGO_MANIFEST_DIR")).env_remove("RUSTC_WORKSPACE_WRAPPER");
    cargo.env_remove("CARGO_BUILD_TARGET").arg("build").arg("--target-dir").arg(target);
    cargo.args(["--quiet", "--lib", "--package=wzc-capi"]);
    // Selecting `wzc` as well gives the dependencies the same features as in its own build.
    output(cargo.arg(if optimized { "--profile=libwzc" } else { "--package=wzc" }))?;

    let profile = target.join(if optimized { "libwzc" } else { "debug" });
    let (archive, folder) = (profile.join("libwzc_capi.a"), profile.join("sdk"));
    fs::create_dir_all(&folder)?;
    let lock = File::open(&folder)?;
    lock.lock()?;
    let modified = |path: &Path| fs::metadata(path)?.modified();
    if modified(&folder.join(NAMES[1])).ok() <= Some(modified(&archive)?) {
        package(&archive, &folder)?;
    }
    Ok(folder)
}

fn package(archive: &Path, folder: &Path) -> Result<()> {
    let tool = |name: &str| {
        let mut command = Command::new(name);
        command.current_dir(folder);
        command
    };
    let cut = |input: &Path, member: &str, roots: &[&str], binding: &str| {
        let each =
            |flag: &str| roots.iter().map(|name| format!("{flag}={name}")).collect::<Vec<_>>();
        let mut ld = tool("ld");
        ld.args(["-r", "--gc-sections", "--force-group-allocation", "--strip-debug", "-o", member]);
        output(ld.args(each("--undefined")).arg(input))?;
        output(tool("objcopy").args(["--remove-section=.llvm*", member]).args(each(binding)))
    };

    let functions = functions(archive)?;
    let api = functions.iter().filter(|f| f.exported && f.name.starts_with("wzc_"));
    let mut api: Vec<_> = api.map(|function| function.name.as_str()).collect();
    cut(archive, "full.o", &api, "--keep-global-symbol")?;

    let mut objcopy = tool("objcopy");
    if let Some(Function { name, size: Some(size), .. }) =
        functions.iter().find(|f| is_symbolizer(&f.name))
    {
        fs::write(folder.join("returns"), vec![RET; *size])?;
        objcopy.arg(format!("--update-section=.text.{name}=returns"));
        objcopy.arg(format!("--remove-relocations=.text.{name}"));
    }
    output(objcopy.args(["full.o", "quiet.o"]))?;
    api.retain(|name| !HEAVY.iter().any(|prefix| name.starts_with(prefix)));
    cut(Path::new("quiet.o"), "core.o", &api, "--weaken-symbol")?;

    // The first member that defines a symbol is the one that a linker takes.
    output(tool("ar").args(["rcsD", NAMES[0], "core.o", "full.o"]))?;
    // Signal handlers outlive a dlclose, so the code has to as well.
    let mut cc = Command::new(std::env::var_os("CC").unwrap_or(OsString::from("cc")));
    cc.current_dir(folder).args(["-shared", "full.o", "-pthread", "-o", NAMES[1]]);
    cc.arg("-Wl,-soname,libwzc.so,--gc-sections,-z,nodelete,-z,now,-z,defs,--as-needed");
    output(cc.args(["-ldl", "-lm"])).map(drop)
}

/// Whether this is the function of Rust's that looks up names for a panic's backtrace. It
/// brings 200 KB of DWARF readers, and stable Rust cannot leave it out. It returns nothing and may
/// find nothing, so `core.o` has a bare return in its place.
fn is_symbolizer(name: &str) -> bool {
    name.contains("3std12backtrace_rs9symbolize5gimli")
        && name.contains("5Cache11with_global")
        && name.contains("7resolve")
}

struct Function {
    name: String,
    /// `None` if it is so large that readelf prints it in hexadecimal.
    size: Option<usize>,
    exported: bool,
}

fn functions(archive: &Path) -> Result<Vec<Function>> {
    let symbols = output(Command::new("readelf").args(["--syms", "--wide"]).arg(archive))?;
    let function = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, size, "FUNC", binding, visibility, _, name] => Some(Function {
            name: name.into(),
            size: size.parse().ok(),
            exported: (binding, visibility) == ("GLOBAL", "DEFAULT"),
        }),
        _ => None,
    };
    Ok(symbols.lines().filter_map(function).collect())
}

fn output(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output =
        command.output().map_err(|e| Error::other(format!("cannot run {program}: {e}")))?;
    if !output.status.success() {
        let stderr = String::from_utf8_lossy(&output.stderr);
        return Err(Error::other(format!("{program} failed ({}):\n{stderr}", output.status)));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
