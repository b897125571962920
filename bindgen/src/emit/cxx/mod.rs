//! The C++ bindings: declarations for the templates of `wzc.hpp`.

mod classes;
mod sandbox;
mod scopes;

use std::collections::BTreeSet;

use wzc_abi::names::{export_c_name, is_identifier, is_reserved_in_c};

use super::names::{ItemNames, Namer, listed, namespace_enumerators};
use super::process;
use super::syntax::{c_literal, c_scalar, c_string, left_out, list, paragraphs};
use crate::adapter;
use crate::model::{CFunction, CScalar, CType, Constant, DataModel, Interface};
use classes::Classes;

/// What the bindings themselves define or use in the library's namespace and its sandbox class.
const OWN_NAMES: &str = "std library layout sandbox basic_sandbox ptr fn field size_of long_t \
    ulong_t imports alloc copy callback reset clear_trap raise pointer instance try_alloc \
    try_copy try_callback try_reset try_create";
/// Words that are special only to the preprocessor or in some places, which cannot be `#undef`ined.
const SPECIAL: &str = "defined final override import module likely unlikely noreturn nodiscard \
    deprecated fallthrough maybe_unused carries_dependency no_unique_address assume";

fn is_reserved(name: &str) -> bool {
    is_reserved_field(name) || listed(OWN_NAMES, name)
}

fn is_reserved_field(name: &str) -> bool {
    is_reserved_in_c(name) || name == "layout"
}

struct CxxWriter<'a> {
    name: &'a str,
    interface: &'a Interface,
    /// Where a process sandbox finds the library.
    path: Option<&'a [u8]>,
    names: ItemNames,
    /// The `try_` form of each function.
    try_names: Vec<String>,
    /// Fields and parameters.
    local_names: BTreeSet<String>,
}

pub fn write(name: &str, interface: &Interface, path: Option<&[u8]>) -> String {
    let mut names = ItemNames::of(interface, is_reserved);
    let try_names =
        names.functions.iter().map(|f| names.scope.claim(&format!("try_{f}"))).collect();
    let mut writer =
        CxxWriter { name, interface, path, names, try_names, local_names: BTreeSet::new() };
    let mut classes = Classes::new(interface);
    let members = writer.members(&mut classes);

    let constants = interface.constants.iter().zip(&writer.names.constants);
    let constants = constants.map(|((_, value), name)| writer.constant(name, value)).collect();
    let mut body = vec![writer.library(), constants];
    body.extend((0..interface.enums.len()).map(|index| writer.enumeration(index)));
    body.extend([writer.types(), writer.further_constants(), writer.overloads(&mut classes)]);
    let records = native_spellings(interface).into_iter().enumerate();
    let (layouts, checks): (Vec<_>, String) =
        records.map(|(index, spelling)| writer.layout(index, spelling, &classes)).unzip();
    body.extend(layouts);
    body.extend([writer.helpers(), writer.sandbox(&members), writer.scopes(&classes)]);
    body.push(left_out(interface.left_out.iter().cloned().chain(classes.left_out)));
    writer.file(&paragraphs(body), &checks)
}

fn is_spelled(name: &str) -> bool {
    is_identifier(name) && !is_reserved_in_c(name)
}

/// How C++ names each record after the library's own headers. A tag that is declared inside a struct
/// is global only in C, so a record is named through a field that leads to it, where one does.
fn native_spellings(interface: &Interface) -> Vec<Option<String>> {
    const LONGEST: usize = 400;
    let mut spellings = vec![None; interface.records.len()];
    for (index, record) in interface.records.iter().enumerate() {
        let own = record.spelling.as_ref().filter(|(_, name)| is_spelled(name));
        let own = own.map(|(keyword, name)| format!("{keyword}::{name}"));
        spellings[index] = spellings[index].take().or(own);
        let Some(outer) = spellings[index].clone().filter(|s| s.len() < LONGEST) else { continue };
        for field in record.fields.iter().filter(|field| is_spelled(&field.name)) {
            let (mut ty, mut path) = (&field.ty, field.name.clone());
            while let CType::Pointer { to: inner, .. } | CType::Array { of: inner, .. } = ty {
                ty = inner;
                path += "[0]";
            }
            if let CType::Record(inner) = *ty
                && inner > index
            {
                let place = format!("::std::declval<{outer} &>().{path}");
                spellings[inner].get_or_insert(format!("::std::decay_t<decltype({place})>"));
            }
        }
    }
    spellings
}

impl CxxWriter<'_> {
    fn is_native(&self) -> bool {
        self.interface.machine == DataModel::Native
    }

    /// Its class in `wzc::detail`.
    fn machine(&self) -> &'static str {
        match self.interface.machine {
            DataModel::Wasm32 => "isolated",
            DataModel::X86_64 => "isolated_x86_64",
            DataModel::Native => "native",
            DataModel::Process => "process",
        }
    }

    fn file(&self, body: &str, checks: &str) -> String {
        let name = self.name;
        let all = self.names.scope.identifiers().chain(&self.local_names);
        let all: BTreeSet<_> = all.filter(|name| !listed(SPECIAL, name)).collect();
        let hide =
            all.iter().map(|name| format!("#pragma push_macro(\"{name}\")\n#undef {name}\n"));
        let restore = all.iter().map(|name| format!("#pragma pop_macro(\"{name}\")\n"));
        let (hide, restore): (String, String) = (hide.collect(), restore.collect());
        let inner = self.machine();
        let (what, guard, include) = match self.interface.machine {
            DataModel::Native => {
                ("NOT sandboxed: the native build of", "NATIVE_HPP", "wzc.h".into())
            }
            DataModel::Process => {
                ("In a process sandbox: the library", "HPP", "wzc/process.hpp".into())
            }
            _ => ("The sandboxed library", "HPP", format!("{name}.wzc.h")),
        };
        let opaque = match self.is_native() {
            true => format!(
                "\n// CMake lists the structs here whose native layout is not as predicted.\n\
                 #if !defined WZC_CHECK_LAYOUT && __has_include(\"{name}.wzc.opaque.h\")\n\
                 #include \"{name}.wzc.opaque.h\"\n#endif\n"
            ),
            false => String::new(),
        };
        let checks = match self.is_native() {
            true => format!(
                "\n// Define this after including the library's own headers, to compare the layouts.\n\
                 #ifdef WZC_CHECK_LAYOUT\n{checks}#endif\n"
            ),
            false => String::new(),
        };
        format!(
            "\
// {what} {name}, for C++17. Generated by wzc: do not edit.
// The declarations start at \"namespace wzc::guest\".

#ifndef WZCM_{name}_{guard}
#define WZCM_{name}_{guard}

#include <wzc.hpp>

#include \"{include}\"
{opaque}
// Any name of the library's may be a macro in the host, above all if it includes the real header.
{hide}
namespace wzc::guest::{name} {{
inline namespace wzc_{inner} {{

{body}
}}  // namespace wzc_{inner}
}}  // namespace wzc::guest::{name}
{checks}
{restore}
#endif
"
        )
    }

    /// `prefix` goes before each name of the library's namespace.
    fn ty(&self, ty: &CType, prefix: &str) -> String {
        let name = match ty {
            CType::Void => return "void".into(),
            CType::Scalar(CScalar::Long) => "long_t",
            CType::Scalar(CScalar::ULong) => "ulong_t",
            CType::Scalar(scalar) => return c_scalar(*scalar, self.interface.machine).into(),
            CType::Enum(index) => &self.names.enums[*index],
            CType::Record(index) => &self.names.records[*index],
            CType::Alias(index) => &self.names.aliases[*index],
            CType::Pointer { to, is_const } => {
                &format!("ptr<{}{}>", if *is_const { "const " } else { "" }, self.ty(to, prefix))
            }
            CType::FunctionPointer(signature) => {
                let params: Vec<_> = signature.params.iter().map(|p| self.ty(p, prefix)).collect();
                let plain =
                    format!("{}({})", self.ty(&signature.result, prefix), params.join(", "));
                match adapter::number(self.interface, signature) {
                    0 => &format!("fn<{plain}>"),
                    number => return format!("::wzc::fn<{prefix}library, {plain}, {number}>"),
                }
            }
            CType::Array { of, length } => {
                return format!("::wzc::array<{}, {length}>", self.ty(of, prefix));
            }
        };
        format!("{prefix}{name}")
    }

    fn library(&self) -> String {
        let scalar = |scalar| c_scalar(scalar, self.interface.machine);
        let (long, ulong) = (scalar(CScalar::Long), scalar(CScalar::ULong));
        let machine = self.machine();
        let declarations: String = match self.path {
            Some(path) => process::library_file(path, self.interface),
            None if self.is_native() => {
                let functions = self.interface.functions.iter().map(|f| self.native_declaration(f));
                let variables =
                    self.interface.variables.iter().filter(|it| is_identifier(&it.name));
                let variables = variables.map(|it| {
                    format!("extern char {}[] __asm__(\"{}\");\n", self.callee(&it.export), it.name)
                });
                functions.chain(variables).collect()
            }
            None => String::new(),
        };
        let [malloc, free] =
            self.interface.allocator.each_ref().map(|export| match self.interface.has_heap() {
                true => self.callee(export),
                false => "nullptr".into(),
            });
        let definitions = format!(
            "\
template <class>
union layout {{
  static constexpr uint32_t wzc_size = 0;
  ::wzc::detail::place wzc_place;
}};

struct wzc_helpers_of_library;

struct library {{
  using wzc_machine = ::wzc::detail::{machine};
  using wzc_helpers = wzc_helpers_of_library;
  template <class wzc_type>
  using wzc_layout = layout<wzc_type>;
  static constexpr auto wzc_malloc = {malloc};
  static constexpr auto wzc_free = {free};
}};

using wzc_library = library;
using long_t = {long};
using ulong_t = {ulong};
template <class wzc_type>
using ptr = ::wzc::ptr<library, wzc_type>;
template <class wzc_type>
using fn = ::wzc::fn<library, wzc_type>;
template <class wzc_type, uint32_t wzc_offset, unsigned wzc_shift = 0, unsigned wzc_width = 0>
using field = ::wzc::ref<library, wzc_type, wzc_offset, wzc_shift, wzc_width>;
template <class wzc_type>
inline constexpr size_t size_of = ::wzc::detail::size_of<library, wzc_type>();
"
        );
        paragraphs([declarations, definitions])
    }

    fn callee(&self, export: &str) -> String {
        let name = export_c_name(self.name, export);
        match self.interface.machine {
            DataModel::Native => format!("wzc_{name}"),
            DataModel::Process => {
                let line = self.interface.functions.iter().take_while(|it| it.export != export);
                format!("::wzc::detail::listed<{}>", line.count())
            }
            _ => format!("::{name}"),
        }
    }

    /// The label keeps it from clashing with the declaration in the library's own header.
    fn native_declaration(&self, function: &CFunction) -> String {
        let carrier =
            |ty| self.interface.carrier(ty).map_or("void", |c| c_scalar(c, DataModel::Native));
        let signature = &function.signature;
        let params: Vec<_> = signature.params.iter().map(|param| carrier(param).into()).collect();
        let start = format!("{} {}", carrier(&signature.result), self.callee(&function.export));
        // The assembler sees the label unquoted.
        let label = match is_identifier(&function.export) {
            true => format!(" __asm__({})", c_string(function.export.as_bytes())),
            false => String::new(),
        };
        list(&start, &params, &format!("{label};\n"), "    ")
    }

    fn constant(&self, name: &str, constant: &Constant) -> String {
        let literal = c_literal(constant);
        let definition = match constant {
            Constant::Integer(_, ty) | Constant::Float(_, ty) => {
                format!("{} {name} = {literal}", self.ty(&CType::Scalar(*ty), ""))
            }
            Constant::Text(_) => format!("char {name}[] = {literal}"),
            Constant::Pointer(_, ty) => format!("{} {name}{{nullptr, {literal}}}", self.ty(ty, "")),
        };
        format!("inline constexpr {definition};\n")
    }

    fn further_constants(&mut self) -> String {
        let mut text = String::new();
        for (name, constant) in &self.interface.further_constants {
            let name = self.names.scope.claim(name);
            text += &self.constant(&name, constant);
        }
        for (name, index, value) in namespace_enumerators(self.interface) {
            let (name, ty) = (self.names.scope.claim(&name), &self.names.enums[index]);
            let value = c_literal(&Constant::Integer(value, self.interface.enums[index].repr));
            text += &format!("inline constexpr {ty} {name}{{{value}}};\n");
        }
        text
    }

    /// With a fixed underlying type, every number that the guest may choose is a valid value.
    fn enumeration(&mut self, index: usize) -> String {
        let (item, name) = (&self.interface.enums[index], &self.names.enums[index]);
        let mut namer = Namer::new(is_reserved_field);
        let own: Vec<_> = item.values.iter().map(|(name, _)| namer.claim(name)).collect();
        let names = if item.is_in_namespace { &own } else { &self.names.enumerators[index] };
        let literal = |value| c_literal(&Constant::Integer(value, item.repr));
        let values = item.values.iter().zip(names);
        let values: String =
            values.map(|((_, value), name)| format!("  {name} = {},\n", literal(*value))).collect();
        let repr = c_scalar(item.repr, self.interface.machine);
        if !item.is_in_namespace {
            let repr = self.ty(&CType::Scalar(item.repr), "");
            return format!("enum {name} : {repr} {{\n{values}}};\n");
        }
        // Its enumerators stay inside it, and yet convert to numbers.
        let text = format!(
            "struct wzc_enum_{name} {{ enum wzc_type : {repr} {{\n{values}}}; }};\n\
             using {name} = wzc_enum_{name}::wzc_type;\n"
        );
        self.local_names.extend(own);
        text
    }

    fn types(&self) -> String {
        let records = self.names.records.iter().map(|name| format!("struct {name};\n"));
        let aliases = self.interface.aliases.iter().zip(&self.names.aliases);
        let aliases =
            aliases.map(|(alias, name)| format!("using {name} = {};\n", self.ty(&alias.ty, "")));
        let comment = "// These exist only in the guest's memory.\n".to_owned();
        let comment = (!self.names.records.is_empty()).then_some(comment);
        paragraphs([comment.into_iter().chain(records).collect(), aliases.collect()])
    }

    /// The fields of a record, and the assertions that compare them with the real header's.
    fn layout(
        &mut self,
        index: usize,
        spelling: Option<String>,
        classes: &Classes,
    ) -> (String, String) {
        let record = &self.interface.records[index];
        let Some(size) = record.size else { return Default::default() };
        let mut namer = Namer::new(is_reserved_field);
        let names: Vec<_> = record.fields.iter().map(|field| namer.claim(&field.name)).collect();
        let methods = classes.method_names(index, &mut namer);
        let hides_a_type =
            namer.identifiers().any(|name| self.names.scope.has(name) || is_reserved(name));
        let prefix =
            if hides_a_type { format!("::wzc::guest::{}::", self.name) } else { String::new() };

        let opaque = format!("WZCM_{}_OPAQUE_{}", self.name, self.names.records[index]);
        let check = |condition: &dyn Fn(&str) -> String| {
            let Some(spelling) = &spelling else { return String::new() };
            let (condition, name) = (condition(spelling), &self.names.records[index]);
            format!("WZC_SAME_LAYOUT({opaque}, \"{name}\", ({condition}));\n")
        };
        let mut checks = check(&|ty| format!("sizeof({ty}) == {size}"));
        let mut fields = String::new();
        for (field, name) in record.fields.iter().zip(&names) {
            let (ty, offset) = (self.ty(&field.ty, &prefix), field.offset);
            let bits = field.bits.map_or(String::new(), |b| format!(", {}, {}", b.shift, b.width));
            fields += &format!("  {prefix}field<{ty}, {offset}{bits}> {name};\n");
            if field.bits.is_none() && *name == field.name {
                checks += &check(&|ty| format!("offsetof({ty}, {name}) == {offset}"));
            }
        }
        fields += &self.class_members(index, &methods, classes, &prefix);
        self.local_names.extend(namer.identifiers().cloned());
        let layout = format!(
            "template <>\nunion layout<{}> {{\n  static constexpr uint32_t wzc_size = {size};\n  \
             ::wzc::detail::place wzc_place;\n{fields}}};\n",
            self.names.records[index]
        );
        match self.is_native() {
            true => (format!("#ifndef {opaque}\n{layout}#endif\n"), checks),
            false => (layout, checks),
        }
    }
}
