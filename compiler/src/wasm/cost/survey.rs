//! Counts the work in a function, one operator at a time, and builds its graph to do so.

use super::liveness::{Mention, live_counts};
use super::{Item, Tally};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use wasmparser::{
    Catch, FuncValidator, ModuleArity, Operator, RefType, ValType, ValidatorResources,
};

type Validator = FuncValidator<ValidatorResources>;

/// How many operands a function that is not optimised holds as values. The rest are in its frame.
pub(crate) const WINDOW: usize = 8;

/// How far the live locals are followed, in edges for each byte of the function.
const LIVENESS_STEPS: u64 = 256;

/// How many operands the validator will check for an operator, beyond the few that any may have.
pub(crate) fn operands_checked(operator: &Operator<'_>, validator: &Validator) -> u64 {
    use Operator as O;
    let label = |depth| match (O::Br { relative_depth: depth }).operator_arity(validator) {
        Some((values, _)) => u64::from(values),
        None => 0,
    };
    let block = |ty| validator.block_type_arity(ty).map_or(0, |(a, b)| u64::from(a + b));
    let all = match operator {
        O::BrTable { targets } => (u64::from(targets.len()) + 1) * label(targets.default()),
        O::TryTable { try_table } => {
            block(try_table.ty) + try_table.catches.iter().map(|c| label(target(c))).sum::<u64>()
        }
        O::Block { blockty } | O::Loop { blockty } | O::If { blockty } | O::Try { blockty } => {
            block(*blockty)
        }
        // A function's parameters are not operands.
        O::End if validator.control_stack_height() == 1 => label(0),
        O::End | O::Else | O::Delegate { .. } => {
            validator.label_block(0).map_or(0, |(ty, _)| block(ty))
        }
        O::ReturnCall { .. } | O::ReturnCallIndirect { .. } | O::ReturnCallRef { .. } => {
            let results = label(validator.control_stack_height().saturating_sub(1));
            results + operator.operator_arity(validator).map_or(0, |(params, _)| params.into())
        }
        _ => operator.operator_arity(validator).map_or(0, |(a, b)| u64::from(a + b)),
    };
    all.saturating_sub(4)
}

fn target(clause: &Catch) -> u32 {
    let (Catch::One { label, .. }
    | Catch::OneRef { label, .. }
    | Catch::All { label }
    | Catch::AllRef { label }) = clause;
    *label
}

/// A stretch of code with no branch in or out.
#[derive(Clone, Copy, Default)]
struct Stretch {
    edges: u32,
    operators: u32,
    calls: u32,
    /// The operands that are there at its start, and the most at any point.
    operands: u32,
    most_operands: u32,
    /// The locals that it writes before it reads them.
    written: u32,
    /// The fewest edges that lead to it, which bound its dominators. `None` if nothing does.
    distance: Option<u32>,
}

/// An open `block`, `loop`, `if` or `try`.
struct Construct {
    /// Where a branch to it goes, if there is one.
    label: Option<u32>,
    is_loop: bool,
    /// Where its next arm comes from: the condition of an `if`, or the pad of a `try`.
    next_arm: Option<u32>,
    is_try: bool,
    /// The landing pad for what is thrown in it.
    pad: Option<u32>,
}

pub(crate) struct Survey {
    tally: Tally,
    blocks: Vec<Stretch>,
    current: u32,
    /// As `(to, from)`.
    edges: Vec<(u32, u32)>,
    accesses: Vec<Mention>,
    /// The block in which each local was last accessed.
    last_access: FxHashMap<u32, u32>,
    frames: Vec<Construct>,
    loop_depth: u64,
    deepest_loop: u64,
    /// The item for the last operator.
    previous: Item,
    /// The height of the operand stack.
    height: u32,
}

/// What a [`Survey`] found.
#[derive(Clone, Debug, Default)]
pub(crate) struct Census {
    pub tally: Tally,
    /// The locals that the code names, in order.
    pub used_locals: Vec<u32>,
    /// The most values that are live at once. `None` if they are too many to count.
    pub most_live: Option<u32>,
    pub deepest_loop: u64,
    /// The most edges that must be followed to reach any operator.
    pub farthest: u64,
}

impl Survey {
    pub fn new() -> Self {
        let function =
            Construct { label: None, is_loop: false, next_arm: None, is_try: false, pad: None };
        Self {
            tally: Tally::default(),
            blocks: vec![Stretch { distance: Some(0), ..Stretch::default() }],
            current: 0,
            edges: Vec::new(),
            accesses: Vec::new(),
            last_access: FxHashMap::default(),
            frames: vec![function],
            loop_depth: 0,
            deepest_loop: 0,
            previous: Item::Marker,
            height: 0,
        }
    }

    pub fn is_in_loop(&self) -> bool {
        self.loop_depth > 0
    }

    /// Notes an operator that `validator` has just accepted. `code` starts with its encoding, and
    /// `wide` is its [`operands_checked`].
    pub fn operator(
        &mut self,
        operator: &Operator<'_>,
        code: &[u8],
        wide: u64,
        validator: &Validator,
    ) {
        let item = Item::of(code, self.previous);
        self.previous = item;
        self.tally.add(item, 1);
        self.tally.add(Item::Operator, 1);
        self.tally.add(Item::LoopLevel, self.loop_depth.pow(2));
        self.deepest_loop = self.deepest_loop.max(self.loop_depth);
        self.height = validator.operand_stack_height();
        self.tally.add(Item::DeepOperand, u64::from(self.height as usize > WINDOW));
        let block = &mut self.blocks[self.current as usize];
        block.operators += 1 + wide.min(2000) as u32;
        block.calls += u32::from(matches!(item, Item::Call | Item::TableCall | Item::Helper));
        block.most_operands = block.most_operands.max(self.height);
        let wide = self.flow(operator, wide, validator);
        self.tally.add(Item::WideValue, wide);
        // The runtime is told of each exception that is on the stack.
        let results = (0..=wide.min(1000) as usize).map(|depth| validator.get_operand_type(depth));
        let exceptions = results.filter(|ty| is_exception(ty.flatten())).count();
        self.tally.add(Item::Helper, exceptions as u64);
    }

    /// Follows the operator's accesses and branches, and returns how many wide values it moves.
    fn flow(&mut self, operator: &Operator<'_>, wide: u64, validator: &Validator) -> u64 {
        use Operator as O;
        match *operator {
            O::LocalGet { local_index } => self.access(local_index, true),
            O::LocalSet { local_index } | O::LocalTee { local_index } => {
                self.access(local_index, false);
                self.tally
                    .add(Item::Helper, is_exception(validator.get_local_type(local_index)).into());
            }
            O::Block { .. } => _ = self.open(),
            O::Loop { .. } => {
                self.loop_depth += 1;
                let header = self.go_on();
                let frame = self.open();
                (frame.label, frame.is_loop) = (Some(header), true);
            }
            O::If { .. } => {
                self.open().next_arm = Some(self.current);
                self.go_on();
            }
            O::Try { .. } => self.open_try(&[]),
            O::TryTable { ref try_table } => self.open_try(&try_table.catches),
            O::Else | O::Catch { .. } | O::CatchAll => self.next_arm(),
            O::End => self.close(0),
            O::Delegate { relative_depth } => self.close(relative_depth),
            O::Br { relative_depth } => {
                self.branch(self.current, relative_depth);
                self.stop();
            }
            O::BrIf { relative_depth }
            | O::BrOnNull { relative_depth }
            | O::BrOnNonNull { relative_depth } => {
                self.branch(self.current, relative_depth);
                self.go_on();
            }
            O::BrTable { ref targets } => {
                let depths: BTreeSet<_> =
                    targets.targets().flatten().chain([targets.default()]).collect();
                self.tally.add(Item::Case, targets.len().into());
                self.tally.add(Item::Target, depths.len() as u64);
                depths.iter().for_each(|&depth| self.branch(self.current, depth));
                self.stop();
                return wide / (u64::from(targets.len()) + 1) * depths.len() as u64;
            }
            O::Call { .. } | O::CallIndirect { .. } | O::CallRef { .. } => self.may_throw(),
            O::Throw { .. } | O::ThrowRef | O::Rethrow { .. } => {
                self.may_throw();
                self.stop();
            }
            O::Return => {
                self.branch(self.current, self.frames.len() as u32 - 1);
                self.stop();
            }
            O::Unreachable
            | O::ReturnCall { .. }
            | O::ReturnCallIndirect { .. }
            | O::ReturnCallRef { .. } => self.stop(),
            _ => {}
        }
        wide
    }

    fn access(&mut self, variable: u32, reads: bool) {
        if self.last_access.insert(variable, self.current) != Some(self.current) {
            self.accesses.push(Mention { variable, reads, block: self.current });
            self.blocks[self.current as usize].written += u32::from(!reads);
        }
    }

    fn new_block(&mut self) -> u32 {
        self.blocks.push(Stretch::default());
        self.blocks.len() as u32 - 1
    }

    fn edge(&mut self, from: u32, to: u32) {
        self.edges.push((to, from));
        let arriving = self.blocks[from as usize].distance.map(|distance| distance + 1);
        let distance = &mut self.blocks[to as usize].distance;
        *distance = arriving.into_iter().chain(*distance).min();
        let edges = &mut self.blocks[to as usize].edges;
        *edges += 1;
        // Dominators are found by walking from each predecessor of a join back to the others.
        let first = self.blocks[to as usize].edges == 1;
        self.tally.add(Item::JoinSpan, if first { 0 } else { from.abs_diff(to).into() });
    }

    fn enter(&mut self, block: u32) {
        self.current = block;
        self.blocks[block as usize].operands = self.height;
    }

    /// Goes on in a new block, which the current one leads to.
    fn go_on(&mut self) -> u32 {
        let next = self.new_block();
        self.edge(self.current, next);
        self.enter(next);
        next
    }

    /// Goes on in a block that nothing leads to.
    fn stop(&mut self) {
        self.current = self.new_block();
    }

    fn pad(&self) -> Option<u32> {
        self.frames.last().and_then(|frame| frame.pad)
    }

    fn may_throw(&mut self) {
        if let Some(pad) = self.pad() {
            self.tally.add(Item::CatchingCall, 1);
            self.edge(self.current, pad);
            self.go_on();
        }
    }

    fn open(&mut self) -> &mut Construct {
        let pad = self.pad();
        self.frames.push_mut(Construct {
            label: None,
            is_loop: false,
            next_arm: None,
            is_try: false,
            pad,
        })
    }

    fn open_try(&mut self, clauses: &[Catch]) {
        let pad = self.new_block();
        let mut unmatched = pad;
        for clause in clauses {
            self.branch(unmatched, target(clause));
            unmatched = self.after_clause(unmatched);
        }
        let frame = self.open();
        (frame.next_arm, frame.is_try, frame.pad) = (Some(unmatched), true, Some(pad));
    }

    /// Where an exception goes that the clause tested in this block does not match.
    fn after_clause(&mut self, block: u32) -> u32 {
        self.tally.add(Item::Clause, 1);
        self.blocks[block as usize].operands = self.height;
        let next = self.new_block();
        self.edge(block, next);
        next
    }

    fn branch(&mut self, from: u32, depth: u32) {
        let index = self.frames.len() - 1 - depth as usize;
        let label = self.frames[index].label.unwrap_or_else(|| self.new_block());
        self.frames[index].label = Some(label);
        self.edge(from, label);
    }

    fn next_arm(&mut self) {
        self.branch(self.current, 0);
        let index = self.frames.len() - 1;
        let Some(from) = self.frames[index].next_arm.take() else { return };
        self.current = from;
        self.go_on();
        if self.frames[index].is_try {
            self.frames[index].next_arm = Some(self.after_clause(from));
            self.frames[index].pad = self.frames[index - 1].pad;
        }
    }

    /// What a `try` does not catch skips `delegates` more frames.
    fn close(&mut self, delegates: u32) {
        let index = self.frames.len() - 1;
        match self.frames[index] {
            Construct { next_arm: Some(unmatched), is_try: true, .. } => {
                if let Some(pad) = self.frames[index - 1 - delegates as usize].pad {
                    self.edge(unmatched, pad);
                }
            }
            Construct { next_arm: Some(_), .. } => self.next_arm(),
            _ => {}
        }
        match self.frames.pop() {
            Some(Construct { is_loop: true, .. }) => self.loop_depth -= 1,
            Some(Construct { label: Some(exit), .. }) => {
                self.edge(self.current, exit);
                self.enter(exit);
            }
            _ => {}
        }
    }

    /// `bytes` is the size of the function's body.
    pub fn finish(self, bytes: usize) -> Census {
        let Self { mut tally, blocks, edges, accesses, last_access, deepest_loop, .. } = self;
        let mut used_locals: Vec<_> = last_access.into_keys().collect();
        used_locals.sort_unstable();
        tally.add(Item::Local, used_locals.len() as u64);
        tally.add(Item::Edge, edges.len() as u64);
        let counts = live_counts(blocks.len(), edges, accesses, LIVENESS_STEPS * bytes as u64);
        let (mut most_live, mut farthest) = (0, 0);
        for block in &blocks {
            let distance = u64::from(block.distance.unwrap_or(0));
            tally.add(Item::Dominator, distance * u64::from(block.operators));
            farthest = farthest.max(distance);
        }
        for (&locals, block) in counts.iter().flatten().zip(&blocks) {
            let live = locals + block.written + block.most_operands;
            tally
                .add(Item::LiveOnEdge, u64::from(locals + block.operands) * u64::from(block.edges));
            tally.add(Item::LiveAtOperator, u64::from(live) * u64::from(block.operators));
            tally.add(Item::LiveAtCall, u64::from(live) * u64::from(block.calls));
            most_live = most_live.max(live);
        }
        Census { tally, used_locals, most_live: counts.map(|_| most_live), deepest_loop, farthest }
    }
}

fn is_exception(ty: Option<ValType>) -> bool {
    matches!(ty, Some(ValType::Ref(ty)) if ty.nullable() == RefType::EXNREF)
}
