//! Imports, exports and references name items that exist, and each way into the code leads to a
//! function of the convention and signature that its callers will assume.

use super::{Result, item, require};
use crate::report::quoted;
use std::collections::{HashMap, HashSet};
use wzc_abi::limits::INDIRECT_CALL_STACK;
use wzc_abi::module::{Export, ItemKind, Module, Reference};
use wzc_abi::types::FuncType;

/// The most parameters and results of all imports and exports together. Headers and reports spell
/// each of them out, while the file can share one signature among all.
const MAX_INTERFACE_VALUES: usize = 4_000_000;

pub fn check(module: &Module) -> Result {
    check_imports(module)?;
    check_references(module)?;
    let mut names = HashSet::new();
    for export in &module.exports {
        require!(names.insert(&export.name), "two exports are named {}", quoted(&export.name));
        require!(
            (export.index as usize) < count(module, export.kind),
            "the export {} refers to {} {}, which does not exist",
            quoted(&export.name),
            export.kind,
            export.index
        );
    }
    check_size(module)?;
    module.exports.iter().try_for_each(|export| check_entry(module, export))?;
    if let Some(start) = module.start {
        let ty = entry_type(module, start, &|| "the start function".to_owned())?;
        require!(CallType: *ty == FuncType::default(), "the start function has the type {ty}");
    }
    Ok(())
}

/// The length of the list that an export's index is into.
fn count(module: &Module, kind: ItemKind) -> usize {
    match kind {
        ItemKind::Function => module.references.len(),
        ItemKind::Table => module.tables.len(),
        ItemKind::Memory => module.memories.len(),
        ItemKind::Global => module.globals.len(),
        ItemKind::Tag => module.tags.len(),
    }
}

fn check_imports(module: &Module) -> Result {
    let functions = module.imported_functions.len();
    let mut ranks = HashMap::new();
    for (position, import) in module.imports.iter().enumerate() {
        let (kind, index) = (import.kind, import.index as usize);
        let rank = ranks.entry(kind).or_insert(0);
        require!(index == *rank, "import {position} is {kind} {rank}, but says {index}");
        *rank += 1;
        let items = if kind == ItemKind::Function { functions } else { count(module, kind) };
        require!(index < items, "import {position} refers to {kind} {index}, which does not exist");
    }
    let named = module.import_count(ItemKind::Function);
    require!(named == functions, "imported function {named} has no import");
    Ok(())
}

fn check_references(module: &Module) -> Result {
    for (position, reference) in module.references.iter().enumerate() {
        let user = || format!("reference {position}");
        match *reference {
            Reference::Import(index) => {
                item(&module.imported_functions, index, "imported function", &user)?;
            }
            Reference::Function(index) => {
                let function = item(&module.functions, index, "function", &user)?;
                require!(
                    CallType: !function.is_entry,
                    "the entry {} has a reference, but only the host may call it",
                    quoted(&function.name)
                );
                require!(
                    Stack: function.stack_needed <= INDIRECT_CALL_STACK,
                    "{} needs {} bytes of stack, but an indirect call proves {INDIRECT_CALL_STACK}",
                    quoted(&function.name),
                    function.stack_needed
                );
            }
        }
    }
    Ok(())
}

fn exported_type(module: &Module, export: &Export) -> Option<u32> {
    match export.kind {
        ItemKind::Function => module.reference_type(module.references[export.index as usize]),
        ItemKind::Tag => Some(module.tags[export.index as usize]),
        _ => None,
    }
}

fn check_size(module: &Module) -> Result {
    let imported_tags = &module.tags[..module.import_count(ItemKind::Tag)];
    let imported = module.imported_functions.iter().chain(imported_tags).copied();
    let exported = module.exports.iter().filter_map(|export| exported_type(module, export));
    let types = imported.chain(exported).map(|index| &module.types[index as usize]);
    require!(
        types.map(|ty| ty.params.len() + ty.results.len()).sum::<usize>() <= MAX_INTERFACE_VALUES,
        "the imports and exports exceed the limit of {MAX_INTERFACE_VALUES} parameters and results"
    );
    Ok(())
}

fn check_entry(module: &Module, export: &Export) -> Result {
    let user = || format!("the export {}", quoted(&export.name));
    let is_function = export.kind == ItemKind::Function;
    let has = if is_function { "has no entry" } else { "has an entry" };
    require!(export.entry.is_some() == is_function, "{} is a {} but {has}", user(), export.kind);
    if let (Some(entry), Some(promised)) = (export.entry, exported_type(module, export)) {
        let (found, promised) =
            (entry_type(module, entry, &user)?, &module.types[promised as usize]);
        require!(
            CallType: found == promised,
            "{} has the type {promised}, but its entry has {found}", user()
        );
    }
    Ok(())
}

fn entry_type<'a>(
    module: &'a Module,
    index: u32,
    user: &dyn Fn() -> String,
) -> Result<&'a FuncType> {
    let function = item(&module.functions, index, "function", user)?;
    require!(
        CallType: function.is_entry,
        "{} leads to {}, which is not an entry", user(), quoted(&function.name)
    );
    Ok(&module.types[function.type_index as usize])
}
