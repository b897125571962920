//! Improvements to a function's machine code. Each pass is a file, and keeps the code's meaning.

mod addresses;
mod alignment;
mod comparisons;
mod encodings;
mod extensions;
mod frames;
mod layout;
mod operands;
mod straighten;

use super::{Function, allocate, ssa};
use crate::{Options, Pass};
use wzc_abi::code::CpuFeatures;

pub(crate) fn optimise(function: &mut Function, is_entry: bool, options: &Options) {
    straighten::run(function, true);
    let order = function.reverse_postorder();
    function.reorder(&order);
    if function.estimate().is_none() {
        return;
    }
    if options.runs(Pass::Registers) {
        function.split_edges();
        reallocate(function, options);
    }
    straighten::run(function, false);
    if options.runs(Pass::Encodings) {
        encodings::run(function);
    }
    if options.runs(Pass::Frames) && !is_entry {
        frames::run(function);
    }
    if options.runs(Pass::Layout) {
        layout::run(function);
    }
    if options.runs(Pass::Alignment) {
        alignment::run(function);
    }
}

/// On `None` the function keeps Cranelift's registers.
fn reallocate(function: &mut Function, options: &Options) -> Option<()> {
    let mut code = ssa::build(function)?;
    operands::run(&mut code);
    if options.runs(Pass::Extensions) {
        extensions::run(&mut code, function.registers);
    }
    code.remove_dead_code();
    if options.runs(Pass::Addresses) {
        addresses::run(&mut code);
        code.remove_dead_code();
    }
    if options.runs(Pass::Comparisons) {
        comparisons::run(&mut code);
        code.remove_dead_code();
    }
    allocate::allocate(code, function, options.cpu.contains(CpuFeatures::AVX))
}
