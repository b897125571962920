//! `--export-header`: what the library's public headers declare, and the objects that they give.
//!
//! One is a translation unit of nothing but those headers, whose debug information tells
//! `wzc bindgen` which types and macros are public. The other has the wrappers.

mod blame;
mod items;
mod macros;
mod syntax_tree;
mod wrappers;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use wzc_abi::names::is_identifier;
use wzc_bindgen::{LEFT_OUT_PREFIX, PARAMETERS_PREFIX, PROTOTYPE_PREFIX, TRANSPARENT_PREFIX};
use wzc_command::failure::{Failure, Outcome, REFUSED};
use wzc_command::{console, files};

use crate::language::SourceLanguage;
use crate::objects::Definitions;
use crate::process;
use items::{Item, ItemKind, Items, qualified};
use macros::ExportedMacro;
use syntax_tree::OwnText;
pub use wrappers::Wrapper;
use wrappers::{CLASS_ADDITION, Setting, TEMPLATE, Wrappers};

const SUPPORT: &str = include_str!("../../guest/wrappers/support.hpp");
/// It comes before each piece of text that is preprocessed after the headers.
const MARK: &str = "__wzc_preprocessed";

/// The path of the unit in `folder`.
pub fn source_in(folder: &Path, language: SourceLanguage) -> PathBuf {
    let extension = if language == SourceLanguage::C { "c" } else { "cpp" };
    folder.join(wzc_bindgen::INTERFACE_UNIT).with_extension(extension)
}

/// Whether `compiler`, which is for C, accepts `headers`.
pub fn are_c(mut compiler: Command, headers: &[PathBuf], scratch: &Path) -> Outcome<bool> {
    let source = source_in(scratch, SourceLanguage::C);
    files::write(&source, includes(headers)?.as_bytes())?;
    Ok(process::capture(compiler.args(["-w", "-fsyntax-only"]).arg(source))?.status.success())
}

/// Gives a command that compiles with the library's flags.
pub type Compiler<'a> = &'a dyn Fn() -> Outcome<Command>;

pub struct PublicHeaders<'a> {
    compiler: Compiler<'a>,
    language: SourceLanguage,
    source: PathBuf,
    includes: String,
    preprocessed: Vec<u8>,
    items: Items,
    has_exceptions: bool,
    expansions: BTreeMap<String, String>,
}

/// The wrappers that compile.
#[derive(Default)]
pub struct WrapperObject {
    /// `None` if there are none.
    pub path: Option<PathBuf>,
    pub wrappers: Vec<Wrapper>,
    /// Names, each with a sentence that starts with "it".
    pub left_out: Vec<(String, String)>,
}

impl<'a> PublicHeaders<'a> {
    /// `macros` are the values of `--export-macro`. Files go into `scratch`.
    pub fn read(
        compiler: Compiler<'a>,
        language: SourceLanguage,
        scratch: &Path,
        headers: &[PathBuf],
        macros: &[String],
    ) -> Outcome<Self> {
        let macros: Vec<_> =
            macros.iter().map(|it| ExportedMacro::parse(it)).collect::<Outcome<_>>()?;
        let (source, includes) = (source_in(scratch, language), includes(headers)?);
        let mut text = format!("{includes}#line 1 \"--export-macro\"\n");
        text.extend(macros.iter().map(|it| format!("{}\n", it.declaration)));
        text += &format!("{MARK} __cpp_exceptions\n");
        text.extend(macros.iter().map(|it| format!("{MARK} {}\n", it.usage)));
        files::write(&source, text.as_bytes())?;
        let mut preprocessed = process::read_bytes(compiler()?.args(["-w", "-E"]).arg(&source))?;

        let end =
            memchr::memmem::find(&preprocessed, MARK.as_bytes()).unwrap_or(preprocessed.len());
        let tail = String::from_utf8_lossy(&preprocessed.split_off(end)).into_owned();
        let tail = tail.lines().filter(|line| !line.starts_with('#')).collect::<Vec<_>>().join(" ");
        let mut pieces = tail.split(MARK).skip(1).map(str::trim);
        let has_exceptions = pieces.next().is_some_and(|it| it != "__cpp_exceptions");
        let expansions =
            macros.into_iter().map(|it| it.name).zip(pieces.map(String::from)).collect();

        let expanded = preprocessed_path(&source, language);
        files::write(&expanded, &preprocessed)?;
        let own = OwnText::find(&preprocessed, headers);
        let items = Items::of(&syntax_tree::read(compiler()?.arg(&expanded), &own)?, &own);
        Ok(Self {
            compiler,
            language,
            source,
            includes,
            preprocessed,
            items,
            has_exceptions,
            expansions,
        })
    }

    /// The functions of C among `defined` that they declare, by symbol.
    fn functions<'s>(&'s self, defined: &BTreeSet<String>) -> BTreeMap<&'s str, &'s Item> {
        let functions = self.items.list.iter().filter(|item| item.kind == ItemKind::Function);
        let symbols = |item: &'s Item| {
            // A library in C may have a header without `extern "C"`, and a label may go unused.
            let plain = item.scope.is_empty().then_some(&item.name);
            let own = (!item.symbol.starts_with("_Z")).then_some(&item.symbol);
            let is_defined = |symbol: &&String| defined.contains(*symbol);
            own.into_iter()
                .chain(plain)
                .filter(is_defined)
                .map(move |it| (&it[..], item))
                .collect::<Vec<_>>()
        };
        // Of overloads, the one with C's linkage has the symbol.
        let mut all: Vec<_> = functions.flat_map(symbols).collect();
        all.sort_by_key(|(symbol, item)| item.symbol == *symbol);
        all.into_iter().collect()
    }

    /// The symbols of those functions.
    pub fn exports(&self, defined: &BTreeSet<String>) -> Vec<String> {
        self.functions(defined).into_keys().map(String::from).collect()
    }

    pub fn uses_files(&self) -> bool {
        self.items.uses_files
    }

    pub fn has_variadic_callback(&self) -> bool {
        self.items.has_variadic_callback
    }

    pub fn compile_wrappers(&self, defined: &Definitions) -> Outcome<WrapperObject> {
        let exported =
            self.functions(&defined.all).into_values().map(|it| &it.symbol[..]).collect();
        let is_cxx = self.language == SourceLanguage::Cxx;
        let setting =
            Setting { is_cxx, has_exceptions: self.has_exceptions, expansions: &self.expansions };
        let Wrappers { list, left_out, .. } =
            Wrappers::of(&self.items, &exported, defined, &setting);
        let mut object = WrapperObject { left_out, ..WrapperObject::default() };
        if list.is_empty() {
            return Ok(object);
        }
        let stem = self.source.with_file_name("wzc-wrappers");
        let (source, path) = (preprocessed_path(&stem, self.language), stem.with_extension("o"));
        let mut compiler = self.compiler_for(&source, &path)?;
        compiler.args(["-fno-lto", "-fno-debug-macro", "-feliminate-unused-debug-types"]);
        let parts: Vec<_> = list.iter().map(|wrapper| &wrapper.source[..]).collect();
        let mut verdicts = blame::compile(&mut compiler, &source, &self.start_of(&list), &parts)?;

        let other = verdicts
            .other_errors
            .as_ref()
            .map(|it| it.lines().next().unwrap_or_default().to_owned());
        for (index, wrapper) in list.into_iter().enumerate() {
            let Some(error) = verdicts.refused.remove(&index).or(other.clone()) else {
                object.wrappers.push(wrapper);
                continue;
            };
            let reason = match error.contains(TEMPLATE) {
                true => TEMPLATE.into(),
                false => format!("its wrapper does not compile: {error}"),
            };
            object.leave_out(wrapper, &reason)?;
        }
        object.path = (!object.wrappers.is_empty()).then_some(path);
        Ok(object)
    }

    /// What comes before `wrappers` in their file.
    fn start_of(&self, wrappers: &[Wrapper]) -> Vec<u8> {
        let ends: BTreeSet<_> = wrappers.iter().filter_map(|wrapper| wrapper.class_end).collect();
        let (mut text, mut copied) = (Vec::new(), 0);
        for end in ends.into_iter().filter(|&end| self.preprocessed.get(end) == Some(&b'}')) {
            text.extend(&self.preprocessed[std::mem::replace(&mut copied, end)..end]);
            text.extend(CLASS_ADDITION.bytes());
        }
        text.extend(&self.preprocessed[copied..]);
        if wrappers.iter().any(|wrapper| wrapper.is_cxx) {
            text.extend(format!("\n# 1 \"wzc-support.cpp\"\n{SUPPORT}").bytes());
        }
        text
    }

    fn compiler_for(&self, source: &Path, object: &Path) -> Outcome<Command> {
        let mut command = (self.compiler)()?;
        let folder = source.parent().unwrap_or(source);
        command.arg(format!("-ffile-prefix-map={}=.", folder.display()));
        command.arg("-c").arg(source).arg("-o").arg(object);
        Ok(command)
    }

    pub fn object(&self) -> PathBuf {
        self.source.with_extension("o")
    }

    /// Compiles the unit of the headers to [`Self::object`], with further `flags`.
    ///
    /// It gets a variable for each function of `described`. That puts their types in the debug
    /// information, which an archive seldom has.
    pub fn compile_unit(
        &self,
        flags: &[OsString],
        described: &BTreeSet<String>,
        left_out: &[(String, String)],
    ) -> Outcome {
        let mut start = self.includes.clone();
        for (index, (name, reason)) in left_out.iter().enumerate() {
            let is_plain = |c: &char| (' '..='~').contains(c) && !"\"\\?".contains(*c);
            let [name, reason] =
                [name, reason].map(|it| String::from_iter(it.chars().filter(is_plain)));
            start += &format!("#define {LEFT_OUT_PREFIX}{index} \"{name}\\t{reason}\"\n");
        }
        for name in self.items.transparent_unions.iter().filter(|name| is_identifier(name)) {
            start += &format!("typedef int {TRANSPARENT_PREFIX}{name};\n");
        }
        let mut prototypes = Vec::new();
        for (symbol, item) in self.functions(described) {
            let names: Vec<_> = item.params.iter().map(|param| &param.name[..]).collect();
            if is_identifier(symbol) {
                start += &format!("#define {PARAMETERS_PREFIX}{symbol} {}\n", names.join(","));
            }
            start += &format!("#undef {}\n", item.name);
            let name = qualified(&item.scope, &item.name);
            prototypes.push(format!(
                "__attribute__((used)) __typeof__({name}) *const {PROTOTYPE_PREFIX}{symbol} = 0;"
            ));
        }
        let mut compiler = self.compiler_for(&self.source, &self.object())?;
        compiler.args(["-fno-eliminate-unused-debug-types", "-fstandalone-debug"]).args(flags);
        let parts: Vec<_> = prototypes.iter().map(String::as_str).collect();
        match blame::compile(&mut compiler, &self.source, start.as_bytes(), &parts)?.other_errors {
            None => Ok(()),
            Some(report) => {
                console::warn(format_args!("{}", report.trim_end()));
                Err(Failure::silent(REFUSED))
            }
        }
    }
}

impl WrapperObject {
    /// It is an error for a macro, which the user has named.
    pub fn leave_out(&mut self, wrapper: Wrapper, reason: &str) -> Outcome {
        match wrapper.title {
            Some(name) if wrapper.is_macro => {
                Err(Failure::refused(Path::new(&format!("--export-macro {name}")), reason))
            }
            title => {
                self.left_out.extend(title.map(|title| (title, reason.into())));
                Ok(())
            }
        }
    }
}

fn preprocessed_path(source: &Path, language: SourceLanguage) -> PathBuf {
    source.with_extension(if language == SourceLanguage::C { "i" } else { "ii" })
}

fn includes(headers: &[PathBuf]) -> Outcome<String> {
    // Some headers, such as libjpeg's, expect these before them.
    let mut text = String::from("#include <stddef.h>\n#include <stdio.h>\n");
    for header in headers {
        let path = syntax_tree::locate(header);
        let name = path.to_str().filter(|name| !name.contains(['"', '\n']));
        let unfit = || Failure::usage(format_args!("cannot #include {}", header.display()));
        text += &format!("#include \"{}\"\n", name.ok_or_else(unfit)?);
    }
    Ok(text)
}
