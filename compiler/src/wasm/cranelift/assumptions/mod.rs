//! All that we assume of Cranelift's machine code, beyond its documented meaning.
//!
//! `tests` has a test of each, with the name that is given here. A broken assumption cannot make unsafe
//! code, as the verifier would reject it, but it could make wrong code.
//!
//! | Test | Assumption |
//! | --- | --- |
//! | `prologue` | A function starts by making a frame, and saves registers at its top: [`handles_frame`], [`saves_register`]. |
//! | `epilogue` | Nothing else touches those saves but the restores before a return. |
//! | `spills` | A spill slot has a multiple of 8 as its offset, and is only moved to and from whole. |
//! | `stack_arguments` | They are read through rbp: [`FIRST_STACK_ARGUMENT`]. |
//! | `pinned_register` | r15 is only ever read, and only as an operand. |
//! | `addresses` | An access has one register and our displacement: [`R15_BIAS`], [`FRAME_BIAS`]. |
//! | `jump_table` | It is `lea table; movsxd offset, [table + 4 * index]; add; jmp`, and offsets are from the table. |
//! | `cold_mark` | `debugtrap` is an `int3`, and nothing else is: [`COLD_MARK`]. |
//! | `sites` | A call and a jump table keep their source locations: [`Sites`]. |
//! | `prefetch` | An unused load of a byte that may trap stays, as one `movzx` with its source location. |
//! | `flags` | The flags that an instruction reads were all set by the last one that changed any. |
//! | `bit_test` | `bt` may have a memory operand, which `legalise` removes. |

#[cfg(test)]
mod tests;

use crate::machine::Call;
use crate::machine::x86::{self, CALLEE_SAVED};
use iced_x86::{Code, Instruction, Mnemonic, Register};
use std::collections::BTreeMap;

/// Cranelift cannot address from its pinned register without first copying it. So the IR addresses
/// `r15 + n` with the displacement `R15_BIAS + n`, which no other access has, and a dummy base.
pub(super) const R15_BIAS: i32 = 0x4000_0000;

/// Likewise, the IR addresses the local at `rsp + n` with the displacement `FRAME_BIAS + n`.
pub(super) const FRAME_BIAS: i32 = 0x7000_0000;

/// From rbp. The saved rbp and the return address lie before it.
pub(super) const FIRST_STACK_ARGUMENT: i32 = 16;

/// What `debugtrap` becomes, by which the IR marks a block as cold.
pub(super) const COLD_MARK: Mnemonic = Mnemonic::Int3;

/// What an instruction of the IR is for, which its machine code does not show.
#[derive(Clone, Copy, Debug)]
pub(super) enum Purpose {
    Call(Call),
    JumpTable {
        entries: u32,
    },
    /// The IR has no prefetch, so this is a load of a byte that nothing uses.
    Prefetch,
}

/// The instructions that have a purpose, by source location.
pub(super) type Sites = BTreeMap<u32, Purpose>;

/// Cranelift names rsp and rbp as operands only to make and remove its frame.
pub(super) fn handles_frame(instruction: &Instruction) -> bool {
    x86::register_operands(instruction)
        .any(|register| matches!(register, Register::RSP | Register::RBP))
}

/// For an instruction that only those which handle the frame, and other saves, come before.
pub(super) fn saves_register(instruction: &Instruction) -> bool {
    instruction.code() == Code::Mov_rm64_r64
        && instruction.memory_base() == Register::RSP
        && x86::displacement(instruction) < FRAME_BIAS
        && CALLEE_SAVED.contains(&instruction.op1_register())
}

/// `saves` is the offset of the lowest save.
pub(super) fn restores_register(instruction: &Instruction, saves: u32) -> bool {
    instruction.memory_base() == Register::RSP
        && (saves as i32..FRAME_BIAS).contains(&x86::displacement(instruction))
}
