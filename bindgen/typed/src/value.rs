//! Numbers and pointers, as they lie in guest memory and travel in calls.

use std::any::TypeId;

use wzc_runtime::{Value as Carried, WasmType};

/// A type whose size in the guest is known.
pub trait Pointee {
    /// What `sizeof` gives in the guest.
    const SIZE: u32;
}

/// A type that can be copied into and out of the guest.
pub trait Value: Pointee + Copy + Send + Sync + 'static {
    #[doc(hidden)]
    type Carrier: Value + WasmType;
    #[doc(hidden)]
    const IS_SIGNED: bool;
    /// Ignores the bits beyond its size.
    #[doc(hidden)]
    fn from_raw(bits: u64) -> Self;
    /// Extends a small number, as a caller must.
    #[doc(hidden)]
    fn to_raw(self) -> u64;
    /// Whether guest memory may hold these bits for it.
    #[doc(hidden)]
    fn is_valid(_bits: u64) -> bool {
        true
    }
}

/// A value whose type is known only at run time.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub struct Word {
    /// As it travels in a call.
    pub(crate) carried: Carried,
    /// As an x86-64 guest keeps it.
    pub(crate) bits: u64,
}

impl Word {
    pub(crate) fn of<T: Value>(value: T) -> Self {
        let bits = value.to_raw();
        let carried = match (is_float::<T>(), T::Carrier::SIZE) {
            (true, 4) => Carried::F32(f32::from_raw(bits)),
            (true, _) => Carried::F64(f64::from_raw(bits)),
            (false, 4) => Carried::I32(bits as i32),
            (false, _) => Carried::I64(bits as i64),
        };
        Self { carried, bits }
    }
}

pub(crate) fn is_float<T: Value>() -> bool {
    [TypeId::of::<f32>(), TypeId::of::<f64>()].contains(&TypeId::of::<T>())
}

/// An address as an x86-64 guest keeps it. No memory is in the last MiB, so there the sign is
/// extended, and `(void *)-1` stays itself.
pub(crate) fn widen(address: u32) -> u64 {
    if address >= 0xfff0_0000 { address as i32 as u64 } else { address.into() }
}

/// Cutting off the upper bits would make a wild pointer look like a good one, or like null.
pub(crate) fn is_address(bits: u64) -> bool {
    bits <= u32::MAX.into() || bits == widen(bits as u32)
}

pub(crate) fn convert<From: Value, To: Value>(value: From) -> To {
    To::from_raw(value.to_raw())
}

macro_rules! values {
    ($($ty:ty as $carrier:ty, $signed:expr, $from:expr, $to:expr;)*) => {$(
        impl Pointee for $ty {
            const SIZE: u32 = size_of::<Self>() as u32;
        }

        impl Value for $ty {
            type Carrier = $carrier;
            const IS_SIGNED: bool = $signed;

            #[inline]
            fn from_raw(bits: u64) -> Self {
                $from(bits)
            }

            #[inline]
            fn to_raw(self) -> u64 {
                $to(self)
            }
        }
    )*};
}

macro_rules! integers {
    ($($ty:ty as $carrier:ty),*) => {
        values!($($ty as $carrier, <$ty>::MIN != 0, |bits| bits as $ty, |value| value as u64;)*);
    };
}

integers!(
    i8 as i32, u8 as i32, i16 as i32, u16 as i32, i32 as i32, u32 as i32, i64 as i64, u64 as i64
);

values! {
    bool as i32, false, |bits| bits as u8 != 0, u64::from;
    f32 as f32, false, |bits| f32::from_bits(bits as u32), |value: f32| value.to_bits().into();
    f64 as f64, false, f64::from_bits, f64::to_bits;
}
