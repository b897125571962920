//! The class `sandbox`, with a member for each function and variable, and the helpers that its base uses.

use std::collections::BTreeMap;

use super::CxxWriter;
use super::classes::Classes;
use crate::emit::names::variable_names;
use crate::emit::syntax::{c_scalar, c_string, list};
use crate::model::{CFunction, CType, CVariable, DataModel};
use crate::{adapter, helper};

/// A member's name, and that of its form that returns a `wzc::result`.
pub type MemberNames = [String; 2];

/// The names of the members that release 1 lacked.
pub struct Members {
    wrapped: Vec<MemberNames>,
    variables: Vec<MemberNames>,
    /// The lines for the functions of C++.
    overloaded: String,
}

impl CxxWriter<'_> {
    pub(super) fn claim_member(&mut self, wanted: &str) -> MemberNames {
        let name = self.names.scope.claim(wanted);
        let try_name = self.names.scope.claim(&format!("try_{name}"));
        [name, try_name]
    }

    pub(super) fn members(&mut self, classes: &mut Classes) -> Members {
        let interface = self.interface;
        let wrapped = interface.wrapped.iter().map(|it| self.claim_member(&it.name)).collect();
        let variables: Vec<_> =
            variable_names(interface).iter().map(|it| self.claim_member(it)).collect();
        for (variable, names) in interface.variables.iter().zip(&variables) {
            classes.add_alias_of_member(&variable.scope, &variable.name, names);
        }
        Members { wrapped, variables, overloaded: self.overloaded_members(classes) }
    }

    pub(super) fn helpers(&self) -> String {
        let interface = self.interface;
        let export = |name| match interface.helpers.contains(name) {
            true => self.callee(name),
            false => "nullptr".into(),
        };
        let [format, open, flush, close] =
            [helper::FORMAT, helper::FILE_OPEN, helper::FILE_FLUSH, helper::FILE_CLOSE].map(export);
        let file = interface.file.as_ref().map_or("void".into(), |ty| self.ty(ty, ""));
        let carrier =
            |ty| interface.carrier(ty).map_or("void", |it| c_scalar(it, interface.machine));
        let mut callers = BTreeMap::new();
        for signature in interface.function_pointers() {
            let (name, _) = adapter::caller(interface, signature);
            let params: Vec<_> = signature.params.iter().map(carrier).collect();
            let line = format!(
                "template <>\ninline constexpr auto wzc_caller_of<{}({}), {}> =\n    {};\n",
                carrier(&signature.result),
                params.join(", "),
                adapter::number(interface, signature),
                self.callee(&name)
            );
            callers.extend(interface.helpers.contains(&name).then_some((name, line)));
        }
        let callers: String = callers.into_values().collect();
        format!(
            "\
template <class, uint32_t>
inline constexpr auto wzc_caller_of = nullptr;
{callers}
struct wzc_helpers_of_library {{
  template <class wzc_type, uint32_t wzc_adapter>
  static constexpr auto wzc_caller = wzc_caller_of<wzc_type, wzc_adapter>;
  static constexpr auto wzc_format = {format};
  using wzc_file = {file};
  static constexpr auto wzc_file_open = {open};
  static constexpr auto wzc_file_flush = {flush};
  static constexpr auto wzc_file_close = {close};
}};
"
        )
    }

    pub(super) fn sandbox(&mut self, members: &Members) -> String {
        let (name, interface) = (self.name, self.interface);
        let (imports, create) = match interface.machine {
            DataModel::Native => ("void".into(), "::wzc::detail::native::create".into()),
            DataModel::Process => {
                ("void".into(), "::wzc::detail::process::create<wzc_library_file>".into())
            }
            _ => (format!("::{name}_imports"), format!("::{name}_new")),
        };
        let params = "const ::wzc_options *wzc_settings = nullptr,\n      \
                      const imports *wzc_functions = nullptr";
        let own = self.names.functions.iter().zip(&self.try_names);
        let own: Vec<_> = own.map(|(name, try_name)| [name.clone(), try_name.clone()]).collect();
        let functions = interface.functions.iter().zip(&own);
        let functions = functions.chain(interface.wrapped.iter().zip(&members.wrapped));
        let mut text: String = functions.map(|(it, names)| self.function(it, names)).collect();
        let variables = interface.variables.iter().zip(&members.variables);
        text.extend(variables.map(|(variable, names)| self.variable(variable, names)));
        text += &members.overloaded;
        let start = match interface.helpers.contains(helper::EXCEPTION) {
            true => {
                format!("\n    wzc_find_exception_note({});\n  ", self.callee(helper::EXCEPTION))
            }
            false => String::new(),
        };
        format!(
            "\
class sandbox : public ::wzc::basic_sandbox<library> {{
 public:
  using imports = {imports};

  explicit sandbox(
      {params})
      : sandbox(try_create(wzc_settings, wzc_functions).value()) {{}}
  static ::wzc::result<sandbox> try_create(
      {params}) {{
    auto wzc_created = wzc_create({create}, wzc_settings, wzc_functions);
    if (!wzc_created) return wzc_created.wzc_cause();
    return sandbox(::std::move(wzc_created));
  }}
{text}
 private:
  explicit sandbox(::wzc::result<wzc_state> wzc_created)
      : basic_sandbox(::std::move(wzc_created)) {{{start}}}
}};
"
        )
    }

    fn variable(&self, variable: &CVariable, [name, try_name]: &MemberNames) -> String {
        let qualifier = if variable.is_const { "const " } else { "" };
        let ty = format!("{qualifier}{}", self.ty(&variable.ty, ""));
        let export = &variable.export;
        let address = if self.is_native() {
            format!("pointer<{ty}>(reinterpret_cast<uintptr_t>({}))", self.callee(export))
        } else if variable.is_wasm_global {
            format!(
                "wzc_address_in_global<{ty}>({}, {})",
                c_string(export.as_bytes()),
                export.len()
            )
        } else {
            format!("wzc_try_call<ptr<{ty}>>({})", self.callee(export))
        };
        format!(
            "\n  field<{ty}, 0> {name}() {{ return *wzc_value({try_name}()); }}\n  \
             ::wzc::result<ptr<{ty}>> {try_name}() {{\n    return {address};\n  }}\n"
        )
    }

    fn parameter_type(&self, function: &CFunction, index: usize) -> String {
        let (signature, machine) = (&function.signature, self.interface.machine);
        let adaptation = &signature.adaptation;
        let is_copied = adaptation.copies().any(|(copied, _)| copied == index)
            && (machine != DataModel::Wasm32
                || function.export.starts_with(adapter::ADAPTER_PREFIX));
        let is_rest = adaptation.is_variadic && index + 1 == signature.params.len();
        match &signature.params[index] {
            CType::Pointer { to, .. } if is_copied => format!("ptr<const {}>", self.ty(to, "")),
            _ if is_rest && machine == DataModel::X86_64 => "ptr<::wzc::packed>".into(),
            ty => self.ty(ty, ""),
        }
    }

    fn function(&mut self, function: &CFunction, member: &MemberNames) -> String {
        let (signature, callee) = (&function.signature, self.callee(&function.export));
        let names = self.names.scope.params(function);
        let param = |(at, name)| format!("::wzc::in<{}> {name}", self.parameter_type(function, at));
        let params: Vec<_> = names.iter().enumerate().map(param).collect();
        let result = self.ty(&signature.result, "");
        let received = match self.interface.peel(&signature.result) {
            CType::Scalar(_) | CType::Enum(_) => format!("::wzc::tainted<{result}>"),
            _ => result.clone(),
        };
        let form = MemberForm { member, template: "", received: &received };
        let arguments = [std::slice::from_ref(&callee), &names[..]].concat();
        let mut text = form.write(&params, &names, &format!("wzc_try_call<{result}>"), &arguments);

        let (adaptation, has_heap) = (&signature.adaptation, self.interface.has_heap());
        if let Some((_, fixed)) = names.split_last().filter(|_| adaptation.is_variadic && has_heap)
        {
            let template = "\n  template <class... wzc_types, \
                            ::wzc::detail::if_unpacked<library, wzc_types...> = 0>";
            let params =
                [&params[..fixed.len()], &["const wzc_types &...wzc_rest".into()]].concat();
            let call = format!("wzc_try_variadic<{result}>");
            let arguments =
                [&["basic_sandbox::try_pack(wzc_rest...)".into(), callee], fixed].concat();
            let names = [fixed, &["wzc_rest...".into()]].concat();
            text += &MemberForm { template, ..form }.write(&params, &names, &call, &arguments);
        } else if let Some(CType::Pointer { to, .. }) = signature.params.first()
            && adaptation.stores_result
            && has_heap
            && self.interface.size(to).is_some()
        {
            let record = self.ty(to, "");
            let (received, call) = (
                &format!("::wzc::owned<library, {record}>"),
                format!("wzc_try_returning<{record}>"),
            );
            let arguments = [&[callee], &names[1..]].concat();
            text += &MemberForm { received, ..form }.write(
                &params[1..],
                &names[1..],
                &call,
                &arguments,
            );
        }
        self.local_names.extend(names);
        text
    }
}

/// One overload of a member function.
#[derive(Clone, Copy)]
struct MemberForm<'a> {
    member: &'a MemberNames,
    template: &'a str,
    received: &'a str,
}

impl MemberForm<'_> {
    /// Its `try_` form is `call` with `arguments`.
    fn write(
        self,
        params: &[String],
        names: &[String],
        call: &str,
        arguments: &[String],
    ) -> String {
        let Self { member: [name, try_name], template, received } = self;
        let second = template.strip_prefix('\n').map_or(String::new(), |line| format!("{line}\n"));
        [
            list(&format!("{template}\n  {received} {name}"), params, " {\n", "      "),
            list(&format!("    return wzc_value({try_name}"), names, ");\n  }\n", "        "),
            list(
                &format!("{second}  ::wzc::result<{received}> {try_name}"),
                params,
                " {\n",
                "      ",
            ),
            list(&format!("    return {call}"), arguments, ";\n  }\n", "        "),
        ]
        .concat()
    }
}
