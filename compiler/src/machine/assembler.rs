//! Encodes instructions, chooses the size of each jump, and keeps the tables in step.

use super::x86;
use crate::GuestPlace;
use crate::error::{Error, Result};
use iced_x86::{ConditionCode, Encoder, Instruction, Register};
use wzc_abi::code::{Frame, LandingPad, TrapSite, UnwindRow};
use wzc_abi::trap::Trap;

/// After this many rounds every jump becomes long, so that the time stays linear.
const RELAXATION_ROUNDS: usize = 16;

/// That of each function and loop.
const ALIGNMENT: u32 = 16;

/// What a CPU fetches at once. A short loop that crosses the end of one can take twice as long.
const LINE: u32 = 64;

/// A function's code, with offsets from its start.
pub(crate) struct Assembled {
    pub code: Vec<u8>,
    /// What the start must be a multiple of.
    pub alignment: u32,
    pub constants: Vec<u8>,
    pub relocations: Vec<Relocation>,
    /// The offsets of jump tables in `constants`, each with the offsets of its targets.
    pub jump_tables: Vec<(u32, Vec<u32>)>,
    pub unwind: Vec<UnwindRow>,
    pub traps: Vec<TrapSite>,
    pub landing_pads: Vec<LandingPad>,
    pub places: Vec<(u32, GuestPlace)>,
}

/// The 32 bits at `field` are to be the distance from `origin` to `target`.
pub(crate) struct Relocation {
    pub field: u32,
    pub origin: u32,
    pub target: Referent,
}

/// What a relocation refers to.
#[derive(Clone, Copy)]
pub(crate) enum Referent {
    Function(u32),
    /// An offset into the function's constants.
    Constant(u32),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(pub usize);

/// A place in the code: after so many fixed bytes and so many gaps.
#[derive(Clone, Copy, Default, PartialEq)]
struct Spot {
    bytes: u32,
    gaps: u32,
}

/// Code whose size depends on the layout.
struct Gap {
    at: u32,
    size: u32,
    kind: GapKind,
}

enum GapKind {
    Jump(ConditionCode, Label),
    /// Before the start of a loop.
    Padding,
}

pub(super) struct Assembler {
    encoder: Encoder,
    /// How many bytes the encoder holds.
    length: u32,
    failure: Option<Error>,
    gaps: Vec<Gap>,
    labels: Vec<Spot>,
    /// The end of the instruction, how far before that its field is, and the target.
    relocations: Vec<(Spot, u32, Referent)>,
    jump_tables: Vec<(u32, Vec<Label>)>,
    rows: Vec<(Spot, Frame)>,
    traps: Vec<(Spot, Trap)>,
    pads: Vec<(Spot, Label)>,
    place: GuestPlace,
    /// `None` unless they are wanted.
    places: Option<Vec<(Spot, GuestPlace)>>,
}

impl Assembler {
    /// The labels below `labels` exist from the start.
    pub fn new(labels: usize, maps_code: bool) -> Self {
        Self {
            encoder: Encoder::new(64),
            length: 0,
            failure: None,
            gaps: Vec::new(),
            labels: vec![Spot::default(); labels],
            relocations: Vec::new(),
            jump_tables: Vec::new(),
            rows: vec![Default::default()],
            traps: Vec::new(),
            pads: Vec::new(),
            place: GuestPlace::default(),
            places: maps_code.then(Vec::new),
        }
    }

    fn here(&self) -> Spot {
        Spot { bytes: self.length, gaps: self.gaps.len() as u32 }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(Spot::default());
        Label(self.labels.len() - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0] = self.here();
    }

    pub fn frame(&self) -> Frame {
        self.rows.last().map(|(_, frame)| *frame).unwrap_or_default()
    }

    /// Says what the frame is like from here on.
    pub fn set_frame(&mut self, frame: Frame) {
        let here = self.here();
        self.rows.pop_if(|(spot, _)| *spot == here);
        if self.rows.last().is_none_or(|(_, last)| *last != frame) {
            self.rows.push((here, frame));
        }
    }

    pub fn place(&self) -> GuestPlace {
        self.place
    }

    /// Says where the code from here on comes from. An unknown place changes nothing.
    pub fn set_place(&mut self, place: GuestPlace) {
        if place.address == 0 || std::mem::replace(&mut self.place, place) == place {
            return;
        }
        let here = self.here();
        if let Some(places) = &mut self.places {
            places.pop_if(|(spot, _)| *spot == here);
            places.push((here, place));
        }
    }

    pub fn emit(&mut self, mut instruction: Instruction) {
        let base = instruction.memory_base();
        let displacement = x86::displacement(&instruction);
        if x86::has_memory_operand(&instruction) {
            instruction.set_memory_displ_size(match base {
                Register::None | Register::RIP => 8,
                Register::RBP | Register::R13 if displacement == 0 => 1,
                _ if displacement == 0 => 0,
                _ if i8::try_from(displacement).is_ok() => 1,
                _ => 8,
            });
        }
        let length = match self.encoder.encode(&instruction, 0) {
            Ok(length) => length as u32,
            Err(error) => return self.failure = Some(Error::internal(error)),
        };
        self.length += length;
        if base == Register::RIP {
            let field = length - self.encoder.get_constant_offsets().displacement_offset() as u32;
            self.relocations.push((self.here(), field, Referent::Constant(displacement as u32)));
        }
    }

    /// Calls a function of the module, or jumps to it.
    pub fn transfer(&mut self, function: u32, is_tail: bool) {
        for byte in [if is_tail { 0xe9 } else { 0xe8 }, 0, 0, 0, 0] {
            self.encoder.write_u8(byte);
        }
        self.length += 5;
        self.relocations.push((self.here(), 4, Referent::Function(function)));
    }

    /// With `ConditionCode::None` the jump is always taken.
    pub fn jump(&mut self, condition: ConditionCode, label: Label) {
        self.gaps.push(Gap { at: self.length, size: 2, kind: GapKind::Jump(condition, label) });
    }

    /// Aligns the loop that starts here.
    pub fn align_loop(&mut self) {
        self.gaps.push(Gap { at: self.length, size: 0, kind: GapKind::Padding });
    }

    /// The size of the loop after this padding, if it fits in a line.
    fn short_loop(&self, padding: usize) -> Option<u32> {
        let start = Spot { bytes: self.gaps[padding].at, gaps: padding as u32 + 1 };
        let (mut in_gaps, mut found) = (0, None);
        for gap in self.gaps[padding + 1..].iter().take(LINE as usize) {
            in_gaps += gap.size;
            let size = gap.at - start.bytes + in_gaps;
            match gap.kind {
                _ if size > LINE => break,
                GapKind::Jump(_, label) if self.labels[label.0] == start => found = Some(size),
                _ => {}
            }
        }
        found
    }

    /// Emits an instruction whose fault is this trap.
    pub fn emit_trapping(&mut self, instruction: Instruction, trap: Trap) {
        self.traps.push((self.here(), trap));
        self.emit(instruction);
    }

    /// Makes the call that was just emitted catch exceptions.
    pub fn landing_pad(&mut self, pad: Label) {
        self.pads.push((self.here(), pad));
    }

    pub fn jump_table(&mut self, constant: u32, targets: Vec<Label>) {
        self.jump_tables.push((constant, targets));
    }

    /// Sizes the gaps, and returns the total size of the first `n` of them for each `n`.
    fn relax(&mut self) -> Vec<u32> {
        let mut shifts = vec![0; self.gaps.len() + 1];
        for round in 0.. {
            for index in 0..self.gaps.len() {
                if let GapKind::Padding = self.gaps[index].kind {
                    let here = self.gaps[index].at + shifts[index];
                    let near = here.next_multiple_of(ALIGNMENT);
                    let crosses =
                        self.short_loop(index).is_some_and(|size| near % LINE + size > LINE);
                    let start = if crosses { here.next_multiple_of(LINE) } else { near };
                    self.gaps[index].size = start - here;
                }
                shifts[index + 1] = shifts[index] + self.gaps[index].size;
            }
            let mut grew = false;
            for (index, gap) in self.gaps.iter_mut().enumerate() {
                let (GapKind::Jump(condition, label), 2) = (&gap.kind, gap.size) else { continue };
                let target = self.labels[label.0];
                let distance = (target.bytes + shifts[target.gaps as usize])
                    .wrapping_sub(gap.at + shifts[index + 1]);
                if round == RELAXATION_ROUNDS || i8::try_from(distance.cast_signed()).is_err() {
                    gap.size = if *condition == ConditionCode::None { 5 } else { 6 };
                    grew = true;
                }
            }
            if !grew {
                break;
            }
        }
        shifts
    }

    pub fn finish(mut self, constants: Vec<u8>) -> Result<Assembled> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let shifts = self.relax();
        let offset = |spot: Spot| spot.bytes + shifts[spot.gaps as usize];
        let address = |label: Label| offset(self.labels[label.0]);
        let fixed = self.encoder.take_buffer();
        let mut code = Vec::with_capacity(fixed.len() + shifts[self.gaps.len()] as usize);
        let mut copied = 0;
        let mut start_alignment = ALIGNMENT;
        for (index, gap) in self.gaps.iter().enumerate() {
            code.extend_from_slice(&fixed[copied..gap.at as usize]);
            copied = gap.at as usize;
            match gap.kind {
                GapKind::Jump(condition, label) => {
                    write_jump(&mut code, condition, gap.size, address(label))
                }
                GapKind::Padding => {
                    start_alignment = self.short_loop(index).map_or(start_alignment, |_| LINE);
                    write_padding(&mut code, gap.size as usize);
                }
            }
        }
        code.extend_from_slice(&fixed[copied..]);
        let rows = self.rows.iter().map(|&(spot, frame)| UnwindRow { offset: offset(spot), frame });
        let mut unwind: Vec<_> =
            rows.rev().filter(|row| (row.offset as usize) < code.len()).collect();
        // Empty padding leaves two rows at one offset, of which the later holds.
        unwind.dedup_by_key(|row| row.offset);
        unwind.reverse();
        let relocation = |&(end, back, target)| Relocation {
            field: offset(end) - back,
            origin: offset(end),
            target,
        };
        let table = |(constant, labels): (u32, Vec<Label>)| {
            (constant, labels.into_iter().map(address).collect())
        };
        let pad =
            |&(spot, label)| LandingPad { return_offset: offset(spot), handler: address(label) };
        Ok(Assembled {
            code,
            alignment: start_alignment,
            constants,
            relocations: self.relocations.iter().map(relocation).collect(),
            jump_tables: self.jump_tables.into_iter().map(table).collect(),
            unwind,
            traps: self
                .traps
                .iter()
                .map(|&(spot, trap)| TrapSite { offset: offset(spot), trap })
                .collect(),
            landing_pads: self.pads.iter().map(pad).collect(),
            places: self
                .places
                .iter()
                .flatten()
                .map(|&(spot, place)| (offset(spot), place))
                .collect(),
        })
    }
}

fn write_jump(code: &mut Vec<u8>, condition: ConditionCode, size: u32, target: u32) {
    let distance = target.wrapping_sub(code.len() as u32 + size).to_le_bytes();
    // iced numbers the conditions as x86 does, from 1.
    match ((condition as u8).checked_sub(1), size) {
        (None, 2) => code.push(0xeb),
        (None, _) => code.push(0xe9),
        (Some(number), 2) => code.push(0x70 + number),
        (Some(number), _) => code.extend([0x0f, 0x80 + number]),
    }
    code.extend_from_slice(&distance[..if size == 2 { 1 } else { 4 }]);
}

fn write_padding(code: &mut Vec<u8>, mut size: usize) {
    const NOPS: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while size > 0 {
        let nop = NOPS[size.min(NOPS.len()) - 1];
        code.extend_from_slice(nop);
        size -= nop.len();
    }
}
