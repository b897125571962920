//! The registers that can hold a variable, and sets of them.

use iced_x86::Register;
use std::ops::{BitAnd, BitOr, Not, Sub};

/// A whole register: 0 to 15 are the general ones, and 16 to 31 the vector ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Reg(u8);

impl Reg {
    pub const COUNT: usize = 32;
    pub const RAX: Self = Self(0);
    pub const RCX: Self = Self(1);
    pub const RDX: Self = Self(2);
    pub const RDI: Self = Self(7);
    pub const XMM0: Self = Self(16);

    pub fn general(number: u8) -> Self {
        Self(number)
    }

    pub fn vector(number: u8) -> Self {
        Self(Self::XMM0.0 + number)
    }

    /// The register that this one is part of, if variables can live in it.
    pub fn of(register: Register) -> Option<Self> {
        match register.full_register() {
            Register::RSP | Register::R15 => None,
            full if full.is_gpr64() => Some(Self::general(full.number() as u8)),
            full if full.is_zmm() => Some(Self::vector(full.number() as u8)),
            _ => None,
        }
    }

    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn is_vector(self) -> bool {
        self >= Self::XMM0
    }

    /// Its size in bytes.
    pub fn size(self) -> usize {
        if self.is_vector() { 16 } else { 8 }
    }

    /// Its low `size` bytes.
    pub fn sized(self, size: usize) -> Register {
        let number = u32::from(self.0);
        match size {
            _ if self.is_vector() => Register::XMM0 + (number - 16),
            1 if number < 4 => Register::AL + number,
            1 => Register::SPL + (number - 4),
            2 => Register::AX + number,
            4 => Register::EAX + number,
            _ => Register::RAX + number,
        }
    }

    pub fn whole(self) -> Register {
        self.sized(self.size())
    }
}

/// A set of registers. `!` gives its complement, and `-` a difference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct RegSet(u32);

impl RegSet {
    pub const EMPTY: Self = Self(0);
    pub const ALL: Self = Self(u32::MAX);
    /// All but rsp and r15.
    pub const GENERAL: Self = Self(0x7fef);
    pub const VECTOR: Self = Self(0xffff_0000);
    /// rax, rcx, rdx, rsi, rdi, r8 to r11, and the vector registers.
    pub const CALLER_SAVED: Self = Self(0x0fc7 | Self::VECTOR.0);

    pub fn contains(self, register: Reg) -> bool {
        self.0 >> register.0 & 1 != 0
    }

    /// One for each member, at its index.
    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    pub fn len(self) -> u32 {
        self.0.count_ones()
    }

    pub fn insert(&mut self, register: Reg) {
        self.set(register, true);
    }

    pub fn remove(&mut self, register: Reg) {
        self.set(register, false);
    }

    pub fn set(&mut self, register: Reg, is_member: bool) {
        self.0 = self.0 & !(1 << register.0) | u32::from(is_member) << register.0;
    }

    /// The member with the lowest number.
    pub fn first(self) -> Option<Reg> {
        (!self.is_empty()).then_some(Reg(self.0.trailing_zeros() as u8))
    }

    /// The members, by ascending number.
    pub fn iter(mut self) -> impl Iterator<Item = Reg> {
        std::iter::from_fn(move || self.first().inspect(|&first| self.remove(first)))
    }
}

impl From<Reg> for RegSet {
    fn from(register: Reg) -> Self {
        Self(1 << register.0)
    }
}

impl FromIterator<Reg> for RegSet {
    fn from_iter<I: IntoIterator<Item = Reg>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, |set, register| set | register.into())
    }
}

impl BitOr for RegSet {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegSet {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for RegSet {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl Not for RegSet {
    type Output = Self;

    fn not(self) -> Self {
        Self(!self.0)
    }
}
