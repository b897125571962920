//! What a step reads and writes.

use crate::machine::x86;
use crate::x86::parts::{Gpr, Parts};
use crate::x86::step::{Step, StepKind};
use iced_x86::{
    Code, Instruction, InstructionInfoFactory, InstructionInfoOptions, Mnemonic, OpAccess, OpKind,
    Register, RflagsBits as Flag,
};

impl Step {
    /// Sets all that follows from its kind and its instruction.
    pub fn find_effects(&mut self, factory: &mut InstructionInfoFactory) {
        (self.reads, self.writes, self.spoils) = (Parts::NONE, Parts::NONE, Parts::NONE);
        self.has_effect = self.is_call();
        match self.kind {
            StepKind::Call(_) => {}
            StepKind::CallIndirect => self.reads = Parts::register(Gpr::TEMPORARY),
            StepKind::SetJump => {
                self.reads = Parts::register(Gpr::RDI);
                self.writes = Parts::CALLER_SAVED;
            }
            StepKind::Catch(_) => self.writes = Parts::CALLER_SAVED,
            StepKind::Identify => {
                self.reads = Parts::of_registers(&[Gpr::RAX, Gpr::RCX]);
                self.writes = Parts::of_registers(&[Gpr::RAX, Gpr::RBX, Gpr::RCX, Gpr::RDX]);
                self.spoils = Parts::FLAGS;
            }
            StepKind::Plain | StepKind::FunctionPointer(_) | StepKind::Save(_) => {
                self.find_register_effects(factory);
                self.find_flag_effects();
            }
        }
        if let StepKind::Save(register) = self.kind {
            self.writes |= Parts::save_of(register);
            self.has_effect = false;
        }
    }

    fn find_register_effects(&mut self, factory: &mut InstructionInfoFactory) {
        let mut instruction = self.instruction;
        if self.frame_base.is_some() {
            instruction.set_memory_base(Register::RSP);
        }
        let info = factory.info_options(&instruction, InstructionInfoOptions::NO_MEMORY_USAGE);
        for used in info.used_registers() {
            let (register, access) = (used.register(), used.access());
            let is_scan_result = is_bit_scan(&instruction) && access == OpAccess::CondWrite;
            let reads = !matches!(access, OpAccess::Write) && !is_scan_result;
            let writes = !matches!(access, OpAccess::Read | OpAccess::CondRead);
            let (named, merges) = match self.gpr(register) {
                Some(gpr) if register.size() == 1 && !x86::is_high_byte(register) => {
                    (Parts::low_byte(gpr), false)
                }
                Some(gpr) => (Parts::register(gpr), register.size() < 4),
                None if register.is_xmm() => (Parts::low_half(register.number() as u8), false),
                None if register.is_vector_register() && register.number() < 16 => {
                    let number = register.number() as u8;
                    (Parts::low_half(number) | Parts::upper_half(number), false)
                }
                None => continue,
            };
            if reads || merges {
                self.reads |= named;
            }
            if writes {
                self.writes |= named;
            }
        }
        if instruction.mnemonic() == Mnemonic::Vzeroupper {
            (self.reads, self.writes) = (Parts::NONE, Parts::UPPER_HALVES);
        }
        // Fetching an upper half for nothing would also make SSE code after it slow on some CPUs.
        if x86::ignores_its_inputs(&instruction) && instruction.op0_register().size() >= 4 {
            self.reads = Parts::NONE;
        }
        // The decoder leaves these out, though what they address is read.
        for address in [instruction.memory_base(), instruction.memory_index()] {
            self.reads |= self.gpr(address).map_or(Parts::NONE, Parts::register);
        }
        let stores = (0..instruction.op_count()).any(|operand| {
            instruction.op_kind(operand) == OpKind::Memory
                && !matches!(
                    info.op_access(operand),
                    OpAccess::Read | OpAccess::CondRead | OpAccess::NoMemAccess
                )
        });
        // `vzeroupper` is for the speed of what follows.
        let is_kept = matches!(
            instruction.mnemonic(),
            Mnemonic::Div | Mnemonic::Idiv | Mnemonic::Vzeroupper | Mnemonic::Vzeroall
        );
        self.has_effect = stores || is_kept || is_prefetch(&instruction);
    }

    /// These must agree with the verifier, which believes only what Intel and AMD both promise.
    fn find_flag_effects(&mut self) {
        use Mnemonic as M;
        let instruction = &self.instruction;
        let (computed, modified) = match instruction.mnemonic() {
            _ if self.hides_flags || has_uncertain_count(instruction) => (0, u32::MAX),
            M::Bt | M::Btc | M::Btr | M::Bts => (Flag::CF, u32::MAX),
            M::Bsf | M::Bsr => (Flag::ZF, u32::MAX),
            _ => (
                instruction.rflags_modified() & !instruction.rflags_undefined(),
                instruction.rflags_modified(),
            ),
        };
        self.reads |= Parts::flags(instruction.rflags_read());
        self.writes |= Parts::flags(computed);
        self.spoils = Parts::flags(modified & !computed);
    }

    /// Whether it must run, given what is live after it.
    pub fn is_needed(&self, live: Parts) -> bool {
        let may_set_flags = live.meets(Parts::FLAGS) && has_uncertain_count(&self.instruction);
        self.has_effect || self.writes.meets(live) || may_set_flags
    }
}

pub(in crate::x86) fn is_bit_scan(instruction: &Instruction) -> bool {
    matches!(instruction.mnemonic(), Mnemonic::Bsf | Mnemonic::Bsr)
}

pub(in crate::x86) fn is_prefetch(instruction: &Instruction) -> bool {
    use Code as C;
    matches!(
        instruction.code(),
        C::Prefetchnta_m8
            | C::Prefetcht0_m8
            | C::Prefetcht1_m8
            | C::Prefetcht2_m8
            | C::Prefetchw_m8
    )
}

/// Whether it is a shift whose effect on the flags depends on a count that may be 0 or too large.
pub(in crate::x86) fn has_uncertain_count(instruction: &Instruction) -> bool {
    use Mnemonic as M;
    let is_shift = matches!(
        instruction.mnemonic(),
        M::Rcl | M::Rcr | M::Rol | M::Ror | M::Sar | M::Shl | M::Shr | M::Shld | M::Shrd
    );
    is_shift && {
        let bits = 8 * x86::operand_size(instruction, 0) as u64;
        !instruction
            .try_immediate(instruction.op_count() - 1)
            .is_ok_and(|count| (1..bits).contains(&count))
    }
}
