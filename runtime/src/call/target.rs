//! Where a call goes that leaves an instance's own code, and which trampolines take it there.

use super::host::{Body, HostFunc};
use super::registers::{Registers, call_system_v};
use super::trampolines as code;
use crate::error::as_trap;
use crate::instance::context::{Context, Place};
use crate::module::Compiled;
use crate::value::own_bytes;
use wzc_abi::context::Field;
use wzc_abi::convention::{self, Convention, INTEGER_ARGUMENTS, parameters};
use wzc_abi::trap::Trap;

pub(crate) enum Callee {
    Import(HostFunc),
    /// An imported C function whose signature was not given.
    Unchecked(usize),
    /// It may be removed while it runs.
    Callback(HostFunc),
    Removed,
    /// A function of another instance, by its handle there.
    Foreign(Place),
}

/// The trampolines read the first four fields.
#[repr(C)]
pub(crate) struct Target {
    /// Takes the host convention, with the target in rax. A C function is called directly.
    pub(super) code: usize,
    pub(super) data: usize,
    /// The guest convention has one more integer register than the host's. If the signature uses
    /// it, these are the offset of its scratch slot and the mask of its value's own bytes.
    pub(super) spill_offset: isize,
    pub(super) spill_mask: u64,
    /// How many of the host convention's integer registers the signature leaves unused.
    unused_registers: usize,
    /// In the instance's module. Without one, nothing can call the target.
    pub(crate) signature: Option<u32>,
    pub(crate) callee: Callee,
}

impl Target {
    pub(crate) fn new(module: &Compiled, signature: Option<u32>, callee: Callee) -> Self {
        let params = signature.map_or(&[][..], |index| &module.signature(index).params);
        let in_scratch = |place| matches!(place, convention::Place::Scratch(_));
        let fits_registers = !parameters(Convention::Host, params).any(in_scratch);
        let integers = params.iter().zip(0..).filter(|(ty, _)| !ty.in_vector_register());
        let registers = INTEGER_ARGUMENTS.len() - 1;
        let unused_registers = registers.saturating_sub(integers.clone().count());
        let spilled = integers.clone().nth(registers);
        let (spill_offset, spill_mask) = spilled.map_or((0, 0), |(&ty, slot)| {
            (module.layout.offset(Field::Scratch(slot)) as isize, own_bytes(ty, u128::MAX) as u64)
        });
        let (code, data) = match callee.body() {
            Some(Body::Raw { function, data }) if fits_registers => (function, data),
            Some(Body::Raw { data, .. }) => (address(code::call_host), data),
            _ => (address(code::call_host), 0),
        };
        Self { code, data, spill_offset, spill_mask, unused_registers, signature, callee }
    }

    /// What goes into an import's call slot.
    pub(crate) fn slot_code(&self) -> usize {
        match self.callee {
            Callee::Foreign(_) => address(code::slot_to_instance),
            _ if self.code == address(code::call_host) => address(code::slot_to_host),
            _ => self.code,
        }
    }

    /// What goes into a table entry. For a host function it depends on the signature alone.
    pub(crate) fn table_code(&self, module: &Compiled) -> usize {
        match self.callee {
            Callee::Foreign(_) => address(code::table_to_instance),
            _ if self.spill_mask != 0 => address(code::table_to_wide_host),
            _ if module.metadata.tests_after_table_calls => {
                address(code::table_jump_to_host) + code::MOVE_SIZE * self.unused_registers
            }
            _ => address(code::table_to_host),
        }
    }
}

impl Callee {
    #[inline]
    fn body(&self) -> Option<Body> {
        match self {
            Self::Import(function) | Self::Callback(function) => Some(function.body),
            Self::Unchecked(function) => Some(Body::Raw { function: *function, data: 0 }),
            Self::Removed | Self::Foreign(_) => None,
        }
    }
}

fn address(trampoline: unsafe extern "C" fn()) -> usize {
    trampoline as usize
}

/// Calls a closure, or a C function with arguments on the stack.
///
/// # Safety
/// Guest code of the instance is calling its target, with the arguments of its signature.
pub(super) unsafe extern "C" fn dispatch(
    context: Context,
    registers: &mut Registers,
    target: *const Target,
) {
    // SAFETY: the target is the instance's. The call may replace it, so the borrow ends first.
    let (body, signature, _keep_alive) = match unsafe { &*target } {
        Target { callee: Callee::Callback(function), signature, .. } => {
            (Some(function.body), *signature, Some(function.clone()))
        }
        target => (target.callee.body(), target.signature, None),
    };
    match (body, signature) {
        // SAFETY: the instance's imports, or else `_keep_alive`, own the closure.
        (Some(Body::Closure { invoke, address }), _) => unsafe {
            invoke(address, context, registers)
        },
        // SAFETY: whoever gave the function vouched for it.
        (Some(Body::Raw { function, .. }), Some(signature)) => unsafe {
            call_wide(context, registers, function, signature);
        },
        _ => context.raise(Trap::UninitializedElement),
    }
    // A call that failed has written no result, so its place holds a word of the host's stack.
    if context.check().is_err() {
        *registers = Registers::default();
    }
}

/// # Safety
/// The function has the signature.
#[inline(never)]
unsafe fn call_wide(context: Context, registers: &mut Registers, function: usize, signature: u32) {
    let params = &context.module().signature(signature).params;
    let places = parameters(Convention::Host, params).zip(params);
    let arguments = places.map(|(place, &ty)| registers.get(context, place, ty));
    // SAFETY: the caller vouches for it.
    let returned = unsafe { call_system_v(function, context, params, arguments) };
    *registers = context.or_raise(returned.map_err(as_trap));
}
