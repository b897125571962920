//! Edits to the ELF structures of a real file.

use std::fs;
use std::process::Command;

use object::elf::*;
use wzc_abi::container::{BUILD_ID, DESCRIPTOR_OFFSET, Section};
use wzc_abi::descriptor::{FORMAT_VERSION, MAGIC};
use wzc_tests::{scratch, succeed};
use wzc_verifier::{Rule, verify};

use super::samples::{BUSY, INERT, source, write};
use super::verdicts::{JudgedFile, check};

// The segments, and the offsets of fields in ELF's records.
const READ_ONLY: usize = 0;
const CODE: usize = 1;
const DYNAMIC: usize = 3;
const NOTE: usize = 4;
const FRAME_INDEX: usize = 5;
const STACK: usize = 6;
const P_FLAGS: usize = 4;
const P_OFFSET: usize = 8;
const P_VADDR: usize = 16;
const P_FILESZ: usize = 32;
const P_MEMSZ: usize = 40;
const P_ALIGN: usize = 48;
const SH_TYPE: usize = 4;
const SH_FLAGS: usize = 8;
const SH_ADDR: usize = 16;
const SH_OFFSET: usize = 24;
const SH_LINK: usize = 40;
const ST_INFO: usize = 4;
const ST_OTHER: usize = 5;
const ST_SHNDX: usize = 6;
const ST_VALUE: usize = 8;

fn segment(index: usize) -> usize {
    64 + 56 * index
}

fn section_header(section: Section) -> usize {
    BUSY.layout.section_headers().start + 64 * usize::from(section.index())
}

fn start(section: Section) -> usize {
    BUSY.layout.range(section).start
}

fn overwritten(file: &[u8], at: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = file.to_vec();
    file[at..at + bytes.len()].copy_from_slice(bytes);
    file
}

fn replaced(says: &str, bad: impl Into<Vec<u8>>) -> JudgedFile {
    JudgedFile {
        rule: Rule::Container,
        says: says.into(),
        bad: bad.into(),
        twin: BUSY.file.clone(),
    }
}

/// The twin has the same bytes in its build id, where they mean nothing.
fn edit(says: &str, at: usize, bytes: impl AsRef<[u8]>) -> JudgedFile {
    let twin = overwritten(&BUSY.file, BUILD_ID.start, bytes.as_ref());
    JudgedFile { twin, ..replaced(says, overwritten(&BUSY.file, at, bytes.as_ref())) }
}

fn flip(says: &str, at: usize) -> JudgedFile {
    edit(says, at, [BUSY.file[at] ^ 1])
}

fn address(value: usize) -> [u8; 8] {
    value.to_le_bytes()
}

/// For each constant, an edit that puts it at a place and must be reported by its name.
macro_rules! by_name {
    ($at:expr, $($constant:ident),+) => {
        [$(edit(stringify!($constant), $at, $constant.0.to_le_bytes())),+]
    };
}

fn file_header() -> Vec<JudgedFile> {
    let mut cases = vec![
        edit("e_ident", 7, [ELFOSABI_GNU.0]),
        edit("e_entry", 24, address(start(Section::Text))),
        flip("e_phoff", 32),
        flip("e_shoff", 41),
        flip("e_phnum", 56),
        edit("stripped of its section headers", 60, [0]),
    ];
    cases.extend(by_name!(4, ELFCLASS32));
    cases.extend(by_name!(5, ELFDATA2MSB));
    cases.extend(by_name!(16, ET_EXEC, ET_REL));
    cases.extend(by_name!(18, EM_AARCH64));
    cases
}

fn segments() -> Vec<JudgedFile> {
    let flags = |says, index, flags: ProgramFlags| {
        edit(says, segment(index) + P_FLAGS, flags.0.to_le_bytes())
    };
    let field = |says, index, field, value| edit(says, segment(index) + field, address(value));
    let mut cases = vec![
        edit("more than one PT_DYNAMIC", segment(NOTE), PT_DYNAMIC.0.to_le_bytes()),
        edit("p_type of segment 4", segment(NOTE), PT_LOAD.0.to_le_bytes()),
        edit("no PT_GNU_STACK", segment(STACK), PT_NOTE.0.to_le_bytes()),
        flags("executable stack", STACK, PF_R | PF_W | PF_X),
        flags("writable and executable", CODE, PF_R | PF_W | PF_X),
        flags("p_flags of segment 0", READ_ONLY, PF_R | PF_W),
        flags("p_flags of segment 0", READ_ONLY, PF_R | PF_X),
        field("p_vaddr of segment 0", READ_ONLY, P_VADDR, 1 << 20),
        field("p_vaddr of segment 1", CODE, P_VADDR, 0),
        field("p_offset of segment 1", CODE, P_OFFSET, 0),
        field("p_filesz of segment 1", CODE, P_FILESZ, 1 << 20),
        field("p_memsz of segment 1", CODE, P_MEMSZ, 1 << 46),
        field("p_align of segment 1", CODE, P_ALIGN, 1 << 46),
        field("p_vaddr of segment 3", DYNAMIC, P_VADDR, start(Section::Descriptor)),
        field("p_vaddr of segment 5", FRAME_INDEX, P_VADDR, start(Section::Descriptor)),
    ];
    cases.extend(by_name!(segment(NOTE), PT_TLS, PT_INTERP, PT_GNU_RELRO, PT_GNU_PROPERTY));
    cases
}

fn sections() -> Vec<JudgedFile> {
    let (symbols, data) = (section_header(Section::DynamicSymbols), section_header(Section::Data));
    let mut cases = vec![
        edit("sh_offset of section .dynsym", symbols + SH_OFFSET, address(start(Section::Symbols))),
        edit("sh_link of section .dynsym", symbols + SH_LINK, Section::Names.index().to_le_bytes()),
        edit("sh_addr of section .text", section_header(Section::Text) + SH_ADDR, address(0)),
        edit("sh_flags of section .wzc.data", data + SH_FLAGS, SHF_TLS.0.to_le_bytes()),
        edit(".shstrtab", start(Section::SectionNames) + 1, ".gnu.warning\0"),
        flip(".symtab", start(Section::Symbols) + 24 + ST_VALUE),
        flip(".note.gnu.build-id", start(Section::BuildId)),
        flip("padding", start(Section::Text) - 1),
    ];
    cases.extend(by_name!(data + SH_TYPE, SHT_RELA, SHT_INIT_ARRAY, SHT_GNU_VERNEED, SHT_HASH));
    cases
}

fn dynamic_tags() -> Vec<JudgedFile> {
    let fifth = start(Section::Dynamic) + 4 * 16;
    let mut cases = vec![flip(".dynamic", start(Section::Dynamic) + 8)];
    cases.extend(by_name!(fifth, DT_RELA, DT_REL, DT_RELR, DT_JMPREL, DT_TEXTREL, DT_PLTGOT));
    cases.extend(by_name!(fifth, DT_INIT, DT_FINI, DT_INIT_ARRAY, DT_FINI_ARRAY, DT_PREINIT_ARRAY));
    cases.extend(by_name!(fifth, DT_NEEDED, DT_SONAME, DT_RPATH, DT_RUNPATH, DT_FILTER));
    cases.extend(by_name!(fifth, DT_AUXILIARY, DT_AUDIT, DT_DEPAUDIT, DT_FLAGS, DT_FLAGS_1));
    cases.extend(by_name!(fifth, DT_HASH, DT_VERSYM));
    // In place of the end of the list.
    cases.extend(by_name!(fifth + 16, DT_INIT));
    cases
}

fn symbols() -> Vec<JudgedFile> {
    let first = start(Section::DynamicSymbols) + 24;
    let info =
        |says, bind: SymbolBind, ty: SymbolType| edit(says, first + ST_INFO, [bind.0 << 4 | ty.0]);
    let inner = BUSY.module.functions.iter().find(|function| !function.is_entry).unwrap();
    let inner = start(Section::Text) + inner.code.start as usize;
    let (names, hash) =
        (BUSY.layout.range(Section::DynamicNames), BUSY.layout.range(Section::Hash));
    vec![
        info("STT_GNU_IFUNC", STB_GLOBAL, STT_GNU_IFUNC),
        info("STT_TLS", STB_GLOBAL, STT_TLS),
        info("STT_OBJECT", STB_GLOBAL, STT_OBJECT),
        info("STB_WEAK", STB_WEAK, STT_FUNC),
        info("STB_GNU_UNIQUE", STB_GNU_UNIQUE, STT_FUNC),
        edit("STV_PROTECTED", first + ST_OTHER, [STV_PROTECTED.0]),
        edit("SHN_UNDEF", first + ST_SHNDX, [0, 0]),
        edit(".dynsym", first + ST_SHNDX, SHN_ABS.0.to_le_bytes()),
        flip("does not lead to the entries", first + ST_VALUE),
        edit("does not lead to the entries", first + ST_VALUE, address(inner)),
        edit("\"malloc\" lacks the prefix", names.start + 1, "malloc\0"),
        flip("digest", names.end - 2),
        flip("hash table", hash.start),
        flip("hash table", hash.start + 16),
        flip("hash table", hash.end - 4),
    ]
}

fn frames_and_code() -> Vec<JudgedFile> {
    let (frames, text) = (start(Section::Frames), BUSY.layout.range(Section::Text));
    let (augmentation, first_instruction) = (frames + 9, frames + 17);
    let getter = text.start + BUSY.text.len().next_multiple_of(16);
    let syscall = [0x0f, 0x05];
    vec![
        edit("personality", augmentation, "zP"),
        edit("LSDA", augmentation, "zL"),
        edit("DWARF expression", first_instruction, [0x0f, 1, 0x30]),
        JudgedFile { rule: Rule::Unwind, ..flip(".eh_frame", first_instruction + 2) },
        flip(".eh_frame_hdr", start(Section::FrameIndex) + 4),
        flip(".eh_frame_hdr", start(Section::FrameIndex) + 16),
        flip("the descriptor's function", getter + 3),
        edit("the descriptor's function", getter, syscall),
        edit("only int3", text.end - 2, syscall),
    ]
}

fn descriptor() -> Vec<JudgedFile> {
    let word = |says, index: usize, value: u32| {
        edit(says, DESCRIPTOR_OFFSET + MAGIC.len() + 4 * index, value.to_le_bytes())
    };
    vec![
        flip("no wzc descriptor", DESCRIPTOR_OFFSET + 1),
        word("newer format", 0, FORMAT_VERSION + 1),
        word("exceeds the limit", 1, u32::MAX),
        word("metadata is cut off", 1, 1 << 20),
        word("covers the header", 1, 0),
        word("text is cut off", 2, u32::MAX),
        word("text is cut off", 3, u32::MAX),
        word("canonical form or place", 4, 0),
        word("data is cut off", 5, 1 << 20),
        word("a known section", 6, 99),
        word("more bytes", 8, u32::MAX),
    ]
}

fn other_files() -> Vec<JudgedFile> {
    let folder = scratch();
    let ordinary = folder.path().join("ordinary.so");
    succeed(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .arg(&ordinary)
            .arg(source("ordinary.c")),
    );
    let ordinary = fs::read(ordinary).unwrap();
    let named = ["ordinary shared object", "DT_INIT_ARRAY", "PT_TLS", "STT_GNU_IFUNC"];
    let mut cases = vec![
        replaced("empty", ""),
        replaced(".wasm", "\0asm\x01\0\0\0"),
        replaced(".wat", "(module)"),
        replaced("linker script", "INPUT(-lc)\n"),
        replaced("static archive", "!<arch>\n"),
        replaced("magic number", "MZ\0"),
        replaced("ELF header is cut off", &BUSY.file[..20]),
        replaced("truncated", &BUSY.file[..300]),
        replaced("truncated", &BUSY.file[..BUSY.file.len() - 1]),
        replaced("1 bytes after its end", [&BUSY.file[..], &[0]].concat()),
    ];
    cases.extend(named.map(|says| replaced(says, ordinary.clone())));
    cases
}

fn after(tool: &[&str]) -> Vec<u8> {
    let folder = scratch();
    let path = write(folder.path(), "busy.so", &BUSY.file);
    succeed(Command::new(tool[0]).args(&tool[1..]).arg(&path).current_dir(folder.path()));
    fs::read(path).unwrap()
}

fn stripped() -> Vec<JudgedFile> {
    let twin = after(&["strip"]);
    assert!(twin.len() < BUSY.file.len());
    let tools: [&[&str]; 3] = [
        &["objcopy", "--add-gnu-debuglink=busy.so"],
        &["objcopy", "--strip-all", "--add-section=.gnu.warning=busy.so"],
        &["strip", "--keep-symbol=load"],
    ];
    tools
        .map(|tool| JudgedFile { twin: twin.clone(), ..replaced("plain `strip`", after(tool)) })
        .into()
}

#[test]
fn each_edit_is_rejected_by_name() {
    let structures = [file_header, segments, sections, dynamic_tags, symbols, frames_and_code];
    let groups = structures.into_iter().chain([descriptor, other_files, stripped]);
    check(&groups.flat_map(|cases| cases()).collect::<Vec<_>>());
}

#[test]
fn no_byte_of_the_container_is_free() {
    for (sample, file) in [(&INERT, INERT.file.clone()), (&BUSY, after(&["strip"]))] {
        let (layout, text) = (&sample.layout, sample.layout.range(Section::Text).start);
        let contents = [
            BUILD_ID,
            layout.range(Section::Descriptor),
            layout.range(Section::Data),
            text..text + sample.text.len(),
        ];
        for at in (0..file.len()).filter(|at| !contents.iter().any(|range| range.contains(at))) {
            assert!(verify(&overwritten(&file, at, &[file[at] ^ 1])).is_err(), "byte {at:#x}");
            assert!(verify(&file[..at]).is_err(), "the first {at} bytes");
        }
    }
}
