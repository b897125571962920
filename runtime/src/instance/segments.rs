//! Element and data segments.

use super::context::Context;
use crate::error::{Result, as_trap};
use crate::memory::linear::within;
use crate::system::fallible::try_filled;
use wzc_abi::context::Field;
use wzc_abi::module::{ElementItem, Placement};
use wzc_abi::trap::Trap;

impl Context {
    pub(super) fn add_segments(self) -> Result<()> {
        let metadata = &self.module().metadata;
        self.state()
            .dropped
            .replace(try_filled(metadata.elements.len() + metadata.data.len(), false)?);
        Ok(())
    }

    /// Copies the active segments in, in order, up to the first that does not fit.
    pub(super) fn apply_segments(self, first_memory_is_filled: bool) -> Result<(), Trap> {
        let metadata = &self.module().metadata;
        let offset = |placement: &Placement, is_64: bool| {
            let bits = self.evaluate(&placement.offset).map_err(as_trap)?;
            Ok(if is_64 { bits as u64 } else { u64::from(bits as u32) })
        };
        for (segment, index) in metadata.elements.iter().zip(0..) {
            let Some(placement) = &segment.placement else { continue };
            self.check()?;
            let to = offset(placement, metadata.tables[placement.index as usize].ty.is_64)?;
            self.copy_elements(placement.index, index, to, 0, segment.items.len() as u32)?;
            self.drop_elements(index)?;
        }
        for (segment, index) in metadata.data.iter().zip(0..) {
            let Some(placement) = &segment.placement else { continue };
            self.check()?;
            if placement.index != 0 || !first_memory_is_filled {
                let to = offset(placement, metadata.memories[placement.index as usize].is_64)?;
                self.copy_data(placement.index, index, to, 0, segment.bytes.len() as u32)?;
            }
            self.drop_data(index)?;
        }
        Ok(())
    }

    /// The place of a data segment among the flags.
    fn data_rank(self, segment: u32) -> usize {
        self.module().metadata.elements.len() + segment as usize
    }

    fn remaining<T>(self, rank: usize, segment: &[T]) -> &[T] {
        if self.state().dropped.borrow()[rank] { &[] } else { segment }
    }

    /// `table.init`.
    pub(crate) fn copy_elements(
        self,
        table: u32,
        segment: u32,
        to: u64,
        from: u32,
        count: u32,
    ) -> Result<(), Trap> {
        let all =
            self.module().metadata.elements.get(segment as usize).ok_or(Trap::TableOutOfBounds)?;
        let items = self.remaining(segment as usize, &all.items);
        if !within(from.into(), count.into(), items.len() as u64) {
            return Err(Trap::TableOutOfBounds);
        }
        self.write_table(table, to, count.into(), false, |rank| {
            Ok(match items[from as usize + rank] {
                ElementItem::Handle(handle) => handle,
                ElementItem::Global(index) => self.bits(Field::Global(index)) as u32,
            })
        })
    }

    /// `memory.init`.
    pub(crate) fn copy_data(
        self,
        memory: u32,
        segment: u32,
        to: u64,
        from: u32,
        length: u32,
    ) -> Result<(), Trap> {
        let all = self.module().segment(segment).ok_or(Trap::OutOfBounds)?;
        let bytes = self.remaining(self.data_rank(segment), all);
        self.init_memory(memory, to, bytes, from.into(), length.into())
    }

    pub(crate) fn drop_elements(self, segment: u32) -> Result<(), Trap> {
        let flags = &mut self.state().dropped.borrow_mut()[..self.data_rank(0)];
        *flags.get_mut(segment as usize).ok_or(Trap::TableOutOfBounds)? = true;
        Ok(())
    }

    pub(crate) fn drop_data(self, segment: u32) -> Result<(), Trap> {
        let mut flags = self.state().dropped.borrow_mut();
        *flags.get_mut(self.data_rank(segment)).ok_or(Trap::OutOfBounds)? = true;
        Ok(())
    }
}
