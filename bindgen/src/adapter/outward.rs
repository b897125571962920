//! Adapters for an x86-64 guest's calls of the host, where a callback takes `...` or a struct.

use wzc_manifest::ADAPTED_CALLBACK;

use super::{callback_symbol, parameter_list, spell, stand_in};
use crate::model::{CSignature, Interface};

/// What comes before them.
pub fn callback_support() -> String {
    format!("volatile unsigned {ADAPTED_CALLBACK};\n\n")
}

/// The source of a function with the real prototype, which calls the host with `signature`.
pub fn callback_adapter(interface: &Interface, signature: &CSignature) -> String {
    let (symbol, adaptation) = (callback_symbol(interface, signature), &signature.adaptation);
    let (mut definitions, mut body) = (String::new(), String::new());
    let (mut params, mut arguments) = (Vec::new(), Vec::new());
    let host_result = spell(interface, &signature.result);
    let mut real_result = host_result.to_owned();
    for (index, ty) in signature.params.iter().enumerate() {
        if let Some(by_value) = adaptation.by_value.get(&index) {
            let (name, definition) = stand_in(interface.machine, &symbol, index, by_value);
            definitions += &definition;
            arguments.push(format!("(unsigned long)&arg{index}"));
            if index == 0 && adaptation.stores_result {
                body += &format!("  {name} arg0 = {{0}};\n");
                real_result = name;
            } else {
                params.push(format!("{name} arg{index}"));
            }
        } else if adaptation.is_variadic && index + 1 == signature.params.len() {
            let last = index.saturating_sub(1);
            body += &format!("  __builtin_va_list rest;\n  __builtin_va_start(rest, arg{last});\n");
            params.push("...".into());
            arguments.push("(unsigned long)rest".into());
        } else {
            params.push(format!("{} arg{index}", spell(interface, ty)));
            arguments.push(format!("arg{index}"));
        }
    }
    let types: Vec<_> = signature.params.iter().map(|ty| spell(interface, ty).into()).collect();
    let call = format!(
        "(({host_result} (*)({}))(unsigned long){ADAPTED_CALLBACK})({})",
        parameter_list(&types),
        arguments.join(", ")
    );
    body += &match host_result {
        _ if adaptation.stores_result => format!("  {call};\n  return arg0;\n"),
        "void" => format!("  {call};\n"),
        _ => format!("  return {call};\n"),
    };
    // The lifter calls it through the table, so its address must be taken.
    format!(
        "{definitions}{real_result} {symbol}({}) {{\n{body}}}\n\
         __attribute__((used, retain)) static __typeof__({symbol}) *{symbol}_pointer = {symbol};\n\n",
        parameter_list(&params)
    )
}
