//! The functions that the shim exports.

use wzc_abi::names::export_c_name;

use super::element::Operation;
use super::parameter::Parameter;
use super::rules::{Declaration, Lifetime, RuleKind};
use super::types::{DIFFERS, TypePair, parameters};
use super::value::NOT_HERE;
use super::{MODULE, ShimWriter, about, block, check, define};
use crate::emit::syntax::list;
use crate::model::{CFunction, CType, Interface};

/// The statements of a function, by when they run.
#[derive(Default)]
pub struct Steps {
    /// Once, inside the sandbox.
    pub start: Vec<String>,
    /// Before each call of the guest, and then its arguments.
    pub sent: Vec<String>,
    pub arguments: Vec<String>,
    /// After each: single numbers and structs first, as the lengths of arrays are among them.
    pub fetched: Vec<String>,
    pub fetched_arrays: Vec<String>,
    /// Once, before it leaves.
    pub end: Vec<String>,
    pub cursor_count: usize,
    /// A bit for each callback that is a parameter.
    pub callbacks: u64,
    /// The condition for another piece.
    pub more_pieces: Option<String>,
}

impl<'a> ShimWriter<'a> {
    pub(super) fn function(&mut self, rule: &'a Declaration) -> Result<String, String> {
        let name = &rule.name;
        let find = |side: &'a Interface| -> Result<&'a CFunction, String> {
            let why = side
                .left_out
                .iter()
                .find(|(it, _)| it == name)
                .map_or("it has no prototype", |(_, why)| why);
            side.functions.iter().find(|it| it.name == *name).ok_or_else(|| why.into())
        };
        let (host, guest) = (find(self.sides.host)?, find(self.sides.guest)?);
        let mut params = Vec::new();
        for ((name, rule), types) in
            rule.items.iter().zip(parameters(&host.signature, &guest.signature, rule)?)
        {
            params.push(Parameter { name, rule, types, holder: self.holder(types)? });
        }

        let mut body = self.entry(rule, &params);
        let mut steps = Steps::default();
        for param in &params {
            let added = self.parameter(rule, param, &params, &mut steps);
            added.map_err(about(param.name))?;
        }
        let result =
            self.result(rule, host, guest, &params, &mut steps).map_err(about("its result"))?;
        body.extend(result.map(|ty| format!("{} = {{0}};", self.sides.declare(ty, "result"))));
        body.append(&mut steps.start);
        body.extend(rule.first.iter().map(|it| format!("if (!call->has_failed) {it};")));
        body.extend(self.rounds(rule, guest, &steps)?);
        body.extend(rule.then.iter().map(|it| format!("if (!call->has_failed) {it};")));
        for dropped in &rule.drops {
            let keeps =
                |it: &Declaration| it.name == *dropped && it.result.lifetime == Lifetime::Kept;
            if !self.rules.functions.iter().any(keeps) {
                return Err(format!("`{dropped}` is no function with a `kept` result"));
            }
            body.push(format!("wzc_keep(call, {}, NULL, true);", self.share(dropped)));
        }
        body.extend(steps.end);
        body.push("if (handle == &own && call->box) wzc_release_shares(call->box, &own);".into());
        body.push(match (result, &rule.failure) {
            (None, _) => "wzc_leave(call);".into(),
            (Some(ty), Some(failure))
                if self.sides.host.scalar(ty).is_some()
                    && (rule.has_own_failure || !self.sides.host.is_pointer(ty)) =>
            {
                format!("return wzc_leave(call) ? result : (__typeof__(result))({failure});")
            }
            (Some(ty), None)
                if self.sides.host.scalar(ty).is_some() && !self.sides.host.is_pointer(ty) =>
            {
                return Err(
                    "it returns a number, and no `fail with` says which after a trap".into()
                );
            }
            _ => "return wzc_leave(call) ? result : (__typeof__(result)){0};".into(),
        });

        // The label keeps it from clashing with the header's declaration, or with a macro.
        let declared: Vec<_> =
            params.iter().map(|it| self.sides.declare(it.types.host, it.name)).collect();
        let declared = if declared.is_empty() { vec!["void".into()] } else { declared };
        let start =
            self.sides.declare(result.unwrap_or(&CType::Void), &format!("wzc_export_{name}"));
        let label = list(&start, &declared, &format!(" __asm__(\"{name}\");\n"), "    ");
        Ok(label + &define(&list(&start, &declared, "", "    "), &body))
    }

    /// Finds the handles, and enters the sandbox of the first.
    fn entry(&self, rule: &Declaration, params: &[Parameter<'a>]) -> Vec<String> {
        let mut body = vec!["wzc_crossing crossing, *call = &crossing;".into()];
        let (mut given, mut is_creating) = (None, matches!(rule.result.kind, RuleKind::New(_)));
        for Parameter { name, rule, types, holder } in params {
            let is_new = matches!(rule.kind, RuleKind::New(_));
            let handle = match holder {
                Some(_) if is_new => "NULL".into(),
                Some(holder) => holder.handle_in(name),
                None if self.is_handle(types.host) && rule.kind != RuleKind::Ignore => {
                    format!("(void *){name}")
                }
                None => {
                    is_creating |= is_new;
                    continue;
                }
            };
            body.push(format!("wzc_handle *{name}_handle __attribute__((unused)) = {handle};"));
            is_creating |= is_new;
            given = given.or((!is_new).then_some((name, rule.is_optional)));
        }
        let fresh = if is_creating && rule.has_own_sandbox {
            "wzc_new_box(WZC_SHIM_CALLBACKS > 0)"
        } else {
            "wzc_thread_box()"
        };
        let name = &rule.name;
        let (handle, sandbox) = match given {
            Some((given, is_optional)) => (
                format!("{given}_handle ? {given}_handle : memset(&own, 0, sizeof own)"),
                format!(
                    "{given}_handle ? {given}_handle->wzc.box : {}",
                    if is_optional { fresh } else { "NULL" }
                ),
            ),
            None => ("memset(&own, 0, sizeof own)".into(), fresh.into()),
        };
        body.push(format!(
            "wzc_handle own, *handle = {handle};\nwzc_enter(call, \"{name}\", {sandbox}, handle);"
        ));
        body
    }

    fn has_handle(&self, params: &[Parameter<'a>]) -> bool {
        params.iter().any(|it| it.holder.is_some() || self.is_handle(it.types.host))
    }

    /// The handle whose members a new one starts with. `own` has what this call has kept.
    pub(super) fn original(&self, named: &Option<String>, params: &[Parameter<'a>]) -> String {
        let otherwise = if self.has_handle(params) { "NULL" } else { "&own" };
        named.as_ref().map_or(otherwise.into(), |it| format!("{it}_handle"))
    }

    /// Adds the steps that set `result`, and returns its type.
    fn result(
        &mut self,
        function: &Declaration,
        host: &'a CFunction,
        guest: &'a CFunction,
        params: &[Parameter<'a>],
        steps: &mut Steps,
    ) -> Result<Option<&'a CType>, String> {
        let (host, guest, rule) = (&host.signature, &guest.signature, &function.result);
        if host.adaptation.stores_result {
            let record =
                self.sides.pointees(TypePair { host: &host.params[0], guest: &guest.params[0] })?;
            let element = self.element_of(record, None, None, Operation::Update)?;
            steps.sent.push(format!(
                "uint32_t result_guest = wzc_send_empty(call, &{element}, &result, 1);"
            ));
            steps.arguments.insert(0, "result_guest".into());
            steps
                .fetched
                .push(format!("wzc_fetch(call, &{element}, result_guest, &result, 1, 1);"));
            return Ok(Some(record.host));
        }
        let pair = TypePair { host: &host.result, guest: &guest.result };
        match (self.sides.host.carrier(pair.host), self.sides.guest.carrier(pair.guest)) {
            (None, None) if rule.kind == RuleKind::None => return Ok(None),
            (None, None) => return Err(NOT_HERE.into()),
            (Some(_), Some(_)) => {}
            _ => return Err(DIFFERS.into()),
        }
        if !self.sides.host.is_pointer(pair.host) {
            steps.fetched.insert(0, format!("result = {};", self.take(rule, pair, "answer")?));
            return Ok(Some(pair.host));
        }
        let answer = "(uint32_t)answer";
        let has_handle = self.has_handle(params);
        let is_copied =
            matches!(rule.kind, RuleKind::String | RuleKind::Strings(_) | RuleKind::Array(_));
        let statements = match &rule.kind {
            RuleKind::New(original) if self.is_handle(pair.host) => {
                let original = self.original(original, params);
                vec![format!("result = (void *)wzc_new_handle(call, {answer}, {original});")]
            }
            RuleKind::Shadow(size) if has_handle => vec![format!(
                "result = wzc_shadow(call, {}, {answer}, {size});",
                self.share("shadow")
            )],
            RuleKind::Shadow(_) => return Err("it needs a handle to keep it".into()),
            _ if is_copied && rule.lifetime == Lifetime::Call => {
                return Err("say who owns it: `static`, `kept`, `malloc` or `lent`".into());
            }
            _ if rule.lifetime == Lifetime::Kept && !has_handle => {
                return Err("it needs a handle to keep it".into());
            }
            RuleKind::Array(_) if rule.lifetime == Lifetime::Static && !params.is_empty() => {
                return Err("only a function without parameters can return a `static` array".into());
            }
            _ => self.take_lasting(rule, pair, answer, "result", &function.name)?,
        };
        steps.fetched_arrays.extend(statements);
        Ok(Some(pair.host))
    }

    /// The call of the guest, in a loop if there are pieces.
    fn rounds(
        &self,
        rule: &Declaration,
        guest: &CFunction,
        steps: &Steps,
    ) -> Result<Vec<String>, String> {
        let carrier = self.sides.carrier(&guest.signature.result);
        let casts = guest.signature.params.iter().map(|ty| self.sides.carrier(ty));
        let arguments = casts.zip(&steps.arguments).map(|(ty, it)| format!("({ty}){it}"));
        let mut arguments: Vec<_> =
            [format!("({MODULE} *)call->box->instance")].into_iter().chain(arguments).collect();
        let mut round = steps.sent.clone();
        round.extend((steps.cursor_count > 0).then(|| "wzc_offer(call);".into()));
        if carrier != "void" {
            round.push(format!("{carrier} answer = 0;"));
            arguments.push("&answer".into());
        }
        let call = list(
            &format!("wzc_returned(call, {}", export_c_name(MODULE, &guest.export)),
            &arguments,
            ");",
            "    ",
        );
        let called = match self.allowed_callbacks(rule, steps)? {
            0 => vec![call],
            mask => {
                vec![format!("call->callbacks = {mask:#x};"), call, "call->callbacks = 0;".into()]
            }
        };
        round.push(block("if (!call->has_failed)", &called));
        round.extend(steps.fetched.iter().chain(&steps.fetched_arrays).cloned());
        round.extend(rule.check.as_deref().map(check));

        let (start, end) = match (&rule.repeat, &steps.more_pieces) {
            (None, None) => return Ok(round),
            (None, Some(more)) => {
                ("for (;;)", format!("if (call->has_failed || !({more})) break;"))
            }
            (Some(condition), None) if steps.cursor_count > 0 && carrier != "void" => (
                "for (__typeof__(result) earlier = result;; earlier = result)",
                format!(
                    "if (call->has_failed || !({condition})) break;\n\
                     if (wzc_was_in_vain(call)) result = earlier;\nif (!wzc_has_more(call)) break;"
                ),
            ),
            _ => return Err("`repeat while` needs a result, and a cursor that moves".into()),
        };
        Ok(vec![block(start, &[&["wzc_next_round(call);".into()], &round[..], &[end]].concat())])
    }

    fn allowed_callbacks(&self, rule: &Declaration, steps: &Steps) -> Result<u64, String> {
        let callbacks = &self.rules.callbacks;
        rule.calls.iter().try_fold(0, |mask, name| {
            match callbacks.iter().position(|it| it.name == *name) {
                Some(index) => Ok(mask | 1 << index),
                None if name == "any" => {
                    Ok((0..callbacks.len()).fold(mask, |mask, at| mask | 1 << at))
                }
                None if name == "these" => Ok(mask | steps.callbacks),
                None => Err(format!("there is no rule `callback {name}`")),
            }
        })
    }
}
