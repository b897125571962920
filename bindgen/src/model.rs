//! A library's C interface, apart from where it was read and which language it is written in.
//!
//! Names are the guest's own text. Only [`crate::emit::names`] makes identifiers of them.

use std::collections::{BTreeMap, BTreeSet};

use wzc_abi::types::{FuncType, ValType};

use crate::wrapper::WrapperName;

/// Whose sizes apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DataModel {
    /// A Wasm guest.
    #[default]
    Wasm32,
    /// An x86-64 guest. Its pointers have 32 bits in a call, and 64 in memory.
    X86_64,
    /// x86-64, for the same library built without a sandbox.
    Native,
    /// An ordinary shared library in a process of its own.
    Process,
}

impl DataModel {
    /// The size of a `long`, and of a pointer in memory.
    pub fn word_size(self) -> u32 {
        match self {
            Self::Wasm32 => 4,
            Self::X86_64 | Self::Native | Self::Process => 8,
        }
    }

    /// Whether a pointer has 64 bits in a call too.
    pub fn has_wide_pointers(self) -> bool {
        matches!(self, Self::Native | Self::Process)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CScalar {
    Bool,
    Char,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    Long,
    ULong,
    I64,
    U64,
    F32,
    F64,
}

impl CScalar {
    pub fn size(self, machine: DataModel) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::Long | Self::ULong => machine.word_size(),
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }

    pub fn is_integer(self) -> bool {
        !matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_signed(self) -> bool {
        !matches!(self, Self::Bool | Self::U8 | Self::U16 | Self::U32 | Self::ULong | Self::U64)
    }

    /// `value` converted to this integer type, as C does.
    pub fn wrap(self, value: i128, machine: DataModel) -> i128 {
        let unused = 128 - 8 * self.size(machine);
        match self {
            Self::Bool => (value != 0).into(),
            _ if self.is_signed() => value << unused >> unused,
            _ => ((value as u128) << unused >> unused) as i128,
        }
    }

    /// The type that carries it in a call.
    pub fn carrier(self, machine: DataModel) -> Self {
        match self.size(machine) {
            _ if !self.is_integer() => self,
            8 => Self::I64,
            _ => Self::I32,
        }
    }
}

/// Indices are into the lists of [`Interface`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CType {
    Void,
    Scalar(CScalar),
    Enum(usize),
    Pointer {
        to: Box<CType>,
        is_const: bool,
    },
    FunctionPointer(Box<CSignature>),
    /// A length of 0 is unknown.
    Array {
        of: Box<CType>,
        length: u32,
    },
    Record(usize),
    Alias(usize),
}

impl CType {
    pub fn pointer(to: Self) -> Self {
        Self::Pointer { to: to.into(), is_const: false }
    }
}

/// A prototype as it is really called, so with only numbers and pointers. The result may be void.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CSignature {
    pub params: Vec<CType>,
    pub result: CType,
    pub adaptation: Adaptation,
}

/// How the prototype in C differs from a [`CSignature`]. Guest code makes up for it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Adaptation {
    /// By the index of the parameter that points to each.
    pub by_value: BTreeMap<usize, ByValue>,
    /// Whether the first parameter points to where the result goes.
    pub stores_result: bool,
    /// Whether the last parameter stands for `...`.
    pub is_variadic: bool,
    /// The parameters that are a struct of one bit-field, by index.
    pub param_bits: BTreeMap<usize, BitRange>,
    pub result_bits: Option<BitRange>,
}

impl Adaptation {
    pub fn has_bits(&self) -> bool {
        !self.param_bits.is_empty() || self.result_bits.is_some()
    }

    /// The indices of the parameters that point to a struct which the callee gets a copy of.
    pub fn copies(&self) -> impl Iterator<Item = (usize, &ByValue)> {
        let all = self.by_value.iter().map(|(&index, by_value)| (index, by_value));
        all.filter(|(index, _)| *index > 0 || !self.stores_result)
    }

    /// Whether a call goes wrong without an adapter. In Wasm, the callee may change its struct.
    pub fn is_needed(&self, machine: DataModel) -> bool {
        match machine {
            DataModel::Wasm32 => self.has_bits() || self.copies().next().is_some(),
            _ => *self != Self::default(),
        }
    }
}

impl CSignature {
    pub fn new(params: Vec<CType>, result: CType) -> Self {
        Self { params, result, adaptation: Adaptation::default() }
    }

    pub fn parts(&self) -> impl Iterator<Item = &CType> {
        self.params.iter().chain([&self.result])
    }

    /// The Wasm types as they are, unless C has no such prototype.
    pub fn plain(ty: &FuncType) -> Option<Self> {
        let plain = |ty: &ValType| match ty {
            ValType::I32 => Some(CType::Scalar(CScalar::I32)),
            ValType::I64 => Some(CType::Scalar(CScalar::I64)),
            ValType::F32 => Some(CType::Scalar(CScalar::F32)),
            ValType::F64 => Some(CType::Scalar(CScalar::F64)),
            ValType::V128 | ValType::Ref(_) => None,
        };
        let result = match &ty.results[..] {
            [] => CType::Void,
            [result] => plain(result)?,
            _ => return None,
        };
        Some(Self::new(ty.params.iter().map(plain).collect::<Option<_>>()?, result))
    }
}

#[derive(Debug)]
pub struct CFunction {
    /// What the library calls it.
    pub name: String,
    /// What the host calls: itself, or an adapter or a wrapper of it.
    pub export: String,
    pub signature: CSignature,
    /// One for each parameter; empty if it has none.
    pub param_names: Vec<String>,
}

/// A struct that the host passes by a pointer, and that C passes by value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ByValue {
    pub size: u32,
    /// On x86-64, `U64` or `F64` for each eight bytes. Empty if it goes through memory.
    pub registers: Vec<CScalar>,
}

impl CFunction {
    pub fn new(export: &str, signature: CSignature, param_names: Vec<String>) -> Self {
        Self { name: export.into(), export: export.into(), signature, param_names }
    }
}

/// A global variable.
#[derive(Debug)]
pub struct CVariable {
    pub scope: ScopePath,
    pub name: String,
    /// A function that returns its address, or a Wasm global that holds it.
    pub export: String,
    pub is_wasm_global: bool,
    pub ty: CType,
    pub is_const: bool,
}

/// A function, method, constructor or destructor of C++, through its wrapper.
#[derive(Debug)]
pub struct CxxFunction {
    pub name: WrapperName,
    pub function: CFunction,
    /// Whether it returns a new object, which the host is to delete.
    pub owns_result: bool,
}

/// The namespaces and classes around a name, from the outermost.
pub type ScopePath = Vec<String>;

/// A struct or a union.
#[derive(Debug)]
pub struct CRecord {
    pub name: String,
    /// `None` if it is opaque. Otherwise from 1 to `i32::MAX`.
    pub size: Option<u32>,
    pub fields: Vec<CField>,
    /// How the library's own header names the type, such as `("struct ", "point")`.
    pub spelling: Option<(&'static str, String)>,
    pub scope: ScopePath,
    /// The public bases that are not virtual, each with its offset.
    pub bases: Vec<(usize, u32)>,
}

#[derive(Debug)]
pub struct CField {
    pub name: String,
    pub ty: CType,
    pub offset: u32,
    pub bits: Option<BitRange>,
}

/// Where a bit-field is in the eight bytes from its offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BitRange {
    pub shift: u32,
    pub width: u32,
}

#[derive(Debug)]
pub struct Enum {
    pub name: String,
    /// An integer type other than `Bool`.
    pub repr: CScalar,
    pub values: Vec<(String, i128)>,
    pub scope: ScopePath,
    /// Such an enum is a plain number to all but the functions of C++.
    pub is_in_namespace: bool,
    /// Whether its enumerators stay inside it, as those of an `enum class` do.
    pub is_scoped: bool,
}

/// A typedef. It refers only to earlier ones.
#[derive(Debug)]
pub struct Alias {
    pub name: String,
    pub ty: CType,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// A value in the range of the type.
    Integer(i128, CScalar),
    Text(Vec<u8>),
    /// A value that the type holds exactly.
    Float(f64, CScalar),
    /// An address as the host has it, and a type of pointer.
    Pointer(u64, CType),
}

pub const C_ALLOCATOR: [&str; 2] = ["malloc", "free"];

#[derive(Debug, Default)]
pub struct Interface {
    pub machine: DataModel,
    pub functions: Vec<CFunction>,
    pub records: Vec<CRecord>,
    pub enums: Vec<Enum>,
    pub aliases: Vec<Alias>,
    pub constants: Vec<(String, Constant)>,
    /// The exports that allocate and free.
    pub allocator: [String; 2],

    // Release 1 had none of these, so in a clash of names they give way to the above.
    /// Inline functions and macros.
    pub wrapped: Vec<CFunction>,
    pub variables: Vec<CVariable>,
    pub cxx_functions: Vec<CxxFunction>,
    /// The typedefs in namespaces and classes.
    pub scoped_aliases: Vec<(ScopePath, Alias)>,
    /// Floats, pointers, and what depends on `sizeof`.
    pub further_constants: Vec<(String, Constant)>,
    /// Those of [`crate::helper::ALL`] that the guest exports, and the exports that call pointers.
    pub helpers: BTreeSet<String>,
    /// What a `FILE *` points to, if the guest has the helpers for files.
    pub file: Option<CType>,
    /// As [`wzc_manifest::Manifest::callback_adapters`].
    pub callback_adapters: Vec<String>,
    /// Names, each with a sentence that starts with "it".
    pub left_out: Vec<(String, String)>,
}

impl Interface {
    pub fn new(machine: DataModel) -> Self {
        Self { machine, allocator: C_ALLOCATOR.map(Into::into), ..Self::default() }
    }

    pub fn leave_out(&mut self, name: &str, reason: &str) {
        self.left_out.push((name.into(), reason.into()));
    }

    /// Every type of function pointer that the interface mentions, some more than once.
    pub fn function_pointers(&self) -> Vec<&CSignature> {
        let functions = self.functions.iter().chain(&self.wrapped);
        let functions = functions.chain(self.cxx_functions.iter().map(|it| &it.function));
        let mut pending: Vec<_> = functions.flat_map(|it| it.signature.parts()).collect();
        pending.extend(self.records.iter().flat_map(|it| &it.fields).map(|field| &field.ty));
        let aliases = self.aliases.iter().chain(self.scoped_aliases.iter().map(|(_, it)| it));
        pending.extend(aliases.map(|alias| &alias.ty));
        pending.extend(self.variables.iter().map(|variable| &variable.ty));
        let mut found = Vec::new();
        while let Some(ty) = pending.pop() {
            match ty {
                CType::Pointer { to: inner, .. } | CType::Array { of: inner, .. } => {
                    pending.push(inner);
                }
                CType::FunctionPointer(signature) => {
                    found.push(&**signature);
                    pending.extend(signature.parts());
                }
                _ => {}
            }
        }
        found
    }

    /// What `ty` is another name for.
    pub fn peel<'a>(&'a self, mut ty: &'a CType) -> &'a CType {
        while let CType::Alias(alias) = ty {
            ty = &self.aliases[*alias].ty;
        }
        ty
    }

    /// The number that stands for a value of `ty` in memory, unless `ty` is void or an aggregate.
    pub fn scalar(&self, ty: &CType) -> Option<CScalar> {
        match self.peel(ty) {
            CType::Scalar(scalar) => Some(*scalar),
            CType::Enum(index) => Some(self.enums[*index].repr),
            CType::Pointer { .. } | CType::FunctionPointer(_) => Some(CScalar::ULong),
            _ => None,
        }
    }

    pub fn is_pointer(&self, ty: &CType) -> bool {
        matches!(self.peel(ty), CType::Pointer { .. } | CType::FunctionPointer(_))
    }

    /// The size of `ty`, if it is known, not 0, and fits an `int`.
    pub fn size(&self, ty: &CType) -> Option<u32> {
        let size = match self.peel(ty) {
            CType::Record(index) => self.records[*index].size?,
            CType::Array { of, length } => self.size(of)?.checked_mul(*length)?,
            other => self.scalar(other)?.size(self.machine),
        };
        (1..=i32::MAX as u32).contains(&size).then_some(size)
    }

    /// The type that carries `ty` in a call; `None` for void.
    pub fn carrier(&self, ty: &CType) -> Option<CScalar> {
        self.carrier_on(self.machine, ty)
    }

    fn carrier_on(&self, machine: DataModel, ty: &CType) -> Option<CScalar> {
        if !machine.has_wide_pointers() && self.is_pointer(ty) {
            return Some(CScalar::I32);
        }
        self.scalar(ty).map(|scalar| scalar.carrier(machine))
    }

    /// The Wasm type of a function with this signature. With wide pointers, as it is in wasm32.
    pub fn lower(&self, signature: &CSignature) -> FuncType {
        let guest = if self.machine.has_wide_pointers() { DataModel::Wasm32 } else { self.machine };
        let lower = |ty| {
            Some(match self.carrier_on(guest, ty)? {
                CScalar::I64 => ValType::I64,
                CScalar::F32 => ValType::F32,
                CScalar::F64 => ValType::F64,
                _ => ValType::I32,
            })
        };
        FuncType {
            params: signature.params.iter().filter_map(lower).collect(),
            results: lower(&signature.result).into_iter().collect(),
        }
    }

    /// Whether the library exports its allocator, with the types of `malloc` and `free`.
    pub fn has_heap(&self) -> bool {
        let has = |name: &str, results: &[ValType]| {
            self.functions.iter().filter(|function| function.export == name).any(|function| {
                let ty = self.lower(&function.signature);
                ty.params == [ValType::I32] && ty.results == results
            })
        };
        has(&self.allocator[0], &[ValType::I32]) && has(&self.allocator[1], &[])
    }
}
