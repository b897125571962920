//! Writes the C header and the typed bindings of a wzc module.
//!
//! [`header`] gives the plain header of a compiled module. [`bindings`] reads a guest of either
//! kind (`module`) and its debug information (`dwarf`) into a C interface (`model`), and writes that
//! in the host's language (`emit`). [`boundary`] gives the types for an x86-64 guest's manifest.
//! [`shared_library_bindings`] are for an ordinary library in a process sandbox.

#![forbid(unsafe_code)]

mod adapter;
mod boundary;
mod dwarf;
mod elf;
mod emit;
mod error;
mod header;
pub mod helper;
mod model;
mod module;
mod shared_library;
pub mod shim;
mod wrapper;

use std::collections::BTreeSet;

pub use boundary::{Adapters, Boundary, boundary, wasm_adapters};
pub use dwarf::{INTERFACE_UNIT, PARAMETERS_PREFIX, PROTOTYPE_PREFIX, is_system_header};
pub use error::Error;
pub use header::header;
use model::DataModel;
pub use shared_library::SharedLibrary;
pub use wrapper::{LEFT_OUT_PREFIX, OWNED_RESULT, TRANSPARENT_PREFIX, WrapperKind, WrapperName};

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

/// The typed bindings of `guest`, for when it is compiled as the module `name`. It is a Wasm file,
/// or what `wzc cc --guest x86-64` links.
pub fn bindings(guest: &[u8], name: &str, language: Language) -> Result<Bindings, Error> {
    bindings_with(guest, name, language, Hints::default())
}

/// What a guest that `wzc cc` did not build may not say of itself.
#[derive(Clone, Copy, Default)]
pub struct Hints<'a> {
    /// The exports to use as `malloc` and `free`.
    pub allocator: Option<[&'a str; 2]>,
    /// A Wasm file whose debug information is to be read in place of the guest's.
    pub types: Option<&'a [u8]>,
}

/// The names of the functions that `guest` exports.
pub fn exported_functions(guest: &[u8]) -> Result<BTreeSet<String>, Error> {
    Ok(module::GuestFile::parse(guest)?.exports.into_iter().map(|export| export.name).collect())
}

/// As [`bindings`].
pub fn bindings_with(
    guest: &[u8],
    name: &str,
    language: Language,
    hints: Hints,
) -> Result<Bindings, Error> {
    wzc_abi::names::check_module_name(name).map_err(|error| Error(error.to_string()))?;
    let mut module = module::GuestFile::parse(guest)?;
    if let Some(types) = hints.types {
        if module.machine != DataModel::Wasm32 {
            return Err(Error("an x86-64 guest has its types already, from `wzc cc`".into()));
        }
        module.sections = module::GuestFile::parse(types)?.sections;
        module.exports.iter_mut().for_each(|export| export.address = None);
    }
    let machine = if language == Language::NativeCxx { DataModel::Native } else { module.machine };
    let mut warnings = Vec::new();
    let allocator = hints.allocator.unwrap_or(model::C_ALLOCATOR);
    let interface = dwarf::read(&module, machine, allocator, &mut warnings)?;
    if hints.allocator.is_some() && !interface.has_heap() {
        let [malloc, free] = allocator;
        let types = format!("{malloc:?} as (i32) -> (i32) and {free:?} as (i32) -> ()");
        return Err(Error(format!("for that allocator, it must export {types}")));
    }
    let source = match language {
        Language::C => emit::c::write(name, &interface, &module),
        Language::Cxx | Language::NativeCxx => emit::cxx::write(name, &interface, None),
        Language::Rust => emit::rust::write(name, &interface),
    };
    Ok(Bindings { source, warnings })
}

/// The C++ bindings of a shared library's `functions`, whose types are in the debug information of
/// `elf`. A process sandbox loads the library from `path`. With none, the host links it natively.
pub fn shared_library_bindings(
    elf: &[u8],
    functions: &[String],
    name: &str,
    path: Option<&[u8]>,
) -> Result<Bindings, Error> {
    wzc_abi::names::check_module_name(name).map_err(|error| Error(error.to_string()))?;
    let machine = if path.is_some() { DataModel::Process } else { DataModel::Native };
    let mut symbols = [functions, &["free".into(), "malloc".into()]].concat();
    symbols.sort();
    symbols.dedup();
    let interface = dwarf::read_symbols(&elf::ElfFile::parse(elf)?, machine, &symbols)?;
    let left_out = interface.left_out.iter().filter(|(name, _)| symbols.contains(name));
    let warnings = left_out.map(|(name, why)| format!("{name:?} is left out: {why}")).collect();
    Ok(Bindings { source: emit::cxx::write(name, &interface, path), warnings })
}
