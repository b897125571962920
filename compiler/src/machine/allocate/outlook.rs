//! What lies ahead of each variable: how soon it is used, past how many calls, and in which register.

use crate::machine::flow::Loops;
use crate::machine::ssa::{Function, Inst, Kind, Place, Reg, Var};
use crate::machine::{BlockId, Exit, Op};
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

pub(super) struct Outlook {
    /// The live variables at each block's start, in ascending order.
    pub at_start: Vec<Vec<(Var, Future)>>,
    /// For each block, the future of each operand's variable after its instruction, in order.
    pub after: Vec<Vec<Future>>,
    /// Each loop's header, with each variable that is live there and used in the loop.
    pub used_in_loop: BTreeSet<(BlockId, Var)>,
}

pub(super) fn is_call(inst: &Inst, exit: &Exit) -> bool {
    match inst.kind {
        Kind::Op(Op::Call(_)) => true,
        Kind::Exit => matches!(exit, Exit::Invoke { .. }),
        _ => false,
    }
}

pub(super) fn length(inst: &Inst, exit: &Exit) -> f32 {
    if is_call(inst, exit) { CALL_LENGTH } else { 1.0 }
}

impl Outlook {
    pub fn of(function: &Function, live: &[Vec<Var>], loops: &Loops) -> Self {
        let far = Future { next_use: 20.0 * HORIZON, ..Future::DEAD };
        let mut outlook = Self {
            at_start: live
                .iter()
                .map(|vars| vars.iter().map(|&var| (var, far)).collect())
                .collect(),
            after: vec![Vec::new(); function.blocks.len()],
            used_in_loop: BTreeSet::new(),
        };
        let mut sweep = Sweep {
            futures: vec![(Future::DEAD, 0); function.vars.len()],
            sums: vec![0.0; function.vars.len()],
        };
        let edges: Vec<_> = function.blocks.iter().map(|block| block.shape.edges()).collect();
        for _ in 0..if loops.innermost.iter().any(Option::is_some) { SWEEPS } else { 1 } {
            for id in (0..function.blocks.len()).rev() {
                sweep.block(function, id, &edges[id], &mut outlook);
            }
        }
        for (id, block) in function.blocks.iter().enumerate().filter(|(id, _)| loops.depth[*id] > 0)
        {
            for var in block
                .insts
                .iter()
                .flat_map(Inst::uses)
                .filter(|var| live[id].binary_search(var).is_ok())
            {
                for header in loops.around(id) {
                    if live[header].binary_search(&var).is_err()
                        || !outlook.used_in_loop.insert((header, var))
                    {
                        break;
                    }
                }
            }
        }
        outlook
    }
}

/// Working space, which is all dead and zero between blocks.
struct Sweep {
    /// Each variable's future, and how many calls the backward scan had passed when that was set.
    futures: Vec<(Future, u32)>,
    sums: Vec<f32>,
}

impl Sweep {
    fn block(
        &mut self,
        function: &Function,
        id: BlockId,
        edges: &[(BlockId, f32)],
        outlook: &mut Outlook,
    ) {
        let block = &function.blocks[id];
        let exit = &block.shape.exit;
        let mut time: f32 = block.insts.iter().map(|inst| length(inst, exit)).sum();
        self.join_successors(edges, time, outlook);
        let mut calls = 0;
        let after = &mut outlook.after[id];
        after.resize(block.insts.iter().map(|inst| inst.operands.len()).sum(), Future::DEAD);
        let mut end = after.len();
        for inst in block.insts.iter().rev() {
            time -= length(inst, exit);
            end -= inst.operands.len();
            let mut wish_of_result = Wish::None;
            for (operand, after) in
                inst.operands.iter().zip(&mut after[end..]).filter(|(operand, _)| operand.defines)
            {
                *after = self.take(operand.var, calls);
                wish_of_result = after.wish;
            }
            calls += u32::from(is_call(inst, exit));
            let uses = || inst.operands.iter().enumerate().filter(|(_, operand)| !operand.defines);
            for (index, operand) in uses() {
                after[end + index] = self.get(operand.var, calls);
            }
            for (index, operand) in uses() {
                let mut future = after[end + index];
                if !future.is_live() {
                    let result = inst.operands.iter().position(|other| {
                        other.defines && (other.place == operand.place || inst.kind == Kind::Copy)
                    });
                    future.crosses_call =
                        result.map_or(0.0, |result| after[end + result].crosses_call);
                    future.wish = match operand.place {
                        Place::Fixed(register) => Wish::Register(register),
                        _ if result.is_some() => wish_of_result,
                        _ => Wish::None,
                    };
                }
                self.futures[operand.var as usize] = (Future { next_use: time, ..future }, calls);
            }
        }
        for (var, future) in &mut outlook.at_start[id] {
            *future = self.take(*var, calls);
        }
    }

    fn join_successors(&mut self, edges: &[(BlockId, f32)], end: f32, outlook: &Outlook) {
        if let &[(next, _)] = edges {
            for &(var, future) in &outlook.at_start[next] {
                self.futures[var as usize] = (
                    Future { next_use: end + future.next_use, wish: Wish::HomeOf(var), ..future },
                    0,
                );
            }
            return;
        }
        for &(next, probability) in edges {
            for &(var, future) in &outlook.at_start[next] {
                self.sums[var as usize] +=
                    (probability * (-future.next_use / HORIZON).exp()).max(1e-30);
                let joined = &mut self.futures[var as usize].0;
                joined.crosses_call += probability * future.crosses_call;
                joined.wish = Wish::HomeOf(var);
            }
        }
        for &(var, _) in edges.iter().flat_map(|&(next, _)| &outlook.at_start[next]) {
            let sum = std::mem::take(&mut self.sums[var as usize]);
            if sum > 0.0 {
                self.futures[var as usize].0.next_use = end - HORIZON * sum.ln();
            }
        }
    }

    fn get(&self, var: Var, calls: u32) -> Future {
        match self.futures[var as usize] {
            (future, then) if then < calls && future.is_live() => {
                let wish =
                    if let Wish::Register(_) = future.wish { Wish::None } else { future.wish };
                Future { crosses_call: 1.0, wish, ..future }
            }
            (future, _) => future,
        }
    }

    fn take(&mut self, var: Var, calls: u32) -> Future {
        let future = self.get(var, calls);
        self.futures[var as usize] = (Future::DEAD, 0);
        future
    }
}
