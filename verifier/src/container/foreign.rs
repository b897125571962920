//! Names the files that are something else altogether.

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::pod;
use object::read::elf::FileHeader;
use wzc_abi::container::DESCRIPTOR_OFFSET;
use wzc_abi::descriptor::{HEADER_SIZE, MAGIC};

/// What the file is, unless it is an ELF shared object for x86-64.
pub fn describe(file: &[u8]) -> Option<String> {
    if !file.starts_with(&elf::ELFMAG) {
        return Some(format!("not an ELF shared object: {}", describe_other_format(file)));
    }
    let Ok((header, _)) = pod::from_bytes::<FileHeader64<LE>>(file) else {
        return Some("the file is truncated: its ELF header is cut off".to_owned());
    };
    let (class, order) = (header.e_ident.class, header.e_ident.data);
    let (machine, ty) = (header.e_machine.get(LE), header.e_type.get(LE));
    let (found, wanted) = if class != elf::ELFCLASS64 {
        (format!("{class:?}"), "ELFCLASS64")
    } else if order != elf::ELFDATA2LSB {
        (format!("{order:?}"), "ELFDATA2LSB")
    } else if machine != elf::EM_X86_64 {
        (format!("{machine:?}"), "EM_X86_64")
    } else if ty != elf::ET_DYN {
        (format!("{ty:?}"), "ET_DYN")
    } else {
        return None;
    };
    Some(format!("not a shared object for x86-64: the ELF header says {found}, not {wanted}"))
}

fn describe_other_format(file: &[u8]) -> &'static str {
    let start = &file[..file.len().min(1024)];
    let is_text = start.iter().all(|byte| !byte.is_ascii_control() || byte.is_ascii_whitespace());
    if file.is_empty() {
        "the file is empty"
    } else if file.starts_with(b"\0asm") {
        "this is a WebAssembly module (.wasm), which `wzc compile` turns into one"
    } else if file.starts_with(b"!<arch>\n") || file.starts_with(b"!<thin>\n") {
        "this is a static archive"
    } else if is_text && matches!(start.trim_ascii_start(), [b'(', ..] | [b';', b';', ..]) {
        "this looks like WebAssembly text (.wat), which `wzc compile` turns into one"
    } else if is_text {
        "this is a text file, which a linker would obey as a linker script"
    } else {
        "it does not start with ELF's magic number"
    }
}

/// Why a shared object has no descriptor in its place.
pub fn without_descriptor(file: &[u8]) -> &'static str {
    let sections = FileHeader64::<LE>::parse(file).and_then(|header| header.sections(LE, file));
    let starts_like_one = |bytes: &[u8]| bytes.starts_with(&MAGIC);
    let is_elsewhere = sections.is_ok_and(|sections| {
        let mut contents =
            sections.iter().map(|s| object::read::elf::SectionHeader::data(s, LE, file));
        contents.any(|bytes| bytes.is_ok_and(starts_like_one))
    });
    if file.len() < DESCRIPTOR_OFFSET + HEADER_SIZE {
        "the file is truncated: it is too short to be a wzc module"
    } else if is_elsewhere {
        "the descriptor has moved: a tool has rewritten the file since `wzc compile` made it"
    } else {
        "not a wzc module: this is an ordinary shared object, with no wzc descriptor"
    }
}
