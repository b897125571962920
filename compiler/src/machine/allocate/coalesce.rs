//! Removes the phis.
//!
//! A phi and an input become one variable unless both are live at once: then neither can overwrite a
//! value that the other still needs. Otherwise the edge gets a copy. The most frequent edges are tried
//! first. Afterwards a variable may have several definitions.

use super::liveness;
use crate::Obstacle;
use crate::machine::ssa::{Inst, PerVar, Replacements, SsaFunction, Var, Variable};
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The stretches of the function in which a variable is live: each one's end, by its start.
///
/// An instruction reads at an even point and writes at the next, so that a variable that dies in an
/// instruction does not overlap one that is born there.
type LiveRanges = BTreeMap<u32, u32>;

/// A phi and one of its inputs.
struct Affinity {
    phi: Var,
    input: Var,
    /// That of the edge between them.
    frequency: f32,
}

pub(super) fn remove_phis(function: &mut SsaFunction) -> Result<(), Obstacle> {
    let mut merged = merge(function)?;
    for id in function.blocks.indices() {
        let pairs =
            function.phi_inputs_from(id).map(|(phi, input)| (merged.get(phi), merged.get(input)));
        let copies = in_sequence(pairs.filter(|(to, from)| to != from).collect(), function);
        let insts = &mut function.blocks[id].insts;
        for operand in insts.iter_mut().flat_map(|inst| &mut inst.operands) {
            operand.var = merged.get(operand.var);
        }
        let exit = insts.len() - 1;
        if !copies.is_empty() {
            insts.splice(exit..exit, copies);
        }
    }
    function.blocks.iter_mut().for_each(|block| block.phis.clear());
    Ok(())
}

fn merge(function: &mut SsaFunction) -> Result<Replacements, Obstacle> {
    let mut merged = Replacements::none(function);
    let affinities = affinities(function);
    if affinities.is_empty() {
        return Ok(merged);
    }
    let mut ranges = live_ranges(function, &affinities)?;
    for Affinity { phi, input, .. } in affinities {
        let mut pair = [merged.get(phi), merged.get(input)];
        pair.sort_by_key(|&var| ranges[var].len());
        let [small, large] = pair;
        if small != large && !overlap(&ranges[small], &ranges[large]) {
            let moved = std::mem::take(&mut ranges[small]);
            ranges[large].extend(moved);
            function.vars[large].narrow &= function.vars[small].narrow;
            merged.set(small, large);
        }
    }
    Ok(merged)
}

/// The most frequent first.
fn affinities(function: &SsaFunction) -> Vec<Affinity> {
    let mut affinities = Vec::new();
    for (id, block) in function.blocks.iter_enumerated() {
        for (phi, input) in function.phi_inputs_from(id) {
            // A constant is made again on the edge, at no more cost than a copy.
            if !function.is_constant(input) {
                affinities.push(Affinity { phi, input, frequency: block.shape.frequency });
            }
        }
    }
    affinities.sort_by(|a, b| b.frequency.total_cmp(&a.frequency));
    affinities
}

/// The ranges of the variables in `affinities`, from a backward scan of each block.
fn live_ranges(
    function: &SsaFunction,
    affinities: &[Affinity],
) -> Result<PerVar<LiveRanges>, Obstacle> {
    let mut scan = RangeScan {
        wanted: function.per_var(false),
        open_ends: function.per_var(0),
        ranges: function.per_var(LiveRanges::new()),
    };
    for affinity in affinities {
        scan.wanted[affinity.phi] = true;
        scan.wanted[affinity.input] = true;
    }
    let live = liveness::live_in(function, |var| scan.wanted[var])?;
    let mut start = 0;
    for (id, block) in function.blocks.iter_enumerated() {
        let end = start + 2 * block.insts.len() as u32 + 2;
        let mut successors: SmallVec<[_; 2]> = block.shape.exit.successors().collect();
        successors.sort_unstable();
        successors.dedup();
        successors.iter().flat_map(|&next| &live[next]).for_each(|&var| scan.live_until(var, end));
        function.phi_inputs_from(id).for_each(|(_, input)| scan.live_until(input, end));
        for (index, inst) in block.insts.iter().enumerate().rev() {
            let writes_at = start + 2 * index as u32 + 3;
            inst.definitions().for_each(|var| scan.live_from(var, writes_at));
            inst.uses().for_each(|var| scan.live_until(var, writes_at));
        }
        live[id].iter().for_each(|&var| scan.live_from(var, start));
        block.phis.iter().for_each(|phi| scan.live_from(phi.var, start));
        start = end;
    }
    Ok(scan.ranges)
}

struct RangeScan {
    wanted: PerVar<bool>,
    /// The end of the range whose start is yet to be met, or 0.
    open_ends: PerVar<u32>,
    ranges: PerVar<LiveRanges>,
}

impl RangeScan {
    fn live_until(&mut self, var: Var, end: u32) {
        self.open_ends[var] = self.open_ends[var].max(end);
    }

    fn live_from(&mut self, var: Var, start: u32) {
        // A value that nothing reads still overwrites its register.
        let end = std::mem::take(&mut self.open_ends[var]).max(start + 1);
        if self.wanted[var] {
            match self.ranges[var].last_entry() {
                Some(mut before) if *before.get() == start => *before.get_mut() = end,
                _ => _ = self.ranges[var].insert(start, end),
            }
        }
    }
}

fn overlap(few: &LiveRanges, many: &LiveRanges) -> bool {
    few.iter().any(|(&start, &end)| {
        many.range(..end).next_back().is_some_and(|(_, &other_end)| other_end > start)
    })
}

/// Orders copies that are meant to happen at once, as `(to, from)`.
///
/// A copy is ready when no other still reads its destination. If none is, only cycles are left, and
/// setting one value aside opens its cycle.
fn in_sequence(copies: Vec<(Var, Var)>, function: &mut SsaFunction) -> Vec<Inst> {
    let mut readers: BTreeMap<Var, u32> = BTreeMap::new();
    copies.iter().for_each(|&(_, from)| *readers.entry(from).or_default() += 1);
    let mut ready: Vec<Var> =
        copies.iter().map(|&(to, _)| to).filter(|to| !readers.contains_key(to)).collect();
    let mut pending: BTreeMap<Var, Var> = copies.into_iter().collect();
    let mut sequence = Vec::new();
    let mut set_aside = None;
    while let Some((&first, _)) = pending.first_key_value() {
        let to = ready.pop().unwrap_or_else(|| {
            let spare = function.vars.push(Variable { recipe: None, ..function.vars[first] });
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
