//! Links an x86-64 guest, and says what is missing.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_command::failure::{Failure, Outcome};
use wzc_command::files;
use wzc_manifest::UNUSED_MARGIN;

use super::libc::GuestLibc;
use super::manifest::{self, WantedExport};
use super::toolchain::NativeToolchain;
use crate::build::{LinkPlan, LinkReport};
use crate::language::SourceLanguage;
use crate::objects::MAX_FILE;
use crate::{helpers, libraries, process};

/// The relocations tell `wzc compile` which numbers are addresses of functions. For the wrapped
/// functions, see `common/corrections.c`.
const FLAGS: &str = "-m elf_x86_64 -static --emit-relocs --gc-sections --eh-frame-hdr -z norelro \
    -z nostart-stop-gc --no-dependent-libraries --error-limit=0 --wrap=log2 --wrap=log10";
const WASM_PAGE: u64 = 1 << 16;
/// As on Linux. Pages that the guest does not touch cost nothing.
const DEFAULT_STACK: u64 = 8 << 20;
/// `wzc compile` allows twice this for the stack, the code and the data together.
const MAX_STACK: u64 = 256 << 20;
/// These would take away what `wzc compile` reads, or mean something only in Wasm.
const DROPPED: &str =
    "-s -S --strip-all --strip-debug --no-gc-sections --export-table --growable-table";

/// `system` has the folders of the system's libraries.
pub fn link(toolchain: &NativeToolchain, mut plan: LinkPlan, system: &[PathBuf]) -> Outcome {
    let line = &plan.arguments.link;
    let stack_size = line.stack_size.unwrap_or(DEFAULT_STACK);
    if stack_size > MAX_STACK {
        let cause = format_args!("stack-size must be from 1 to {MAX_STACK}, not `{stack_size}`");
        return Err(Failure::usage(cause));
    }
    plan.words.retain(|word| {
        !DROPPED.split(' ').any(|dropped| dropped == word)
            && !word.as_encoded_bytes().starts_with(b"--entry=")
    });
    let runtime = gcc_runtime(plan.wants_cxx, system)?;
    let libc = GuestLibc::get(toolchain)?;
    let entry = if plan.is_library { "_initialize" } else { "_start" };

    let mut wanted = vec![WantedExport::named(entry)];
    wanted.extend(plan.is_called.then(|| WantedExport::named("_initialize")));
    // A variable has a wrapper, if a header declares it.
    let has_wrapper =
        |name| !plan.arguments.headers.is_empty() && plan.definitions.variables.contains(name);
    let named = plan.exports.iter().chain(line.exports.iter().filter(|name| !has_wrapper(*name)));
    wanted.extend(named.map(|name| WantedExport::named(name)));
    let exports_all = plan.is_library && (line.exports_all || line.exports_visible);
    let all = plan.definitions.own.iter().filter(|_| exports_all);
    wanted.extend(all.map(|name| WantedExport::named(name)));
    let optional = line.optional_exports.iter().map(|name| WantedExport::named(name));
    wanted.extend(optional.map(|export| WantedExport { is_optional: true, ..export }));

    let linked = plan.scratch.join("guest");
    let image_base = UNUSED_MARGIN + stack_size.next_multiple_of(WASM_PAGE);
    let mut linker = toolchain.tool("ld.lld");
    linker.args(FLAGS.split(' ')).arg(format!("--image-base={image_base:#x}"));
    linker.args(["-e", entry, "-o"]).arg(&linked);
    linker.args(wanted.iter().map(|export| format!("--undefined={}", export.symbol)));
    linker.arg(libc.first()).args(&plan.words);
    if plan.is_called {
        linker.arg("--start-lib").arg(libc.optional("unbuffered")).arg("--end-lib");
    } else if plan.arguments.serves_build_system {
        linker.arg(libc.optional("working_directory"));
    }
    linker.args(libc.last(&runtime));
    run_linker(&mut linker, plan.output, plan.report)?;
    if plan.report == LinkReport::Never {
        return Ok(());
    }

    // These keep themselves in the file, if their object is linked at all.
    wanted.extend(plan.definitions.marked_exports.iter().map(|(name, symbol)| WantedExport {
        name: name.clone(),
        symbol: symbol.clone(),
        is_optional: true,
    }));
    let refused = |cause| Failure::refused(plan.output, cause);
    let mut guest = files::read(&linked, MAX_FILE)?;
    let (described, adapters) =
        manifest::describe(&guest, wanted, plan.is_called).map_err(refused)?;
    // Only the linked file shows which exports pass a struct, and which pointers there are to call.
    if !adapters.source.is_empty() {
        let compiler = toolchain.compiler(SourceLanguage::C);
        linker.arg(helpers::compile_adapters(compiler, &adapters, plan.scratch)?);
        linker.args(described.exports.iter().map(|it| format!("--undefined={}", it.symbol)));
        run_linker(&mut linker, plan.output, plan.report)?;
        guest = files::read(&linked, MAX_FILE)?;
    }
    files::write(plan.output, &manifest::add(guest, &described).map_err(refused)?)
}

fn gcc_runtime(wants_cxx: bool, system: &[PathBuf]) -> Outcome<Vec<PathBuf>> {
    let mut archives = Vec::new();
    if wants_cxx {
        let cause = "C++ in an x86-64 guest needs the system's libstdc++.a: install g++";
        archives
            .push(libraries::find("stdc++".as_ref(), system).map_err(|_| Failure::usage(cause))?);
    }
    // zig has most of its functions too, so a system without gcc does well enough.
    archives.extend(libraries::find("gcc".as_ref(), system));
    Ok(archives)
}

fn run_linker(linker: &mut Command, output: &Path, when: LinkReport) -> Outcome {
    let result = process::capture(linker)?;
    if !when.is_shown(result.status.success()) {
        return process::check(result.status);
    }
    let report = String::from_utf8_lossy(&result.stderr);
    if let Some(cause) = describe_missing(&report).filter(|_| !result.status.success()) {
        return Err(Failure::refused(output, cause));
    }
    let _ = io::stdout().write_all(&result.stdout);
    let _ = io::stderr().write_all(&result.stderr);
    process::check(result.status)
}

/// One sentence for all the undefined symbols in the linker's report.
fn describe_missing(report: &str) -> Option<String> {
    let marks = ["error: undefined symbol: ", "error: undefined hidden symbol: "];
    let symbol_in = |line| marks.iter().find_map(|mark| Some(str::split_once(line, mark)?.1));
    let symbols: Vec<_> = report.lines().filter_map(symbol_in).collect();
    let first = symbols.first()?;
    let user = report.lines().find_map(|line| line.strip_prefix(">>> referenced by "));
    let user = user.and_then(|user| user.split(" (").next()).unwrap_or("the guest");
    let is_cxx = |symbol: &&str| {
        ["std::", "operator new", "operator delete", "__cxa_", "__cxxabiv1", "__gxx_"]
            .iter()
            .any(|mark| symbol.contains(mark))
    };
    let advice = if symbols.iter().any(is_cxx) {
        "link C++ with `wzc c++`, and pass every source, object and static archive that it needs"
    } else {
        "pass the source, object or static archive (-lNAME) that defines it"
    };
    let others = match &symbols[1..] {
        [] => String::new(),
        others => format!(". Also undefined: {}", manifest::some_of(others)),
    };
    Some(format!("`{first}` is undefined, and {user} uses it: {advice}{others}"))
}
