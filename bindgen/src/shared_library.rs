//! What an ordinary shared library offers, by its dynamic symbols. It may be stripped.

use std::collections::{BTreeMap, BTreeSet};

use object::LittleEndian as LE;
use object::elf::{self, FileHeader64};
use object::read::elf::{Dyn, FileHeader, SectionHeader, Sym};

use crate::elf::name_at;
use crate::error::Error;

/// A library for the process sandbox, or for a shim to stand in for.
#[derive(Debug)]
#[non_exhaustive]
pub struct SharedLibrary {
    /// The functions that it defines.
    pub functions: BTreeSet<String>,
    /// The default version of each of those that has one.
    pub versions: BTreeMap<String, String>,
    /// The name by which programs load it.
    pub soname: Option<String>,
}

impl SharedLibrary {
    /// Reads the file.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let is_library = |header: &&FileHeader64<LE>| {
            header.endian().is_ok()
                && (header.e_machine(LE), header.e_type(LE)) == (elf::EM_X86_64, elf::ET_DYN)
        };
        let Some(header) = FileHeader64::parse(bytes).ok().filter(is_library) else {
            let is_script =
                bytes.windows(7).take(1000).any(|it| it == b"GROUP (" || it == b"INPUT (");
            let advice =
                if is_script { ": give the file that this linker script names" } else { "" };
            return Err(Error(format!("not a shared library for x86-64{advice}")));
        };
        let table = header.sections(LE, bytes)?;
        let strings = |index| table.section(index)?.data(LE, bytes);
        let symbols = table.symbols(LE, bytes, elf::SHT_DYNSYM)?;
        if symbols.is_empty() {
            return Err(Error("the library has no section of dynamic symbols".into()));
        }

        let names = strings(symbols.string_section())?;
        let functions = symbols
            .iter()
            .filter(|symbol| !symbol.is_undefined(LE) && !symbol.is_local())
            // Assembly often leaves the type out.
            .filter(|it| {
                matches!(it.st_type(), elf::STT_FUNC | elf::STT_GNU_IFUNC | elf::STT_NOTYPE)
            })
            .filter_map(|symbol| name_at(names, symbol.st_name(LE)));
        let soname = table.dynamic(LE, bytes)?.and_then(|(entries, index)| {
            let entry = entries.iter().find(|entry| entry.d_tag(LE) == elf::DT_SONAME)?;
            name_at(strings(index).ok()?, entry.d_val(LE).try_into().ok()?)
        });
        let functions: BTreeSet<String> = functions.map(Into::into).collect();
        let table = table.versions(LE, bytes)?.unwrap_or_default();
        let version = |(index, symbol): (_, &elf::Sym64<LE>)| {
            let index = Some(table.version_index(LE, index)).filter(|it| !it.is_hidden())?;
            let version = str::from_utf8(table.version(index.index()).ok()??.name()).ok()?;
            let name = name_at(names, symbol.st_name(LE)).filter(|it| functions.contains(*it))?;
            // It goes into a linker's script.
            let is_plain =
                version.bytes().all(|it| it.is_ascii_alphanumeric() || b"._".contains(&it));
            is_plain.then(|| (name.into(), version.into()))
        };
        let versions = symbols.enumerate().filter_map(version).collect();
        Ok(Self { functions, versions, soname: soname.map(Into::into) })
    }
}
