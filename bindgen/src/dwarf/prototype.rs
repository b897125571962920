//! Applies the C ABI of the guest to a prototype, so that only numbers and pointers are left.

use super::entries::{EntryId, scalar};
use super::limits::MAX_PARAMS;
use super::types::TypeReader;
use crate::model::{
    Adaptation, BitRange, ByValue, CFunction, CScalar, CSignature, CType, DataModel,
};

/// Why a function cannot cross the boundary.
pub type Refusal = &'static str;

const VARIADIC: Refusal = "it takes variable arguments";
const NO_PROTOTYPE: Refusal = "it is declared without its parameters";
pub const STRUCT: Refusal = "it passes a struct by value that is packed, overaligned or a C++ \
                             class, or that holds a long double or a vector";
pub const BIT_FIELD: Refusal = "it passes a struct of one bit-field by value";
const OTHER_TYPE: Refusal = "it passes a value that is no pointer, float, double or integer of up \
                             to 64 bits, such as a long double or a vector";
const OLD_STYLE: Refusal = "it takes a float, and is defined without a prototype";
const CONVENTION: Refusal = "it has another calling convention than C's";
const TOO_COMPLEX: Refusal = "it has over 20 parameters, or types that are too complex";

enum Passing {
    /// Void, or an empty struct.
    Nothing,
    /// A number or a pointer, alone or as all that a struct holds, which may be in some of its bits.
    Value(CType, Option<BitRange>),
    /// Any other struct goes by a pointer to it. A C++ class in Wasm cannot be copied as bytes.
    Memory(CType, Option<ByValue>),
}

/// A number or a pointer inside a struct.
#[derive(Clone, Copy)]
struct Leaf {
    ty: EntryId,
    bare: EntryId,
    bits: Option<BitRange>,
}

impl TypeReader<'_> {
    /// The signature of a function type. If there is none, the reason is listed.
    pub fn callback(&mut self, ty: EntryId) -> Option<CSignature> {
        let owner = self.owner();
        let signature = self.pointer_signature(ty);
        if let Err(reason) = signature {
            self.interface
                .leave_out(&format!("the type of the function pointer in {owner}"), reason);
        }
        signature.ok()
    }

    fn pointer_signature(&mut self, ty: EntryId) -> Result<CSignature, Refusal> {
        let mut signature = self.prototype(ty)?.0;
        let adaptation = &signature.adaptation;
        match self.interface.machine {
            _ if adaptation.has_bits() => return Err(BIT_FIELD),
            // An adapter needs a parameter to start from.
            DataModel::X86_64 if adaptation.is_variadic => {
                let named = signature.params.len() - 1 - usize::from(adaptation.stores_result);
                (named > 0).then_some(()).ok_or(VARIADIC)?;
            }
            DataModel::X86_64 => {}
            DataModel::Wasm32 => signature.adaptation = Adaptation::default(),
            _ if adaptation.by_value.is_empty() => {}
            _ => return Err("it passes a struct by value"),
        }
        Ok(signature)
    }

    /// The prototype of a function or a function type, as that of `export`.
    pub fn function(&mut self, export: &str, function: EntryId) -> Result<CFunction, Refusal> {
        self.set_owner(export);
        if self.lacks_parameters(function) {
            return Err(NO_PROTOTYPE);
        }
        let (signature, names) = self.prototype(function)?;
        Ok(CFunction::new(export, signature, names))
    }

    fn is_old_style(&self, function: EntryId) -> bool {
        let entry = &self.entries[function];
        !entry.is_prototyped && self.entries.units[entry.unit].is_c
    }

    /// As `int f()` does in C, unless it is a definition.
    fn lacks_parameters(&self, function: EntryId) -> bool {
        let is_rest =
            |id: &EntryId| self.entries[*id].tag() == gimli::DW_TAG_unspecified_parameters;
        self.is_old_style(function) && self.entries[function].children.iter().any(is_rest)
    }

    /// With the names of the parameters.
    fn prototype(&mut self, function: EntryId) -> Result<(CSignature, Vec<String>), Refusal> {
        let (entries, entry) = (self.entries, &self.entries[function]);
        self.budget.spend(entry.children.len()).or(Err(TOO_COMPLEX))?;
        // A Wasm function's real type would show this mistake. Machine code does not.
        if !self.is_wasm() && entry.convention.is_some_and(|other| other != gimli::DW_CC_normal) {
            return Err(CONVENTION);
        }
        let (mut params, mut adaptation) = (Vec::new(), Adaptation::default());
        let result = match self.passing(entries.type_of(function))? {
            Passing::Nothing => CType::Void,
            Passing::Value(ty, bits) => {
                adaptation.result_bits = bits;
                ty
            }
            Passing::Memory(ty, class) => {
                adaptation.stores_result = true;
                adaptation.by_value.extend(class.map(|class| (0, class)));
                params.push((CType::pointer(ty), "result".to_owned()));
                CType::Void
            }
        };
        for &child in &entry.children {
            let name = entries[child].name.unwrap_or_default().to_owned();
            match entries[child].tag() {
                gimli::DW_TAG_formal_parameter => match self.parameter(entries.type_of(child))? {
                    Passing::Nothing => {}
                    Passing::Value(ty, _)
                        if self.is_old_style(function)
                            && self.interface.scalar(&ty) == Some(CScalar::F32) =>
                    {
                        return Err(OLD_STYLE);
                    }
                    Passing::Value(ty, bits) => {
                        adaptation.param_bits.extend(bits.map(|bits| (params.len(), bits)));
                        params.push((ty, name));
                    }
                    Passing::Memory(ty, class) => {
                        adaptation.by_value.extend(class.map(|class| (params.len(), class)));
                        params.push((CType::pointer(ty), name));
                    }
                },
                gimli::DW_TAG_unspecified_parameters if self.is_old_style(function) => {
                    let name =
                        format!("the parameters of the function pointer in {}", self.owner());
                    self.interface.leave_out(&name, NO_PROTOTYPE);
                }
                gimli::DW_TAG_unspecified_parameters if self.has_adapters() => {
                    adaptation.is_variadic = true;
                    params.push((CType::pointer(CType::Void), "arguments".to_owned()));
                }
                gimli::DW_TAG_unspecified_parameters => return Err(VARIADIC),
                _ => {}
            }
            if params.len() > MAX_PARAMS {
                return Err(TOO_COMPLEX);
            }
        }
        let (params, names) = params.into_iter().unzip();
        Ok((CSignature { params, result, adaptation }, names))
    }

    fn is_wasm(&self) -> bool {
        self.interface.machine == DataModel::Wasm32
    }

    fn has_adapters(&self) -> bool {
        !self.interface.machine.has_wide_pointers()
    }

    /// A transparent union is passed as its first member, and its debug information is any union's.
    fn parameter(&mut self, ty: Option<EntryId>) -> Result<Passing, Refusal> {
        let entries = self.entries;
        let is_union = |id: &EntryId| entries[*id].tag() == gimli::DW_TAG_union_type;
        let Some(union) = entries.bare(ty).0.filter(is_union) else { return self.passing(ty) };
        if self.name_of(union).is_some_and(|name| self.transparent.contains(name)) {
            return self.passing(entries.members(union).next().and_then(|id| entries.type_of(id)));
        }
        let passing = self.passing(ty)?;
        let first = entries.members(union).next().and_then(|id| self.convert(entries.type_of(id)));
        let is_word = |ty: CType| {
            self.interface.carrier(&ty) == Some(CScalar::I32)
                && self.interface.size(&ty) == entries[union].size
        };
        // Only in Wasm does it matter, and only then would the real type not show the mistake.
        if self.is_wasm() && matches!(passing, Passing::Memory(..)) && first.is_some_and(is_word) {
            self.doubts.insert(self.owner());
        }
        Ok(passing)
    }

    fn passing(&mut self, ty: Option<EntryId>) -> Result<Passing, Refusal> {
        let Some(bare) = self.entries.bare(ty).0 else { return Ok(Passing::Nothing) };
        if !self.entries[bare].is_record() {
            return Ok(Passing::Value(self.value(ty, bare).ok_or(OTHER_TYPE)?, None));
        }
        let machine = self.interface.machine;
        if machine == DataModel::Native {
            return Err("it passes a struct by value");
        }
        let mut leaves = Vec::new();
        let is_small = self.find_leaves(bare, None, &mut leaves).is_some();
        let size = |id: EntryId| self.entries[id].size.unwrap_or(machine.word_size());
        match leaves[..] {
            [] if is_small && self.is_wasm() => Ok(Passing::Nothing),
            [only]
                if is_small
                    && size(only.bare) == size(bare)
                    && (only.bits.is_none() || self.has_adapters()) =>
            {
                let value = self.value(Some(only.ty), only.bare).ok_or(OTHER_TYPE)?;
                let is_integer = self.interface.scalar(&value).is_some_and(CScalar::is_integer);
                Ok(Passing::Value(value, only.bits.filter(|_| is_integer)))
            }
            _ => {
                let class = match self.is_wasm() {
                    true => self.copy_of(bare),
                    false => Some(self.classify(ty, bare).ok_or(STRUCT)?),
                };
                Ok(Passing::Memory(self.convert(ty).ok_or(TOO_COMPLEX)?, class))
            }
        }
    }

    fn copy_of(&self, record: EntryId) -> Option<ByValue> {
        let size = self.entries[record].size.filter(|size| (1..=i32::MAX as u32).contains(size))?;
        self.is_plain_record(record).then_some(ByValue { size, registers: Vec::new() })
    }

    /// `ty`, if it is a number or a pointer.
    fn value(&mut self, ty: Option<EntryId>, bare: EntryId) -> Option<CType> {
        let ty = self.convert(ty)?;
        let (seen, real) = (self.interface.scalar(&ty)?, &self.entries[bare]);
        // Typedefs merge by name, and this unit may mean something else by it.
        let form = |number: CScalar| (number.size(DataModel::X86_64), number.is_integer());
        let differs = self.interface.machine == DataModel::X86_64
            && real.tag() == gimli::DW_TAG_base_type
            && (self.interface.is_pointer(&ty) || scalar(real).map(form) != Some(form(seen)));
        (!differs).then_some(ty)
    }

    /// Whether C's rules apply. A C++ class may be too special, and gcc does not say whether it is.
    pub fn is_plain_record(&self, record: EntryId) -> bool {
        let entry = &self.entries[record];
        let is_method = |&id: &EntryId| self.entries[id].tag() == gimli::DW_TAG_subprogram;
        let is_special = match entry.convention {
            Some(convention) => convention == gimli::DW_CC_pass_by_reference,
            None => !self.is_wasm() && entry.children.iter().any(is_method),
        };
        !is_special && !entry.is_declaration
    }

    /// Collects the scalars in `ty`, as clang counts them. Fails at the second.
    fn find_leaves(
        &mut self,
        ty: EntryId,
        bits: Option<BitRange>,
        leaves: &mut Vec<Leaf>,
    ) -> Option<()> {
        let entries = self.entries;
        let bare = entries.bare(Some(ty)).0?;
        let entry = &entries[bare];
        self.budget.spend(entry.children.len()).ok()?;
        if entry.is_record() {
            self.is_plain_record(bare).then_some(())?;
            entries.members(bare).try_for_each(|member| self.find_in_member(member, leaves))
        } else if entry.tag() == gimli::DW_TAG_array_type && (self.is_wasm() || !entry.is_vector) {
            let lengths = || entry.children.iter().map(|&id| entries[id].value);
            if lengths().any(|length| length.is_none_or(|length| length < 0)) {
                return None;
            } else if lengths().any(|length| length == Some(0)) {
                return Some(());
            }
            let before = leaves.len();
            self.nested(|reader| reader.find_leaves(entries.type_of(bare)?, None, leaves))?;
            (leaves.len() == before || lengths().all(|length| length == Some(1))).then_some(())
        } else {
            leaves.push(Leaf { ty, bare, bits });
            (leaves.len() == 1).then_some(())
        }
    }

    fn find_in_member(&mut self, member: EntryId, leaves: &mut Vec<Leaf>) -> Option<()> {
        let (entry, ty) = (&self.entries[member], self.entries.type_of(member)?);
        let bits = match entry.bit_width {
            Some(width) => {
                let shift = u32::try_from(entry.position).ok()?;
                Some(
                    (width > 0 && shift.checked_add(width)? <= 64)
                        .then_some(BitRange { shift, width })?,
                )
            }
            None => None,
        };
        let before = leaves.len();
        self.nested(|reader| reader.find_leaves(ty, bits, leaves))?;
        // In C++ a member of an empty class takes up a byte, and so counts.
        let is_empty_class = leaves.len() == before
            && entry.tag() == gimli::DW_TAG_member
            && self.entries.bare(Some(ty)).0.is_some_and(|bare| {
                let unit = &self.entries.units[entry.unit];
                self.entries[bare].is_record() && !unit.is_c && !unit.is_rust
            });
        (!is_empty_class).then_some(())
    }
}
