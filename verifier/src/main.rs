//! `wzc-verify`: `wzc verify` as a program of its own, with no compiler in it.

use clap::Parser;
use std::process::ExitCode;
use wzc_verifier::cli;

#[derive(Parser)]
#[command(name = "wzc-verify", version)]
struct Command {
    #[command(flatten)]
    args: cli::Args,
}

fn main() -> ExitCode {
    cli::run(&Command::parse().args).into()
}
