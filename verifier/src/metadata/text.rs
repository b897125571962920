//! Every byte of the text is one function's code, a constant or `int3`, and the tables that the
//! runtime searches are in order.

use super::{Result, require};
use crate::report::quoted;
use std::ops::Range;
use wzc_abi::code::{Function, PADDING};
use wzc_abi::limits::MAX_FRAME;
use wzc_abi::module::Module;

pub fn check(module: &Module, text: &[u8]) -> Result {
    let inside = |range: &Range<u32>| range.start <= range.end && range.end as usize <= text.len();
    let mut end = 0;
    for Function { name, code, constants, is_entry, stack_needed, .. } in &module.functions {
        require!(inside(code), "the code of {} lies outside the text", quoted(name));
        require!(!code.is_empty(), "the function {} has no code", quoted(name));
        require!(end <= code.start, "the code of {} overlaps or precedes another's", quoted(name));
        end = code.end;
        require!(inside(constants), "the constants of {} lie outside the text", quoted(name));
        require!(
            Stack: !is_entry || *stack_needed == 0,
            "the entry {} relies on a stack check by its caller, which is the host", quoted(name)
        );
        require!(
            Stack: *stack_needed <= MAX_FRAME,
            "{} needs more stack than the limit of {MAX_FRAME} bytes", quoted(name)
        );
    }
    check_constants(&module.functions)?;
    check_padding(&module.functions, text)?;
    check_order(module.unwind.iter().map(|row| row.offset), text, "unwind row")?;
    check_order(module.traps.iter().map(|site| site.offset), text, "trap site")?;
    check_order(module.landing_pads.iter().map(|pad| pad.return_offset), text, "landing pad")
}

fn check_constants(functions: &[Function]) -> Result {
    for Function { name, constants, .. } in functions.iter().filter(|f| !f.constants.is_empty()) {
        let next = functions.partition_point(|function| function.code.end <= constants.start);
        require!(
            functions.get(next).is_none_or(|function| constants.end <= function.code.start),
            "the constants of {} overlap code",
            quoted(name)
        );
    }
    Ok(())
}

fn check_padding(functions: &[Function], text: &[u8]) -> Result {
    let used = functions.iter().flat_map(|function| [&function.code, &function.constants]);
    let mut used: Vec<_> = used.map(|range| (range.start as usize, range.end as usize)).collect();
    used.push((text.len(), text.len()));
    used.sort_unstable();
    let mut covered = 0;
    for (start, end) in used {
        for (offset, byte) in (covered..start).zip(&text[covered..]) {
            require!(
                *byte == PADDING,
                "the executable byte at {offset:#x} belongs to no function and is not int3"
            );
        }
        covered = covered.max(end);
    }
    Ok(())
}

fn check_order(offsets: impl Iterator<Item = u32>, text: &[u8], what: &str) -> Result {
    let mut previous = None;
    for offset in offsets {
        require!(Unwind: previous < Some(offset), "the {what} at {offset:#x} is out of order");
        require!(
            Unwind: (offset as usize) < text.len(),
            "the {what} at {offset:#x} lies outside the text"
        );
        previous = Some(offset);
    }
    Ok(())
}
