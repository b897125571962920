//! Where a record's members are: as the debug information says, or as they would be on x86-64.

use std::collections::HashMap;
use std::rc::Rc;

use super::entries::{Entries, EntryId, scalar};
use super::limits::{Budget, MAX_DEPTH};
use super::native;
use crate::model::DataModel;

#[derive(Clone)]
pub struct TypeLayout {
    pub size: u32,
    alignment: u32,
    /// Of each member, in bits.
    pub positions: Rc<[i128]>,
}

pub struct Layouts<'a> {
    entries: &'a Entries<'a>,
    /// What the entries describe.
    guest: DataModel,
    budget: &'a Budget,
    computed: HashMap<(EntryId, DataModel), Option<TypeLayout>>,
}

impl<'a> Layouts<'a> {
    pub fn new(entries: &'a Entries<'a>, guest: DataModel, budget: &'a Budget) -> Self {
        Self { entries, guest, budget, computed: HashMap::new() }
    }

    pub fn of(&mut self, record: EntryId, machine: DataModel) -> Option<TypeLayout> {
        match machine {
            DataModel::Wasm32 | DataModel::X86_64 | DataModel::Process => self.described(record),
            DataModel::Native => self.natural(Some(record), machine, 0),
        }
    }

    fn described(&self, record: EntryId) -> Option<TypeLayout> {
        let entries = self.entries;
        let positions = entries.members(record).map(|member| entries[member].position).collect();
        Some(TypeLayout { size: entries[record].size?, alignment: 1, positions })
    }

    /// The layout that C's usual rules give.
    fn natural(
        &mut self,
        ty: Option<EntryId>,
        machine: DataModel,
        depth: u32,
    ) -> Option<TypeLayout> {
        if let Some(number) = native::number(self.entries, ty?, self.guest, machine) {
            let size = number.size(machine);
            return Some(TypeLayout { size, alignment: size, positions: [].into() });
        }
        let id = self.entries.bare(ty).0.filter(|_| depth < MAX_DEPTH)?;
        if let Some(known) = self.computed.get(&(id, machine)) {
            return known.clone();
        }
        // A type that contains itself finds this.
        self.computed.insert((id, machine), None);
        let layout = self.compute(id, machine, depth + 1);
        self.computed.insert((id, machine), layout.clone());
        layout
    }

    fn compute(&mut self, id: EntryId, machine: DataModel, depth: u32) -> Option<TypeLayout> {
        let (entry, target) = (&self.entries[id], self.entries.type_of(id));
        self.budget.spend(entry.children.len()).ok()?;
        let simple =
            |size| Some(TypeLayout { size, alignment: u32::max(size, 1), positions: [].into() });
        match entry.tag() {
            gimli::DW_TAG_base_type => {
                simple(scalar(entry).map(|s| s.size(machine)).or(entry.size)?)
            }
            gimli::DW_TAG_pointer_type | gimli::DW_TAG_reference_type => {
                simple(machine.word_size())
            }
            gimli::DW_TAG_enumeration_type => {
                self.natural(target, machine, depth).or(simple(entry.size?))
            }
            gimli::DW_TAG_array_type if !entry.is_vector => {
                let element = self.natural(target, machine, depth)?;
                let mut lengths = entry.children.iter().map(|&id| self.entries[id].value);
                let size = lengths.try_fold(element.size, |size, length| {
                    size.checked_mul(length.unwrap_or(0).try_into().ok()?)
                })?;
                Some(TypeLayout { size, ..element })
            }
            _ if entry.is_record() => {
                // If the usual rules do not explain the guest's layout, as for a packed struct,
                // they cannot predict the native one.
                let (described, guest) = (self.described(id)?, self.place(id, self.guest, depth)?);
                (described.size == guest.size && described.positions == guest.positions)
                    .then_some(())?;
                self.place(id, machine, depth)
            }
            _ => None,
        }
    }

    fn place(&mut self, record: EntryId, machine: DataModel, depth: u32) -> Option<TypeLayout> {
        let entries = self.entries;
        let is_union = entries[record].tag() == gimli::DW_TAG_union_type;
        let mut alignment = entries[record].alignment.unwrap_or(1).max(1);
        let (mut positions, mut end) = (Vec::new(), 0_u128);
        for member in entries.members(record) {
            let layout = self.natural(entries.type_of(member), machine, depth)?;
            let member_alignment = layout.alignment.max(entries[member].alignment.unwrap_or(1));
            alignment = alignment.max(member_alignment);
            let unit = u128::from(member_alignment) * 8;
            let next = if is_union { 0 } else { end };
            let (position, width) = match entries[member].bit_width.map(u128::from) {
                Some(width) if next % unit + width <= unit => (next, width),
                Some(width) => (next.next_multiple_of(unit), width),
                None => (next.next_multiple_of(unit), u128::from(layout.size) * 8),
            };
            positions.push(position as i128);
            end = end.max(position + width);
        }
        let size = end.div_ceil(8).next_multiple_of(alignment.into()).try_into().ok()?;
        Some(TypeLayout { size, alignment, positions: positions.into() })
    }
}
