//! `wzc cc` and `wzc c++`: compilers of guests.

use std::ffi::OsString;

use wzc_cc::SourceLanguage;
use wzc_command::failure::Outcome;

const HELP: &str = "\
Takes clang's arguments, and also:
      --guest KIND          wasm32 or x86-64 [default: $WZC_GUEST, or else wasm32]
      --export-header=FILE  Export what this header declares (may be repeated)
      --export-macro=PROTOTYPE
                            Export a macro as this function: 'int twice(int n)' (may be repeated)

Without `main`, the result is a library. If no export is named, it exports every function of its
own that is not static. It always exports malloc and free.

For Wasm, the compiler is $WZC_TOOLCHAIN (a clang or zig program), or else wasi-sdk, zig or clang,
whichever is found first. An x86-64 guest needs zig, and can also take ordinary objects and static
archives, such as the system's: -lz --export-header=/usr/include/zlib.h";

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

pub fn run(args: Args, language: SourceLanguage) -> Outcome {
    wzc_cc::run(args.arguments, language)
}
