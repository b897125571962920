//! A struct of the caller's that has a handle in one field, and a twin in the guest, as `z_stream` has.

use super::element::{FieldPair, Operation};
use super::function::Steps;
use super::rules::{Direction, Lifetime, Rule, RuleKind};
use super::types::{DIFFERS, TypePair};
use super::value::NOT_HERE;
use super::{ShimWriter, block};
use crate::model::CType;

const MAX_CURSORS: usize = 4;

pub struct Holder<'a> {
    record: TypePair<'a>,
    fields: Vec<FieldPair<'a>>,
    /// The name of the field with the handle, and its offset in the guest.
    state: (&'a str, u32),
}

impl Holder<'_> {
    /// An expression for the handle in the struct that `name` points to.
    pub fn handle_in(&self, name: &str) -> String {
        format!("{name} ? wzc_held({name}, {name}->{}) : NULL", self.state.0)
    }

    fn field(&self, name: &str) -> Result<&FieldPair<'_>, String> {
        self.fields
            .iter()
            .find(|it| it.name == name)
            .ok_or_else(|| format!("its struct has no field `{name}`"))
    }
}

impl<'a> ShimWriter<'a> {
    /// Whether it is the field that makes its struct a holder.
    pub(super) fn holds_state(&self, field: &FieldPair<'a>) -> bool {
        field.rule.kind == RuleKind::Handle && !self.is_handle(field.types.host)
    }

    /// What `pair` points to, if that is such a struct.
    pub(super) fn holder(&self, pair: TypePair<'a>) -> Result<Option<Holder<'a>>, String> {
        let CType::Pointer { to, .. } = self.sides.host.peel(pair.host) else { return Ok(None) };
        let Some(rule) = self.record_rule(to, None)? else { return Ok(None) };
        if rule.items.iter().all(|(_, rule)| rule.kind != RuleKind::Handle) {
            return Ok(None);
        }
        let record = self.sides.pointees(pair)?;
        let fields = self.fields(record, Some(rule)).map_err(|cause| rule.error(&cause).0)?;
        let state =
            fields.iter().find(|it| self.holds_state(it)).map(|field| (field.name, field.offset));
        Ok(state.map(|state| Holder { record, fields, state }))
    }

    /// Adds the steps for the parameter `name`, whose handle is in `{name}_handle`.
    pub(super) fn pass_holder(
        &mut self,
        holder: &Holder<'a>,
        name: &str,
        rule: &Rule,
        steps: &mut Steps,
    ) -> Result<(), String> {
        let (handle, twin) = (format!("{name}_handle"), format!("{name}_guest"));
        let (state, state_offset) = holder.state;
        let put = self.element_of(holder.record, None, None, Operation::Put)?;
        self.element_of(holder.record, None, None, Operation::Update)?;
        let (mut sent, mut fetched) = (Vec::new(), Vec::new());
        match &rule.kind {
            RuleKind::New(original) => {
                let size = self.sides.guest.size(holder.record.guest).ok_or(DIFFERS)?;
                let source = original.as_ref().map_or("NULL".into(), |it| format!("{it}_handle"));
                steps
                    .start
                    .push(format!("{handle} = wzc_new_holder(call, {name}, {size}, {source});"));
                steps.start.push(format!("if ({handle}) call->handle = handle = {handle};"));
                let messages =
                    holder.fields.iter().filter(|it| it.rule.lifetime == Lifetime::Static);
                steps
                    .start
                    .extend(messages.map(|it| format!("if ({name}) {name}->{} = NULL;", it.name)));
                fetched.extend(
                    original.iter().map(|it| format!("if (!call->has_failed) *{name} = *{it};")),
                );
            }
            RuleKind::None | RuleKind::Delete | RuleKind::Reset | RuleKind::Advance(..) => {
                sent.push(format!("wzc_store(call, &{put}, {twin}, {name}, 1);"));
            }
            _ => return Err(NOT_HERE.into()),
        }
        let is_optional = rule.is_optional;
        steps
            .start
            .push(format!("uint32_t {twin} = wzc_send_handle(call, {handle}, {is_optional});"));
        let moved = self.cursors_of(holder, name, rule, steps, (&mut sent, &mut fetched))?;
        self.counters_of(holder, name, rule, &moved, (&mut sent, &mut fetched))?;
        fetched.push(format!("wzc_fetch(call, &{put}, {twin}, {name}, 1, 1);"));
        match rule.kind {
            RuleKind::Advance(..) => fetched.extend(self.watched.values().cloned()),
            RuleKind::Reset => {
                let forget = |at| format!("wzc_keep(call, {at}, NULL, true);");
                fetched.extend(self.watched.keys().map(forget));
            }
            _ => {}
        }
        steps.sent.extend((!sent.is_empty()).then(|| block(&format!("if ({twin})"), &sent)));
        steps.fetched.push(block(&format!("if ({twin} && !call->has_failed)"), &fetched));
        steps.arguments.push(twin.clone());

        // The guest says whether the object lives, as the function may refuse to make or end it.
        if matches!(rule.kind, RuleKind::New(_) | RuleKind::Delete) {
            let ended = [
                format!(
                    "bool lives = wzc_get_pointer(call, {twin} + {state_offset}) && !call->has_failed;"
                ),
                format!("{name}->{state} = lives ? (void *){handle} : NULL;"),
                format!("if (!lives) wzc_delete_handle(call, {handle});"),
            ];
            steps.end.push(block(&format!("if ({handle})"), &ended));
            if rule.kind != RuleKind::Delete {
                steps.end.push(format!("if ({name} && !{handle}) {name}->{state} = NULL;"));
            }
        }
        Ok(())
    }

    /// Returns the name of each cursor that moves, with its index in the call.
    fn cursors_of(
        &self,
        holder: &Holder<'a>,
        name: &str,
        rule: &Rule,
        steps: &mut Steps,
        (sent, fetched): (&mut Vec<String>, &mut Vec<String>),
    ) -> Result<Vec<(&'a str, usize)>, String> {
        let mut moved = Vec::new();
        if let RuleKind::Advance(named, _) = &rule.kind {
            named.iter().try_for_each(|name| holder.field(name).map(drop))?;
        }
        for field in &holder.fields {
            let RuleKind::Cursor(direction, count) = &field.rule.kind else { continue };
            let (pointer, twin, count) =
                (field.name, format!("{name}_guest"), holder.field(count)?);
            let size = self.cursor_count_size(field.types, count.types)?;
            let (pointer_at, count_at) =
                (format!("{twin} + {}", field.offset), format!("{twin} + {}", count.offset));
            let is_moved = matches!(&rule.kind, RuleKind::Advance(named, _) if named.is_empty() || named.iter().any(|it| it == pointer));
            if !is_moved {
                sent.push(format!(
                    "wzc_put_pointer(call, {pointer_at}, 0);\nwzc_zero(call, {count_at}, {size});"
                ));
                continue;
            }
            let mut places = [format!("{name}->{pointer}"), format!("{name}->{}", count.name)];
            // While the condition is false, the caller need not have set them.
            if let RuleKind::Advance(_, Some(condition)) = &rule.kind {
                let (own, idle) = (format!("{name}_{pointer}"), format!("{name}_{pointer}_idle"));
                steps.start.push(format!(
                    "__typeof__(*{name}) {idle} = {{0}}, *{own} = {name} && ({condition}) ? {name} : &{idle};"
                ));
                places = [format!("{own}->{pointer}"), format!("{own}->{}", count.name)];
            }
            let (added, settled) = steps.add_cursor(
                *direction,
                &places,
                &format!("{pointer_at}, {count_at}, {size}"),
            )?;
            moved.push((pointer, steps.cursor_count - 1));
            sent.push(added);
            fetched.push(settled);
        }
        Ok(moved)
    }

    /// The guest's size of the count of a cursor, which must be over bytes.
    pub(super) fn cursor_count_size(
        &self,
        pointer: TypePair<'a>,
        count: TypePair<'a>,
    ) -> Result<u32, String> {
        let is_bytes =
            self.sides.host.size(self.sides.pointees(pointer)?.host).is_none_or(|size| size == 1);
        match self.sides.numbers(count)? {
            Some((_, guest)) if guest.is_integer() && is_bytes => {
                Ok(guest.size(self.sides.guest.machine))
            }
            _ => Err("a cursor points to bytes, and its count is an integer".into()),
        }
    }

    /// The host keeps each total, and lets it grow by no more than its cursor has moved.
    fn counters_of(
        &self,
        holder: &Holder<'a>,
        name: &str,
        rule: &Rule,
        moved: &[(&str, usize)],
        (sent, fetched): (&mut Vec<String>, &mut Vec<String>),
    ) -> Result<(), String> {
        for field in &holder.fields {
            let RuleKind::Counts(cursor) = &field.rule.kind else { continue };
            let (RuleKind::Cursor(direction, _), Some((_, number))) =
                (&holder.field(cursor)?.rule.kind, self.sides.numbers(field.types)?)
            else {
                return Err(format!("`{}` must be a number, and `{cursor}` a cursor", field.name));
            };
            let (total, at) =
                (format!("{name}->{}", field.name), format!("{name}_guest + {}", field.offset));
            let (ty, size) = (self.sides.stored(number), number.size(self.sides.guest.machine));
            // A dictionary counts as input too.
            let other = if *direction == Direction::In { "call->sent" } else { "0" };
            let most = moved
                .iter()
                .find(|(it, _)| it == cursor)
                .map_or(other.into(), |(_, at)| format!("call->cursors[{at}].moved"));
            if !matches!(rule.kind, RuleKind::New(_)) {
                sent.push(format!("WZC_PUT(call, {at}, {ty}, {total});"));
            }
            fetched.extend(match rule.kind {
                RuleKind::New(None) => Some(format!("{total} = 0;")),
                RuleKind::Reset => {
                    Some(format!("if (WZC_GET(call, {at}, {ty}) == 0) {total} = 0;"))
                }
                RuleKind::New(_) => None,
                _ => Some(format!("{total} += wzc_growth(call, {at}, {size}, {total}, {most});")),
            });
        }
        Ok(())
    }
}

impl Steps {
    /// The statements before and after the guest's call, for the host's pointer and count in `places`.
    /// `guest` has the last arguments of `wzc_add_cursor`.
    pub(super) fn add_cursor(
        &mut self,
        direction: Direction,
        [pointer, count]: &[String; 2],
        guest: &str,
    ) -> Result<(String, String), String> {
        let index = self.cursor_count;
        self.cursor_count += 1;
        if index == MAX_CURSORS {
            return Err(format!("a function can move at most {MAX_CURSORS} cursors"));
        }
        Ok((
            format!(
                "wzc_add_cursor(call, {}, {pointer}, {count}, {guest});",
                direction == Direction::In
            ),
            format!(
                "{pointer} = (void *)wzc_settle(call, {index})->host;\n{count} = call->cursors[{index}].left;"
            ),
        ))
    }
}
