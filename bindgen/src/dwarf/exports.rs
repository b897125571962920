//! What each export of a guest stands for: a function, a variable, a member of C++ or a helper.

use std::collections::{BTreeSet, HashMap};

use wzc_abi::types::FuncType;

use super::entries::EntryId;
use super::limits::{MAX_DEPTH, MAX_PARAMS};
use super::prototype::{BIT_FIELD, Refusal};
use super::types::TypeReader;
use crate::adapter::{self, ADAPTER_PREFIX, CALLER_PREFIX};
use crate::helper;
use crate::model::{
    CFunction, CScalar, CSignature, CType, CVariable, CxxFunction, DataModel, Interface,
};
use crate::module::{GuestExport, GuestFile};
use crate::wrapper::{OWNED_RESULT, WrapperKind, WrapperName};

const UNDESCRIBED: Refusal =
    "it has no debug information, and no header of --export-header declares it";
const NOT_NATIVE: Refusal = "it needs a wrapper, and a native build has none";

/// Whether an export is none of the library's, and stands for none of them.
pub fn is_for_bindings(export: &str) -> bool {
    export.starts_with(ADAPTER_PREFIX)
        || export.starts_with(CALLER_PREFIX)
        || helper::ALL.iter().any(|(name, _)| *name == export)
}

pub fn prototype(
    reader: &mut TypeReader,
    export: &str,
    definition: Option<EntryId>,
) -> Result<CFunction, Refusal> {
    match allocator(export, &reader.interface) {
        Some(known) => Ok(known),
        None => reader.function(export, definition.ok_or(UNDESCRIBED)?),
    }
}

/// C libraries seldom describe these, and then not always in C.
fn allocator(export: &str, interface: &Interface) -> Option<CFunction> {
    let Interface { machine, allocator: [malloc, free], .. } = interface;
    // Hosts allocate in the same way in either kind of guest.
    let size = if *machine == DataModel::X86_64 { CScalar::U32 } else { CScalar::ULong };
    let (param, name, result) = match export {
        _ if export == malloc => (CType::Scalar(size), "size", CType::pointer(CType::Void)),
        _ if export == free => (CType::pointer(CType::Void), "pointer", CType::Void),
        _ => return None,
    };
    Some(CFunction::new(export, CSignature::new(vec![param], result), vec![name.into()]))
}

/// Notes the exports that call the interface's function pointers.
pub fn add_callers(interface: &mut Interface, module: &GuestFile) {
    if interface.machine != module.machine {
        return;
    }
    let types = types_by_name(module);
    let wanted = interface.function_pointers().into_iter().map(|it| adapter::caller(interface, it));
    let (found, missing): (Vec<_>, Vec<_>) =
        wanted.partition(|(name, ty)| types.get(&name[..]) == Some(&ty));
    interface.helpers.extend(found.into_iter().map(|(name, _)| name));
    if !missing.is_empty() {
        let reason = "it needs code that `wzc cc` adds when it links";
        interface.leave_out("calling a function pointer", reason);
    }
}

fn types_by_name<'a>(module: &'a GuestFile) -> HashMap<&'a str, &'a FuncType> {
    module.exports.iter().map(|export| (&export.name[..], &export.ty)).collect()
}

pub struct ExportReader<'r, 'a> {
    types: &'r mut TypeReader<'a>,
    module: &'r GuestFile<'r>,
    exported: HashMap<&'r str, &'r FuncType>,
    /// A warning for each function that does not have its own types.
    pub problems: Vec<String>,
}

impl<'r, 'a> ExportReader<'r, 'a> {
    pub fn new(types: &'r mut TypeReader<'a>, module: &'r GuestFile<'r>) -> Self {
        Self { types, module, exported: types_by_name(module), problems: Vec::new() }
    }

    fn is_native(&self) -> bool {
        self.types.interface.machine == DataModel::Native
    }

    /// Adds an export if it is one of the library's own functions.
    pub fn add_function(&mut self, export: &GuestExport, definition: Option<EntryId>) {
        let name = &export.name;
        if is_for_bindings(name) || WrapperName::parse(name).is_some() {
            return;
        }
        let (cause, reason) = match self.described(export, definition) {
            Ok(function) => return self.types.interface.functions.push(function),
            Err(Mismatch::Refused(reason)) => {
                ("has no prototype that the bindings can express".to_owned(), reason)
            }
            Err(Mismatch::Type(said)) => {
                (format!("is {}, but its debug information says {said}", export.ty), WRONG_TYPE)
            }
        };
        let interface = &mut self.types.interface;
        let can_stay =
            interface.machine == self.module.machine && export.ty.params.len() <= MAX_PARAMS;
        let outcome = match CSignature::plain(&export.ty).filter(|_| can_stay) {
            Some(plain) => {
                let names = vec![String::new(); plain.params.len()];
                interface.functions.push(CFunction::new(name, plain, names));
                interface.leave_out(&format!("the prototype of {name}"), reason);
                "it keeps its plain types"
            }
            None => {
                interface.leave_out(name, reason);
                "it is left out"
            }
        };
        self.problems.push(format!("{name:?} {cause}; {outcome}"));
    }

    /// The described prototype, if it agrees with the code.
    fn described(
        &mut self,
        export: &GuestExport,
        definition: Option<EntryId>,
    ) -> Result<CFunction, Mismatch> {
        let mut function =
            prototype(self.types, &export.name, definition).map_err(Mismatch::Refused)?;
        let (interface, guest) = (&self.types.interface, self.module.machine);
        let lowered = interface.lower(&function.signature);
        // A native build isolates nothing, and its types may be wider than the guest's.
        let may_differ = self.is_native() && guest == DataModel::X86_64;
        if lowered != export.ty && !may_differ {
            return Err(Mismatch::Type(lowered));
        }
        // An x86-64 guest's adapter has the export's own name.
        let adaptation = &function.signature.adaptation;
        if interface.machine == DataModel::Wasm32 && adaptation.is_needed(guest) {
            let adapter = format!("{ADAPTER_PREFIX}{}", export.name);
            if self.exported.get(&adapter[..]) == Some(&&export.ty) {
                function.export = adapter;
            } else if adaptation.has_bits() {
                return Err(Mismatch::Refused(BIT_FIELD));
            }
        }
        Ok(function)
    }

    /// Adds an export if it is a helper or a wrapper.
    pub fn add_other(&mut self, export: &GuestExport, definition: Option<EntryId>) {
        let is_helper =
            |&(name, ty): &(&str, &str)| name == export.name && export.ty.to_string() == ty;
        if helper::ALL.iter().any(is_helper) && !self.is_native() {
            self.types.interface.helpers.insert(export.name.clone());
            if export.name == helper::FILE_OPEN {
                let result = self.described(export, definition).ok().map(|it| it.signature.result);
                if let Some(CType::Pointer { to, .. }) = result {
                    self.types.interface.file = Some(*to);
                }
            }
        } else if let Some(name) = WrapperName::parse(&export.name) {
            let qualified = name.qualified();
            self.types.is_cxx = name.kind != WrapperKind::Inline
                && name.kind != WrapperKind::Variable
                || !name.scope.is_empty();
            if let Err(reason) = self.add_wrapper(name, export, definition) {
                self.types.interface.leave_out(&qualified, reason);
            }
            self.types.is_cxx = false;
        }
    }

    fn add_wrapper(
        &mut self,
        name: WrapperName,
        export: &GuestExport,
        definition: Option<EntryId>,
    ) -> Result<(), Refusal> {
        if self.is_native() && (name.kind != WrapperKind::Variable || !name.scope.is_empty()) {
            return Err(NOT_NATIVE);
        }
        let mut function = self.described(export, definition).map_err(|it| match it {
            Mismatch::Refused(reason) => reason,
            Mismatch::Type(_) => WRONG_TYPE,
        })?;
        function.name.clone_from(&name.name);
        let owns_result = definition.is_some_and(|id| self.returns_new_object(id));
        let interface = &mut self.types.interface;
        match (name.kind, &function.signature.params[..], &function.signature.result) {
            (WrapperKind::Inline, ..) => interface.wrapped.push(function),
            (WrapperKind::Variable, [], CType::Pointer { to, is_const }) => {
                if *interface.peel(to) == CType::Void {
                    return Err("it has a type that the bindings lack");
                }
                interface.variables.push(CVariable {
                    scope: name.scope,
                    name: name.name,
                    export: function.export,
                    is_wasm_global: false,
                    ty: (**to).clone(),
                    is_const: *is_const,
                });
            }
            (WrapperKind::Variable, ..) => return Err(WRONG_TYPE),
            _ => interface.cxx_functions.push(CxxFunction { name, function, owns_result }),
        }
        Ok(())
    }

    fn returns_new_object(&self, function: EntryId) -> bool {
        let entries = self.types.entries;
        let chain = std::iter::successors(entries.type_of(function), |&id| entries.type_of(id));
        let mut typedefs = chain.take(MAX_DEPTH as usize).take_while(|&id| entries.is_typedef(id));
        typedefs.any(|id| entries[id].name == Some(OWNED_RESULT))
    }

    /// A linker exports a variable as a Wasm global with its address.
    pub fn add_exported_globals(&mut self) {
        let (entries, interface) = (self.types.entries, &self.types.interface);
        let mut wanted: BTreeSet<_> = self.module.addresses.iter().copied().collect();
        for variable in interface.variables.iter().filter(|it| it.scope.is_empty()) {
            wanted.remove(&variable.name[..]);
        }
        for (id, entry) in entries.iter().filter(|(_, it)| it.tag() == gimli::DW_TAG_variable) {
            let symbol = entry.symbol.or(entry.name).filter(|_| entry.is_external);
            let Some(name) = symbol.filter(|name| wanted.remove(name)) else { continue };
            self.types.set_owner(name);
            let declared = entries.type_of(id);
            let ty = self.types.convert(declared);
            let interface = &mut self.types.interface;
            match ty.filter(|ty| *interface.peel(ty) != CType::Void) {
                Some(ty) => interface.variables.push(CVariable {
                    scope: Vec::new(),
                    name: name.into(),
                    export: name.into(),
                    is_wasm_global: true,
                    ty,
                    is_const: entries.bare(declared).1,
                }),
                None => interface.leave_out(name, "it has a type that the bindings lack"),
            }
        }
    }
}

const WRONG_TYPE: Refusal = "it has another type than its debug information says";

enum Mismatch {
    Refused(Refusal),
    /// What the debug information says.
    Type(FuncType),
}
