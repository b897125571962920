//! The namespaces and classes of C++, as further names for what the bindings have without a scope.

use std::collections::{BTreeMap, BTreeSet};

use super::classes::Classes;
use super::{CxxWriter, is_reserved_field};
use crate::emit::names::Namer;
use crate::emit::syntax::{c_literal, paragraphs};
use crate::model::{CType, Constant, ScopePath};

struct ScopeText {
    is_class: bool,
    namer: Namer,
    lines: String,
}

struct Scopes {
    /// The index of each record, by its scope and its name.
    records: BTreeMap<ScopePath, usize>,
    texts: BTreeMap<ScopePath, ScopeText>,
}

impl Scopes {
    fn of(&mut self, path: &[String]) -> &mut ScopeText {
        let is_class = self.records.contains_key(path);
        let empty =
            || ScopeText { is_class, namer: Namer::new(is_reserved_field), lines: String::new() };
        self.texts.entry(path.to_vec()).or_insert_with(empty)
    }

    /// Adds what `line` makes of the identifier for `name`, and of the keyword of a variable there.
    fn add(&mut self, path: &[String], name: &str, line: impl FnOnce(&str, &str) -> String) {
        if !path.is_empty() {
            let scope = self.of(path);
            let keyword = if scope.is_class { "static" } else { "inline" };
            scope.lines += &format!("  {}\n", line(&scope.namer.claim(name), keyword));
        }
    }
}

impl CxxWriter<'_> {
    pub(super) fn scopes(&mut self, classes: &Classes) -> String {
        let interface = self.interface;
        if interface.cxx_functions.is_empty() && classes.aliases.is_empty() {
            return String::new();
        }
        let records = interface.records.iter().enumerate().rev();
        let records =
            records.map(|(at, it)| ([&it.scope[..], std::slice::from_ref(&it.name)].concat(), at));
        let mut scopes = Scopes { records: records.collect(), texts: BTreeMap::new() };
        for (path, index) in scopes.records.clone() {
            scopes.of(&path).namer.exclude(self.names.records[index].clone());
        }
        self.fill(&mut scopes, classes);

        let (mut parts, mut defined) = (Vec::new(), BTreeSet::new());
        let by_index: BTreeMap<_, _> =
            scopes.records.iter().map(|(path, &at)| (at, &scopes.texts[path])).collect();
        let lines = |index| by_index.get(&index).map_or("", |scope| &scope.lines[..]);
        for index in 0..interface.records.len() {
            let ancestors = classes.ancestors(index);
            if !ancestors.is_empty() || !lines(index).is_empty() {
                self.define_class(index, classes, &lines, &mut defined, &mut parts);
            }
        }
        parts.extend(self.namespaces(&mut scopes));
        self.local_names
            .extend(scopes.texts.values().flat_map(|it| it.namer.identifiers()).cloned());
        paragraphs(parts)
    }

    fn fill(&self, scopes: &mut Scopes, classes: &Classes) {
        let (interface, prefix) = (self.interface, format!("::wzc::guest::{}::", self.name));
        let mut add_type = |scope: &ScopePath, name: &str, ty: &CType| {
            scopes.add(scope, name, |name, _| format!("using {name} = {};", self.ty(ty, &prefix)));
        };
        let mut named = BTreeSet::new();
        let records = interface
            .records
            .iter()
            .enumerate()
            .map(|(at, it)| (&it.scope, &it.name, CType::Record(at)));
        let enums = interface
            .enums
            .iter()
            .enumerate()
            .map(|(at, it)| (&it.scope, &it.name, CType::Enum(at)));
        let aliases =
            interface.scoped_aliases.iter().map(|(scope, it)| (scope, &it.name, it.ty.clone()));
        for (scope, name, ty) in records.chain(enums).chain(aliases) {
            let is_standard = scope.first().is_some_and(|it| it == "std" || it.starts_with("__"));
            if !is_standard && wzc_abi::names::is_identifier(name) && named.insert((scope, name)) {
                add_type(scope, name, &ty);
            }
        }
        for (index, item) in interface.enums.iter().enumerate().filter(|(_, it)| !it.is_scoped) {
            let ty = self.ty(&CType::Enum(index), &prefix);
            for (name, value) in &item.values {
                let value = c_literal(&Constant::Integer(*value, item.repr));
                scopes.add(&item.scope, name, |name, keyword| {
                    format!("{keyword} constexpr {ty} {name}{{{value}}};")
                });
            }
        }
        for (scope, name, members) in &classes.aliases {
            for (name, member) in [name.clone(), format!("try_{name}")].iter().zip(members) {
                scopes.add(scope, name, |name, keyword| {
                    format!("WZC_SCOPED({keyword}, {name}, {member})")
                });
            }
        }
    }

    /// It has the class's bases, so that overloads are chosen as in the library.
    fn define_class<'t>(
        &self,
        index: usize,
        classes: &Classes,
        lines: &dyn Fn(usize) -> &'t str,
        defined: &mut BTreeSet<usize>,
        parts: &mut Vec<String>,
    ) {
        if !defined.insert(index) {
            return;
        }
        let ancestors = classes.ancestors(index);
        let direct = self.interface.records[index].bases.iter().filter(|it| ancestors.contains(it));
        let mut bases = Vec::new();
        for &(base, _) in direct {
            self.define_class(base, classes, lines, defined, parts);
            bases.push(&self.names.records[base][..]);
        }
        let (name, colon) = (&self.names.records[index], if bases.is_empty() { "" } else { " : " });
        let (bases, lines) = (bases.join(", "), lines(index));
        parts.push(format!("struct {name}{colon}{bases} {{\n  ~{name}() = delete;\n{lines}}};\n"));
    }

    fn namespaces(&mut self, scopes: &mut Scopes) -> Vec<String> {
        let is_in_class = |path: &ScopePath| {
            (1..=path.len()).any(|end| scopes.records.contains_key(&path[..end]))
        };
        let paths: Vec<_> =
            scopes.texts.keys().filter(|path| !is_in_class(path)).cloned().collect();
        let mut identifiers = BTreeMap::<ScopePath, String>::new();
        let mut parts = Vec::new();
        for path in paths {
            let mut spelled = Vec::new();
            for end in 1..=path.len() {
                let (outer, name) = (&path[..end - 1], &path[end - 1]);
                let identifier =
                    identifiers.entry(path[..end].to_vec()).or_insert_with(|| match outer {
                        [] => self.names.scope.claim(name),
                        _ => scopes.of(outer).namer.claim(name),
                    });
                spelled.push(identifier.clone());
            }
            parts.push(format!(
                "namespace {} {{\n{}}}\n",
                spelled.join("::"),
                scopes.texts[&path].lines
            ));
        }
        parts
    }
}
