//! Frees instructions of the operands that the front end's choices forced on them, so that the
//! allocator has fewer constraints.

use crate::machine::ssa::{Inst, InstKind, Operand, Position, SsaFunction, Var};
use crate::machine::x86::{self, instruction};
use crate::machine::{BlockId, Exit};
use iced_x86::{Code, Instruction, MemoryOperand, Mnemonic, OpKind, Register};
use smallvec::{SmallVec, smallvec};

pub(super) fn run(function: &mut SsaFunction) {
    let flags = function.live_flags().at_exits;
    for (id, mut live_flags) in flags.into_iter_enumerated() {
        for at in (0..function.blocks[id].insts.len()).rev() {
            let inst = &function.blocks[id].insts[at];
            let replacement = if live_flags != 0 { None } else { three_address_sum(inst) };
            live_flags = inst.needs_flags(live_flags);
            if let Some(replacement) = replacement {
                function.blocks[id].insts[at] = replacement;
            } else {
                float_constant(function, id, at);
            }
        }
        unclamp_table_index(function, id);
    }
}

/// `add`, or `sub` of a constant, becomes `lea`, which need not overwrite an input.
/// `encodings` turns it back if it does.
fn three_address_sum(inst: &Inst) -> Option<Inst> {
    let sum = inst.instruction().filter(|sum| !x86::has_memory_operand(sum))?;
    let sign = match sum.mnemonic() {
        Mnemonic::Add => 1,
        Mnemonic::Sub if sum.op1_kind() != OpKind::Register => -1,
        _ => return None,
    };
    let code = match sum.op0_register().size() {
        4 => Code::Lea_r32_m,
        8 => Code::Lea_r64_m,
        _ => return None,
    };
    let mut operands: SmallVec<[_; 4]> =
        smallvec![Operand::using(inst.used_at(Position::Operand(0))?, Position::Base)];
    let address = if sum.op1_kind() == OpKind::Register {
        operands.push(Operand::using(inst.used_at(Position::Operand(1))?, Position::Index));
        MemoryOperand::with_base_index(Register::RAX, Register::RAX)
    } else {
        x86::at(Register::RAX, (sum.immediate(1) as i32).checked_mul(sign)?)
    };
    operands.push(Operand::defining(inst.definitions().next()?, Position::Operand(0)));
    Some(Inst::plain(instruction!(code, sum.op0_register(), address), operands))
}

/// A float that is made from an integer constant is loaded from the pool instead, and so needs
/// neither a general register nor a spill slot.
fn float_constant(function: &mut SsaFunction, id: BlockId, at: usize) -> Option<()> {
    let inst = &function.blocks[id].insts[at];
    let (code, size) = match inst.instruction()?.code() {
        Code::Movd_xmm_rm32 => (Code::Movss_xmm_xmmm32, 4),
        Code::Movq_xmm_rm64 => (Code::Movsd_xmm_xmmm64, 8),
        Code::VEX_Vmovd_xmm_rm32 => (Code::VEX_Vmovss_xmm_m32, 4),
        Code::VEX_Vmovq_xmm_rm64 => (Code::VEX_Vmovsd_xmm_m64, 8),
        _ => return None,
    };
    let bits = function.integer(inst.used_at(Position::Operand(1))?)?;
    let var = inst.definitions().next()?;
    let offset = function.constants.len().next_multiple_of(size);
    function.constants.resize(offset, 0);
    function.constants.extend_from_slice(&bits.to_le_bytes()[..size]);
    let load: Instruction =
        instruction!(code, Register::XMM0, x86::at(Register::RIP, offset as i32));
    function.vars[var].recipe = Some(load);
    let inst = &mut function.blocks[id].insts[at];
    inst.kind = InstKind::Constant;
    inst.operands.retain(|operand| operand.defines);
    Some(())
}

/// A jump table's own sequence checks and masks its index, so a clamp before it is not needed.
fn unclamp_table_index(function: &mut SsaFunction, id: BlockId) -> Option<()> {
    let block = &function.blocks[id];
    let Exit::Table { targets, .. } = &block.shape.exit else { return None };
    let (exit, body) = block.insts.split_last()?;
    let clamped = exit.used_at(Position::Index)?;
    let clamp = body.iter().rev().find(|inst| inst.definitions().any(|var| var == clamped))?;
    let is_limit = |var: Var| function.integer(var) == Some(targets.len() as u64 - 1);
    let is_clamp = clamp.instruction()?.mnemonic() == Mnemonic::Cmovb
        && is_limit(clamp.used_at(Position::Operand(0))?);
    let index = clamp.used_at(Position::Operand(1)).filter(|_| is_clamp)?;
    function.blocks[id].insts.last_mut()?.operands[0].var = index;
    Some(())
}
