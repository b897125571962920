//! The functions behind [`Helper`]. Every argument is hostile, and a failure sets the trap word.

use super::trampolines;
use crate::instance::context::Context;
use crate::memory::bulk::CHUNK;
use crate::memory::wait::Expected;
use wzc_abi::context::Field;
use wzc_abi::helper::Helper;
use wzc_abi::trap::Trap;

/// What goes into a helper's call slot.
pub(crate) fn address(helper: Helper) -> usize {
    let function = match helper {
        Helper::MemoryGrow => memory_grow as *const (),
        Helper::FirstMemoryCopy => first_memory_copy as _,
        Helper::FirstMemoryFill => first_memory_fill as _,
        Helper::MemoryCopy => memory_copy as _,
        Helper::MemoryFill => memory_fill as _,
        Helper::MemoryInit => memory_init as _,
        Helper::DataDrop => data_drop as _,
        Helper::TableGet => table_get as _,
        Helper::TableSet => table_set as _,
        Helper::TableGrow => table_grow as _,
        Helper::TableFill => table_fill as _,
        Helper::TableCopy => table_copy as _,
        Helper::TableInit => table_init as _,
        Helper::ElementDrop => element_drop as _,
        Helper::GlobalGet => global_get as _,
        Helper::GlobalSet => global_set as _,
        Helper::Throw => trampolines::throw as _,
        Helper::ThrowRef => trampolines::throw_ref as _,
        Helper::Rethrow => trampolines::rethrow as _,
        Helper::ExceptionMatches => exception_matches as _,
        Helper::ExceptionHandle => trampolines::exception_handle as _,
        Helper::ExceptionKeep => trampolines::exception_keep as _,
        Helper::Wait32 => wait_32 as _,
        Helper::Wait64 => wait_64 as _,
        Helper::Notify => notify as _,
    };
    function as usize
}

// Real libraries call these two for every memcpy and memset, so the common case is a few
// comparisons and a jump into libc.

extern "C" fn first_memory_copy(context: Context, to: u32, from: u32, length: u32) {
    let end = u64::from(to.max(from)) + u64::from(length);
    if length as usize > CHUNK || end > context.first_memory_size() {
        return copy_slowly(context, to, from, length);
    }
    let (to, from) =
        (context.as_ptr().wrapping_add(to as usize), context.as_ptr().wrapping_add(from as usize));
    // SAFETY: both ranges are in memory 0.
    unsafe { libc::memmove(to.cast(), from.cast(), length as usize) };
}

extern "C" fn first_memory_fill(context: Context, to: u32, byte: u32, length: u32) {
    if length as usize > CHUNK || u64::from(to) + u64::from(length) > context.first_memory_size() {
        return memory_fill(context, 0, to.into(), byte, length.into());
    }
    // SAFETY: the range is in memory 0.
    unsafe {
        libc::memset(
            context.as_ptr().wrapping_add(to as usize).cast(),
            byte as i32,
            length as usize,
        )
    };
}

#[cold]
#[inline(never)]
extern "C" fn copy_slowly(context: Context, to: u32, from: u32, length: u32) {
    memory_copy(context, 0, 0, to.into(), from.into(), length.into());
}

macro_rules! helpers {
    ($($visibility:vis fn $name:ident($context:ident $(, $param:ident: $ty:ty)*) $(-> $result:ty)? $body:block)*) => {$(
        #[inline(never)]
        $visibility extern "C" fn $name($context: Context $(, $param: $ty)*) $(-> $result)? {
            let result: Result<_, Trap> = $body;
            $context.or_raise(result)
        }
    )*};
}

helpers! {
    fn memory_grow(context, memory: u32, pages: u64) -> u64 {
        Ok(context.grow_memory(memory, pages).unwrap_or(u64::MAX))
    }
    fn memory_copy(context, to_memory: u32, from_memory: u32, to: u64, from: u64, length: u64) {
        context.copy_memory((to_memory, to), (from_memory, from), length)
    }
    fn memory_fill(context, memory: u32, to: u64, byte: u32, length: u64) {
        context.fill_memory(memory, to, byte as u8, length)
    }
    fn memory_init(context, memory: u32, segment: u32, to: u64, from: u32, length: u32) {
        context.copy_data(memory, segment, to, from, length)
    }
    fn data_drop(context, segment: u32) {
        context.drop_data(segment)
    }
    fn table_get(context, table: u32, index: u64) -> u32 {
        context.table_get(table, index)
    }
    fn table_set(context, table: u32, index: u64, handle: u32) {
        context.fill_table(table, index, handle, 1)
    }
    fn table_grow(context, table: u32, handle: u32, count: u64) -> u64 {
        context.guest_grow_table(table, count, handle)
    }
    fn table_fill(context, table: u32, to: u64, handle: u32, count: u64) {
        context.fill_table(table, to, handle, count)
    }
    fn table_copy(context, to_table: u32, from_table: u32, to: u64, from: u64, count: u64) {
        context.copy_table((to_table, to), (from_table, from), count)
    }
    fn table_init(context, table: u32, segment: u32, to: u64, from: u32, count: u32) {
        context.copy_elements(table, segment, to, from, count)
    }
    fn element_drop(context, segment: u32) {
        context.drop_elements(segment)
    }
    fn global_get(context, global: u32) {
        context.global(global).map(|bits| context.set_bits(Field::Scratch(0), bits))
    }
    fn global_set(context, global: u32) {
        let mutable = context.global_type(global).is_ok_and(|ty| ty.mutable);
        if mutable { context.set_global(global, context.bits(Field::Scratch(0))) } else { Err(Trap::InvalidHandle) }
    }
    fn exception_matches(context, tag: u32) -> u32 {
        context.exception_matches(tag).map(u32::from)
    }
    pub(super) fn exception_handle(context, frame: usize) -> u32 {
        context.exception_handle(frame)
    }
    pub(super) fn exception_keep(context, root: u32, handle: u32, frame: usize) {
        context.keep_exception(frame, root, handle)
    }
    fn wait_32(context, memory: u32, offset: u64, expected: u32, nanoseconds: i64) -> u32 {
        context.wait(memory, offset, Expected::Word(expected), nanoseconds)
    }
    fn wait_64(context, memory: u32, offset: u64, expected: u64, nanoseconds: i64) -> u32 {
        context.wait(memory, offset, Expected::DoubleWord(expected), nanoseconds)
    }
    fn notify(context, memory: u32, offset: u64, count: u32) -> u32 {
        context.notify(memory, offset, count)
    }
}
