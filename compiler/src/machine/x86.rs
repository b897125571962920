//! Short ways to make and look at instructions.

use super::registers::Reg;
use iced_x86::{Code, ConditionCode, Instruction, MemoryOperand, Mnemonic, OpKind, Register};

/// The callee-saved registers that a body may use.
pub(crate) const CALLEE_SAVED: [Register; 5] =
    [Register::RBX, Register::RBP, Register::R12, Register::R13, Register::R14];

/// An instruction from its code and operands. The assembler refuses one whose operands do not fit.
macro_rules! instruction {
    ($code:expr, $only:expr) => {
        iced_x86::Instruction::with1($code, $only).unwrap_or_default()
    };
    ($code:expr, $first:expr, $second:expr) => {
        iced_x86::Instruction::with2($code, $first, $second).unwrap_or_default()
    };
    ($code:expr, $first:expr, $second:expr, $third:expr) => {
        iced_x86::Instruction::with3($code, $first, $second, $third).unwrap_or_default()
    };
    ($code:expr, $first:expr, $second:expr, $third:expr, $fourth:expr) => {
        iced_x86::Instruction::with4($code, $first, $second, $third, $fourth).unwrap_or_default()
    };
}
pub(crate) use instruction;

pub(crate) fn at(base: Register, displacement: i32) -> MemoryOperand {
    MemoryOperand::with_base_displ(base, displacement.into())
}

/// A field of the context.
pub(super) fn context(offset: i32) -> MemoryOperand {
    at(Register::R15, offset)
}

pub(crate) fn has_memory_operand(instruction: &Instruction) -> bool {
    instruction.op_kinds().any(|kind| kind == OpKind::Memory)
}

pub(super) fn is_atomic(instruction: &Instruction) -> bool {
    instruction.has_lock_prefix()
        || instruction.mnemonic() == Mnemonic::Xchg && has_memory_operand(instruction)
}

pub(crate) fn displacement(instruction: &Instruction) -> i32 {
    instruction.memory_displacement32().cast_signed()
}

pub(crate) fn set_displacement(instruction: &mut Instruction, displacement: i32) {
    instruction.set_memory_displacement64(i64::from(displacement).cast_unsigned());
}

/// The registers that are operands themselves.
pub(crate) fn register_operands(instruction: &Instruction) -> impl Iterator<Item = Register> {
    (0..instruction.op_count())
        .filter(|&operand| instruction.op_kind(operand) == OpKind::Register)
        .map(|operand| instruction.op_register(operand))
}

/// The full registers that an instruction names, in operands or in an address.
pub(crate) fn named_registers(instruction: &Instruction) -> impl Iterator<Item = Register> {
    let address = [instruction.memory_base(), instruction.memory_index()];
    register_operands(instruction).chain(address).map(Register::full_register)
}

/// The size in bytes of an operand that is a register or memory.
pub(crate) fn operand_size(instruction: &Instruction, operand: u32) -> usize {
    match instruction.op_kind(operand) {
        OpKind::Register => instruction.op_register(operand).size(),
        _ => instruction.memory_size().size(),
    }
}

/// The same instruction with a general register in place of its memory operand.
pub(crate) fn with_register_for_memory(mut instruction: Instruction, register: Reg) -> Instruction {
    let sized = register.sized(instruction.memory_size().size());
    if let Some(operand) = instruction.op_kinds().position(|kind| kind == OpKind::Memory) {
        instruction.set_op_kind(operand as u32, OpKind::Register);
        instruction.set_op_register(operand as u32, sized);
    }
    instruction.set_memory_base(Register::None);
    set_displacement(&mut instruction, 0);
    instruction
}

/// Whether it is one of ah to bh.
pub(crate) fn is_high_byte(register: Register) -> bool {
    (Register::AH..=Register::BH).contains(&register)
}

/// The `mov` to a general register of this size.
pub(crate) fn load_code(register: Register) -> Code {
    match register.size() {
        1 => Code::Mov_r8_rm8,
        2 => Code::Mov_r16_rm16,
        4 => Code::Mov_r32_rm32,
        _ => Code::Mov_r64_rm64,
    }
}

/// The `mov` from one.
pub(crate) fn store_code(register: Register) -> Code {
    match register.size() {
        1 => Code::Mov_rm8_r8,
        2 => Code::Mov_rm16_r16,
        4 => Code::Mov_rm32_r32,
        _ => Code::Mov_rm64_r64,
    }
}

/// The instruction with `register`, in the size that each has, as every register operand but r15.
pub(super) fn with_register(mut instruction: Instruction, register: Reg) -> Instruction {
    for operand in 0..instruction.op_count() {
        let old = instruction.op_register(operand);
        if instruction.op_kind(operand) == OpKind::Register && old != Register::R15 {
            instruction.set_op_register(operand, register.sized(old.size()));
        }
    }
    instruction
}

/// Whether it gives the same result with its two operands' values exchanged. `is_native` is as
/// in [`super::MachineFunction`].
pub(super) fn is_commutative(instruction: &Instruction, is_native: bool) -> bool {
    use Mnemonic as M;
    let mnemonic = instruction.mnemonic();
    let on_integers = matches!(mnemonic, M::Add | M::And | M::Or | M::Xor | M::Imul);
    let on_bits = matches!(mnemonic, M::Pand | M::Por | M::Pxor);
    let on_lanes = matches!(mnemonic, M::Paddb | M::Paddw | M::Paddd | M::Paddq);
    let keeps_upper_bits = is_native && instruction.op0_register().size() < 4;
    instruction.op_count() == 2 && !keeps_upper_bits && (on_integers || on_bits || on_lanes)
}

/// Whether it names one register as every input, and gives the same whatever that holds.
pub(crate) fn ignores_its_inputs(instruction: &Instruction) -> bool {
    use Mnemonic as M;
    let mnemonic = instruction.mnemonic();
    let on_integers = matches!(mnemonic, M::Xor | M::Sbb);
    let gives_zeros =
        matches!(mnemonic, M::Pxor | M::Xorps | M::Xorpd | M::Vpxor | M::Vxorps | M::Vxorpd);
    let gives_ones = matches!(mnemonic, M::Pcmpeqb | M::Pcmpeqw | M::Pcmpeqd | M::Pcmpeqq)
        || matches!(mnemonic, M::Vpcmpeqb | M::Vpcmpeqw | M::Vpcmpeqd | M::Vpcmpeqq);
    let count = instruction.op_count();
    (on_integers || gives_zeros || gives_ones)
        && !has_memory_operand(instruction)
        && instruction.op_kind(count - 1) == OpKind::Register
        && instruction.op_register(count - 1) == instruction.op_register(count - 2)
}

/// The flags that a condition reads, as iced's bits.
pub(crate) fn flags_of(condition: ConditionCode) -> u32 {
    use ConditionCode as C;
    use iced_x86::RflagsBits as Flag;
    match condition {
        C::o | C::no => Flag::OF,
        C::b | C::ae => Flag::CF,
        C::e | C::ne => Flag::ZF,
        C::be | C::a => Flag::CF | Flag::ZF,
        C::s | C::ns => Flag::SF,
        C::p | C::np => Flag::PF,
        C::l | C::ge => Flag::SF | Flag::OF,
        _ => Flag::SF | Flag::OF | Flag::ZF,
    }
}

pub(super) fn negate(condition: ConditionCode) -> ConditionCode {
    // Opposite conditions are neighbours, and `None` comes before them all.
    ConditionCode::try_from(((condition as usize - 1) ^ 1) + 1).unwrap_or(ConditionCode::None)
}

/// Whether it copies all of a register, to or from wherever.
pub(crate) fn is_whole_move(instruction: &Instruction) -> bool {
    use Mnemonic as M;
    matches!(instruction.code(), Code::Mov_r64_rm64 | Code::Mov_rm64_r64)
        || matches!(
            instruction.mnemonic(),
            M::Movaps
                | M::Movapd
                | M::Movups
                | M::Movupd
                | M::Movdqa
                | M::Movdqu
                | M::Vmovaps
                | M::Vmovapd
                | M::Vmovups
                | M::Vmovupd
                | M::Vmovdqa
                | M::Vmovdqu
        )
}

/// The same instruction with an input at `[rsp]` instead of in a general register, if there is one.
pub(super) fn with_memory_operand(instruction: &Instruction, operand: u32) -> Option<Instruction> {
    use Code as C;
    let code = match (instruction.code(), operand) {
        (C::Cmp_r32_rm32, 0) => C::Cmp_rm32_r32,
        (C::Cmp_r64_rm64, 0) => C::Cmp_rm64_r64,
        (C::Cmp_rm32_r32, 1) => C::Cmp_r32_rm32,
        (C::Cmp_rm64_r64, 1) => C::Cmp_r64_rm64,
        (C::Mov_rm32_r32, 1) => C::Mov_r32_rm32,
        (
            code @ (C::Cmp_rm32_r32
            | C::Cmp_rm64_r64
            | C::Cmp_rm32_imm8
            | C::Cmp_rm32_imm32
            | C::Cmp_rm64_imm8
            | C::Cmp_rm64_imm32
            | C::Test_rm32_r32
            | C::Test_rm64_r64
            | C::Test_rm32_imm32
            | C::Test_rm8_imm8),
            0,
        )
        | (
            code @ (C::Add_r32_rm32
            | C::Add_r64_rm64
            | C::Sub_r32_rm32
            | C::Sub_r64_rm64
            | C::And_r32_rm32
            | C::And_r64_rm64
            | C::Or_r32_rm32
            | C::Or_r64_rm64
            | C::Xor_r32_rm32
            | C::Xor_r64_rm64
            | C::Cmp_r32_rm32
            | C::Cmp_r64_rm64
            | C::Imul_r32_rm32
            | C::Imul_r64_rm64
            | C::Imul_r32_rm32_imm8
            | C::Imul_r32_rm32_imm32
            | C::Mov_r32_rm32
            | C::Movzx_r32_rm8
            | C::Movzx_r32_rm16
            | C::Movsx_r32_rm8
            | C::Movsx_r32_rm16
            | C::Movsxd_r64_rm32),
            1,
        ) => code,
        (code, 1) if is_conditional_move(instruction) => code,
        _ => return None,
    };
    let mut folded = *instruction;
    folded.set_code(code);
    folded.set_op_register(operand, Register::None);
    folded.set_op_kind(operand, OpKind::Memory);
    folded.set_memory_base(Register::RSP);
    Some(folded)
}

pub(super) fn is_conditional_move(instruction: &Instruction) -> bool {
    (Code::Cmovo_r16_rm16..=Code::Cmovg_r64_rm64).contains(&instruction.code())
}

/// The form of an instruction that takes any register, in place of one that takes only rax.
pub(crate) fn general_form(code: Code) -> Code {
    use Code as C;
    match code {
        C::Add_AL_imm8 => C::Add_rm8_imm8,
        C::Add_AX_imm16 => C::Add_rm16_imm16,
        C::Add_EAX_imm32 => C::Add_rm32_imm32,
        C::Add_RAX_imm32 => C::Add_rm64_imm32,
        C::Adc_AL_imm8 => C::Adc_rm8_imm8,
        C::Adc_AX_imm16 => C::Adc_rm16_imm16,
        C::Adc_EAX_imm32 => C::Adc_rm32_imm32,
        C::Adc_RAX_imm32 => C::Adc_rm64_imm32,
        C::Sub_AL_imm8 => C::Sub_rm8_imm8,
        C::Sub_AX_imm16 => C::Sub_rm16_imm16,
        C::Sub_EAX_imm32 => C::Sub_rm32_imm32,
        C::Sub_RAX_imm32 => C::Sub_rm64_imm32,
        C::Sbb_AL_imm8 => C::Sbb_rm8_imm8,
        C::Sbb_AX_imm16 => C::Sbb_rm16_imm16,
        C::Sbb_EAX_imm32 => C::Sbb_rm32_imm32,
        C::Sbb_RAX_imm32 => C::Sbb_rm64_imm32,
        C::And_AL_imm8 => C::And_rm8_imm8,
        C::And_AX_imm16 => C::And_rm16_imm16,
        C::And_EAX_imm32 => C::And_rm32_imm32,
        C::And_RAX_imm32 => C::And_rm64_imm32,
        C::Or_AL_imm8 => C::Or_rm8_imm8,
        C::Or_AX_imm16 => C::Or_rm16_imm16,
        C::Or_EAX_imm32 => C::Or_rm32_imm32,
        C::Or_RAX_imm32 => C::Or_rm64_imm32,
        C::Xor_AL_imm8 => C::Xor_rm8_imm8,
        C::Xor_AX_imm16 => C::Xor_rm16_imm16,
        C::Xor_EAX_imm32 => C::Xor_rm32_imm32,
        C::Xor_RAX_imm32 => C::Xor_rm64_imm32,
        C::Cmp_AL_imm8 => C::Cmp_rm8_imm8,
        C::Cmp_AX_imm16 => C::Cmp_rm16_imm16,
        C::Cmp_EAX_imm32 => C::Cmp_rm32_imm32,
        C::Cmp_RAX_imm32 => C::Cmp_rm64_imm32,
        C::Test_AL_imm8 => C::Test_rm8_imm8,
        C::Test_AX_imm16 => C::Test_rm16_imm16,
        C::Test_EAX_imm32 => C::Test_rm32_imm32,
        C::Test_RAX_imm32 => C::Test_rm64_imm32,
        other => other,
    }
}
