//! The functions of an object from `-flto`, by the table that LLVM appends for linkers.
//!
//! After its magic, the file is a row of blocks. The table and its strings are each the one blob of
//! such a block. LLVM's `IRSymtab.h` has the table's layout.

use super::function::{DefinedFunction, WASM_MAIN};

const STRINGS_BLOCK: usize = 23;
const TABLE_BLOCK: usize = 25;
/// The word of the table's header that has the place of the symbols, before their number.
const SYMBOLS_WORD: usize = 7;
const SYMBOL_SIZE: usize = 24;
const FLAGS_WORD: usize = 5;

const UNDEFINED: usize = 1 << 3;
const WEAK: usize = 1 << 4;
/// The attribute `export_name` sets it.
const USED: usize = 1 << 7;
const GLOBAL: usize = 1 << 10;
const EXECUTABLE: usize = 1 << 13;

pub fn is_one(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde")
}

pub fn functions(bytes: &[u8]) -> Result<Vec<DefinedFunction<'_>>, String> {
    let symbols = symbols(bytes).ok_or("LLVM bitcode without a table of symbols")?.into_iter();
    let public = symbols
        .filter(|(_, flags)| flags & (UNDEFINED | GLOBAL | EXECUTABLE) == GLOBAL | EXECUTABLE);
    let function = |(name, flags)| DefinedFunction {
        name,
        is_static: false,
        is_weak: flags & WEAK != 0,
        is_main: WASM_MAIN.contains(&name),
        export: (flags & USED != 0).then_some(name),
    };
    Ok(public.map(function).collect())
}

pub fn variables(bytes: &[u8]) -> Vec<&str> {
    let symbols = symbols(bytes).into_iter().flatten();
    let public = symbols.filter(|(_, flags)| flags & (UNDEFINED | GLOBAL | EXECUTABLE) == GLOBAL);
    public.map(|(name, _)| name).collect()
}

pub fn has_constructors(bytes: &[u8]) -> bool {
    is_one(bytes)
        && symbols(bytes).into_iter().flatten().any(|(name, _)| name == "llvm.global_ctors")
}

/// Each one's name and flags.
fn symbols(bytes: &[u8]) -> Option<Vec<(&str, usize)>> {
    let (table, strings) = (blob(bytes, TABLE_BLOCK)?, blob(bytes, STRINGS_BLOCK)?);
    let entries = table.get(word(table, SYMBOLS_WORD)?..)?.chunks_exact(SYMBOL_SIZE);
    let symbol = |entry| {
        let name = strings.get(word(entry, 0)?..)?.get(..word(entry, 1)?)?;
        Some((str::from_utf8(name).ok()?, word(entry, FLAGS_WORD)?))
    };
    entries.take(word(table, SYMBOLS_WORD + 1)?).map(symbol).collect()
}

/// The blob of a block, with whatever follows it.
fn blob(bytes: &[u8], wanted: usize) -> Option<&[u8]> {
    // A block has a word with its number from bit 2 on, and then one with its length in words.
    let mut block = bytes.get(4..)?;
    while word(block, 0)? >> 2 & 0xff != wanted {
        block = block.get(8 + 4 * word(block, 1)?..)?;
    }
    // The blob's abbreviation and its record's start take 24 bits. Its length follows in groups of
    // 6 bits, the highest of which says that another comes, and then padding to a word.
    let start = u64::from_le_bytes(*block.get(8..)?.first_chunk()?);
    let groups = (1..=6).find(|group| start >> (24 + 6 * group - 1) & 1 == 0)?;
    block.get(8 + (24 + 6 * groups as usize).next_multiple_of(32) / 8..)
}

fn word(bytes: &[u8], index: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(4 * index..)?.first_chunk()?) as usize)
}
