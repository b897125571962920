//! Which functions a set of objects and archives defines, and whether they can be linked at all.

pub mod archive;
mod bitcode;
mod elf;
mod function;
mod wasm;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use wzc_command::failure::{Failure, Outcome};
use wzc_command::files;

use crate::guest::GuestKind;
use function::DefinedFunction;

pub use elf::EXPORT_SECTION;
pub use wasm::symbols;

/// The largest object, archive or linked file.
pub const MAX_FILE: usize = 2 << 30;

#[derive(Default)]
pub struct Definitions {
    /// The functions that are not static.
    pub all: BTreeSet<String>,
    /// Those among them that are not weak, and that are linked whether or not they are used.
    pub own: BTreeSet<String>,
    /// The variables that are not static.
    pub variables: BTreeSet<String>,
    pub has_main: bool,
    /// The first member of an archive that defines `main`.
    pub archived_main: Option<Vec<u8>>,
    /// Whether one of `own` has the attribute `export_name`.
    pub has_exports: bool,
    /// The symbol for each name that this attribute gives.
    pub marked_exports: BTreeMap<String, String>,
}

impl Definitions {
    /// Adds a file, unless it is of a sort that cannot be part of this guest. If it is missing or
    /// damaged, the linker will say so. The members of an archive that `is_whole` count as objects.
    pub fn add(&mut self, guest: GuestKind, path: &Path, is_whole: bool) -> Outcome {
        let bytes = read(path)?;
        let Some(members) = archive::members(path, &bytes)? else {
            let refused = |cause| Failure::refused(path, format_args!("it is {cause}"));
            return self.add_object(guest, &bytes, true).map_err(refused);
        };
        for (name, object) in members {
            self.add_object(guest, &object, is_whole).map_err(|cause| {
                let name = archive::shown(name);
                Failure::refused(path, format_args!("its member {name} is {cause}"))
            })?;
        }
        Ok(())
    }

    fn add_object(&mut self, guest: GuestKind, bytes: &[u8], is_own: bool) -> Result<(), String> {
        let functions = match guest {
            GuestKind::Wasm32 if bitcode::is_one(bytes) => bitcode::functions(bytes)?,
            GuestKind::Wasm32 => wasm::functions(bytes, is_own)?,
            GuestKind::X86_64 => elf::functions(bytes)?,
        };
        let variables = match guest {
            GuestKind::Wasm32 if bitcode::is_one(bytes) => bitcode::variables(bytes),
            GuestKind::Wasm32 => {
                wasm::symbols(bytes).filter(|it| it.0 == 'D').map(|it| it.1).collect()
            }
            GuestKind::X86_64 => elf::variables(bytes),
        };
        self.variables.extend(variables.into_iter().map(String::from));
        for DefinedFunction { name, is_static, is_weak, is_main, export } in functions {
            self.has_exports |= is_own && export.is_some();
            self.marked_exports.extend(export.map(|export| (export.into(), name.into())));
            if is_static {
                continue;
            }
            self.all.insert(name.into());
            self.has_main |= is_own && is_main;
            if !is_own && is_main {
                self.archived_main.get_or_insert_with(|| bytes.into());
            }
            if is_own && !is_weak {
                self.own.insert(name.into());
            }
        }
        Ok(())
    }
}

pub fn has_constructors(object: &[u8]) -> bool {
    elf::has_constructors(object)
        || wasm::has_constructors(object)
        || bitcode::has_constructors(object)
}

/// Nothing, for what is no regular file.
pub fn read(path: &Path) -> Outcome<Vec<u8>> {
    if path.is_file() { files::read(path, MAX_FILE) } else { Ok(Vec::new()) }
}
