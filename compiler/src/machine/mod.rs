//! Rewrites Cranelift's machine code.
//!
//! `lift` decodes it into a graph without prologue or epilogues, `passes` improve that, and `lower`
//! adds the frame and the ABI's sequences and gives the result to the `assembler`.

mod allocate;
mod assembler;
mod flow;
mod frame;
mod graph;
mod legalise;
mod lift;
mod lower;
mod passes;
mod ssa;
mod x86;

pub(crate) use assembler::{Assembled, Target};
pub(crate) use frame::FrameLayout;
pub(crate) use lift::lift;
pub(crate) use lower::lower;
pub(crate) use passes::optimise;

use iced_x86::{ConditionCode, Instruction, Register};
use wzc_abi::convention::{self, Convention, Place};
use wzc_abi::helper::Helper;
use wzc_abi::trap::Trap;
use wzc_abi::types::ValType;

/// Cranelift cannot address from its pinned register without first copying it. So the IR addresses
/// `r15 + n` with the displacement `R15_BIAS + n`, which no other access has, and a dummy base.
pub(crate) const R15_BIAS: i32 = 0x4000_0000;

/// Likewise, the IR addresses the local at `rsp + n` with the displacement `FRAME_BIAS + n`.
pub(crate) const FRAME_BIAS: i32 = 0x7000_0000;

/// Until the frame is laid out, `[rsp + ARGUMENT_BIAS + n]` is byte `n` of an entry's stack arguments.
const ARGUMENT_BIAS: i32 = 0x1000_0000;

/// What an instruction of the IR is for, which its machine code does not show.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Site {
    Call(Call),
    JumpTable { entries: u32 },
}

/// The sites of a function, by source location.
pub(crate) type Sites = std::collections::BTreeMap<u32, Site>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub callee: Callee,
    pub registers: Registers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Callee {
    Function(u32),
    Import(u32),
    Helper(Helper),
    /// The entry of a table whose index is in rax, zero-extended.
    Table {
        table: u32,
        type_id: u32,
    },
}

impl Callee {
    pub fn convention(self) -> Convention {
        match self {
            Self::Function(_) | Self::Table { .. } => Convention::Guest,
            Self::Import(_) | Self::Helper(_) => Convention::Host,
        }
    }
}

/// The registers of a signature, as sets: bits 0 to 15 are general registers, 16 to 31 vector ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Registers {
    pub arguments: u32,
    pub results: u32,
    /// The arguments of which only the low 32 bits matter.
    pub narrow_arguments: u32,
    pub narrow_results: u32,
}

impl Registers {
    pub fn of(convention: Convention, params: &[ValType], results: &[ValType]) -> Self {
        let bit = |place| match place {
            Place::Integer(number) => 1 << number,
            Place::Vector(number) => 1 << (16 + number),
            Place::Scratch(_) | Place::Stack(_) => 0u32,
        };
        let places = || convention::parameters(convention, params);
        let narrow = places().zip(params).filter(|(_, ty)| ty.size() == 4);
        let instance = u32::from(convention == Convention::Host) << Register::RDI.number();
        Self {
            arguments: instance + places().map(bit).sum::<u32>(),
            results: convention::results(results).map(bit).sum(),
            narrow_arguments: narrow.map(|(place, _)| bit(place)).sum(),
            narrow_results: convention::results(results)
                .zip(results)
                .filter(|(_, ty)| ty.size() == 4)
                .map(|(place, _)| bit(place))
                .sum(),
        }
    }
}

/// A function's body. It starts at block 0, and the blocks are in the order of the output.
///
/// A memory operand is based on r15, on rsp (the spill slots, or see [`ARGUMENT_BIAS`]), or on rip
/// (with an offset into `constants`).
pub(crate) struct Function {
    blocks: Vec<Block>,
    registers: Registers,
    /// The size of the spill slots, which start at rsp.
    spill_size: u32,
    constants: Vec<u8>,
}

type BlockId = usize;

#[derive(Clone, Debug)]
struct Block {
    ops: Vec<Op>,
    exit: Exit,
    /// Its place in the order of the input.
    origin: u32,
    /// Whether it runs only on the way to a trap, after an exception, or against a hint.
    cold: bool,
    /// How often it is expected to run for each call of the function.
    frequency: f32,
    /// The probability that its branch is taken.
    likelihood: f32,
    /// Whether it is worth padding before it.
    aligned: bool,
    framing: Framing,
}

/// Whether a block runs inside the function's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Framing {
    None,
    /// It starts with the prologue.
    Opens,
    Has,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Op {
    Plain(Instruction),
    /// A division, and what its fault means.
    Divide(Instruction, Trap),
    Call(Call),
}

#[derive(Clone, Debug, PartialEq)]
enum Exit {
    Jump(BlockId),
    Branch {
        condition: ConditionCode,
        taken: BlockId,
        other: BlockId,
    },
    /// A jump to the target at an index, or to the last if there is none. The first temporary is
    /// not the index's register.
    Table {
        index: Register,
        temporaries: [Register; 2],
        targets: Vec<BlockId>,
    },
    /// A call that catches exceptions.
    Invoke {
        call: Call,
        next: BlockId,
        pad: BlockId,
    },
    TailCall(Call),
    Return,
    Trap(Trap),
}

impl Function {
    /// Every call, and whether it is a tail call.
    pub fn calls(&self) -> impl Iterator<Item = (Call, bool)> {
        self.blocks.iter().flat_map(|block| {
            let within = block.ops.iter().filter_map(|op| match op {
                Op::Call(call) => Some((*call, false)),
                _ => None,
            });
            within.chain(match block.exit {
                Exit::Invoke { call, .. } => Some((call, false)),
                Exit::TailCall(call) => Some((call, true)),
                _ => None,
            })
        })
    }

    fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.ops).filter_map(Op::instruction)
    }
}

impl Op {
    fn instruction(&self) -> Option<&Instruction> {
        match self {
            Self::Plain(instruction) | Self::Divide(instruction, _) => Some(instruction),
            Self::Call(_) => None,
        }
    }
}
