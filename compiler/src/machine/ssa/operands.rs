//! Which registers an instruction reads and writes, and which of them could be any other.

use super::{Place, Reg};
use crate::machine::x86::{self, RAX, RCX, RDX, XMM0};
use iced_x86::{
    Instruction, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind,
    Register,
};
use smallvec::SmallVec;

/// A register, its place, and whether it is written rather than read. Reads come first.
pub(super) type Access = (Reg, Place, bool);

/// `None` for an instruction that uses a register in a way that is not known here.
pub(super) fn accesses(
    instruction: &Instruction,
    factory: &mut InstructionInfoFactory,
) -> Option<SmallVec<[Access; 4]>> {
    let mut found: SmallVec<[Access; 4]> = SmallVec::new();
    if x86::register_operands(instruction)
        .any(|register| (Register::AH..=Register::BH).contains(&register))
    {
        return None;
    }
    if ignores_its_inputs(instruction) {
        found.push((x86::number(instruction.op0_register())?, Place::Everywhere, true));
        return Some(found);
    }
    let info = factory.info_options(instruction, InstructionInfoOptions::NO_MEMORY_USAGE);
    // iced knows that `sub x, x` and its like read nothing, which holds only for equal registers.
    let cancels = (1..instruction.op_count()).any(|operand| {
        instruction.op_kind(operand) == OpKind::Register
            && info.op_access(operand) == OpAccess::None
    });
    // Backward, so that the first operand is written last, as `mulx` does.
    for operand in
        (0..instruction.op_count()).rev().filter(|&n| instruction.op_kind(n) == OpKind::Register)
    {
        let Some(register) = x86::number(instruction.op_register(operand)) else { continue };
        let place = if operand > 0 && shifts_by_cl(instruction) {
            Place::Fixed(RCX)
        } else {
            Place::Operand(operand as u8)
        };
        let access = match operand {
            0 if cancels && instruction.op_count() == 2 => OpAccess::ReadWrite,
            1.. if cancels => OpAccess::Read,
            _ => info.op_access(operand),
        };
        if access != OpAccess::Write {
            found.push((register, place, false));
        }
        if !matches!(access, OpAccess::Read | OpAccess::CondRead) {
            found.push((register, place, true));
        }
    }
    for (register, place) in
        [(instruction.memory_base(), Place::Base), (instruction.memory_index(), Place::Index)]
    {
        found.extend(x86::number(register).map(|register| (register, place, false)));
    }
    let (reads, writes) = implied(instruction);
    found.extend(reads.iter().map(|&register| (register, Place::Fixed(register), false)));
    found.extend(writes.iter().map(|&register| (register, Place::Fixed(register), true)));
    found.sort_by_key(|access| access.2);
    let mut all = info.used_registers().iter().filter_map(|used| x86::number(used.register()));
    all.all(|register| found.iter().any(|access| access.0 == register)).then_some(found)
}

/// Whether it names one register as every input, and gives the same whatever that holds.
pub(super) fn ignores_its_inputs(instruction: &Instruction) -> bool {
    use Mnemonic as M;
    let count = instruction.op_count();
    matches!(
        instruction.mnemonic(),
        M::Xor
            | M::Sbb
            | M::Pxor
            | M::Xorps
            | M::Xorpd
            | M::Vpxor
            | M::Vxorps
            | M::Vxorpd
            | M::Pcmpeqd
            | M::Vpcmpeqd
    ) && !x86::has_memory_operand(instruction)
        && instruction.op_kind(count - 1) == OpKind::Register
        && instruction.op_register(count - 1) == instruction.op_register(count - 2)
}

fn shifts_by_cl(instruction: &Instruction) -> bool {
    use Mnemonic as M;
    matches!(instruction.mnemonic(), M::Shl | M::Shr | M::Sar | M::Rol | M::Ror)
}

/// The registers that it reads, and writes, without naming them.
fn implied(instruction: &Instruction) -> (&'static [Reg], &'static [Reg]) {
    use Mnemonic as M;
    let on_bytes = match instruction.op0_kind() {
        OpKind::Register => instruction.op0_register().size() == 1,
        _ => instruction.memory_size().size() == 1,
    };
    match instruction.mnemonic() {
        M::Imul if instruction.op_count() > 1 => (&[], &[]),
        M::Mul | M::Imul | M::Div | M::Idiv if on_bytes => (&[RAX], &[RAX]),
        M::Mul | M::Imul => (&[RAX], &[RAX, RDX]),
        M::Div | M::Idiv => (&[RAX, RDX], &[RAX, RDX]),
        M::Cwd | M::Cdq | M::Cqo => (&[RAX], &[RDX]),
        M::Cbw | M::Cwde | M::Cdqe | M::Cmpxchg => (&[RAX], &[RAX]),
        M::Mulx => (&[RDX], &[]),
        M::Pblendvb | M::Blendvps | M::Blendvpd => (&[XMM0], &[]),
        _ => (&[], &[]),
    }
}
