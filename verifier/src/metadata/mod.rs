//! The metadata is consistent: what the runtime and the analysis of the code take for granted.
//!
//! Afterwards every index and range in the module can be used unchecked, every list is in order,
//! and no reference of one kind stands where another is wanted. Each check relies on those before it.

mod constants;
mod interface;
mod text;
mod types;

pub(crate) use types::same_kind;

use crate::{Rule, Violation};
use std::collections::HashSet;
use wzc_abi::container::PAGE;
use wzc_abi::context::Layout;
use wzc_abi::limits::{MAX_CONTEXT, MAX_GUARD, MAX_NULL_PAGE};
use wzc_abi::module::{ItemKind, Module};
use wzc_abi::names::check_module_name;
use wzc_abi::slot::PAGE_SIZE;
use wzc_abi::types::ValType;

type Result<T = ()> = std::result::Result<T, Box<Violation>>;

fn broken(rule: Rule, message: String) -> Box<Violation> {
    Box::new(Violation::new(rule, message))
}

/// Fails with a message unless the condition holds. The rule is `container` if none is given.
macro_rules! require {
    ($rule:ident: $condition:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::metadata::broken($crate::Rule::$rule, format!($($message)+)));
        }
    };
    ($condition:expr, $($message:tt)+) => {
        require!(Container: $condition, $($message)+)
    };
}
use require;

/// Element `index` of a list of `what`, which `user` refers to.
fn item<'a, T>(list: &'a [T], index: u32, what: &str, user: &dyn Fn() -> String) -> Result<&'a T> {
    list.get(index as usize).ok_or_else(|| {
        broken(
            Rule::Container,
            format!("{} refers to {what} {index}, which does not exist", user()),
        )
    })
}

pub(crate) fn check(module: &Module, text: &[u8], data: &[u8]) -> Result {
    if let Err(error) = check_module_name(&module.name) {
        let name = crate::report::quoted(&module.name);
        return Err(broken(Rule::Container, format!("the module is named {name}, but {error}")));
    }
    let guard = module.guard_size;
    require!(guard <= MAX_GUARD, "the guard of {guard} bytes exceeds the limit of {MAX_GUARD}");
    require!(guard.is_multiple_of(PAGE as u32), "the guard of {guard} bytes is not whole pages");
    let mut helpers = HashSet::new();
    for helper in &module.helpers {
        require!(helpers.insert(helper), "the helper {helper:?} is listed twice");
    }
    types::check(module)?;
    let limit = MAX_CONTEXT >> 20;
    require!(Layout::of(module).is_some(), "the context exceeds the limit of {limit} MiB");
    text::check(module, text)?;
    interface::check(module)?;
    check_null_page(module)?;
    check_stack_pointer(module)?;
    constants::check(module, data)
}

/// The runtime reads it as a number, and gives it its first value again after a trap.
fn check_stack_pointer(module: &Module) -> Result {
    let own = module.globals.first().filter(|_| module.import_count(ItemKind::Global) == 0);
    let is_fit = own.is_some_and(|it| it.ty.mutable && !matches!(it.ty.value, ValType::Ref(_)));
    require!(
        is_fit || !module.has_stack_pointer,
        "the stack pointer is not a mutable number of the module's own"
    );
    Ok(())
}

fn check_null_page(module: &Module) -> Result {
    let size = u64::from(module.null_size);
    require!(
        size <= MAX_NULL_PAGE.into(),
        "the null page exceeds the limit of {MAX_NULL_PAGE} bytes"
    );
    let is_own = module.import_count(ItemKind::Memory) == 0;
    let memory = module.memories.first().filter(|memory| is_own && !memory.shared);
    require!(
        size.is_multiple_of(PAGE_SIZE) && size / PAGE_SIZE <= memory.map_or(0, |it| it.minimum),
        "the null page of {size} bytes is not whole pages of a private memory 0"
    );
    Ok(())
}
