//! The text: all code, then all constants.

use super::Units;
use crate::error::{Error, Result};
use crate::machine::{Assembled, Target};
use crate::pipeline::Unit;
use std::ops::Range;
use wzc_abi::code::{LandingPad, PADDING, TrapSite, UnwindRow};
use wzc_abi::limits::MAX_FILE;
use wzc_abi::module::Module;

/// Returns the text, and records in the module where each function and its tables are.
pub(super) fn lay_out(
    module: &mut Module,
    units: &Units,
    functions: &[Assembled],
) -> Result<Vec<u8>> {
    let mut text = Vec::new();
    for (place, function) in module.functions.iter_mut().zip(functions) {
        place.code = append(&mut text, &function.code, function.alignment)?;
    }
    for (place, function) in module.functions.iter_mut().zip(functions) {
        if !function.constants.is_empty() {
            place.constants = append(&mut text, &function.constants, 16)?;
        }
    }
    let mut write_distance = |field: u32, from: u32, to: u32| {
        text[field as usize..][..4].copy_from_slice(&to.wrapping_sub(from).to_le_bytes());
    };
    for (place, function) in module.functions.iter().zip(functions) {
        let (code, constants) = (place.code.start, place.constants.start);
        for relocation in &function.relocations {
            let target = match relocation.target {
                Target::Function(callee) => {
                    module.functions[units.index(Unit::body(callee))].code.start
                }
                Target::Constant(offset) => constants + offset,
            };
            write_distance(code + relocation.field, code + relocation.origin, target);
        }
        for (table, targets) in &function.jump_tables {
            for (target, index) in targets.iter().zip(0..) {
                write_distance(constants + table + 4 * index, constants + table, code + target);
            }
        }
        module.unwind.extend(
            function.unwind.iter().map(|row| UnwindRow { offset: code + row.offset, ..*row }),
        );
        module.traps.extend(
            function.traps.iter().map(|site| TrapSite { offset: code + site.offset, ..*site }),
        );
        module.landing_pads.extend(function.landing_pads.iter().map(|pad| LandingPad {
            return_offset: code + pad.return_offset,
            handler: code + pad.handler,
        }));
    }
    Ok(text)
}

fn append(text: &mut Vec<u8>, bytes: &[u8], alignment: u32) -> Result<Range<u32>> {
    let start = text.len().next_multiple_of(alignment as usize);
    if start + bytes.len() > MAX_FILE as usize {
        return Err(Error::new(format!("the code would exceed {} MiB", MAX_FILE >> 20)));
    }
    text.resize(start, PADDING);
    text.extend_from_slice(bytes);
    Ok(start as u32..text.len() as u32)
}
