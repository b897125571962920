//! Which types of a Rust guest are meant for C. The debug information does not say `#[repr(C)]`.

use super::entries::{Entries, EntryId, scalar};
use super::limits::Budget;

const STANDARD_CRATES: [&str; 3] = ["core", "alloc", "std"];
/// How deeply structs may lie inside each other.
const MAX_NESTING: u32 = 8;

/// Whether it is the crate's own, and either an enum without fields or a struct that C could
/// declare. Any offset that it gives is true, whatever the representation.
pub fn is_for_c(entries: &Entries, id: EntryId, budget: &Budget) -> bool {
    is_own(entries, id) && is_plain(entries, id, budget, 0)
}

fn is_own(entries: &Entries, id: EntryId) -> bool {
    let is_standard = |name: &String| STANDARD_CRATES.contains(&&name[..]);
    entries[id].name.is_some_and(wzc_abi::names::is_identifier)
        && entries.path(id).first().is_some_and(|name| !is_standard(name))
}

fn is_plain(entries: &Entries, id: EntryId, budget: &Budget, depth: u32) -> bool {
    let entry = &entries[id];
    let holds_plain = |id| {
        let inner = without_option(entries, entries.type_of(id));
        inner.is_some_and(|inner| is_plain(entries, inner, budget, depth + 1))
    };
    if depth > MAX_NESTING || budget.spend(1 + entry.children.len()).is_err() {
        return false;
    }
    match entry.tag() {
        gimli::DW_TAG_base_type => scalar(entry).is_some(),
        gimli::DW_TAG_pointer_type | gimli::DW_TAG_enumeration_type => true,
        gimli::DW_TAG_array_type => holds_plain(id),
        _ => {
            entry.is_record()
                && is_own(entries, id)
                && entries.members(id).next().is_some()
                && entries.members(id).is_sorted_by_key(|member| entries[member].position)
                && entries.members(id).all(holds_plain)
        }
    }
}

/// The pointer in an `Option` or a `NonNull` of one, or else `ty` itself.
pub fn without_option(entries: &Entries, ty: Option<EntryId>) -> Option<EntryId> {
    let is_named = |id: EntryId, start| entries[id].name.is_some_and(|it| it.starts_with(start));
    let first_member = |id| entries.type_of(entries.members(id).next()?);
    let mut inner = ty?;
    if is_named(inner, "Option<") {
        let some = entries[inner].children.iter().find(|&&id| entries[id].name == Some("Some"));
        inner = some.and_then(|&some| first_member(some)).unwrap_or(inner);
    }
    if is_named(inner, "NonNull<") {
        inner = first_member(inner).unwrap_or(inner);
    }
    let is_pointer = entries[inner].tag() == gimli::DW_TAG_pointer_type;
    if is_pointer && entries[ty?].size == Some(4) { Some(inner) } else { ty }
}
