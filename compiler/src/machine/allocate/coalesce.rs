//! Removes the phis: a phi and an input become one variable unless both are live at once, and
//! otherwise the edge gets a copy.

use super::liveness;
use crate::machine::ssa::{Aliases, Function, Inst, Var, Variable};
use std::collections::BTreeMap;

/// The stretches of the function in which a variable is live: each one's end, by its start.
type Ranges = BTreeMap<u32, u32>;

pub(super) fn remove_phis(function: &mut Function) -> Option<()> {
    let mut pairs = Vec::new();
    for (id, block) in function.blocks.iter().enumerate() {
        // A constant is made again on the edge, at no more cost than a copy.
        let inputs = function
            .phi_inputs_from(id)
            .filter(|&(_, input)| function.vars[input as usize].recipe.is_none());
        pairs.extend(inputs.map(|(phi, input)| (block.shape.frequency, phi, input)));
    }
    pairs.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut ranges = live_ranges(function, &pairs)?;
    let mut aliases = Aliases::new(function.vars.len());
    for (_, phi, input) in pairs {
        let mut pair = [aliases.get(phi), aliases.get(input)];
        pair.sort_by_key(|&var| ranges[var as usize].len());
        let [small, large] = pair.map(|var| var as usize);
        if small != large && !overlap(&ranges[small], &ranges[large]) {
            let moved = std::mem::take(&mut ranges[small]);
            ranges[large].extend(moved);
            function.vars[large].narrow &= function.vars[small].narrow;
            aliases.set(small as Var, large as Var);
        }
    }
    for id in 0..function.blocks.len() {
        let copies =
            function.phi_inputs_from(id).map(|(phi, input)| (aliases.get(phi), aliases.get(input)));
        let copies = copies.filter(|(to, from)| to != from).collect();
        let copies = in_sequence(copies, function);
        let insts = &mut function.blocks[id].insts;
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            operand.var = aliases.get(operand.var);
        }
        let exit = insts.len() - 1;
        insts.splice(exit..exit, copies);
    }
    function.blocks.iter_mut().for_each(|block| block.phis.clear());
    Some(())
}

/// The ranges of the variables in `pairs`. An instruction reads at an even point and writes at the next.
fn live_ranges(function: &Function, pairs: &[(f32, Var, Var)]) -> Option<Vec<Ranges>> {
    let mut wanted = vec![false; function.vars.len()];
    for &(_, phi, input) in pairs {
        (wanted[phi as usize], wanted[input as usize]) = (true, true);
    }
    let mut ranges = vec![Ranges::new(); function.vars.len()];
    if pairs.is_empty() {
        return Some(ranges);
    }
    let live = liveness::live_in(function)?;
    let mut ends = vec![0; function.vars.len()];
    let mut start = 0;
    for (id, block) in function.blocks.iter().enumerate() {
        let end = start + 2 * block.insts.len() as u32 + 2;
        let mut successors: Vec<_> = block.shape.exit.successors().collect();
        successors.sort_unstable();
        successors.dedup();
        let inputs = function.phi_inputs_from(id).map(|(_, input)| input);
        successors
            .iter()
            .flat_map(|&next| &live[next])
            .copied()
            .chain(inputs)
            .for_each(|var| ends[var as usize] = end);
        let mut begin = |var: Var, at: u32, ends: &mut [u32]| {
            let end = std::mem::take(&mut ends[var as usize]).max(at + 1);
            if wanted[var as usize] {
                match ranges[var as usize].last_entry() {
                    Some(mut last) if *last.get() == at => _ = last.insert(end),
                    _ => _ = ranges[var as usize].insert(at, end),
                }
            }
        };
        for (position, inst) in block.insts.iter().enumerate().rev() {
            let point = start + 2 * position as u32 + 2;
            inst.definitions().for_each(|var| begin(var, point + 1, &mut ends));
            inst.uses().for_each(|var| ends[var as usize] = ends[var as usize].max(point + 1));
        }
        live[id]
            .iter()
            .copied()
            .chain(block.phis.iter().map(|phi| phi.var))
            .for_each(|var| begin(var, start, &mut ends));
        start = end;
    }
    Some(ranges)
}

fn overlap(few: &Ranges, many: &Ranges) -> bool {
    few.iter().any(|(&start, &end)| {
        many.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > start)
    })
}

/// Orders copies that are meant to happen at once, as `(to, from)`.
fn in_sequence(copies: Vec<(Var, Var)>, function: &mut Function) -> Vec<Inst> {
    let mut readers: BTreeMap<Var, u32> = BTreeMap::new();
    copies.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
    let mut ready: Vec<Var> =
        copies.iter().map(|&(to, _)| to).filter(|to| !readers.contains_key(to)).collect();
    let mut pending: BTreeMap<Var, Var> = copies.into_iter().collect();
    let mut sequence = Vec::new();
    let mut set_aside = None;
    while let Some((&first, _)) = pending.first_key_value() {
        let to = ready.pop().unwrap_or_else(|| {
            // Only cycles are left.
            let spare =
                function.new_var(Variable { recipe: None, ..function.vars[first as usize] });
            sequence.push(Inst::copy(spare, first));
            set_aside = Some((first, spare));
            first
        });
        let Some(from) = pending.remove(&to) else { continue };
        match set_aside {
            Some((original, spare)) if original == from => sequence.push(Inst::copy(to, spare)),
            _ => sequence.push(Inst::copy(to, from)),
        }
        let left = readers.entry(from).and_modify(|count| *count -= 1).or_default();
        if *left == 0 && pending.contains_key(&from) {
            ready.push(from);
        }
    }
    sequence
}
