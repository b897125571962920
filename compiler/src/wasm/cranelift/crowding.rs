//! Measures live values again, after Cranelift's optimiser.
//!
//! It shares equal computations and hoists them from loops, which can make values live far longer
//! than any in the Wasm.

use crate::wasm::cost::{Item, Mention, Tally, Work, live_counts};
use cranelift_codegen::ir::{Function, ValueDef};

/// Whether keeping the function's live values would take more than `allowed`.
pub(super) fn is_too_crowded(function: &Function, allowed: Work) -> bool {
    // Most functions would fit even if all their values were live everywhere.
    let dfg = &function.dfg;
    let cases: usize = dfg.jump_tables.values().map(|table| table.all_branches().len()).sum();
    let mut worst = Tally::default();
    worst.add(Item::LiveOnEdge, (dfg.num_values() * (2 * dfg.num_blocks() + cases)) as u64);
    worst.add(Item::LiveAtOperator, (dfg.num_values() * dfg.num_insts()) as u64);
    if worst.optimised() <= allowed {
        return false;
    }
    crowding(function, allowed / Item::LiveOnEdge.price().optimised)
        .is_none_or(|tally| tally.optimised() > allowed)
}

fn crowding(function: &Function, steps: u64) -> Option<Tally> {
    let Function { stencil, .. } = function;
    let (dfg, layout) = (&stencil.dfg, &stencil.layout);
    let (mut edges, mut accesses) = (Vec::new(), Vec::new());
    let mut tally = Tally::default();
    // For each block: its edges, its instructions, and the most values of its own that live at once.
    let mut shapes = vec![(0, 0, 0); dfg.num_blocks()];
    let mut is_live = vec![false; dfg.num_values()];
    let mut last_readers = vec![None; dfg.num_values()];
    for block in layout.blocks() {
        let (mut live, mut most, mut length) = (0u64, 0, 0);
        for inst in layout.block_insts(block).rev() {
            for result in dfg.inst_results(inst) {
                live -= u64::from(std::mem::take(&mut is_live[result.as_u32() as usize]));
            }
            for value in dfg.inst_values(inst) {
                let home = match dfg.value_def(value) {
                    ValueDef::Result(inst, _) => layout.inst_block(inst),
                    ValueDef::Param(home, _) => Some(home),
                    ValueDef::Union(..) => None,
                };
                let variable = value.as_u32();
                match home {
                    Some(home) if home != block => {
                        let last_reader = last_readers[variable as usize].replace(block);
                        if last_reader.is_none() {
                            accesses.push(Mention { variable, reads: false, block: home.as_u32() });
                        }
                        if last_reader != Some(block) {
                            accesses.push(Mention { variable, reads: true, block: block.as_u32() });
                        }
                    }
                    _ => {
                        live += u64::from(!std::mem::replace(&mut is_live[variable as usize], true))
                    }
                }
            }
            let destinations =
                dfg.insts[inst].branch_destination(&dfg.jump_tables, &dfg.exception_tables);
            edges.extend(
                destinations.iter().map(|to| (to.block(&dfg.value_lists).as_u32(), block.as_u32())),
            );
            (most, length) = (most.max(live), length + 1);
        }
        shapes[block.as_u32() as usize] = (0, length, most);
    }
    edges.sort_unstable();
    edges.dedup();
    edges.iter().for_each(|&(to, _)| shapes[to as usize].0 += 1);
    let counts = live_counts(shapes.len(), edges, accesses, steps)?;
    for (live, (edges, length, own)) in counts.into_iter().map(u64::from).zip(shapes) {
        tally.add(Item::LiveOnEdge, live * edges);
        tally.add(Item::LiveAtOperator, (live + own) * length);
    }
    Some(tally)
}
