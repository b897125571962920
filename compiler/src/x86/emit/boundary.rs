//! The functions at the boundary, which turn the host's typed values into System V's and back.

use super::calls::passed_in;
use super::writer::{FunctionWriter, in_memory};
use crate::machine::registers::Reg;
use crate::machine::x86::{at, instruction};
use crate::machine::{ARGUMENT_BIAS, Call, Callee, Exit, MachineFunction, Op, PassedIn};
use crate::x86::Guest;
use crate::x86::metadata::{EXCEPTION_TAG, Home, JUMP_TAG, outer_type};
use crate::x86::parts::{Gpr, Parts};
use crate::x86::stand_in::{Inside, StandIn, places};
use iced_x86::Register::{AL, AX, EAX, R10, R10D, R15, RAX, RCX, RDI, RDX, RSI, RSP, XMM0};
use iced_x86::{Code, ConditionCode, MemoryOperand, Register};
use wzc_abi::context::type_id;
use wzc_abi::convention::{self, Convention, Place};
use wzc_abi::helper::Helper;
use wzc_abi::trap::Trap;
use wzc_manifest::{ADAPTER_SHIFT, BoundaryType, BoundaryValue, UNUSED_MARGIN};

/// The register that holds the guest's stack pointer while arguments are moved. It carries none.
const STACK: Register = R10;

/// Makes rax, which has just a value's own bits, the 64 bits that the guest expects.
fn widen(writer: &mut FunctionWriter<'_>, value: BoundaryValue) {
    let margin = UNUSED_MARGIN as i32;
    match value {
        BoundaryValue::S8 => writer.emit(instruction!(Code::Movsx_r32_rm8, EAX, AL)),
        BoundaryValue::U8 => writer.emit(instruction!(Code::Movzx_r32_rm8, EAX, AL)),
        BoundaryValue::S16 => writer.emit(instruction!(Code::Movsx_r32_rm16, EAX, AX)),
        BoundaryValue::U16 => writer.emit(instruction!(Code::Movzx_r32_rm16, EAX, AX)),
        BoundaryValue::I32 | BoundaryValue::F32 => writer.truncate(RAX),
        BoundaryValue::I64 | BoundaryValue::F64 => {}
        // The first sum wraps for a sentinel, which the second then makes negative.
        BoundaryValue::Pointer => {
            writer.offset(RAX, RAX, margin);
            writer.emit(instruction!(Code::Lea_r64_m, RAX, at(RAX, -margin)));
        }
    }
}

/// Makes rax what the host expects. The guest may have left anything above a narrow value.
fn narrow(writer: &mut FunctionWriter<'_>, value: BoundaryValue) {
    if !matches!(value, BoundaryValue::Pointer | BoundaryValue::I32) {
        widen(writer, value);
    }
}

fn is_float(value: BoundaryValue) -> bool {
    matches!(value, BoundaryValue::F32 | BoundaryValue::F64)
}

/// The part of rax that holds a value as the host sees it.
fn outer_part(value: BoundaryValue) -> Register {
    if matches!(value, BoundaryValue::I64 | BoundaryValue::F64) { RAX } else { EAX }
}

fn float_to_rax(writer: &mut FunctionWriter<'_>, value: BoundaryValue, from: Register) {
    let code = if value == BoundaryValue::F32 { Code::Movd_rm32_xmm } else { Code::Movq_rm64_xmm };
    writer.emit(instruction!(code, outer_part(value), from));
}

fn read_float(writer: &mut FunctionWriter<'_>, to: Register, from: MemoryOperand) {
    let code = writer.choose(Code::Movq_xmm_xmmm64, Code::VEX_Vmovq_xmm_xmmm64);
    writer.emit(instruction!(code, to, from));
}

/// Puts rax in a vector's home. It writes all 16 bytes, as a load of those could not be forwarded otherwise.
fn send_float_home(writer: &mut FunctionWriter<'_>, number: u8) {
    let vector = Reg::vector(number).whole();
    writer.emit(instruction!(Code::Movq_xmm_rm64, vector, RAX));
    writer.send_home(Parts::low_half(number));
}

/// Moves the host's arguments to where the guest expects them, and zeroes the rest of `needed`.
/// If some go on the stack, [`STACK`] must be the callee's stack pointer.
pub(super) fn receive_arguments(
    writer: &mut FunctionWriter<'_>,
    ty: &BoundaryType,
    convention: Convention,
    needed: Parts,
) {
    needed.gprs().for_each(|register| writer.set(register, 0));
    let params = outer_type(ty).params;
    for ((&value, outer), inside) in
        ty.params.iter().zip(convention::parameters(convention, &params)).zip(places(ty))
    {
        match outer {
            Place::Integer(number) => {
                writer.emit(instruction!(Code::Mov_r64_rm64, RAX, Reg::general(number).whole()))
            }
            Place::Vector(number) => float_to_rax(writer, value, Reg::vector(number).whole()),
            Place::Scratch(slot) => writer.read(outer_part(value), writer.scratch(slot)),
            Place::Stack(offset) => {
                writer.read(outer_part(value), at(RSP, ARGUMENT_BIAS + offset as i32))
            }
        }
        widen(writer, value);
        match inside {
            Inside::Register(register) => writer.store(register, RAX),
            Inside::Vector(number) => send_float_home(writer, number),
            Inside::Stack(offset) => writer.write(in_memory(STACK, offset), RAX),
        }
    }
}

/// Turns the guest's rax, which is in the host's, or the home of xmm0 into the host's result.
pub(super) fn give_result(writer: &mut FunctionWriter<'_>, ty: &BoundaryType) {
    match ty.result {
        Some(value) if is_float(value) => read_float(writer, XMM0, writer.home(Home::LowHalf(0))),
        Some(value) => narrow(writer, value),
        None => {}
    }
}

/// The function through which the host, or another module, calls the guest's at `address`.
pub(in crate::x86) fn export(
    guest: &Guest<'_>,
    address: u64,
    ty: &BoundaryType,
    convention: Convention,
) -> MachineFunction {
    let mut writer = FunctionWriter::new(&guest.layout, guest.cpu);
    let on_stack = places(ty).filter(|inside| matches!(inside, Inside::Stack(_))).count() as i32;
    // With a return address, and still aligned.
    let room = if on_stack > 0 { (8 * on_stack + 8 + 15) & !15 } else { 0 };
    let move_stack = |writer: &mut FunctionWriter<'_>, by| {
        if room > 0 {
            writer.read(R10D, writer.home(Home::StackPointer));
            writer.offset(STACK, STACK, by);
            writer.write(writer.home(Home::StackPointer), R10D);
        }
    };
    move_stack(&mut writer, -room);
    let summary = guest.summaries.of(address);
    receive_arguments(&mut writer, ty, convention, summary.arguments.all);
    if summary.arguments.all.meets(Parts::FLAGS) {
        writer.restore_flags(summary.arguments.all);
    }
    let call = writer.prepare_call(guest, Some(address));
    writer.call(call);
    move_stack(&mut writer, room);
    give_result(&mut writer, ty);
    writer.end(Exit::Return);
    let outer = outer_type(ty);
    writer.finish(PassedIn::of(convention, &outer.params, &outer.results))
}

/// Calls the host with the guest's arguments, and returns its result. A table's index is in its home.
fn call_host(writer: &mut FunctionWriter<'_>, ty: &BoundaryType, callee: Callee) {
    let (outer, convention) = (outer_type(ty), callee.convention());
    for ((&value, outer), inside) in
        ty.params.iter().zip(convention::parameters(convention, &outer.params)).zip(places(ty))
    {
        match inside {
            Inside::Register(register) => writer.load(RAX, register),
            Inside::Vector(number) => writer.read(RAX, writer.home(Home::LowHalf(number))),
            Inside::Stack(offset) => {
                writer.read(R10D, writer.home(Home::StackPointer));
                writer.read(RAX, in_memory(STACK, offset));
            }
        }
        narrow(writer, value);
        match outer {
            Place::Integer(number) => {
                writer.emit(instruction!(Code::Mov_r64_rm64, Reg::general(number).whole(), RAX))
            }
            Place::Vector(number) => {
                writer.emit(instruction!(Code::Movq_xmm_rm64, Reg::vector(number).whole(), RAX))
            }
            Place::Scratch(slot) => writer.write(writer.scratch(slot), RAX),
            Place::Stack(_) => unreachable!("only an entry has arguments on the stack"),
        }
    }
    match convention {
        Convention::Host => writer.emit(instruction!(Code::Mov_r64_rm64, RDI, R15)),
        _ => writer.read(EAX, writer.home(Home::Callback)),
    }
    writer.call(Call::new(callee, PassedIn::of(convention, &outer.params, &outer.results)));
    match ty.result {
        Some(value) if is_float(value) => {
            float_to_rax(writer, value, XMM0);
            send_float_home(writer, 0);
        }
        Some(value) => widen(writer, value),
        None => writer.constant(RAX, 0),
    }
    writer.end(Exit::Return);
}

/// A function that the guest calls with this many integer registers.
fn inner_function(
    guest: &Guest<'_>,
    count: usize,
    body: impl FnOnce(&mut FunctionWriter<'_>),
) -> MachineFunction {
    let mut writer = FunctionWriter::new(&guest.layout, guest.cpu);
    Gpr::ARGUMENTS[..count]
        .iter()
        .for_each(|&register| writer.store(register, register.namesake()));
    body(&mut writer);
    writer.finish(passed_in(count))
}

/// `import` is its index among the module's, if it is one.
pub(in crate::x86) fn stand_in(
    guest: &Guest<'_>,
    address: u64,
    stand_in: &StandIn<'_>,
    import: u32,
) -> MachineFunction {
    let helper = |writer: &mut FunctionWriter<'_>, helper| {
        for (host, guest) in [(RSI, Gpr::RDI), (RDX, Gpr::RSI), (RCX, Gpr::RDX)] {
            writer.load(host, guest);
        }
        writer.call_helper(helper);
        writer.constant(RAX, 0);
        writer.end(Exit::Return);
    };
    inner_function(guest, guest.summaries.of(address).register_count(), |writer| match stand_in {
        StandIn::Import(symbol) => call_host(writer, &symbol.ty, Callee::Import(import)),
        StandIn::Copy => helper(writer, Helper::FirstMemoryCopy),
        StandIn::Fill => helper(writer, Helper::FirstMemoryFill),
        StandIn::Grow => {
            writer.constant(RSI, 0);
            writer.load(RDX, Gpr::RDI);
            writer.call_helper(Helper::MemoryGrow);
            writer.end(Exit::Return);
        }
        // A C library's cleanups may resume an exception, though nothing can raise one.
        StandIn::Throw if guest.image.unwinding.selector.is_none() => {
            writer.end(Exit::Trap(Trap::UncaughtException));
        }
        StandIn::Throw => {
            writer.write(writer.scratch(0), RDI);
            writer.constant(RSI, EXCEPTION_TAG);
            writer.call_helper(Helper::Throw);
            writer.end(Exit::Trap(Trap::UncaughtException));
        }
        StandIn::LongJump => {
            writer.write(writer.scratch(0), RDI);
            writer.write(writer.scratch(1), RSI);
            writer.constant(RSI, JUMP_TAG);
            writer.call_helper(Helper::Throw);
            writer.end(Exit::Trap(Trap::UncaughtException));
        }
    })
}

/// What a call through a pointer reaches in place of a function of the host's. It tries each of the
/// types that such a function may have, given with its index in the module.
pub(in crate::x86) fn callback_adapter(
    guest: &Guest<'_>,
    types: &[(&BoundaryType, u32)],
) -> MachineFunction {
    inner_function(guest, Gpr::ARGUMENTS.len(), |writer| {
        leave_to_guest_adapters(writer, guest);
        writer.read(EAX, writer.home(Home::Callback));
        writer.op(Op::Call(Call::type_of_entry(0)));
        let entry = |index| Callee::Table { table: 0, type_id: type_id(index) };
        let (&(last, last_index), others) = types.split_last().expect("it is made only for a type");
        let mut calls = Vec::new();
        for &(ty, index) in others {
            let matched = writer.new_block();
            writer.emit(instruction!(Code::Cmp_rm32_imm32, EAX, type_id(index)));
            writer.leave_if(ConditionCode::e, matched);
            calls.push((matched, ty, entry(index)));
        }
        // This call checks the type itself, and tells an empty entry from one of another type.
        call_host(writer, last, entry(last_index));
        for (block, ty, callee) in calls {
            writer.enter(block);
            call_host(writer, ty, callee);
        }
    })
}

/// Hands a call on as it is, if the pointer names one of the manifest's adapters.
fn leave_to_guest_adapters(writer: &mut FunctionWriter<'_>, guest: &Guest<'_>) {
    let Some(variable) = guest.image.adapted_callback else { return };
    for (symbol, number) in guest.image.manifest.callback_adapters.iter().zip(1_u32..) {
        let Some(&adapter) = guest.image.addresses.get(&symbol[..]) else { continue };
        let other = writer.new_block();
        writer.read(EAX, writer.home(Home::Callback));
        writer.emit(instruction!(Code::Shr_rm32_imm8, EAX, ADAPTER_SHIFT));
        writer.emit(instruction!(Code::Cmp_rm32_imm32, EAX, number));
        writer.leave_if(ConditionCode::ne, other);

        writer.read(EAX, writer.home(Home::Callback));
        writer.emit(instruction!(Code::And_rm32_imm32, EAX, (1_u32 << ADAPTER_SHIFT) - 1));
        writer.constant(R10, variable);
        writer.write(in_memory(R10, 0), EAX);
        writer.constant(RAX, guest.table_index(adapter));
        Gpr::ARGUMENTS.iter().for_each(|&register| writer.load(register.namesake(), register));
        let count = Gpr::ARGUMENTS.len();
        let callee = Callee::Table { table: 0, type_id: type_id(count as u32) };
        writer.call(Call::new(callee, passed_in(count)));
        writer.end(Exit::Return);
        writer.enter(other);
    }
}
