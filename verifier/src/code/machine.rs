//! The abstract machine: all that the analysis of one function holds, and what it may spend.

use super::domain::path::Path;
use super::domain::state::AbstractState;
use super::domain::value::{AbstractValue, Detail};
use super::findings::Findings;
use super::graph::{DecodedBody, Graph};
use super::limits::{self, MAX_STATE_BYTES};
use super::model::instruction::Instruction;
use super::program::Program;
use super::trace::Trace;
use super::worklist::Worklist;
use crate::violation::Rule;
use std::collections::{BTreeMap, BTreeSet};
use wzc_abi::code::Function;
use wzc_abi::types::FuncType;

/// What an edge costs in a set, and in the list that is made of it.
const EDGE_BYTES: usize = 32;

/// How much of a jump table is used.
#[derive(Clone, Copy)]
pub struct TableUse {
    pub length: u32,
    /// The jump that uses the most.
    pub jump: usize,
}

pub struct AbstractMachine<'a> {
    pub program: &'a Program<'a>,
    pub function: &'a Function,
    pub signature: &'a FuncType,
    pub body: &'a DecodedBody<'a>,
    pub graph: &'a Graph,
    pub work: Worklist<'a>,
    pub findings: Findings,
    pub max_steps: u64,
    pub max_bytes: usize,
    pub gave_up: bool,
    /// What is kept of a number that is stored in the frame.
    pub frame_detail: Detail,
    /// By the table's offset.
    pub jump_tables: BTreeMap<u32, TableUse>,
    /// The edges that can be taken with no chance for an interrupt since their node's start.
    pub uninterruptible_edges: BTreeSet<(u32, u32)>,
    pub trace: Trace,

    /// The instruction that is running, and its index.
    pub instruction: &'a Instruction,
    pub at: usize,
    pub path: Path,
    /// The distance from rsp up to the return address.
    pub depth: u32,
    /// Whether rsp has been lost, so that the block cannot be followed further.
    pub lost: bool,
    /// How many unwind rows start at or before the instruction.
    pub rows_begun: usize,
    /// Whether anything that an unwind row describes may have changed since the row was checked.
    pub frame_changed: bool,
}

impl<'a> AbstractMachine<'a> {
    pub fn new(
        program: &'a Program<'a>,
        function: &'a Function,
        body: &'a DecodedBody<'a>,
        graph: &'a Graph,
        start: AbstractState,
    ) -> Self {
        let signature = &program.module.types[function.type_index as usize];
        let mut work = Worklist::new(graph);
        work.steps += limits::value_steps(signature.params.len());
        Self {
            program,
            function,
            signature,
            body,
            graph,
            work,
            findings: Findings::default(),
            max_steps: limits::steps(function.code.len() + function.constants.len()),
            max_bytes: MAX_STATE_BYTES,
            gave_up: false,
            frame_detail: Detail::All,
            jump_tables: BTreeMap::new(),
            uninterruptible_edges: BTreeSet::new(),
            trace: Trace::new(body),
            instruction: &body.instructions[0],
            at: 0,
            path: Path::new(start),
            depth: 0,
            lost: false,
            rows_begun: 0,
            frame_changed: true,
        }
    }

    /// Records that the instruction breaks a rule.
    #[cold]
    #[inline(never)]
    pub fn fail(&mut self, rule: Rule, message: impl FnOnce(&Self) -> String) {
        if !self.findings.has(rule) {
            let message = message(self);
            self.findings.add(rule, self.at, message);
        }
    }

    #[inline]
    pub fn register(&self, register: u8) -> AbstractValue {
        self.path.state.registers[usize::from(register & 15)]
    }

    pub fn move_to(&mut self, index: usize) {
        (self.at, self.instruction) = (index, &self.body.instructions[index]);
    }

    /// Whether the analysis may go on. If not, the function is rejected.
    #[inline]
    pub fn within_limits(&mut self) -> bool {
        self.work.steps += 1;
        let bytes = limits::state_bytes() + EDGE_BYTES * self.uninterruptible_edges.len();
        if self.work.steps <= self.max_steps && bytes <= self.max_bytes {
            return true;
        }
        self.exceed_limits();
        false
    }

    #[cold]
    fn exceed_limits(&mut self) {
        let limit = match self.work.steps > self.max_steps {
            true => format!("{} analysis steps", self.max_steps),
            false => format!("{} MiB of analysis memory", MAX_STATE_BYTES >> 20),
        };
        self.fail(Rule::ControlFlow, |_| format!("the function exceeds the limit of {limit}"));
        self.gave_up = true;
    }
}
