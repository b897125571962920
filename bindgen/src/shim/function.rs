//! The functions that the shim exports.

use wzc_abi::names::export_c_name;

use super::element::Operation;
use super::holder::Holder;
use super::rules::{Array, Declaration, Direction, Lifetime, Rule, RuleKind};
use super::types::{DIFFERS, TypePair, mentions, parameters};
use super::value::NOT_HERE;
use super::{MODULE, ShimWriter, about, block, define};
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
    callbacks: u64,
    /// The condition for another piece.
    more_pieces: Option<String>,
}

struct Parameter<'a> {
    name: &'a str,
    rule: &'a Rule,
    types: TypePair<'a>,
    holder: Option<Holder<'a>>,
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

    fn parameter(
        &mut self,
        function: &Declaration,
        param: &Parameter<'a>,
        all: &[Parameter<'a>],
        steps: &mut Steps,
    ) -> Result<(), String> {
        let Parameter { name, rule, types, .. } = *param;
        if let Some(holder) = &param.holder {
            return self.pass_holder(holder, name, rule, steps);
        }
        let plain = Rule::default();
        let counted = |it: &&Parameter| matches!(&it.rule.kind, RuleKind::Cursor(_, count) if count.strip_prefix('*') == Some(name));
        let value = match (&rule.kind, rule.lifetime) {
            (RuleKind::None, _) if all.iter().any(|it| counted(&it)) => {
                steps.sent.insert(0, format!("uint32_t {name}_guest = wzc_guest_alloc(call, 8);"));
                steps.arguments.push(format!("{name}_guest"));
                return Ok(());
            }
            (RuleKind::Cursor(direction, count), _) => {
                self.cursor_parameter(param, *direction, count, all, steps)?
            }
            (RuleKind::UntilLast(early), _) => {
                steps.arguments.push(self.send(
                    &plain,
                    types,
                    &format!("(wzc_withholds_input(call) ? {early} : {name})"),
                )?);
                return Ok(());
            }
            (RuleKind::Carry, _) => {
                steps.fetched_arrays.push(format!("{name} = result;"));
                self.send(&Rule { kind: RuleKind::Cut, ..plain }, types, name)?
            }
            (RuleKind::New(original), _) if self.is_handle(self.sides.pointees(types)?.host) => {
                let (guest, original) = (format!("{name}_guest"), self.original(original, all));
                steps.start.push(format!("if ({name}) *{name} = NULL;"));
                steps.fetched_arrays.push(format!(
                    "if ({name}) *{name} = (void *)wzc_new_handle(call, wzc_get_pointer(call, {guest}), {original});"
                ));
                format!("wzc_send_empty(call, &wzc_byte, {name}, WZC_SHIM_WORD)")
            }
            (RuleKind::Pieces(count), _) => self.pieces(param, count, all, steps)?,
            (RuleKind::Fills, _) => {
                steps
                    .start
                    .push(format!("wzc_fill_shadow(call, {}, {name});", self.share("shadow")));
                self.send(&plain, types, name)?
            }
            (RuleKind::Scratch(_), _) | (RuleKind::String | RuleKind::Array(_), Lifetime::Kept) => {
                self.kept_parameter(function, param, steps)?
            }
            (_, lifetime) if lifetime != Lifetime::Call => return Err(NOT_HERE.into()),
            (RuleKind::Array(array), _) => {
                self.array_parameter(function, param, array, all, steps)?
            }
            (RuleKind::Callback(named), _) => {
                let (index, value) = self.send_callback(named.as_deref(), types, name)?;
                steps.callbacks |= 1 << index;
                value
            }
            _ => self.send(rule, types, name)?,
        };
        match rule.kind {
            RuleKind::Ignore | RuleKind::Scratch(_) => steps.start.push(format!("(void){name};")),
            RuleKind::Delete => steps.end.push(format!("wzc_delete_handle(call, {name}_handle);")),
            _ => {}
        }
        let ty = if self.sides.guest.is_pointer(types.guest) {
            "uint32_t"
        } else {
            self.sides.carrier(types.guest)
        };
        steps.sent.push(format!("{ty} {name}_guest = {value};"));
        steps.arguments.push(format!("{name}_guest"));
        Ok(())
    }

    fn array_parameter(
        &mut self,
        function: &Declaration,
        param: &Parameter<'a>,
        array: &Array,
        all: &[Parameter<'a>],
        steps: &mut Steps,
    ) -> Result<String, String> {
        let Parameter { name, types, .. } = *param;
        let room = format!("{name}_room");
        let Some(count) = &array.count else {
            let is_used = |it: &Parameter| matches!(&it.rule.kind, RuleKind::Array(other) if other.count.iter().chain(&other.used).any(|text| mentions(text, name)));
            let clauses = [&function.check, &function.then, &function.success];
            let in_result = matches!(&function.result.kind, RuleKind::Array(Array { count: Some(text), .. }) if mentions(text, name));
            let pointee = self.sides.pointees(types)?.host;
            let is_number =
                self.sides.host.scalar(pointee).is_some() && !self.sides.host.is_pointer(pointee);
            if is_number
                && (all.iter().any(is_used)
                    || in_result
                    || clauses.into_iter().flatten().any(|it| mentions(it, name)))
            {
                let own = self.sides.declare(pointee, &format!("{name}_own"));
                steps.start.insert(0, format!("{own} = 0;\nif (!{name}) {name} = &{name}_own;"));
            }
            if array.direction != Direction::In {
                let element = self.element(array, types, Operation::Update)?;
                steps
                    .fetched
                    .push(format!("wzc_fetch(call, &{element}, {name}_guest, {name}, 1, 1);"));
                // A length that failed its test must not stay with the caller.
                steps.end.extend(
                    is_number.then(|| format!("if ({name} && call->has_failed) *{name} = 0;")),
                );
            }
            return self.send_array(array, types, name, "1");
        };
        steps.sent.insert(0, format!("uint64_t {room} = {count};"));
        let used = array.used.as_ref().or(Some(count).filter(|it| it.starts_with('*')));
        if let Some(used) = used.filter(|it| it.starts_with('*')) {
            let cause = "the guest claims more than there is room for";
            steps.fetched_arrays.push(format!(
                "wzc_require(call, !{name} || (uint64_t){used} <= {room}, \"{cause}\");"
            ));
        }
        if array.direction != Direction::In {
            let (element, used) =
                (self.element(array, types, Operation::Update)?, used.unwrap_or(&room));
            steps.fetched_arrays.push(format!(
                "wzc_fetch(call, &{element}, {name}_guest, {name}, {room}, {used});"
            ));
        }
        self.send_array(array, types, name, &room)
    }

    fn cursor_parameter(
        &mut self,
        param: &Parameter<'a>,
        direction: Direction,
        count: &str,
        all: &[Parameter<'a>],
        steps: &mut Steps,
    ) -> Result<String, String> {
        let name = param.name;
        let counter = all.iter().find(|it| count.strip_prefix('*') == Some(it.name));
        let counter = counter.ok_or("the count of a cursor is `*NAME`, for another parameter")?;
        let size = self.cursor_count_size(
            self.sides.pointees(param.types)?,
            self.sides.pointees(counter.types)?,
        )?;
        let guest = format!("{name}_cell, {}_guest, {size}", counter.name);
        let (added, settled) =
            steps.add_cursor(direction, &[format!("*{name}"), count.into()], &guest)?;
        steps.start.push(format!(
            "if (!{name} || !{}) wzc_refuse(call, \"a cursor is null\");",
            counter.name
        ));
        steps.sent.push(format!(
            "uint32_t {name}_cell = wzc_guest_alloc(call, 8);\nif (!call->has_failed) {added}"
        ));
        steps.fetched.push(block("if (!call->has_failed)", &[settled]));
        Ok(format!("{name}_cell"))
    }

    fn pieces(
        &mut self,
        param: &Parameter<'a>,
        count: &str,
        all: &[Parameter<'a>],
        steps: &mut Steps,
    ) -> Result<String, String> {
        let Parameter { name, types, .. } = *param;
        if all.iter().all(|it| it.name != count) || steps.more_pieces.is_some() {
            return Err("one parameter can go in pieces, and its count is another parameter".into());
        }
        let size = self.sides.host.size(self.sides.pointees(types)?.host).unwrap_or(1);
        steps.start.push(format!("size_t {name}_left = {count};"));
        steps.sent.insert(0, format!("{count} = wzc_next_piece(&{name}_left, {size});"));
        steps
            .fetched_arrays
            .push(format!("if ({name}) {name} = (void *)((char *){name} + {count} * {size});"));
        steps.more_pieces = Some(format!("{name} && {name}_left > 0"));
        let array =
            Array { direction: Direction::In, record: None, count: None, used: None, until: None };
        self.send_array(&array, types, name, count)
    }

    /// The guest may go on using it for as long as the handle lives.
    fn kept_parameter(
        &mut self,
        function: &Declaration,
        param: &Parameter<'a>,
        steps: &mut Steps,
    ) -> Result<String, String> {
        let Parameter { name, rule, types, .. } = *param;
        let (index, share) =
            (self.share(&format!("{}.{name}", function.name)), format!("{name}_share"));
        let sent = match &rule.kind {
            RuleKind::Scratch(size) => format!("wzc_make_room(call, &wzc_byte, {name}, {size})"),
            _ => self.send(rule, types, name)?,
        };
        steps.start.push(format!(
            "wzc_share *{share} = wzc_begin_share(call);\nuint32_t {name}_kept = {sent};\nwzc_end_share(call, {share}, {name}, {name}_kept, 0);"
        ));
        let success =
            function.success.as_deref().ok_or("it is kept, so the function needs `succeeds if`")?;
        if let RuleKind::Array(array) = &rule.kind
            && array.direction != Direction::In
        {
            let (Some(until), None) = (&array.until, &array.count) else {
                return Err("what is kept and filled is one struct, and needs `until`".into());
            };
            let (element, record) =
                (self.element(array, types, Operation::Update)?, self.sides.pointees(types)?.host);
            let fetch = [
                format!("{} = watched->host;", self.sides.declare(types.host, "host")),
                format!("wzc_fetch(call, &{element}, watched->guest, host, 1, 1);"),
                format!("if ({}) watched->host = NULL;", self.in_record(record, until)),
            ];
            let each = |share: &str| {
                block(
                    &format!(
                        "for (wzc_share *watched = {share}; watched && watched->host; watched = NULL)"
                    ),
                    &fetch,
                )
            };
            self.watched.insert(index, each(&format!("handle->wzc.shares[{index}]")));
            steps.end.insert(0, each(&format!("({success}) ? {share} : NULL")));
        }
        // It comes before the handle's own end.
        let at = usize::from(self.watched.contains_key(&index));
        steps.end.insert(at, format!("wzc_keep(call, {index}, {share}, {success});"));
        Ok(format!("{name}_kept"))
    }

    fn has_handle(&self, params: &[Parameter<'a>]) -> bool {
        params.iter().any(|it| it.holder.is_some() || self.is_handle(it.types.host))
    }

    /// The handle whose members a new one starts with. `own` has what this call has kept.
    fn original(&self, named: &Option<String>, params: &[Parameter<'a>]) -> String {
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
            RuleKind::Host(_) | RuleKind::Ignore => {
                vec![format!("result = {};", self.take(rule, pair, answer)?)]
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
        round.extend(rule.check.iter().map(|it| {
            format!("if (!call->has_failed) wzc_require(call, {it}, \"the guest fails a check\");")
        }));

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
