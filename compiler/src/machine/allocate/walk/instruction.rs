//! Chooses the registers of one instruction.
//!
//! The operands with the least freedom come first: those in fixed registers, then the other inputs,
//! then the results. Each stage locks its registers against the later ones, but a result may take the
//! register of an input that dies, since an instruction reads before it writes.

use super::{Moves, ParallelMove, Walk};
use crate::machine::allocate::forecast::Future;
use crate::machine::allocate::plan::Planned;
use crate::machine::registers::{Reg, RegSet};
use crate::machine::ssa::{Inst, InstKind, Position, Var};
use crate::machine::{Exit, Op, x86};
use iced_x86::{Instruction, OpKind};
use smallvec::SmallVec;

/// A variable that is needed again within this many instructions is loaded rather than used in place.
const SOON: f32 = 20.0;

/// How much sooner a variable must be needed to take another's callee-saved register at a call.
const DISPLACEMENT_MARGIN: f32 = 25.0;

/// An operand on its way to a register.
#[derive(Clone, Copy)]
struct Binding {
    var: Var,
    position: Position,
    /// The variable's future after the instruction.
    after: Future,
    register: Option<Reg>,
}

type Bindings = SmallVec<[Binding; 4]>;

/// An input that is read from its slot, with the instruction that does so.
#[derive(Clone, Copy)]
struct Folded {
    input: usize,
    instruction: Instruction,
}

impl Walk<'_> {
    /// `after` has the future of each operand's variable.
    pub(super) fn instruction(&mut self, inst: &Inst, after: &[Future]) {
        let (mut inputs, mut results) = (Bindings::new(), Bindings::new());
        for (operand, &after) in inst.operands.iter().zip(after) {
            let register = match operand.position {
                Position::Fixed(register) => Some(register),
                _ => None,
            };
            let side = if operand.defines { &mut results } else { &mut inputs };
            side.push(Binding { var: operand.var, position: operand.position, after, register });
        }
        match inst.kind {
            InstKind::Constant => return self.advance(&results[0]),
            InstKind::Copy => return self.copy(&inputs[0], &results[0]),
            InstKind::Op(Op::Plain(instruction))
                if x86::is_commutative(&instruction, self.function.is_native) =>
            {
                self.commute(&mut inputs, &results);
            }
            _ => {}
        }

        let mut clobbered = registers_of(&results);
        if inst.is_call(&self.exit) {
            clobbered = clobbered | RegSet::CALLER_SAVED;
        }
        let fixed = self.place_fixed(&inputs, clobbered);
        let folded = self.fold(inst, &inputs, &results);
        let locked = self.place_inputs(&mut inputs, &results, fixed, folded);
        if inst.kind == InstKind::Exit && matches!(self.exit, Exit::Table { .. }) {
            self.place_jump_table(&inputs[0], locked);
        }
        inputs.iter().for_each(|input| self.pass_use(input));
        self.place_results(&mut results, &inputs, fixed, locked);

        if let InstKind::Op(op) = inst.kind {
            self.planned.push(with_registers(op, &inputs, &results, folded));
        }
        results.iter().for_each(|result| self.pass_definition(result));
    }

    fn advance(&mut self, binding: &Binding) {
        self.futures[binding.var] = binding.after;
    }

    /// Moves a variable on past a use, and frees its register if that was the last.
    fn pass_use(&mut self, input: &Binding) {
        self.advance(input);
        if !input.after.is_live()
            && let Some(register) = self.registers.find(input.var)
        {
            self.registers.release(register);
        }
    }

    fn pass_definition(&mut self, result: &Binding) {
        let Some(register) = result.register else { return };
        if result.after.is_live() {
            self.planned.push(Planned::Defined(result.var, register));
            self.homes[result.var].get_or_insert(register);
        } else {
            self.registers.release(register);
        }
    }

    fn copy(&mut self, from: &Binding, to: &Binding) {
        self.advance(from);
        self.advance(to);
        let register = match self.registers.find(from.var) {
            Some(source) if !from.after.is_live() => source,
            _ => self.duplicate(from.var, to.var, RegSet::EMPTY),
        };
        self.registers.put(register, to.var, true);
        self.pass_definition(&Binding { register: Some(register), ..*to });
    }

    /// Puts the value of `from` in a register outside `locked` that suits `to`.
    fn duplicate(&mut self, from: Var, to: Var, locked: RegSet) -> Reg {
        let source = self.registers.find(from);
        let register = self.claim(to, locked, None);
        match source {
            // `from` itself was evicted, so its value is in place.
            Some(source) if source == register => {}
            Some(source) => {
                self.planned.push(Planned::Move { var: from, to: register, from: source });
            }
            None => self.planned.push(Planned::Load(from, register)),
        }
        register
    }

    /// Makes the overwritten input the one that is not needed afterwards.
    fn commute(&self, inputs: &mut Bindings, results: &Bindings) {
        let operand = |bindings: &Bindings, number| {
            bindings.iter().position(|binding| binding.position == Position::Operand(number))
        };
        let (Some(first), Some(second), Some(result)) =
            (operand(inputs, 0), operand(inputs, 1), operand(results, 0))
        else {
            return;
        };
        let merit = |input: &Binding| {
            let expendable = !input.after.is_live() && self.registers.find(input.var).is_some();
            (expendable, input.var == results[result].var)
        };
        if merit(&inputs[second]) > merit(&inputs[first]) {
            inputs[first].position = Position::Operand(1);
            inputs[second].position = Position::Operand(0);
        }
    }

    /// Fills the fixed registers that the instruction reads, clears those that it overwrites, and
    /// returns them all.
    fn place_fixed(&mut self, inputs: &Bindings, clobbered: RegSet) -> RegSet {
        let fixed = clobbered | registers_of(inputs);
        if fixed.is_empty() {
            return fixed;
        }
        let before = self.registers;
        let wanted = || inputs.iter().filter_map(|input| Some((input.var, input.register?)));
        for input in inputs.iter().filter(|input| input.register.is_some()) {
            let is_also_read_elsewhere =
                inputs.iter().any(|other| other.var == input.var && other.register.is_none());
            if !is_also_read_elsewhere {
                self.pass_use(input);
            }
        }
        let in_place = wanted().filter(|&(var, register)| before.holder(register) == var);
        let staying = in_place.map(|(_, register)| register).collect::<RegSet>() - clobbered;
        let mut moves = self.vacate(fixed - staying, fixed);

        let arriving = |(var, to)| Some(ParallelMove { var, to, from: before.find(var)? });
        moves.extend(wanted().filter_map(arriving));
        self.shuffle(moves, self.registers.free());
        let absent = wanted().filter(|&(var, _)| before.find(var).is_none());
        self.planned.extend(absent.map(|(var, register)| Planned::Load(var, register)));
        fixed
    }

    /// Evicts the variables in some registers, or returns moves that take them outside `taken`.
    fn vacate(&mut self, registers: RegSet, mut taken: RegSet) -> Moves {
        let mut leaving: SmallVec<[Reg; 16]> =
            (registers & self.registers.occupied()).iter().collect();
        leaving.sort_by(|&a, &b| self.eviction_rank(a).total_cmp(&self.eviction_rank(b)));
        let mut moves = Moves::new();
        for from in leaving {
            let var = self.registers.holder(from);
            let Some(to) = self.refuge(from, taken) else {
                self.evict(from);
                continue;
            };
            self.registers.put(to, var, self.registers.is_dirty(from));
            self.registers.release(from);
            moves.push(ParallelMove { var, to, from });
            taken.insert(to);
        }
        moves
    }

    /// A register outside `taken` for the variable that must leave `from`, if it deserves one.
    fn refuge(&mut self, from: Reg, taken: RegSet) -> Option<Reg> {
        let var = self.registers.holder(from);
        if self.function.is_constant(var) {
            return None;
        }
        self.pick_free(var, taken, None).or_else(|| {
            let rival = self.least_deserving(self.class(var) - taken)?;
            let deserves =
                self.eviction_rank(rival) > self.eviction_rank(from) + DISPLACEMENT_MARGIN;
            deserves.then(|| self.make_room(rival.into()))
        })
    }

    /// An input that is better read from its spill slot than loaded.
    fn fold(&self, inst: &Inst, inputs: &Bindings, results: &Bindings) -> Option<Folded> {
        let original = inst.instruction().filter(|original| !x86::has_memory_operand(original))?;
        inputs.iter().enumerate().find_map(|(index, input)| {
            let Position::Operand(number) = input.position else { return None };
            let variable = &self.function.vars[input.var];
            let is_only_read_here = is_read_once(input, inputs) && !is_overwritten(input, results);
            let slot_is_wide_enough =
                !variable.narrow || original.op_register(number.into()).size() <= 4;
            let is_worthwhile = variable.recipe.is_none()
                && input.after.next_use > self.time + SOON
                && self.registers.find(input.var).is_none();
            if !(is_only_read_here && slot_is_wide_enough && is_worthwhile) {
                return None;
            }
            let instruction = x86::with_memory_operand(original, number.into())?;
            Some(Folded { input: index, instruction })
        })
    }

    /// Loads the inputs that are neither fixed nor folded. Returns their registers, with `fixed`.
    fn place_inputs(
        &mut self,
        inputs: &mut Bindings,
        results: &Bindings,
        fixed: RegSet,
        folded: Option<Folded>,
    ) -> RegSet {
        let mut open: SmallVec<[&mut Binding; 4]> = SmallVec::new();
        for (index, input) in inputs.iter_mut().enumerate() {
            if input.register.is_none() && folded.is_none_or(|folded| folded.input != index) {
                open.push(input);
            }
        }
        let vars: SmallVec<[Var; 4]> = open.iter().map(|input| input.var).collect();
        let mut locked = fixed | vars.iter().filter_map(|&var| self.registers.find(var)).collect();
        for input in open {
            let is_alone = vars.iter().filter(|&&var| var == input.var).count() == 1;
            let register = match self.registers.find(input.var) {
                Some(register) => register,
                // It is loaded straight into the result's register.
                None if is_alone && is_overwritten(input, results) => continue,
                None => {
                    let register = self.claim(input.var, locked, None);
                    self.planned.push(Planned::Load(input.var, register));
                    self.registers.put(register, input.var, false);
                    register
                }
            };
            input.register = Some(register);
            locked.insert(register);
        }
        locked
    }

    /// The second temporary may be the index's register, if the index dies.
    fn place_jump_table(&mut self, input: &Binding, locked: RegSet) {
        let first = self.claim_temporary(locked);
        self.pass_use(input);
        let kept = if input.after.is_live() { locked } else { RegSet::EMPTY };
        let second = self.claim_temporary(kept | first.into());
        if let (Exit::Table { index, temporaries, .. }, Some(register)) =
            (&mut self.exit, input.register)
        {
            *index = register.whole();
            *temporaries = [first.whole(), second.whole()];
        }
    }

    fn claim_temporary(&mut self, locked: RegSet) -> Reg {
        let allowed = RegSet::GENERAL - locked;
        let free = allowed & self.registers.free();
        let best = (free & RegSet::CALLER_SAVED).first().or(free.first());
        best.unwrap_or_else(|| self.make_room(allowed))
    }

    /// `read` holds the registers of all inputs.
    fn place_results(
        &mut self,
        results: &mut Bindings,
        inputs: &Bindings,
        fixed: RegSet,
        read: RegSet,
    ) {
        let mut written = fixed;
        for result in results {
            self.advance(result);
            let overwritten = inputs.iter().find(|input| input.position == result.position);
            let register = match (result.register, overwritten) {
                (Some(fixed), _) => fixed,
                (None, Some(&Binding { register: Some(register), after, .. }))
                    if !after.is_live() =>
                {
                    register
                }
                (None, Some(input)) => {
                    // The copy is made before the instruction, so it must spare the other inputs.
                    let others = inputs.iter().filter(|other| other.position != input.position);
                    let locked = written | others.filter_map(|other| other.register).collect();
                    self.duplicate(input.var, result.var, locked)
                }
                (None, None) => {
                    let dying = (read - written) & self.registers.free() & self.class(result.var);
                    self.claim(result.var, written, dying.first())
                }
            };
            self.registers.put(register, result.var, true);
            result.register = Some(register);
            written.insert(register);
        }
    }
}

fn registers_of(bindings: &Bindings) -> RegSet {
    bindings.iter().filter_map(|binding| binding.register).collect()
}

fn is_read_once(input: &Binding, inputs: &Bindings) -> bool {
    inputs.iter().filter(|other| other.var == input.var).count() == 1
}

fn is_overwritten(input: &Binding, results: &Bindings) -> bool {
    results.iter().any(|result| result.position == input.position)
}

/// Results are filled in last, so an overwritten input that was copied ends up as the copy.
fn with_registers(
    mut op: Op,
    inputs: &Bindings,
    results: &Bindings,
    folded: Option<Folded>,
) -> Planned {
    if let Op::Plain(instruction) | Op::Divide(instruction, _) = &mut op {
        *instruction = folded.map_or(*instruction, |folded| folded.instruction);
        inputs.iter().chain(results).for_each(|binding| fill_in(instruction, binding));
        if let Some(folded) = folded {
            return Planned::OnSlot(*instruction, inputs[folded.input].var);
        }
    }
    Planned::Op(op)
}

fn fill_in(instruction: &mut Instruction, binding: &Binding) {
    let Some(register) = binding.register else { return };
    match binding.position {
        Position::Operand(number) if instruction.op_kind(number.into()) == OpKind::Register => {
            let size = instruction.op_register(number.into()).size();
            instruction.set_op_register(number.into(), register.sized(size));
        }
        Position::Everywhere => *instruction = x86::with_register(*instruction, register),
        Position::Base => instruction.set_memory_base(register.whole()),
        Position::Index => instruction.set_memory_index(register.whole()),
        Position::Operand(_) | Position::Fixed(_) => {}
    }
}
