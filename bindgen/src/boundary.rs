//! What `wzc cc` learns from a guest that it has linked: the adapters to add, and for an x86-64 guest
//! the types of its manifest.

use std::collections::{BTreeMap, BTreeSet};

use wzc_manifest::{BoundaryType, BoundaryValue, MAX_CALLBACK_ADAPTERS};

use crate::adapter::{self, ADAPTER_PREFIX};
use crate::dwarf;
use crate::elf::ElfFile;
use crate::error::Error;
use crate::model::{CScalar, CSignature, DataModel, Interface};
use crate::module::GuestFile;

/// What the debug information says of an x86-64 guest's exports.
#[derive(Debug)]
#[non_exhaustive]
pub struct Boundary {
    /// The type of each export that the host can call.
    pub types: BTreeMap<String, BoundaryType>,
    /// Each type of function pointer that the exports and the public headers use. The host
    /// registers a callback by its Wasm type alone, so those that share one are merged.
    pub callbacks: Vec<BoundaryType>,
    /// The other exports, each with the reason, which is a sentence that starts with "it".
    pub left_out: Vec<(String, String)>,
    /// What must be linked into the guest.
    pub adapters: Adapters,
}

/// Guest code that the bindings call.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Adapters {
    /// For each export that has one, the symbol that the host must call in its place.
    pub of_exports: BTreeMap<String, String>,
    /// The further exports that call a function pointer, with their types.
    pub callers: BTreeMap<String, BoundaryType>,
    /// For [`wzc_manifest::Manifest::callback_adapters`].
    pub of_callbacks: Vec<String>,
    /// Their definitions in C. Empty if there are none.
    pub source: String,
}

/// Finds the types of the symbols `exports` in the linked file `elf`, which needs no manifest.
///
/// Each comes from the function's own debug information, or else from that of the variable with
/// [`PROTOTYPE_PREFIX`](crate::PROTOTYPE_PREFIX). `malloc` and `free` need neither.
pub fn boundary(elf: &[u8], exports: &[String]) -> Result<Boundary, Error> {
    let mut interface = dwarf::read_symbols(&ElfFile::parse(elf)?, DataModel::X86_64, exports)?;
    let pointers = interface.function_pointers();
    let mut callbacks = BTreeMap::new();
    for signature in &pointers {
        let ty = boundary_type(&interface, signature);
        let known = callbacks.entry(interface.lower(signature).to_string());
        known.and_modify(|known| merge(known, &ty)).or_insert(ty);
    }
    let adapted = pointers.iter().filter(|it| it.adaptation.is_needed(interface.machine));
    let symbols: BTreeSet<_> = adapted.map(|it| adapter::callback_symbol(&interface, it)).collect();
    if symbols.len() > MAX_CALLBACK_ADAPTERS {
        return Err(Error(format!(
            "over {MAX_CALLBACK_ADAPTERS} kinds of function pointer take `...` or a struct by \
             value: name fewer headers"
        )));
    }
    interface.callback_adapters = symbols.into_iter().collect();

    let functions = interface.functions.iter();
    let types = functions.map(|f| (f.export.clone(), boundary_type(&interface, &f.signature)));
    Ok(Boundary {
        types: types.collect(),
        callbacks: callbacks.into_values().collect(),
        adapters: adapters(&interface),
        left_out: interface.left_out,
    })
}

/// What to link into the Wasm guest `wasm`, and export under its symbol.
pub fn wasm_adapters(wasm: &[u8]) -> Result<Adapters, Error> {
    Ok(adapters(&dwarf::read_for_adapters(&GuestFile::parse(wasm)?)?))
}

fn adapters(interface: &Interface) -> Adapters {
    let mut found =
        Adapters { of_callbacks: interface.callback_adapters.clone(), ..Adapters::default() };
    let mut source = String::new();
    for function in &interface.functions {
        if function.signature.adaptation.is_needed(interface.machine) {
            let export = &function.export;
            found.of_exports.insert(export.clone(), format!("{ADAPTER_PREFIX}{export}"));
            source += &adapter::export_adapter(interface, function);
        }
    }
    for signature in interface.function_pointers() {
        let mut ty = boundary_type(interface, signature);
        // The bindings extend a small number themselves, so one caller serves all that fit an `i32`.
        for value in ty.params.iter_mut().chain(&mut ty.result) {
            if !matches!(value, BoundaryValue::I64 | BoundaryValue::F32 | BoundaryValue::F64) {
                *value = BoundaryValue::Pointer;
            }
        }
        ty.params.insert(0, BoundaryValue::Pointer);
        if found.callers.insert(adapter::caller(interface, signature).0, ty).is_none() {
            source += &adapter::pointer_caller(interface, signature);
            if adapter::number(interface, signature) != 0 {
                source += &adapter::callback_adapter(interface, signature);
            }
        }
    }
    if !source.is_empty() {
        found.source = [adapter::SUPPORT, &adapter::callback_support(), &source].concat();
    }
    found
}

/// Makes `known` serve for `other` too. They can differ only in values that the host sees as `i32`.
fn merge(known: &mut BoundaryType, other: &BoundaryType) {
    // The bindings narrow an argument themselves, and the guest ignores a result's upper bits.
    for (param, _) in known.params.iter_mut().zip(&other.params).filter(|(a, b)| **a != **b) {
        *param = BoundaryValue::I32;
    }
    if known.result != other.result {
        known.result = Some(BoundaryValue::Pointer);
    }
}

fn boundary_type(interface: &Interface, signature: &CSignature) -> BoundaryType {
    let value = |ty| {
        Some(match interface.scalar(ty)? {
            _ if interface.is_pointer(ty) => BoundaryValue::Pointer,
            CScalar::Char | CScalar::I8 => BoundaryValue::S8,
            CScalar::Bool | CScalar::U8 => BoundaryValue::U8,
            CScalar::I16 => BoundaryValue::S16,
            CScalar::U16 => BoundaryValue::U16,
            CScalar::I32 | CScalar::U32 => BoundaryValue::I32,
            CScalar::Long | CScalar::ULong | CScalar::I64 | CScalar::U64 => BoundaryValue::I64,
            CScalar::F32 => BoundaryValue::F32,
            CScalar::F64 => BoundaryValue::F64,
        })
    };
    BoundaryType {
        params: signature.params.iter().filter_map(value).collect(),
        result: value(&signature.result),
    }
}
