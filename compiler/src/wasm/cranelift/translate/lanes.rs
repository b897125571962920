//! The shapes of vector operations. Each pops its operands and returns the result.

use super::Translator;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F64X2, I8, I8X16, I16X8, I32, I32X4, I64X2};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value};
use wzc_abi::code::CpuFeatures;

const SIGNED_HALVES: [Opcode; 2] = [Opcode::SwidenLow, Opcode::SwidenHigh];

impl Translator<'_, '_> {
    fn vectors<const N: usize>(&mut self, ty: Type) -> [Value; N] {
        self.pop_array().map(|value| self.cast(value, ty))
    }

    /// Integer lanes as wide as those of the top operand, for operations that ignore lanes.
    pub(super) fn top_type(&self) -> Type {
        self.type_of(self.stack[self.stack.len() - 1]).as_int()
    }

    pub(super) fn map(&mut self, ty: Type, opcode: Opcode) -> Value {
        self.convert_lanes(ty, opcode, ty)
    }

    pub(super) fn convert_lanes(&mut self, from: Type, opcode: Opcode, to: Type) -> Value {
        let [vector] = self.vectors(from);
        self.apply1(opcode, to, vector)
    }

    pub(super) fn zip(&mut self, ty: Type, opcode: Opcode) -> Value {
        let [left, right] = self.vectors(ty);
        self.apply2(opcode, left, right)
    }

    pub(super) fn and_not(&mut self) -> Value {
        let [left, right] = self.vectors(self.top_type());
        self.builder.ins().band_not(left, right)
    }

    pub(super) fn bit_select(&mut self) -> Value {
        let [ones, zeros, mask] = self.vectors(self.top_type());
        self.builder.ins().bitselect(mask, ones, zeros)
    }

    pub(super) fn shuffle(&mut self, lanes: [u8; 16]) -> Value {
        let [left, right] = self.vectors(I8X16);
        // Cranelift takes a `pshufb` for each operand, even one that gives no lane.
        let (left, right, lanes) = match lanes.map(|lane| lane < 16) {
            sides if left == right || sides == [true; 16] => (left, left, lanes.map(|it| it % 16)),
            sides if sides == [false; 16] => (right, right, lanes.map(|it| it % 16)),
            _ => (left, right, lanes),
        };
        let lanes = self.builder.func.dfg.immediates.push(lanes[..].into());
        self.builder.ins().shuffle(left, right, lanes)
    }

    fn pop_lane(&mut self, ty: Type) -> Value {
        let value = self.pop();
        self.resize(value, ty.lane_type())
    }

    pub(super) fn splat(&mut self, ty: Type) -> Value {
        let value = self.pop_lane(ty);
        self.builder.ins().splat(ty, value)
    }

    pub(super) fn extract(&mut self, ty: Type, lane: u8) -> Value {
        let [vector] = self.vectors(ty);
        self.builder.ins().extractlane(vector, lane)
    }

    pub(super) fn extract_narrow(&mut self, ty: Type, lane: u8, extension: Opcode) -> Value {
        let value = self.extract(ty, lane);
        self.apply1(extension, I32, value)
    }

    pub(super) fn replace(&mut self, ty: Type, lane: u8) -> Value {
        let value = self.pop_lane(ty);
        let [vector] = self.vectors(ty);
        self.builder.ins().insertlane(vector, value, lane)
    }

    pub(super) fn compare_lanes(&mut self, ty: Type, condition: IntCC) -> Value {
        let [left, right] = self.vectors(ty);
        self.builder.ins().icmp(condition, left, right)
    }

    pub(super) fn compare_float_lanes(&mut self, ty: Type, condition: FloatCC) -> Value {
        let [left, right] = self.vectors(ty);
        self.builder.ins().fcmp(condition, left, right)
    }

    /// The second operand where it is the smaller, or the larger, and otherwise the first.
    pub(super) fn choose(&mut self, ty: Type, smaller: bool) -> Value {
        let [first, second] = self.vectors(ty);
        let (low, high) = if smaller { (second, first) } else { (first, second) };
        let mask = self.builder.ins().fcmp(FloatCC::LessThan, low, high);
        let mask = self.cast(mask, ty);
        self.builder.ins().bitselect(mask, second, first)
    }

    pub(super) fn multiply_add(&mut self, ty: Type, negated: bool) -> Value {
        let [left, right, addend] = self.vectors(ty);
        let left = if negated { self.builder.ins().fneg(left) } else { left };
        if self.environment.options.cpu.contains(CpuFeatures::FMA) {
            return self.builder.ins().fma(left, right, addend);
        }
        let product = self.builder.ins().fmul(left, right);
        self.builder.ins().fadd(product, addend)
    }

    pub(super) fn shift(&mut self, ty: Type, opcode: Opcode) -> Value {
        let count = self.pop();
        let [vector] = self.vectors(ty);
        self.apply2(opcode, vector, count)
    }

    /// Shifts pairs of bytes and masks what crossed over. Cranelift would look the mask up through
    /// a pointer, and `machine` takes every address in a register for one in linear memory.
    pub(super) fn shift_bytes(&mut self, opcode: Opcode) -> Value {
        let count = self.pop();
        let count = self.builder.ins().band_imm_u(count, 7);
        self.push(count);
        let shifted = self.shift(I16X8, opcode);
        let shifted = self.cast(shifted, I8X16);
        let full = self.i32(0xff);
        let mask = self.apply2(opcode, full, count);
        let mask = self.resize(mask, I8);
        let mask = self.builder.ins().splat(I8X16, mask);
        self.builder.ins().band(shifted, mask)
    }

    pub(super) fn test(&mut self, ty: Type, opcode: Opcode) -> Value {
        let holds = self.map(ty, opcode);
        self.resize(holds, I32)
    }

    pub(super) fn bitmask(&mut self, ty: Type) -> Value {
        self.convert_lanes(ty, Opcode::VhighBits, I32)
    }

    fn product_of_halves(&mut self, ty: Type, half: Opcode, operands: [Value; 2]) -> Value {
        let [left, right] = operands.map(|vector| self.apply1(half, ty, vector));
        self.builder.ins().imul(left, right)
    }

    pub(super) fn widening_product(&mut self, ty: Type, half: Opcode) -> Value {
        let operands = self.vectors(ty);
        self.product_of_halves(ty, half, operands)
    }

    pub(super) fn pair_sums(&mut self, ty: Type, halves: [Opcode; 2]) -> Value {
        let [vector] = self.vectors(ty);
        let [low, high] = halves.map(|half| self.apply1(half, ty, vector));
        self.builder.ins().iadd_pairwise(low, high)
    }

    pub(super) fn dot_product(&mut self) -> Value {
        let operands = self.vectors(I16X8);
        let [low, high] = SIGNED_HALVES.map(|half| self.product_of_halves(I16X8, half, operands));
        self.builder.ins().iadd_pairwise(low, high)
    }

    pub(super) fn byte_dot_product(&mut self) -> Value {
        let [signed, seven_bit] = self.vectors(I8X16);
        self.builder.ins().x86_pmaddubsw(signed, seven_bit)
    }

    pub(super) fn byte_dot_product_add(&mut self) -> Value {
        let [addend] = self.vectors(I32X4);
        let products = self.byte_dot_product();
        self.push(products);
        let sums = self.pair_sums(I16X8, SIGNED_HALVES);
        self.builder.ins().iadd(sums, addend)
    }

    pub(super) fn truncate_doubles(&mut self, conversion: Opcode, narrowing: Opcode) -> Value {
        let wide = self.convert_lanes(F64X2, conversion, I64X2);
        let zeros = self.builder.func.dfg.constants.insert([0; 16][..].into());
        let zeros = self.builder.ins().vconst(I64X2, zeros);
        self.apply2(narrowing, wide, zeros)
    }

    pub(super) fn convert_low(&mut self, widening: Opcode, conversion: Opcode) -> Value {
        let wide = self.map(I32X4, widening);
        self.apply1(conversion, F64X2, wide)
    }
}
