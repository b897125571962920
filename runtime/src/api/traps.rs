//! An instance's trap, as the host sees it.

use crate::context::Guest;
use crate::error::{Result, error};
use crate::instance::trap_report::TrapReport;
use wzc_abi::trap::Trap;

/// Traps.
impl Guest {
    /// The first trap. It sticks: later calls return it without running.
    #[inline]
    pub fn trap(&self) -> Option<Trap> {
        self.header().check().err()
    }

    /// The outcome of a call that the host made to an entry itself.
    ///
    /// # Panics
    /// It resumes the panic of a host function.
    #[inline]
    pub fn status(&mut self) -> Result<(), Trap> {
        if !self.header().has_trap() { Ok(()) } else { self.failure() }
    }

    #[cold]
    fn failure(&self) -> Result<(), Trap> {
        match self.instance().report.take_panic() {
            Some(payload) => std::panic::resume_unwind(payload),
            None => self.header().check(),
        }
    }

    /// Sets the trap, unless there is one. From a host function, the guest stops when that returns.
    pub fn raise(&mut self, trap: Trap) {
        self.header().raise(trap);
    }

    /// The trap, with its place.
    pub fn trap_report(&self) -> Option<TrapReport<'_>> {
        TrapReport::of(self.instance())
    }

    /// Keeps the end of what the guest writes to standard error, for a later report.
    #[doc(hidden)]
    pub fn note_error_output(&self, bytes: &[u8]) {
        if let Ok(mut kept) = self.instance().report.error_output.try_borrow_mut() {
            kept.add(bytes);
        }
    }

    /// Goes on with the state that the trap left, here and in the instances linked to this one.
    /// A C guest has its stack back, but its heap may be half updated: prefer [`reset`](Self::reset).
    pub fn clear_trap(&mut self) -> Result<()> {
        let instance = self.instance();
        instance.require_idle("clear the trap of")?;
        if instance.broken.get() {
            return Err(error!(Unsupported, "the instance's last reset failed: reset it again"));
        }
        for member in instance.members().filter(|member| !member.broken.get()) {
            if member.header().has_trap() {
                member.globals().restore_stack_pointer()?;
            }
            member.clear_trap();
        }
        Ok(())
    }
}
