//! Chooses the registers of one instruction.

use super::Out;
use super::outlook::{Future, is_call};
use super::walk::Walk;
use crate::machine::ssa::{Inst, Kind, Operand, Place, Reg, Var};
use crate::machine::x86::{self, CALLER_SAVED, GENERAL, members};
use crate::machine::{Exit, Op};
use iced_x86::{Instruction, Mnemonic, OpKind, Register};
use smallvec::SmallVec;

/// A variable that is needed again within this many instructions is loaded rather than used in place.
const SOON: f32 = 20.0;

/// How much sooner a variable must be needed to take another's callee-saved register at a call.
const DISPLACEMENT_MARGIN: f32 = 25.0;

/// An operand, its variable's future after the instruction, and its register once it has one.
#[derive(Clone, Copy)]
struct Slot {
    operand: Operand,
    after: Future,
    register: Option<Reg>,
}

type Slots = SmallVec<[Slot; 4]>;

impl Walk<'_> {
    pub(super) fn instruction(&mut self, inst: &Inst, after: &[Future]) {
        let slot = |(&operand, &after)| Slot { operand, after, register: None };
        let mut slots: Slots = inst.operands.iter().zip(after).map(slot).collect();
        match inst.kind {
            Kind::Constant => return self.futures[slots[0].operand.var as usize] = slots[0].after,
            Kind::Copy => return self.copy(slots[0], slots[1]),
            Kind::Op(Op::Plain(instruction)) if is_commutative(&instruction) => {
                self.commute(&mut slots)
            }
            _ => {}
        }
        let clobbered = if is_call(inst, &self.exit) { CALLER_SAVED } else { 0 };
        let pinned = self.place_fixed(&mut slots, clobbered);
        let in_memory = self.fold(inst, &slots);
        let locked = self.place_uses(&mut slots, pinned, in_memory.map(|(index, _)| index));
        if inst.kind == Kind::Exit {
            self.place_jump(&slots, locked);
        }
        self.place_definitions(&mut slots, pinned, locked);
        if let Kind::Op(mut op) = inst.kind {
            if let Op::Plain(instruction) | Op::Divide(instruction, _) = &mut op {
                *instruction = in_memory.map_or(*instruction, |(_, folded)| folded);
                slots.iter().for_each(|slot| fill_in(instruction, slot));
            }
            self.out.push(match (in_memory, op) {
                (Some((index, _)), Op::Plain(instruction)) => {
                    Out::OnSlot(instruction, slots[index].operand.var)
                }
                _ => Out::Op(op),
            });
        }
        for slot in slots.iter().filter(|slot| slot.operand.defines) {
            slot.register.into_iter().for_each(|register| self.defined(slot, register));
        }
    }

    fn defined(&mut self, slot: &Slot, register: Reg) {
        if slot.after.is_live() {
            self.out.push(Out::Defined(slot.operand.var, register));
            self.homes[slot.operand.var as usize].get_or_insert(register);
        } else {
            self.state.release(register);
        }
    }

    fn copy(&mut self, from: Slot, to: Slot) {
        let source = self.state.find(from.operand.var);
        self.futures[from.operand.var as usize] = from.after;
        self.futures[to.operand.var as usize] = to.after;
        let register = match source {
            Some(source) if !from.after.is_live() => source,
            _ => self.duplicate(from.operand.var, to.operand.var, 0),
        };
        self.state.put(register, to.operand.var, true);
        self.defined(&to, register);
    }

    /// Puts the value of `from` in a register outside `locked` that suits `to`.
    fn duplicate(&mut self, from: Var, to: Var, locked: u32) -> Reg {
        let source = self.state.find(from);
        // If `from` itself is evicted, its value is in place.
        let register = self.claim(to, locked, None);
        match source {
            Some(source) if source == register => {}
            Some(source) => self.out.push(Out::Move { var: from, to: register, from: source }),
            None => self.out.push(Out::Load(from, register)),
        }
        register
    }

    /// Makes the overwritten input the one that is not needed afterwards.
    fn commute(&self, slots: &mut Slots) {
        let input = |number| {
            slots.iter().position(|slot| {
                !slot.operand.defines && slot.operand.place == Place::Operand(number)
            })
        };
        let (Some(first), Some(second)) = (input(0), input(1)) else { return };
        let Some(result) = slots
            .iter()
            .find(|slot| slot.operand.defines && slot.operand.place == Place::Operand(0))
        else {
            return;
        };
        let merit = |slot: &Slot| {
            let expendable = !slot.after.is_live() && self.state.find(slot.operand.var).is_some();
            (expendable, slot.operand.var == result.operand.var)
        };
        if merit(&slots[second]) > merit(&slots[first]) {
            (slots[first].operand.place, slots[second].operand.place) =
                (Place::Operand(1), Place::Operand(0));
        }
    }

    /// Clears the registers that the instruction insists on, fills those that it reads, and returns them all.
    fn place_fixed(&mut self, slots: &mut Slots, mut clobbered: u32) -> u32 {
        let mut inputs: SmallVec<[(Var, Reg); 8]> = SmallVec::new();
        for slot in slots.iter_mut() {
            let Place::Fixed(register) = slot.operand.place else { continue };
            slot.register = Some(register);
            if slot.operand.defines {
                clobbered |= 1 << register;
            } else {
                inputs.push((slot.operand.var, register));
            }
        }
        let pinned = inputs.iter().fold(clobbered, |set, (_, register)| set | 1 << register);
        if pinned == 0 {
            return 0;
        }
        let before = self.state;
        for slot in slots.iter().filter(|slot| !slot.operand.defines && slot.register.is_some()) {
            let var = slot.operand.var;
            if !slots.iter().any(|other| {
                other.operand.var == var && other.register.is_none() && !other.operand.defines
            }) {
                self.used(slot);
            }
        }
        let stays = |register: Reg| {
            clobbered >> register & 1 == 0
                && inputs.contains(&(before.holders[register as usize], register))
        };
        let mut leaving: SmallVec<[Reg; 16]> =
            members(self.state.occupied & pinned).filter(|&register| !stays(register)).collect();
        leaving.sort_by(|&a, &b| self.eviction_rank(a).total_cmp(&self.eviction_rank(b)));
        let mut moves = Vec::new();
        let mut taken = pinned;
        for from in leaving {
            let var = before.holders[from as usize];
            let Some(to) = self.refuge(from, taken) else {
                self.evict(from);
                continue;
            };
            self.state.put(to, var, self.state.is_dirty(from));
            self.state.release(from);
            moves.push((var, to, from));
            taken |= 1 << to;
        }
        moves.extend(inputs.iter().filter_map(|&(var, to)| Some((var, to, before.find(var)?))));
        self.shuffle(moves, !self.state.occupied);
        let loads = inputs.iter().filter(|&&(var, _)| before.find(var).is_none());
        self.out.extend(loads.map(|&(var, register)| Out::Load(var, register)));
        pinned
    }

    /// A register outside `taken` for the variable that must leave `from`, if it deserves one.
    fn refuge(&mut self, from: Reg, taken: u32) -> Option<Reg> {
        let var = self.state.holders[from as usize];
        if self.is_constant(var) {
            return None;
        }
        self.prefer(var, !self.state.occupied & !taken, None).or_else(|| {
            let rival = self.least_deserving(self.class(var) & !taken)?;
            (self.eviction_rank(rival) > self.eviction_rank(from) + DISPLACEMENT_MARGIN)
                .then(|| self.make_room(1 << rival))
        })
    }

    /// Moves a variable on past a use, and frees its register if that was the last.
    fn used(&mut self, slot: &Slot) {
        self.futures[slot.operand.var as usize] = slot.after;
        if !slot.after.is_live()
            && let Some(register) = self.state.find(slot.operand.var)
        {
            self.state.release(register);
        }
    }

    /// An input that is better read from its spill slot, with the instruction that does so.
    fn fold(&self, inst: &Inst, slots: &Slots) -> Option<(usize, Instruction)> {
        let instruction =
            inst.instruction().filter(|instruction| !x86::has_memory_operand(instruction))?;
        slots.iter().enumerate().find_map(|(index, slot)| {
            let Operand { var, place: Place::Operand(number), defines: false } = slot.operand
            else {
                return None;
            };
            let variable = &self.function.vars[var as usize];
            let alone = slots
                .iter()
                .filter(|other| {
                    other.operand.place == slot.operand.place
                        || other.operand.var == var && !other.operand.defines
                })
                .count()
                == 1;
            let fits = !variable.narrow || instruction.op_register(number.into()).size() <= 4;
            let worthwhile = variable.recipe.is_none()
                && slot.after.next_use > self.time + SOON
                && self.state.find(var).is_none();
            (alone && fits && worthwhile)
                .then(|| Some((index, x86::with_memory_operand(instruction, number.into())?)))?
        })
    }

    /// Loads the remaining inputs, and returns the registers of all inputs.
    fn place_uses(&mut self, slots: &mut Slots, pinned: u32, in_memory: Option<usize>) -> u32 {
        let wanted: SmallVec<[usize; 4]> = (0..slots.len())
            .filter(|&index| {
                !slots[index].operand.defines
                    && slots[index].register.is_none()
                    && Some(index) != in_memory
            })
            .collect();
        let present = wanted.iter().filter_map(|&index| self.state.find(slots[index].operand.var));
        let mut locked = present.fold(pinned, |set, register| set | 1 << register);
        for &index in &wanted {
            let Operand { var, place, .. } = slots[index].operand;
            // An input that will be overwritten is loaded straight into the result's register.
            let overwritten =
                slots.iter().any(|other| other.operand.defines && other.operand.place == place);
            let register = match self.state.find(var) {
                Some(register) => register,
                None if overwritten
                    && wanted.iter().filter(|&&other| slots[other].operand.var == var).count()
                        == 1 =>
                {
                    continue;
                }
                None => {
                    let register = self.claim(var, locked, None);
                    self.out.push(Out::Load(var, register));
                    self.state.put(register, var, false);
                    register
                }
            };
            slots[index].register = Some(register);
            locked |= 1 << register;
        }
        locked
    }

    fn place_jump(&mut self, slots: &Slots, mut locked: u32) {
        if !matches!(self.exit, Exit::Table { .. }) {
            return;
        }
        let input = slots[0].register.unwrap_or_default();
        let spares = [(); 2].map(|()| {
            let free = members(GENERAL & CALLER_SAVED & !self.state.occupied & !locked).next();
            let register = free.unwrap_or_else(|| self.claim_spare(locked));
            locked = if slots[0].after.is_live() { locked } else { 0 } | 1 << register;
            self.used(&slots[0]);
            x86::register(register, 8)
        });
        if let Exit::Table { index, temporaries, .. } = &mut self.exit {
            (*index, *temporaries) = (x86::register(input, 8), spares);
        }
    }

    fn claim_spare(&mut self, locked: u32) -> Reg {
        members(GENERAL & !self.state.occupied & !locked)
            .next()
            .unwrap_or_else(|| self.make_room(GENERAL & !locked))
    }

    fn place_definitions(&mut self, slots: &mut Slots, pinned: u32, inputs: u32) {
        let uses: Slots = slots.iter().filter(|slot| !slot.operand.defines).copied().collect();
        uses.iter().for_each(|slot| self.used(slot));
        let mut results = pinned;
        for slot in slots.iter_mut().filter(|slot| slot.operand.defines) {
            let var = slot.operand.var;
            self.futures[var as usize] = slot.after;
            let overwritten = uses.iter().find(|input| input.operand.place == slot.operand.place);
            let register = match (slot.register, overwritten) {
                (Some(fixed), _) => fixed,
                (None, Some(&Slot { register: Some(register), after, .. })) if !after.is_live() => {
                    register
                }
                (None, Some(input)) => {
                    let others =
                        uses.iter().filter(|other| other.operand.place != input.operand.place);
                    let locked = others
                        .filter_map(|other| other.register)
                        .fold(results, |set, register| set | 1 << register);
                    self.duplicate(input.operand.var, var, locked)
                }
                (None, None) => {
                    let dying =
                        members(inputs & !self.state.occupied & !results & self.class(var)).next();
                    self.claim(var, results, dying)
                }
            };
            self.state.put(register, var, true);
            slot.register = Some(register);
            results |= 1 << register;
        }
    }
}

fn is_commutative(instruction: &Instruction) -> bool {
    use Mnemonic as M;
    instruction.op_count() == 2
        && matches!(
            instruction.mnemonic(),
            M::Add
                | M::And
                | M::Or
                | M::Xor
                | M::Imul
                | M::Pand
                | M::Por
                | M::Pxor
                | M::Paddb
                | M::Paddw
                | M::Paddd
                | M::Paddq
        )
}

/// Writes a slot's register into the instruction. Definitions come last, so an overwritten input
/// that was copied ends up as the copy.
fn fill_in(instruction: &mut Instruction, slot: &Slot) {
    let Some(register) = slot.register else { return };
    let sized = |old: Register| x86::register(register, old.size());
    let operands = match slot.operand.place {
        Place::Operand(number) => u32::from(number)..u32::from(number) + 1,
        Place::Everywhere => 0..instruction.op_count(),
        Place::Base => return instruction.set_memory_base(x86::register(register, 8)),
        Place::Index => return instruction.set_memory_index(x86::register(register, 8)),
        Place::Fixed(_) => return,
    };
    for operand in operands {
        if instruction.op_kind(operand) == OpKind::Register {
            instruction.set_op_register(operand, sized(instruction.op_register(operand)));
        }
    }
}
