//! **unwind**: the runtime can leave the code from any instruction, by its tables alone.
//!
//! Before each reachable instruction, the row in force is compared with the state. Its depth must be
//! rsp's, each saved value must be where it says, and `inside` must say exactly whether r15 holds the
//! instance. A call's row is compared again after all that the callee may overwrite is forgotten. Rows
//! start only on instructions, so a look-up with any byte of one finds the row that was checked.
//!
//! The runtime finds the instance in r15, so whatever can fault needs it there. Each `ud2` and
//! division has a trap site, and each site is one of those. Each landing pad follows a call, and
//! `control-flow` follows the edge to its handler. `container` derives `.eh_frame` from the same rows.

use super::callee_save;
use crate::code::domain::state::{Limit, R15};
use crate::code::graph::within;
use crate::code::machine::AbstractMachine;
use crate::code::model::instruction::{Instruction, X86Op};
use crate::violation::{Rule, Violation};
use wzc_abi::code::{Frame, Saved};
use wzc_abi::module::Module;
use wzc_abi::trap::Trap;

pub fn check_nothing_between_functions(module: &Module) -> Option<Violation> {
    fn has_strays<T>(module: &Module, items: &[T], offset: impl Fn(&T) -> u32) -> bool {
        let counts = module.functions.iter().map(|it| within(items, &it.code, &offset).len());
        counts.sum::<usize>() != items.len()
    }
    let stray = if has_strays(module, &module.unwind, |row| row.offset) {
        "an unwind row"
    } else if has_strays(module, &module.traps, |site| site.offset) {
        "a trap site"
    } else if has_strays(module, &module.landing_pads, |pad| pad.return_offset) {
        "a landing pad"
    } else {
        return None;
    };
    Some(Violation::new(Rule::Unwind, format!("{stray} lies in no function")))
}

impl AbstractMachine<'_> {
    /// Checks that each row, site and pad of the function is at an instruction of the right kind.
    pub fn check_table_offsets(&mut self) {
        let body = self.body;
        let index_at = |offset: u32| body.index_at(offset.into());
        let is_site =
            |offset| index_at(offset).is_some_and(|at| body.instructions[at].is_trap_site());
        let follows_call = |offset| {
            let call = index_at(offset).and_then(|at| at.checked_sub(1));
            call.is_some_and(|call| body.instructions[call].op == X86Op::Call)
        };
        let start = self.function.code.start;
        let (offset, fault) = if body.rows.first().is_none_or(|row| row.offset != start) {
            (start, "the function does not start with an unwind row")
        } else if let Some(row) = body.rows.iter().find(|row| index_at(row.offset).is_none()) {
            (row.offset, "an unwind row starts inside this instruction")
        } else if let Some(site) = body.traps.iter().find(|site| !is_site(site.offset)) {
            (site.offset, "a trap site is here, and not at the start of a ud2 or a division")
        } else if let Some(pad) = body.pads.iter().find(|pad| !follows_call(pad.return_offset)) {
            (pad.return_offset, "a landing pad is for a return here, where no call returns")
        } else {
            return;
        };
        let at = body.instructions.partition_point(|instruction| instruction.end() <= offset);
        self.findings.add(Rule::Unwind, at, fault.into());
    }

    /// At the start of a block.
    pub fn find_row(&mut self) {
        let offset = self.instruction.offset;
        self.rows_begun = self.body.rows.partition_point(|row| row.offset <= offset);
        self.frame_changed = true;
    }

    #[inline]
    pub fn check_row(&mut self) {
        let offset = self.instruction.offset;
        while self.body.rows.get(self.rows_begun).is_some_and(|row| row.offset <= offset) {
            self.rows_begun += 1;
            self.frame_changed = true;
        }
        if std::mem::take(&mut self.frame_changed) {
            self.compare_row("");
        }
    }

    pub fn check_row_during_call(&mut self) {
        self.compare_row(" while the callee runs");
    }

    pub fn row_saves_limit(&self) -> bool {
        let row = self.body.rows[..self.rows_begun].last();
        row.is_some_and(|row| row.frame.saved[Saved::StackLimit as usize] != 0)
    }

    fn compare_row(&mut self, when: &str) {
        // A function without a first row has been rejected.
        let Some(row) = self.rows_begun.checked_sub(1) else { return };
        if !self.findings.has(Rule::Unwind)
            && let Some(fault) = self.fault_in(self.body.rows[row].frame)
        {
            self.fail(Rule::Unwind, |_| format!("the unwind row says that {fault}{when}"));
        }
    }

    fn fault_in(&self, frame: Frame) -> Option<String> {
        if frame.depth != self.depth {
            return Some(format!("the frame has {} bytes, but it has {}", frame.depth, self.depth));
        }
        if frame.inside && !self.is_inside() {
            return Some("r15 holds the instance, but it may not".into());
        } else if !frame.inside && !self.register(R15).is_saved(Saved::R15) {
            return Some("r15 does not hold the instance, but it may".into());
        }
        let registers = callee_save::registers(self.function);
        let holds = |rank: usize| match (frame.saved[rank], registers.get(rank)) {
            (0, Some(&(saved, register))) => self.register(register).is_saved(saved),
            // Only an entry changes r15 or the limit.
            (0, None) => {
                !self.function.is_entry || self.path.state.protocol.limit == Limit::Callers
            }
            (words, _) => {
                self.path.state.frame.get(-8 * i32::from(words)).is_saved(Saved::ALL[rank])
            }
        };
        let lost = (0..Saved::ALL.len()).find(|&rank| !holds(rank))?;
        let place = match frame.saved[lost] {
            0 => "still in its own place".into(),
            words => format!("{} bytes below the return address", 8 * u32::from(words)),
        };
        let name = callee_save::name(Saved::ALL[lost]);
        Some(format!("the caller's value of {name} is {place}, but it may not be"))
    }

    /// For an instruction that can fault.
    #[inline]
    pub fn require_recoverable(&mut self) {
        if !self.is_inside() {
            self.fail(Rule::Unwind, |_| {
                "the instruction can fault while r15 does not hold the instance".into()
            });
        }
    }

    /// For a `ud2` or a division.
    pub fn require_trap_site(&mut self) {
        self.require_recoverable();
        match self.instruction.op {
            X86Op::Trap => self.require_trap_code(self.instruction, &[]),
            _ => self
                .require_trap_code(self.instruction, &[Trap::DivideByZero, Trap::IntegerOverflow]),
        }
    }

    /// Requires a trap site, with one of the `expected` traps if any is named.
    pub fn require_trap_code(&mut self, site: &Instruction, expected: &[Trap]) {
        let traps = self.body.traps;
        match traps.binary_search_by_key(&site.offset, |site| site.offset).map(|at| traps[at].trap)
        {
            Ok(trap) if expected.is_empty() || expected.contains(&trap) => {}
            Ok(trap) => self.fail(Rule::Unwind, |_| {
                format!(
                    "the trap site at {:#x} says \"{trap}\", not \"{}\"",
                    site.offset, expected[0]
                )
            }),
            Err(_) => {
                self.fail(Rule::Unwind, |_| format!("there is no trap site at {:#x}", site.offset))
            }
        }
    }
}
