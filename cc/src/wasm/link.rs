//! Links a Wasm guest. wzc names every library itself, so that all toolchains give the same.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use wzc_command::console;
use wzc_command::failure::{Failure, Outcome};
use wzc_manifest::NULL_PAGE_SECTION;

use super::additions as ours;
use super::sysroot::Sysroot;
use super::toolchain::{StandardHeaders, Toolchain, target_of};
use super::{zig_cxx, zig_libc};
use crate::arguments::CommandLine;
use crate::build::{LinkPlan, LinkReport};
use crate::language::SourceLanguage;
use crate::link_line::LinkItem;
use crate::{helpers, objects, process};

const DEFAULT_STACK: u64 = 1 << 20;
const NULL_PAGE: u64 = 1 << 16;
const CUSTOM_SECTION: u8 = 0;
const OWN_LAYOUT: [&str; 4] =
    ["--initial-memory", "--import-memory", "--global-base", "--no-stack-first"];
/// Where releases of clang keep their runtime for Wasm, in the folder of their resources.
const BUILTINS: [&str; 4] = [
    "lib/wasm32-unknown-wasip1/libclang_rt.builtins.a",
    "lib/wasm32-unknown-wasi/libclang_rt.builtins.a",
    "lib/wasip1/libclang_rt.builtins-wasm32.a",
    "lib/wasi/libclang_rt.builtins-wasm32.a",
];
/// The functions that our corrections wrap. An export of one would get the wrapper's name.
const WRAPPED_FOR_ZIG: [&str; 2] = ["log2", "log10"];
/// What the compiler and the linker say of C++ that throws, if it cannot.
const SIGNS_OF_EXCEPTIONS: [&str; 3] =
    ["with exceptions disabled", "symbol: __cxa_throw", "symbol: __cxa_begin_catch"];

/// Whether the target is one with real threads, whose C library we leave as it is.
pub fn has_threads(arguments: &CommandLine) -> bool {
    target_of(arguments).is_some_and(|target| target.ends_with("-threads"))
}

pub fn bare_linker(toolchain: &Toolchain, words: &[OsString]) -> Command {
    if toolchain.zig_library.is_some() {
        let mut linker = Command::new(&toolchain.program);
        linker.arg("wasm-ld").args(words);
        return linker;
    }
    let mut driver = toolchain.driver();
    driver.args(["-nostdlib", "-Wno-unused-command-line-argument"]);
    // The driver adds an `-o` of its own, after all else.
    let mut words = words.iter();
    while let Some(word) = words.next() {
        match word.to_str() {
            Some("-o") => driver.arg(word).args(words.next()),
            _ => driver.arg("-Xlinker").arg(word),
        };
    }
    driver
}

pub fn link(toolchain: &Toolchain, mut plan: LinkPlan) -> Outcome {
    let mut output = run_linker(toolchain, &plan)?;
    // Only the linked file shows which exports pass a struct, and which pointers there are to call.
    // Without debug information that can be read, there are no typed bindings to need them.
    if output.status.success()
        && plan.is_called
        && plan.report != LinkReport::Never
        && let Ok(adapters) = wzc_bindgen::wasm_adapters(&objects::read(plan.output)?)
        && !adapters.source.is_empty()
    {
        let compiler = toolchain.compiler(SourceLanguage::C, StandardHeaders::None)?;
        plan.words.push(helpers::compile_adapters(compiler, &adapters, plan.scratch)?.into());
        plan.exports.extend(adapters.of_exports.into_values().chain(adapters.callers.into_keys()));
        output = run_linker(toolchain, &plan)?;
    }
    if plan.report.is_shown(output.status.success()) {
        report(toolchain, &output)?;
    }
    process::check(output.status)?;
    // A probe may link to /dev/null.
    if has_null_page(plan.arguments) && plan.output.is_file() {
        mark_null_page(plan.output)?;
    }
    Ok(())
}

fn run_linker(toolchain: &Toolchain, plan: &LinkPlan) -> Outcome<Output> {
    let arguments = plan.arguments;
    let mut words = settings(toolchain, plan);
    words.extend(plan.words.iter().cloned());
    let c_libraries = c_libraries(toolchain, plan)?;
    let run = |cxx_libraries: &[PathBuf]| {
        let libraries = cxx_libraries.iter().map(Into::into).chain(c_libraries.iter().cloned());
        let mut linker = bare_linker(toolchain, &[words.clone(), libraries.collect()].concat());
        if toolchain.zig_library.is_none() {
            // With -O, the driver would run any wasm-opt on PATH, which spoils the debug information.
            let flags = arguments.compile_flags.iter().chain(&arguments.driver_flags);
            linker.args(flags.filter(|flag| !flag.as_encoded_bytes().starts_with(b"-O")));
        }
        process::capture_errors(&mut linker)
    };
    match &toolchain.sysroot {
        _ if !plan.wants_cxx => run(&[]),
        Some(sysroot) => run(&cxx_libraries(toolchain, sysroot)?),
        None => zig_cxx::link_with_enough(toolchain, run),
    }
}

/// Whoever sizes the memory may have left no room for the page.
fn has_null_page(arguments: &CommandLine) -> bool {
    let lays_out = |item: &LinkItem| match item {
        LinkItem::Flag(flag) => {
            OWN_LAYOUT.iter().any(|name| flag.as_encoded_bytes().starts_with(name.as_bytes()))
        }
        _ => false,
    };
    !has_threads(arguments) && !arguments.link.items.iter().any(lays_out)
}

fn mark_null_page(guest: &Path) -> Outcome {
    let name = NULL_PAGE_SECTION.as_bytes();
    let section = [&[CUSTOM_SECTION, name.len() as u8 + 1, name.len() as u8], name].concat();
    let file = fs::OpenOptions::new().append(true).open(guest);
    file.and_then(|mut file| file.write_all(&section))
        .map_err(|error| Failure::io("write", guest, error))
}

/// Passes on what a compiler or a linker has said, with advice if the toolchain is what fails.
pub fn report(toolchain: &Toolchain, output: &Output) -> Outcome {
    let _ = io::stderr().write_all(&output.stderr);
    let errors = String::from_utf8_lossy(&output.stderr);
    if !toolchain.can_throw() && SIGNS_OF_EXCEPTIONS.iter().any(|sign| errors.contains(sign)) {
        console::warn(format_args!(
            "note: the C++ library of {} has no exceptions. zig and wasi-sdk 33 have them: run \
             `pip install ziglang`, and unset WZC_TOOLCHAIN and WASI_SDK_PATH",
            toolchain.program.display()
        ));
    }
    process::check(output.status)
}

/// The flags that come before the user's, which may override them.
fn settings(toolchain: &Toolchain, plan: &LinkPlan) -> Vec<OsString> {
    let line = &plan.arguments.link;
    let stack_size = line.stack_size.unwrap_or(DEFAULT_STACK).next_multiple_of(16);
    // The linker starts the stack at 0, so the null page counts as part of it.
    let stack_size = stack_size + if has_null_page(plan.arguments) { NULL_PAGE } else { 0 };
    let mut flags = vec!["--no-entry".into(), "--stack-first".into()];
    flags.extend(["-z".into(), format!("stack-size={stack_size}")]);
    let entries = [
        (!plan.is_library, "_start"),
        (plan.is_called && !has_threads(plan.arguments), "_initialize"),
    ];
    let entries = entries.into_iter().filter_map(|(is_wanted, name)| is_wanted.then_some(name));
    let exports = plan.exports.iter().chain(&line.exports).map(String::as_str);
    flags.extend(entries.chain(exports).map(|name| format!("--export={name}")));
    flags.extend(line.optional_exports.iter().map(|name| format!("--export-if-defined={name}")));
    flags.extend(line.exports_all.then(|| "--export-all".into()));
    flags.extend((line.exports_visible && plan.is_library).then(|| "--export-dynamic".into()));
    // With -flto, the linker makes the code.
    let exceptions = ["-exception-model=wasm", "-wasm-enable-eh", "-mattr=+exception-handling"];
    let options = toolchain.code_options().chain(exceptions);
    flags.extend(options.flat_map(|option| ["-mllvm".into(), option.into()]));
    let flags = flags.into_iter().map(|flag: String| flag.into());
    flags.chain(["-o".into(), plan.output.into()]).collect()
}

/// The first that defines a function wins.
fn c_libraries(toolchain: &Toolchain, plan: &LinkPlan) -> Outcome<Vec<OsString>> {
    let folder = ours::folder(toolchain)?;
    let our = |name| OsString::from(folder.join(name));
    let mut words = Vec::new();
    if has_threads(plan.arguments) {
        let start = if plan.is_library { "crt1-reactor.o" } else { "crt1-command.o" };
        let found = toolchain.sysroot.as_ref().and_then(|sysroot| sysroot.archive(start));
        let missing = || Failure::usage("a target with threads needs wasi-sdk's sysroot");
        words.extend([found.ok_or_else(missing)?.into(), our(ours::SETJMP)]);
    } else {
        // All of it, or one object of the C library's could bring half of another heap.
        words.extend(["--whole-archive".into(), our(ours::HEAP)]);
        words.extend((!plan.arguments.has_flag("-mno-simd128")).then(|| our(ours::STRINGS)));
        words.push("--no-whole-archive".into());
        words.extend(["--undefined=__wasi_init_tp".into(), our(ours::BEFORE_LIBC)]);
        words.extend((!plan.is_library).then(|| our(ours::PROGRAM)));
        if plan.is_called {
            words.extend(["--wrap=__stdout_write".into(), our(ours::UNBUFFERED)]);
        } else if plan.arguments.serves_build_system {
            words.extend([
                "--whole-archive".into(),
                our(ours::WORKING_DIRECTORY),
                "--no-whole-archive".into(),
            ]);
        }
    }
    let defines = |name: &str| plan.definitions.all.contains(name);
    if !plan.is_library && !defines("__main_argc_argv") && !defines("__main_void") {
        words.extend(["--undefined=__main_argc_argv".into(), our(ours::THREE_PARAMETERS)]);
    }
    if let Some(sysroot) = &toolchain.sysroot {
        let libc =
            ["libc-printscan-long-double.a", "libc.a", "libwasi-emulated-signal.a", "libdl.a"];
        words.extend(libc.into_iter().filter_map(|name| sysroot.archive(name)).map(Into::into));
    } else {
        let wrapped =
            WRAPPED_FOR_ZIG.into_iter().filter(|name| !defines(name) && !exports(plan, name));
        words.extend(wrapped.map(|name| format!("--wrap={name}").into()));
        words.push(our(ours::CORRECTIONS));
        words.extend(zig_libc::archives(toolchain)?.into_iter().map(Into::into));
    }
    words.push(our(ours::AFTER_LIBC));
    if toolchain.sysroot.is_some() {
        words.push(builtins(toolchain, plan.arguments)?.into());
    }
    Ok(words)
}

fn exports(plan: &LinkPlan, name: &str) -> bool {
    let line = &plan.arguments.link;
    line.exports_all || line.exports.iter().chain(&line.optional_exports).any(|it| it == name)
}

fn cxx_libraries(toolchain: &Toolchain, sysroot: &Sysroot) -> Outcome<Vec<PathBuf>> {
    if sysroot.archive("libc++.a").is_none() {
        return Err(Failure::usage(
            "there is no C++ library for Wasm: install libc++-19-dev-wasm32 and \
             libc++abi-19-dev-wasm32, or run `pip install ziglang` and unset WZC_TOOLCHAIN",
        ));
    }
    let archives = ["libc++.a", "libc++abi.a", "libunwind.a"].map(|name| sysroot.archive(name));
    Ok(archives.into_iter().flatten().chain([ours::cxx_locks(toolchain)?]).collect())
}

/// The compiler's runtime, to go with a sysroot. Any release of it will do.
fn builtins(toolchain: &Toolchain, arguments: &CommandLine) -> Outcome<PathBuf> {
    let own = process::probe(toolchain.driver().arg("-print-resource-dir")).map(PathBuf::from);
    let debian = debian_resources();
    let chosen = arguments.value_of("-resource-dir").map(PathBuf::from);
    let folders = chosen.into_iter().chain(own).chain(debian);
    let mut found =
        folders.flat_map(|it| BUILTINS.map(|path| it.join(path))).find(|it| it.is_file());
    if found.is_none() && toolchain.zig_library.is_some() {
        found = zig_libc::archives(toolchain)?.pop();
    }
    let missing = "clang has no runtime for Wasm: install libclang-rt-19-dev-wasm32, or pass the \
                   -resource-dir of a wasi-sdk";
    found.ok_or_else(|| Failure::usage(missing))
}

/// For each of Debian's clangs, the folder of its resources.
fn debian_resources() -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir("/usr/lib/clang").into_iter().flatten().flatten();
    entries.filter_map(|entry| Some(entry.path().join("lib").canonicalize().ok()?.parent()?.into()))
}
