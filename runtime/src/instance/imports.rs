//! What the host gives for a module's imports.

use super::context::Place;
use super::group::Owner;
use super::guest::Guest;
use crate::call::host::{HostFunc, IntoHostFunc};
use crate::error::Result;
use crate::memory::shared::SharedMemory;
use crate::value::{Value, widest};
use std::collections::BTreeMap;
use std::ffi::c_void;
use wzc_abi::module::{Export, ItemKind};
use wzc_abi::types::{RefType, ValType};

/// What an import is. It keeps no instance alive.
#[derive(Clone)]
pub(crate) enum Definition {
    Host(HostFunc),
    /// The address of a C function of the import's own type.
    Unchecked(usize),
    Constant(Value),
    SharedMemory(SharedMemory),
    /// An export of another instance. A function's index is its handle.
    Linked(ItemKind, Place),
}

/// Something that can be imported.
#[derive(Clone)]
pub struct Extern {
    pub(super) definition: Definition,
    /// Keeps a linked instance alive until the importer has joined its group.
    pub(super) exporter: Option<Owner>,
}

// SAFETY: only `Definition::Linked` is tied to a thread, and whoever makes one vouches for its use.
unsafe impl Send for Extern {}
// SAFETY: likewise.
unsafe impl Sync for Extern {}

impl Extern {
    fn unlinked(definition: Definition) -> Self {
        Self { definition, exporter: None }
    }

    /// A C function `R f(instance *, args...)`, which is taken to have the import's signature.
    ///
    /// # Safety
    /// It has that signature, and is as [`HostFunc::raw`] requires.
    pub unsafe fn raw_function(function: *const c_void) -> Self {
        Self::unlinked(Definition::Unchecked(function as usize))
    }

    /// An immutable global.
    pub fn constant(value: Value) -> Self {
        Self::unlinked(Definition::Constant(value))
    }

    /// An export of an instance. Whoever imports it is linked to that instance, unless it is a
    /// shared memory or an immutable number. Linked instances are freed together.
    ///
    /// # Safety
    /// Linked instances, and the `Extern`s of their exports, are used as if they were one object:
    /// by one thread at a time, and with nothing borrowed from one while another is called,
    /// changed or linked to.
    pub unsafe fn export(guest: &Guest, name: &str) -> Result<Self> {
        Ok(Self::of(guest, guest.module().required_export(name)?))
    }

    fn of(guest: &Guest, export: &Export) -> Self {
        let (context, index) = (guest.context(), export.index);
        let unlinked = match export.kind {
            ItemKind::Memory => guest.shared_memory(index).ok().map(Definition::SharedMemory),
            ItemKind::Global => {
                let ty = context.module().metadata.globals[index as usize].ty;
                let is_plain = !matches!(ty.value, ValType::Ref(_));
                guest
                    .global(index)
                    .ok()
                    .filter(|_| is_plain && !ty.mutable)
                    .map(Definition::Constant)
            }
            _ => None,
        };
        let index = if export.kind == ItemKind::Function { index + 1 } else { index };
        unlinked.map(Self::unlinked).unwrap_or_else(|| Self {
            definition: Definition::Linked(export.kind, context.place(index)),
            exporter: Some(Owner::another(context)),
        })
    }
}

impl From<HostFunc> for Extern {
    fn from(function: HostFunc) -> Self {
        Self::unlinked(Definition::Host(function))
    }
}

impl From<SharedMemory> for Extern {
    fn from(memory: SharedMemory) -> Self {
        Self::unlinked(Definition::SharedMemory(memory))
    }
}

/// Whether a value of the type means something to one instance only.
pub(crate) fn is_handle(ty: ValType) -> bool {
    matches!(widest(ty), ValType::Ref(RefType::FUNCREF | RefType::EXNREF))
}

/// Things to import, by name. One set can serve many instances, of any modules.
#[derive(Clone, Default)]
pub struct Imports(BTreeMap<String, BTreeMap<String, Extern>>);

impl Imports {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds an item, in place of any with its name.
    pub fn define(&mut self, module: &str, name: &str, item: impl Into<Extern>) -> &mut Self {
        self.0.entry(module.into()).or_default().insert(name.into(), item.into());
        self
    }

    /// Adds a closure, as [`HostFunc::wrap`] takes.
    pub fn func<P, R>(
        &mut self,
        module: &str,
        name: &str,
        closure: impl IntoHostFunc<P, R>,
    ) -> &mut Self {
        self.define(module, name, HostFunc::wrap(closure))
    }

    /// Adds every export of an instance, under one module name.
    ///
    /// # Safety
    /// As for [`Extern::export`].
    pub unsafe fn link(&mut self, module: &str, guest: &Guest) -> &mut Self {
        for export in &guest.module().metadata().exports {
            self.define(module, &export.name, Extern::of(guest, export));
        }
        self
    }

    /// The item with this name.
    pub fn get(&self, module: &str, name: &str) -> Option<&Extern> {
        self.0.get(module)?.get(name)
    }
}
