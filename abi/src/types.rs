//! WebAssembly's types, as far as they outlive compilation.

use alloc::vec::Vec;
use core::fmt;

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ValType {
    /// A 32-bit integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// A 128-bit vector.
    V128,
    /// A reference: a 32-bit handle, 0 for null.
    Ref(RefType),
}

impl ValType {
    /// How many low bytes of a register or slot hold the value.
    pub const fn size(self) -> u32 {
        match self {
            Self::I32 | Self::F32 | Self::Ref(_) => 4,
            Self::I64 | Self::F64 => 8,
            Self::V128 => 16,
        }
    }

    /// Whether the value travels in a vector register rather than a general one.
    pub const fn in_vector_register(self) -> bool {
        matches!(self, Self::F32 | Self::F64 | Self::V128)
    }
}

/// The type of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RefType {
    /// Whether null is a value of the type.
    pub nullable: bool,
    /// What it refers to.
    pub heap: HeapType,
}

impl RefType {
    /// `funcref`.
    pub const FUNCREF: Self = Self { nullable: true, heap: HeapType::Func };
    /// `externref`.
    pub const EXTERNREF: Self = Self { nullable: true, heap: HeapType::Extern };
    /// `exnref`.
    pub const EXNREF: Self = Self { nullable: true, heap: HeapType::Exn };

    /// Whether its handles name functions.
    pub const fn is_function(self) -> bool {
        matches!(self.heap, HeapType::Func | HeapType::Concrete(_))
    }
}

/// What a reference refers to. The encoding leaves further tags free for garbage-collected types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum HeapType {
    /// Any function.
    Func,
    /// Something of the host's.
    Extern,
    /// A caught exception.
    Exn,
    /// No exception: only null has this type.
    NoExn,
    /// A function of the type with this index in [`Module::types`](crate::module::Module::types).
    Concrete(u32),
}

/// A function's signature.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncType {
    /// What it takes.
    pub params: Vec<ValType>,
    /// What it returns.
    pub results: Vec<ValType>,
}

/// A linear memory's type. Sizes are in pages of [`PAGE_SIZE`](crate::slot::PAGE_SIZE).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryType {
    /// The initial size.
    pub minimum: u64,
    /// The declared largest size.
    pub maximum: Option<u64>,
    /// Whether addresses are 64 bits wide.
    pub is_64: bool,
    /// Whether several threads may use it at once.
    pub shared: bool,
}

/// A table's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TableType {
    /// The type of its elements.
    pub element: RefType,
    /// The initial length.
    pub minimum: u64,
    /// The declared largest length.
    pub maximum: Option<u64>,
    /// Whether indices are 64 bits wide.
    pub is_64: bool,
}

/// A global's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalType {
    /// The type of its value.
    pub value: ValType,
    /// Whether it can be set.
    pub mutable: bool,
}

impl fmt::Display for ValType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::I32 => f.write_str("i32"),
            Self::I64 => f.write_str("i64"),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
            Self::V128 => f.write_str("v128"),
            Self::Ref(reference) => reference.fmt(f),
        }
    }
}

impl fmt::Display for RefType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self.heap {
            HeapType::Func => "func",
            HeapType::Extern => "extern",
            HeapType::Exn => "exn",
            HeapType::NoExn if self.nullable => "nullexn",
            HeapType::NoExn => "noexn",
            HeapType::Concrete(index) if self.nullable => return write!(f, "(ref null {index})"),
            HeapType::Concrete(index) => return write!(f, "(ref {index})"),
        };
        if self.nullable { write!(f, "{name}ref") } else { write!(f, "(ref {name})") }
    }
}

impl fmt::Display for FuncType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (opening, types) in [("(", &self.params), (" -> (", &self.results)] {
            f.write_str(opening)?;
            for (index, ty) in types.iter().enumerate() {
                write!(f, "{}{ty}", if index == 0 { "" } else { ", " })?;
            }
            f.write_str(")")?;
        }
        Ok(())
    }
}
