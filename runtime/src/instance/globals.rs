//! Globals, and the constant expressions that read them.

use super::context::{Context, Place};
use super::imports::Definition;
use crate::error::{Result, error};
use crate::system::fallible::{try_push, with_buffer};
use crate::value::own_bytes;
use wzc_abi::context::Field;
use wzc_abi::module::{ConstOp, ItemKind};
use wzc_abi::trap::Trap;
use wzc_abi::types::GlobalType;

impl Context {
    pub(super) fn add_globals(self) -> Result<()> {
        let mut imports = self.imports_of(ItemKind::Global);
        for (global, index) in self.module().metadata.globals.iter().zip(0..) {
            let import = imports.next();
            let (bits, home) = match import {
                Some(Definition::Constant(value)) => (value.to_bits(), None),
                Some(Definition::Linked(_, place)) if global.ty.mutable => {
                    (0, Some(place.context.global_home(place.index)))
                }
                Some(&Definition::Linked(_, Place { context, index })) => {
                    (self.translate(context, global.ty.value, context.global(index)?)?, None)
                }
                _ => (self.evaluate(&global.initial)?, None),
            };
            if import.is_some() {
                try_push(&mut self.state().imported_globals.borrow_mut(), home)?;
            }
            self.set_bits(Field::Global(index), own_bytes(global.ty.value, bits));
        }
        Ok(())
    }

    pub(crate) fn global_type(self, index: u32) -> Result<GlobalType, Trap> {
        Ok(self.module().metadata.globals.get(index as usize).ok_or(Trap::InvalidHandle)?.ty)
    }

    /// Where a global's value is kept.
    fn global_home(self, index: u32) -> Place {
        let imported = self.state().imported_globals.borrow().get(index as usize).copied();
        imported.flatten().unwrap_or(self.place(index))
    }

    pub(crate) fn global(self, index: u32) -> Result<u128, Trap> {
        let (ty, home) = (self.global_type(index)?.value, self.global_home(index));
        self.translate(home.context, ty, home.context.bits(Field::Global(home.index)))
    }

    pub(crate) fn set_global(self, index: u32, bits: u128) -> Result<(), Trap> {
        let (ty, home) = (self.global_type(index)?.value, self.global_home(index));
        home.context.set_bits(Field::Global(home.index), home.context.translate(self, ty, bits)?);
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
                    ConstOp::Global(index) => self.global(index).ok()?,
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
