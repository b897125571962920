//! Follows each value through the registers and spill slots that the front end gave it.
//!
//! The walk goes through the blocks in order, with a table of the variable in each cell. A move only
//! copies an entry of the table. An instruction uses the variables in the registers that it reads, and
//! makes a new one for each that it writes. So each use names the value that the register held.
//!
//! At a block's start, a live cell keeps its variable if every predecessor is done and agrees.
//! Otherwise it gets a phi, whose inputs are filled in when all blocks are done. That makes more phis
//! than loops need, and the trivial ones are then removed.

use super::locations::{self, Cell, CellSet, Effect};
use super::{
    Inst, InstKind, Operand, Phi, Position, SsaBlock, SsaFunction, Var, Variable, constants,
};
use crate::Obstacle;
use crate::machine::registers::RegSet;
use crate::machine::{Block, BlockId, MachineFunction, Op, PerBlock};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

/// The most blocks times cells. A larger function keeps the front end's allocation.
const MAX_WORK: usize = 30_000_000;

/// The variable in each cell.
type Holders = IndexVec<Cell, Option<Var>>;

/// The function's blocks must be as [`SsaFunction`] wants them.
pub(in crate::machine) fn build(input: &MachineFunction) -> Result<SsaFunction, Obstacle> {
    if input.blocks.len() * Cell::count(input) > MAX_WORK {
        return Err(Obstacle::ManyLiveValues);
    }
    let effects = locations::effects(input)?;
    let predecessors = input.predecessors();
    let live = locations::live_cells(input, &effects, &predecessors);
    let mut builder = SsaBuilder {
        function: SsaFunction {
            blocks: PerBlock::with_capacity(input.blocks.len()),
            vars: IndexVec::with_capacity(
                input.blocks.iter().map(|block| block.ops.len() + 1).sum(),
            ),
            constants: input.constants.clone(),
            is_native: input.is_native,
        },
        holders: index_vec![None; Cell::count(input)],
        at_exits: Vec::with_capacity(input.blocks.len() * Cell::count(input)),
        open_phis: Vec::new(),
    };
    for (id, predecessors) in predecessors.into_iter_enumerated() {
        let phis = builder.enter(id, &predecessors, &live[id]);
        let mut insts = Vec::with_capacity(effects[id].len());
        effects[id].iter().for_each(|effect| builder.apply(effect, &mut insts));
        let block = &input.blocks[id];
        let shape = Block { ops: Vec::new(), exit: block.exit.clone(), ..*block };
        builder.function.blocks.push(SsaBlock { phis, insts, predecessors, shape });
        builder.at_exits.extend_from_slice(&builder.holders.raw);
    }
    builder.complete_phis()?;
    let mut function = builder.function;
    function.remove_trivial_phis();
    constants::find(&mut function);
    Ok(function)
}

struct SsaBuilder {
    function: SsaFunction,
    holders: Holders,
    /// The holders at the end of each block that is done, one after the other.
    at_exits: Vec<Option<Var>>,
    open_phis: Vec<OpenPhi>,
}

/// A phi that has no inputs yet.
struct OpenPhi {
    block: BlockId,
    index: usize,
    cell: Cell,
}

impl SsaBuilder {
    /// `None` if the block is not done.
    fn at_exit(&self, block: BlockId, cell: Cell) -> Option<Option<Var>> {
        self.at_exits.get(block.index() * self.holders.len() + cell.index()).copied()
    }

    /// Sets what each cell holds at a block's start, and returns the phis which that takes.
    fn enter(&mut self, block: BlockId, predecessors: &[BlockId], live: &CellSet) -> Vec<Phi> {
        let mut phis = Vec::new();
        self.holders.raw.fill(None);
        for cell in live.iter() {
            let arriving = predecessors.iter().map(|&from| self.at_exit(from, cell));
            self.holders[cell] = if predecessors.is_empty() {
                None
            } else if let Some(Some(first)) = arriving.clone().next()
                && arriving.clone().all(|other| other == Some(first))
            {
                first
            } else {
                let is_vector = match arriving.flatten().flatten().next() {
                    Some(input) => self.function.vars[input].is_vector,
                    None => cell.is_vector_register(),
                };
                let var = self.function.vars.push(Variable { is_vector, ..Variable::default() });
                self.open_phis.push(OpenPhi { block, index: phis.len(), cell });
                phis.push(Phi { var, inputs: SmallVec::new() });
                Some(var)
            };
        }
        phis
    }

    fn apply(&mut self, effect: &Effect, insts: &mut Vec<Inst>) {
        let (kind, accesses) = match *effect {
            Effect::Move { to, from } => {
                self.holders[to] = self.holders[from];
                return;
            }
            Effect::Run { kind, ref accesses } => (kind, accesses),
        };
        let mut operands = SmallVec::new();
        for read in accesses.iter().filter(|access| !access.writes) {
            let var = self.holders[Cell::register(read.register)].unwrap_or_else(|| {
                let (var, zero) = self.any_value(read.register.is_vector());
                insts.push(zero);
                var
            });
            operands.push(Operand::using(var, read.position));
        }
        if let InstKind::Op(Op::Call(_)) = kind {
            for register in RegSet::CALLER_SAVED.iter() {
                self.holders[Cell::register(register)] = None;
            }
        }
        for write in accesses.iter().filter(|access| access.writes) {
            let is_vector = write.register.is_vector();
            let var = self.function.vars.push(Variable { is_vector, ..Variable::default() });
            self.holders[Cell::register(write.register)] = Some(var);
            operands.push(Operand::defining(var, write.position));
        }
        insts.push(Inst { kind, operands });
    }

    fn complete_phis(&mut self) -> Result<(), Obstacle> {
        for OpenPhi { block, index, cell } in std::mem::take(&mut self.open_phis) {
            let var = self.function.blocks[block].phis[index].var;
            let is_vector = self.function.vars[var].is_vector;
            for from in self.function.blocks[block].predecessors.clone() {
                let input = self.at_exit(from, cell).flatten().unwrap_or_else(|| {
                    let (input, zero) = self.any_value(is_vector);
                    let insts = &mut self.function.blocks[from].insts;
                    insts.insert(insts.len() - 1, zero);
                    input
                });
                if self.function.vars[input].is_vector != is_vector {
                    return Err(Obstacle::SlotOfTwoClasses);
                }
                self.function.blocks[block].phis[index].inputs.push(input);
            }
        }
        Ok(())
    }

    /// Zero, for a cell that nothing has set: whatever reads it uses none of its bits.
    fn any_value(&mut self, is_vector: bool) -> (Var, Inst) {
        let recipe = Some(constants::zero(is_vector));
        let var = self.function.vars.push(Variable { is_vector, recipe, narrow: false });
        let operands = [Operand::defining(var, Position::Everywhere)].into_iter().collect();
        (var, Inst { kind: InstKind::Constant, operands })
    }
}
