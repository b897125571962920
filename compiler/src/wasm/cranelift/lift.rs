//! Decodes Cranelift's output into a [`MachineFunction`].

use super::assumptions::{
    COLD_MARK, FIRST_STACK_ARGUMENT, FRAME_BIAS, Purpose, R15_BIAS, Sites, handles_frame,
    restores_register, saves_register,
};
use super::lineage::Lineage;
use crate::error::{Error, Result};
use crate::machine::x86::{self, instruction};
use crate::machine::{
    ARGUMENT_BIAS, Block, BlockId, Call, Callee, Exit, MachineFunction, Op, PassedIn, PerBlock,
};
use cranelift_codegen::ir::TrapCode;
use cranelift_codegen::{CompiledCode, Final, FinalizedMachExceptionHandler, MachSrcLoc};
use iced_x86::{
    Code, Decoder, DecoderOptions, Instruction, MemoryOperand, Mnemonic, OpKind, Register,
};
use std::collections::HashMap;
use std::ops::Range;
use wzc_abi::trap::Trap;

pub(super) fn lift(
    code: &CompiledCode,
    sites: &Sites,
    lineage: &Lineage,
    passed_in: PassedIn,
) -> Result<MachineFunction> {
    let frame_size = code.buffer.frame_layout().map_or(0, |layout| layout.frame_to_fp_offset);
    let pads = code.buffer.call_sites().filter_map(|site| match site.exception_handlers {
        [FinalizedMachExceptionHandler::Default(pad)] => {
            Some((site.ret_addr as usize, *pad as usize))
        }
        _ => None,
    });
    let mut lifter = Lifter {
        code,
        sites,
        pads: pads.collect(),
        spill_size: frame_size,
        constants: Vec::new(),
        constant_offsets: HashMap::new(),
    };
    let blocks = split(lifter.discover()?, lineage);
    let mut function = MachineFunction {
        blocks,
        passed_in,
        spill_size: lifter.spill_size,
        constants: lifter.constants,
        is_native: false,
    };
    super::legalise::run(&mut function);
    Ok(function)
}

/// What one instruction became. Until [`split`], a block is named by its address.
struct Decoded {
    address: usize,
    /// Its source location, or 0.
    location: u32,
    op: Option<Op>,
    /// A call that catches nothing. It comes after `op`.
    plain_call: Option<Call>,
    exit: Option<Exit<usize>>,
    marks_cold: bool,
}

/// A function's instructions, in the order in which they were found.
struct Discovery {
    steps: Vec<Decoded>,
    /// The stretches of `steps` that follow one another in the code, by ascending address.
    runs: Vec<Range<usize>>,
    /// The addresses that are jumped to, ascending.
    leaders: Vec<usize>,
}

struct Lifter<'a> {
    code: &'a CompiledCode,
    sites: &'a Sites,
    /// The landing pad for each return address that has one.
    pads: HashMap<usize, usize>,
    /// The size of Cranelift's frame, less the saves of callee-saved registers at its top.
    spill_size: u32,
    constants: Vec<u8>,
    constant_offsets: HashMap<&'a [u8], u32>,
}

impl Lifter<'_> {
    /// Follows every path, since jump tables and constants lie among the instructions.
    fn discover(&mut self) -> Result<Discovery> {
        let bytes = self.code.code_buffer();
        let mut decoder = Decoder::new(64, bytes, DecoderOptions::NONE);
        let start = self.skip_prologue(&mut decoder);
        let mut visited = vec![false; bytes.len()];
        let mut steps = Vec::with_capacity(bytes.len() / 3);
        let (mut runs, mut leaders, mut pending) = (Vec::new(), Vec::new(), vec![start]);
        while let Some(leader) = pending.pop() {
            leaders.push(leader);
            let first = steps.len();
            let mut locations = self.code.buffer.get_srclocs_sorted();
            locations = &locations[locations.partition_point(|it| it.end as usize <= leader)..];
            decoder.set_position(leader).map_err(Error::internal)?;
            decoder.set_ip(leader as u64);
            while visited
                .get_mut(decoder.position())
                .is_some_and(|seen| !std::mem::replace(seen, true))
            {
                let location = next_location(&mut locations, decoder.position() as u32);
                let step = self.step(&mut decoder, location)?;
                let ends =
                    step.exit.as_ref().map(|exit| pending.extend(exit.successors())).is_some();
                steps.push(step);
                if ends {
                    break;
                }
            }
            runs.extend(Some(first..steps.len()).filter(|run| !run.is_empty()));
        }
        runs.sort_unstable_by_key(|run| steps[run.start].address);
        leaders.sort_unstable();
        leaders.dedup();
        Ok(Discovery { steps, runs, leaders })
    }

    /// Returns where the body starts.
    fn skip_prologue(&mut self, decoder: &mut Decoder<'_>) -> usize {
        loop {
            let instruction = decoder.decode();
            if saves_register(&instruction) {
                self.spill_size = self.spill_size.min(instruction.memory_displacement32());
            } else if !handles_frame(&instruction) {
                return instruction.ip() as usize;
            }
        }
    }

    fn step(&mut self, decoder: &mut Decoder<'_>, location: u32) -> Result<Decoded> {
        let instruction = decoder.decode();
        let address = instruction.ip() as usize;
        let (next, target) =
            (instruction.next_ip() as usize, instruction.near_branch_target() as usize);
        let mut op = None;
        let mut plain_call = None;
        let mut exit = None;
        let purpose = || self.sites.get(&location).copied();
        match instruction.mnemonic() {
            Mnemonic::Ret => exit = Some(Exit::Return),
            Mnemonic::Ud2 => exit = Some(Exit::Trap(self.trap(address)?)),
            Mnemonic::Div | Mnemonic::Idiv => {
                op = Some(Op::Divide(
                    self.rebase(instruction)?,
                    self.trap(address).unwrap_or(Trap::DivideByZero),
                ));
            }
            Mnemonic::Call if let Some(Purpose::Call(call)) = purpose() => {
                op = self.table_index(call, instruction)?;
                exit = Some(match self.pads.get(&next) {
                    Some(&pad) => Exit::Invoke { call, next, pad },
                    None => {
                        plain_call = Some(call);
                        Exit::Jump(next)
                    }
                });
            }
            Mnemonic::Jmp
                if let Some(Purpose::Call(call)) = purpose()
                    && self.leaves(&instruction) =>
            {
                op = self.table_index(call, instruction)?;
                exit = Some(Exit::TailCall(call));
            }
            Mnemonic::Lea
                if instruction.is_ip_rel_memory_operand()
                    && let Some(Purpose::JumpTable { entries }) = purpose() =>
            {
                exit = Some(self.jump_table(&instruction, &decoder.decode(), entries)?);
            }
            Mnemonic::Movzx
                if x86::has_memory_operand(&instruction)
                    && let Some(Purpose::Prefetch) = purpose() =>
            {
                let mut prefetch = self.rebase(instruction)?;
                prefetch.set_code(Code::Prefetcht0_m8);
                prefetch.set_op0_kind(OpKind::Memory);
                op = Some(Op::Plain(prefetch));
            }
            _ if instruction.is_jmp_short_or_near() => exit = Some(Exit::Jump(target)),
            _ if instruction.is_jcc_short_or_near() => {
                exit = Some(Exit::Branch {
                    condition: instruction.condition_code(),
                    taken: target,
                    other: next,
                });
            }
            Mnemonic::INVALID | Mnemonic::Call | Mnemonic::Jmp => {
                return Err(unexpected(&instruction));
            }
            Mnemonic::Nop | COLD_MARK => {}
            // A dummy base: see `FRAME_BIAS`.
            Mnemonic::Lea if instruction.memory_base() == Register::RSP => {}
            _ if handles_frame(&instruction)
                || restores_register(&instruction, self.spill_size) => {}
            _ => op = Some(Op::Plain(self.rebase(instruction)?)),
        }
        Ok(Decoded {
            address,
            location,
            op,
            plain_call,
            exit,
            marks_cold: instruction.mnemonic() == COLD_MARK,
        })
    }

    fn jump_table(
        &self,
        lea: &Instruction,
        load: &Instruction,
        entries: u32,
    ) -> Result<Exit<usize>> {
        let start = lea.memory_displacement64() as usize;
        let offsets = self.bytes(start, 4 * entries as usize)?.as_chunks().0.iter();
        Ok(Exit::Table {
            index: load.memory_index(),
            temporaries: [lea.op0_register(), load.op0_register()],
            targets: offsets
                .map(|offset| start.wrapping_add_signed(i32::from_le_bytes(*offset) as isize))
                .collect(),
        })
    }

    /// Whether a `jmp` is a tail call, rather than the way on after a call that catches.
    fn leaves(&self, jump: &Instruction) -> bool {
        let relocations = self.code.buffer.relocs();
        !jump.is_jmp_short_or_near()
            || relocations
                .binary_search_by_key(&(jump.ip32() + 1), |relocation| relocation.offset)
                .is_ok()
    }

    fn trap(&self, address: usize) -> Result<Trap> {
        let traps = self.code.buffer.traps();
        let found = traps.binary_search_by_key(&address, |trap| trap.offset as usize).ok();
        let trap = found.and_then(|index| match traps[index].code {
            TrapCode::INTEGER_OVERFLOW => Some(Trap::IntegerOverflow),
            TrapCode::INTEGER_DIVISION_BY_ZERO => Some(Trap::DivideByZero),
            TrapCode::BAD_CONVERSION_TO_INTEGER => Some(Trap::InvalidConversion),
            own => Trap::from_code(own.as_raw().get().into()),
        });
        trap.ok_or_else(|| Error::internal("a trap without a code"))
    }

    /// An indirect call's operand is the table index, which goes to rax.
    fn table_index(&mut self, call: Call, instruction: Instruction) -> Result<Option<Op>> {
        let Callee::Table { .. } = call.callee else { return Ok(None) };
        Ok(Some(Op::Plain(if instruction.op0_kind() == OpKind::Register {
            instruction!(Code::Mov_r64_rm64, Register::RAX, instruction.op0_register())
        } else {
            let from = self.rebase(instruction)?;
            let (base, index, displacement) =
                (from.memory_base(), from.memory_index(), x86::displacement(&from));
            let from = MemoryOperand::with_base_index_scale_displ_size(
                base,
                index,
                1,
                displacement.into(),
                1,
            );
            instruction!(Code::Mov_r64_rm64, Register::RAX, from)
        })))
    }

    /// Gives a memory operand the base that [`MachineFunction`] describes.
    fn rebase(&mut self, mut instruction: Instruction) -> Result<Instruction> {
        if !x86::has_memory_operand(&instruction) {
            instruction.set_code(x86::general_form(instruction.code()));
            return Ok(instruction);
        }
        let displacement = x86::displacement(&instruction);
        let is_lea = instruction.mnemonic() == Mnemonic::Lea;
        let (base, displacement) = match instruction.memory_base() {
            Register::RSP | Register::RBP | Register::RIP if is_lea => {
                return Err(unexpected(&instruction));
            }
            _ if is_lea => return Ok(instruction),
            _ if instruction.memory_index() != Register::None => {
                return Err(unexpected(&instruction));
            }
            _ if displacement >= FRAME_BIAS => (Register::RSP, displacement - FRAME_BIAS),
            _ if displacement >= R15_BIAS / 2 => (Register::R15, displacement - R15_BIAS),
            Register::RSP => (Register::RSP, displacement),
            Register::RBP => (Register::RSP, ARGUMENT_BIAS + displacement - FIRST_STACK_ARGUMENT),
            Register::RIP => (
                Register::RIP,
                self.constant(displacement as usize, instruction.memory_size().size())?,
            ),
            index => {
                instruction.set_memory_index(index);
                (Register::R15, displacement)
            }
        };
        instruction.set_memory_base(base);
        x86::set_displacement(&mut instruction, displacement);
        Ok(instruction)
    }
}

impl<'a> Lifter<'a> {
    fn bytes(&self, address: usize, size: usize) -> Result<&'a [u8]> {
        let bytes = self.code.code_buffer().get(address..address + size);
        bytes.ok_or_else(|| Error::internal("a constant outside its function"))
    }

    /// Moves a constant to the pool, and returns its offset there.
    fn constant(&mut self, address: usize, size: usize) -> Result<i32> {
        let bytes = self.bytes(address, size)?;
        let offset = self.constant_offsets.entry(bytes).or_insert_with(|| {
            self.constants.resize(self.constants.len().next_multiple_of(size), 0);
            self.constants.extend_from_slice(bytes);
            (self.constants.len() - size) as u32
        });
        Ok(offset.cast_signed())
    }
}

fn unexpected(instruction: &Instruction) -> Error {
    Error::internal(format_args!("Cranelift emitted an unexpected {:?}", instruction.code()))
}

/// The source location of the instruction at `address`, or 0. Drops those that end before it.
fn next_location(locations: &mut &[MachSrcLoc<Final>], address: u32) -> u32 {
    while locations.first().is_some_and(|first| first.end <= address) {
        locations.split_off_first();
    }
    let own = locations.first().filter(|it| it.start <= address && !it.loc.is_default());
    own.map_or(0, |own| own.loc.bits())
}

/// Groups the steps into blocks: one for each leader, after a first that nothing jumps to.
fn split(Discovery { mut steps, runs, leaders }: Discovery, lineage: &Lineage) -> PerBlock<Block> {
    let block_at = |address| BlockId::new(1 + leaders.partition_point(|&each| each < address));
    let mut blocks = PerBlock::with_capacity(leaders.len() + 1);
    let mut current = blocks.push(Block::empty(Exit::Jump(block_at(leaders[0]))));
    for run in runs {
        for at in run.clone() {
            if leaders.get(current.index()) == Some(&steps[at].address) {
                let following = leaders.get(current.index() + 1);
                let falls = following.map_or(Exit::Return, |_| Exit::Jump(blocks.next_idx() + 1));
                let is_own = |step: &Decoded| following.is_none_or(|&next| step.address < next);
                let ops = Vec::with_capacity(steps[at..run.end].partition_point(is_own));
                current = blocks.push(Block { ops, ..Block::empty(falls) });
            }
            let (block, step) = (&mut blocks[current], &mut steps[at]);
            let location = step.location;
            if let Some(op) = step.op {
                block.ops.push(op.at(match op.instruction().map(Instruction::memory_base) {
                    Some(Register::R15) => lineage.place_of_access(location),
                    _ => lineage.place(location),
                }));
            }
            if let Some(call) = step.plain_call {
                block.ops.push(Op::Call(call).at(lineage.place(location)));
            }
            block.cold |= step.marks_cold;
            block.origin = block.origin.max(location);
            if let Some(exit) = step.exit.take() {
                block.exit = exit.map(block_at);
                block.exit_place = lineage.place(location);
            }
        }
    }
    for id in blocks.indices().rev() {
        match blocks[id].exit {
            Exit::Jump(next) if blocks[id].origin == 0 => blocks[id].origin = blocks[next].origin,
            Exit::Invoke { next, pad, .. } if pad != next => blocks[pad].cold = true,
            _ => {}
        }
    }
    blocks
}
