//! The control-flow graph of a function.

use super::{Block, BlockId, Exit, Framing, Function, Op};
use std::collections::BTreeMap;

impl Block {
    pub(super) fn empty(exit: Exit) -> Self {
        Self {
            ops: Vec::new(),
            exit,
            origin: 0,
            cold: false,
            frequency: 1.0,
            likelihood: 0.5,
            aligned: false,
            framing: Framing::Has,
        }
    }
}

impl Exit {
    pub(super) fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> {
        let (pair, table): ([Option<BlockId>; 2], &[BlockId]) = match self {
            Self::Jump(target) => ([Some(*target), None], &[]),
            Self::Branch { taken, other, .. } => ([Some(*other), Some(*taken)], &[]),
            Self::Invoke { next, pad, .. } => ([Some(*next), Some(*pad)], &[]),
            Self::Table { targets, .. } => ([None; 2], targets),
            Self::TailCall(_) | Self::Return | Self::Trap(_) => ([None; 2], &[]),
        };
        pair.into_iter().flatten().chain(table.iter().copied())
    }

    pub(super) fn retarget(&mut self, mut map: impl FnMut(BlockId) -> BlockId) {
        match self {
            Self::Jump(target) => *target = map(*target),
            Self::Branch { taken: first, other: second, .. }
            | Self::Invoke { next: first, pad: second, .. } => {
                (*first, *second) = (map(*first), map(*second));
            }
            Self::Table { targets, .. } => {
                targets.iter_mut().for_each(|target| *target = map(*target))
            }
            Self::TailCall(_) | Self::Return | Self::Trap(_) => {}
        }
    }
}

impl Function {
    /// The reachable blocks, each before its successors except along a cycle's back edge.
    pub(super) fn reverse_postorder(&self) -> Vec<BlockId> {
        let mut order = Vec::new();
        let mut seen = vec![false; self.blocks.len()];
        seen[0] = true;
        let mut path = vec![(0, self.blocks[0].exit.successors().rev())];
        while let Some((block, successors)) = path.last_mut() {
            match successors.find(|&next| !seen[next]) {
                Some(next) => {
                    seen[next] = true;
                    path.push((next, self.blocks[next].exit.successors().rev()));
                }
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// Each block's place in `order`, or `usize::MAX`.
    pub(super) fn ranks(&self, order: &[BlockId]) -> Vec<usize> {
        let mut ranks = vec![usize::MAX; self.blocks.len()];
        for (rank, &block) in order.iter().enumerate() {
            ranks[block] = rank;
        }
        ranks
    }

    pub(super) fn has_cycle(&self) -> bool {
        let order = self.reverse_postorder();
        let ranks = self.ranks(&order);
        order.iter().any(|&block| {
            self.blocks[block].exit.successors().any(|next| ranks[next] <= ranks[block])
        })
    }

    pub(super) fn remove_unreachable(&mut self) {
        let mut reachable = self.reverse_postorder();
        reachable.sort_unstable();
        self.reorder(&reachable);
    }

    pub(super) fn live_flags(&self) -> LiveFlags {
        let exits: Vec<_> = self.blocks.iter().map(|block| &block.exit).collect();
        live_flags(&exits, |id, after| {
            self.blocks[id].ops.iter().rev().fold(after, |after, op| op.needs_flags(after))
        })
    }

    /// Keeps these blocks alone, in this order.
    pub(super) fn reorder(&mut self, order: &[BlockId]) {
        let ranks = self.ranks(order);
        let mut old = std::mem::take(&mut self.blocks);
        for &id in order {
            let mut block = std::mem::replace(&mut old[id], Block::empty(Exit::Return));
            block.exit.retarget(|target| ranks[target]);
            self.blocks.push(block);
        }
    }
}

impl Function {
    /// Each block's distinct predecessors, in ascending order.
    pub(super) fn predecessors(&self) -> Vec<Vec<BlockId>> {
        let mut predecessors = vec![Vec::new(); self.blocks.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for next in block.exit.successors() {
                if predecessors[next].last() != Some(&id) {
                    predecessors[next].push(id);
                }
            }
        }
        predecessors
    }

    /// Puts an empty block on each edge from a choice to a join, and restores reverse postorder.
    pub(super) fn split_edges(&mut self) {
        let predecessors = self.predecessors();
        for id in 0..predecessors.len() {
            if matches!(self.blocks[id].exit, Exit::Jump(_)) {
                continue;
            }
            let mut detours = BTreeMap::new();
            for (to, probability) in
                self.blocks[id].edges().into_iter().filter(|&(to, _)| predecessors[to].len() > 1)
            {
                let Block { frequency, origin, .. } = self.blocks[id];
                let cold = self.blocks[id].cold || self.blocks[to].cold;
                detours.insert(to, self.blocks.len());
                self.blocks.push(Block {
                    frequency: frequency * probability,
                    origin,
                    cold,
                    ..Block::empty(Exit::Jump(to))
                });
            }
            self.blocks[id].exit.retarget(|to| detours.get(&to).copied().unwrap_or(to));
        }
        let order = self.reverse_postorder();
        self.reorder(&order);
    }
}

impl Op {
    /// Whether the flags matter before it, given whether they do after it.
    ///
    /// Cranelift reads only flags that one instruction has set, so any change ends them all.
    pub(super) fn needs_flags(&self, after: bool) -> bool {
        self.instruction().is_some_and(|instruction| {
            instruction.rflags_read() != 0 || after && instruction.rflags_modified() == 0
        })
    }
}

/// Whether the flags matter at each end of each block.
pub(super) struct LiveFlags {
    pub at_starts: Vec<bool>,
    pub at_exits: Vec<bool>,
}

/// `through` says whether the flags matter at a block's start, given whether they do at its exit.
pub(super) fn live_flags(exits: &[&Exit], through: impl Fn(BlockId, bool) -> bool) -> LiveFlags {
    let mut at_exits: Vec<bool> =
        exits.iter().map(|exit| matches!(exit, Exit::Branch { .. })).collect();
    let mut at_starts: Vec<bool> = (0..exits.len()).map(|id| through(id, at_exits[id])).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, exit) in exits.iter().enumerate().rev() {
            if !at_exits[id] && matches!(exit, Exit::Jump(next) if at_starts[*next]) {
                (at_exits[id], at_starts[id], changed) = (true, through(id, true), true);
            }
        }
    }
    LiveFlags { at_starts, at_exits }
}
