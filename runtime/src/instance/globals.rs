//! Globals, and the constant expressions that read them.

use super::imports::Imported;
use super::state::{InstanceState, ItemId};
use crate::error::{Result, error};
use crate::system::fallible::{try_push, with_buffer};
use crate::value::own_bytes;
use wzc_abi::context::Field;
use wzc_abi::module::{ConstOp, ItemKind};
use wzc_abi::trap::Trap;
use wzc_abi::types::GlobalType;

/// An instance's globals. Their values are in its context, or in that of their exporter.
#[derive(Clone, Copy)]
pub(crate) struct Globals<'a>(&'a InstanceState);

impl InstanceState {
    pub(crate) fn globals(&self) -> Globals<'_> {
        Globals(self)
    }
}

impl Globals<'_> {
    pub(crate) fn set_up(self) -> Result<()> {
        let instance = self.0;
        let mut imports = instance.imports_of(ItemKind::Global);
        for (global, index) in instance.metadata().globals.iter().zip(0..) {
            instance.check()?;
            let import = imports.next();
            let (bits, home) = match import {
                Some(Imported::Constant(value)) => (value.to_bits(), None),
                Some(Imported::Linked(_, export)) if global.ty.mutable => {
                    (0, Some(export.instance.state().globals().home(export.index)))
                }
                Some(Imported::Linked(_, export)) => {
                    let exporter = export.instance.state();
                    let bits = exporter.globals().get(export.index)?;
                    (instance.translate(exporter, global.ty.value, bits, instance.header())?, None)
                }
                _ => (self.evaluate(&global.initial)?, None),
            };
            if import.is_some() {
                try_push(&mut instance.imported_globals.borrow_mut(), home)?;
            }
            instance.context().set_bits(Field::Global(index), own_bytes(global.ty.value, bits));
        }
        Ok(())
    }

    /// A trap skips the epilogues that would have done this. The instance must be idle.
    pub(crate) fn restore_stack_pointer(self) -> Result<()> {
        let metadata = self.0.metadata();
        if let Some(global) = metadata.globals.first().filter(|_| metadata.has_stack_pointer) {
            let bits = own_bytes(global.ty.value, self.evaluate(&global.initial)?);
            self.0.context().set_bits(Field::Global(0), bits);
        }
        Ok(())
    }

    pub(crate) fn ty(self, index: u32) -> Result<GlobalType, Trap> {
        self.0.module.global_type(index).ok_or(Trap::InvalidHandle)
    }

    /// Where a global's value is kept.
    fn home(self, index: u32) -> ItemId {
        let imported = self.0.imported_globals.borrow().get(index as usize).copied();
        imported.flatten().unwrap_or(self.0.item(index))
    }

    pub(crate) fn get(self, index: u32) -> Result<u128, Trap> {
        let (ty, home) = (self.ty(index)?.value, self.home(index));
        let keeper = home.instance.state();
        let bits = keeper.context().bits(Field::Global(home.index));
        self.0.translate(keeper, ty, bits, self.0.header())
    }

    pub(crate) fn set(self, index: u32, bits: u128) -> Result<(), Trap> {
        let (ty, home) = (self.ty(index)?.value, self.home(index));
        let keeper = home.instance.state();
        let bits = keeper.translate(self.0, ty, bits, self.0.header())?;
        keeper.context().set_bits(Field::Global(home.index), bits);
        Ok(())
    }

    pub(super) fn evaluate(self, expression: &[ConstOp]) -> Result<u128> {
        let value = with_buffer(expression.len(), 0u128, |stack| {
            let mut depth = 0usize;
            for operation in expression {
                let mut combine = |combine: fn(u64, u64) -> u64| {
                    depth = depth.checked_sub(2)?;
                    Some(combine(stack[depth] as u64, stack[depth + 1] as u64).into())
                };
                let value = match *operation {
                    ConstOp::Bits(bits) => bits,
                    ConstOp::Global(index) => self.get(index).ok()?,
                    ConstOp::Add => combine(u64::wrapping_add)?,
                    ConstOp::Sub => combine(u64::wrapping_sub)?,
                    ConstOp::Mul => combine(u64::wrapping_mul)?,
                };
                stack[depth] = value;
                depth += 1;
            }
            (depth == 1).then(|| stack[0])
        })?;
        value.ok_or_else(|| error!(InvalidModule, "a constant expression is malformed"))
    }
}
