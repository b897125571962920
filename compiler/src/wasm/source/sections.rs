//! Validates each section, and turns it into metadata.

use super::bodies::Unvalidated;
use super::types::memory_type;
use super::{Source, SourceFunction};
use crate::error::{Error, Result};
use std::collections::HashMap;
use wasmparser::{
    DataKind, ElementItems, ElementKind, ExternalKind, KnownCustom, Name, Parser, Payload,
    TableInit, TypeRef, ValidPayload, Validator, WasmFeatures,
};
use wzc_abi::module::{
    ConstOp, DataSegment, ElementItem, ElementSegment, Export, Global, Import, ItemKind, Module,
    Placement, Table,
};
use wzc_abi::slot::PAGE_SIZE;
use wzc_abi::types::{RefType, ValType};
use wzc_manifest::NULL_PAGE_SECTION;

/// What LLVM calls the global.
const STACK_POINTER: &str = "__stack_pointer";
/// The exports through which hosts of Emscripten's and wasm-bindgen's modules move it.
const STACK_MOVERS: [&str; 5] = [
    "stackAlloc",
    "stackRestore",
    "_emscripten_stack_alloc",
    "_emscripten_stack_restore",
    "__wbindgen_add_to_stack_pointer",
];

pub(super) fn read(
    binary: &[u8],
    features: WasmFeatures,
) -> Result<(Source<'_>, Vec<Unvalidated>)> {
    let mut source = Source::default();
    let mut unvalidated = Vec::new();
    let mut validator = Validator::new_with_features(features);
    let mut parser = Parser::new(0);
    parser.set_features(features);
    let (mut code_start, mut debug_sections) = (0, HashMap::new());
    let mut asks_for_null_page = false;
    for payload in parser.parse_all(binary) {
        let payload = payload?;
        if let ValidPayload::Func(function, body) = validator.payload(&payload)? {
            source.functions[function.index as usize].body = Some(body);
            unvalidated.push(function);
        }
        let start = payload.as_section().map_or(0, |(_, range)| range.start);
        match &payload {
            Payload::CodeSectionStart { .. } => code_start = start,
            Payload::CustomSection(section) if section.name().starts_with(".debug_") => {
                debug_sections.insert(section.name(), section.data());
            }
            Payload::CustomSection(section) if section.name() == NULL_PAGE_SECTION => {
                asks_for_null_page = true;
            }
            _ => {}
        }
        source.section(payload).map_err(|error| error.at(start))?;
    }
    let debuggable = crate::debuggable::functions(|name| debug_sections.get(name).copied());
    for function in &mut source.functions {
        let start = function.body.as_ref().map(|body| body.range().start - code_start);
        function.is_debuggable = start.is_some_and(|start| debuggable.contains(&start));
    }
    if asks_for_null_page && can_spare_first_page(&source.module) {
        source.module.null_size = PAGE_SIZE as u32;
    }
    let is_said = asks_for_null_page || source.module.has_stack_pointer;
    source.module.has_stack_pointer = is_said && keeps_its_stack_pointer(&source.module);
    Ok((source, unvalidated))
}

/// A host that can reach global 0 may move it between calls, and each thread has a stack of its own.
fn keeps_its_stack_pointer(module: &Module) -> bool {
    let is_first_global = |export: &Export| (export.kind, export.index) == (ItemKind::Global, 0);
    let is_number = |ty| matches!(ty, ValType::I32 | ValType::I64);
    module.globals.first().is_some_and(|global| global.ty.mutable && is_number(global.ty.value))
        && module.import_count(ItemKind::Global) + module.import_count(ItemKind::Memory) == 0
        && !module.memories.iter().any(|memory| memory.shared)
        && !module.exports.iter().any(is_first_global)
        && !module.exports.iter().any(|export| STACK_MOVERS.contains(&&export.name[..]))
}

/// A tool may have rearranged the module since it was linked, and kept its custom sections.
fn can_spare_first_page(module: &Module) -> bool {
    let placements = module.data.iter().filter_map(|segment| segment.placement.as_ref());
    let is_above =
        |offset: &[ConstOp]| matches!(*offset, [ConstOp::Bits(at)] if at >= PAGE_SIZE.into());
    module.import_count(ItemKind::Memory) == 0
        && module.memories.first().is_some_and(|memory| memory.minimum > 0 && !memory.shared)
        && placements.filter(|it| it.index == 0).all(|it| is_above(&it.offset))
}

impl<'a> Source<'a> {
    fn section(&mut self, payload: Payload<'a>) -> Result<()> {
        match payload {
            Payload::TypeSection(groups) => {
                let mut known = HashMap::new();
                for group in groups {
                    let ty = self.func_type(&group?)?;
                    let types = &mut self.module.types;
                    self.type_indices.push(*known.entry(ty).or_insert_with_key(|ty| {
                        types.push(ty.clone());
                        types.len() as u32 - 1
                    }));
                }
            }
            Payload::ImportSection(imports) => {
                imports.into_imports().try_for_each(|import| self.import(import?))?;
            }
            Payload::FunctionSection(functions) => {
                for ty in functions {
                    let type_index = self.type_indices[ty? as usize];
                    self.functions.push(SourceFunction { type_index, ..SourceFunction::default() });
                }
            }
            Payload::TableSection(tables) => {
                for table in tables {
                    let table = table?;
                    let initial = match table.init {
                        TableInit::RefNull => vec![ConstOp::Bits(0)],
                        TableInit::Expr(expr) => self.const_expr(&expr)?,
                    };
                    self.module.tables.push(Table { ty: self.table_type(table.ty)?, initial });
                }
            }
            Payload::MemorySection(memories) => {
                for memory in memories {
                    self.module.memories.push(memory_type(memory?));
                }
            }
            Payload::TagSection(tags) => {
                for tag in tags {
                    self.module.tags.push(self.type_indices[tag?.func_type_idx as usize]);
                }
            }
            Payload::GlobalSection(globals) => {
                for global in globals {
                    let global = global?;
                    let initial = self.const_expr(&global.init_expr)?;
                    self.module.globals.push(Global { ty: self.global_type(global.ty)?, initial });
                }
            }
            Payload::ExportSection(exports) => {
                exports.into_iter().try_for_each(|export| self.export(export?))?;
            }
            Payload::StartSection { func, .. } => self.start = Some(func),
            Payload::ElementSection(segments) => {
                segments.into_iter().try_for_each(|segment| self.element_segment(segment?))?;
            }
            Payload::DataSection(segments) => {
                segments.into_iter().try_for_each(|segment| self.data_segment(segment?))?;
            }
            // A malformed custom section does not make a module invalid.
            Payload::CustomSection(section) => self.custom(section.as_known()).unwrap_or(()),
            _ => {}
        }
        Ok(())
    }

    fn import(&mut self, import: wasmparser::Import<'a>) -> Result<()> {
        fn push<T>(list: &mut Vec<T>, item: T) -> u32 {
            list.push(item);
            list.len() as u32 - 1
        }
        let (kind, index) = match import.ty {
            TypeRef::Func(ty) | TypeRef::FuncExact(ty) => {
                let type_index = self.type_indices[ty as usize];
                let name = Some(import.name);
                self.functions.push(SourceFunction {
                    type_index,
                    name,
                    ..SourceFunction::default()
                });
                (ItemKind::Function, push(&mut self.module.imported_functions, type_index))
            }
            TypeRef::Table(ty) => {
                let table = Table { ty: self.table_type(ty)?, initial: Vec::new() };
                (ItemKind::Table, push(&mut self.module.tables, table))
            }
            TypeRef::Memory(ty) => {
                (ItemKind::Memory, push(&mut self.module.memories, memory_type(ty)))
            }
            TypeRef::Global(ty) => {
                let global = Global { ty: self.global_type(ty)?, initial: Vec::new() };
                (ItemKind::Global, push(&mut self.module.globals, global))
            }
            TypeRef::Tag(ty) => {
                let type_index = self.type_indices[ty.func_type_idx as usize];
                (ItemKind::Tag, push(&mut self.module.tags, type_index))
            }
        };
        let (module, name) = (import.module.to_owned(), import.name.to_owned());
        self.module.imports.push(Import { module, name, kind, index });
        Ok(())
    }

    fn export(&mut self, export: wasmparser::Export<'a>) -> Result<()> {
        let (kind, index) = match export.kind {
            ExternalKind::Func | ExternalKind::FuncExact => {
                self.functions[export.index as usize].name.get_or_insert(export.name);
                (ItemKind::Function, self.handle_for(export.index) - 1)
            }
            ExternalKind::Table => (ItemKind::Table, export.index),
            ExternalKind::Memory => (ItemKind::Memory, export.index),
            ExternalKind::Global => (ItemKind::Global, export.index),
            ExternalKind::Tag => (ItemKind::Tag, export.index),
        };
        self.module.exports.push(Export { name: export.name.to_owned(), kind, index, entry: None });
        Ok(())
    }

    fn element_segment(&mut self, segment: wasmparser::Element<'a>) -> Result<()> {
        let mut items = Vec::new();
        let element = match segment.items {
            ElementItems::Functions(functions) => {
                for function in functions {
                    items.push(ElementItem::Handle(self.handle_for(function?)));
                }
                RefType { nullable: false, ..RefType::FUNCREF }
            }
            ElementItems::Expressions(ty, exprs) => {
                for expr in exprs {
                    items.push(match self.const_expr(&expr?)?[..] {
                        [ConstOp::Bits(handle)] => ElementItem::Handle(handle as u32),
                        [ConstOp::Global(global)] => ElementItem::Global(global),
                        _ => return Err(Error::internal("arithmetic on a reference")),
                    });
                }
                self.ref_type(ty)?
            }
        };
        let placement = match segment.kind {
            ElementKind::Active { table_index, offset_expr } => {
                let offset = self.const_expr(&offset_expr)?;
                Some(Placement { index: table_index.unwrap_or(0), offset })
            }
            ElementKind::Passive => None,
            ElementKind::Declared => {
                items.clear();
                None
            }
        };
        self.module.elements.push(ElementSegment { element, placement, items });
        Ok(())
    }

    fn data_segment(&mut self, segment: wasmparser::Data<'a>) -> Result<()> {
        let placement = match segment.kind {
            DataKind::Active { memory_index, offset_expr } => {
                Some(Placement { index: memory_index, offset: self.const_expr(&offset_expr)? })
            }
            DataKind::Passive => None,
        };
        let start = self.data.len() as u32;
        self.data.extend_from_slice(segment.data);
        self.module.data.push(DataSegment { placement, bytes: start..self.data.len() as u32 });
        Ok(())
    }

    fn custom(&mut self, section: KnownCustom<'a>) -> Result<()> {
        match section {
            KnownCustom::Name(subsections) => {
                for subsection in subsections {
                    let names = match subsection? {
                        Name::Function(names) => names,
                        Name::Global(names) => {
                            let first = names.into_iter().next().transpose()?;
                            self.module.has_stack_pointer =
                                first.is_some_and(|it| (it.index, it.name) == (0, STACK_POINTER));
                            continue;
                        }
                        _ => continue,
                    };
                    for naming in names {
                        let naming = naming?;
                        if let Some(function) = self.functions.get_mut(naming.index as usize) {
                            function.name = Some(naming.name);
                        }
                    }
                }
            }
            KnownCustom::BranchHints(functions) => {
                for function in functions {
                    let function = function?;
                    for hint in function.hints {
                        let hint = hint?;
                        self.branch_hints.insert((function.func, hint.func_offset), hint.taken);
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }
}
