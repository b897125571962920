//! Argument and result registers as data, for calls whose signature is known only at run time.

use super::trampolines;
use crate::error::Result;
use crate::instance::context::Context;
use crate::system::fallible::with_buffer;
use crate::value::own_bytes;
use wzc_abi::context::Field;
use wzc_abi::convention::{Convention, Place, VECTOR_ARGUMENTS, parameters};
use wzc_abi::types::ValType;

/// The registers of a call, which the trampolines store and load.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Registers {
    /// rax to r9, by their numbers in x86's encoding.
    pub(super) integers: [u64; 10],
    pub(super) vectors: [u128; VECTOR_ARGUMENTS as usize],
}

impl Registers {
    /// A value in a register or in one of the instance's scratch slots.
    #[inline(always)]
    pub(super) fn get(&self, context: Context, place: Place, ty: ValType) -> u128 {
        let bits = match place {
            Place::Integer(number) => self.integers[usize::from(number)].into(),
            Place::Vector(number) => self.vectors[usize::from(number)],
            Place::Scratch(slot) => context.bits(Field::Scratch(slot)),
            Place::Stack(_) => unreachable!("only an entry takes values on the stack"),
        };
        own_bytes(ty, bits)
    }

    /// `bits` holds nothing but the value.
    #[inline(always)]
    pub(super) fn set(&mut self, context: Context, place: Place, bits: u128) {
        match place {
            Place::Integer(number) => self.integers[usize::from(number)] = bits as u64,
            Place::Vector(number) => self.vectors[usize::from(number)] = bits,
            Place::Scratch(slot) => context.set_bits(Field::Scratch(slot), bits),
            Place::Stack(_) => unreachable!("only an entry takes values on the stack"),
        }
    }
}

/// Calls a System V function with the instance and then `arguments`, and returns its registers.
///
/// # Safety
/// The function has these parameters, and is sound to call with any values of them.
pub(super) unsafe fn call_system_v(
    function: usize,
    context: Context,
    params: &[ValType],
    arguments: impl Iterator<Item = u128>,
) -> Result<Registers> {
    let places = || parameters(Convention::Entry, params);
    let stack_end = |place| if let Place::Stack(offset) = place { offset as usize + 16 } else { 0 };
    let stack_size = places().map(stack_end).max().unwrap_or(0).next_multiple_of(16);
    with_buffer(stack_size / 8, 0u64, |stack| {
        let mut registers = Registers::default();
        for (place, bits) in places().zip(arguments) {
            match place {
                // The offsets ascend, so the next value overwrites a narrow one's upper half.
                Place::Stack(offset) => {
                    stack[offset as usize / 8..][..2]
                        .copy_from_slice(&[bits as u64, (bits >> 64) as u64]);
                }
                _ => registers.set(context, place, bits),
            }
        }
        // SAFETY: the arguments are where the function expects them.
        unsafe {
            trampolines::call_with(context, function, &mut registers, stack.as_ptr(), stack_size)
        };
        registers
    })
}
