//! Machine code over variables instead of registers.
//!
//! `build` undoes Cranelift's register allocation: its moves, spills and reloads vanish, and each
//! value becomes a variable with one definition. `allocate` gives the variables registers again.

mod build;
mod operands;
mod simplify;

pub(super) use build::build;
pub(super) use simplify::Aliases;

use super::graph::{LiveFlags, live_flags};
use super::{BlockId, Exit, Op};
use iced_x86::{Instruction, Mnemonic, Register};
use smallvec::SmallVec;

/// A variable's number.
pub(super) type Var = u32;

/// A register's number: 0 to 15 are the general registers, and 16 to 31 the vector ones.
pub(super) type Reg = u8;

/// The blocks are in reverse postorder, and no edge goes from a block with several successors to
/// one with several predecessors.
pub(super) struct Function {
    pub blocks: Vec<Block>,
    pub vars: Vec<Variable>,
    pub constants: Vec<u8>,
}

pub(super) struct Block {
    pub phis: Vec<Phi>,
    /// The last is of the kind `Exit`.
    pub insts: Vec<Inst>,
    pub predecessors: Vec<BlockId>,
    /// The exit and the estimates, without instructions.
    pub shape: super::Block,
}

/// A variable that takes the value of the input for the predecessor that ran.
pub(super) struct Phi {
    pub var: Var,
    pub inputs: Vec<Var>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Variable {
    pub is_vector: bool,
    /// For a constant, an instruction that makes it in any register and leaves the flags alone.
    pub recipe: Option<Instruction>,
    /// Whether the upper 32 bits of the register are zero.
    pub narrow: bool,
}

#[derive(Clone)]
pub(super) struct Inst {
    pub kind: Kind,
    pub operands: SmallVec<[Operand; 4]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// Its registers are placeholders, which give only the operands' sizes.
    Op(Op),
    /// Defines the function's arguments.
    Arguments,
    /// Defines a variable that has a recipe. The code comes where it is used.
    Constant,
    Copy,
    Exit,
}

/// A use and a definition in the same place must get the same register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Operand {
    pub var: Var,
    pub place: Place,
    pub defines: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// The instruction's operand with this number.
    Operand(u8),
    /// All its register operands, as in `xor eax, eax`.
    Everywhere,
    Base,
    Index,
    Fixed(Reg),
}

impl Operand {
    pub fn using(var: Var, place: Place) -> Self {
        Self { var, place, defines: false }
    }

    pub fn defining(var: Var, place: Place) -> Self {
        Self { var, place, defines: true }
    }
}

impl Inst {
    pub fn plain(instruction: Instruction, operands: impl IntoIterator<Item = Operand>) -> Self {
        Self { kind: Kind::Op(Op::Plain(instruction)), operands: operands.into_iter().collect() }
    }

    pub fn copy(to: Var, from: Var) -> Self {
        let operands =
            [Operand::using(from, Place::Operand(1)), Operand::defining(to, Place::Operand(0))];
        Self { kind: Kind::Copy, operands: operands.into_iter().collect() }
    }

    /// The instruction, unless it is a call or a division.
    pub fn instruction(&self) -> Option<&Instruction> {
        match &self.kind {
            Kind::Op(Op::Plain(instruction)) => Some(instruction),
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
    pub fn used_at(&self, place: Place) -> Option<Var> {
        self.operands
            .iter()
            .find(|operand| !operand.defines && operand.place == place)
            .map(|operand| operand.var)
    }

    /// Whether it does nothing but set its variables and the flags.
    pub fn is_pure(&self) -> bool {
        match self.kind {
            Kind::Op(Op::Plain(instruction)) => {
                instruction.memory_base() != Register::R15
                    && instruction.mnemonic() != Mnemonic::Mfence
            }
            Kind::Constant | Kind::Copy => true,
            Kind::Op(_) | Kind::Arguments | Kind::Exit => false,
        }
    }

    /// Whether the flags matter before it, given whether they do after it.
    pub fn needs_flags(&self, after: bool) -> bool {
        match &self.kind {
            Kind::Op(op) => op.needs_flags(after),
            _ => after,
        }
    }
}

impl Function {
    pub fn new_var(&mut self, variable: Variable) -> Var {
        self.vars.push(variable);
        self.vars.len() as Var - 1
    }

    /// The value of a variable that is an integer constant.
    pub fn integer(&self, var: Var) -> Option<u64> {
        let recipe = self.vars[var as usize].recipe?;
        recipe.try_immediate(1).ok().filter(|_| recipe.mnemonic() == Mnemonic::Mov)
    }

    /// How many times each variable is used.
    pub fn use_counts(&self) -> Vec<u32> {
        let mut counts = vec![0; self.vars.len()];
        for block in &self.blocks {
            let inputs = block.phis.iter().flat_map(|phi| phi.inputs.iter().copied());
            inputs
                .chain(block.insts.iter().flat_map(Inst::uses))
                .for_each(|var| counts[var as usize] += 1);
        }
        counts
    }

    /// The block and position of each variable's instruction. A phi has none.
    pub fn definitions(&self) -> Vec<Option<(BlockId, usize)>> {
        let mut places = vec![None; self.vars.len()];
        for (id, block) in self.blocks.iter().enumerate() {
            for (position, inst) in block.insts.iter().enumerate() {
                inst.definitions().for_each(|var| places[var as usize] = Some((id, position)));
            }
        }
        places
    }

    pub fn live_flags(&self) -> LiveFlags {
        let exits: Vec<&Exit> = self.blocks.iter().map(|block| &block.shape.exit).collect();
        live_flags(&exits, |id, after| {
            self.blocks[id].insts.iter().rev().fold(after, |after, inst| inst.needs_flags(after))
        })
    }
}
