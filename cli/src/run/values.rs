//! The arguments and results of `--invoke`, as text.

use wzc_runtime::{HeapType, ValType, Value};

/// Reads a value. An integer may be signed or unsigned, in decimal or after `0x`.
pub fn parse(ty: ValType, text: &str) -> Option<Value> {
    let bits = match ty {
        ValType::F32 => return text.parse().ok().map(Value::F32),
        ValType::F64 => return text.parse().ok().map(Value::F64),
        ValType::Ref(reference) if text == "null" => reference.nullable.then_some(0)?,
        ValType::Ref(reference) if reference.heap == HeapType::Extern => {
            integer(text, u32::BITS).filter(|&bits| bits != 0)?
        }
        ValType::Ref(_) => return None,
        ValType::I32 | ValType::I64 | ValType::V128 => integer(text, ty.size() * 8)?,
    };
    Some(Value::from_bits(ty, bits))
}

/// The two's complement of an integer that fits `width` bits, with or without a sign.
fn integer(text: &str, width: u32) -> Option<u128> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let magnitude = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u128::from_str_radix(hexadecimal, 16).ok()?,
        None => digits.parse().ok()?,
    };
    let mask = u128::MAX >> (u128::BITS - width);
    if negative {
        (magnitude <= mask / 2 + 1).then_some(magnitude.wrapping_neg() & mask)
    } else {
        (magnitude <= mask).then_some(magnitude)
    }
}

pub fn show(value: Value) -> String {
    match value {
        Value::I32(number) => number.to_string(),
        Value::I64(number) => number.to_string(),
        Value::F32(number) => number.to_string(),
        Value::F64(number) => number.to_string(),
        Value::V128(bits) => format!("{bits:#034x}"),
        reference if reference.to_bits() == 0 => "null".to_owned(),
        reference => reference.to_bits().to_string(),
    }
}
