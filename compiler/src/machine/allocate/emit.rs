//! Writes a plan as instructions.

use super::plan::{Plan, Planned};
use super::spills::SpillArea;
use crate::machine::registers::Reg;
use crate::machine::ssa::{SsaFunction, Var};
use crate::machine::x86::{self, at, instruction};
use crate::machine::{Block, MachineFunction, Op, PerBlock};
use iced_x86::{Code, Instruction, Register};
use smallvec::SmallVec;

/// The size of the slot for parking, which lies above the others.
const PARKING: u32 = 16;

/// The allocator's result. It has the blocks of the input, with their numbers.
pub(in crate::machine) struct Allocated {
    /// It lacks `passed_in`.
    pub function: MachineFunction,
    /// For each operation, whether the allocator added it. The others are the input's, in order.
    pub is_added: PerBlock<SmallVec<[bool; 16]>>,
}

pub(super) fn emit(input: SsaFunction, plan: Plan, slots: SpillArea, has_avx: bool) -> Allocated {
    let parks = plan.iter().flat_map(|(ops, _)| ops).any(|op| matches!(op, Planned::Park(_)));
    let spill_size = slots.size + if parks { PARKING } else { 0 };
    let emitter = PlanEmitter { input: &input, slots, has_avx };
    let (mut blocks, mut is_added) =
        (PerBlock::with_capacity(plan.len()), PerBlock::with_capacity(plan.len()));
    for ((ops, exit), block) in plan.into_iter().zip(&input.blocks) {
        let added = |op: &Planned| !matches!(op, Planned::Op(_) | Planned::OnSlot(..));
        is_added.push(ops.iter().map(added).collect());
        let ops = ops.iter().map(|&op| emitter.op(op)).collect();
        blocks.push(Block { ops, exit, ..block.shape });
    }
    let SsaFunction { constants, is_native, .. } = input;
    let function =
        MachineFunction { blocks, spill_size, constants, is_native, ..MachineFunction::default() };
    Allocated { function, is_added }
}

struct PlanEmitter<'a> {
    input: &'a SsaFunction,
    slots: SpillArea,
    has_avx: bool,
}

impl PlanEmitter<'_> {
    fn op(&self, op: Planned) -> Op {
        let sized = |register: Reg, var: Var| register.sized(self.input.vars[var].size());
        let slot = |var: Var| self.slots.offsets[var];
        Op::Plain(match op {
            Planned::Op(op) => return op,
            Planned::OnSlot(mut instruction, var) => {
                x86::set_displacement(&mut instruction, slot(var).cast_signed());
                instruction
            }
            Planned::Move { var, to, from } => self.copy(sized(to, var), sized(from, var)),
            Planned::Load(var, register) => match self.input.vars[var].recipe {
                // It is part of what uses it.
                Some(recipe) => {
                    return Op::Plain(x86::with_register(recipe, register)).at(Default::default());
                }
                None => self.load(sized(register, var), slot(var)),
            },
            Planned::Store(var, register) | Planned::Defined(var, register) => {
                self.store(slot(var), sized(register, var))
            }
            Planned::Park(register) => self.store(self.slots.size, register.whole()),
            Planned::Unpark(register) => self.load(register.whole(), self.slots.size),
        })
    }

    fn copy(&self, to: Register, from: Register) -> Instruction {
        let code = match to.size() {
            4 => Code::Mov_r32_rm32,
            8 => Code::Mov_r64_rm64,
            _ if self.has_avx => Code::VEX_Vmovaps_xmm_xmmm128,
            _ => Code::Movaps_xmm_xmmm128,
        };
        instruction!(code, to, from)
    }

    fn load(&self, register: Register, slot: u32) -> Instruction {
        let code = match register.size() {
            4 => Code::Mov_r32_rm32,
            8 => Code::Mov_r64_rm64,
            _ if self.has_avx => Code::VEX_Vmovups_xmm_xmmm128,
            _ => Code::Movups_xmm_xmmm128,
        };
        instruction!(code, register, at(Register::RSP, slot.cast_signed()))
    }

    fn store(&self, slot: u32, register: Register) -> Instruction {
        let code = match register.size() {
            4 => Code::Mov_rm32_r32,
            8 => Code::Mov_rm64_r64,
            _ if self.has_avx => Code::VEX_Vmovups_xmmm128_xmm,
            _ => Code::Movups_xmmm128_xmm,
        };
        instruction!(code, at(Register::RSP, slot.cast_signed()), register)
    }
}
