//! Decides which functions check the stack.
//!
//! A function leaves that to its callers if it and its callees need little, and it is not where a
//! cycle of calls closes.

use super::Units;
use crate::machine::{Callee, FrameLayout, Function};
use crate::pipeline::Unit;
use crate::source::Source;
use wzc_abi::limits::{INDIRECT_CALL_STACK, STACK_RESERVE};

/// Half the reserve, so that a caller with an ordinary frame needs only the short check.
const MOST_LEFT_TO_CALLERS: u32 = STACK_RESERVE / 2;

#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    /// What the function's callers prove.
    pub needed: u32,
    /// What it proves itself.
    pub check: Option<u32>,
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    NotYet,
    Open { closes_cycle: bool },
    Done,
}

pub(super) fn plan(
    source: &Source<'_>,
    units: &Units,
    functions: &[Function],
    layouts: &[FrameLayout],
) -> Vec<Plan> {
    let callees = |index: usize| {
        functions[index].calls().filter_map(|(call, _)| match call.callee {
            Callee::Function(function) => Some(units.index(Unit::body(function))),
            _ => None,
        })
    };
    let mut plans = vec![Plan::default(); functions.len()];
    let mut visits = vec![Visit::NotYet; functions.len()];
    let mut path = Vec::new();
    for root in 0..functions.len() {
        let mut next = Some(root);
        loop {
            if let Some(index) = next {
                match visits[index] {
                    Visit::NotYet => {
                        visits[index] = Visit::Open { closes_cycle: false };
                        path.push((index, callees(index)));
                    }
                    Visit::Open { .. } => visits[index] = Visit::Open { closes_cycle: true },
                    Visit::Done => {}
                }
            } else if let Some((index, _)) = path.pop() {
                let unit = units.0[index];
                let total = total_need(units, &functions[index], layouts[index].depth(), &plans);
                let referenced = source.functions[unit.function as usize].handle != 0;
                let most = if referenced { INDIRECT_CALL_STACK } else { MOST_LEFT_TO_CALLERS };
                if unit.is_entry
                    || total > most
                    || visits[index] == (Visit::Open { closes_cycle: true })
                {
                    plans[index].check = Some(total);
                } else {
                    plans[index].needed = total;
                }
                visits[index] = Visit::Done;
            }
            let Some((_, remaining)) = path.last_mut() else { break };
            next = remaining.next();
        }
    }
    plans
}

/// The stack that a function uses below its return address, with what it proves for its callees.
fn total_need(units: &Units, function: &Function, depth: u32, plans: &[Plan]) -> u32 {
    let calls = function.calls().map(|(call, is_tail)| {
        let callee = match call.callee {
            Callee::Function(function) => plans[units.index(Unit::body(function))].needed,
            Callee::Table { .. } => INDIRECT_CALL_STACK,
            Callee::Import(_) | Callee::Helper(_) => 0,
        };
        if is_tail { callee } else { depth + 8 + callee }
    });
    calls.fold(depth, u32::max)
}
