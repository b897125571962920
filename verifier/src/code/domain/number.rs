//! What is known of 64 bits of plain data.

use super::Since;
use wzc_abi::context::ENTRY_SIZE;

const LOW_HALF: u64 = u32::MAX as u64;

/// The most trailing zero bits worth knowing: those of a table entry's offset.
pub const MAX_ZEROS: u8 = ENTRY_SIZE.ilog2() as u8;

/// The bounds hold of the actual bits, whether or not those are defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Number {
    /// An unsigned upper bound.
    pub max: u64,
    /// An unsigned upper bound on the low 32 bits.
    pub max_low: u32,
    /// One bit for each byte that does not depend on anything of the host's.
    pub defined: u8,
    /// This many low bits are zero.
    pub zeros: u8,
    pub meaning: Meaning,
    pub since: Since,
}

/// What more is known of a number that is wholly defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Any,
    /// It equals `max`.
    Exact,
    /// It is this table's length.
    Length(u16),
    /// It is `index << shift`, where `index` is 0 or less than the table's length.
    Index {
        table: u16,
        shift: u8,
    },
}

/// All ones in the low `size` bytes.
pub const fn ones(size: u8) -> u64 {
    !u64::MAX.unbounded_shl(8 * size as u32)
}

/// One bit for each of the low `size` bytes.
pub const fn low_bytes(size: u8) -> u8 {
    ((1u16 << size) - 1) as u8
}

/// All ones up to the highest bit of `bits`.
const fn smear(bits: u64) -> u64 {
    if bits == 0 { 0 } else { u64::MAX >> bits.leading_zeros() }
}

/// The bytes that are zero in every number up to `max`.
const fn bytes_above(max: u64) -> u8 {
    !low_bytes(8 - (max.leading_zeros() / 8) as u8)
}

/// One bit for each byte of `bits` that is zero.
fn zero_bytes_of(bits: u64) -> u8 {
    let bytes = bits.to_le_bytes();
    (0..8).fold(0, |zero, byte| zero | u8::from(bytes[byte] == 0) << byte)
}

/// A bound that has grown round a loop jumps to the end of its register. One that a mask or a
/// narrow load could have made is kept, as there are few of those.
pub fn widened(old: u64, new: u64) -> u64 {
    match new {
        _ if new <= old => old,
        _ if new == smear(new) => new,
        ..=LOW_HALF => LOW_HALF,
        _ => u64::MAX,
    }
}

impl Number {
    pub const ANY: Self = Self { defined: 0xff, ..Self::undefined(Since::UNKNOWN) };

    pub const fn undefined(since: Since) -> Self {
        Self {
            max: u64::MAX,
            max_low: u32::MAX,
            defined: 0,
            zeros: 0,
            meaning: Meaning::Any,
            since,
        }
    }

    pub fn exact(bits: u64) -> Self {
        let zeros = (bits.trailing_zeros() as u8).min(MAX_ZEROS);
        Self { max: bits, max_low: bits as u32, zeros, meaning: Meaning::Exact, ..Self::ANY }
    }

    /// Any bits, of which these bytes are defined.
    pub fn partly(defined: u8, since: Since) -> Self {
        Self { defined, ..Self::undefined(since) }.tidy()
    }

    /// Any bits that are a function of all of `inputs`.
    pub fn mixing(inputs: &[Self]) -> Self {
        let undefined = inputs.iter().find(|input| !input.is_defined());
        undefined.map_or(Self::ANY, |input| Self::undefined(input.since))
    }

    /// Any bits, each of which is a function of the bits of the inputs at and below its own place.
    pub fn carrying(self, other: Self) -> Self {
        let defined = low_bytes((self.defined & other.defined).trailing_ones() as u8);
        Self::partly(defined, self.since.min(other.since))
    }

    /// Draws the conclusions that one field allows about another.
    #[inline]
    fn tidy(mut self) -> Self {
        if self.max <= LOW_HALF {
            self.max = self.max.min(self.max_low.into());
            self.max_low = self.max as u32;
        }
        if self.defined != 0xff {
            self.defined |= self.bytes_above_bounds();
        }
        if self.defined != 0xff {
            self.meaning = Meaning::Any;
        } else if self.max == 0 && self.meaning == Meaning::Any {
            return Self::exact(0);
        } else {
            self.since = Since::UNKNOWN;
        }
        self
    }

    fn bytes_above_bounds(self) -> u8 {
        bytes_above(self.max) | bytes_above(self.max_low.into()) & 0x0f
    }

    pub fn is_defined(self) -> bool {
        self.defined == 0xff
    }

    pub fn constant(self) -> Option<u64> {
        (self.meaning == Meaning::Exact).then_some(self.max)
    }

    /// The bytes that are known to be zero.
    pub fn zero_bytes(self) -> u8 {
        self.constant().map_or_else(|| self.bytes_above_bounds(), zero_bytes_of)
    }

    /// The same number, now known to be at most `bound`.
    pub fn at_most(self, bound: u64) -> Self {
        if self.max <= bound { self } else { Self { max: bound, ..self.inexact() }.tidy() }
    }

    /// The same number, whose low half is now known to be at most `bound`.
    pub fn low_at_most(self, bound: u64) -> Self {
        if u64::from(self.max_low) <= bound {
            return self;
        }
        Self { max_low: bound as u32, ..self.inexact() }.tidy()
    }

    fn inexact(self) -> Self {
        if self.meaning == Meaning::Exact { Self { meaning: Meaning::Any, ..self } } else { self }
    }

    /// The low `size` bytes, zero-extended.
    #[inline]
    pub fn truncate(self, size: u8) -> Self {
        if self.max <= ones(size) {
            return self;
        }
        if let Some(bits) = self.constant() {
            return Self::exact(bits & ones(size));
        }
        let max = if size <= 4 { ones(size).min(self.max_low.into()) } else { ones(size) };
        Self { max, meaning: Meaning::Any, ..self }.tidy()
    }

    /// The low `size` bytes, sign-extended.
    pub fn sign_extend(self, size: u8) -> Self {
        let (low, unused) = (self.truncate(size), 64 - 8 * u32::from(size));
        match low.constant() {
            _ if low.max <= ones(size) >> 1 => low,
            Some(bits) => Self::exact(((bits << unused) as i64 >> unused) as u64),
            None if low.defined >> (size - 1) & 1 == 1 => Self::partly(low.defined, low.since),
            None => Self::partly(low.defined & low_bytes(size), low.since),
        }
    }

    /// This number, with `size` bytes from byte `at` replaced by the low bytes of `part`.
    pub fn insert(self, at: u8, size: u8, part: Self) -> Self {
        let part = part.truncate(size);
        let replaced = low_bytes(size) << at;
        let defined = self.defined & !replaced | part.defined << at & replaced;
        let below = if at == 4 { self.max_low.into() } else { ones(at) };
        let up_to_part = part.max << (8 * at) | below;
        let bound = |old: u64| old & !ones(at + size) | up_to_part;
        let max_low = if at >= 4 { self.max_low } else { bound(self.max_low.into()) as u32 };
        let max_low = if at < 4 && at + size > 4 { u32::MAX } else { max_low };
        let since = part.since.or(self.since);
        Self { max: bound(self.max), max_low, defined, ..Self::undefined(since) }.tidy()
    }

    pub fn add(self, other: Self) -> Self {
        match (self.constant(), other.constant()) {
            (Some(left), Some(right)) => Self::exact(left.wrapping_add(right)),
            (_, Some(0)) => self,
            (Some(0), _) => other,
            _ => Self {
                max: self.max.saturating_add(other.max),
                max_low: self.max_low.saturating_add(other.max_low),
                zeros: self.zeros.min(other.zeros),
                ..self.carrying(other)
            }
            .tidy(),
        }
    }

    pub fn multiply(self, other: Self) -> Self {
        Self { max: self.max.saturating_mul(other.max), ..self.carrying(other) }.tidy()
    }

    pub fn and(self, other: Self) -> Self {
        if let (Some(left), Some(right)) = (self.constant(), other.constant()) {
            return Self::exact(left & right);
        }
        let mut defined = self.defined & other.defined;
        if defined != 0xff {
            defined |= self.zero_bytes() | other.zero_bytes();
        }
        // Clearing bits of an index gives a lesser index.
        let mut meanings = [self.meaning, other.meaning].into_iter();
        let index = meanings.find(|meaning| matches!(meaning, Meaning::Index { .. }));
        Self {
            max: self.max.min(other.max),
            max_low: self.max_low.min(other.max_low),
            defined,
            zeros: self.zeros.max(other.zeros),
            meaning: index.unwrap_or(Meaning::Any),
            since: self.since.min(other.since),
        }
        .tidy()
    }

    /// Either `or` or `xor`: neither exceeds the sum, or sets a bit above those of its inputs.
    pub fn or(self, other: Self) -> Self {
        let bound = |left: u64, right: u64| left.saturating_add(right).min(smear(left | right));
        Self {
            max: bound(self.max, other.max),
            max_low: bound(self.max_low.into(), other.max_low.into()) as u32,
            defined: self.defined & other.defined,
            zeros: self.zeros.min(other.zeros),
            meaning: Meaning::Any,
            since: self.since.min(other.since),
        }
        .tidy()
    }

    pub fn not(self) -> Self {
        Self::partly(self.defined, self.since)
    }

    /// The defined bytes after `shift` has moved the bits, filling with defined ones.
    fn defined_after(self, shift: impl Fn(u64) -> u64) -> u8 {
        if self.is_defined() {
            return 0xff;
        }
        let undefined = std::array::from_fn(|byte| (self.defined >> byte & 1).wrapping_sub(1));
        zero_bytes_of(shift(u64::from_le_bytes(undefined)))
    }

    /// `count` is below 64.
    pub fn shift_left(self, count: u8) -> Self {
        let fits = self.max.leading_zeros() >= count.into();
        let meaning = match self.meaning {
            _ if count == 0 => return self,
            Meaning::Exact => return Self::exact(self.max << count),
            Meaning::Index { table, shift } if fits && shift + count <= MAX_ZEROS => {
                Meaning::Index { table, shift: shift + count }
            }
            _ => Meaning::Any,
        };
        let low_fits = count < 32 && self.max_low.leading_zeros() >= count.into();
        Self {
            max: if fits { self.max << count } else { u64::MAX },
            max_low: if low_fits { self.max_low << count } else { u32::MAX },
            defined: self.defined_after(|bits| bits << count),
            zeros: (self.zeros + count).min(MAX_ZEROS),
            meaning,
            since: self.since,
        }
        .tidy()
    }

    /// `count` is below 64.
    pub fn shift_right(self, count: u8) -> Self {
        match self.constant() {
            _ if count == 0 => self,
            Some(bits) => Self::exact(bits >> count),
            None => {
                let defined = self.defined_after(|bits| bits >> count);
                Self { max: self.max >> count, defined, ..Self::undefined(self.since) }.tidy()
            }
        }
    }

    /// `count` is below 64.
    pub fn shift_right_signed(self, count: u8) -> Self {
        Self::partly(self.defined_after(|bits| (bits as i64 >> count) as u64), self.since)
    }

    /// A quick way to see that a join would change nothing.
    #[inline]
    pub fn covers(&self, other: &Self) -> bool {
        matches!(self.meaning, Meaning::Any)
            & (self.max >= other.max)
            & (self.max_low >= other.max_low)
            & (self.defined & !other.defined == 0)
            & (self.zeros <= other.zeros)
    }

    pub fn join(self, other: Self, widen: bool) -> Self {
        let meaning = match (self.meaning, other.meaning) {
            (Meaning::Exact, Meaning::Exact) if self.max != other.max => Meaning::Any,
            (left, right) if left == right => left,
            (index @ Meaning::Index { .. }, Meaning::Exact) if other.max == 0 => index,
            (Meaning::Exact, index @ Meaning::Index { .. }) if self.max == 0 => index,
            _ => Meaning::Any,
        };
        let bound = |old: u64, new: u64| if widen { widened(old, new) } else { old.max(new) };
        Self {
            max: bound(self.max, other.max),
            max_low: bound(self.max_low.into(), other.max_low.into()) as u32,
            defined: self.defined & other.defined,
            zeros: if widen && other.zeros < self.zeros { 0 } else { self.zeros.min(other.zeros) },
            meaning,
            since: if self.is_defined() { other.since } else { self.since },
        }
    }
}
