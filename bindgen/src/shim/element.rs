//! The functions that copy one element of an array: a number whose size differs, or a struct.

use std::collections::BTreeMap;

use super::rules::{Array, Declaration, Direction, Lifetime, Rule, RuleKind};
use super::types::{DIFFERS, TypePair, mentions, replace_names};
use super::value::NOT_HERE;
use super::{ShimWriter, about, block, check, define};
use crate::model::{CRecord, CScalar, CType, Interface};

/// The members of a `wzc_element`, in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Operation {
    Put,
    Prepare,
    Update,
    Take,
}

const OPERATIONS: [(Operation, &str); 4] = [
    (Operation::Put, "put"),
    (Operation::Prepare, "prepare"),
    (Operation::Update, "update"),
    (Operation::Take, "take"),
];

pub struct Element<'a> {
    /// Of its `wzc_element`.
    name: String,
    /// What tells it from the others: both types, its rule's name, and where a list of it ends.
    key: (&'a CType, &'a CType, Option<&'a str>, Option<String>),
    host_type: String,
    guest_size: u32,
    /// The statements of each copier that is in use.
    copiers: BTreeMap<Operation, Vec<String>>,
    is_last: Option<String>,
}

impl Element<'_> {
    pub fn declaration(&self) -> String {
        format!("static const wzc_element {};\n", self.name)
    }

    pub fn definitions(&self) -> Vec<String> {
        let Self { name, host_type, guest_size, .. } = self;
        let start = format!("__attribute__((unused)) {host_type} *host = (void *)given;");
        let (mut parts, mut members) = (Vec::new(), Vec::new());
        for (operation, verb) in OPERATIONS {
            let Some(statements) = self.copiers.get(&operation) else { continue };
            let uses_handle = statements.iter().any(|it| mentions(it, "handle"));
            let handle = uses_handle.then(|| "wzc_handle *handle = call->handle;".to_owned());
            let unused = statements.is_empty().then(|| "(void)call, (void)guest;".to_owned());
            let body: Vec<_> = [start.clone()]
                .into_iter()
                .chain(handle)
                .chain(unused)
                .chain(statements.iter().cloned())
                .collect();
            parts.push(define(
                &format!(
                    "static void {name}_{verb}(wzc_crossing *call, uint32_t guest, void *given)"
                ),
                &body,
            ));
            members.push(format!(",\n    .{verb} = {name}_{verb}"));
        }
        if let Some(condition) = &self.is_last {
            parts.push(define(
                &format!("static bool {name}_is_last(const void *given)"),
                &[start, format!("return {condition};")],
            ));
            members.push(format!(",\n    .is_last = {name}_is_last"));
        }
        parts.push(format!(
            "static const wzc_element {name} = {{\n    .host_size = sizeof({host_type}),\n    .guest_size = {guest_size}{}}};\n",
            members.concat()
        ));
        parts
    }
}

/// A field as both sides have it.
pub struct FieldPair<'a> {
    pub name: &'a str,
    pub types: TypePair<'a>,
    /// In the guest.
    pub offset: u32,
    /// Its expressions say `host->` before each field.
    pub rule: Rule,
}

impl<'a> ShimWriter<'a> {
    /// The name of the `wzc_element` for what `pair` points to, which can then do `operation`.
    pub(super) fn element(
        &mut self,
        array: &Array,
        pair: TypePair<'a>,
        operation: Operation,
    ) -> Result<String, String> {
        let pointees = self.sides.pointees(pair)?;
        let until = array.until.clone().filter(|_| operation == Operation::Take);
        self.element_of(pointees, array.record.as_deref(), until, operation)
    }

    /// The rule for a struct: the one that is named, or else that of its type.
    pub(super) fn record_rule(
        &self,
        ty: &'a CType,
        named: Option<&str>,
    ) -> Result<Option<&'a Declaration>, String> {
        let names = named.map_or_else(|| self.sides.names(ty), |name| vec![name]);
        let found = self.rules.records.iter().find(|record| names.contains(&&record.name[..]));
        match (found, named) {
            (None, Some(name)) => Err(format!("there is no rule `struct {name}`")),
            _ => Ok(found),
        }
    }

    pub(super) fn element_of(
        &mut self,
        pair: TypePair<'a>,
        named: Option<&str>,
        until: Option<String>,
        operation: Operation,
    ) -> Result<String, String> {
        let (host, guest) = (self.sides.host, self.sides.guest);
        let is_byte = |side: &Interface, ty| {
            *side.peel(ty) == CType::Void
                || (side.size(ty) == Some(1)
                    && side.scalar(ty).is_some_and(|it| it != CScalar::Bool))
        };
        if is_byte(host, pair.host) && is_byte(guest, pair.guest) && until.is_none() {
            return Ok("wzc_byte".into());
        }
        let rule = self.record_rule(pair.host, named)?;
        let key = (
            host.peel(pair.host),
            guest.peel(pair.guest),
            rule.map(|it| &it.name[..]),
            until.clone(),
        );
        let known = self.elements.iter().position(|element| element.key == key);
        let index = known.unwrap_or(self.elements.len());
        if known.is_none() {
            let guest_size = guest.size(pair.guest).filter(|_| host.size(pair.host).is_some());
            let guest_size =
                guest_size.ok_or("it points to an opaque type: make that a `handle`")?;
            let host_type = self.sides.spell(pair.host);
            let stem = key.2.or(self.sides.names(pair.host).first().copied()).unwrap_or("number");
            let is_last = until.map(|it| self.in_record(pair.host, &it));
            let name = format!("wzc_element_{index}_{stem}");
            self.elements.push(Element {
                name,
                key,
                host_type,
                guest_size,
                copiers: BTreeMap::new(),
                is_last,
            });
        }
        let has_same_bytes = self.sides.numbers(pair)?.is_some_and(|(own, other)| {
            own.size(host.machine) == other.size(guest.machine) && own != CScalar::Bool
        });
        // It is entered before it is written, as a struct may point to its own kind.
        if !has_same_bytes && !self.elements[index].copiers.contains_key(&operation) {
            self.elements[index].copiers.insert(operation, Vec::new());
            let statements = match host.peel(pair.host) {
                CType::Record(_) => self.copy_record(pair, rule, operation),
                _ => self.copy_value(&Rule::default(), pair, "*host", 0, operation),
            };
            let statements =
                statements.map_err(|cause| rule.map_or(cause.clone(), |it| it.error(&cause).0))?;
            self.elements[index].copiers.insert(operation, statements);
        }
        Ok(self.elements[index].name.clone())
    }

    fn host_record(&self, ty: &CType) -> Option<&'a CRecord> {
        let &CType::Record(index) = self.sides.host.peel(ty) else { return None };
        Some(&self.sides.host.records[index])
    }

    /// An expression over the fields of `ty`, with `host->` before each.
    pub(super) fn in_record(&self, ty: &CType, expression: &str) -> String {
        let fields = self.host_record(ty).map_or(&[][..], |record| &record.fields);
        replace_names(expression, |word| {
            fields.iter().any(|it| it.name == word).then(|| format!("host->{word}"))
        })
    }

    /// All fields of the host's struct but those that are ignored, with the numbers first.
    pub(super) fn fields(
        &self,
        pair: TypePair<'a>,
        rule: Option<&Declaration>,
    ) -> Result<Vec<FieldPair<'a>>, String> {
        let (Some(host), &CType::Record(guest)) =
            (self.host_record(pair.host), self.sides.guest.peel(pair.guest))
        else {
            return Err(DIFFERS.into());
        };
        let items = rule.map_or(&[][..], |rule| &rule.items);
        if let Some((name, _)) =
            items.iter().find(|(name, _)| host.fields.iter().all(|it| it.name != *name))
        {
            return Err(format!("{} has no field `{name}`", host.name));
        }
        let mut fields = Vec::new();
        for field in &host.fields {
            let name = &field.name[..];
            let mut rule = items
                .iter()
                .find(|(it, _)| it == name)
                .map_or_else(Rule::default, |(_, it)| it.clone());
            if rule.kind == RuleKind::Ignore {
                continue;
            }
            let twin = self.sides.guest.records[guest].fields.iter().find(|it| it.name == name);
            let twin =
                twin.ok_or_else(|| format!("the guest's {} has no field `{name}`", host.name))?;
            // Writing one member of a union would spoil a pointer in another.
            let overlaps = host.fields.iter().any(|other| {
                let is_copied = items
                    .iter()
                    .all(|(it, rule)| *it != other.name || rule.kind != RuleKind::Ignore);
                let size = self.sides.host.size(&other.ty).unwrap_or(0);
                other.name != name
                    && is_copied
                    && (other.offset..other.offset + size).contains(&field.offset)
            });
            if field.bits.is_some() || twin.bits.is_some() || overlaps {
                return Err(format!(
                    "{}.{name}: it is a bit-field or in a union, which a shim can only `ignore`",
                    host.name
                ));
            }
            if let RuleKind::Array(Array { count: Some(count), .. }) = &mut rule.kind {
                *count = self.in_record(pair.host, count);
            }
            fields.push(FieldPair {
                name,
                types: TypePair { host: &field.ty, guest: &twin.ty },
                offset: twin.offset,
                rule,
            });
        }
        fields.sort_by_key(|field| self.sides.host.is_pointer(field.types.host));
        Ok(fields)
    }

    fn copy_record(
        &mut self,
        pair: TypePair<'a>,
        rule: Option<&Declaration>,
        operation: Operation,
    ) -> Result<Vec<String>, String> {
        let fields = self.fields(pair, rule)?;
        let arrays_counted_by = |name: &str| -> Vec<String> {
            let arrays = fields.iter().filter(|field| match &field.rule.kind {
                RuleKind::Array(Array { count: Some(count), .. }) => {
                    mentions(&count.replace("host->", " "), name)
                }
                _ => false,
            });
            arrays.map(|field| format!("host->{}", field.name)).collect()
        };
        let is_length = |name: &str| !arrays_counted_by(name).is_empty();
        let is_of_cursor = |name: &str| {
            fields
                .iter()
                .any(|it| matches!(&it.rule.kind, RuleKind::Cursor(_, count) if count == name))
        };
        let is_holder = fields.iter().any(|field| self.holds_state(field));
        let mut statements = Vec::new();
        for field in &fields {
            let is_pointer = self.sides.host.is_pointer(field.types.host);
            // These are the business of the function that is called.
            let is_special = matches!(
                field.rule.kind,
                RuleKind::Cursor(..) | RuleKind::Counts(_) | RuleKind::Handle
            ) || is_of_cursor(field.name);
            // The guest cannot change how large a buffer of the host's is.
            let is_skipped = (is_special && is_holder)
                || (operation == Operation::Update && is_length(field.name))
                || (operation == Operation::Prepare && !is_pointer && !is_length(field.name));
            if !is_skipped {
                let operation = if operation == Operation::Prepare && !is_pointer {
                    Operation::Put
                } else {
                    operation
                };
                let mut place = format!("host->{}", field.name);
                // The length of no array may be anything, such as half an address.
                if operation == Operation::Put && !is_pointer && is_length(field.name) {
                    place =
                        format!("({} ? {place} : 0)", arrays_counted_by(field.name).join(" || "));
                }
                let copied =
                    self.copy_value(&field.rule, field.types, &place, field.offset, operation);
                let record = self.host_record(pair.host).map_or("", |it| &it.name);
                statements.extend(copied.map_err(about(&format!("{record}.{}", field.name)))?);
            }
        }
        if let (Some(condition), Operation::Update | Operation::Take) =
            (rule.and_then(|it| it.check.as_ref()), operation)
        {
            statements.push(check(&self.in_record(pair.host, condition)));
        }
        if operation == Operation::Update {
            statements.insert(0, "__typeof__(*host) next = *host;\nhost = &next;".into());
            statements.push("if (!call->has_failed) memcpy(given, &next, sizeof next);".into());
        }
        Ok(statements)
    }

    /// Statements for the host's `place`, which the guest has at `offset` from `guest`.
    fn copy_value(
        &mut self,
        rule: &Rule,
        pair: TypePair<'a>,
        place: &str,
        offset: u32,
        operation: Operation,
    ) -> Result<Vec<String>, String> {
        let at = format!("guest + {offset}");
        let is_sent = matches!(operation, Operation::Put | Operation::Prepare);
        if let Some((_, number)) = self.sides.numbers(pair)? {
            let ty = self.sides.stored(number);
            return Ok(match operation {
                Operation::Prepare => Vec::new(),
                Operation::Put => {
                    vec![format!("WZC_PUT(call, {at}, {ty}, {});", self.send(rule, pair, place)?)]
                }
                _ => vec![format!(
                    "{place} = {};",
                    self.take(rule, pair, &format!("WZC_GET(call, {at}, {ty})"))?
                )],
            });
        }
        let (inner, address, count) =
            match (self.sides.host.peel(pair.host), self.sides.guest.peel(pair.guest)) {
                (CType::Record(_), _) => (pair, format!("&{place}"), 1),
                (CType::Array { of: host, length }, CType::Array { of: guest, length: same })
                    if length == same =>
                {
                    (TypePair { host, guest }, place.into(), *length)
                }
                (CType::Array { .. }, _) => return Err(DIFFERS.into()),
                // What the guest is to fill has no value yet, unless it is the room for more.
                _ if operation == Operation::Prepare
                    && !matches!(rule.kind, RuleKind::Array(_)) =>
                {
                    return Ok(Vec::new());
                }
                _ if is_sent => return self.put_pointer(rule, pair, place, &at),
                _ => return self.get_pointer(rule, pair, place, &at, operation),
            };
        let is_text = rule.kind == RuleKind::String && count > 0;
        if rule.kind != RuleKind::None && !is_text {
            return Err(NOT_HERE.into());
        }
        let element = self.element_of(inner, None, None, operation)?;
        let mut statements = vec![match operation {
            Operation::Put | Operation::Prepare => {
                format!("wzc_store(call, &{element}, {at}, {address}, {count});")
            }
            Operation::Update => {
                format!("wzc_fetch(call, &{element}, {at}, {address}, {count}, {count});")
            }
            Operation::Take => {
                format!("wzc_take_into(call, &{element}, {at}, {address}, {count});")
            }
        }];
        statements.extend((is_text && !is_sent).then(|| format!("{place}[{}] = 0;", count - 1)));
        Ok(statements)
    }

    fn put_pointer(
        &mut self,
        rule: &Rule,
        pair: TypePair<'a>,
        place: &str,
        at: &str,
    ) -> Result<Vec<String>, String> {
        // Such a string is the guest's own.
        if rule.lifetime == Lifetime::Static {
            return Ok(Vec::new());
        } else if rule.lifetime != Lifetime::Call {
            return Err(NOT_HERE.into());
        }
        Ok(vec![format!("wzc_put_pointer(call, {at}, {});", self.send(rule, pair, place)?)])
    }

    fn get_pointer(
        &mut self,
        rule: &Rule,
        pair: TypePair<'a>,
        place: &str,
        at: &str,
        operation: Operation,
    ) -> Result<Vec<String>, String> {
        let pointer = format!("wzc_get_pointer(call, {at})");
        Ok(match (&rule.kind, operation) {
            (RuleKind::Host(_) | RuleKind::Callback(_), _) => Vec::new(),
            (RuleKind::String, _) if rule.lifetime == Lifetime::Static => {
                vec![format!("{place} = {};", self.take(rule, pair, &pointer)?)]
            }
            _ if rule.lifetime != Lifetime::Call => return Err(NOT_HERE.into()),
            (RuleKind::Array(array), Operation::Update) if array.direction != Direction::In => {
                let (element, count) =
                    (self.element(array, pair, operation)?, array.count.as_deref().unwrap_or("1"));
                let fetch = [
                    format!("uint32_t buffer = {pointer};"),
                    format!(
                        "if (!wzc_is_given(call, buffer, {})) {place} = NULL;",
                        rule.is_optional
                    ),
                    format!("wzc_fetch(call, &{element}, buffer, {place}, {count}, {count});"),
                ];
                vec![block(&format!("if ({place})"), &fetch)]
            }
            (RuleKind::String | RuleKind::Array(_), Operation::Update) => Vec::new(),
            _ => vec![format!("{place} = {};", self.take(rule, pair, &pointer)?)],
        })
    }
}
