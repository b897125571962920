//! Compiles text with many parts, of which some may not compile.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use wzc_command::failure::Outcome;
use wzc_command::files;

use crate::process;

/// What the compiler is told that the parts' file is called. Its extension makes it no header.
const PARTS_FILE: &str = "wzc-wrappers.c";

/// What became of the parts.
#[derive(Default)]
pub struct Verdicts {
    /// By index, with the compiler's first complaint of each.
    pub refused: BTreeMap<usize, String>,
    /// What the compiler said, if it failed for a cause in none of them.
    pub other_errors: Option<String>,
}

/// Runs `compiler` on `source`, which is `start` and then the `parts` that compile. Each is a line.
pub fn compile(
    compiler: &mut Command,
    source: &Path,
    start: &[u8],
    parts: &[&str],
) -> Outcome<Verdicts> {
    compiler.args(["-w", "-ferror-limit=0", "-fno-color-diagnostics", "-fno-caret-diagnostics"]);
    let mut verdicts = Verdicts::default();
    loop {
        let kept = parts.iter().enumerate().filter(|(at, _)| !verdicts.refused.contains_key(at));
        let lines = kept.map(|(at, part)| format!("\n# {} \"{PARTS_FILE}\"\n{part}\n", at + 1));
        files::write(source, &[start, lines.collect::<String>().as_bytes()].concat())?;
        let output = process::capture(compiler)?;
        if output.status.success() {
            return Ok(verdicts);
        }
        let (report, before) = (String::from_utf8_lossy(&output.stderr), verdicts.refused.len());
        // An error in a template is followed by a note on where that is used.
        let mut error = None;
        for line in report.lines() {
            error = line.split_once("error: ").map(|(_, text)| text).or(error);
            let number =
                line.strip_prefix(PARTS_FILE).and_then(|it| it.split(':').nth(1)?.parse().ok());
            if let Some(number) = number.filter(|number| (1..=parts.len()).contains(number))
                && let Some(error) = error.take()
            {
                verdicts.refused.entry(number - 1).or_insert(error.into());
            }
        }
        if verdicts.refused.len() == before {
            verdicts.other_errors = Some(report.into());
            return Ok(verdicts);
        }
    }
}
