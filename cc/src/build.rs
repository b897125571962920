//! Compiles the sources of a command, and chooses what the link is to export.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_command::console;
use wzc_command::failure::Outcome;

use crate::arguments::{self, CommandLine, Product};
use crate::guest::GuestKind;
use crate::helpers::Helpers;
use crate::interface::PublicHeaders;
use crate::language::SourceLanguage;
use crate::link_line::{LinkItem, LinkedFile};
use crate::objects::Definitions;
use crate::{cache, interface, launcher, libraries, linking, process, shared_archive};

/// `pthread_create` in `guest/common/threads.c` has this text.
const THREADS_MARK: &[u8] = b"wzc: this guest asks for threads";

/// What differs between the kinds of guest.
pub trait GuestTools {
    fn kind(&self) -> GuestKind;
    /// The zig or clang that does the work.
    fn program(&self) -> &Path;
    /// A command that compiles. Flags that are added to it override the defaults.
    fn compiler(&self, language: SourceLanguage) -> Outcome<Command>;
    fn compile(&self, commands: Vec<Command>) -> Outcome {
        process::run_all(commands)
    }
    /// The linker, with these words and none of its own.
    fn bare_linker(&self, words: &[OsString]) -> Command;
    /// Where `-l` looks last.
    fn library_folders(&self) -> Outcome<Vec<PathBuf>>;
    /// Does now what the first link would have to.
    fn build_libc(&self) -> Outcome;
    /// Whether its C++ library has exceptions.
    fn can_throw(&self) -> bool {
        true
    }
    /// Writes the guest.
    fn link(&self, plan: LinkPlan) -> Outcome;
}

/// When to pass on what the linker says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LinkReport {
    Always,
    OnSuccess,
    /// The link only shows whether it works.
    Never,
}

impl LinkReport {
    pub fn is_shown(self, has_linked: bool) -> bool {
        self == Self::Always || (self == Self::OnSuccess && has_linked)
    }
}

/// What is left to do once the sources are compiled.
#[derive(Clone)]
pub struct LinkPlan<'a> {
    pub arguments: &'a CommandLine,
    /// The inputs and flags, for the linker.
    pub words: Vec<OsString>,
    pub definitions: &'a Definitions,
    /// The functions to export, besides those that flags and attributes name.
    pub exports: BTreeSet<String>,
    pub is_library: bool,
    /// Whether a host may call it without `_start`. It then exports `_initialize`.
    pub is_called: bool,
    pub wants_cxx: bool,
    pub output: &'a Path,
    /// A folder that lasts until the link is done.
    pub scratch: &'a Path,
    pub report: LinkReport,
}

struct Build<'a> {
    tools: &'a dyn GuestTools,
    language: SourceLanguage,
    arguments: &'a CommandLine,
    output: &'a Path,
    scratch: &'a Path,
}

/// Carries out a command line.
pub fn run(
    tools: &dyn GuestTools,
    mut arguments: CommandLine,
    language: SourceLanguage,
) -> Outcome {
    if let Some(question) = arguments.link.question.take()
        && (question == "--version" || !arguments.link.has_inputs())
    {
        return process::run(&mut tools.bare_linker(&[question]));
    }
    let has_cxx = arguments.link.items.iter().any(LinkItem::is_cxx_source);
    let source_language = if has_cxx { SourceLanguage::Cxx } else { language };
    if !arguments.links() {
        let command = |words| {
            let mut command = tools.compiler(source_language)?;
            command.args(words);
            Ok(command)
        };
        // One at a time, as they may share the standard output.
        let run = |words: Vec<_>| tools.compile(vec![command(words)?]);
        return arguments.compilations()?.into_iter().try_for_each(run);
    }
    let names_cxx = libraries::resolve(&mut arguments.link, &tools.library_folders()?)?;
    let wants_cxx =
        names_cxx || (language == SourceLanguage::Cxx && !arguments.has_flag("-nostdlib++"));
    let scratch = cache::scratch()?;
    let output = arguments.output.as_deref().unwrap_or("a.out".as_ref());
    Build { tools, language, arguments: &arguments, output, scratch: scratch.path() }
        .link(wants_cxx)
}

fn warn_of_threads(guest: &Path) -> Outcome {
    let bytes = crate::objects::read(guest)?;
    if memchr::memmem::find(&bytes, THREADS_MARK).is_some() {
        console::warn(format_args!(
            "warning: {} can call pthread_create, but a guest has one thread: the call will fail \
             with EAGAIN, and std::thread will throw. Turn the library's threads off if it needs them",
            guest.display()
        ));
    }
    Ok(())
}

/// What `flag` says about the archives after it, if anything.
fn takes_whole_archives(flag: &OsStr) -> Option<bool> {
    match flag.to_str()?.trim_start_matches('-') {
        "whole-archive" => Some(true),
        "no-whole-archive" => Some(false),
        _ => None,
    }
}

impl Build<'_> {
    fn link(&self, wants_cxx: bool) -> Outcome {
        let Self { tools, arguments, output, scratch, .. } = *self;
        let (mut words, inputs) = self.compile_sources()?;
        if arguments.product == Product::Object {
            words.extend(["-r".into(), "-o".into(), output.into()]);
            self.write_dependencies(self.language)?;
            return process::run(&mut tools.bare_linker(&words));
        }
        let mut definitions = Definitions::default();
        for (input, is_whole) in &inputs {
            definitions.add(tools.kind(), input, *is_whole)?;
        }
        let needs = shared_archive::needs(&inputs)?;
        let wants_cxx = wants_cxx || needs.cxx;
        if shared_archive::is_asked_for(arguments, output) {
            self.write_dependencies(self.language)?;
            return shared_archive::write(output, &inputs, wants_cxx);
        }
        for (index, object) in needs.constructors.iter().enumerate() {
            words.push(cache::write_within(scratch, &format!("shared-{index}.o"), object)?.into());
        }

        let names_exports = definitions.has_exports
            || arguments.link.names_exports()
            || !arguments.headers.is_empty();
        let mut is_library = match arguments.product {
            Product::ByMain => !definitions.has_main,
            product => product == Product::Library,
        };
        // Many a library's archive holds a test program, so `main` there counts only as a last resort.
        let is_undecided = is_library && arguments.product == Product::ByMain && !names_exports;
        if let Some(member) = definitions.archived_main.as_ref().filter(|_| is_undecided) {
            // The linker would settle for the C library's stand-in.
            words.insert(0, cache::write_within(scratch, "main.o", member)?.into());
            is_library = false;
        }
        let mut exports = BTreeSet::from(["malloc".to_owned(), "free".to_owned()]);
        if is_library && !names_exports && !arguments.link.exports_visible {
            exports.extend(definitions.own.iter().cloned());
        }
        let is_called = is_library || names_exports;
        let language = self.language_of_headers(&definitions)?;
        let wants_cxx = wants_cxx || language != self.language;
        let compiler = || self.compiler(language);
        let CommandLine { headers, macros, .. } = arguments;
        let read = || PublicHeaders::read(&compiler, language, scratch, headers, macros);
        let public = (!headers.is_empty()).then(read).transpose()?;
        let helpers = Helpers {
            format: public.as_ref().is_some_and(PublicHeaders::has_variadic_callback),
            files: public.as_ref().is_some_and(PublicHeaders::uses_files),
            exceptions: is_called && wants_cxx && tools.can_throw(),
        };
        words.extend(helpers.compile(compiler()?, language, scratch)?);
        exports.extend(helpers.exports());
        let plan = LinkPlan {
            arguments,
            words,
            definitions: &definitions,
            exports,
            is_library,
            is_called,
            wants_cxx,
            output,
            scratch,
            report: LinkReport::Always,
        };
        match &public {
            Some(public) => linking::link_with_headers(tools, plan, public)?,
            None => tools.link(plan)?,
        }
        self.write_dependencies(language)?;
        warn_of_threads(output)?;
        let runner = arguments.runner.as_ref().filter(|_| !is_called);
        runner.map_or(Ok(()), |runner| launcher::add(output, runner))
    }

    /// `wzc cc` reads them as C, unless they are not and the library has C++.
    fn language_of_headers(&self, definitions: &Definitions) -> Outcome<SourceLanguage> {
        let headers = &self.arguments.headers;
        let may_be_cxx = self.language == SourceLanguage::C
            && !headers.is_empty()
            && definitions.all.iter().any(|symbol| symbol.starts_with("_Z"));
        let is_cxx = may_be_cxx
            && !interface::are_c(self.compiler(SourceLanguage::C)?, headers, self.scratch)?;
        Ok(if is_cxx { SourceLanguage::Cxx } else { self.language })
    }

    fn compiler(&self, language: SourceLanguage) -> Outcome<Command> {
        let mut command = self.tools.compiler(language)?;
        command.args(&self.arguments.compile_flags);
        Ok(command)
    }

    /// Returns the linker's words, with objects in place of sources, and the files among them.
    fn compile_sources(&self) -> Outcome<(Vec<OsString>, Vec<LinkedFile>)> {
        let (mut words, mut inputs, mut commands) = (Vec::new(), Vec::new(), Vec::new());
        let mut is_whole = false;
        let dependencies = &self.arguments.dependencies;
        for (index, item) in self.arguments.link.items.iter().enumerate() {
            let input = match item {
                LinkItem::Source { path, language } => {
                    let object = self.scratch.join(format!("{index}.o"));
                    let is_cxx = item.is_cxx_source();
                    let mut command =
                        self.compiler(if is_cxx { SourceLanguage::Cxx } else { self.language })?;
                    command.arg("-c").args(arguments::source(path, language));
                    command.args(dependencies.flags_for_part(&object, self.output));
                    command.arg("-o").arg(&object);
                    commands.push(command);
                    object
                }
                LinkItem::Object(path) => path.clone(),
                LinkItem::Library(_) => unreachable!("each has been resolved"),
                LinkItem::Flag(flag) => {
                    is_whole = takes_whole_archives(flag).unwrap_or(is_whole);
                    words.push(flag.clone());
                    continue;
                }
            };
            words.push(input.clone().into());
            inputs.push((input, is_whole));
        }
        self.tools.compile(commands)?;
        words.push("--no-whole-archive".into());
        Ok((words, inputs))
    }

    /// The headers have been read in `language`.
    fn write_dependencies(&self, language: SourceLanguage) -> Outcome {
        let CommandLine { dependencies, link, .. } = self.arguments;
        // A Makefile may link with its CFLAGS, and `lib.d` would then replace the rule of `lib.o`.
        let compiles = link.items.iter().any(|item| matches!(item, LinkItem::Source { .. }));
        if !compiles && dependencies.file.is_none() {
            return Ok(());
        }
        let ours = interface::source_in(self.scratch, language);
        dependencies.gather(self.scratch, &ours, self.output)
    }
}
