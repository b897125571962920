//! The types of a library that only its headers have: an ordinary shared library's, for the process
//! sandbox, or those of a Wasm guest in another language.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use wzc_command::failure::{Failure, Outcome};
use wzc_command::files;

use crate::arguments::CommandLine;
use crate::guest::GuestKind;
use crate::interface::PublicHeaders;
use crate::language::SourceLanguage;
use crate::objects::MAX_FILE;
use crate::{cache, interface, process, tools};

/// What the headers of a library declare.
pub struct Declarations {
    /// An ELF or Wasm file with their debug information.
    pub file: Vec<u8>,
    /// Those of their functions that the library defines.
    pub functions: Vec<String>,
}

/// Compiles `headers` with the compiler's `flags`. The library defines the functions `defined`, and
/// a rule for `-MD` has `output` as its target.
pub fn declarations(
    kind: GuestKind,
    headers: &[PathBuf],
    flags: Vec<OsString>,
    defined: &BTreeSet<String>,
    output: &Path,
) -> Outcome<Declarations> {
    let is_cxx = flags.iter().any(|flag| flag == "-xc++");
    let language = if is_cxx { SourceLanguage::Cxx } else { SourceLanguage::C };
    let mut arguments = CommandLine::parse(flags)?;
    arguments.guest = Some(kind.name().into());
    if let Some(input) = arguments.link.inputs().next() {
        return Err(Failure::usage(format_args!("{} is no compiler flag", input.display())));
    }
    let tools = tools::find(&mut arguments)?;
    let compiler = || -> Outcome<_> {
        let mut command = tools.compiler(language)?;
        command.args(&arguments.compile_flags);
        Ok(command)
    };
    let scratch = cache::scratch()?;
    let public = PublicHeaders::read(&compiler, language, scratch.path(), headers, &[])?;
    let functions = public.exports(defined);
    if functions.is_empty() {
        let cause = "the library has no function that it declares (C++ needs `extern \"C\"`)";
        return Err(Failure::refused(&headers[0], cause));
    }
    let (object, linked) = (public.object(), public.object().with_extension("linked"));
    public.compile_unit(&arguments.dependencies.flags_for_part(&object, output), defined, &[])?;
    let source = interface::source_in(scratch.path(), language);
    arguments.dependencies.gather(scratch.path(), &source, output)?;

    // Only a link applies the relocations in the debug information.
    let flags = match kind {
        GuestKind::Wasm32 => "--no-entry",
        GuestKind::X86_64 => "-static --entry=0",
    };
    let mut words: Vec<_> = flags.split(' ').map(OsString::from).collect();
    words.extend([
        "--unresolved-symbols=ignore-all".into(),
        object.into(),
        "-o".into(),
        (&linked).into(),
    ]);
    process::run(&mut tools.bare_linker(&words))?;
    Ok(Declarations { file: files::read(&linked, MAX_FILE)?, functions })
}
