//! A second module, whose export number `n` satisfies import `n` of the module under test.
//!
//! Each function returns a hash of its arguments, and [`answer`] is the same function for a host.

use std::fmt::Write;
use wzc_abi::module::{ItemKind, Module};
use wzc_abi::types::{FuncType, ValType};

const MULTIPLIER: u64 = 31;

pub fn answer(ty: &FuncType, arguments: &[u128]) -> Vec<u128> {
    let hash = ty.params.iter().zip(arguments).fold(1u64, |hash, (ty, bits)| {
        let bits = super::comparable(*ty, *bits);
        hash.wrapping_mul(MULTIPLIER).wrapping_add(bits as u64 ^ (bits >> 64) as u64)
    });
    let results = ty.results.iter().zip(0..).map(|(ty, index)| (ty, hash.wrapping_add(index)));
    results
        .map(|(ty, hash)| match ty {
            ValType::I32 | ValType::I64 => super::comparable(*ty, hash.into()),
            ValType::F32 => (hash as i64 as f32).to_bits().into(),
            ValType::F64 => (hash as i64 as f64).to_bits().into(),
            ValType::V128 => u128::from(hash) << 64 | u128::from(hash),
            ValType::Ref(_) => 0,
        })
        .collect()
}

fn to_i64(ty: ValType, value: &str) -> String {
    match ty {
        ValType::I32 => format!("(i64.extend_i32_u {value})"),
        ValType::I64 => value.to_owned(),
        ValType::F32 => format!("(i64.extend_i32_u (i32.reinterpret_f32 {value}))"),
        ValType::F64 => format!("(i64.reinterpret_f64 {value})"),
        ValType::V128 => {
            format!("(i64.xor (i64x2.extract_lane 0 {value}) (i64x2.extract_lane 1 {value}))")
        }
        ValType::Ref(_) => format!("(i64.extend_i32_u (i32.eqz (ref.is_null {value})))"),
    }
}

fn null(ty: ValType) -> String {
    let name = ty.to_string();
    let heap = name.trim_end_matches("ref").replace("null", "no");
    format!("(ref.null {heap})")
}

fn from_i64(ty: ValType, value: &str) -> String {
    match ty {
        ValType::I32 => format!("(i32.wrap_i64 {value})"),
        ValType::I64 => value.to_owned(),
        ValType::F32 | ValType::F64 => format!("({ty}.convert_i64_s {value})"),
        ValType::V128 => format!("(i64x2.splat {value})"),
        ValType::Ref(_) => null(ty),
    }
}

fn signature(ty: &FuncType) -> String {
    let list = |types: &[ValType]| types.iter().map(|ty| format!(" {ty}")).collect::<String>();
    format!("(param{}) (result{})", list(&ty.params), list(&ty.results))
}

fn function(ty: &FuncType) -> String {
    let hash =
        ty.params.iter().enumerate().fold("(i64.const 1)".to_owned(), |hash, (index, ty)| {
            let value = to_i64(*ty, &format!("(local.get {index})"));
            format!("(i64.add (i64.mul {hash} (i64.const {MULTIPLIER})) {value})")
        });
    let results = ty.results.iter().enumerate().map(|(index, ty)| {
        from_i64(*ty, &format!("(i64.add (local.get $hash) (i64.const {index}))"))
    });
    let results: String = results.collect();
    format!("{} (local $hash i64) (local.set $hash {hash}) {results}", signature(ty))
}

fn limits(is_64: bool, minimum: u64, maximum: Option<u64>) -> String {
    let maximum = maximum.map(|maximum| maximum.to_string()).unwrap_or_default();
    format!("{} {minimum} {maximum}", if is_64 { "i64" } else { "i32" })
}

pub fn text(module: &Module) -> String {
    let mut text = String::from("(module\n");
    for (number, import) in module.imports.iter().enumerate() {
        let index = import.index as usize;
        let (keyword, definition) = match import.kind {
            ItemKind::Function => {
                ("func", function(&module.types[module.imported_functions[index] as usize]))
            }
            ItemKind::Tag => ("tag", signature(&module.types[module.tags[index] as usize])),
            ItemKind::Table => {
                let ty = module.tables[index].ty;
                ("table", format!("{} {}", limits(ty.is_64, ty.minimum, ty.maximum), ty.element))
            }
            ItemKind::Memory => {
                let ty = module.memories[index];
                let shared = if ty.shared { " shared" } else { "" };
                ("memory", limits(ty.is_64, ty.minimum, ty.maximum) + shared)
            }
            ItemKind::Global => {
                let ty = module.globals[index].ty;
                let value = match ty.value {
                    ValType::V128 => format!("(v128.const i32x4 {number} 2 3 4)"),
                    ValType::Ref(_) => null(ty.value),
                    other => format!("({other}.const {})", number % 4),
                };
                let name =
                    if ty.mutable { format!("(mut {})", ty.value) } else { ty.value.to_string() };
                ("global", format!("{name} {value}"))
            }
        };
        writeln!(text, "({keyword} (export \"{number}\") {definition})").expect("a string grows");
    }
    text + ")"
}
