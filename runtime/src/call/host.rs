//! Functions of the host's that a guest can call.

use super::registers::Registers;
use super::typed::sealed::List;
use super::typed::{Results, WasmType, for_each_tuple};
use crate::error::as_trap;
use crate::instance::context::Context;
use crate::instance::guest::Guest;
use crate::system::fallible::with_buffer;
use crate::value::Value;
use std::ffi::c_void;
use std::mem::needs_drop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;
use std::sync::Arc;
use wzc_abi::convention::{Convention, parameters, results};
use wzc_abi::trap::Trap;
use wzc_abi::types::{FuncType, ValType};

/// Runs the closure at the address, with the arguments in the host convention.
type Invoke = unsafe fn(usize, Context, &mut Registers);

/// A function for an import or a callback. Cloning one is cheap.
///
/// A panic in a closure stops the guest with [`Trap::Host`], and resumes in the Rust call that
/// entered the guest. It never crosses a guest's frames.
#[derive(Clone)]
pub struct HostFunc {
    pub(super) body: Body,
    signature: Signature,
    /// Owns the closure, unless it needs no owner.
    _closure: Option<Arc<dyn Send + Sync>>,
}

#[derive(Clone, Copy)]
pub(super) enum Body {
    Raw { function: usize, data: usize },
    Closure { invoke: Invoke, address: usize },
}

#[derive(Clone)]
enum Signature {
    Static(&'static [ValType], &'static [ValType]),
    Owned(Arc<FuncType>),
}

impl HostFunc {
    /// A closure `Fn(&mut Guest, A, B, ...) -> R`, where each parameter is a [`WasmType`] and `R`
    /// is a [`HostResult`]. One that captures nothing is not allocated.
    pub fn wrap<P, R>(closure: impl IntoHostFunc<P, R>) -> Self {
        closure.into_host_func()
    }

    /// A closure whose signature is known only at run time. It gets the arguments, and zeros of the
    /// results' types to overwrite. A result of another type stops the guest with [`Trap::Host`].
    pub fn dynamic<F>(ty: FuncType, closure: F) -> Self
    where
        F: Fn(&mut Guest, &[Value], &mut [Value]) -> Result<(), Trap> + Send + Sync + 'static,
    {
        let ty = Arc::new(ty);
        Self::of_closure(Signature::Owned(ty.clone()), move |context, registers| {
            with_buffer(ty.params.len() + ty.results.len(), Value::I32(0), |values| {
                let (arguments, returned) = values.split_at_mut(ty.params.len());
                let places = parameters(Convention::Host, &ty.params).zip(&ty.params);
                for (value, (place, &ty)) in arguments.iter_mut().zip(places) {
                    *value = Value::from_bits(ty, registers.get(context, place, ty));
                }
                for (value, &ty) in returned.iter_mut().zip(&ty.results) {
                    *value = Value::from_bits(ty, 0);
                }
                closure(context.guest(), arguments, returned)?;
                for (value, (place, &ty)) in
                    returned.iter().zip(results(&ty.results).zip(&ty.results))
                {
                    registers.set(context, place, value.bits_as(ty).map_err(|_| Trap::Host)?);
                }
                Ok(())
            })
            .map_err(as_trap)?
        })
    }

    /// A C function `R f(instance *, args...)`. It returns the first result, and writes any others
    /// to [`Guest::scratch`] last of all.
    ///
    /// # Safety
    /// It has this signature, and is sound to call with any arguments, on any thread that runs an
    /// instance with it, for as long as one has it.
    pub unsafe fn raw(ty: FuncType, function: *const c_void) -> Self {
        // SAFETY: the caller vouches for the same.
        unsafe { Self::raw_with_data(ty, function, std::ptr::null_mut()) }
    }

    /// Like [`raw`](Self::raw), with a word that a callback finds in [`Guest::callback_data`].
    ///
    /// # Safety
    /// As for [`raw`](Self::raw).
    pub unsafe fn raw_with_data(ty: FuncType, function: *const c_void, data: *mut c_void) -> Self {
        let body = Body::Raw { function: function as usize, data: data as usize };
        Self { body, signature: Signature::Owned(Arc::new(ty)), _closure: None }
    }

    /// Like [`raw`](Self::raw), without an allocation that could fail.
    ///
    /// # Safety
    /// As for [`raw`](Self::raw).
    #[doc(hidden)]
    pub unsafe fn raw_static(
        params: &'static [ValType],
        results: &'static [ValType],
        function: *const c_void,
    ) -> Self {
        let body = Body::Raw { function: function as usize, data: 0 };
        Self { body, signature: Signature::Static(params, results), _closure: None }
    }

    /// What it takes.
    pub fn params(&self) -> &[ValType] {
        match &self.signature {
            Signature::Static(params, _) => params,
            Signature::Owned(ty) => &ty.params,
        }
    }

    /// What it returns.
    pub fn results(&self) -> &[ValType] {
        match &self.signature {
            Signature::Static(_, results) => results,
            Signature::Owned(ty) => &ty.results,
        }
    }

    fn of_closure<F>(signature: Signature, closure: F) -> Self
    where
        F: Fn(Context, &mut Registers) -> Result<(), Trap> + Send + Sync + 'static,
    {
        let (address, owner) = if size_of::<F>() == 0 && !needs_drop::<F>() {
            (NonNull::<F>::dangling().as_ptr() as usize, None)
        } else {
            let closure = Arc::new(closure);
            (Arc::as_ptr(&closure) as usize, Some(closure as Arc<dyn Send + Sync>))
        };
        Self { body: Body::Closure { invoke: invoke::<F>, address }, signature, _closure: owner }
    }
}

impl std::fmt::Debug for HostFunc {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("HostFunc").field(&self.params()).field(&self.results()).finish()
    }
}

/// # Safety
/// An `F` is at the address for the length of the call.
unsafe fn invoke<F>(address: usize, context: Context, registers: &mut Registers)
where
    F: Fn(Context, &mut Registers) -> Result<(), Trap>,
{
    // SAFETY: the caller vouches for it.
    let closure = unsafe { &*(address as *const F) };
    match catch_unwind(AssertUnwindSafe(|| closure(context, registers))) {
        Ok(result) => context.or_raise(result),
        Err(payload) => {
            context.state().report.keep_panic(payload);
            context.raise(Trap::Host);
        }
    }
}

mod sealed {
    use super::{HostFunc, List, Trap};

    pub trait Returned {
        type Values: List;
        fn into_result(self) -> Result<Self::Values, Trap>;
    }

    pub trait Closure<P, R> {
        fn into_host_func(self) -> HostFunc;
    }
}
use sealed::{Closure, Returned};

/// What a closure may return: [`Results`], or a `Result` of them whose error is a [`Trap`].
pub trait HostResult: Returned {}

impl<T: Returned> HostResult for T {}

impl<T: Results> Returned for T {
    type Values = T;

    #[inline(always)]
    fn into_result(self) -> Result<T, Trap> {
        Ok(self)
    }
}

impl<T: Results> Returned for Result<T, Trap> {
    type Values = T;

    #[inline(always)]
    fn into_result(self) -> Self {
        self
    }
}

/// A closure that [`HostFunc::wrap`] takes.
pub trait IntoHostFunc<P, R>: Closure<P, R> {}

impl<Function: Closure<P, R>, P, R> IntoHostFunc<P, R> for Function {}

macro_rules! closure {
    ($($Param:ident $param:ident)*) => {
        impl<Function, $($Param: WasmType,)* R: HostResult> Closure<($($Param,)*), R> for Function
        where
            Function: Fn(&mut Guest, $($Param),*) -> R + Send + Sync + 'static,
        {
            fn into_host_func(self) -> HostFunc {
                let signature = Signature::Static(<($($Param,)*)>::TYPES, R::Values::TYPES);
                HostFunc::of_closure(signature, move |context, registers| {
                    // SAFETY: only a module that has the signature can call the function.
                    let ($($param,)*) = unsafe { List::from_arguments(registers, context.guest()) };
                    let values = self(context.guest(), $($param),*).into_result()?;
                    // SAFETY: likewise.
                    unsafe { values.into_results(registers, context.guest()) };
                    Ok(())
                })
            }
        }
    };
}
for_each_tuple!(closure);
