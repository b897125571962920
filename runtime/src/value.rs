//! Values whose type is known only at run time.

use crate::error::{Result, error};
use wzc_abi::types::{HeapType, RefType, ValType};

/// A WebAssembly value. A reference is a handle of one instance, and 0 is null.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A 32-bit integer.
    I32(i32),
    /// A 64-bit integer.
    I64(i64),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// A vector, with lane 0 in the low bits.
    V128(u128),
    /// A function.
    FuncRef(u32),
    /// Any number that the host chooses.
    ExternRef(u32),
    /// A caught exception. The host's copy does not keep it alive past the next call.
    ExnRef(u32),
}

impl Value {
    /// The value of this type that is in the low bits.
    pub fn from_bits(ty: ValType, bits: u128) -> Self {
        match ty {
            ValType::I32 => Self::I32(bits as i32),
            ValType::I64 => Self::I64(bits as i64),
            ValType::F32 => Self::F32(f32::from_bits(bits as u32)),
            ValType::F64 => Self::F64(f64::from_bits(bits as u64)),
            ValType::V128 => Self::V128(bits),
            ValType::Ref(reference) if reference.is_function() => Self::FuncRef(bits as u32),
            ValType::Ref(RefType { heap: HeapType::Extern, .. }) => Self::ExternRef(bits as u32),
            ValType::Ref(_) => Self::ExnRef(bits as u32),
        }
    }

    /// Its bits, extended with zeros.
    pub fn to_bits(self) -> u128 {
        match self {
            Self::I32(value) => (value as u32).into(),
            Self::I64(value) => (value as u64).into(),
            Self::F32(value) => value.to_bits().into(),
            Self::F64(value) => value.to_bits().into(),
            Self::V128(bits) => bits,
            Self::FuncRef(handle) | Self::ExternRef(handle) | Self::ExnRef(handle) => handle.into(),
        }
    }

    /// Its type; for a reference, the widest one of its kind.
    pub fn ty(self) -> ValType {
        match self {
            Self::I32(_) => ValType::I32,
            Self::I64(_) => ValType::I64,
            Self::F32(_) => ValType::F32,
            Self::F64(_) => ValType::F64,
            Self::V128(_) => ValType::V128,
            Self::FuncRef(_) => ValType::Ref(RefType::FUNCREF),
            Self::ExternRef(_) => ValType::Ref(RefType::EXTERNREF),
            Self::ExnRef(_) => ValType::Ref(RefType::EXNREF),
        }
    }

    /// Its bits, if it can stand where `ty` is wanted. What a handle names is checked at its use.
    pub(crate) fn bits_as(self, ty: ValType) -> Result<u128> {
        if self.ty() != widest(ty) {
            return Err(error!(TypeMismatch, "expected a value of type {ty}, not {}", self.ty()));
        }
        if matches!(ty, ValType::Ref(RefType { nullable: false, .. })) && self.to_bits() == 0 {
            return Err(error!(TypeMismatch, "a value of type {ty} cannot be null"));
        }
        Ok(self.to_bits())
    }
}

/// The type as the host sees it, which tells only three kinds of reference apart.
pub(crate) fn widest(ty: ValType) -> ValType {
    Value::from_bits(ty, 0).ty()
}

/// Whether two lists of types are the same to the host.
pub(crate) fn same_to_host(left: &[ValType], right: &[ValType]) -> bool {
    left.iter().map(|&ty| widest(ty)).eq(right.iter().map(|&ty| widest(ty)))
}

/// Only the bytes that a value of the type has. The others may be the host's leftovers.
#[inline]
pub(crate) fn own_bytes(ty: ValType, bits: u128) -> u128 {
    bits & (u128::MAX >> (128 - 8 * ty.size()))
}
