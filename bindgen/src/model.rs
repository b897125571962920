//! A library's C interface, apart from where it was read and which language it is written in.
//!
//! Names are the guest's own text. Only [`crate::emit::names`] makes identifiers of them.

use wzc_abi::types::{FuncType, ValType};

/// Whose sizes apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Machine {
    /// wasm32.
    Guest,
    /// x86-64, for the same library built without a sandbox.
    Native,
}

impl Machine {
    /// The size of a pointer and of a `long`.
    pub fn word_size(self) -> u32 {
        match self {
            Self::Guest => 4,
            Self::Native => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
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

impl Scalar {
    pub fn size(self, machine: Machine) -> u32 {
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
    pub fn wrap(self, value: i128, machine: Machine) -> i128 {
        let unused = 128 - 8 * self.size(machine);
        match self {
            Self::Bool => (value != 0).into(),
            _ if self.is_signed() => value << unused >> unused,
            _ => ((value as u128) << unused >> unused) as i128,
        }
    }

    /// The type that carries it in a call.
    pub fn carrier(self, machine: Machine) -> Self {
        match self.size(machine) {
            _ if !self.is_integer() => self,
            8 => Self::I64,
            _ => Self::I32,
        }
    }
}

/// Indices are into the lists of [`Interface`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Scalar(Scalar),
    Enum(usize),
    Pointer {
        to: Box<Type>,
        is_const: bool,
    },
    FunctionPointer(Box<Signature>),
    /// A length of 0 is unknown.
    Array {
        of: Box<Type>,
        length: u32,
    },
    Record(usize),
    Alias(usize),
}

impl Type {
    pub fn pointer(to: Self) -> Self {
        Self::Pointer { to: to.into(), is_const: false }
    }
}

/// A prototype as it is really called, so with only numbers and pointers. The result may be void.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub params: Vec<Type>,
    pub result: Type,
}

impl Signature {
    /// The Wasm types as they are, unless C has no such prototype.
    pub fn plain(ty: &FuncType) -> Option<Self> {
        let plain = |ty: &ValType| match ty {
            ValType::I32 => Some(Type::Scalar(Scalar::I32)),
            ValType::I64 => Some(Type::Scalar(Scalar::I64)),
            ValType::F32 => Some(Type::Scalar(Scalar::F32)),
            ValType::F64 => Some(Type::Scalar(Scalar::F64)),
            ValType::V128 | ValType::Ref(_) => None,
        };
        let result = match &ty.results[..] {
            [] => Type::Void,
            [result] => plain(result)?,
            _ => return None,
        };
        Some(Self { params: ty.params.iter().map(plain).collect::<Option<_>>()?, result })
    }
}

#[derive(Debug)]
pub struct Function {
    pub export: String,
    pub signature: Signature,
    /// One for each parameter; empty if it has none.
    pub param_names: Vec<String>,
}

/// A struct or a union.
#[derive(Debug)]
pub struct Record {
    pub name: String,
    /// `None` if it is opaque. Otherwise from 1 to `i32::MAX`.
    pub size: Option<u32>,
    pub fields: Vec<Field>,
    /// How the library's own header names the type, such as `("struct ", "point")`.
    pub spelling: Option<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub offset: u32,
    pub bits: Option<Bits>,
}

/// Where a bit-field is in the eight bytes from its offset.
#[derive(Clone, Copy, Debug)]
pub struct Bits {
    pub shift: u32,
    pub width: u32,
}

#[derive(Debug)]
pub struct Enum {
    pub name: String,
    /// An integer type other than `Bool`.
    pub repr: Scalar,
    pub values: Vec<(String, i128)>,
}

/// A typedef. It refers only to earlier ones.
#[derive(Debug)]
pub struct Alias {
    pub name: String,
    pub ty: Type,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constant {
    /// A value in the range of the type.
    Integer(i128, Scalar),
    Text(Vec<u8>),
}

#[derive(Debug)]
pub struct Interface {
    pub machine: Machine,
    pub functions: Vec<Function>,
    pub records: Vec<Record>,
    pub enums: Vec<Enum>,
    pub aliases: Vec<Alias>,
    pub constants: Vec<(String, Constant)>,
}

impl Interface {
    pub fn new(machine: Machine) -> Self {
        let (functions, records, enums, aliases, constants) = Default::default();
        Self { machine, functions, records, enums, aliases, constants }
    }

    /// What `ty` is another name for.
    pub fn peel<'a>(&'a self, mut ty: &'a Type) -> &'a Type {
        while let Type::Alias(alias) = ty {
            ty = &self.aliases[*alias].ty;
        }
        ty
    }

    /// The number that stands for a value of `ty` in memory, unless `ty` is void or an aggregate.
    pub fn scalar(&self, ty: &Type) -> Option<Scalar> {
        match self.peel(ty) {
            Type::Scalar(scalar) => Some(*scalar),
            Type::Enum(index) => Some(self.enums[*index].repr),
            Type::Pointer { .. } | Type::FunctionPointer(_) => Some(Scalar::ULong),
            _ => None,
        }
    }

    /// The size of `ty`, if it is known, not 0, and fits an `int`.
    pub fn size(&self, ty: &Type) -> Option<u32> {
        let size = match self.peel(ty) {
            Type::Record(index) => self.records[*index].size?,
            Type::Array { of, length } => self.size(of)?.checked_mul(*length)?,
            other => self.scalar(other)?.size(self.machine),
        };
        (1..=i32::MAX as u32).contains(&size).then_some(size)
    }

    /// The type that carries `ty` in a call; `None` for void.
    pub fn carrier(&self, ty: &Type) -> Option<Scalar> {
        self.scalar(ty).map(|scalar| scalar.carrier(self.machine))
    }

    /// The Wasm type of a function with this signature.
    pub fn lower(&self, signature: &Signature) -> FuncType {
        let lower = |ty| {
            Some(match self.scalar(ty)?.carrier(Machine::Guest) {
                Scalar::I64 => ValType::I64,
                Scalar::F32 => ValType::F32,
                Scalar::F64 => ValType::F64,
                _ => ValType::I32,
            })
        };
        FuncType {
            params: signature.params.iter().filter_map(lower).collect(),
            results: lower(&signature.result).into_iter().collect(),
        }
    }

    /// Whether the library exports `malloc` and `free`, with their usual types.
    pub fn has_heap(&self) -> bool {
        let has = |name, results: &[ValType]| {
            self.functions.iter().filter(|function| function.export == name).any(|function| {
                let ty = self.lower(&function.signature);
                ty.params == [ValType::I32] && ty.results == results
            })
        };
        has("malloc", &[ValType::I32]) && has("free", &[])
    }
}
