//! Which variables are live where.

use crate::machine::BlockId;
use crate::machine::ssa::{Function, Var};

/// The most live variables, summed over the blocks, for each instruction of the function.
const MAX_LIVE_PER_INSTRUCTION: usize = 100;

/// The variables that are live at each block's start, in ascending order, without its own phis.
/// `None` if there are too many.
pub(super) fn live_in(function: &Function) -> Option<Vec<Vec<Var>>> {
    // For each variable, the blocks that define it, and those that need it from their predecessors.
    let mut events: Vec<(Var, bool, u32)> = Vec::new();
    let mut defined_in = vec![BlockId::MAX; function.vars.len()];
    let mut budget = 10_000;
    for (id, block) in function.blocks.iter().enumerate() {
        budget += MAX_LIVE_PER_INSTRUCTION * block.insts.len();
        let mut note = |var: Var, is_use: bool| {
            if defined_in[var as usize] != id {
                events.push((var, is_use, id as u32));
            }
            if !is_use {
                defined_in[var as usize] = id;
            }
        };
        block.phis.iter().for_each(|phi| note(phi.var, false));
        for inst in &block.insts {
            inst.uses().for_each(|var| note(var, true));
            inst.definitions().for_each(|var| note(var, false));
        }
        function.phi_inputs_from(id).for_each(|(_, input)| note(input, true));
    }
    events.sort_unstable();

    let mut live = vec![Vec::new(); function.blocks.len()];
    let mut defines = vec![Var::MAX; function.blocks.len()];
    let mut pending = Vec::new();
    for (var, is_use, block) in events {
        if is_use {
            pending.push(block as BlockId);
        } else {
            defines[block as usize] = var;
        }
        while let Some(block) = pending.pop() {
            if live[block].last() != Some(&var) {
                budget = budget.checked_sub(1)?;
                live[block].push(var);
                pending.extend(
                    function.blocks[block]
                        .predecessors
                        .iter()
                        .filter(|&&from| defines[from] != var),
                );
            }
        }
    }
    Some(live)
}

impl Function {
    /// Each phi that a block's jump sets, with its input.
    pub(super) fn phi_inputs_from(&self, id: BlockId) -> impl Iterator<Item = (Var, Var)> {
        let next = self.blocks[id].shape.exit.successors().next().map(|next| &self.blocks[next]);
        next.into_iter().flat_map(move |next| {
            let edge = next.predecessors.partition_point(|&from| from < id);
            next.phis.iter().map(move |phi| (phi.var, phi.inputs[edge]))
        })
    }
}
