//! A decoded instruction, reduced to what the analysis needs.

use iced_x86::ConditionCode;

#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// From the start of the text.
    pub offset: u32,
    pub length: u8,
    pub op: X86Op,
    /// In Intel's order, without the immediate of a vector instruction.
    pub operands: [X86Operand; 4],
    pub operand_count: u8,
    pub memory: MemoryOperand,
    /// Sign-extended as the instruction extends it. For a direct jump or call, the target.
    pub immediate: i64,
    pub has_immediate: bool,
    pub condition: ConditionCode,
    pub flags: FlagEffects,
    /// On some CPU it can take a hundred cycles, with all that it reads in the cache.
    pub is_slow: bool,
    /// It has an operand of 256 bits.
    pub is_wide: bool,
    /// It has a VEX prefix, in a module that may read upper halves. Others need not track them.
    pub zeroes_upper: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum X86Operand {
    None,
    /// The low `size` bytes of a general register.
    Register {
        number: u8,
        size: u8,
    },
    /// ah, ch, dh or bh.
    HighByte(u8),
    /// An xmm register.
    Vector(u8),
    /// A ymm register.
    WideVector(u8),
    Memory,
    Immediate,
}

/// `base + (index << scale) + displacement`.
#[derive(Clone, Copy, Debug, Default)]
pub struct MemoryOperand {
    pub base: Option<u8>,
    pub index: Option<u8>,
    pub scale: u8,
    pub displacement: i32,
    pub size: u8,
    /// It is relative to rip, and `displacement` counts from the start of the text.
    pub in_text: bool,
    /// It has the fs prefix.
    pub thread_local: bool,
    /// The access may fault unless its address is a multiple of its size.
    pub needs_alignment: bool,
    /// The access is atomic, by a prefix or as an exchange.
    pub is_locked: bool,
    /// It is a store that other threads may not see until some fence.
    pub is_non_temporal: bool,
}

/// Sets of [`iced_x86::RflagsBits`].
#[derive(Clone, Copy, Debug, Default)]
pub struct FlagEffects {
    pub read: u8,
    /// All that may change.
    pub modified: u8,
    /// Those that become a function of the inputs.
    pub computed: u8,
    /// Those that become 0 or 1 whatever the inputs.
    pub constant: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// A byte of its own for the tag is quicker to test than spare values of a field.
#[repr(u8)]
pub enum X86Op {
    Refused(Refusal),
    Nop,
    Integer(IntegerOp),
    Vector(VectorOp),
    Push,
    Pop,
    Leave,
    Jump,
    Branch,
    Call,
    Return,
    /// `ud2`.
    Trap,
}

/// Why an instruction is not allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Undecodable,
    NotListed,
    Operand,
    Prefix,
    ControlPrefix,
    /// It needs this element of [`wzc_abi::code::CpuFeatures::NAMED`].
    Undeclared(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerOp {
    /// Also with zero extension.
    Move,
    SignExtend,
    /// Sign-extends the low `size` bytes of rax to twice that.
    WidenAccumulator {
        size: u8,
    },
    /// Fills the low `size` bytes of rdx with the sign of those of rax.
    SpreadSign {
        size: u8,
    },
    LoadAddress,
    Add,
    Subtract,
    /// `adc`, `adcx` and `adox`, or with `borrow` set `sbb`.
    WithCarry {
        borrow: bool,
    },
    /// `factor * operand + addend`.
    Linear {
        factor: i8,
        addend: i8,
    },
    /// One source, each bit of which affects only those above it.
    Carrying,
    And,
    AndNot,
    Or,
    Xor,
    Not,
    Compare,
    Test,
    BitTest,
    Shift(Shift),
    /// The destination is a function of all the operands, itself included, and of any flag.
    Scramble,
    /// The destination is a function of the other operands.
    Derive,
    /// `bextr`.
    ExtractBits,
    /// `bzhi`.
    ZeroHighBits,
    CountBits,
    ScanBits,
    Multiply,
    /// `mulx`.
    MultiplyFlagless,
    Divide,
    Select,
    SetIf,
    Exchange,
    ExchangeAdd,
    CompareExchange,
    /// `clc`, `cmc` and `stc`.
    SetCarry,
    /// `sahf`.
    FlagsFromAh,
    /// It is checked as a load, so it reaches no cache line of the host's.
    Prefetch,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
    Rotate,
}

/// Sizes are those of one lane, in bytes. A size of 16 makes the whole register one lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOp {
    Move {
        aligned: bool,
    },
    /// `movd` and `movq`, which zero the rest.
    MoveLow(u8),
    /// `movss` and `movsd`, which zero the rest only when they load.
    MoveScalar(u8),
    /// `movlps` and `movhps`: the half that starts at this byte.
    MoveHalf(u8),
    And,
    AndNot,
    Or,
    Xor,
    /// Each lane is a function of that lane of both sources.
    Binary(u8),
    /// The same, but the result is a constant if both hold the same.
    Cancelling(u8),
    Unary(u8),
    /// Each lane is a function of itself and of a count.
    Shift(u8),
    /// Each lane is a function of that lane of three sources, as for `blendv`.
    Choose(u8),
    /// Lanes of `from` bytes become lanes of `to` bytes.
    Extend {
        from: u8,
        to: u8,
    },
    Shuffle(Shuffle),
    /// `pshufb`.
    LookUp,
    Insert(u8),
    /// `insertps`.
    InsertFloat,
    Extract(u8),
    /// The lanes' top bits, to a general register.
    SignMask,
    /// `ptest` and `vtestps`.
    Test,
    /// Reads the low `reads` bytes of its last `sources` operands. It writes the low `writes` bytes,
    /// and the others come from its first source.
    Float {
        sources: u8,
        reads: u8,
        writes: u8,
    },
    FloatCompare(u8),
    FloatToInteger(u8),
    /// The destination is a function of the other operands. There is only a VEX form.
    Whole,
    /// A load or a store, with a mask as its second operand. It counts as one of its whole width.
    MaskedMove,
    /// `pcmpestri` and its kin, with the size of the lengths in rax and rdx, or 0.
    CompareStrings {
        lengths: u8,
        to_mask: bool,
    },
    /// `vinserti128`.
    InsertHalf,
    /// `vextracti128`.
    ExtractHalf,
    /// `vzeroupper`.
    ZeroUppers,
    /// `vzeroall`.
    ZeroAll,
}

/// The instructions that only move bytes, in a way that the instruction itself fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shuffle {
    Broadcast(u8),
    /// Interleaves the lanes of the halves that start at byte `from`.
    Interleave {
        size: u8,
        from: u8,
    },
    /// `movhlps`.
    HighToLow,
    /// Reorders the four lanes that start at byte `from`.
    Four {
        size: u8,
        from: u8,
    },
    /// `shufps` and `shufpd`.
    Pairs(u8),
    Blend(u8),
    /// `palignr`.
    Align,
    BytesLeft,
    BytesRight,
}

impl Instruction {
    pub fn end(&self) -> u32 {
        self.offset + u32::from(self.length)
    }

    /// In bytes. An immediate has the size of the first operand.
    #[inline]
    pub fn size(&self, operand: X86Operand) -> u8 {
        match if let X86Operand::Immediate = operand { self.operands[0] } else { operand } {
            X86Operand::Register { size, .. } => size,
            X86Operand::HighByte(_) => 1,
            X86Operand::Vector(_) => 16,
            X86Operand::WideVector(_) => 32,
            X86Operand::Memory => self.memory.size,
            X86Operand::Immediate | X86Operand::None => 8,
        }
    }

    /// The last two operands: the sources, whether or not the first is also the destination.
    pub fn sources(&self) -> (X86Operand, X86Operand) {
        let count = usize::from(self.operand_count);
        (self.operands[count.saturating_sub(2)], self.operands[count.saturating_sub(1)])
    }

    /// Where a direct jump or call goes, as an offset from the start of the text.
    pub fn target(&self) -> Option<i64> {
        let is_direct = matches!(self.operands[0], X86Operand::Immediate);
        (self.transfers() && is_direct).then_some(self.immediate)
    }

    pub fn transfers(&self) -> bool {
        matches!(self.op, X86Op::Jump | X86Op::Branch | X86Op::Call)
    }

    pub fn falls_through(&self) -> bool {
        !matches!(self.op, X86Op::Jump | X86Op::Return | X86Op::Trap)
    }

    /// Whether the trap table says what a fault here means.
    pub fn is_trap_site(&self) -> bool {
        matches!(self.op, X86Op::Trap | X86Op::Integer(IntegerOp::Divide))
    }
}
