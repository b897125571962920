//! `wzc run`: a WASI command, or one export of any module.

mod cache;
mod grants;
mod program;
mod values;

use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wzc_command::console;
use wzc_command::failure::{Failure, Outcome};
use wzc_runtime::{Error, Func, Guest, HostFunc, Imports, Module, Options, Trap, Value};
use wzc_wasi::Context;

use crate::pipeline::Pipeline;
use grants::Grants;
use program::Program;

/// Run a WASI command, or call one export
#[derive(clap::Args)]
#[command(override_usage = "wzc run [OPTIONS] FILE [ARG]...")]
pub struct Args {
    /// Call this export on the ARGs in place of `_start`, and print its results
    #[arg(long, value_name = "EXPORT")]
    invoke: Option<String>,
    #[command(flatten)]
    grants: Grants,
    /// Interrupt the guest after this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Accept a module that imports functions which nothing defines, and trap if it calls one
    #[arg(long)]
    trap_unknown_imports: bool,
    /// Compile the guest again, and keep nothing
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    pipeline: Pipeline,
    /// A guest, or a compiled .so file. All that follows it goes to the guest
    #[arg(value_name = "FILE", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("expected a number of seconds, such as 2 or 0.5")
}

pub fn run(args: Args) -> Outcome {
    let (file, operands) = args.command.split_at(1);
    let path = Path::new(&file[0]);
    let config = args.grants.config(if args.invoke.is_some() { file } else { &args.command })?;
    let program = Program::load(path, &args.pipeline, !args.no_cache)?;
    let module = &program.module;
    let (function, arguments) = match &args.invoke {
        Some(export) => invocation(path, module, export, operands)?,
        None => (entry_point(path, module)?, Vec::new()),
    };

    let mut options = Options::new().initialize(args.invoke.as_deref() != Some("_initialize"));
    if let Some(timeout) = args.timeout {
        options = options.timeout(timeout);
    }
    wzc_exhaustion::expect_guests();
    let (mut imports, exit_code) = exit_recorder();
    if args.trap_unknown_imports {
        define_unknown_as_traps(module, &mut imports);
    }
    let mut instance = config
        .instantiate(module, &imports, &options)
        .map_err(|error| stopped(&program, error, exit_code.get().copied(), None))?;

    match function.call(&mut instance, &arguments) {
        Ok(_) if args.invoke.is_none() => Ok(()),
        Ok(results) => {
            results.iter().try_for_each(|&value| console::print_line(values::show(value)))
        }
        Err(error) => {
            let code = exit_code.get().copied().or_else(|| Context::of(&instance)?.exit_code());
            Err(stopped(&program, error, code, Some(&instance)))
        }
    }
}

fn entry_point(path: &Path, module: &Module) -> Outcome<Func> {
    match module.func("_start") {
        Ok(function) if function.ty().params.is_empty() => Ok(function),
        Ok(function) => {
            let ty = function.ty();
            Err(Failure::refused(path, format_args!("`_start` must take nothing, but is {ty}")))
        }
        Err(_) => Err(Failure::refused(
            path,
            "the module exports no function `_start`; to call another, use --invoke EXPORT",
        )),
    }
}

fn invocation(
    path: &Path,
    module: &Module,
    export: &str,
    operands: &[OsString],
) -> Outcome<(Func, Vec<Value>)> {
    let wrong = |cause| Failure::usage(format_args!("{}: {cause}", path.display()));
    let function = module.func(export).map_err(|error| wrong(error.to_string()))?;
    let ty = function.ty();
    if ty.params.len() != operands.len() {
        let (needed, given) = (ty.params.len(), operands.len());
        return Err(wrong(format!("{export:?} is {ty}: it takes {needed} arguments, not {given}")));
    }
    let arguments = ty.params.iter().zip(operands).map(|(&ty, text)| {
        let value = text.to_str().and_then(|text| values::parse(ty, text));
        value.ok_or_else(|| wrong(format!("{text:?} is not a value of type {ty}")))
    });
    let arguments = arguments.collect::<Outcome<_>>()?;
    Ok((function, arguments))
}

/// A `proc_exit` whose code outlives the instance, as there is none if the start function exits.
fn exit_recorder() -> (Imports, Arc<OnceLock<u32>>) {
    let recorded = Arc::new(OnceLock::new());
    let slot = recorded.clone();
    let mut imports = Imports::new();
    imports.func(wzc_wasi::MODULE, "proc_exit", move |_: &mut Guest, code: u32| {
        slot.get_or_init(|| code);
        Err::<(), _>(Trap::Exit)
    });
    (imports, recorded)
}

fn define_unknown_as_traps(module: &Module, imports: &mut Imports) {
    for import in module.imports().filter(|it| wzc_wasi::resolve(&it.module, &it.name).is_none()) {
        let Some(ty) = module.import_type(import) else { continue };
        let name = format!("{:?} {:?}", import.module, import.name);
        let function = HostFunc::dynamic(ty.clone(), move |_, _, _| {
            console::warn(format_args!("the guest has called the unknown import {name}"));
            Err(Trap::Host)
        });
        imports.define(&import.module, &import.name, function);
    }
}

fn stopped(
    program: &Program<'_>,
    error: Error,
    exit_code: Option<u32>,
    guest: Option<&Guest>,
) -> Failure {
    match (error.trap(), exit_code) {
        // A process has only the low byte of its code, as a native one does.
        (Some(Trap::Exit), Some(code)) => Failure::silent(code as u8),
        (Some(trap), _) => match guest.and_then(Guest::trap_report) {
            // The guest's standard error is ours, so its end stands just above.
            Some(report) => Failure::trapped(program.explain(report.without_error_output())),
            None => Failure::trapped(trap),
        },
        (None, _) => Failure::of_runtime(program.path, error),
    }
}
