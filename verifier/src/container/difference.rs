//! Says where a file departs from the canonical one, and what that part is for.

use super::violation;
use crate::{Rule, Violation};
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, SectionHeader64};
use object::read::elf::{FileHeader, ProgramHeader};
use wzc_abi::container::{Layout, Section};

/// A record's fields, each with the offset at which it ends.
type Fields = &'static [(usize, &'static str)];

#[rustfmt::skip]
const FILE_HEADER: Fields = &[
    (16, "e_ident"), (18, "e_type"), (20, "e_machine"), (24, "e_version"), (32, "e_entry"),
    (40, "e_phoff"), (48, "e_shoff"), (52, "e_flags"), (54, "e_ehsize"), (56, "e_phentsize"),
    (58, "e_phnum"), (60, "e_shentsize"), (62, "e_shnum"), (64, "e_shstrndx"),
];
#[rustfmt::skip]
const PROGRAM_HEADER: Fields = &[
    (4, "p_type"), (8, "p_flags"), (16, "p_offset"), (24, "p_vaddr"), (32, "p_paddr"),
    (40, "p_filesz"), (48, "p_memsz"), (56, "p_align"),
];
#[rustfmt::skip]
const SECTION_HEADER: Fields = &[
    (4, "sh_name"), (8, "sh_type"), (16, "sh_flags"), (24, "sh_addr"), (32, "sh_offset"),
    (40, "sh_size"), (44, "sh_link"), (48, "sh_info"), (56, "sh_addralign"), (64, "sh_entsize"),
];

fn field(fields: Fields, offset: usize) -> &'static str {
    fields.iter().find(|(end, _)| offset < *end).map_or("", |(_, name)| name)
}

/// At least one violation, for a file that differs from `canonical`.
pub fn explain(file: &[u8], canonical: &[u8], layout: &Layout) -> Vec<Violation> {
    let differs =
        |offset: &usize| file.get(*offset).is_some_and(|byte| *byte != canonical[*offset]);
    // The headers restate the sizes of the rest, so a difference in the rest says more.
    let loaded = layout.range(Section::BuildId).start..layout.range(Section::Dynamic).end;
    let headers = size_of::<FileHeader64<LE>>()..loaded.start;
    let offset = match loaded.chain(headers).find(differs) {
        Some(offset) => offset,
        None => match (other_sections(file, layout), (0..canonical.len()).find(differs)) {
            (Some(message), _) => return vec![violation(message)],
            (None, Some(offset)) => offset,
            (None, None) => return vec![violation(other_length(file.len(), canonical.len()))],
        },
    };
    let (found, wanted) = (file[offset], canonical[offset]);
    let place = format!("byte {offset:#x} of the file is {found:#04x}, not {wanted:#04x}");
    let mut violations = vec![violation(format!("{} ({place})", part(offset, canonical, layout)))];
    if layout.range(Section::Frames).contains(&offset) {
        let message = ".eh_frame does not say what the unwind rows say";
        violations.push(Violation::new(Rule::Unwind, message));
    }
    violations
}

fn other_length(found: usize, wanted: usize) -> String {
    if found < wanted {
        format!("the file is truncated: it has {found} bytes of {wanted}")
    } else {
        format!("the file has {} bytes after its end", found - wanted)
    }
}

/// What is wrong if sections were added, removed or resized.
fn other_sections(file: &[u8], layout: &Layout) -> Option<&'static str> {
    let header = FileHeader64::<LE>::parse(file).ok()?;
    let (table, count) = (header.e_shoff.get(LE), usize::from(header.e_shnum.get(LE)));
    let has_moved = table != layout.section_headers().start as u64
        && file.len() != layout.section_headers().end;
    if count == 0 {
        Some("the file was stripped of its section headers, which linkers need: use plain `strip`")
    } else if count != Section::ALL.len() + 1 || has_moved {
        Some(
            "the sections are neither those that `wzc compile` writes nor those that plain `strip` \
             leaves: a linker could read them differently from the loader",
        )
    } else {
        None
    }
}

fn part(offset: usize, canonical: &[u8], layout: &Layout) -> String {
    let section = Section::ALL.iter().find(|section| layout.range(**section).contains(&offset));
    let header_size = size_of::<FileHeader64<LE>>();
    if let Some(&section) = section {
        format!("{} {}", section.name(), requirement(section))
    } else if offset < header_size {
        let field = field(FILE_HEADER, offset);
        format!("{field} in the ELF header is not as `wzc compile` writes it")
    } else if offset < layout.range(Section::BuildId).start {
        let size = size_of::<ProgramHeader64<LE>>();
        let (index, within) = ((offset - header_size) / size, (offset - header_size) % size);
        let segments =
            FileHeader64::<LE>::parse(canonical).and_then(|h| h.program_headers(LE, canonical));
        let ty = segments.map_or(elf::PT_NULL, |segments| segments[index].p_type(LE));
        format!(
            "{} of segment {index} ({ty:?}) does not fit the module",
            field(PROGRAM_HEADER, within)
        )
    } else if let Some(offset) = offset.checked_sub(layout.section_headers().start) {
        let size = size_of::<SectionHeader64<LE>>();
        let section = (offset / size).checked_sub(1).map(|index| Section::ALL[index].name());
        let (field, section) = (field(SECTION_HEADER, offset % size), section.unwrap_or("0"));
        format!("{field} of section {section} does not agree with the segments")
    } else {
        "the padding between sections is not zero".to_owned()
    }
}

fn requirement(section: Section) -> &'static str {
    match section {
        Section::BuildId => "is not a GNU build id of 20 bytes",
        Section::Descriptor | Section::Data => "is not in its canonical form or place",
        Section::Hash => "is not the hash table of the symbols that the metadata gives",
        Section::DynamicSymbols => "does not lead to the entries that the metadata gives",
        Section::DynamicNames => "does not have the names and digest that the metadata gives",
        Section::FrameIndex => "does not match .eh_frame",
        Section::Frames => {
            "must restate the unwind rows, with no personality routine, LSDA or DWARF expression"
        }
        Section::Text => {
            "must have only int3 and the descriptor's function after the module's code"
        }
        Section::Dynamic => "does not have just the tags and values of a module",
        Section::Symbols | Section::Names => "does not name the functions that the metadata gives",
        Section::SectionNames => "does not have the names of a module's sections",
    }
}
