//! Replacing variables, and removing what is not needed.

use super::{Function, Var};

/// Which variable stands in for each one.
pub(in crate::machine) struct Aliases(Vec<Var>);

impl Aliases {
    pub fn new(count: usize) -> Self {
        Self((0..count as Var).collect())
    }

    /// `var` must stand for itself so far.
    pub fn set(&mut self, var: Var, replacement: Var) {
        self.0[var as usize] = self.get(replacement);
    }

    pub fn get(&mut self, mut var: Var) -> Var {
        while self.0[var as usize] != var {
            self.0[var as usize] = self.0[self.0[var as usize] as usize];
            var = self.0[var as usize];
        }
        var
    }
}

impl Function {
    pub fn replace_uses(&mut self, aliases: &mut Aliases) {
        for block in &mut self.blocks {
            let inputs = block.phis.iter_mut().flat_map(|phi| &mut phi.inputs);
            let operands = block.insts.iter_mut().flat_map(|inst| &mut inst.operands);
            let uses = operands.filter(|operand| !operand.defines).map(|operand| &mut operand.var);
            inputs.chain(uses).for_each(|var| *var = aliases.get(*var));
        }
    }

    /// Removes each phi that only ever has one other variable's value.
    pub fn remove_trivial_phis(&mut self) {
        let mut aliases = Aliases::new(self.vars.len());
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in &mut self.blocks {
                block.phis.retain(|phi| {
                    let mut others = phi
                        .inputs
                        .iter()
                        .map(|&input| aliases.get(input))
                        .filter(|&input| input != phi.var);
                    let only = others.next().filter(|&first| others.all(|other| other == first));
                    only.inspect(|&only| aliases.set(phi.var, only));
                    changed |= only.is_some();
                    only.is_none()
                });
            }
        }
        self.replace_uses(&mut aliases);
    }

    pub fn remove_dead_code(&mut self) {
        let mut counts = self.use_counts();
        let flags = self.live_flags().at_exits;
        for (block, mut flags_matter) in self.blocks.iter_mut().zip(flags).rev() {
            block.insts.reverse();
            block.insts.retain(|inst| {
                let sets_flags = inst
                    .instruction()
                    .is_some_and(|instruction| instruction.rflags_modified() != 0);
                let needed = !inst.is_pure()
                    || sets_flags && flags_matter
                    || inst.definitions().any(|var| counts[var as usize] > 0);
                if needed {
                    flags_matter = inst.needs_flags(flags_matter);
                } else {
                    inst.uses().for_each(|var| counts[var as usize] -= 1);
                }
                needed
            });
            block.insts.reverse();
            block.phis.retain(|phi| {
                let needed = counts[phi.var as usize] > 0;
                phi.inputs
                    .iter()
                    .filter(|_| !needed)
                    .for_each(|&input| counts[input as usize] -= 1);
                needed
            });
        }
    }
}
