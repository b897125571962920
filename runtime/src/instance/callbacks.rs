//! Host functions in table 0, where a guest written in C takes them for function pointers.

use super::context::{CALLBACK_DATA, Context};
use super::guest::Guest;
use crate::call::host::HostFunc;
use crate::call::target::{Callee, Target};
use crate::error::{Result, error};
use crate::system::fallible::try_to_vec;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::sync::atomic::{AtomicU32, Ordering};
use wzc_abi::types::RefType;

/// A removed callback's pointer traps until at least this many more have been removed.
const QUARANTINE: usize = 1024;

/// Names a host function in a guest's table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Callback {
    pointer: u32,
    /// Tells it from others that had or will have its pointer, in any instance.
    serial: u32,
}

impl Callback {
    /// Its index in table 0, which is the function pointer to give to the guest.
    pub fn pointer(self) -> u32 {
        self.pointer
    }

    /// It as a number, whose low half is the pointer.
    #[doc(hidden)]
    pub fn to_bits(self) -> u64 {
        u64::from(self.serial) << 32 | u64::from(self.pointer)
    }

    /// The inverse of [`to_bits`](Self::to_bits).
    #[doc(hidden)]
    pub fn from_bits(bits: u64) -> Self {
        Self { pointer: bits as u32, serial: (bits >> 32) as u32 }
    }
}

#[derive(Clone, Copy)]
struct Record {
    pointer: u32,
    handle: u32,
    /// `None` once it is removed.
    serial: Option<u32>,
}

#[derive(Default)]
pub(crate) struct Callbacks {
    /// By ascending pointer.
    records: Vec<Record>,
    /// Indices of the removed records, oldest first. It has room for all.
    removed: VecDeque<usize>,
}

impl Callbacks {
    pub(super) fn try_clone(&self) -> Result<Self> {
        let mut removed = VecDeque::new();
        removed.try_reserve(self.records.len())?;
        removed.extend(&self.removed);
        Ok(Self { records: try_to_vec(&self.records)?, removed })
    }

    fn find(&self, pointer: u32) -> Option<usize> {
        self.records.binary_search_by_key(&pointer, |record| record.pointer).ok()
    }
}

impl Guest {
    /// Puts a host function into table 0, even if that is not exported or is at its maximum.
    /// A reset removes it.
    pub fn add_callback(&mut self, function: HostFunc) -> Result<Callback> {
        static SERIAL: AtomicU32 = AtomicU32::new(1);
        let context = self.context();
        context.require_function_table()?;
        let signature = context.module().host_signature(function.params(), function.results());
        let target = Target::new(context.module(), signature, Callee::Callback(function));
        let mut callbacks = context.state().callbacks.borrow_mut();

        // The guest may have copied the old entry, with its type id, so the signature must stay.
        let released = callbacks.removed.len().saturating_sub(QUARANTINE);
        let fits =
            |&index: &usize| context.signature_of(callbacks.records[index].handle) == signature;
        let rank = callbacks.removed.iter().take(released).position(fits);
        let index = match rank {
            Some(rank) => {
                let index = callbacks.removed[rank];
                let Record { pointer, handle, .. } = callbacks.records[index];
                context.fill_table(0, pointer.into(), handle, 1)?;
                context.state().references.borrow_mut().replace(handle, target);
                callbacks.removed.remove(rank);
                index
            }
            None => {
                let index = callbacks.records.len();
                let room = index + 1 - callbacks.removed.len();
                callbacks.records.try_reserve(1)?;
                callbacks.removed.try_reserve(room)?;
                // The element comes first, so that hitting the limit leaves no handle behind.
                let pointer = context.append_pointer(0)?;
                let handle = context.add_reference(target)?;
                context.fill_table(0, pointer.into(), handle, 1)?;
                callbacks.records.push(Record { pointer, handle, serial: None });
                index
            }
        };
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        callbacks.records[index].serial = Some(serial);
        Ok(Callback { pointer: callbacks.records[index].pointer, serial })
    }

    /// From now on the guest traps if it calls the callback, which may be running. It is an error,
    /// and changes nothing, if the callback is gone already or is another instance's.
    pub fn remove_callback(&mut self, callback: Callback) -> Result<()> {
        let context = self.context();
        let mut callbacks = context.state().callbacks.borrow_mut();
        let index = callbacks.find(callback.pointer);
        let index = index.filter(|&index| callbacks.records[index].serial == Some(callback.serial));
        let index =
            index.ok_or_else(|| error!(InvalidArgument, "the instance has no such callback"))?;
        let Record { pointer, handle, .. } = callbacks.records[index];
        if context.table_get(0, pointer.into())? == handle {
            context.fill_table(0, pointer.into(), 0, 1)?;
        }
        callbacks.records[index].serial = None;
        callbacks.removed.push_back(index);
        drop(callbacks);
        let nothing = Target::new(context.module(), context.signature_of(handle), Callee::Removed);
        let removed = context.state().references.borrow_mut().replace(handle, nothing);
        drop(removed);
        Ok(())
    }

    /// The data of the [`HostFunc::raw_with_data`] that the guest has just called. Read it before
    /// calling the guest again.
    #[inline]
    pub fn callback_data(&self) -> *mut c_void {
        self.context().word(CALLBACK_DATA) as *mut c_void
    }

    /// A function pointer to an export: its index in table 0, where it is added if need be.
    pub fn function_pointer(&mut self, export: &str) -> Result<u32> {
        let context = self.context();
        context.require_function_table()?;
        let handle = self.module().function_export(export)?.index + 1;
        let tables = context.state().tables.borrow();
        let mut entries = tables[0].entries.iter().zip(0..).skip(1);
        let known = entries.find(|(entry, _)| entry.handle == handle).map(|(_, pointer)| pointer);
        drop(tables);
        known.map_or_else(|| context.append_pointer(handle), Ok)
    }
}

impl Context {
    fn require_function_table(self) -> Result<()> {
        if self.table_element(0).is_some_and(RefType::is_function) {
            return Ok(());
        }
        let name = &self.module().metadata.name;
        Err(error!(Unsupported, "{name} has no table of functions, so it calls no pointers"))
    }

    /// Never returns 0, which is C's null pointer.
    fn append_pointer(self, handle: u32) -> Result<u32> {
        if self.table_size(0) == Some(0) {
            self.append_to_table(0, 1, 0)?;
        }
        Ok(self.append_to_table(0, 1, handle)? as u32)
    }
}
