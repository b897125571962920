//! Tables. Each instance that has a table has its own view of it, in its own handles and type
//! ids, and every write goes to all of the views.

use super::context::{Context, Place};
use super::imports::Definition;
use super::references::Entry;
use crate::error::{Result, as_trap, error};
use crate::memory::linear::within;
use crate::system::fallible::{try_push, try_to_vec};
use std::ops::Range;
use wzc_abi::context::{Field, TABLE_ENTRIES, TABLE_LENGTH};
use wzc_abi::module::ItemKind;
use wzc_abi::trap::Trap;
use wzc_abi::types::{RefType, TableType, ValType};

/// How many entries are written between two looks at the trap word.
const CHUNK: usize = 1 << 14;

/// Compiled code may read entry 0 of an empty table.
static NO_ENTRY: Entry = Entry::plain(0);

pub(crate) struct Table {
    pub(super) entries: Vec<Entry>,
    /// The view of the instance that defined the table.
    home: Place,
    /// In the home view, all the others.
    importers: Vec<Place>,
}

impl Place {
    fn with_table<R>(self, work: impl FnOnce(&mut Table) -> R) -> R {
        work(&mut self.context.state().tables.borrow_mut()[self.index as usize])
    }

    fn table_type(self) -> TableType {
        self.context.module().metadata.tables[self.index as usize].ty
    }

    fn length(self) -> usize {
        self.with_table(|table| table.entries.len())
    }

    fn home(self) -> Self {
        self.with_table(|table| table.home)
    }

    /// Every view of the table, this one included.
    fn views(self) -> impl Iterator<Item = Self> {
        let home = self.home();
        let importer = move |rank| home.with_table(|table| table.importers.get(rank).copied());
        [home].into_iter().chain((0usize..).map_while(importer))
    }

    fn handle_at(self, index: usize) -> u32 {
        self.with_table(|table| table.entries[index].handle)
    }

    /// This view's entry for a handle of the instance `from`.
    fn entry_for(self, from: Context, handle: u32) -> Result<Entry, Trap> {
        let element = self.table_type().element;
        let handle = self.context.translate(from, ValType::Ref(element), handle.into())? as u32;
        if element.is_function() {
            self.context.state().references.borrow().entry(handle)
        } else {
            Ok(Entry::plain(handle))
        }
    }

    /// Makes a range of this view the same as in another.
    fn copy_from(self, source: Self, mut range: Range<usize>) -> Result<(), Trap> {
        range.try_for_each(|index| {
            let entry = self.entry_for(source.context, source.handle_at(index))?;
            self.with_table(|table| table.entries[index] = entry);
            Ok(())
        })
    }

    /// Fills this view up to `length`, in pieces so that `grower` can be interrupted.
    fn extend(self, length: usize, entry: Entry, grower: Context) -> Result<()> {
        let context = self.context;
        let added = length - self.length();
        let total = &context.state().table_elements;
        let limit = context.state().options.max_table_elements.min(u32::MAX.into());
        if added > 0 && total.get().saturating_add(added) as u64 > limit {
            return Err(error!(
                Limit,
                "a table of {length} elements exceeds the limit of {limit} in all"
            ));
        }
        self.with_table(|table| {
            let filled = table.entries.try_reserve(added).map_err(Into::into).and_then(|()| {
                let fill = |part: Range<usize>| {
                    table.entries.resize(table.entries.len() + part.len(), entry);
                    total.set(total.get() + part.len());
                    Ok(())
                };
                Ok(grower.in_chunks(added, CHUNK, false, fill)?)
            });
            context.publish_table(self.index, &table.entries);
            filled
        })
    }

    fn truncate(self, length: usize) {
        self.with_table(|table| {
            let total = &self.context.state().table_elements;
            total.set(total.get() - table.entries.len().saturating_sub(length));
            table.entries.truncate(length);
            self.context.publish_table(self.index, &table.entries);
        });
    }
}

impl Context {
    pub(super) fn publish_table(self, index: u32, entries: &[Entry]) {
        let field = self.offset(Field::Table(index));
        let first = if entries.is_empty() { &NO_ENTRY } else { entries.as_ptr() };
        self.set_word(field + TABLE_ENTRIES, first as u64);
        self.set_word(field + TABLE_LENGTH, entries.len() as u64);
    }

    fn add_view(self, home: Option<Place>) -> Result<Place> {
        let mut tables = self.state().tables.borrow_mut();
        let view = self.place(tables.len() as u32);
        let home = home.unwrap_or(view);
        try_push(&mut tables, Table { entries: Vec::new(), home, importers: Vec::new() })?;
        Ok(view)
    }

    pub(super) fn add_tables(self) -> Result<()> {
        let mut imports = self.imports_of(ItemKind::Table);
        for table in &self.module().metadata.tables {
            if let Some(Definition::Linked(_, export)) = imports.next() {
                let home = export.home();
                let view = self.add_view(Some(home))?;
                view.extend(home.length(), NO_ENTRY, self)?;
                view.copy_from(home, 0..home.length())?;
                home.with_table(|table| try_push(&mut table.importers, view))?;
            } else {
                let view = self.add_view(None)?;
                let entry = view.entry_for(self, self.evaluate(&table.initial)? as u32)?;
                view.extend(table.ty.minimum as usize, entry, self)?;
            }
        }
        Ok(())
    }

    /// Adds the next table with a snapshot's entries, which name no instance.
    pub(super) fn restore_table(self, entries: &[Entry]) -> Result<()> {
        let view = self.add_view(None)?;
        view.extend(entries.len(), NO_ENTRY, self)?;
        view.with_table(|table| table.entries.copy_from_slice(entries));
        Ok(())
    }

    pub(super) fn copy_of_tables(self) -> impl Iterator<Item = Result<Vec<Entry>>> {
        let count = self.state().tables.borrow().len() as u32;
        (0..count)
            .map(move |index| self.place(index).with_table(|table| try_to_vec(&table.entries)))
    }

    fn view(self, table: u32) -> Result<Place, Trap> {
        let exists = (table as usize) < self.state().tables.borrow().len();
        exists.then_some(self.place(table)).ok_or(Trap::TableOutOfBounds)
    }

    pub(crate) fn table_size(self, table: u32) -> Option<u64> {
        Some(self.view(table).ok()?.length() as u64)
    }

    pub(super) fn table_element(self, table: u32) -> Option<RefType> {
        Some(self.view(table).ok()?.table_type().element)
    }

    /// The present size and the declared maximum of a table that exists.
    pub(super) fn table_limits(self, table: u32) -> (u64, Option<u64>) {
        let home = self.place(table).home();
        (home.length() as u64, home.table_type().maximum)
    }

    pub(crate) fn table_get(self, table: u32, index: u64) -> Result<u32, Trap> {
        let entry =
            self.view(table)?.with_table(|table| table.entries.get(index as usize).copied());
        Ok(entry.ok_or(Trap::TableOutOfBounds)?.handle)
    }

    /// Sets `count` elements from `to` on, asking `handle` for each by its rank.
    pub(crate) fn write_table(
        self,
        table: u32,
        to: u64,
        count: u64,
        backward: bool,
        handle: impl Fn(usize) -> Result<u32, Trap>,
    ) -> Result<(), Trap> {
        let view = self.view(table)?;
        if !within(to, count, view.length() as u64) {
            return Err(Trap::TableOutOfBounds);
        }
        let to = to as usize;
        let chunk = CHUNK.div_ceil(view.views().count());
        self.in_chunks(count as usize, chunk, backward, |part| {
            for step in 0..part.len() {
                let rank = if backward { part.end - 1 - step } else { part.start + step };
                let entry = view.entry_for(self, handle(rank)?)?;
                view.with_table(|table| table.entries[to + rank] = entry);
            }
            let mut others = view.views().filter(|&other| other != view);
            others.try_for_each(|other| other.copy_from(view, to + part.start..to + part.end))
        })
    }

    pub(crate) fn fill_table(
        self,
        table: u32,
        to: u64,
        handle: u32,
        count: u64,
    ) -> Result<(), Trap> {
        self.write_table(table, to, count, false, |_| Ok(handle))
    }

    pub(crate) fn copy_table(
        self,
        (to_table, to): (u32, u64),
        (from_table, from): (u32, u64),
        count: u64,
    ) -> Result<(), Trap> {
        let source = self.view(from_table)?;
        if !within(from, count, source.length() as u64) {
            return Err(Trap::TableOutOfBounds);
        }
        self.write_table(to_table, to, count, to > from, |rank| {
            Ok(source.handle_at(from as usize + rank))
        })
    }

    /// `table.grow`. Returns the old length.
    pub(crate) fn grow_table(self, table: u32, count: u64, handle: u32) -> Result<u64> {
        self.view(table)?;
        let (length, maximum) = self.table_limits(table);
        match maximum {
            Some(maximum) if count > 0 && !within(length, count, maximum) => {
                Err(error!(Limit, "the table cannot grow past its maximum of {maximum} elements"))
            }
            _ => self.append_to_table(table, count, handle),
        }
    }

    /// Grows a table whatever its declared maximum. Returns the old length.
    pub(super) fn append_to_table(self, table: u32, count: u64, handle: u32) -> Result<u64> {
        let own = self.view(table)?;
        let old = own.length();
        let new = old.saturating_add(count as usize);
        let grown =
            own.views().try_for_each(|view| view.extend(new, view.entry_for(self, handle)?, self));
        if grown.is_err() {
            own.views().for_each(|view| view.truncate(old));
        }
        grown.map(|()| old as u64)
    }

    /// The same for guest code, to which only a bad argument or an interrupt is a trap.
    pub(crate) fn guest_grow_table(self, table: u32, count: u64, handle: u32) -> Result<u64, Trap> {
        match self.grow_table(table, count, handle) {
            Err(error) if error.trap().is_none() => Ok(u64::MAX),
            result => result.map_err(as_trap),
        }
    }
}
