//! What lies ahead of each variable: how soon it is used, past how many calls, and in which register.
//!
//! Backward sweeps carry these through the blocks, and weigh them by probability where a block has
//! several successors. They only guide the walk's choices, but for one thing that is exact: a variable
//! has a finite next use just where it is live.

use super::liveness::LiveIn;
use crate::machine::flow::Loops;
use crate::machine::lists::Lists;
use crate::machine::registers::Reg;
use crate::machine::ssa::{Inst, InstKind, PerVar, Position, SsaBlock, SsaFunction, Var};
use crate::machine::{BlockId, Exit, PerBlock};
use std::collections::BTreeSet;

/// A use that is this many instructions further away counts for 1/e as much. So one that happens
/// half of the time is as good as a certain one about 70 instructions later.
const HORIZON: f32 = 100.0;

/// How many instructions a call counts for.
const CALL_LENGTH: f32 = 10.0;

/// Each sweep carries uses across one more back edge.
const SWEEPS: usize = 4;

/// The future of a variable at some point.
#[derive(Clone, Copy)]
pub(super) struct Future {
    /// When it is next used, in instructions from the start of the block. Infinite if it is dead.
    pub next_use: f32,
    /// The probability that it has to survive a call.
    pub crosses_call: f32,
    pub wish: Wish,
}

/// Which register would save a move later.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wish {
    None,
    Register(Reg),
    /// Whichever this variable has where paths meet.
    HomeOf(Var),
}

impl Future {
    pub const DEAD: Self = Self { next_use: f32::INFINITY, crosses_call: 0.0, wish: Wish::None };

    pub fn is_live(&self) -> bool {
        self.next_use.is_finite()
    }
}

/// The live variables at each block's start, in ascending order.
type AtStarts = Lists<(Var, Future)>;

pub(super) struct Forecast {
    pub at_start: AtStarts,
    /// For each block, the future of each operand's variable after its instruction, in order.
    pub after: Lists<Future>,
    /// Each loop's header, with each variable that is live there and used in the loop.
    pub used_in_loop: BTreeSet<(BlockId, Var)>,
}

/// How many instructions one counts for.
pub(super) fn length(inst: &Inst, exit: &Exit) -> f32 {
    if inst.is_call(exit) { CALL_LENGTH } else { 1.0 }
}

impl Forecast {
    pub fn of(function: &SsaFunction, live: &LiveIn, loops: &Loops) -> Self {
        let far = Future { next_use: 20.0 * HORIZON, ..Future::DEAD };
        let blocks = function.blocks.len();
        let mut at_start = Lists::with_capacity(blocks, live.iter().map(|vars| vars.len()).sum());
        let mut after = Lists::with_capacity(blocks, 3 * function.vars.len());
        let mut lengths = PerBlock::with_capacity(blocks);
        for (SsaBlock { insts, shape, .. }, live) in function.blocks.iter().zip(live) {
            at_start.push(live.iter().map(|&var| (var, far)));
            let operands = insts.iter().map(|inst| inst.operands.len()).sum();
            after.push(std::iter::repeat_n(Future::DEAD, operands));
            lengths.push(insts.iter().map(|inst| length(inst, &shape.exit)).sum());
        }
        let mut sweep = Sweep {
            futures: function.per_var((Future::DEAD, 0)),
            sums: function.per_var(0.0),
            calls: 0,
        };
        let edges: PerBlock<_> = function.blocks.iter().map(|block| block.shape.edges()).collect();
        let last_in_loop = loops.innermost.rposition(Option::is_some);
        for round in 0..SWEEPS {
            let is_needed = |id: BlockId| match round {
                0 => true,
                // What follows the last loop is settled by the first sweep.
                _ if round == SWEEPS - 1 => Some(id) <= last_in_loop,
                _ => loops.innermost[id].is_some(),
            };
            for id in function.blocks.indices().rev().filter(|&id| is_needed(id)) {
                sweep.join_successors(&edges[id], lengths[id], &at_start);
                sweep.block(&function.blocks[id], lengths[id], &mut after[id]);
                for (var, future) in &mut at_start[id] {
                    *future = sweep.take(*var);
                }
            }
        }
        Self { at_start, after, used_in_loop: used_in_loop(function, live, loops) }
    }
}

fn used_in_loop(function: &SsaFunction, live: &LiveIn, loops: &Loops) -> BTreeSet<(BlockId, Var)> {
    let is_live_at = |block: BlockId, var| live[block].binary_search(&var).is_ok();
    let mut used = BTreeSet::new();
    for (id, block) in function.blocks.iter_enumerated() {
        if loops.innermost[id].is_none() {
            continue;
        }
        for var in block.insts.iter().flat_map(Inst::uses).filter(|&var| is_live_at(id, var)) {
            for header in loops.around(id) {
                if !is_live_at(header, var) || !used.insert((header, var)) {
                    break;
                }
            }
        }
    }
    used
}

/// Working space, which is all dead and zero between blocks.
struct Sweep {
    /// Each variable's future, and `calls` as it was when that was set.
    futures: PerVar<(Future, u32)>,
    sums: PerVar<f32>,
    /// How many calls the backward scan of this block has passed.
    calls: u32,
}

impl Sweep {
    /// Sets the futures at the end of a block, which is `end` instructions long.
    fn join_successors(&mut self, edges: &[(BlockId, f32)], end: f32, at_start: &AtStarts) {
        self.calls = 0;
        if let &[(next, _)] = edges {
            for &(var, future) in &at_start[next] {
                let next_use = end + future.next_use;
                self.futures[var] = (Future { next_use, wish: Wish::HomeOf(var), ..future }, 0);
            }
            return;
        }
        for &(next, probability) in edges {
            for &(var, future) in &at_start[next] {
                // The floor keeps a live variable's sum above zero.
                self.sums[var] += (probability * (-future.next_use / HORIZON).exp()).max(1e-30);
                let (joined, _) = &mut self.futures[var];
                joined.crosses_call += probability * future.crosses_call;
                joined.wish = Wish::HomeOf(var);
            }
        }
        for &(var, _) in edges.iter().flat_map(|&(next, _)| &at_start[next]) {
            let sum = std::mem::take(&mut self.sums[var]);
            if sum > 0.0 {
                self.futures[var].0.next_use = end - HORIZON * sum.ln();
            }
        }
    }

    fn block(&mut self, block: &SsaBlock, mut time: f32, after: &mut [Future]) {
        let exit = &block.shape.exit;
        let mut remaining = after.len();
        for inst in block.insts.iter().rev() {
            time -= length(inst, exit);
            remaining -= inst.operands.len();
            self.instruction(inst, exit, time, &mut after[remaining..]);
        }
    }

    /// Records the futures after an instruction in `after`, and sets those before it.
    fn instruction(&mut self, inst: &Inst, exit: &Exit, time: f32, after: &mut [Future]) {
        let operands = || inst.operands.iter().enumerate();
        let mut wish_of_result = Wish::None;
        for (index, result) in operands().filter(|(_, operand)| operand.defines) {
            after[index] = self.take(result.var);
            wish_of_result = after[index].wish;
        }
        self.calls += u32::from(inst.is_call(exit));
        let inputs = || operands().filter(|(_, operand)| !operand.defines);
        for (index, input) in inputs() {
            after[index] = self.get(input.var);
        }
        for (index, input) in inputs() {
            let mut future = after[index];
            if !future.is_live() {
                // An input that dies here wants what suits the result which takes its register.
                let heir = inst.operands.iter().position(|other| {
                    other.defines
                        && (other.position == input.position || inst.kind == InstKind::Copy)
                });
                future.crosses_call = heir.map_or(0.0, |heir| after[heir].crosses_call);
                future.wish = match input.position {
                    Position::Fixed(register) => Wish::Register(register),
                    _ if heir.is_some() => wish_of_result,
                    _ => Wish::None,
                };
            }
            self.futures[input.var] = (Future { next_use: time, ..future }, self.calls);
        }
    }

    /// A call changes the future of every live variable. That is applied here, when one is asked for.
    fn get(&self, var: Var) -> Future {
        let (mut future, calls_then) = self.futures[var];
        if calls_then < self.calls && future.is_live() {
            future.crosses_call = 1.0;
            if let Wish::Register(_) = future.wish {
                future.wish = Wish::None;
            }
        }
        future
    }

    fn take(&mut self, var: Var) -> Future {
        let future = self.get(var);
        self.futures[var] = (Future::DEAD, 0);
        future
    }
}
