//! Machine code over variables instead of registers.
//!
//! `build` undoes the front end's register allocation: its moves, spills and reloads vanish, and each
//! value becomes a variable with one definition. `allocate` gives the variables registers again.

mod build;
mod constants;
mod locations;
mod operands;
mod simplify;

pub(super) use build::build;
pub(super) use simplify::Replacements;

use super::graph::Predecessors;
use super::graph::{FlagSet, FlagUse, LiveFlags, live_flags};
use super::registers::{Reg, RegSet};
use super::{Block, BlockId, Exit, Op, PerBlock};
use iced_x86::{Instruction, Mnemonic, Register};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

index_vec::define_index_type! {
    /// A variable's number in its function.
    pub(super) struct Var = u32;
    DISPLAY_FORMAT = "v{}";
}

pub(super) type PerVar<T> = IndexVec<Var, T>;

/// The blocks are in reverse postorder, and no edge goes from a block with several successors to
/// one with several predecessors.
#[derive(Clone)]
pub(super) struct SsaFunction {
    pub blocks: PerBlock<SsaBlock>,
    pub vars: PerVar<Variable>,
    pub constants: Vec<u8>,
    /// As in [`super::MachineFunction`].
    pub is_native: bool,
}

#[derive(Clone)]
pub(super) struct SsaBlock {
    pub phis: Vec<Phi>,
    /// The last is of the kind `Exit`.
    pub insts: Vec<Inst>,
    pub predecessors: Predecessors,
    /// The exit and the estimates, without instructions.
    pub shape: Block,
}

/// A variable that takes the value of the input for the predecessor that ran.
#[derive(Clone)]
pub(super) struct Phi {
    pub var: Var,
    pub inputs: SmallVec<[Var; 4]>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Variable {
    pub is_vector: bool,
    /// For a constant, an instruction that makes it in any register and leaves the flags alone.
    pub recipe: Option<Instruction>,
    /// Whether the upper 32 bits of the register are zero.
    pub narrow: bool,
}

impl Variable {
    /// The registers that can hold it.
    pub fn class(&self) -> RegSet {
        if self.is_vector { RegSet::VECTOR } else { RegSet::GENERAL }
    }

    /// How many bytes a move or a spill must copy.
    pub fn size(&self) -> usize {
        match self {
            Self { is_vector: true, .. } => 16,
            Self { narrow: true, .. } => 4,
            _ => 8,
        }
    }
}

#[derive(Clone)]
pub(super) struct Inst {
    pub kind: InstKind,
    /// The uses, and then the definitions.
    pub operands: SmallVec<[Operand; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum InstKind {
    /// Its registers are placeholders, which give only the operands' sizes.
    Op(Op),
    /// Defines the function's arguments.
    Arguments,
    /// Defines a variable that has a recipe. The code comes where it is used.
    Constant,
    Copy,
    Exit,
}

impl InstKind {
    fn is_call(self, exit: &Exit) -> bool {
        match self {
            Self::Op(Op::Call(_)) => true,
            Self::Exit => matches!(exit, Exit::Invoke { .. }),
            _ => false,
        }
    }
}

/// A use and a definition in the same place must get the same register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub var: Var,
    pub position: Position,
    pub defines: bool,
}

/// Where in its instruction an operand is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Position {
    /// The instruction's operand with this number.
    Operand(u8),
    /// All its register operands, as in `xor eax, eax`.
    Everywhere,
    Base,
    Index,
    Fixed(Reg),
}

impl Operand {
    pub fn using(var: Var, position: Position) -> Self {
        Self { var, position, defines: false }
    }

    pub fn defining(var: Var, position: Position) -> Self {
        Self { var, position, defines: true }
    }
}

impl Inst {
    pub fn plain(instruction: Instruction, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self {
            kind: InstKind::Op(Op::Plain(instruction)),
            operands: operands.into_iter().collect(),
        }
    }

    pub fn copy(to: Var, from: Var) -> Self {
        let operands = [
            Operand::using(from, Position::Operand(1)),
            Operand::defining(to, Position::Operand(0)),
        ];
        Self { kind: InstKind::Copy, operands: operands.into_iter().collect() }
    }

    /// The instruction, unless it is a call or a division.
    pub fn instruction(&self) -> Option<&Instruction> {
        match &self.kind {
            InstKind::Op(Op::Plain(instruction)) => Some(instruction),
            _ => None,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = Var> {
        self.operands.iter().filter(|operand| !operand.defines).map(|operand| operand.var)
    }

    pub fn definitions(&self) -> impl Iterator<Item = Var> {
        self.operands.iter().filter(|operand| operand.defines).map(|operand| operand.var)
    }

    /// The variable that it reads in a place.
    pub fn used_at(&self, position: Position) -> Option<Var> {
        self.operands
            .iter()
            .find(|operand| !operand.defines && operand.position == position)
            .map(|operand| operand.var)
    }

    /// Whether it calls something that returns, in a block with this exit.
    pub fn is_call(&self, exit: &Exit) -> bool {
        self.kind.is_call(exit)
    }

    /// Whether it does nothing but set its variables and the flags.
    pub fn is_pure(&self) -> bool {
        match self.kind {
            InstKind::Op(Op::Plain(instruction)) => {
                // Where vector registers are not variables, writing one is an effect.
                let writes_vector = self.definitions().next().is_none()
                    && instruction.rflags_modified() == 0
                    || matches!(
                        instruction.mnemonic(),
                        Mnemonic::Pcmpestrm
                            | Mnemonic::Pcmpistrm
                            | Mnemonic::Pcmpestrm64
                            | Mnemonic::Vpcmpestrm
                            | Mnemonic::Vpcmpistrm
                            | Mnemonic::Vpcmpestrm64
                    );
                instruction.memory_base() != Register::R15 && !writes_vector
            }
            InstKind::Constant | InstKind::Copy => true,
            InstKind::Op(_) | InstKind::Arguments | InstKind::Exit => false,
        }
    }

    /// The flags that matter before it, given those that do after it.
    pub fn needs_flags(&self, after: FlagSet) -> FlagSet {
        match &self.kind {
            InstKind::Op(op) => op.needs_flags(after),
            _ => after,
        }
    }
}

impl SsaFunction {
    /// A table with `value` for each variable.
    pub fn per_var<T: Clone>(&self, value: T) -> PerVar<T> {
        index_vec![value; self.vars.len()]
    }

    /// A table with `value` for each block.
    pub fn per_block<T: Clone>(&self, value: T) -> PerBlock<T> {
        index_vec![value; self.blocks.len()]
    }

    pub fn insts(&self) -> impl Iterator<Item = &Inst> {
        self.blocks.iter().flat_map(|block| &block.insts)
    }

    pub fn phis(&self) -> impl Iterator<Item = &Phi> {
        self.blocks.iter().flat_map(|block| &block.phis)
    }

    /// Each phi that a block's jump sets, with its input.
    pub fn phi_inputs_from(&self, id: BlockId) -> impl Iterator<Item = (Var, Var)> {
        // Only a jump leads to a block with phis.
        let next = self.blocks[id].shape.exit.successors().next().map(|next| &self.blocks[next]);
        next.into_iter().flat_map(move |next| {
            let edge = next.predecessors.partition_point(|&from| from < id);
            next.phis.iter().map(move |phi| (phi.var, phi.inputs[edge]))
        })
    }

    pub fn is_constant(&self, var: Var) -> bool {
        self.vars[var].recipe.is_some()
    }

    /// The value of a variable that is an integer constant.
    pub fn integer(&self, var: Var) -> Option<u64> {
        let recipe = self.vars[var].recipe?;
        recipe.try_immediate(1).ok().filter(|_| recipe.mnemonic() == Mnemonic::Mov)
    }

    /// How many times each variable is used.
    pub fn use_counts(&self) -> PerVar<u32> {
        let mut counts = self.per_var(0);
        let inputs = self.phis().flat_map(|phi| phi.inputs.iter().copied());
        for var in inputs.chain(self.insts().flat_map(Inst::uses)) {
            counts[var] += 1;
        }
        counts
    }

    /// The block and index of each variable's instruction. A phi has none.
    pub fn definitions(&self) -> PerVar<Option<(BlockId, usize)>> {
        let mut definitions = self.per_var(None);
        for (id, block) in self.blocks.iter_enumerated() {
            for (index, inst) in block.insts.iter().enumerate() {
                inst.definitions().for_each(|var| definitions[var] = Some((id, index)));
            }
        }
        definitions
    }

    pub fn live_flags(&self) -> LiveFlags {
        let blocks = self.blocks.iter().map(|block| {
            let ops = block.insts.iter().filter_map(|inst| match &inst.kind {
                InstKind::Op(op) => Some(op),
                _ => None,
            });
            (FlagUse::of(ops), &block.shape.exit)
        });
        live_flags(&blocks.collect())
    }
}
