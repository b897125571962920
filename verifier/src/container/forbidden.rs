//! Names, in ELF's terms, what a rejected file has that no module may have.

use super::violation;
use crate::Violation;
use crate::report::quoted;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, ProgramHeader64, Sym64};
use object::read::elf::{FileHeader, ProgramHeader, SectionHeader, SectionTable, Sym};
use std::collections::HashSet;
use std::fmt::Debug;
use std::hash::Hash;
use wzc_abi::names::SYMBOL_PREFIX;

const MOST_ITEMS: usize = 32;
const LONGEST_NAME: usize = 1024;

pub fn find(file: &[u8]) -> Vec<Violation> {
    let Ok(header) = FileHeader64::<LE>::parse(file) else { return Vec::new() };
    let mut messages = Vec::new();
    if let Ok(segments) = header.program_headers(LE, file) {
        messages.extend(in_segments(segments));
        messages.extend(in_dynamic_tags(segments, file));
    }
    if let Ok(sections) = header.sections(LE, file) {
        messages.extend(in_symbols(&sections, file));
        messages.extend(in_sections(&sections));
    }
    messages.into_iter().map(violation).collect()
}

/// One message that names the first few different items that are not allowed, if there are any.
fn unexpected<T: Copy + Eq + Hash + Debug>(
    what: &str,
    items: impl Iterator<Item = T>,
    allowed: &[T],
) -> Option<String> {
    let mut seen: HashSet<_> = allowed.iter().copied().collect();
    let new = items.filter(|item| seen.insert(*item)).take(MOST_ITEMS);
    let names: Vec<_> = new.map(|item| format!("{item:?}")).collect();
    (!names.is_empty()).then(|| format!("forbidden {what}: {}", names.join(", ")))
}

fn in_segments(segments: &[ProgramHeader64<LE>]) -> Vec<String> {
    let allowed =
        [elf::PT_LOAD, elf::PT_DYNAMIC, elf::PT_NOTE, elf::PT_GNU_EH_FRAME, elf::PT_GNU_STACK];
    let types = || segments.iter().map(|segment| segment.p_type(LE));
    let mut messages = Vec::from_iter(unexpected("segments", types(), &allowed));
    let any = |ty, flags: elf::ProgramFlags| {
        segments.iter().any(|s| s.p_type(LE) == ty && s.p_flags(LE) & flags == flags)
    };
    if !types().any(|ty| ty == elf::PT_GNU_STACK) {
        messages.push("no PT_GNU_STACK, so the host's stack would become executable".to_owned());
    }
    if any(elf::PT_GNU_STACK, elf::PF_X) {
        messages.push("PT_GNU_STACK asks for an executable stack".to_owned());
    }
    if any(elf::PT_LOAD, elf::PF_W | elf::PF_X) {
        messages.push("a PT_LOAD segment is both writable and executable".to_owned());
    }
    if types().filter(|ty| *ty == elf::PT_DYNAMIC).count() > 1 {
        messages.push("more than one PT_DYNAMIC".to_owned());
    }
    messages
}

fn in_dynamic_tags(segments: &[ProgramHeader64<LE>], file: &[u8]) -> Option<String> {
    let allowed = [
        elf::DT_GNU_HASH,
        elf::DT_STRTAB,
        elf::DT_SYMTAB,
        elf::DT_STRSZ,
        elf::DT_SYMENT,
        elf::DT_NULL,
    ];
    let entries = segments.iter().find_map(|segment| segment.dynamic(LE, file).ok().flatten());
    let tags = entries.unwrap_or_default().iter().map(|entry| entry.d_tag.get(LE));
    let message = unexpected("dynamic tags", tags, &allowed)?;
    // Two names share a number, and `object` prefers the one that is never meant.
    Some(message.replace("DT_ENCODING", "DT_PREINIT_ARRAY"))
}

/// One example of each kind of fault.
fn in_symbols(sections: &SectionTable<'_, FileHeader64<LE>>, file: &[u8]) -> Vec<String> {
    let Ok(table) = sections.symbols(LE, file, elf::SHT_DYNSYM) else { return Vec::new() };
    let strings = sections.section(table.string_section()).and_then(|s| s.data(LE, file));
    let from_name = |symbol: &Sym64<LE>| strings.ok()?.get(symbol.st_name(LE) as usize..);
    let mut seen = HashSet::new();
    let mut messages = Vec::new();
    for symbol in table.iter().skip(1) {
        let rest = from_name(symbol).unwrap_or_default();
        let fault = if symbol.is_undefined(LE) {
            Fault::Undefined
        } else if symbol.st_type() != elf::STT_FUNC {
            Fault::Type(symbol.st_type())
        } else if symbol.st_bind() != elf::STB_GLOBAL {
            Fault::Binding(symbol.st_bind())
        } else if symbol.st_visibility() != elf::STV_DEFAULT {
            Fault::Visibility(symbol.st_visibility())
        } else if !rest.starts_with(SYMBOL_PREFIX.as_bytes()) {
            Fault::Prefix
        } else {
            continue;
        };
        if seen.insert(fault) {
            let name = rest.iter().copied().take(LONGEST_NAME).take_while(|byte| *byte != 0);
            let name = quoted(&String::from_utf8_lossy(&name.collect::<Vec<_>>()));
            messages.push(format!("the dynamic symbol {name} {}", fault.describe()));
        }
    }
    messages
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fault {
    Undefined,
    Type(elf::SymbolType),
    Binding(elf::SymbolBind),
    Visibility(elf::SymbolVisibility),
    Prefix,
}

impl Fault {
    fn describe(self) -> String {
        match self {
            Self::Undefined => "is undefined (SHN_UNDEF)".to_owned(),
            Self::Type(ty) => format!("has the forbidden type {ty:?}"),
            Self::Binding(binding) => format!("has the forbidden binding {binding:?}"),
            Self::Visibility(visibility) => format!("has the forbidden visibility {visibility:?}"),
            Self::Prefix => {
                format!("lacks the prefix {SYMBOL_PREFIX}, so it could replace another")
            }
        }
    }
}

fn in_sections(sections: &SectionTable<'_, FileHeader64<LE>>) -> Option<String> {
    let allowed = [
        elf::SHT_NULL,
        elf::SHT_NOTE,
        elf::SHT_PROGBITS,
        elf::SHT_GNU_HASH,
        elf::SHT_DYNSYM,
        elf::SHT_DYNAMIC,
        elf::SHT_SYMTAB,
        elf::SHT_STRTAB,
    ];
    let types = sections.iter().map(|section| section.sh_type(LE));
    unexpected("section types", types, &allowed)
}
