//! Reads and writes operands and flags. Every write to a register passes through here.

use super::instruction::X86Operand;
use crate::code::domain::Since;
use crate::code::domain::lanes::Lanes;
use crate::code::domain::number::{Number, ones};
use crate::code::domain::path::{BitsId, BitsName, FlagOrigin, Named};
use crate::code::domain::state::{R15, RSP};
use crate::code::domain::value::{AbstractValue, Base, Pointer};
use crate::code::machine::AbstractMachine;

impl AbstractMachine<'_> {
    /// An integer operand, zero-extended.
    #[inline(always)]
    pub fn read(&mut self, operand: X86Operand) -> Named {
        match operand {
            X86Operand::Register { number, size } => self.path.register(number).truncate(size),
            X86Operand::HighByte(number) => {
                self.register(number).number().shift_right(8).truncate(1).into()
            }
            X86Operand::Immediate => {
                let size = self.instruction.size(operand);
                Number::exact(self.instruction.immediate as u64 & ones(size)).into()
            }
            X86Operand::Memory => {
                let location = self.locate();
                self.load(location, 0, self.instruction.memory.size)
            }
            X86Operand::Vector(_) | X86Operand::WideVector(_) | X86Operand::None => {
                AbstractValue::UNDEFINED.into()
            }
        }
    }

    #[inline]
    pub fn read_number(&mut self, operand: X86Operand) -> Number {
        self.read(operand).value.number()
    }

    /// Writes as many low bytes as the operand has.
    #[inline]
    pub fn write(&mut self, operand: X86Operand, held: impl Into<Named>) {
        self.write_named(operand, held.into());
    }

    fn write_named(&mut self, operand: X86Operand, held: Named) {
        let merged = |number, at, size| {
            self.register(number).number().insert(at, size, held.value.number()).into()
        };
        match operand {
            X86Operand::Register { number, size: size @ 4.. } => {
                self.set_register(number, held.truncate(size));
            }
            X86Operand::Register { number, size } => {
                self.set_register(number, merged(number, 0, size))
            }
            X86Operand::HighByte(number) => self.set_register(number, merged(number, 1, 1)),
            X86Operand::Memory => {
                let (location, size) = (self.locate(), self.instruction.memory.size);
                self.store(location, 0, size, held.truncate(size));
            }
            X86Operand::Vector(_)
            | X86Operand::WideVector(_)
            | X86Operand::Immediate
            | X86Operand::None => {}
        }
    }

    #[inline]
    pub fn set_register(&mut self, register: u8, mut held: Named) {
        match register {
            RSP if !self.may_set_rsp(held.value) => return,
            R15 if !self.may_set_r15(held.value) => return,
            _ => {}
        }
        if let AbstractValue::Number(number) = &mut held.value
            && !number.is_defined()
        {
            number.since = number.since.or(self.here());
        }
        self.trace.note(self.at, |footprint| footprint.registers |= 1 << register);
        self.frame_changed |= matches!(self.register(register), AbstractValue::Saved(_));
        self.path.state.registers[usize::from(register)] = held.value;
        self.path.names[usize::from(register)] = self.path.complete(held.name);
    }

    /// Whether two register operands are known to hold the same bits, defined or not.
    pub fn hold_the_same(&self, left: X86Operand, right: X86Operand) -> bool {
        match (left, right) {
            (
                X86Operand::Register { number: left, size },
                X86Operand::Register { number: right, .. },
            ) => {
                let [left, right] = [left, right].map(|number| self.path.register(number).name);
                left.whole == right.whole || size <= 4 && left.low == right.low
            }
            (X86Operand::Vector(left), X86Operand::Vector(right)) if left != right => {
                let [left, right] = [left, right].map(|it| self.path.vector_ids[usize::from(it)]);
                left == right && !left.contains(&BitsId::NONE)
            }
            _ => left == right,
        }
    }

    /// Copies sixteen bytes, and notes that both places now hold the same.
    pub fn copy_vector(&mut self, target: X86Operand, source: X86Operand) {
        let (lanes, ids) = if let X86Operand::Vector(number) = source {
            let ids = self.path.vector_ids[usize::from(number)];
            let ids =
                ids.map(|whole| self.path.complete(BitsName { whole, ..BitsName::NONE }).whole);
            self.path.vector_ids[usize::from(number)] = ids;
            (self.read_lanes(source), ids)
        } else {
            self.load_vector(0)
        };
        if let X86Operand::Vector(number) = target {
            self.write_lanes(target, lanes);
            self.path.vector_ids[usize::from(number)] = ids;
        } else {
            let location = self.locate();
            for (at, whole) in [0, 8].into_iter().zip(ids) {
                let name = BitsName { whole, ..BitsName::NONE };
                self.store(location, at, 8, Named { value: lanes.number_at(at).into(), name });
            }
        }
    }

    /// Sixteen bytes, from byte `at` of the memory operand.
    pub fn load_vector(&mut self, at: u8) -> (Lanes, [BitsId; 2]) {
        let location = self.locate();
        let [low, high] = [at, at + 8].map(|at| self.load(location, at, 8));
        let lanes = Lanes::from_halves(low.value.number(), high.value.number());
        (lanes, [low.name.whole, high.name.whole])
    }

    /// Any operand of up to sixteen bytes as a vector, zero-extended.
    pub fn read_lanes(&mut self, operand: X86Operand) -> Lanes {
        match operand {
            X86Operand::Vector(number) => self.path.state.vectors[usize::from(number)],
            X86Operand::Memory if self.instruction.memory.size == 16 => self.load_vector(0).0,
            _ => Lanes::from_halves(self.read_number(operand), Number::exact(0)),
        }
    }

    /// Writes an xmm register, or up to eight low bytes to another operand.
    pub fn write_lanes(&mut self, operand: X86Operand, lanes: Lanes) {
        match operand {
            X86Operand::Vector(number) => {
                self.path.state.vectors[usize::from(number)] =
                    Lanes::new(lanes.defined, lanes.zero, lanes.since.or(self.here()));
                self.path.vector_ids[usize::from(number)] = [BitsId::NONE; 2];
                self.path.state.uppers |= u16::from(self.instruction.zeroes_upper) << number;
            }
            _ => self.write(operand, lanes.number_at(0)),
        }
    }

    /// Applies the instruction's effect on the flags, which it computes from `inputs`.
    #[inline]
    pub fn set_flags(&mut self, inputs: &[Number]) {
        let effects = self.instruction.flags;
        if effects.modified == 0 {
            return;
        }
        let inputs = Number::mixing(inputs);
        let computed = if inputs.is_defined() { effects.computed } else { 0 };
        self.path.state.flags_since = inputs.since.or(self.here());
        self.path.state.flags =
            self.path.state.flags & !effects.modified | effects.constant | computed;
        self.path.flag_origin = FlagOrigin::None;
    }

    /// The flags that the instruction reads, as 0 or 1.
    pub fn read_flags(&self) -> Number {
        let state = &self.path.state;
        let defined = self.instruction.flags.read & !state.flags == 0;
        if defined { Number::ANY } else { Number::undefined(state.flags_since) }.at_most(1)
    }

    /// The memory operand without its displacement, with `view` applied to each register.
    #[inline]
    pub fn base_plus_index(&self, view: impl Fn(AbstractValue) -> AbstractValue) -> AbstractValue {
        let memory = self.instruction.memory;
        let base = match memory.base {
            Some(base) => view(self.register(base)),
            None if memory.in_text => AbstractValue::pointer(Base::Text, 0),
            None => Number::exact(0).into(),
        };
        let Some(index) = memory.index.map(|index| view(self.register(index))) else { return base };
        match memory.scale {
            0 if memory.base == memory.index => index.number().shift_left(1).into(),
            0 => self.sum(base, index),
            scale => self.sum(base, index.number().shift_left(scale).into()),
        }
    }

    /// The 64-bit sum.
    #[inline]
    pub fn sum(&self, left: AbstractValue, right: AbstractValue) -> AbstractValue {
        use AbstractValue::{Entries, Entry, JumpOffset, JumpTarget, StrayEntry};
        match (left, right) {
            (AbstractValue::Pointer(pointer), AbstractValue::Number(number))
            | (AbstractValue::Number(number), AbstractValue::Pointer(pointer))
                if number.is_defined() =>
            {
                let extent = pointer.extent.saturating_add(number.max);
                AbstractValue::Pointer(Pointer {
                    extent,
                    zeros: pointer.zeros.min(number.zeros),
                    ..pointer
                })
            }
            (JumpOffset(table), start) | (start, JumpOffset(table))
                if start == AbstractValue::pointer(Base::Text, table.start as i32) =>
            {
                JumpTarget(table)
            }
            (Entries(table), offset) | (offset, Entries(table)) => self.entry_at(table, offset),
            (Entry { .. } | StrayEntry, _) | (_, Entry { .. } | StrayEntry) => StrayEntry,
            _ => left.number().add(right.number()).into(),
        }
    }

    pub fn push(&mut self, held: Named) {
        let top = self.register(RSP).displace(-8);
        self.set_register(RSP, top.into());
        let location = self.locate_in_frame(-i64::from(self.depth), 8);
        self.store(location, 0, 8, held);
    }

    pub fn pop(&mut self) -> Named {
        let location = self.locate_in_frame(-i64::from(self.depth), 8);
        let held = self.load(location, 0, 8);
        self.set_register(RSP, self.register(RSP).displace(8).into());
        held
    }

    pub fn here(&self) -> Since {
        Since::instruction(self.at)
    }
}
