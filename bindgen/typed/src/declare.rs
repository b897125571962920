//! The declarations that generated bindings are written in.
//!
//! They expand beside the library's names. A constant there would turn a variable of the same name
//! into a pattern, so each variable starts with `wzc_`, as no name of the library's does.

#[doc(hidden)]
#[macro_export]
macro_rules! enumeration {
    ($name:ident: $repr:ty) => {
        /// An enum of the library's. The guest may give it any value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub $repr);

        impl $crate::Pointee for $name {
            const SIZE: u32 = <$repr as $crate::Pointee>::SIZE;
        }

        impl $crate::Value for $name {
            type Carrier = <$repr as $crate::Value>::Carrier;
            const IS_SIGNED: bool = <$repr as $crate::Value>::IS_SIGNED;

            fn from_raw(wzc_bits: u64) -> Self {
                Self($crate::Value::from_raw(wzc_bits))
            }

            fn to_raw(self) -> u64 {
                $crate::Value::to_raw(self.0)
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! record {
    ($name:ident, $size:literal bytes, { $($field:ident: $ty:ty = at($($at:literal),*),)* }) => {
        /// The places of a struct's fields, from `Ptr::fields`.
        #[derive(Clone, Copy)]
        pub struct $name {
            $(pub $field: $ty,)*
        }

        impl $crate::Pointee for $name {
            const SIZE: u32 = $size;
        }

        impl $crate::Record for $name {
            fn at(wzc_start: $crate::Ptr<Self>) -> Self {
                Self { $($field: <$ty>::inside(wzc_start, $($at),*),)* }
            }
        }
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! library {
    ($sandbox:ident, $exports:ident $functions:tt $(, allocator = $allocator:expr)?) => {
        $crate::library!($sandbox<4>, $exports $functions $(, allocator = $allocator)?);
    };
    ($sandbox:ident<$width:literal>, $exports:ident { $($field:ident: $params:ty => $result:ty = $name:literal,)* } $(, allocator = $allocator:expr)?) => {
        /// The library's functions, found and checked once for each sandbox.
        pub struct $exports {
            $($field: $crate::Function<$params, $result>,)*
        }

        impl $crate::Library<$width> for $exports {
            type Caller<'a> = $sandbox<&'a mut $crate::runtime::Guest>;
            $(const ALLOCATOR: [&'static str; 2] = $allocator;)?

            fn find(wzc_module: &$crate::runtime::Module) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::Function::find(wzc_module, $name)?,)* })
            }

            fn caller(
                wzc_inner: $crate::Sandbox<Self, &mut $crate::runtime::Guest, $width>,
            ) -> Self::Caller<'_> {
                $sandbox(wzc_inner)
            }
        }

        /// One instance of the library.
        pub struct $sandbox<G = $crate::runtime::Instance>($crate::Sandbox<$exports, G, $width>);

        impl $sandbox {
            /// Instantiates a module that imports nothing.
            pub fn new(wzc_module: &$crate::runtime::Module) -> $crate::Result<Self> {
                $crate::Sandbox::create_without_imports(wzc_module).map(Self)
            }

            /// Instantiates a module. It fails if the module lacks a function of these bindings.
            pub fn with_imports(
                wzc_module: &$crate::runtime::Module,
                wzc_imports: &$crate::runtime::Imports,
                wzc_options: &$crate::runtime::Options,
            ) -> $crate::Result<Self> {
                $crate::Sandbox::create(wzc_module, wzc_imports, wzc_options).map(Self)
            }
        }

        impl<G> ::core::ops::Deref for $sandbox<G> {
            type Target = $crate::Sandbox<$exports, G, $width>;

            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl<G> ::core::ops::DerefMut for $sandbox<G> {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.0
            }
        }
    };
}
