//! Writes the C header and the typed bindings of a wzc module.
//!
//! [`header`] gives the plain header of a compiled module. [`bindings`] reads a Wasm file
//! (`module`) and its debug information (`dwarf`) into a C interface (`model`), and writes that in
//! the host's language (`emit`).

#![forbid(unsafe_code)]

mod dwarf;
mod emit;
mod header;
mod model;
mod module;

use std::fmt;

pub use header::header;
use model::Machine;

/// The file stem of a translation unit that includes just the library's public headers. If a
/// module has one, the typed bindings take their types and macros from it.
pub const INTERFACE_UNIT: &str = "wzc-interface";

/// What the bindings are written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// C99.
    C,
    /// C++17, with taint.
    Cxx,
    /// The same API as [`Self::Cxx`], over the library's native build. It isolates nothing.
    NativeCxx,
    /// Rust, over the crate `wzc-typed`.
    Rust,
}

/// The typed bindings of a module.
#[derive(Debug)]
#[non_exhaustive]
pub struct Bindings {
    /// The text of the file.
    pub source: String,
    /// What could not be typed, and why.
    pub warnings: Vec<String>,
}

/// Why there are no bindings.
#[derive(Debug)]
pub struct Error(String);

/// The typed bindings of the Wasm file `wasm`, for when it is compiled as the module `name`.
pub fn bindings(wasm: &[u8], name: &str, language: Language) -> Result<Bindings, Error> {
    wzc_abi::names::check_module_name(name).map_err(|error| Error(error.to_string()))?;
    let module = module::Module::parse(wasm)?;
    let machine = if language == Language::NativeCxx { Machine::Native } else { Machine::Guest };
    let mut warnings = Vec::new();
    let interface = dwarf::read(&module, machine, &mut warnings)?;
    let source = match language {
        Language::C => emit::c::write(name, &interface, &module),
        Language::Cxx | Language::NativeCxx => emit::cxx::write(name, &interface),
        Language::Rust => emit::rust::write(name, &interface),
    };
    Ok(Bindings { source, warnings })
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Error {}

impl From<wasmparser::BinaryReaderError> for Error {
    fn from(error: wasmparser::BinaryReaderError) -> Self {
        Self(error.to_string())
    }
}

impl From<gimli::Error> for Error {
    fn from(error: gimli::Error) -> Self {
        Self(format!("the debug information is malformed: {error}"))
    }
}
