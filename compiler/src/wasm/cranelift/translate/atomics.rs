//! The operators of the threads proposal.

use super::memory::memory_of;
use super::{Translator, trap_code};
use cranelift_codegen::ir::AtomicRmwOp::{self, Add, And, Or, Sub, Xchg, Xor};
use cranelift_codegen::ir::types::{I8, I16, I32, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};
use wasmparser::{MemArg, Operator};
use wzc_abi::helper::Helper;
use wzc_abi::trap::Trap;

impl Translator<'_, '_> {
    pub(super) fn atomic(&mut self, operator: &Operator<'_>) -> bool {
        use Operator as O;
        match *operator {
            O::AtomicFence { .. } => _ = self.builder.ins().fence(),
            O::MemoryAtomicNotify { memarg } => self.synchronise(Helper::Notify, memarg),
            O::MemoryAtomicWait32 { memarg } => self.synchronise(Helper::Wait32, memarg),
            O::MemoryAtomicWait64 { memarg } => self.synchronise(Helper::Wait64, memarg),
            O::I32AtomicLoad { memarg } => self.atomic_load(memarg, I32, I32),
            O::I64AtomicLoad { memarg } => self.atomic_load(memarg, I64, I64),
            O::I32AtomicLoad8U { memarg } => self.atomic_load(memarg, I8, I32),
            O::I32AtomicLoad16U { memarg } => self.atomic_load(memarg, I16, I32),
            O::I64AtomicLoad8U { memarg } => self.atomic_load(memarg, I8, I64),
            O::I64AtomicLoad16U { memarg } => self.atomic_load(memarg, I16, I64),
            O::I64AtomicLoad32U { memarg } => self.atomic_load(memarg, I32, I64),
            O::I32AtomicStore { memarg } => self.atomic_store(memarg, I32),
            O::I64AtomicStore { memarg } => self.atomic_store(memarg, I64),
            O::I32AtomicStore8 { memarg } => self.atomic_store(memarg, I8),
            O::I32AtomicStore16 { memarg } => self.atomic_store(memarg, I16),
            O::I64AtomicStore8 { memarg } => self.atomic_store(memarg, I8),
            O::I64AtomicStore16 { memarg } => self.atomic_store(memarg, I16),
            O::I64AtomicStore32 { memarg } => self.atomic_store(memarg, I32),
            O::I32AtomicRmwAdd { memarg } => self.atomic_update(memarg, I32, Add),
            O::I64AtomicRmwAdd { memarg } => self.atomic_update(memarg, I64, Add),
            O::I32AtomicRmw8AddU { memarg } => self.atomic_update(memarg, I8, Add),
            O::I32AtomicRmw16AddU { memarg } => self.atomic_update(memarg, I16, Add),
            O::I64AtomicRmw8AddU { memarg } => self.atomic_update(memarg, I8, Add),
            O::I64AtomicRmw16AddU { memarg } => self.atomic_update(memarg, I16, Add),
            O::I64AtomicRmw32AddU { memarg } => self.atomic_update(memarg, I32, Add),
            O::I32AtomicRmwSub { memarg } => self.atomic_update(memarg, I32, Sub),
            O::I64AtomicRmwSub { memarg } => self.atomic_update(memarg, I64, Sub),
            O::I32AtomicRmw8SubU { memarg } => self.atomic_update(memarg, I8, Sub),
            O::I32AtomicRmw16SubU { memarg } => self.atomic_update(memarg, I16, Sub),
            O::I64AtomicRmw8SubU { memarg } => self.atomic_update(memarg, I8, Sub),
            O::I64AtomicRmw16SubU { memarg } => self.atomic_update(memarg, I16, Sub),
            O::I64AtomicRmw32SubU { memarg } => self.atomic_update(memarg, I32, Sub),
            O::I32AtomicRmwAnd { memarg } => self.atomic_update(memarg, I32, And),
            O::I64AtomicRmwAnd { memarg } => self.atomic_update(memarg, I64, And),
            O::I32AtomicRmw8AndU { memarg } => self.atomic_update(memarg, I8, And),
            O::I32AtomicRmw16AndU { memarg } => self.atomic_update(memarg, I16, And),
            O::I64AtomicRmw8AndU { memarg } => self.atomic_update(memarg, I8, And),
            O::I64AtomicRmw16AndU { memarg } => self.atomic_update(memarg, I16, And),
            O::I64AtomicRmw32AndU { memarg } => self.atomic_update(memarg, I32, And),
            O::I32AtomicRmwOr { memarg } => self.atomic_update(memarg, I32, Or),
            O::I64AtomicRmwOr { memarg } => self.atomic_update(memarg, I64, Or),
            O::I32AtomicRmw8OrU { memarg } => self.atomic_update(memarg, I8, Or),
            O::I32AtomicRmw16OrU { memarg } => self.atomic_update(memarg, I16, Or),
            O::I64AtomicRmw8OrU { memarg } => self.atomic_update(memarg, I8, Or),
            O::I64AtomicRmw16OrU { memarg } => self.atomic_update(memarg, I16, Or),
            O::I64AtomicRmw32OrU { memarg } => self.atomic_update(memarg, I32, Or),
            O::I32AtomicRmwXor { memarg } => self.atomic_update(memarg, I32, Xor),
            O::I64AtomicRmwXor { memarg } => self.atomic_update(memarg, I64, Xor),
            O::I32AtomicRmw8XorU { memarg } => self.atomic_update(memarg, I8, Xor),
            O::I32AtomicRmw16XorU { memarg } => self.atomic_update(memarg, I16, Xor),
            O::I64AtomicRmw8XorU { memarg } => self.atomic_update(memarg, I8, Xor),
            O::I64AtomicRmw16XorU { memarg } => self.atomic_update(memarg, I16, Xor),
            O::I64AtomicRmw32XorU { memarg } => self.atomic_update(memarg, I32, Xor),
            O::I32AtomicRmwXchg { memarg } => self.atomic_update(memarg, I32, Xchg),
            O::I64AtomicRmwXchg { memarg } => self.atomic_update(memarg, I64, Xchg),
            O::I32AtomicRmw8XchgU { memarg } => self.atomic_update(memarg, I8, Xchg),
            O::I32AtomicRmw16XchgU { memarg } => self.atomic_update(memarg, I16, Xchg),
            O::I64AtomicRmw8XchgU { memarg } => self.atomic_update(memarg, I8, Xchg),
            O::I64AtomicRmw16XchgU { memarg } => self.atomic_update(memarg, I16, Xchg),
            O::I64AtomicRmw32XchgU { memarg } => self.atomic_update(memarg, I32, Xchg),
            O::I32AtomicRmwCmpxchg { memarg } => self.atomic_exchange_if(memarg, I32),
            O::I64AtomicRmwCmpxchg { memarg } => self.atomic_exchange_if(memarg, I64),
            O::I32AtomicRmw8CmpxchgU { memarg } => self.atomic_exchange_if(memarg, I8),
            O::I32AtomicRmw16CmpxchgU { memarg } => self.atomic_exchange_if(memarg, I16),
            O::I64AtomicRmw8CmpxchgU { memarg } => self.atomic_exchange_if(memarg, I8),
            O::I64AtomicRmw16CmpxchgU { memarg } => self.atomic_exchange_if(memarg, I16),
            O::I64AtomicRmw32CmpxchgU { memarg } => self.atomic_exchange_if(memarg, I32),
            _ => return false,
        }
        true
    }

    fn check_alignment(&mut self, memarg: MemArg, index: Value, ty: Type) {
        let mask = u64::from(ty.bytes() - 1);
        if mask != 0 {
            let address = self.builder.ins().iadd_imm_u(index, (memarg.offset & mask) as i64);
            let remainder = self.builder.ins().band_imm_u(address, mask as i64);
            self.builder.ins().trapnz(remainder, trap_code(Trap::UnalignedAtomic));
        }
    }

    fn atomic_address(&mut self, memarg: MemArg, index: Value, ty: Type) -> Value {
        self.check_alignment(memarg, index, ty);
        // After the check, rounding the index down and the offset up leaves their sum as it is. Each is
        // then aligned by itself, which `lower` relies on to show that to the verifier.
        let mask = u64::from(ty.bytes() - 1);
        let index = match mask {
            0 => index,
            _ => self.builder.ins().band_imm_s(index, !mask.cast_signed()),
        };
        let offset = memarg.offset.saturating_add(mask) & !mask;
        let (base, offset) = self.bounded_address(memory_of(memarg), index, offset);
        self.builder.ins().iadd_imm_u(base, i64::from(offset))
    }

    fn atomic_load(&mut self, memarg: MemArg, ty: Type, result: Type) {
        let index = self.pop();
        let address = self.atomic_address(memarg, index, ty);
        let value = self.builder.ins().atomic_load(ty, self.regions.heap, address);
        let value = self.resize(value, result);
        self.push(value);
    }

    fn atomic_store(&mut self, memarg: MemArg, ty: Type) {
        let [index, value] = self.pop_array();
        let (address, value) = (self.atomic_address(memarg, index, ty), self.resize(value, ty));
        self.builder.ins().atomic_store(self.regions.heap, value, address);
    }

    fn atomic_update(&mut self, memarg: MemArg, ty: Type, operation: AtomicRmwOp) {
        let [index, operand] = self.pop_array();
        let (address, narrow) = (self.atomic_address(memarg, index, ty), self.resize(operand, ty));
        let old = self.builder.ins().atomic_rmw(ty, self.regions.heap, operation, address, narrow);
        let old = self.resize(old, self.type_of(operand));
        self.push(old);
    }

    fn atomic_exchange_if(&mut self, memarg: MemArg, ty: Type) {
        let [index, expected, replacement] = self.pop_array();
        let result = self.type_of(expected);
        let address = self.atomic_address(memarg, index, ty);
        let (expected, replacement) = (self.resize(expected, ty), self.resize(replacement, ty));
        let old = self.builder.ins().atomic_cas(self.regions.heap, address, expected, replacement);
        let old = self.resize(old, result);
        self.push(old);
    }

    /// Waits or notifies. The helper checks the alignment and the bounds.
    fn synchronise(&mut self, helper: Helper, memarg: MemArg) {
        let operands = self.pop_many(helper.params().len() - 2);
        let index = self.pop();
        let ty = self.type_of(index);
        let offset = self.builder.ins().iconst(ty, memarg.offset.cast_signed());
        let sum =
            self.builder.ins().uadd_overflow_trap(index, offset, trap_code(Trap::OutOfBounds));
        let address = self.resize(sum, I64);
        let arguments = [vec![self.i32(memory_of(memarg)), address], operands].concat();
        self.call_helper(helper, &arguments);
    }
}
