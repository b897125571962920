//! What is in the registers at the start of a block, and the moves that make each edge agree.
//!
//! The predecessors vote, each with its frequency. Any outcome is correct, as `conform` adds what it
//! takes to each edge; the vote only makes that little on the frequent ones.

use super::register_file::RegisterFile;
use super::{Moves, ParallelMove, Walk};
use crate::machine::BlockId;
use crate::machine::allocate::plan::Planned;
use crate::machine::registers::{Reg, RegSet};
use crate::machine::ssa::Var;
use smallvec::SmallVec;

/// The share of the arrivals that must bring a variable in a register for it to stay in one.
const QUORUM: f32 = 0.45;

/// A variable that is used within this many instructions stays in a register if any path has it there.
const IMMINENT: f32 = 12.0;

/// How many registers of each class the first guess for a loop leaves to temporaries.
const TEMPORARIES: u32 = 2;

/// If no more than this share of arrivals bring a variable dirty, they store it. That may save a
/// store later on all paths.
const FEW_DIRTY: f32 = 0.2;

/// Below this probability of surviving a call, a variable has no claim to a callee-saved register.
const RARE_CROSSING: f32 = 0.05;

/// What the predecessors say of one variable, in shares of the block's frequency.
struct Votes {
    var: Var,
    present: f32,
    dirty: f32,
    callee_saved: f32,
    /// The registers that it arrives in along forward edges, the most frequent first.
    registers: SmallVec<[(Reg, f32); 2]>,
}

type Group<'v> = SmallVec<[&'v Votes; 16]>;

impl Votes {
    fn none(var: Var) -> Self {
        Self { var, present: 0.0, dirty: 0.0, callee_saved: 0.0, registers: SmallVec::new() }
    }

    fn add(&mut self, share: f32, register: Reg, is_dirty: bool, is_forward: bool) {
        self.present += share;
        if is_dirty {
            self.dirty += share;
        }
        if !RegSet::CALLER_SAVED.contains(register) {
            self.callee_saved += share;
        }
        match self.registers.iter_mut().find(|(known, _)| *known == register) {
            Some((_, weight)) => *weight += share,
            None if is_forward => self.registers.push((register, share)),
            None => {}
        }
    }
}

impl Walk<'_> {
    pub(super) fn enter(&mut self, id: BlockId) {
        let predecessors = &self.function.blocks[id].predecessors;
        if predecessors.len() <= 1 {
            self.registers =
                predecessors.first().and_then(|&from| self.ends[from]).unwrap_or_default();
            for (register, var) in self.registers.contents() {
                if self.index_among_live(id, var).is_none() {
                    self.registers.release(register);
                }
            }
            return;
        }
        let is_header = self.loops.is_header(id);
        let mut votes = self.votes(id);
        if predecessors.iter().any(|&from| self.ends[from].is_none()) {
            self.guess_for_loop(id, &mut votes);
        } else {
            let is_imminent =
                |var: Var| self.futures[var].next_use < IMMINENT && !self.function.is_constant(var);
            votes.retain(|votes| votes.present >= QUORUM || is_imminent(votes.var) && !is_header);
            votes.sort_by(|a, b| b.present.total_cmp(&a.present));
        }
        self.seat_all(&votes, is_header);
    }

    /// For the block that is being entered.
    fn index_among_live(&self, id: BlockId, var: Var) -> Option<usize> {
        let (block, index) = self.last_live_at[var];
        (block == id).then_some(index as usize)
    }

    /// The votes of the predecessors that have been walked, now or before.
    fn votes(&self, id: BlockId) -> Vec<Votes> {
        let frequency = |block: BlockId| self.function.blocks[block].shape.frequency;
        let predecessors = self.function.blocks[id].predecessors.iter();
        let voters = predecessors.filter_map(|&from| Some((from, self.ends[from]?)));
        let total: f32 = voters.clone().map(|(from, _)| frequency(from)).sum();
        let live = self.forecast.at_start[id].iter();
        let mut all: Vec<_> = live.map(|&(var, _)| Votes::none(var)).collect();
        for (from, registers) in voters {
            let share = frequency(from) / total;
            for (register, var) in registers.contents() {
                if let Some(index) = self.index_among_live(id, var) {
                    all[index].add(share, register, registers.is_dirty(register), from < id);
                }
            }
        }
        if !self.loops.is_header(id) {
            all.retain(|votes| votes.present > 0.0);
        }
        all.iter_mut().for_each(|votes| votes.registers.sort_by(|a, b| b.1.total_cmp(&a.1)));
        all
    }

    /// Before the back edges are known: what the loop uses soonest, and then what is there anyway.
    fn guess_for_loop(&self, id: BlockId, votes: &mut Vec<Votes>) {
        let is_used = |var| self.forecast.used_in_loop.contains(&(id, var));
        votes.retain(|votes| is_used(votes.var) || votes.present >= QUORUM);
        let rank = |var: Var| self.futures[var].next_use + if is_used(var) { 0.0 } else { 1e6 };
        votes.sort_by(|a, b| rank(a.var).total_cmp(&rank(b.var)));

        let mut room = [RegSet::GENERAL, RegSet::VECTOR].map(|class| class.len() - TEMPORARIES);
        votes.retain(|votes| {
            let room = &mut room[usize::from(self.function.vars[votes.var].is_vector)];
            let fits = *room > 0;
            *room = room.saturating_sub(1);
            fits
        });
        for votes in votes {
            votes.present = votes.present.max(QUORUM);
            votes.callee_saved = self.futures[votes.var].crosses_call * votes.present;
        }
    }

    /// Gives the variables registers in order, as long as there are any.
    fn seat_all(&mut self, all: &[Votes], is_header: bool) {
        self.registers = RegisterFile::default();
        // In a loop the back edges decide only whether the register is callee-saved.
        let wants_saved = |votes: &&Votes| {
            is_header
                && votes.callee_saved > votes.present / 2.0
                && self.futures[votes.var].crosses_call > RARE_CROSSING
        };
        let (saved, others): (Group, Group) = all.iter().partition(wants_saved);

        let mut waiting = self.seat_as_voted(saved, RegSet::CALLER_SAVED);
        waiting.retain(|votes| !self.seat_anywhere(votes, RegSet::CALLER_SAVED));
        waiting.extend(self.seat_as_voted(others, RegSet::EMPTY));
        for votes in waiting {
            self.seat_anywhere(votes, RegSet::EMPTY);
        }
    }

    /// Gives each variable a register outside `barred` that it arrives in. Returns those that got none.
    fn seat_as_voted<'v>(&mut self, mut group: Group<'v>, barred: RegSet) -> Group<'v> {
        group.retain(|votes| {
            let free = self.registers.free() - barred;
            let choice = votes.registers.iter().find(|(register, _)| free.contains(*register));
            choice.inspect(|(register, _)| self.seat(votes, *register)).is_none()
        });
        group
    }

    /// Returns whether there was a register outside `barred`.
    fn seat_anywhere(&mut self, votes: &Votes, barred: RegSet) -> bool {
        let choice = self.pick_free(votes.var, barred, None);
        choice.inspect(|&register| self.seat(votes, register)).is_some()
    }

    fn seat(&mut self, votes: &Votes, register: Reg) {
        let dirty =
            votes.dirty > FEW_DIRTY * votes.present && !self.function.is_constant(votes.var);
        self.registers.put(register, votes.var, dirty);
        self.homes[votes.var] = Some(register);
    }

    /// Adds what takes the registers at the end of one block to those at the start of the next:
    /// stores, which need the old ones, then moves, then loads.
    pub(super) fn conform(&mut self, from: BlockId, to: BlockId) {
        let (before, after) = (self.ends[from].unwrap_or_default(), self.starts[to]);
        let mut moves = Moves::new();
        let settled = before.agrees_with(&after);
        let mut unfilled = after.occupied() - settled;
        for register in (before.occupied() - settled).iter() {
            let var = before.holder(register);
            let target = after.find(var);
            let is_live =
                || self.forecast.at_start[to].binary_search_by_key(&var, |it| it.0).is_ok();
            if before.is_dirty(register) && target.map_or_else(is_live, |to| !after.is_dirty(to)) {
                self.planned.push(Planned::Store(var, register));
            }
            if let Some(target) = target {
                moves.push(ParallelMove { var, to: target, from: register });
                unfilled.remove(target);
            }
        }
        self.shuffle(moves, RegSet::ALL - settled);
        let load = |register| Planned::Load(after.holder(register), register);
        self.planned.extend(unfilled.iter().map(load));
    }
}
