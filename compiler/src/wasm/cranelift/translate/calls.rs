//! Calls of every kind, and the two ends of a function.

use super::{Translator, WINDOW, ir_type, trap_code};
use crate::error::Result;
use crate::link::Unit;
use crate::machine::{Call, Callee, PassedIn};
use crate::wasm::cranelift::assumptions::Purpose;
use crate::wasm::plan::is_merged_into_entry;
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, Signature, Value, types};
use cranelift_codegen::isa::CallConv;
use smallvec::SmallVec;
use wasmparser::Operator;
use wzc_abi::context::type_id;
use wzc_abi::convention::{self, Convention, Place};
use wzc_abi::helper::Helper;
use wzc_abi::trap::Trap;
use wzc_abi::types::ValType;

/// How a call leaves the caller.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Manner {
    /// It returns, or traps.
    Returns,
    /// It may also throw.
    MayThrow,
    Tail,
}

/// The part of a signature that is not passed through scratch slots.
///
/// Cranelift's `tail` convention and System V agree on it. A call names `tail` only if it is a tail
/// call, because Cranelift saves every register around a `try_call` of that convention.
fn signature(
    convention: Convention,
    params: &[ValType],
    results: &[ValType],
    tail: bool,
) -> Signature {
    let mut signature = Signature::new(if tail { CallConv::Tail } else { CallConv::SystemV });
    if convention != Convention::Guest {
        signature.params.push(AbiParam::new(types::I64));
    }
    for (&ty, place) in params.iter().zip(convention::parameters(convention, params)) {
        if !matches!(place, Place::Scratch(_)) {
            signature.params.push(AbiParam::new(ir_type(ty)));
        }
    }
    signature.returns.extend(results.first().map(|&ty| AbiParam::new(ir_type(ty))));
    signature
}

impl Translator<'_, '_> {
    pub(super) fn unit(&mut self, unit: Unit) -> Result<()> {
        let function = &self.source.functions[unit.function as usize];
        let ty = self.source.function_type(unit.function);
        let tail = !unit.is_entry && function.summary.has_tail_call;
        let convention = unit.convention();
        self.builder.func.signature = signature(convention, &ty.params, &ty.results, tail);
        let start = self.builder.create_block();
        self.builder.append_block_params_for_function_params(start);
        self.continue_in(start);

        let mut next = usize::from(unit.is_entry);
        for (&ty, place) in ty.params.iter().zip(convention::parameters(convention, &ty.params)) {
            let value = if let Place::Scratch(slot) = place {
                self.load_scratch(slot, ty)
            } else {
                next += 1;
                self.builder.block_params(start)[next - 1]
            };
            self.push_typed(value, ty);
        }
        let has_body = function.body.is_some();
        if has_body && (!unit.is_entry || is_merged_into_entry(&function.summary)) {
            self.expand(unit.function)?;
        } else {
            self.call_function(unit.function, Manner::MayThrow);
        }

        if self.reachable {
            let results = self.pop_many(ty.results.len());
            for (&value, slot) in results.iter().zip(0..).skip(1) {
                self.store_scratch(slot, value);
            }
            self.builder.ins().return_(&results[..results.len().min(1)]);
        }
        Ok(())
    }

    pub(super) fn call(&mut self, operator: &Operator<'_>) -> Result<bool> {
        match *operator {
            Operator::Call { function_index } if self.should_inline(function_index) => {
                self.expand(function_index)?
            }
            Operator::Call { function_index } => {
                self.call_function(function_index, Manner::MayThrow)
            }
            Operator::ReturnCall { function_index } => {
                self.call_function(function_index, Manner::Tail)
            }
            Operator::CallIndirect { type_index, table_index } => {
                self.call_table(table_index, type_index, Manner::MayThrow);
            }
            Operator::ReturnCallIndirect { type_index, table_index } => {
                self.call_table(table_index, type_index, Manner::Tail);
            }
            Operator::CallRef { type_index } => self.call_reference(type_index, Manner::MayThrow),
            Operator::ReturnCallRef { type_index } => self.call_reference(type_index, Manner::Tail),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn should_inline(&mut self, function: u32) -> bool {
        let in_loop = self.frames.last().is_some_and(|frame| frame.loop_depth > 0);
        let work = self.source.functions[function as usize].summary.census.tally.optimised();
        let inline =
            self.optimises && work <= self.inlining_left && self.inliner.accepts(function, in_loop);
        self.inlining_left -= if inline { work } else { 0 };
        inline
    }

    fn call_function(&mut self, index: u32, manner: Manner) {
        let function = &self.source.functions[index as usize];
        let ty = self.source.function_type(index);
        let callee = match function.body {
            Some(_) => Callee::Function(index),
            // The trap word is tested after an import, so a tail call needs the runtime to do it.
            None if manner == Manner::Tail => {
                let handle = self.i32(function.handle);
                return self.call_entry(
                    self.reference_table(),
                    function.type_index,
                    handle,
                    manner,
                );
            }
            None => Callee::Import(index),
        };
        self.emit_call(callee, None, &ty.params, &ty.results, manner);
    }

    fn call_table(&mut self, table: u32, type_index: u32, manner: Manner) {
        let index = self.pop();
        if self.type_of(index) == types::I64 {
            let high = self.builder.ins().ushr_imm_u(index, 32);
            self.builder.ins().trapnz(high, trap_code(Trap::UndefinedElement));
        }
        self.call_entry(table, self.source.type_indices[type_index as usize], index, manner);
    }

    fn call_reference(&mut self, type_index: u32, manner: Manner) {
        let handle = self.pop();
        self.builder.ins().trapz(handle, trap_code(Trap::NullFunction));
        let type_index = self.source.type_indices[type_index as usize];
        self.call_entry(self.reference_table(), type_index, handle, manner);
    }

    fn reference_table(&self) -> u32 {
        self.source.module.tables.len() as u32
    }

    fn call_entry(&mut self, table: u32, type_index: u32, index: Value, manner: Manner) {
        let ty = &self.source.module.types[type_index as usize];
        let index = self.resize(index, types::I64);
        let callee = Callee::Table { table, type_id: type_id(type_index) };
        self.emit_call(callee, Some(index), &ty.params, &ty.results, manner);
    }

    /// Calls a helper that cannot throw. Its result, if any, is pushed.
    pub(super) fn call_helper(&mut self, helper: Helper, arguments: &[Value]) {
        self.call_helper_as(Manner::Returns, helper, arguments);
    }

    /// Calls a helper, with each argument zero-extended to its parameter's width.
    pub(super) fn call_helper_as(&mut self, manner: Manner, helper: Helper, arguments: &[Value]) {
        for (&argument, &ty) in arguments.iter().zip(helper.params()) {
            let argument = self.resize(argument, ir_type(ty));
            self.push(argument);
        }
        self.emit_call(Callee::Helper(helper), None, helper.params(), helper.results(), manner);
    }

    /// Pops the arguments and pushes the results. `index` is for a table's entry.
    fn emit_call(
        &mut self,
        callee: Callee,
        index: Option<Value>,
        params: &[ValType],
        results: &[ValType],
        manner: Manner,
    ) {
        let convention = callee.convention();
        let height = self.stack.len() - params.len();
        // Telling the runtime of exceptions is a call too, which leaves the scratch slots alone.
        let mut values = SmallVec::<[_; 8]>::new();
        for (position, place) in (height..).zip(convention::parameters(convention, params)) {
            let is_parked = position < self.parked_height;
            let value = self.plain_operand(position);
            match place {
                Place::Scratch(slot) if is_parked => self.store_scratch(slot, value),
                _ => values.push((value, place)),
            }
        }
        self.truncate(height);
        if manner == Manner::MayThrow {
            self.keep_operands();
        }
        let mut arguments = SmallVec::<[_; 8]>::new();
        if convention == Convention::Host {
            arguments.push(self.builder.ins().get_pinned_reg(types::I64));
        }
        for (value, place) in values {
            match place {
                Place::Scratch(slot) => self.store_scratch(slot, value),
                _ => arguments.push(value),
            }
        }
        let call = Call::new(callee, PassedIn::of(convention, params, results));
        let is_tail = manner == Manner::Tail;
        let first = self.at_site(Purpose::Call(call), |this| {
            let function = this.declare(call, params, results, is_tail);
            this.call_instruction(function, index, &arguments, manner)
        });
        if let Some(first) = first {
            self.push_typed(first, results[0]);
            for (&ty, slot) in results.iter().zip(0..).skip(1) {
                let value = self.load_scratch(slot, ty);
                self.push_typed(value, ty);
                self.park_all_but(WINDOW);
            }
        }
    }

    /// The call's site says who is called, so the declaration's name does not matter.
    fn declare(
        &mut self,
        call: Call,
        params: &[ValType],
        results: &[ValType],
        is_tail: bool,
    ) -> ir::FuncRef {
        *self.callees.entry((call, is_tail)).or_insert_with(|| {
            let signature = signature(call.callee.convention(), params, results, is_tail);
            let signature = self.builder.import_signature(signature);
            let name = self.builder.func.declare_imported_user_function(Default::default());
            let name = ir::ExternalName::User(name);
            self.builder.import_function(ir::ExtFuncData {
                name,
                signature,
                colocated: true,
                patchable: false,
            })
        })
    }

    /// Returns the result that is in a register.
    fn call_instruction(
        &mut self,
        function: ir::FuncRef,
        index: Option<Value>,
        arguments: &[Value],
        manner: Manner,
    ) -> Option<Value> {
        let signature = self.builder.func.dfg.ext_funcs[function].signature;
        if manner == Manner::Tail {
            match index {
                Some(index) => self.builder.ins().return_call_indirect(signature, index, arguments),
                None => self.builder.ins().return_call(function, arguments),
            };
            self.reachable = false;
            return None;
        }
        let catcher = self.frames.last().and_then(|frame| frame.catcher);
        let Some(catcher) = catcher.filter(|_| manner == Manner::MayThrow) else {
            let call = match index {
                Some(index) => self.builder.ins().call_indirect(signature, index, arguments),
                None => self.builder.ins().call(function, arguments),
            };
            return self.builder.inst_results(call).first().copied();
        };
        let (next, pad) = (self.builder.create_block(), self.landing_pad(catcher));
        let returned = self.builder.func.dfg.signatures[signature].returns.first().copied();
        let result = returned.map(|param| self.builder.append_block_param(next, param.value_type));
        let dfg = &mut self.builder.func.dfg;
        let normal = dfg.block_call(next, result.map(|_| BlockArg::TryCallRet(0)).as_slice());
        let thrown = ir::ExceptionTableItem::Default(dfg.block_call(pad, &[]));
        let table =
            dfg.exception_tables.push(ir::ExceptionTableData::new(signature, normal, [thrown]));
        match index {
            Some(index) => self.builder.ins().try_call_indirect(index, arguments, table),
            None => self.builder.ins().try_call(function, arguments, table),
        };
        self.continue_in(next);
        result
    }
}
