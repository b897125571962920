//! All that knows Cranelift, which optimises a function and selects its instructions.
//!
//! `translate` writes its IR, `backend` runs it, and `lift` decodes the machine code that comes
//! out. `assumptions` states what `lift` expects to find there.

mod anchors;
mod assumptions;
mod backend;
mod crowding;
mod legalise;
mod lift;
mod lineage;
mod translate;

use super::plan::Treatment;
use super::source::Source;
use crate::error::Result;
use crate::explain::Remarks;
use crate::link::{Unit, context_layout};
use crate::machine::{MachineFunction, PassedIn};
use crate::{Ancestry, Obstacle, Options};
use backend::Backend;
use cranelift_codegen::Context;
use cranelift_frontend::FunctionBuilderContext;
use translate::{Environment, translate};

/// Makes the machine instructions of a module's functions.
pub(super) struct Generator<'a> {
    environment: Environment<'a>,
    backend: Backend,
}

/// The allocations that one thread reuses from function to function.
///
/// It is large, and rayon recurses as it splits and steals work. So it is boxed, and what uses it is
/// not inlined into rayon's frames.
pub(super) struct Scratch {
    context: Context,
    builder: FunctionBuilderContext,
    allocator: regalloc2::Ctx,
}

impl Scratch {
    #[inline(never)]
    pub fn new() -> Box<Self> {
        let (context, builder) = (Context::new(), FunctionBuilderContext::new());
        Box::new(Self { context, builder, allocator: regalloc2::Ctx::default() })
    }
}

impl<'a> Generator<'a> {
    pub fn new(source: &'a Source<'a>, options: &'a Options) -> Result<Self> {
        let backend = Backend::new(options.cpu)?;
        let layout = context_layout(&source.module)?;
        let environment = Environment { source, layout, options, config: backend.config() };
        Ok(Self { environment, backend })
    }

    pub fn compile(
        &self,
        scratch: &mut Scratch,
        unit: Unit,
        treatment: Treatment,
        remarks: &mut Remarks,
    ) -> Result<(MachineFunction, Ancestry)> {
        let Scratch { context, builder, allocator } = scratch;
        context.clear();
        let (sites, mut lineage) =
            translate(&self.environment, unit, treatment, &mut context.func, builder)?;
        if treatment.optimises {
            self.backend.optimise(context)?;
            if crowding::is_too_crowded(&context.func, treatment.crowding) {
                remarks.obstacle = Some(Obstacle::Crowding);
                return self.compile(scratch, unit, Treatment::default(), remarks);
            }
        } else {
            self.backend.prepare(context)?;
        }
        lineage.find_merged_loads(&mut context.func);
        let code = self.backend.compile(context, allocator)?;
        let ty = self.environment.source.function_type(unit.function);
        let passed_in = PassedIn::of(unit.convention(), &ty.params, &ty.results);
        Ok((lift::lift(&code, &sites, &lineage, passed_in)?, lineage.ancestry))
    }
}
