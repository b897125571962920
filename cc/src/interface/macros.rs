//! `--export-macro`: a macro, with the prototype that it would have as a function.

use wzc_abi::names::is_identifier;
use wzc_command::failure::{Failure, Outcome};

/// What goes before a macro's name to give that of the function with its prototype.
pub const DECLARED_PREFIX: &str = "__wzc_macro_";

pub struct ExportedMacro {
    pub name: String,
    /// That of the function.
    pub declaration: String,
    /// A use of the macro, with the arguments `__wzc_0`, `__wzc_1` and so on.
    pub usage: String,
}

impl ExportedMacro {
    /// `prototype` is like `int deflateInit(z_streamp strm, int level)`, or `PyObject *Py_None`.
    pub fn parse(prototype: &str) -> Outcome<Self> {
        let text = prototype.trim().trim_end_matches(';').trim_end();
        let (start, params) =
            text.split_once('(').map_or((text, None), |(a, b)| (a.trim_end(), Some(b)));
        let result = start.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || c == '_');
        let name = &start[result.len()..];
        let params = params.map(|rest| rest.strip_suffix(')').map(str::trim));
        if !is_identifier(name)
            || result.trim().is_empty()
            || params == Some(None)
            || text.contains(['\n', '\r', ';', '#', '{', '.', '/', '\\'])
        {
            return Err(Failure::usage(format_args!(
                "--export-macro takes a prototype without `...`, such as 'int twice(int n)', and not {prototype:?}"
            )));
        }
        let list = params.flatten().filter(|list| !["", "void"].contains(list));
        let arguments: Vec<_> =
            (0..list.map_or(0, count)).map(|at| format!("__wzc_{at}")).collect();
        Ok(Self {
            name: name.into(),
            declaration: format!("{result}{DECLARED_PREFIX}{name}({});", list.unwrap_or("void")),
            usage: params.map_or(name.into(), |_| format!("{name}({})", arguments.join(", "))),
        })
    }
}

fn count(list: &str) -> usize {
    let mut depth = 0;
    let is_separator = |&c: &char| {
        depth += i32::from("(<[".contains(c)) - i32::from(")>]".contains(c));
        c == ',' && depth == 0
    };
    1 + list.chars().filter(is_separator).count()
}
