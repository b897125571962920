//! What the bindings need of the guest's file itself. The compiler goes by the same, so unlike the
//! debug information it cannot lie.

use std::collections::HashMap;

use wasmparser::{CompositeInnerType, Encoding, ExternalKind, Parser, Payload, TypeRef};
use wzc_abi::types::{FuncType, RefType, ValType};
use wzc_manifest::{BoundaryValue, ExportedSymbol, MAX_CALLBACK_ADAPTERS, Manifest};

use crate::adapter::ADAPTER_PREFIX;
use crate::elf::ElfFile;
use crate::error::Error;
use crate::model::DataModel;

pub struct GuestExport {
    pub name: String,
    /// What the debug information is likely to call it.
    pub symbol: String,
    pub ty: FuncType,
    /// As the debug information has it: in Wasm, where its body starts in the code section.
    pub address: Option<u64>,
}

#[derive(Default)]
pub struct GuestFile<'a> {
    pub machine: DataModel,
    /// The exported functions.
    pub exports: Vec<GuestExport>,
    /// The names of the exported globals that are a constant `i32`, as an address is.
    pub addresses: Vec<&'a str>,
    /// Those that may hold debug information.
    pub sections: HashMap<&'a str, &'a [u8]>,
    /// As an x86-64 guest's manifest has them.
    pub callback_adapters: Vec<String>,
    pub left_out: Vec<(String, String)>,
}

impl<'a> GuestFile<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        if bytes.starts_with(b"\0asm") {
            Self::from_wasm(bytes)
        } else if ElfFile::is_elf(bytes) {
            Self::from_elf(ElfFile::parse(bytes)?)
        } else {
            Err(ElfFile::not_a_guest())
        }
    }

    fn from_elf(elf: ElfFile<'a>) -> Result<Self, Error> {
        let manifest = Manifest::parse(elf.manifest.ok_or_else(ElfFile::not_a_guest)?);
        // The parser's own message may quote the file.
        let manifest = manifest.map_err(|_| Error("the manifest is malformed".into()))?;
        let export = |ExportedSymbol { name, symbol, ty }| {
            let symbol = symbol.strip_prefix(ADAPTER_PREFIX).unwrap_or(&symbol).to_owned();
            let params = ty.params.into_iter().map(carrier).collect();
            let ty = FuncType { params, results: ty.result.into_iter().map(carrier).collect() };
            GuestExport { address: elf.addresses.get(&symbol[..]).copied(), name, symbol, ty }
        };
        let Manifest { exports, mut callback_adapters, left_out, .. } = manifest;
        callback_adapters.truncate(MAX_CALLBACK_ADAPTERS);
        Ok(Self {
            machine: DataModel::X86_64,
            exports: exports.into_iter().map(export).collect(),
            addresses: Vec::new(),
            sections: elf.debug_sections,
            callback_adapters,
            left_out,
        })
    }

    fn from_wasm(wasm: &'a [u8]) -> Result<Self, Error> {
        let mut module = Self::default();
        let mut is_address = Vec::new();
        let (mut types, mut functions, mut exports) = (Vec::new(), Vec::new(), Vec::new());
        let (mut addresses, mut code_start) = (Vec::new(), 0);
        for payload in Parser::new(0).parse_all(wasm) {
            match payload? {
                Payload::Version { encoding: Encoding::Component, .. } => {
                    return Err(Error("a component, not a module".into()));
                }
                Payload::TypeSection(groups) => {
                    for group in groups {
                        types.extend(group?.into_types().map(|ty| ty.composite_type.inner));
                    }
                }
                Payload::ImportSection(imports) => {
                    for import in imports.into_imports() {
                        match import?.ty {
                            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                                functions.push(ty);
                                addresses.push(None);
                            }
                            TypeRef::Global(_) => is_address.push(false),
                            _ => {}
                        }
                    }
                }
                Payload::GlobalSection(globals) => {
                    for global in globals {
                        let ty = global?.ty;
                        is_address.push(!ty.mutable && ty.content_type == wasmparser::ValType::I32);
                    }
                }
                Payload::FunctionSection(section) => {
                    section.into_iter().try_for_each(|ty| ty.map(|ty| functions.push(ty)))?;
                }
                Payload::ExportSection(section) => {
                    exports = section.into_iter().collect::<Result<_, _>>()?;
                }
                Payload::CodeSectionStart { unchecked_range: range, .. } => {
                    code_start = range.start
                }
                Payload::CodeSectionEntry(body) => {
                    addresses.push(Some(body.range().start - code_start));
                }
                Payload::CustomSection(section) => {
                    module.sections.insert(section.name(), section.data());
                }
                _ => {}
            }
        }

        let globals = exports.iter().filter(|export| export.kind == ExternalKind::Global);
        let globals = globals.filter(|it| is_address.get(it.index as usize) == Some(&true));
        module.addresses = globals.map(|export| export.name).collect();
        for export in exports.iter().filter(|export| export.kind == ExternalKind::Func) {
            let (name, index) = (export.name, export.index as usize);
            let ty = functions.get(index).and_then(|&ty| types.get(ty as usize));
            let Some(CompositeInnerType::Func(ty)) = ty else {
                return Err(Error(format!("the export {name:?} has no function type")));
            };
            let ty = FuncType { params: convert(ty.params()), results: convert(ty.results()) };
            let address = addresses.get(index).copied().flatten();
            module.exports.push(GuestExport {
                name: name.into(),
                symbol: name.into(),
                ty,
                address,
            });
        }
        Ok(module)
    }
}

fn carrier(value: BoundaryValue) -> ValType {
    match value {
        BoundaryValue::I64 => ValType::I64,
        BoundaryValue::F32 => ValType::F32,
        BoundaryValue::F64 => ValType::F64,
        _ => ValType::I32,
    }
}

fn convert(types: &[wasmparser::ValType]) -> Vec<ValType> {
    let convert = |ty: &wasmparser::ValType| match ty {
        wasmparser::ValType::I32 => ValType::I32,
        wasmparser::ValType::I64 => ValType::I64,
        wasmparser::ValType::F32 => ValType::F32,
        wasmparser::ValType::F64 => ValType::F64,
        wasmparser::ValType::V128 => ValType::V128,
        // No reference has a typed binding, so one kind stands for all.
        wasmparser::ValType::Ref(_) => ValType::Ref(RefType::EXTERNREF),
    };
    types.iter().map(convert).collect()
}
