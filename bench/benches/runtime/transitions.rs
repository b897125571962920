//! Calls into the sandbox and back out, beside native functions of the same shape and linkage.

use crate::driver::{Driver, build_library, source};
use criterion::Criterion;
use wzc_tests::{compile, scratch};

/// What is timed, and the most that wzc may cost as a multiple of native.
const SHAPES: [(&str, &[&str], f64); 4] = [
    ("add", &["native", "wzc", "unchecked", "heavyweight"], 1.15),
    ("inner_call", &["native", "wzc"], 1.3),
    ("import", &["native", "wzc"], 2.0),
    ("callback", &["native", "wzc"], 1.6),
];

/// The generated header has gcc call through the GOT. Renaming that attribute gives the PLT.
const LINKAGES: [(&str, &str); 2] = [("plt", "-D__noplt__=__unused__"), ("got", "-fno-plt")];

pub fn run(criterion: &mut Criterion) -> String {
    let folder = scratch();
    let guest = compile(&source("shapes.wat"), folder.path());
    let native = folder.path().join("native.so");
    build_library(&native, &[source("native.c").into()]);

    let mut summary = String::new();
    for (linkage, flag) in LINKAGES {
        let library = folder.path().join(linkage);
        let inputs = [source("transitions.c"), source("heavy.S"), guest.clone(), native.clone()];
        build_library(&library, &[&inputs.map(Into::into)[..], &[flag.into()]].concat());
        let driver = Driver::load(&library);
        summary.extend(SHAPES.map(|shape| driver.compare(criterion, linkage, shape)));
    }
    summary
}
