//! **call-type**: each call reaches the start of a function, and treats it as having the signature
//! that it has.
//!
//! A direct call names a function, which is itself proved against the signature in the metadata. The
//! runtime fills each call slot with code of the slot's signature, and each table entry with code of
//! the entry's type id. Both may rely on their own address in rax.
//!
//! The address of a table entry arises only from the table's pointer and an index that is below the
//! same table's length, or below its declared minimum. Its type is known only from a comparison of
//! what was loaded through that very address. A call forgets pointer, index and entry alike.
//!
//! A tail call hands its results to this function's caller, so they must have the same types, and
//! references the same kinds. If it leads into another instance, the runtime translates that
//! instance's results by the types that the first caller expects, so a number that was only passed
//! through could otherwise be taken for one of that instance's handles. Everywhere else, the runtime
//! translates by types that it has matched on both sides. Within one instance a kind protects nothing,
//! as a guest may use any handle of its own.

use super::callee_save::is_callee_saved;
use crate::code::domain::lanes::Lanes;
use crate::code::domain::number::{MAX_ZEROS, Meaning};
use crate::code::domain::path::{BitsId, FlagOrigin};
use crate::code::domain::state::{RAX, RDI, RSP};
use crate::code::domain::value::{AbstractValue, Base};
use crate::code::limits;
use crate::code::machine::AbstractMachine;
use crate::code::model::instruction::X86Operand;
use crate::metadata::same_kind;
use crate::violation::Rule;
use wzc_abi::code::Function;
use wzc_abi::context::{self, ENTRY_CODE, ENTRY_SIZE, Field, NULL_TYPE};
use wzc_abi::convention::{Convention, INTEGER_ARGUMENTS, VECTOR_ARGUMENTS};
use wzc_abi::limits::INDIRECT_CALL_STACK;
use wzc_abi::types::ValType;

#[derive(Clone, Copy, PartialEq, Eq)]
enum CalleeKind {
    /// Guest code, which may use this much stack.
    Guest {
        stack_needed: u32,
        /// Whether it may instead be a host function, after which only the caller tests the trap word.
        may_be_host: bool,
    },
    /// An import or a helper.
    Host,
    FindStack,
}

#[derive(Clone, Copy)]
struct CallTarget<'a> {
    kind: CalleeKind,
    params: &'a [ValType],
    results: &'a [ValType],
}

impl<'a> AbstractMachine<'a> {
    pub fn function_at(&self, offset: i64) -> Option<&'a Function> {
        let index = self.program.starts.binary_search(&offset.try_into().ok()?).ok()?;
        Some(&self.program.module.functions[index])
    }

    /// A table's pointer, if its entries are functions. The table after the last is that of all.
    pub fn entries_of(&self, table: u32) -> Option<AbstractValue> {
        let declared = self.program.module.tables.get(table as usize);
        let holds_functions = declared.is_none_or(|table| table.ty.element.is_function());
        table.try_into().ok().filter(|_| holds_functions).map(AbstractValue::Entries)
    }

    /// A table's pointer plus `offset`.
    pub fn entry_at(&self, table: u16, offset: AbstractValue) -> AbstractValue {
        let offset = offset.number();
        let declared = self.program.module.tables.get(usize::from(table));
        let least = declared.map_or(0, |table| table.ty.minimum).max(1);
        let is_below_minimum = offset.is_defined()
            && offset.zeros >= MAX_ZEROS
            && offset.max / u64::from(ENTRY_SIZE) < least;
        if is_below_minimum || offset.meaning == (Meaning::Index { table, shift: MAX_ZEROS }) {
            AbstractValue::Entry { type_id: NULL_TYPE }
        } else {
            AbstractValue::StrayEntry
        }
    }

    pub fn refuse_stray_entry(&mut self) {
        self.fail(Rule::CallType, |_| {
            "the address is not known to be that of a table entry: since the last call, the \
             table's pointer must be loaded and the index checked against that table's length"
                .into()
        });
    }

    fn typed(&self, kind: CalleeKind, type_index: u32) -> Option<CallTarget<'a>> {
        let signature = self.program.module.types.get(type_index as usize)?;
        Some(CallTarget { kind, params: &signature.params, results: &signature.results })
    }

    fn callee(&mut self) -> Option<CallTarget<'a>> {
        let found = match self.instruction.operands[0] {
            X86Operand::Immediate => self.direct_callee(),
            X86Operand::Memory => self.indirect_callee(),
            _ => Err("the target is a register, not a table entry or a call slot"),
        };
        found.map_err(|fault| self.fail(Rule::CallType, |_| fault.into())).ok()
    }

    fn direct_callee(&self) -> Result<CallTarget<'a>, &'static str> {
        match self.function_at(self.instruction.immediate) {
            None => Err("the target is not the start of a function"),
            Some(function) if function.is_entry => {
                Err("the target is an entry, which is the host's to call")
            }
            Some(&Function { stack_needed, type_index, .. }) => self
                .typed(CalleeKind::Guest { stack_needed, may_be_host: false }, type_index)
                .ok_or("the target has no type"),
        }
    }

    fn indirect_callee(&mut self) -> Result<CallTarget<'a>, &'static str> {
        let memory = self.instruction.memory;
        let base = self.base_plus_index(|value| value);
        match base {
            AbstractValue::Entry { type_id } if memory.displacement == ENTRY_CODE => {
                let rax = self.path.register(RAX).name.whole;
                let base = memory.base.filter(|_| memory.index.is_none());
                if base.is_none_or(|base| self.path.register(base).name.whole != rax) {
                    return Err("rax does not hold the address of the table entry");
                }
                let may_be_host = self.program.module.tests_after_table_calls;
                let kind = CalleeKind::Guest { stack_needed: INDIRECT_CALL_STACK, may_be_host };
                let index = type_id.checked_sub(context::type_id(0));
                index.and_then(|index| self.typed(kind, index)).ok_or(
                    "this table entry's type id has not been compared with one of the module's",
                )
            }
            AbstractValue::StrayEntry | AbstractValue::Entries(_) => {
                self.refuse_stray_entry();
                Err("")
            }
            _ => {
                let offset = base.displace(memory.displacement.into()).offset_from(Base::Instance);
                let callee = offset.and_then(|offset| self.slot_callee(offset));
                let callee =
                    callee.ok_or("the target is not read from a table entry or a call slot")?;
                let slot = offset.map(|offset| offset - ENTRY_CODE);
                if callee.kind == CalleeKind::FindStack {
                    Ok(callee)
                } else if self.register(RAX).offset_from(Base::Instance) != slot {
                    Err("rax does not hold the address of the call slot")
                } else if self.register(RDI) != AbstractValue::INSTANCE {
                    Err("rdi does not hold the instance")
                } else {
                    Ok(callee)
                }
            }
        }
    }

    fn slot_callee(&self, offset: i32) -> Option<CallTarget<'a>> {
        if offset == context::FIND_STACK {
            return Some(CallTarget { kind: CalleeKind::FindStack, params: &[], results: &[] });
        }
        let module = self.program.module;
        match self.program.layout.field_at(offset.into())? {
            (Field::Import(index), ENTRY_CODE) => {
                self.typed(CalleeKind::Host, module.imported_functions[index as usize])
            }
            (Field::Helper(index), ENTRY_CODE) => {
                let helper = module.helpers[index as usize];
                Some(CallTarget {
                    kind: CalleeKind::Host,
                    params: helper.params(),
                    results: helper.results(),
                })
            }
            _ => None,
        }
    }

    pub fn call(&mut self) {
        let Some(callee) = self.callee() else { return self.lost = true };
        match callee.kind {
            CalleeKind::Guest { stack_needed, .. } => {
                self.require_interruptible();
                self.require_stack_for_call(Some(stack_needed));
                self.require_defined_arguments(Convention::Guest, callee.params);
            }
            CalleeKind::Host => {
                self.require_interruptible();
                self.require_stack_for_call(None);
                self.require_defined_arguments(Convention::Host, callee.params);
            }
            CalleeKind::FindStack => {
                self.require_entry_for_find_stack();
                self.require_stack_for_call(None);
            }
        }
        self.clobber(callee.kind == CalleeKind::FindStack);
        self.check_row_during_call();
        self.flow_to_handler();
        match callee.kind {
            CalleeKind::Guest { may_be_host: false, .. } => {}
            CalleeKind::Guest { .. } | CalleeKind::Host => self.host_has_run(),
            CalleeKind::FindStack => self.stack_was_found(),
        }
        self.define_result(callee.results);
    }

    /// Forgets all that a callee may change.
    fn clobber(&mut self, keeps_arguments: bool) {
        for register in 0..16 {
            let is_argument = keeps_arguments && INTEGER_ARGUMENTS.contains(&register);
            if register == RSP || is_argument || is_callee_saved(register) {
                let value = &mut self.path.state.registers[usize::from(register)];
                *value = value.after_call();
            } else {
                self.set_register(register, AbstractValue::UNDEFINED.into());
            }
        }
        let here = self.here();
        let path = &mut self.path;
        let kept = if keeps_arguments { VECTOR_ARGUMENTS } else { 0 };
        path.state.vectors[kept.into()..].fill(Lanes::new(0, 0, here));
        path.state.uppers = 0;
        (path.state.flags, path.state.flags_since, path.flag_origin) = (0, here, FlagOrigin::None);
        path.vector_ids = [[BitsId::NONE; 2]; 16];
        path.forget_accesses(|_| true);
        path.forget_below(-(self.depth as i32));
        self.forget_protocol_reads();
    }

    pub fn tail_call(&mut self) {
        let Some(callee) = self.callee() else { return };
        let CalleeKind::Guest { stack_needed, may_be_host: false } = callee.kind else {
            return self.refuse_tail_call_to_host();
        };
        self.leave_function();
        self.require_interruptible();
        self.require_stack_for_tail_call(stack_needed);
        self.require_defined_arguments(Convention::Guest, callee.params);
        let own = &self.signature.results;
        self.work.steps += limits::value_steps(own.len());
        if own.len() != callee.results.len()
            || !own.iter().zip(callee.results).all(|(a, b)| same_kind(*a, *b))
        {
            self.fail(Rule::CallType, |_| "the callee's results are not this function's".into());
        }
    }
}
