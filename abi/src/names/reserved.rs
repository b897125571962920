//! The identifiers that a generated header cannot define.

/// The keywords of C23, C++23 and the GNU dialects, less those that start with an underscore.
const KEYWORDS: &str = "\
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr \
    constinit continue decltype default delete do double dynamic_cast else enum explicit export \
    extern false float for friend goto if inline int long mutable namespace new noexcept not \
    not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires \
    restrict return short signed sizeof static static_assert static_cast struct switch template \
    this thread_local throw true try typedef typeid typename typeof typeof_unqual union unsigned \
    using virtual void volatile wchar_t while xor xor_eq";

/// What compilers predefine, and what `<stddef.h>` defines.
const PREDEFINED: &str = "linux unix NULL offsetof max_align_t nullptr_t ptrdiff_t size_t";

/// What the macros of `<stdint.h>` are about, apart from the `INT` and `UINT` families.
const LIMITED_TYPES: [&str; 5] = ["PTRDIFF", "SIG_ATOMIC", "SIZE", "WCHAR", "WINT"];

/// Whether `name` is a keyword of C or C++, belongs to the compiler, or is defined by a standard
/// header that `wzc.h` includes.
pub fn is_reserved_in_c(name: &str) -> bool {
    let belongs_to_compiler = matches!(name.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..]);
    let listed = |list: &str| list.split(' ').any(|word| word == name);
    belongs_to_compiler || in_stdint(name) || listed(KEYWORDS) || listed(PREDEFINED)
}

fn in_stdint(name: &str) -> bool {
    match name.rsplit_once('_') {
        Some((ty, "t")) => is_integer_type(ty),
        Some((ty, "MIN" | "MAX" | "WIDTH" | "C")) => {
            LIMITED_TYPES.contains(&ty) || is_integer_type(&ty.to_ascii_lowercase())
        }
        _ => false,
    }
}

fn is_integer_type(name: &str) -> bool {
    let Some(rest) = name.strip_prefix("int").or(name.strip_prefix("uint")) else { return false };
    let width = rest.strip_prefix("_least").or(rest.strip_prefix("_fast")).unwrap_or(rest);
    matches!(width, "8" | "16" | "32" | "64" | "ptr" | "max")
}
