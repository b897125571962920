//! The form in which a front end hands a function over.

use super::registers::{Reg, RegSet};
use crate::GuestPlace;
use iced_x86::{ConditionCode, Instruction, Register};
use index_vec::IndexVec;
use wzc_abi::convention::{self, Convention, Place};
use wzc_abi::helper::Helper;
use wzc_abi::trap::Trap;
use wzc_abi::types::ValType;

/// Until the frame is laid out, `[rsp + ARGUMENT_BIAS + n]` is byte `n` of an entry's stack arguments.
pub(crate) const ARGUMENT_BIAS: i32 = 0x1000_0000;

index_vec::define_index_type! {
    /// A block's number in its function.
    pub(crate) struct BlockId = u32;
    DISPLAY_FORMAT = "block{}";
}

impl BlockId {
    /// Where a function starts. Nothing jumps to it.
    pub const FIRST: Self = Self::from_raw_unchecked(0);
}

pub(crate) type PerBlock<T> = IndexVec<BlockId, T>;

/// A function's body, with its blocks in the order of the output.
///
/// - It may use any register but rsp and r15. Those that it must preserve are saved for it.
/// - A memory operand is based on r15, on rsp (the spill slots, or see [`ARGUMENT_BIAS`]), or on rip
///   (with an offset into `constants`).
#[derive(Clone, Default)]
pub(crate) struct MachineFunction {
    pub blocks: PerBlock<Block>,
    pub passed_in: PassedIn,
    /// The size of the spill slots, which start at rsp.
    pub spill_size: u32,
    pub constants: Vec<u8>,
    /// Whether it relies on registers as hand-written code may. Then a write to 8 or 16 bits keeps the
    /// rest of its register, and vector registers, which may be 256 bits wide, are not allocated again.
    pub is_native: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub ops: Vec<Op>,
    pub exit: Exit,
    pub exit_place: GuestPlace,
    /// Its place in the order of the input.
    pub origin: u32,
    /// Whether it runs only on the way to a trap, after an exception, or against a hint.
    pub cold: bool,
    /// How often it is expected to run for each call of the function.
    pub frequency: f32,
    /// The probability that its branch is taken.
    pub likelihood: f32,
    /// Whether it is worth padding before it.
    pub aligned: bool,
    pub framing: Framing,
}

/// Whether a block runs inside the function's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Framing {
    None,
    /// It starts with the prologue.
    Opens,
    Has,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Op {
    Plain(Instruction),
    /// A division, and what its fault means.
    Divide(Instruction, Trap),
    Call(Call),
}

/// How a block ends. A front end may name blocks in its own way until it has numbered them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Exit<To = BlockId> {
    Jump(To),
    Branch {
        condition: ConditionCode,
        taken: To,
        other: To,
    },
    /// A jump to the target at an index, or to the last if there is none. In native code such an index
    /// may go to any target. The first temporary is not the index's register.
    Table {
        index: Register,
        temporaries: [Register; 2],
        targets: Vec<To>,
    },
    /// A call that catches exceptions.
    Invoke {
        call: Call,
        next: To,
        pad: To,
    },
    TailCall(Call),
    Return,
    Trap(Trap),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Call {
    pub callee: Callee,
    pub passed_in: PassedIn,
    /// For an [`Op`]. An exit has its block's.
    place: GuestPlace,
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
    /// Calls nothing, but gives the type id of such an entry.
    TypeOfEntry {
        table: u32,
    },
}

impl Call {
    pub fn new(callee: Callee, passed_in: PassedIn) -> Self {
        Self { callee, passed_in, place: GuestPlace::default() }
    }

    pub fn type_of_entry(table: u32) -> Self {
        let passed_in = PassedIn::of(Convention::Guest, &[], &[ValType::I32]);
        Self::new(Callee::TypeOfEntry { table }, passed_in)
    }
}

impl Callee {
    pub fn convention(self) -> Convention {
        match self {
            Self::Function(_) | Self::Table { .. } | Self::TypeOfEntry { .. } => Convention::Guest,
            Self::Import(_) | Self::Helper(_) => Convention::Host,
        }
    }
}

/// The registers that carry a signature's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct PassedIn {
    pub arguments: RegSet,
    pub results: RegSet,
    /// Those of which only the low 32 bits matter.
    pub narrow_arguments: RegSet,
    pub narrow_results: RegSet,
}

impl PassedIn {
    pub fn of(convention: Convention, params: &[ValType], results: &[ValType]) -> Self {
        let (mut arguments, narrow_arguments) =
            registers(convention::parameters(convention, params).zip(params));
        let (results, narrow_results) = registers(convention::results(results).zip(results));
        if convention == Convention::Host {
            // The instance.
            arguments.insert(Reg::RDI);
        }
        Self { arguments, results, narrow_arguments, narrow_results }
    }
}

/// The registers of all the values, and of the narrow ones.
fn registers<'a>(values: impl Iterator<Item = (Place, &'a ValType)>) -> (RegSet, RegSet) {
    let (mut all, mut narrow) = (RegSet::EMPTY, RegSet::EMPTY);
    for (place, ty) in values {
        let register = match place {
            Place::Integer(number) => Reg::general(number),
            Place::Vector(number) => Reg::vector(number),
            Place::Scratch(_) | Place::Stack(_) => continue,
        };
        all.insert(register);
        narrow.set(register, ty.size() == 4);
    }
    (all, narrow)
}

impl MachineFunction {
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

    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.iter().flat_map(|block| &block.ops).filter_map(Op::instruction)
    }
}

impl Op {
    /// An instruction keeps it in place of its own address, so that it goes wherever that is copied.
    pub fn at(mut self, place: GuestPlace) -> Self {
        match &mut self {
            Self::Plain(instruction) | Self::Divide(instruction, _) => {
                instruction.set_next_ip(u64::from(place.inlining) << 32 | u64::from(place.address));
            }
            Self::Call(call) => call.place = place,
        }
        self
    }

    pub fn place(&self) -> GuestPlace {
        match self {
            Self::Plain(instruction) | Self::Divide(instruction, _) => GuestPlace {
                address: instruction.next_ip() as u32,
                inlining: (instruction.next_ip() >> 32) as u32,
            },
            Self::Call(call) => call.place,
        }
    }

    pub fn instruction(&self) -> Option<&Instruction> {
        match self {
            Self::Plain(instruction) | Self::Divide(instruction, _) => Some(instruction),
            Self::Call(_) => None,
        }
    }
}
