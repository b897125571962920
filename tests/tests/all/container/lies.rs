//! Well-formed files whose metadata is untrue. Each twin makes the same change with a harmless value.

use wzc_abi::code::{CpuFeatures, Function, PADDING, Saved};
use wzc_abi::helper::Helper;
use wzc_abi::limits::*;
use wzc_abi::module::ConstOp::{Add, Bits, Global};
use wzc_abi::module::{ElementItem, Export, Import, ItemKind, Module, Placement, Reference};
use wzc_abi::names::Symbols;
use wzc_abi::types::ValType::{self, F64, I32, I64};
use wzc_abi::types::{FuncType, HeapType, RefType};
use wzc_verifier::Rule::{
    self, CallType, Container, ControlFlow, Heap, Stack, Uninitialized, Unwind,
};

use super::samples::{BUSY, INERT, Sample};
use super::verdicts::{JudgedFile, check};

// Indices in inert.wat.
const NOTHING: u32 = 0;
const NUMBER: u32 = 1;
const PAYLOAD: u32 = 2;
const TYPES: u32 = 3;
const BASE: u32 = 0;
const COUNTER: u32 = 1;
const SUM: usize = 2;
const FUNCTION: usize = 3;
const OBJECT: usize = 4;
const REAL: usize = 5;

fn lie_in<T>(
    sample: &Sample,
    (rule, says): (Rule, &str),
    [bad, good]: [T; 2],
    set: impl Fn(&mut Sample, T),
) -> JudgedFile {
    let [bad, twin] = [bad, good].map(|value| sample.with(|sample| set(sample, value)));
    JudgedFile { rule, says: says.into(), bad, twin }
}

fn breaks<T>(rule: Rule, says: &str, values: [T; 2], set: impl Fn(&mut Module, T)) -> JudgedFile {
    lie_in(&INERT, (rule, says), values, |sample, value| set(&mut sample.module, value))
}

fn lie<T>(says: &str, values: [T; 2], set: impl Fn(&mut Module, T)) -> JudgedFile {
    breaks(Container, says, values, set)
}

fn export<'a>(module: &'a mut Module, name: &str) -> &'a mut Export {
    module.exports.iter_mut().find(|export| export.name == name).unwrap()
}

fn position(module: &Module, name: &str, is_entry: bool) -> u32 {
    let is_it = |function: &Function| function.name == name && function.is_entry == is_entry;
    module.functions.iter().position(is_it).unwrap() as u32
}

fn function<'a>(module: &'a mut Module, name: &str, is_entry: bool) -> &'a mut Function {
    let index = position(module, name, is_entry);
    &mut module.functions[index as usize]
}

/// Makes global 0 the module's own, and says that it is the stack pointer.
fn own_stack_pointer(module: &mut Module, (value, mutable): (ValType, bool)) {
    module.imports.retain(|import| import.kind != ItemKind::Global);
    let elements = module.elements.iter_mut().filter_map(|it| it.placement.as_mut());
    let data = module.data.iter_mut().filter_map(|it| it.placement.as_mut());
    elements.chain(data).for_each(|placement| placement.offset = vec![Bits(0)]);
    module.globals[..=SUM].iter_mut().for_each(|global| global.initial = vec![Bits(0)]);
    let first = &mut module.globals[0];
    (first.ty.value, first.ty.mutable) = (value, mutable);
    module.has_stack_pointer = true;
}

fn concrete(index: u32) -> RefType {
    RefType { nullable: true, heap: HeapType::Concrete(index) }
}

fn taking(params: Vec<ValType>) -> FuncType {
    FuncType { params, results: Vec::new() }
}

fn placement(index: u32) -> Option<Placement> {
    Some(Placement { index, offset: vec![Bits(0)] })
}

#[rustfmt::skip]
fn layout() -> Vec<JudgedFile> {
    let long = |length| "a".repeat(length);
    let fields = MAX_CONTEXT as usize / 16;
    vec![
        lie("C identifier", ["a\n#error", "a_error"], |m, name| m.name = name.into()),
        lie("reserves", ["int", "integer"], |m, name| m.name = name.into()),
        lie("wzc_", ["wzc_memory", "wzcmemory"], |m, name| m.name = name.into()),
        lie("at most", [MAX_MODULE_NAME + 1, MAX_MODULE_NAME], |m, length| m.name = long(length)),
        lie("exceeds the limit", [MAX_GUARD + 4096, MAX_GUARD], |m, size| m.guard_size = size),
        lie("whole pages", [4097, 8192], |m, size| m.guard_size = size),
        lie("null page exceeds", [17, 16], |m, pages| (m.memories[0].minimum, m.memories[0].maximum, m.null_size) = (17, None, pages << 16)),
        lie("null page", [4096, 1 << 16], |m, size| m.null_size = size),
        lie("null page", [0, 1], |m, pages| (m.memories[0].minimum, m.null_size) = (pages, 1 << 16)),
        lie("null page", [true, false], |m, shared| (m.memories[0].shared, m.memories[0].maximum, m.null_size) = (shared, Some(9), 1 << 16)),
        lie("null page", [1 << 16, 0], |m, size| {
            m.imports.push(Import { module: "env".into(), name: "memory".into(), kind: ItemKind::Memory, index: 0 });
            m.null_size = size;
        }),
        lie("stack pointer", [true, false], |m, has| m.has_stack_pointer = has),
        lie("stack pointer", [(I32, false), (I32, true)], own_stack_pointer),
        lie("stack pointer", [(ValType::Ref(concrete(NUMBER)), true), (I32, true)], own_stack_pointer),
        lie("a known section", [1, 2], |m, version| (m.version.0, m.null_size) = (version, 1 << 16)),
        lie("CpuFeatures", [1 << 31, 0], |m, bits| m.cpu.0 = bits),
        lie("of format 1", [1, 2], |m, version| (m.version.0, m.cpu) = (version, CpuFeatures::YMM)),
        lie("no format version 0", [0, 1], |m, version| m.version.0 = version),
        lie("twice", [Helper::Throw, Helper::Rethrow], |m, other| m.helpers = vec![Helper::Throw, other]),
        lie("context exceeds", [fields, 1], |m, count| m.imported_functions.resize(count, PAYLOAD)),
    ]
}

#[rustfmt::skip]
fn types() -> Vec<JudgedFile> {
    let past = [TYPES, TYPES - 1];
    vec![
        lie("parameters", [MAX_VALUES + 1, MAX_VALUES], |m, n| m.types.push(taking(vec![I32; n]))),
        lie("type 3 refers", past, |m, ty| m.types.push(taking(vec![ValType::Ref(concrete(ty))]))),
        lie("imported function 0 refers", past, |m, ty| m.imported_functions[0] = ty),
        lie("refers to type 3", [TYPES, NUMBER], |m, ty| function(m, "seven", false).type_index = ty),
        lie("tag 1 refers", past, |m, ty| m.tags[1] = ty),
        lie("with results", [NUMBER, NOTHING], |m, ty| m.tags[1] = ty),
        lie("global 3 refers", [TYPES, NUMBER], |m, ty| m.globals[FUNCTION].ty.value = ValType::Ref(concrete(ty))),
        lie("table 0 refers", past, |m, ty| m.tables[0].ty.element = concrete(ty)),
        lie("segment 0 refers", past, |m, ty| m.elements[0].element = concrete(ty)),
        lie("table 1 has a minimum above", [5, 4], |m, size| m.tables[1].ty.minimum = size),
        lie("table 2 has a size", [1 << 32, u32::MAX.into()], |m, size| m.tables[2].ty.minimum = size),
        lie("memory 0 has a minimum above", [3, 2], |m, size| m.memories[0].minimum = size),
        lie("memory 0 has a size", [65537, 65536], |m, size| m.memories[0].maximum = Some(size)),
        lie("memory 0 has a size", [u64::MAX, 1 << 48], |m, size| {
            (m.memories[0].is_64, m.memories[0].maximum) = (true, Some(size));
        }),
        lie("no maximum", [None, Some(1)], |m, most| (m.memories[0].shared, m.memories[0].maximum) = (true, most)),
        lie("memories exceed", [MAX_MEMORIES + 1, MAX_MEMORIES], |m, n| m.memories = vec![m.memories[0]; n]),
    ]
}

#[rustfmt::skip]
fn interface() -> Vec<JudgedFile> {
    let at = |name, is_entry| position(&INERT.module, name, is_entry);
    let (functions, references) = (INERT.module.functions.len() as u32, INERT.module.references.len() as u32);
    let reference = |m: &mut Module, reference| m.references.push(reference);
    vec![
        lie("but says 0", [0, 1], |m, index| m.imports[2].index = index),
        lie("refers to function 0", [0, 1], |m, count| m.imported_functions.truncate(count)),
        lie("has no import", [2, 1], |m, count| m.imported_functions.resize(count, PAYLOAD)),
        lie("refers to tag 0", [0, 2], |m, count| m.tags.truncate(count)),
        lie("two exports", ["sum", "sum\0"], |m, name| export(m, "memory").name = name.into()),
        lie("refers to table 3", [3, 2], |m, index| export(m, "functions").index = index),
        lie("refers to memory 1", [1, 0], |m, index| export(m, "memory").index = index),
        lie("refers to global 6", [6, 5], |m, index| export(m, "sum").index = index),
        lie("refers to tag 2", [2, 0], |m, index| export(m, "failure").index = index),
        lie("\"seven\" refers to function", [references, 0], |m, index| export(m, "seven").index = index),
        lie("has no entry", [ItemKind::Function, ItemKind::Tag], |m, kind| export(m, "memory").kind = kind),
        lie("has an entry", [Some(at("seven", true)), None], |m, entry| export(m, "memory").entry = entry),
        lie("does not exist", [functions, at("seven", true)], |m, f| export(m, "seven").entry = Some(f)),
        breaks(CallType, "not an entry", [false, true], |m, e| export(m, "seven").entry = Some(at("seven", e))),
        breaks(CallType, "its entry has", ["begin", "seven"], |m, f| export(m, "seven").entry = Some(at(f, true))),
        lie("start function refers", [Some(functions), None], |m, start| m.start = start),
        breaks(CallType, "not an entry", [false, true], |m, entry| m.start = Some(at("begin", entry))),
        breaks(CallType, "start function has", ["seven", "begin"], |m, f| m.start = Some(at(f, true))),
        lie("imported function 1", [1, 0].map(Reference::Import), reference),
        lie("does not exist", [functions, at("seven", false)].map(Reference::Function), reference),
        breaks(CallType, "only the host", [true, false].map(|e| Reference::Function(at("seven", e))), reference),
        breaks(Stack, "indirect call", [INDIRECT_CALL_STACK + 8, INDIRECT_CALL_STACK], |m, size| {
            function(m, "seven", false).stack_needed = size;
        }),
        lie("imports and exports exceed", [4001, 3], |m, count| {
            m.types[PAYLOAD as usize] = taking(vec![I64; MAX_VALUES]);
            let tag = export(m, "failure").clone();
            m.exports.extend((0..count).map(|n| Export { name: format!("{n}"), ..tag.clone() }));
        }),
    ]
}

#[rustfmt::skip]
fn constants() -> Vec<JudgedFile> {
    let handles = INERT.module.references.len() as u32;
    let past = [handles + 1, handles];
    let sum = |m: &mut Module, steps: &[_]| m.globals[SUM].initial = steps.to_vec();
    let data = INERT.data.len() as u32;
    vec![
        lie("is imported but", [vec![Bits(1)], vec![]], |m, steps| m.globals[0].initial = steps),
        lie("is imported but", [vec![Bits(0)], vec![]], |m, steps| m.tables[0].initial = steps),
        lie("gives 0 values", [&[][..], &[Bits(1)]], sum),
        lie("gives 2 values", [&[Bits(1), Bits(2)][..], &[Bits(1), Bits(2), Add]], sum),
        // Each operator is one byte in the file, and 32 when decoded.
        lie("once decoded", [3 << 20, 1], |m, count| {
            m.globals[SUM].initial = [vec![Bits(1); 2], vec![Add; count]].concat();
        }),
        lie("lacks an operand", [&[Bits(1), Add, Bits(2)][..], &[Bits(1), Bits(2), Add]], sum),
        lie("earlier global 2", [&[Global(SUM as u32)][..], &[Global(BASE)]], sum),
        lie("mutable global", [&[Global(COUNTER)][..], &[Global(BASE)]], sum),
        lie("arithmetic on f64", [REAL, SUM], |m, global| m.globals[global].initial = vec![Bits(0), Bits(0), Add]),
        lie("arithmetic on funcref", [FUNCTION, SUM], |m, global| m.globals[global].initial = vec![Bits(1), Bits(1), Add]),
        lie("i32 as funcref", [FUNCTION, SUM], |m, global| m.globals[global].initial = vec![Global(BASE)]),
        lie("no funcref", past, |m, handle| m.globals[FUNCTION].initial = vec![Bits(handle.into())]),
        lie("no externref", [1, 0], |m, handle| m.globals[OBJECT].initial = vec![Bits(handle)]),
        lie("no funcref", past, |m, handle| m.tables[1].initial = vec![Bits(handle.into())]),
        lie("table 1 refers to earlier global", [Global(FUNCTION as u32), Bits(1)], |m, step| m.tables[1].initial = vec![step]),
        lie("refers to table 3", [3, 0], |m, table| m.elements[0].placement = placement(table)),
        lie("in a table of externref", [2, 0], |m, table| m.elements[0].placement = placement(table)),
        lie("which is no", past, |m, handle| m.elements[0].items[0] = ElementItem::Handle(handle)),
        lie("externref as", [OBJECT, FUNCTION], |m, global| m.elements[0].items[0] = ElementItem::Global(global as u32)),
        lie("f64 as i32", [REAL, SUM], |m, global| m.elements[0].placement.as_mut().unwrap().offset = vec![Global(global as u32)]),
        lie("f64 as i32", [REAL, SUM], |m, global| m.data[0].placement.as_mut().unwrap().offset = vec![Global(global as u32)]),
        lie("refers to memory 1", [1, 0], |m, memory| m.data[1].placement = placement(memory)),
        lie("outside the data", [data + 1, data - 1], |m, end| m.data[1].bytes.end = end),
        lie("outside the data", [data + 1, data], |m, start| m.data[1].bytes.start = start),
        lie("larger than the data", [0, data], |m, start| m.data[1].bytes.start = start),
    ]
}

#[rustfmt::skip]
fn text() -> Vec<JudgedFile> {
    let size = INERT.text.len() as u32;
    let [first, second] = [0, 1].map(|index| INERT.module.functions[index].code.clone());
    vec![
        lie("outside the text", [size + 1, first.end], |m, end| m.functions[0].code.end = end),
        lie("no code", [first.start, first.end], |m, end| m.functions[0].code.end = end),
        lie("overlaps", [first.end - 1, second.start], |m, start| m.functions[1].code.start = start),
        lie("lie outside", [size..size + 1, size..size], |m, range| m.functions[0].constants = range),
        lie("overlap code", [second.start + 1, second.start], |m, end| m.functions[0].constants = first.end..end),
        breaks(Stack, "which is the host", [true, false], |m, entry| function(m, "seven", entry).stack_needed = 8),
        breaks(Stack, "than the limit", [u32::MAX, 64], |m, size| function(m, "seven", false).stack_needed = size),
        lie_in(&INERT, (Container, "is not int3"), [0x90, PADDING], |sample, byte| sample.text.push(byte)),
        breaks(Unwind, "out of order", [1, 0], |m, other| m.unwind.swap(0, other)),
        breaks(Unwind, "outside the text", [size, 0], |m, offset| m.unwind[0].offset = offset),
    ]
}

/// These are consistent in themselves, and only the code shows them up.
#[rustfmt::skip]
fn about_code() -> Vec<JudgedFile> {
    let lie = |rule, set: &dyn Fn(&mut Module, bool)| {
        lie_in(&BUSY, (rule, ""), [true, false], |sample, lying| set(&mut sample.module, lying))
    };
    let r15 = Saved::R15 as usize;
    let saving = BUSY.module.unwind.iter().position(|row| row.frame.saved[r15] != 0).unwrap();
    let divide = BUSY.module.types.iter().position(|ty| ty.params == [I64, I64]).unwrap();
    vec![
        lie(Heap, &|m, lying| m.guard_size = if lying { 1 << 16 } else { 1 << 17 }),
        lie(Uninitialized, &|m, lying| m.types[divide].params[1] = if lying { I32 } else { I64 }),
        lie(Uninitialized, &|m, lying| m.types[divide].results[0] = if lying { F64 } else { I32 }),
        lie(Unwind, &|m, lying| m.unwind[saving].frame.depth += 8 * u32::from(lying)),
        lie(Unwind, &|m, lying| m.unwind[saving].frame.saved[r15] += u8::from(lying)),
        lie(ControlFlow, &|m, lying| m.landing_pads[0].handler += 4096 * u32::from(lying)),
        lie(Unwind, &|m, lying| m.traps.swap(0, lying.into())),
        // What the code takes for the table's bound and address is then a field that it may write.
        lie(Heap, &|m, lying| if lying { m.globals.push(m.globals[0].clone()) } else { m.tags.push(m.tags[0]) }),
    ]
}

#[test]
fn each_lie_is_rejected() {
    let groups = [layout, types, interface, constants, text, about_code];
    check(&groups.iter().flat_map(|cases| cases()).collect::<Vec<_>>());
}

#[test]
#[rustfmt::skip]
fn the_digest_covers_interface_and_layout_only() {
    let changes_digest = |change: &fn(&mut Module)| {
        let mut module = INERT.module.clone();
        change(&mut module);
        assert_ne!(module, INERT.module);
        Symbols::of(&module) != Symbols::of(&INERT.module)
    };
    let covered: &[fn(&mut Module)] = &[
        |m| m.name.push('2'),
        |m| m.guard_size /= 2,
        |m| m.types[NUMBER as usize].results[0] = I64,
        |m| m.types.push(taking(vec![I32; 9])),
        |m| m.imports[0].name.push('2'),
        |m| m.imported_functions[0] = NOTHING,
        |m| export(m, "seven").name.push('2'),
        |m| export(m, "seven").entry = m.start,
        |m| m.helpers.push(Helper::Throw),
        |m| m.tables[1].ty.minimum = 1,
        |m| m.memories.push(m.memories[0]),
        |m| m.memories[0].is_64 = true,
        |m| m.globals[SUM].ty.mutable = true,
        |m| m.tags[1] = NOTHING,
        |m| m.tests_after_table_calls ^= true,
    ];
    let free: &[fn(&mut Module)] = &[
        |m| m.cpu.0 = 1,
        |m| m.null_size = 1 << 16,
        |m| (m.memories[0].minimum, m.memories[0].maximum) = (9, None),
        |m| m.data.clear(),
        |m| m.elements.clear(),
        |m| m.globals[SUM].initial = vec![Bits(9)],
        |m| m.functions[0].code.end += 1,
        |m| m.functions[0].name.push('2'),
        |m| m.unwind.clear(),
    ];
    assert_eq!(covered.iter().position(|change| !changes_digest(change)), None);
    assert_eq!(free.iter().position(changes_digest), None);
}
