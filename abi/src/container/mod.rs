//! The ELF shared object that holds a module.
//!
//! A module, its text and its data have exactly one file, so the verifier checks a container by
//! writing it again. That freezes every byte written here: `docs/internals/file-format.md` specifies them.

mod eh_frame;
mod layout;
mod records;
mod relocatable;
mod symbol_tables;

pub use layout::{BUILD_ID, DESCRIPTOR_OFFSET, Layout, PAGE, Section};
pub use relocatable::write_relocatable;

use crate::code::PADDING;
use crate::descriptor::{self, HEADER_SIZE, Header};
use crate::limits::MAX_FILE;
use crate::module::Module;
use crate::names::Symbols;
use alloc::{borrow::Cow, vec, vec::Vec};
use core::{fmt, ops::Range};
use eh_frame::EhFrame;
use object::elf;
use records::{FileHeader, words};
use sha2::{Digest, Sha256};
use symbol_tables::{DynamicSymbols, SymbolTable};

/// The start of the build id's note: the sizes of its name and contents, its type and its name.
const NOTE_HEADER_SIZE: usize = 16;
const BUILD_ID_SIZE: usize = 20;
const DYNAMIC_TAGS: usize = 6;

/// `lea rax, [rip + distance]; ret`: the function that returns the descriptor's address.
const GETTER: [u8; 8] = [0x48, 0x8d, 0x05, 0, 0, 0, 0, 0xc3];
const GETTER_DISTANCE: Range<usize> = 3..7;

/// What names a file to a debugger.
pub type BuildId = [u8; BUILD_ID_SIZE];

/// Some of a file's bytes.
pub type Piece<'a> = Cow<'a, [u8]>;

/// The file would be larger than [`MAX_FILE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TooLarge;

impl fmt::Display for TooLarge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the compiled file would exceed the limit of {} MiB", MAX_FILE >> 20)
    }
}

impl core::error::Error for TooLarge {}

/// The file for a module. The metadata is written as it is, whether or not it is true.
pub fn write(module: &Module, text: &[u8], data: &[u8]) -> Result<Vec<u8>, TooLarge> {
    let mut file = write_in_pieces(module, text, data, BuildId::default())?.0.concat();
    let hash = Sha256::digest(&file);
    file[BUILD_ID].copy_from_slice(&hash[..BUILD_ID_SIZE]);
    Ok(file)
}

/// The file as consecutive pieces, which borrow the text and the data, and its layout.
pub fn write_in_pieces<'a>(
    module: &Module,
    text: &'a [u8],
    data: &'a [u8],
    build_id: BuildId,
) -> Result<(Vec<Piece<'a>>, Layout), TooLarge> {
    let getter = getter_range(text)?;
    let names = Symbols::of(module);
    let metadata = descriptor::encode_sections(module);
    let exported = DynamicSymbols::new(module, &names, getter.clone())?;
    let mut local = SymbolTable::of_functions(module);
    local.push(&names.descriptor(), getter.clone(), elf::STB_LOCAL);
    let frames = EhFrame::new(module, getter.clone());
    let section_names = Section::names();

    let layout = Layout::new(|section| match section {
        Section::BuildId => NOTE_HEADER_SIZE + BUILD_ID_SIZE,
        Section::Descriptor => HEADER_SIZE + metadata.len(),
        Section::Data => data.len(),
        Section::Hash => exported.hash_table.len(),
        Section::DynamicSymbols => exported.table.size(),
        Section::DynamicNames => exported.table.names.len(),
        Section::FrameIndex => frames.index_size(),
        Section::Frames => frames.size(),
        Section::Text => (getter.end as usize).next_multiple_of(PAGE),
        Section::Dynamic => DYNAMIC_TAGS * records::DYNAMIC_TAG_SIZE,
        Section::Symbols => local.size(),
        Section::Names => local.names.len(),
        Section::SectionNames => section_names.len(),
    })?;
    let start = |section| layout.range(section).start;
    let header = Header {
        version: module.version,
        size: layout.range(Section::Descriptor).len() as u32,
        text_offset: (start(Section::Text) - DESCRIPTOR_OFFSET) as u32,
        text_size: text.len() as u32,
        data_offset: (start(Section::Data) - DESCRIPTOR_OFFSET) as u32,
        data_size: data.len() as u32,
    };
    let getter_start = start(Section::Text) + getter.start as usize;
    let mut getter_code = GETTER;
    let distance = DESCRIPTOR_OFFSET as i32 - (getter_start + GETTER_DISTANCE.end) as i32;
    getter_code[GETTER_DISTANCE].copy_from_slice(&distance.to_le_bytes());
    let symbols = |table: &SymbolTable| table.encode(Section::Text.index(), start(Section::Text));
    let padding = |range: Range<usize>| vec![PADDING; range.len()];
    let (text_end, getter_end) = (start(Section::Text) + text.len(), getter_start + GETTER.len());

    let (mut pieces, mut end) = (Vec::new(), 0);
    let mut put = |at: usize, piece: Piece<'a>| {
        let gap = vec![0; at.checked_sub(end).expect("the pieces ascend")];
        end = at + piece.len();
        pieces.extend([gap.into(), piece]);
    };
    put(0, file_and_program_headers(&layout).into());
    put(start(Section::BuildId), note_header().into());
    put(BUILD_ID.start, build_id.to_vec().into());
    put(DESCRIPTOR_OFFSET, header.encode().into());
    put(DESCRIPTOR_OFFSET + HEADER_SIZE, metadata.into());
    put(start(Section::Data), data.into());
    put(start(Section::Hash), exported.hash_table.into());
    put(start(Section::DynamicSymbols), symbols(&exported.table).into());
    put(start(Section::DynamicNames), exported.table.names.into());
    put(start(Section::FrameIndex), frames.index(&layout).into());
    put(start(Section::Frames), frames.placed(&layout).into());
    put(start(Section::Text), text.into());
    put(text_end, padding(text_end..getter_start).into());
    put(getter_start, getter_code.to_vec().into());
    put(getter_end, padding(getter_end..layout.range(Section::Text).end).into());
    put(start(Section::Dynamic), dynamic_section(&layout).into());
    put(start(Section::Symbols), symbols(&local).into());
    put(start(Section::Names), local.names.into());
    put(start(Section::SectionNames), section_names.into());
    put(layout.section_headers().start, layout.encode_section_headers().into());
    Ok((pieces, layout))
}

/// Where the function that returns the descriptor is, counted from the start of the text.
fn getter_range(text: &[u8]) -> Result<Range<u32>, TooLarge> {
    let size = u32::try_from(text.len()).ok().filter(|size| *size <= MAX_FILE).ok_or(TooLarge)?;
    let start = size.next_multiple_of(16);
    Ok(start..start + GETTER.len() as u32)
}

fn file_and_program_headers(layout: &Layout) -> Vec<u8> {
    let segments = layout.segments();
    let header = FileHeader {
        ty: elf::ET_DYN,
        segments: segments.len() as u16,
        section_headers: layout.section_headers().start,
        sections: Section::ALL.len() as u16 + 1,
    };
    let mut out = header.encode();
    segments.iter().for_each(|segment| segment.encode(&mut out));
    out
}

fn note_header() -> Vec<u8> {
    words([4, BUILD_ID_SIZE as u32, elf::NT_GNU_BUILD_ID.0, u32::from_le_bytes(*b"GNU\0")])
}

fn dynamic_section(layout: &Layout) -> Vec<u8> {
    let tags: [_; DYNAMIC_TAGS] = [
        (elf::DT_GNU_HASH, layout.range(Section::Hash).start),
        (elf::DT_STRTAB, layout.range(Section::DynamicNames).start),
        (elf::DT_SYMTAB, layout.range(Section::DynamicSymbols).start),
        (elf::DT_STRSZ, layout.range(Section::DynamicNames).len()),
        (elf::DT_SYMENT, records::SYMBOL_SIZE),
        (elf::DT_NULL, 0),
    ];
    let fields = tags.into_iter().flat_map(|(tag, value)| [tag.0 as u64, value as u64]);
    fields.flat_map(u64::to_le_bytes).collect()
}
