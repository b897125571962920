//! Looks at Cranelift's own output for small functions.

use super::*;
use crate::Options;
use crate::link::Unit;
use crate::wasm::cranelift::{Generator, Scratch, translate::translate};
use crate::wasm::plan::Treatment;
use crate::wasm::{source, text};
use iced_x86::{Decoder, DecoderOptions, FlowControl, InstructionInfoFactory, OpAccess, OpKind};

struct Generated {
    bytes: Vec<u8>,
    /// Up to the first jump table, or the last instruction that ends a block.
    code: Vec<Instruction>,
    /// The purpose at each instruction.
    purposes: Vec<Option<Purpose>>,
    frame_size: u32,
}

/// The code of a function with these parameters, results and body. `$g` can be called.
fn generate(function: &str, unit: Unit, optimises: bool) -> Generated {
    let text = format!(
        "(module (import \"\" \"\" (func $g)) (memory 1) (global $v (mut i32) (i32.const 0)) (func {function}))"
    );
    let (binary, options) = (text::to_binary(text.as_bytes()).unwrap(), Options::new("m"));
    let source = source::read(&binary, options.features).unwrap();
    let generator = Generator::new(&source, &options).unwrap();
    let Scratch { mut context, mut builder, mut allocator } = *Scratch::new();
    let treatment = Treatment { optimises, ..Treatment::default() };
    let sites = translate(&generator.environment, unit, treatment, &mut context.func, &mut builder)
        .map(|(sites, _)| sites);
    if optimises {
        generator.backend.optimise(&mut context).unwrap();
    } else {
        generator.backend.prepare(&mut context).unwrap();
    }
    let compiled = generator.backend.compile(&context, &mut allocator).unwrap();

    let bytes = compiled.code_buffer().to_vec();
    let mut code = Vec::new();
    for instruction in Decoder::new(64, &bytes, DecoderOptions::NONE) {
        code.push(instruction);
        if instruction.flow_control() == FlowControl::IndirectBranch {
            break;
        }
    }
    let (sites, ranges) = (sites.unwrap(), compiled.buffer.get_srclocs_sorted());
    let purposes = code.iter().map(|instruction| {
        let range =
            ranges.iter().find(|range| (range.start..range.end).contains(&instruction.ip32()));
        sites.get(&range?.loc.bits()).copied()
    });
    let frame_size = compiled.buffer.frame_layout().unwrap().frame_to_fp_offset;
    Generated { purposes: purposes.collect(), bytes, code, frame_size }
}

fn optimised(function: &str) -> Generated {
    generate(function, Unit::body(1), true)
}

/// It keeps more values of this type across a call than there are registers for.
fn crowded(ty: &str) -> Generated {
    let loads: String =
        (0..12).map(|n| format!("({ty}.load offset={} (local.get 0))", 16 * n)).collect();
    let add = if ty == "v128" { "i32x4.add ".into() } else { format!("{ty}.add ") };
    optimised(&format!("(param i32) (result {ty}) {loads} call $g {}", add.repeat(11)))
}

impl Generated {
    /// The length of the prologue, and the offsets of its saves.
    fn prologue(&self) -> (usize, Vec<u32>) {
        let prologue =
            self.code.iter().take_while(|each| handles_frame(each) || saves_register(each));
        let saves = prologue.clone().filter(|each| saves_register(each));
        (prologue.count(), saves.map(Instruction::memory_displacement32).collect())
    }

    fn accesses(&self) -> impl Iterator<Item = &Instruction> {
        let is_access =
            |each: &&Instruction| x86::has_memory_operand(each) && each.mnemonic() != Mnemonic::Lea;
        self.code.iter().filter(is_access)
    }
}

#[test]
fn prologue() {
    let generated = crowded("i64");
    let (length, saves) = generated.prologue();
    let start = generated.code[..3].iter().map(Instruction::mnemonic);
    assert!(start.eq([Mnemonic::Push, Mnemonic::Mov, Mnemonic::Sub]));
    assert_eq!(length, 3 + saves.len());
    // rbx and r12 to r14, with nothing above them.
    assert_eq!(saves, [32, 24, 16, 8].map(|below| generated.frame_size - below));
}

#[test]
fn epilogue() {
    let generated = crowded("i64");
    let (length, saves) = generated.prologue();
    let is_epilogue =
        |each: &&Instruction| handles_frame(each) || restores_register(each, saves[0]);
    let mut rest = generated.code[length..].iter().skip_while(|each| !is_epilogue(each));
    let restores = rest.clone().take_while(is_epilogue).filter(|each| !handles_frame(each));
    assert!(restores.map(Instruction::memory_displacement32).eq(saves.iter().copied()));
    assert_eq!(rest.find(|each| !is_epilogue(each)).unwrap().mnemonic(), Mnemonic::Ret);
}

#[test]
fn spills() {
    for generated in ["i32", "i64", "f32", "f64", "v128"].map(crowded) {
        let spills: Vec<_> =
            generated.accesses().filter(|each| each.memory_base() == Register::RSP).collect();
        assert!(spills.len() >= 12);
        for spill in spills {
            assert!(x86::is_whole_move(spill) && x86::displacement(spill) % 8 == 0, "{spill}");
        }
    }
}

#[test]
fn stack_arguments() {
    // With the instance, the sixth parameter is the first on the stack.
    let function = "(param i64 i64 i64 i64 i64 i64) (result i64) local.get 5";
    let generated = generate(function, Unit::entry(1), true);
    let reads = generated.accesses().map(|each| (each.memory_base(), x86::displacement(each)));
    assert!(reads.eq([(Register::RBP, FIRST_STACK_ARGUMENT)]));
}

#[test]
fn pinned_register() {
    let (generated, mut factory) = (crowded("i64"), InstructionInfoFactory::new());
    let mut uses = Vec::new();
    for instruction in &generated.code {
        assert_ne!(instruction.memory_base(), Register::R15);
        let used = factory.info(instruction).used_registers().iter();
        uses.extend(used.filter(|used| used.register() == Register::R15).map(|used| used.access()));
    }
    assert_eq!(uses, [OpAccess::Read]);
}

#[test]
fn addresses() {
    let address = |each: &Instruction| {
        assert_eq!(each.memory_index(), Register::None, "{each}");
        x86::displacement(each)
    };
    let generated = optimised(
        "(param i32 i32) (result i32) (i32.store (i32.const 24) (local.get 0))
         (i32.load offset=40 (i32.add (local.get 0) (i32.shl (local.get 1) (i32.const 2))))",
    );
    assert!(generated.accesses().map(address).eq([R15_BIAS + 24, 40]));
    let global = optimised("(result i32) global.get $v");
    assert!(
        global
            .accesses()
            .map(address)
            .map(|each| (R15_BIAS / 2..R15_BIAS).contains(&each))
            .eq([true])
    );
    let local = generate("(param i32) (result i32) local.get 0", Unit::body(1), false);
    assert!(local.accesses().map(address).eq([FRAME_BIAS; 2]));
}

const SWITCH: &str = "(param i32) (result i32) call $g (block (block (block (block (block (block
    (br_table 0 1 2 3 4 5 (local.get 0))) (return (i32.const 10))) (return (i32.const 11)))
    (return (i32.const 12))) (return (i32.const 13))) (return (i32.const 14))) (i32.const 15)";

#[test]
fn jump_table() {
    let Generated { bytes, code, .. } = optimised(SWITCH);
    let [lea, load, add, jump] = code.last_chunk().unwrap();
    let codes = [lea, load, add, jump].map(Instruction::mnemonic);
    assert_eq!(codes, [Mnemonic::Lea, Mnemonic::Movsxd, Mnemonic::Add, Mnemonic::Jmp]);
    assert_eq!((load.memory_base(), load.memory_index_scale()), (lea.op0_register(), 4));
    let table = lea.ip_rel_memory_address() as usize;
    // The default is the last entry.
    for (offset, result) in bytes[table..].as_chunks().0.iter().zip(10..=15) {
        let target = table.wrapping_add_signed(i32::from_le_bytes(*offset) as isize);
        let first = Decoder::new(64, &bytes[target..], DecoderOptions::NONE).decode();
        assert_eq!(first.immediate(1), result);
    }
}

#[test]
fn sites() {
    let Generated { code, purposes, .. } = optimised(SWITCH);
    let call = code.iter().position(|each| each.mnemonic() == Mnemonic::Call).unwrap();
    assert!(matches!(purposes[call], Some(Purpose::Call(_))));
    assert!(matches!(purposes[code.len() - 4], Some(Purpose::JumpTable { entries: 6 })));
}

#[test]
fn prefetch() {
    let mark = wzc_manifest::PREFETCH_MARK;
    let Generated { code, purposes, .. } =
        optimised(&format!("(param i32) local.get 0 i32.const {mark} drop drop"));
    let loads = code.iter().zip(purposes).filter(|(each, _)| x86::has_memory_operand(each));
    let loads: Vec<_> = loads.map(|(each, purpose)| (each.mnemonic(), purpose)).collect();
    assert!(matches!(loads[..], [(Mnemonic::Movzx, Some(Purpose::Prefetch))]), "{loads:?}");
}

#[test]
fn cold_mark() {
    let marks = |hint: &str| {
        let generated = optimised(&format!("(param i32) local.get 0 {hint} if call $g end"));
        generated.code.iter().filter(|each| each.mnemonic() == COLD_MARK).count()
    };
    assert_eq!((marks(""), marks(r#"(@metadata.code.branch_hint "\00")"#)), (0, 1));
}

#[test]
fn flags() {
    let generated = optimised(
        "(param i64 i64 f64 f64) (result i64)
         (i64.add128 (local.get 0) (local.get 1) (local.get 1) (local.get 0)) i64.xor
         (i64.clz (local.get 0)) (f64.ne (local.get 2) (local.get 3)) select
         (i64.rotl (local.get 0) (local.get 1)) (i64.lt_s (local.get 0) (local.get 1)) select",
    );
    let (mut set, mut readers) = (0, 0);
    for instruction in generated.code.iter().take_while(|each| each.mnemonic() != Mnemonic::Ret) {
        assert_eq!(instruction.rflags_read() & !set, 0, "{instruction}");
        readers += u32::from(instruction.rflags_read() != 0);
        if instruction.rflags_modified() != 0 {
            set = instruction.rflags_modified();
        }
    }
    assert!(readers >= 4);
}

#[test]
fn bit_test() {
    let generated = optimised(
        "(param i32) (result i32)
         (i64.ne (i64.and (i64.load (local.get 0)) (i64.const 0x100_0000_0000)) (i64.const 0))",
    );
    let test = generated.code.iter().find(|each| each.mnemonic() == Mnemonic::Bt).unwrap();
    assert_eq!((test.code(), test.op0_kind()), (Code::Bt_rm64_imm8, OpKind::Memory));
}
