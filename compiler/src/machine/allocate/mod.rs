//! Register allocation by estimated frequency.
//!
//! A front end's allocator may know loop depth, but not branch probabilities. This one walks the blocks
//! in order and, when it runs out of registers, gives up the one whose next use is expected last. Where
//! paths meet, the likelier ones decide what is in which register, so the moves land on the unlikely ones.
//!
//! `coalesce` removes the phis, and `forecast` finds the next uses. `walk` chooses the registers and
//! makes a `plan`, `spills` places its stores and slots, and `emit` writes the instructions. `check`
//! proves that the result computes what the input does.

mod check;
mod coalesce;
mod emit;
mod forecast;
mod liveness;
mod plan;
mod spills;
#[cfg(test)]
mod tests;
mod walk;

pub(super) use check::check;
pub(super) use emit::Allocated;

use super::flow::Loops;
use super::ssa::SsaFunction;
use crate::Obstacle;
use forecast::Forecast;
use plan::Plan;
use walk::Walk;

/// What a loop's back edges prefer is known only from the walk before.
const WALKS_WITH_LOOPS: usize = 3;

pub(super) fn allocate(mut function: SsaFunction, has_avx: bool) -> Result<Allocated, Obstacle> {
    coalesce::remove_phis(&mut function)?;
    let predecessors = function.blocks.iter().map(|block| block.predecessors.clone()).collect();
    let loops = Loops::find(&predecessors)?;
    let live = liveness::live_in(&function, |_| true)?;
    let forecast = Forecast::of(&function, &live, &loops);

    let mut walk = Walk::new(&function, &forecast, &loops);
    let mut attempt = |spare: Plan| {
        let mut plan = walk.run(spare);
        spills::choose_stores(&function, &mut plan);
        (plan::cost(&function, &plan), plan)
    };
    let (mut least, mut plan) = attempt(Plan::new());
    let mut spare = Plan::new();
    for _ in 1..if loops.exist() { WALKS_WITH_LOOPS } else { 1 } {
        let (cost, other) = attempt(spare);
        if cost >= least {
            break;
        }
        (least, spare) = (cost, std::mem::replace(&mut plan, other));
    }
    let slots = spills::assign_slots(&function, &plan, &live);
    Ok(emit::emit(function, plan, slots, has_avx))
}
