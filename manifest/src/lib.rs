//! The interface of an x86-64 guest, which its machine code does not show.
//!
//! `wzc cc --guest x86-64` writes a [`Manifest`] as JSON into the section [`SECTION`] of the file that
//! it links. `wzc compile` and `wzc bindgen` read it. Nothing here is trusted.

#![forbid(unsafe_code)]

use serde::{Deserialize, Serialize};

/// The name of the ELF section, which is not loaded.
pub const SECTION: &str = ".wzc.manifest";

/// Nothing lies below this address, or this far from 2^32. The stack reaches from it up to the
/// file's lowest segment.
pub const UNUSED_MARGIN: u64 = 1 << 20;

/// The name of an empty custom section, by which a Wasm guest asks that its first page trap.
pub const NULL_PAGE_SECTION: &str = "wzc.null_page";

/// Where a Wasm guest drops this `i32.const`, the operand below it is an address to prefetch.
pub const PREFETCH_MARK: u32 = u32::from_le_bytes(*b"wzpf");

/// How many zeroed bytes the C library has for its own use, from the thread pointer up.
pub const THREAD_BLOCK: u64 = 1024;

/// The bits of a callback's pointer from this one up choose among [`Manifest::callback_adapters`],
/// counting from 1. The adapter is called in its place, with the other bits in [`ADAPTED_CALLBACK`].
pub const ADAPTER_SHIFT: u32 = 24;
/// One more would reach the pointers that count as negative.
pub const MAX_CALLBACK_ADAPTERS: usize = 254;
/// The symbol of a variable of 32 bits.
pub const ADAPTED_CALLBACK: &str = "__wzc_adapted_callback";

/// What the host can call in a guest, and what the guest can call in the host.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The functions that the host can call.
    pub exports: Vec<ExportedSymbol>,
    /// The functions that the host must supply. One that nothing calls is left out of the module.
    pub imports: Vec<ImportedSymbol>,
    /// The types of the host's functions that the guest may call through a pointer.
    pub callbacks: Vec<BoundaryType>,
    /// The symbols of functions that stand between the guest and a callback that takes `...` or a
    /// struct. See [`ADAPTER_SHIFT`].
    #[serde(default)]
    pub callback_adapters: Vec<String>,
    /// Functions that could not be exported, each with the reason.
    #[serde(default)]
    pub left_out: Vec<(String, String)>,
}

/// A function that the host can call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ExportedSymbol {
    /// The name of the export.
    pub name: String,
    /// The symbol of its code.
    pub symbol: String,
    /// Its type.
    pub ty: BoundaryType,
}

/// A function of the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedSymbol {
    /// The first name of the import.
    pub module: String,
    /// The second.
    pub name: String,
    /// A function of the file that stands in for it. Its code is never read.
    pub symbol: String,
    /// Its type.
    pub ty: BoundaryType,
}

/// The type of a function that is called across the boundary. Inside, System V's rules hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BoundaryType {
    /// The parameters, of which those beyond the registers are on the guest's stack.
    pub params: Vec<BoundaryValue>,
    /// `None` for `void`.
    pub result: Option<BoundaryValue>,
}

/// The type of a value that crosses the boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BoundaryValue {
    /// A signed byte. The host sees it as an `i32`, as it does the next three.
    S8,
    /// An unsigned byte, or a `bool`.
    U8,
    /// A `short`.
    S16,
    /// An `unsigned short`.
    U16,
    /// An integer of 32 bits, which is zero-extended on its way in.
    I32,
    /// An integer of 64 bits.
    I64,
    /// A `float`.
    F32,
    /// A `double`.
    F64,
    /// An `i32` for the host, and 64 bits in the guest. Within [`UNUSED_MARGIN`] of 2^32 it is
    /// sign-extended, so that `(void *)-1` keeps its meaning. A function's pointer is its index in the
    /// exported table `__indirect_function_table`.
    Pointer,
}

impl Manifest {
    /// Reads the contents of [`SECTION`].
    pub fn parse(bytes: &[u8]) -> Result<Self, serde_json::Error> {
        serde_json::from_slice(bytes)
    }

    /// The contents of [`SECTION`].
    pub fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("a manifest has no map, whose keys could fail")
    }
}

#[test]
fn names_survive_a_round_trip() {
    let ty = BoundaryType { params: vec![BoundaryValue::Pointer], result: Some(BoundaryValue::S8) };
    let export = ExportedSymbol { name: "a \"b\"\n".into(), symbol: "é".into(), ty };
    let manifest = Manifest { exports: vec![export], ..Manifest::default() };
    assert_eq!(Manifest::parse(&manifest.to_bytes()).unwrap(), manifest);
}
