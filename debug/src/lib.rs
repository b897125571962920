//! Writes the debug file of a compiled module, from its guest's DWARF and the compiler's map of the code.
//!
//! 1. `copy` copies the guest's entries without their addresses, and notes its `lines` and `scopes`.
//! 2. `functions` describes each compiled function by reference to those copies.
//! 3. `pointers` makes the guest's pointers lead into its memory.
//! 4. `file` adds the sections to a copy of the module.
//!
//! Nothing here is trusted. `docs/internals/debug-information.md` has the reasons.

#![forbid(unsafe_code)]

mod copy;
mod file;
mod functions;
mod guest;
mod lines;
mod locations;
mod pointers;
mod scopes;

use gimli::write::{Dwarf, EndianVec, Sections};
use std::error::Error;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wzc_compiler::Compilation;

type Bytes<'a> = gimli::EndianSlice<'a, gimli::LittleEndian>;
type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// The contents of `OUT.debug`.
pub struct DebugFile {
    /// An ELF file.
    pub bytes: Vec<u8>,
    /// Why it has only the names of functions, if that is so.
    pub shortfall: Option<String>,
}

/// Whether a guest has DWARF that [`write()`] could use.
pub fn has_source_lines(input: &[u8]) -> bool {
    matches!(guest::GuestDwarf::find(input), Ok(Some(_)))
}

/// `compilation` is that of `input`, with [`wzc_compiler::Options::maps_code`].
pub fn write(input: &[u8], compilation: &Compilation) -> DebugFile {
    // gimli's writer asserts some of what it expects of its input.
    let described = catch_unwind(AssertUnwindSafe(|| describe(input, compilation)));
    let shortfall = match described.unwrap_or_else(|_| Err("it is inconsistent".into())) {
        Ok(Some(bytes)) => return DebugFile { bytes, shortfall: None },
        Ok(None) => {
            "it has no debug information in DWARF: build C or Rust with -g, and do not strip it"
                .into()
        }
        Err(error) => format!("its debug information cannot be used: {error}"),
    };
    DebugFile { bytes: compilation.file.clone(), shortfall: Some(shortfall) }
}

fn describe(input: &[u8], compilation: &Compilation) -> Result<Option<Vec<u8>>> {
    let Some(guest) = guest::GuestDwarf::find(input)? else { return Ok(None) };
    let mut dwarf = Dwarf::new();
    let copied = copy::all(&guest, &mut dwarf)?;
    let text = file::text_address(&compilation.file)?;
    functions::describe_all(&mut dwarf, &copied, &compilation.map, text, guest.code_start);
    pointers::redirect(&mut dwarf, &copied.pointers);
    let mut sections = Sections::new(EndianVec::new(gimli::LittleEndian));
    dwarf.write(&mut sections)?;
    file::with_sections(&compilation.file, &sections).map(Some)
}
