//! Expressions that bring one value to the other side. They use `call`, and may use `handle`.

use super::ShimWriter;
use super::element::Operation;
use super::rules::{Array, Direction, Lifetime, Rule, RuleKind};
use super::types::{DIFFERS, TypePair};
use crate::model::{CScalar, CType};

pub const NO_RULE: &str = "it is a pointer, and has no rule";
pub const NOT_HERE: &str = "its rule has no meaning here";

impl<'a> ShimWriter<'a> {
    /// Whether the rules make a type of the host's an opaque handle.
    pub(super) fn is_handle(&self, ty: &'a CType) -> bool {
        let mut names = self.sides.names(ty);
        if let CType::Pointer { to, .. } = self.sides.host.peel(ty) {
            names.extend(self.sides.names(to));
        }
        self.sides.host.is_pointer(ty)
            && self.rules.handles.iter().any(|it| names.contains(&&it[..]))
    }

    pub(super) fn send_number(
        &self,
        (host, guest): (CScalar, CScalar),
        value: &str,
        is_cut: bool,
    ) -> String {
        let (from, to) = (host.size(self.sides.host.machine), guest.size(self.sides.guest.machine));
        let narrowed = match host.is_integer() && to < from && !is_cut {
            true => format!("wzc_narrow(call, {value}, {}, {})", 8 * to, guest.is_signed()),
            false => value.into(),
        };
        format!("({}){narrowed}", self.sides.stored(guest))
    }

    /// The guest's form of `value`, which is the host's. Nothing comes back.
    pub(super) fn send(
        &mut self,
        rule: &Rule,
        pair: TypePair<'a>,
        value: &str,
    ) -> Result<String, String> {
        if let Some(numbers) = self.sides.numbers(pair)? {
            return match &rule.kind {
                RuleKind::None | RuleKind::Cut => {
                    Ok(self.send_number(numbers, value, rule.kind == RuleKind::Cut))
                }
                RuleKind::SizeOf(name) => {
                    let guest = self.sides.guest;
                    let alias =
                        guest.aliases.iter().find(|it| it.name == *name).map(|it| it.ty.clone());
                    let record =
                        || guest.records.iter().position(|it| it.name == *name).map(CType::Record);
                    let size = alias.or_else(record).and_then(|ty| guest.size(&ty));
                    let size = size.ok_or_else(|| format!("the guest has no type `{name}`"))?;
                    Ok(format!("((size_t){value} == sizeof({name}) ? {size} : 0)"))
                }
                _ => Err("it is a number, and its rule is not for one".into()),
            };
        }
        if !self.sides.host.is_pointer(pair.host) || !self.sides.guest.is_pointer(pair.guest) {
            return Err(DIFFERS.into());
        }
        Ok(match &rule.kind {
            RuleKind::None | RuleKind::Delete | RuleKind::Reset if self.is_handle(pair.host) => {
                format!("wzc_send_handle(call, {value}, {})", rule.is_optional)
            }
            RuleKind::None => return Err(NO_RULE.into()),
            RuleKind::Ignore => "0".into(),
            RuleKind::String => format!("wzc_send_string(call, {value})"),
            RuleKind::Array(array) => {
                let count = array.count.as_deref().unwrap_or("1");
                self.send_array(array, pair, value, count)?
            }
            // The guest learns only whether it is null.
            RuleKind::Host(member) => format!("((handle->{member} = (void *){value}) != NULL)"),
            RuleKind::Callback(name) => self.send_callback(name.as_deref(), pair, value)?.1,
            RuleKind::Returned => format!("wzc_end_loan(call, {value})"),
            _ => return Err(NOT_HERE.into()),
        })
    }

    pub(super) fn send_array(
        &mut self,
        array: &Array,
        pair: TypePair<'a>,
        value: &str,
        count: &str,
    ) -> Result<String, String> {
        let is_out = array.direction == Direction::Out;
        let element =
            self.element(array, pair, if is_out { Operation::Prepare } else { Operation::Put })?;
        // Only as much as the guest says that it has filled is read, so nothing needs zeroing.
        let is_counted =
            array.used.is_some() || array.count.as_ref().is_some_and(|it| it.starts_with('*'));
        let function = match is_out {
            true if is_counted && element == "wzc_byte" => "wzc_make_room",
            true => "wzc_send_empty",
            false => "wzc_send",
        };
        Ok(format!("{function}(call, &{element}, {value}, {count})"))
    }

    /// The host's form of `value`, which is the guest's. What it copies lasts for the call.
    pub(super) fn take(
        &mut self,
        rule: &Rule,
        pair: TypePair<'a>,
        value: &str,
    ) -> Result<String, String> {
        if let Some((_, guest)) = self.sides.numbers(pair)? {
            let own = format!("({}){value}", self.sides.stored(guest));
            return match rule.kind {
                RuleKind::Sentinel if guest.size(self.sides.guest.machine) == 4 => {
                    Ok(format!("wzc_sentinel({own})"))
                }
                RuleKind::None | RuleKind::Sentinel | RuleKind::Cut => Ok(own),
                _ => Err("it is a number, and its rule is not for one".into()),
            };
        }
        if !self.sides.host.is_pointer(pair.host) || !self.sides.guest.is_pointer(pair.guest) {
            return Err(DIFFERS.into());
        }
        let is_optional = rule.is_optional;
        Ok(match &rule.kind {
            RuleKind::None | RuleKind::Handle if self.is_handle(pair.host) => {
                format!("wzc_take_handle(call, {value}, {is_optional})")
            }
            RuleKind::None => return Err(NO_RULE.into()),
            RuleKind::Ignore => "NULL".into(),
            RuleKind::Host(expression) => format!("(void *)({expression})"),
            RuleKind::String if rule.lifetime == Lifetime::Static => {
                format!("wzc_make_static(call, wzc_take_string(call, {value}, {is_optional}))")
            }
            RuleKind::String => format!("wzc_take_string(call, {value}, {is_optional})"),
            RuleKind::Strings(group) => {
                format!("wzc_take_strings(call, {value}, {group}, {is_optional})")
            }
            RuleKind::Array(array) if array.direction != Direction::Out => {
                let element = self.element(array, pair, Operation::Take)?;
                match (&array.count, &array.until) {
                    (None, Some(_)) => {
                        format!("wzc_take_list(call, &{element}, {value}, {is_optional})")
                    }
                    (count, None) => {
                        let count = count.as_deref().unwrap_or("1");
                        format!("wzc_take(call, &{element}, {value}, {count}, {is_optional})")
                    }
                    _ => return Err("an array has a count or ends at `until`, and not both".into()),
                }
            }
            _ => return Err(NOT_HERE.into()),
        })
    }

    /// Statements that take `value` into the variable `name`, for as long as its rule says.
    /// `purpose` tells a `kept` one from the others.
    pub(super) fn take_lasting(
        &mut self,
        rule: &Rule,
        pair: TypePair<'a>,
        value: &str,
        name: &str,
        purpose: &str,
    ) -> Result<Vec<String>, String> {
        let taken = format!("{name} = {};", self.take(rule, pair, value)?);
        let is_string = rule.kind == RuleKind::String;
        let size = match &rule.kind {
            RuleKind::Array(Array { count, until: None, .. }) => {
                let element = self.sides.pointees(pair)?.host;
                let count = count.as_deref().unwrap_or("1");
                format!("({count}) * (size_t){}", self.sides.host.size(element).unwrap_or(1))
            }
            RuleKind::String => format!("strlen((const char *){name}) + 1"),
            _ => "0".into(),
        };
        let size = format!("{name} ? {size} : 0");
        let share = format!("{name}_share");
        let is_flat = match &rule.kind {
            RuleKind::Array(array) => {
                array.until.is_none() && self.is_flat(self.sides.pointees(pair)?.host)
            }
            _ => true,
        };
        let kept = match rule.lifetime {
            Lifetime::Call => return Ok(vec![taken]),
            Lifetime::Static if is_string => return Ok(vec![taken]),
            Lifetime::Malloc | Lifetime::Kept if !is_flat => {
                return Err(
                    "what is `malloc` or `kept` cannot have pointers in it: make it `lent`".into(),
                );
            }
            Lifetime::Malloc => {
                return Ok(vec![
                    taken,
                    format!("{name} = wzc_hand_over(call, {value}, {name}, {size});"),
                ]);
            }
            Lifetime::Static => format!(
                "static wzc_share *{name}_cache;\n{name} = wzc_keep_forever(call, &{name}_cache, {share});"
            ),
            Lifetime::Kept => {
                format!("{name} = wzc_keep_result(call, {}, {share});", self.share(purpose))
            }
            Lifetime::Lent => format!("{name} = wzc_lend(call, {share});"),
        };
        Ok(vec![
            format!("wzc_share *{share} = wzc_begin_share(call);"),
            taken,
            format!("wzc_end_share(call, {share}, {name}, {value}, {size});"),
            kept,
        ])
    }

    /// Whether a type of the host's has no pointer in it.
    fn is_flat(&self, ty: &CType) -> bool {
        match self.sides.host.peel(ty) {
            CType::Record(index) => {
                self.sides.host.records[*index].fields.iter().all(|it| self.is_flat(&it.ty))
            }
            CType::Array { of, .. } => self.is_flat(of),
            _ => !self.sides.host.is_pointer(ty),
        }
    }
}
