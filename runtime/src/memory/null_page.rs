//! The start of memory 0 that a C guest never uses, and what an access that fails near it means.
//!
//! This only finds the guest's own faults. No rule of the sandbox depends on it.

use crate::context::SlotContext;
use std::sync::atomic::Ordering::Relaxed;
use wzc_abi::context::Field;
use wzc_abi::module::Module as Metadata;
use wzc_abi::slot::STACK_REACH;
use wzc_abi::trap::Trap;

#[derive(Clone, Copy)]
pub(super) struct NullPage {
    /// 0 if the module has none.
    pub(super) size: usize,
    has_stack_pointer: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct FailedAccess {
    /// In its memory.
    pub(crate) offset: u64,
    pub(crate) trap: Trap,
    pub(crate) cause: Option<&'static str>,
}

impl NullPage {
    pub(super) fn of(metadata: &Metadata) -> Self {
        let size = metadata.null_size as usize;
        let is_32_bit = metadata.memories.first().is_some_and(|memory| !memory.is_64);
        Self { size, has_stack_pointer: size > 0 && metadata.has_stack_pointer && is_32_bit }
    }

    /// An access to memory 0 that began at `start` has failed at `offset`.
    pub(super) fn explain(self, context: &SlotContext, start: u64, offset: u64) -> FailedAccess {
        let (trap, cause) = if self.has_stack_pointer && self.is_below_stack(context, start) {
            let cause = "the guest overflowed its own stack, whose size -Wl,-z,stack-size sets";
            (Trap::StackExhausted, Some(cause))
        } else {
            let cause = "the guest used a null pointer";
            (Trap::OutOfBounds, (start < self.size as u64).then_some(cause))
        };
        FailedAccess { offset, trap, cause }
    }

    fn is_below_stack(self, context: &SlotContext, address: u64) -> bool {
        // A stack that has grown past 0 has wrapped to beyond the memory's end.
        let size = context.memory_size(0).load(Relaxed);
        let unwrapped =
            |address: u64| (address as i64).wrapping_sub(if address >= size { 1 << 32 } else { 0 });
        let pointer = unwrapped((context.bits(Field::Global(0)) as u32).into());
        (pointer - i64::from(STACK_REACH)..self.size as i64).contains(&unwrapped(address))
    }
}
