//! How signatures map to registers.
//!
//! In all three conventions rbx, rbp and r12 to r15 are callee-saved, rsp is a multiple of 16 at a
//! call, and only the low [`ValType::size`] bytes of a value's place are defined.

use crate::types::ValType;

/// The numbers, in x86's encoding, of the general registers for arguments: rdi, rsi, rdx, rcx, r8, r9.
pub const INTEGER_ARGUMENTS: [u8; 6] = [7, 6, 2, 1, 8, 9];

/// How many vector registers, from xmm0, hold arguments.
pub const VECTOR_ARGUMENTS: u8 = 8;

/// Who calls whom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    /// The host calls an entry: System V, with the instance as a first argument.
    Entry,
    /// Guest code calls a function or a table entry: System V's registers, then scratch slots.
    Guest,
    /// Guest code calls an import or a helper: like `Guest`, with the instance in rdi.
    Host,
}

/// Where one value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// The general register with this number in x86's encoding.
    Integer(u8),
    /// This xmm register.
    Vector(u8),
    /// This scratch slot, which is the value's own position in its list.
    Scratch(u32),
    /// This many bytes above the end of the return address.
    Stack(u32),
}

/// The place of each parameter.
pub fn parameters(convention: Convention, params: &[ValType]) -> impl Iterator<Item = Place> {
    let mut integers = usize::from(convention != Convention::Guest);
    let mut vectors = 0;
    let mut stack = 0u32;
    params.iter().zip(0..).map(move |(ty, position)| {
        if ty.in_vector_register() && vectors < VECTOR_ARGUMENTS {
            vectors += 1;
            Place::Vector(vectors - 1)
        } else if !ty.in_vector_register() && integers < INTEGER_ARGUMENTS.len() {
            integers += 1;
            Place::Integer(INTEGER_ARGUMENTS[integers - 1])
        } else if convention == Convention::Entry {
            let size = ty.size().max(8);
            stack = stack.next_multiple_of(size) + size;
            Place::Stack(stack - size)
        } else {
            Place::Scratch(position)
        }
    })
}

/// The place of each result, in every convention: rax or xmm0, then scratch slots.
pub fn results(results: &[ValType]) -> impl Iterator<Item = Place> {
    results.iter().zip(0..).map(|(ty, position)| match position {
        0 if ty.in_vector_register() => Place::Vector(0),
        0 => Place::Integer(0),
        _ => Place::Scratch(position),
    })
}
