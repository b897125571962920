//! Lists, paragraphs and literals, for the writers of all languages.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use crate::model::{CScalar, Constant, DataModel, Interface};

const LINE_WIDTH: usize = 100;

/// `start(items)end`, broken into lines of `indent` if it is too long for one.
pub fn list(start: &str, items: &[String], end: &str, indent: &str) -> String {
    let mut text = format!("{start}(");
    let last_line = |text: &str| text.len() - text.rfind('\n').map_or(0, |end| end + 1);
    for (index, item) in items.iter().enumerate() {
        let after = if index + 1 == items.len() { end.find('\n').unwrap_or(end.len()) } else { 0 };
        text += if index == 0 { "" } else { "," };
        if last_line(&text) + item.len() + after + 2 > LINE_WIDTH {
            text += &format!("\n{indent}");
        } else if index > 0 {
            text += " ";
        }
        text += item;
    }
    format!("{text}){end}")
}

/// The paragraphs that are not empty, with a blank line between them.
pub fn paragraphs(paragraphs: impl IntoIterator<Item = String>) -> String {
    paragraphs.into_iter().filter(|text| !text.is_empty()).collect::<Vec<_>>().join("\n")
}

/// A constant as a literal of C and C++. Of a pointer, it gives the address.
pub fn c_literal(constant: &Constant) -> String {
    match constant {
        // The smallest numbers have no literal, as the minus is an operator.
        Constant::Integer(value, _) if *value == i64::MIN.into() => format!("({} - 1)", value + 1),
        Constant::Integer(value, _) if *value > i64::MAX.into() => format!("{value}u"),
        Constant::Integer(value, _) => value.to_string(),
        Constant::Text(bytes) => c_string(bytes),
        Constant::Pointer(address, _) => format!("{address:#x}"),
        Constant::Float(value, _) if value.is_nan() => "__builtin_nanf(\"\")".into(),
        Constant::Float(value, _) if value.is_infinite() => {
            format!("{}__builtin_inff()", if *value < 0.0 { "-" } else { "" })
        }
        Constant::Float(value, CScalar::F32) => format!("{:?}f", *value as f32),
        Constant::Float(value, _) => format!("{value:?}"),
    }
}

/// A comment that lists what the bindings lack. It is the same in all languages.
pub fn left_out(items: impl IntoIterator<Item = (String, String)>) -> String {
    // The guest chose some of this text, and it has to stay a comment.
    let plain = |text: &str| -> String {
        let is_safe =
            |c: char| c.is_ascii_alphanumeric() || " _:;,.()<>[]*&~=+-/'`!|^%".contains(c);
        text.chars().take(4 * LINE_WIDTH).map(|c| if is_safe(c) { c } else { '_' }).collect()
    };
    let mut by_reason = BTreeMap::<_, BTreeSet<_>>::new();
    for (name, reason) in items {
        by_reason.entry(plain(&reason)).or_default().insert(plain(&name));
    }
    let group = |(reason, names): (String, BTreeSet<String>)| {
        let names: String = names.iter().map(|name| format!("//   {name}\n")).collect();
        format!("// Left out, as {reason}:\n{names}")
    };
    by_reason.into_iter().map(group).collect::<Vec<_>>().join("//\n")
}

/// The same, for a language that has no use for the functions of C++.
pub fn left_out_beside_cxx(interface: &Interface) -> String {
    let reason = "it is C++, which only the C++ bindings have";
    let cxx = interface.cxx_functions.iter().map(|it| (it.name.qualified(), reason.into()));
    left_out(interface.left_out.iter().cloned().chain(cxx))
}

pub fn c_string(bytes: &[u8]) -> String {
    let mut text = String::from('"');
    for &byte in bytes {
        // A question mark could start a trigraph.
        if (b' '..=b'~').contains(&byte) && !b"\"\\?".contains(&byte) {
            text.push(byte.into());
        } else {
            let _ = write!(text, "\\{byte:03o}");
        }
    }
    text + "\""
}

/// The name of a number's type in C and C++.
pub fn c_scalar(scalar: CScalar, machine: DataModel) -> &'static str {
    match (scalar, machine) {
        (CScalar::Bool, _) => "bool",
        (CScalar::Char, _) => "char",
        (CScalar::I8, _) => "int8_t",
        (CScalar::U8, _) => "uint8_t",
        (CScalar::I16, _) => "int16_t",
        (CScalar::U16, _) => "uint16_t",
        (CScalar::I32, _) | (CScalar::Long, DataModel::Wasm32) => "int32_t",
        (CScalar::U32, _) | (CScalar::ULong, DataModel::Wasm32) => "uint32_t",
        (CScalar::I64 | CScalar::Long, _) => "int64_t",
        (CScalar::U64 | CScalar::ULong, _) => "uint64_t",
        (CScalar::F32, _) => "float",
        (CScalar::F64, _) => "double",
    }
}
