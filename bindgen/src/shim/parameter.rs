//! The steps that pass one parameter of an exported function.

use super::element::Operation;
use super::function::Steps;
use super::holder::Holder;
use super::rules::{Array, Declaration, Direction, Lifetime, Rule, RuleKind};
use super::types::{TypePair, mentions};
use super::value::NOT_HERE;
use super::{ShimWriter, block};

pub struct Parameter<'a> {
    pub name: &'a str,
    pub rule: &'a Rule,
    pub types: TypePair<'a>,
    pub holder: Option<Holder<'a>>,
}

impl<'a> ShimWriter<'a> {
    pub(super) fn parameter(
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
}
