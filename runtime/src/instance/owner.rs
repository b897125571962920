//! The handle that owns an instance.

use super::create::create;
use super::group::{Owner, free_doomed};
use super::guest::Guest;
use super::imports::{Extern, Imports};
use super::matching;
use super::options::Options;
use super::snapshot::Snapshot;
use crate::error::Result;
use crate::module::Module;
use crate::system::fallible::{try_collect, try_push, try_to_vec};
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use wzc_abi::module::Import;
use wzc_abi::trap::Trap;

/// A sandbox: a module with its own memory, globals and tables. See [`Guest`] for its methods.
///
/// Dropping it deletes it, but not before it has stopped running, and the instances that are
/// linked to it have been dropped too.
pub struct Instance(Owner);

// SAFETY: an instance is tied to a thread only while it runs, when it is borrowed. Linking, which
// shares state, is unsafe.
unsafe impl Send for Instance {}

impl Instance {
    /// Creates an instance, and runs its start function and `_initialize`.
    pub fn new(module: &Module, imports: &Imports, options: &Options) -> Result<Self> {
        Self::with_resolver(module, options, |_, import| {
            imports.get(&import.module, &import.name).cloned()
        })
    }

    /// Like [`new`](Self::new), asking `resolve` for each import with its position.
    pub fn with_resolver(
        module: &Module,
        options: &Options,
        mut resolve: impl FnMut(usize, &Import) -> Option<Extern>,
    ) -> Result<Self> {
        let mut exporters = Vec::new();
        let imports = module.metadata().imports.iter().enumerate().map(|(position, import)| {
            let item = resolve(position, import).ok_or_else(|| matching::missing(import))?;
            matching::check(&module.0, import, &item.definition)?;
            item.exporter.into_iter().try_for_each(|owner| try_push(&mut exporters, owner))?;
            Ok(item.definition)
        });
        create(module, try_collect(imports)?, None, options).map(Self)
    }

    /// Creates an instance in a snapshot's state, with the same imports and callbacks. No guest
    /// code runs, and a reset goes back to the snapshot.
    pub fn from_snapshot(snapshot: &Snapshot, options: &Options) -> Result<Self> {
        let imports = try_to_vec(&snapshot.0.imports)?;
        create(&snapshot.0.module, imports, Some(snapshot.clone()), options).map(Self)
    }

    /// Gives up ownership, for the instance pointer.
    pub fn into_raw(self) -> *mut Guest {
        ManuallyDrop::new(self).as_ptr()
    }

    /// Takes ownership back. In a host function that the instance's creation has called, it makes
    /// that creation fail instead, so that a C host can delete an instance from any callback.
    ///
    /// # Safety
    /// The pointer is from [`into_raw`](Self::into_raw) or is being created, and is taken only once.
    pub unsafe fn from_raw(guest: *mut Guest) -> Self {
        // SAFETY: the instance is alive.
        let context = unsafe { (*guest).context() };
        if !context.state().handed_over.get() {
            context.raise(Trap::Host);
            return Self(Owner::another(context));
        }
        // SAFETY: `into_raw` left its owner counted.
        Self(unsafe { Owner::adopt(context) })
    }
}

impl Drop for Instance {
    fn drop(&mut self) {
        free_doomed();
    }
}

impl Deref for Instance {
    type Target = Guest;

    #[inline]
    fn deref(&self) -> &Guest {
        self.0.context().guest()
    }
}

impl DerefMut for Instance {
    #[inline]
    fn deref_mut(&mut self) -> &mut Guest {
        self.0.context().guest()
    }
}

impl std::fmt::Debug for Instance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Instance({})", self.module().name())
    }
}
