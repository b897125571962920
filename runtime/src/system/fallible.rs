//! Allocation that reports failure, where std's would abort the host.

use crate::error::{Error, Result};
use std::alloc::{Layout, alloc};
use std::ops::Deref;
use std::ptr::NonNull;
use std::sync::atomic::{AtomicUsize, Ordering};

pub(crate) fn try_box<T>(value: T) -> Result<Box<T>> {
    if size_of::<T>() == 0 {
        return Ok(Box::new(value));
    }
    // SAFETY: the size is not zero.
    let place = NonNull::new(unsafe { alloc(Layout::new::<T>()) }.cast::<T>());
    let place = place.ok_or_else(Error::out_of_memory)?;
    // SAFETY: the place is fresh from the global allocator, with the layout that Box uses.
    unsafe {
        place.write(value);
        Ok(Box::from_raw(place.as_ptr()))
    }
}

/// Like `Vec::push`.
pub fn try_push<T>(list: &mut Vec<T>, item: T) -> Result<()> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

/// Collects items that may themselves fail.
pub(crate) fn try_collect<T>(items: impl Iterator<Item = Result<T>>) -> Result<Vec<T>> {
    try_collect_as(items)
}

/// The same for items with an error type of their own.
pub fn try_collect_as<T, E: From<Error>>(
    items: impl Iterator<Item = std::result::Result<T, E>>,
) -> std::result::Result<Vec<T>, E> {
    let mut list = Vec::new();
    list.try_reserve_exact(items.size_hint().0).map_err(Error::from)?;
    for item in items {
        try_push(&mut list, item?)?;
    }
    Ok(list)
}

/// Like `to_vec`.
pub fn try_to_vec<T: Clone>(items: &[T]) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(items.len())?;
    list.extend_from_slice(items);
    Ok(list)
}

/// Like `vec![item; count]`.
pub fn try_filled<T: Clone>(count: usize, item: T) -> Result<Vec<T>> {
    let mut list = Vec::new();
    list.try_reserve_exact(count)?;
    list.resize(count, item);
    Ok(list)
}

/// Lends `count` copies of an item, which are on the stack if they are few.
pub(crate) fn with_buffer<T: Copy, R>(
    count: usize,
    item: T,
    work: impl FnOnce(&mut [T]) -> R,
) -> Result<R> {
    match [item; 16].get_mut(..count) {
        Some(buffer) => Ok(work(buffer)),
        None => Ok(work(&mut try_filled(count, item)?)),
    }
}

/// Like `Arc`, whose fallible constructor is not stable.
pub struct Shared<T>(NonNull<(AtomicUsize, T)>);

// SAFETY: as for Arc, the count is atomic and the value is only ever shared.
unsafe impl<T: Send + Sync> Send for Shared<T> {}
// SAFETY: likewise.
unsafe impl<T: Send + Sync> Sync for Shared<T> {}

impl<T> Shared<T> {
    /// Moves the value to the heap.
    pub fn new(value: T) -> Result<Self> {
        Ok(Self(Box::leak(try_box((AtomicUsize::new(1), value))?).into()))
    }

    #[inline]
    fn parts(&self) -> &(AtomicUsize, T) {
        // SAFETY: this owner keeps the allocation alive.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    #[inline]
    fn deref(&self) -> &T {
        &self.parts().1
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        self.parts().0.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        if self.parts().0.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: it came from a Box, and this was its last owner.
            drop(unsafe { Box::from_raw(self.0.as_ptr()) });
        }
    }
}
