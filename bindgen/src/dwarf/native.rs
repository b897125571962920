//! Where glibc differs from the C library that a Wasm guest was built with, for `--native`.

use super::entries::{Entries, EntryId, is_qualifier};
use super::limits::MAX_DEPTH;
use super::origin::Origin;
use crate::model::{CScalar, DataModel};

/// The typedefs whose native type does not follow from a wider `long`.
const TYPEDEFS: [(&str, CScalar); 5] = [
    ("int_fast16_t", CScalar::Long),
    ("int_fast32_t", CScalar::Long),
    ("uint_fast16_t", CScalar::ULong),
    ("uint_fast32_t", CScalar::ULong),
    ("clockid_t", CScalar::I32),
];

/// The system's macros that have other values natively, with those.
pub const MACROS: [(&str, &str); 5] = [
    (
        "SIZE_MAX UINTPTR_MAX ULONG_MAX UINT_FAST16_MAX UINT_FAST32_MAX __SIZE_MAX__ __UINTPTR_MAX__",
        "18446744073709551615UL",
    ),
    (
        "SSIZE_MAX PTRDIFF_MAX INTPTR_MAX LONG_MAX INT_FAST16_MAX INT_FAST32_MAX __LONG_MAX__ \
         __PTRDIFF_MAX__ __INTPTR_MAX__",
        "9223372036854775807L",
    ),
    (
        "PTRDIFF_MIN INTPTR_MIN LONG_MIN INT_FAST16_MIN INT_FAST32_MIN",
        "(-9223372036854775807L - 1)",
    ),
    ("__SIZEOF_POINTER__ __SIZEOF_LONG__ __SIZEOF_SIZE_T__ __SIZEOF_PTRDIFF_T__", "8"),
    ("LONG_BIT __WORDSIZE", "64"),
];

/// How the names start of those that have the same. Others, such as `EINVAL`, may not.
const SAME_MACROS: &str = "INT8_ INT16_ INT32_ INT64_ INTMAX_ INT_LEAST INT_M UINT8_ UINT16_ UINT32_ \
    UINT64_ UINTMAX_ UINT_LEAST UINT_M CHAR_ SCHAR_ UCHAR_ SHRT_ USHRT_ LLONG_ ULLONG_ FLT_ DBL_ M_ \
    NULL true false EOF SEEK_ INFINITY NAN HUGE_VAL int8_c int16_c int32_c int64_c int_c uint_c";

pub fn has_same_value(system_macro: &str) -> bool {
    let name = system_macro.trim_start_matches('_');
    SAME_MACROS.split(' ').any(|start| name.starts_with(start))
}

pub fn is_predicted(guest: DataModel, machine: DataModel) -> bool {
    (guest, machine) == (DataModel::Wasm32, DataModel::Native)
}

/// What `ty` is on `machine`, if it leads to one of [`TYPEDEFS`] there.
pub fn number(
    entries: &Entries,
    ty: EntryId,
    guest: DataModel,
    machine: DataModel,
) -> Option<CScalar> {
    let is_wrapper = |id: &EntryId| is_qualifier(entries[*id].tag()) || entries.is_typedef(*id);
    let start = is_predicted(guest, machine).then_some(ty);
    let chain = std::iter::successors(start, |&id| entries.type_of(id)).take(MAX_DEPTH as usize);
    chain.take_while(is_wrapper).filter(|&id| entries[id].origin == Origin::System).find_map(|id| {
        TYPEDEFS.iter().find(|(name, _)| Some(*name) == entries[id].name).map(|(_, it)| *it)
    })
}
