//! The same module as a relocatable object, for hosts that link statically.
//!
//! Its only relocations tie the descriptor, the getter and `.eh_frame` to the text. None touches the
//! module's code, so the bytes that were verified are the bytes that run.

use super::eh_frame::EhFrame;
use super::records::{FILE_HEADER_SIZE, FileHeader, SYMBOL_SIZE, SectionHeader, append};
use super::symbol_tables::{SymbolTable, exported_functions};
use super::{DESCRIPTOR_OFFSET, GETTER_DISTANCE, PAGE, Section, TooLarge};
use crate::descriptor::Header;
use crate::module::Module;
use crate::names::Symbols;
use alloc::{vec, vec::Vec};
use object::elf::{self, SHF_ALLOC, SHF_EXECINSTR, SHF_INFO_LINK};

// The indices of the sections that others refer to. The first two also have symbols at theirs.
const TEXT: u16 = 1;
const DESCRIPTOR: u16 = 2;
const FRAMES: u16 = 3;
const SYMBOLS: u16 = 4;
const NAMES: u16 = 5;

const RELOCATION_SIZE: usize = 24;

/// An `ET_REL` file with the contents and the global symbols of [`write`](super::write)'s.
pub fn write_relocatable(module: &Module, text: &[u8], data: &[u8]) -> Result<Vec<u8>, TooLarge> {
    let (pieces, layout) = super::write_in_pieces(module, text, data, Default::default())?;
    let shared = pieces.concat();
    let getter = super::getter_range(text)?;
    let mut code = shared[layout.range(Section::Text)].to_vec();
    let mut descriptor = shared[DESCRIPTOR_OFFSET..layout.range(Section::Data).end].to_vec();
    let frames = EhFrame::new(module, getter.clone());
    let mut frame_records = frames.unplaced();

    let field = getter.start as usize + GETTER_DISTANCE.start;
    let code_relocations = relocate(&mut code, [(field, -4)], DESCRIPTOR);
    let field = text_offset_field();
    let descriptor_relocations = relocate(&mut descriptor, [(field, field as i64)], TEXT);
    let fields = frames.address_fields().map(|(field, function)| (field, function.into()));
    let frame_relocations = relocate(&mut frame_records, fields, TEXT);

    let mut table = SymbolTable::of_functions(module);
    let mut symbols = vec![0; SYMBOL_SIZE];
    for section in [TEXT, DESCRIPTOR] {
        append!(symbols, 0u32, elf::STT_SECTION.0, elf::STV_DEFAULT.0, section, 0u64, 0u64);
    }
    let locals = symbols.len() / SYMBOL_SIZE + module.functions.len();
    for (name, code) in exported_functions(module, &Symbols::of(module), getter)? {
        table.push(&name, code, elf::STB_GLOBAL);
    }
    symbols.extend_from_slice(&table.encode(TEXT, 0)[SYMBOL_SIZE..]);

    let header = |ty, flags, align| SectionHeader { ty, flags, align, ..Default::default() };
    let none = elf::SectionFlags(0);
    let symbols_header = SectionHeader {
        link: NAMES,
        info: locals,
        entry_size: SYMBOL_SIZE,
        ..header(elf::SHT_SYMTAB, none, 8)
    };
    let relocations_of = |section: u16| SectionHeader {
        link: SYMBOLS,
        info: section.into(),
        entry_size: RELOCATION_SIZE,
        ..header(elf::SHT_RELA, SHF_INFO_LINK, 8)
    };
    Ok(assemble(vec![
        (".text", header(elf::SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR, PAGE), code),
        (".rodata", header(elf::SHT_PROGBITS, SHF_ALLOC, 16), descriptor),
        (".eh_frame", header(elf::SHT_PROGBITS, SHF_ALLOC, 8), frame_records),
        (".symtab", symbols_header, symbols),
        (".strtab", header(elf::SHT_STRTAB, none, 1), table.names),
        (".rela.text", relocations_of(TEXT), code_relocations),
        (".rela.rodata", relocations_of(DESCRIPTOR), descriptor_relocations),
        (".rela.eh_frame", relocations_of(FRAMES), frame_relocations),
        // Without this the host's stack would become executable.
        (".note.GNU-stack", header(elf::SHT_PROGBITS, none, 1), Vec::new()),
        (".shstrtab", header(elf::SHT_STRTAB, none, 1), Vec::new()),
    ]))
}

/// Where [`Header::text_offset`] is in a descriptor.
fn text_offset_field() -> usize {
    let marked = Header { text_offset: 1, ..Header::default() }.encode();
    marked.iter().zip(Header::default().encode()).take_while(|(a, b)| *a == b).count()
}

/// Clears 32-bit fields, and returns the relocations that set each to the distance from it to the
/// start of the section `target`, plus its addend.
fn relocate(
    contents: &mut [u8],
    fields: impl IntoIterator<Item = (usize, i64)>,
    target: u16,
) -> Vec<u8> {
    let mut out = Vec::new();
    for (field, addend) in fields {
        contents[field..field + 4].fill(0);
        append!(out, field as u64, elf::R_X86_64_PC32.0, u32::from(target), addend);
    }
    out
}

/// The file with these sections, the last of which is filled with the names of all.
fn assemble(mut sections: Vec<(&str, SectionHeader, Vec<u8>)>) -> Vec<u8> {
    let mut names = vec![0];
    for (name, header, _) in &mut sections {
        header.name = names.len() as u32;
        names.extend(name.bytes().chain([0]));
    }
    if let Some((_, _, contents)) = sections.last_mut() {
        *contents = names;
    }
    let mut file = vec![0; FILE_HEADER_SIZE];
    let mut headers = Vec::new();
    SectionHeader::default().encode(&mut headers);
    let count = sections.len() as u16 + 1;
    for (_, mut header, contents) in sections {
        let start = file.len();
        header.range = start..start + contents.len();
        header.encode(&mut headers);
        file.extend(contents);
        file.resize(file.len().next_multiple_of(16), 0);
    }
    let header =
        FileHeader { ty: elf::ET_REL, segments: 0, section_headers: file.len(), sections: count };
    file[..FILE_HEADER_SIZE].copy_from_slice(&header.encode());
    file.extend(headers);
    file
}
