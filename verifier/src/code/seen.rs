//! Remembers what was made of recent encodings. A few hundred make up most of a module's code.

use super::model::instruction::Instruction;
use iced_x86::{Instruction as Decoded, OpKind};

/// More would not stay in the processor's nearest cache.
const SLOTS: usize = 512;

/// An instruction's length, and up to seven bytes.
type Encoding = u64;

/// For one module, as what is allowed depends on the instruction sets that it declares.
pub struct Seen(Vec<Option<(Encoding, Instruction)>>);

impl Seen {
    pub fn new() -> Self {
        Self(vec![None; SLOTS])
    }

    /// What `examine` returns for `decoded`, which has these bytes.
    #[inline]
    pub fn or_else(
        &mut self,
        decoded: &Decoded,
        bytes: &[u8],
        examine: impl FnOnce() -> Instruction,
    ) -> Instruction {
        let depends_on_place = decoded.is_invalid()
            || decoded.is_ip_rel_memory_operand()
            || decoded.op0_kind() == OpKind::NearBranch64;
        if depends_on_place || bytes.len() >= size_of::<Encoding>() {
            return examine();
        }
        let length = bytes.len() as Encoding;
        let encoding = bytes.iter().fold(length, |bits, &byte| bits << 8 | Encoding::from(byte));
        let hash = encoding.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let slot = &mut self.0[(hash >> (u64::BITS - SLOTS.ilog2())) as usize];
        slot.take_if(|(known, _)| *known != encoding);
        let (_, instruction) = slot.get_or_insert_with(|| (encoding, examine()));
        Instruction { offset: decoded.ip() as u32, ..*instruction }
    }
}
