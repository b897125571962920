//! Addresses, loads and stores, in linear memory and in the context.

use super::{Translator, ir_type, trap_code};
use crate::Pass;
use crate::wasm::cranelift::assumptions::{Purpose, R15_BIAS};
use cranelift_codegen::ir::types::{F32, F64, I8, I8X16, I16, I16X8, I32, I32X4, I64, I64X2};
use cranelift_codegen::ir::{self, InstBuilder, MemFlagsData, Type, Value};
use wasmparser::{MemArg, MemArgTarget, Operator};
use wzc_abi::context::Field;
use wzc_abi::slot::{self, GUARD_SIZE};
use wzc_abi::trap::Trap;
use wzc_abi::types::ValType;
use wzc_manifest::PREFETCH_MARK;

/// The largest offset that the guard absorbs, with room for the widest access after it.
const GUARDED_OFFSET: u64 = GUARD_SIZE as u64 - 4096;

/// The flags for each kind of memory. Two kinds never alias.
pub(super) struct Regions {
    pub heap: MemFlagsData,
    /// The first global is usually C's stack pointer.
    first_global: MemFlagsData,
    context: MemFlagsData,
    /// No real load may reuse the value of one that stands for a prefetch.
    prefetch: MemFlagsData,
}

impl Regions {
    pub(super) fn declare(function: &mut ir::Function) -> Self {
        let mut region = |user_id, description: &'static str| {
            let data = ir::AliasRegionData { user_id, description: description.into() };
            Some(function.dfg.alias_regions.insert(data))
        };
        let heap = MemFlagsData::new().with_endianness(ir::Endianness::Little);
        Self {
            heap: heap.with_alias_region(region(0, "heap")),
            first_global: MemFlagsData::trusted().with_alias_region(region(1, "first global")),
            context: MemFlagsData::trusted().with_alias_region(region(2, "context")),
            prefetch: heap.with_alias_region(region(3, "prefetch")),
        }
    }

    fn of(&self, field: Field) -> MemFlagsData {
        if field == Field::Global(0) { self.first_global } else { self.context }
    }
}

pub(super) fn memory_of(memarg: MemArg) -> u32 {
    match memarg.target {
        MemArgTarget::Memory(memory) => memory,
        _ => unreachable!("validation allows accesses to memories alone"),
    }
}

impl Translator<'_, '_> {
    pub(super) fn memory(&mut self, operator: &Operator<'_>) -> bool {
        use Operator as O;
        match *operator {
            O::I32Load { memarg } => self.load(memarg, I32, |_, value| value),
            O::I64Load { memarg } => self.load(memarg, I64, |_, value| value),
            O::F32Load { memarg } => self.load(memarg, F32, |_, value| value),
            O::F64Load { memarg } => self.load(memarg, F64, |_, value| value),
            O::V128Load { memarg } => self.load(memarg, I8X16, |_, value| value),
            O::I32Load8S { memarg } => self.load_signed(memarg, I8, I32),
            O::I32Load16S { memarg } => self.load_signed(memarg, I16, I32),
            O::I64Load8S { memarg } => self.load_signed(memarg, I8, I64),
            O::I64Load16S { memarg } => self.load_signed(memarg, I16, I64),
            O::I64Load32S { memarg } => self.load_signed(memarg, I32, I64),
            O::I32Load8U { memarg } => self.load_unsigned(memarg, I8, I32),
            O::I32Load16U { memarg } => self.load_unsigned(memarg, I16, I32),
            O::I64Load8U { memarg } => self.load_unsigned(memarg, I8, I64),
            O::I64Load16U { memarg } => self.load_unsigned(memarg, I16, I64),
            O::I64Load32U { memarg } => self.load_unsigned(memarg, I32, I64),
            O::V128Load8x8S { memarg } => self.load_widening(memarg, ir::Opcode::Sload8x8),
            O::V128Load8x8U { memarg } => self.load_widening(memarg, ir::Opcode::Uload8x8),
            O::V128Load16x4S { memarg } => self.load_widening(memarg, ir::Opcode::Sload16x4),
            O::V128Load16x4U { memarg } => self.load_widening(memarg, ir::Opcode::Uload16x4),
            O::V128Load32x2S { memarg } => self.load_widening(memarg, ir::Opcode::Sload32x2),
            O::V128Load32x2U { memarg } => self.load_widening(memarg, ir::Opcode::Uload32x2),
            O::V128Load8Splat { memarg } => self.load_splat(memarg, I8X16),
            O::V128Load16Splat { memarg } => self.load_splat(memarg, I16X8),
            O::V128Load32Splat { memarg } => self.load_splat(memarg, I32X4),
            O::V128Load64Splat { memarg } => self.load_splat(memarg, I64X2),
            O::V128Load32Zero { memarg } => self.load_first_lane(memarg, I32X4),
            O::V128Load64Zero { memarg } => self.load_first_lane(memarg, I64X2),
            O::V128Load8Lane { memarg, lane } => self.load_lane(memarg, I8X16, lane),
            O::V128Load16Lane { memarg, lane } => self.load_lane(memarg, I16X8, lane),
            O::V128Load32Lane { memarg, lane } => self.load_lane(memarg, I32X4, lane),
            O::V128Load64Lane { memarg, lane } => self.load_lane(memarg, I64X2, lane),
            O::I32Store { memarg }
            | O::I64Store { memarg }
            | O::F32Store { memarg }
            | O::F64Store { memarg }
            | O::V128Store { memarg } => self.store(memarg, |_, value| value),
            O::I32Store8 { memarg } | O::I64Store8 { memarg } => self.store_narrow(memarg, I8),
            O::I32Store16 { memarg } | O::I64Store16 { memarg } => self.store_narrow(memarg, I16),
            O::I64Store32 { memarg } => self.store_narrow(memarg, I32),
            O::V128Store8Lane { memarg, lane } => self.store_lane(memarg, I8X16, lane),
            O::V128Store16Lane { memarg, lane } => self.store_lane(memarg, I16X8, lane),
            O::V128Store32Lane { memarg, lane } => self.store_lane(memarg, I32X4, lane),
            O::V128Store64Lane { memarg, lane } => self.store_lane(memarg, I64X2, lane),
            _ => return false,
        }
        true
    }

    fn load(&mut self, memarg: MemArg, ty: Type, finish: impl FnOnce(&mut Self, Value) -> Value) {
        let index = self.pop();
        let (base, offset) = self.address(memory_of(memarg), index, memarg.offset);
        let loaded = self.builder.ins().load(ty, self.regions.heap, base, offset);
        let value = finish(self, loaded);
        self.push(value);
    }

    fn load_signed(&mut self, memarg: MemArg, from: Type, to: Type) {
        self.load(memarg, from, |this, value| this.builder.ins().sextend(to, value));
    }

    fn load_unsigned(&mut self, memarg: MemArg, from: Type, to: Type) {
        self.load(memarg, from, |this, value| this.resize(value, to));
    }

    fn load_splat(&mut self, memarg: MemArg, ty: Type) {
        self.load(memarg, ty.lane_type(), |this, value| this.builder.ins().splat(ty, value));
    }

    fn load_first_lane(&mut self, memarg: MemArg, ty: Type) {
        self.load(memarg, ty.lane_type(), |this, value| {
            this.builder.ins().scalar_to_vector(ty, value)
        });
    }

    fn load_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        let vector = self.pop();
        let vector = self.cast(vector, ty);
        self.load(memarg, ty.lane_type(), |this, value| {
            this.builder.ins().insertlane(vector, value, lane)
        });
    }

    fn load_widening(&mut self, memarg: MemArg, opcode: ir::Opcode) {
        let index = self.pop();
        let (base, offset) = self.address(memory_of(memarg), index, memarg.offset);
        let flags = self.builder.func.dfg.mem_flags.insert_unchecked(self.regions.heap);
        let (load, dfg) = self.builder.ins().Load(opcode, I64, flags, offset.into(), base);
        let value = dfg.first_result(load);
        self.push(value);
    }

    fn store(&mut self, memarg: MemArg, prepare: impl FnOnce(&mut Self, Value) -> Value) {
        let [index, value] = self.pop_array();
        let value = prepare(self, value);
        let (base, offset) = self.address(memory_of(memarg), index, memarg.offset);
        self.builder.ins().store(self.regions.heap, value, base, offset);
    }

    fn store_narrow(&mut self, memarg: MemArg, ty: Type) {
        self.store(memarg, |this, value| this.resize(value, ty));
    }

    fn store_lane(&mut self, memarg: MemArg, ty: Type, lane: u8) {
        self.store(memarg, |this, vector| {
            let vector = this.cast(vector, ty);
            this.builder.ins().extractlane(vector, lane)
        });
    }

    /// For a `drop`, whose operand may be the mark of a prefetch.
    pub(super) fn prefetch_if_marked(&mut self) {
        let Some(&[.., index, mark]) = self.stack.get(self.parked_height..) else { return };
        if self.known_integer(mark) == Some(PREFETCH_MARK.into())
            && self.type_of(index) == I32
            && !self.source.module.memories.is_empty()
            && self.optimises
            && self.runs(Pass::Prefetch)
        {
            let (base, offset) = self.address(0, index, 0);
            self.at_site(Purpose::Prefetch, |this| {
                this.builder.ins().load(I8, this.regions.prefetch, base, offset)
            });
        }
    }

    /// The operands of a load or store at `index + offset`.
    pub(super) fn address(&mut self, memory: u32, index: Value, offset: u64) -> (Value, i32) {
        let constant = self.known_integer(index).and_then(|index| index.checked_add(offset));
        match constant {
            Some(address) if memory == 0 && address < R15_BIAS as u64 / 2 => {
                self.near_r15(address as i32)
            }
            _ => self.bounded_address(memory, index, offset),
        }
    }

    /// A value with a bound that the verifier can see, and a displacement, which together are a
    /// distance from r15.
    pub(super) fn bounded_address(
        &mut self,
        memory: u32,
        index: Value,
        offset: u64,
    ) -> (Value, i32) {
        let memories = &self.source.module.memories;
        let region =
            slot::regions(memories).nth(memory as usize).expect("validation found the memory");
        let mut base = match self.type_of(index) {
            I64 => self.confine(index, region.span),
            _ => self.resize(index, I64),
        };
        let mut displacement = offset;
        if offset > GUARDED_OFFSET {
            // Capping the offset keeps the sum from wrapping, and still out of bounds.
            let sum = self.builder.ins().iadd_imm_u(base, offset.min(region.span) as i64);
            (base, displacement) = (self.confine(sum, region.span), 0);
        }
        if region.offset != 0 {
            base = self.builder.ins().bor_imm_u(base, region.offset as i64);
        }
        (base, displacement as i32)
    }

    /// Traps unless an address is below `span`. The mask holds under speculation too.
    fn confine(&mut self, address: Value, span: u64) -> Value {
        let excess = self.builder.ins().ushr_imm_u(address, i64::from(span.ilog2()));
        self.builder.ins().trapnz(excess, trap_code(Trap::OutOfBounds));
        self.builder.ins().band_imm_u(address, span as i64 - 1)
    }

    fn near_r15(&mut self, offset: i32) -> (Value, i32) {
        (self.builder.ins().iconst(I64, 0), R15_BIAS + offset)
    }

    pub(super) fn load_field(&mut self, field: Field, within: i32, ty: ValType) -> Value {
        let (base, offset) = self.near_r15(self.environment.layout.offset(field) + within);
        self.builder.ins().load(ir_type(ty), self.regions.of(field), base, offset)
    }

    pub(super) fn store_field(&mut self, field: Field, value: Value) {
        let (base, offset) = self.near_r15(self.environment.layout.offset(field));
        self.builder.ins().store(self.regions.of(field), value, base, offset);
    }

    pub(super) fn load_scratch(&mut self, slot: u32, ty: ValType) -> Value {
        self.load_field(Field::Scratch(slot), 0, ty)
    }

    pub(super) fn store_scratch(&mut self, slot: u32, value: Value) {
        self.store_field(Field::Scratch(slot), value);
    }
}
