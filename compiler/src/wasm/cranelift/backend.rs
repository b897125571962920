//! Cranelift: from its IR to machine code.

use crate::error::{Error, Result};
use crate::wasm::cranelift::anchors;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::function::FunctionStencil;
use cranelift_codegen::ir::{Function, InstructionData, Opcode};
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetFrontendConfig};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_codegen::{CodegenError, CompiledCode, Context};
use wzc_abi::code::CpuFeatures;

pub(crate) struct Backend {
    optimiser: OwnedTargetIsa,
    /// The same target, without the optimiser.
    generator: OwnedTargetIsa,
}

impl Backend {
    pub fn new(cpu: CpuFeatures) -> Result<Self> {
        Ok(Self { optimiser: target(cpu, "speed")?, generator: target(cpu, "none")? })
    }

    pub fn config(&self) -> TargetFrontendConfig {
        self.generator.frontend_config()
    }

    pub fn optimise(&self, context: &mut Context) -> Result<()> {
        context.optimize(&*self.optimiser, &mut ControlPlane::default()).map_err(explain)?;
        // Folded branches leave phis with one input. Removing the anchors then resolves their aliases.
        context.remove_constant_phis(&*self.optimiser).map_err(explain)?;
        anchors::remove(&mut context.func);
        zero_extend_conditions(&mut context.func);
        Ok(())
    }

    /// What every function needs before `compile`, if it does not get `optimise`.
    pub fn prepare(&self, context: &mut Context) -> Result<()> {
        context.optimize(&*self.generator, &mut ControlPlane::default()).map_err(explain)
    }

    /// `Context::compile` would prepare the function again.
    pub fn compile(
        &self,
        Context { func, domtree, .. }: &Context,
        allocator: &mut regalloc2::Ctx,
    ) -> Result<CompiledCode> {
        let control = &mut ControlPlane::default();
        let stencil = self.generator.compile_function(func, domtree, allocator, false, control);
        Ok(stencil.map_err(explain)?.apply_params(&func.params))
    }
}

/// Both extensions of a condition are equal to the optimiser, which may keep the signed one. The
/// verifier finds no bound on that, if it is an address.
fn zero_extend_conditions(function: &mut Function) {
    let Function { stencil: FunctionStencil { dfg, layout, .. }, .. } = function;
    for inst in layout.blocks().flat_map(|block| layout.block_insts(block)) {
        if let InstructionData::Unary { opcode: Opcode::Sextend, arg } = dfg.insts[inst]
            && let Some(source) = dfg.value_def(arg).inst()
            && dfg.insts[source].opcode() == Opcode::Icmp
        {
            dfg.insts[inst] = InstructionData::Unary { opcode: Opcode::Uextend, arg };
        }
    }
}

fn explain(error: CodegenError) -> Error {
    match error {
        CodegenError::ImplLimitExceeded | CodegenError::CodeTooLarge => {
            Error::new("the function is too large for the code generator")
        }
        other => Error::internal(format_args!("{other:?}")),
    }
}

fn target(cpu: CpuFeatures, level: &str) -> Result<OwnedTargetIsa> {
    // Cranelift's own checks of its IR are slow on the functions that are too costly to optimise.
    let checks_ir = cfg!(debug_assertions) && level != "none";
    let mut shared = settings::builder();
    for (name, value) in [
        ("opt_level", level),
        ("enable_pinned_reg", "true"),
        ("enable_verifier", if checks_ir { "true" } else { "false" }),
        ("enable_probestack", "false"),
        // The machine layer replaces the frames and describes its own. Tail calls need this setting.
        ("preserve_frame_pointers", "true"),
        ("unwind_info", "false"),
    ] {
        shared.set(name, value).map_err(Error::internal)?;
    }
    let mut target = isa::lookup_by_name("x86_64-unknown-linux-gnu").map_err(Error::internal)?;
    // Cranelift has no use for the other extensions, and no flags for them.
    let is_used = |feature| CpuFeatures::V3.contains(feature) && cpu.contains(feature);
    let extensions = CpuFeatures::NAMED.iter().filter(|(feature, _)| is_used(*feature));
    for name in
        ["sse3", "ssse3", "sse41", "sse42", "popcnt"].iter().chain(extensions.map(|(_, name)| name))
    {
        target.enable(&format!("has_{name}")).map_err(Error::internal)?;
    }
    target.finish(settings::Flags::new(shared)).map_err(Error::internal)
}
