//! **control-flow**: execution stays on the instruction starts of one function, until it calls,
//! returns or traps.
//!
//! The analysis follows every edge: to the next instruction, a direct target, an exception handler
//! or an entry of a jump table. It rejects one that leads elsewhere. A jump through a register is
//! accepted only if the register is a table's address plus an entry of that same table, loaded with
//! an index that was bounded at the load. Tables are constants, so each entry that the index can
//! reach is known. None may lie in the next table, as the `graph` lacks such an edge. A return uses
//! the return address that `stack` protects. A jump to another function's start is a tail call, which
//! `call-type` checks.

use super::heap::AccessTarget;
use crate::code::domain::value::{AbstractValue, JumpTable, Pointer};
use crate::code::graph::{JUMP_ENTRY, jump_target};
use crate::code::machine::{AbstractMachine, TableUse};
use crate::code::model::instruction::X86Operand;
use crate::violation::Rule;

impl AbstractMachine<'_> {
    /// Follows an edge in the present state.
    pub fn flow_to(&mut self, node: u32) {
        self.note_edge(node);
        self.work.reach(node, &self.path.state);
    }

    /// Goes on to the next instruction, and returns whether that is in the same block.
    #[inline]
    pub fn advance(&mut self) -> bool {
        let next = self.at + 1;
        if next == self.body.instructions.len() {
            self.fail(Rule::ControlFlow, |_| "execution runs off the end of the function".into());
        } else if let Some(node) = self.graph.block_at(next) {
            self.flow_to(node);
        } else {
            self.move_to(next);
            return true;
        }
        false
    }

    /// For a direct target this leaves the path as it is, so a branch can go on from there.
    pub fn jump(&mut self) {
        match (self.instruction.operands[0], self.graph.target_of(self.at)) {
            (X86Operand::Immediate, Some(node)) => self.flow_to(node),
            (X86Operand::Immediate, None) => match self.instruction.immediate {
                target if self.function_at(target).is_some() => self.tail_call(),
                target => self.refuse_target("the jump", target),
            },
            (X86Operand::Register { number, .. }, _) => self.jump_through(self.register(number)),
            _ => self.tail_call(),
        }
    }

    /// Follows the edge from a call to its handler, if it has one.
    pub fn flow_to_handler(&mut self) {
        if let Some(node) = self.graph.target_of(self.at) {
            self.flow_to(node);
        } else if let Some(handler) = self.body.handler_of(self.instruction) {
            self.refuse_target("the call's exception handler", handler.into());
        }
    }

    fn refuse_target(&mut self, what: &str, target: i64) {
        let is_own = u32::try_from(target).is_ok_and(|target| self.function.code.contains(&target));
        let place = match self.body.index_at(target) {
            Some(_) => "through entries that run into another table",
            None if is_own => "inside an instruction",
            None => "outside the function",
        };
        self.fail(Rule::ControlFlow, |_| format!("{what} goes to {target:#x}, {place}"));
    }

    /// What a sign-extending load gives, if it reads a jump table.
    pub fn jump_offset(&mut self) -> Option<AbstractValue> {
        let instruction = self.instruction;
        if instruction.operands[1] != X86Operand::Memory
            || u32::from(instruction.memory.size) != JUMP_ENTRY
        {
            return None;
        }
        let AccessTarget::Constant(pointer) = self.locate() else { return None };
        let length = (pointer.extent / u64::from(JUMP_ENTRY)) as u32 + 1;
        let table = JumpTable { start: pointer.offset as u32, length };
        (u32::from(pointer.zeros) >= JUMP_ENTRY.ilog2()).then_some(AbstractValue::JumpOffset(table))
    }

    pub fn refuse_unbounded_jump_table(&mut self, pointer: Pointer) {
        let last = pointer.extent / u64::from(JUMP_ENTRY);
        self.fail(Rule::ControlFlow, |_| {
            format!("the jump table's index may be {last} here, beyond the function's constants")
        });
    }

    fn flow_by_table(&mut self, node: u32) {
        self.trace.note_table_edge(self.work.current, node);
        self.flow_to(node);
    }

    fn jump_through(&mut self, target: AbstractValue) {
        if let AbstractValue::JumpTarget(JumpTable { start, length }) = target
            && let Some(node) = self.graph.table_at(start)
        {
            self.flow_by_table(node);
            if self.jump_tables.get(&start).is_none_or(|known| known.length < length) {
                self.jump_tables.insert(start, TableUse { length, jump: self.at });
                self.work.enqueue(node);
            }
        } else {
            self.fail(Rule::ControlFlow, |_| {
                "the target is not a jump table's address plus one of that table's entries".into()
            });
        }
    }

    pub fn run_jump_table(&mut self, start: u32) {
        let TableUse { length, jump } = self.jump_tables[&start];
        self.move_to(jump);
        let mut nodes = std::collections::BTreeSet::new();
        let end = self.graph.next_table(start).unwrap_or(self.function.constants.end);
        for index in 0..length {
            let entry = start + index * JUMP_ENTRY;
            let target = jump_target(self.program.text, start, entry);
            let instruction = target.filter(|_| entry < end).and_then(|it| self.body.index_at(it));
            let Some(node) = instruction.and_then(|first| self.graph.block_at(first)) else {
                let what = format!("entry {index} of the jump table");
                return self.refuse_target(&what, target.unwrap_or(-1));
            };
            if !self.within_limits() {
                return;
            } else if nodes.insert(node) {
                self.flow_by_table(node);
            }
        }
    }
}
