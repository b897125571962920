//! Which registers an instruction reads and writes, and which of them could be any other.

use super::Position;
use crate::machine::registers::Reg;
use crate::machine::x86;
use iced_x86::{
    Instruction, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind,
};
use smallvec::SmallVec;

/// A register that an operation reads or writes.
#[derive(Clone, Copy)]
pub(super) struct RegisterAccess {
    pub register: Reg,
    pub position: Position,
    pub writes: bool,
}

/// The reads, and then the writes.
pub(super) type Accesses = SmallVec<[RegisterAccess; 4]>;

impl RegisterAccess {
    pub fn read(register: Reg, position: Position) -> Self {
        Self { register, position, writes: false }
    }

    pub fn write(register: Reg, position: Position) -> Self {
        Self { register, position, writes: true }
    }
}

/// Accesses to registers that no others could stand in for.
pub(super) fn fixed(
    reads: impl Iterator<Item = Reg>,
    writes: impl Iterator<Item = Reg>,
) -> Accesses {
    let reads = reads.map(|register| RegisterAccess::read(register, Position::Fixed(register)));
    let writes = writes.map(|register| RegisterAccess::write(register, Position::Fixed(register)));
    reads.chain(writes).collect()
}

/// `None` for an instruction that uses a register in a way that is not known here.
pub(super) fn accesses(
    instruction: &Instruction,
    is_native: bool,
    factory: &mut InstructionInfoFactory,
) -> Option<Accesses> {
    let mut found = Accesses::new();
    let allocated =
        |register| Reg::of(register).filter(|register| !(is_native && register.is_vector()));
    let merges = |operand| is_native && instruction.op_register(operand).size() < 4;
    // Beside ah to bh, only the oldest registers can be named.
    let has_high_byte = x86::register_operands(instruction).any(x86::is_high_byte);
    if has_high_byte && !is_native {
        return None;
    }
    if x86::ignores_its_inputs(instruction) && !merges(0) {
        let result = allocated(instruction.op0_register());
        return Some(
            result
                .map(|result| RegisterAccess::write(result, Position::Everywhere))
                .into_iter()
                .collect(),
        );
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
        let Some(register) = allocated(instruction.op_register(operand)) else { continue };
        let position = if has_high_byte || is_shift_count(instruction, operand) {
            Position::Fixed(register)
        } else {
            Position::Operand(operand as u8)
        };
        let access = match operand {
            0 if cancels && instruction.op_count() == 2 => OpAccess::ReadWrite,
            1.. if cancels => OpAccess::Read,
            _ => info.op_access(operand),
        };
        if access != OpAccess::Write || merges(operand) {
            found.push(RegisterAccess::read(register, position));
        }
        if !matches!(access, OpAccess::Read | OpAccess::CondRead) {
            found.push(RegisterAccess::write(register, position));
        }
    }
    for (register, position) in
        [(instruction.memory_base(), Position::Base), (instruction.memory_index(), Position::Index)]
    {
        found.extend(allocated(register).map(|register| RegisterAccess::read(register, position)));
    }
    let (reads, writes) = implied(instruction, is_native);
    found.extend(fixed(reads.iter().copied(), writes.iter().copied()));
    found.sort_by_key(|access| access.writes);
    let mut all = info.used_registers().iter().filter_map(|used| allocated(used.register()));
    all.all(|register| found.iter().any(|access| access.register == register)).then_some(found)
}

fn is_shift_count(instruction: &Instruction, operand: u32) -> bool {
    use Mnemonic as M;
    match instruction.mnemonic() {
        M::Shl | M::Shr | M::Sar | M::Rol | M::Ror | M::Rcl | M::Rcr => operand == 1,
        M::Shld | M::Shrd => operand == 2,
        _ => false,
    }
}

/// The registers that it reads, and writes, without naming them.
fn implied(instruction: &Instruction, is_native: bool) -> (&'static [Reg], &'static [Reg]) {
    use Mnemonic as M;
    let on_bytes = match instruction.op0_kind() {
        OpKind::Register => instruction.op0_register().size() == 1,
        _ => instruction.memory_size().size() == 1,
    };
    match instruction.mnemonic() {
        M::Imul if instruction.op_count() > 1 => (&[], &[]),
        M::Mul | M::Imul | M::Div | M::Idiv if on_bytes => (&[Reg::RAX], &[Reg::RAX]),
        // These keep the upper bits of rdx.
        M::Mul | M::Imul if x86::operand_size(instruction, 0) == 2 => {
            (&[Reg::RAX, Reg::RDX], &[Reg::RAX, Reg::RDX])
        }
        M::Cwd if is_native => (&[Reg::RAX, Reg::RDX], &[Reg::RDX]),
        M::Mul | M::Imul => (&[Reg::RAX], &[Reg::RAX, Reg::RDX]),
        M::Div | M::Idiv => (&[Reg::RAX, Reg::RDX], &[Reg::RAX, Reg::RDX]),
        M::Cwd | M::Cdq | M::Cqo => (&[Reg::RAX], &[Reg::RDX]),
        M::Cbw | M::Cwde | M::Cdqe | M::Cmpxchg => (&[Reg::RAX], &[Reg::RAX]),
        M::Mulx => (&[Reg::RDX], &[]),
        M::Sahf => (&[Reg::RAX], &[]),
        M::Pcmpistri | M::Vpcmpistri => (&[], &[Reg::RCX]),
        M::Pcmpestri | M::Vpcmpestri | M::Pcmpestri64 | M::Vpcmpestri64 => {
            (&[Reg::RAX, Reg::RDX], &[Reg::RCX])
        }
        M::Pcmpestrm | M::Vpcmpestrm | M::Pcmpestrm64 | M::Vpcmpestrm64 => {
            (&[Reg::RAX, Reg::RDX], &[])
        }
        M::Pblendvb | M::Blendvps | M::Blendvpd if !is_native => (&[Reg::XMM0], &[]),
        _ => (&[], &[]),
    }
}
