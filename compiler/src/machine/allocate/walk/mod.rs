//! The walk over the blocks, which chooses every register.
//!
//! Within a block it keeps a [`RegisterFile`] true: `instruction` loads what an instruction reads, and
//! a register is given up only after its variable has died or been stored. `joins` may choose any
//! register file for the start of a block, since each jump there then gets the moves that produce it.

mod instruction;
mod joins;
mod register_file;

use super::forecast::{Forecast, Future, Wish, length};
use super::plan::{Plan, Planned};
use crate::machine::flow::Loops;
use crate::machine::registers::{Reg, RegSet};
use crate::machine::ssa::{PerVar, SsaFunction, Var};
use crate::machine::{BlockId, Exit, PerBlock};
use register_file::RegisterFile;
use smallvec::SmallVec;

/// From this probability of surviving a call, a variable prefers a callee-saved register.
const LIKELY_CROSSING: f32 = 0.25;

/// How many instructions sooner a variable counts as needed if evicting it takes a store.
const STORE_PENALTY: f32 = 8.0;

/// How many instructions later a constant counts as needed, since making it again is cheap.
const CONSTANT_DISCOUNT: f32 = 30.0;

pub(super) struct Walk<'a> {
    function: &'a SsaFunction,
    forecast: &'a Forecast,
    loops: &'a Loops,
    starts: PerBlock<RegisterFile>,
    /// For a block not yet reached, this is from the walk before.
    ends: PerBlock<Option<RegisterFile>>,
    /// The register that each variable had where paths last met, or at first.
    homes: PerVar<Option<Reg>>,
    registers: RegisterFile,
    futures: PerVar<Future>,
    /// The latest block at whose start each variable was live, and its index among those that were.
    last_live_at: PerVar<(BlockId, u32)>,
    /// Instructions since the start of the block.
    time: f32,
    /// The registers that the innermost loop's header has given out.
    reserved: RegSet,
    /// Every register that has been used, so that no other need be saved.
    touched: RegSet,
    /// The current block's operations so far, and its exit.
    planned: Vec<Planned>,
    exit: Exit,
}

/// One of several moves that are meant to happen at once.
#[derive(Clone, Copy)]
struct ParallelMove {
    var: Var,
    to: Reg,
    from: Reg,
}

type Moves = SmallVec<[ParallelMove; 16]>;

impl<'a> Walk<'a> {
    pub fn new(function: &'a SsaFunction, forecast: &'a Forecast, loops: &'a Loops) -> Self {
        Self {
            function,
            forecast,
            loops,
            starts: function.per_block(RegisterFile::default()),
            ends: function.per_block(None),
            homes: PerVar::new(),
            registers: RegisterFile::default(),
            futures: function.per_var(Future::DEAD),
            last_live_at: function.per_var((BlockId::FIRST, 0)),
            time: 0.0,
            reserved: RegSet::EMPTY,
            touched: RegSet::EMPTY,
            planned: Vec::new(),
            exit: Exit::Return,
        }
    }

    /// `plan` is an earlier one, or empty. Its memory is used again.
    pub fn run(&mut self, mut plan: Plan) -> Plan {
        self.homes = self.function.per_var(None);
        self.touched = RegSet::CALLER_SAVED;
        plan.resize(self.function.blocks.len(), (Vec::new(), Exit::Return));
        for (id, (planned, exit)) in plan.iter_mut_enumerated() {
            self.block(id);
            planned.clear();
            planned.append(&mut self.planned);
            std::mem::swap(exit, &mut self.exit);
        }
        for (id, (planned, exit)) in plan.iter_mut_enumerated() {
            if let Exit::Jump(next) = *exit {
                self.conform(id, next);
                planned.append(&mut self.planned);
            }
        }
        plan
    }

    fn block(&mut self, id: BlockId) {
        let block = &self.function.blocks[id];
        for (index, &(var, future)) in (0..).zip(&self.forecast.at_start[id]) {
            self.futures[var] = future;
            self.last_live_at[var] = (id, index);
        }
        self.time = 0.0;
        self.enter(id);
        self.starts[id] = self.registers;
        self.reserved =
            self.loops.innermost[id].map_or(RegSet::EMPTY, |header| self.starts[header].occupied());
        self.exit = block.shape.exit.clone();
        let mut after = &self.forecast.after[id];
        for inst in &block.insts {
            let (own, rest) = after.split_at(inst.operands.len());
            self.instruction(inst, own);
            self.time += length(inst, &block.shape.exit);
            after = rest;
        }
        self.ends[id] = Some(self.registers);
    }

    /// The registers that can hold a variable.
    fn class(&self, var: Var) -> RegSet {
        self.function.vars[var].class()
    }

    /// The lower, the more a variable in a register deserves it.
    fn eviction_rank(&self, register: Reg) -> f32 {
        let var = self.registers.holder(register);
        let cheapness = if self.function.is_constant(var) { CONSTANT_DISCOUNT } else { 0.0 };
        let store = if self.registers.is_dirty(register) { STORE_PENALTY } else { 0.0 };
        self.futures[var].next_use + cheapness - store
    }

    /// The best free register outside `locked` for a variable, if there is any. `neighbour` is that
    /// of an input which has just died.
    fn pick_free(&mut self, var: Var, locked: RegSet, neighbour: Option<Reg>) -> Option<Reg> {
        let future = self.futures[var];
        let wished = match future.wish {
            Wish::None => None,
            Wish::Register(register) => Some(register),
            Wish::HomeOf(other) => self.homes[other],
        };
        let crosses = future.crosses_call >= LIKELY_CROSSING && !self.function.is_constant(var);
        let kind = if crosses { !RegSet::CALLER_SAVED } else { RegSet::CALLER_SAVED };
        let preferences = [
            wished.into_iter().collect(),
            if crosses { kind } else { RegSet::ALL },
            neighbour.into_iter().collect(),
            self.touched,
            !self.reserved,
            kind,
        ];
        // Each preference narrows the choice, unless it would leave none.
        let mut choice = self.registers.free() & (self.class(var) - locked);
        for preferred in preferences {
            if !(choice & preferred).is_empty() {
                choice = choice & preferred;
            }
        }
        choice.first().inspect(|&register| self.touched.insert(register))
    }

    /// A register for a variable, outside `locked`. Another variable is evicted if none is free.
    fn claim(&mut self, var: Var, locked: RegSet, neighbour: Option<Reg>) -> Reg {
        self.pick_free(var, locked, neighbour)
            .unwrap_or_else(|| self.make_room(self.class(var) - locked))
    }

    /// Evicts the least deserving variable in one of these registers.
    fn make_room(&mut self, among: RegSet) -> Reg {
        let victim = self
            .least_deserving(among)
            .expect("an instruction has fewer operands than there are registers");
        self.evict(victim);
        victim
    }

    fn least_deserving(&self, among: RegSet) -> Option<Reg> {
        let candidates = (among & self.registers.occupied()).iter();
        candidates.max_by(|&a, &b| self.eviction_rank(a).total_cmp(&self.eviction_rank(b)))
    }

    fn evict(&mut self, register: Reg) {
        if self.registers.is_dirty(register) {
            self.planned.push(Planned::Store(self.registers.holder(register), register));
        }
        self.registers.release(register);
    }

    /// Orders moves so that none overwrites what another has yet to read. It may overwrite the
    /// registers in `spare` that it does not name.
    fn shuffle(&mut self, mut moves: Moves, spare: RegSet) {
        let named: RegSet = moves.iter().flat_map(|each| [each.to, each.from]).collect();
        moves.retain(|each| each.to != each.from);
        // Where the parked value belongs.
        let mut parked = None;
        while !moves.is_empty() {
            let sources: RegSet = moves.iter().map(|each| each.from).collect();
            if let Some(ready) = moves.iter().position(|each| !sources.contains(each.to)) {
                let ParallelMove { var, to, from } = moves.swap_remove(ready);
                self.planned.push(Planned::Move { var, to, from });
                continue;
            }
            // Only cycles are left, and the one before is finished.
            self.planned.extend(parked.take().map(Planned::Unpark));
            let ParallelMove { var, to, from } = moves[0];
            if let Some(aside) = ((spare - named) & self.touched & self.class(var)).first() {
                self.planned.push(Planned::Move { var, to: aside, from });
                moves[0].from = aside;
            } else {
                self.planned.push(Planned::Park(from));
                parked = Some(to);
                moves.swap_remove(0);
            }
        }
        self.planned.extend(parked.map(Planned::Unpark));
    }
}
