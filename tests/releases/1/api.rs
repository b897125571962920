// Names each public item of the Rust crates for users, with its type. It only has to compile.

use std::ffi::{CStr, c_int, c_void};
use std::fmt::{self, Debug, Display};
use std::hash::Hash;
use std::ops::DerefMut;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::ptr::NonNull;
use std::time::Duration;
use std::{error, io};

macro_rules! items {
    ($($item:expr => $ty:ty;)*) => { $(const _: $ty = $item;)* };
}

macro_rules! traits {
    ($([$($bound:tt)*] for $ty:ty;)*) => {$(
        const _: () = {
            const fn implements<T: $($bound)*>() {}
            implements::<$ty>()
        };
    )*};
}

macro_rules! variants {
    ($ty:ident: $($variant:ident)*) => { $(const _: $ty = $ty::$variant;)* };
}

trait Plain: Copy + Eq + Debug + Send + Sync {}
impl<T: Copy + Eq + Debug + Send + Sync> Plain for T {}

mod runtime {
    use super::*;
    use wzc_runtime::*;

    type Log = fn(&mut Guest, i32) -> Result<i64, Trap>;
    type Dynamic = fn(&mut Guest, &[Value], &mut [Value]) -> Result<(), Trap>;

    items! {
        Module::load => fn(&'static Path) -> std::result::Result<Module, Error>;
        Module::from_bytes => fn(&[u8]) -> Result<Module>;
        Module::from_bytes_unchecked => unsafe fn(&[u8]) -> Result<Module>;
        Module::from_descriptor => unsafe fn(*const u8) -> Result<Module>;
        Module::of_items => fn(&[(&str, Item)]) -> Result<Module>;
        Module::name => fn(&Module) -> &str;
        Module::export => for<'a> fn(&'a Module, &str) -> Option<Export<'a>>;
        |m| (m.imports().len(), m.imports().next()) => fn(&Module) -> (usize, Option<&Import>);
        |m| (m.exports().len(), m.exports().next()) => fn(&Module) -> (usize, Option<Export<'_>>);
        Module::memory_type => fn(&Module, u32) -> Option<MemoryType>;
        Module::table_type => fn(&Module, u32) -> Option<TableType>;
        Module::global_type => fn(&Module, u32) -> Option<GlobalType>;
        Module::import_type => for<'a> fn(&'a Module, &Import) -> Option<&'a FuncType>;
        Module::func => fn(&Module, &str) -> Result<Func>;
        Module::typed_func::<i32, ()> => fn(&Module, &str) -> Result<TypedFunc<i32, ()>>;
        |i| (&i.module, &i.name, i.kind, i.index) => fn(&Import) -> (&String, &String, ItemKind, u32);
        |e| (e.name, e.kind, e.index) => fn(Export<'_>) -> (&str, ItemKind, u32);
        Item::Memory => fn(MemoryType) -> Item;
        Item::Table => fn(TableType) -> Item;
        Item::Global => fn(GlobalType, Value) -> Item;
        Item::Tag => fn(Vec<ValType>) -> Item;

        Func::ty => fn(&Func) -> &FuncType;
        Func::entry => fn(&Func) -> *const c_void;
        Func::typed::<(), f32> => fn(&Func) -> Result<TypedFunc<(), f32>>;
        Func::call => fn(&Func, &mut Guest, &[Value]) -> Result<Vec<Value>>;
        TypedFunc::call => fn(&TypedFunc<i32, f64>, &mut Guest, i32) -> Result<f64, Trap>;

        HostFunc::wrap => fn(Log) -> HostFunc;
        HostFunc::dynamic => fn(FuncType, Dynamic) -> HostFunc;
        HostFunc::raw => unsafe fn(FuncType, *const c_void) -> HostFunc;
        HostFunc::raw_with_data => unsafe fn(FuncType, *const c_void, *mut c_void) -> HostFunc;
        HostFunc::params => fn(&HostFunc) -> &[ValType];
        HostFunc::results => fn(&HostFunc) -> &[ValType];

        Extern::raw_function => unsafe fn(*const c_void) -> Extern;
        Extern::constant => fn(Value) -> Extern;
        Extern::export => unsafe fn(&Guest, &str) -> Result<Extern>;
        Imports::new => fn() -> Imports;
        Imports::define => for<'a> fn(&'a mut Imports, &str, &str, HostFunc) -> &'a mut Imports;
        Imports::func => for<'a> fn(&'a mut Imports, &str, &str, Log) -> &'a mut Imports;
        Imports::link => for<'a> unsafe fn(&'a mut Imports, &str, &Guest) -> &'a mut Imports;
        Imports::get => for<'a> fn(&'a Imports, &str, &str) -> Option<&'a Extern>;

        Options::new => fn() -> Options;
        Options::max_memory => fn(Options, u64) -> Options;
        Options::max_address_space => fn(Options, u64) -> Options;
        Options::max_table_elements => fn(Options, u64) -> Options;
        Options::max_stack => fn(Options, usize) -> Options;
        Options::callback_stack => fn(Options, usize) -> Options;
        Options::align_slot => fn(Options, bool) -> Options;
        Options::copy_on_write => fn(Options, bool) -> Options;
        Options::initialize => fn(Options, bool) -> Options;
        Options::user_data => fn(Options, *mut c_void) -> Options;
        Options::timeout => fn(Options, Duration) -> Options;
        Options::state::<u8> => fn(Options, fn() -> Result<u8>) -> Options;

        Instance::new => fn(&Module, &Imports, &Options) -> Result<Instance>;
        Instance::with_resolver
            => fn(&Module, &Options, fn(usize, &Import) -> Option<Extern>) -> Result<Instance>;
        Instance::from_snapshot => fn(&Snapshot, &Options) -> Result<Instance>;
        Instance::into_raw => fn(Instance) -> *mut Guest;
        Instance::from_raw => unsafe fn(*mut Guest) -> Instance;
        Snapshot::module => fn(&Snapshot) -> &Module;

        Guest::as_ptr => fn(&Guest) -> *mut Guest;
        Guest::module => fn(&Guest) -> &Module;
        Guest::user_data => fn(&Guest) -> *mut c_void;
        Guest::set_user_data => fn(&mut Guest, *mut c_void);
        Guest::state::<u8> => fn(&Guest) -> Option<&u8>;
        Guest::state_mut::<u8> => fn(&mut Guest) -> Option<&mut u8>;
        Guest::call => fn(&mut Guest, &str, &[Value]) -> Result<Vec<Value>>;
        Guest::scratch => fn(&Guest, u32) -> Option<NonNull<u8>>;
        Guest::is_running => fn(&Guest) -> bool;
        Guest::reset => fn(&mut Guest) -> Result<()>;
        Guest::abandon => unsafe fn(&mut Guest);
        Guest::snapshot => fn(&Guest) -> Result<Snapshot>;
        Guest::memory_ptr => fn(&Guest, u64, usize) -> Option<NonNull<u8>>;
        Guest::memory_range => fn(&Guest, u32, u64, usize) -> Option<NonNull<u8>>;
        Guest::memory_size => fn(&Guest, u32) -> Option<u64>;
        Guest::memory_grow => fn(&mut Guest, u32, u64) -> Result<u64>;
        Guest::shared_memory => fn(&Guest, u32) -> Result<SharedMemory>;
        Guest::bytes => fn(&Guest, u64, usize) -> Result<&[u8]>;
        Guest::bytes_mut => fn(&mut Guest, u64, usize) -> Result<&mut [u8]>;
        Guest::read => fn(&Guest, u64, &mut [u8]) -> Result<()>;
        Guest::write => fn(&mut Guest, u64, &[u8]) -> Result<()>;
        Guest::global => fn(&Guest, u32) -> Result<Value>;
        Guest::set_global => fn(&mut Guest, u32, Value) -> Result<()>;
        Guest::table_size => fn(&Guest, u32) -> Option<u64>;
        Guest::table_get => fn(&Guest, u32, u64) -> Result<Value>;
        Guest::table_set => fn(&mut Guest, u32, u64, Value) -> Result<()>;
        Guest::table_grow => fn(&mut Guest, u32, u64, Value) -> Result<u64>;
        Guest::add_callback => fn(&mut Guest, HostFunc) -> Result<Callback>;
        Guest::remove_callback => fn(&mut Guest, Callback) -> Result<()>;
        Guest::callback_data => fn(&Guest) -> *mut c_void;
        Guest::function_pointer => fn(&mut Guest, &str) -> Result<u32>;
        Guest::trap => fn(&Guest) -> Option<Trap>;
        Guest::status => fn(&mut Guest) -> Result<(), Trap>;
        Guest::raise => fn(&mut Guest, Trap);
        Guest::trap_report => fn(&Guest) -> Option<TrapReport<'_>>;
        Guest::clear_trap => fn(&mut Guest) -> Result<()>;
        Guest::interrupt_handle => fn(&Guest) -> InterruptHandle;
        Guest::interrupt => fn(&Guest);
        Guest::set_deadline => fn(&mut Guest, Option<Duration>) -> Result<()>;

        Callback::pointer => fn(Callback) -> u32;
        InterruptHandle::interrupt => fn(&InterruptHandle);
        SharedMemory::new => fn(MemoryType) -> Result<SharedMemory>;
        SharedMemory::size => fn(&SharedMemory) -> u64;
        SharedMemory::as_ptr => fn(&SharedMemory) -> *mut u8;
        SharedMemory::grow => fn(&SharedMemory, u64) -> Result<u64>;
        SharedMemory::read => fn(&SharedMemory, u64, &mut [u8]) -> Result<()>;
        SharedMemory::write => fn(&SharedMemory, u64, &[u8]) -> Result<()>;

        |report| report.trap() => fn(TrapReport) -> Trap;
        |report| report.memory_offset() => fn(TrapReport) -> Option<u64>;
        |report| report.cause() => fn(TrapReport) -> Option<&'static str>;
        |report| (report.frames().len(), report.frames().next()) => fn(TrapReport) -> (usize, Option<Frame>);
        |frame| (frame.module, frame.function, frame.offset) => fn(Frame<'_>) -> (&str, &str, u32);
        Trap::from_code(1) => Option<Trap>;
        Trap::Exit.code() => u32;
        Trap::Exit.text() => &str;
        Trap::Exit.c_text() => &CStr;
        Error::new => fn(ErrorKind, fmt::Arguments) -> Error;
        Error::kind => fn(&Error) -> ErrorKind;
        Error::message => fn(&Error) -> &str;
        Error::trap => fn(&Error) -> Option<Trap>;
        ErrorKind::Trap => fn(Trap) -> ErrorKind;

        SignalOptions::new().handle_faults(true).handle_interrupts(true).interrupt_signal(1i32)
            => SignalOptions;
        configure_signals => fn(SignalOptions) -> Result<()>;
        handle_signal => unsafe fn(c_int, *mut c_void, *mut c_void) -> bool;
        prepare_thread => fn() -> Result<()>;
        Fiber::register => unsafe fn(*mut u8, usize) -> Result<Fiber>;
        Fiber::adopt => fn(&Fiber);
        set_pool_size => fn(usize);

        [Value::I32(0i32), Value::I64(0i64), Value::F32(0f32), Value::F64(0f64)] => [Value; 4];
        [Value::FuncRef(0u32), Value::ExternRef(0u32), Value::ExnRef(0u32)] => [Value; 3];
        Value::V128 => fn(u128) -> Value;
        Value::from_bits => fn(ValType, u128) -> Value;
        Value::to_bits => fn(Value) -> u128;
        Value::ty => fn(Value) -> ValType;
        (FuncRef(0u32), ExternRef(0u32)) => (FuncRef, ExternRef);
        ValType::Ref => fn(RefType) -> ValType;
        (ValType::I32.size(), ValType::I32.in_vector_register()) => (u32, bool);
        HeapType::Concrete => fn(u32) -> HeapType;
        [RefType::FUNCREF, RefType::EXTERNREF, RefType::EXNREF] => [RefType; 3];
        RefType { nullable: true, heap: HeapType::Func }.is_function() => bool;
        |params, results| FuncType { params, results } => fn(Vec<ValType>, Vec<ValType>) -> FuncType;
        MemoryType { minimum: 0u64, maximum: Some(0u64), is_64: true, shared: true } => MemoryType;
        TableType { element: RefType::FUNCREF, minimum: 0u64, maximum: Some(0u64), is_64: true }
            => TableType;
        GlobalType { value: ValType::I32, mutable: true } => GlobalType;
    }

    variants!(ValType: I32 I64 F32 F64 V128);
    variants!(HeapType: Func Extern Exn NoExn);
    variants!(ItemKind: Function Table Memory Global Tag);
    variants!(ErrorKind: OutOfMemory Limit Io InvalidModule UnsupportedCpu MissingImport
        IncompatibleImport MissingExport TypeMismatch OutOfRange Busy Unsupported InvalidArgument);
    variants!(Trap: Unreachable OutOfBounds DivideByZero IntegerOverflow InvalidConversion
        TableOutOfBounds UndefinedElement UninitializedElement CallTypeMismatch StackExhausted
        Interrupted Host FloatingPoint NullReference NullFunction NullException UncaughtException
        UnalignedAtomic UnsharedWait InvalidHandle ResourceExhausted Exit Denied);

    type Twenty = (i32, u32, i64, u64, f32, f64, FuncRef, ExternRef, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32, i32);

    traits! {
        [Clone + Debug + Send + Sync] for Module;
        [Clone + Debug + Send + Sync] for Func;
        [Clone + Debug + Send + Sync] for TypedFunc<(), ()>;
        [Clone + Debug + Send + Sync] for HostFunc;
        [Clone + Debug + Send + Sync] for Snapshot;
        [Clone + Debug + Send + Sync] for SharedMemory;
        [Clone + Send + Sync + From<HostFunc> + From<SharedMemory>] for Extern;
        [Clone + Default + Send + Sync] for Imports;
        [Clone + Default] for Options;
        [Debug + Send + DerefMut<Target = Guest>] for Instance;
        [Copy + Debug + Send + Sync] for InterruptHandle;
        [Debug + Send] for Fiber;
        [Copy + Debug + Default] for SignalOptions;
        [Copy + Debug + Display] for TrapReport;
        [Copy + Debug] for Frame;
        [Clone + Debug] for Item;
        [Clone + Debug + Eq] for Import;
        [Plain] for Export;
        [Clone + Send + Sync + error::Error + From<Trap>] for Error;
        [Plain] for ErrorKind;
        [Plain + Hash + error::Error] for Trap;
        [Plain + Hash] for Callback;
        [Copy + Debug + PartialEq + Send + Sync] for Value;
        [Plain + Hash + Ord + Display] for ValType;
        [Plain + Hash + Ord + Display] for RefType;
        [Plain + Hash + Ord] for HeapType;
        [Plain + Hash + Display] for ItemKind;
        [Clone + Debug + Default + Hash + Ord + Display] for FuncType;
        [Plain] for (MemoryType, TableType, GlobalType);
        [Plain + WasmType] for FuncRef;
        [Plain + WasmType] for ExternRef;
        [Params + Results + HostResult] for ();
        [Params + Results + HostResult] for (u64,);
        [Params + Results + HostResult] for Twenty;
        [HostResult] for Result<(f32, f64), Trap>;
        [IntoHostFunc<(i32,), Result<i64, Trap>>] for Log;
    }
}

mod wasi {
    use super::*;
    use wzc_runtime::{Extern, Guest, Imports, Instance, Module, Options, Result};
    use wzc_wasi::*;

    type Text = &'static str;

    items! {
        Config::new => fn() -> Config;
        Config::arg => fn(&mut Config, Text) -> Result<&mut Config>;
        Config::env => fn(&mut Config, Text, String) -> Result<&mut Config>;
        Config::dir => fn(&mut Config, Text, std::path::PathBuf, Access) -> Result<&mut Config>;
        Config::descriptor => fn(&mut Config, u32, std::fs::File) -> Result<&mut Config>;
        Config::inherit_stdio => fn(&mut Config) -> Result<&mut Config>;
        Config::capture => fn(&mut Config, u32, fn(&[u8]) -> io::Result<()>) -> Result<&mut Config>;
        Config::max_descriptors => fn(&mut Config, u32) -> &mut Config;
        Config::policy => for<'a> fn(&'a mut Config, &str, Policy) -> Result<&'a mut Config>;
        Config::default_policy => fn(&mut Config, Policy) -> &mut Config;
        Config::instantiate => fn(&Config, &Module, &Imports, &Options) -> Result<Instance>;
        Config::apply => fn(&Config, Options) -> Options;
        Context::of => fn(&Guest) -> Option<&Context>;
        Context::exit_code => fn(&Context) -> Option<u32>;
        Context::insert => fn(&Context, std::fs::File) -> Result<u32>;
        Context::duplicate => fn(&Context, u32) -> Result<OwnedFd>;
        Context::close => fn(&Context, u32) -> Result<()>;
        MODULE => &str;
        resolve => fn(&str, &str) -> Option<Extern>;
        define => fn(&mut Imports);
    }

    variants!(Access: ReadOnly ReadWrite);
    variants!(Policy: Allow Fail Trap);

    traits! {
        [Clone + Default + Send + Sync] for Config;
        [Plain] for Access;
        [Plain + Default] for Policy;
    }
}

mod verifier {
    use super::*;
    use wzc_verifier::*;

    items! {
        verify => fn(&[u8]) -> Result<Verified<'_>, Vec<Violation>>;
        |file| [file.text(), file.data(), file.image()] => fn(Verified<'_>) -> [&[u8]; 3];
        |violations| Report::new(violations) => fn(&[Violation]) -> Report<'_>;
        |v| (v.rule, v.function, v.offset) => fn(Violation) -> (Rule, Option<String>, Option<u32>);
        |v| (v.instruction, v.message) => fn(Violation) -> (Option<String>, String);
        |v| v.disassembly => fn(Violation) -> Vec<Line>;
        |line| (line.offset, line.text) => fn(Line) -> (u32, String);
        Rule::ALL => &[Rule];
    }

    // The JSON of `wzc verify` has these names too.
    const _: () = {
        assert!(matches!(Rule::Instruction.name().as_bytes(), b"instruction"));
        assert!(matches!(Rule::Heap.name().as_bytes(), b"heap"));
        assert!(matches!(Rule::Stack.name().as_bytes(), b"stack"));
        assert!(matches!(Rule::CalleeSave.name().as_bytes(), b"callee-save"));
        assert!(matches!(Rule::ControlFlow.name().as_bytes(), b"control-flow"));
        assert!(matches!(Rule::CallType.name().as_bytes(), b"call-type"));
        assert!(matches!(Rule::Uninitialized.name().as_bytes(), b"uninitialized"));
        assert!(matches!(Rule::Transition.name().as_bytes(), b"transition"));
        assert!(matches!(Rule::Unwind.name().as_bytes(), b"unwind"));
        assert!(matches!(Rule::Container.name().as_bytes(), b"container"));
    };

    traits! {
        [Clone + Debug + Send + Sync] for Verified;
        [Copy + Debug + Display] for Report;
        [Plain + Hash + Ord + Display] for Rule;
        [Clone + Eq + Send + Sync + error::Error] for Violation;
        [Clone + Debug + Eq] for Line;
    }
}

mod build {
    use super::*;
    use wzc_build::Library;

    items! {
        Library::new => fn(&'static str) -> Library;
        Library::sources => fn(Library, [&'static Path; 2]) -> Library;
        Library::header => fn(Library, &'static str) -> Library;
        Library::flags => fn(Library, Vec<String>) -> Library;
        Library::wasm => fn(Library, &'static str) -> Library;
        Library::build => fn(&Library) -> io::Result<()>;
    }

    traits! {
        [Clone + Debug] for Library;
    }
}

// typed.rs uses the rest of this crate.
mod typed {
    use super::super::shelf::{Exports, Sandbox as Shelf, book, reader};
    use super::*;
    use wzc_typed::runtime::{Guest, Imports, Instance, Module, Options};
    use wzc_typed::*;

    type Lib = Sandbox<Exports>;

    items! {
        Shelf::with_imports => fn(&Module, &Imports, &Options) -> Result<Shelf>;
        Lib::guest => fn(&Lib) -> &Guest;
        Lib::guest_mut => fn(&mut Lib) -> &mut Guest;
        Lib::read::<u8> => fn(&Lib, Ptr<u8>) -> Result<u8>;
        Lib::write::<u8> => fn(&mut Lib, Bits<u8>, u8) -> Result<()>;
        Lib::bytes => fn(&Lib, Ptr<u8>, u32) -> Result<&[u8]>;
        Lib::bytes_mut => fn(&mut Lib, Ptr<u8>, u32) -> Result<&mut [u8]>;
        Lib::c_str => fn(&Lib, Ptr<u8>, u32) -> Result<&CStr>;
        Lib::alloc::<u64> => fn(&mut Lib, u32) -> Result<Ptr<u64>>;
        Lib::copy => fn(&mut Lib, Vec<u8>) -> Result<Ptr<u8>>;
        Lib::release::<Void> => fn(&mut Lib, Ptr<Void>) -> Result<()>;
        Lib::remove_callback => fn(&mut Lib, Callback<reader>) -> Result<()>;
        Callback::pointer => fn(&Callback<reader>) -> reader;
        Ptr::<u8>::new(4u32).at(1u32).cast::<Array<i16, 2>>().element(1u32) => Ptr<i16>;
        (Ptr::<Void>::NULL.address(), Ptr::<Void>::NULL.is_null()) => (u32, bool);
        FnPtr::<(), ()>::NULL.is_null() => bool;
        Ptr::fields => fn(Ptr<book>) -> book;
        <Array<book, 2> as Pointee>::SIZE => u32;
        |kind, trap| (kind, trap)
            => fn(ErrorKind, Trap) -> (wzc_runtime::ErrorKind, wzc_runtime::Trap);
        |result| result => fn(Result<()>) -> Result<(), Error>;
    }

    traits! {
        [Send + DerefMut<Target = Sandbox<Exports, Instance>>] for Shelf;
        [Library<Caller<'static> = Shelf<&'static mut Guest>>] for Exports;
        [Access] for Instance;
        [Access] for &mut Guest;
        [Record + Copy] for book;
        [Plain + Value + Place<u8>] for Ptr<u8>;
        [Copy + Debug + Place<u8>] for Bits<u8>;
        [Value + Signature<Arguments = (Ptr<book>, i32), Result = i32>] for reader;
        [Arguments] for (bool, i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);
        [Arguments + Returned] for ();
    }
}
