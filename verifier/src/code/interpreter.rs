//! Runs one block on the abstract machine, an instruction at a time.
//!
//! After a violation it goes on as if the instruction had been harmless, to find those of other rules.

use super::domain::Since;
use super::domain::frame::FrameContents;
use super::domain::lanes::Lanes;
use super::domain::number::Number;
use super::domain::state::{AbstractState, RBP, RSP};
use super::domain::value::{AbstractValue, Base};
use super::graph::DecodedBody;
use super::machine::AbstractMachine;
use super::model::instruction::X86Op;
use super::program::Program;
use super::rules::{callee_save, stack, transition, uninitialized};
use wzc_abi::code::Function;
use wzc_abi::convention::Convention;

/// What is known when the function is entered.
pub fn initial_state(
    program: &Program<'_>,
    function: &Function,
    body: &DecodedBody<'_>,
) -> AbstractState {
    let signature = &program.module.types[function.type_index as usize];
    let convention = if function.is_entry { Convention::Entry } else { Convention::Guest };
    let mut state = AbstractState {
        registers: [Number::undefined(Since::ENTRY).into(); 16],
        vectors: [Lanes::new(0, 0, Since::ENTRY); 16],
        uppers: 0,
        flags: 0,
        flags_since: Since::ENTRY,
        frame: FrameContents::new(stack::top(convention, signature), stack::expected_depth(body)),
        usable_stack: stack::usable_at_start(function),
        protocol: transition::initial_protocol(function),
    };
    state.registers[usize::from(RSP)] = AbstractValue::pointer(Base::Stack, 0);
    callee_save::mark_saved(&mut state, function);
    uninitialized::define_parameters(&mut state, convention, signature);
    state
}

impl AbstractMachine<'_> {
    pub fn run_block(&mut self, first: usize) {
        self.move_to(first);
        self.find_depth();
        self.find_row();
        while !self.lost && self.within_limits() {
            self.check_row();
            self.note_interruptibility();
            self.step();
            if self.lost || !self.instruction.falls_through() || !self.advance() {
                break;
            }
        }
    }

    pub fn step(&mut self) {
        if self.instruction.is_slow {
            self.require_leave_to_be_slow();
        }
        match self.instruction.op {
            X86Op::Integer(op) => self.integer(op),
            X86Op::Vector(op) => self.vector(op),
            X86Op::Nop => {}
            X86Op::Push => {
                let held = self.read(self.instruction.operands[0]);
                self.push(held);
            }
            X86Op::Pop => {
                // An address that uses rsp uses its new value.
                let held = self.pop();
                self.write(self.instruction.operands[0], held);
            }
            X86Op::Leave => {
                self.set_register(RSP, self.path.register(RBP));
                let held = self.pop();
                self.set_register(RBP, held);
            }
            X86Op::Jump => self.jump(),
            X86Op::Branch if !self.condition_tells_anything() => {
                self.require_defined_flags();
                self.jump();
            }
            X86Op::Branch => {
                let before = self.path.clone();
                self.assume(true);
                self.jump();
                self.path = before;
                self.assume(false);
            }
            X86Op::Call => self.call(),
            X86Op::Return => {
                self.leave_function();
                self.require_defined_results();
                self.check_protocol_at_return();
            }
            X86Op::Trap => self.require_trap_site(),
            X86Op::Refused(refusal) => self.refuse(refusal),
        }
    }

    /// The checks that a return and a tail call have in common.
    pub fn leave_function(&mut self) {
        self.require_empty_frame();
        self.require_restored_registers();
    }
}
