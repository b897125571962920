//! The debug entries of all units as one flat list, with only the attributes that matter here.

use std::collections::HashMap;
use std::ops::Index;
use std::sync::Arc;

use gimli::{AttributeValue, DebugAbbrev, DwAte, DwCc, DwTag, LittleEndian};

use super::limits::{Budget, MAX_ABBREVIATIONS, MAX_DEPTH, MAX_NAME, MAX_SCOPES, MAX_UNITS};
use super::origin::{self, Origin};
use super::unit::{SectionBytes, UnitRef};
use crate::error::Error;
use crate::model::{CScalar, ScopePath};

/// The address that the linker gives to code that it dropped is this or the next.
const DEAD_ADDRESS: u64 = 0xffff_fffe;
const C_LANGUAGES: [gimli::DwLang; 5] = [
    gimli::DW_LANG_C,
    gimli::DW_LANG_C89,
    gimli::DW_LANG_C99,
    gimli::DW_LANG_C11,
    gimli::DW_LANG_C17,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId(usize);

/// The same for the same names, in any unit. The default is the global scope.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ScopeId(usize);

/// Each scope is a name inside another.
#[derive(Default)]
struct Scopes<'a> {
    list: Vec<(ScopeId, &'a str)>,
    ids: HashMap<(ScopeId, &'a str), ScopeId>,
}

impl<'a> Scopes<'a> {
    fn inside(&mut self, entry: &DebugEntry<'a>) -> ScopeId {
        let is_namespace = entry.tag() == gimli::DW_TAG_namespace && !entry.is_inline_namespace;
        let Some(name) = entry.name.filter(|_| is_namespace || entry.is_record()) else {
            return entry.scope;
        };
        *self.ids.entry((entry.scope, name)).or_insert_with_key(|&key| {
            self.list.push(key);
            ScopeId(self.list.len())
        })
    }
}

#[derive(Default)]
pub struct DebugEntry<'a> {
    tag: Option<DwTag>,
    pub unit: usize,
    pub name: Option<&'a str>,
    pub origin: Origin,
    pub children: Vec<EntryId>,
    /// Whether it is inside a function, or a namespace without a name.
    pub is_local: bool,
    pub is_in_namespace: bool,
    /// The namespaces and records around it.
    pub scope: ScopeId,
    /// Of a member or a base.
    pub is_public: bool,
    pub is_virtual: bool,
    pub is_artificial: bool,
    pub is_enum_class: bool,
    is_inline_namespace: bool,
    pub is_declaration: bool,
    pub is_external: bool,
    pub is_vector: bool,
    pub is_prototyped: bool,
    /// Of a function whose symbol is not its name. Empty if it is unusable.
    pub symbol: Option<&'a str>,
    /// How a function is called, or how a C++ class is passed.
    pub convention: Option<DwCc>,
    pub encoding: Option<DwAte>,
    pub size: Option<u32>,
    pub alignment: Option<u32>,
    /// Of a function's code, if the linker kept it.
    pub address: Option<u64>,
    /// An enumerator's value, or the length of an array's dimension.
    pub value: Option<i128>,
    /// Of a member, in bits.
    pub position: i128,
    pub bit_width: Option<u32>,
    // Offsets in the section.
    offset: usize,
    type_offset: Option<usize>,
    declaration_offset: Option<usize>,
}

impl DebugEntry<'_> {
    pub fn tag(&self) -> DwTag {
        self.tag.unwrap_or(gimli::DW_TAG_null)
    }

    pub fn is_record(&self) -> bool {
        use gimli::{DW_TAG_class_type, DW_TAG_structure_type, DW_TAG_union_type};
        [DW_TAG_structure_type, DW_TAG_union_type, DW_TAG_class_type].contains(&self.tag())
    }
}

pub struct DebugUnit<'a> {
    pub name: &'a str,
    pub is_c: bool,
    pub is_rust: bool,
    pub files: Vec<Origin>,
    macros: Option<AttributeValue<SectionBytes<'a>>>,
    inner: gimli::Unit<SectionBytes<'a>>,
}

pub struct Entries<'a> {
    pub units: Vec<DebugUnit<'a>>,
    /// By ascending offset. The first stands for every reference that leads nowhere.
    list: Vec<DebugEntry<'a>>,
    scopes: Scopes<'a>,
    dwarf: gimli::Dwarf<SectionBytes<'a>>,
}

impl<'a> Index<EntryId> for Entries<'a> {
    type Output = DebugEntry<'a>;

    fn index(&self, id: EntryId) -> &DebugEntry<'a> {
        &self.list[id.0]
    }
}

impl<'a> Entries<'a> {
    pub fn read(sections: &HashMap<&str, &'a [u8]>, budget: &Budget) -> Result<Self, Error> {
        let section = |name| sections.get(name).copied().unwrap_or_default();
        let load = |id: gimli::SectionId| {
            Ok::<_, Error>(SectionBytes::new(section(id.name()), LittleEndian))
        };
        let dwarf = gimli::Dwarf::load(load)?;
        let (mut units, mut list) = (Vec::new(), vec![DebugEntry::default()]);
        let mut scopes = Scopes::default();
        let mut headers = dwarf.units();
        while let Some(header) = headers.next()? {
            if units.len() == MAX_UNITS {
                return Err(Error(format!("the debug information has over {MAX_UNITS} units")));
            }
            let table = section(".debug_abbrev").get(header.debug_abbrev_offset().0..);
            let table = table.map(|table| &table[..table.len().min(MAX_ABBREVIATIONS)]);
            let table = DebugAbbrev::new(table.unwrap_or_default(), LittleEndian);
            let abbreviations = Arc::new(table.abbreviations(gimli::DebugAbbrevOffset(0))?);
            let inner = gimli::Unit::new_with_abbreviations(&dwarf, header, abbreviations)?;
            let unit = inner.unit_ref(&dwarf);
            let name = inner.name.map_or(&[][..], |name| name.slice());
            budget.spend(name.len() + inner.comp_dir.map_or(0, |folder| folder.len()))?;
            let files = origin::of_files(unit, budget)?;
            let root = inner.entry(inner.root_offset())?;
            let macros = [gimli::DW_AT_macros, gimli::DW_AT_GNU_macros, gimli::DW_AT_macro_info];
            let macros = macros.into_iter().find_map(|name| root.attr_value(name));
            let language = root.attr_value(gimli::DW_AT_language);
            let is_in = |wanted| language == Some(AttributeValue::Language(wanted));
            let (is_c, is_rust) = (C_LANGUAGES.into_iter().any(is_in), is_in(gimli::DW_LANG_Rust));
            read_unit(unit, units.len(), &files, (&mut list, &mut scopes), budget)?;
            units.push(DebugUnit {
                name: str::from_utf8(name).unwrap_or_default(),
                is_c,
                is_rust,
                files,
                macros,
                inner,
            });
        }
        Ok(Self { units, list, scopes, dwarf })
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntryId, &DebugEntry<'a>)> {
        self.list.iter().enumerate().map(|(index, entry)| (EntryId(index), entry))
    }

    fn at(&self, offset: usize) -> EntryId {
        EntryId(self.list.binary_search_by_key(&offset, |entry| entry.offset).unwrap_or(0))
    }

    /// The names around an entry, from the outermost. Of too many, it has the innermost.
    pub fn path(&self, id: EntryId) -> ScopePath {
        let step = |scope: ScopeId| self.scopes.list.get(scope.0.checked_sub(1)?);
        let steps = std::iter::successors(step(self[id].scope), |(outer, _)| step(*outer));
        let mut path: Vec<_> = steps.take(MAX_SCOPES).map(|(_, name)| name.to_string()).collect();
        path.reverse();
        path
    }

    /// The type that an entry refers to; `None` for void.
    pub fn type_of(&self, id: EntryId) -> Option<EntryId> {
        self[id].type_offset.map(|offset| self.at(offset))
    }

    /// The entry that has the name and types of a function, which may be an inlined copy.
    pub fn declaration(&self, id: EntryId) -> EntryId {
        let next = |id: &EntryId| self[*id].declaration_offset.map(|offset| self.at(offset));
        std::iter::successors(Some(id), next).take(MAX_DEPTH as usize).last().unwrap_or(id)
    }

    /// A type without its typedefs and qualifiers, and whether one of those was `const`.
    pub fn bare(&self, mut ty: Option<EntryId>) -> (Option<EntryId>, bool) {
        let mut is_const = false;
        for _ in 0..MAX_DEPTH {
            let is_wrapper = |id: &EntryId| is_qualifier(self[*id].tag()) || self.is_typedef(*id);
            let Some(wrapper) = ty.filter(is_wrapper) else { return (ty, is_const) };
            is_const |= self[wrapper].tag() == gimli::DW_TAG_const_type;
            ty = self.type_of(wrapper);
        }
        (Some(EntryId(0)), false)
    }

    pub fn is_typedef(&self, id: EntryId) -> bool {
        self[id].tag() == gimli::DW_TAG_typedef
    }

    /// The children of a record that take up room in it.
    pub fn members(&self, record: EntryId) -> impl Iterator<Item = EntryId> {
        self[record].children.iter().copied().filter(|&child| {
            [gimli::DW_TAG_member, gimli::DW_TAG_inheritance].contains(&self[child].tag())
                && !self[child].is_declaration
        })
    }

    /// The unit's record of `#define` and `#include`, if it has one.
    pub fn macros(
        &self,
        unit: usize,
    ) -> Result<Option<(UnitRef<'_, 'a>, gimli::MacroIter<SectionBytes<'a>>)>, Error> {
        let macros = match self.units[unit].macros {
            Some(AttributeValue::DebugMacinfoRef(offset)) => self.dwarf.macinfo(offset)?,
            Some(AttributeValue::DebugMacroRef(offset)) => self.dwarf.macros(offset)?,
            // gcc's form before DWARF 5.
            Some(AttributeValue::SecOffset(offset)) => {
                self.dwarf.macros(gimli::DebugMacroOffset(offset))?
            }
            _ => return Ok(None),
        };
        Ok(Some((self.units[unit].inner.unit_ref(&self.dwarf), macros)))
    }
}

pub fn is_qualifier(tag: DwTag) -> bool {
    use gimli::{
        DW_TAG_atomic_type, DW_TAG_const_type, DW_TAG_restrict_type, DW_TAG_volatile_type,
    };
    [DW_TAG_const_type, DW_TAG_volatile_type, DW_TAG_restrict_type, DW_TAG_atomic_type]
        .contains(&tag)
}

fn read_unit<'a>(
    unit: UnitRef<'_, 'a>,
    index: usize,
    files: &[Origin],
    (list, scopes): (&mut Vec<DebugEntry<'a>>, &mut Scopes<'a>),
    budget: &Budget,
) -> Result<(), Error> {
    use gimli::{DW_TAG_namespace, DW_TAG_subprogram};
    // Each with the scope inside it.
    let mut parents: Vec<(usize, ScopeId)> = Vec::new();
    let mut cursor = unit.entries();
    while let Some(raw) = cursor.next_dfs()? {
        budget.spend(1 + raw.attrs().len())?;
        let mut entry = read_entry(unit, raw, files, budget)?;
        entry.unit = index;
        parents.truncate(raw.depth().try_into().unwrap_or(0));
        let id = EntryId(list.len());
        if let Some(&(parent, scope)) = parents.last() {
            let parent = &mut list[parent];
            parent.children.push(id);
            let is_namespace = parent.tag() == DW_TAG_namespace;
            entry.is_local = parent.is_local
                || parent.tag() == DW_TAG_subprogram
                || (is_namespace && parent.name.is_none());
            entry.is_in_namespace = parent.is_in_namespace || is_namespace;
            entry.scope = scope;
            entry.is_public = match raw.attr_value(gimli::DW_AT_accessibility) {
                Some(access) => access == AttributeValue::Accessibility(gimli::DW_ACCESS_public),
                None => parent.tag() != gimli::DW_TAG_class_type,
            };
        }
        parents.push((id.0, if raw.has_children() { scopes.inside(&entry) } else { entry.scope }));
        list.push(entry);
    }
    Ok(())
}

fn read_entry<'a>(
    unit: UnitRef<'_, 'a>,
    raw: &gimli::DebuggingInformationEntry<SectionBytes<'a>>,
    files: &[Origin],
    budget: &Budget,
) -> Result<DebugEntry<'a>, Error> {
    let in_section = |offset: gimli::UnitOffset| unit.offset().0.saturating_add(offset.0);
    let offset = in_section(raw.offset());
    let mut entry = DebugEntry { tag: Some(raw.tag()), offset, ..DebugEntry::default() };
    let mut bits_from_top = None;
    let name = |value| {
        let name = unit.attr_string(value)?.slice();
        budget.spend(name.len() / 16)?;
        Ok::<_, Error>(
            str::from_utf8(name).ok().filter(|name| (1..=MAX_NAME).contains(&name.len())),
        )
    };
    for attribute in raw.attrs() {
        let value = attribute.value();
        let number = match attribute.raw_value() {
            AttributeValue::Sdata(number) => Some(i128::from(number)),
            other => other.udata_value().map(i128::from),
        };
        let small = number.and_then(|number| u32::try_from(number).ok());
        let target = match value {
            AttributeValue::UnitRef(offset) => in_section(offset),
            AttributeValue::DebugInfoRef(offset) => offset.0,
            _ => 0,
        };
        let is_set = value == AttributeValue::Flag(true);
        match attribute.name() {
            gimli::DW_AT_name => entry.name = name(value)?,
            gimli::DW_AT_linkage_name => entry.symbol = Some(name(value)?.unwrap_or_default()),
            gimli::DW_AT_decl_file => {
                let file = small.and_then(|number| files.get(number as usize));
                entry.origin = file.copied().unwrap_or_default();
            }
            gimli::DW_AT_low_pc if raw.tag() == gimli::DW_TAG_subprogram => {
                entry.address = unit.attr_address(value)?.filter(|a| (1..DEAD_ADDRESS).contains(a));
            }
            gimli::DW_AT_type => entry.type_offset = Some(target),
            gimli::DW_AT_abstract_origin | gimli::DW_AT_specification => {
                entry.declaration_offset = Some(target);
            }
            gimli::DW_AT_declaration => entry.is_declaration = is_set,
            gimli::DW_AT_external => entry.is_external = is_set,
            gimli::DW_AT_GNU_vector => entry.is_vector = is_set,
            gimli::DW_AT_artificial => entry.is_artificial = is_set,
            gimli::DW_AT_enum_class => entry.is_enum_class = is_set,
            gimli::DW_AT_export_symbols => entry.is_inline_namespace = is_set,
            gimli::DW_AT_virtuality => entry.is_virtual = small.is_some_and(|kind| kind != 0),
            gimli::DW_AT_prototyped => entry.is_prototyped = is_set,
            gimli::DW_AT_calling_convention => entry.convention = small.map(|n| DwCc(n as u8)),
            gimli::DW_AT_encoding => entry.encoding = attribute.u8_value().map(DwAte),
            gimli::DW_AT_byte_size => entry.size = small,
            gimli::DW_AT_alignment => entry.alignment = small,
            gimli::DW_AT_const_value | gimli::DW_AT_count => entry.value = number,
            gimli::DW_AT_upper_bound => entry.value = number.map(|last| last + 1),
            gimli::DW_AT_data_member_location => entry.position = number.map_or(-1, |n| n * 8),
            gimli::DW_AT_data_bit_offset => entry.position = number.unwrap_or(-1),
            gimli::DW_AT_bit_size => entry.bit_width = small,
            gimli::DW_AT_bit_offset => bits_from_top = number.map(|number| number as i64),
            _ => {}
        }
    }
    // The older way to place a bit-field counts down from the top of the word that holds it.
    if let (Some(from_top), Some(size), Some(width)) = (bits_from_top, entry.size, entry.bit_width)
    {
        entry.position += i128::from(size) * 8 - i128::from(from_top) - i128::from(width);
    }
    Ok(entry)
}

pub fn scalar(entry: &DebugEntry) -> Option<CScalar> {
    let is_long = entry.name.is_some_and(|name| name.matches("long").count() == 1);
    let (signed, unsigned) = match entry.size? {
        1 if entry.name == Some("char") => (CScalar::Char, CScalar::U8),
        1 => (CScalar::I8, CScalar::U8),
        2 => (CScalar::I16, CScalar::U16),
        4 | 8 if is_long => (CScalar::Long, CScalar::ULong),
        4 => (CScalar::I32, CScalar::U32),
        8 => (CScalar::I64, CScalar::U64),
        _ => return None,
    };
    match (entry.encoding?, entry.size?) {
        (gimli::DW_ATE_boolean, 1) => Some(CScalar::Bool),
        // Whatever size this unit gave a long double, an archive has its own idea.
        (gimli::DW_ATE_float, _) if is_long => None,
        (gimli::DW_ATE_float, 4) => Some(CScalar::F32),
        (gimli::DW_ATE_float, 8) => Some(CScalar::F64),
        (gimli::DW_ATE_signed | gimli::DW_ATE_signed_char, _) => Some(signed),
        (gimli::DW_ATE_unsigned | gimli::DW_ATE_unsigned_char | gimli::DW_ATE_UTF, _) => {
            Some(unsigned)
        }
        _ => None,
    }
}
