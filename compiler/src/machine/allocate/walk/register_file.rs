//! The walk's record of what is in each register.

use crate::machine::registers::{Reg, RegSet};
use crate::machine::ssa::Var;

/// A variable is in one register at most. If it is live and in none, it is in its slot or is a constant.
#[derive(Clone, Copy)]
pub(super) struct RegisterFile {
    /// Meaningful only where `occupied`.
    holders: [Var; Reg::COUNT],
    occupied: RegSet,
    /// The registers whose variables are not in their slots as well.
    dirty: RegSet,
}

impl Default for RegisterFile {
    fn default() -> Self {
        Self { holders: [Var::new(0); Reg::COUNT], occupied: RegSet::EMPTY, dirty: RegSet::EMPTY }
    }
}

impl RegisterFile {
    pub fn occupied(&self) -> RegSet {
        self.occupied
    }

    pub fn free(&self) -> RegSet {
        !self.occupied
    }

    /// The variable in an occupied register.
    pub fn holder(&self, register: Reg) -> Var {
        self.holders[register.index()]
    }

    pub fn find(&self, var: Var) -> Option<Reg> {
        self.occupied.iter().find(|&register| self.holder(register) == var)
    }

    pub fn is_dirty(&self, register: Reg) -> bool {
        self.dirty.contains(register)
    }

    /// The registers that need nothing done to be as they are in `next`.
    pub fn agrees_with(&self, next: &Self) -> RegSet {
        let in_both = (self.occupied & next.occupied) - (self.dirty - next.dirty);
        in_both.iter().filter(|&register| self.holder(register) == next.holder(register)).collect()
    }

    pub fn put(&mut self, register: Reg, var: Var, dirty: bool) {
        self.holders[register.index()] = var;
        self.occupied.insert(register);
        self.dirty.set(register, dirty);
    }

    pub fn release(&mut self, register: Reg) {
        self.occupied.remove(register);
        self.dirty.remove(register);
    }

    pub fn contents(self) -> impl Iterator<Item = (Reg, Var)> {
        self.occupied.iter().map(move |register| (register, self.holder(register)))
    }
}
