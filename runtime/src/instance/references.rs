//! Function references: what each of an instance's handles names.
//!
//! The module's own references come first. Callbacks and other instances' functions get further
//! handles, which are never taken back.

use super::context::{Context, Place, TARGETS};
use super::imports::Definition;
use crate::call::target::{Callee, Target};
use crate::error::{Result, as_trap, error};
use crate::system::fallible::{try_box, try_collect};
use crate::value::{own_bytes, widest};
use std::mem::offset_of;
use std::ptr;
use wzc_abi::context::{self as abi, FOREIGN_TYPE, Field, NULL_TYPE, type_id};
use wzc_abi::module::{ItemKind, Reference};
use wzc_abi::trap::Trap;
use wzc_abi::types::{RefType, ValType};

/// In an import's call slot, the address of its [`Target`].
pub(crate) const SLOT_TARGET: i32 = abi::ENTRY_CODE + 8;

/// An element of a table, as compiled code reads it.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Entry {
    pub(crate) code: usize,
    pub(crate) type_id: u32,
    pub(crate) handle: u32,
}

const _: () = assert!(
    size_of::<Entry>() == abi::ENTRY_SIZE as usize
        && offset_of!(Entry, code) == abi::ENTRY_CODE as usize
        && offset_of!(Entry, type_id) == abi::ENTRY_TYPE as usize
        && offset_of!(Entry, handle) == abi::ENTRY_HANDLE as usize
);

impl Entry {
    /// An entry that cannot be called.
    pub(super) const fn plain(handle: u32) -> Self {
        Self { code: 0, type_id: NULL_TYPE, handle }
    }
}

/// An instance's handles for things of other instances, sorted by the place of the original.
#[derive(Clone, Default)]
pub(super) struct Aliases(pub(super) Vec<(Place, u32)>);

impl Aliases {
    pub(super) fn get(&self, original: Place) -> Option<u32> {
        self.0.get(self.rank(original)).filter(|alias| alias.0 == original).map(|alias| alias.1)
    }

    pub(super) fn add(&mut self, original: Place, handle: u32) -> Result<()> {
        self.0.try_reserve(1)?;
        self.0.insert(self.rank(original), (original, handle));
        Ok(())
    }

    fn rank(&self, original: Place) -> usize {
        self.0.partition_point(|alias| alias.0 < original)
    }
}

#[derive(Default)]
pub(crate) struct References {
    /// By handle. Compiled code uses it as a table.
    entries: Vec<Entry>,
    /// By handle, for the trampolines: null for the module's own functions.
    targets: Vec<*const Target>,
    /// One for each imported function. Call slots point into it.
    imported: Vec<Target>,
    /// One for each handle after the module's own.
    #[expect(clippy::vec_box, reason = "`targets` points to them")]
    added: Vec<Box<Target>>,
    aliases: Aliases,
}

impl References {
    pub(super) fn entry(&self, handle: u32) -> Result<Entry, Trap> {
        self.entries.get(handle as usize).copied().ok_or(Trap::InvalidHandle)
    }

    fn target(&self, handle: u32) -> Option<&Target> {
        // SAFETY: each pointer is null or into `imported` or `added`.
        unsafe { self.targets.get(handle as usize)?.as_ref() }
    }

    /// The targets of the handles after the module's own.
    pub(super) fn added(&self) -> impl Iterator<Item = &Target> {
        self.added.iter().map(|target| &**target)
    }

    /// Points a callback's handle at another host function of the same signature, or at none.
    /// Returns the one before, to be dropped once nothing is borrowed.
    pub(super) fn replace(&mut self, handle: u32, target: Target) -> Target {
        let rank = handle as usize + self.added.len() - self.entries.len();
        let old = std::mem::replace(&mut *self.added[rank], target);
        self.targets[handle as usize] = &*self.added[rank];
        old
    }
}

impl Context {
    /// Fills the imports' call slots and the table of the module's references.
    pub(super) fn add_references(self) -> Result<()> {
        let module = self.module();
        let definitions = self.imports_of(ItemKind::Function);
        let imports = module.metadata.imported_functions.iter().zip(definitions);
        let imported = try_collect(imports.map(|(&signature, definition)| {
            let callee = match definition {
                Definition::Host(function) => Callee::Import(function.clone()),
                Definition::Unchecked(address) => Callee::Unchecked(*address),
                Definition::Linked(_, place) => Callee::Foreign(place.context.origin(place.index)),
                _ => Callee::Removed,
            };
            Ok(Target::new(module, Some(signature), callee))
        }))?;
        for (target, index) in imported.iter().zip(0..) {
            let slot = self.offset(Field::Import(index));
            self.set_word(slot + abi::ENTRY_CODE, target.slot_code() as u64);
            self.set_word(slot + SLOT_TARGET, ptr::from_ref(target) as u64);
        }

        let mut references = References { imported, ..References::default() };
        let count = module.metadata.references.len() + 1;
        references.entries.try_reserve_exact(count)?;
        references.targets.try_reserve_exact(count)?;
        references.entries.push(Entry::plain(0));
        references.targets.resize(count, ptr::null());
        for (&reference, handle) in module.metadata.references.iter().zip(1..) {
            let code = match reference {
                Reference::Function(index) => module.address_of(index),
                Reference::Import(index) => {
                    let target = &references.imported[index as usize];
                    references.targets[handle as usize] = target;
                    if let Callee::Foreign(original) = target.callee {
                        references.aliases.add(original, handle)?;
                    }
                    target.table_code(module)
                }
            };
            let type_id = module.metadata.reference_type(reference).map_or(FOREIGN_TYPE, type_id);
            references.entries.push(Entry { code, type_id, handle });
        }
        self.publish_references(&references);
        self.state().references.replace(references);
        Ok(())
    }

    fn publish_references(self, references: &References) {
        self.publish_table(self.module().metadata.tables.len() as u32, &references.entries);
        self.set_word(TARGETS, references.targets.as_ptr() as u64);
    }

    /// Returns the new handle.
    pub(super) fn add_reference(self, target: Target) -> Result<u32> {
        let mut references = self.state().references.borrow_mut();
        let handle =
            u32::try_from(references.entries.len()).ok().filter(|&handle| handle < u32::MAX);
        let handle = handle.ok_or_else(|| error!(Limit, "too many function references"))?;
        let target = try_box(target)?;
        references.added.try_reserve(1)?;
        let reserved = references.entries.try_reserve(1).and(references.targets.try_reserve(1));
        if reserved.is_ok() {
            let type_id = target.signature.map_or(FOREIGN_TYPE, type_id);
            references.entries.push(Entry {
                code: target.table_code(self.module()),
                type_id,
                handle,
            });
            references.added.push(target);
            let target = references.added.last().map_or(ptr::null(), |target| &**target);
            references.targets.push(target);
        }
        // Either list may have moved, even if the other could not grow.
        self.publish_references(&references);
        Ok(reserved.map(|()| handle)?)
    }

    /// The index of a function's signature in this module, if it has one.
    pub(crate) fn signature_of(self, handle: u32) -> Option<u32> {
        match self.state().references.borrow().entry(handle).ok()?.type_id {
            NULL_TYPE | FOREIGN_TYPE => None,
            id => Some(id - type_id(0)),
        }
    }

    /// The address of a function's entry, which is stale after any call.
    pub(crate) fn entry_address(self, handle: u32) -> *const Entry {
        &self.state().references.borrow().entries[handle as usize]
    }

    /// The instance that a function belongs to, with its handle there.
    fn origin(self, handle: u32) -> Place {
        match self.state().references.borrow().target(handle) {
            Some(&Target { callee: Callee::Foreign(original), .. }) => original,
            _ => self.place(handle),
        }
    }

    /// A value of the instance `from`, as this instance of its group knows it.
    pub(crate) fn translate(self, from: Self, ty: ValType, bits: u128) -> Result<u128, Trap> {
        let handle = bits as u32;
        match widest(ty) {
            _ if from == self || handle == 0 => Ok(own_bytes(ty, bits)),
            ValType::Ref(RefType::FUNCREF) => self.adopt_function(from, handle).map(u128::from),
            ValType::Ref(RefType::EXNREF) => self.adopt_exception(from, handle).map(u128::from),
            _ => Ok(own_bytes(ty, bits)),
        }
    }

    fn adopt_function(self, from: Self, handle: u32) -> Result<u32, Trap> {
        from.state().references.borrow().entry(handle)?;
        let original = from.origin(handle);
        if original.context == self {
            return Ok(original.index);
        }
        if let Some(handle) = self.state().references.borrow().aliases.get(original) {
            return Ok(handle);
        }
        self.add_foreign_function(original).map_err(as_trap)
    }

    fn add_foreign_function(self, original: Place) -> Result<u32> {
        let signature = match original.context.signature_of(original.index) {
            Some(index) => self.module().adopt_signature(original.context.module(), index)?,
            None => None,
        };
        let target = Target::new(self.module(), signature, Callee::Foreign(original));
        let handle = self.add_reference(target)?;
        self.state().references.borrow_mut().aliases.add(original, handle)?;
        Ok(handle)
    }
}
