//! What a general register, or eight bytes of the frame, can be known to hold.

use super::number::{MAX_ZEROS, Meaning, Number, ones, widened};
use super::{Since, set};
use wzc_abi::code::Saved;
use wzc_abi::context::NULL_TYPE;

/// Everything but a number and a jump offset is the host's: as data, all its bytes are undefined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AbstractValue {
    Number(Number),
    Pointer(Pointer),
    /// What the caller must get back.
    Saved(Saved),
    /// One of the entries of a jump table, sign-extended.
    JumpOffset(JumpTable),
    /// The same, added to the table's address.
    JumpTarget(JumpTable),
    /// The address of the first entry of this table of functions.
    Entries(u16),
    /// The address of a table entry. Its type id is known unless that is [`NULL_TYPE`].
    Entry {
        type_id: u32,
    },
    /// What would be one of the last two, but for a missing bound or a call since.
    StrayEntry,
    /// A stack limit that an entry may publish, having tested it against rsp at this depth.
    NewLimit {
        depth: u32,
    },
    Private(Private),
}

/// The host's values that the stack check and the entry protocol handle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Private {
    /// The limit that was published for this stack.
    Limit,
    TokenOffset,
    Token,
    CachedToken,
    CachedLow,
    CachedHigh,
    CachedLimit,
}

/// `base + offset + n`, for some defined `n` up to `extent` that has `zeros` low zero bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pointer {
    pub base: Base,
    pub offset: i32,
    pub extent: u64,
    pub zeros: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// The start of memory 0.
    Instance,
    /// The function's return address.
    Stack,
    /// The start of the text.
    Text,
}

/// The first `length` entries of the jump table at `start` in the text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JumpTable {
    pub start: u32,
    pub length: u32,
}

/// How much to keep of a number's bounds. Which bytes are defined is always kept.
#[derive(Clone, Copy)]
pub enum Detail {
    All,
    /// Whether it has at most 32 bits.
    Width,
    None,
}

impl From<Number> for AbstractValue {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl AbstractValue {
    pub const UNDEFINED: Self = Self::Number(Number::undefined(Since::UNKNOWN));
    pub const INSTANCE: Self = Self::pointer(Base::Instance, 0);

    pub const fn pointer(base: Base, offset: i32) -> Self {
        Self::Pointer(Pointer { base, offset, extent: 0, zeros: MAX_ZEROS })
    }

    #[inline]
    pub fn is_saved(self, saved: Saved) -> bool {
        matches!(self, Self::Saved(held) if held == saved)
    }

    /// The distance from `base`, if that is known exactly.
    pub fn offset_from(self, base: Base) -> Option<i32> {
        match self {
            Self::Pointer(it) if it.base == base && it.extent == 0 => Some(it.offset),
            _ => None,
        }
    }

    /// The value as plain data.
    #[inline]
    pub fn number(self) -> Number {
        match self {
            Self::Number(number) => number,
            Self::JumpOffset(_) => Number::ANY,
            Self::Saved(_) => Number::undefined(Since::ENTRY),
            _ => Number::undefined(Since::UNKNOWN),
        }
    }

    /// The value plus a constant from the instruction itself.
    #[inline]
    pub fn displace(self, by: i64) -> Self {
        match self {
            _ if by == 0 => self,
            Self::Pointer(pointer) => match i32::try_from(by.saturating_add(pointer.offset.into()))
            {
                Ok(offset) => Self::Pointer(Pointer { offset, ..pointer }),
                Err(_) => Self::UNDEFINED,
            },
            Self::Entry { .. } | Self::StrayEntry => Self::StrayEntry,
            _ => self.number().add(Number::exact(by as u64)).into(),
        }
    }

    /// What is left of the value after a call, which may move tables and refill the stack cache.
    pub fn after_call(self) -> Self {
        use Private::{CachedHigh, CachedLimit, CachedLow, CachedToken, Token};
        match self {
            Self::Number(
                it @ Number { meaning: Meaning::Length(_) | Meaning::Index { .. }, .. },
            ) => Number { meaning: Meaning::Any, ..it }.into(),
            Self::Entries(_) | Self::Entry { .. } => Self::StrayEntry,
            Self::Private(Token | CachedToken | CachedLow | CachedHigh | CachedLimit) => {
                Self::UNDEFINED
            }
            _ => self,
        }
    }

    pub fn with_only(self, detail: Detail) -> Self {
        let Self::Number(number) = self else { return self };
        let unbounded = Number::partly(number.defined, number.since);
        match detail {
            Detail::All => self,
            Detail::Width if number.max <= ones(4) => unbounded.truncate(4).into(),
            Detail::Width | Detail::None => unbounded.into(),
        }
    }

    /// Joins in place, and returns whether that changed anything.
    #[inline(always)]
    pub fn absorb(&mut self, other: &Self, widen: bool) -> bool {
        match (&mut *self, other) {
            (Self::Number(own), Self::Number(other)) => {
                !own.covers(other) && set(own, own.join(*other, widen))
            }
            (Self::Pointer(own), Self::Pointer(other)) if own == other => false,
            (Self::Saved(own), Self::Saved(other)) if own == other => false,
            _ => set(self, self.join(*other, widen)),
        }
    }

    pub fn join(self, other: Self, widen: bool) -> Self {
        let longer = |left: JumpTable, right: JumpTable| JumpTable {
            length: left.length.max(right.length),
            ..left
        };
        match (self, other) {
            (Self::Number(left), Self::Number(right)) => left.join(right, widen).into(),
            _ if self == other => self,
            (Self::Pointer(left), Self::Pointer(right))
                if (left.base, left.offset) == (right.base, right.offset) =>
            {
                let (old, new) = (left.extent, right.extent);
                let extent = if widen { widened(old, new) } else { old.max(new) };
                Self::Pointer(Pointer { extent, zeros: left.zeros.min(right.zeros), ..left })
            }
            (Self::JumpOffset(left), Self::JumpOffset(right)) if left.start == right.start => {
                Self::JumpOffset(longer(left, right))
            }
            (Self::JumpTarget(left), Self::JumpTarget(right)) if left.start == right.start => {
                Self::JumpTarget(longer(left, right))
            }
            (Self::Entry { .. }, Self::Entry { .. }) => Self::Entry { type_id: NULL_TYPE },
            (Self::Entry { .. } | Self::StrayEntry, Self::Entry { .. } | Self::StrayEntry) => {
                Self::StrayEntry
            }
            (Self::NewLimit { depth: left }, Self::NewLimit { depth: right }) => {
                Self::NewLimit { depth: left.min(right) }
            }
            _ => self.number().join(other.number(), widen).into(),
        }
    }
}
