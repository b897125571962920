//! Violations as people read them.

use crate::Violation;
use std::fmt;

/// Shows each violation, indented, with its disassembly. Every line starts with a line end, so
/// that the report can follow a heading.
#[derive(Clone, Copy, Debug)]
pub struct Report<'a>(&'a [Violation]);

impl<'a> Report<'a> {
    /// The report on these violations.
    pub fn new(violations: &'a [Violation]) -> Self {
        Self(violations)
    }
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for violation in self.0 {
            write!(f, "\n  {violation}")?;
            for line in &violation.disassembly {
                let marker = if Some(line.offset) == violation.offset { '>' } else { ' ' };
                write!(f, "\n    {marker} {:#08x}  {}", line.offset, line.text)?;
            }
        }
        Ok(())
    }
}

/// A name from the file, escaped and in quotes. A long one is cut short.
pub(crate) fn quoted(name: &str) -> String {
    const MOST_CHARACTERS: usize = 200;
    match name.char_indices().nth(MOST_CHARACTERS) {
        Some((end, _)) => format!("{:?}...", &name[..end]),
        None => format!("{name:?}"),
    }
}
