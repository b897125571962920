//! Sequences that stand for one x86 instruction, which Wasm lacks and Cranelift does not find.

use super::Translator;
use crate::wasm::cranelift::anchors;
use cranelift_codegen::ir::types::I8X16;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Opcode, Type, Value};

/// For `pshufb`, the index that gives a zero byte.
const ZERO: u8 = 0x80;

/// For each byte of a vector, which byte of another it is.
type Picks = [u8; 16];

impl Translator<'_, '_> {
    pub(super) fn instruction_of(&self, value: Value) -> Option<InstructionData> {
        let dfg = &self.builder.func.dfg;
        Some(dfg.insts[dfg.value_def(value).inst()?])
    }

    fn operands_of(&self, value: Value, wanted: Opcode) -> Option<[Value; 2]> {
        let unanchored = |value| anchors::source(&self.builder.func.dfg, value);
        match self.instruction_of(unanchored(value))? {
            InstructionData::Binary { opcode, args } if opcode == wanted => Some(args),
            _ => None,
        }
    }

    /// `left - right`, which clang also uses for an absolute value: `(x ^ sign) - sign`.
    pub(super) fn difference(&mut self) -> Value {
        let [left, right] = self.pop_array();
        let unanchored = |value| anchors::source(&self.builder.func.dfg, value);
        let absolute_of = || {
            let [number, count] = self.operands_of(right, Opcode::Sshr)?;
            let mixed = self.operands_of(left, Opcode::Bxor)?.map(unanchored);
            let is_sign = self.known_integer(count)? == u64::from(self.type_of(number).bits() - 1);
            let [x, sign] = [number, right].map(unanchored);
            (is_sign && (mixed == [x, sign] || mixed == [sign, x])).then_some(number)
        };
        match self.optimises.then(absolute_of).flatten() {
            Some(number) => self.builder.ins().iabs(number),
            None => self.builder.ins().isub(left, right),
        }
    }

    /// Zero-extends half of the lanes. clang gets at the others, and at wider results, by chains of
    /// this and shuffles.
    pub(super) fn widen_unsigned(&mut self, ty: Type, half: Opcode) -> Value {
        let wide = self.map(ty, half);
        let composed = || {
            let (narrow, outer) = self.picks_of(wide)?;
            let (source, inner) = self.picks_of(narrow)?;
            Some((source, outer.map(|pick| *inner.get(usize::from(pick)).unwrap_or(&ZERO))))
        };
        let Some((source, picks)) = self.optimises.then(composed).flatten() else { return wide };
        let picks = self.builder.func.dfg.constants.insert(picks[..].into());
        let picks = self.builder.ins().vconst(I8X16, picks);
        let source = self.cast(source, I8X16);
        let bytes = self.builder.ins().x86_pshufb(source, picks);
        self.cast(bytes, self.type_of(wide))
    }

    /// The one vector that `value` takes its bytes from, if the rest are zero.
    fn picks_of(&self, value: Value) -> Option<(Value, Picks)> {
        let dfg = &self.builder.func.dfg;
        let value = match self.instruction_of(value)? {
            InstructionData::LoadNoOffset { opcode: Opcode::Bitcast, arg, .. } => arg,
            _ => value,
        };
        match self.instruction_of(value)? {
            InstructionData::Unary {
                opcode: half @ (Opcode::UwidenLow | Opcode::UwidenHigh),
                arg,
            } => {
                let size = self.type_of(arg).lane_type().bytes() as u8;
                let first = if half == Opcode::UwidenHigh { 8 } else { 0 };
                let pick = |byte: u8| match (byte / (2 * size), byte % (2 * size)) {
                    (lane, within) if within < size => first + lane * size + within,
                    _ => ZERO,
                };
                Some((arg, std::array::from_fn(|byte| pick(byte as u8))))
            }
            InstructionData::Shuffle { args: [left, right], imm, .. } if left == right => {
                Some((left, dfg.immediates[imm].as_slice().try_into().ok()?))
            }
            InstructionData::Binary { opcode: Opcode::X86Pshufb, args: [source, picks] } => {
                let InstructionData::UnaryConst { constant_handle, .. } =
                    self.instruction_of(picks)?
                else {
                    return None;
                };
                let picks: Picks = dfg.constants.get(constant_handle).as_slice().try_into().ok()?;
                Some((source, picks.map(|pick| if pick < ZERO { pick % 16 } else { ZERO })))
            }
            _ => None,
        }
    }
}
