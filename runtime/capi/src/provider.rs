//! How WASI gets into an instance without every host linking it.

use std::ffi::c_void;
use std::sync::OnceLock;

use wzc_runtime::{Extern, Import, Module, Options};

use crate::status::Outcome;

/// `wzc_provider`.
pub(crate) struct Provider {
    /// Adds the state that `wzc_options.wasi` describes, which may be NULL.
    pub configure: unsafe fn(Options, *const c_void) -> Outcome<Options>,
    /// The function for an import, if it has one.
    pub resolve: fn(&Import) -> Option<Extern>,
}

/// There is only one, but to name it here would link it.
static WASI: OnceLock<&Provider> = OnceLock::new();

impl Provider {
    /// Makes it known for [`Self::of`].
    pub fn install(&'static self) {
        WASI.get_or_init(|| self);
    }

    /// The provider that a module needs.
    pub fn of(module: &Module) -> Option<&'static Self> {
        let is_wasi = |import: &Import| import.module == "wasi_snapshot_preview1";
        WASI.get().copied().filter(|_| module.imports().any(is_wasi))
    }
}
