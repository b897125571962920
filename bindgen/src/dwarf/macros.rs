//! The macros of the public headers that stand for an integer or a string.

use std::collections::{BTreeSet, HashMap, HashSet};

use gimli::MacroEntry;
use wzc_abi::names::is_identifier;

use super::expression::{self, Scope, Token};
use super::limits::{MAX_DEPTH, MAX_NAME, MAX_TOKENS};
use super::origin::Origin;
use super::types::Reader;
use crate::Error;
use crate::model::{Constant, Machine, Scalar};

/// The macros without parameters that are defined at the end of a unit.
#[derive(Default)]
struct Macros<'a> {
    bodies: HashMap<&'a str, &'a str>,
    /// Those that a header of the library defined, in order.
    public: Vec<&'a str>,
}

struct Names<'a, 'r> {
    reader: &'r Reader<'a>,
    enumerators: HashMap<&'r str, i128>,
}

impl Scope for Names<'_, '_> {
    fn machine(&self) -> Machine {
        self.reader.interface.machine
    }

    fn enumerator(&self, name: &str) -> Option<i128> {
        self.enumerators.get(name).copied()
    }

    fn typedef(&self, name: &str) -> Option<Scalar> {
        self.reader.integer_typedef(name)
    }
}

pub fn add_constants(reader: &mut Reader, units: &BTreeSet<usize>) -> Result<(), Error> {
    let interface = &reader.interface;
    let named = interface.enums.iter().flat_map(|e| &e.values).map(|(name, v)| (&name[..], *v));
    let loose = interface.constants.iter().filter_map(|(name, constant)| match constant {
        Constant::Integer(value, _) => Some((&name[..], *value)),
        Constant::Text(_) => None,
    });
    let names = Names { reader, enumerators: named.chain(loose).collect() };
    let mut seen: HashSet<&str> = names.enumerators.keys().copied().collect();
    let mut constants = Vec::new();
    for &unit in units {
        let macros = Macros::read(reader, unit)?;
        for &name in macros.public.iter().filter(|name| seen.insert(name)) {
            let mut tokens = Vec::new();
            let expanded = macros.expand(reader, name, &mut Vec::new(), &mut tokens, &mut 0);
            let value = expanded.and_then(|()| expression::evaluate(&tokens, &names));
            constants.extend(value.map(|value| (name.to_owned(), value)));
        }
    }
    reader.interface.constants.extend(constants);
    Ok(())
}

impl<'a> Macros<'a> {
    fn read(reader: &Reader<'a>, index: usize) -> Result<Self, Error> {
        let mut macros = Self::default();
        let Some((unit, mut list)) = reader.entries.macros(index)? else { return Ok(macros) };
        let mut open_files = Vec::new();
        while let Some(entry) = list.next()? {
            reader.budget.spend(1)?;
            let text = |text: gimli::MacroString<gimli::EndianSlice<'a, _>>| {
                let bytes = text.string(unit)?.slice();
                reader.budget.spend(bytes.len())?;
                Ok::<_, Error>(str::from_utf8(bytes).unwrap_or_default())
            };
            match entry {
                MacroEntry::StartFile { file, .. } => {
                    open_files.push(reader.entries.units[index].files.get(file as usize).copied());
                }
                MacroEntry::EndFile => drop(open_files.pop()),
                MacroEntry::Undef { name, .. } => drop(macros.bodies.remove(text(name)?)),
                MacroEntry::Define { text: definition, .. } => {
                    let Some((name, body)) = text(definition)?.split_once(' ') else { continue };
                    if !is_identifier(name) || name.len() > MAX_NAME {
                        continue;
                    }
                    macros.bodies.insert(name, body);
                    if open_files.last() == Some(&Some(Origin::Header)) && !name.starts_with('_') {
                        macros.public.push(name);
                    }
                }
                _ => {}
            }
        }
        Ok(macros)
    }

    /// Appends what `name` expands to. As in C, a macro stays as it is inside its own expansion.
    fn expand(
        &self,
        reader: &Reader,
        name: &'a str,
        active: &mut Vec<&'a str>,
        tokens: &mut Vec<Token<'a>>,
        count: &mut usize,
    ) -> Option<()> {
        let Some(body) = self.bodies.get(name).filter(|_| !active.contains(&name)) else {
            tokens.push(Token::Word(name));
            return Some(());
        };
        reader.budget.spend(body.len()).ok().filter(|()| active.len() < MAX_DEPTH as usize)?;
        active.push(name);
        for token in expression::tokens(body)? {
            *count += 1;
            match token {
                _ if *count > MAX_TOKENS => return None,
                Token::Word(word) => self.expand(reader, word, active, tokens, count)?,
                other => tokens.push(other),
            }
        }
        active.pop();
        Some(())
    }
}
