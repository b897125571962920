//! Shows the instruction model to the fuzzer that compares it with the CPU.

use super::domain::Since;
use super::domain::lanes::Lanes;
use super::domain::number::Number;
use super::domain::path::BitsId;
use super::domain::state::RSP;
use super::domain::value::{AbstractValue, Base};
use super::graph::{DecodedBody, Graph};
use super::interpreter::initial_state;
use super::machine::AbstractMachine;
use super::model::allow_list::model_of;
use super::model::instruction::{Instruction, X86Op, X86Operand};
use super::program::Program;
use super::rules::instruction::decode;
use super::seen::Seen;
use crate::Rule;
use iced_x86::{Decoder, DecoderOptions};
use std::array::from_fn;
use wzc_abi::code::{CpuFeatures, Function};
use wzc_abi::module::Module;
use wzc_abi::types::FuncType;

/// The register that points to the end of [`Knowledge::memory`], at a multiple of 32.
pub const MEMORY_END: u8 = 14;

/// How many 8-byte words of memory there are.
pub const WORDS: usize = 8;

/// Where the memory ends in the frame that stands for it.
const END_IN_FRAME: i32 = -8;

/// What the model says of 64 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct Word {
    /// One bit for each byte that does not depend on an undefined one.
    pub defined: u8,
    /// An upper bound.
    pub max: u64,
    /// An upper bound on the low half.
    pub max_low: u32,
    /// How many low bits are zero.
    pub zeros: u8,
    /// Whether it equals `max`.
    pub is_exact: bool,
}

/// What the model says of a machine. The masks have one bit for each byte.
#[derive(Clone, Debug, Default)]
pub struct Knowledge {
    /// The general registers. What is given for rsp, r15 and [`MEMORY_END`] is ignored.
    pub registers: [Word; 16],
    /// The defined bytes of each xmm register, and those known to be zero.
    pub vectors: [(u16, u16); 16],
    /// One bit for each ymm register whose upper half is defined.
    pub uppers: u16,
    /// The defined status flags, as [`iced_x86::RflagsBits`].
    pub flags: u8,
    /// By ascending address.
    pub memory: [Word; WORDS],
}

/// What the model says that some instructions do.
#[derive(Clone, Debug)]
pub struct Effect {
    /// What is known afterwards.
    pub after: Knowledge,
    /// For each general register, the one whose old value it holds, and the same for its low half.
    pub copies: [[Option<usize>; 2]; 16],
    /// For each xmm register, the one whose old value it holds.
    pub vector_copies: [Option<usize>; 16],
    /// The flags that may have changed.
    pub modified_flags: u8,
    /// One bit for each byte of the memory that may have changed.
    pub written: u64,
}

/// An allowed instruction that computes, and does not move rsp or control.
#[derive(Clone, Debug)]
pub struct Form {
    /// The decoder's name for the encoding.
    pub encoding: iced_x86::Code,
    /// Its size in bytes.
    pub length: usize,
    /// The size of its memory operand, if it has one.
    pub memory_size: Option<u8>,
    /// Whether the model expects a fault if that is not aligned.
    pub needs_alignment: bool,
}

fn function_of(code: &[u8]) -> Function {
    let end = code.len() as u32;
    Function {
        name: String::new(),
        is_entry: false,
        type_index: 0,
        code: 0..end,
        constants: end..end + 8 * WORDS as u32,
        stack_needed: 1 << 10,
    }
}

fn module_for(cpu: CpuFeatures) -> Module {
    Module { cpu, types: vec![FuncType::default()], ..Module::default() }
}

fn only_computes(instruction: &Instruction) -> bool {
    let is_pointer = |it| matches!(it, X86Operand::Register { number: RSP | MEMORY_END | 15, .. });
    matches!(instruction.op, X86Op::Integer(_) | X86Op::Vector(_) | X86Op::Nop)
        && !instruction.operands.into_iter().any(is_pointer)
}

/// The instruction at the start of `bytes`.
pub fn form(bytes: &[u8], cpu: CpuFeatures) -> Option<Form> {
    let decoded = Decoder::new(64, bytes, DecoderOptions::NONE).decode();
    model_of(decoded.mnemonic())?;
    let (code, module) = (bytes.get(..decoded.len())?, module_for(cpu));
    let instruction =
        *decode(code, &function_of(code).code, module.cpu, &mut Seen::new(code)).first()?;
    only_computes(&instruction).then(|| Form {
        encoding: decoded.code(),
        length: code.len(),
        memory_size: instruction
            .operands
            .contains(&X86Operand::Memory)
            .then_some(instruction.memory.size),
        needs_alignment: instruction.memory.needs_alignment,
    })
}

impl From<Word> for AbstractValue {
    fn from(word: Word) -> Self {
        let inexact = Number::partly(word.defined, Since::ENTRY);
        let bounded = inexact.at_most(word.max).low_at_most(word.max_low.into());
        if word.is_exact {
            Number::exact(word.max)
        } else {
            Number { zeros: word.zeros, ..bounded }
        }
        .into()
    }
}

impl From<AbstractValue> for Word {
    fn from(value: AbstractValue) -> Self {
        let number @ Number { defined, max, max_low, zeros, .. } = value.number();
        Self { defined, max, max_low, zeros, is_exact: number.constant().is_some() }
    }
}

fn word_offset(word: usize) -> i32 {
    END_IN_FRAME - 8 * (WORDS - word) as i32
}

/// The bytes that the instruction may write: those of its operand, if it may not use a constant.
fn written_by(mut machine: AbstractMachine<'_>, at: usize) -> u64 {
    let end = AbstractValue::pointer(Base::Text, machine.function.constants.end as i32);
    machine.path.state.registers[usize::from(MEMORY_END)] = end;
    machine.move_to(at);
    machine.step();
    let memory = machine.instruction.memory;
    let first = (8 * WORDS as i32).wrapping_add(memory.displacement) as u32;
    let bytes = (1u64 << memory.size) - 1;
    if machine.findings.has(Rule::Heap) { bytes.checked_shl(first).unwrap_or(0) } else { 0 }
}

/// Runs the model over instructions that each have a [`form`], unless they break a rule.
pub fn effect(code: &[u8], cpu: CpuFeatures, before: &Knowledge) -> Option<Effect> {
    let (module, function) = (module_for(cpu), function_of(code));
    let text = [code, &[0; 8 * WORDS]].concat();
    let program = Program::new(&module, &text)?;
    let mut instructions =
        decode(program.text, &function.code, module.cpu, &mut Seen::new(program.text));
    // The memory is aligned better than the frame that stands for it, and takes any kind of store.
    for Instruction { memory, .. } in &mut instructions {
        (memory.needs_alignment, memory.is_non_temporal) = (false, false);
    }
    let body = DecodedBody::new(&program, &function, instructions);
    let graph = Graph::new(&text, &function, &body, &mut 0);
    let start = || {
        AbstractMachine::new(
            &program,
            &function,
            &body,
            &graph,
            initial_state(&program, &function, &body),
        )
    };

    let mut machine = start();
    let path = &mut machine.path;
    for register in (0..usize::from(MEMORY_END)).filter(|register| *register != usize::from(RSP)) {
        path.state.registers[register] = before.registers[register].into();
    }
    path.state.registers[usize::from(MEMORY_END)] =
        AbstractValue::pointer(Base::Stack, END_IN_FRAME);
    path.state.vectors =
        before.vectors.map(|(defined, zero)| Lanes::new(defined, zero, Since::ENTRY));
    path.state.uppers = before.uppers;
    path.state.flags = before.flags;
    for (index, word) in before.memory.into_iter().enumerate() {
        path.state.frame.store(word_offset(index), 8, word.into());
    }
    let vector_ids: [[BitsId; 2]; 16] = from_fn(|_| from_fn(|_| path.fresh_id()));
    path.vector_ids = vector_ids;
    let names = path.names;

    let (mut written, mut modified_flags) = (0, 0);
    for at in 0..body.instructions.len() {
        machine.move_to(at);
        machine.step();
        written |= written_by(start(), at);
        modified_flags |= machine.instruction.flags.modified;
    }
    // A division has no trap site here.
    if Rule::ALL.iter().any(|rule| *rule != Rule::Unwind && machine.findings.has(*rule)) {
        return None;
    }
    let path = &machine.path;
    Some(Effect {
        after: Knowledge {
            registers: path.state.registers.map(Word::from),
            vectors: path.state.vectors.map(|lanes| (lanes.defined, lanes.zero)),
            uppers: path.state.uppers,
            flags: path.state.flags,
            memory: from_fn(|index| path.state.frame.load(word_offset(index), 8).into()),
        },
        copies: path.names.map(|name| {
            let whole = names.iter().position(|old| old.whole == name.whole);
            [whole, names.iter().position(|old| old.low == name.low)]
        }),
        vector_copies: path.vector_ids.map(|ids| vector_ids.iter().position(|old| *old == ids)),
        modified_flags,
        written,
    })
}
