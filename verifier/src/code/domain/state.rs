//! All that is carried from one block to the next.

use super::frame::{FrameContents, Joins};
use super::lanes::Lanes;
use super::value::AbstractValue;
use super::{Since, set};

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const RDI: u8 = 7;
pub const R15: u8 = 15;

pub struct AbstractState {
    /// By their numbers in x86's encoding.
    pub registers: [AbstractValue; 16],
    pub vectors: [Lanes; 16],
    /// One bit for each ymm register whose upper half is all defined.
    pub uppers: u16,
    /// The status flags that are defined, as [`iced_x86::RflagsBits`].
    pub flags: u8,
    pub flags_since: Since,
    pub frame: FrameContents,
    /// How many bytes below the return address are known to be usable.
    pub usable_stack: u32,
    pub protocol: Protocol,
}

/// A derived one would copy the arrays twice.
impl Clone for AbstractState {
    #[inline]
    fn clone(&self) -> Self {
        let frame = self.frame.clone();
        Self { frame, ..*self }
    }

    #[inline]
    fn clone_from(&mut self, other: &Self) {
        let Self { registers, vectors, uppers, flags, flags_since, frame, usable_stack, protocol } =
            other;
        self.frame = frame.clone();
        self.registers = *registers;
        self.vectors = *vectors;
        (self.uppers, self.flags, self.flags_since) = (*uppers, *flags, *flags_since);
        (self.usable_stack, self.protocol) = (*usable_stack, *protocol);
    }
}

/// How far the code has come in the protocol that the `transition` rule describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Protocol {
    pub limit: Limit,
    /// The thread's token has been seen to equal the cached one.
    pub token_matches: bool,
    /// rsp, at this depth, has been seen to be at or above the cached range's low end.
    pub above_low: Option<u32>,
    /// rsp has been seen to be at or below the cached range's high end.
    pub below_high: bool,
    pub trap_word: TrapWord,
}

/// What the context's stack limit is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// What it was when the host called.
    Callers,
    /// One for this stack, which makes this much usable once the trap word is seen to be 0.
    Published { usable: u32 },
    /// Either.
    Unknown,
}

/// What is known of the trap word since the host last ran. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TrapWord {
    Untested,
    Tested,
    /// It was 0.
    Clear,
    /// It was 0 while r15 held the instance and a limit was published, as both still are.
    Interruptible,
}

impl Protocol {
    fn join(self, other: Self) -> Self {
        let limit = match (self.limit, other.limit) {
            (Limit::Callers, Limit::Callers) => Limit::Callers,
            (Limit::Published { usable: left }, Limit::Published { usable: right }) => {
                Limit::Published { usable: left.min(right) }
            }
            _ => Limit::Unknown,
        };
        Self {
            limit,
            token_matches: self.token_matches && other.token_matches,
            above_low: self.above_low.min(other.above_low),
            below_high: self.below_high && other.below_high,
            trap_word: self.trap_word.min(other.trap_word),
        }
    }
}

impl AbstractState {
    /// Returns whether anything changed.
    pub fn join(&mut self, other: &Self, widen: bool, joins: &mut Joins) -> bool {
        let mut changed = self.frame.join(&other.frame, widen, joins);
        for (own, other) in self.registers.iter_mut().zip(&other.registers) {
            changed |= own.absorb(other, widen);
        }
        for (own, other) in self.vectors.iter_mut().zip(&other.vectors) {
            changed |= own.defined != 0 && set(own, own.join(*other));
        }
        let uppers = self.uppers & other.uppers;
        changed |= set(&mut self.uppers, uppers);
        if self.flags & !other.flags != 0 {
            (self.flags, self.flags_since) = (self.flags & other.flags, other.flags_since);
            changed = true;
        }
        let usable_stack = self.usable_stack.min(other.usable_stack);
        let protocol = self.protocol.join(other.protocol);
        changed | set(&mut self.usable_stack, usable_stack) | set(&mut self.protocol, protocol)
    }
}
