//! Folds shifts and sums into `lea`, and into memory operands where they cannot wrap.

use super::extensions::result_width;
use crate::machine::ssa::{Inst, InstKind, Operand, Position, SsaFunction, Var};
use crate::machine::{Op, x86};
use iced_x86::{Code, Instruction, Mnemonic, Register};
use wzc_abi::slot::GUARD_SIZE;

/// `base + index * scale + displacement`, modulo 2^32.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub base: Option<Var>,
    pub index: Option<Var>,
    pub scale: u32,
    pub displacement: i32,
}

pub(super) fn run(function: &mut SsaFunction) {
    let (definitions, counts) = (function.definitions(), function.use_counts());
    for id in function.blocks.indices() {
        let insts = &mut function.blocks[id].insts;
        for at in 0..insts.len() {
            // Only within a block, so that no input has to live much longer.
            let definition = |var: Var| match definitions[var] {
                Some((block, at)) if block == id => Some(&insts[at]),
                _ => None,
            };
            let only_use = |var: Var| definition(var).filter(|_| counts[var] == 1);
            let inst = &insts[at];
            let folded = match inst.instruction() {
                Some(lea) if lea.code() == Code::Lea_r32_m => fold_into_sum(inst, only_use),
                Some(access) if access.memory_base() == Register::R15 => {
                    fold_into_access(inst, definition)
                }
                _ => None,
            };
            if let Some(sum) = folded {
                set_address(&mut insts[at], sum);
            }
        }
    }
}

fn address(inst: &Inst, instruction: &Instruction) -> Sum {
    Sum {
        base: inst.used_at(Position::Base),
        index: inst.used_at(Position::Index),
        scale: instruction.memory_index_scale(),
        displacement: x86::displacement(instruction),
    }
}

/// What a 32-bit `lea` or small shift computes.
pub(super) fn as_sum(inst: &Inst) -> Option<Sum> {
    let instruction = inst.instruction()?;
    match instruction.code() {
        Code::Lea_r32_m => Some(address(inst, instruction)),
        Code::Shl_rm32_imm8 | Code::Shl_rm32_1 if instruction.immediate8() <= 3 => {
            let index = Some(inst.used_at(Position::Operand(0))?);
            Some(Sum { base: None, index, scale: 1 << instruction.immediate8(), displacement: 0 })
        }
        _ => None,
    }
}

fn fold_into_sum<'a>(inst: &Inst, only_use: impl Fn(Var) -> Option<&'a Inst>) -> Option<Sum> {
    let outer = as_sum(inst)?;
    let swapped = Sum { base: outer.index, index: outer.base, ..outer };
    [Some(outer), (outer.scale == 1).then_some(swapped)].into_iter().flatten().find_map(|outer| {
        let inner = as_sum(only_use(outer.index?)?)?;
        let displacement =
            outer.displacement.wrapping_add(inner.displacement.wrapping_mul(outer.scale as i32));
        let (base, index, scale) = match (inner.base, inner.index) {
            (None, index) => (outer.base, index, inner.scale * outer.scale),
            (index, None) => (outer.base, index, outer.scale),
            (base, index) if outer.base.is_none() && outer.scale == 1 => (base, index, inner.scale),
            _ => return None,
        };
        (scale <= 8).then_some(Sum { base, index, scale, displacement })
    })
}

/// A table look-up such as `table + 4 * byte`, where the index's width shows that nothing wraps.
fn fold_into_access<'a>(inst: &Inst, definition: impl Fn(Var) -> Option<&'a Inst>) -> Option<Sum> {
    let outer = address(inst, inst.instruction()?);
    let inner = as_sum(definition(outer.index?)?)?;
    let (index, scale) = match (inner.base, inner.index) {
        (None, Some(index)) => (index, inner.scale),
        (Some(base), None) => (base, 1),
        _ => return None,
    };
    let width = bits_of(definition(index)?, index)?;
    let displacement = outer.displacement.checked_add(inner.displacement)?;
    let fits = u32::from(width) + scale.ilog2() <= 31
        && inner.displacement >= 0
        && displacement < GUARD_SIZE as i32 / 2;
    fits.then_some(Sum { base: None, index: Some(index), scale, displacement })
}

/// How many low bits of `var`, which `source` defines, may be set.
pub(super) fn bits_of(source: &Inst, var: Var) -> Option<u8> {
    source.operands.last().filter(|it| it.var == var && it.position == Position::Operand(0))?;
    source.instruction().filter(|source| source.mnemonic() != Mnemonic::Xchg).map(result_width)
}

pub(super) fn set_address(inst: &mut Inst, mut sum: Sum) {
    let InstKind::Op(Op::Plain(instruction)) = &mut inst.kind else { return };
    let placeholder = |var: Option<Var>| if var.is_some() { Register::RAX } else { Register::None };
    if instruction.memory_base() != Register::R15 {
        // Without a base the displacement takes four bytes.
        match (sum.base, sum.scale) {
            (None, 1) => sum.base = sum.index.take(),
            (None, 2) => (sum.base, sum.scale) = (sum.index, 1),
            _ => {}
        }
        instruction.set_memory_base(placeholder(sum.base));
    }
    instruction.set_memory_index(placeholder(sum.index));
    instruction.set_memory_index_scale(if sum.index.is_some() { sum.scale } else { 1 });
    x86::set_displacement(instruction, sum.displacement);
    inst.operands.retain(|operand| !matches!(operand.position, Position::Base | Position::Index));
    let address = [(sum.base, Position::Base), (sum.index, Position::Index)];
    inst.operands.insert_many(
        0,
        address.into_iter().filter_map(|(var, position)| Some(Operand::using(var?, position))),
    );
}
