//! The symbol tables, and the hash table of the dynamic one.

use super::TooLarge;
use super::records::{SYMBOL_SIZE, append, words};
use crate::limits::MAX_FILE;
use crate::module::Module;
use crate::names::Symbols;
use alloc::{string::String, vec, vec::Vec};
use core::ops::Range;
use object::elf;

/// The Bloom filter's second bit for a name comes from its hash shifted by this much.
const BLOOM_SHIFT: u32 = 26;

struct Symbol {
    name: u32,
    code: Range<u32>,
    binding: elf::SymbolBind,
}

/// Symbols of functions in the text, and their string table.
pub struct SymbolTable {
    symbols: Vec<Symbol>,
    pub names: Vec<u8>,
}

impl SymbolTable {
    fn new() -> Self {
        Self { symbols: Vec::new(), names: vec![0] }
    }

    /// A local symbol for each function.
    pub fn of_functions(module: &Module) -> Self {
        let mut table = Self::new();
        for function in &module.functions {
            // Debuggers print these names raw, and a NUL would end one early.
            let name = function.name.replace(char::is_control, "?");
            table.push(&name, function.code.clone(), elf::STB_LOCAL);
        }
        table
    }

    pub fn push(&mut self, name: &str, code: Range<u32>, binding: elf::SymbolBind) {
        self.symbols.push(Symbol { name: self.names.len() as u32, code, binding });
        self.names.extend_from_slice(name.as_bytes());
        self.names.push(0);
    }

    /// The size of the encoded table, with the null symbol.
    pub fn size(&self) -> usize {
        (self.symbols.len() + 1) * SYMBOL_SIZE
    }

    /// The table, for a text that starts at `address` in the section with index `section`.
    pub fn encode(&self, section: u16, address: usize) -> Vec<u8> {
        let mut out = vec![0; SYMBOL_SIZE];
        for Symbol { name, code, binding } in &self.symbols {
            append!(out, name, binding.0 << 4 | elf::STT_FUNC.0, elf::STV_DEFAULT.0, section);
            append!(out, address as u64 + u64::from(code.start), code.len() as u64);
        }
        out
    }
}

/// The name and code of each function that the file exports: the getter, then the entries.
pub fn exported_functions(
    module: &Module,
    names: &Symbols,
    getter: Range<u32>,
) -> Result<Vec<(String, Range<u32>)>, TooLarge> {
    let mut functions = vec![(names.descriptor(), getter)];
    let mut size = 0;
    for export in &module.exports {
        if let Some(entry) = export.entry.and_then(|entry| module.functions.get(entry as usize)) {
            let name = names.export(&export.name);
            // Each name repeats the module's, so together they can far outgrow the metadata.
            size += name.len();
            if size > MAX_FILE as usize {
                return Err(TooLarge);
            }
            functions.push((name, entry.code.clone()));
        }
    }
    Ok(functions)
}

/// The dynamic symbols, in the order that their GNU hash table needs.
pub struct DynamicSymbols {
    pub table: SymbolTable,
    pub hash_table: Vec<u8>,
}

impl DynamicSymbols {
    pub fn new(module: &Module, names: &Symbols, getter: Range<u32>) -> Result<Self, TooLarge> {
        let functions = exported_functions(module, names, getter)?.into_iter();
        let mut functions: Vec<_> =
            functions.map(|(name, code)| (elf::gnu_hash(name.as_bytes()), name, code)).collect();
        let buckets = (functions.len() as u32 / 2) | 1;
        functions.sort_by_key(|(hash, ..)| hash % buckets);
        let hashes: Vec<_> = functions.iter().map(|(hash, ..)| *hash).collect();
        let mut table = SymbolTable::new();
        for (_, name, code) in functions {
            table.push(&name, code, elf::STB_GLOBAL);
        }
        Ok(Self { table, hash_table: hash_table(&hashes, buckets) })
    }
}

/// The GNU hash table of the symbols from index 1, whose hashes are sorted by bucket.
fn hash_table(hashes: &[u32], bucket_count: u32) -> Vec<u8> {
    let bloom_size = hashes.len().div_ceil(4).next_power_of_two();
    let mut bloom = vec![0u64; bloom_size];
    let mut buckets = vec![0u32; bucket_count as usize];
    let mut chains = vec![0u32; hashes.len()];
    for (index, &hash) in hashes.iter().enumerate().rev() {
        bloom[hash as usize / 64 % bloom_size] |= 1 << (hash % 64) | 1 << (hash >> BLOOM_SHIFT);
        let bucket = &mut buckets[(hash % bucket_count) as usize];
        let ends_chain = *bucket == 0;
        chains[index] = hash & !1 | u32::from(ends_chain);
        *bucket = index as u32 + 1;
    }
    let mut out = words([bucket_count, 1, bloom_size as u32, BLOOM_SHIFT]);
    out.extend(bloom.into_iter().flat_map(u64::to_le_bytes));
    out.extend(words(buckets.into_iter().chain(chains)));
    out
}
