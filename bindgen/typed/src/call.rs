//! Signatures: of the library's functions, and of the callbacks that it takes.

use std::marker::PhantomData;

use wzc_runtime::{Guest, HostFunc, Module, Params, Result, Results, Trap, TypedFunc};

use crate::value::{Pointee, Value, Word, convert, is_address, widen};

/// What a function returns: a [`Value`], or `()`.
pub trait Returned: Sized + 'static {
    #[doc(hidden)]
    type Carried: Results;
    #[doc(hidden)]
    fn carry(self) -> Self::Carried;
    #[doc(hidden)]
    fn arrive(carried: Self::Carried) -> Self;
    #[doc(hidden)]
    fn zero() -> Option<Word>;
    #[doc(hidden)]
    fn from_bits(bits: u64) -> Self;
}

impl Returned for () {
    type Carried = ();

    fn carry(self) {}

    fn arrive((): ()) {}

    fn zero() -> Option<Word> {
        None
    }

    fn from_bits(_: u64) {}
}

impl<T: Value> Returned for T {
    type Carried = T::Carrier;

    fn carry(self) -> T::Carrier {
        convert(self)
    }

    fn arrive(carried: T::Carrier) -> Self {
        convert(carried)
    }

    fn zero() -> Option<Word> {
        Some(Word::of(T::from_raw(0)))
    }

    fn from_bits(bits: u64) -> Self {
        T::from_raw(bits)
    }
}

/// What a function takes: a tuple of up to 20 [`Value`]s.
pub trait Arguments: Sized + 'static {
    #[doc(hidden)]
    type Carried: Params;
    #[doc(hidden)]
    fn carry(self) -> Self::Carried;
    #[doc(hidden)]
    fn words(self) -> Vec<Word>;
    #[doc(hidden)]
    fn host_function<R: Results + 'static>(
        function: impl Fn(&mut Guest, Self) -> Result<R, Trap> + Send + Sync + 'static,
    ) -> HostFunc;
}

macro_rules! tuples {
    (@one $($name:ident)*) => {
        #[allow(non_snake_case, clippy::unused_unit)]
        impl<$($name: Value),*> Arguments for ($($name,)*) {
            type Carried = ($($name::Carrier,)*);

            fn carry(self) -> Self::Carried {
                let ($($name,)*) = self;
                ($(convert($name),)*)
            }

            fn words(self) -> Vec<Word> {
                let ($($name,)*) = self;
                vec![$(Word::of($name),)*]
            }

            fn host_function<Out: Results + 'static>(
                function: impl Fn(&mut Guest, Self) -> Result<Out, Trap> + Send + Sync + 'static,
            ) -> HostFunc {
                HostFunc::wrap(move |guest: &mut Guest, $($name: $name::Carrier),*| {
                    function(guest, ($(convert($name),)*))
                })
            }
        }
    };
    () => { tuples!(@one); };
    ($first:ident $($rest:ident)*) => {
        tuples!(@one $first $($rest)*);
        tuples!($($rest)*);
    };
}

tuples!(A B C D E F G H I J K L M N O P Q R S T);

/// A function pointer of the guest's, which takes the tuple `A` and returns `R`. `WIDTH` is as
/// for a [`Ptr`](crate::Ptr). `ADAPTER` is not 0 where an x86-64 guest needs code of its own between
/// the host and the real prototype.
pub struct FnPtr<A, R, const WIDTH: u32 = 4, const ADAPTER: u32 = 0>(u32, PhantomData<fn(A) -> R>);

impl<A, R, const WIDTH: u32, const ADAPTER: u32> FnPtr<A, R, WIDTH, ADAPTER> {
    /// The pointer to no function.
    pub const NULL: Self = Self(0, PhantomData);

    /// Whether it is [`Self::NULL`].
    pub const fn is_null(self) -> bool {
        self.0 == 0
    }

    #[doc(hidden)]
    pub const fn new(address: u32) -> Self {
        Self(address, PhantomData)
    }

    /// The same function, as another type of function pointer.
    pub fn cast<S: Signature>(self) -> S {
        S::from_raw(self.0.into())
    }
}

impl<A, R, const WIDTH: u32, const ADAPTER: u32> Clone for FnPtr<A, R, WIDTH, ADAPTER> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<A, R, const WIDTH: u32, const ADAPTER: u32> Copy for FnPtr<A, R, WIDTH, ADAPTER> {}

impl<A, R, const WIDTH: u32, const ADAPTER: u32> Pointee for FnPtr<A, R, WIDTH, ADAPTER> {
    const SIZE: u32 = WIDTH;
}

impl<A: 'static, R: 'static, const WIDTH: u32, const ADAPTER: u32> Value
    for FnPtr<A, R, WIDTH, ADAPTER>
{
    type Carrier = i32;
    const IS_SIGNED: bool = false;

    fn from_raw(bits: u64) -> Self {
        Self(bits as u32, PhantomData)
    }

    fn to_raw(self) -> u64 {
        widen(self.0)
    }

    fn is_valid(bits: u64) -> bool {
        is_address(bits)
    }
}

/// Lets a callback be named by the library's own name for its [`FnPtr`].
pub trait Signature: Value {
    /// What the function takes.
    type Arguments: Arguments;
    /// What it returns.
    type Result: Returned;
    #[doc(hidden)]
    const ADAPTER: u32 = 0;
}

impl<A: Arguments, R: Returned, const WIDTH: u32, const ADAPTER: u32> Signature
    for FnPtr<A, R, WIDTH, ADAPTER>
{
    type Arguments = A;
    type Result = R;
    const ADAPTER: u32 = ADAPTER;
}

/// An export whose type was checked.
pub struct Function<A: Arguments, R: Returned>(TypedFunc<A::Carried, R::Carried>);

impl<A: Arguments, R: Returned> Function<A, R> {
    /// Fails unless `module` exports such a function.
    pub fn find(module: &Module, name: &str) -> Result<Self> {
        module.typed_func(name).map(Self)
    }

    #[inline]
    pub(crate) fn call(&self, guest: &mut Guest, arguments: A) -> Result<R, Trap> {
        self.0.call(guest, arguments.carry()).map(R::arrive)
    }
}
