//! A guest's `clock_time_get`, beside a native `clock_gettime`.

use crate::driver::{Driver, build_library, source};
use criterion::Criterion;
use wzc_tests::{compile, scratch};

pub fn run(criterion: &mut Criterion) -> String {
    let folder = scratch();
    let guest = compile(&source("ticker.wat"), folder.path());
    let library = folder.path().join("clock");
    build_library(&library, &[source("clock.c").into(), guest.into()]);
    Driver::load(&library).compare(criterion, "wasi", ("clock", &["native", "wzc"], 1.5))
}
