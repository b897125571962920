//! Compares types of different modules, each of which numbers its signatures in its own way.

use super::Compiled;
use crate::error::Result;
use crate::system::fallible::{try_collect, try_push};
use crate::value::same_to_host;
use wzc_abi::types::{FuncType, HeapType, RefType, ValType};

impl Compiled {
    /// This module's index of a signature of `other`, if it has that signature.
    pub(crate) fn adopt_signature(&self, other: &Self, index: u32) -> Result<Option<u32>> {
        let wanted = other.signature(index);
        if !wanted.params.iter().chain(&wanted.results).any(|&ty| named_signature(ty).is_some()) {
            return Ok(self.index_of(wanted));
        }
        // A signature names only earlier ones, so one pass does without recursion.
        let mut adopted = Vec::new();
        for signature in &other.metadata.types[..=index as usize] {
            let renumber = |types: &[ValType]| {
                try_collect(types.iter().map(|&ty| Ok(renumbered(ty, &adopted))))
            };
            let (params, results) = (renumber(&signature.params)?, renumber(&signature.results)?);
            try_push(&mut adopted, self.index_of(&FuncType { params, results }))?;
        }
        Ok(adopted[index as usize])
    }

    /// Whether this module's signature `own` is the signature `index` of `other`.
    pub(crate) fn same_signature(&self, own: u32, other: &Self, index: u32) -> Result<bool> {
        let adopted = self.adopt_signature(other, index)?;
        Ok(adopted.is_some_and(|adopted| self.signature(adopted) == self.signature(own)))
    }

    /// Whether each value of this module's type `own` also has the type `ty` of `other`.
    pub(crate) fn is_subtype(&self, own: ValType, other: &Self, ty: ValType) -> Result<bool> {
        let (ValType::Ref(own), ValType::Ref(ty)) = (own, ty) else { return Ok(own == ty) };
        let heap_fits = match (own.heap, ty.heap) {
            (HeapType::Concrete(own), HeapType::Concrete(index)) => {
                self.same_signature(own, other, index)?
            }
            (HeapType::Concrete(_), HeapType::Func) | (HeapType::NoExn, HeapType::Exn) => true,
            (own, heap) => own == heap,
        };
        Ok(heap_fits && (ty.nullable || !own.nullable))
    }

    pub(crate) fn same_type(&self, own: ValType, other: &Self, ty: ValType) -> Result<bool> {
        Ok(self.is_subtype(own, other, ty)? && other.is_subtype(ty, self, own)?)
    }

    /// The signature that a host function with these types stands for.
    pub(crate) fn host_signature(&self, params: &[ValType], results: &[ValType]) -> Option<u32> {
        let types = || self.metadata.types.iter();
        let exact = types().position(|ty| ty.params == params && ty.results == results);
        let alike =
            |ty: &FuncType| same_to_host(&ty.params, params) && same_to_host(&ty.results, results);
        exact.or_else(|| types().position(alike)).map(|index| index as u32)
    }

    fn index_of(&self, signature: &FuncType) -> Option<u32> {
        let rank =
            self.sorted_types.binary_search_by(|&index| self.signature(index).cmp(signature));
        Some(self.sorted_types[rank.ok()?])
    }
}

fn named_signature(ty: ValType) -> Option<(RefType, u32)> {
    match ty {
        ValType::Ref(reference @ RefType { heap: HeapType::Concrete(index), .. }) => {
            Some((reference, index))
        }
        _ => None,
    }
}

/// A type that names a signature without a counterpart comes out as one that no module has.
fn renumbered(ty: ValType, adopted: &[Option<u32>]) -> ValType {
    let Some((reference, index)) = named_signature(ty) else { return ty };
    let index = adopted.get(index as usize).copied().flatten().unwrap_or(u32::MAX);
    ValType::Ref(RefType { heap: HeapType::Concrete(index), ..reference })
}
