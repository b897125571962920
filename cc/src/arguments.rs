//! Sorts a compiler's command line into inputs, compile flags and link flags.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use wzc_command::failure::{Failure, Outcome};
use wzc_command::files;

use crate::dependencies::Dependencies;
use crate::link_line::{LinkItem, LinkLine};

const MAX_RESPONSE_FILE: usize = 16 << 20;

const STOP_BEFORE_LINKING: &str = "-c -S -E -M -MM -fsyntax-only";
const TAKE_A_VALUE: &str = "-o -x -I -D -U -L -l -B -u -z -e -include -imacros -isystem -iquote \
    -idirafter -isysroot --sysroot -target -MF -MT -MQ -MJ -mllvm -Xclang -Xlinker -Xpreprocessor \
    -Xassembler -resource-dir --param --export-header --export-macro --guest";
/// The driver hands these to the linker as they are.
const PREFIXES_FOR_THE_LINKER: [&str; 3] = ["-L", "-l", "-z"];
/// These tell the driver how to link.
const PREFIXES_FOR_LINKING: [&str; 9] = [
    "-nostdlib++",
    "-nostartfiles",
    "-nodefaultlibs",
    "-fuse-ld=",
    "--ld-path=",
    "-rtlib=",
    "--rtlib=",
    "-unwindlib=",
    "--unwindlib=",
];
/// Native builds pass these as a habit. In a guest they would only slow the code, or mean nothing.
const IGNORED: &str = "-fPIC -fpic -fPIE -fpie -pie -no-pie -static -static-pie -static-libgcc \
    -static-libstdc++ -shared-libgcc -nostdlib";

/// What a link makes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Product {
    /// A program if there is a `main`, and otherwise a library.
    #[default]
    ByMain,
    Program,
    Library,
    Object,
}

#[derive(Default)]
pub struct CommandLine {
    pub compile_flags: Vec<OsString>,
    pub dependencies: Dependencies,
    /// Flags for a compiler's driver that concern only the link.
    pub driver_flags: Vec<OsString>,
    pub link: LinkLine,
    pub output: Option<PathBuf>,
    pub headers: Vec<PathBuf>,
    /// The values of `--export-macro`.
    pub macros: Vec<String>,
    pub product: Product,
    /// The value of `--guest`.
    pub guest: Option<OsString>,
    /// Whether this is the compiler of `wzc env`.
    pub serves_build_system: bool,
    /// What a program is to start itself with.
    pub runner: Option<PathBuf>,
}

impl CommandLine {
    pub fn parse(words: Vec<OsString>) -> Outcome<Self> {
        let mut parsed = Self::default();
        let (mut items, mut language) = (Vec::new(), None);
        let mut words = expand_response_files(words)?.into_iter();
        while let Some(word) = words.next() {
            if word == "-" || !word.as_bytes().starts_with(b"-") {
                items.push(LinkItem::input(word.into(), language.clone()));
                continue;
            }
            let missing = || Failure::usage(format_args!("{} needs a value", word.display()));
            let separate = listed(TAKE_A_VALUE, &word).then(|| words.next().ok_or_else(missing));
            let separate = separate.transpose()?;
            let value_of = |flag: &str| {
                let joined = word.as_bytes().strip_prefix(flag.as_bytes())?;
                Some(separate.clone().unwrap_or_else(|| OsStr::from_bytes(joined).into()))
            };
            if let Some(header) = value_of("--export-header=").or(value_of("--export-header")) {
                parsed.headers.push(header.into());
            } else if let Some(text) = value_of("--export-macro=").or(value_of("--export-macro")) {
                parsed.macros.push(text.to_string_lossy().into());
            } else if let Some(guest) = value_of("--guest=").or(value_of("--guest")) {
                parsed.guest = Some(guest);
            } else if let Some(runner) = value_of("--runner=") {
                parsed.runner = Some(runner.into());
            } else if let Some(output) = value_of("-o") {
                parsed.output = Some(output.into());
            } else if let Some(name) = value_of("-x") {
                language = Some(name).filter(|name| name != "none");
            } else if let Some(file) = value_of("-MF") {
                parsed.dependencies.file = Some(file.into());
            } else if let Some(target) = value_of("-MT") {
                parsed.dependencies.targets.extend(["-MT".into(), target]);
            } else if let Some(target) = value_of("-MQ") {
                parsed.dependencies.targets.extend(["-MQ".into(), target]);
            } else if listed("-MD -MMD -MP", &word) {
                parsed.dependencies.switches.push(word);
            } else if listed("-shared -mexec-model=reactor", &word) {
                parsed.product = Product::Library;
            } else if word == "-mexec-model=command" {
                parsed.product = Product::Program;
            } else if word == "-r" {
                parsed.product = Product::Object;
            } else if word == "--for-build-system" {
                parsed.serves_build_system = true;
            } else if let Some(words) = for_the_linker(&word, &separate) {
                items.extend(words.into_iter().map(LinkItem::Flag));
            } else if starts_with_one(&word, &PREFIXES_FOR_LINKING) {
                parsed.driver_flags.push(word);
            } else if !listed(IGNORED, &word) {
                parsed.compile_flags.extend([word].into_iter().chain(separate));
            }
        }
        parsed.link = LinkLine::parse(items)?;
        if !parsed.macros.is_empty() && parsed.headers.is_empty() {
            return Err(Failure::usage("--export-macro needs --export-header, for its definition"));
        }
        if let Some(output) = &parsed.output {
            let mut inputs =
                parsed.link.inputs().chain(parsed.headers.iter().map(PathBuf::as_path));
            // To a compiler, `-` is a standard stream.
            inputs.try_for_each(|i| {
                if i == "-" { Ok(()) } else { files::check_distinct(i, output) }
            })?;
        }
        Ok(parsed)
    }

    pub fn links(&self) -> bool {
        self.link.has_inputs() && !self.has_flag(STOP_BEFORE_LINKING)
    }

    /// Whether it has one of these flags, which have a space between them.
    pub fn has_flag(&self, list: &str) -> bool {
        self.compile_flags.iter().chain(&self.driver_flags).any(|flag| listed(list, flag))
    }

    /// The last value of a flag for compiling, whether `=` or a space comes before it.
    pub fn value_of(&self, flag: &str) -> Option<&OsStr> {
        self.compile_flags.iter().enumerate().rev().find_map(|(index, word)| {
            match word.as_bytes().strip_prefix(flag.as_bytes())? {
                [] => self.compile_flags.get(index + 1).map(OsString::as_os_str),
                joined => joined.strip_prefix(b"=").map(OsStr::from_bytes),
            }
        })
    }

    /// A command that does not link, as one command for each input.
    pub fn compilations(&self) -> Outcome<Vec<Vec<OsString>>> {
        let inputs = self.link.items.iter().filter_map(|item| match item {
            LinkItem::Source { path, language } => Some(source(path, language)),
            LinkItem::Object(path) => Some(source(path, &None)),
            LinkItem::Library(_) | LinkItem::Flag(_) => None,
        });
        let mut inputs: Vec<_> = inputs.collect();
        if inputs.len() > 1 && self.output.is_some() {
            return Err(Failure::usage("-o takes the output of one input, unless they are linked"));
        }
        // A question such as --version has none.
        inputs.resize(inputs.len().max(1), Vec::new());
        let mut flags = [&self.compile_flags[..], &self.dependencies.flags()].concat();
        if let Some(output) = &self.output {
            flags.extend(["-o".into(), output.into()]);
        }
        Ok(inputs.into_iter().map(|input| [&flags[..], &input].concat()).collect())
    }
}

/// The arguments that name one source.
pub fn source(path: &Path, language: &Option<OsString>) -> Vec<OsString> {
    let choice = language.iter().flat_map(|language| ["-x".into(), language.clone()]);
    choice.chain([path.into()]).collect()
}

fn listed(list: &str, word: &OsStr) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn starts_with_one(word: &OsStr, prefixes: &[&str]) -> bool {
    prefixes.iter().any(|prefix| word.as_bytes().starts_with(prefix.as_bytes()))
}

/// The words that a driver would hand to the linker for this flag.
fn for_the_linker(flag: &OsStr, value: &Option<OsString>) -> Option<Vec<OsString>> {
    if let Some(list) = flag.as_bytes().strip_prefix(b"-Wl,") {
        let parts = list.split(|&byte| byte == b',').filter(|part| !part.is_empty());
        Some(parts.map(|part| OsStr::from_bytes(part).into()).collect())
    } else if flag == "-Xlinker" {
        Some(value.iter().cloned().collect())
    } else if flag == "-rdynamic" {
        Some(vec!["--export-dynamic".into()])
    } else if listed("-u -e", flag) {
        let mut word = OsString::from(if flag == "-u" { "--undefined=" } else { "--entry=" });
        word.extend(value.clone());
        Some(vec![word])
    } else {
        let is_passed = flag == "-s" || starts_with_one(flag, &PREFIXES_FOR_THE_LINKER);
        is_passed.then(|| [flag.into()].into_iter().chain(value.clone()).collect())
    }
}

fn expand_response_files(words: Vec<OsString>) -> Outcome<Vec<OsString>> {
    let mut expanded = Vec::new();
    for word in words {
        let Some(path) = word.as_bytes().strip_prefix(b"@") else {
            expanded.push(word);
            continue;
        };
        let path = Path::new(OsStr::from_bytes(path));
        let mut text = files::read(path, MAX_RESPONSE_FILE)?;
        text.retain(|&byte| byte != b'\r');
        let words = shlex::bytes::split(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
            .ok_or_else(|| Failure::refused(path, "a quotation is not closed"))?;
        expanded.extend(words.iter().map(|word| OsStr::from_bytes(word).into()));
    }
    Ok(expanded)
}
