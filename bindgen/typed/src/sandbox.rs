//! An instance of a library, its calls and its callbacks.

use std::ops::DerefMut;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wzc_runtime::{
    Error, ErrorKind, Guest, HostFunc, Imports, Instance, ItemKind, Module, Options, Result, Trap,
    Value as Carried,
};

use crate::call::{Arguments, Function, Returned, Signature};
use crate::pointer::{Ptr, Void};
use crate::value::{Value, Word};

const WASI: &str = "wasi_snapshot_preview1";
/// How the names start of the exports that `wzc cc` adds for the code in headers.
const WRAPPERS: [&str; 5] =
    ["__wzc_inline_", "__wzc_function_", "__wzc_method_", "__wzc_new_", "__wzc_delete_"];
/// The bits of a callback's pointer from this one up say which adapter it needs.
const ADAPTER_SHIFT: u32 = 24;
const MAX_EXCEPTION_TEXT: u32 = 508;

/// How a sandbox holds its instance: as its owner, or in a callback as a borrower.
pub trait Access: DerefMut<Target = Guest> {}

impl Access for Instance {}
impl Access for &mut Guest {}

/// The exports of one library. The bindings implement it. `WIDTH` is as for a [`Ptr`].
pub trait Library<const WIDTH: u32 = 4>: Sized + Send + Sync + 'static {
    /// The library's sandbox as its callbacks get it.
    type Caller<'a>;
    #[doc(hidden)]
    const ALLOCATOR: [&'static str; 2] = ["malloc", "free"];
    #[doc(hidden)]
    fn find(module: &Module) -> Result<Self>;
    #[doc(hidden)]
    fn caller(sandbox: Sandbox<Self, &mut Guest, WIDTH>) -> Self::Caller<'_>;
}

/// What every library's own `Sandbox` can do, which dereferences to this.
pub struct Sandbox<L, G = Instance, const WIDTH: u32 = 4> {
    pub(crate) guest: G,
    shared: Arc<SandboxState<L>>,
}

struct SandboxState<L> {
    exports: L,
    heap: Option<Heap>,
    /// What a callback returned, until the call that it stopped has ended.
    failure: Arc<Mutex<Option<Error>>>,
    /// Where a C++ guest keeps the text of the last exception that it threw.
    exception_text: Option<u32>,
}

struct Heap {
    malloc: Function<(u32,), Ptr<Void>>,
    free: Function<(Ptr<Void>,), ()>,
}

/// A host function that the guest can call until it is removed, or the sandbox is reset.
#[must_use]
pub struct Callback<S>(S, wzc_runtime::Callback);

impl<S: Signature> Callback<S> {
    /// What to give to the guest.
    pub fn pointer(&self) -> S {
        self.0
    }
}

impl<L: Library<WIDTH>, const WIDTH: u32> Sandbox<L, Instance, WIDTH> {
    #[doc(hidden)]
    pub fn create(module: &Module, imports: &Imports, options: &Options) -> Result<Self> {
        Self::start(module, imports, options, Arc::default())
    }

    /// A wrapper may import WASI, as for an `assert` in a header, where the library does not. A host
    /// that never calls it needs none.
    #[doc(hidden)]
    pub fn create_without_imports(module: &Module) -> Result<Self> {
        let (mut imports, failure) = (Imports::new(), Arc::<Mutex<_>>::default());
        let has_wrappers =
            module.exports().any(|it| WRAPPERS.iter().any(|start| it.name.starts_with(start)));
        for import in module.imports().filter(|it| has_wrappers && it.module == WASI) {
            let Some(ty) = module.import_type(import) else { continue };
            let (failure, name) = (Arc::clone(&failure), import.name.clone());
            let refuse = HostFunc::dynamic(ty.clone(), move |_, _, _| {
                let cause =
                    format_args!("the guest called {name:?} of WASI, which it was not given");
                *lock(&failure) = Some(Error::new(ErrorKind::MissingImport, cause));
                Err(Trap::Host)
            });
            imports.define(WASI, &import.name, refuse);
        }
        let started = Self::start(module, &imports, &Options::new(), Arc::clone(&failure));
        started.map_err(|error| lock(&failure).take().unwrap_or(error))
    }

    fn start(
        module: &Module,
        imports: &Imports,
        options: &Options,
        failure: Arc<Mutex<Option<Error>>>,
    ) -> Result<Self> {
        let [malloc, free] = L::ALLOCATOR;
        let heap = Function::find(module, malloc).ok().zip(Function::find(module, free).ok());
        let heap = heap.map(|(malloc, free)| Heap { malloc, free });
        let (exports, mut guest) = (L::find(module)?, Instance::new(module, imports, options)?);
        // Once it has trapped, the guest cannot be asked.
        let note = Function::<(), u32>::find(module, "__wzc_exception").ok();
        let note = note.map(|function| function.call(&mut guest, ())).transpose()?;
        let exception_text = note.map(|address| address.saturating_add(4));
        Ok(Self { guest, shared: SandboxState { exports, heap, failure, exception_text }.into() })
    }
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<L: Library<WIDTH>, G: Access, const WIDTH: u32> Sandbox<L, G, WIDTH> {
    /// The instance, for the rest of the runtime's API.
    pub fn guest(&self) -> &Guest {
        &self.guest
    }

    /// The instance, to reset it or to set a deadline, say.
    pub fn guest_mut(&mut self) -> &mut Guest {
        &mut self.guest
    }

    #[doc(hidden)]
    #[inline]
    pub fn call<A: Arguments, R: Returned>(
        &mut self,
        choose: impl FnOnce(&L) -> &Function<A, R>,
        arguments: A,
    ) -> Result<R> {
        let result = choose(&self.shared.exports).call(&mut self.guest, arguments);
        result.map_err(|trap| self.explain(trap))
    }

    pub(crate) fn malloc(&mut self, size: u32) -> Result<Ptr<Void, WIDTH>> {
        let result = self.shared.heap()?.malloc.call(&mut self.guest, (size,));
        result.map(|start| Ptr::new(start.address())).map_err(|trap| self.explain(trap))
    }

    /// Gives memory back to the guest's `free`.
    pub fn release<T>(&mut self, memory: Ptr<T, WIDTH>) -> Result<()> {
        let result = self.shared.heap()?.free.call(&mut self.guest, (memory.narrow().cast(),));
        result.map_err(|trap| self.explain(trap))
    }

    /// Lets the guest call `function` through a pointer of type `S`.
    ///
    /// An error from it stops the guest, and comes out of the call that entered the guest. So does
    /// a panic.
    pub fn callback<S: Signature>(
        &mut self,
        function: impl Fn(&mut L::Caller<'_>, S::Arguments) -> Result<S::Result> + Send + Sync + 'static,
    ) -> Result<Callback<S>> {
        let shared = Arc::clone(&self.shared);
        let host = S::Arguments::host_function(move |guest, arguments| {
            let mut caller = L::caller(Sandbox { guest, shared: Arc::clone(&shared) });
            function(&mut caller, arguments).map(Returned::carry).map_err(|error| {
                *lock(&shared.failure) = Some(error);
                Trap::Host
            })
        });
        let added = self.guest.add_callback(host)?;
        let pointer = added.pointer() | S::ADAPTER << ADAPTER_SHIFT;
        Ok(Callback(<S as Value>::from_raw(pointer.into()), added))
    }

    /// Calls a function pointer of the guest's. The guest must have been linked by `wzc cc`.
    pub fn call_pointer<S: Signature>(
        &mut self,
        function: S,
        arguments: S::Arguments,
    ) -> Result<S::Result> {
        let params: Vec<_> = arguments.words().iter().map(|word| word.carried).collect();
        let letter = |value: &Carried| match value {
            Carried::I64(_) => 'l',
            Carried::F32(_) => 'f',
            Carried::F64(_) => 'd',
            _ => 'i',
        };
        let caller = match S::ADAPTER {
            0 => format!(
                "__wzc_call_{}_{}",
                String::from_iter(params.iter().map(letter)),
                String::from_iter(S::Result::zero().map(|word| letter(&word.carried)))
            ),
            number => format!("__wzc_call_{number}"),
        };
        let all = [&[Word::of(function).carried], &params[..]].concat();
        Ok(S::Result::from_bits(self.call_helper(&caller, &all)?))
    }

    /// Calls an export that `wzc cc` has added, and returns the bits of its result.
    pub(crate) fn call_helper(&mut self, name: &str, arguments: &[Carried]) -> Result<u64> {
        let results = self.guest.call(name, arguments);
        let results =
            results.map_err(|error| error.trap().map_or(error, |trap| self.explain(trap)))?;
        Ok(match results[..] {
            [Carried::I32(number)] => number.to_raw(),
            [Carried::I64(number)] => number.to_raw(),
            [Carried::F32(number)] => number.to_raw(),
            [Carried::F64(number)] => number.to_raw(),
            _ => 0,
        })
    }

    #[doc(hidden)]
    pub fn address_in_global<T>(&self, name: &str) -> Result<Ptr<T, WIDTH>> {
        let export = self.guest.module().export(name).filter(|it| it.kind == ItemKind::Global);
        match export.map(|export| self.guest.global(export.index)).transpose()? {
            Some(Carried::I32(address)) => Ok(Ptr::new(address as u32)),
            _ => Err(Error::new(
                ErrorKind::MissingExport,
                format_args!("the library has no variable {name:?}"),
            )),
        }
    }

    #[cold]
    fn explain(&self, trap: Trap) -> Error {
        if let Some(failure) = lock(&self.shared.failure).take() {
            return failure;
        }
        let text = self.shared.exception_text.filter(|_| trap == Trap::UncaughtException);
        match text.and_then(|address| self.c_str(Ptr::new(address), MAX_EXCEPTION_TEXT).ok()) {
            Some(text) if !text.is_empty() => {
                let text = text.to_string_lossy().replace(char::is_control, " ");
                Error::new(ErrorKind::Trap(trap), format_args!("{}: {text}", trap.text()))
            }
            _ => trap.into(),
        }
    }

    /// From now on the guest traps if it calls the callback.
    pub fn remove_callback<S>(&mut self, callback: Callback<S>) -> Result<()> {
        self.guest.remove_callback(callback.1)
    }
}

impl<L> SandboxState<L> {
    fn heap(&self) -> Result<&Heap> {
        self.heap.as_ref().ok_or_else(|| {
            let message = "the library does not export malloc and free: see bindgen --allocator";
            Error::new(ErrorKind::MissingExport, format_args!("{message}"))
        })
    }
}
