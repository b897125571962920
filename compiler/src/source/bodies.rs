//! Validates function bodies in parallel, and notes what translation must know in advance.

use super::Source;
use crate::error::Result;
use rayon::prelude::*;
use wasmparser::{
    FuncToValidate, FunctionBody, Operator, OperatorsReader, ValidatorResources, WasmFeatures,
};

pub(super) type Unvalidated = FuncToValidate<ValidatorResources>;

/// What a function's body contains.
#[derive(Clone, Debug, Default)]
pub(crate) struct Summary {
    /// How many operators and declared locals it has.
    pub size: u32,
    /// How many blocks and conditional branches it has.
    pub branches: u32,
    pub locals: u32,
    pub loop_depth: u32,
    pub has_call: bool,
    pub has_tail_call: bool,
    /// Whether it uses the legacy `rethrow`.
    pub has_rethrow: bool,
    /// The functions that it tail-calls directly.
    tail_callees: Vec<u32>,
}

impl Summary {
    /// Whether optimising it could take time or memory out of proportion to its size.
    pub fn is_huge(&self) -> bool {
        self.branches >= 16_000
            || self.size >= 200_000
            || self.loop_depth >= 64
            || u64::from(self.branches) * u64::from(self.locals) >= 20_000_000
    }
}

pub(super) fn validate(source: &mut Source<'_>, functions: Vec<Unvalidated>) -> Result<()> {
    let summaries: Vec<_> = functions
        .into_par_iter()
        .filter_map(|function| {
            let index = function.index;
            let body = source.functions[index as usize].body.as_ref()?;
            Some((index, summarise(function, body).map_err(|error| source.locate(error, index))))
        })
        .collect();
    for (index, summary) in summaries {
        let summary = summary?;
        // A tail call reaches an import through its reference.
        for &callee in &summary.tail_callees {
            if source.functions[callee as usize].body.is_none() {
                source.handle_for(callee);
            }
        }
        source.functions[index as usize].summary = summary;
    }
    Ok(())
}

fn summarise(mut function: Unvalidated, body: &FunctionBody<'_>) -> Result<Summary> {
    function.features.remove(WasmFeatures::GC);
    let mut validator = function.into_validator(Default::default());
    let mut reader = body.get_binary_reader();
    validator.read_locals(&mut reader)?;
    let mut summary = Summary {
        size: validator.len_locals(),
        locals: validator.len_locals(),
        ..Summary::default()
    };
    let mut operators = OperatorsReader::new(reader);
    // The height of the control stack inside each open loop.
    let mut loops = Vec::new();
    while !operators.eof() {
        let (operator, offset) = operators.read_with_offset()?;
        validator.op(offset, &operator)?;
        summary.size += 1;
        match operator {
            Operator::Loop { .. } => {
                loops.push(validator.control_stack_height());
                summary.loop_depth = summary.loop_depth.max(loops.len() as u32);
                summary.branches += 1;
            }
            Operator::End => _ = loops.pop_if(|height| *height > validator.control_stack_height()),
            Operator::Block { .. }
            | Operator::If { .. }
            | Operator::Try { .. }
            | Operator::TryTable { .. }
            | Operator::BrIf { .. }
            | Operator::BrOnNull { .. }
            | Operator::BrOnNonNull { .. } => summary.branches += 1,
            Operator::Call { .. } | Operator::CallIndirect { .. } | Operator::CallRef { .. } => {
                summary.has_call = true;
            }
            Operator::ReturnCall { function_index } => {
                summary.has_tail_call = true;
                summary.tail_callees.push(function_index);
            }
            Operator::ReturnCallIndirect { .. } | Operator::ReturnCallRef { .. } => {
                summary.has_tail_call = true;
            }
            Operator::Rethrow { .. } => summary.has_rethrow = true,
            Operator::BrTable { targets } => summary.size += targets.len() / 4,
            _ => {}
        }
    }
    operators.finish()?;
    Ok(summary)
}
