//! The `wzc` command. Each subcommand is one module, with an `Args` type and a `run` function.

mod bindgen;
mod cc;
mod compile;
mod completions;
mod env;
mod header;
mod inspect;
mod object;
mod pipeline;
mod run;
mod sdk;
mod shim;
mod symbolize;
mod verify;
mod wast;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use wzc_cc::SourceLanguage;
use wzc_command::failure::Outcome;

/// Use an untrusted native library safely, at the cost of a plain function call.
#[derive(Parser)]
#[command(name = "wzc", version)]
struct Cli {
    #[command(subcommand)]
    command: WzcCommand,
}

#[derive(Subcommand)]
enum WzcCommand {
    Compile(compile::Args),
    Verify(verify::Args),
    Header(header::Args),
    Inspect(inspect::Args),
    Object(object::Args),
    Run(run::Args),
    Symbolize(symbolize::Args),
    Wast(wast::Args),
    Sdk(sdk::Args),
    /// Compile C to a guest: Wasm, or x86-64
    Cc(cc::Args),
    /// Compile C++ to a guest: Wasm, or x86-64
    #[command(name = "c++")]
    Cxx(cc::Args),
    Env(env::Args),
    #[command(hide = true, disable_help_flag = true)]
    Tool(env::ToolArgs),
    Bindgen(bindgen::Args),
    Shim(shim::Args),
    Completions(completions::Args),
}

impl WzcCommand {
    fn run(self) -> Outcome {
        match self {
            Self::Compile(args) => compile::run(args),
            Self::Verify(args) => verify::run(args),
            Self::Header(args) => header::run(args),
            Self::Inspect(args) => inspect::run(args),
            Self::Object(args) => object::run(args),
            Self::Run(args) => run::run(args),
            Self::Symbolize(args) => symbolize::run(args),
            Self::Wast(args) => wast::run(args),
            Self::Sdk(args) => sdk::run(args),
            Self::Cc(args) => cc::run(args, SourceLanguage::C),
            Self::Cxx(args) => cc::run(args, SourceLanguage::Cxx),
            Self::Env(args) => env::run(args),
            Self::Tool(args) => env::run_tool(args),
            Self::Bindgen(args) => bindgen::run(args),
            Self::Shim(args) => shim::run(args),
            Self::Completions(args) => completions::run(args, Cli::command()),
        }
    }
}

#[global_allocator]
static ALLOCATOR: wzc_exhaustion::Allocator = wzc_exhaustion::Allocator;

fn main() -> ExitCode {
    wzc_exhaustion::prepare();
    // With these lists of small blocks, glibc spends much of a compilation merging them again.
    // SAFETY: no other thread is allocating.
    unsafe { libc::mallopt(libc::M_MXFAST, 0) };
    match Cli::parse().command.run() {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}
