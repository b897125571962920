//! The list from which a sandbox's process learns how to call each function: see `<wzc/process.h>`.

use super::syntax::c_string;
use crate::model::{CFunction, CScalar, CType, Interface};

/// The definition of `wzc_library_file`, for a library that is to be loaded from `path`.
pub fn library_file(path: &[u8], interface: &Interface) -> String {
    let line = |function| {
        let text = c_string(
            format!("{} {}", function_name(function), types(interface, function)).as_bytes(),
        );
        format!("\n    {}\\n\"", &text[..text.len() - 1])
    };
    let lines: String = interface.functions.iter().map(line).collect();
    format!(
        "inline constexpr ::wzc_process_library wzc_library_file = {{\n    {},{lines}}};\n",
        c_string(path)
    )
}

/// A name with a separator in it could only be missed.
fn function_name(function: &CFunction) -> String {
    function.export.replace([' ', '\n', '\0'], "?")
}

fn types(interface: &Interface, function: &CFunction) -> String {
    let register = |scalar: &CScalar| if scalar.is_integer() { 'i' } else { 'f' };
    let plain = |ty: &CType| interface.scalar(ty).as_ref().map_or('v', register).to_string();
    let parameter = |(index, ty)| match function.signature.adaptation.by_value.get(&index) {
        Some(record) => {
            format!(
                "{{{}{}}}",
                record.size,
                String::from_iter(record.registers.iter().map(register))
            )
        }
        None => plain(ty),
    };
    // A struct that is returned is the first parameter here.
    let result =
        (!function.signature.adaptation.stores_result).then(|| plain(&function.signature.result));
    result.into_iter().chain(function.signature.params.iter().enumerate().map(parameter)).collect()
}
