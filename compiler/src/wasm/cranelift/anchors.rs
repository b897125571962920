//! Keeps computations where the Wasm has them.
//!
//! Cranelift's optimiser forgets where a pure instruction was. It places it anew at the first use or
//! before the loops around that, and repeats cheap ones in every block. The compiler that wrote the
//! Wasm has usually chosen better. So a value passes through a call on its way into a local, which
//! the optimiser can neither move nor see through, and the calls are removed afterwards.

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::{
    AbiParam, DataFlowGraph, ExtFuncData, ExternalName, FuncRef, Function, Inst, InstBuilder,
    InstructionData, LibCall, Signature, Type, Value,
};
use cranelift_codegen::isa::CallConv;
use cranelift_frontend::FunctionBuilder;
use rustc_hash::FxHashMap;

/// A name that no real call has.
const NAME: ExternalName = ExternalName::LibCall(LibCall::Probestack);

/// The function to call for each type.
#[derive(Default)]
pub(crate) struct Anchors(FxHashMap<Type, FuncRef>);

impl Anchors {
    /// The same value, computed no later than here.
    pub fn add(&mut self, builder: &mut FunctionBuilder<'_>, value: Value) -> Value {
        let dfg = &builder.func.dfg;
        // Constants stay visible, and what is not pure stays in its place anyway.
        let is_computed = dfg.value_def(value).inst().is_some_and(|inst| {
            let opcode = dfg.insts[inst].opcode();
            !dfg.inst_args(inst).is_empty() && !opcode.can_load() && !opcode.is_call()
        });
        if !is_computed {
            return value;
        }
        let ty = dfg.value_type(value);
        let callee = *self.0.entry(ty).or_insert_with(|| {
            let (params, returns) = (vec![AbiParam::new(ty)], vec![AbiParam::new(ty)]);
            let signature = builder.import_signature(Signature {
                params,
                returns,
                call_conv: CallConv::SystemV,
            });
            builder.import_function(ExtFuncData {
                name: NAME,
                signature,
                colocated: true,
                patchable: false,
            })
        });
        let call = builder.ins().call(callee, &[value]);
        builder.func.dfg.first_result(call)
    }
}

/// What has passed through an anchor to become `value`, or else `value` itself.
pub(crate) fn source(dfg: &DataFlowGraph, value: Value) -> Value {
    dfg.value_def(value).inst().and_then(|inst| input_of(dfg, inst)).unwrap_or(value)
}

fn input_of(dfg: &DataFlowGraph, inst: Inst) -> Option<Value> {
    let InstructionData::Call { func_ref, .. } = dfg.insts[inst] else { return None };
    (dfg.ext_funcs[func_ref].name == NAME).then(|| dfg.inst_args(inst)[0])
}

pub(crate) fn remove(function: &mut Function) {
    let mut cursor = FuncCursor::new(function);
    while cursor.next_block().is_some() {
        while let Some(inst) = cursor.next_inst() {
            let dfg = &mut cursor.func.dfg;
            if let Some(input) = input_of(dfg, inst) {
                let result = dfg.first_result(inst);
                dfg.clear_results(inst);
                dfg.change_to_alias(result, input);
                cursor.remove_inst_and_step_back();
            }
        }
    }
    function.dfg.resolve_all_aliases();
}
