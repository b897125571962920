//! Ways to test the verifier itself. No shipped build has them.

pub use crate::code::probe;

use crate::{Rule, Verified, Violation, code, container};

/// Like [`verify`](crate::verify), as if one rule about machine code always held.
///
/// The analysis goes on past a violation wherever it can, so the other rules still apply.
pub fn verify_without(bytes: &[u8], rule: Rule) -> Result<Verified<'_>, Vec<Violation>> {
    let verified = container::check(bytes)?;
    let mut violations = code::check(&verified.module, verified.text);
    violations.retain(|violation| violation.rule != rule);
    if violations.is_empty() { Ok(verified) } else { Err(violations) }
}
