//! Runs the blocks of one function until what is known at each start stops changing.
//!
//! That can take a round for each of a loop's variables, so shortcuts are tried first. Each only
//! forgets what the exact analysis would keep, so what it accepts is safe. Its rejection proves nothing.

use super::domain::value::Detail;
use super::graph::{DecodedBody, Graph, Node};
use super::interpreter::initial_state;
use super::limits::{self, CHEAP_STATE_BYTES, CHEAP_TEXT_BYTES, MAX_INSTRUCTIONS};
use super::machine::AbstractMachine;
use super::program::Program;
use super::rules;
use super::seen::Seen;
use crate::violation::{Rule, Violation};
use wzc_abi::code::Function;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Attempt {
    /// As `Guessing`, and of numbers in the frame or at the head of a loop keep only the width. Most
    /// loops then take one round.
    Quick,
    /// At the head of a slow loop, forget what `chains` guesses will be lost anyway.
    Guessing,
    /// Forget the bounds of all numbers in the frame. Code that is not optimised needs none.
    RoughFrame,
    Exact,
}

impl AbstractMachine<'_> {
    fn run(&mut self) {
        self.check_table_offsets();
        self.work.reach(0, &self.path.state);
        while !self.gave_up
            && let Some(node) = self.work.next(self.body, &mut self.path.state)
        {
            self.path.start_block();
            match node {
                Node::Block(first) => self.run_block(first),
                Node::Table(start) => self.run_jump_table(start),
            }
        }
        self.check_cycles();
        self.check_alignment();
    }
}

/// The function's violations, and the steps that it took to find them. With `only_if_cheap`, a
/// function that is costly or exceeds a limit may get no verdict.
pub fn check_function(
    program: &Program<'_>,
    function: &Function,
    seen: &mut Seen,
    only_if_cheap: bool,
) -> (Option<Vec<Violation>>, u64) {
    let bytes = function.code.len() + function.constants.len();
    if only_if_cheap && bytes > CHEAP_TEXT_BYTES {
        return (None, 0);
    }
    let refuse = |message: String| {
        (Some(vec![Violation::new(Rule::ControlFlow, message).in_function(&function.name)]), 0)
    };
    let instructions =
        rules::instruction::decode(program.text, &function.code, program.module.cpu, seen);
    if instructions.is_empty() {
        return refuse("the function has no instructions".into());
    } else if instructions.len() > MAX_INSTRUCTIONS {
        return refuse(format!(
            "the function exceeds the limit of {MAX_INSTRUCTIONS} instructions"
        ));
    }
    let body = DecodedBody::new(program, function, instructions);
    let mut steps = 0;
    let graph = Graph::new(program.text, function, &body, &mut steps);
    let mut attempt = Attempt::Quick;
    let findings = loop {
        let start = initial_state(program, function, &body);
        let mut machine = AbstractMachine::new(program, function, &body, &graph, start);
        machine.work.may_guess = matches!(attempt, Attempt::Quick | Attempt::Guessing);
        (machine.frame_detail, machine.work.loop_detail) = match attempt {
            Attempt::Quick => (Detail::Width, Detail::Width),
            Attempt::RoughFrame => (Detail::None, Detail::All),
            Attempt::Guessing | Attempt::Exact => (Detail::All, Detail::All),
        };
        if attempt != Attempt::Exact {
            machine.max_steps = limits::shortcut_steps(bytes);
        }
        if only_if_cheap {
            machine.max_bytes = CHEAP_STATE_BYTES;
        }
        machine.run();
        steps += machine.work.steps;
        let is_accepted = machine.findings.is_empty();
        attempt = match attempt {
            _ if only_if_cheap && machine.gave_up => return (None, steps),
            Attempt::Quick if !is_accepted => Attempt::Guessing,
            Attempt::Guessing if !is_accepted && (machine.work.has_guessed || machine.gave_up) => {
                Attempt::RoughFrame
            }
            Attempt::RoughFrame if !is_accepted => Attempt::Exact,
            _ => break machine.findings,
        };
    };
    (Some(findings.into_violations(program.text, function, &body.instructions)), steps)
}
