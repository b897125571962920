//! A function's instructions, and a first guess at how control moves between them.
//!
//! The guess decides only where states are kept and in which order blocks run. The analysis finds
//! each edge for itself, and rejects one that leads anywhere but to a node. It follows no edge to a
//! block that is not counted here, so a block's last run covers every way to reach it.

use super::model::instruction::{Instruction, IntegerOp, X86Op, X86Operand};
use super::program::Program;
use std::ops::Range;
use wzc_abi::code::{Function, LandingPad, TrapSite, UnwindRow};

/// The size of a jump table's entry.
pub const JUMP_ENTRY: u32 = 4;

const NO_NODE: u32 = u32::MAX;

/// A function, decoded from its first byte to its last, with its part of the module's tables.
pub struct DecodedBody<'a> {
    pub instructions: Vec<Instruction>,
    pub rows: &'a [UnwindRow],
    pub traps: &'a [TrapSite],
    pub pads: &'a [LandingPad],
    pub has_locked_access: bool,
    /// The instructions that may lead elsewhere, or take the address of a jump table.
    waypoints: Vec<u32>,
    /// For each 64 bytes: a bit for each at which an instruction starts, and how many start up to
    /// their end.
    starts: Vec<(u64, usize)>,
}

/// The items, which ascend by `offset`, that lie in `range`.
pub fn within<'a, T>(items: &'a [T], range: &Range<u32>, offset: impl Fn(&T) -> u32) -> &'a [T] {
    let items = &items[items.partition_point(|item| offset(item) < range.start)..];
    // Few lie in it, and counting those touches less memory than a second search.
    &items[..items.iter().take_while(|item| offset(item) < range.end).count()]
}

impl<'a> DecodedBody<'a> {
    pub fn new(program: &Program<'a>, function: &Function, instructions: Vec<Instruction>) -> Self {
        let (module, code) = (program.module, &function.code);
        let mut starts = vec![(0, 0); code.len().div_ceil(64)];
        let (mut waypoints, mut count) = (vec![0; instructions.len()], 0);
        let mut has_locked_access = false;
        // This has no branch, as none could be predicted.
        for (index, instruction) in instructions.iter().enumerate() {
            let at = (instruction.offset - code.start) as usize;
            starts[at / 64] = (starts[at / 64].0 | 1 << (at % 64), index + 1);
            waypoints[count] = index as u32;
            count += usize::from(instruction.transfers() | instruction.memory.in_text);
            has_locked_access |= instruction.memory.is_locked;
        }
        waypoints.truncate(count);
        Self {
            has_locked_access,
            waypoints,
            starts,
            instructions,
            rows: within(&module.unwind, code, |row| row.offset),
            traps: within(&module.traps, code, |site| site.offset),
            pads: within(&module.landing_pads, code, |pad| pad.return_offset),
        }
    }

    /// The instruction that starts at this offset in the text.
    pub fn index_at(&self, offset: i64) -> Option<usize> {
        let at = usize::try_from(offset.checked_sub(self.instructions[0].offset.into())?).ok()?;
        let &(bits, up_to_end) = self.starts.get(at / 64)?;
        let from_here = bits >> (at % 64);
        (from_here & 1 == 1).then(|| up_to_end - from_here.count_ones() as usize)
    }

    /// The handler for an exception in this call.
    pub fn handler_of(&self, call: &Instruction) -> Option<u32> {
        let found = self.pads.binary_search_by_key(&call.end(), |pad| pad.return_offset);
        found.ok().map(|index| self.pads[index].handler)
    }
}

/// Where the jump-table entry at `entry` leads, in the table at `start`.
pub fn jump_target(text: &[u8], start: u32, entry: u32) -> Option<i64> {
    let bytes = text.get(entry as usize..)?.first_chunk()?;
    Some(i64::from(start) + i64::from(i32::from_le_bytes(*bytes)))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Node {
    /// The instructions from this one up to the next node. Branches may leave on the way.
    Block(usize),
    /// The jump table at this offset. All jumps through it meet here, so it is walked once for all.
    Table(u32),
}

/// Node 0 is the function's start.
pub struct Graph {
    pub nodes: Vec<Node>,
    /// Each node's place in reverse postorder.
    pub ranks: Vec<u32>,
    /// The nodes, by rank.
    pub order: Vec<u32>,
    /// Whether an edge seems to lead to each node against that order.
    pub is_loop_head: Vec<bool>,
    /// Whether more than one edge seems to lead to each node.
    pub is_join: Vec<bool>,
    /// For each instruction, the node that starts there.
    starts: Vec<u32>,
    /// For each instruction, the node that it jumps, branches or throws to.
    targets: Vec<u32>,
    /// The offsets of what may be jump tables, ascending, with their nodes.
    tables: Vec<(u32, u32)>,
}

/// The address that the instruction takes of one of the function's constants.
fn constant_address(instruction: &Instruction, function: &Function) -> Option<u32> {
    let offset = u32::try_from(instruction.memory.displacement).ok()?;
    let takes =
        instruction.memory.in_text && instruction.op == X86Op::Integer(IntegerOp::LoadAddress);
    (takes && function.constants.contains(&offset)).then_some(offset)
}

impl Graph {
    /// Adds to `steps` the jump-table entries that it reads.
    pub fn new(text: &[u8], function: &Function, body: &DecodedBody<'_>, steps: &mut u64) -> Self {
        let count = body.instructions.len();
        let mut graph = Self {
            nodes: Vec::with_capacity(body.waypoints.len()),
            ranks: Vec::new(),
            order: Vec::with_capacity(body.waypoints.len()),
            is_loop_head: Vec::new(),
            is_join: Vec::new(),
            starts: vec![NO_NODE; count],
            targets: vec![NO_NODE; count],
            tables: Vec::new(),
        };
        graph.add_block(0);
        let cases = graph.add_tables(text, function, body, steps);
        let mut last_table = None;
        for &index in &body.waypoints {
            let (index, instruction) = (index as usize, &body.instructions[index as usize]);
            last_table = constant_address(instruction, function).or(last_table);
            let offset = match (instruction.op, instruction.operands[0]) {
                (X86Op::Call, _) => body.handler_of(instruction).map(i64::from),
                (X86Op::Jump, X86Operand::Register { .. }) => {
                    let table = last_table.and_then(|start| graph.table_at(start));
                    graph.targets[index] = table.unwrap_or(NO_NODE);
                    continue;
                }
                _ => instruction.target(),
            };
            if let Some(target) = offset.and_then(|offset| body.index_at(offset)) {
                graph.targets[index] = graph.add_block(target);
            }
        }
        let edges = graph.edges(body, &cases);
        graph.rank(&edges);
        graph
    }

    /// In the order of the nodes that they leave. `cases` are those that leave tables.
    fn edges(&self, body: &DecodedBody<'_>, cases: &[(u32, u32)]) -> Vec<(u32, u32)> {
        let mut edges = Vec::with_capacity(body.waypoints.len() + self.nodes.len());
        for (from, &node) in (0..).zip(&self.nodes) {
            let Node::Block(first) = node else {
                edges.extend(within(cases, &(from..from + 1), |edge| edge.0));
                continue;
            };
            for index in first..body.instructions.len() {
                edges.extend(self.target_of(index).map(|to| (from, to)));
                if !body.instructions[index].falls_through() {
                    break;
                } else if let Some(next) = self.block_at(index + 1) {
                    edges.push((from, next));
                    break;
                }
            }
        }
        edges
    }

    fn add_block(&mut self, index: usize) -> u32 {
        if self.starts[index] == NO_NODE {
            self.starts[index] = self.nodes.len() as u32;
            self.nodes.push(Node::Block(index));
        }
        self.starts[index]
    }

    /// Takes each constant whose address is taken for a table, as far as its entries make sense.
    fn add_tables(
        &mut self,
        text: &[u8],
        function: &Function,
        body: &DecodedBody<'_>,
        steps: &mut u64,
    ) -> Vec<(u32, u32)> {
        let waypoints = body.waypoints.iter().map(|&index| &body.instructions[index as usize]);
        let addresses = waypoints.filter_map(|it| constant_address(it, function));
        let mut starts: Vec<_> = addresses.collect();
        starts.sort_unstable();
        starts.dedup();
        let mut edges = Vec::new();
        for (rank, &start) in starts.iter().enumerate() {
            let table = self.nodes.len() as u32;
            self.nodes.push(Node::Table(start));
            self.tables.push((start, table));
            let end = starts.get(rank + 1).copied().unwrap_or(function.constants.end);
            let mut targets = Vec::new();
            for entry in (start..end).step_by(JUMP_ENTRY as usize) {
                *steps += 1;
                let target = jump_target(text, start, entry).and_then(|it| body.index_at(it));
                let Some(target) = target else { break };
                targets.push(target);
            }
            targets.sort_unstable();
            targets.dedup();
            edges.extend(targets.into_iter().map(|target| (table, self.add_block(target))));
        }
        edges
    }

    /// Orders the nodes by a depth-first search. Any order would be sound, as each cycle has an edge
    /// against it. In this one most nodes come after all that leads to them, so they run less often.
    fn rank(&mut self, edges: &[(u32, u32)]) {
        let count = self.nodes.len();
        let mut seen = vec![false; count];
        seen[0] = true;
        self.is_join = self.nodes.iter().map(|node| matches!(node, Node::Table(_))).collect();
        for &(_, to) in edges {
            self.is_join[to as usize] |= std::mem::replace(&mut seen[to as usize], true);
        }
        let mut firsts = vec![0; count + 1];
        edges.iter().for_each(|&(from, _)| firsts[from as usize + 1] += 1);
        (0..count).for_each(|node| firsts[node + 1] += firsts[node]);
        let successors = |node: u32| edges[firsts[node as usize]..firsts[node as usize + 1]].iter();
        seen.fill(false);
        self.ranks = vec![0; count];
        let (mut stack, mut postorder) = (Vec::with_capacity(count), Vec::with_capacity(count));
        for root in 0..count as u32 {
            if std::mem::replace(&mut seen[root as usize], true) {
                continue;
            }
            stack.push((root, successors(root)));
            while let Some((node, unvisited)) = stack.last_mut() {
                match unvisited.find(|(_, to)| !std::mem::replace(&mut seen[*to as usize], true)) {
                    Some(&(_, to)) => stack.push((to, successors(to))),
                    None => {
                        postorder.push(*node);
                        stack.pop();
                    }
                }
            }
            for node in postorder.drain(..).rev() {
                self.ranks[node as usize] = self.order.len() as u32;
                self.order.push(node);
            }
        }
        self.is_loop_head = vec![false; count];
        for (from, to) in edges.iter().map(|&(from, to)| (from as usize, to as usize)) {
            self.is_loop_head[to] |= self.ranks[to] <= self.ranks[from];
        }
    }

    pub fn block_at(&self, instruction: usize) -> Option<u32> {
        self.starts.get(instruction).copied().filter(|node| *node != NO_NODE)
    }

    /// For a direct jump or branch within the function, or a call with a handler, its node.
    pub fn target_of(&self, instruction: usize) -> Option<u32> {
        Some(self.targets[instruction]).filter(|node| *node != NO_NODE)
    }

    /// Where the table after the one at `start` starts.
    pub fn next_table(&self, start: u32) -> Option<u32> {
        self.tables.get(self.tables.partition_point(|table| table.0 <= start)).map(|table| table.0)
    }

    pub fn table_at(&self, start: u32) -> Option<u32> {
        let found = self.tables.binary_search_by_key(&start, |(start, _)| *start);
        found.ok().map(|index| self.tables[index].1)
    }
}
