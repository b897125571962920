//! Builds a sandboxed library and its Rust bindings from a build script.
//!
//! In `build.rs`:
//!
//! ```no_run
//! wzc_build::Library::new("zlib").sources(["adler32.c", "inflate.c"]).header("zlib.h").build()?;
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! The crate then includes `$OUT_DIR/zlib.rs` as a module, and starts with
//! `zlib::Sandbox::new(&zlib::module()?)`. `examples/typed/rust` is a whole program, which the tests run.
//!
//! It runs the program `$WZC`, or else `wzc`, so no compiler becomes a dependency of the crate.

#![forbid(unsafe_code)]

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// What to build a library from.
#[derive(Clone, Debug)]
#[must_use]
pub struct Library {
    name: String,
    sources: Vec<PathBuf>,
    headers: Vec<PathBuf>,
    macros: Vec<String>,
    archives: Vec<PathBuf>,
    flags: Vec<OsString>,
    guest: Option<String>,
    cpu: Option<String>,
    wasm: Option<PathBuf>,
}

impl Library {
    /// A library whose bindings will be `$OUT_DIR/NAME.rs`.
    pub fn new(name: impl Into<String>) -> Self {
        let (sources, headers, macros, archives, flags, guest, cpu, wasm) = Default::default();
        Self { name: name.into(), sources, headers, macros, archives, flags, guest, cpu, wasm }
    }

    /// Adds C or C++ files.
    pub fn sources(mut self, sources: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.sources.extend(sources.into_iter().map(Into::into));
        self
    }

    /// Adds static libraries to link, after the sources. [`Self::header`] says what to export.
    pub fn archives(mut self, archives: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.archives.extend(archives.into_iter().map(Into::into));
        self
    }

    /// Chooses the kind of guest, `wasm32` or `x86-64`, as `wzc cc --guest` does.
    pub fn guest(mut self, guest: impl Into<String>) -> Self {
        self.guest = Some(guest.into());
        self
    }

    /// Chooses the CPU that the code needs, as `wzc compile --cpu` does.
    pub fn cpu(mut self, cpu: impl Into<String>) -> Self {
        self.cpu = Some(cpu.into());
        self
    }

    /// Exports the functions that a header declares. It is a file, or a name on the include path.
    pub fn header(mut self, header: impl Into<PathBuf>) -> Self {
        self.headers.push(header.into());
        self
    }

    /// Exports a macro of those headers as the function that this declares: `int twice(int n)`.
    pub fn export_macro(mut self, prototype: impl Into<String>) -> Self {
        self.macros.push(prototype.into());
        self
    }

    /// Adds arguments for `wzc cc`, such as `-I` and `-D`.
    pub fn flags(mut self, flags: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.flags.extend(flags.into_iter().map(Into::into));
        self
    }

    /// Takes a Wasm file, or an x86-64 guest from `wzc cc`, in place of sources.
    pub fn wasm(mut self, wasm: impl Into<PathBuf>) -> Self {
        self.wasm = Some(wasm.into());
        self
    }

    /// Compiles the library and writes its bindings, with a function `module()` that verifies and
    /// loads a copy of it that is embedded in the program.
    pub fn build(&self) -> io::Result<()> {
        let out = env::var_os("OUT_DIR").map(PathBuf::from);
        let out =
            out.ok_or_else(|| io::Error::other("OUT_DIR is not set: call this from build.rs"))?;
        let stem = out.join(&self.name);
        let wasm = match (&self.wasm, self.sources.is_empty() && self.archives.is_empty()) {
            (Some(wasm), true) => wasm.clone(),
            (None, false) if self.sources.is_empty() && self.headers.is_empty() => {
                return Err(io::Error::other("archives need a header that says what to export"));
            }
            (None, false) => self.compile_sources(&stem)?,
            _ => {
                return Err(io::Error::other(
                    "a library needs either sources and archives, or a Wasm file",
                ));
            }
        };
        self.wasm.iter().chain(&self.archives).for_each(|input| watch(input));
        for variable in ["WZC", "WZC_GUEST", "WZC_TOOLCHAIN", "WASI_SDK_PATH"] {
            println!("cargo::rerun-if-env-changed={variable}");
        }

        let name = &self.name;
        let mut compile = wzc("compile");
        compile.args(self.cpu.iter().map(|cpu| format!("--cpu={cpu}")));
        run(compile.arg(&wasm).args(["--name", name, "-o"]).arg(stem.with_extension("so")))?;
        let bindings = run(wzc("bindgen").arg(&wasm).args(["--name", name, "--lang", "rust"]))?;
        let loader = format!(
            "
/// Verifies and loads the library. Keep the result, as any number of sandboxes can share it.
#[allow(dead_code)]
pub fn module() -> ::wzc_typed::Result<::wzc_typed::runtime::Module> {{
    ::wzc_typed::runtime::Module::from_bytes(include_bytes!(\"{name}.so\"))
}}
"
        );
        fs::write(stem.with_extension("rs"), bindings + &loader)
    }

    fn compile_sources(&self, stem: &Path) -> io::Result<PathBuf> {
        let driver = |is_c| {
            let mut command = wzc(if is_c { "cc" } else { "c++" });
            command.args(self.guest.iter().flat_map(|guest| ["--guest", guest]));
            command
        };
        let is_c = |source: &PathBuf| source.extension().is_some_and(|extension| extension == "c");
        let mut link = driver(self.sources.iter().all(is_c));
        for (index, source) in self.sources.iter().enumerate() {
            let [object, list] =
                ["o", "d"].map(|end| stem.with_extension(format!("{index}.{end}")));
            let mut compile = driver(is_c(source));
            compile.args(&self.flags).args(["-MD", "-MF"]).arg(&list);
            run(compile.arg("-c").arg(source).arg("-o").arg(&object))?;
            watch_dependencies(&fs::read_to_string(list)?);
            link.arg(object);
        }
        link.args(&self.archives);
        for header in &self.headers {
            link.arg("--export-header").arg(header);
        }
        link.args(self.macros.iter().map(|prototype| format!("--export-macro={prototype}")));
        let [wasm, list] = ["guest", "d"].map(|end| stem.with_extension(end));
        link.args(&self.flags).args(["-shared", "-MD", "-MF"]).arg(&list);
        run(link.arg("-o").arg(&wasm))?;
        watch_dependencies(&fs::read_to_string(list)?);
        Ok(wasm)
    }
}

fn wzc(subcommand: &str) -> Command {
    let mut command = Command::new(env::var_os("WZC").unwrap_or("wzc".into()));
    command.arg(subcommand);
    command
}

/// Returns the standard output, and passes on the warnings.
fn run(command: &mut Command) -> io::Result<String> {
    let output = command.output().map_err(|error| {
        let program = command.get_program().display();
        io::Error::new(error.kind(), format!("cannot run {program} (set WZC to its path): {error}"))
    })?;
    let messages = String::from_utf8_lossy(&output.stderr);
    messages.lines().for_each(|line| println!("cargo::warning={line}"));
    if !output.status.success() {
        return Err(io::Error::other(format!("{command:?} failed")));
    }
    String::from_utf8(output.stdout).map_err(io::Error::other)
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

/// Watches the files of a rule in make's syntax.
fn watch_dependencies(rule: &str) {
    let files = rule.split_once(": ").map_or("", |(_, files)| files);
    let files = files.replace("\\\n", " ").replace("\\ ", "\0");
    let paths = files.split_whitespace().map(|file| PathBuf::from(file.replace('\0', " ")));
    paths.filter(|path| path.exists()).for_each(|path| watch(&path));
}
