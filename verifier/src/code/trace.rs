//! What the analysis saw each instruction do. It is kept only for a function with a locked access,
//! whose alignment is then proved from it. What an instruction's last run notes is true of all.

use super::domain::path::{BitsId, FlagOrigin, Named};
use super::graph::DecodedBody;
use iced_x86::ConditionCode;
use std::collections::BTreeSet;
use std::ops::Range;

#[derive(Default)]
pub struct Trace {
    /// For each instruction, or else empty.
    pub footprints: Vec<Footprint>,
    /// The edges to and from jump tables.
    pub table_edges: BTreeSet<(u32, u32)>,
    /// The locked accesses that are not yet known to be aligned.
    pub doubtful: BTreeSet<usize>,
}

#[derive(Clone, Default)]
pub struct Footprint {
    /// One bit for each general register that is written.
    pub registers: u16,
    /// The bytes of the frame that are written.
    pub stored: Range<i32>,
    pub loaded: Loaded,
    /// What a conditional move depends on, if that has a name.
    pub choice: Option<Choice>,
}

/// Within one block, equal choices come out alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Choice([Comparand; 2], u8, ConditionCode);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Comparand {
    Constant(u64),
    Bits(BitsId),
}

impl Choice {
    pub fn of(flags: FlagOrigin, condition: ConditionCode) -> Option<Self> {
        let FlagOrigin::Compared { left, right, size } = flags else { return None };
        let comparand = |Named { value, name }| {
            let id = if size == 4 { name.low } else { name.whole };
            let named = (id != BitsId::NONE).then_some(Comparand::Bits(id));
            value.number().constant().map(Comparand::Constant).or(named)
        };
        Some(Self([comparand(left)?, comparand(right)?], size, condition))
    }
}

/// What the memory operand gives.
#[derive(Clone, Copy, Default)]
pub enum Loaded {
    #[default]
    Unknown,
    /// What the frame has at this offset.
    Frame(i32),
    /// A constant with this low byte.
    Constant(u8),
}

impl Trace {
    pub fn new(body: &DecodedBody<'_>) -> Self {
        let count = if body.has_locked_access { body.instructions.len() } else { 0 };
        Self { footprints: vec![Footprint::default(); count], ..Self::default() }
    }

    #[inline]
    pub fn note(&mut self, instruction: usize, change: impl FnOnce(&mut Footprint)) {
        if let Some(footprint) = self.footprints.get_mut(instruction) {
            change(footprint);
        }
    }

    pub fn note_table_edge(&mut self, from: u32, to: u32) {
        if !self.footprints.is_empty() {
            self.table_edges.insert((from, to));
        }
    }
}
