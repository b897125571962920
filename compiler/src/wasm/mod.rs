//! The front end for WebAssembly.
//!
//! `text` and `source` read the module, and count its `cost` on the way. From that `plan` decides
//! how each function is treated, and `cranelift` makes its machine instructions.

mod cost;
mod cranelift;
mod plan;
mod source;
pub mod text;

use crate::error::{Error, Result};
use crate::explain::Remarks;
use crate::link::{self, Definition, Unit, Unlinked};
use crate::machine::{self, Callee};
use crate::{Features, Obstacle, Options, Pass, Stage, parallel};
use cranelift::{Generator, Scratch};
use plan::Treatment;
use source::Source;
use std::panic::{AssertUnwindSafe, catch_unwind};
use wzc_abi::code::CpuFeatures;
use wzc_abi::module::{ItemKind, Reference};

pub(crate) fn validate(input: &[u8], features: Features) -> Result<()> {
    source::read(&text::to_binary(input)?, features).map(drop)
}

pub(crate) fn compile(input: &[u8], options: &Options) -> Result<Unlinked> {
    let binary = text::to_binary(input)?;
    let mut source = source::read(&binary, options.features)?;
    let treatments = plan::plan(&source, binary.len(), options)?;
    let definitions = compile_reachable(&source, &treatments, options)?;
    describe_interface(&mut source, &definitions);
    source.module.name.clone_from(&options.name);
    // Cranelift uses no other extensions.
    source.module.cpu = CpuFeatures(options.cpu.0 & CpuFeatures::V3.0);
    Ok(Unlinked { module: source.module, data: source.data, definitions })
}

/// Compiles the roots in parallel, then what they call, and so on. Which calls remain is known
/// only after inlining.
fn compile_reachable(
    source: &Source<'_>,
    treatments: &[Treatment],
    options: &Options,
) -> Result<Vec<Definition>> {
    let generator = Generator::new(source, options)?;
    // Beyond 4 GiB a 64-bit memory has no guard.
    let is_64 = source.module.memories.iter().any(|memory| memory.is_64);
    let null_size = if is_64 { 0 } else { source.module.null_size };
    let mut seen = plan::roots(source);
    let mut wave: Vec<Unit> = seen.iter().copied().collect();
    let mut definitions = Vec::new();
    while !wave.is_empty() {
        let compile = |scratch: &mut Box<Scratch>, unit: Unit| {
            let treatment = treatments[unit.function as usize];
            // Cranelift asserts some of its limits, so a panic becomes an error that names the function.
            let define =
                || define(source, &generator, scratch, unit, treatment, null_size, options);
            let result = catch_unwind(AssertUnwindSafe(define))
                .unwrap_or_else(|_| Err(Error::internal("the code generator failed")));
            result.map_err(|error| {
                *scratch = Scratch::new();
                source.locate(error, unit.function)
            })
        };
        let compiled: Vec<Result<_>> =
            parallel::map_with(std::mem::take(&mut wave), Scratch::new, compile);
        for definition in compiled {
            let definition = definition?;
            for (call, _) in definition.body.calls() {
                if let Callee::Function(callee) = call.callee
                    && seen.insert(Unit::body(callee))
                {
                    wave.push(Unit::body(callee));
                }
            }
            definitions.push(definition);
        }
    }
    definitions.sort_unstable_by_key(|definition| definition.unit);
    Ok(definitions)
}

#[inline(never)]
fn define(
    source: &Source<'_>,
    generator: &Generator<'_>,
    scratch: &mut Scratch,
    unit: Unit,
    treatment: Treatment,
    null_size: u32,
    options: &Options,
) -> Result<Definition> {
    let mut remarks = Remarks::default();
    let function = &source.functions[unit.function as usize];
    if options.runs(Pass::Optimiser) && !treatment.optimises && !function.is_debuggable {
        remarks.obstacle = Some(Obstacle::Cost);
    }
    let (mut body, ancestry) = generator.compile(scratch, unit, treatment, &mut remarks)?;
    remarks.dump(options, Stage::Lifted, &body);
    if treatment.optimises && remarks.obstacle.is_none() {
        machine::optimise(&mut body, unit.is_entry, null_size, options, &mut remarks)?;
    }
    remarks.dump(options, Stage::Optimised, &body);
    Ok(Definition {
        unit,
        name: function.name.map(str::to_owned),
        type_index: function.type_index,
        is_referenced: function.handle != 0,
        // It is kept until all are linked. A copy has no spare capacity, and leaves fewer gaps in the heap.
        body: body.clone(),
        ancestry,
        remarks,
    })
}

/// Fills in the metadata that refers to functions of the output.
fn describe_interface(source: &mut Source<'_>, definitions: &[Definition]) {
    let Source { module, functions, referenced, start, .. } = source;
    let index = |unit| link::index_of(definitions, unit) as u32;
    module.references.extend(referenced.iter().map(|&function| {
        match functions[function as usize].body {
            Some(_) => Reference::Function(index(Unit::body(function))),
            None => Reference::Import(function),
        }
    }));
    for export in module.exports.iter_mut().filter(|export| export.kind == ItemKind::Function) {
        export.entry = Some(index(Unit::entry(referenced[export.index as usize])));
    }
    module.start = start.map(|function| index(Unit::entry(function)));
}
