//! `wzc cc` and `wzc c++`: compilers to wasm32-wasi, with the defaults that a sandbox wants.
//!
//! A command that links is split into one compilation for each source and then the link, because
//! what to export, and whether the result is a program or a library, depends on the objects.

mod arguments;
mod cache;
mod dependencies;
mod exceptions;
mod interface;
mod link;
mod objects;
mod process;
mod toolchain;

use std::ffi::OsString;

use crate::failure::Outcome;
use arguments::Arguments;
use toolchain::Toolchain;

const HELP: &str = "\
Takes clang's arguments, and also:
      --export-header=FILE  Export the functions that this header declares (may be repeated)

Without `main`, the result is a library. If no export is named, it exports every function of its
own that is not static. It always exports malloc and free.

The compiler is $WZC_TOOLCHAIN (a clang or zig program), or else wasi-sdk, zig or clang, whichever
is found first.";

#[derive(clap::Args)]
#[command(after_help = HELP)]
pub struct Args {
    /// Sources, objects and compiler flags
    #[arg(
        value_name = "ARG",
        required = true,
        allow_hyphen_values = true,
        trailing_var_arg = true
    )]
    arguments: Vec<OsString>,
}

/// Which of the two drivers was asked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

pub fn run(args: Args, language: Language) -> Outcome {
    let arguments = Arguments::parse(args.arguments)?;
    let toolchain = Toolchain::find()?;
    if arguments.links() {
        link::build(&toolchain, language, &arguments)
    } else {
        let run = |words| process::run(toolchain.compiler(language)?.args(words));
        arguments.compilations()?.into_iter().try_for_each(run)
    }
}
