//! Finds the variables that are cheaper to make again than to spill, and gives each a recipe.

use super::{Inst, InstKind, Operand, Position, SsaFunction};
use crate::machine::Op;
use crate::machine::x86::{self, instruction};
use iced_x86::{Code, Instruction, Mnemonic, Register};

pub(super) fn find(function: &mut SsaFunction) {
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        simplify_zeroing(inst, function.is_native);
    }
    let flags = function.live_flags().at_exits;
    for (block, mut live_flags) in function.blocks.iter_mut().zip(flags) {
        for inst in block.insts.iter_mut().rev() {
            let live_after = live_flags;
            live_flags = inst.needs_flags(live_after);
            if let (Some(instruction), &[Operand { var, defines: true, .. }]) =
                (inst.instruction(), &inst.operands[..])
                && let Some(recipe) = recipe(instruction, live_after != 0)
            {
                function.vars[var].recipe = Some(recipe);
                inst.kind = InstKind::Constant;
            }
        }
    }
}

/// The recipe for zero.
pub(super) fn zero(is_vector: bool) -> Instruction {
    if is_vector {
        instruction!(Code::Xorps_xmm_xmmm128, Register::XMM0, Register::XMM0)
    } else {
        instruction!(Code::Mov_r32_imm32, Register::EAX, 0)
    }
}

/// An `xor` of two copies of one value needs neither.
fn simplify_zeroing(inst: &mut Inst, is_native: bool) {
    if let InstKind::Op(Op::Plain(xor)) = &mut inst.kind
        && xor.mnemonic() == Mnemonic::Xor
        && !x86::has_memory_operand(xor)
        && !(is_native && xor.op0_register().size() < 4)
        && let [first, second, result] = inst.operands[..]
        && first.var == second.var
    {
        xor.set_op1_register(xor.op0_register());
        inst.operands = [Operand::defining(result.var, Position::Everywhere)].into_iter().collect();
    }
}

/// For an instruction that uses no variable.
fn recipe(instruction: &Instruction, flags_matter: bool) -> Option<Instruction> {
    match instruction.mnemonic() {
        Mnemonic::Xor if !flags_matter => Some(zero(false)),
        _ if instruction.rflags_modified() | instruction.rflags_read() != 0 => None,
        _ if x86::ignores_its_inputs(instruction) || instruction.memory_base() == Register::RIP => {
            Some(*instruction)
        }
        Mnemonic::Mov
            if !x86::has_memory_operand(instruction) && instruction.op0_register().size() >= 4 =>
        {
            Some(*instruction)
        }
        _ => None,
    }
}
