//! The module that is being checked.

use wzc_abi::context::Layout;
use wzc_abi::module::Module;

/// What all functions of one module have in common.
pub struct Program<'a> {
    pub module: &'a Module,
    pub text: &'a [u8],
    pub layout: Layout,
    pub slot_size: u64,
    /// Where each function starts, packed for searching.
    pub starts: Vec<u32>,
}

impl<'a> Program<'a> {
    pub fn new(module: &'a Module, text: &'a [u8]) -> Option<Self> {
        let layout = Layout::of(module)?;
        let starts = module.functions.iter().map(|function| function.code.start).collect();
        Some(Self { module, text, layout, starts, slot_size: wzc_abi::slot::size(module) })
    }
}
