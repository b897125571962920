//! Decides where variables are stored, gives them slots, and writes the instructions.

use super::Out;
use super::outlook::is_call;
use crate::machine::ssa::{self, Reg, Var, Variable};
use crate::machine::x86::{self, at, instruction};
use crate::machine::{Block, Exit, Function, Op};
use iced_x86::{Code, Instruction, MemoryOperand, Register};
use std::collections::BTreeMap;

/// One store after a definition is smaller than several elsewhere, so it may run a little more often.
const STORE_AT_DEFINITION_BIAS: f32 = 1.2;

/// How many slots a variable tries to share before it takes a new one.
const SHARING_ATTEMPTS: usize = 64;

/// The result of one walk.
pub(super) struct Allocation {
    blocks: Vec<(Vec<Out>, Exit)>,
    /// The expected number of instructions that it adds.
    pub cost: f32,
}

impl Allocation {
    pub fn new(function: &ssa::Function, mut blocks: Vec<(Vec<Out>, Exit)>) -> Self {
        // How often each variable would be stored: after its definitions, or where it is evicted.
        let mut stores = vec![(0.0, 0.0); function.vars.len()];
        for ((out, exit), block) in blocks.iter().zip(&function.blocks) {
            for op in out {
                match *op {
                    Out::Defined(var, _) => stores[var as usize].0 += block.shape.frequency,
                    Out::Store(var, _) => stores[var as usize].1 += block.shape.frequency,
                    _ => {}
                }
            }
            // Nothing can come between a call that ends a block and the block's end.
            for var in block
                .insts
                .last()
                .filter(|inst| is_call(inst, exit))
                .into_iter()
                .flat_map(ssa::Inst::definitions)
            {
                stores[var as usize].0 = f32::INFINITY;
            }
        }
        let early =
            |var: Var| stores[var as usize].0 <= STORE_AT_DEFINITION_BIAS * stores[var as usize].1;
        let mut cost = 0.0;
        for ((out, _), block) in blocks.iter_mut().zip(&function.blocks) {
            out.retain(|op| match *op {
                Out::Defined(var, _) => early(var),
                Out::Store(var, _) => !early(var),
                _ => true,
            });
            let weight = |op: &Out| match op {
                Out::Op(_) => 0.0,
                Out::Move { .. } | Out::OnSlot(..) => 0.5,
                _ => 1.0,
            };
            cost += block.shape.frequency * out.iter().map(weight).sum::<f32>();
        }
        Self { blocks, cost }
    }

    pub fn write(
        self,
        function: &ssa::Function,
        live: &[Vec<Var>],
        output: &mut Function,
        has_avx: bool,
    ) {
        let (offsets, size) = self.slots(function, live);
        let parks =
            self.blocks.iter().flat_map(|(out, _)| out).any(|op| matches!(op, Out::Park(_)));
        let writer = Writer { vars: &function.vars, offsets, spare: size, has_avx };
        output.spill_size = size + if parks { 16 } else { 0 };
        output.blocks = (self.blocks.into_iter().zip(&function.blocks))
            .map(|((out, exit), block)| Block {
                ops: out.into_iter().map(|op| writer.op(op)).collect(),
                exit,
                ..block.shape
            })
            .collect();
    }

    /// Each spilled variable's offset, and the size of all slots. Variables share a slot if they
    /// are live in disjoint ranges of blocks, and the most used are nearest to rsp.
    fn slots(&self, function: &ssa::Function, live: &[Vec<Var>]) -> (Vec<u32>, u32) {
        let mut accesses = vec![0u32; function.vars.len()];
        for op in self.blocks.iter().flat_map(|(out, _)| out) {
            if let Out::OnSlot(_, var)
            | Out::Load(var, _)
            | Out::Store(var, _)
            | Out::Defined(var, _) = *op
            {
                accesses[var as usize] += u32::from(function.vars[var as usize].recipe.is_none());
            }
        }
        let mut spans = vec![(usize::MAX, 0); function.vars.len()];
        for (id, block) in function.blocks.iter().enumerate() {
            for var in
                live[id].iter().copied().chain(block.insts.iter().flat_map(ssa::Inst::definitions))
            {
                spans[var as usize] = (spans[var as usize].0.min(id), id);
            }
        }
        let mut spilled: Vec<usize> =
            (0..accesses.len()).filter(|&var| accesses[var] > 0).collect();
        spilled.sort_by_key(|&var| std::cmp::Reverse(accesses[var]));
        let mut offsets = vec![0; function.vars.len()];
        let mut slots: Vec<(u32, u32, BTreeMap<usize, usize>)> = Vec::new();
        let mut end = 0u32;
        for var in spilled {
            let (size, (first, last)) = (slot_size(&function.vars[var]), spans[var]);
            let fits = |(_, own_size, taken): &(u32, u32, BTreeMap<usize, usize>)| {
                *own_size == size
                    && taken.range(..=last).next_back().is_none_or(|(_, &until)| until < first)
            };
            let count = slots.len();
            let mut candidates = (0..count.min(SHARING_ATTEMPTS))
                .chain(count.saturating_sub(SHARING_ATTEMPTS)..count);
            let index = candidates.find(|&index| fits(&slots[index])).unwrap_or_else(|| {
                end = end.next_multiple_of(size) + size;
                slots.push((end - size, size, BTreeMap::new()));
                count
            });
            slots[index].2.insert(first, last);
            offsets[var] = slots[index].0;
        }
        (offsets, end.next_multiple_of(8))
    }
}

fn slot_size(variable: &Variable) -> u32 {
    match variable {
        Variable { is_vector: true, .. } => 16,
        Variable { narrow: true, .. } => 4,
        _ => 8,
    }
}

struct Writer<'a> {
    vars: &'a [Variable],
    offsets: Vec<u32>,
    /// The offset of the slot for parking.
    spare: u32,
    has_avx: bool,
}

impl Writer<'_> {
    fn op(&self, op: Out) -> Op {
        let size = |var: Var| slot_size(&self.vars[var as usize]) as usize;
        let slot = |var: Var| at(Register::RSP, self.offsets[var as usize].cast_signed());
        let spare = at(Register::RSP, self.spare.cast_signed());
        let whole = |register: Reg| if register < 16 { 8 } else { 16 };
        Op::Plain(match op {
            Out::Op(op) => return op,
            Out::OnSlot(mut instruction, var) => {
                x86::set_displacement(&mut instruction, self.offsets[var as usize].cast_signed());
                instruction
            }
            Out::Move { var, to, from } => {
                let code = match size(var) {
                    4 => Code::Mov_r32_rm32,
                    8 => Code::Mov_r64_rm64,
                    _ if self.has_avx => Code::VEX_Vmovaps_xmm_xmmm128,
                    _ => Code::Movaps_xmm_xmmm128,
                };
                instruction!(code, x86::register(to, size(var)), x86::register(from, size(var)))
            }
            Out::Load(var, register) => match self.vars[var as usize].recipe {
                Some(recipe) => cook(recipe, register),
                None => self.load(register, size(var), slot(var)),
            },
            Out::Store(var, register) | Out::Defined(var, register) => {
                self.store(register, size(var), slot(var))
            }
            Out::Park(register) => self.store(register, whole(register), spare),
            Out::Unpark(register) => self.load(register, whole(register), spare),
        })
    }

    fn load(&self, register: Reg, size: usize, from: MemoryOperand) -> Instruction {
        let code = match size {
            4 => Code::Mov_r32_rm32,
            8 => Code::Mov_r64_rm64,
            _ if self.has_avx => Code::VEX_Vmovups_xmm_xmmm128,
            _ => Code::Movups_xmm_xmmm128,
        };
        instruction!(code, x86::register(register, size), from)
    }

    fn store(&self, register: Reg, size: usize, to: MemoryOperand) -> Instruction {
        let code = match size {
            4 => Code::Mov_rm32_r32,
            8 => Code::Mov_rm64_r64,
            _ if self.has_avx => Code::VEX_Vmovups_xmmm128_xmm,
            _ => Code::Movups_xmmm128_xmm,
        };
        instruction!(code, to, x86::register(register, size))
    }
}

/// A recipe, with `register` in place of each register but r15.
fn cook(mut recipe: Instruction, register: Reg) -> Instruction {
    for operand in 0..recipe.op_count() {
        let old = recipe.op_register(operand);
        if recipe.op_kind(operand) == iced_x86::OpKind::Register && old != Register::R15 {
            recipe.set_op_register(operand, x86::register(register, old.size()));
        }
    }
    recipe
}
