//! Runs a target's seeds in order, and keeps a record from which a later run goes on.

use crate::case::Counts;
use crate::targets::Target;
use crate::worker::Job;
use serde_json::{Value, json};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

/// The most work that an interruption loses.
const SAVE_EVERY: Duration = Duration::from_secs(5);

/// What a target has been through so far.
pub struct Campaign {
    target: &'static Target,
    directory: PathBuf,
    pub cases: u64,
    pub counts: Counts,
    /// The seeds whose cases failed.
    pub findings: Vec<u64>,
}

impl Campaign {
    /// Reads the target's record from `directory`, or starts one.
    pub fn open(target: &'static Target, directory: &Path) -> io::Result<Self> {
        fs::create_dir_all(directory)?;
        let (counts, findings) = Default::default();
        let mut campaign = Self { target, directory: directory.into(), cases: 0, counts, findings };
        let path = campaign.record_path();
        if path.exists() {
            campaign.read(&fs::read(&path)?).map_err(|error| {
                io::Error::other(format!("{} is not a record: {error}", path.display()))
            })?;
        }
        Ok(campaign)
    }

    fn record_path(&self) -> PathBuf {
        self.directory.join(format!("{}.json", self.target.name))
    }

    fn read(&mut self, bytes: &[u8]) -> serde_json::Result<()> {
        let mut record: serde_json::Map<String, Value> = serde_json::from_slice(bytes)?;
        let mut field = |name| record.remove(name).unwrap_or_default();
        self.cases = serde_json::from_value(field("cases"))?;
        self.counts = serde_json::from_value(field("counts"))?;
        self.findings = serde_json::from_value(field("findings"))?;
        Ok(())
    }

    fn save(&self) -> io::Result<()> {
        let record = json!({"cases": self.cases, "counts": self.counts, "findings": self.findings});
        let draft = self.record_path().with_extension("new");
        fs::write(&draft, format!("{record:#}\n"))?;
        fs::rename(draft, self.record_path())
    }

    /// Runs new cases until there have been `cases` in all, or for about `time`.
    pub fn advance(&mut self, cases: u64, time: Duration) -> io::Result<()> {
        let (start, mut saved) = (Instant::now(), Instant::now());
        while self.cases < cases && start.elapsed() < time {
            let time = time.saturating_sub(start.elapsed());
            let job = Job { target: self.target, seeds: self.cases..cases, time, evidence: None };
            let finding = job.run(|counts| {
                self.cases += 1;
                for (event, count) in counts {
                    *self.counts.entry(event).or_default() += count;
                }
                if saved.elapsed() > SAVE_EVERY {
                    saved = Instant::now();
                    eprintln!("{}", self.summary());
                    self.save()?;
                }
                Ok(())
            })?;
            let Some(finding) = finding else { break };
            // The replay saves the inputs. A finding counts even if it does not come again.
            if self.replay(self.cases)? {
                eprintln!("{} {}, but not alone: {finding}", self.target.name, self.cases);
            }
            self.findings.push(self.cases);
            self.cases += 1;
            self.save()?;
        }
        self.save()
    }

    /// Runs one case, with its inputs saved, and says whether it passed.
    pub fn replay(&self, seed: u64) -> io::Result<bool> {
        let evidence = self.directory.join(format!("{}-{seed}", self.target.name));
        fs::create_dir_all(&evidence)?;
        let (seeds, time) = (seed..seed.saturating_add(1), Duration::MAX);
        let job = Job { target: self.target, seeds, time, evidence: Some(&evidence) };
        let finding = job.run(|_| Ok(()))?;
        if let Some(finding) = &finding {
            fs::write(evidence.join("finding.txt"), format!("{finding}\n"))?;
        }
        let outcome = finding.as_deref().unwrap_or("passed");
        eprintln!("{} {seed} (inputs in {}): {outcome}", self.target.name, evidence.display());
        Ok(finding.is_none())
    }

    /// Replays the findings, and forgets those that have been mended.
    pub fn recheck(&mut self) -> io::Result<()> {
        for seed in self.findings.clone() {
            if self.replay(seed)? {
                self.findings.retain(|other| *other != seed);
                *self.counts.entry("failed once, and passes now".into()).or_default() += 1;
                self.save()?;
            }
        }
        Ok(())
    }

    fn summary(&self) -> String {
        format!("{}: {} cases, {} failed", self.target.name, self.cases, self.findings.len())
    }

    pub fn print(&self) {
        println!("{}", self.summary());
        for (event, count) in &self.counts {
            println!("{count:>12}  {event}");
        }
        if !self.findings.is_empty() {
            println!("  seeds that failed: {:?}", self.findings);
        }
    }
}
