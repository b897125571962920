//! Finds a compiler and a C library for wasm32-wasi, and knows their flags.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_command::failure::{Failure, Outcome};

use super::sysroot::Sysroot;
use super::{sources, zig_libc};
use crate::arguments::CommandLine;
use crate::language::SourceLanguage;
use crate::{process, zig};

const NOT_FOUND: &str = "\
no compiler for wasm32-wasi was found. Install one of these:
  zig       pip install ziglang   (needs no root, and gives C++ exceptions)
  wasi-sdk  unpack it at /opt/wasi-sdk, or set WASI_SDK_PATH
  clang     apt install clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32 \
libc++-19-dev-wasm32 libc++abi-19-dev-wasm32
or set WZC_TOOLCHAIN to the path of a clang or zig program";

/// The first with the `setjmp` helpers that `guest/wasm32/first/setjmp.c` defines.
const OLDEST_CLANG: u32 = 19;
/// The first that can write `try_table`.
const FIRST_CLANG_WITH_TRY_TABLE: u32 = 20;
const NEWEST_CLANG_TO_TRY: u32 = 30;

const TARGET: &str = "--target=wasm32-wasip1";
const COMPILE_DEFAULTS: &str = "-O2 -g -fdebug-macro -msimd128 -mbulk-memory -mnontrapping-fptoint \
    -msign-ext -mexception-handling -nostdlibinc -Wno-unused-command-line-argument \
    -D_WASI_EMULATED_GETPID -D_WASI_EMULATED_MMAN -D_WASI_EMULATED_PROCESS_CLOCKS \
    -D_WASI_EMULATED_SIGNAL";

#[derive(Hash)]
pub struct Toolchain {
    pub program: PathBuf,
    /// The folder of zig's sources and headers, if the program is zig.
    pub zig_library: Option<PathBuf>,
    /// Without one, the C and C++ libraries are zig's.
    pub sysroot: Option<Sysroot>,
    clang_version: u32,
    /// Tells the cached files of one release from another's.
    pub version: String,
}

/// Which of the headers that come with the compiler a source sees.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum StandardHeaders {
    None,
    /// wasi-libc's alone, as a module with real threads needs them.
    Plain,
    WithOurs,
}

impl Toolchain {
    pub fn find(arguments: &CommandLine) -> Outcome<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let chosen = variable("WZC_TOOLCHAIN").map(|program| ("WZC_TOOLCHAIN", program.into()));
        let sdk = variable("WASI_SDK_PATH").map(|sdk| Path::new(&sdk).join("bin/clang"));
        if let Some(root) = arguments.value_of("--sysroot").map(Path::new)
            && Sysroot::examine(root, target_of(arguments)).is_none()
        {
            let cause = "it has no C library for Wasm, such as lib/wasm32-wasip1/libc.a";
            return Err(Failure::usage(format_args!("--sysroot={}: {cause}", root.display())));
        }
        if let Some((name, program)) = chosen.or(sdk.map(|program| ("WASI_SDK_PATH", program))) {
            return Self::examine(&program, arguments).map_err(|cause| {
                Failure::usage(format_args!("{name} leads to {}, which {cause}", program.display()))
            });
        }
        let clangs =
            (OLDEST_CLANG..=NEWEST_CLANG_TO_TRY).rev().map(|n| format!("clang-{n}").into());
        let examine = |program: PathBuf| Self::examine(&program, arguments).ok();
        // C is built by the same one as C++, since their objects are linked together.
        match examine("/opt/wasi-sdk/bin/clang".into()) {
            Some(sdk) if sdk.can_throw() => Some(sdk),
            sdk => zig::candidates().find_map(examine).or(sdk),
        }
        .or_else(|| clangs.chain(["clang".into()]).find_map(examine))
        .ok_or_else(|| Failure::usage(NOT_FOUND))
    }

    fn examine(program: &Path, arguments: &CommandLine) -> Result<Self, String> {
        let is_zig = zig::is_zig(program);
        let ask = |question: &[&str]| {
            process::probe(Command::new(program).args(is_zig.then_some("clang")).args(question))
        };
        let mut version = ask(&["--version"]).ok_or("cannot be run")?;
        let clang_version = version
            .split_once("clang version ")
            .and_then(|(_, number)| number.split('.').next()?.parse().ok())
            .ok_or("is neither clang nor zig")?;
        if clang_version < OLDEST_CLANG {
            return Err(format!("is older than clang {OLDEST_CLANG}"));
        }
        let examine = |root: &Path| Sysroot::examine(root, target_of(arguments));
        let mut sysroot = arguments.value_of("--sysroot").and_then(|root| examine(root.as_ref()));
        let mut zig_library = None;
        if is_zig {
            version.extend(process::probe(Command::new(program).arg("version")));
            zig_library = Some(zig::library_folder(program).map_err(|_| "has no library")?);
        } else if sysroot.is_none() {
            let its_own = |target| {
                let libc = ask(&[target, "-print-file-name=libc.a"])?;
                examine(Path::new(&libc).ancestors().nth(3)?)
            };
            let found = [TARGET, "--target=wasm32-wasi"].into_iter().find_map(its_own);
            let missing = "has no C library for Wasm: install wasi-libc, or pass --sysroot";
            sysroot = Some(found.or_else(|| examine("/usr".as_ref())).ok_or(missing)?);
        }
        Ok(Self { program: program.into(), zig_library, sysroot, clang_version, version })
    }

    pub fn can_throw(&self) -> bool {
        self.sysroot.as_ref().is_none_or(|sysroot| sysroot.can_throw)
    }

    /// The driver, with no flag but the target.
    pub fn driver(&self) -> Command {
        let mut command = match &self.zig_library {
            Some(library) => zig::clang(&self.program, library),
            None => Command::new(&self.program),
        };
        command.arg(TARGET);
        command
    }

    /// What LLVM needs to know wherever it makes code, each as the value of `-mllvm`.
    pub fn code_options(&self) -> impl Iterator<Item = &'static str> {
        let has_try_table = self.clang_version >= FIRST_CLANG_WITH_TRY_TABLE;
        // Without the second, a vector loop stores the channels of pixels one byte at a time.
        ["-wasm-enable-sjlj", "-enable-interleaved-mem-accesses"]
            .into_iter()
            .chain(has_try_table.then_some("-wasm-use-legacy-eh=false"))
    }

    /// A command that compiles. Flags that are added to it override the defaults.
    pub fn compiler(&self, language: SourceLanguage, headers: StandardHeaders) -> Outcome<Command> {
        let mut command = self.driver();
        command.arg("--start-no-unused-arguments").args(COMPILE_DEFAULTS.split(' '));
        command.args(self.code_options().flat_map(|option| ["-mllvm", option]));
        command.args(match language {
            SourceLanguage::C => &["-fno-eliminate-unused-debug-types"][..],
            SourceLanguage::Cxx if self.can_throw() => &["--driver-mode=g++", "-fwasm-exceptions"],
            SourceLanguage::Cxx => &["--driver-mode=g++", "-fno-exceptions"],
        });
        if headers != StandardHeaders::None {
            command.args(self.header_flags(language, headers == StandardHeaders::WithOurs)?);
        }
        command.arg("--end-no-unused-arguments");
        Ok(command)
    }

    fn header_flags(&self, language: SourceLanguage, has_ours: bool) -> Outcome<Vec<OsString>> {
        let is_cxx = language == SourceLanguage::Cxx;
        let mut flags = Vec::new();
        let ours = has_ours.then(sources::folder).transpose()?.map(|it| it.join("wasm32"));
        let (c, cxx) = match (&self.sysroot, &self.zig_library) {
            (Some(sysroot), _) => {
                let settings = ours.iter().map(|ours| ours.join("cxx"));
                (sysroot.c_headers.clone(), settings.chain(sysroot.cxx_headers.clone()).collect())
            }
            (None, library) => {
                if is_cxx {
                    flags = zig_libc::cxx_settings(self)?;
                }
                let inside = |paths: [&str; 2]| -> Vec<_> {
                    library.iter().flat_map(|library| paths.map(|it| library.join(it))).collect()
                };
                (inside(zig_libc::C_HEADERS), inside(zig_libc::CXX_HEADERS))
            }
        };
        // The order is the C++ library's, the compiler's, ours and the C library's.
        for folder in cxx.into_iter().filter(|_| is_cxx) {
            flags.extend(["-stdlib++-isystem".into(), folder.into()]);
        }
        if has_ours {
            // By its name alone, so that it is a system header, which -MMD does not list.
            flags.extend(["-imacros".into(), "__wzc_prefetch.h".into()]);
        }
        for folder in ours.map(|ours| ours.join("include")).into_iter().chain(c) {
            flags.extend(["-idirafter".into(), folder.into()]);
        }
        Ok(flags)
    }
}

/// The target that the command line names.
pub fn target_of(arguments: &CommandLine) -> Option<&str> {
    arguments.value_of("--target").or(arguments.value_of("-target"))?.to_str()
}
