//! **heap**: every access outside the frame lies, over its whole width, in the slot, in a permitted
//! field of the context, in a table entry, or (for reads) in the function's own constants.
//!
//! Every memory operand passes through [`AbstractMachine::locate`]. It accepts only an address that is a
//! known base plus an offset with a lower and an upper bound. Bounds saturate, so a sum that could
//! wrap has none. Each byte of the slot is the guest's or faults, so nothing finer is needed there.
//!
//! A locked access must also be aligned: see `alignment`. A non-temporal store must go to the slot, as
//! it may land late: an interrupter would miss a new stack limit, and the host reuses the frame's bytes.
//!
//! Functions assume that r15 is the instance, and only an entry may write it: with the instance, or
//! with the host's own value.

use crate::code::domain::number::{MAX_ZEROS, Meaning, Number};
use crate::code::domain::path::{BitsName, LoadOrigin, Named};
use crate::code::domain::value::{AbstractValue, Base, Pointer};
use crate::code::machine::AbstractMachine;
use crate::code::model::instruction::{IntegerOp, X86Op, X86Operand};
use crate::code::trace::Loaded;
use crate::violation::Rule;
use std::ops::Range;
use wzc_abi::code::Saved;
use wzc_abi::context::{self, Field};

/// Where an access goes. Its bounds have been checked, but not whether it may read or write there.
#[derive(Clone, Copy, Debug)]
pub enum AccessTarget {
    /// In the slot.
    Memory,
    /// In the globals and scratch slots.
    Variables,
    /// At this offset from the instance, in the rest of the context.
    Context(i32),
    /// At this offset from the return address.
    Frame(i32),
    Constant(Pointer),
    /// At this offset in a table entry.
    Entry(i32),
    /// At an offset from the fs base.
    ThreadLocal,
    /// A violation has been recorded.
    Forbidden,
}

/// The offsets from its base that an access of `size` bytes may touch.
fn reach(pointer: Pointer, size: u8) -> Range<i128> {
    let start = i128::from(pointer.offset);
    start..start + i128::from(pointer.extent) + i128::from(size)
}

fn covers(outer: Range<impl Into<i128>>, inner: &Range<i128>) -> bool {
    outer.start.into() <= inner.start && inner.end <= outer.end.into()
}

impl AbstractMachine<'_> {
    /// Checks the instruction's memory operand.
    pub fn locate(&mut self) -> AccessTarget {
        let memory = self.instruction.memory;
        if memory.thread_local {
            return AccessTarget::ThreadLocal;
        }
        self.require_defined_address();
        let address = self.base_plus_index(|value| match value {
            AbstractValue::Number(number) => Number { defined: 0xff, ..number }.into(),
            _ => value,
        });
        let pointer = match (address, address.displace(memory.displacement.into())) {
            (_, AbstractValue::Pointer(pointer)) => pointer,
            (AbstractValue::Entry { .. }, _) if !memory.needs_alignment => {
                self.require_clear_trap_word("a table is read");
                self.require_leave_to_be_slow();
                return AccessTarget::Entry(memory.displacement);
            }
            (AbstractValue::StrayEntry | AbstractValue::Entries(_), _) => {
                self.refuse_stray_entry();
                return AccessTarget::Forbidden;
            }
            _ => {
                self.fail(Rule::Heap, |_| {
                    "the address is not a bounded offset from the instance, the frame or the \
                     function's constants"
                        .into()
                });
                return AccessTarget::Forbidden;
            }
        };
        if memory.needs_alignment && !is_aligned(pointer, memory.size) {
            self.require_recoverable();
            if pointer.base == Base::Stack && memory.size > 16 {
                self.fail(Rule::Uninitialized, |_| {
                    "the frame is aligned to only 16 bytes, so a fault would show a bit of rsp"
                        .into()
                });
            }
            if memory.is_locked {
                self.trace.doubtful.insert(self.at);
            }
        }
        match pointer.base {
            Base::Instance => self.locate_in_instance(pointer, memory.size),
            Base::Stack if pointer.extent == 0 => {
                self.locate_in_frame(pointer.offset.into(), memory.size)
            }
            Base::Stack => self.refuse_indexed_frame(),
            Base::Text => self.locate_in_text(pointer, memory.size),
        }
    }

    fn locate_in_instance(&mut self, pointer: Pointer, size: u8) -> AccessTarget {
        let reach = reach(pointer, size);
        if covers(0..self.program.slot_size, &reach) {
            self.require_recoverable();
            self.require_leave_to_use_memory();
            return AccessTarget::Memory;
        } else if covers(self.program.layout.writable(), &reach) {
            self.require_leave_to_be_slow();
            return AccessTarget::Variables;
        } else if pointer.extent == 0 && pointer.offset < 0 {
            return AccessTarget::Context(pointer.offset);
        }
        self.fail(Rule::Heap, |machine| {
            let size = machine.program.slot_size;
            if reach.start < 0 {
                format!("the access may start {} bytes below the memory", -reach.start)
            } else if reach.end > i64::MAX.into() {
                "the address has no upper bound: its index may use all 64 bits".into()
            } else {
                format!("the access may end at {:#x}, and the slot ends at {size:#x}", reach.end)
            }
        });
        AccessTarget::Forbidden
    }

    fn locate_in_text(&mut self, pointer: Pointer, size: u8) -> AccessTarget {
        if covers(self.function.constants.clone(), &reach(pointer, size)) {
            return AccessTarget::Constant(pointer);
        }
        if pointer.extent > 0 && self.instruction.op == X86Op::Integer(IntegerOp::SignExtend) {
            self.refuse_unbounded_jump_table(pointer);
        } else {
            self.fail(Rule::Heap, |_| "the access leaves the function's own constants".into());
        }
        AccessTarget::Forbidden
    }

    /// Reads up to eight bytes, from byte `at` of a location.
    #[inline]
    pub fn load(&mut self, location: AccessTarget, at: u8, size: u8) -> Named {
        let data = Named::from(Number::ANY.truncate(size));
        self.note_load(Loaded::Unknown);
        let loaded = match location {
            AccessTarget::Memory | AccessTarget::Variables | AccessTarget::Forbidden => {
                return data;
            }
            AccessTarget::Frame(offset) => {
                self.note_load(Loaded::Frame(offset));
                return self.path.load(offset + i32::from(at), size);
            }
            AccessTarget::Constant(Pointer { offset, extent: 0, .. }) => {
                let bytes = &self.program.text[offset as usize + usize::from(at)..][..size.into()];
                let bits = bytes.iter().rev().fold(0, |bits, byte| bits << 8 | u64::from(*byte));
                self.note_load(Loaded::Constant(bits as u8));
                return Number::exact(bits).into();
            }
            AccessTarget::Constant(_) => return data,
            AccessTarget::ThreadLocal => return self.load_token().into(),
            AccessTarget::Context(offset) => self.load_context(offset + i32::from(at), size),
            AccessTarget::Entry(offset) => self.load_entry(offset.saturating_add(at.into()), size),
        };
        loaded.unwrap_or_else(|| {
            self.fail(Rule::Heap, |machine| {
                format!("code may not read {}", machine.name(location))
            });
            data
        })
    }

    fn note_load(&mut self, loaded: Loaded) {
        self.trace.note(self.at, |footprint| footprint.loaded = loaded);
    }

    fn load_context(&mut self, offset: i32, size: u8) -> Option<Named> {
        let data = Number::ANY.truncate(size);
        let field = self.program.layout.field_at(offset.into());
        Some(match (field, offset, size) {
            (None, context::TRAP, 4) => {
                let source = LoadOrigin::TrapWord(self.path.epoch);
                Named { value: data.into(), name: BitsName { source, ..BitsName::NONE } }
            }
            (None, context::FIRST_MEMORY_SIZE, _) | (Some((Field::MemorySize(_), 0)), ..) => {
                data.into()
            }
            (None, _, 8) => self.load_private(offset)?.into(),
            (Some((Field::Table(table), context::TABLE_LENGTH)), _, 4 | 8) => {
                let meaning = table.try_into().map_or(Meaning::Any, Meaning::Length);
                Number { meaning, ..Number::ANY.truncate(4) }.into()
            }
            (Some((Field::Table(table), context::TABLE_ENTRIES)), _, 8) => {
                self.entries_of(table)?.into()
            }
            _ => return None,
        })
    }

    fn load_entry(&self, offset: i32, size: u8) -> Option<Named> {
        let memory = self.instruction.memory;
        let source = match (offset, size, memory.base, memory.index) {
            (context::ENTRY_TYPE, 4, Some(base), None) => {
                LoadOrigin::TypeOf(self.path.register(base).name.whole)
            }
            (context::ENTRY_TYPE | context::ENTRY_HANDLE, 4, ..) => LoadOrigin::Other,
            _ => return None,
        };
        Some(Named {
            value: Number::ANY.truncate(4).into(),
            name: BitsName { source, ..BitsName::NONE },
        })
    }

    /// Writes up to eight bytes, from byte `at` of a location.
    #[inline]
    pub fn store(&mut self, location: AccessTarget, at: u8, size: u8, held: Named) {
        if self.instruction.memory.is_non_temporal && !matches!(location, AccessTarget::Memory) {
            self.fail(Rule::Heap, |_| "a non-temporal store may go only to the slot".into());
        }
        match location {
            AccessTarget::Frame(offset) => {
                let stored = offset..offset + i32::from(at + size);
                self.trace.note(self.at, |footprint| footprint.stored = stored);
                let offset = offset + i32::from(at);
                self.frame_changed |= self.path.store(offset, size, held, self.frame_detail);
            }
            AccessTarget::Memory | AccessTarget::Variables => {
                self.require_clear_trap_word("the instance is changed");
                self.require_defined(X86Operand::None, held.value.number().is_defined(), "memory");
            }
            AccessTarget::Context(offset) if self.store_private(offset, held.value) => {}
            AccessTarget::Forbidden => {}
            _ => self.fail(Rule::Heap, |machine| {
                format!("code may not write {}", machine.name(location))
            }),
        }
    }

    pub fn may_set_r15(&mut self, value: AbstractValue) -> bool {
        if !self.function.is_entry {
            self.fail(Rule::Heap, |_| {
                "only an entry may write r15, which holds the instance".into()
            });
            return false;
        }
        if value != AbstractValue::INSTANCE && !value.is_saved(Saved::R15) {
            self.fail(Rule::Heap, |_| "r15 may hold only the instance, or the host's value".into());
        }
        if value == AbstractValue::INSTANCE {
            self.instance_was_set();
        }
        self.interrupt_window_changed();
        true
    }

    fn name(&self, location: AccessTarget) -> String {
        let size = self.instruction.memory.size;
        match location {
            AccessTarget::Context(offset) => match self.program.layout.field_at(offset.into()) {
                Some((field, at)) => format!("{size} bytes from byte {at} of the field {field:?}"),
                None if offset < -context::HEADER_SIZE => "below the context".into(),
                None => format!("{size} bytes at offset {offset} of the context's header"),
            },
            AccessTarget::Entry(at) => format!("{size} bytes from byte {at} of a table entry"),
            _ => "the text".into(),
        }
    }
}

fn is_aligned(pointer: Pointer, size: u8) -> bool {
    // The return address lies 8 bytes below a multiple of 16, and the other bases on pages.
    let skew = if pointer.base == Base::Stack { 8 } else { 0 };
    let zeros = (i64::from(pointer.offset) + skew).trailing_zeros().min(MAX_ZEROS.into());
    zeros.min(pointer.zeros.into()) >= size.ilog2()
}
