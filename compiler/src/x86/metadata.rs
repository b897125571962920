//! The module around the code: its memory and first contents, its table, and its globals.

use super::discover::Discovery;
use super::image::{GuestImage, Relocated};
use super::parts::Gpr;
use std::ops::Range;
use wzc_abi::module::{ConstOp, DataSegment, Export, Global, ItemKind, Module, Placement, Table};
use wzc_abi::slot::PAGE_SIZE;
use wzc_abi::types::{FuncType, GlobalType, MemoryType, RefType, TableType, ValType};
use wzc_manifest::{BoundaryType, BoundaryValue, UNUSED_MARGIN};

/// The tag that `longjmp` throws, with the buffer and the value.
pub(super) const JUMP_TAG: u32 = 0;
/// The tag of C++ exceptions, with the address of one. Only a guest that can throw has it.
pub(super) const EXCEPTION_TAG: u32 = 1;

/// Where the stack protector's value is, from the thread pointer, and that value. It guards the guest
/// against itself, so it need not be secret from the host.
const CANARY: (u64, u64) = (0x28, 0x5d3a_91c7_e24b_6f00);

/// A run of zeros this long is left out of the file.
const LONG_RUN: usize = 1024;

/// A global of the module.
#[derive(Clone, Copy)]
pub(super) enum Home {
    /// As the function that is called next will find it.
    StackPointer,
    /// The table index of the host's function that is being called.
    Callback,
    /// A byte for each.
    Flags,
    Register(Gpr),
    LowHalf(u8),
    UpperHalf(u8),
}

impl Home {
    pub fn index(self) -> u32 {
        match self {
            Self::StackPointer => 0,
            Self::Callback => 1,
            Self::Flags => 2,
            Self::Register(register) => 3 + u32::from(register.0),
            Self::LowHalf(vector) => 19 + u32::from(vector),
            Self::UpperHalf(vector) => 35 + u32::from(vector),
        }
    }
}

/// The type of a function inside the guest. Its index in the module is `register_count`.
pub(super) fn internal_type(register_count: usize) -> FuncType {
    FuncType { params: vec![ValType::I64; register_count], results: vec![ValType::I64] }
}

/// The type as the host sees it.
pub(super) fn outer_type(ty: &BoundaryType) -> FuncType {
    let outer = |value: &BoundaryValue| match value {
        BoundaryValue::I64 => ValType::I64,
        BoundaryValue::F32 => ValType::F32,
        BoundaryValue::F64 => ValType::F64,
        _ => ValType::I32,
    };
    FuncType {
        params: ty.params.iter().map(outer).collect(),
        results: ty.result.iter().map(outer).collect(),
    }
}

pub(super) fn type_index(module: &mut Module, ty: FuncType) -> u32 {
    let known = module.types.iter().position(|known| *known == ty);
    known.unwrap_or_else(|| {
        module.types.push(ty);
        module.types.len() - 1
    }) as u32
}

/// The pointer to the function at this place among those whose address is taken. It is even, as C++
/// marks a pointer to a virtual member by the low bit.
pub(super) fn table_index(rank: usize) -> u32 {
    2 + 2 * rank as u32
}

/// A module with all but its functions, and with room in its table for `pointers` of them.
pub(super) fn skeleton(image: &GuestImage<'_>, pointers: usize) -> Module {
    let mut module = Module {
        types: (0..=Gpr::ARGUMENTS.len()).map(internal_type).collect(),
        null_size: UNUSED_MARGIN as u32,
        has_stack_pointer: true,
        ..Module::default()
    };
    let jump =
        type_index(&mut module, FuncType { params: vec![ValType::I32; 2], results: Vec::new() });
    module.tags.push(jump);
    if image.unwinding.selector.is_some() {
        let ty = FuncType { params: vec![ValType::I32], results: Vec::new() };
        let exception = type_index(&mut module, ty);
        module.tags.push(exception);
    }
    module.memories.push(MemoryType {
        minimum: image.end().div_ceil(PAGE_SIZE),
        maximum: Some(((1 << 32) - UNUSED_MARGIN) / PAGE_SIZE),
        is_64: false,
        shared: false,
    });
    let minimum = table_index(pointers).into();
    let ty = TableType { element: RefType::FUNCREF, minimum, maximum: None, is_64: false };
    module.tables.push(Table { ty, initial: vec![ConstOp::Bits(0)] });
    for (name, kind) in
        [("memory", ItemKind::Memory), ("__indirect_function_table", ItemKind::Table)]
    {
        module.exports.push(Export { name: name.into(), kind, index: 0, entry: None });
    }
    // As if a call had just pushed its return address.
    let stack_pointer = (image.start & !15) - 8;
    module.globals.extend((0..=Home::UpperHalf(15).index()).map(|index| Global {
        ty: GlobalType { value: ValType::V128, mutable: true },
        initial: vec![ConstOp::Bits(if index == Home::StackPointer.index() {
            stack_pointer.into()
        } else {
            0
        })],
    }));
    module
}

/// Adds the data segments to the module, and returns their bytes.
pub(super) fn add_data(
    module: &mut Module,
    image: &GuestImage<'_>,
    discovery: &Discovery,
) -> Vec<u8> {
    let mut data = Vec::new();
    let mut add = |address: u64, bytes: &[u8]| {
        for run in without_long_zeros(bytes) {
            let offset = vec![ConstOp::Bits((address + run.start as u64).into())];
            let start = data.len() as u32;
            data.extend_from_slice(&bytes[run]);
            module.data.push(DataSegment {
                placement: Some(Placement { index: 0, offset }),
                bytes: start..data.len() as u32,
            });
        }
    };
    for section in image.sections.iter().filter(|section| !section.name.starts_with(b".eh_frame")) {
        let mut bytes = section.bytes.to_vec();
        if section.is_code {
            erase_code(&mut bytes, section.address, image, discovery);
        }
        add(section.address, &with_pointers(bytes, section.address, image, discovery));
    }
    let (address, source, bytes) = image.thread_data;
    add(address, &with_pointers(bytes.to_vec(), source, image, discovery));
    add(image.thread_pointer, &image.thread_pointer.to_le_bytes());
    add(image.thread_pointer + CANARY.0, &CANARY.1.to_le_bytes());
    data
}

/// Replaces the address of each function in bytes that were linked at `start` with its pointer.
fn with_pointers(
    mut bytes: Vec<u8>,
    start: u64,
    image: &GuestImage<'_>,
    discovery: &Discovery,
) -> Vec<u8> {
    for (&field, &kind) in image.relocations.range(start..start + bytes.len() as u64) {
        if let Relocated::Absolute(size) = kind
            && let Some(address) = image.number(field, size)
            && let Ok(rank) = discovery.address_taken.binary_search(&address)
            && let Some(field) = bytes[(field - start) as usize..].get_mut(..size)
        {
            field.copy_from_slice(&u64::from(table_index(rank)).to_le_bytes()[..size]);
        }
    }
    bytes
}

/// Zeroes each function that nothing could read as data. Assembly keeps tables among its code.
fn erase_code(bytes: &mut [u8], start: u64, image: &GuestImage<'_>, discovery: &Discovery) {
    let end = start + bytes.len() as u64;
    let mentions: std::collections::BTreeSet<u64> = discovery
        .routines
        .values()
        .flat_map(|routine| routine.mentions.range(start..end))
        .copied()
        .collect();
    for (&address, symbol) in image.functions.range(start..end) {
        let extent = address..end.min(address + symbol.size);
        if mentions.range(extent.clone()).next().is_none()
            && image.held.range(extent.clone()).all(|&held| held == address)
        {
            bytes[(extent.start - start) as usize..(extent.end - start) as usize].fill(0);
        }
    }
}

fn without_long_zeros(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    for (at, _) in bytes.iter().enumerate().filter(|(_, byte)| **byte != 0) {
        match runs.last_mut() {
            Some(last) if at - last.end < LONG_RUN => last.end = at + 1,
            _ => runs.push(at..at + 1),
        }
    }
    runs
}
