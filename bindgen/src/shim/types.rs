//! The types of the host's headers beside the guest's, and how to spell the former.

use super::rules::Declaration;
use crate::emit::names::listed;
use crate::emit::syntax::c_scalar;
use crate::model::{CScalar, CSignature, CType, DataModel, Interface};

/// One thing as the two sides have it.
#[derive(Clone, Copy)]
pub struct TypePair<'a> {
    pub host: &'a CType,
    pub guest: &'a CType,
}

#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub host: &'a Interface,
    pub guest: &'a Interface,
}

const OWN_NAMES: &str = "answer call crossing earlier handle host own result sandbox watched";

/// The cause, where the guest's debug information does not fit the headers.
pub const DIFFERS: &str = "the guest has another kind of type for it than the headers";

impl<'a> Sides<'a> {
    /// A type of the host's, as C spells it before a name.
    pub fn spell(self, ty: &CType) -> String {
        let host = self.host;
        match ty {
            CType::Void => "void".into(),
            CType::Scalar(CScalar::I32) => "int".into(),
            CType::Scalar(number) => c_scalar(*number, DataModel::Process).into(),
            CType::Enum(index) => self.spell(&CType::Scalar(host.enums[*index].repr)),
            CType::Alias(index) => host.aliases[*index].name.clone(),
            CType::Record(index) => {
                let spelling = host.records[*index].spelling.as_ref();
                let named = spelling.map(|(keyword, name)| format!("{keyword}{name}"));
                named.or_else(|| self.spell_by_use(*index)).unwrap_or("void".into())
            }
            CType::Pointer { to, is_const } => match self.spell(to) {
                inner if inner.ends_with('*') => {
                    format!("{inner}{}*", if *is_const { "const " } else { "" })
                }
                inner => format!("{}{inner} *", if *is_const { "const " } else { "" }),
            },
            CType::Array { of, length } => format!("__typeof__({}[{length}])", self.spell(of)),
            CType::FunctionPointer(signature) => {
                let params: Vec<_> = signature.params.iter().map(|it| self.spell(it)).collect();
                let params = if params.is_empty() { "void".into() } else { params.join(", ") };
                format!("__typeof__({} (*)({params}))", self.spell(&signature.result))
            }
        }
    }

    /// A struct without a tag, by a typedef or a field of its type.
    fn spell_by_use(self, index: usize) -> Option<String> {
        let steps_to = |mut ty: &CType| {
            let mut steps = String::new();
            while let CType::Array { of: inner, .. } | CType::Pointer { to: inner, .. } = ty {
                (steps, ty) = (steps + "[0]", inner);
            }
            (*ty == CType::Record(index)).then_some(steps)
        };
        let by_typedef = self.host.aliases.iter().find_map(|alias| {
            Some(format!("__typeof__((*({} *)0){})", alias.name, steps_to(&alias.ty)?))
        });
        let records = self.host.records.iter().enumerate().filter(|(at, _)| *at != index);
        let mut fields =
            records.flat_map(|(at, it)| it.fields.iter().map(move |field| (at, field)));
        by_typedef.or_else(|| {
            let (outer, field, steps) =
                fields.find_map(|(at, field)| Some((at, field, steps_to(&field.ty)?)))?;
            let outer = self.spell(&CType::Record(outer));
            Some(format!("__typeof__((({outer} *)0)->{}{steps})", field.name))
        })
    }

    pub fn declare(self, ty: &CType, name: &str) -> String {
        let ty = self.spell(ty);
        if ty.ends_with('*') { format!("{ty}{name}") } else { format!("{ty} {name}") }
    }

    /// The typedefs of a type of the host's, and at last its tag.
    pub fn names(self, mut ty: &'a CType) -> Vec<&'a str> {
        let mut names = Vec::new();
        while let CType::Alias(index) = ty {
            names.push(&self.host.aliases[*index].name[..]);
            ty = &self.host.aliases[*index].ty;
        }
        if let CType::Record(index) = ty {
            names.push(&self.host.records[*index].name);
        }
        names
    }

    /// Both numbers, if the host has one.
    pub fn numbers(self, pair: TypePair) -> Result<Option<(CScalar, CScalar)>, String> {
        let number = |side: &Interface, ty| side.scalar(ty).filter(|_| !side.is_pointer(ty));
        match (number(self.host, pair.host), number(self.guest, pair.guest)) {
            (None, None) => Ok(None),
            (Some(host), Some(guest)) if host.is_integer() == guest.is_integer() => {
                Ok(Some((host, guest)))
            }
            _ => Err(DIFFERS.into()),
        }
    }

    /// What both point to.
    pub fn pointees(self, pair: TypePair<'a>) -> Result<TypePair<'a>, String> {
        match (self.host.peel(pair.host), self.guest.peel(pair.guest)) {
            (CType::Pointer { to: host, .. }, CType::Pointer { to: guest, .. }) => {
                Ok(TypePair { host, guest })
            }
            (CType::Pointer { .. }, _) => Err(DIFFERS.into()),
            _ => Err("this rule is for a pointer to data".into()),
        }
    }

    pub fn signatures(
        self,
        pair: TypePair<'a>,
    ) -> Result<(&'a CSignature, &'a CSignature), String> {
        match (self.host.peel(pair.host), self.guest.peel(pair.guest)) {
            (CType::FunctionPointer(host), CType::FunctionPointer(guest)) => Ok((host, guest)),
            (CType::FunctionPointer(_), _) => Err(DIFFERS.into()),
            _ => {
                Err("this rule is for a function pointer, without `...` or a struct by value"
                    .into())
            }
        }
    }

    /// A number as C has it for the guest's memory. No byte is an invalid value of it.
    pub fn stored(self, guest: CScalar) -> &'static str {
        c_scalar(if guest == CScalar::Bool { CScalar::U8 } else { guest }, self.guest.machine)
    }

    /// The type in which a value of the guest's travels in a call.
    pub fn carrier(self, guest: &CType) -> &'static str {
        self.guest.carrier(guest).map_or("void", |it| c_scalar(it, self.guest.machine))
    }
}

/// The pairs of parameters, which `rule` names.
pub fn parameters<'a>(
    host: &'a CSignature,
    guest: &'a CSignature,
    rule: &Declaration,
) -> Result<Vec<TypePair<'a>>, String> {
    let (stored, count) = (usize::from(host.adaptation.stores_result), rule.items.len());
    if let Some((name, _)) = rule.items.iter().find(|(name, _)| listed(OWN_NAMES, name)) {
        return Err(format!(
            "`{name}` is a name that the shim uses: call the parameter something else"
        ));
    } else if host.adaptation.copies().next().is_some() {
        return Err("it takes a struct by value, which a shim cannot".into());
    } else if host.params.len() != guest.params.len() {
        return Err("the guest has another number of parameters for it than the headers".into());
    } else if host.params.len() - stored != count {
        return Err(format!(
            "it has {} parameters, and the rule names {count}",
            host.params.len() - stored
        ));
    }
    Ok(host
        .params
        .iter()
        .zip(&guest.params)
        .skip(stored)
        .map(|(host, guest)| TypePair { host, guest })
        .collect())
}

/// `text` with what `replace` makes of each name that is no member of something else.
pub fn replace_names(text: &str, mut replace: impl FnMut(&str) -> Option<String>) -> String {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (mut result, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_in_word) {
        let (before, tail) = rest.split_at(start);
        let word;
        (word, rest) = tail.split_at(tail.find(|c| !is_in_word(c)).unwrap_or(tail.len()));
        let is_member = before.ends_with('.') || before.ends_with("->");
        result += before;
        result += &(!is_member).then(|| replace(word)).flatten().unwrap_or_else(|| word.into());
    }
    result + rest
}

pub fn mentions(text: &str, name: &str) -> bool {
    let mut is_found = false;
    replace_names(text, |word| {
        is_found |= word == name;
        None
    });
    is_found
}
