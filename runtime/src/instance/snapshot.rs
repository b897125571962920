//! The frozen state of an instance, from which others are forked.

use super::callbacks::Callbacks;
use super::context::Context;
use super::exceptions::{self, Exceptions};
use super::guest::Guest;
use super::imports::Definition;
use super::references::Entry;
use crate::call::host::HostFunc;
use crate::call::target::{Callee, Target};
use crate::error::{Result, error};
use crate::memory::image::Image;
use crate::memory::linear::Contents;
use crate::memory::pool::Tenancy;
use crate::module::Module;
use crate::system::fallible::{Shared, try_collect, try_to_vec};
use wzc_abi::context::Field;
use wzc_abi::slot::PAGE_SIZE;

/// An instance's memories, globals, tables and callbacks at one moment. Cloning one is cheap.
#[derive(Clone)]
pub struct Snapshot(pub(super) Shared<Frozen>);

// SAFETY: it is of an instance without links, so nothing in it points to an instance.
unsafe impl Send for Snapshot {}
// SAFETY: likewise, and nothing in it changes.
unsafe impl Sync for Snapshot {}

pub(super) struct Frozen {
    pub(super) tenancy: Tenancy,
    pub(super) module: Module,
    pub(super) imports: Vec<Definition>,
    /// Each with its size in pages.
    memories: Vec<(Shared<Image>, u64)>,
    globals: Vec<u128>,
    tables: Vec<Vec<Entry>>,
    /// For each handle after the module's own: its signature, and its function unless removed.
    host_functions: Vec<(Option<u32>, Option<HostFunc>)>,
    callbacks: Callbacks,
    exceptions: exceptions::Frozen,
    dropped: Vec<bool>,
}

impl Guest {
    /// Freezes the state of an instance that is idle, has no trap, and shares nothing with others.
    /// The host's own [`state`](Self::state) is not part of it.
    pub fn snapshot(&self) -> Result<Snapshot> {
        let context = self.context();
        let (state, metadata) = (context.state(), self.module().metadata());
        context.require_idle("take a snapshot of")?;
        context.check()?;
        if context.is_linked() || metadata.memories.iter().any(|memory| memory.shared) {
            return Err(error!(
                Unsupported,
                "cannot take a snapshot with links or a shared memory"
            ));
        }
        let memories = (0..metadata.memories.len() as u32).map(|index| {
            // SAFETY: the memory is private, and the instance is idle and borrowed.
            let bytes = unsafe { context.whole_memory(index)?.as_ref() };
            Ok((Image::of_memory(bytes)?, bytes.len() as u64 / PAGE_SIZE))
        });
        let globals =
            (0..metadata.globals.len() as u32).map(|index| Ok(context.bits(Field::Global(index))));
        let references = state.references.borrow();
        let host_functions = references.added().map(|target| match &target.callee {
            Callee::Callback(function) => Ok((target.signature, Some(function.clone()))),
            _ => Ok((target.signature, None)),
        });
        let frozen = Frozen {
            tenancy: Tenancy::new(),
            module: state.module.clone(),
            imports: try_to_vec(&state.imports)?,
            memories: try_collect(memories)?,
            globals: try_collect(globals)?,
            tables: try_collect(context.copy_of_tables())?,
            host_functions: try_collect(host_functions)?,
            callbacks: state.callbacks.borrow().try_clone()?,
            exceptions: state.exceptions.borrow().freeze()?,
            dropped: try_to_vec(&state.dropped.borrow())?,
        };
        Shared::new(frozen).map(Snapshot)
    }
}

impl Snapshot {
    /// The module of its instances.
    pub fn module(&self) -> &Module {
        &self.0.module
    }

    pub(super) fn memory(&self, index: usize) -> Contents<'_> {
        let (image, pages) = &self.0.memories[index];
        Contents::Frozen(image, *pages)
    }

    /// Puts all but the memories into an instance that has only its module's own references.
    pub(super) fn restore(&self, context: Context) -> Result<()> {
        let (frozen, state) = (&*self.0, context.state());
        for (&bits, index) in frozen.globals.iter().zip(0..) {
            context.set_bits(Field::Global(index), bits);
        }
        for (signature, function) in &frozen.host_functions {
            let callee = function.clone().map_or(Callee::Removed, Callee::Callback);
            context.add_reference(Target::new(context.module(), *signature, callee))?;
        }
        frozen.tables.iter().try_for_each(|entries| context.restore_table(entries))?;
        state.callbacks.replace(frozen.callbacks.try_clone()?);
        state.exceptions.replace(Exceptions::thaw(&frozen.exceptions)?);
        state.dropped.replace(try_to_vec(&frozen.dropped)?);
        Ok(())
    }
}

impl std::fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Snapshot({})", self.module().name())
    }
}
