//! ELF's fixed-size records, for x86-64.

use alloc::vec::Vec;
use core::ops::Range;
use object::elf;

pub const FILE_HEADER_SIZE: usize = 64;
pub const PROGRAM_HEADER_SIZE: usize = 56;
pub const SECTION_HEADER_SIZE: usize = 64;
pub const SYMBOL_SIZE: usize = 24;
pub const DYNAMIC_TAG_SIZE: usize = 16;

/// Appends integers in little-endian order, each in the width of its type.
macro_rules! append {
    ($out:expr, $($value:expr),+ $(,)?) => {{
        $($out.extend_from_slice(&$value.to_le_bytes());)+
    }};
}
pub(super) use append;

pub fn words(words: impl IntoIterator<Item = u32>) -> Vec<u8> {
    words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// The header of a file whose program headers come next, and whose last section names the others.
pub struct FileHeader {
    pub ty: elf::FileType,
    pub segments: u16,
    pub section_headers: usize,
    pub sections: u16,
}

impl FileHeader {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = elf::ELFMAG.to_vec();
        append!(out, elf::ELFCLASS64.0, elf::ELFDATA2LSB.0, elf::EV_CURRENT.0);
        out.resize(size_of::<elf::Ident>(), 0);
        let (entry, flags) = (0u64, 0u32);
        let program_headers = if self.segments == 0 { 0 } else { FILE_HEADER_SIZE as u64 };
        append!(out, self.ty.0, elf::EM_X86_64.0, u32::from(elf::EV_CURRENT.0), entry);
        append!(out, program_headers, self.section_headers as u64, flags);
        append!(out, FILE_HEADER_SIZE as u16, PROGRAM_HEADER_SIZE as u16, self.segments);
        append!(out, SECTION_HEADER_SIZE as u16, self.sections, self.sections - 1);
        out
    }
}

/// A segment whose addresses are its offsets in the file.
pub struct Segment {
    pub ty: elf::ProgramType,
    pub flags: elf::ProgramFlags,
    pub range: Range<usize>,
    pub align: usize,
}

impl Segment {
    pub fn encode(&self, out: &mut Vec<u8>) {
        let (start, size) = (self.range.start as u64, self.range.len() as u64);
        append!(out, self.ty.0, self.flags.0, start, start, start, size, size, self.align as u64);
    }
}

#[derive(Default)]
pub struct SectionHeader {
    pub name: u32,
    pub ty: elf::SectionType,
    pub flags: elf::SectionFlags,
    pub address: usize,
    pub range: Range<usize>,
    pub link: u16,
    pub info: usize,
    pub align: usize,
    pub entry_size: usize,
}

impl SectionHeader {
    pub fn encode(&self, out: &mut Vec<u8>) {
        append!(out, self.name, self.ty.0, self.flags.0, self.address as u64);
        append!(out, self.range.start as u64, self.range.len() as u64);
        append!(out, u32::from(self.link), self.info as u32);
        append!(out, self.align as u64, self.entry_size as u64);
    }
}
