//! Translates Wasm functions to Cranelift's IR.
//!
//! The IR holds no host address. Memory addresses have no base, and calls name only what is called:
//! `machine` adds r15, the checks of an indirect call, and all that an entry must do.

mod atomics;
mod bulk;
mod calls;
mod control;
mod exceptions;
mod idioms;
mod items;
mod lanes;
mod locals;
mod memory;
mod numeric;
mod operands;
mod simd;
mod switch;
mod threading;

use super::anchors::Anchors;
use super::assumptions::{Purpose, Sites};
use super::lineage::Lineage;
use crate::error::{Error, Result};
use crate::link::Unit;
use crate::machine::Call;
use crate::wasm::cost::{WINDOW, Work};
use crate::wasm::plan::{Inliner, Treatment};
use crate::wasm::source::Source;
use crate::{GuestPlace, KeptInFrame, Options, Pass};
use control::ControlFrame;
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, TrapCode, Type, Value, types};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use locals::{FrameLocals, Local};
use memory::Regions;
use rustc_hash::FxHashMap;
use std::collections::{HashMap, HashSet};
use threading::Lead;
use wasmparser::Operator;
use wzc_abi::context::Layout;
use wzc_abi::trap::Trap;
use wzc_abi::types::{HeapType, RefType, ValType};

/// What all functions of a module are translated with.
pub(crate) struct Environment<'a> {
    pub source: &'a Source<'a>,
    pub layout: Layout,
    pub options: &'a Options,
    pub config: TargetFrontendConfig,
}

/// Fills `function`. Source locations count up in the order of the input.
pub(super) fn translate(
    environment: &Environment<'_>,
    unit: Unit,
    treatment: Treatment,
    function: &mut ir::Function,
    context: &mut FunctionBuilderContext,
) -> Result<(Sites, Lineage)> {
    let regions = Regions::declare(function);
    let mut translator = Translator {
        environment,
        source: environment.source,
        builder: FunctionBuilder::new(function, context),
        regions,
        stack: Vec::new(),
        frames: Vec::new(),
        body: Expansion::default(),
        frame_locals: None,
        anchors: Anchors::default(),
        reachable: true,
        skipped_blocks: 0,
        lead: Lead::Nothing,
        threaded_back: 0,
        callees: FxHashMap::default(),
        sites: Sites::new(),
        location: 0,
        lineage: Lineage::default(),
        optimises: treatment.optimises,
        inliner: Inliner::new(environment.source, unit.function, environment.options),
        inlining_left: treatment.inlining,
        exception_values: HashSet::new(),
        kept_height: 0,
        parked_height: 0,
        parking_places: HashMap::new(),
    };
    translator.unit(unit)?;
    translator.builder.finalize(environment.config);
    Ok((translator.sites, translator.lineage))
}

struct Translator<'a, 'f> {
    environment: &'a Environment<'a>,
    source: &'a Source<'a>,
    builder: FunctionBuilder<'f>,
    regions: Regions,
    /// Wasm's operand stack. A vector keeps the lane type that it was made with.
    stack: Vec<Value>,
    frames: Vec<ControlFrame>,
    body: Expansion,
    frame_locals: Option<FrameLocals>,
    anchors: Anchors,
    reachable: bool,
    /// How many blocks have been opened in unreachable code.
    skipped_blocks: u32,
    lead: Lead,
    /// How many jumps have asked for a shortcut to an earlier case.
    threaded_back: u32,
    /// By the call, and whether it is a tail call.
    callees: FxHashMap<(Call, bool), ir::FuncRef>,
    sites: Sites,
    /// The current source location.
    location: u32,
    lineage: Lineage,
    optimises: bool,
    inliner: Inliner<'a>,
    /// The work of the callees that may still be inlined.
    inlining_left: Work,
    /// The values that may be handles of exceptions.
    exception_values: HashSet<Value>,
    /// The operands below this height are known to the runtime, if they are exceptions.
    kept_height: usize,
    /// The operands below this height are in the frame. Their values only give their types.
    parked_height: usize,
    /// By position and type.
    parking_places: HashMap<(usize, ValType), Local>,
}

/// The Wasm function being read: the unit's own, or one that is inlined into it.
#[derive(Default)]
struct Expansion {
    function: u32,
    /// Those that it uses, by index.
    locals: Vec<(u32, Local)>,
    /// The index of its outermost frame.
    first_frame: usize,
    /// The current operator's offset in it.
    offset: u32,
    /// The same operator's place.
    place: GuestPlace,
}

fn ir_type(ty: ValType) -> Type {
    match ty {
        ValType::I32 | ValType::Ref(_) => types::I32,
        ValType::I64 => types::I64,
        ValType::F32 => types::F32,
        ValType::F64 => types::F64,
        ValType::V128 => types::I8X16,
    }
}

fn is_exception(ty: ValType) -> bool {
    matches!(ty, ValType::Ref(RefType { heap: HeapType::Exn, .. }))
}

fn trap_code(trap: Trap) -> TrapCode {
    TrapCode::unwrap_user(trap as u8)
}

impl Translator<'_, '_> {
    /// Translates a function's body in place of a call to it.
    fn expand(&mut self, function: u32) -> Result<()> {
        let source = self.source;
        let ty = source.function_type(function);
        let Some(body) = &source.functions[function as usize].body else {
            return Err(Error::internal("an import has no body"));
        };
        let place = self.lineage.enter(self.body.place, body.range().start as u32);
        let inner =
            Expansion { function, first_frame: self.frames.len(), place, ..Expansion::default() };
        let outer = std::mem::replace(&mut self.body, inner);
        self.declare_locals(&ty.params, body)?;
        if self.frame_locals.is_some() {
            let offsets = self.body.locals.iter().map(|(index, local)| (*index, local.offset));
            self.lineage.ancestry.kept = KeptInFrame::Locals(offsets.collect());
        }
        self.open_function(&ty.results);
        self.inliner.expanding.push(function);
        for operator in body.get_operators_reader()?.into_iter_with_offsets() {
            let (operator, offset) = operator?;
            self.body.place.address = offset as u32;
            self.advance();
            self.body.offset = (offset - body.range().start) as u32;
            if self.reachable {
                self.park_all_but(WINDOW);
            }
            self.operator_or_shortcut(&operator).map_err(|error| error.at(offset))?;
        }
        self.inliner.expanding.pop();
        self.body = outer;
        Ok(())
    }

    fn operator(&mut self, operator: &Operator<'_>) -> Result<()> {
        let known = !self.reachable && self.skip(operator)
            || self.item(operator)?
            || self.numeric(operator)
            || self.memory(operator)
            || self.control(operator)?
            || self.call(operator)?
            || self.simd(operator)
            || self.bulk(operator)
            || self.exception(operator)?
            || self.atomic(operator);
        if known {
            Ok(())
        } else {
            Err(Error::internal(format_args!("no translation of {operator:?}")))
        }
    }

    fn type_of(&self, value: Value) -> Type {
        self.builder.func.dfg.value_type(value)
    }

    /// The value in the type that [`ir_type`] gives.
    fn plain(&mut self, value: Value) -> Value {
        if self.type_of(value).is_vector() { self.cast(value, types::I8X16) } else { value }
    }

    /// The same bits as another type.
    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.type_of(value) == ty {
            return value;
        }
        let lane_order = MemFlagsData::new().with_endianness(ir::Endianness::Little);
        self.builder.ins().bitcast(ty, lane_order, value)
    }

    /// Truncates or zero-extends an integer.
    fn resize(&mut self, value: Value, ty: Type) -> Value {
        match self.type_of(value).bits().cmp(&ty.bits()) {
            std::cmp::Ordering::Less => self.builder.ins().uextend(ty, value),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.builder.ins().ireduce(ty, value),
        }
    }

    fn constant(&mut self, ty: ValType, bits: u128) -> Value {
        use ir::immediates::{Ieee32, Ieee64};
        match ty {
            ValType::I32 | ValType::Ref(_) => self.i32(bits as u32),
            ValType::I64 => self.builder.ins().iconst(types::I64, bits as i64),
            ValType::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            ValType::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits as u64)),
            ValType::V128 => {
                let bytes = self.builder.func.dfg.constants.insert(bits.to_le_bytes()[..].into());
                self.builder.ins().vconst(types::I8X16, bytes)
            }
        }
    }

    fn i32(&mut self, value: u32) -> Value {
        self.builder.ins().iconst(types::I32, i64::from(value))
    }

    /// The unsigned value of an integer that is plainly a constant.
    fn known_integer(&self, value: Value) -> Option<u64> {
        match self.instruction_of(value)? {
            ir::InstructionData::UnaryImm { opcode: ir::Opcode::Iconst, imm } => {
                Some(imm.bits() as u64 & u64::MAX >> (64 - self.type_of(value).bits()))
            }
            _ => None,
        }
    }

    /// Marks the instructions that `emit` adds, so that `lift` can tell what they are for.
    fn at_site<T>(&mut self, purpose: Purpose, emit: impl FnOnce(&mut Self) -> T) -> T {
        self.advance();
        self.sites.insert(self.location, purpose);
        let result = emit(self);
        self.advance();
        result
    }

    fn advance(&mut self) {
        self.location += 1;
        self.lineage.places.push(self.body.place);
        self.builder.set_srcloc(ir::SourceLoc::new(self.location));
    }

    fn runs(&self, pass: Pass) -> bool {
        self.environment.options.runs(pass)
    }
}
