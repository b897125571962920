//! Loops, and estimates of how often each block runs.
//!
//! Everything here wants the blocks in reverse postorder, so that an edge goes back exactly when its
//! target's number is not above its source's.

use super::graph::Predecessors;
use super::{Block, BlockId, Callee, Exit, MachineFunction, Op, PerBlock};
use crate::Obstacle;
use iced_x86::{ConditionCode, Mnemonic, OpKind};
use index_vec::index_vec;
use smallvec::{SmallVec, smallvec};

/// Work here is proportional to a block's loop depth, so deeper functions are left as they are.
const MAX_DEPTH: usize = 24;

/// The weight of an edge that leaves a loop, against 1 for one that stays.
const LOOP_EXIT: f32 = 1.0 / 16.0;

/// The weight of an edge to a block that traps, handles an exception or is hinted to be rare.
const COLD: f32 = 1.0 / 2000.0;

/// The most iterations that a loop is believed to make.
const MOST_ITERATIONS: f32 = 32.0;

pub(super) struct Loops {
    /// The header of the innermost loop that holds each block. A header is in its own loop.
    pub innermost: PerBlock<Option<BlockId>>,
    /// For a header, that of the loop around its own.
    parent: PerBlock<Option<BlockId>>,
}

impl Loops {
    /// Walks back from each back edge to its header. Inner headers come later in the order, so going
    /// backward finds their loops first, and a walk can then pass over each as a whole.
    pub fn find(predecessors: &PerBlock<Predecessors>) -> Result<Self, Obstacle> {
        let none = index_vec![None; predecessors.len()];
        let mut loops = Self { innermost: none.clone(), parent: none };
        for header in predecessors.indices().rev() {
            let mut pending: Vec<_> =
                predecessors[header].iter().copied().filter(|&from| from >= header).collect();
            if !pending.is_empty() {
                loops.innermost[header] = Some(header);
            }
            while let Some(block) = pending.pop() {
                // It enters the loop other than through the header, and is no part of it.
                if block < header {
                    continue;
                }
                let (depth, outermost) =
                    loops.around(block).enumerate().last().unwrap_or((0, block));
                if depth > MAX_DEPTH {
                    return Err(Obstacle::DeepLoops);
                }
                if outermost != header {
                    let link = if loops.innermost[block].is_some() {
                        &mut loops.parent
                    } else {
                        &mut loops.innermost
                    };
                    link[outermost] = Some(header);
                    pending.extend(&predecessors[outermost]);
                }
            }
        }
        Ok(loops)
    }

    pub fn exist(&self) -> bool {
        self.innermost.iter().any(Option::is_some)
    }

    /// The headers of the loops that hold a block, from the innermost out.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(self.innermost[block], |&header| self.parent[header])
    }

    pub fn is_header(&self, block: BlockId) -> bool {
        self.innermost[block] == Some(block)
    }

    fn leaves(&self, from: BlockId, to: BlockId) -> bool {
        self.innermost[from].is_some_and(|header| !self.around(to).any(|other| other == header))
    }
}

pub(super) type Edges = SmallVec<[(BlockId, f32); 2]>;

impl Block {
    /// Each distinct successor, with the probability of going there.
    pub(super) fn edges(&self) -> Edges {
        match self.exit {
            Exit::Jump(next) => smallvec![(next, 1.0)],
            Exit::Branch { taken, other, .. } => {
                smallvec![(taken, self.likelihood), (other, 1.0 - self.likelihood)]
            }
            Exit::Invoke { next, pad, .. } => smallvec![(next, 1.0 - COLD), (pad, COLD)],
            Exit::Table { ref targets, .. } => {
                let mut sorted = targets.clone();
                sorted.sort_unstable();
                let weigh = |run: &[BlockId]| (run[0], (run.len() as f32).sqrt());
                let weights: Vec<_> = sorted.chunk_by(|a, b| a == b).map(weigh).collect();
                let total: f32 = weights.iter().map(|(_, weight)| weight).sum();
                weights.into_iter().map(|(target, weight)| (target, weight / total)).collect()
            }
            Exit::TailCall(_) | Exit::Return | Exit::Trap(_) => SmallVec::new(),
        }
    }

    fn calls(&self) -> bool {
        let is_slow =
            |op: &Op| matches!(op, Op::Call(call) if !matches!(call.callee, Callee::Helper(_)));
        matches!(self.exit, Exit::Invoke { .. }) || self.ops.iter().any(is_slow)
    }

    /// Whether the block ends by comparing with a constant other than zero.
    fn compares_with_constant(&self) -> bool {
        let mut instructions = self.ops.iter().rev().filter_map(Op::instruction);
        instructions.find(|instruction| instruction.rflags_modified() != 0).is_some_and(|last| {
            last.mnemonic() == Mnemonic::Cmp
                && !matches!(last.op1_kind(), OpKind::Register | OpKind::Memory)
        })
    }
}

impl MachineFunction {
    /// Sets each block's likelihood and frequency.
    pub(super) fn estimate(&mut self) -> Result<(), Obstacle> {
        let predecessors = self.predecessors();
        let loops = Loops::find(&predecessors)?;
        self.spread_cold(&predecessors);
        for id in self.blocks.indices() {
            if let Exit::Branch { condition, taken, other } = self.blocks[id].exit {
                let weigh = |to, rival, condition| {
                    self.weight(id, [to, rival], condition, &loops, &predecessors)
                };
                let weight = weigh(taken, other, condition);
                self.blocks[id].likelihood =
                    weight / (weight + weigh(other, taken, super::x86::negate(condition)));
            }
        }
        self.spread_frequencies(&loops);
        Ok(())
    }

    /// From the innermost loop out: the share of a header's runs that comes back to it gives the
    /// loop's iterations, by which all that flows into the header is then multiplied.
    fn spread_frequencies(&mut self, loops: &Loops) {
        let edges = self.blocks.iter().map(Block::edges).collect();
        let mut members = self.per_block(Vec::new());
        for block in self.blocks.indices() {
            loops.around(block).for_each(|header| members[header].push(block));
        }
        let mut iterations = self.per_block(1.0);
        let mut frequencies = self.per_block(0.0);
        for header in self.blocks.indices().rev().filter(|&block| loops.is_header(block)) {
            let again = propagate(&members[header], &edges, &iterations, &mut frequencies);
            iterations[header] = 1.0 / (1.0 - again).max(1.0 / MOST_ITERATIONS);
        }
        let all: Vec<_> = self.blocks.indices().collect();
        propagate(&all, &edges, &iterations, &mut frequencies);
        for (block, frequency) in self.blocks.iter_mut().zip(frequencies) {
            block.frequency = frequency;
        }
    }

    /// A block is cold if all its predecessors are, or all its successors.
    fn spread_cold(&mut self, predecessors: &PerBlock<Predecessors>) {
        for (id, predecessors) in predecessors.iter_enumerated().skip(1) {
            self.blocks[id].cold |=
                predecessors.iter().all(|&from| from >= id || self.blocks[from].cold);
        }
        for id in self.blocks.indices().rev() {
            self.blocks[id].cold |= match &self.blocks[id].exit {
                Exit::Trap(_) => true,
                Exit::Return | Exit::TailCall(_) => false,
                Exit::Invoke { next, .. } => self.blocks[*next].cold,
                exit => exit.successors().all(|next| self.blocks[next].cold),
            };
        }
    }

    /// How much a branch favours `to`, which it reaches on `condition`, over `rival`.
    fn weight(
        &self,
        from: BlockId,
        [to, rival]: [BlockId; 2],
        condition: ConditionCode,
        loops: &Loops,
        predecessors: &PerBlock<Predecessors>,
    ) -> f32 {
        let (block, target) = (&self.blocks[from], &self.blocks[to]);
        // Moves along an edge may stand between the branch and where it leads.
        let beyond = |id: BlockId| match self.blocks[id].exit {
            Exit::Jump(next) if self.blocks[id].origin == self.blocks[next].origin => next,
            _ => id,
        };
        let signs = [
            (target.cold, COLD),
            (loops.leaves(from, to), LOOP_EXIT),
            (target.calls(), 0.5),
            (target.exit == Exit::Return, 0.7),
            (condition == ConditionCode::e && block.compares_with_constant(), 0.6),
            (matches!(condition, ConditionCode::s | ConditionCode::p | ConditionCode::o), 0.4),
            // One of many tests that give up in the same way.
            (predecessors[beyond(to)].len() > 2 && beyond(to) > from, 0.6),
            (target.origin > self.blocks[rival].origin, 0.85),
        ];
        signs.iter().filter(|(holds, _)| *holds).map(|(_, factor)| factor).product()
    }
}

/// Gives the first member a frequency of 1 and the others theirs, and returns how much comes back.
fn propagate(
    members: &[BlockId],
    edges: &PerBlock<Edges>,
    iterations: &PerBlock<f32>,
    frequencies: &mut PerBlock<f32>,
) -> f32 {
    members.iter().for_each(|&block| frequencies[block] = 0.0);
    frequencies[members[0]] = 1.0;
    let mut again = 0.0;
    for &block in members {
        // The bounds keep long chains of branches and deep loops within what a float can tell apart.
        let frequency = (frequencies[block] * iterations[block]).clamp(1e-20, 1e20);
        frequencies[block] = frequency;
        for &(next, probability) in &edges[block] {
            if next > block {
                frequencies[next] += frequency * probability;
            } else if next == members[0] {
                again += frequency * probability;
            }
        }
    }
    again
}
