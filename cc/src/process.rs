//! Runs the real compiler.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Output, Stdio};
use std::sync::Mutex;
use std::thread;

use wzc_command::failure::{Failure, Outcome, REFUSED};

/// Runs a command that reports its own errors.
pub fn run(command: &mut Command) -> Outcome {
    check(command.status().map_err(|error| cannot_run(command, error))?)
}

/// Runs a command and keeps what it prints.
pub fn capture(command: &mut Command) -> Outcome<Output> {
    command.output().map_err(|error| cannot_run(command, error))
}

/// Runs a command and keeps only its errors.
pub fn capture_errors(command: &mut Command) -> Outcome<Output> {
    capture(command.stdin(Stdio::inherit()).stdout(Stdio::inherit()))
}

/// The standard output of a command that reports its own errors.
pub fn read(command: &mut Command) -> Outcome<String> {
    read_bytes(command).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}

pub fn read_bytes(command: &mut Command) -> Outcome<Vec<u8>> {
    let output = capture(command.stderr(Stdio::inherit()))?;
    check(output.status).map(|()| output.stdout)
}

/// The standard output of a command that may well not exist, or fail.
pub fn probe(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}

/// Runs the commands on all cores, and starts no more once one has failed.
pub fn run_all(commands: Vec<Command>) -> Outcome {
    run_all_with(commands, &run)
}

pub fn run_all_with(
    commands: Vec<Command>,
    run: &(dyn Fn(&mut Command) -> Outcome + Sync),
) -> Outcome {
    let count = commands.len();
    let queue = Mutex::new(commands.into_iter());
    let locked = || queue.lock().expect("taking a command does not panic");
    let work = || loop {
        let Some(mut command) = locked().next() else { return Ok(()) };
        run(&mut command).inspect_err(|_| locked().by_ref().for_each(drop))?;
    };
    thread::scope(|scope| {
        let cores = thread::available_parallelism().map_or(1, usize::from);
        // A thread that cannot start leaves its share to the others.
        let start = |_| thread::Builder::new().spawn_scoped(scope, work);
        let others: Vec<_> = (1..cores.min(count)).flat_map(start).collect();
        work()?;
        others.into_iter().try_for_each(|other| other.join().expect("a worker does not panic"))
    })
}

pub fn check(status: ExitStatus) -> Outcome {
    match status.code() {
        Some(0) => Ok(()),
        Some(_) => Err(Failure::silent(REFUSED)),
        None => Err(Failure::usage(format_args!("the compiler was ended by {status}"))),
    }
}

fn cannot_run(command: &Command, error: io::Error) -> Failure {
    Failure::io("run", Path::new(command.get_program()), error)
}
