//! Takes parts of a 32-bit sum into the access that uses it, in a guest that has a null page.
//!
//! The sum wraps, and an x86 address does not. But if what is added last is smaller than the null page,
//! then a sum that wraps ends in that page, and one that does not ends in the guard. Both trap.
//!
//! It runs last, as the other passes take only what is based on r15 for an access.

use super::addresses::{Sum, as_sum, bits_of, set_address};
use crate::machine::ssa::{Inst, InstKind, Operand, PerVar, Position, SsaFunction, Var, Variable};
use crate::machine::x86::{self, instruction};
use crate::machine::{BlockId, Op};
use iced_x86::{Code, MemoryOperand, Register};

/// How many instructions longer the parts of a sum may have to live.
const REACH: usize = 12;

/// For how many instructions a common part is kept for further accesses.
const SHARING: usize = 40;

/// What is computed before an access, and may serve several.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    /// `base + index * scale`, modulo 2^32.
    Sum { base: Option<Var>, index: Var, scale: u32 },
    /// r15 plus the variable.
    Pointer(Var),
}

/// `[base + index * scale + displacement]`, where the base is r15 unless it is a pointer.
enum Address {
    Plain { index: Var, displacement: i32 },
    After { part: Part, index: Option<(Var, u32)>, displacement: i32 },
}

pub(super) fn run(function: &mut SsaFunction, null_size: u32) {
    let (definitions, mut counts) = (function.definitions(), function.use_counts());
    for id in function.blocks.indices() {
        let block = Block { function, id, definitions: &definitions, null_size };
        let addresses = block.addresses(&mut counts);
        if !addresses.is_empty() {
            rewrite(function, id, addresses, &counts);
        }
    }
}

struct Block<'a> {
    function: &'a SsaFunction,
    id: BlockId,
    definitions: &'a PerVar<Option<(BlockId, usize)>>,
    null_size: u32,
}

impl Block<'_> {
    fn position_of(&self, var: Var) -> Option<usize> {
        self.definitions[var].filter(|(block, _)| *block == self.id).map(|(_, at)| at)
    }

    /// The accesses that get a new address, in order. Their old sums' counts of uses become 0.
    fn addresses(&self, counts: &mut PerVar<u32>) -> Vec<(usize, Address)> {
        let insts = &self.function.blocks[self.id].insts;
        let mut found = Vec::new();
        for (at, inst) in insts.iter().enumerate() {
            if let Some((sum, address)) = self.address_of(inst, at) {
                counts[sum] -= 1;
                found.push((at, sum, address));
            }
        }
        // A sum that is needed anyway serves its accesses too.
        let freed = found.into_iter().filter(|(_, sum, _)| counts[*sum] == 0);
        freed.map(|(at, _, address)| (at, address)).collect()
    }

    fn address_of(&self, inst: &Inst, at: usize) -> Option<(Var, Address)> {
        let access = inst.instruction().filter(|access| {
            // The verifier follows the alignment of an atomic access only so far.
            access.memory_base() == Register::R15
                && access.memory_index_scale() == 1
                && !x86::is_atomic(access)
        })?;
        let var = inst.used_at(Position::Index)?;
        let source = self.position_of(var).filter(|source| at - source <= REACH)?;
        let source = &self.function.blocks[self.id].insts[source];
        let sum = as_sum(source).filter(|_| source.instruction().is_some_and(is_lea))?;
        let displacement = x86::displacement(access).checked_add(sum.displacement)?;
        if sum.displacement < 0 || x86::displacement(access) < 0 {
            return None;
        }
        let room = u64::from(self.null_size.checked_sub(displacement as u32)?);
        let is_narrow = |var: Var| self.function.vars[var].narrow;
        // The sum of the other parts is then ready before it is.
        let is_small_and_late = |var: Var, scale: u32, other: Var| {
            let Some(at) = self.position_of(var) else { return false };
            let bits = bits_of(&self.function.blocks[self.id].insts[at], var);
            bits.is_some_and(|bits| bits < 32 && u64::from(scale) << bits <= room)
                && self.position_of(other).is_none_or(|other| other < at)
                && is_narrow(other)
        };
        let on_pointer = |base, index, scale| Address::After {
            part: Part::Pointer(base),
            index: Some((index, scale)),
            displacement,
        };
        let address = match (sum.base, sum.index, sum.scale) {
            (Some(index), None, _) if is_narrow(index) => Address::Plain { index, displacement },
            (Some(base), Some(index), scale) if is_small_and_late(index, scale, base) => {
                on_pointer(base, index, scale)
            }
            (Some(index), Some(base), 1) if is_small_and_late(index, 1, base) => {
                on_pointer(base, index, 1)
            }
            (base, Some(index), scale) => {
                Address::After { part: Part::Sum { base, index, scale }, index: None, displacement }
            }
            _ => return None,
        };
        Some((var, address))
    }
}

fn is_lea(instruction: &iced_x86::Instruction) -> bool {
    instruction.code() == Code::Lea_r32_m
}

fn rewrite(
    function: &mut SsaFunction,
    id: BlockId,
    addresses: Vec<(usize, Address)>,
    counts: &PerVar<u32>,
) {
    let old = std::mem::take(&mut function.blocks[id].insts);
    let mut insts = Vec::with_capacity(old.len() + 2);
    let mut addresses = addresses.into_iter().peekable();
    // With its variable, and where that was last used.
    let mut parts: Vec<(Part, Var, usize)> = Vec::new();
    for (at, mut inst) in old.into_iter().enumerate() {
        match addresses.next_if(|(access, _)| *access == at) {
            Some((_, Address::Plain { index, displacement })) => {
                index_by(&mut inst, index, displacement);
            }
            Some((_, Address::After { part, index, displacement })) => {
                parts.retain(|(.., used)| at - used <= SHARING);
                let known = parts.iter().position(|(known, ..)| *known == part);
                let var = known.map(|known| parts.swap_remove(known).1).unwrap_or_else(|| {
                    let narrow = matches!(part, Part::Sum { .. });
                    let var = function.vars.push(Variable { narrow, ..Variable::default() });
                    insts.push(compute(part, var));
                    var
                });
                parts.push((part, var, at));
                match index {
                    Some((index, scale)) => base_on(&mut inst, var, index, scale, displacement),
                    None => index_by(&mut inst, var, displacement),
                }
            }
            None if inst.instruction().is_some_and(is_lea)
                && inst.definitions().all(|var| counts[var] == 0) =>
            {
                continue;
            }
            None if matches!(inst.kind, InstKind::Op(Op::Call(_))) => parts.clear(),
            None => {}
        }
        insts.push(inst);
    }
    function.blocks[id].insts = insts;
}

fn compute(part: Part, result: Var) -> Inst {
    let defines = Operand::defining(result, Position::Operand(0));
    match part {
        Part::Pointer(index) => {
            let address = MemoryOperand::with_base_index(Register::R15, Register::RAX);
            let lea = instruction!(Code::Lea_r64_m, Register::RAX, address);
            Inst::plain(lea, [Operand::using(index, Position::Index), defines])
        }
        Part::Sum { base, index, scale } => {
            let lea = instruction!(Code::Lea_r32_m, Register::EAX, x86::at(Register::RAX, 0));
            let mut inst = Inst::plain(lea, [defines]);
            set_address(&mut inst, Sum { base, index: Some(index), scale, displacement: 0 });
            inst
        }
    }
}

fn index_by(inst: &mut Inst, index: Var, displacement: i32) {
    set_address(inst, Sum { base: None, index: Some(index), scale: 1, displacement });
}

fn base_on(inst: &mut Inst, pointer: Var, index: Var, scale: u32, displacement: i32) {
    if let InstKind::Op(Op::Plain(access)) = &mut inst.kind {
        access.set_memory_base(Register::RAX);
    }
    set_address(inst, Sum { base: Some(pointer), index: Some(index), scale, displacement });
}
