//! Functions as x86-64 instructions, whatever front end they came from.
//!
//! A front end builds a [`MachineFunction`]: a graph of blocks with no prologue or epilogues.
//! [`optimise`] may improve it, and [`lower`] adds the frame and the ABI's sequences and encodes it.

mod allocate;
mod assembler;
mod flow;
mod frame;
mod graph;
mod ir;
mod lists;
mod lower;
mod passes;
mod print;
pub(crate) mod registers;
mod ssa;
pub(crate) mod x86;

pub(crate) use assembler::{Assembled, Referent};
pub(crate) use frame::FrameLayout;
pub(crate) use ir::{
    ARGUMENT_BIAS, Block, BlockId, Call, Callee, Exit, MachineFunction, Op, PassedIn, PerBlock,
};
pub(crate) use lower::lower;
pub(crate) use passes::optimise;
pub(crate) use print::assembly;
