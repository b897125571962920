//! **callee-save**: at each return and tail call, rbx, rbp and r12 to r15 hold their entry values.
//!
//! Each starts as a value of its own kind, which survives only whole copies between registers and the
//! frame. Callees keep these registers by the same rule, and cannot reach this frame by `stack`. In a
//! function that is not an entry, r15 is the instance throughout, by `heap`.

use crate::code::domain::state::{AbstractState, R15, RDI};
use crate::code::domain::value::AbstractValue;
use crate::code::machine::AbstractMachine;
use crate::violation::Rule;
use wzc_abi::code::{Function, Saved};

/// The callee-saved registers, with their numbers, in the order of [`Saved::ALL`].
const REGISTERS: [(Saved, u8); 6] = [
    (Saved::Rbx, 3),
    (Saved::Rbp, 5),
    (Saved::R12, 12),
    (Saved::R13, 13),
    (Saved::R14, 14),
    (Saved::R15, R15),
];

/// The registers that this function could change and must give back.
pub fn registers(function: &Function) -> &'static [(Saved, u8)] {
    if function.is_entry { &REGISTERS } else { &REGISTERS[..5] }
}

pub fn is_callee_saved(register: u8) -> bool {
    REGISTERS.iter().any(|(_, number)| *number == register)
}

pub fn name(saved: Saved) -> String {
    match saved {
        Saved::StackLimit => "the stack limit".into(),
        register => format!("{register:?}").to_lowercase(),
    }
}

pub fn mark_saved(state: &mut AbstractState, function: &Function) {
    for &(saved, register) in registers(function) {
        state.registers[usize::from(register)] = AbstractValue::Saved(saved);
    }
    state.registers[usize::from(if function.is_entry { RDI } else { R15 })] =
        AbstractValue::INSTANCE;
}

impl AbstractMachine<'_> {
    pub fn require_restored_registers(&mut self) {
        for &(saved, register) in registers(self.function) {
            match self.register(register) {
                held if held.is_saved(saved) => {}
                AbstractValue::Saved(held) => self.fail(Rule::CalleeSave, |_| {
                    format!("{} holds the caller's value of {}", name(saved), name(held))
                }),
                _ => self.fail(Rule::CalleeSave, |_| {
                    format!("{} does not hold the caller's value on every path", name(saved))
                }),
            }
        }
    }
}
