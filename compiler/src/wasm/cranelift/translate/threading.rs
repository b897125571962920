//! Turns the jumps of a state machine back into direct ones.
//!
//! Wasm has no `goto`. So compilers put a `br_table` on a local at the top of a loop, and jump by
//! setting that local and branching to the loop. Go does it in nearly every function. All values
//! that any case needs are then live round one loop, and each jump is an indirect one.

use super::Translator;
use super::control::ControlKind;
use crate::Pass;
use crate::error::Result;
use cranelift_codegen::ir::{Block, InstBuilder};
use std::collections::BTreeSet;
use wasmparser::{BlockType, BrTable, Operator};

/// The most cases times locals. Each case gets its own copy of those that are live there.
const MOST_COPIES: usize = 1 << 14;

/// For a function. Each can cost Cranelift another round over all cases, so further ones go through
/// the `br_table`.
const MOST_JUMPS_BACK: u32 = 16;

/// A loop that starts with a `br_table` on a local.
pub(super) struct Dispatch {
    local: u32,
    /// Where each value leads, if that is the end of a block in the loop.
    cases: Vec<Option<Block>>,
    /// Those ends, from the last. They can get more predecessors until the loop closes.
    pub targets: Vec<Block>,
}

/// What the operators so far end with.
#[derive(Clone, Copy, Default)]
pub(super) enum Lead {
    #[default]
    Nothing,
    /// The loop with this frame, and then only `block`s.
    Loop { frame: usize },
    /// The same, and then a read of a local.
    Selector { frame: usize, local: u32 },
    /// A local is set to a constant.
    Choice { local: u32, value: u64 },
}

impl Translator<'_, '_> {
    /// Translates an operator, in the light of those just before it.
    pub(super) fn operator_or_shortcut(&mut self, operator: &Operator<'_>) -> Result<()> {
        use Operator as O;
        let lead = std::mem::take(&mut self.lead);
        if !self.reachable || !self.optimises {
            return self.operator(operator);
        }
        if let (Lead::Choice { local, value }, &O::Br { relative_depth }) = (lead, operator)
            && let Some(target) = self.case_of(self.frame_at(relative_depth), local, value)
            && self.affords_jump_to(target)
        {
            self.builder.ins().jump(target, &[]);
            self.reachable = false;
            return Ok(());
        }
        let top = self.stack.last().copied();
        self.operator(operator)?;
        self.lead = match (lead, operator) {
            (_, O::Loop { blockty: BlockType::Empty }) if self.runs(Pass::Threading) => {
                Lead::Loop { frame: self.frames.len() - 1 }
            }
            (Lead::Loop { .. }, O::Block { blockty: BlockType::Empty }) => lead,
            (Lead::Loop { frame }, &O::LocalGet { local_index }) => {
                Lead::Selector { frame, local: local_index }
            }
            (Lead::Selector { frame, local }, O::BrTable { targets }) => {
                self.note_dispatch(frame, local, targets)?;
                Lead::Nothing
            }
            (_, &O::LocalSet { local_index }) => top
                .and_then(|value| self.known_integer(value))
                .map_or(Lead::Nothing, |value| Lead::Choice { local: local_index, value }),
            _ => Lead::Nothing,
        };
        Ok(())
    }

    fn affords_jump_to(&mut self, target: Block) -> bool {
        let goes_back = self.builder.func.layout.is_block_inserted(target);
        self.threaded_back += u32::from(goes_back);
        !goes_back || self.threaded_back <= MOST_JUMPS_BACK
    }

    fn note_dispatch(&mut self, frame: usize, local: u32, table: &BrTable<'_>) -> Result<()> {
        let labels = table.targets().map(|depth| Ok(self.frame_at(depth?)));
        let labels = labels.collect::<Result<Vec<_>>>()?;
        let inner: BTreeSet<_> = labels.iter().copied().filter(|&label| label > frame).collect();
        if inner.len() * self.body.locals.len() > MOST_COPIES {
            return Ok(());
        }
        inner.iter().for_each(|&label| self.frames[label].is_case = true);
        let targets = inner.iter().map(|&label| self.label(label).0).collect();
        let cases = labels.iter().map(|&label| (label > frame).then(|| self.label(label).0));
        let cases = cases.collect();
        if let ControlKind::Loop { dispatch, .. } = &mut self.frames[frame].kind {
            *dispatch = Some(Dispatch { local, cases, targets });
        }
        Ok(())
    }

    /// Where a branch to `frame` leads on to, when `local` has `value`.
    fn case_of(&self, frame: usize, local: u32, value: u64) -> Option<Block> {
        let ControlKind::Loop { dispatch: Some(dispatch), .. } = &self.frames[frame].kind else {
            return None;
        };
        *dispatch.cases.get(value as usize).filter(|_| dispatch.local == local)?
    }
}
