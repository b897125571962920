//! Scalar constants, arithmetic, comparisons and conversions.

use super::Translator;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64, I128};
use cranelift_codegen::ir::{InstBuilder, Opcode, Type, Value};
use wasmparser::Operator;
use wzc_abi::types::ValType;

impl Translator<'_, '_> {
    pub(super) fn numeric(&mut self, operator: &Operator<'_>) -> bool {
        use Operator as O;
        let result = match *operator {
            O::I32Const { value } => self.constant(ValType::I32, value as u128),
            O::I64Const { value } => self.constant(ValType::I64, value as u128),
            O::F32Const { value } => self.constant(ValType::F32, value.bits().into()),
            O::F64Const { value } => self.constant(ValType::F64, value.bits().into()),
            O::I32Eqz | O::I64Eqz => {
                let value = self.pop();
                let is_zero = self.builder.ins().icmp_imm_u(IntCC::Equal, value, 0);
                self.resize(is_zero, I32)
            }
            O::I32Add | O::I64Add => self.binary(Opcode::Iadd),
            O::I32Sub | O::I64Sub => self.difference(),
            O::I32Mul | O::I64Mul => self.binary(Opcode::Imul),
            O::I32DivS | O::I64DivS => self.binary(Opcode::Sdiv),
            O::I32DivU | O::I64DivU => self.binary(Opcode::Udiv),
            O::I32RemS | O::I64RemS => self.binary(Opcode::Srem),
            O::I32RemU | O::I64RemU => self.binary(Opcode::Urem),
            O::I32And | O::I64And => self.binary(Opcode::Band),
            O::I32Or | O::I64Or => self.binary(Opcode::Bor),
            O::I32Xor | O::I64Xor => self.binary(Opcode::Bxor),
            O::I32Shl | O::I64Shl => self.binary(Opcode::Ishl),
            O::I32ShrS | O::I64ShrS => self.binary(Opcode::Sshr),
            O::I32ShrU | O::I64ShrU => self.binary(Opcode::Ushr),
            O::I32Rotl | O::I64Rotl => self.binary(Opcode::Rotl),
            O::I32Rotr | O::I64Rotr => self.binary(Opcode::Rotr),
            O::I32Clz | O::I64Clz => self.unary(Opcode::Clz),
            O::I32Ctz | O::I64Ctz => self.unary(Opcode::Ctz),
            O::I32Popcnt | O::I64Popcnt => self.unary(Opcode::Popcnt),
            O::I32Eq | O::I64Eq => self.compare(IntCC::Equal),
            O::I32Ne | O::I64Ne => self.compare(IntCC::NotEqual),
            O::I32LtS | O::I64LtS => self.compare(IntCC::SignedLessThan),
            O::I32LtU | O::I64LtU => self.compare(IntCC::UnsignedLessThan),
            O::I32GtS | O::I64GtS => self.compare(IntCC::SignedGreaterThan),
            O::I32GtU | O::I64GtU => self.compare(IntCC::UnsignedGreaterThan),
            O::I32LeS | O::I64LeS => self.compare(IntCC::SignedLessThanOrEqual),
            O::I32LeU | O::I64LeU => self.compare(IntCC::UnsignedLessThanOrEqual),
            O::I32GeS | O::I64GeS => self.compare(IntCC::SignedGreaterThanOrEqual),
            O::I32GeU | O::I64GeU => self.compare(IntCC::UnsignedGreaterThanOrEqual),
            O::F32Eq | O::F64Eq => self.compare_floats(FloatCC::Equal),
            O::F32Ne | O::F64Ne => self.compare_floats(FloatCC::NotEqual),
            O::F32Lt | O::F64Lt => self.compare_floats(FloatCC::LessThan),
            O::F32Gt | O::F64Gt => self.compare_floats(FloatCC::GreaterThan),
            O::F32Le | O::F64Le => self.compare_floats(FloatCC::LessThanOrEqual),
            O::F32Ge | O::F64Ge => self.compare_floats(FloatCC::GreaterThanOrEqual),
            O::F32Add | O::F64Add => self.binary(Opcode::Fadd),
            O::F32Sub | O::F64Sub => self.binary(Opcode::Fsub),
            O::F32Mul | O::F64Mul => self.binary(Opcode::Fmul),
            O::F32Div | O::F64Div => self.binary(Opcode::Fdiv),
            O::F32Min | O::F64Min => self.binary(Opcode::Fmin),
            O::F32Max | O::F64Max => self.binary(Opcode::Fmax),
            O::F32Copysign | O::F64Copysign => self.binary(Opcode::Fcopysign),
            O::F32Abs | O::F64Abs => self.unary(Opcode::Fabs),
            O::F32Neg | O::F64Neg => self.unary(Opcode::Fneg),
            O::F32Ceil | O::F64Ceil => self.unary(Opcode::Ceil),
            O::F32Floor | O::F64Floor => self.unary(Opcode::Floor),
            O::F32Trunc | O::F64Trunc => self.unary(Opcode::Trunc),
            O::F32Nearest | O::F64Nearest => self.unary(Opcode::Nearest),
            O::F32Sqrt | O::F64Sqrt => self.unary(Opcode::Sqrt),
            O::I32WrapI64 => self.convert(Opcode::Ireduce, I32),
            O::I64ExtendI32S => self.convert(Opcode::Sextend, I64),
            O::I64ExtendI32U => self.convert(Opcode::Uextend, I64),
            O::I32TruncF32S | O::I32TruncF64S => self.convert(Opcode::FcvtToSint, I32),
            O::I32TruncF32U | O::I32TruncF64U => self.convert(Opcode::FcvtToUint, I32),
            O::I32TruncSatF32S | O::I32TruncSatF64S => self.convert(Opcode::FcvtToSintSat, I32),
            O::I32TruncSatF32U | O::I32TruncSatF64U => self.convert(Opcode::FcvtToUintSat, I32),
            O::I64TruncF32S | O::I64TruncF64S => self.convert(Opcode::FcvtToSint, I64),
            O::I64TruncF32U | O::I64TruncF64U => self.convert(Opcode::FcvtToUint, I64),
            O::I64TruncSatF32S | O::I64TruncSatF64S => self.convert(Opcode::FcvtToSintSat, I64),
            O::I64TruncSatF32U | O::I64TruncSatF64U => self.convert(Opcode::FcvtToUintSat, I64),
            O::F32ConvertI32S | O::F32ConvertI64S => self.convert(Opcode::FcvtFromSint, F32),
            O::F32ConvertI32U | O::F32ConvertI64U => self.convert(Opcode::FcvtFromUint, F32),
            O::F64ConvertI32S | O::F64ConvertI64S => self.convert(Opcode::FcvtFromSint, F64),
            O::F64ConvertI32U | O::F64ConvertI64U => self.convert(Opcode::FcvtFromUint, F64),
            O::F32DemoteF64 => self.convert(Opcode::Fdemote, F32),
            O::F64PromoteF32 => self.convert(Opcode::Fpromote, F64),
            O::I32ReinterpretF32 => self.reinterpret(I32),
            O::I64ReinterpretF64 => self.reinterpret(I64),
            O::F32ReinterpretI32 => self.reinterpret(F32),
            O::F64ReinterpretI64 => self.reinterpret(F64),
            O::I32Extend8S | O::I64Extend8S => self.extend_sign(I8),
            O::I32Extend16S | O::I64Extend16S => self.extend_sign(I16),
            O::I64Extend32S => self.extend_sign(I32),
            O::I64Add128 => self.wide_sum(Opcode::Iadd),
            O::I64Sub128 => self.wide_sum(Opcode::Isub),
            O::I64MulWideS => self.wide_product(Opcode::Sextend),
            O::I64MulWideU => self.wide_product(Opcode::Uextend),
            _ => return false,
        };
        self.push(result);
        true
    }

    /// An instruction of one operand, whose controlling type is `ty`.
    pub(super) fn apply1(&mut self, opcode: Opcode, ty: Type, value: Value) -> Value {
        let (instruction, dfg) = self.builder.ins().Unary(opcode, ty, value);
        dfg.first_result(instruction)
    }

    pub(super) fn apply2(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        let ty = self.type_of(left);
        let (instruction, dfg) = self.builder.ins().Binary(opcode, ty, left, right);
        dfg.first_result(instruction)
    }

    fn unary(&mut self, opcode: Opcode) -> Value {
        let value = self.pop();
        self.apply1(opcode, self.type_of(value), value)
    }

    fn binary(&mut self, opcode: Opcode) -> Value {
        let [left, right] = self.pop_array();
        self.apply2(opcode, left, right)
    }

    fn convert(&mut self, opcode: Opcode, to: Type) -> Value {
        let value = self.pop();
        self.apply1(opcode, to, value)
    }

    fn reinterpret(&mut self, to: Type) -> Value {
        let value = self.pop();
        self.cast(value, to)
    }

    fn extend_sign(&mut self, from: Type) -> Value {
        let value = self.pop();
        let narrow = self.resize(value, from);
        self.apply1(Opcode::Sextend, self.type_of(value), narrow)
    }

    fn compare(&mut self, condition: IntCC) -> Value {
        let [left, right] = self.pop_array();
        let holds = self.builder.ins().icmp(condition, left, right);
        self.resize(holds, I32)
    }

    fn compare_floats(&mut self, condition: FloatCC) -> Value {
        let [left, right] = self.pop_array();
        let holds = self.builder.ins().fcmp(condition, left, right);
        self.resize(holds, I32)
    }

    fn wide_sum(&mut self, opcode: Opcode) -> Value {
        let [left_low, left_high, right_low, right_high] = self.pop_array();
        let left = self.builder.ins().iconcat(left_low, left_high);
        let right = self.builder.ins().iconcat(right_low, right_high);
        self.wide(opcode, left, right)
    }

    fn wide_product(&mut self, extension: Opcode) -> Value {
        let [left, right] = self.pop_array().map(|value| self.apply1(extension, I128, value));
        self.wide(Opcode::Imul, left, right)
    }

    /// Pushes the low half of a 128-bit result, and returns the high half.
    fn wide(&mut self, opcode: Opcode, left: Value, right: Value) -> Value {
        let result = self.apply2(opcode, left, right);
        let (low, high) = self.builder.ins().isplit(result);
        self.push(low);
        high
    }
}
