//! Dynamic symbol names, which bind a host only to a module that fits its header.

use super::export_suffix;
use crate::descriptor::encode_sections;
use crate::module::{Export, Global, ItemKind, Module, Table};
use crate::slot::{PAGE_SIZE, regions};
use crate::types::MemoryType;
use alloc::{format, string::String, vec::Vec};
use sha2::{Digest, Sha256};

/// The start of every dynamic symbol, so that no module can replace another library's function.
pub const SYMBOL_PREFIX: &str = "wzcm_";

const DIGEST_DOMAIN: &[u8] = b"wzc interface 1\0";
const DIGEST_BYTES: usize = 20;

/// The dynamic symbols of one module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbols {
    module: String,
    digest: String,
}

impl Symbols {
    /// Computes the module's digest.
    pub fn of(module: &Module) -> Self {
        let hash = Sha256::new()
            .chain_update(DIGEST_DOMAIN)
            .chain_update(encode_sections(&interface_and_layout(module)))
            .finalize();
        Self { module: module.name.clone(), digest: base32(&hash[..DIGEST_BYTES]) }
    }

    /// 160 bits, in base 32, that cover the module's name, its interface and all layout that its
    /// code relies on. An entry fits the instances of any module with the same digest.
    pub fn digest(&self) -> &str {
        &self.digest
    }

    /// The function that returns the address of the descriptor.
    pub fn descriptor(&self) -> String {
        format!("{SYMBOL_PREFIX}{}_{}", self.module, self.digest)
    }

    /// The entry of the function export with this name.
    pub fn export(&self, name: &str) -> String {
        format!("{SYMBOL_PREFIX}{}_{}_{}", self.module, export_suffix(name), self.digest)
    }
}

/// The module without whatever may change while its hosts stay as they were linked.
fn interface_and_layout(module: &Module) -> Module {
    // Naming every field makes whoever adds one decide whether the digest covers it.
    let Module {
        name,
        guard_size,
        types,
        imports,
        exports,
        imported_functions,
        helpers,
        tables,
        memories,
        globals,
        tags,
        functions,
        tests_after_table_calls,
        version: _,
        cpu: _,
        references: _,
        elements: _,
        data: _,
        start: _,
        unwind: _,
        traps: _,
        landing_pads: _,
        null_size: _,
        has_stack_pointer: _,
    } = module;
    let by_type = |export: &Export| {
        let entry = export.entry.and_then(|entry| functions.get(entry as usize));
        let index = entry.map_or(export.index, |entry| entry.type_index);
        Export { index, entry: None, ..export.clone() }
    };
    let mut memories = memories.clone();
    let spans: Vec<_> = regions(&memories).map(|region| region.span).collect();
    for (memory, span) in memories.iter_mut().zip(spans).skip(module.import_count(ItemKind::Memory))
    {
        *memory = MemoryType { minimum: 0, maximum: Some(span / PAGE_SIZE), ..*memory };
    }
    Module {
        name: name.clone(),
        guard_size: *guard_size,
        types: types.clone(),
        imports: imports.clone(),
        exports: exports.iter().map(by_type).collect(),
        imported_functions: imported_functions.clone(),
        helpers: helpers.clone(),
        tables: tables.iter().map(|table| Table { ty: table.ty, initial: Vec::new() }).collect(),
        memories,
        globals: globals
            .iter()
            .map(|global| Global { ty: global.ty, initial: Vec::new() })
            .collect(),
        tags: tags.clone(),
        tests_after_table_calls: *tests_after_table_calls,
        ..Module::default()
    }
}

/// RFC 4648's base 32 in lower case, of a multiple of five bytes.
fn base32(bytes: &[u8]) -> String {
    const DIGITS: &[u8; 32] = b"abcdefghijklmnopqrstuvwxyz234567";
    let digits = bytes.chunks(5).flat_map(|chunk| {
        let bits = chunk.iter().fold(0u64, |bits, &byte| bits << 8 | u64::from(byte));
        (0..8).rev().map(move |place| DIGITS[(bits >> (5 * place)) as usize % 32])
    });
    digits.map(char::from).collect()
}
