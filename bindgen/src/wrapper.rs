//! The names of the exports through which `wzc cc` reaches what is no function of C.
//!
//! A name says what its wrapper stands for, as in `__wzc_method_2ui6Window4show_0`.

use std::fmt;

use wzc_abi::names::is_identifier;

const PREFIX: &str = "__wzc_";

/// A typedef of this name in a wrapper's result says that the host is to delete the object.
pub const OWNED_RESULT: &str = "__wzc_owned";
/// A macro with this before a number is a string: a name, a tab, and why that has no wrapper.
pub const LEFT_OUT_PREFIX: &str = "__wzc_left_out_";
/// A typedef with this before a union's name says that the union is transparent.
pub const TRANSPARENT_PREFIX: &str = "__wzc_transparent_";

/// What a wrapper does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum WrapperKind {
    /// Calls an inline function of C, or expands a macro.
    Inline,
    /// Returns the address of a variable.
    Variable,
    /// Calls a function of C++, or a static method.
    Function,
    /// Calls a method on its first parameter.
    Method,
    /// Creates an object of the class that it is named after.
    New,
    /// Deletes one.
    Delete,
}

const KINDS: [(WrapperKind, &str); 6] = [
    (WrapperKind::Inline, "inline"),
    (WrapperKind::Variable, "variable"),
    (WrapperKind::Function, "function"),
    (WrapperKind::Method, "method"),
    (WrapperKind::New, "new"),
    (WrapperKind::Delete, "delete"),
];

/// It displays as the wrapper's symbol.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WrapperName {
    /// What it does.
    pub kind: WrapperKind,
    /// The namespaces and classes around the name, from the outermost. Each is an identifier.
    pub scope: Vec<String>,
    /// An identifier.
    pub name: String,
    /// Tells overloads apart.
    pub overload: usize,
}

impl WrapperName {
    /// The debug information counts a longer name as none, and an adapter's is longer still.
    pub const MAX_LENGTH: usize = 230;

    /// The inverse of its display.
    pub fn parse(symbol: &str) -> Option<Self> {
        let symbol = Some(symbol).filter(|it| it.len() <= Self::MAX_LENGTH)?;
        let (word, rest) = symbol.strip_prefix(PREFIX)?.split_once('_')?;
        let (kind, _) = KINDS.into_iter().find(|(_, known)| *known == word)?;
        let (mut rest, overload) = rest.rsplit_once('_')?;
        let mut scope = Vec::new();
        while !rest.is_empty() {
            let (length, tail) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
            let part;
            (part, rest) = tail.split_at_checked(length.parse().ok()?)?;
            scope.push(is_identifier(part).then(|| part.to_owned())?);
        }
        Some(Self { kind, name: scope.pop()?, scope, overload: overload.parse().ok()? })
    }

    /// As C++ spells it.
    pub fn qualified(&self) -> String {
        self.scope.iter().map(|part| format!("{part}::")).chain([self.name.clone()]).collect()
    }
}

impl fmt::Display for WrapperName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = KINDS.iter().find(|(kind, _)| *kind == self.kind).map_or("", |(_, word)| word);
        write!(f, "{PREFIX}{word}_")?;
        for part in self.scope.iter().chain([&self.name]) {
            write!(f, "{}{part}", part.len())?;
        }
        write!(f, "_{}", self.overload)
    }
}

#[test]
fn a_name_survives_a_round_trip() {
    let scope = vec!["_a1".into(), "b_".into()];
    let name = WrapperName { kind: WrapperKind::Method, scope, name: "f_2".into(), overload: 3 };
    assert_eq!(name.to_string(), "__wzc_method_3_a12b_3f_2_3");
    assert_eq!(WrapperName::parse(&name.to_string()), Some(name));
    let deep = format!("__wzc_function_{}_0", "1a".repeat(200));
    for bad in
        [&deep, "__wzc_method__0", "__wzc_method_9f_0", "__wzc_method_1é_0", "__wzc_other_1f_0"]
    {
        assert_eq!(WrapperName::parse(bad), None, "{bad}");
    }
}
