//! The monitor can fail: with any one rule switched off, it soon sees a mutant misbehave.

use super::Target;
use crate::case::{Case, Finding};
use crate::monitor::Monitor;
use crate::mutation::Mutant;
use wzc_verifier::testing::verify_without;
use wzc_verifier::{Rule, verify};

pub const TARGET: Target = Target { name: "monitor", short_form: 1, must_count: &[], run };

/// How many mutants may be made, for each rule, before the monitor counts as blind.
const PATIENCE: usize = 50_000;

fn only_breaks(rule: Rule, file: &[u8]) -> bool {
    let Err(violations) = verify(file) else { return false };
    let rest = || verify_without(file, rule).err().unwrap_or_default();
    violations.iter().any(|violation| violation.rule == rule)
        && match rule {
            // The code is not analysed unless the container and the metadata are in order.
            Rule::Container => true,
            // A register that is wrong at a return also makes the unwind row there untrue.
            Rule::CalleeSave => rest().iter().all(|violation| violation.rule == Rule::Unwind),
            _ => rest().is_empty(),
        }
}

fn run(case: &mut Case) -> Result<(), Finding> {
    let mut monitor = Monitor::default();
    'rules: for &rule in Rule::ALL {
        for _ in 0..PATIENCE {
            let mutant = Mutant::new(case);
            let file = mutant.file();
            if !only_breaks(rule, &file) {
                continue;
            }
            case.count(&format!("without {rule}: run"));
            if let Err(finding) = monitor.watch(&file, case.rng.u64(..)) {
                case.count(&format!("without {rule}: caught"));
                case.keep(&format!("{rule}.txt"), (mutant.describe() + &finding).as_bytes());
                continue 'rules;
            }
        }
        return Err(format!("the monitor sees nothing wrong without the rule {rule}"));
    }
    Ok(())
}
