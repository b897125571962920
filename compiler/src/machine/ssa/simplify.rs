//! Replacing variables, and removing what is not needed.

use super::{PerVar, Phi, SsaFunction, Var};
use iced_x86::Instruction;

/// Which variable stands in for each one: a union-find forest, whose roots stand for themselves.
pub(in crate::machine) struct Replacements(PerVar<Var>);

impl Replacements {
    pub fn none(function: &SsaFunction) -> Self {
        Self(function.vars.indices().collect())
    }

    /// `var` must stand for itself so far.
    pub fn set(&mut self, var: Var, replacement: Var) {
        self.0[var] = self.get(replacement);
    }

    pub fn get(&mut self, mut var: Var) -> Var {
        while self.0[var] != var {
            // Halves the path for the next search.
            self.0[var] = self.0[self.0[var]];
            var = self.0[var];
        }
        var
    }
}

impl Phi {
    /// The one variable besides itself that it can take its value from, if there is only one.
    fn only_input(&self, replacements: &mut Replacements) -> Option<Var> {
        let inputs = self.inputs.iter().map(|&input| replacements.get(input));
        let mut others = inputs.filter(|&input| input != self.var);
        others.next().filter(|&first| others.all(|other| other == first))
    }
}

impl SsaFunction {
    pub fn replace_uses(&mut self, replacements: &mut Replacements) {
        for block in &mut self.blocks {
            let inputs = block.phis.iter_mut().flat_map(|phi| &mut phi.inputs);
            let operands = block.insts.iter_mut().flat_map(|inst| &mut inst.operands);
            let uses = operands.filter(|operand| !operand.defines).map(|operand| &mut operand.var);
            inputs.chain(uses).for_each(|var| *var = replacements.get(*var));
        }
    }

    /// Removes each phi that only ever has one other variable's value. That can make others so.
    pub fn remove_trivial_phis(&mut self) {
        let mut replacements = Replacements::none(self);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in &mut self.blocks {
                block.phis.retain(|phi| {
                    let Some(input) = phi.only_input(&mut replacements) else { return true };
                    replacements.set(phi.var, input);
                    changed = true;
                    false
                });
            }
        }
        self.replace_uses(&mut replacements);
    }

    /// Goes backward, so that removing the last use of a variable also removes its definition.
    pub fn remove_dead_code(&mut self) {
        let mut counts = self.use_counts();
        let flags = self.live_flags().at_exits;
        let mut dead = Vec::new();
        for (block, mut live_flags) in self.blocks.iter_mut().zip(flags).rev() {
            for (index, inst) in block.insts.iter().enumerate().rev() {
                let sets_live_flags =
                    |instruction: &Instruction| instruction.rflags_modified() & live_flags != 0;
                if inst.definitions().any(|var| counts[var] > 0)
                    || !inst.is_pure()
                    || inst.instruction().is_some_and(sets_live_flags)
                {
                    live_flags = inst.needs_flags(live_flags);
                } else {
                    inst.uses().for_each(|var| counts[var] -= 1);
                    dead.push(index);
                }
            }
            if !dead.is_empty() {
                let mut indices = 0..;
                block.insts.retain(|_| {
                    let index = indices.next();
                    dead.pop_if(|dead| Some(*dead) == index).is_none()
                });
            }
            block.phis.retain(|phi| {
                let needed = counts[phi.var] > 0;
                if !needed {
                    phi.inputs.iter().for_each(|&input| counts[input] -= 1);
                }
                needed
            });
        }
    }
}
