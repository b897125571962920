//! `wzc compile`: a Wasm module to a verified shared object and its C header.

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wzc_abi::module::Module;
use wzc_abi::{container, descriptor, names};
use wzc_command::failure::{Failure, Outcome};
use wzc_command::files::{self, Staged};
use wzc_command::{console, progress};
use wzc_compiler::{Compilation, Options, Stage};
use wzc_verifier::{Report, Verified};

use crate::pipeline::Pipeline;

/// Compile a guest to a shared object and a C header
#[derive(clap::Args)]
pub struct Args {
    /// Binary or text Wasm, or an x86-64 guest
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// The shared object, beside which NAME.wzc.h is written [default: IN with the extension .so]
    #[arg(short, long, value_name = "OUT.so")]
    output: Option<PathBuf>,
    /// The prefix of the names in the header [default: IN's stem, made a C identifier]
    #[arg(long, value_parser = module_name)]
    name: Option<String>,
    /// Also write OUT.so.debug, with source lines and variables for reports, gdb and perf
    #[arg(short = 'g', long)]
    debug: bool,
    /// Name each function that did not get all optimisations, with the reason
    #[arg(short, long)]
    verbose: bool,
    /// Print each function at this stage of compilation
    #[arg(long, value_name = "STAGE", value_delimiter = ',', value_parser = stage_parser())]
    dump: Vec<Stage>,
    #[command(flatten)]
    pipeline: Pipeline,
}

fn stage_parser() -> impl TypedValueParser<Value = Stage> {
    PossibleValuesParser::new(Stage::ALL.map(Stage::name)).try_map(|chosen| {
        Stage::ALL.into_iter().find(|stage| stage.name() == chosen).ok_or("no such stage")
    })
}

pub fn module_name(name: &str) -> Result<String, names::NameError> {
    names::check_module_name(name).map(|()| name.to_owned())
}

/// The name of a module that is given none.
pub fn default_name(input: &Path) -> String {
    names::default_module_name(&input.file_stem().unwrap_or_default().to_string_lossy())
}

pub fn run(args: Args) -> Outcome {
    let Args { input, output, name, debug, verbose, dump, pipeline } = args;
    let name = name.unwrap_or_else(|| default_name(&input));
    let output = output.unwrap_or_else(|| input.with_extension("so"));
    let header_path = output.with_file_name(format!("{name}.wzc.h"));

    let wasm = files::read(&input, wzc_compiler::MAX_INPUT)?;
    let mut options = pipeline.options(&name);
    // A wrong allocation is worth a look, and an error would leave no dump.
    options.checks_allocation &= dump.is_empty();
    options.dump = dump;
    options.maps_code = debug;
    let compilation = compile(&input, &wasm, &options)?;
    console::print(&compilation.dump)?;
    show_warnings(&input, &compilation);
    for fallback in compilation.fallbacks.iter().filter(|_| verbose) {
        console::warn(format_args!("note: {}: {fallback}", input.display()));
    }
    let debug_file = debug.then(|| wzc_debug::write(&wasm, &compilation));
    if let Some(shortfall) = debug_file.as_ref().and_then(|file| file.shortfall.as_ref()) {
        console::warn(format_args!(
            "warning: {}: there are no source lines, as {shortfall}",
            input.display()
        ));
    }
    let object = compilation.file;
    let header = wzc_bindgen::header(&metadata(&input, &object, pipeline.unchecked)?);

    for (earlier, later) in [(&input, &output), (&input, &header_path), (&output, &header_path)] {
        files::check_distinct(earlier, later)?;
    }
    let object = Staged::new(&output, &object)?;
    if object.is_stream() {
        return object.commit();
    }
    let header = Staged::new(&header_path, header.as_bytes())?;
    let debug_path = wzc_symbols::debug_path(&output);
    let stage = |bytes| {
        files::check_distinct(&input, &debug_path).and_then(|()| Staged::new(&debug_path, bytes))
    };
    let debug_file = debug_file.as_ref().map(|file| stage(&file.bytes)).transpose()?;
    [object, header].into_iter().chain(debug_file).try_for_each(Staged::commit)
}

/// Reads the metadata back from the file, so that the header describes what was verified.
fn metadata(input: &Path, object: &[u8], unchecked: bool) -> Outcome<Module> {
    if unchecked {
        let decoded = descriptor::decode(&object[container::DESCRIPTOR_OFFSET..]);
        let bug = |error| Failure::refused(input, format_args!("a bug in wzc: {error}"));
        return decoded.map(|(_, module)| module).map_err(bug);
    }
    verify(input, object).map(Verified::into_module)
}

/// `guest` is the content of `input`.
pub fn compile(input: &Path, guest: &[u8], options: &Options) -> Outcome<Compilation> {
    progress::show("compiling", || wzc_compiler::compile_and_explain(guest, options))
        .map_err(|error| Failure::refused(input, error))
}

pub fn show_warnings(input: &Path, compilation: &Compilation) {
    for warning in &compilation.warnings {
        console::warn(format_args!("warning: {}: {warning}", input.display()));
    }
}

/// `object` is what the compiler has made of `input`.
pub fn verify<'a>(input: &Path, object: &'a [u8]) -> Outcome<Verified<'a>> {
    progress::show("verifying", || wzc_verifier::verify(object)).map_err(|violations| {
        let what = "the compiled code does not verify: a bug in wzc, unless it exceeds a limit";
        Failure::refused(input, format_args!("{what}\n{}", Report::new(&violations)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No known input makes the compiler write such code.
    #[test]
    fn code_that_does_not_verify_is_refused() {
        let options = wzc_compiler::Options::new("m");
        let mut object =
            wzc_compiler::compile(b"(module (func (export \"f\")))", &options).unwrap();
        assert!(metadata(Path::new("m.wat"), &object, false).is_ok());
        let (header, _) = descriptor::decode(&object[container::DESCRIPTOR_OFFSET..]).unwrap();
        let system_call = [0x0f, 0x05];
        object[container::DESCRIPTOR_OFFSET + header.text_offset as usize..][..2]
            .copy_from_slice(&system_call);
        let refusal = metadata(Path::new("m.wat"), &object, false).unwrap_err();
        assert!(refusal.message().contains("does not verify"));
    }
}
