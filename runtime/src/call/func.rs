//! Exported functions, found once and called on any instance of their module.

use super::registers::call_system_v;
use super::typed::{Params, Results};
use crate::error::{Result, error};
use crate::instance::guest::Guest;
use crate::module::Module;
use crate::system::fallible::{try_collect, try_to_vec};
use crate::value::{Value, same_to_host};
use std::ffi::c_void;
use std::marker::PhantomData;
use std::{fmt, ptr};
use wzc_abi::convention::results;
use wzc_abi::trap::Trap;
use wzc_abi::types::FuncType;

/// An exported function whose signature is known at run time.
#[derive(Clone, Debug)]
pub struct Func {
    module: Module,
    entry: usize,
    signature: u32,
}

/// An exported function whose signature has been checked. Calling it is a plain call.
pub struct TypedFunc<P, R> {
    func: Func,
    signature: PhantomData<fn(P) -> R>,
}

impl Module {
    /// The function export with this name.
    pub fn func(&self, name: &str) -> Result<Func> {
        let entry = self.function_export(name)?.entry;
        let entry = entry.ok_or_else(|| error!(InvalidModule, "a function export has no entry"))?;
        let signature = self.metadata().functions[entry as usize].type_index;
        Ok(Func { module: self.clone(), entry: self.0.address_of(entry), signature })
    }

    /// The function export with this name, if it has this signature.
    pub fn typed_func<P: Params, R: Results>(&self, name: &str) -> Result<TypedFunc<P, R>> {
        let func = self.func(name)?;
        func.typed().map_err(|error| error!(TypeMismatch, "\"{}\": {error}", name.escape_debug()))
    }
}

impl Func {
    /// Its signature.
    pub fn ty(&self) -> &FuncType {
        self.module.0.signature(self.signature)
    }

    /// Its entry: a C function `R f(instance *, args...)`. After a call, see [`Guest::status`].
    pub fn entry(&self) -> *const c_void {
        self.entry as *const c_void
    }

    /// The same function, if it has this signature.
    pub fn typed<P: Params, R: Results>(&self) -> Result<TypedFunc<P, R>> {
        let ty = self.ty();
        if same_to_host(&ty.params, P::TYPES) && same_to_host(&ty.results, R::TYPES) {
            return Ok(TypedFunc { func: self.clone(), signature: PhantomData });
        }
        let wanted = FuncType { params: try_to_vec(P::TYPES)?, results: try_to_vec(R::TYPES)? };
        Err(error!(TypeMismatch, "the function has the type {ty}, not {wanted}"))
    }

    /// Calls it on an instance of its module.
    pub fn call(&self, guest: &mut Guest, arguments: &[Value]) -> Result<Vec<Value>> {
        let (ty, context) = (self.ty(), guest.context());
        if !self.fits(guest) {
            return Err(error!(
                InvalidArgument,
                "the function is of another module than the instance"
            ));
        }
        if arguments.len() != ty.params.len() {
            return Err(error!(
                TypeMismatch,
                "a function {ty} was given {} arguments",
                arguments.len()
            ));
        }
        arguments
            .iter()
            .zip(&ty.params)
            .try_for_each(|(value, &ty)| value.bits_as(ty).map(drop))?;
        let bits = arguments.iter().map(|value| value.to_bits());
        // SAFETY: it is a verified entry of the instance's module, with these parameters.
        let registers = unsafe { call_system_v(self.entry, context, &ty.params, bits) }?;
        guest.status()?;
        let places = results(&ty.results).zip(&ty.results);
        try_collect(
            places.map(|(place, &ty)| Ok(Value::from_bits(ty, registers.get(context, place, ty)))),
        )
    }

    #[inline]
    fn fits(&self, guest: &Guest) -> bool {
        ptr::eq(guest.context().module(), &*self.module.0)
    }
}

impl<P: Params, R: Results> TypedFunc<P, R> {
    /// Calls it.
    ///
    /// # Panics
    /// If the instance is of another module, or a host function panicked during the call.
    #[inline]
    pub fn call(&self, guest: &mut Guest, params: P) -> Result<R, Trap> {
        assert!(self.func.fits(guest), "the function is of another module than the instance");
        // SAFETY: it is a verified entry of the instance's module, and its signature was checked.
        let first = unsafe { params.pass_to::<R::First>(self.func.entry, guest) };
        guest.status()?;
        // SAFETY: likewise.
        Ok(unsafe { R::from_results(first, guest) })
    }
}

impl<P, R> Clone for TypedFunc<P, R> {
    fn clone(&self) -> Self {
        Self { func: self.func.clone(), signature: PhantomData }
    }
}

impl<P, R> fmt::Debug for TypedFunc<P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "TypedFunc({})", self.func.ty())
    }
}
