//! What each operation does to the registers and spill slots, and which of those are live.

use super::operands::{self, Accesses, RegisterAccess};
use super::{InstKind, Position};
use crate::Obstacle;
use crate::machine::graph::Predecessors;
use crate::machine::lists::Lists;
use crate::machine::registers::{Reg, RegSet};
use crate::machine::{
    ARGUMENT_BIAS, BlockId, Call, Callee, Exit, MachineFunction, Op, PerBlock, x86,
};
use iced_x86::{Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};
use smallvec::{SmallVec, smallvec};

index_vec::define_index_type! {
    /// A register, or after those a spill slot.
    pub(super) struct Cell = u32;
}

impl Cell {
    /// How many a function has.
    pub fn count(function: &MachineFunction) -> usize {
        Self::slot(function.spill_size).index()
    }

    pub fn register(register: Reg) -> Self {
        Self::new(register.index())
    }

    fn slot(offset: u32) -> Self {
        Self::new(Reg::COUNT + offset as usize / 8)
    }

    pub fn is_vector_register(self) -> bool {
        (Reg::XMM0.index()..Reg::COUNT).contains(&self.index())
    }
}

/// What an operation does to the cells.
pub(super) enum Effect {
    Move { to: Cell, from: Cell },
    Run { kind: InstKind, accesses: Accesses },
}

/// The effects of each block's operations, and last of its exit.
pub(super) fn effects(function: &MachineFunction) -> Result<Lists<Effect>, Obstacle> {
    let mut factory = InstructionInfoFactory::new();
    let count = function.blocks.iter().map(|block| block.ops.len() + 2).sum();
    let mut all = Lists::with_capacity(function.blocks.len(), count);
    let mut effects = Vec::new();
    for (id, block) in function.blocks.iter_enumerated() {
        if id == BlockId::FIRST {
            let accesses = fixed(RegSet::EMPTY, function.passed_in.arguments);
            effects.push(Effect::Run { kind: InstKind::Arguments, accesses });
        }
        for op in &block.ops {
            effects.push(match op {
                Op::Call(call) => {
                    Effect::Run { kind: InstKind::Op(*op), accesses: call_accesses(*call, true) }
                }
                Op::Plain(instruction) | Op::Divide(instruction, _) => {
                    instruction_effect(*op, instruction, function.is_native, &mut factory)?
                }
            });
        }
        let accesses = exit_accesses(&block.exit, function);
        effects.push(Effect::Run { kind: InstKind::Exit, accesses });
        if function.is_native {
            for effect in &mut effects {
                if let Effect::Run { accesses, .. } = effect {
                    accesses.retain(|access| !access.register.is_vector());
                }
            }
        }
        all.push(effects.drain(..));
    }
    Ok(all)
}

fn fixed(reads: RegSet, writes: RegSet) -> Accesses {
    operands::fixed(reads.iter(), writes.iter())
}

fn call_accesses(call: Call, returns: bool) -> Accesses {
    let mut reads = call.passed_in.arguments;
    if let Callee::Table { .. } | Callee::TypeOfEntry { .. } = call.callee {
        reads.insert(Reg::RAX);
    }
    fixed(reads, if returns { call.passed_in.results } else { RegSet::EMPTY })
}

fn instruction_effect(
    op: Op,
    instruction: &Instruction,
    is_native: bool,
    factory: &mut InstructionInfoFactory,
) -> Result<Effect, Obstacle> {
    let names_slot = instruction.memory_base() == Register::RSP
        && x86::displacement(instruction) < ARGUMENT_BIAS;
    let cell = |operand| match instruction.op_kind(operand) {
        OpKind::Register => Reg::of(instruction.op_register(operand)).map(Cell::register),
        OpKind::Memory if names_slot => Some(Cell::slot(instruction.memory_displacement32())),
        _ => None,
    };
    if x86::is_whole_move(instruction)
        && !(is_native && instruction.mnemonic() != Mnemonic::Mov)
        && let (Some(to), Some(from)) = (cell(0), cell(1))
    {
        return Ok(Effect::Move { to, from });
    }
    // Only a whole move may name a slot, or a value could not be followed through it.
    let accesses =
        if names_slot { None } else { operands::accesses(instruction, is_native, factory) };
    let accesses = accesses.ok_or_else(|| Obstacle::Instruction(op.to_string()))?;
    Ok(Effect::Run { kind: InstKind::Op(op), accesses })
}

fn exit_accesses(exit: &Exit, function: &MachineFunction) -> Accesses {
    match *exit {
        Exit::Invoke { call, .. } => call_accesses(call, true),
        Exit::TailCall(call) => call_accesses(call, false),
        Exit::Return => fixed(function.passed_in.results, RegSet::EMPTY),
        Exit::Table { index, .. } => {
            let read = |register| RegisterAccess::read(register, Position::Index);
            Reg::of(index).map(read).into_iter().collect()
        }
        Exit::Jump(_) | Exit::Branch { .. } | Exit::Trap(_) => Accesses::new(),
    }
}

#[derive(Clone, PartialEq)]
pub(super) struct CellSet(SmallVec<[u64; 2]>);

impl CellSet {
    fn contains(&self, cell: Cell) -> bool {
        self.0[cell.index() / 64] >> (cell.index() % 64) & 1 != 0
    }

    fn set(&mut self, cell: Cell, is_member: bool) {
        let (word, bit) = (&mut self.0[cell.index() / 64], cell.index() % 64);
        *word = *word & !(1 << bit) | u64::from(is_member) << bit;
    }

    pub fn iter(&self) -> impl Iterator<Item = Cell> {
        self.0.iter().enumerate().flat_map(|(index, &word)| {
            let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
            let bits = rests.take_while(|&rest| rest != 0).map(u64::trailing_zeros);
            bits.map(move |bit| Cell::new(64 * index + bit as usize))
        })
    }

    fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(&other.0).for_each(|(word, more)| *word |= more);
    }

    /// Turns the cells that are live after an effect into those that are live before it.
    fn step_back(&mut self, effect: &Effect, exit: &Exit) {
        match effect {
            Effect::Move { to, from } => {
                if self.contains(*to) {
                    self.set(*to, false);
                    self.set(*from, true);
                }
            }
            Effect::Run { kind, accesses } => {
                if kind.is_call(exit) {
                    self.0[0] &= !u64::from(RegSet::CALLER_SAVED.bits());
                }
                for access in accesses.iter().rev() {
                    self.set(Cell::register(access.register), !access.writes);
                }
            }
        }
    }
}

/// For each block's start, the cells whose values an instruction may yet read.
pub(super) fn live_cells(
    function: &MachineFunction,
    effects: &Lists<Effect>,
    predecessors: &PerBlock<Predecessors>,
) -> PerBlock<CellSet> {
    let none = CellSet(smallvec![0; Cell::count(function).div_ceil(64)]);
    let mut at_starts = function.per_block(none.clone());
    let mut is_stale = function.per_block(true);
    let mut live = none.clone();
    while is_stale.iter().any(|&is_stale| is_stale) {
        for (id, block) in function.blocks.iter_enumerated().rev() {
            if !std::mem::take(&mut is_stale[id]) {
                continue;
            }
            live.0.fill(0);
            block.exit.successors().for_each(|next| live.add_all(&at_starts[next]));
            effects[id].iter().rev().for_each(|effect| live.step_back(effect, &block.exit));
            if live != at_starts[id] {
                std::mem::swap(&mut at_starts[id], &mut live);
                predecessors[id].iter().for_each(|&from| is_stale[from] = true);
            }
        }
    }
    at_starts
}
