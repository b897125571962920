//! Where each part of the file lies. An address equals its offset in the file.

use super::records::{
    DYNAMIC_TAG_SIZE, FILE_HEADER_SIZE, PROGRAM_HEADER_SIZE, SECTION_HEADER_SIZE, SYMBOL_SIZE,
    SectionHeader, Segment,
};
use super::{BUILD_ID_SIZE, NOTE_HEADER_SIZE, TooLarge};
use crate::limits::MAX_FILE;
use alloc::{vec, vec::Vec};
use core::ops::Range;
use object::elf::{self, PF_R, PF_W, PF_X, SHF_ALLOC, SHF_EXECINSTR, SHF_WRITE};

/// The size of a page of x86-64.
pub const PAGE: usize = 4096;

/// Where the descriptor is, in this format and every later one.
pub const DESCRIPTOR_OFFSET: usize = 512;

const SEGMENTS: usize = 7;
const HEADERS_END: usize = FILE_HEADER_SIZE + SEGMENTS * PROGRAM_HEADER_SIZE;

/// Where the contents of the build id are. Its note is the first section.
pub const BUILD_ID: Range<usize> = {
    let start = HEADERS_END + NOTE_HEADER_SIZE;
    start..start + BUILD_ID_SIZE
};

macro_rules! sections {
    ($($(#[$doc:meta])* $section:ident = $name:literal, $ty:ident;)*) => {
        /// The sections, in the order of the file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Section {
            $($(#[$doc])* $section,)*
        }

        impl Section {
            /// All of them, in order.
            pub const ALL: &[Self] = &[$(Self::$section),*];

            /// Its name in the file.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$section => $name,)*
                }
            }

            const fn ty(self) -> elf::SectionType {
                match self {
                    $(Self::$section => elf::$ty,)*
                }
            }
        }
    };
}

sections! {
    /// The note with the build id.
    BuildId = ".note.gnu.build-id", SHT_NOTE;
    /// The metadata.
    Descriptor = ".wzc.module", SHT_PROGBITS;
    /// The bytes of the data segments.
    Data = ".wzc.data", SHT_PROGBITS;
    /// The hash table of the dynamic symbols.
    Hash = ".gnu.hash", SHT_GNU_HASH;
    /// The dynamic symbols.
    DynamicSymbols = ".dynsym", SHT_DYNSYM;
    /// Their names.
    DynamicNames = ".dynstr", SHT_STRTAB;
    /// The search table for the next section.
    FrameIndex = ".eh_frame_hdr", SHT_PROGBITS;
    /// The unwind rows in DWARF's form, ended by a zero word.
    Frames = ".eh_frame", SHT_PROGBITS;
    /// The text, the function that returns the descriptor, and padding to a whole page.
    Text = ".text", SHT_PROGBITS;
    /// The dynamic tags. They are writable because older loaders relocate them in place.
    Dynamic = ".dynamic", SHT_DYNAMIC;
    /// A symbol for each function, for debuggers. Nothing from here on is loaded.
    Symbols = ".symtab", SHT_SYMTAB;
    /// Their names.
    Names = ".strtab", SHT_STRTAB;
    /// The names of the sections.
    SectionNames = ".shstrtab", SHT_STRTAB;
}

impl Section {
    /// Its place in the section header table.
    pub const fn index(self) -> u16 {
        self as u16 + 1
    }

    /// The contents of [`Section::SectionNames`].
    pub(super) fn names() -> Vec<u8> {
        let names = Self::ALL.iter().flat_map(|section| section.name().bytes().chain([0]));
        [0].into_iter().chain(names).collect()
    }

    fn align(self, size: usize) -> usize {
        match self {
            Self::Text => PAGE,
            // So that it can be mapped from the file.
            Self::Data if size >= PAGE => PAGE,
            Self::Descriptor | Self::Data => 16,
            Self::Hash | Self::DynamicSymbols | Self::Frames | Self::Dynamic | Self::Symbols => 8,
            Self::BuildId | Self::FrameIndex => 4,
            Self::DynamicNames | Self::Names | Self::SectionNames => 1,
        }
    }

    fn flags(self) -> elf::SectionFlags {
        match self {
            Self::Text => SHF_ALLOC | SHF_EXECINSTR,
            Self::Dynamic => SHF_ALLOC | SHF_WRITE,
            Self::Symbols | Self::Names | Self::SectionNames => elf::SectionFlags(0),
            _ => SHF_ALLOC,
        }
    }
}

/// Where the parts of one file are.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout([Range<usize>; Section::ALL.len()]);

impl Layout {
    pub(super) fn new(size_of: impl Fn(Section) -> usize) -> Result<Self, TooLarge> {
        let mut end = HEADERS_END;
        let layout = Self(core::array::from_fn(|index| {
            let section = Section::ALL[index];
            let size = size_of(section);
            let start = match section {
                Section::Descriptor => DESCRIPTOR_OFFSET,
                _ => end.next_multiple_of(section.align(size)),
            };
            end = start + size;
            start..end
        }));
        if layout.file_size() <= MAX_FILE as usize { Ok(layout) } else { Err(TooLarge) }
    }

    /// Where a section is.
    pub fn range(&self, section: Section) -> Range<usize> {
        self.0[section as usize].clone()
    }

    /// Where the section header table is, which ends the file.
    pub fn section_headers(&self) -> Range<usize> {
        let start = self.range(Section::SectionNames).end.next_multiple_of(8);
        start..start + (Section::ALL.len() + 1) * SECTION_HEADER_SIZE
    }

    fn file_size(&self) -> usize {
        self.section_headers().end
    }

    pub(super) fn segments(&self) -> [Segment; SEGMENTS] {
        let segment = |ty, flags, range, align| Segment { ty, flags, range, align };
        [
            segment(elf::PT_LOAD, PF_R, 0..self.range(Section::Frames).end, PAGE),
            segment(elf::PT_LOAD, PF_R | PF_X, self.range(Section::Text), PAGE),
            segment(elf::PT_LOAD, PF_R | PF_W, self.range(Section::Dynamic), PAGE),
            segment(elf::PT_DYNAMIC, PF_R | PF_W, self.range(Section::Dynamic), 8),
            segment(elf::PT_NOTE, PF_R, self.range(Section::BuildId), 4),
            segment(elf::PT_GNU_EH_FRAME, PF_R, self.range(Section::FrameIndex), 4),
            segment(elf::PT_GNU_STACK, PF_R | PF_W, 0..0, 16),
        ]
    }

    pub(super) fn encode_section_headers(&self) -> Vec<u8> {
        let mut out = vec![0; SECTION_HEADER_SIZE];
        let mut name = 1;
        for &section in Section::ALL {
            let range = self.range(section);
            // A symbol table's `info` counts its local symbols.
            let (link, info, entry_size) = match section {
                Section::Hash => (Section::DynamicSymbols.index(), 0, 0),
                Section::DynamicSymbols => (Section::DynamicNames.index(), 1, SYMBOL_SIZE),
                Section::Dynamic => (Section::DynamicNames.index(), 0, DYNAMIC_TAG_SIZE),
                Section::Symbols => {
                    (Section::Names.index(), range.len() / SYMBOL_SIZE, SYMBOL_SIZE)
                }
                _ => (0, 0, 0),
            };
            let address = if section <= Section::Dynamic { range.start } else { 0 };
            let (ty, flags, align) = (section.ty(), section.flags(), section.align(range.len()));
            SectionHeader { name, ty, flags, address, range, link, info, align, entry_size }
                .encode(&mut out);
            name += section.name().len() as u32 + 1;
        }
        out
    }
}
