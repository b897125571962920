//! The control-flow graph of a function.

use super::ir::Framing;
use super::{Block, BlockId, Exit, MachineFunction, Op, PerBlock, x86};
use iced_x86::{Instruction, RflagsBits as Flag};
use index_vec::index_vec;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Most blocks have few.
pub(super) type Predecessors = SmallVec<[BlockId; 4]>;

impl Block {
    pub fn empty(exit: Exit) -> Self {
        Self {
            ops: Vec::new(),
            exit,
            exit_place: Default::default(),
            origin: 0,
            cold: false,
            frequency: 1.0,
            likelihood: 0.5,
            aligned: false,
            framing: Framing::Has,
        }
    }
}

impl<To: Copy> Exit<To> {
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = To> {
        let (pair, table): ([Option<To>; 2], &[To]) = match self {
            Self::Jump(target) => ([Some(*target), None], &[]),
            Self::Branch { taken, other, .. } => ([Some(*other), Some(*taken)], &[]),
            Self::Invoke { next, pad, .. } => ([Some(*next), Some(*pad)], &[]),
            Self::Table { targets, .. } => ([None; 2], targets),
            Self::TailCall(_) | Self::Return | Self::Trap(_) => ([None; 2], &[]),
        };
        pair.into_iter().flatten().chain(table.iter().copied())
    }

    /// The same exit, with each target renamed.
    pub fn map<New>(self, mut rename: impl FnMut(To) -> New) -> Exit<New> {
        match self {
            Self::Jump(target) => Exit::Jump(rename(target)),
            Self::Branch { condition, taken, other } => {
                Exit::Branch { condition, taken: rename(taken), other: rename(other) }
            }
            Self::Invoke { call, next, pad } => {
                Exit::Invoke { call, next: rename(next), pad: rename(pad) }
            }
            Self::Table { index, temporaries, targets } => {
                let targets = targets.into_iter().map(rename).collect();
                Exit::Table { index, temporaries, targets }
            }
            Self::TailCall(call) => Exit::TailCall(call),
            Self::Return => Exit::Return,
            Self::Trap(trap) => Exit::Trap(trap),
        }
    }

    pub(super) fn retarget(&mut self, rename: impl FnMut(To) -> To) {
        *self = std::mem::replace(self, Self::Return).map(rename);
    }
}

impl MachineFunction {
    /// A table with `value` for each block.
    pub(super) fn per_block<T: Clone>(&self, value: T) -> PerBlock<T> {
        index_vec![value; self.blocks.len()]
    }

    /// The reachable blocks, each before its successors except along a cycle's back edge.
    pub(super) fn reverse_postorder(&self) -> Vec<BlockId> {
        let successor = |block: BlockId, nth: usize| match &self.blocks[block].exit {
            // Cases may lead to one another, and a search from the first finds their own order.
            Exit::Table { targets, .. } => targets.get(nth).copied(),
            exit => exit.successors().nth_back(nth),
        };
        let mut order = Vec::with_capacity(self.blocks.len());
        let mut seen = self.per_block(false);
        seen[BlockId::FIRST] = true;
        let mut path = Vec::with_capacity(self.blocks.len());
        path.push((BlockId::FIRST, 0));
        while let Some((block, tried)) = path.last_mut() {
            *tried += 1;
            match successor(*block, *tried - 1) {
                Some(next) if !std::mem::replace(&mut seen[next], true) => path.push((next, 0)),
                Some(_) => {}
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }

    /// The number that each block in `order` would have if they were in that order.
    fn ranks(&self, order: &[BlockId]) -> PerBlock<BlockId> {
        let mut ranks = self.per_block(BlockId::FIRST);
        for (rank, &block) in order.iter().enumerate() {
            ranks[block] = BlockId::new(rank);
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

    pub fn remove_unreachable(&mut self) {
        let mut reachable = self.reverse_postorder();
        reachable.sort_unstable();
        self.reorder(&reachable);
    }

    /// Keeps these blocks alone, in this order. They must include all their successors.
    pub(super) fn reorder(&mut self, order: &[BlockId]) {
        let ranks = self.ranks(order);
        let mut old = std::mem::replace(&mut self.blocks, PerBlock::with_capacity(order.len()));
        for &id in order {
            let mut block = std::mem::replace(&mut old[id], Block::empty(Exit::Return));
            block.exit.retarget(|target| ranks[target]);
            self.blocks.push(block);
        }
    }

    /// Each block's distinct predecessors, in ascending order.
    pub(super) fn predecessors(&self) -> PerBlock<Predecessors> {
        let mut predecessors = self.per_block(Predecessors::new());
        for (id, block) in self.blocks.iter_enumerated() {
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
        for id in predecessors.indices() {
            if matches!(self.blocks[id].exit, Exit::Jump(_)) {
                continue;
            }
            let Block { frequency, origin, cold, .. } = self.blocks[id];
            let mut detours = BTreeMap::new();
            for (to, probability) in self.blocks[id].edges() {
                if predecessors[to].len() > 1 {
                    let detour = Block {
                        frequency: frequency * probability,
                        origin,
                        cold: cold || self.blocks[to].cold,
                        ..Block::empty(Exit::Jump(to))
                    };
                    detours.insert(to, self.blocks.push(detour));
                }
            }
            self.blocks[id].exit.retarget(|to| detours.get(&to).copied().unwrap_or(to));
        }
        let order = self.reverse_postorder();
        self.reorder(&order);
    }

    pub(super) fn live_flags(&self) -> LiveFlags {
        let blocks = self.blocks.iter().map(|block| (FlagUse::of(&block.ops), &block.exit));
        live_flags(&blocks.collect())
    }
}

impl Op {
    /// The flags that matter before it, given those that do after it.
    pub(super) fn needs_flags(&self, after: FlagSet) -> FlagSet {
        FlagUse::of([self]).before(after)
    }
}

/// Status flags, as iced's bits.
pub(super) type FlagSet = u32;

/// The flags that matter at each end of each block.
pub(super) struct LiveFlags {
    pub at_starts: PerBlock<FlagSet>,
    pub at_exits: PerBlock<FlagSet>,
}

/// What some operations in a row do with the flags.
#[derive(Clone, Copy)]
pub(super) struct FlagUse {
    /// Those that are read before any is set.
    read: FlagSet,
    set: FlagSet,
}

impl FlagUse {
    pub fn of<'a>(ops: impl IntoIterator<Item = &'a Op>) -> Self {
        const ALL: FlagSet = Flag::OF | Flag::SF | Flag::ZF | Flag::AF | Flag::CF | Flag::PF;
        let (mut read, mut set) = (0, 0);
        for op in ops {
            read |= op.instruction().map_or(0, Instruction::rflags_read) & !set;
            set |= op.instruction().map_or(ALL, Instruction::rflags_modified);
            if set & ALL == ALL {
                break;
            }
        }
        Self { read, set }
    }

    fn before(self, after: FlagSet) -> FlagSet {
        self.read | after & !self.set
    }
}

pub(super) fn live_flags(blocks: &PerBlock<(FlagUse, &Exit)>) -> LiveFlags {
    let read_by = |(_, exit): &(_, &Exit)| match **exit {
        Exit::Branch { condition, .. } => x86::flags_of(condition),
        _ => 0,
    };
    let through = |id: BlockId, after| blocks[id].0.before(after);
    let mut at_exits: PerBlock<_> = blocks.iter().map(read_by).collect();
    let mut at_starts: PerBlock<_> = blocks.indices().map(|id| through(id, at_exits[id])).collect();
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, (_, exit)) in blocks.iter_enumerated().rev() {
            let needed = exit.successors().fold(at_exits[id], |set, next| set | at_starts[next]);
            if needed != at_exits[id] {
                at_exits[id] = needed;
                at_starts[id] = through(id, needed);
                changed = true;
            }
        }
    }
    LiveFlags { at_starts, at_exits }
}
