//! What is in the registers at the start of a block, and the moves that make each edge agree.

use super::Out;
use super::walk::{State, Walk};
use crate::machine::BlockId;
use crate::machine::ssa::{Reg, Var};
use crate::machine::x86::{CALLER_SAVED, GENERAL, VECTOR, members};
use smallvec::SmallVec;

/// The share of the arrivals that must bring a variable in a register for it to stay in one.
const QUORUM: f32 = 0.45;

/// A variable that is used within this many instructions stays in a register if any path has it there.
const IMMINENT: f32 = 12.0;

/// How many registers of each class the first guess for a loop leaves to temporaries.
const TEMPORARIES: u32 = 2;

/// What the predecessors say of one variable, in shares of the block's frequency.
#[derive(Default)]
struct Votes {
    var: Var,
    present: f32,
    dirty: f32,
    callee_saved: f32,
    /// The registers that it arrives in, along forward edges.
    registers: SmallVec<[(Reg, f32); 2]>,
}

impl Walk<'_> {
    pub(super) fn enter(&mut self, id: BlockId) {
        let predecessors = &self.function.blocks[id].predecessors;
        let first = predecessors.first().and_then(|&from| self.ends[from]).unwrap_or_default();
        if predecessors.len() <= 1 {
            self.state = first;
            for (register, var) in first.contents() {
                if !self.is_live_at(id, var) {
                    self.state.release(register);
                }
            }
            return;
        }
        let mut votes = self.votes(id);
        if predecessors.iter().any(|&from| self.ends[from].is_none()) {
            self.guess_for_loop(id, &mut votes);
        } else {
            let imminent =
                |var: Var| self.futures[var as usize].next_use < IMMINENT && !self.is_constant(var);
            votes.retain(|votes| {
                votes.present >= QUORUM || imminent(votes.var) && !self.loops.is_header(id)
            });
            votes.sort_by(|a, b| b.present.total_cmp(&a.present));
        }
        self.seat(&votes, self.loops.is_header(id));
    }

    fn is_live_at(&self, id: BlockId, var: Var) -> bool {
        self.outlook.at_start[id].binary_search_by_key(&var, |&(var, _)| var).is_ok()
    }

    fn votes(&self, id: BlockId) -> Vec<Votes> {
        let blocks = &self.function.blocks;
        let known =
            || blocks[id].predecessors.iter().filter_map(|&from| Some((from, self.ends[from]?)));
        let total: f32 = known().map(|(from, _)| blocks[from].shape.frequency).sum();
        let live = &self.outlook.at_start[id];
        let mut all: Vec<_> =
            live.iter().map(|&(var, _)| Votes { var, ..Votes::default() }).collect();
        for (from, state) in known() {
            let share = blocks[from].shape.frequency / total;
            for (register, var) in state.contents() {
                let Ok(index) = live.binary_search_by_key(&var, |&(var, _)| var) else { continue };
                let votes = &mut all[index];
                votes.present += share;
                votes.dirty += if state.is_dirty(register) { share } else { 0.0 };
                votes.callee_saved += if CALLER_SAVED >> register & 1 == 0 { share } else { 0.0 };
                match votes.registers.iter_mut().find(|(known, _)| *known == register) {
                    Some((_, weight)) => *weight += share,
                    None if from < id => votes.registers.push((register, share)),
                    None => {}
                }
            }
        }
        all.iter_mut().for_each(|votes| votes.registers.sort_by(|a, b| b.1.total_cmp(&a.1)));
        all.retain(|votes| votes.present > 0.0 || self.loops.is_header(id));
        all
    }

    /// Before the back edges are known: what the loop uses soonest, and then what is there anyway.
    fn guess_for_loop(&self, id: BlockId, votes: &mut Vec<Votes>) {
        let used = |var| self.outlook.used_in_loop.contains(&(id, var));
        votes.retain(|votes| used(votes.var) || votes.present >= QUORUM);
        let rank =
            |var: Var| self.futures[var as usize].next_use + if used(var) { 0.0 } else { 1e6 };
        votes.sort_by(|a, b| rank(a.var).total_cmp(&rank(b.var)));
        let mut room = [GENERAL, VECTOR].map(|class| class.count_ones() - TEMPORARIES);
        votes.retain_mut(|votes| {
            votes.callee_saved =
                self.futures[votes.var as usize].crosses_call * votes.present.max(QUORUM);
            votes.present = votes.present.max(QUORUM);
            let room = &mut room[usize::from(self.class(votes.var) == VECTOR)];
            room.checked_sub(1).map(|left| *room = left).is_some()
        });
    }

    /// Gives the variables registers in order, as long as there are any.
    fn seat(&mut self, all: &[Votes], is_header: bool) {
        self.state = State::default();
        // In a loop the back edges decide only whether the register is callee-saved.
        let wants_saved = |votes: &Votes| {
            is_header
                && votes.callee_saved > votes.present / 2.0
                && self.futures[votes.var as usize].crosses_call > 0.05
        };
        let (saved, others): (Vec<&Votes>, Vec<&Votes>) =
            all.iter().partition(|votes| wants_saved(votes));
        let mut waiting = Vec::new();
        for (group, allowed) in [(saved, !CALLER_SAVED), (others, !0)] {
            let mut unseated = Vec::new();
            for votes in group {
                let free = allowed & !self.state.occupied;
                match votes.registers.iter().find(|(register, _)| free >> register & 1 != 0) {
                    Some(&(register, _)) => self.sit(votes, register),
                    None => unseated.push(votes),
                }
            }
            unseated.splice(0..0, std::mem::take(&mut waiting));
            for votes in unseated {
                match self.prefer(votes.var, allowed & !self.state.occupied, None) {
                    Some(register) => self.sit(votes, register),
                    None => waiting.push(votes),
                }
            }
        }
    }

    fn sit(&mut self, votes: &Votes, register: Reg) {
        // Storing on the few edges that bring it dirty may save a store later on all of them.
        let dirty = votes.dirty > 0.2 * votes.present && !self.is_constant(votes.var);
        self.state.put(register, votes.var, dirty);
        self.homes[votes.var as usize] = Some(register);
    }

    /// Adds what takes the state at the end of one block to that at the start of the next.
    pub(super) fn conform(&mut self, from: BlockId, to: BlockId) {
        let (before, after) = (self.ends[from].unwrap_or_default(), self.starts[to]);
        let mut moves = Vec::new();
        let mut filled = 0;
        for (register, var) in before
            .contents()
            .filter(|&(_, var)| self.is_live_at(to, var))
            .collect::<SmallVec<[_; 32]>>()
        {
            let target = after.find(var);
            if before.is_dirty(register) && !target.is_some_and(|target| after.is_dirty(target)) {
                self.out.push(Out::Store(var, register));
            }
            if let Some(target) = target {
                moves.push((var, target, register));
                filled |= 1 << target;
            }
        }
        self.shuffle(moves, !0);
        let loads = members(after.occupied & !filled)
            .map(|register| Out::Load(after.holders[register as usize], register));
        self.out.extend(loads);
    }
}
