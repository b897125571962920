//! `wzc cc` and `wzc c++`: compilers of guests, with the defaults that a sandbox wants.
//!
//! A command that links is split into one compilation for each source and then the link, because
//! what to export, and whether the result is a program or a library, depends on the objects.
//! `build` decides that for both kinds of guest, and `wasm` and `x86` have what differs.

mod arguments;
mod build;
mod cache;
mod declarations;
mod dependencies;
mod environment;
mod guest;
mod helpers;
mod interface;
mod language;
mod launcher;
mod libraries;
mod link_line;
mod linking;
mod objects;
mod process;
mod shared_archive;
mod tools;
mod wasm;
mod x86;
mod zig;

use std::ffi::OsString;

use wzc_command::failure::Outcome;

use arguments::CommandLine;

pub use declarations::{Declarations, declarations};
pub use environment::variables;
pub use guest::GuestKind;
pub use language::SourceLanguage;
pub use launcher::remove_launcher;
pub use tools::{list_symbols, run_linker};

/// Reads an object or an archive as a link of an x86-64 guest does first. It is for the fuzzer.
#[doc(hidden)]
pub fn read_x86_input(path: &std::path::Path) -> Outcome {
    objects::Definitions::default().add(GuestKind::X86_64, path, true)
}

/// Does what a compiler of `language` would do for these arguments.
pub fn run(words: Vec<OsString>, language: SourceLanguage) -> Outcome {
    let mut arguments = CommandLine::parse(words)?;
    let tools = tools::find(&mut arguments)?;
    build::run(&*tools, arguments, language)
}
