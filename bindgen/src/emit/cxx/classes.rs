//! The functions and classes of C++.
//!
//! Each set of overloads is declared again over the host's types, and never defined. The host's
//! compiler then chooses among them, and the result's type says which wrapper to call.

use std::collections::{BTreeMap, BTreeSet};

use super::CxxWriter;
use super::sandbox::MemberNames;
use crate::emit::names::{Namer, flatten};
use crate::emit::syntax::{c_scalar, list};
use crate::model::{CScalar, CType, CxxFunction, Interface, ScopePath};
use crate::wrapper::WrapperKind;

/// A class has no more, which also ends a circle of bases.
const MAX_ANCESTORS: usize = 64;

struct Overloads<'a> {
    /// The name of the declarations.
    chooser: String,
    functions: Vec<&'a CxxFunction>,
}

#[derive(Default)]
struct Class<'a> {
    methods: BTreeMap<&'a str, Overloads<'a>>,
    constructors: Option<Overloads<'a>>,
    destructor: Option<&'a CxxFunction>,
}

pub struct Classes<'a> {
    interface: &'a Interface,
    /// By the index of the record.
    classes: BTreeMap<usize, Class<'a>>,
    functions: BTreeMap<(&'a ScopePath, &'a String), Overloads<'a>>,
    /// The members of the sandbox that a scope has a name for too.
    pub aliases: Vec<(ScopePath, String, MemberNames)>,
    pub left_out: Vec<(String, String)>,
}

/// A method as a class has it: its own or inherited.
pub struct MethodName<'a> {
    names: MemberNames,
    chooser: &'a str,
}

impl<'a> Classes<'a> {
    pub fn new(interface: &'a Interface) -> Self {
        let (classes, functions, aliases, left_out) = Default::default();
        let mut found = Self { interface, classes, functions, aliases, left_out };
        let mut choosers = Namer::new(|_| false);
        for function in &interface.cxx_functions {
            let (name, signature) = (&function.name, &function.function.signature);
            let empty = || {
                let owner = name.scope.last().map_or(String::new(), |it| format!("{it}_"));
                let chooser = choosers.claim(&format!("choose_{owner}{}", name.name));
                Overloads { chooser: format!("wzc_{chooser}"), functions: Vec::new() }
            };
            let object = match name.kind {
                WrapperKind::New => Some(&signature.result),
                _ => signature.params.first(),
            };
            let record = object.and_then(|ty| record_behind(interface, ty));
            let overloads = match (name.kind, record) {
                (WrapperKind::Function, _) => {
                    found.functions.entry((&name.scope, &name.name)).or_insert_with(empty)
                }
                (_, None) => {
                    found.left_out.push((name.qualified(), "its class is opaque".into()));
                    continue;
                }
                (WrapperKind::Delete, Some(record)) => {
                    found.classes.entry(record).or_default().destructor = Some(function);
                    continue;
                }
                (WrapperKind::New, Some(record)) => {
                    found.classes.entry(record).or_default().constructors.get_or_insert_with(empty)
                }
                (_, Some(record)) => {
                    let class = found.classes.entry(record).or_default();
                    class.methods.entry(&name.name).or_insert_with(empty)
                }
            };
            overloads.functions.push(function);
        }
        found
    }

    pub fn add_alias_of_member(&mut self, scope: &ScopePath, name: &str, member: &MemberNames) {
        self.aliases
            .extend((!scope.is_empty()).then(|| (scope.clone(), name.into(), member.clone())));
    }

    /// The bases of a record and theirs, nearest first, each with its offset. One that it has twice
    /// is left out, as in C++.
    pub fn ancestors(&self, record: usize) -> Vec<(usize, u32)> {
        let mut all = vec![(record, 0_u32)];
        let mut next = 0;
        while let Some(&(derived, offset)) = all.get(next) {
            let bases = self.interface.records[derived].bases.iter();
            all.extend(bases.map(|&(base, inner)| (base, offset.saturating_add(inner))));
            if all.len() > MAX_ANCESTORS {
                return Vec::new();
            }
            next += 1;
        }
        let is_unique = |base| all.iter().filter(|(other, _)| *other == base).count() == 1;
        all[1..].iter().copied().filter(|(base, _)| is_unique(*base)).collect()
    }

    pub fn method_names(&self, record: usize, namer: &mut Namer) -> Vec<MethodName<'_>> {
        let lineage = [record].into_iter().chain(self.ancestors(record).into_iter().map(|it| it.0));
        let methods = lineage.filter_map(|it| self.classes.get(&it)).flat_map(|it| &it.methods);
        let mut seen = BTreeSet::new();
        let named = methods.filter(|(name, _)| seen.insert(*name));
        let named: Vec<_> = named.map(|(name, overloads)| (namer.claim(name), overloads)).collect();
        let both = named.into_iter().map(|(name, overloads)| {
            let try_name = namer.claim(&format!("try_{name}"));
            MethodName { names: [name, try_name], chooser: &overloads.chooser }
        });
        both.collect()
    }
}

/// The record that `ty` points to, if its size is known.
fn record_behind(interface: &Interface, ty: &CType) -> Option<usize> {
    let CType::Pointer { to, .. } = interface.peel(ty) else { return None };
    let &CType::Record(index) = interface.peel(to) else { return None };
    interface.records[index].size.map(|_| index)
}

impl CxxWriter<'_> {
    /// The lines of `sandbox` for the functions and the static methods.
    pub(super) fn overloaded_members(&mut self, classes: &mut Classes) -> String {
        let keys: Vec<_> = classes.functions.keys().copied().collect();
        let mut text = String::new();
        for (key, flat) in keys.iter().zip(flatten(self.interface, &keys)) {
            let member = self.claim_member(&flat);
            let ([name, try_name], chooser) = (&member, &classes.functions[key].chooser);
            let chosen = format!("WZC_CHOSEN({chooser}, wzc_types)");
            text += &format!(
                "\n  template <class... wzc_types>\n  \
                 auto {name}(const wzc_types &...wzc_all) {{ return wzc_value({try_name}(wzc_all...)); }}\n  \
                 template <class... wzc_types>\n  auto {try_name}(const wzc_types &...wzc_all) {{\n    \
                 return wzc_try_wrapped<{chosen}>(wzc_all...);\n  }}\n"
            );
            classes.add_alias_of_member(key.0, key.1, &member);
        }
        text
    }

    /// The declarations of all overloads.
    pub(super) fn overloads(&mut self, classes: &mut Classes) -> String {
        let of_classes = classes
            .classes
            .values()
            .flat_map(|it| it.constructors.iter().chain(it.methods.values()));
        let mut text = String::new();
        for Overloads { chooser, functions } in classes.functions.values().chain(of_classes) {
            // The host has one type for `long` and for the integer of its size, and that one wins.
            let has_long = |function: &&CxxFunction| {
                let mut params = function.function.signature.params.iter();
                params.any(|ty| {
                    matches!(self.interface.peel(ty), CType::Scalar(CScalar::Long | CScalar::ULong))
                })
            };
            let mut functions = functions.clone();
            functions.sort_by_key(has_long);
            let mut seen = BTreeSet::new();
            for function in functions {
                let params = &function.function.signature.params;
                let types: Vec<_> =
                    params.iter().map(|ty| self.chosen_by(&self.canonical(ty))).collect();
                if !seen.insert(types.clone()) {
                    let own: Vec<_> = params.iter().map(|ty| self.chosen_by(ty)).collect();
                    let name = format!("{}({})", function.name.qualified(), own.join(", "));
                    classes.left_out.push((
                        name,
                        "it has the same types in the host as another overload".into(),
                    ));
                    continue;
                }
                let names = self.names.scope.params(&function.function);
                let params: Vec<_> = types
                    .iter()
                    .zip(&names)
                    .map(|(ty, it)| format!("{ty} {it}").replace("* ", "*"))
                    .collect();
                text += &list(
                    &format!("[[maybe_unused]] {}\n{chooser}", self.wrapper(function, "")),
                    &params,
                    ";\n",
                    "    ",
                );
                self.local_names.extend(names);
            }
        }
        match text.is_empty() {
            true => text,
            false => format!("// Never defined: they only choose among overloads.\n{text}"),
        }
    }

    /// `ty` without typedefs and `long`, so that the same type is spelt the same.
    fn canonical(&self, ty: &CType) -> CType {
        let is_wide = self.interface.machine.word_size() == 8;
        match self.interface.peel(ty) {
            CType::Scalar(CScalar::Long) => {
                CType::Scalar(if is_wide { CScalar::I64 } else { CScalar::I32 })
            }
            CType::Scalar(CScalar::ULong) => {
                CType::Scalar(if is_wide { CScalar::U64 } else { CScalar::U32 })
            }
            CType::Pointer { to, is_const } => {
                CType::Pointer { to: self.canonical(to).into(), is_const: *is_const }
            }
            other => other.clone(),
        }
    }

    /// What `wzc::detail::stand_in` makes of a value of this type.
    fn chosen_by(&self, ty: &CType) -> String {
        match ty {
            CType::Pointer { to, is_const } => {
                format!("{}{} *", if *is_const { "const " } else { "" }, self.ty(to, ""))
            }
            CType::Scalar(number) => c_scalar(*number, self.interface.machine).into(),
            _ => self.ty(ty, ""),
        }
    }

    fn wrapper(&self, function: &CxxFunction, prefix: &str) -> String {
        let signature = &function.function.signature;
        let params: Vec<_> = signature.params.iter().map(|ty| self.ty(ty, prefix)).collect();
        let is_owned =
            function.owns_result && record_behind(self.interface, &signature.result).is_some();
        format!(
            "::wzc::detail::{}<{},\n    {}({})>",
            if is_owned { "creating" } else { "wrapped" },
            self.callee(&function.function.export),
            self.ty(&signature.result, prefix),
            params.join(", ")
        )
    }

    /// The lines of a record's `layout` after its fields.
    pub(super) fn class_members(
        &self,
        index: usize,
        methods: &[MethodName],
        classes: &Classes,
        prefix: &str,
    ) -> String {
        let record = |index| self.ty(&CType::Record(index), prefix);
        let mut text = String::new();
        for (base, offset) in classes.ancestors(index) {
            text += &format!("  WZC_BASE({}, {offset})\n", record(base));
        }
        if let Some(class) = classes.classes.get(&index) {
            text.extend(
                class.constructors.iter().map(|it| format!("  WZC_CONSTRUCTORS({})\n", it.chooser)),
            );
            text.extend(
                class
                    .destructor
                    .map(|it| format!("  using wzc_delete = {};\n", self.wrapper(it, prefix))),
            );
        }
        for MethodName { names: [name, try_name], chooser } in methods {
            text += &format!("  WZC_METHOD({}, {name}, {try_name}, {chooser})\n", record(index));
        }
        text
    }
}
