//! Whether what was given for an import has the type that the module wants.

use super::context::Place;
use super::imports::{Definition, is_handle};
use crate::error::{Error, Result, error};
use crate::module::Compiled;
use crate::value::same_to_host;
use std::fmt;
use wzc_abi::module::{Import, ItemKind};
use wzc_abi::types::{GlobalType, MemoryType, TableType, ValType};

pub(super) fn missing(import: &Import) -> Error {
    error!(MissingImport, "unknown import: nothing was given for {}", Name(import))
}

/// It changes nothing, so a module that does not fit leaves no trace in those it imports from.
pub(super) fn check(module: &Compiled, import: &Import, given: &Definition) -> Result<()> {
    if fits(module, import, given)? {
        return Ok(());
    }
    let (name, wanted) = (Name(import), Wanted(module, import));
    Err(error!(IncompatibleImport, "incompatible import type: {name} must be {wanted}"))
}

fn fits(module: &Compiled, import: &Import, given: &Definition) -> Result<bool> {
    let (metadata, index) = (&module.metadata, import.index as usize);
    Ok(match (import.kind, given) {
        (ItemKind::Function, Definition::Unchecked(address)) => *address != 0,
        (ItemKind::Function, Definition::Host(function)) => {
            let wanted = module.signature(metadata.imported_functions[index]);
            same_to_host(function.params(), &wanted.params)
                && same_to_host(function.results(), &wanted.results)
        }
        (ItemKind::Global, Definition::Constant(value)) => {
            let wanted = metadata.globals[index].ty;
            let is_portable = !is_handle(wanted.value) || value.to_bits() == 0;
            !wanted.mutable && is_portable && value.bits_as(wanted.value).is_ok()
        }
        (ItemKind::Memory, Definition::SharedMemory(memory)) => {
            memory_fits(memory.0.ty(), metadata.memories[index])
        }
        (wanted, &Definition::Linked(kind, place)) if kind == wanted => {
            !place.context.state().broken.get() && export_fits(module, import, place)?
        }
        _ => false,
    })
}

fn export_fits(module: &Compiled, import: &Import, export: Place) -> Result<bool> {
    let (metadata, index) = (&module.metadata, import.index as usize);
    let (exporter, other) = (export.context, export.context.module());
    match import.kind {
        ItemKind::Function => match exporter.signature_of(export.index) {
            Some(given) => module.same_signature(metadata.imported_functions[index], other, given),
            None => Ok(false),
        },
        ItemKind::Tag => module.same_signature(
            metadata.tags[index],
            other,
            other.metadata.tags[export.index as usize],
        ),
        ItemKind::Memory => {
            let given = exporter.memory_type(export.index);
            Ok(given.is_some_and(|given| memory_fits(given, metadata.memories[index])))
        }
        ItemKind::Table => {
            let wanted = metadata.tables[index].ty;
            let element = other.metadata.tables[export.index as usize].ty.element;
            let (minimum, maximum) = exporter.table_limits(export.index);
            Ok(other.metadata.tables[export.index as usize].ty.is_64 == wanted.is_64
                && limits_fit((minimum, maximum), (wanted.minimum, wanted.maximum))
                && other.same_type(ValType::Ref(element), module, ValType::Ref(wanted.element))?)
        }
        ItemKind::Global => {
            let wanted = metadata.globals[index].ty;
            let given = other.metadata.globals[export.index as usize].ty;
            match (given.mutable, wanted.mutable) {
                (true, true) => other.same_type(given.value, module, wanted.value),
                (false, false) => other.is_subtype(given.value, module, wanted.value),
                _ => Ok(false),
            }
        }
    }
}

/// This also keeps a memory within the span that the importer's slot has for it.
fn memory_fits(given: MemoryType, wanted: MemoryType) -> bool {
    (given.is_64, given.shared) == (wanted.is_64, wanted.shared)
        && limits_fit((given.minimum, given.maximum), (wanted.minimum, wanted.maximum))
}

fn limits_fit(given: (u64, Option<u64>), wanted: (u64, Option<u64>)) -> bool {
    given.0 >= wanted.0 && wanted.1.is_none_or(|most| given.1.is_some_and(|given| given <= most))
}

struct Name<'a>(&'a Import);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0.module.escape_debug(), self.0.name.escape_debug())
    }
}

struct Wanted<'a>(&'a Compiled, &'a Import);

impl fmt::Display for Wanted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (module, index) = (self.0, self.1.index as usize);
        let metadata = &module.metadata;
        let word = |applies, word| if applies { word } else { "" };
        let limits = |f: &mut fmt::Formatter<'_>, minimum: u64, maximum: Option<u64>| match maximum
        {
            Some(maximum) => write!(f, "{minimum} to {maximum}"),
            None => write!(f, "at least {minimum}"),
        };
        match self.1.kind {
            ItemKind::Function => {
                write!(f, "a function {}", module.signature(metadata.imported_functions[index]))
            }
            ItemKind::Tag => write!(f, "a tag {}", module.signature(metadata.tags[index])),
            ItemKind::Global => {
                let GlobalType { value, mutable } = metadata.globals[index].ty;
                write!(f, "a {} global {value}", if mutable { "mutable" } else { "constant" })
            }
            ItemKind::Memory => {
                let MemoryType { minimum, maximum, is_64, shared } = metadata.memories[index];
                write!(f, "a {}{}memory of ", word(shared, "shared "), word(is_64, "64-bit "))?;
                limits(f, minimum, maximum)?;
                f.write_str(" pages")
            }
            ItemKind::Table => {
                let TableType { element, minimum, maximum, is_64 } = metadata.tables[index].ty;
                write!(f, "a {}table of ", word(is_64, "64-bit "))?;
                limits(f, minimum, maximum)?;
                write!(f, " {element}")
            }
        }
    }
}
