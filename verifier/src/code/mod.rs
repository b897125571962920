//! Proves the nine rules about machine code, by abstract interpretation.
//!
//! Each function is proved alone. It assumes of its callers and callees only what `docs/internals/abi.md`
//! promises, and is held to the same promises, so the rules follow for every execution by induction
//! on its length.
//!
//! - `domain` is what the analysis knows at one point of a function.
//! - `model` is what each allowed instruction does to that knowledge.
//! - `rules` is what must be known before an instruction may run.
//! - `machine` holds the analysis of one function. The model and the rules are its methods, and
//!   `interpreter` applies them to a block.
//! - `fixpoint` does that over the `graph` until nothing changes. The `worklist` has a block run again
//!   whenever what is known at its start weakens, so the rules are checked against every way to reach it.

mod chains;
mod domain;
mod findings;
mod fixpoint;
mod graph;
mod interpreter;
mod lazy_tables;
mod limits;
mod machine;
mod model;
#[cfg(feature = "testing")]
pub mod probe;
mod program;
mod rules;
mod seen;
mod trace;
mod worklist;

pub use lazy_tables::build_lazy_tables;
pub use rules::instruction::allows;

use crate::violation::{Rule, Violation};
use program::Program;
use seen::Seen;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::{iter, thread};
use wzc_abi::module::Module;

/// How far the threads have come.
#[derive(Default)]
struct Progress {
    next_function: AtomicUsize,
    violations: AtomicUsize,
    steps: AtomicU64,
    /// The steps spent on functions that were then put off. Checking those takes as many again.
    wasted_steps: AtomicU64,
}

impl Progress {
    fn least_steps(&self) -> u64 {
        self.steps.load(Relaxed).max(self.wasted_steps.load(Relaxed))
    }
}

/// What one thread made of the functions that it took, by their indices.
#[derive(Default)]
struct Share {
    found: Vec<(usize, Violation)>,
    put_off: Vec<usize>,
}

/// Checks every function. The metadata's ranges, orders and indices must have been checked.
pub(crate) fn check(module: &Module, text: &[u8]) -> Vec<Violation> {
    let Some(program) = Program::new(module, text) else {
        return vec![Violation::new(Rule::Container, "the context is too large")];
    };
    let progress = Progress::default();
    let work = |only_if_cheap| {
        let next = || progress.next_function.fetch_add(1, Relaxed);
        check_some(&program, &progress, iter::repeat_with(next), only_if_cheap)
    };
    let mut found = thread::scope(|scope| {
        // A thread that cannot start leaves its share to the others.
        let others: Vec<_> = (1..limits::threads(text.len()))
            .filter_map(|_| thread::Builder::new().spawn_scoped(scope, || work(true)).ok())
            .collect();
        let mut found = work(false).found;
        for other in others {
            let share = other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            found.extend(share.found);
            found.extend(check_some(&program, &progress, share.put_off, false).found);
        }
        found
    });
    found.sort_by_key(|(function, _)| *function);
    let mut violations: Vec<_> = found.into_iter().map(|(_, violation)| violation).collect();
    violations.truncate(limits::MAX_VIOLATIONS);
    violations.extend(rules::unwind::check_nothing_between_functions(module));
    let most = limits::module_steps(text.len());
    if progress.least_steps() > most {
        let message = format!("the module exceeds the limit of {most} analysis steps");
        violations.push(Violation::new(Rule::ControlFlow, message));
    }
    violations
}

/// Takes functions in turn until none is left, or the module is rejected anyway.
fn check_some(
    program: &Program<'_>,
    progress: &Progress,
    indices: impl IntoIterator<Item = usize>,
    only_if_cheap: bool,
) -> Share {
    let (mut share, mut indices) = (Share::default(), indices.into_iter());
    let mut seen = Seen::new(program.text);
    while progress.violations.load(Relaxed) < limits::MAX_VIOLATIONS
        && progress.least_steps() <= limits::module_steps(program.text.len())
        && let Some(index) = indices.next()
        && let Some(function) = program.module.functions.get(index)
    {
        match fixpoint::check_function(program, function, &mut seen, only_if_cheap) {
            (Some(violations), steps) => {
                progress.steps.fetch_add(steps, Relaxed);
                progress.violations.fetch_add(violations.len(), Relaxed);
                share.found.extend(violations.into_iter().map(|violation| (index, violation)));
            }
            (None, steps) => {
                progress.wasted_steps.fetch_add(steps, Relaxed);
                share.put_off.push(index);
            }
        }
    }
    share
}
