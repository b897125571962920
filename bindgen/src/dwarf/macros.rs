//! The macros of the public headers that stand for a constant, and those that `wzc cc` has added.

use std::collections::{BTreeSet, HashMap, HashSet};

use gimli::MacroEntry;
use wzc_abi::names::is_identifier;

use super::expansion::{self, Definition};
use super::expression::{self, NameScope};
use super::lexer::{self, Lexeme};
use super::limits::{MAX_NAME, MAX_PARAMS};
use super::native;
use super::origin::Origin;
use super::types::TypeReader;
use crate::error::Error;
use crate::model::{CFunction, CScalar, CType, Constant, Interface};
use crate::wrapper::LEFT_OUT_PREFIX;

/// A function type has no names for its parameters. A macro with this before the function's name
/// lists them: `#define __wzc_parameters_f first,,third`
pub const PARAMETERS_PREFIX: &str = "__wzc_parameters_";

const PARAMETERS: &str = "it is a macro with parameters, and no --export-macro names it";
const NO_CONSTANT: &str = "it is a macro that is no constant, and no --export-macro names it";

/// The macros that are defined at the end of a unit.
#[derive(Default)]
struct Macros<'a> {
    definitions: HashMap<&'a str, Definition<'a>>,
    /// Those that a header of the library defined, in order.
    public: Vec<&'a str>,
}

struct MacroScope<'a, 'r> {
    reader: &'r TypeReader<'a>,
    enumerators: HashMap<&'r str, (i128, CScalar)>,
    aliases: HashMap<&'r str, CType>,
    tags: HashMap<&'r str, CType>,
}

impl<'a, 'r> MacroScope<'a, 'r> {
    fn new(reader: &'r TypeReader<'a>) -> Self {
        let Interface { enums, constants, aliases, records, .. } = &reader.interface;
        let named = enums.iter().filter(|item| !item.is_in_namespace).flat_map(|item| {
            item.values.iter().map(|(name, value)| (&name[..], (*value, item.repr)))
        });
        let loose = constants.iter().filter_map(|(name, constant)| match *constant {
            Constant::Integer(value, ty) => Some((&name[..], (value, ty))),
            _ => None,
        });
        let records = records.iter().enumerate().map(|(at, it)| (&it.name[..], CType::Record(at)));
        let enums = enums.iter().enumerate().map(|(at, it)| (&it.name[..], CType::Enum(at)));
        let aliases = aliases.iter().enumerate().map(|(at, it)| (&it.name[..], CType::Alias(at)));
        Self {
            reader,
            enumerators: named.chain(loose).collect(),
            aliases: aliases.collect(),
            tags: records.chain(enums).collect(),
        }
    }
}

impl NameScope for MacroScope<'_, '_> {
    fn interface(&self) -> &Interface {
        &self.reader.interface
    }

    fn enumerator(&self, name: &str) -> Option<(i128, CScalar)> {
        self.enumerators.get(name).copied()
    }

    /// One that only repeats a tag is no alias in the interface.
    fn typedef(&self, name: &str) -> Option<CType> {
        let number = self.reader.number_typedef(name).map(CType::Scalar);
        number.or_else(|| self.aliases.get(name).cloned()).or_else(|| self.tag(name))
    }

    fn tag(&self, name: &str) -> Option<CType> {
        self.tags.get(name).cloned()
    }
}

pub fn add_constants(reader: &mut TypeReader, units: &BTreeSet<usize>) -> Result<(), Error> {
    let (names, interface) = (MacroScope::new(reader), &reader.interface);
    let mut seen: HashSet<&str> = names.enumerators.keys().copied().collect();
    seen.extend(interface.wrapped.iter().map(|function| &function.name[..]));
    let (mut constants, mut further, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
    let mut parameters = HashMap::new();
    for &unit in units {
        let macros = Macros::read(reader, unit)?;
        parameters.extend(macros.definitions.iter().filter_map(|(name, definition)| {
            Some((name.strip_prefix(PARAMETERS_PREFIX)?, definition.body))
        }));
        left_out.extend(macros.left_out());
        for &name in macros.public.iter().filter(|name| seen.insert(name)) {
            let Some(definition) = macros.definitions.get(name) else { continue };
            let text = expansion::expand(name, &macros.definitions, reader.budget);
            let value =
                text.as_ref().and_then(|it| expression::evaluate(&lexer::tokens(it)?, &names));
            let text = text.as_deref().unwrap_or(definition.body);
            match value {
                Some(value) if is_of_release_1(&value, text) => {
                    constants.push((name.into(), value))
                }
                Some(value) => further.push((name.into(), value)),
                None if definition.params.is_some() => {
                    left_out.push((name.into(), PARAMETERS.into()))
                }
                None if text.trim().is_empty() => {}
                None => left_out.push((name.into(), NO_CONSTANT.into())),
            }
        }
    }
    let interface = &mut reader.interface;
    interface.constants.extend(constants);
    interface.further_constants.extend(further);
    interface.left_out.extend(left_out);
    for function in &mut interface.functions {
        if let Some(list) = parameters.get(&function.name[..]) {
            name_parameters(function, list);
        }
    }
    Ok(())
}

/// Whether hosts may be relying on the name that it has had.
fn is_of_release_1(value: &Constant, text: &str) -> bool {
    matches!(value, Constant::Integer(..) | Constant::Text(_)) && !text.contains("sizeof ")
}

fn name_parameters(function: &mut CFunction, list: &str) {
    let adaptation = &function.signature.adaptation;
    let end = function.param_names.len() - usize::from(adaptation.is_variadic);
    let own = &mut function.param_names[usize::from(adaptation.stores_result)..end];
    if list.len() <= MAX_PARAMS * MAX_NAME && list.split(',').count() == own.len() {
        for (name, listed) in own.iter_mut().zip(list.split(',').map(str::trim)) {
            if name.is_empty() && listed.len() <= MAX_NAME {
                *name = listed.into();
            }
        }
    }
}

impl<'a> Macros<'a> {
    /// What `wzc cc` has written no wrapper for, and why.
    fn left_out(&self) -> impl Iterator<Item = (String, String)> {
        let numbered =
            (0..).map_while(|at| self.definitions.get(&*format!("{LEFT_OUT_PREFIX}{at}")));
        numbered.filter_map(|definition| {
            let [Lexeme::Text(text)] = &lexer::tokens(definition.body)?[..] else { return None };
            let (name, reason) = str::from_utf8(text).ok()?.split_once('\t')?;
            Some((name.into(), reason.into()))
        })
    }

    fn read(reader: &TypeReader<'a>, index: usize) -> Result<Self, Error> {
        let mut macros = Self::default();
        let Some((unit, mut list)) = reader.entries.macros(index)? else { return Ok(macros) };
        let mut open_files = Vec::new();
        let is_predicted = native::is_predicted(reader.guest, reader.interface.machine);
        // Where to go on after a list that this one imports, as gcc's do for each header.
        let mut outer = None;
        loop {
            reader.budget.spend(1)?;
            let Some(entry) = list.next()? else {
                let Some(rest) = outer.take() else { break };
                list = rest;
                continue;
            };
            let text = |text: gimli::MacroString<gimli::EndianSlice<'a, _>>| {
                let bytes = text.string(unit)?.slice();
                reader.budget.spend(bytes.len())?;
                Ok::<_, Error>(str::from_utf8(bytes).unwrap_or_default())
            };
            match entry {
                MacroEntry::StartFile { file, .. } => {
                    open_files.push(reader.entries.units[index].files.get(file as usize).copied());
                }
                // lld leaves 0 for a list that an earlier object has too.
                MacroEntry::Import { offset } if outer.is_none() && offset.0 != 0 => {
                    outer = Some(std::mem::replace(&mut list, unit.dwarf.macros(offset)?));
                }
                MacroEntry::EndFile => drop(open_files.pop()),
                MacroEntry::Undef { name, .. } => drop(macros.definitions.remove(text(name)?)),
                MacroEntry::Define { text: definition, .. } => {
                    let Some((name, definition)) = Definition::parse(text(definition)?) else {
                        continue;
                    };
                    if !is_identifier(name) || name.len() > MAX_NAME {
                        continue;
                    }
                    let origin = open_files.last().copied().flatten();
                    let is_systems = origin == Some(Origin::System)
                        || (origin != Some(Origin::Header)
                            && name.starts_with("__")
                            && !name.starts_with("__wzc"));
                    if !is_predicted || !is_systems || native::has_same_value(name) {
                        macros.definitions.insert(name, definition);
                    }
                    if origin == Some(Origin::Header) && !name.starts_with('_') {
                        macros.public.push(name);
                    }
                }
                _ => {}
            }
        }
        for (names, body) in native::MACROS.into_iter().filter(|_| is_predicted) {
            macros
                .definitions
                .extend(names.split(' ').map(|it| (it, Definition { params: None, body })));
        }
        Ok(macros)
    }
}
