//! From Cranelift's source locations to the guest's operators.

use crate::{Ancestry, GuestPlace};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::{Function, Inst};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(super) struct Lineage {
    pub ancestry: Ancestry,
    /// That of each location, from 1.
    pub places: Vec<GuestPlace>,
    /// For the location of an instruction that a load may be merged into, that of the load.
    loads: FxHashMap<u32, u32>,
}

impl Lineage {
    /// The first place of a body that starts at `start`, and stands for the operator `call`, if any.
    pub fn enter(&mut self, call: GuestPlace, start: u32) -> GuestPlace {
        if call.address == 0 {
            self.ancestry.start = start;
        } else {
            self.ancestry.inlined_calls.push(call);
        }
        GuestPlace { address: start, inlining: self.ancestry.inlined_calls.len() as u32 }
    }

    pub fn place(&self, location: u32) -> GuestPlace {
        self.places.get((location as usize).wrapping_sub(1)).copied().unwrap_or_default()
    }

    /// That of an access to memory. If it faults, it is the load's line that matters, not its user's.
    pub fn place_of_access(&self, location: u32) -> GuestPlace {
        self.place(self.loads.get(&location).copied().unwrap_or(location))
    }

    /// Cranelift merges a load into its user or its user's user, if nothing but other merged loads comes
    /// between. Of several that an instruction could take, it takes the latest.
    pub fn find_merged_loads(&mut self, function: &mut Function) {
        let dfg = &function.dfg;
        let mut unplaced = Vec::new();
        // The loads so far, of which those from `first_mergeable` on have no store or call after them.
        let mut loads = Vec::new();
        // For a load or its user, the load's index in `loads`.
        let mut carried: SecondaryMap<Inst, Option<usize>> =
            SecondaryMap::with_capacity(dfg.num_insts());
        for block in function.layout.blocks() {
            let mut first_mergeable = loads.len();
            for inst in function.layout.block_insts(block) {
                let (opcode, location) = (dfg.insts[inst].opcode(), function.srcloc(inst));
                let is_barrier = opcode.can_store() || opcode.is_call();
                if is_barrier || opcode.can_load() {
                    if is_barrier {
                        first_mergeable = loads.len();
                    } else {
                        carried[inst] = Some(loads.len());
                        loads.push(inst);
                    }
                    // An operator's own access keeps its line, even if its address came from a load.
                    self.loads.remove(&location.bits());
                    continue;
                }
                let inputs = dfg.inst_args(inst).iter().filter_map(|&it| dfg.value_def(it).inst());
                let latest = inputs.filter_map(|input| Some((carried[input]?, input))).max();
                let Some((index, input)) = latest.filter(|it| it.0 >= first_mergeable) else {
                    continue;
                };
                if input == loads[index] {
                    carried[inst] = Some(index);
                }
                let load = function.srcloc(loads[index]);
                // What the optimiser has rewritten has no location.
                if location.is_default() {
                    unplaced.push((inst, load));
                } else {
                    self.loads.insert(location.bits(), load.bits());
                }
            }
        }
        unplaced.into_iter().for_each(|(inst, location)| function.set_srcloc(inst, location));
    }
}
