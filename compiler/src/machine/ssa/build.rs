//! Follows each value through the registers and spill slots that Cranelift gave it.

use super::operands::{Access, accesses, ignores_its_inputs};
use super::{Block, Function, Inst, Kind, Operand, Phi, Place, Var, Variable};
use crate::machine::x86::{self, CALLER_SAVED, RAX, instruction, members};
use crate::machine::{self, ARGUMENT_BIAS, Call, Callee, Exit, Op};
use iced_x86::{Code, Instruction, InstructionInfoFactory, Mnemonic, OpKind, Register};
use smallvec::SmallVec;

/// The most blocks times locations. A larger function keeps Cranelift's allocation.
const MAX_WORK: usize = 30_000_000;

/// A register by its number, or from 32 on a spill slot.
type Location = usize;

/// What an operation does to the locations.
enum Step {
    Move { to: Location, from: Location },
    Run { kind: Kind, accesses: SmallVec<[Access; 4]> },
}

/// The function's blocks must be as [`Function`] wants them.
pub(in crate::machine) fn build(source: &machine::Function) -> Option<Function> {
    let locations = 32 + source.spill_size as usize / 8;
    if source.blocks.len() * locations > MAX_WORK {
        return None;
    }
    let mut factory = InstructionInfoFactory::new();
    let mut steps: Vec<Vec<Step>> = Vec::new();
    for block in &source.blocks {
        let mut own = Vec::with_capacity(block.ops.len() + 2);
        if steps.is_empty() {
            own.push(Step::Run {
                kind: Kind::Arguments,
                accesses: fixed(source.registers.arguments, true).collect(),
            });
        }
        for op in &block.ops {
            own.push(step(*op, &mut factory)?);
        }
        own.push(exit_step(&block.exit, source)?);
        steps.push(own);
    }
    let live = live_locations(source, &steps, locations);
    let mut builder = Builder {
        function: Function {
            blocks: Vec::new(),
            vars: Vec::new(),
            constants: source.constants.clone(),
        },
        holds: vec![None; locations],
    };
    let mut at_exits: Vec<Vec<Option<Var>>> = Vec::new();
    let mut phi_locations = Vec::new();
    for (id, (steps, predecessors)) in steps.into_iter().zip(source.predecessors()).enumerate() {
        let mut phis = Vec::new();
        for location in 0..locations {
            let mut arriving =
                predecessors.iter().map(|&from| at_exits.get(from).map(|holds| holds[location]));
            builder.holds[location] = match arriving.next().flatten() {
                _ if live[id][location / 64] >> (location % 64) & 1 == 0 => None,
                Some(first) if arriving.all(|other| other == Some(first)) => first,
                _ => {
                    let known = predecessors.iter().find_map(|&from| at_exits.get(from)?[location]);
                    let is_vector = known.map_or((16..32).contains(&location), |var| {
                        builder.function.vars[var as usize].is_vector
                    });
                    let var =
                        builder.function.new_var(Variable { is_vector, ..Variable::default() });
                    phi_locations.push((id, phis.len(), location));
                    phis.push(Phi { var, inputs: Vec::new() });
                    Some(var)
                }
            };
        }
        let mut insts = Vec::with_capacity(steps.len());
        steps.into_iter().for_each(|step| builder.run(step, &mut insts));
        let shape = machine::Block {
            ops: Vec::new(),
            exit: source.blocks[id].exit.clone(),
            ..source.blocks[id]
        };
        builder.function.blocks.push(Block { phis, insts, predecessors, shape });
        at_exits.push(builder.holds.clone());
    }
    for (id, index, location) in phi_locations {
        let var = builder.function.blocks[id].phis[index].var;
        let is_vector = builder.function.vars[var as usize].is_vector;
        for from in builder.function.blocks[id].predecessors.clone() {
            let input = at_exits[from][location].unwrap_or_else(|| {
                let (input, zero) = builder.any_value(is_vector);
                let insts = &mut builder.function.blocks[from].insts;
                insts.insert(insts.len() - 1, zero);
                input
            });
            if builder.function.vars[input as usize].is_vector != is_vector {
                return None;
            }
            builder.function.blocks[id].phis[index].inputs.push(input);
        }
    }
    let mut function = builder.function;
    function.remove_trivial_phis();
    function.blocks.iter_mut().flat_map(|block| &mut block.insts).for_each(cancel_copies);
    function.find_constants();
    Some(function)
}

fn fixed(set: u32, defines: bool) -> impl Iterator<Item = Access> {
    members(set).map(move |register| (register, Place::Fixed(register), defines))
}

fn call_accesses(call: Call, returns: bool) -> SmallVec<[Access; 4]> {
    let index = u32::from(matches!(call.callee, Callee::Table { .. })) << RAX;
    let results = if returns { call.registers.results } else { 0 };
    fixed(call.registers.arguments | index, false).chain(fixed(results, true)).collect()
}

fn step(op: Op, factory: &mut InstructionInfoFactory) -> Option<Step> {
    let instruction = match op {
        Op::Call(call) => {
            return Some(Step::Run { kind: Kind::Op(op), accesses: call_accesses(call, true) });
        }
        Op::Plain(instruction) | Op::Divide(instruction, _) => instruction,
    };
    let spills = instruction.memory_base() == Register::RSP
        && x86::displacement(&instruction) < ARGUMENT_BIAS;
    let location = |operand| match instruction.op_kind(operand) {
        OpKind::Register => x86::number(instruction.op_register(operand)).map(Location::from),
        OpKind::Memory if spills => Some(32 + instruction.memory_displacement32() as usize / 8),
        _ => None,
    };
    if x86::is_whole_move(&instruction)
        && let (Some(to), Some(from)) = (location(0), location(1))
    {
        return Some(Step::Move { to, from });
    }
    if spills {
        return None;
    }
    Some(Step::Run { kind: Kind::Op(op), accesses: accesses(&instruction, factory)? })
}

fn exit_step(exit: &Exit, source: &machine::Function) -> Option<Step> {
    let accesses = match *exit {
        Exit::Invoke { call, .. } => call_accesses(call, true),
        Exit::TailCall(call) => call_accesses(call, false),
        Exit::Return => fixed(source.registers.results, false).collect(),
        Exit::Table { index, .. } => {
            [(x86::number(index)?, Place::Index, false)].into_iter().collect()
        }
        Exit::Jump(_) | Exit::Branch { .. } | Exit::Trap(_) => SmallVec::new(),
    };
    Some(Step::Run { kind: Kind::Exit, accesses })
}

/// The set of locations that are read before they are written, from each block's start.
fn live_locations(
    source: &machine::Function,
    steps: &[Vec<Step>],
    locations: usize,
) -> Vec<Vec<u64>> {
    let mut live = vec![vec![0u64; locations.div_ceil(64)]; steps.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (id, block) in source.blocks.iter().enumerate().rev() {
            let mut set = vec![0u64; locations.div_ceil(64)];
            for next in block.exit.successors() {
                set.iter_mut().zip(&live[next]).for_each(|(word, more)| *word |= more);
            }
            for step in steps[id].iter().rev() {
                match *step {
                    Step::Move { to, from } => {
                        let wanted = set[to / 64] >> (to % 64) & 1;
                        set[to / 64] &= !(1 << (to % 64));
                        set[from / 64] |= wanted << (from % 64);
                    }
                    Step::Run { kind, ref accesses } => {
                        if matches!(kind, Kind::Op(Op::Call(_)))
                            || kind == Kind::Exit && matches!(block.exit, Exit::Invoke { .. })
                        {
                            set[0] &= !u64::from(CALLER_SAVED);
                        }
                        for &(register, _, defines) in accesses.iter().rev() {
                            set[0] = set[0] & !(1 << register) | u64::from(!defines) << register;
                        }
                    }
                }
            }
            changed |= set != live[id];
            live[id] = set;
        }
    }
    live
}

struct Builder {
    function: Function,
    /// The variable in each location.
    holds: Vec<Option<Var>>,
}

impl Builder {
    fn run(&mut self, step: Step, insts: &mut Vec<Inst>) {
        let (kind, accesses) = match step {
            Step::Move { to, from } => return self.holds[to] = self.holds[from],
            Step::Run { kind, accesses } => (kind, accesses),
        };
        let mut operands = SmallVec::new();
        for &(register, place, _) in accesses.iter().filter(|access| !access.2) {
            let var = self.holds[register as usize].unwrap_or_else(|| {
                let (var, zero) = self.any_value(register >= 16);
                insts.push(zero);
                var
            });
            operands.push(Operand::using(var, place));
        }
        if matches!(kind, Kind::Op(Op::Call(_))) {
            members(CALLER_SAVED).for_each(|register| self.holds[register as usize] = None);
        }
        for &(register, place, _) in accesses.iter().filter(|access| access.2) {
            let var = self
                .function
                .new_var(Variable { is_vector: register >= 16, ..Variable::default() });
            self.holds[register as usize] = Some(var);
            operands.push(Operand::defining(var, place));
        }
        insts.push(Inst { kind, operands });
    }

    /// Zero, for a location that nothing has set: whatever reads it uses none of its bits.
    fn any_value(&mut self, is_vector: bool) -> (Var, Inst) {
        let recipe = if is_vector {
            instruction!(Code::Xorps_xmm_xmmm128, Register::XMM0, Register::XMM0)
        } else {
            instruction!(Code::Mov_r32_imm32, Register::EAX, 0)
        };
        let var =
            self.function.new_var(Variable { is_vector, recipe: Some(recipe), narrow: false });
        let operands = [Operand::defining(var, Place::Everywhere)].into_iter().collect();
        (var, Inst { kind: Kind::Constant, operands })
    }
}

/// Cranelift makes a zero as `xor x, x` on any value, and may put that in two registers first.
fn cancel_copies(inst: &mut Inst) {
    if let Kind::Op(Op::Plain(xor)) = &mut inst.kind
        && xor.mnemonic() == Mnemonic::Xor
        && !x86::has_memory_operand(xor)
        && let [first, second, result] = inst.operands[..]
        && first.var == second.var
    {
        xor.set_op1_register(xor.op0_register());
        inst.operands = [Operand::defining(result.var, Place::Everywhere)].into_iter().collect();
    }
}

impl Function {
    /// Gives a recipe to each variable that is cheaper to make again than to spill.
    fn find_constants(&mut self) {
        let flags = self.live_flags().at_exits;
        for (block, mut flags_matter) in self.blocks.iter_mut().zip(flags) {
            for inst in block.insts.iter_mut().rev() {
                let after = flags_matter;
                flags_matter = inst.needs_flags(after);
                if let (Some(instruction), &[Operand { var, defines: true, .. }]) =
                    (inst.instruction(), &inst.operands[..])
                    && let Some(recipe) = recipe(instruction, after)
                {
                    self.vars[var as usize].recipe = Some(recipe);
                    inst.kind = Kind::Constant;
                }
            }
        }
    }
}

/// For an instruction that uses no variable.
fn recipe(instruction: &Instruction, flags_matter: bool) -> Option<Instruction> {
    match instruction.mnemonic() {
        Mnemonic::Xor if !flags_matter => Some(instruction!(Code::Mov_r32_imm32, Register::EAX, 0)),
        _ if instruction.rflags_modified() | instruction.rflags_read() != 0 => None,
        _ if ignores_its_inputs(instruction) || instruction.memory_base() == Register::RIP => {
            Some(*instruction)
        }
        Mnemonic::Mov
            if !x86::has_memory_operand(instruction) && instruction.op0_register().size() >= 4 =>
        {
            Some(*instruction)
        }
        _ => None,
    }
}
