//! `wzc shim`: the C source of a library that has the original's interface, and calls a guest.
//!
//! The host's types come from the real headers, which the source includes. The guest's debug
//! information gives only numbers: sizes and offsets in its own memory. `<wzc/shim.h>` does the rest.

mod callback;
mod element;
mod function;
mod holder;
mod parameter;
mod rules;
mod types;
mod value;

use std::collections::BTreeMap;

use wzc_abi::names::export_c_name;

use crate::dwarf::{self, PROTOTYPE_PREFIX};
use crate::elf::ElfFile;
use crate::emit::syntax::paragraphs;
use crate::error::Error;
use crate::model::{C_ALLOCATOR, DataModel};
use crate::module::GuestFile;
use element::Element;
use rules::Declaration;
pub use rules::Rules;
use types::Sides;

/// The name under which the guest is to be compiled.
pub const MODULE: &str = "sandboxed";
/// A call has a bit for each.
const MAX_CALLBACKS: usize = 64;

/// The source of a shim.
#[derive(Debug)]
#[non_exhaustive]
pub struct Shim {
    /// It includes the plain header of [`MODULE`].
    pub source: String,
    /// The functions that it defines.
    pub functions: Vec<String>,
}

impl Rules {
    /// C source whose debug information has the host's types of `functions`. Its file's stem must be
    /// [`INTERFACE_UNIT`](crate::INTERFACE_UNIT).
    pub fn declarations(&self, functions: &[&str]) -> String {
        let prototype = |name| {
            format!("#undef {name}\n__typeof__({name}) *const {PROTOTYPE_PREFIX}{name} = 0;\n")
        };
        format!(
            "#define _GNU_SOURCE 1\n{}{}",
            self.directives,
            String::from_iter(functions.iter().map(prototype))
        )
    }

    /// The names of its functions that `guest` exports. It is an error if it lacks one that is not
    /// optional.
    pub fn functions_of(&self, guest: &[u8]) -> Result<Vec<&str>, Error> {
        let exports = crate::exported_functions(guest)?;
        let found =
            self.functions.iter().filter_map(|function| match exports.contains(&function.name) {
                true => Some(Ok(&function.name[..])),
                false => (!function.is_optional)
                    .then(|| Err(function.error("the guest does not export it"))),
            });
        found.collect()
    }
}

impl Declaration {
    fn error(&self, cause: &str) -> Error {
        Error(about(&format!("line {}: {}", self.line, self.name))(cause.into()))
    }
}

/// Says what a cause is about, unless it comes from another rule and so has its own line.
fn about(subject: &str) -> impl Fn(String) -> String {
    move |cause| if cause.starts_with("line ") { cause } else { format!("{subject}: {cause}") }
}

/// `declarations` is an executable that was linked from [`Rules::declarations`].
pub fn shim(rules: &Rules, guest: &[u8], declarations: &[u8]) -> Result<Shim, Error> {
    let functions: Vec<String> = rules.functions_of(guest)?.into_iter().map(Into::into).collect();
    let host = dwarf::read_symbols(&ElfFile::parse(declarations)?, DataModel::Process, &functions)?;
    let guest = GuestFile::parse(guest)?;
    let guest = dwarf::read(&guest, guest.machine, C_ALLOCATOR, &mut Vec::new())?;
    if !guest.has_heap() {
        return Err(Error("the guest must export malloc and free".into()));
    } else if let Some(extra) = rules.callbacks.get(MAX_CALLBACKS) {
        return Err(extra.error(&format!("there can be at most {MAX_CALLBACKS} callbacks")));
    }
    let (elements, callbacks, shares, watched) = Default::default();
    let sides = Sides { host: &host, guest: &guest };
    let mut writer = ShimWriter { rules, sides, elements, callbacks, shares, watched };
    // A struct that the guest fills later is known only from the function that takes it.
    let covered = rules.functions.iter().filter(|function| functions.contains(&function.name));
    let mut write_all = || -> Result<Vec<_>, _> {
        covered.clone().map(|it| writer.function(it).map_err(|cause| it.error(&cause))).collect()
    };
    let definitions = write_all().and_then(|_| write_all())?;
    Ok(Shim { source: writer.file(definitions), functions })
}

struct ShimWriter<'a> {
    rules: &'a Rules,
    sides: Sides<'a>,
    elements: Vec<Element<'a>>,
    /// Those that are in use, by their index in the rules.
    callbacks: BTreeMap<usize, callback::CallbackText>,
    /// What each of a handle's shares is for.
    shares: Vec<String>,
    /// For each share that the guest goes on filling, the statement that fetches it.
    watched: BTreeMap<usize, String>,
}

impl ShimWriter<'_> {
    /// The index of the share with this purpose.
    fn share(&mut self, purpose: &str) -> usize {
        self.shares.iter().position(|known| known == purpose).unwrap_or_else(|| {
            self.shares.push(purpose.into());
            self.shares.len() - 1
        })
    }

    fn file(&self, functions: Vec<String>) -> String {
        let Rules { directives, kept, callbacks, .. } = self.rules;
        let [malloc, free] = C_ALLOCATOR.map(|name| export_c_name(MODULE, name));
        let members: String =
            self.callbacks.values().map(|it| format!(" \\\n  {};", it.member)).collect();
        let has_shared_calls =
            self.rules.functions.iter().any(|it| !it.has_own_sandbox && !it.calls.is_empty());
        let start = format!(
            "\
/* A library that calls a sandboxed one. Generated by wzc from its rules: do not edit. */

#define _GNU_SOURCE 1
{directives}
#include \"{MODULE}.wzc.h\"

#define WZC_SHIM_WORD {}
#define WZC_SHIM_KEPT {kept}{members}
#define WZC_SHIM_CALLBACKS {}
#define WZC_SHIM_SHARED_CALLS {has_shared_calls}
#define WZC_SHIM_SHARES {}
#define wzc_shim_new(options, out) {MODULE}_new(options, NULL, ({MODULE} **)(out))
#define wzc_shim_malloc(instance, size, out) {malloc}(({MODULE} *)(instance), size, out)
#define wzc_shim_free(instance, address) {free}(({MODULE} *)(instance), address)
#include <wzc/shim.h>
",
            self.sides.guest.machine.word_size(),
            callbacks.len(),
            self.shares.len(),
        );
        let declared = self.callbacks.values().map(|callback| format!("{};\n", callback.prototype));
        let elements = self.elements.iter().map(Element::declaration);
        let parts = [start, declared.collect(), elements.collect()].into_iter();
        let parts = parts.chain(self.elements.iter().flat_map(Element::definitions));
        paragraphs(
            parts.chain(self.callbacks.values().map(|it| it.definition.clone())).chain(functions),
        )
    }
}

/// The statement for a `check` clause.
fn check(condition: &str) -> String {
    format!("if (!call->has_failed) wzc_require(call, {condition}, \"the guest fails a check\");")
}

/// A function of C, from its statements.
fn define(start: &str, body: &[String]) -> String {
    let lines = body.iter().flat_map(|statement| statement.lines());
    format!("{start} {{\n{}}}\n", String::from_iter(lines.map(|line| format!("  {line}\n"))))
}

/// `statements`, as the body of a block.
fn block(start: &str, statements: &[String]) -> String {
    define(start, statements).trim_end().into()
}
