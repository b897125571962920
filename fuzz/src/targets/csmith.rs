//! C programs from Csmith, built at one of several optimisation levels and compared with Wasmtime.

use super::Target;
use crate::case::{Case, Finding};
use crate::{differential, tools};
use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

pub const TARGET: Target =
    Target { name: "csmith", short_form: 10, must_count: &["calls with equal results"], run };

static CSMITH: LazyLock<PathBuf> = LazyLock::new(|| tools::fetch("csmith"));
static ZIG: LazyLock<PathBuf> = LazyLock::new(|| tools::fetch("zig"));

fn run(case: &mut Case) -> Result<(), Finding> {
    let directory = tempfile::tempdir().map_err(|error| error.to_string())?;
    let path = directory.path();
    let mut csmith = Command::new(CSMITH.join("bin/csmith"));
    csmith.current_dir(path).args(["--no-argc", "--max-funcs", *case.pick(&["2", "4", "6"])]);
    let program = tools::output(csmith.args(["--seed", &case.rng.u32(..).to_string()]));
    case.keep("program.c", &program);
    fs::write(path.join("program.c"), program).map_err(|error| error.to_string())?;

    let level = *case.pick(&["-O0", "-O1", "-O2", "-O3", "-Os"]);
    case.count(&format!("programs at {level}"));
    let mut zig = Command::new(&*ZIG);
    zig.current_dir(path).env("ZIG_LOCAL_CACHE_DIR", path);
    zig.args(["cc", "-target", "wasm32-wasi", "-mexec-model=reactor", "-O2", "-g0", "-w", "-I."]);
    zig.args(["-Wl,-z,stack-size=262144", "-I"]).arg(CSMITH.join("include/csmith"));
    // These go to clang alone, as zig would build its C library again for each combination.
    let simd = *case.pick(&["+simd128", "-simd128"]);
    zig.args(["-Xclang", level, "-Xclang", "-target-feature", "-Xclang", simd]);
    tools::output(zig.arg(tools::own_file("guests/csmith.c")).args(["-o", "program.wasm"]));
    let wasm = fs::read(path.join("program.wasm")).map_err(|error| error.to_string())?;
    let options = differential::any_options(case);
    differential::compare(case, &wasm, &wasm, &options)
}
