// A guest in Rust, whose types are known only from its debug information.

#[repr(C)]
pub struct Stats {
    pub word_total: u32,
    pub mode: Mode,
    pub inner: Inner,
    pub progress: Option<extern "C" fn(u32)>,
}

#[repr(C)]
pub struct Inner {
    pub weights: [f64; 2],
}

#[repr(C)]
pub enum Mode {
    Fast,
    Slow = 5,
}

pub struct Hidden {
    pub names: Vec<u32>,
}

#[unsafe(no_mangle)]
pub static LIMIT: u32 = 77;

#[unsafe(no_mangle)]
pub extern "C" fn fill(mode: Mode, stats: &mut Stats, _: *const Hidden) {
    stats.mode = mode;
    stats.word_total = 2 * stats.inner.weights[1] as u32;
    stats.progress.inspect(|progress| progress(stats.word_total));
}
