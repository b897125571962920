// Names the public items that this release has added, with their types. It only has to compile.
// desk/host.rs uses those of `wzc-typed`.

use wzc_build::Library;
use wzc_runtime::{Trap, TrapReport};

const _: [Trap; 2] = [Trap::UnsupportedInstruction, Trap::ProcessLost];

fn build(library: Library) -> Library {
    library.guest("x86-64").archives(["libz.a"]).cpu("native").export_macro("int LEVEL")
}

fn symbols(report: &TrapReport<'_>) -> [String; 4] {
    let _: u64 = wzc_symbols::MAX_FILE;
    let _: std::path::PathBuf = wzc_symbols::debug_path("lib.so".as_ref());
    [
        wzc_symbols::explain(report, "lib.so"),
        wzc_symbols::explain_linked(report),
        wzc_symbols::explain_with(report, &[], &[]),
        wzc_symbols::demangle(report),
    ]
}
