//! Locals, globals, references, and the operators that only move values.

use super::{Translator, trap_code};
use crate::error::Result;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value, types};
use wasmparser::Operator;
use wzc_abi::context::Field;
use wzc_abi::helper::Helper;
use wzc_abi::module::ConstOp;
use wzc_abi::trap::Trap;

impl Translator<'_, '_> {
    pub(super) fn item(&mut self, operator: &Operator<'_>) -> Result<bool> {
        match *operator {
            Operator::LocalGet { local_index } => {
                let local = self.local(local_index);
                let value = self.get_local(local);
                self.push_typed(value, local.ty);
            }
            Operator::LocalSet { local_index } | Operator::LocalTee { local_index } => {
                let value = self.pop();
                self.set_local(self.local(local_index), value);
                if matches!(operator, Operator::LocalTee { .. }) {
                    self.push(value);
                }
            }
            Operator::GlobalGet { global_index } => self.get_global(global_index),
            Operator::GlobalSet { global_index } => self.set_global(global_index),
            Operator::Drop => {
                self.prefetch_if_marked();
                self.truncate(self.stack.len() - 1);
            }
            Operator::Select => {
                let chosen = self.select();
                self.push(chosen);
            }
            Operator::TypedSelect { ty } => {
                let chosen = self.select();
                self.push_typed(chosen, self.source.val_type(ty)?);
            }
            Operator::RefNull { .. } => {
                let null = self.i32(0);
                self.push(null);
            }
            Operator::RefFunc { function_index } => {
                let handle = self.i32(self.source.functions[function_index as usize].handle);
                self.push(handle);
            }
            Operator::RefIsNull => {
                let handle = self.pop();
                let is_null = self.builder.ins().icmp_imm_u(IntCC::Equal, handle, 0);
                let is_null = self.resize(is_null, types::I32);
                self.push(is_null);
            }
            Operator::RefAsNonNull => {
                let handle = self.peek();
                self.builder.ins().trapz(handle, trap_code(Trap::NullReference));
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn select(&mut self) -> Value {
        let [first, second, condition] = self.pop_array();
        let second = self.cast(second, self.type_of(first));
        self.builder.ins().select(condition, first, second)
    }

    fn get_global(&mut self, index: u32) {
        let global = &self.source.module.globals[index as usize];
        let ty = global.ty.value;
        let value = match (global.ty.mutable, &global.initial[..]) {
            (false, &[ConstOp::Bits(bits)]) => self.constant(ty, bits),
            (true, []) => {
                let index = self.i32(index);
                self.call_helper(Helper::GlobalGet, &[index]);
                self.load_scratch(0, ty)
            }
            _ => self.load_field(Field::Global(index), 0, ty),
        };
        self.push_typed(value, ty);
    }

    fn set_global(&mut self, index: u32) {
        let value = self.pop();
        let value = self.plain(value);
        let is_imported = self.source.module.globals[index as usize].initial.is_empty();
        if is_imported {
            self.store_scratch(0, value);
            let index = self.i32(index);
            self.call_helper(Helper::GlobalSet, &[index]);
        } else {
            self.store_field(Field::Global(index), value);
        }
    }
}
