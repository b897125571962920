//! Computes in 32 bits what is only ever used as 32, so that it needs no extension afterwards.
//!
//! Native code computes addresses in 64 bits, of which only the low half reaches memory. The low half of a
//! sum depends only on the low halves of its terms, so the need for an upper half is spread backward
//! from the instructions that really read one.

use super::extensions;
use crate::machine::ssa::{Inst, InstKind, PerVar, Position, SsaFunction, Var};
use crate::machine::{Op, x86};
use iced_x86::{Code, OpKind, Register};

/// Returns the variables whose upper halves are needed.
pub(super) fn run(function: &mut SsaFunction) -> PerVar<bool> {
    let is_wide = needs_upper_half(function);
    for inst in function.blocks.iter_mut().flat_map(|block| &mut block.insts) {
        if let Some((result, code)) = narrower(inst)
            && !is_wide[result]
            && let InstKind::Op(Op::Plain(instruction)) = &mut inst.kind
        {
            instruction.set_code(code);
            instruction.set_op0_register(instruction.op0_register().full_register32());
        }
    }
    is_wide
}

/// Its result, and the 32-bit form that gives the same low half.
fn narrower(inst: &Inst) -> Option<(Var, Code)> {
    let instruction = inst.instruction()?;
    let code = match instruction.code() {
        Code::Lea_r64_m => Code::Lea_r32_m,
        Code::Mov_r64_rm64 | Code::Movsxd_r64_rm32
            if instruction.memory_base() == Register::R15 =>
        {
            Code::Mov_r32_rm32
        }
        Code::Movsxd_r64_rm32 if !x86::has_memory_operand(instruction) => Code::Mov_r32_rm32,
        _ => return None,
    };
    Some((inst.definitions().next()?, code))
}

fn needs_upper_half(function: &SsaFunction) -> PerVar<bool> {
    // For each variable, those whose upper halves it needs if its own is needed.
    let mut terms: PerVar<Vec<Var>> = function.per_var(Vec::new());
    function.phis().for_each(|phi| terms[phi.var] = phi.inputs.to_vec());
    let mut pending = Vec::new();
    for inst in function.insts() {
        for input in inst.operands.iter().filter(|operand| !operand.defines) {
            let is_overwritten =
                inst.operands.iter().any(|other| other.defines && other.position == input.position);
            match (inst.instruction(), input.position) {
                (Some(lea), _) if lea.code() == Code::Lea_r32_m => {}
                (Some(lea), _) if lea.code() == Code::Lea_r64_m => {
                    inst.definitions().for_each(|sum| terms[sum].push(input.var));
                }
                (Some(instruction), Position::Operand(number))
                    if instruction.op_kind(number.into()) == OpKind::Register
                        && instruction.op_register(number.into()).size() <= 4
                        && (!is_overwritten || extensions::result_width(instruction) <= 32) => {}
                _ => pending.push(input.var),
            }
        }
    }
    let mut is_wide = function.per_var(false);
    while let Some(var) = pending.pop() {
        if !std::mem::replace(&mut is_wide[var], true) {
            pending.extend(&terms[var]);
        }
    }
    is_wide
}
