//! Blocks, loops, conditionals and branches.

use super::exceptions::Try;
use super::locals::Local;
use super::threading::Dispatch;
use super::{Translator, WINDOW, ir_type, trap_code};
use crate::error::Result;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, BlockArg, InstBuilder, Value};
use wasmparser::{BlockType, Operator};
use wzc_abi::trap::Trap;
use wzc_abi::types::{FuncType, ValType};

/// An open block of any kind.
pub(super) struct ControlFrame {
    pub kind: ControlKind,
    ty: FuncType,
    /// The height of the operand stack below its parameters.
    pub height: usize,
    /// What follows its `end`, once a branch needs that.
    exit: Option<Block>,
    /// Whether that is a target of a [`Dispatch`].
    pub is_case: bool,
    /// The frame of the `try` that catches what is thrown here.
    pub catcher: Option<usize>,
    /// How many loops enclose its contents.
    pub loop_depth: u32,
}

pub(super) enum ControlKind {
    Block,
    Loop {
        header: Block,
        dispatch: Option<Dispatch>,
    },
    /// An `if` before its `else`.
    Then {
        otherwise: Block,
        arguments: IfOperands,
    },
    Try(Try),
}

/// The operands that an `if` was entered with, which its `else` needs too.
pub(super) enum IfOperands {
    Values(Vec<Value>),
    /// Without the optimiser, so that they are not live through all of the first arm.
    InFrame(Vec<Local>),
}

impl Translator<'_, '_> {
    /// Whether an operator in unreachable code can be passed over.
    pub(super) fn skip(&mut self, operator: &Operator<'_>) -> bool {
        use Operator as O;
        match operator {
            O::Block { .. }
            | O::Loop { .. }
            | O::If { .. }
            | O::Try { .. }
            | O::TryTable { .. } => {
                self.skipped_blocks += 1;
            }
            O::End | O::Delegate { .. } | O::Else | O::Catch { .. } | O::CatchAll
                if self.skipped_blocks == 0 =>
            {
                return false;
            }
            O::End | O::Delegate { .. } => self.skipped_blocks -= 1,
            _ => {}
        }
        true
    }

    pub(super) fn control(&mut self, operator: &Operator<'_>) -> Result<bool> {
        match *operator {
            Operator::Nop => {}
            Operator::Unreachable => {
                // Without the cold mark, Cranelift would give the trap the place of a branch to it.
                self.builder.ins().debugtrap();
                self.trap(Trap::Unreachable);
            }
            Operator::Block { blockty } => self.open(ControlKind::Block, blockty)?,
            Operator::Loop { blockty } => self.open_loop(blockty)?,
            Operator::If { blockty } => self.open_if(blockty)?,
            Operator::Else => self.start_else(),
            Operator::End => self.close(),
            Operator::Br { relative_depth } => self.branch(self.frame_at(relative_depth)),
            Operator::Return => self.branch(self.body.first_frame),
            Operator::BrIf { relative_depth } => {
                let condition = self.pop();
                self.branch_if(condition, relative_depth);
            }
            Operator::BrTable { ref targets } => self.switch(targets)?,
            Operator::BrOnNull { relative_depth } => {
                let reference = self.pop();
                let is_null = self.builder.ins().icmp_imm_u(IntCC::Equal, reference, 0);
                self.branch_if(is_null, relative_depth);
                self.push(reference);
            }
            Operator::BrOnNonNull { relative_depth } => {
                let reference = self.peek();
                self.branch_if(reference, relative_depth);
                self.pop();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    pub(super) fn trap(&mut self, trap: Trap) {
        self.builder.ins().trap(trap_code(trap));
        self.reachable = false;
    }

    pub(super) fn open_function(&mut self, results: &[ValType]) {
        self.open_typed(
            ControlKind::Block,
            FuncType { params: Vec::new(), results: results.to_vec() },
        );
    }

    pub(super) fn open(&mut self, kind: ControlKind, ty: BlockType) -> Result<()> {
        self.open_typed(kind, self.block_type(ty)?);
        Ok(())
    }

    fn open_typed(&mut self, kind: ControlKind, ty: FuncType) {
        self.keep_operands();
        self.park_all_but(ty.params.len());
        let parent = self.frames.last();
        self.frames.push(ControlFrame {
            height: self.stack.len() - ty.params.len(),
            exit: None,
            is_case: false,
            catcher: match kind {
                ControlKind::Try(_) => Some(self.frames.len()),
                _ => parent.and_then(|parent| parent.catcher),
            },
            loop_depth: parent.map_or(0, |parent| parent.loop_depth)
                + u32::from(matches!(kind, ControlKind::Loop { .. })),
            kind,
            ty,
        });
    }

    fn block_type(&self, ty: BlockType) -> Result<FuncType> {
        Ok(match ty {
            BlockType::Empty => FuncType::default(),
            BlockType::Type(ty) => {
                FuncType { params: Vec::new(), results: vec![self.source.val_type(ty)?] }
            }
            BlockType::FuncType(index) => {
                self.source.module.types[self.source.type_indices[index as usize] as usize].clone()
            }
        })
    }

    fn open_loop(&mut self, ty: BlockType) -> Result<()> {
        let ty = self.block_type(ty)?;
        let params = ty.params.clone();
        let header = self.block_with(&params);
        self.open_typed(ControlKind::Loop { header, dispatch: None }, ty);
        let arguments = self.pass_operands(params.len());
        self.truncate(self.stack.len() - params.len());
        self.builder.ins().jump(header, &arguments);
        self.builder.switch_to_block(header);
        self.push_block_parameters(header, &params);
        Ok(())
    }

    fn open_if(&mut self, ty: BlockType) -> Result<()> {
        let condition = self.pop();
        let ty = self.block_type(ty)?;
        let positions = self.stack.len() - ty.params.len()..self.stack.len();
        let arguments = match self.frame_locals {
            None => IfOperands::Values(self.stack[positions].to_vec()),
            Some(_) => {
                let save = |(position, &ty)| {
                    let (local, value) = (self.new_local(ty), self.plain_operand(position));
                    self.assign(local, value);
                    local
                };
                IfOperands::InFrame(positions.zip(&ty.params).map(save).collect())
            }
        };
        let (then, otherwise) = (self.builder.create_block(), self.builder.create_block());
        self.open_typed(ControlKind::Then { otherwise, arguments }, ty);
        self.hinted_branch(condition, (then, &[]), otherwise);
        self.builder.seal_block(otherwise);
        self.continue_in(then);
        Ok(())
    }

    fn start_else(&mut self) {
        let index = self.frames.len() - 1;
        if let ControlKind::Then { otherwise, arguments } =
            std::mem::replace(&mut self.frames[index].kind, ControlKind::Block)
        {
            self.leave_arm();
            self.builder.switch_to_block(otherwise);
            self.reachable = true;
            match arguments {
                IfOperands::Values(values) => self.stack.extend(values),
                IfOperands::InFrame(locals) => {
                    for local in locals {
                        let value = self.get_local(local);
                        self.push_typed(value, local.ty);
                        self.park_all_but(WINDOW);
                    }
                }
            }
        }
    }

    /// Ends one arm of the innermost frame, which has more to come.
    pub(super) fn leave_arm(&mut self) {
        let index = self.frames.len() - 1;
        if self.reachable {
            self.branch(index);
        }
        self.truncate(self.frames[index].height);
    }

    pub(super) fn close(&mut self) {
        let index = self.frames.len() - 1;
        match self.frames[index].kind {
            ControlKind::Block => {}
            ControlKind::Loop { header, ref dispatch } => {
                let cases = dispatch.iter().flat_map(|dispatch| &dispatch.targets);
                cases.chain([&header]).for_each(|&block| self.builder.seal_block(block));
            }
            ControlKind::Then { .. } => self.start_else(),
            ControlKind::Try(_) => self.close_try(index.checked_sub(1)),
        }
        if self.frames[index].exit.is_some() || !self.reachable {
            self.leave_arm();
        }
        if let Some(ControlFrame { exit: Some(exit), ty, is_case, .. }) = self.frames.pop() {
            if !is_case {
                self.builder.seal_block(exit);
            }
            self.builder.switch_to_block(exit);
            self.reachable = true;
            self.push_block_parameters(exit, &ty.results);
        }
    }

    /// Goes on in a block that has all its predecessors.
    pub(super) fn continue_in(&mut self, block: Block) {
        self.builder.seal_block(block);
        self.builder.switch_to_block(block);
        self.reachable = true;
    }

    /// The top operands as a branch's arguments. Without the optimiser they pass through scratch slots
    /// instead, for the reason that locals stay in the frame.
    fn pass_operands(&mut self, count: usize) -> Vec<BlockArg> {
        if self.frame_locals.is_none() {
            return self.peek_many(count).into_iter().map(BlockArg::Value).collect();
        }
        for (position, slot) in (self.stack.len() - count..self.stack.len()).zip(0..) {
            let value = self.plain_operand(position);
            self.store_scratch(slot, value);
        }
        Vec::new()
    }

    fn block_with(&mut self, params: &[ValType]) -> Block {
        let block = self.builder.create_block();
        for &ty in params.iter().filter(|_| self.frame_locals.is_none()) {
            self.builder.append_block_param(block, ir_type(ty));
        }
        block
    }

    fn push_block_parameters(&mut self, block: Block, types: &[ValType]) {
        for (index, &ty) in types.iter().enumerate() {
            let value = match self.builder.block_params(block).get(index) {
                Some(&value) => value,
                None => self.load_scratch(index as u32, ty),
            };
            self.push_typed(value, ty);
            self.park_all_but(WINDOW);
        }
    }

    pub(super) fn frame_at(&self, relative_depth: u32) -> usize {
        self.frames.len() - 1 - relative_depth as usize
    }

    /// Where a branch to a frame goes, and how many operands it takes along.
    pub(super) fn label(&mut self, index: usize) -> (Block, usize) {
        let frame = &self.frames[index];
        if let ControlKind::Loop { header, .. } = frame.kind {
            return (header, frame.ty.params.len());
        }
        let results = frame.ty.results.clone();
        let exit = frame.exit.unwrap_or_else(|| self.block_with(&results));
        self.frames[index].exit = Some(exit);
        (exit, results.len())
    }

    pub(super) fn branch(&mut self, frame: usize) {
        let (target, count) = self.label(frame);
        let arguments = self.pass_operands(count);
        self.builder.ins().jump(target, &arguments);
        self.reachable = false;
    }

    fn branch_if(&mut self, condition: Value, relative_depth: u32) {
        let (target, count) = self.label(self.frame_at(relative_depth));
        let arguments = self.pass_operands(count);
        let next = self.builder.create_block();
        self.hinted_branch(condition, (target, &arguments), next);
        self.continue_in(next);
    }

    /// A branch whose unlikely side, if the module names one, passes through a `debugtrap`.
    /// `lift` removes that, and takes it for the mark of a cold block.
    fn hinted_branch(&mut self, condition: Value, taken: (Block, &[BlockArg]), other: Block) {
        let mut sides = [(other, &[][..]), taken];
        let hint = self.source.branch_hints.get(&(self.body.function, self.body.offset));
        let detour = hint.map(|&likely_taken| {
            let detour = self.builder.create_block();
            (detour, std::mem::replace(&mut sides[usize::from(!likely_taken)], (detour, &[])))
        });
        self.builder.ins().brif(condition, sides[1].0, sides[1].1, sides[0].0, sides[0].1);
        if let Some((detour, (target, arguments))) = detour {
            self.builder.set_cold_block(detour);
            self.continue_in(detour);
            self.builder.ins().debugtrap();
            self.builder.ins().jump(target, arguments);
        }
    }
}
