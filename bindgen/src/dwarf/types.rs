//! Turns debug entries into types. Each unit repeats its headers' types, so they merge by name.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::entries::{DebugEntry, Entries, EntryId, ScopeId, is_qualifier, scalar};
use super::layout::Layouts;
use super::limits::{Budget, MAX_DEPTH, MAX_NAME, MAX_TYPE_PARTS};
use super::origin::Origin;
use super::{native, rust};
use crate::model::{
    Alias, BitRange, CField, CRecord, CScalar, CType, Constant, DataModel, Enum, Interface,
};
use crate::wrapper::TRANSPARENT_PREFIX;

/// What an x86-64 `va_list` is an array of.
const VA_LIST: &str = "__va_list_tag";

/// A type's identity across units.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Key<'a> {
    Record(ScopeId, &'a str),
    Enum(ScopeId, &'a str),
    Typedef(ScopeId, &'a str),
    Unnamed(EntryId),
}

pub struct TypeReader<'a> {
    pub entries: &'a Entries<'a>,
    pub budget: &'a Budget,
    pub interface: Interface,
    /// What the entries describe.
    pub guest: DataModel,
    /// Whether an enum of a namespace is its own type here, as overloads need, and not a number.
    pub is_cxx: bool,
    /// The names of the transparent unions, if the headers have been asked.
    pub transparent: HashSet<&'a str>,
    /// The names of what takes a union that could be transparent.
    pub doubts: BTreeSet<String>,
    layouts: Layouts<'a>,
    /// The names that typedefs give to unnamed structs and enums.
    given_names: HashMap<EntryId, &'a str>,
    /// The definitions that a user of the library can see.
    visible: HashMap<Key<'a>, EntryId>,
    /// Those of them that are in the library's own headers, in order.
    public: Vec<EntryId>,
    /// With the depth and the parts that each has when it is written out.
    converted: HashMap<Key<'a>, (CType, u32, u32)>,
    /// Records whose fields are still to be read. Deferring them keeps the recursion shallow.
    unfilled: Vec<(usize, EntryId)>,
    /// What to call a record that has no name of any kind.
    fallback_name: String,
    /// The name of the function, typedef or field that is being read, for messages.
    owner: String,
    depth: u32,
    deepest: u32,
    parts: u32,
}

impl<'a> TypeReader<'a> {
    /// The entries describe a `guest`, and the interface is to be for `machine`.
    pub fn new(
        entries: &'a Entries<'a>,
        units: &BTreeSet<usize>,
        guest: DataModel,
        machine: DataModel,
        budget: &'a Budget,
    ) -> Self {
        let mut reader = Self {
            entries,
            budget,
            interface: Interface::new(machine),
            guest,
            is_cxx: false,
            transparent: HashSet::new(),
            doubts: BTreeSet::new(),
            layouts: Layouts::new(entries, guest, budget),
            given_names: HashMap::new(),
            visible: HashMap::new(),
            public: Vec::new(),
            converted: HashMap::new(),
            unfilled: Vec::new(),
            fallback_name: "unnamed".into(),
            owner: String::new(),
            depth: 0,
            deepest: 0,
            parts: 0,
        };
        for (id, entry) in entries.iter().filter(|(id, _)| entries.is_typedef(*id)) {
            if let (Some(target), Some(name)) = (entries.type_of(id), entry.name) {
                match name.strip_prefix(TRANSPARENT_PREFIX) {
                    Some(union) => _ = reader.transparent.insert(union),
                    None => _ = reader.given_names.entry(target).or_insert(name),
                }
            }
        }
        for (id, entry) in entries.iter().filter(|(_, entry)| units.contains(&entry.unit)) {
            let Some(key) = reader.own_key(id).filter(|_| reader.is_visible(id)) else { continue };
            // An unnamed record is reached through the field that has it as its type.
            let is_nested = entry.is_record() && key == Key::Unnamed(id);
            let is_first = *reader.visible.entry(key).or_insert(id) == id;
            // A namespace's classes are reached through their functions.
            let is_reached = is_nested || (entry.is_record() && entry.is_in_namespace);
            if is_first && entry.origin == Origin::Header && !is_reached {
                reader.public.push(id);
            }
        }
        reader
    }

    fn is_visible(&self, id: EntryId) -> bool {
        let entry = &self.entries[id];
        if entry.is_declaration || entry.is_local {
            false
        } else if self.entries.units[entry.unit].is_rust {
            rust::is_for_c(self.entries, id, self.budget)
        } else if entry.is_in_namespace {
            let is_template = |name: &str| name.contains('<');
            entry.origin == Origin::Header
                // Compilers do not always say it of other types.
                && (entry.is_public || !self.entries.is_typedef(id))
                && !entry.name.is_some_and(is_template)
                && !self.entries.path(id).iter().any(|name| is_template(name))
        } else {
            entry.origin != Origin::Source
        }
    }

    pub fn owner(&self) -> String {
        self.owner.clone()
    }

    pub fn set_owner(&mut self, name: &str) {
        self.owner = name.chars().take(MAX_NAME).collect();
    }

    /// Its own name, or the one that a typedef gives it.
    pub fn name_of(&self, id: EntryId) -> Option<&'a str> {
        self.entries[id].name.or(self.given_names.get(&id).copied())
    }

    fn key_in(&self, scope: ScopeId, id: EntryId) -> Option<Key<'a>> {
        let entry = &self.entries[id];
        let key = match entry.tag() {
            gimli::DW_TAG_typedef => Key::Typedef,
            gimli::DW_TAG_enumeration_type => Key::Enum,
            _ if entry.is_record() => Key::Record,
            _ => return None,
        };
        Some(self.name_of(id).map_or(Key::Unnamed(id), |name| key(scope, name)))
    }

    fn own_key(&self, id: EntryId) -> Option<Key<'a>> {
        self.key_in(self.entries[id].scope, id)
    }

    /// What C++ takes for a member of a struct is global in C, and a header may be read as both.
    fn key(&self, id: EntryId) -> Option<Key<'a>> {
        let (own, global) = (self.own_key(id)?, self.key_in(ScopeId::default(), id)?);
        let is_in_c = |&other: &EntryId| self.entries.units[self.entries[other].unit].is_c;
        let is_global = !self.entries[id].is_in_namespace
            && !self.entries.is_typedef(id)
            && !self.visible.contains_key(&own)
            && self.visible.get(&global).is_some_and(is_in_c);
        Some(if is_global { global } else { own })
    }

    /// Adds the types of the public headers that no prototype uses, and all fields.
    pub fn add_public_types(&mut self) {
        for id in std::mem::take(&mut self.public) {
            let entry = &self.entries[id];
            if let Some(Key::Unnamed(_)) = self.key(id) {
                self.add_loose_enumerators(id);
                continue;
            }
            self.convert(Some(id));
            if self.entries.is_typedef(id) && entry.scope != ScopeId::default() {
                self.is_cxx = true;
                let (ty, name) = (self.convert(self.entries.type_of(id)), entry.name);
                self.is_cxx = false;
                let alias = ty.zip(name).map(|(ty, name)| Alias { name: name.into(), ty });
                self.interface.scoped_aliases.extend(alias.map(|it| (self.entries.path(id), it)));
            }
        }
        while let Some((index, definition)) = self.unfilled.pop() {
            self.add_bases(index, definition);
            self.add_fields(index, definition, 0, 0);
        }
    }

    /// The number that a visible typedef stands for.
    pub fn number_typedef(&self, name: &str) -> Option<CScalar> {
        let typedef = *self.visible.get(&Key::Typedef(ScopeId::default(), name))?;
        let bare = self.entries.bare(Some(typedef)).0?;
        match self.entries[bare].tag() {
            gimli::DW_TAG_enumeration_type => Some(self.enum_repr(bare)),
            _ => self.native_number(typedef).or(scalar(&self.entries[bare])),
        }
    }

    fn native_number(&self, ty: EntryId) -> Option<CScalar> {
        native::number(self.entries, ty, self.guest, self.interface.machine)
    }

    /// `None` if the bindings cannot express the type.
    pub fn convert(&mut self, ty: Option<EntryId>) -> Option<CType> {
        let Some(id) = ty else { return Some(CType::Void) };
        self.nested(|reader| reader.convert_entry(id))
    }

    /// Runs one step of the recursion, within the limits.
    pub fn nested<T>(&mut self, step: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        if self.depth == 0 {
            self.parts = 0;
        }
        self.count(1, 1)?;
        self.depth += 1;
        let result = step(self);
        self.depth -= 1;
        result
    }

    fn count(&mut self, depth: u32, parts: u32) -> Option<()> {
        self.budget.spend(parts as usize).ok()?;
        self.parts = self.parts.saturating_add(parts);
        self.deepest = self.deepest.max(self.depth + depth);
        (self.depth + depth <= MAX_DEPTH && self.parts <= MAX_TYPE_PARTS).then_some(())
    }

    fn convert_entry(&mut self, id: EntryId) -> Option<CType> {
        let (entry, target) = (&self.entries[id], self.entries.type_of(id));
        if let Some(number) = self.native_number(id).filter(|_| entry.origin == Origin::System) {
            return Some(CType::Scalar(number));
        }
        match entry.tag() {
            gimli::DW_TAG_base_type => scalar(entry).map(CType::Scalar),
            gimli::DW_TAG_pointer_type
            | gimli::DW_TAG_reference_type
            | gimli::DW_TAG_rvalue_reference_type => {
                let (bare, is_const) = self.entries.bare(target);
                if bare.is_some_and(|id| self.entries[id].tag() == gimli::DW_TAG_subroutine_type) {
                    return self.convert(target);
                }
                if bare.is_some_and(|id| self.entries[id].name == Some(VA_LIST)) {
                    return Some(CType::pointer(CType::Void));
                }
                Some(CType::Pointer {
                    to: self.convert(target).unwrap_or(CType::Void).into(),
                    is_const,
                })
            }
            gimli::DW_TAG_subroutine_type => Some(match self.callback(id) {
                Some(signature) => CType::FunctionPointer(signature.into()),
                None => CType::Scalar(CScalar::ULong),
            }),
            gimli::DW_TAG_array_type if !entry.is_vector => self.convert_array(id, &entry.children),
            tag if is_qualifier(tag) => self.convert(target),
            _ => self.convert_named(id),
        }
    }

    fn convert_array(&mut self, array: EntryId, dimensions: &[EntryId]) -> Option<CType> {
        let Some((&first, rest)) = dimensions.split_first() else {
            let element = self.convert(self.entries.type_of(array))?;
            return (*self.interface.peel(&element) != CType::Void).then_some(element);
        };
        let length = self.entries[first].value.and_then(|length| length.try_into().ok());
        let element = self.nested(|reader| reader.convert_array(array, rest))?;
        Some(CType::Array { of: element.into(), length: length.unwrap_or(0) })
    }

    fn convert_named(&mut self, id: EntryId) -> Option<CType> {
        let ty = self.convert_once(id)?;
        match ty {
            CType::Enum(index) if self.interface.enums[index].is_in_namespace && !self.is_cxx => {
                Some(CType::Scalar(self.interface.enums[index].repr))
            }
            _ => Some(ty),
        }
    }

    fn convert_once(&mut self, id: EntryId) -> Option<CType> {
        if self.entries.is_typedef(id) && self.entries[id].is_in_namespace {
            return self.convert(self.entries.type_of(id));
        }
        let key = self.key(id)?;
        if let Some((ty, depth, parts)) = self.converted.get(&key).cloned() {
            return self.count(depth, parts).map(|()| ty);
        }
        let definition = self.visible.get(&key).copied();
        let (outer_deepest, outer_parts) = (self.deepest, self.parts);
        self.deepest = self.depth;
        let ty = match (key, definition) {
            (Key::Typedef(_, name), Some(definition)) => self.add_alias(name, definition),
            (Key::Enum(_, name), Some(definition)) => self.add_enum(name, definition),
            (Key::Record(_, name), _) => Some(self.add_record(name.into(), id, definition)),
            _ if self.entries[id].is_record() => {
                Some(self.add_record(self.fallback_name.clone(), id, definition))
            }
            _ if self.entries.is_typedef(id) => self.convert(self.entries.type_of(id)),
            _ => Some(CType::Scalar(self.enum_repr(id))),
        };
        let (depth, parts) = (self.deepest - self.depth, self.parts - outer_parts);
        self.deepest = self.deepest.max(outer_deepest);
        // Units may mean different things by a typedef that is private to them.
        if definition.is_some() || self.entries[id].is_record() {
            self.converted.insert(key, (ty.clone()?, depth, parts));
        }
        ty
    }

    fn add_alias(&mut self, name: &str, definition: EntryId) -> Option<CType> {
        self.fallback_name = format!("{name}_struct");
        let outer = std::mem::replace(&mut self.owner, name.into());
        let ty = self.convert(self.entries.type_of(definition));
        self.owner = outer;
        let ty = ty?;
        // On x86-64 these are a `long`, but unlike it they have one size in every guest.
        let ty = match (name, ty) {
            ("int64_t", CType::Scalar(CScalar::Long)) => CType::Scalar(CScalar::I64),
            ("uint64_t", CType::Scalar(CScalar::ULong)) => CType::Scalar(CScalar::U64),
            (_, ty) => ty,
        };
        let adds_nothing = match ty {
            CType::Record(index) => self.interface.records[index].name == name,
            CType::Enum(index) => self.interface.enums[index].name == name,
            CType::Scalar(_) => self.entries[definition].origin == Origin::System,
            _ => false,
        };
        if adds_nothing {
            return Some(ty);
        }
        self.interface.aliases.push(Alias { name: name.into(), ty });
        Some(CType::Alias(self.interface.aliases.len() - 1))
    }

    fn enum_repr(&self, id: EntryId) -> CScalar {
        let (underlying, _) = self.entries.bare(self.entries.type_of(id));
        match underlying.and_then(|underlying| scalar(&self.entries[underlying])) {
            Some(CScalar::Bool) => CScalar::U8,
            Some(scalar) if scalar.is_integer() => scalar,
            _ => match self.entries[id].size {
                Some(1) => CScalar::U8,
                Some(2) => CScalar::U16,
                Some(8) => CScalar::I64,
                _ => CScalar::I32,
            },
        }
    }

    fn enumerators(&self, id: EntryId) -> Vec<(String, i128)> {
        let enumerator = |&child: &EntryId| {
            let entry = &self.entries[child];
            Some((
                entry.name?.into(),
                self.enum_repr(id).wrap(entry.value?, self.interface.machine),
            ))
        };
        self.entries[id].children.iter().filter_map(enumerator).collect()
    }

    fn add_enum(&mut self, name: &str, id: EntryId) -> Option<CType> {
        let (repr, values) = (self.enum_repr(id), self.enumerators(id));
        let DebugEntry { is_in_namespace, is_enum_class: is_scoped, .. } = self.entries[id];
        let (name, scope) = (name.into(), self.entries.path(id));
        self.interface.enums.push(Enum { name, repr, values, scope, is_in_namespace, is_scoped });
        Some(CType::Enum(self.interface.enums.len() - 1))
    }

    fn add_loose_enumerators(&mut self, id: EntryId) {
        for (name, value) in self.enumerators(id) {
            let ty = if i32::try_from(value).is_ok() { CScalar::I32 } else { self.enum_repr(id) };
            let Interface { constants, further_constants, .. } = &mut self.interface;
            let list = if self.entries[id].is_in_namespace { further_constants } else { constants };
            list.push((name, Constant::Integer(value, ty)));
        }
    }

    fn add_record(&mut self, name: String, id: EntryId, definition: Option<EntryId>) -> CType {
        let index = self.interface.records.len();
        let layout = definition.and_then(|id| self.layouts.of(id, self.interface.machine));
        let size = layout.map(|layout| layout.size).filter(|s| (1..=i32::MAX as u32).contains(s));
        let definition = definition.filter(|_| size.is_some());
        self.unfilled.extend(definition.map(|id| (index, id)));
        let spelling = definition.and_then(|id| match &self.entries[id] {
            DebugEntry { name: None, .. } => Some(("", (*self.given_names.get(&id)?).into())),
            entry if entry.tag() == gimli::DW_TAG_union_type => Some(("union ", name.clone())),
            _ => Some(("struct ", name.clone())),
        });
        let scope = self.entries.path(definition.unwrap_or(id));
        let _ = self.budget.spend(scope.iter().map(String::len).sum());
        let spelling = spelling.filter(|_| !self.entries[id].is_in_namespace);
        let (fields, bases) = Default::default();
        self.interface.records.push(CRecord { name, size, fields, spelling, scope, bases });
        CType::Record(index)
    }

    fn add_bases(&mut self, index: usize, record: EntryId) {
        let entries = self.entries;
        let is_base = |id: &EntryId| entries[*id].tag() == gimli::DW_TAG_inheritance;
        for base in entries.members(record).filter(is_base).filter(|id| entries[*id].is_public) {
            let bare = entries.bare(entries.type_of(base)).0;
            let Some(CType::Record(other)) = self.convert(bare) else { continue };
            match u32::try_from(entries[base].position / 8) {
                Ok(offset) if !entries[base].is_virtual => {
                    self.interface.records[index].bases.push((other, offset));
                }
                _ => {
                    let [own, other] = [index, other].map(|it| &self.interface.records[it].name);
                    let name = format!("what {own} inherits from {other}");
                    self.interface.leave_out(&name, "it is a virtual base");
                }
            }
        }
    }

    /// Adds the members of `record`, which lies `start` bits into the record at `index`.
    fn add_fields(&mut self, index: usize, record: EntryId, start: i128, depth: u32) -> Option<()> {
        let entries = self.entries;
        self.budget.spend(entries[record].children.len()).ok().filter(|()| depth < MAX_DEPTH)?;
        let layout = self.layouts.of(record, self.interface.machine)?;
        for (member, position) in entries.members(record).zip(layout.positions.iter()) {
            let (ty, position) = (entries.type_of(member), start + position);
            let is_rust = entries.units[entries[member].unit].is_rust;
            let ty = if is_rust { rust::without_option(entries, ty) } else { ty };
            let is_own_business = !entries[member].is_public || entries[member].is_artificial;
            if entries[member].is_virtual
                || (entries[record].is_in_namespace && is_own_business && !is_rust)
            {
                continue;
            }
            if let Some(name) = entries[member].name {
                self.budget.spend(name.len()).ok()?;
                let record_name = &self.interface.records[index].name;
                self.fallback_name =
                    format!("{record_name}_{name}").chars().take(MAX_NAME).collect();
                self.set_owner(&format!("{record_name}.{name}"));
                match self.field(name, ty, position, entries[member].bit_width) {
                    Some(field) => self.interface.records[index].fields.push(field),
                    None => {
                        let name = self.owner();
                        self.interface.leave_out(&name, "it has a type that the bindings lack");
                    }
                }
            } else if let Some(inner) = entries.bare(ty).0.filter(|id| entries[*id].is_record()) {
                self.add_fields(index, inner, position, depth + 1);
            }
        }
        Some(())
    }

    fn field(
        &mut self,
        name: &str,
        ty: Option<EntryId>,
        at: i128,
        width: Option<u32>,
    ) -> Option<CField> {
        let ty = self.convert(ty).filter(|ty| *self.interface.peel(ty) != CType::Void)?;
        let (offset, shift) = (u32::try_from(at.div_euclid(8)).ok()?, at.rem_euclid(8) as u32);
        let bits = width.map(|width| BitRange { shift, width });
        let can_have_bits = match self.interface.peel(&ty) {
            CType::Scalar(scalar) => scalar.is_integer(),
            other => matches!(other, CType::Enum(_)),
        };
        let is_sound = width.is_none_or(|width| can_have_bits && (1..=64 - shift).contains(&width));
        is_sound.then(|| CField { name: name.into(), ty, offset, bits })
    }
}
