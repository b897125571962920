//! Runs cases in a child process, so that a crash or a hang ends one case and not the campaign.

use crate::case::{Case, Counts, Finding};
use crate::targets::Target;
use std::io::{self, BufRead, BufReader};
use std::ops::Range;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// These start the child's own lines, and set them apart from what a target prints.
const PASSED: &str = "\u{1e}passed ";
const DONE: &str = "\u{1e}done";
const HANG_SECONDS: u32 = 300;

/// What a child is to do: these cases in order, up to a finding or until the time is up.
pub struct Job<'a> {
    pub target: &'a Target,
    pub seeds: Range<u64>,
    pub time: Duration,
    /// Where the cases save their inputs.
    pub evidence: Option<&'a Path>,
}

impl Job<'_> {
    /// The child's side.
    pub fn serve(self) -> Result<(), Finding> {
        let start = Instant::now();
        for seed in self.seeds {
            // SAFETY: `alarm` touches no memory.
            unsafe { libc::alarm(HANG_SECONDS) };
            let mut case = Case::new(seed, self.evidence.map(Path::to_owned));
            (self.target.run)(&mut case)?;
            println!("\n{PASSED}{}", serde_json::json!(case.counts));
            if start.elapsed() > self.time {
                break;
            }
        }
        println!("{DONE}");
        Ok(())
    }

    /// The parent's side. The finding, if any, is that of the case after the last that passed.
    pub fn run(
        self,
        mut passed: impl FnMut(Counts) -> io::Result<()>,
    ) -> io::Result<Option<Finding>> {
        let (output, input) = io::pipe()?;
        let numbers = [self.seeds.start, self.seeds.end, self.time.as_secs()];
        // This path keeps working when the program is rebuilt during a campaign.
        let mut child = Command::new("/proc/self/exe")
            .args(["worker", self.target.name])
            .args(numbers.map(|number| number.to_string()))
            .args(self.evidence)
            .stdin(Stdio::null())
            .stdout(input.try_clone()?)
            .stderr(input)
            .spawn()?;
        let (mut said, mut is_done) = (String::new(), false);
        for line in BufReader::new(output).split(b'\n') {
            let line = String::from_utf8_lossy(&line?).into_owned();
            if let Some(counts) = line.strip_prefix(PASSED) {
                passed(serde_json::from_str(counts)?)?;
                said.clear();
            } else {
                is_done |= line == DONE;
                said = said + &line + "\n";
            }
        }
        let (status, said) = (child.wait()?, said.trim());
        Ok((!is_done).then(|| match status.signal() {
            Some(libc::SIGALRM) => format!("no end after {HANG_SECONDS} seconds\n{said}"),
            None if !said.is_empty() => said.to_owned(),
            _ => format!("{status}\n{said}"),
        }))
    }
}
