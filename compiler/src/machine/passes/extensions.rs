//! Drops zero-extensions of values whose upper bits are zero already.
//!
//! Cranelift extends an index anew unless it sees the instruction that made it, and then keeps both
//! the value and its extension. Here a 32-bit value is extended once, where it arrives.

use crate::machine::ssa::{Aliases, Function, Inst, Kind, Operand, Place, Var, Variable};
use crate::machine::x86::{self, instruction};
use crate::machine::{Exit, Op, Registers};
use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};

pub(super) fn run(function: &mut Function, registers: Registers) {
    extend_on_arrival(function, registers);
    let widths = widths(function);
    let mut aliases = Aliases::new(function.vars.len());
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        if let Some((result, input, kept)) = extension(inst)
            && widths[input as usize] <= kept
        {
            aliases.set(result, input);
        }
    }
    function.replace_uses(&mut aliases);
    for (variable, width) in function.vars.iter_mut().zip(widths) {
        variable.narrow = width <= 32;
    }
}

/// For an instruction that only clears upper bits: its result, its input and how many bits it keeps.
fn extension(inst: &Inst) -> Option<(Var, Var, u8)> {
    let instruction =
        inst.instruction().filter(|instruction| !x86::has_memory_operand(instruction))?;
    let (input, kept) = match instruction.code() {
        Code::Mov_r32_rm32 | Code::Mov_rm32_r32 => (1, 32),
        Code::Movzx_r32_rm8 | Code::Movzx_r64_rm8 => (1, 8),
        Code::Movzx_r32_rm16 | Code::Movzx_r64_rm16 => (1, 16),
        Code::And_rm32_imm32 if matches!(instruction.immediate32(), 0xff | 0xffff) => {
            (0, instruction.immediate32().count_ones() as u8)
        }
        _ => return None,
    };
    Some((inst.definitions().next()?, inst.used_at(Place::Operand(input))?, kept))
}

/// Extends each 32-bit argument and call result that is extended somewhere, maybe through phis.
fn extend_on_arrival(function: &mut Function, registers: Registers) {
    let mut inputs: Vec<&[Var]> = vec![&[]; function.vars.len()];
    function
        .blocks
        .iter()
        .flat_map(|block| &block.phis)
        .for_each(|phi| inputs[phi.var as usize] = &phi.inputs);
    let extensions = function.blocks.iter().flat_map(|block| &block.insts).filter_map(extension);
    let mut pending: Vec<Var> =
        extensions.filter(|&(_, _, kept)| kept == 32).map(|(_, input, _)| input).collect();
    let mut wanted = vec![false; function.vars.len()];
    while let Some(var) = pending.pop() {
        if !std::mem::replace(&mut wanted[var as usize], true) {
            pending.extend(inputs[var as usize]);
        }
    }
    let mut for_successor = vec![Vec::new(); function.blocks.len()];
    for id in 0..function.blocks.len() {
        let mut insts = std::mem::take(&mut for_successor[id]);
        for mut inst in std::mem::take(&mut function.blocks[id].insts) {
            let (narrow, next) = match (inst.kind, &function.blocks[id].shape.exit) {
                (Kind::Arguments, _) => (registers.narrow_arguments, None),
                (Kind::Op(Op::Call(call)), _) => (call.registers.narrow_results, None),
                (Kind::Exit, &Exit::Invoke { call, next, .. }) => {
                    (call.registers.narrow_results, Some(next))
                }
                _ => (0, None),
            };
            let mut added = Vec::new();
            for operand in inst
                .operands
                .iter_mut()
                .filter(|operand| operand.defines && wanted[operand.var as usize])
            {
                if matches!(operand.place, Place::Fixed(register) if (narrow & x86::GENERAL) >> register & 1 != 0)
                {
                    let extended =
                        std::mem::replace(&mut operand.var, function.new_var(Variable::default()));
                    let operands = [
                        Operand::using(operand.var, Place::Operand(1)),
                        Operand::defining(extended, Place::Operand(0)),
                    ];
                    added.push(Inst::plain(
                        instruction!(Code::Mov_r32_rm32, Register::EAX, Register::EAX),
                        operands,
                    ));
                }
            }
            insts.push(inst);
            next.map_or(&mut insts, |next| &mut for_successor[next]).append(&mut added);
        }
        function.blocks[id].insts = insts;
    }
}

/// For each variable, how many low bits of its register may be set.
fn widths(function: &Function) -> Vec<u8> {
    let mut widths = vec![0; function.vars.len()];
    for inst in function.blocks.iter().flat_map(|block| &block.insts) {
        for operand in inst.operands.iter().filter(|operand| operand.defines) {
            widths[operand.var as usize] =
                match (function.integer(operand.var), inst.instruction(), operand.place) {
                    (Some(value), ..) => (u64::BITS - value.leading_zeros()) as u8,
                    (None, Some(instruction), Place::Operand(0) | Place::Everywhere) => {
                        result_width(instruction)
                    }
                    (None, None, Place::Fixed(_)) if is_narrow_division(inst) => 32,
                    _ => 64,
                };
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for phi in function.blocks.iter().flat_map(|block| &block.phis) {
            let widest = phi.inputs.iter().map(|&input| widths[input as usize]).max().unwrap_or(64);
            // Only the widths that extensions ask about, so that each phi changes few times.
            let width = widest.max(8).next_power_of_two();
            changed |= std::mem::replace(&mut widths[phi.var as usize], width) != width;
        }
    }
    widths
}

fn is_narrow_division(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Op(Op::Divide(division, _)) if matches!(division.code(), Code::Div_rm32 | Code::Idiv_rm32))
}

/// How many low bits of an instruction's first operand may be set afterwards.
pub(super) fn result_width(instruction: &Instruction) -> u8 {
    let size = instruction.op0_register().size();
    let input_size = match instruction.op1_kind() {
        OpKind::Register => instruction.op1_register().size(),
        _ => instruction.memory_size().size(),
    };
    match (instruction.mnemonic(), instruction.try_immediate(1)) {
        // These leave the register as it was if the input is zero.
        (Mnemonic::Bsf | Mnemonic::Bsr, _) => 64,
        _ if !matches!(size, 4 | 8) => 64,
        (Mnemonic::Movzx, _) => 8 * input_size as u8,
        (Mnemonic::And, Ok(mask)) => ((u64::BITS - mask.leading_zeros()) as u8).min(8 * size as u8),
        (Mnemonic::Shr, Ok(count)) => 8 * size as u8 - (count % (8 * size as u64)) as u8,
        _ => 8 * size as u8,
    }
}
