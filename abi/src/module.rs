//! A compiled module's metadata: what it imports, defines and exports.
//!
//! Nothing here is to be believed until the verifier has accepted the file.

use crate::code::{CpuFeatures, Function, LandingPad, TrapSite, UnwindRow};
use crate::descriptor::Version;
use crate::helper::Helper;
use crate::types::{FuncType, GlobalType, MemoryType, RefType, TableType};
use alloc::{string::String, vec::Vec};
use core::ops::Range;

/// All that the runtime and the verifier know of a module, apart from its text and data bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The format of the module's file.
    pub version: Version,
    /// A C identifier, which prefixes the names in the header.
    pub name: String,
    /// The instruction sets that the code may use.
    pub cpu: CpuFeatures,
    /// The inaccessible bytes after each memory's span that the code relies on.
    pub guard_size: u32,
    /// Signatures. One refers only to those before it.
    pub types: Vec<FuncType>,
    /// Imports, in the module's order. Imported items come first in each index space.
    pub imports: Vec<Import>,
    /// Exports, in the module's order.
    pub exports: Vec<Export>,
    /// The type index of each imported function.
    pub imported_functions: Vec<u32>,
    /// The runtime's helpers that the code calls. Each has a call slot.
    pub helpers: Vec<Helper>,
    /// Tables, imported and defined.
    pub tables: Vec<Table>,
    /// Memories, imported and defined.
    pub memories: Vec<MemoryType>,
    /// Globals, imported and defined.
    pub globals: Vec<Global>,
    /// The type index of each exception tag, imported and defined.
    pub tags: Vec<u32>,
    /// The functions that a reference can name. Handle `n + 1` names element `n`.
    pub references: Vec<Reference>,
    /// Element segments.
    pub elements: Vec<ElementSegment>,
    /// Data segments.
    pub data: Vec<DataSegment>,
    /// The entry, in `functions`, to run at instantiation.
    pub start: Option<u32>,
    /// Every function in the text, by ascending address.
    pub functions: Vec<Function>,
    /// How to leave each function from any instruction, by ascending offset.
    pub unwind: Vec<UnwindRow>,
    /// Each `ud2` and integer division, by ascending offset.
    pub traps: Vec<TrapSite>,
    /// Each call that catches exceptions, by ascending offset.
    pub landing_pads: Vec<LandingPad>,
    /// Whether the code tests the trap word after every call through a table, and makes no tail
    /// call through one. A host function in a table can then return straight to its caller.
    pub tests_after_table_calls: bool,
    /// How many bytes at the start of memory 0 are out of bounds, so that a null pointer traps.
    /// If there are any, the guest's own stack grows down to them.
    pub null_size: u32,
    /// Whether global 0 points into the guest's own stack, and has its first value between calls.
    pub has_stack_pointer: bool,
}

impl Module {
    /// How many items of a kind are imported.
    pub fn import_count(&self, kind: ItemKind) -> usize {
        self.imports.iter().filter(|import| import.kind == kind).count()
    }

    /// The type index of a referenced function, unless an index is out of range.
    pub fn reference_type(&self, reference: Reference) -> Option<u32> {
        match reference {
            Reference::Import(index) => self.imported_functions.get(index as usize).copied(),
            Reference::Function(index) => self.functions.get(index as usize).map(|f| f.type_index),
        }
    }
}

/// What can be imported or exported.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ItemKind {
    /// A function.
    Function,
    /// A table.
    Table,
    /// A memory.
    Memory,
    /// A global.
    Global,
    /// An exception tag.
    Tag,
}

/// Something that the module needs from outside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Import {
    /// The first half of its name: arbitrary text.
    pub module: String,
    /// The second half of its name: arbitrary text.
    pub name: String,
    /// Which list `index` is into; `imported_functions` for a function.
    pub kind: ItemKind,
    /// Its place in that list, which is its rank among the imports of its kind.
    pub index: u32,
}

/// Something that the module offers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// Arbitrary text, unique among the exports.
    pub name: String,
    /// Which list `index` is into; `references` for a function.
    pub kind: ItemKind,
    /// Its place in that list.
    pub index: u32,
    /// For a function, and only then, the entry in `functions` that the host calls.
    pub entry: Option<u32>,
}

/// A function that a handle can name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// An index into `imported_functions`.
    Import(u32),
    /// An index into `functions`, of a function that is not an entry.
    Function(u32),
}

/// A table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Table {
    /// Its type.
    pub ty: TableType,
    /// What a defined table is filled with; empty for an imported one.
    pub initial: ConstExpr,
}

/// A global.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its type.
    pub ty: GlobalType,
    /// A defined global's first value; empty for an imported one.
    pub initial: ConstExpr,
}

/// A constant expression in postfix order, on untyped values. A reference is its handle.
pub type ConstExpr = Vec<ConstOp>;

/// One step of a [`ConstExpr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConstOp {
    /// Pushes these bits.
    Bits(u128),
    /// Pushes the value of a global that is imported or defined earlier.
    Global(u32),
    /// Adds, in 64 bits. Whoever uses the result keeps as many low bits as its type has.
    Add,
    /// Subtracts likewise.
    Sub,
    /// Multiplies likewise.
    Mul,
}

/// Where an active segment goes at instantiation. It counts as dropped afterwards.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Placement {
    /// The table or memory.
    pub index: u32,
    /// The first element or byte.
    pub offset: ConstExpr,
}

/// References to copy into a table. A declarative segment is a passive, empty one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ElementSegment {
    /// The type of the items.
    pub element: RefType,
    /// `None` for a passive segment.
    pub placement: Option<Placement>,
    /// The references.
    pub items: Vec<ElementItem>,
}

/// One reference of an element segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementItem {
    /// A function's handle, or 0 for null.
    Handle(u32),
    /// The value of this global.
    Global(u32),
}

/// Bytes to copy into a memory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataSegment {
    /// `None` for a passive segment.
    pub placement: Option<Placement>,
    /// Where its bytes are in the module's data.
    pub bytes: Range<u32>,
}
