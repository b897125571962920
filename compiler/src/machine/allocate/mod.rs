//! Register allocation by estimated frequency.
//!
//! Cranelift's allocator knows loop depth but not branch probabilities, cannot use rbp, and spills
//! constants. This one walks the blocks in order and, when it runs out of registers, gives up the
//! one whose next use is expected last. Where paths meet, the likelier ones decide what is in
//! which register, so the moves land on the unlikely ones.
//!
//! `coalesce` removes the phis, `outlook` finds the next uses, `walk` with `joins` and `instruction`
//! chooses the registers, and `emit` chooses the spill slots and writes the instructions.

mod coalesce;
mod emit;
mod instruction;
mod joins;
mod liveness;
mod outlook;
mod walk;

use super::flow::Loops;
use super::ssa::{self, Reg, Var};
use super::{Function, Op};
use walk::Walk;

/// What a loop's back edges prefer is known only from the walk before.
const WALKS_WITH_LOOPS: usize = 3;

/// An operation of the output, before the spill slots are chosen.
#[derive(Clone, Copy)]
enum Out {
    Op(Op),
    /// An instruction whose memory operand is this variable's slot.
    OnSlot(iced_x86::Instruction, Var),
    Move {
        var: Var,
        to: Reg,
        from: Reg,
    },
    /// From the variable's slot, or by its recipe.
    Load(Var, Reg),
    /// A store that the variable needs unless every definition stores it.
    Store(Var, Reg),
    /// Where the variable would be stored in that case.
    Defined(Var, Reg),
    /// Parks a register in a spare slot to break a cycle of moves, or takes it back.
    Park(Reg),
    Unpark(Reg),
}

/// Replaces the blocks of `output`, unless the function is too large.
pub(super) fn allocate(
    mut function: ssa::Function,
    output: &mut Function,
    has_avx: bool,
) -> Option<()> {
    coalesce::remove_phis(&mut function)?;
    let predecessors: Vec<_> =
        function.blocks.iter().map(|block| block.predecessors.clone()).collect();
    let loops = Loops::find(&predecessors)?;
    let live = liveness::live_in(&function)?;
    let outlook = outlook::Outlook::of(&function, &live, &loops);
    let walks = if loops.innermost.iter().any(Option::is_some) { WALKS_WITH_LOOPS } else { 1 };
    let mut walk = Walk::new(&function, &outlook, &loops);
    let results = (0..walks).map(|_| emit::Allocation::new(&function, walk.run()));
    let best = results.min_by(|a, b| a.cost.total_cmp(&b.cost))?;
    best.write(&function, &live, output, has_avx);
    output.constants = function.constants;
    Some(())
}
