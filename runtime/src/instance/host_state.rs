//! A value that the host keeps with an instance, and finds again by its type.

use crate::error::Result;
use crate::system::fallible::try_box;
use std::any::TypeId;
use std::ptr;

/// Like `Box<dyn Any>`, without the virtual call for the type that every WASI call would pay.
pub(crate) struct HostState {
    ty: TypeId,
    value: Box<dyn Send>,
}

impl HostState {
    pub(super) fn new<T: Send + 'static>(value: T) -> Result<Self> {
        Ok(Self { ty: TypeId::of::<T>(), value: try_box(value)? })
    }

    #[inline]
    pub(super) fn get<T: 'static>(&self) -> Option<&T> {
        // SAFETY: the value is a `T`.
        (self.ty == TypeId::of::<T>()).then(|| unsafe { &*ptr::from_ref(&*self.value).cast() })
    }

    #[inline]
    pub(super) fn get_mut<T: 'static>(&mut self) -> Option<&mut T> {
        let is_one = self.ty == TypeId::of::<T>();
        // SAFETY: the value is a `T`.
        is_one.then(|| unsafe { &mut *ptr::from_mut(&mut *self.value).cast() })
    }
}
