//! `wzc bindgen`: typed bindings from a module's debug information.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use wzc_bindgen::{Bindings, Hints, Language, SharedLibrary};
use wzc_cc::{Declarations, GuestKind};
use wzc_command::failure::{Failure, Outcome};
use wzc_command::{console, files};

use crate::compile::{default_name, module_name};

/// Write bindings with the library's own types, from its debug information
#[derive(clap::Args)]
pub struct Args {
    /// A guest of either kind from `wzc cc`, or a module built with -g -fdebug-macro
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The host's language
    #[arg(long)]
    lang: Lang,
    /// The name that `wzc compile` gives the module [default: IN's stem, made a C identifier]
    #[arg(long, value_parser = module_name)]
    name: Option<String>,
    /// The file to write [default: standard output]
    #[arg(short, long, value_name = "OUT")]
    output: Option<PathBuf>,
    /// Give the same C++ API over the library's native build, with NO isolation
    #[arg(long)]
    native: bool,
    /// The two exports to use as malloc and free
    #[arg(long, value_name = "MALLOC,FREE", value_parser = two_names, conflicts_with = "process")]
    allocator: Option<[String; 2]>,
    #[command(flatten)]
    headers: HeaderArgs,
    #[command(flatten)]
    process: ProcessArgs,
}

#[derive(clap::Args)]
struct HeaderArgs {
    /// Take the types from this header, and not from debug information (may be repeated)
    #[arg(long = "header", value_name = "FILE")]
    headers: Vec<PathBuf>,
    /// For the compiler that reads the headers, such as -I and -D; -xc++ if they are C++
    #[arg(last = true, value_name = "FLAG", requires = "headers")]
    flags: Vec<OsString>,
}

impl HeaderArgs {
    /// What they declare of the functions `defined` in `input`.
    fn read(
        self,
        kind: GuestKind,
        defined: &BTreeSet<String>,
        input: &Path,
        output: Option<&Path>,
    ) -> Outcome<Declarations> {
        if let Some(output) = output {
            self.headers.iter().try_for_each(|header| files::check_distinct(header, output))?;
        }
        wzc_cc::declarations(kind, &self.headers, self.flags, defined, output.unwrap_or(input))
    }
}

fn two_names(text: &str) -> Result<[String; 2], &'static str> {
    let (first, second) = text.split_once(',').ok_or("expected two names and a comma")?;
    Ok([first.into(), second.into()])
}

#[derive(clap::Args)]
#[command(next_help_heading = "Process sandbox")]
struct ProcessArgs {
    /// IN is an ordinary shared library, to be run in a process of its own
    #[arg(long, requires = "headers")]
    process: bool,
    /// Where the host will find the library: a path, which may start with $ORIGIN, or a name to
    /// look for [default: where it is now]
    #[arg(long, value_name = "PATH", requires = "process", conflicts_with = "native")]
    load_as: Option<PathBuf>,
}

const MAX_SHARED_LIBRARY: usize = 4 << 30;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Lang {
    C,
    #[value(name = "c++")]
    Cxx,
    Rust,
}

pub fn run(args: Args) -> Outcome {
    let Args { input, lang, name, output, native, allocator, headers, process } = args;
    let language = match (lang, native) {
        (Lang::C, false) => Language::C,
        (Lang::Cxx, false) => Language::Cxx,
        (Lang::Cxx, true) => Language::NativeCxx,
        (Lang::Rust, false) => Language::Rust,
        _ => return Err(Failure::usage("--native needs --lang c++")),
    };
    let name = name.unwrap_or_else(|| match process.process {
        true => library_name(&input),
        false => default_name(&input),
    });
    let bindings = if !process.process {
        let guest = files::read(&input, wzc_compiler::MAX_INPUT)?;
        let refused = |error| Failure::refused(&input, error);
        let mut types = None;
        if !headers.headers.is_empty() {
            let exports = wzc_bindgen::exported_functions(&guest).map_err(refused)?;
            types =
                Some(headers.read(GuestKind::Wasm32, &exports, &input, output.as_deref())?.file);
        }
        let allocator = allocator.as_ref().map(|names| names.each_ref().map(String::as_str));
        let hints = Hints { allocator, types: types.as_deref() };
        wzc_bindgen::bindings_with(&guest, &name, language, hints).map_err(refused)?
    } else if matches!(lang, Lang::Cxx) {
        bind_shared_library(&input, &name, native, headers, process.load_as, output.as_deref())?
    } else {
        return Err(Failure::usage("--process needs --lang c++"));
    };
    for warning in &bindings.warnings {
        console::warn(format_args!("warning: {}: {warning}", input.display()));
    }
    match output {
        Some(output) => {
            files::check_distinct(&input, &output)?;
            files::write(&output, bindings.source.as_bytes())
        }
        None => console::print(bindings.source),
    }
}

/// `foo` for `libfoo.so.1`.
fn library_name(path: &Path) -> String {
    let stem = path.file_prefix().unwrap_or_default().to_string_lossy();
    default_name(stem.strip_prefix("lib").filter(|rest| !rest.is_empty()).unwrap_or(&stem).as_ref())
}

fn bind_shared_library(
    input: &Path,
    name: &str,
    native: bool,
    headers: HeaderArgs,
    load_as: Option<PathBuf>,
    output: Option<&Path>,
) -> Outcome<Bindings> {
    let refused = |error| Failure::refused(input, error);
    let library =
        SharedLibrary::parse(&files::read(input, MAX_SHARED_LIBRARY)?).map_err(refused)?;
    let declared = headers.read(GuestKind::X86_64, &library.functions, input, output)?;
    let path = load_as.map_or_else(|| installed_path(input, &library), Ok)?;
    let path = (!native).then_some(path.as_os_str().as_bytes());
    wzc_bindgen::shared_library_bindings(&declared.file, &declared.functions, name, path)
        .map_err(refused)
}

/// `libz.so.1` for `libz.so`, which only a system for development has.
fn installed_path(input: &Path, library: &SharedLibrary) -> Outcome<PathBuf> {
    let path = std::path::absolute(input).map_err(|error| Failure::io("read", input, error))?;
    let is_same = |other: &PathBuf| other.canonicalize().ok() == path.canonicalize().ok();
    let soname = library.soname.as_ref().filter(|name| !name.contains('/'));
    Ok(soname.map(|name| path.with_file_name(name)).filter(is_same).unwrap_or(path.clone()))
}
