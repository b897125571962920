//! Drops zero-extensions of values whose upper bits are zero already.
//!
//! A front end extends an index anew unless it sees the instruction that made it, and then keeps both
//! the value and its extension. Here a 32-bit value is extended once, where it arrives.

use crate::machine::registers::RegSet;
use crate::machine::ssa::{
    Inst, InstKind, Operand, PerVar, Position, Replacements, SsaFunction, Var, Variable,
};
use crate::machine::x86::{self, instruction};
use crate::machine::{Exit, Op, PassedIn};
use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};

/// A variable that is not `is_wide` counts as having 32 bits, whatever its type.
pub(super) fn run(function: &mut SsaFunction, passed_in: PassedIn, is_wide: &PerVar<bool>) {
    extend_on_arrival(function, passed_in, is_wide);
    extend_signs_in_loads(function);
    let widths = widths(function);
    let mut replacements = Replacements::none(function);
    for inst in function.insts() {
        if let Some((result, input, kept)) = extension(inst)
            && widths[input] <= kept
        {
            replacements.set(result, input);
        }
    }
    function.replace_uses(&mut replacements);
    for (variable, width) in function.vars.iter_mut().zip(widths) {
        variable.narrow = width <= 32;
    }
}

/// A narrow load that serves only a sign extension makes that itself. The extension is left unused.
fn extend_signs_in_loads(function: &mut SsaFunction) {
    let is_sign_extension = |inst: &Inst| {
        inst.instruction().is_some_and(|it| {
            matches!(it.code(), Code::Movsx_r32_rm8 | Code::Movsx_r32_rm16)
                && !x86::has_memory_operand(it)
        })
    };
    if function.is_native || !function.insts().any(is_sign_extension) {
        return;
    }
    let (definitions, counts) = (function.definitions(), function.use_counts());
    let mut replacements = Replacements::none(function);
    let mut loads = Vec::new();
    for inst in function.insts().filter(|inst| is_sign_extension(inst)) {
        if let (Some(extension), &[input, result]) = (inst.instruction(), &inst.operands[..])
            && let Some((block, at)) = definitions[input.var].filter(|_| counts[input.var] == 1)
            && function.blocks[block].insts[at].instruction().is_some_and(|load| {
                load.mnemonic() == Mnemonic::Movzx
                    && x86::has_memory_operand(load)
                    && load.memory_size().size() == extension.op1_register().size()
            })
        {
            loads.push((block, at, extension.code()));
            replacements.set(result.var, input.var);
        }
    }
    for (block, at, code) in loads {
        if let InstKind::Op(Op::Plain(load)) = &mut function.blocks[block].insts[at].kind {
            load.set_code(code);
            load.set_op0_register(Register::EAX);
        }
    }
    function.replace_uses(&mut replacements);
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
    Some((inst.definitions().next()?, inst.used_at(Position::Operand(input))?, kept))
}

/// The variables whose low 32 bits are extended somewhere, maybe after passing through phis.
fn extended_somewhere(function: &SsaFunction) -> PerVar<bool> {
    let mut inputs: PerVar<&[Var]> = function.per_var(&[][..]);
    function.phis().for_each(|phi| inputs[phi.var] = &phi.inputs);
    let extensions = function.insts().filter_map(extension);
    let mut pending: Vec<Var> =
        extensions.filter(|&(_, _, kept)| kept == 32).map(|(_, input, _)| input).collect();
    let mut found = function.per_var(false);
    while let Some(var) = pending.pop() {
        if !std::mem::replace(&mut found[var], true) {
            pending.extend(inputs[var]);
        }
    }
    found
}

/// Extends each 32-bit argument and call result that would be extended later.
fn extend_on_arrival(function: &mut SsaFunction, passed_in: PassedIn, is_wide: &PerVar<bool>) {
    let wanted = extended_somewhere(function);
    // The result of a call that ends a block is extended in the next.
    let mut for_successor = function.per_block(Vec::new());
    for id in function.blocks.indices() {
        let mut insts = std::mem::take(&mut for_successor[id]);
        let arrives =
            |inst: &Inst| inst.instruction().is_none() && inst.definitions().any(|var| wanted[var]);
        if insts.is_empty() && !function.blocks[id].insts.iter().any(arrives) {
            continue;
        }
        insts.reserve(function.blocks[id].insts.len() + 2);
        for mut inst in std::mem::take(&mut function.blocks[id].insts) {
            let (narrow, next) = match (inst.kind, &function.blocks[id].shape.exit) {
                (InstKind::Arguments, _) => (passed_in.narrow_arguments, None),
                (InstKind::Op(Op::Call(call)), _) => (call.passed_in.narrow_results, None),
                (InstKind::Exit, &Exit::Invoke { call, next, .. }) => {
                    (call.passed_in.narrow_results, Some(next))
                }
                _ => {
                    insts.push(inst);
                    continue;
                }
            };
            let mut added = Vec::new();
            for operand in &mut inst.operands {
                if let Operand { var, position: Position::Fixed(register), defines: true } =
                    *operand
                    && wanted[var]
                    && RegSet::GENERAL.contains(register)
                    && (narrow.contains(register) || !is_wide[var])
                {
                    operand.var = function.vars.push(Variable::default());
                    added.push(extend(var, operand.var));
                }
            }
            insts.push(inst);
            next.map_or(&mut insts, |next| &mut for_successor[next]).append(&mut added);
        }
        function.blocks[id].insts = insts;
    }
}

fn extend(result: Var, input: Var) -> Inst {
    let operands = [
        Operand::using(input, Position::Operand(1)),
        Operand::defining(result, Position::Operand(0)),
    ];
    Inst::plain(instruction!(Code::Mov_r32_rm32, Register::EAX, Register::EAX), operands)
}

/// For each variable, how many low bits of its register may be set.
fn widths(function: &SsaFunction) -> PerVar<u8> {
    let mut widths = function.per_var(0);
    for inst in function.insts() {
        for operand in inst.operands.iter().filter(|operand| operand.defines) {
            widths[operand.var] =
                match (function.integer(operand.var), inst.instruction(), operand.position) {
                    (Some(value), ..) => (u64::BITS - value.leading_zeros()) as u8,
                    (None, Some(instruction), Position::Operand(0) | Position::Everywhere) => {
                        result_width(instruction)
                    }
                    (None, None, Position::Fixed(_)) if is_narrow_division(inst) => 32,
                    _ => 64,
                };
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for phi in function.phis() {
            let widest = phi.inputs.iter().map(|&input| widths[input]).max().unwrap_or(64);
            // Only the widths that extensions ask about, so that each phi changes few times.
            let width = widest.max(8).next_power_of_two();
            changed |= std::mem::replace(&mut widths[phi.var], width) != width;
        }
    }
    widths
}

fn is_narrow_division(inst: &Inst) -> bool {
    matches!(inst.kind, InstKind::Op(Op::Divide(division, _)) if matches!(division.code(), Code::Div_rm32 | Code::Idiv_rm32))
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
