//! Adapters for calls from the host: of an export, and of a function pointer.

use super::{ADAPTER_PREFIX, caller, parameter_list, spell, stand_in};
use crate::model::{Adaptation, BitRange, CFunction, CScalar, CSignature, DataModel, Interface};

const INTEGER_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;

/// What comes before the adapters. `wzc/variadic.h` describes the pack.
pub const SUPPORT: &str = "\
struct wzc_pack { char list[24]; unsigned count, floats; unsigned long words[]; };
struct wzc_spread {
  unsigned long integers[6];
  double floats[8];
  struct { unsigned long words[32]; } stack;
};

/* Gives each argument the place that it has when so many registers are free. */
__attribute__((unused)) static void wzc_spread(struct wzc_spread *to, const struct wzc_pack *from,
                                               unsigned integers, unsigned floats) {
  unsigned integer = 0, real = 0, stacked = 0;
  for (unsigned at = 0; from && at < from->count && at < 32; at++) {
    void *place = from->floats >> at & 1 ? (real < floats ? (void *)&to->floats[real++] : 0)
                                         : (integer < integers ? &to->integers[integer++] : 0);
    __builtin_memcpy(place ? place : &to->stack.words[stacked++], &from->words[at], 8);
  }
}

";

/// The source of the adapter of `function`, whose name must be an identifier.
pub fn export_adapter(interface: &Interface, function: &CFunction) -> String {
    let export = &function.export;
    let symbol = format!("{ADAPTER_PREFIX}{export}");
    let declaration = format!("{symbol}_type {symbol}_callee __asm__(\"{export}\");\n");
    let callee = Callee { declaration, expression: format!("{symbol}_callee"), pointer: None };
    adapter(interface, &symbol, &function.signature, callee)
}

/// The source of the export that calls a pointer with this signature.
pub fn pointer_caller(interface: &Interface, signature: &CSignature) -> String {
    let (symbol, _) = caller(interface, signature);
    let expression = format!("(({symbol}_type *)pointer)");
    let callee = Callee { declaration: String::new(), expression, pointer: Some("void *pointer") };
    adapter(interface, &symbol, signature, callee)
}

struct Callee {
    declaration: String,
    expression: String,
    /// The parameter that comes before the callee's.
    pointer: Option<&'static str>,
}

fn adapter(interface: &Interface, symbol: &str, signature: &CSignature, callee: Callee) -> String {
    let is_wasm = interface.machine == DataModel::Wasm32;
    let adaptation = &signature.adaptation;
    let (mut definitions, mut body) = (String::new(), String::new());
    let mut params = Vec::from_iter(callee.pointer.map(String::from));
    let (mut types, mut arguments) = (Vec::new(), Vec::new());
    let mut real_result = spell(interface, &signature.result).to_owned();
    for (index, ty) in signature.params.iter().enumerate() {
        let own = spell(interface, ty);
        params.push(format!("{own} arg{index}"));
        let is_result = index == 0 && adaptation.stores_result;
        let is_rest = adaptation.is_variadic && index + 1 == signature.params.len();
        match adaptation.by_value.get(&index).filter(|_| !(is_wasm && is_result)) {
            Some(by_value) => {
                let (name, definition) = stand_in(interface.machine, symbol, index, by_value);
                definitions += &definition;
                body += &format!("  {name} copy{index} = {{0}};\n");
                if is_result {
                    real_result = name;
                    continue;
                }
                let size = by_value.size;
                body += &format!("  __builtin_memcpy(&copy{index}, (void *)arg{index}, {size});\n");
                types.push(if is_wasm { "void *".into() } else { name });
                arguments.push(format!("{}copy{index}", if is_wasm { "&" } else { "" }));
            }
            None if is_rest && !is_wasm => {
                let (integers, floats) = free_registers(interface, signature);
                body += &format!(
                    "  struct wzc_spread rest = {{0}};\n  \
                     wzc_spread(&rest, (void *)arg{index}, {integers}, {floats});\n"
                );
                types.push("...".into());
                arguments.extend((0..integers).map(|at| format!("rest.integers[{at}]")));
                arguments.extend((0..floats).map(|at| format!("rest.floats[{at}]")));
                arguments.push("rest.stack".into());
            }
            None => {
                let shift = adaptation.param_bits.get(&index).map(|it| format!(" << {}", it.shift));
                types.push(own.into());
                arguments.push(format!("arg{index}{}", shift.unwrap_or_default()));
            }
        }
    }

    let Callee { declaration, expression, .. } = callee;
    body += &finish(interface, signature, format!("{expression}({})", arguments.join(", ")));
    // Before C23, a list cannot start with `...`.
    let types = if types == ["..."] { String::new() } else { parameter_list(&types) };
    format!(
        "{definitions}typedef {real_result} {symbol}_type({types});\n{declaration}\
         {} {symbol}({}) {{\n{body}}}\n\n",
        spell(interface, &signature.result),
        parameter_list(&params)
    )
}

/// The statements that make `call`, and hand its result to the host.
fn finish(interface: &Interface, signature: &CSignature, call: String) -> String {
    let Adaptation { by_value, stores_result, result_bits, .. } = &signature.adaptation;
    let is_stored = *stores_result && interface.machine != DataModel::Wasm32;
    match (by_value.get(&0).filter(|_| is_stored), interface.scalar(&signature.result)) {
        (Some(result), _) => format!(
            "  copy0 = {call};\n  __builtin_memcpy((void *)arg0, &copy0, {});\n",
            result.size
        ),
        (None, None) => format!("  {call};\n"),
        (None, Some(number)) => match *result_bits {
            None => format!("  return {call};\n"),
            Some(BitRange { shift, width }) => format!(
                "  return ({} long long)((unsigned long long){call} << {}) >> {};\n",
                if number.is_signed() { "signed" } else { "unsigned" },
                64 - shift - width,
                64 - width
            ),
        },
    }
}

/// How many registers of each kind System V has left for the arguments of `...`.
fn free_registers(interface: &Interface, signature: &CSignature) -> (usize, usize) {
    let adaptation = &signature.adaptation;
    let (mut integers, mut floats) = (INTEGER_REGISTERS, FLOAT_REGISTERS);
    for (index, ty) in signature.params[..signature.params.len() - 1].iter().enumerate() {
        let registers = match adaptation.by_value.get(&index) {
            Some(result) if index == 0 && adaptation.stores_result => {
                Vec::from_iter(result.registers.is_empty().then_some(CScalar::U64))
            }
            Some(by_value) => by_value.registers.clone(),
            None => Vec::from_iter(interface.scalar(ty)),
        };
        let wanted = registers.iter().filter(|it| it.is_integer()).count();
        // What does not fit as a whole goes on the stack.
        let rest = integers.checked_sub(wanted).zip(floats.checked_sub(registers.len() - wanted));
        (integers, floats) = rest.unwrap_or((integers, floats));
    }
    (integers, floats)
}
