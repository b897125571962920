//! Every command, flag, choice and default of a release's help must be in today's.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use wzc_tests::{succeed, wzc};

pub fn check(frozen_help: &Path) {
    let frozen = fs::read_to_string(frozen_help).unwrap();
    let mut pages = 0;
    for page in frozen.split("Usage: wzc ").skip(1) {
        let command = page.split_whitespace().next().filter(|word| !word.starts_with('<'));
        let (old, new) = (promises(page), promises(&succeed(wzc().args(command).arg("-h"))));
        assert!(old.contains("--help"), "the help of {command:?} was not understood");
        let broken: Vec<_> = old.difference(&new).collect();
        assert!(broken.is_empty(), "`wzc {}` has lost {broken:?}", command.unwrap_or_default());
        pages += 1;
    }
    assert!(pages > 1);
}

/// Such as `--json`, `-o VALUE`, `--cpu VALUE: native` and `--cpu VALUE by default: x86-64-v2`.
fn promises(help: &str) -> BTreeSet<String> {
    let mut promises = BTreeSet::new();
    for line in help.lines().map(str::trim_start).filter(|line| line.starts_with(['-', '<'])) {
        let (usage, text) = line.split_once("  ").unwrap_or((line, ""));
        let note = |start| Some(text.split_once(start)?.1.split_once(']')?.0);
        let value = if usage.contains(['<', '=']) { " VALUE" } else { "" };
        let flags = usage.split([' ', ',', '=']).filter(|word| word.starts_with('-'));
        let mut subject = "an argument".to_owned();
        for flag in flags {
            subject = format!("{flag}{value}");
            promises.insert(subject.clone());
        }
        // The names of the passes are a debugging aid, and a default with spaces is a description.
        let choices = note("[possible values: ").filter(|_| subject != "--without VALUE");
        let choices = choices.into_iter().flat_map(|choices| choices.split(", "));
        promises.extend(choices.map(|choice| format!("{subject}: {choice}")));
        let default = note("[default: ").filter(|default| !default.contains(' '));
        promises.extend(default.map(|default| format!("{subject} by default: {default}")));
    }
    promises
}
