//! Remembers what was made of recent encodings. A few thousand make up most of a module's code.
//!
//! A decoder reads no byte beyond its instruction. So code that starts with all the bytes of a known
//! instruction starts with that instruction, and need not be decoded. How many bytes to look up is only
//! a guess, and a wrong one finds nothing.

use super::domain::number::ones;
use super::model::instruction::Instruction;
use iced_x86::{Instruction as Decoded, OpKind};
use std::ops::Range;

/// The next eight bytes of code. An instruction longer than that seldom recurs, and is not remembered.
type Window = u64;

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Known {
    /// The instruction's bytes, but for a jump's distance. Zeros follow them, so only this and the
    /// length together name an instruction.
    encoding: u64,
    instruction: Instruction,
}

const _: () = assert!(size_of::<Option<Known>>() == 64, "a look-up should read one cache line");

/// For one module, as what is allowed depends on the instruction sets that it declares.
pub struct Seen {
    /// By a hash of its first three bytes, the length of the last instruction that had them.
    lengths: Vec<u8>,
    /// By a hash of the encoding.
    known: Vec<Option<Known>>,
}

/// The lengths of the opcode and of the distance, for a direct jump or call that has no prefix.
fn direct_jump(window: Window) -> Option<(u8, u8)> {
    match window.to_le_bytes() {
        [0x70..=0x7f | 0xeb, ..] => Some((1, 1)),
        [0xe8 | 0xe9, ..] => Some((1, 4)),
        [0x0f, 0x80..=0x8f, ..] => Some((2, 4)),
        _ => None,
    }
}

fn window_at(text: &[u8], offset: u32) -> Option<Window> {
    Some(Window::from_le_bytes(*text.get(offset as usize..)?.first_chunk()?))
}

/// The table's length is a power of two.
fn slot<T>(table: &mut [T], bits: u64) -> &mut T {
    &mut table[(bits.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 48) as usize & (table.len() - 1)]
}

impl Seen {
    pub fn new(text: &[u8]) -> Self {
        // More would not stay in the processor's caches.
        let slots = (text.len() / 64).next_power_of_two().min(4096);
        Self { lengths: vec![0; 4 * slots], known: vec![None; slots] }
    }

    fn likely_length(&mut self, window: Window) -> &mut u8 {
        slot(&mut self.lengths, window & ones(3))
    }

    /// Appends the first instruction of `code` and returns its end, if its encoding is known and it
    /// ends within `code`.
    #[inline]
    pub fn recall(
        &mut self,
        text: &[u8],
        code: Range<u32>,
        instructions: &mut Vec<Instruction>,
    ) -> Option<u32> {
        let window = window_at(text, code.start)?;
        let (fixed, distance) = direct_jump(window).unwrap_or((*self.likely_length(window), 0));
        let (encoding, length) = (window & ones(fixed), fixed + distance);
        let known = slot(&mut self.known, encoding).as_ref()?;
        let end = code.start + u32::from(length);
        if known.encoding != encoding || known.instruction.length != length || end > code.end {
            return None;
        }
        // Changing it in place saves a second copy.
        instructions.push(known.instruction);
        let instruction = instructions.last_mut()?;
        instruction.offset = code.start;
        if distance > 0 {
            let rest = window >> (8 * fixed);
            let distance = if distance == 1 { (rest as i8).into() } else { rest as i32 };
            instruction.immediate = i64::from(end) + i64::from(distance);
        }
        Some(end)
    }

    /// `instruction` is what was made of `decoded`.
    pub fn remember(&mut self, text: &[u8], decoded: &Decoded, instruction: Instruction) {
        let Some(window) = window_at(text, instruction.offset) else { return };
        let depends_on_place =
            decoded.is_ip_rel_memory_operand() || decoded.op0_kind() == OpKind::NearBranch64;
        let fixed = match direct_jump(window) {
            _ if decoded.is_invalid() || decoded.len() > size_of::<Window>() => return,
            Some((opcode, _)) => opcode,
            None if depends_on_place => return,
            None => {
                *self.likely_length(window) = instruction.length;
                instruction.length
            }
        };
        let encoding = window & ones(fixed);
        *slot(&mut self.known, encoding) = Some(Known { encoding, instruction });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::rules::instruction::decode;
    use wzc_abi::code::CpuFeatures;

    /// Few enough that encodings recur, and share their first bytes with longer and shorter ones.
    const BYTES: [u8; 20] = [
        0x00, 0x04, 0x05, 0x0f, 0x24, 0x44, 0x48, 0x66, 0x74, 0x81, 0x84, 0x8b, 0x90, 0xb8, 0xc5,
        0xe3, 0xe8, 0xe9, 0xeb, 0xff,
    ];

    #[test]
    fn what_is_recalled_is_what_would_be_decoded() {
        let mut state = 1u32;
        let mut random = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            state >> 16
        };
        let text: Vec<_> = (0..400_000).map(|_| BYTES[random() as usize % BYTES.len()]).collect();
        let (mut seen, mut recalled) = (Seen::new(&text), 0);
        for start in (0..text.len() as u32).step_by(50) {
            // Most of these functions end within an instruction.
            let code = start..start + 50;
            for instruction in decode(&text, &code, CpuFeatures::V3, &mut seen) {
                let rest = instruction.offset..code.end;
                let fresh = decode(&text, &rest, CpuFeatures::V3, &mut Seen::new(&[]))[0];
                assert_eq!(format!("{instruction:?}"), format!("{fresh:?}"));
                recalled += usize::from(seen.recall(&text, rest, &mut Vec::new()).is_some());
            }
        }
        assert!(recalled > 20_000, "{recalled}");
    }
}
