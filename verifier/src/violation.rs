//! What the verifier says about a file that it rejects.

use std::fmt;

/// One of the properties that the verifier proves. `docs/security.md` states them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rule {
    /// Every reachable instruction is on the allow-list, and the declared CPU has it.
    Instruction,
    /// Memory operands stay in the slot, the permitted context or the function's constants.
    Heap,
    /// A function keeps to its own frame, which a limit check covers.
    Stack,
    /// Callee-saved registers hold their entry values at each return and tail call.
    CalleeSave,
    /// Jumps land on instruction starts in the same function.
    ControlFlow,
    /// Each call reaches a function's entry with that function's signature.
    CallType,
    /// Nothing that the host left behind, and no host address, is used.
    Uninitialized,
    /// Entries and calls to the host follow the protocol for traps and interrupts.
    Transition,
    /// The unwind, trap and exception tables describe the code truly.
    Unwind,
    /// The ELF file and its metadata are harmless to link and load.
    Container,
}

impl Rule {
    /// Every rule.
    pub const ALL: &[Self] = &[
        Self::Instruction,
        Self::Heap,
        Self::Stack,
        Self::CalleeSave,
        Self::ControlFlow,
        Self::CallType,
        Self::Uninitialized,
        Self::Transition,
        Self::Unwind,
        Self::Container,
    ];

    /// The rule's name in reports.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Instruction => "instruction",
            Self::Heap => "heap",
            Self::Stack => "stack",
            Self::CalleeSave => "callee-save",
            Self::ControlFlow => "control-flow",
            Self::CallType => "call-type",
            Self::Uninitialized => "uninitialized",
            Self::Transition => "transition",
            Self::Unwind => "unwind",
            Self::Container => "container",
        }
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// One line of disassembly.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Line {
    /// The instruction's offset from the start of the text.
    pub offset: u32,
    /// The instruction, in Intel's syntax.
    pub text: String,
}

/// One reason to reject a file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Violation {
    /// The rule that could not be proved.
    pub rule: Rule,
    /// The function's name as the file gives it: arbitrary text, to be escaped when printed.
    /// One of more than 4,096 characters is cut there, and ends in `...`.
    pub function: Option<String>,
    /// The instruction's offset from the start of the text.
    pub offset: Option<u32>,
    /// The instruction, in Intel's syntax.
    pub instruction: Option<String>,
    /// What is wrong. Any name from the file in it is already escaped.
    pub message: String,
    /// The instruction and a few of its neighbours, by ascending offset.
    pub disassembly: Vec<Line>,
}

impl Violation {
    /// A violation that concerns no one instruction.
    pub(crate) fn new(rule: Rule, message: impl Into<String>) -> Self {
        Self {
            rule,
            function: None,
            offset: None,
            instruction: None,
            message: message.into(),
            disassembly: Vec::new(),
        }
    }

    /// The same violation, in a function with this name.
    pub(crate) fn in_function(self, name: &str) -> Self {
        // Each violation repeats the name, which may be as large as the file.
        const MOST_CHARACTERS: usize = 4096;
        let name = match name.char_indices().nth(MOST_CHARACTERS) {
            Some((end, _)) => format!("{}...", &name[..end]),
            None => name.to_owned(),
        };
        Self { function: Some(name), ..self }
    }
}

/// One line, without the disassembly.
impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", self.rule)?;
        if let Some(function) = &self.function {
            write!(f, "in {function:?}: ")?;
        }
        if let (Some(offset), Some(instruction)) = (self.offset, &self.instruction) {
            write!(f, "`{instruction}` at {offset:#x}: ")?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for Violation {}
