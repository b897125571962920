//! Which calls are replaced by the callee's body. Sizes are in operators.

use super::Translator;
use crate::Pass;

/// A callee this small is no larger than the call, with its moves and spills.
const TINY: u32 = 24;

/// The largest callee that is inlined outside a loop, if it calls nothing itself.
const SMALL_LEAF: u32 = 60;

/// The largest callee that is inlined in a loop.
const IN_LOOP: u32 = 200;

/// A caller below this size keeps its calls outside loops. It gains little, and backtraces of small
/// programs then show the frames that their source has.
const SMALL_CALLER: u32 = 48;

/// How many operators a function may take in beyond half of its own size.
const ALLOWANCE: u32 = 600;

const MAX_DEPTH: usize = 4;

impl Translator<'_, '_> {
    /// If so, it counts the callee against the caller's allowance.
    pub(super) fn should_inline(&mut self, function: u32) -> bool {
        let callee = &self.source.functions[function as usize];
        let caller_size = self.source.functions[self.expanding[0] as usize].summary.size;
        let summary = &callee.summary;
        let most = match self.frames.last().map_or(0, |frame| frame.loop_depth) {
            0 if caller_size < SMALL_CALLER => 0,
            0 if summary.has_call || summary.loop_depth > 0 => TINY,
            0 => SMALL_LEAF,
            _ if summary.has_call => SMALL_LEAF,
            _ => IN_LOOP,
        };
        let inline = self.runs(Pass::Inline)
            && callee.body.is_some()
            && self.frame_locals.is_none()
            && self.environment.options.optimises(summary)
            && summary.size <= most
            && !summary.has_tail_call
            && self.inlined + summary.size <= caller_size / 2 + ALLOWANCE
            && self.expanding.len() <= MAX_DEPTH
            && !self.expanding.contains(&function);
        self.inlined += if inline { summary.size } else { 0 };
        inline
    }
}
