//! The functions that the guest calls, and that call the host's own with copies.

use super::element::Operation;
use super::rules::{Declaration, Direction, Lifetime, Rule, RuleKind};
use super::types::{DIFFERS, TypePair, parameters};
use super::value::NOT_HERE;
use super::{MODULE, ShimWriter, about, block, check, define};
use crate::model::{CSignature, CType};

#[derive(Default)]
pub struct CallbackText {
    /// The declaration of the host's pointer in a handle.
    pub member: String,
    pub prototype: String,
    pub definition: String,
}

impl<'a> ShimWriter<'a> {
    /// The index of the callback that is `named`, or else that of the type, and an expression that
    /// keeps the host's pointer `value` and gives the guest's.
    pub(super) fn send_callback(
        &mut self,
        named: Option<&str>,
        pair: TypePair<'a>,
        value: &str,
    ) -> Result<(usize, String), String> {
        let (host, guest) = self.sides.signatures(pair)?;
        let names = named.map_or_else(|| self.sides.names(pair.host), |name| vec![name]);
        let index = self.rules.callbacks.iter().position(|it| names.contains(&&it.name[..]));
        let index = index.ok_or_else(|| {
            format!("there is no rule `callback {}`", names.first().unwrap_or(&"NAME"))
        })?;
        let (rule, signature) = (&self.rules.callbacks[index], self.sides.guest.lower(guest));
        let name = &rule.name;
        let params = guest
            .params
            .iter()
            .enumerate()
            .map(|(at, it)| format!(", {} guest{at}", self.sides.carrier(it)));
        let prototype = format!(
            "static {} wzc_callback_{name}({MODULE} *sandbox{})",
            self.sides.carrier(&guest.result),
            String::from_iter(params)
        );
        let member = self.sides.declare(pair.host, name);
        match self.callbacks.get(&index) {
            Some(known) if known.prototype != prototype => {
                return Err(format!("`callback {name}` is used for two types"));
            }
            Some(_) => {}
            // It is entered before it is written, as its parameters may lead to it again.
            None => {
                self.callbacks.insert(
                    index,
                    CallbackText {
                        member,
                        prototype: prototype.clone(),
                        definition: String::new(),
                    },
                );
                let body = self
                    .callback_body(index, rule, host, guest)
                    .map_err(|cause| rule.error(&cause).0)?;
                self.callbacks.entry(index).or_default().definition = define(&prototype, &body);
            }
        }
        let pointer = format!(
            "wzc_send_callback(call, {index}, \"{signature}\", WZC_FUNCTION(wzc_callback_{name}))"
        );
        Ok((
            index,
            format!("((handle->{name} = (__typeof__(handle->{name})){value}) ? {pointer} : 0)"),
        ))
    }

    fn callback_body(
        &mut self,
        index: usize,
        rule: &Declaration,
        host: &'a CSignature,
        guest: &'a CSignature,
    ) -> Result<Vec<String>, String> {
        let name = &rule.name;
        if rule.failure.is_some()
            || rule.repeat.is_some()
            || rule.success.is_some()
            || !rule.calls.is_empty()
            || !rule.drops.is_empty()
        {
            return Err("a callback's clauses are `check`, `first` and `then`".into());
        }
        let pairs = parameters(host, guest, rule)?;
        let mut body = vec![
            "wzc_crossing crossing, *call = &crossing;".into(),
            format!("wzc_handle *handle = wzc_called_back(call, \"{name}\", sandbox, {index});"),
        ];
        let has_result = *self.sides.host.peel(&host.result) != CType::Void;
        // A library may still call one that it has just been told to forget.
        body.push(match has_result {
            true => format!(
                "wzc_require(call, handle->{name}, \"the guest called a callback that it was not given\");"
            ),
            false => format!("if (!handle->{name}) return (void)wzc_leave(call);"),
        });
        let mut after = Vec::new();
        // A length comes before its buffer.
        let mut order: Vec<_> = rule.items.iter().zip(pairs).enumerate().collect();
        order.sort_by_key(|(_, (_, pair))| self.sides.host.is_pointer(pair.host));
        for (at, ((param, own), pair)) in order {
            let value = if self.sides.guest.is_pointer(pair.guest) {
                format!("(uint32_t)guest{at}")
            } else {
                format!("guest{at}")
            };
            body.push(format!("{};", self.sides.declare(pair.host, param)));
            body.extend(
                matches!(own.kind, RuleKind::Host(_) | RuleKind::Ignore)
                    .then(|| format!("(void)guest{at};")),
            );
            let taken = self.callback_parameter((param, own), pair, &value, &mut after);
            body.extend(taken.map_err(about(param))?);
        }
        body.extend(rule.check.as_deref().map(check));

        let names: Vec<_> = rule.items.iter().map(|(name, _)| &name[..]).collect();
        let call = format!("handle->{name}({});", names.join(", "));
        let mut inner = Vec::from_iter(rule.first.iter().map(|it| format!("{it};")));
        inner.push(if has_result {
            format!("{} = {call}", self.sides.declare(&host.result, "result"))
        } else {
            call
        });
        inner.extend(rule.then.iter().map(|it| format!("{it};")));
        inner.extend(after);
        let carrier = self.sides.carrier(&guest.result);
        if has_result {
            let pair = TypePair { host: &host.result, guest: &guest.result };
            body.push(format!("{carrier} answer = 0;"));
            inner.push(format!(
                "answer = ({carrier}){};",
                self.send(&rule.result, pair, "result").map_err(about("its result"))?
            ));
        } else if carrier != "void" {
            return Err(DIFFERS.into());
        }
        body.extend([block("if (!call->has_failed)", &inner), "wzc_leave(call);".into()]);
        body.extend(has_result.then(|| "return answer;".into()));
        Ok(body)
    }

    /// The statements that set the parameter. Those for when the host has returned go to `after`.
    fn callback_parameter(
        &mut self,
        (name, rule): (&str, &Rule),
        pair: TypePair<'a>,
        value: &str,
        after: &mut Vec<String>,
    ) -> Result<Vec<String>, String> {
        match &rule.kind {
            RuleKind::Refill(size) => {
                self.sides.pointees(self.sides.pointees(pair)?)?;
                after.push(format!(
                    "wzc_put_pointer(call, {value}, wzc_refill(call, {name}_buffer, {size}));"
                ));
                Ok(vec![format!("void *{name}_buffer = NULL;\n{name} = (void *)&{name}_buffer;")])
            }
            RuleKind::Array(array) if array.direction != Direction::In => {
                let (element, count) = (
                    self.element(array, pair, Operation::Put)?,
                    array.count.as_deref().unwrap_or("1"),
                );
                let room = format!("uint64_t {name}_room = {count};");
                let used = array.used.as_ref().map_or(format!("{name}_room"), |used| {
                    format!("(int64_t)({used}) < 0 ? 0 : wzc_least({used}, {name}_room)")
                });
                after.push(format!("wzc_store(call, &{element}, {value}, {name}, {used});"));
                Ok(vec![
                    room,
                    match array.direction {
                        Direction::InOut => format!("{name} = {};", self.take(rule, pair, value)?),
                        _ => format!(
                            "{name} = wzc_take_empty(call, &{element}, {value}, {name}_room, {});",
                            rule.is_optional
                        ),
                    },
                ])
            }
            _ if rule.lifetime == Lifetime::Kept => Err(NOT_HERE.into()),
            _ => self.take_lasting(rule, pair, value, name, ""),
        }
    }
}
