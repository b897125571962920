//! Guest code between a signature as the host has it, with only numbers and pointers, and the real one.
//!
//! It is C, with stand-in structs of the same class, so that the C compiler assigns the registers.

mod inward;
mod outward;

use wzc_abi::types::{FuncType, ValType};
use wzc_manifest::ADAPTER_SHIFT;

use crate::model::{ByValue, CScalar, CSignature, CType, DataModel, Interface};

pub use inward::{SUPPORT, export_adapter, pointer_caller};
pub use outward::{callback_adapter, callback_support};

/// What goes before the name of a function to give that of its adapter.
pub const ADAPTER_PREFIX: &str = "__wzc_adapter_";
/// What starts the name of an export that calls its first parameter with the others.
pub const CALLER_PREFIX: &str = "__wzc_call_";

/// Which of the guest's adapters serves a function pointer, counting from 1. 0 is none.
pub fn number(interface: &Interface, signature: &CSignature) -> u32 {
    if interface.callback_adapters.is_empty() {
        return 0;
    }
    let symbol = callback_symbol(interface, signature);
    interface.callback_adapters.iter().position(|it| *it == symbol).map_or(0, |at| at as u32 + 1)
}

/// What the host adds to the pointer of a callback.
pub fn tag(interface: &Interface, signature: &CSignature) -> u32 {
    number(interface, signature) << ADAPTER_SHIFT
}

/// The name of the export that calls a pointer with this signature, and that export's type.
pub fn caller(interface: &Interface, signature: &CSignature) -> (String, FuncType) {
    let mut ty = interface.lower(signature);
    let name = match number(interface, signature) {
        0 => format!("{CALLER_PREFIX}{}_{}", letters(&ty.params), letters(&ty.results)),
        number => format!("{CALLER_PREFIX}{number}"),
    };
    ty.params.insert(0, ValType::I32);
    (name, ty)
}

/// It is the same for signatures that one adapter can serve.
pub fn callback_symbol(interface: &Interface, signature: &CSignature) -> String {
    let (ty, adaptation) = (interface.lower(signature), &signature.adaptation);
    let mut symbol = format!("__wzc_callback_{}_{}", letters(&ty.params), letters(&ty.results));
    for (index, ByValue { size, registers }) in &adaptation.by_value {
        let classes = registers.iter().map(|it| if it.is_integer() { 'l' } else { 'd' });
        symbol += &format!("_{index}s{size}{}", String::from_iter(classes));
    }
    symbol.extend(adaptation.stores_result.then_some("_result"));
    symbol.extend(adaptation.is_variadic.then_some("_variadic"));
    symbol
}

fn letters(types: &[ValType]) -> String {
    let letter = |ty: &ValType| match ty {
        ValType::I64 => 'l',
        ValType::F32 => 'f',
        ValType::F64 => 'd',
        _ => 'i',
    };
    types.iter().map(letter).collect()
}

/// A type of C that is passed as `ty` is.
fn spell(interface: &Interface, ty: &CType) -> &'static str {
    match interface.carrier(ty) {
        None => "void",
        Some(CScalar::F32) => "float",
        Some(CScalar::F64) => "double",
        Some(CScalar::I64) => "unsigned long long",
        // On x86-64, the boundary has extended a smaller number already.
        Some(_) => "unsigned long",
    }
}

/// The type that stands in for a struct in the function `owner`, and its definition.
fn stand_in(machine: DataModel, owner: &str, index: usize, by_value: &ByValue) -> (String, String) {
    let member = |(index, register): (usize, &CScalar)| {
        format!("{} word{index};", if register.is_integer() { "unsigned long" } else { "double" })
    };
    let members = match &by_value.registers[..] {
        [] if machine == DataModel::Wasm32 => {
            // A struct's size is a multiple of its alignment.
            let alignment = 1 << by_value.size.trailing_zeros().min(12);
            format!("_Alignas({alignment}) char bytes[{}];", by_value.size)
        }
        [] => format!("char bytes[{}];", by_value.size),
        registers => registers.iter().enumerate().map(member).collect::<Vec<_>>().join(" "),
    };
    let name = format!("struct {owner}_{index}");
    let definition = format!("{name} {{ {members} }};\n");
    (name, definition)
}

fn parameter_list(params: &[String]) -> String {
    if params.is_empty() { "void".into() } else { params.join(", ") }
}
