//! `wzc shim`: a library with the original's interface, which calls a guest inside it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_abi::container::write_relocatable;
use wzc_bindgen::shim::{self, Rules};
use wzc_bindgen::{INTERFACE_UNIT, SharedLibrary};
use wzc_command::failure::{Failure, Outcome, REFUSED};
use wzc_command::files;

use crate::compile;
use crate::pipeline::Cpu;

const MAX_RULES: usize = 1 << 20;
const MAX_LIBRARY: usize = 4 << 30;

/// Write a shared library that stands in for the original, and calls a guest
#[derive(clap::Args)]
pub struct Args {
    /// The library as a guest of either kind, from `wzc cc --export-header`
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// What C cannot say of the interface
    #[arg(long, value_name = "FILE")]
    rules: PathBuf,
    /// The shared library whose name and versions of symbols to take [default: OUT's name, and none]
    #[arg(long, value_name = "LIB.so")]
    original: Option<PathBuf>,
    /// The library to write
    #[arg(short, long, value_name = "OUT.so")]
    output: PathBuf,
    /// Also write the shim's source, to be read
    #[arg(long, value_name = "OUT.c")]
    source: Option<PathBuf>,
    /// The instructions that the guest may use
    #[arg(long, value_enum, default_value = "x86-64-v2")]
    cpu: Cpu,
    /// For the host's C compiler, which is $CC or cc: such as -I for the headers
    #[arg(last = true, value_name = "FLAG")]
    flags: Vec<OsString>,
}

pub fn run(args: Args) -> Outcome {
    let inputs = [&args.input, &args.rules].into_iter().chain(&args.original).chain(&args.source);
    inputs.clone().try_for_each(|input| files::check_distinct(input, &args.output))?;
    if let Some(source) = &args.source {
        inputs
            .filter(|it| !std::ptr::eq(*it, source))
            .try_for_each(|it| files::check_distinct(it, source))?;
    }
    let in_rules = |error| Failure::refused(&args.rules, error);
    let rules = Rules::parse(&String::from_utf8_lossy(&files::read(&args.rules, MAX_RULES)?))
        .map_err(in_rules)?;
    let guest = files::read(&args.input, wzc_compiler::MAX_INPUT)?;
    wzc_bindgen::exported_functions(&guest)
        .map_err(|error| Failure::refused(&args.input, error))?;
    let read_original = |path: &PathBuf| {
        SharedLibrary::parse(&files::read(path, MAX_LIBRARY)?)
            .map_err(|error| Failure::refused(path, error))
    };
    let original = args.original.as_ref().map(read_original).transpose()?;

    let scratch =
        tempfile::tempdir().map_err(|error| Failure::io("create", &std::env::temp_dir(), error))?;
    let build = ShimBuild { args: &args, folder: scratch.path() };
    let declarations =
        build.declarations(&rules.declarations(&rules.functions_of(&guest).map_err(in_rules)?))?;
    let shim = shim::shim(&rules, &guest, &declarations).map_err(in_rules)?;
    if let Some(path) = &args.source {
        files::write(path, shim.source.as_bytes())?;
    }
    build.compile_guest(&guest)?;
    files::write(&args.output, &build.link(&shim, original.as_ref())?)
}

struct ShimBuild<'a> {
    args: &'a Args,
    folder: &'a Path,
}

impl ShimBuild<'_> {
    fn write(&self, name: &str, bytes: &[u8]) -> Outcome<PathBuf> {
        let path = self.folder.join(name);
        files::write(&path, bytes).map(|()| path)
    }

    /// Runs the host's compiler, and returns the file that it has written.
    fn compile(&self, add_flags: impl FnOnce(&mut Command)) -> Outcome<Vec<u8>> {
        let program = PathBuf::from(
            std::env::var_os("CC").filter(|it| !it.is_empty()).unwrap_or("cc".into()),
        );
        let (mut command, output) = (Command::new(&program), self.folder.join("output"));
        // A header may lie beside the rules.
        command.arg("-iquote").arg(self.args.rules.with_file_name("."));
        add_flags(command.arg("-o").arg(&output));
        match command.status().map_err(|error| Failure::io("run", &program, error))?.success() {
            true => files::read(&output, MAX_LIBRARY),
            false => Err(Failure::silent(REFUSED)),
        }
    }

    /// An executable with the debug information of `text`.
    fn declarations(&self, text: &str) -> Outcome<Vec<u8>> {
        let source = self.write(&format!("{INTERFACE_UNIT}.c"), text.as_bytes())?;
        let flags = "-w -g -gz=none -fno-lto -fno-sanitize=all -static -nostdlib -Wl,-e0,--unresolved-symbols=ignore-all";
        self.compile(|command| {
            _ = command.arg(source).args(&self.args.flags).args(flags.split(' '))
        })
    }

    /// Writes the verified guest as an object, and its header.
    fn compile_guest(&self, guest: &[u8]) -> Outcome {
        let input = &self.args.input;
        let mut options = wzc_compiler::Options::new(shim::MODULE);
        options.cpu = self.args.cpu.features();
        let compilation = compile::compile(input, guest, &options)?;
        compile::show_warnings(input, &compilation);
        let verified = compile::verify(input, &compilation.file)?;
        let object = write_relocatable(verified.module(), verified.text(), verified.data());
        self.write("guest.o", &object.map_err(|error| Failure::refused(input, error))?)?;
        let header = wzc_bindgen::header(verified.module());
        self.write(&format!("{}.wzc.h", shim::MODULE), header.as_bytes()).map(drop)
    }

    fn link(&self, shim: &shim::Shim, original: Option<&SharedLibrary>) -> Outcome<Vec<u8>> {
        let sdk = self.folder.join("sdk");
        crate::sdk::install_for_hosts(&sdk)?;
        let source = self.write("shim.c", shim.source.as_bytes())?;
        let versions =
            self.write("versions", version_script(&shim.functions, original).as_bytes())?;
        let own_name = self.args.output.file_name().unwrap_or_default();
        let name =
            original.and_then(|it| it.soname.as_ref()).map_or(own_name, |name| name.as_ref());
        self.compile(|command| {
            command
                .args("-std=gnu11 -O2 -g -fwrapv -Wall -Wextra -shared -fPIC -pthread".split(' '));
            command.arg(format!("-ffile-prefix-map={}=.", self.folder.display()));
            command.arg("-I").arg(sdk.join("include")).arg(source).arg(self.folder.join("guest.o"));
            command
                .arg(sdk.join("lib/libwzc.a"))
                .args(["-Xlinker", "-soname", "-Xlinker"])
                .arg(name);
            command.args(["-Xlinker", "--version-script", "-Xlinker"]).arg(versions);
            // The runtime's signal handler outlives a dlclose, so the code has to as well.
            command
                .args(["-Wl,-z,nodelete,-z,now,--gc-sections", "-ldl", "-lm"])
                .args(&self.args.flags);
        })
    }
}

/// Exports `functions` and nothing else. Every version of the original is there, even if empty, as
/// a program does not start without those that it names.
fn version_script(functions: &[String], original: Option<&SharedLibrary>) -> String {
    let versions = original.iter().flat_map(|it| it.versions.values());
    let mut groups: BTreeMap<_, String> =
        versions.map(|version| (&version[..], String::new())).collect();
    let mut unversioned = String::new();
    for function in functions {
        let group = original.and_then(|it| groups.get_mut(&it.versions.get(function)?[..]));
        *group.unwrap_or(&mut unversioned) += &format!(" {function};");
    }
    let global =
        |list: &str| if list.is_empty() { String::new() } else { format!("global:{list}") };
    if groups.is_empty() {
        return format!("{{ {} local: *; }};\n", global(&unversioned));
    }
    // A function that no version lists stays global, without one.
    let hidden = ["local: wzc_*; wzcm_*;"].into_iter().chain(std::iter::repeat(""));
    let nodes = groups.iter().zip(hidden);
    nodes
        .map(|((version, list), hidden)| format!("{version} {{ {} {hidden} }};\n", global(list)))
        .collect()
}
