//! The walk over the blocks, and its record of what is in each register.

use super::Out;
use super::outlook::{Future, Outlook, Wish, length};
use crate::machine::flow::Loops;
use crate::machine::ssa::{Function, Reg, Var};
use crate::machine::x86::{CALLER_SAVED, GENERAL, VECTOR, members};
use crate::machine::{Block, BlockId, Exit};

/// From this probability of surviving a call, a variable prefers a callee-saved register.
const LIKELY_CROSSING: f32 = 0.25;

/// How many instructions sooner a variable counts as needed if evicting it takes a store.
const STORE_PENALTY: f32 = 8.0;

/// How many instructions later a constant counts as needed, since making it again is cheap.
const CONSTANT_DISCOUNT: f32 = 30.0;

/// Which variable is in each register. A live variable that is in none is in its slot.
#[derive(Clone, Copy, Default)]
pub(super) struct State {
    pub holders: [Var; 32],
    pub occupied: u32,
    /// The registers whose variables are not in their slots as well.
    pub dirty: u32,
}

impl State {
    pub fn find(&self, var: Var) -> Option<Reg> {
        members(self.occupied).find(|&register| self.holders[register as usize] == var)
    }

    pub fn is_dirty(&self, register: Reg) -> bool {
        self.dirty >> register & 1 != 0
    }

    pub fn put(&mut self, register: Reg, var: Var, dirty: bool) {
        self.holders[register as usize] = var;
        self.occupied |= 1 << register;
        self.dirty = self.dirty & !(1 << register) | u32::from(dirty) << register;
    }

    pub fn release(&mut self, register: Reg) {
        self.occupied &= !(1 << register);
        self.dirty &= !(1 << register);
    }

    pub fn contents(self) -> impl Iterator<Item = (Reg, Var)> {
        members(self.occupied).map(move |register| (register, self.holders[register as usize]))
    }
}

pub(super) struct Walk<'a> {
    pub function: &'a Function,
    pub outlook: &'a Outlook,
    pub loops: &'a Loops,
    pub starts: Vec<State>,
    /// For a block not yet reached, this is from the walk before.
    pub ends: Vec<Option<State>>,
    /// The register that each variable had where paths last met, or at first.
    pub homes: Vec<Option<Reg>>,
    pub state: State,
    pub futures: Vec<Future>,
    /// Instructions since the start of the block.
    pub time: f32,
    /// The registers that the innermost loop's header has given out.
    reserved: u32,
    /// Every register that has been used, so that no other need be saved.
    touched: u32,
    pub out: Vec<Out>,
    pub exit: Exit,
}

impl<'a> Walk<'a> {
    pub fn new(function: &'a Function, outlook: &'a Outlook, loops: &'a Loops) -> Self {
        Self {
            function,
            outlook,
            loops,
            starts: vec![State::default(); function.blocks.len()],
            ends: vec![None; function.blocks.len()],
            homes: Vec::new(),
            state: State::default(),
            futures: vec![Future::DEAD; function.vars.len()],
            time: 0.0,
            reserved: 0,
            touched: 0,
            out: Vec::new(),
            exit: Exit::Return,
        }
    }

    /// Each block's operations and exit.
    pub fn run(&mut self) -> Vec<(Vec<Out>, Exit)> {
        self.homes = vec![None; self.function.vars.len()];
        self.touched = CALLER_SAVED;
        let mut blocks: Vec<_> = (0..self.function.blocks.len()).map(|id| self.block(id)).collect();
        for (id, (out, exit)) in blocks.iter_mut().enumerate() {
            if let Exit::Jump(next) = *exit {
                std::mem::swap(&mut self.out, out);
                self.conform(id, next);
                std::mem::swap(&mut self.out, out);
            }
        }
        blocks
    }

    fn block(&mut self, id: BlockId) -> (Vec<Out>, Exit) {
        let block = &self.function.blocks[id];
        let Block { exit, .. } = &block.shape;
        for &(var, future) in &self.outlook.at_start[id] {
            self.futures[var as usize] = future;
        }
        self.time = 0.0;
        self.enter(id);
        self.starts[id] = self.state;
        self.reserved = self.loops.innermost[id].map_or(0, |header| self.starts[header].occupied);
        self.exit = exit.clone();
        self.out.reserve(block.insts.len() * 2);
        let mut after = &self.outlook.after[id][..];
        for inst in &block.insts {
            let (own, rest) = after.split_at(inst.operands.len());
            self.instruction(inst, own);
            self.time += length(inst, exit);
            after = rest;
        }
        self.ends[id] = Some(self.state);
        (std::mem::take(&mut self.out), std::mem::replace(&mut self.exit, Exit::Return))
    }

    /// The registers that can hold a variable.
    pub fn class(&self, var: Var) -> u32 {
        if self.function.vars[var as usize].is_vector { VECTOR } else { GENERAL }
    }

    pub fn is_constant(&self, var: Var) -> bool {
        self.function.vars[var as usize].recipe.is_some()
    }

    /// The lower, the more a variable in a register deserves it.
    pub fn eviction_rank(&self, register: Reg) -> f32 {
        let var = self.state.holders[register as usize];
        let cheapness = if self.is_constant(var) { CONSTANT_DISCOUNT } else { 0.0 };
        let store = if self.state.is_dirty(register) { STORE_PENALTY } else { 0.0 };
        self.futures[var as usize].next_use + cheapness - store
    }

    /// The best of the registers in `free` for a variable, if there is any.
    pub fn prefer(&mut self, var: Var, free: u32, neighbour: Option<Reg>) -> Option<Reg> {
        let future = self.futures[var as usize];
        let wished = match future.wish {
            Wish::None => None,
            Wish::Register(register) => Some(register),
            Wish::HomeOf(other) => self.homes[other as usize],
        };
        let crosses = future.crosses_call >= LIKELY_CROSSING && !self.is_constant(var);
        let bit = |register: Option<Reg>| register.map_or(0, |register| 1 << register);
        let kind = if crosses { !CALLER_SAVED } else { CALLER_SAVED };
        // Each wish narrows the choice, unless it would leave none.
        let wishes = [
            bit(wished),
            if crosses { kind } else { !0 },
            bit(neighbour),
            self.touched,
            !self.reserved,
            kind,
        ];
        let choice = wishes.into_iter().fold(free & self.class(var), |left, wish| {
            if left & wish == 0 { left } else { left & wish }
        });
        let register = members(choice).next()?;
        self.touched |= 1 << register;
        Some(register)
    }

    /// A register for a variable, outside `locked`. Another variable is evicted if none is free.
    pub fn claim(&mut self, var: Var, locked: u32, neighbour: Option<Reg>) -> Reg {
        self.prefer(var, !self.state.occupied & !locked, neighbour)
            .unwrap_or_else(|| self.make_room(self.class(var) & !locked))
    }

    /// Evicts the least deserving variable in one of these registers.
    pub fn make_room(&mut self, among: u32) -> Reg {
        let victim = self
            .least_deserving(among)
            .expect("an instruction has fewer operands than there are registers");
        self.evict(victim);
        victim
    }

    pub fn least_deserving(&self, among: u32) -> Option<Reg> {
        members(among & self.state.occupied)
            .max_by(|&a, &b| self.eviction_rank(a).total_cmp(&self.eviction_rank(b)))
    }

    pub fn evict(&mut self, register: Reg) {
        if self.state.is_dirty(register) {
            self.out.push(Out::Store(self.state.holders[register as usize], register));
        }
        self.state.release(register);
    }

    /// Makes moves that are meant to happen at once, as `(variable, to, from)`. It may overwrite
    /// the registers in `spare` that it does not name.
    pub fn shuffle(&mut self, mut moves: Vec<(Var, Reg, Reg)>, spare: u32) {
        let named = moves.iter().fold(0, |set, &(_, to, from)| set | 1 << to | 1 << from);
        moves.retain(|(_, to, from)| to != from);
        let mut parked = None;
        while !moves.is_empty() {
            let sources = moves.iter().fold(0u32, |set, &(_, _, from)| set | 1 << from);
            if let Some(index) = moves.iter().position(|&(_, to, _)| sources >> to & 1 == 0) {
                let (var, to, from) = moves.swap_remove(index);
                self.out.push(Out::Move { var, to, from });
                continue;
            }
            // Only cycles are left, and the one before is finished.
            self.out.extend(parked.take().map(Out::Unpark));
            let (var, to, from) = moves[0];
            if let Some(aside) = members(spare & !named & self.touched & self.class(var)).next() {
                self.out.push(Out::Move { var, to: aside, from });
                moves[0].2 = aside;
            } else {
                self.out.push(Out::Park(from));
                parked = Some(to);
                moves.swap_remove(0);
            }
        }
        self.out.extend(parked.map(Out::Unpark));
    }
}
