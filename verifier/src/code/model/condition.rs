//! What is learnt from a condition that is known to hold, or to fail.

use crate::code::domain::number::{Meaning, Number, ones};
use crate::code::domain::path::{BitsId, BitsName, FlagOrigin, LoadOrigin, Named};
use crate::code::domain::value::AbstractValue;
use crate::code::machine::AbstractMachine;
use iced_x86::ConditionCode as Code;

/// How the two sides of a comparison are related.
#[derive(Clone, Copy)]
pub enum Relation {
    Equal(Named, Named),
    Unequal(Named, Named),
    /// `lesser < greater`, or without `strict` `lesser <= greater`.
    Ordered {
        lesser: Named,
        greater: Named,
        strict: bool,
        signed: bool,
    },
}

/// Something that is true of every copy of one value.
#[derive(Clone, Copy)]
pub enum Deduction {
    /// It is at most `bound`, and less than the length of `table`.
    AtMost { name: BitsName, bound: u64, table: Option<u16> },
    /// It is the address of a table entry with this type id.
    Typed { entry: BitsId, type_id: u32 },
    /// It is the result of a bit scan that found a bit.
    BitNumber(BitsName),
}

impl Deduction {
    /// If not, it says nothing of the bits with this name.
    fn concerns(self, other: BitsName) -> bool {
        match self {
            Self::AtMost { name, .. } | Self::BitNumber(name) => {
                name.whole == other.whole || name.low == other.low
            }
            Self::Typed { entry, .. } => entry == other.whole,
        }
    }

    pub fn applied_to(self, held: Named) -> AbstractValue {
        let is = |own: BitsId, other: BitsId| own == other && own != BitsId::NONE;
        match (self, held.value) {
            (Self::AtMost { name, bound, table }, AbstractValue::Number(number)) => {
                let mut number = match held.name {
                    own if is(own.whole, name.whole) => number.at_most(bound),
                    own if is(own.low, name.low) => number.low_at_most(bound),
                    _ => return held.value,
                };
                // With its high half zero, it is the value that was compared or that one's low half.
                if let Some(table) = table.filter(|_| number.max <= ones(4) && number.is_defined())
                {
                    number.meaning = Meaning::Index { table, shift: 0 };
                }
                number.into()
            }
            (Self::Typed { entry, type_id }, AbstractValue::Entry { .. })
                if is(held.name.whole, entry) =>
            {
                AbstractValue::Entry { type_id }
            }
            (Self::BitNumber(name), _) if is(held.name.whole, name.whole) => {
                Number::ANY.at_most(63).into()
            }
            (Self::BitNumber(name), value) if is(held.name.low, name.low) => {
                value.number().insert(0, 4, Number::ANY.at_most(63)).into()
            }
            _ => held.value,
        }
    }
}

impl AbstractMachine<'_> {
    /// If not, [`Self::assume`] would learn nothing. Most branches only ask whether numbers are equal.
    pub fn condition_tells_anything(&self) -> bool {
        let is_plain = |side: &Named| {
            matches!(side.value, AbstractValue::Number(_)) && side.name.source == LoadOrigin::Other
        };
        match &self.path.flag_origin {
            FlagOrigin::None => false,
            FlagOrigin::Compared { left, right, .. } => {
                !(matches!(self.instruction.condition, Code::e | Code::ne)
                    && is_plain(left)
                    && is_plain(right))
            }
            FlagOrigin::Scanned(_) => true,
        }
    }

    /// What follows for the last comparison if the instruction's condition holds, or if it fails.
    #[inline]
    pub fn relation(&self, holds: bool) -> Option<Relation> {
        let FlagOrigin::Compared { left, right, .. } = self.path.flag_origin else { return None };
        let (less, strict, signed) = match self.instruction.condition {
            Code::e | Code::ne if (self.instruction.condition == Code::e) == holds => {
                return Some(Relation::Equal(left, right));
            }
            Code::e | Code::ne => return Some(Relation::Unequal(left, right)),
            Code::b => (true, true, false),
            Code::be => (true, false, false),
            Code::a => (false, true, false),
            Code::ae => (false, false, false),
            Code::l => (true, true, true),
            Code::le => (true, false, true),
            Code::g => (false, true, true),
            Code::ge => (false, false, true),
            _ => return None,
        };
        let (lesser, greater) = if less == holds { (left, right) } else { (right, left) };
        Some(Relation::Ordered { lesser, greater, strict: strict == holds, signed })
    }

    /// What follows for data from the condition. The flags that it reads must be defined.
    pub fn deduction(&self, holds: bool) -> Option<Deduction> {
        let size = match self.path.flag_origin {
            FlagOrigin::None => return None,
            FlagOrigin::Scanned(name) => {
                let found = self.instruction.condition == if holds { Code::ne } else { Code::e };
                return found.then_some(Deduction::BitNumber(name));
            }
            FlagOrigin::Compared { size, .. } => size,
        };
        match self.relation(holds)? {
            Relation::Equal(left, right) => {
                [(left, right), (right, left)].into_iter().find_map(|(one, other)| {
                    let LoadOrigin::TypeOf(entry) = one.name.source else { return None };
                    let type_id = other.value.number().constant()?.try_into().ok()?;
                    Some(Deduction::Typed { entry, type_id })
                })
            }
            Relation::Unequal(..) => None,
            Relation::Ordered { lesser, greater, strict, signed } => {
                let greater = greater.value.number();
                if signed && lesser.value.number().max.max(greater.max) > ones(size) >> 1 {
                    return None;
                }
                let table = match greater.meaning {
                    Meaning::Length(table) if strict => Some(table),
                    _ => None,
                };
                let bound = greater.max.saturating_sub(strict.into());
                Some(Deduction::AtMost { name: lesser.name, bound, table })
            }
        }
    }

    /// Narrows the path to the executions in which the branch is taken, or is not. It runs only if
    /// [`Self::condition_tells_anything`].
    pub fn assume(&mut self, taken: bool) {
        if self.assume_stack_check(taken) || self.assume_cache_check(taken) {
            return;
        }
        if !self.require_defined_flags() {
            return;
        }
        self.assume_trap_test(taken);
        let Some(deduction) = self.deduction(taken) else { return };
        let path = &mut self.path;
        for (value, name) in path.state.registers.iter_mut().zip(path.names) {
            if deduction.concerns(name) {
                *value = deduction.applied_to(Named { value: *value, name });
            }
        }
        for access in
            path.recent.iter_mut().filter(|it| it.size > 0 && deduction.concerns(it.held.name))
        {
            let value = deduction.applied_to(access.held);
            if value != access.held.value {
                access.held.value = value;
                path.state.frame.store(access.offset, access.size, value.after_call());
            }
        }
    }
}
