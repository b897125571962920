//! **instruction**: every reachable instruction is one whose whole effect the model knows, on every
//! CPU that the module may run on.
//!
//! A function is decoded from its first byte on, and `control-flow` keeps execution to the
//! instruction starts so found. An instruction is allowed if its mnemonic is on the allow-list, its
//! operands are general registers, xmm or ymm registers, immediates or plain 64-bit addresses, and
//! the module declares its instruction set. That leaves out system calls, string instructions, x87,
//! MMX, gathers and every write to a segment, MXCSR or the direction flag.
//!
//! Prefixes are read from the bytes, as the decoder drops those that it deems to have no effect.
//! CPUs disagree on some of them, most dangerously on 0x66 before a jump, so only those that are
//! part of a documented encoding pass.

use crate::code::limits::MAX_INSTRUCTIONS;
use crate::code::machine::AbstractMachine;
use crate::code::model::allow_list::model_of;
use crate::code::model::instruction::{
    FlagEffects, Instruction, IntegerOp, MemoryOperand, Refusal, VectorOp, X86Op, X86Operand,
};
use crate::code::seen::Seen;
use crate::violation::Rule;
use iced_x86::{
    Code, CpuidFeature, Decoder, DecoderOptions, EncodingKind, Instruction as Decoded, Mnemonic,
    OpKind, Register, RflagsBits as Flag,
};
use std::ops::Range;
use wzc_abi::code::CpuFeatures;

const STATUS_FLAGS: u32 = Flag::OF | Flag::SF | Flag::ZF | Flag::AF | Flag::CF | Flag::PF;

/// The function's instructions, or one more than [`MAX_INSTRUCTIONS`] of them.
pub fn decode(
    text: &[u8],
    code: &Range<u32>,
    cpu: CpuFeatures,
    seen: &mut Seen,
) -> Vec<Instruction> {
    let mut decoder = Decoder::new(64, &text[..code.end as usize], DecoderOptions::NONE);
    let mut instructions = Vec::with_capacity((code.len() / 3).min(MAX_INSTRUCTIONS));
    let mut offset = code.start;
    while offset < code.end && instructions.len() <= MAX_INSTRUCTIONS {
        offset = seen.recall(text, offset..code.end, &mut instructions).unwrap_or_else(|| {
            decoder.set_position(offset as usize).expect("it is within the function");
            decoder.set_ip(offset.into());
            let decoded = decoder.decode();
            let mut instruction = blank(&decoded);
            let bytes = &text[offset as usize..decoder.position()];
            if let Err(refusal) = admit(&decoded, bytes, cpu, &mut instruction) {
                instruction.op = X86Op::Refused(refusal);
            }
            seen.remember(text, &decoded, instruction);
            instructions.push(instruction);
            instruction.end()
        });
    }
    instructions
}

/// Whether the rule admits this encoding, given a plain address and no needless prefix.
pub fn allows(instruction: &Decoded, cpu: CpuFeatures) -> bool {
    let mut plain = *instruction;
    plain.set_memory_base(Register::RAX);
    plain.set_memory_index(Register::None);
    plain.set_memory_displacement64(0);
    admit(&plain, &[], cpu, &mut blank(&plain)).is_ok()
}

fn blank(decoded: &Decoded) -> Instruction {
    Instruction {
        offset: decoded.ip() as u32,
        length: decoded.len() as u8,
        op: X86Op::Nop,
        operands: [X86Operand::None; 4],
        operand_count: 0,
        memory: MemoryOperand::default(),
        immediate: 0,
        has_immediate: false,
        condition: decoded.condition_code(),
        flags: FlagEffects::default(),
        is_slow: false,
        is_wide: false,
        zeroes_upper: false,
    }
}

/// Fills in the instruction, if it is allowed.
fn admit(
    decoded: &Decoded,
    bytes: &[u8],
    cpu: CpuFeatures,
    instruction: &mut Instruction,
) -> Result<(), Refusal> {
    if decoded.is_invalid() {
        return Err(Refusal::Undecodable);
    }
    instruction.op = model_of(decoded.mnemonic()).ok_or(Refusal::NotListed)?;
    check_prefixes(decoded, bytes, instruction.op)?;
    read_operands(decoded, instruction)?;
    // Some CPUs ignore VEX.L on scalar instructions, and some do not promise to.
    let is_long = matches!(bytes, [0xc5, byte, ..] | [0xc4, _, byte, ..] if byte & 4 != 0);
    let needs_ymm = instruction.is_wide || decoded.mnemonic() == Mnemonic::Vzeroall;
    if is_long && !needs_ymm || !is_allowed_form(decoded, instruction) {
        return Err(Refusal::Operand);
    }
    decoded.cpuid_features().iter().try_for_each(|feature| check_feature(*feature, cpu))?;
    if needs_ymm {
        require_declared(CpuFeatures::YMM, cpu)?;
    }
    instruction.zeroes_upper =
        decoded.encoding() == EncodingKind::VEX && cpu.contains(CpuFeatures::YMM);
    instruction.flags = flag_effects(decoded, instruction);
    instruction.is_slow = is_slow(decoded, instruction);
    Ok(())
}

/// Floating-point arithmetic is slow too, on subnormal numbers. Its model sees to that.
fn is_slow(decoded: &Decoded, instruction: &Instruction) -> bool {
    use Mnemonic as M;
    // Mixed with legacy SSE, a wide instruction makes some CPUs save and restore all upper halves.
    instruction.memory.is_locked
        || instruction.memory.is_non_temporal
        || instruction.is_wide
        || matches!(instruction.op, X86Op::Vector(VectorOp::MaskedMove | VectorOp::ZeroAll))
        || matches!(
            decoded.mnemonic(),
            M::Div | M::Idiv | M::Pdep | M::Pext | M::Pause | M::Lfence | M::Sfence | M::Vzeroupper
        )
}

fn check_feature(feature: CpuidFeature, cpu: CpuFeatures) -> Result<(), Refusal> {
    use CpuidFeature as F;
    let needed = match feature {
        F::INTEL8086 | F::INTEL186 | F::INTEL286 | F::INTEL386 | F::INTEL486 | F::X64 => {
            return Ok(());
        }
        F::CMOV | F::MULTIBYTENOP | F::PAUSE | F::POPCNT => return Ok(()),
        // CPUs of x86-64-v2 that do not announce it take it for a `nop`.
        F::PREFETCHW => return Ok(()),
        F::SSE | F::SSE2 | F::SSE3 | F::SSSE3 | F::SSE4_1 | F::SSE4_2 => return Ok(()),
        F::AVX => CpuFeatures::AVX,
        F::AVX2 => CpuFeatures::AVX2,
        F::FMA => CpuFeatures::FMA,
        F::BMI1 => CpuFeatures::BMI1,
        F::BMI2 => CpuFeatures::BMI2,
        F::LZCNT => CpuFeatures::LZCNT,
        F::AES => CpuFeatures::AES,
        F::PCLMULQDQ => CpuFeatures::PCLMUL,
        F::SHA => CpuFeatures::SHA,
        F::ADX => CpuFeatures::ADX,
        F::MOVBE => CpuFeatures::MOVBE,
        F::F16C => CpuFeatures::F16C,
        _ => return Err(Refusal::NotListed),
    };
    require_declared(needed, cpu)
}

fn require_declared(needed: CpuFeatures, cpu: CpuFeatures) -> Result<(), Refusal> {
    if cpu.contains(needed) {
        return Ok(());
    }
    let index = CpuFeatures::NAMED.iter().position(|(named, _)| *named == needed);
    Err(index.map_or(Refusal::NotListed, |index| Refusal::Undeclared(index as u8)))
}

fn check_prefixes(decoded: &Decoded, bytes: &[u8], op: X86Op) -> Result<(), Refusal> {
    let is_legacy =
        |byte: u8| matches!(byte, 0x26 | 0x2e | 0x36 | 0x3e | 0x64..=0x67 | 0xf0 | 0xf2 | 0xf3);
    let is_rex = |byte: u8| byte & 0xf0 == 0x40;
    let (prefixes, rest) =
        bytes.split_at(bytes.iter().take_while(|byte| is_legacy(**byte)).count());
    let has_rex = rest.first().is_some_and(|byte| is_rex(*byte));
    let opcode = &rest[usize::from(has_rex)..];
    if matches!(op, X86Op::Jump | X86Op::Branch | X86Op::Call | X86Op::Return | X86Op::Trap) {
        let is_indirect = opcode.first() == Some(&0xff);
        if !prefixes.is_empty() || has_rex && !is_indirect {
            return Err(Refusal::ControlPrefix);
        }
    }
    // With REX.B, the decoder's `pause` is AMD's `xchg r8, rax`.
    if has_rex && op == X86Op::Nop && decoded.op_count() == 0 {
        return Err(Refusal::Prefix);
    }
    let is_padding = decoded.mnemonic() == Mnemonic::Nop;
    let allowed = match prefixes {
        [] | [0x66] | [0xf0] | [0x66, 0xf0] | [0xf0, 0x66] => true,
        // The decoder reports these only where they are not part of the opcode.
        [0xf2 | 0xf3] => !decoded.has_rep_prefix() && !decoded.has_repne_prefix(),
        [0x66, 0xf3] => op == X86Op::Integer(IntegerOp::CountBits),
        [0x66, 0xf2] => decoded.code() == Code::Crc32_r32_rm16,
        // The `transition` rule confines this to an entry's read of its thread's token.
        [0x64] => decoded.code() == Code::Mov_r64_rm64 && decoded.op1_kind() == OpKind::Memory,
        _ => is_padding && prefixes.iter().all(|byte| matches!(byte, 0x66 | 0x2e)),
    };
    let is_misplaced = opcode.first().is_some_and(|byte| is_legacy(*byte) || is_rex(*byte));
    let is_before_vex = matches!(opcode, [0xc4 | 0xc5, ..]) && opcode.len() < bytes.len();
    if allowed && !is_misplaced && !is_before_vex { Ok(()) } else { Err(Refusal::Prefix) }
}

fn register_operand(register: Register) -> Result<X86Operand, Refusal> {
    match register {
        Register::AH | Register::CH | Register::DH | Register::BH => {
            Ok(X86Operand::HighByte(register.full_register().number() as u8))
        }
        _ if register.is_gpr() => {
            let number = register.full_register().number() as u8;
            Ok(X86Operand::Register { number, size: register.size() as u8 })
        }
        _ if register.is_xmm() && register.number() < 16 => {
            Ok(X86Operand::Vector(register.number() as u8))
        }
        _ if register.is_ymm() && register.number() < 16 => {
            Ok(X86Operand::WideVector(register.number() as u8))
        }
        _ => Err(Refusal::Operand),
    }
}

fn memory_operand(decoded: &Decoded, op: X86Op) -> Result<MemoryOperand, Refusal> {
    let register = |register: Register| match register {
        Register::None | Register::RIP => Ok(None),
        _ if register.is_gpr64() => Ok(Some(register.number() as u8)),
        _ => Err(Refusal::Operand),
    };
    let size = decoded.memory_size().size();
    if !matches!((op, size), (X86Op::Nop | X86Op::Integer(IntegerOp::LoadAddress), _))
        && !matches!((op, size), (_, 1 | 2 | 4 | 8) | (X86Op::Vector(_), 16 | 32))
    {
        return Err(Refusal::Operand);
    }
    let is_locked = decoded.has_lock_prefix() || op == X86Op::Integer(IntegerOp::Exchange);
    let needs_alignment = match op {
        X86Op::Vector(VectorOp::Move { aligned }) => aligned,
        X86Op::Vector(_) => size == 16 && decoded.encoding() == EncodingKind::Legacy,
        _ => is_locked,
    };
    let displacement = decoded.memory_displacement64() as i64;
    Ok(MemoryOperand {
        base: register(decoded.memory_base())?,
        index: register(decoded.memory_index())?,
        scale: decoded.memory_index_scale().ilog2() as u8,
        displacement: displacement.try_into().map_err(|_| Refusal::Operand)?,
        size: size as u8,
        in_text: decoded.memory_base() == Register::RIP,
        thread_local: decoded.segment_prefix() == Register::FS,
        needs_alignment,
        is_locked,
        is_non_temporal: is_non_temporal_store(decoded.mnemonic()),
    })
}

fn is_non_temporal_store(mnemonic: Mnemonic) -> bool {
    use Mnemonic as M;
    matches!(mnemonic, M::Movnti | M::Movntdq | M::Movntpd | M::Movntps)
        || matches!(mnemonic, M::Vmovntdq | M::Vmovntpd | M::Vmovntps)
}

fn read_operands(decoded: &Decoded, instruction: &mut Instruction) -> Result<(), Refusal> {
    for index in 0..decoded.op_count() {
        let operand = match decoded.op_kind(index) {
            OpKind::Register => register_operand(decoded.op_register(index))?,
            OpKind::Memory => {
                instruction.memory = memory_operand(decoded, instruction.op)?;
                X86Operand::Memory
            }
            OpKind::NearBranch64 => {
                instruction.immediate = decoded.near_branch64() as i64;
                X86Operand::Immediate
            }
            _ => {
                let immediate = decoded.try_immediate(index).map_err(|_| Refusal::Operand)?;
                (instruction.immediate, instruction.has_immediate) = (immediate as i64, true);
                if let X86Op::Vector(_) = instruction.op {
                    continue;
                }
                X86Operand::Immediate
            }
        };
        *instruction.operands.get_mut(index as usize).ok_or(Refusal::Operand)? = operand;
        instruction.operand_count += 1;
        instruction.is_wide |=
            matches!(instruction.op, X86Op::Vector(_)) && instruction.size(operand) == 32;
    }
    Ok(())
}

/// Leaves out the forms of listed mnemonics that are undocumented, or that the model does not fit.
fn is_allowed_form(decoded: &Decoded, instruction: &Instruction) -> bool {
    use Mnemonic as M;
    let code = decoded.code();
    let [first, ..] = instruction.operands;
    let size = instruction.size(first);
    let is_known_encoding = matches!(decoded.encoding(), EncodingKind::Legacy | EncodingKind::VEX);
    is_known_encoding
        && match decoded.mnemonic() {
            M::Jmp => matches!(code, Code::Jmp_rel8_64 | Code::Jmp_rel32_64 | Code::Jmp_rm64),
            M::Call => matches!(code, Code::Call_rel32_64 | Code::Call_rm64),
            M::Ret => code == Code::Retnq,
            M::Leave => code == Code::Leaveq,
            M::Push | M::Pop => decoded.stack_pointer_increment().abs() == 8,
            M::Lfence | M::Mfence | M::Sfence => {
                matches!(code, Code::Lfence | Code::Mfence | Code::Sfence)
            }
            // With a bit number in a register, these reach far beyond their memory operand.
            M::Bt | M::Btc | M::Btr | M::Bts
                if first == X86Operand::Memory && !instruction.has_immediate =>
            {
                false
            }
            M::Btc | M::Btr | M::Bts => size >= 4,
            M::Prefetchw => code == Code::Prefetchw_m8,
            M::Bswap | M::Shld | M::Shrd | M::Bsf | M::Bsr => size >= 4,
            M::Movsxd => size == 8,
            M::Xadd | M::Cmpxchg => first == X86Operand::Memory,
            M::Test => !matches!(
                code,
                Code::Test_rm8_imm8_F6r1
                    | Code::Test_rm16_imm16_F7r1
                    | Code::Test_rm32_imm32_F7r1
                    | Code::Test_rm64_imm32_F7r1
            ),
            _ => true,
        }
}

/// The decoder follows Intel's manual. A flag that either vendor leaves undefined is modified and
/// not computed, so nothing may depend on it. `fuzz/tests/flags.rs` has the whole table.
fn flag_effects(decoded: &Decoded, instruction: &Instruction) -> FlagEffects {
    use Mnemonic as M;
    let status = |flags: u32| (flags & STATUS_FLAGS) as u8;
    let read = status(decoded.rflags_read());
    let only = |computed| FlagEffects {
        read,
        modified: status(STATUS_FLAGS),
        computed: status(computed),
        constant: 0,
    };
    let has_plain_count = || {
        let bits = 8 * i64::from(instruction.size(instruction.operands[0]));
        instruction.has_immediate && (1..bits).contains(&instruction.immediate)
    };
    match decoded.mnemonic() {
        // What a shift does to the flags depends on its count.
        M::Rcl | M::Rcr | M::Rol | M::Ror | M::Sar | M::Shl | M::Shr | M::Shld | M::Shrd
            if !has_plain_count() =>
        {
            only(0)
        }
        // Intel keeps ZF, and AMD does not promise to.
        M::Bt | M::Btc | M::Btr | M::Bts => only(Flag::CF),
        // Only Intel's later manuals define the other flags.
        M::Bsf | M::Bsr => only(Flag::ZF),
        _ => FlagEffects {
            read,
            modified: status(decoded.rflags_modified()),
            computed: status(decoded.rflags_written()),
            constant: status(decoded.rflags_cleared() | decoded.rflags_set()),
        },
    }
}

impl AbstractMachine<'_> {
    pub fn refuse(&mut self, refusal: Refusal) {
        self.fail(Rule::Instruction, |_| match refusal {
            Refusal::Undecodable => "these bytes are not an allowed instruction, or run past the \
                                     end of the function"
                .into(),
            Refusal::NotListed => "this instruction is not on the allow-list".into(),
            Refusal::Operand => "this form of the instruction is not on the allow-list".into(),
            Refusal::Prefix => "the instruction has a prefix that is not allowed".into(),
            Refusal::ControlPrefix => "a jump, call, return or trap may have no prefix".into(),
            Refusal::Undeclared(index) => {
                let (_, name) = CpuFeatures::NAMED[usize::from(index)];
                format!("the instruction needs {name}, which the module does not declare")
            }
        });
        // Its effect is unknown, so whatever was said of the code after it would be a guess.
        self.lost = true;
    }
}
