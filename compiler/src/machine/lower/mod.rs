//! Turns a [`MachineFunction`] into code, with the ABI's sequence for each call. See `docs/internals/abi.md`.

mod prologue;

use super::assembler::{Assembled, Assembler, Label};
use super::frame::FrameLayout;
use super::ir::Framing;
use super::x86::{self, at, context, instruction, negate};
use super::{ARGUMENT_BIAS, BlockId, Call, Callee, Exit, MachineFunction, Op};
use crate::GuestPlace;
use crate::error::Result;
use iced_x86::ConditionCode;
use iced_x86::Register::{R11, RAX, RSP};
use iced_x86::{Code, Instruction, MemoryOperand, Register};
use wzc_abi::code::Frame;
use wzc_abi::context::{
    ENTRY_CODE, ENTRY_SIZE, ENTRY_TYPE, Field, Layout, NULL_TYPE, TABLE_ENTRIES, TABLE_LENGTH, TRAP,
};
use wzc_abi::module::Module;
use wzc_abi::trap::Trap;

/// The module's helpers must be sorted. `check` is as for [`Lowering::prologue`].
pub(crate) fn lower(
    function: MachineFunction,
    layout: &FrameLayout,
    check: Option<u32>,
    context: &Layout,
    module: &Module,
    maps_code: bool,
) -> Result<Assembled> {
    let asm = Assembler::new(function.blocks.len(), maps_code);
    let MachineFunction { is_native, constants, .. } = function;
    let mut lowering =
        Lowering { asm, layout, context, module, is_native, constants, stubs: Vec::new() };
    lowering.asm.set_frame(layout.initial());
    let starts_framed = function.blocks[BlockId::FIRST].framing == Framing::Has;
    let entry_paths = if starts_framed { lowering.prologue(check) } else { None };
    for (id, block) in function.blocks.iter_enumerated() {
        lowering.asm.set_frame(if block.framing == Framing::Has {
            layout.complete()
        } else {
            layout.initial()
        });
        if block.aligned {
            lowering.asm.align_loop();
        }
        lowering.asm.bind(label(id));
        // What comes before the block's first known place belongs to it, bar the function's prologue.
        if id != BlockId::FIRST {
            let mut places = block.ops.iter().map(Op::place);
            lowering
                .asm
                .set_place(places.find(|place| place.address != 0).unwrap_or(block.exit_place));
        }
        if block.framing == Framing::Opens {
            lowering.prologue(check);
        }
        block.ops.iter().for_each(|op| lowering.op(*op));
        lowering.asm.set_place(block.exit_place);
        lowering.exit(&block.exit, id + 1);
    }
    if let Some(paths) = entry_paths {
        lowering.entry_paths(paths);
    }
    lowering.stubs();
    lowering.asm.finish(lowering.constants)
}

/// The assembler starts with a label for each block.
fn label(block: BlockId) -> Label {
    Label(block.index())
}

struct Lowering<'a> {
    asm: Assembler,
    layout: &'a FrameLayout,
    context: &'a Layout,
    module: &'a Module,
    is_native: bool,
    constants: Vec<u8>,
    /// The traps that are jumped to, which are emitted last.
    stubs: Vec<TrapStub>,
}

struct TrapStub {
    trap: Trap,
    frame: Frame,
    place: GuestPlace,
    label: Label,
}

impl Lowering<'_> {
    fn op(&mut self, op: Op) {
        self.asm.set_place(op.place());
        match op {
            Op::Plain(instruction) => {
                self.show_alignment(&instruction);
                self.asm.emit(self.place_arguments(instruction));
            }
            Op::Divide(instruction, trap) => {
                self.asm.emit_trapping(self.place_arguments(instruction), trap)
            }
            Op::Call(call) => self.call(call, None),
        }
    }

    /// The front end has made an atomic access aligned, but the verifier can lose sight of that when its
    /// index has been spilled. So this clears the low bits once more. No flag is live here, as no pass
    /// keeps one across an access that writes.
    fn show_alignment(&mut self, access: &Instruction) {
        if self.is_native || !x86::is_atomic(access) || access.memory_index() == Register::None {
            return;
        }
        let size = access.memory_size().size() as i32;
        if size > 1 && access.memory_index_scale() == 1 && x86::displacement(access) % size == 0 {
            self.asm.emit(instruction!(Code::And_rm64_imm8, access.memory_index(), -size));
        }
    }

    fn place_arguments(&self, mut instruction: Instruction) -> Instruction {
        let displacement = x86::displacement(&instruction);
        if instruction.memory_base() == RSP && displacement >= ARGUMENT_BIAS {
            let arguments = self.layout.depth().cast_signed() + 8;
            x86::set_displacement(&mut instruction, arguments + displacement - ARGUMENT_BIAS);
        }
        instruction
    }

    fn exit(&mut self, exit: &Exit, following: BlockId) {
        let next = match *exit {
            Exit::Jump(next) => next,
            Exit::Branch { condition, taken, other } if taken == following => {
                return self.asm.jump(negate(condition), label(other));
            }
            Exit::Branch { condition, taken, other } => {
                self.asm.jump(condition, label(taken));
                other
            }
            Exit::Invoke { call, next, pad } => {
                self.call(call, Some(label(pad)));
                next
            }
            Exit::Table { index, temporaries, ref targets } => {
                return self.jump_table(index, temporaries, targets);
            }
            Exit::TailCall(call) => return self.tail_call(call),
            Exit::Return => {
                self.epilogue();
                return self.asm.emit(Instruction::with(Code::Retnq));
            }
            Exit::Trap(trap) => return self.trap(trap),
        };
        if next != following {
            self.asm.jump(ConditionCode::None, label(next));
        }
    }

    /// A branch predicts the default better than the indirect jump would. The mask keeps a
    /// mispredicted branch from reading beyond the table.
    fn jump_table(&mut self, index: Register, [target, table]: [Register; 2], targets: &[BlockId]) {
        let Some((&default, cases)) = targets.split_last() else { return };
        let (index, mask) = (index.full_register32(), target.full_register32());
        let mut cases = cases.to_vec();
        // Native code has made its own test, so it only has to stay within the table.
        if !self.is_native {
            let compare =
                if cases.len() < 128 { Code::Cmp_rm32_imm8 } else { Code::Cmp_rm32_imm32 };
            self.asm.emit(instruction!(compare, index, cases.len() as u32));
            self.asm.jump(ConditionCode::ae, label(default));
        }
        cases.resize(cases.len().next_power_of_two(), default);
        let and = if cases.len() <= 128 { Code::And_rm32_imm8 } else { Code::And_rm32_imm32 };
        self.asm.emit(instruction!(Code::Mov_r32_rm32, mask, index));
        self.asm.emit(instruction!(and, mask, cases.len() as u32 - 1));
        let offset = self.constants.len().next_multiple_of(4);
        self.constants.resize(offset + 4 * cases.len(), 0);
        self.asm.jump_table(offset as u32, cases.iter().copied().map(label).collect());
        self.asm.emit(instruction!(Code::Lea_r64_m, table, at(Register::RIP, offset as i32)));
        self.asm.emit(instruction!(
            Code::Movsxd_r64_rm32,
            target,
            MemoryOperand::with_base_index_scale(table, target, 4)
        ));
        self.asm.emit(instruction!(Code::Add_r64_rm64, target, table));
        self.asm.emit(instruction!(Code::Jmp_rm64, target));
    }

    fn call(&mut self, call: Call, pad: Option<Label>) {
        let slot = match call.callee {
            Callee::Import(index) => Some(Field::Import(index)),
            Callee::Helper(helper) => Some(Field::Helper(
                self.module.helpers.partition_point(|&other| other < helper) as u32,
            )),
            Callee::Function(_) | Callee::Table { .. } => None,
            Callee::TypeOfEntry { table } => {
                self.find_any_entry(table);
                return self.asm.emit(instruction!(
                    Code::Mov_r32_rm32,
                    Register::EAX,
                    at(RAX, ENTRY_TYPE)
                ));
            }
        };
        if let Some(slot) = slot {
            self.asm.emit(instruction!(Code::Lea_r64_m, RAX, context(self.context.offset(slot))));
        }
        if let Callee::Table { table, type_id } = call.callee {
            self.find_entry(table, type_id);
        }
        match call.callee {
            Callee::Function(function) => self.asm.transfer(function, false),
            _ => self.asm.emit(instruction!(Code::Call_rm64, at(RAX, ENTRY_CODE))),
        }
        if let Some(pad) = pad {
            self.asm.landing_pad(pad);
        }
        if slot.is_some()
            || self.module.tests_after_table_calls && matches!(call.callee, Callee::Table { .. })
        {
            self.asm.emit(instruction!(Code::Cmp_rm32_imm8, context(TRAP), 0));
            self.trap_if(ConditionCode::ne, Trap::Host);
        }
    }

    fn tail_call(&mut self, call: Call) {
        if let Callee::Table { table, type_id } = call.callee {
            self.find_entry(table, type_id);
        }
        self.epilogue();
        match call.callee {
            Callee::Function(function) => self.asm.transfer(function, true),
            _ => self.asm.emit(instruction!(Code::Jmp_rm64, at(RAX, ENTRY_CODE))),
        }
    }

    /// Turns the index in rax into the address of an entry with the right type.
    fn find_entry(&mut self, table: u32, type_id: u32) {
        self.find_any_entry(table);
        self.compare_type(type_id);
        self.trap_if(ConditionCode::ne, Trap::CallTypeMismatch);
    }

    fn find_any_entry(&mut self, table: u32) {
        let table = self.context.offset(Field::Table(table));
        self.asm.emit(instruction!(Code::Cmp_r64_rm64, RAX, context(table + TABLE_LENGTH)));
        self.trap_if(ConditionCode::ae, Trap::UndefinedElement);
        self.asm.emit(instruction!(Code::Sbb_r64_rm64, R11, R11));
        self.asm.emit(instruction!(Code::And_r64_rm64, RAX, R11));
        self.asm.emit(instruction!(Code::Shl_rm64_imm8, RAX, ENTRY_SIZE.ilog2()));
        self.asm.emit(instruction!(Code::Add_r64_rm64, RAX, context(table + TABLE_ENTRIES)));
    }

    fn compare_type(&mut self, type_id: u32) {
        let code = if type_id < 128 { Code::Cmp_rm32_imm8 } else { Code::Cmp_rm32_imm32 };
        self.asm.emit(instruction!(code, at(RAX, ENTRY_TYPE), type_id));
    }

    /// Each place has its own stub, so that a report can name the line.
    fn trap_if(&mut self, condition: ConditionCode, trap: Trap) {
        let (frame, place, label) = (self.asm.frame(), self.asm.place(), self.asm.new_label());
        self.stubs.push(TrapStub { trap, frame, place, label });
        self.asm.jump(condition, label);
    }

    fn stubs(&mut self) {
        while let Some(TrapStub { trap, frame, place, label }) = self.stubs.pop() {
            self.asm.set_frame(frame);
            self.asm.set_place(place);
            self.asm.bind(label);
            if trap == Trap::CallTypeMismatch {
                self.compare_type(NULL_TYPE);
                self.trap_if(ConditionCode::e, Trap::UninitializedElement);
            }
            self.trap(trap);
        }
    }

    fn trap(&mut self, trap: Trap) {
        self.asm.emit_trapping(Instruction::with(Code::Ud2), trap);
    }
}
