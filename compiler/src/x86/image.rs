//! The file that `wzc cc --guest x86-64` links: its bytes by address, its symbols and its relocations.

use super::unwinding::UnwindTables;
use crate::error::{Error, Result};
use object::elf::{self, FileHeader64};
use object::read::elf::{FileHeader, ProgramHeader, Rela, SectionHeader, Sym};
use object::{LittleEndian as LE, read};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use wzc_manifest::{ADAPTED_CALLBACK, Manifest, SECTION, THREAD_BLOCK, UNUSED_MARGIN};

/// The highest address of the image, so that any fits a displacement.
const MAX_ADDRESS: u64 = 1 << 30;

const RELINK: &str =
    "link the objects or archives with `wzc cc --guest x86-64`, and pass its result";

type SectionTable<'a> = read::elf::SectionTable<'a, FileHeader64<LE>>;

pub(super) struct GuestImage<'a> {
    pub manifest: Manifest,
    /// Those that are loaded and have bytes, by ascending address.
    pub sections: Vec<LoadedSection<'a>>,
    /// The lowest address of the image, which is where the stack ends.
    pub start: u64,
    /// Where the thread-local variables go, where their first values were linked, and those.
    pub thread_data: (u64, u64, &'a [u8]),
    /// The address that `fs:` stands for. [`THREAD_BLOCK`] lies above it.
    pub thread_pointer: u64,
    pub functions: BTreeMap<u64, FunctionSymbol<'a>>,
    /// The address of each name, where a global symbol hides local ones.
    pub addresses: HashMap<&'a str, u64>,
    /// The address of [`ADAPTED_CALLBACK`].
    pub adapted_callback: Option<u32>,
    /// The parts that gcc has split off each function, by its name.
    cold_parts: HashMap<&'a str, Vec<Range<u64>>>,
    /// The local symbols that have no type, which only assemblers such as nasm keep.
    pub labels: BTreeSet<u64>,
    /// The end of each named piece of data, by its start.
    objects: BTreeMap<u64, u64>,
    /// Each field that the linker has filled with an address or a distance.
    pub relocations: BTreeMap<u64, Relocated>,
    /// Each address that code refers to, with the place that does.
    pub references: BTreeSet<(u64, u64)>,
    /// The addresses in the code that data holds.
    pub held: BTreeSet<u64>,
    pub unwinding: UnwindTables,
}

pub(super) struct LoadedSection<'a> {
    pub address: u64,
    pub bytes: &'a [u8],
    pub name: &'a [u8],
    pub is_code: bool,
    pub is_constant: bool,
}

#[derive(Clone, Copy)]
pub(super) struct FunctionSymbol<'a> {
    pub name: &'a str,
    /// 0 if it is not known.
    pub size: u64,
    /// Whether other objects could call it.
    pub is_global: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relocated {
    /// An address of this many bytes.
    Absolute(usize),
    /// A distance of four bytes, or whatever the linker has relaxed that to.
    Relative,
}

fn damaged(what: impl std::fmt::Display) -> Error {
    Error::new(format!("the ELF file is damaged: {what}"))
}

impl<'a> GuestImage<'a> {
    pub fn read(file: &'a [u8]) -> Result<Self> {
        let header = check_kind(file)?;
        let table = header.sections(LE, file).map_err(damaged)?;
        let Some((_, manifest)) = table.section_by_name(LE, SECTION.as_bytes()) else {
            return Err(Error::new(format!("this executable is not a guest: {RELINK}")));
        };
        let manifest = Manifest::parse(manifest.data(LE, file).map_err(damaged)?)
            .map_err(|error| damaged(format_args!("its manifest: {error}")))?;
        let mut image = Self {
            manifest,
            sections: Vec::new(),
            start: MAX_ADDRESS,
            thread_data: (0, 0, &[]),
            thread_pointer: 0,
            functions: BTreeMap::new(),
            addresses: HashMap::new(),
            adapted_callback: None,
            cold_parts: HashMap::new(),
            labels: BTreeSet::new(),
            objects: BTreeMap::new(),
            relocations: BTreeMap::new(),
            references: BTreeSet::new(),
            held: BTreeSet::new(),
            unwinding: UnwindTables::default(),
        };
        image.read_segments(header, file)?;
        image.read_sections(&table, file)?;
        image.read_symbols(&table, file).map_err(damaged)?;
        image.read_relocations(&table, file).map_err(damaged)?;
        if image.functions.is_empty() || image.relocations.is_empty() {
            return Err(Error::new("this guest is stripped: pass it as `wzc cc` wrote it"));
        }
        image.unwinding = UnwindTables::read(&image)?;
        image.held.extend(&image.unwinding.called);
        Ok(image)
    }

    fn read_segments(&mut self, header: &FileHeader64<LE>, file: &'a [u8]) -> Result<()> {
        let (mut end, mut thread) = (0, (0, 0, 1, &[][..]));
        for segment in header.program_headers(LE, file).map_err(damaged)? {
            let (address, size) = (segment.p_vaddr(LE), segment.p_memsz(LE));
            if ![elf::PT_LOAD, elf::PT_TLS].contains(&segment.p_type(LE)) {
                continue;
            }
            if address.saturating_add(size).max(segment.p_align(LE)) > MAX_ADDRESS / 2 {
                let limit = MAX_ADDRESS >> 21;
                return Err(Error::new(format!(
                    "the stack, code and data exceed the limit of {limit} MiB"
                )));
            }
            if segment.p_type(LE) == elf::PT_TLS {
                let bytes = segment.data(LE, file).ok().filter(|bytes| bytes.len() as u64 <= size);
                let bytes = bytes.ok_or_else(|| damaged("its thread-local data"))?;
                thread = (address, size, segment.p_align(LE).max(1), bytes);
            } else {
                self.start = self.start.min(address);
                end = end.max(address + size);
            }
        }
        if self.start <= UNUSED_MARGIN || self.start > end {
            return Err(damaged("it leaves no room for a stack"));
        }
        let (source, size, alignment, bytes) = thread;
        let size = size.next_multiple_of(alignment);
        self.thread_pointer = (end + size).next_multiple_of(alignment.max(64));
        self.thread_data = (self.thread_pointer - size, source, bytes);
        Ok(())
    }

    fn read_sections(&mut self, table: &SectionTable<'a>, file: &'a [u8]) -> Result<()> {
        for section in table.iter().filter(|section| is_loaded(section)) {
            let bytes = section.data(LE, file).map_err(damaged)?;
            let name = table.section_name(LE, section).map_err(damaged)?;
            let flags = section.sh_flags(LE);
            if !bytes.is_empty() {
                self.sections.push(LoadedSection {
                    address: section.sh_addr(LE),
                    bytes,
                    name,
                    is_code: flags.contains(elf::SHF_EXECINSTR),
                    is_constant: !flags.contains(elf::SHF_WRITE)
                        || name.starts_with(b".data.rel.ro"),
                });
            }
        }
        self.sections.sort_by_key(|section| section.address);
        let mut end = self.start;
        for section in &self.sections {
            if section.address < end || section.address > MAX_ADDRESS {
                return Err(damaged("its sections overlap"));
            }
            end = section.address + section.bytes.len() as u64;
        }
        if end > self.thread_data.0 { Err(damaged("a section is in no segment")) } else { Ok(()) }
    }

    fn read_symbols(&mut self, table: &SectionTable<'a>, file: &'a [u8]) -> read::Result<()> {
        let symbols = table.symbols(LE, file, elf::SHT_SYMTAB)?;
        for symbol in symbols.iter().filter(|symbol| !symbol.is_undefined(LE)) {
            let name = str::from_utf8(symbols.symbol_name(LE, symbol)?).unwrap_or("?");
            let (address, size) = (symbol.st_value(LE), symbol.st_size(LE).min(MAX_ADDRESS));
            // The linker makes hidden symbols local.
            let is_global = !symbol.is_local() || symbol.st_visibility() != elf::STV_DEFAULT;
            // nasm gives its functions no type.
            let is_function = symbol.st_type() == elf::STT_FUNC
                || symbol.st_type() == elf::STT_NOTYPE && is_global;
            if symbol.st_type() == elf::STT_OBJECT && size > 0 && address < MAX_ADDRESS {
                self.objects.insert(address, address + size);
                if name == ADAPTED_CALLBACK {
                    self.adapted_callback = Some(address as u32);
                }
            } else if !is_function || !self.is_code(address) {
                let is_label = symbol.st_type() == elf::STT_NOTYPE && !is_global;
                self.labels
                    .extend((is_label && symbol.st_shndx(LE) != elf::SHN_ABS).then_some(address));
            } else if let Some((owner, _)) = name.rsplit_once(".cold") {
                self.cold_parts.entry(owner).or_default().push(address..address + size);
            } else {
                let new = FunctionSymbol { name, size, is_global };
                let known = self.functions.entry(address).or_insert(new);
                // Of several names, that without underscores is the one that users know.
                let merit =
                    |each: FunctionSymbol<'_>| (each.is_global, !each.name.starts_with('_'));
                let size = size.max(known.size);
                *known = FunctionSymbol {
                    size,
                    ..std::cmp::max_by_key(new, *known, |each| merit(*each))
                };
                if is_global || !self.addresses.contains_key(name) {
                    self.addresses.insert(name, address);
                }
            }
        }
        Ok(())
    }

    fn read_relocations(&mut self, table: &SectionTable<'a>, file: &'a [u8]) -> read::Result<()> {
        for section in table.iter() {
            let Some((relocations, _)) = section.rela(LE, file)? else { continue };
            if !table.section(section.info_link(LE)).is_ok_and(is_loaded) {
                continue;
            }
            for relocation in relocations {
                let kind = match relocation.r_type(LE, false) {
                    elf::R_X86_64_64 => Relocated::Absolute(8),
                    elf::R_X86_64_32 | elf::R_X86_64_32S => Relocated::Absolute(4),
                    elf::R_X86_64_PC32
                    | elf::R_X86_64_PLT32
                    | elf::R_X86_64_GOTPCREL
                    | elf::R_X86_64_GOTPCRELX
                    | elf::R_X86_64_REX_GOTPCRELX => Relocated::Relative,
                    _ => continue,
                };
                self.relocations.insert(relocation.r_offset(LE), kind);
            }
        }
        // The linker makes these tables itself, and writes no relocations for them.
        for got in self.sections.iter().filter(|section| section.name.starts_with(b".got")) {
            let entries = (got.address..got.address + got.bytes.len() as u64).step_by(8);
            self.relocations.extend(entries.map(|entry| (entry, Relocated::Absolute(8))));
        }
        for (&field, &kind) in &self.relocations {
            let target = match kind {
                Relocated::Absolute(size) => self.number(field, size),
                Relocated::Relative => self.number(field, 4).map(|to| to.wrapping_add(field + 4)),
            };
            let Some(target) = target else { continue };
            if self.is_code(field) {
                self.references.insert((target, field));
            }
            if kind != Relocated::Relative && self.is_code(target) && !self.is_code(field) {
                self.held.insert(target);
            }
        }
        Ok(())
    }

    pub fn section_at(&self, address: u64) -> Option<&LoadedSection<'a>> {
        let after = self.sections.partition_point(|section| section.address <= address);
        let section = &self.sections[after.checked_sub(1)?];
        (address - section.address < section.bytes.len() as u64).then_some(section)
    }

    /// From `address` to the end of its section.
    pub fn bytes_at(&self, address: u64) -> Option<&'a [u8]> {
        self.section_at(address)
            .map(|section| &section.bytes[(address - section.address) as usize..])
    }

    /// The number of 4 or 8 bytes there, sign-extended.
    pub fn number(&self, address: u64, size: usize) -> Option<u64> {
        let bytes = self.bytes_at(address)?;
        Some(match size {
            4 => i64::from(i32::from_le_bytes(*bytes.first_chunk()?)).cast_unsigned(),
            _ => u64::from_le_bytes(*bytes.first_chunk()?),
        })
    }

    pub fn is_code(&self, address: u64) -> bool {
        self.section_at(address).is_some_and(|section| section.is_code)
    }

    pub fn is_function(&self, address: u64) -> bool {
        self.functions.contains_key(&address)
    }

    /// Whether a place in the code has a label, and starts no function.
    pub fn is_label(&self, address: u64) -> bool {
        self.labels.contains(&address) && self.is_code(address) && !self.is_function(address)
    }

    /// The start of the function that `address` lies in, as far as the symbols say.
    pub fn function_around(&self, address: u64) -> Option<u64> {
        self.functions.range(..=address).next_back().map(|(&start, _)| start)
    }

    /// Whether the code there is assembly: its function has labels, or no size.
    pub fn is_assembly(&self, address: u64) -> bool {
        let Some(start) = self.function_around(address) else { return false };
        let next = self.functions.range(start + 1..).next().map_or(MAX_ADDRESS, |(&next, _)| next);
        let first_label = self.labels.range(start..next).next();
        self.functions[&start].size == 0 || first_label.is_some_and(|&label| self.is_label(label))
    }

    /// Whether a function starts there that has a size, an unwind table and no labels.
    pub fn looks_compiled(&self, address: u64) -> bool {
        self.unwinding.described.contains(&address) && !self.is_assembly(address)
    }

    /// Where the code of the function at `address` lies, as far as its symbols say.
    pub fn extents(&self, address: u64) -> Vec<Range<u64>> {
        let next =
            self.functions.range(address + 1..).next().map_or(MAX_ADDRESS, |(&next, _)| next);
        let symbol = self.functions.get(&address);
        let size = symbol.map(|symbol| symbol.size).filter(|&size| size > 0);
        let own = address..size.map_or(next, |size| address + size);
        let cold = symbol.and_then(|symbol| self.cold_parts.get(symbol.name));
        std::iter::once(own).chain(cold.into_iter().flatten().cloned()).collect()
    }

    /// From the last function's start at or below `address`, up to the next one's.
    pub fn between_functions(&self, address: u64) -> Range<u64> {
        let start = self.functions.range(..=address).next_back().map_or(0, |(&start, _)| start);
        start..self.functions.range(address + 1..).next().map_or(MAX_ADDRESS, |(&next, _)| next)
    }

    pub fn is_cold(&self, function: u64, address: u64) -> bool {
        let parts =
            self.functions.get(&function).and_then(|symbol| self.cold_parts.get(symbol.name));
        parts.is_some_and(|parts| parts.iter().any(|part| part.contains(&address)))
    }

    /// The named piece of data that holds `address`.
    pub fn object_around(&self, address: u64) -> Option<Range<u64>> {
        let (&start, &end) = self.objects.range(..=address).next_back()?;
        (address < end).then_some(start..end)
    }

    /// The name of a function, or of a place that is called in the middle of one.
    pub fn name_of(&self, address: u64) -> String {
        match self.functions.range(..=address).next_back() {
            Some((&start, symbol)) if start == address => symbol.name.to_owned(),
            Some((&start, symbol)) => format!("{}+{:#x}", symbol.name, address - start),
            None => format!("{address:#x}"),
        }
    }

    /// Room for three vectors, within what one instruction is rewritten to.
    pub fn scratch(&self) -> u64 {
        self.thread_pointer + THREAD_BLOCK
    }

    /// The size of the memory that holds the stack and the image.
    pub fn end(&self) -> u64 {
        self.scratch() + 3 * 32
    }
}

fn is_loaded(section: &elf::SectionHeader64<LE>) -> bool {
    section.sh_flags(LE).contains(elf::SHF_ALLOC)
}

fn check_kind(file: &[u8]) -> Result<&FileHeader64<LE>> {
    let header = FileHeader64::<LE>::parse(file).ok();
    let header =
        header.filter(|header| header.endian().is_ok() && header.e_machine(LE) == elf::EM_X86_64);
    let Some(header) = header else {
        return Err(Error::new(format!(
            "this ELF file is not for x86-64: build for that, {RELINK}"
        )));
    };
    match header.e_type(LE) {
        elf::ET_EXEC => Ok(header),
        elf::ET_REL => Err(Error::new(format!("this is an object file: {RELINK}"))),
        _ => Err(Error::new(format!(
            "this is a shared library or a position-independent executable, whose code cannot be \
             lifted: get its static archive, {RELINK}"
        ))),
    }
}
