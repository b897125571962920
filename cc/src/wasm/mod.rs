//! Guests for wasm32-wasi.

mod additions;
mod link;
mod sources;
mod sysroot;
mod toolchain;
mod zig_cxx;
mod zig_libc;

use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_command::failure::Outcome;

use crate::arguments::CommandLine;
use crate::build::{GuestTools, LinkPlan};
use crate::guest::GuestKind;
use crate::language::SourceLanguage;
use crate::process;
use toolchain::{StandardHeaders, Toolchain};

pub struct WasmTools {
    toolchain: Toolchain,
    headers: StandardHeaders,
}

impl WasmTools {
    /// Also takes from `arguments` what does not suit this kind of guest.
    pub fn find(arguments: &mut CommandLine) -> Outcome<Self> {
        let has_threads = link::has_threads(arguments);
        // It would ask for a shared memory, which the C library is not built for.
        for flag in
            arguments.compile_flags.iter_mut().filter(|it| *it == "-pthread" && !has_threads)
        {
            *flag = "-D_REENTRANT".into();
        }
        let headers = match (arguments.has_flag("-nostdinc -nostdlibinc"), has_threads) {
            (true, _) => StandardHeaders::None,
            (false, true) => StandardHeaders::Plain,
            (false, false) => StandardHeaders::WithOurs,
        };
        Ok(Self { toolchain: Toolchain::find(arguments)?, headers })
    }
}

impl GuestTools for WasmTools {
    fn kind(&self) -> GuestKind {
        GuestKind::Wasm32
    }

    fn program(&self) -> &Path {
        &self.toolchain.program
    }

    fn compiler(&self, language: SourceLanguage) -> Outcome<Command> {
        self.toolchain.compiler(language, self.headers)
    }

    fn compile(&self, mut commands: Vec<Command>) -> Outcome {
        if self.toolchain.can_throw() {
            return process::run_all(commands);
        }
        for command in commands.iter_mut().filter(|_| io::stderr().is_terminal()) {
            command.arg("-fcolor-diagnostics");
        }
        process::run_all_with(commands, &|command| {
            link::report(&self.toolchain, &process::capture_errors(command)?)
        })
    }

    fn bare_linker(&self, words: &[OsString]) -> Command {
        link::bare_linker(&self.toolchain, words)
    }

    fn library_folders(&self) -> Outcome<Vec<PathBuf>> {
        Ok(self.toolchain.sysroot.iter().flat_map(|it| it.folders.clone()).collect())
    }

    fn build_libc(&self) -> Outcome {
        if self.toolchain.zig_library.is_some() {
            zig_libc::archives(&self.toolchain)?;
        }
        additions::folder(&self.toolchain).map(drop)
    }

    fn can_throw(&self) -> bool {
        self.toolchain.can_throw()
    }

    fn link(&self, plan: LinkPlan) -> Outcome {
        link::link(&self.toolchain, plan)
    }
}
