//! From Cranelift's source locations to the guest's operators.

use crate::{Ancestry, GuestPlace};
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

    /// Cranelift merges only the latest load, into its user or its user's user.
    pub fn find_merged_loads(&mut self, function: &mut Function) {
        let (mut users, mut unplaced) = (Vec::<Inst>::new(), Vec::new());
        let dfg = &function.dfg;
        for inst in function.layout.blocks().flat_map(|block| function.layout.block_insts(block)) {
            let (opcode, location) = (dfg.insts[inst].opcode(), function.srcloc(inst));
            let mut inputs = dfg.inst_args(inst).iter().filter_map(|&it| dfg.value_def(it).inst());
            if opcode.can_load() || opcode.can_store() || opcode.is_call() {
                users.clear();
                users.extend(opcode.can_load().then_some(inst));
                self.loads.remove(&location.bits());
            } else if inputs.any(|input| users.contains(&input)) {
                let load = function.srcloc(users[0]);
                // What the optimiser has rewritten has no location.
                if location.is_default() {
                    unplaced.push((inst, load));
                } else {
                    self.loads.insert(location.bits(), load.bits());
                }
                users.extend((users.len() < 3).then_some(inst));
            }
        }
        unplaced.into_iter().for_each(|(inst, location)| function.set_srcloc(inst, location));
    }
}
