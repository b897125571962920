//! Links a guest with the wrappers of its headers, and without those that need what nothing defines.

use std::collections::BTreeSet;

use wzc_command::failure::{Failure, Outcome};

use crate::build::{GuestTools, LinkPlan, LinkReport};
use crate::guest::GuestKind;
use crate::interface::{PublicHeaders, Wrapper, WrapperObject};

const UNLINKABLE: &str = "it needs a function or a variable that the library does not define";

pub fn link_with_headers(
    tools: &dyn GuestTools,
    mut plan: LinkPlan,
    public: &PublicHeaders,
) -> Outcome {
    let (arguments, definitions) = (plan.arguments, plan.definitions);
    let functions = public.exports(&definitions.all);
    let mut object = public.compile_wrappers(definitions)?;
    if functions.is_empty() && object.wrappers.is_empty() {
        let cause =
            "no function that it declares is defined (C++ needs `wzc c++`, or `extern \"C\"`)";
        return Err(Failure::refused(&arguments.headers[0], cause));
    }
    plan.exports.extend(functions);
    plan.words.push(public.object().into());
    let flags = arguments.dependencies.flags_for_part(&public.object(), plan.output);
    let none = BTreeSet::new();
    // A Wasm object of `wzc cc` has its own debug information.
    let described = if tools.kind() == GuestKind::X86_64 { &definitions.all } else { &none };
    public.compile_unit(&flags, described, &object.left_out)?;
    let Some(path) = object.path.clone() else { return tools.link(plan) };

    let link = |wrappers: &[Wrapper], report| {
        let mut plan = LinkPlan { report, ..plan.clone() };
        plan.words.extend((!wrappers.is_empty()).then(|| path.clone().into()));
        plan.exports.extend(wrappers.iter().map(|wrapper| wrapper.symbol.clone()));
        tools.link(plan)
    };
    if link(&object.wrappers, LinkReport::OnSuccess).is_ok() {
        return Ok(());
    }
    if link(&[], LinkReport::Never).is_err() {
        return link(&[], LinkReport::Always);
    }
    keep_linkable(&mut object, &|some| link(some, LinkReport::Never).is_ok())?;
    public.compile_unit(&flags, described, &object.left_out)?;
    link(&object.wrappers, LinkReport::Always)
}

/// A linker says which symbol is missing, and not which export needs it. So this halves the list.
fn keep_linkable(object: &mut WrapperObject, links: &dyn Fn(&[Wrapper]) -> bool) -> Outcome {
    let mut pending = vec![std::mem::take(&mut object.wrappers)];
    while let Some(mut some) = pending.pop() {
        if links(&some) {
            object.wrappers.extend(some);
        } else if some.len() == 1 {
            object.leave_out(some.remove(0), UNLINKABLE)?;
        } else if !some.is_empty() {
            pending.extend([some.split_off(some.len() / 2), some]);
        }
    }
    Ok(())
}
