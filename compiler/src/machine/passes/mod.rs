//! Improvements to a function's machine code. Each pass is a file, and keeps the code's meaning.

mod addresses;
mod alignment;
mod comparisons;
mod encodings;
mod extensions;
mod frames;
mod layout;
mod narrowing;
mod offsets;
mod operands;
mod straighten;

use super::{MachineFunction, allocate, ssa};
use crate::error::Result;
use crate::explain::{Obstacle, Remarks};
use crate::{Options, Pass, Stage};
use wzc_abi::code::CpuFeatures;

/// The guest's memory is out of bounds below `null_size`.
///
/// An [`Obstacle`] leaves the function less improved, and goes into `remarks`.
pub(crate) fn optimise(
    function: &mut MachineFunction,
    is_entry: bool,
    null_size: u32,
    options: &Options,
    remarks: &mut Remarks,
) -> Result<()> {
    straighten::run(function, true);
    let order = function.reverse_postorder();
    function.reorder(&order);
    if let Err(obstacle) = function.estimate() {
        remarks.obstacle = Some(obstacle);
        return Ok(());
    }
    if options.runs(Pass::Registers) {
        function.split_edges();
        remarks.obstacle = reallocate(function, null_size, options, remarks)?.err();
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
    Ok(())
}

/// On an obstacle the function keeps the front end's registers. An error is a fault of our own.
fn reallocate(
    function: &mut MachineFunction,
    null_size: u32,
    options: &Options,
    remarks: &mut Remarks,
) -> Result<Result<(), Obstacle>> {
    let mut code = match ssa::build(function) {
        Ok(code) => code,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    operands::run(&mut code);
    if options.runs(Pass::Extensions) {
        let mut is_wide = code.per_var(true);
        if code.is_native {
            code.remove_dead_code();
            is_wide = narrowing::run(&mut code);
        }
        extensions::run(&mut code, function.passed_in, &is_wide);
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
    if options.runs(Pass::Offsets) && null_size > 0 {
        offsets::run(&mut code, null_size);
    }
    remarks.dump(options, Stage::Variables, &code);

    let original = options.checks_allocation.then(|| code.clone());
    let allocated = match allocate::allocate(code, options.cpu.contains(CpuFeatures::AVX)) {
        Ok(allocated) => allocated,
        Err(obstacle) => return Ok(Err(obstacle)),
    };
    if let Some(original) = original {
        allocate::check(&original, &allocated)?;
    }
    *function = MachineFunction { passed_in: function.passed_in, ..allocated.function };
    Ok(Ok(()))
}
