//! Functions of C that stand for the rest of an interface: inline functions, macros, variables and C++.

use std::collections::{BTreeMap, BTreeSet};

use wzc_abi::names::is_identifier;
use wzc_bindgen::{WrapperKind, WrapperName};

use super::items::{Item, ItemKind, Items, Parameter, Scope, qualified};
use super::macros::DECLARED_PREFIX;
use crate::objects::Definitions;

/// Each operator, with what stands for it in a name.
const OPERATORS: &str = "[] index () call == equal != not_equal < less > greater <= less_equal \
    >= greater_equal = assign + add - subtract * multiply / divide % remainder & and | or ^ xor \
    ~ complement ! not << shift_left >> shift_right += add_assign -= subtract_assign \
    *= multiply_assign /= divide_assign %= remainder_assign &= and_assign |= or_assign \
    ^= xor_assign <<= shift_left_assign >>= shift_right_assign ++ increment -- decrement -> arrow";

pub struct Wrapper {
    pub symbol: String,
    /// What it stands for, unless nobody would miss it.
    pub title: Option<String>,
    /// Whether the user has asked for it by name.
    pub is_macro: bool,
    pub is_cxx: bool,
    /// One line.
    pub source: String,
    /// The offset of the closing brace of the class in which it looks up types.
    pub class_end: Option<usize>,
}

/// What the preprocessor has said beside the headers.
pub struct Setting<'a> {
    pub is_cxx: bool,
    pub has_exceptions: bool,
    /// By the macro's name.
    pub expansions: &'a BTreeMap<String, String>,
}

#[derive(Default)]
pub struct Wrappers {
    pub list: Vec<Wrapper>,
    /// Names, each with a sentence that starts with "it".
    pub left_out: Vec<(String, String)>,
    /// How many wrappers have had each name.
    overloads: BTreeMap<String, usize>,
}

impl Wrappers {
    /// For each of `items` that is not `exported` as it is.
    pub fn of(
        items: &Items,
        exported: &BTreeSet<&str>,
        defined: &Definitions,
        setting: &Setting,
    ) -> Self {
        let mut wrappers = Self::default();
        wrappers
            .left_out
            .extend(items.left_out.iter().map(|(name, why)| (name.clone(), why.to_string())));
        let mut siblings = BTreeMap::<_, Vec<_>>::new();
        for item in &items.list {
            siblings.entry(qualified(&item.scope, &item.name)).or_default().push(item);
        }
        let mut wrapped: Vec<_> =
            items.list.iter().filter(|item| !exported.contains(&item.symbol[..])).collect();
        // Of overloads that are the same to the host, the first is bound: a pointer or a plain integer.
        wrapped.sort_by_key(|item| {
            let is_second = |ty: &str| {
                ["&", "wchar_t", "char8_t", "char16_t", "char32_t"].iter().any(|it| ty.contains(it))
            };
            item.params.iter().filter(|param| is_second(&param.ty)).count()
        });
        for item in wrapped {
            let siblings = &siblings[&qualified(&item.scope, &item.name)];
            if let Err(reason) = wrappers.add(item, siblings, defined, setting) {
                wrappers.left_out.push((item.title(), reason.into()));
            }
        }
        wrappers
    }

    fn add(
        &mut self,
        item: &Item,
        siblings: &[&Item],
        defined: &Definitions,
        setting: &Setting,
    ) -> Result<(), &'static str> {
        if let Some(name) = item.name.strip_prefix(DECLARED_PREFIX) {
            let expansion = setting.expansions.get(name).map(String::as_str);
            return self.add_function_of_c(item, name, expansion, "", setting);
        }
        let is_defined =
            defined.all.contains(&item.symbol) || defined.variables.contains(&item.symbol);
        if !is_defined
            && !item.is_self_contained
            && (!item.is_static || item.kind == ItemKind::Function)
        {
            return Err("it is declared, and the library does not define it");
        }
        let moves = |item: &Item| item.params.iter().any(|param| param.ty.ends_with("&&"));
        match item.kind {
            ItemKind::Variable { is_const: false } if item.is_static => {
                Err("it is static, so each file that includes it has its own")
            }
            ItemKind::Variable { is_const } => {
                self.add_variable(item, is_const && !is_defined && item.is_in_class(), setting)
            }
            _ if item.is_variadic => Err("it takes `...`, and is inline or C++"),
            _ if item.is_like_c && item.scope.is_empty() && siblings.len() == 1 => {
                // In C, an inline function that is not static has no code unless a file asks for it.
                let is_bodiless = item.is_inline && !item.is_static && !setting.is_cxx;
                let name = &item.name;
                let before = if is_bodiless {
                    format!("extern __typeof__({name}) {name}; ")
                } else {
                    String::new()
                };
                self.add_function_of_c(item, name, None, &before, setting)
            }
            // The host would move from an object without saying so.
            _ if moves(item)
                && (item.takes_own_class()
                    || siblings
                        .iter()
                        .any(|it| !moves(it) && it.params.len() == item.params.len())) =>
            {
                Err("it moves from an object")
            }
            _ => {
                let required = item.params.iter().take_while(|param| !param.has_default).count();
                (required..=item.params.len())
                    .rev()
                    .try_for_each(|count| self.add_cxx(item, count, setting))
            }
        }
    }

    fn symbol(
        &mut self,
        kind: WrapperKind,
        scope: &[Scope],
        name: &str,
    ) -> Result<String, &'static str> {
        let named =
            scope.iter().filter(|it| !matches!(it, Scope::Namespace { is_inline: true, .. }));
        let scope: Vec<_> = named.map(|it| it.name().to_owned()).collect();
        if !scope.iter().map(String::as_str).chain([name]).all(is_identifier) {
            return Err("it has a name that the bindings cannot spell");
        }
        let mut name = WrapperName { kind, scope, name: name.into(), overload: 0 };
        let count = self.overloads.entry(name.to_string()).or_default();
        name.overload = std::mem::replace(count, *count + 1);
        Some(name.to_string())
            .filter(|it| it.len() <= WrapperName::MAX_LENGTH)
            .ok_or("it has too long a name")
    }

    fn push(&mut self, item: &Item, symbol: String, source: String) -> &mut Wrapper {
        let title = (!item.symbol.is_empty()).then(|| item.title());
        self.list.push_mut(Wrapper {
            symbol,
            title,
            is_macro: false,
            is_cxx: false,
            source,
            class_end: None,
        })
    }

    /// A constant in a class may have no address, so it `is_copied`.
    fn add_variable(
        &mut self,
        item: &Item,
        is_copied: bool,
        setting: &Setting,
    ) -> Result<(), &'static str> {
        let symbol = self.symbol(WrapperKind::Variable, &item.scope, &item.name)?;
        let name = qualified(&item.scope, &item.name);
        let body = match is_copied {
            true => format!("static __typeof__({name}) __wzc_copy = {name}; return &__wzc_copy;"),
            false => format!("return &{name};"),
        };
        let source = format!("{}__typeof__({name}) *{symbol}(void) {{ {body} }}", linkage(setting));
        self.push(item, symbol, source);
        Ok(())
    }

    /// It evaluates `expansion`, or else calls the function. `before` is what it needs declared.
    fn add_function_of_c(
        &mut self,
        item: &Item,
        name: &str,
        expansion: Option<&str>,
        before: &str,
        setting: &Setting,
    ) -> Result<(), &'static str> {
        let symbol = self.symbol(WrapperKind::Inline, &[], name)?;
        let types: Vec<_> =
            item.params.iter().map(|it| format!("__typeof__({})", spell(it))).collect();
        let names = parameter_names(item);
        let params: Vec<_> =
            types.iter().zip(&names).map(|(ty, it)| format!("{ty} {it}")).collect();
        let params = if params.is_empty() { "void".into() } else { params.join(", ") };
        let samples: Vec<_> = types.iter().map(|ty| format!("*({ty} *)0")).collect();
        let result = format!("__typeof__({}({}))", item.name, samples.join(", "));
        let linkage = linkage(setting);
        let call = |callee: &str| {
            format!(
                "{linkage}{result} {symbol}({params}) {{ return {callee}({}); }}",
                names.join(", ")
            )
        };
        // The expansion gets a function of its own, where no parameter hides a name that it uses.
        let source = match expansion {
            None => format!("{before}{}", call(&item.name)),
            Some(expansion) => {
                let params: Vec<_> =
                    (0..).zip(&types).map(|(at, ty)| format!("{ty} __wzc_{at}")).collect();
                let keyword = if item.returns_nothing { "" } else { "return " };
                let inner = format!("{symbol}_expansion");
                format!(
                    "static {result} {inner}({}) {{ {keyword}{expansion}; }} {}",
                    params.join(", "),
                    call(&inner)
                )
            }
        };
        let wrapper = self.push(item, symbol, source);
        (wrapper.title, wrapper.is_macro) = (Some(name.into()), expansion.is_some());
        Ok(())
    }

    /// A wrapper that passes the first `count` arguments.
    fn add_cxx(
        &mut self,
        item: &Item,
        count: usize,
        setting: &Setting,
    ) -> Result<(), &'static str> {
        let (class, outer) =
            item.scope.split_last().map_or(("", &[][..]), |(it, outer)| (it.name(), outer));
        let symbol = match item.kind {
            ItemKind::Constructor => self.symbol(WrapperKind::New, outer, class),
            ItemKind::Destructor => self.symbol(WrapperKind::Delete, outer, class),
            ItemKind::Function => {
                self.symbol(WrapperKind::Function, &item.scope, &identifier(&item.name))
            }
            _ => self.symbol(WrapperKind::Method, &item.scope, &identifier(&item.name)),
        }?;
        let class = format!("::{}", qualified(outer, class));
        let (declaration, holder) = type_holder(item, count, self.list.len());
        let types: Vec<_> = (0..count).map(|at| format!("{holder}::p{at}")).collect();
        let names = parameter_names(item);
        let mut params: Vec<_> = types
            .iter()
            .zip(&names)
            .map(|(ty, it)| format!("__wzc::in<{ty}>::type {it}"))
            .collect();
        let object = match item.kind {
            ItemKind::Method { is_const: true } => Some(format!("const {class} *")),
            ItemKind::Method { .. } | ItemKind::Destructor => Some(format!("{class} *")),
            _ => None,
        };
        let self_name = if names.iter().any(|name| name == "self") { "__wzc_self" } else { "self" };
        params.splice(..0, object.iter().map(|ty| format!("{ty}{self_name}")));

        let use_with = |object: &str, arguments: Vec<String>| match item.kind {
            ItemKind::Constructor => format!("new {class}({})", arguments.join(", ")),
            ItemKind::Destructor => format!("delete {object}"),
            ItemKind::Function => {
                format!("(::{})({})", qualified(&item.scope, &item.name), arguments.join(", "))
            }
            _ => format!("{object}->{}({})", item.name, arguments.join(", ")),
        };
        let passed = types.iter().map(|ty| format!("__wzc::in<{ty}>::passed"));
        let sample = format!("__wzc::any<{}>()", object.unwrap_or_default());
        let sample =
            use_with(&sample, passed.clone().map(|ty| format!("__wzc::any<{ty}>()")).collect());
        let call = use_with(
            self_name,
            passed.zip(&names).map(|(ty, it)| format!("static_cast<{ty}>({it})")).collect(),
        );
        let real = format!("{symbol}_result");
        let (result, mut body) = match item.kind {
            ItemKind::Constructor => {
                (format!("__wzc::out<{class}>::type"), format!("return {call};"))
            }
            _ => (
                format!("__wzc::out<{real}>::type"),
                format!("return __wzc::out<{real}>::of([&]() -> {real} {{ return {call}; }});"),
            ),
        };
        if setting.has_exceptions {
            body = format!("try {{ {body} }} catch (...) {{ __wzc_catch(); return {result}(); }}");
        }
        let all: String = types.iter().map(|ty| format!(", {ty}")).collect();
        let source = format!(
            "{declaration} typedef __decltype({sample}) {real}; \
             _Static_assert(!__wzc::has_template<{real}{all}>::value, \"{TEMPLATE}\"); \
             extern \"C\" {result} {symbol}({}) {{ {body} }}",
            params.join(", ")
        );
        let wrapper = self.push(item, symbol, source);
        wrapper.is_cxx = true;
        if let Some(Scope::Class { end, .. }) = item.scope.last() {
            wrapper.class_end = Some(*end);
        }
        Ok(())
    }
}

/// The reason, where the compiler finds one in a prototype.
pub const TEMPLATE: &str = "it takes or returns a template, such as a standard container";
/// What each class gets before its closing brace.
pub const CLASS_ADDITION: &str = " public: template <int> struct __wzc_types; ";

/// A struct with a typedef for each of the first `count` parameters, and its name. It is in the
/// item's own scope, where the types mean what they mean in the header.
fn type_holder(item: &Item, count: usize, number: usize) -> (String, String) {
    let typedef = |(at, param)| format!("typedef __typeof__({}) p{at}; ", spell(param));
    let members: String = item.params[..count].iter().enumerate().map(typedef).collect();
    if item.is_in_class() {
        let name = qualified(&item.scope, &format!("__wzc_types<{number}>"));
        return (format!("template <> struct {name} {{ {members}}};"), format!("::{name}"));
    }
    let name = format!("__wzc_types_{number}");
    let nest = |inner, scope: &Scope| format!("namespace {} {{ {inner} }}", scope.name());
    let declaration = item.scope.iter().rev().fold(format!("struct {name} {{ {members}}};"), nest);
    (declaration, format!("::{}", qualified(&item.scope, &name)))
}

fn linkage(setting: &Setting) -> &'static str {
    if setting.is_cxx { "extern \"C\" " } else { "" }
}

/// No program can name what an x86-64 `va_list` decays to.
fn spell(param: &Parameter) -> String {
    let tag = "__typeof__(**(__builtin_va_list *)0)";
    param.ty.replace("struct __va_list_tag", "__va_list_tag").replace("__va_list_tag", tag)
}

fn parameter_names(item: &Item) -> Vec<String> {
    let name = |(at, param): (usize, &Parameter)| match &param.name {
        name if name.is_empty() || *name == item.name => format!("arg{at}"),
        name => name.clone(),
    };
    item.params.iter().enumerate().map(name).collect()
}

/// `operator_index` for `operator[]`, and `operator_bool` for `operator bool`.
fn identifier(name: &str) -> String {
    let Some(rest) = name.strip_prefix("operator").filter(|_| !is_identifier(name)) else {
        return name.into();
    };
    let words: Vec<_> = OPERATORS.split_whitespace().collect();
    let known = words.chunks(2).find(|pair| pair[0] == rest).map(|pair| pair[1].to_owned());
    let converted = || rest.trim().replace('*', "pointer").replace([' ', ':'], "_");
    format!("operator_{}", known.unwrap_or_else(converted))
}
