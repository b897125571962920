//! Which variables are live where.
//!
//! One variable at a time: from each block that reads it before any write, it is marked backward
//! along the edges, up to the blocks that write it. So the time is that of writing the answer down.

use crate::Obstacle;
use crate::machine::ssa::{SsaFunction, Var};
use crate::machine::{BlockId, PerBlock};
use smallvec::SmallVec;

/// The most live variables, summed over the blocks, for each instruction of the function.
const MAX_LIVE_PER_INSTRUCTION: usize = 100;

/// What any function may have beyond that.
const ALLOWANCE: usize = 10_000;

/// The variables that are live at each block's start, in ascending order, without its own phis.
pub(super) type LiveIn = PerBlock<SmallVec<[Var; 14]>>;

#[derive(Clone, Copy)]
struct Occurrence {
    var: Var,
    is_read: bool,
    block: BlockId,
}

/// Only the `wanted` variables are listed.
pub(super) fn live_in(
    function: &SsaFunction,
    wanted: impl Fn(Var) -> bool,
) -> Result<LiveIn, Obstacle> {
    let mut budget = ALLOWANCE + MAX_LIVE_PER_INSTRUCTION * function.insts().count();
    let mut live: LiveIn = function.per_block(SmallVec::new());
    // The last variable so far that each block writes.
    let mut writes = function.per_block(None);
    let mut pending = Vec::new();
    for Occurrence { var, is_read, block } in occurrences(function, wanted) {
        if is_read {
            pending.push(block);
        } else {
            writes[block] = Some(var);
        }
        while let Some(block) = pending.pop() {
            if live[block].last() != Some(&var) {
                budget = budget.checked_sub(1).ok_or(Obstacle::ManyLiveValues)?;
                live[block].push(var);
                let predecessors = function.blocks[block].predecessors.iter();
                pending.extend(predecessors.filter(|&&from| writes[from] != Some(var)));
            }
        }
    }
    Ok(live)
}

/// By variable, with its writes first, and without those that follow a write in the same block.
fn occurrences(function: &SsaFunction, wanted: impl Fn(Var) -> bool) -> Vec<Occurrence> {
    let mut found = Vec::with_capacity(2 * function.vars.len());
    let mut is_read_on_entry = function.per_var(false);
    let mut last_written_in = function.per_var(None);
    for (id, block) in function.blocks.iter_enumerated() {
        let mut note = |var: Var, is_read: bool| {
            if wanted(var) && last_written_in[var] != Some(id) {
                found.push(Occurrence { var, is_read, block: id });
                is_read_on_entry[var] |= is_read;
            }
            if !is_read {
                last_written_in[var] = Some(id);
            }
        };
        block.phis.iter().for_each(|phi| note(phi.var, false));
        for inst in &block.insts {
            inst.uses().for_each(|var| note(var, true));
            inst.definitions().for_each(|var| note(var, false));
        }
        function.phi_inputs_from(id).for_each(|(_, input)| note(input, true));
    }
    found.retain(|occurrence| is_read_on_entry[occurrence.var]);
    // A counting sort, as the keys are small and dense.
    let key = |it: &Occurrence| 2 * it.var.index() + usize::from(it.is_read);
    let mut places = vec![0u32; 2 * function.vars.len() + 1];
    found.iter().for_each(|it| places[key(it) + 1] += 1);
    (1..places.len()).for_each(|key| places[key] += places[key - 1]);
    let mut sorted = found.clone();
    for occurrence in found {
        let place = &mut places[key(&occurrence)];
        sorted[*place as usize] = occurrence;
        *place += 1;
    }
    sorted
}
