//! What is known of the general registers at each point of a function, by abstract interpretation.
//!
//! It finds where the frame is, which registers are only saved and restored, and which table an
//! indirect jump goes through.

use crate::machine::x86;
use crate::x86::parts::{Gpr, Parts};
use crate::x86::step::{Step, StepKind};
use iced_x86::{Code, Instruction, Mnemonic, OpKind, Register};

/// A jump table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct JumpTable {
    pub address: u64,
    /// The size of an entry.
    pub size: usize,
    /// What is added to an entry.
    pub origin: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Known {
    Nothing,
    /// What this register held when the function was called.
    Incoming(Gpr),
    /// This distance from where rsp started.
    Frame(i32),
    Constant(u64),
    /// A constant from before a call that may have changed the register.
    Presumed(u64),
    /// Its low byte is no more than this, which could be a number of vector arguments.
    SmallByte(u8),
    /// What was read from a table, with its origin added. `load` is the step of this block that
    /// read it, if that has the entry's number in its index register.
    Read {
        table: JumpTable,
        load: Option<usize>,
    },
    /// What was read from one of several tables.
    ReadSomewhere,
}

impl Known {
    fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Constant(a) | Self::Presumed(a), Self::Constant(b) | Self::Presumed(b))
                if a == b =>
            {
                Self::Presumed(a)
            }
            (Self::Read { table: a, .. }, Self::Read { table: b, .. }) if a == b => {
                Self::Read { table: a, load: None }
            }
            (Self::Read { .. } | Self::ReadSomewhere, _)
            | (_, Self::Read { .. } | Self::ReadSomewhere) => Self::ReadSomewhere,
            _ => self
                .small_byte()
                .zip(other.small_byte())
                .map_or(Self::Nothing, |(a, b)| Self::SmallByte(a.max(b))),
        }
    }

    fn small_byte(self) -> Option<u8> {
        match self {
            Self::Constant(count @ ..=8) => Some(count as u8),
            Self::SmallByte(count) => Some(count),
            _ => None,
        }
    }

    fn likely_constant(self) -> Option<u64> {
        match self {
            Self::Constant(value) | Self::Presumed(value) => Some(value),
            _ => None,
        }
    }

    fn plus(self, addend: i32) -> Self {
        match self {
            // A frame is far smaller than this, so that offsets never overflow.
            Self::Frame(offset) => match offset.checked_add(addend) {
                Some(sum) if sum.unsigned_abs() < 1 << 29 => Self::Frame(sum),
                _ => Self::Nothing,
            },
            Self::Constant(value) => Self::Constant(value.wrapping_add_signed(addend.into())),
            Self::Presumed(value) => Self::Presumed(value.wrapping_add_signed(addend.into())),
            _ => Self::Nothing,
        }
    }

    pub fn in_frame(self) -> Option<i32> {
        match self {
            Self::Frame(offset) => Some(offset),
            _ => None,
        }
    }
}

/// What a call does to the registers, beyond what System V says.
#[derive(Clone, Copy, Default)]
pub(super) struct CalleeHabits {
    /// The callee-saved registers that it changes.
    pub changed: Parts,
    /// Code at a label leaves most registers alone.
    pub is_label: bool,
}

#[derive(Clone, PartialEq)]
pub(super) struct Knowledge {
    registers: [Known; Gpr::COUNT],
    /// Where in the frame each register's incoming value is saved.
    saves: [Option<i32>; 16],
}

impl Knowledge {
    pub fn at_entry() -> Self {
        let mut registers = std::array::from_fn(|number| Known::Incoming(Gpr(number as u8)));
        registers[Gpr::RSP.index()] = Known::Frame(0);
        Self { registers, saves: [None; 16] }
    }

    pub fn get(&self, register: Gpr) -> Known {
        self.registers[register.index()]
    }

    pub fn stack(&self) -> Option<i32> {
        self.get(Gpr::RSP).in_frame()
    }

    /// The tables from which its registers were read.
    pub fn tables(&self) -> impl Iterator<Item = JumpTable> {
        self.registers.iter().filter_map(|known| match known {
            Known::Read { table, .. } => Some(*table),
            _ => None,
        })
    }

    /// What is known of a register that a step names.
    pub fn of(&self, step: &Step, register: Register) -> Known {
        step.gpr(register).map_or(Known::Nothing, |gpr| self.get(gpr))
    }

    /// Keeps what `other` knows too, and returns whether that is less.
    pub fn join(&mut self, other: &Self) -> bool {
        let before = self.clone();
        for (own, theirs) in self.registers.iter_mut().zip(other.registers) {
            *own = own.join(theirs);
        }
        for (own, theirs) in self.saves.iter_mut().zip(other.saves) {
            *own = own.filter(|_| *own == theirs);
        }
        *self != before
    }

    pub fn leave_block(&mut self) {
        for known in &mut self.registers {
            if let Known::Read { load, .. } = known {
                *load = None;
            }
        }
    }

    /// The callee-saved registers that do not hold their incoming values.
    pub fn changed_callee_saved(&self) -> Parts {
        let changed =
            Parts::CALLEE_SAVED.gprs().filter(|&each| self.get(each) != Known::Incoming(each));
        changed.fold(Parts::NONE, |set, each| set | Parts::register(each))
    }

    /// The most that al would tell a variadic callee.
    pub fn vector_count(&self) -> Option<u8> {
        self.get(Gpr::RAX).small_byte()
    }

    /// Whether the step is how a variadic function decides to save its vector registers.
    pub fn tests_vector_count(&self, step: &Step) -> bool {
        let registers = [step.instruction.op0_register(), step.instruction.op1_register()];
        step.instruction.mnemonic() == Mnemonic::Test
            && registers == [Register::AL; 2]
            && self.get(Gpr::RAX) == Known::Incoming(Gpr::RAX)
    }

    /// Whether it is how one saves the last integer register.
    pub fn saves_last_argument(&self, step: &Step) -> bool {
        let last = Gpr::ARGUMENTS[5];
        step.instruction.code() == Code::Mov_rm64_r64
            && self.of(step, step.instruction.op1_register()) == Known::Incoming(last)
            && self.frame_access(step).is_some()
    }

    /// The place in the frame that a step accesses, if it is known.
    pub fn frame_access(&self, step: &Step) -> Option<i32> {
        let instruction = &step.instruction;
        let is_access =
            x86::has_memory_operand(instruction) && instruction.mnemonic() != Mnemonic::Lea;
        let base = self.of(step, instruction.memory_base());
        let is_plain = is_access && instruction.memory_index() == Register::None;
        base.plus(x86::displacement(instruction)).in_frame().filter(|_| is_plain)
    }

    /// The register whose incoming value the step saves, if it is the first to.
    ///
    /// rax counts because clang pushes it to align the stack.
    pub fn saved_by(&self, step: &Step) -> Option<Gpr> {
        let register = step.gpr(step.instruction.op1_register())?;
        let is_save = step.instruction.code() == Code::Mov_rm64_r64
            && (Parts::CALLEE_SAVED.has(register) || register == Gpr::RAX)
            && self.get(register) == Known::Incoming(register)
            && self.saves[register.index()].is_none()
            && self.frame_access(step).is_some_and(|offset| offset < 0);
        is_save.then_some(register)
    }

    /// The registers whose saves the step touches.
    pub fn saves_touched(&self, step: &Step) -> impl Iterator<Item = Gpr> + use<> {
        let size = step.instruction.memory_size().size() as i32;
        let (access, saves) = (self.frame_access(step), self.saves);
        (0..16).map(Gpr).filter(move |register| {
            access
                .zip(saves[register.index()])
                .is_some_and(|(at, save)| at < save + 8 && save < at + size)
        })
    }

    /// Runs the step with this index in its block.
    pub fn apply(&mut self, index: usize, step: &Step, callee: CalleeHabits) {
        if step.is_call() {
            return self.call(callee);
        }
        let result = self.result(index, step);
        if let Some(register) = self.saved_by(step) {
            self.saves[register.index()] = self.frame_access(step);
        } else if step.has_effect {
            self.saves_touched(step).for_each(|register| self.saves[register.index()] = None);
        }
        for register in step.writes.gprs() {
            self.registers[register.index()] = result;
        }
    }

    fn call(&mut self, CalleeHabits { changed, is_label }: CalleeHabits) {
        for register in (Parts::CALLER_SAVED | changed).gprs() {
            let known = &mut self.registers[register.index()];
            let may_survive = is_label || !(Parts::RESULTS | changed).has(register);
            *known = match *known {
                Known::Constant(value) | Known::Presumed(value) if may_survive => {
                    Known::Presumed(value)
                }
                Known::Read { table, .. } if is_label => Known::Read { table, load: None },
                _ => Known::Nothing,
            };
        }
    }

    /// For a step that writes one register.
    fn result(&self, index: usize, step: &Step) -> Known {
        use Code as C;
        let instruction = &step.instruction;
        let (first, second) =
            (self.of(step, instruction.op0_register()), self.of(step, instruction.op1_register()));
        let immediate = || instruction.immediate(1);
        match instruction.code() {
            _ if step.kind != StepKind::Plain => Known::Nothing,
            C::Mov_r64_rm64 | C::Mov_r32_rm32 | C::Movsxd_r64_rm32
                if instruction.op1_kind() == OpKind::Memory =>
            {
                self.loaded(index, step)
            }
            C::Movzx_r32_rm8 | C::Movzx_r32_rm16 | C::Movzx_r64_rm16 | C::Movsx_r64_rm16
                if instruction.op1_kind() == OpKind::Memory =>
            {
                self.loaded(index, step)
            }
            C::Mov_r64_rm64 | C::Mov_rm64_r64 => second,
            // Without optimisation, gcc extends an entry after it has loaded it.
            C::Movsxd_r64_rm32 if matches!(second, Known::Read { table, .. } if table.size == 4) => {
                second
            }
            C::Mov_r32_imm32 | C::Mov_r64_imm64 | C::Mov_rm64_imm32 => Known::Constant(immediate()),
            C::Mov_r8_imm8 if instruction.op0_register() == Register::AL && immediate() <= 8 => {
                Known::SmallByte(immediate() as u8)
            }
            C::Xor_r32_rm32 | C::Xor_rm32_r32
                if instruction.op0_register() == instruction.op1_register() =>
            {
                Known::Constant(0)
            }
            C::Add_rm64_imm8 | C::Add_rm64_imm32 => first.plus(immediate() as i32),
            C::Sub_rm64_imm8 | C::Sub_rm64_imm32 => first.plus((immediate() as i32).wrapping_neg()),
            C::Add_r64_rm64 | C::Add_rm64_r64 => sum(first, second),
            C::Lea_r64_m => {
                let base = self.of(step, instruction.memory_base());
                let displacement = x86::displacement(instruction);
                match instruction.memory_index() {
                    Register::None => base.plus(displacement),
                    other if instruction.memory_index_scale() == 1 => match self.of(step, other) {
                        other if displacement == 0 => sum(base, other),
                        other if other.likely_constant().is_some() => {
                            sum(base, other.plus(displacement))
                        }
                        other => sum(base.plus(displacement), other),
                    },
                    _ => Known::Nothing,
                }
            }
            _ => Known::Nothing,
        }
    }

    fn loaded(&self, index: usize, step: &Step) -> Known {
        let instruction: &Instruction = &step.instruction;
        let size = instruction.memory_size().size();
        if let Some(offset) = self.frame_access(step) {
            let saved =
                self.saves.iter().position(|&save| save == Some(offset)).filter(|_| size == 8);
            return saved.map_or(Known::Nothing, |number| Known::Incoming(Gpr(number as u8)));
        }
        let constant = |register| self.of(step, register).likely_constant();
        let (base, other) = (instruction.memory_base(), instruction.memory_index());
        let scale = instruction.memory_index_scale() as usize;
        let (start, is_numbered) = match (constant(base), constant(other)) {
            _ if other == Register::None => return Known::Nothing,
            _ if base == Register::None => (0, scale == size),
            (Some(start), _) => (start, scale == size),
            (None, Some(start)) if scale == 1 => (start, false),
            _ => return Known::Nothing,
        };
        let address = start.wrapping_add_signed(x86::displacement(instruction).into());
        Known::Read {
            table: JumpTable { address, size, origin: 0 },
            load: is_numbered.then_some(index),
        }
    }
}

fn sum(a: Known, b: Known) -> Known {
    match (a, b) {
        (Known::Read { table, load }, other) | (other, Known::Read { table, load }) => {
            match other.likely_constant() {
                Some(origin) if table.origin == 0 => {
                    Known::Read { table: JumpTable { origin, ..table }, load }
                }
                _ => Known::ReadSomewhere,
            }
        }
        (Known::ReadSomewhere, _) | (_, Known::ReadSomewhere) => Known::ReadSomewhere,
        _ => Known::Nothing,
    }
}
