//! Modules from wasm-smith, compared with Wasmtime.

use super::Target;
use crate::case::{Case, Finding};
use crate::differential;
use wasm_smith::{Config, MemoryOffsetChoices};

pub const TARGET: Target = Target {
    name: "smith",
    short_form: 400,
    must_count: &[
        "calls with equal results",
        "calls with equal traps: out of bounds memory access",
    ],
    run,
};

const FUEL: u32 = 500;

/// Each feature is off for some modules, or the rare instructions would crowd out the common.
fn config(case: &mut Case) -> Config {
    let one_in = |case: &mut Case, n: u8| case.rng.u8(..n) == 0;
    let threads_enabled = one_in(case, 4);
    let max_memories = *case.pick(&[1, 1, 3]);
    Config {
        canonicalize_nans: true,
        export_everything: true,
        gc_enabled: false,
        compact_imports_enabled: false,
        branch_hinting_enabled: true,
        disallow_traps: !one_in(case, 3),
        allow_start_export: one_in(case, 4),
        allow_floats: !one_in(case, 4),
        simd_enabled: one_in(case, 2),
        relaxed_simd_enabled: one_in(case, 4),
        exceptions_enabled: one_in(case, 2),
        tail_call_enabled: one_in(case, 2),
        memory64_enabled: one_in(case, 3),
        threads_enabled,
        // Wasmtime's limit on growth does not apply to shared memories, nor to a sum of several.
        memory_max_size_required: threads_enabled || max_memories > 1,
        max_memory32_bytes: 4 << 16,
        max_memory64_bytes: 4 << 16,
        memory_offset_choices: MemoryOffsetChoices(96, 3, 1),
        min_memories: case.rng.u32(..=1),
        max_memories,
        max_tables: 3,
        max_table_elements: 40,
        max_elements: 10,
        max_element_segments: *case.pick(&[0, 1, 4]),
        max_data_segments: *case.pick(&[0, 1, 4]),
        min_types: 2,
        max_types: 10,
        min_funcs: *case.pick(&[1, 3, 6]),
        max_funcs: 12,
        max_imports: *case.pick(&[0, 0, 8]),
        max_globals: 16,
        max_tags: 4,
        max_instructions: *case.pick(&[30, 300, 1500]),
        ..Config::default()
    }
}

fn run(case: &mut Case) -> Result<(), Finding> {
    let config = config(case);
    let mut options = differential::any_options(case);
    // Relaxed instructions give the same results only with the same instruction sets.
    if config.simd_enabled && config.relaxed_simd_enabled {
        options.cpu = wzc_compiler::native_cpu();
    }
    let entropy = case.bytes(64 << 10);
    let mut entropy = arbitrary::Unstructured::new(&entropy);
    let Ok(mut module) = wasm_smith::Module::new(config, &mut entropy) else {
        case.count("seeds that gave no module");
        return Ok(());
    };
    module.ensure_termination(FUEL).map_err(|error| error.to_string())?;
    let wasm = module.to_bytes();
    differential::compare(case, &wasm, &wasm, &options)
}
