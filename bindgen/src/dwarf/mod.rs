//! Recovers a library's C interface from its debug information.
//!
//! The debug information is a hint from an untrusted party. Whatever it says, the result is a
//! well-formed [`Interface`] whose prototypes lower to the module's real Wasm types.

mod definitions;
mod entries;
mod expansion;
mod exports;
mod expression;
mod layout;
mod lexer;
mod limits;
mod macros;
mod native;
mod origin;
mod prototype;
mod rust;
mod system_v;
mod types;
mod unit;

use std::collections::BTreeSet;

use wzc_abi::names::is_identifier;

use crate::elf::ElfFile;
use crate::error::Error;
use crate::model::{DataModel, Interface};
use crate::module::{GuestExport, GuestFile};
use definitions::Definitions;
pub use definitions::PROTOTYPE_PREFIX;
use entries::{Entries, EntryId};
use exports::{ExportReader, prototype};
use limits::Budget;
pub use macros::PARAMETERS_PREFIX;
pub use origin::is_system_header;
use prototype::STRUCT;
use types::TypeReader;

/// The file stem of a translation unit that includes just the library's public headers. If a
/// module has one, the typed bindings take their types and macros from it.
pub const INTERFACE_UNIT: &str = "wzc-interface";

const NO_DEBUG_INFORMATION: &str = "there is no debug information, so the bindings have the plain \
                                    Wasm types: build with `wzc cc`, or with -g -fdebug-macro";

/// Reads the interface of `module`, and adds what a user should know at once to `warnings`.
pub fn read(
    module: &GuestFile,
    machine: DataModel,
    heap: [&str; 2],
    warnings: &mut Vec<String>,
) -> Result<Interface, Error> {
    let budget = Budget::for_input(module.sections.values().map(|data| data.len()).sum());
    let entries = Entries::read(&module.sections, &budget)?;
    let exports = find_exports(module, &entries);
    let is_own = |name: &str| !heap.contains(&name) && !exports::is_for_bindings(name);
    let is_described = exports.iter().any(|(it, found)| is_own(&it.name) && found.is_some());
    if !is_described {
        warnings.push(NO_DEBUG_INFORMATION.into());
    }

    let units = public_units(&entries, exports.iter().map(|(_, found)| *found));
    let mut types = TypeReader::new(&entries, &units, module.machine, machine, &budget);
    types.interface.allocator = heap.map(Into::into);
    types.interface.left_out.clone_from(&module.left_out);
    if machine == module.machine {
        types.interface.callback_adapters.clone_from(&module.callback_adapters);
    }
    let mut reader = ExportReader::new(&mut types, module);
    exports.iter().for_each(|&(export, found)| reader.add_function(export, found));
    exports.iter().for_each(|&(export, found)| reader.add_other(export, found));
    reader.add_exported_globals();
    let problems = reader.problems;
    warnings.extend(problems.into_iter().filter(|_| is_described));

    types.add_public_types();
    exports::add_callers(&mut types.interface, module);
    macros::add_constants(&mut types, &units)?;
    if interface_unit(&entries).is_none() {
        warnings.extend(types.doubts.iter().map(|name| {
            format!(
                "{name:?} takes a union, and is bound wrongly if that is a transparent one: name \
                 its header with --export-header"
            )
        }));
    }
    budget.spend(0)?;
    Ok(types.interface)
}

/// The exports of a Wasm guest that has no adapters yet, as far as those could call them.
pub fn read_for_adapters(module: &GuestFile) -> Result<Interface, Error> {
    let budget = Budget::for_input(module.sections.values().map(|data| data.len()).sum());
    let entries = Entries::read(&module.sections, &budget)?;
    let exports = find_exports(module, &entries);
    let units = public_units(&entries, exports.iter().map(|(_, found)| *found));
    let mut reader = TypeReader::new(&entries, &units, module.machine, module.machine, &budget);
    for (export, definition) in exports {
        let Ok(mut function) = prototype(&mut reader, &export.name, definition) else { continue };
        let has_this_symbol = definition.map(|id| &entries[id]).is_some_and(|entry| {
            entry.is_external && entry.symbol.or(entry.name) == Some(&export.name)
        });
        if !has_this_symbol || !is_identifier(&export.name) {
            function.signature.adaptation = Default::default();
        }
        let is_right = reader.interface.lower(&function.signature) == export.ty;
        reader.interface.functions.extend(is_right.then_some(function));
    }
    reader.add_public_types();
    budget.spend(0)?;
    Ok(reader.interface)
}

fn find_exports<'a>(
    module: &'a GuestFile,
    entries: &Entries,
) -> Vec<(&'a GuestExport, Option<EntryId>)> {
    let index = Definitions::new(entries, module.machine);
    let exports = module.exports.iter().filter(|export| export.name != "_initialize");
    exports.map(|export| (export, index.find(&export.symbol, export.address))).collect()
}

/// Reads the types of x86-64 code that has no manifest. Each of `symbols` is then a function, or is
/// left out.
pub fn read_symbols(
    file: &ElfFile,
    machine: DataModel,
    symbols: &[String],
) -> Result<Interface, Error> {
    let budget = Budget::for_input(file.debug_sections.values().map(|data| data.len()).sum());
    let entries = Entries::read(&file.debug_sections, &budget)?;
    let index = Definitions::new(&entries, DataModel::X86_64);
    let find = |symbol: &String| index.find(symbol, file.addresses.get(&symbol[..]).copied());
    let definitions: Vec<_> = symbols.iter().map(find).collect();
    let units = public_units(&entries, definitions.iter().copied());
    let mut reader = TypeReader::new(&entries, &units, DataModel::X86_64, machine, &budget);
    let mut left_out = Vec::new();
    for (export, definition) in symbols.iter().cloned().zip(definitions) {
        match prototype(&mut reader, &export, definition) {
            // An adapter has to name it in C.
            Ok(it) if it.signature.adaptation.is_needed(machine) && !is_identifier(&export) => {
                left_out.push((export, STRUCT.into()));
            }
            Ok(function) => reader.interface.functions.push(function),
            Err(reason) => left_out.push((export, reason.into())),
        }
    }
    reader.add_public_types();
    // A manifest has no use for these.
    if machine == DataModel::X86_64 {
        reader.interface.left_out.clear();
    } else {
        macros::add_constants(&mut reader, &units)?;
    }
    reader.interface.left_out.extend(left_out);
    budget.spend(0)?;
    Ok(reader.interface)
}

fn interface_unit(entries: &Entries) -> Option<usize> {
    entries.units.iter().position(|unit| {
        let file = unit.name.rsplit('/').next().unwrap_or_default();
        file.split('.').next() == Some(INTERFACE_UNIT)
    })
}

/// The units whose headers count as the library's interface.
fn public_units(
    entries: &Entries,
    definitions: impl Iterator<Item = Option<EntryId>>,
) -> BTreeSet<usize> {
    match interface_unit(entries) {
        Some(unit) => [unit].into(),
        None => {
            let own = definitions.flatten().map(|id| &entries[id]);
            own.filter(|entry| entry.origin != origin::Origin::System).map(|e| e.unit).collect()
        }
    }
}
