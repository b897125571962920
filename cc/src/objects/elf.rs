//! The functions of an x86-64 object, and what to pass in place of any other file.

use object::read::elf::{ElfFile64, FileHeader};
use object::{LittleEndian as LE, Object, ObjectSection, ObjectSymbol, SectionKind, elf};

use super::bitcode;
use super::function::DefinedFunction;

/// The attribute `export_name` puts a function in the section of this name and its own.
pub const EXPORT_SECTION: &str = ".text.wzc_export.";

const WASM: &str = "Wasm, not x86-64 code: compile its source with --guest x86-64";
const FOREIGN: &str = "not built for x86-64 Linux: pass a build that is, or the sources";
const BITCODE: &str = "LLVM bitcode, with no machine code: compile its source without -flto";
const GCC_LTO: &str = "gcc's intermediate code, with no machine code: compile its source without \
                       -flto, or with -ffat-lto-objects";
const SHARED: &str = "a shared library, which cannot be part of a guest: pass its static archive \
                      (lib*.a), its objects or its sources";
const EXECUTABLE: &str = "an executable, which cannot be linked again: pass the objects, archives \
                          or sources that it was built from";

/// How Mach-O files, their bundles for several machines, PE and x86-64 COFF begin.
const OTHER_SYSTEMS: [&[u8]; 4] = [b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"MZ", b"\x64\x86"];

/// The error says what else the file is. One of no known sort may be a linker script.
pub fn functions(bytes: &[u8]) -> Result<Vec<DefinedFunction<'_>>, String> {
    let Some(file) = parse(bytes)? else { return Ok(Vec::new()) };
    let mut functions = Vec::new();
    for symbol in file.symbols() {
        let Ok(name) = symbol.name() else { continue };
        if name == "__gnu_lto_slim" {
            return Err(GCC_LTO.into());
        }
        // Assemblers give a function no type unless they are told to.
        let kind = symbol.elf_symbol().st_type();
        let is_function = kind == elf::STT_FUNC || (kind == elf::STT_NOTYPE && symbol.is_global());
        let section = symbol.section_index().and_then(|index| file.section_by_index(index).ok());
        if let Some(code) = section.filter(|it| is_function && it.kind() == SectionKind::Text) {
            functions.push(DefinedFunction {
                name,
                is_static: symbol.is_local(),
                is_weak: symbol.is_weak(),
                is_main: name == "main",
                export: code.name().ok().and_then(|name| name.strip_prefix(EXPORT_SECTION)),
            });
        }
    }
    Ok(functions)
}

pub fn variables(bytes: &[u8]) -> Vec<&str> {
    let Ok(Some(file)) = parse(bytes) else { return Vec::new() };
    let is_data = |kind| [elf::STT_OBJECT, elf::STT_TLS, elf::STT_COMMON].contains(&kind);
    let defined = file.symbols().filter(|it| it.is_global() && !it.is_undefined());
    defined
        .filter(|it| is_data(it.elf_symbol().st_type()))
        .filter_map(|it| it.name().ok())
        .collect()
}

pub fn has_constructors(bytes: &[u8]) -> bool {
    let Ok(Some(file)) = parse(bytes) else { return false };
    file.sections().any(|section| section.name().is_ok_and(|name| name.starts_with(".init_array")))
}

fn parse(bytes: &[u8]) -> Result<Option<ElfFile64<'_, LE>>, String> {
    if bytes.starts_with(b"\0asm") {
        return Err(WASM.into());
    } else if bitcode::is_one(bytes) {
        return Err(BITCODE.into());
    } else if OTHER_SYSTEMS.iter().any(|start| bytes.starts_with(start)) {
        return Err(FOREIGN.into());
    }
    let Some(after_magic) = bytes.strip_prefix(&elf::ELFMAG) else { return Ok(None) };
    // The class and the byte order.
    if !after_magic.starts_with(&[2, 1]) {
        return Err(FOREIGN.into());
    }
    let file = ElfFile64::<LE>::parse(bytes).map_err(|error| format!("damaged: {error}"))?;
    let header = file.elf_header();
    match header.e_type(LE) {
        _ if header.e_machine(LE) != elf::EM_X86_64 => Err(FOREIGN.into()),
        elf::ET_REL => Ok(Some(file)),
        // A position-independent executable has the same type, and names a loader.
        elf::ET_DYN if file.section_by_name(".interp").is_none() => Err(SHARED.into()),
        _ => Err(EXECUTABLE.into()),
    }
}
