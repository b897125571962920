//! The way from Wasm to loaded code, and the flags for it that `compile`, `run` and `wast` share.

use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use wzc_abi::code::CpuFeatures;
use wzc_compiler::Pass;
use wzc_runtime::Module;

#[derive(clap::Args)]
pub struct Pipeline {
    /// The instructions that the code may use
    #[arg(long, value_enum, default_value = "x86-64-v2")]
    cpu: Cpu,
    /// The WebAssembly features to accept
    #[arg(long, value_enum, default_value = "all")]
    features: FeaturesFlag,
    /// Leave an optimisation out; without `inline`, backtraces show every call
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass_parser())]
    without: Vec<Pass>,
    /// Do not verify the machine code. For work on the compiler: the code may escape the sandbox
    #[arg(long)]
    pub unchecked: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Cpu {
    /// Up to SSE 4.2
    #[value(name = "x86-64-v2")]
    V2,
    /// Also AVX2, FMA and BMI
    #[value(name = "x86-64-v3")]
    V3,
    /// What this machine has of those, and for an x86-64 guest of AES, PCLMUL, SHA and ADX
    Native,
}

impl Cpu {
    pub fn features(self) -> CpuFeatures {
        match self {
            Self::V2 => CpuFeatures::V2,
            Self::V3 => CpuFeatures::V3,
            Self::Native => wzc_compiler::native_cpu(),
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum FeaturesFlag {
    /// WebAssembly 2.0 and nothing more
    Wasm2,
    /// All that wzc supports
    All,
}

fn pass_parser() -> impl TypedValueParser<Value = Pass> {
    PossibleValuesParser::new(Pass::ALL.iter().map(|(_, name)| name)).try_map(|chosen| {
        let known = Pass::ALL.iter().find(|(_, name)| *name == chosen);
        known.map(|(pass, _)| *pass).ok_or("no such pass")
    })
}

impl Pipeline {
    fn features(&self) -> wzc_compiler::Features {
        match self.features {
            FeaturesFlag::Wasm2 => wzc_compiler::Features::Wasm2,
            FeaturesFlag::All => wzc_compiler::Features::All,
        }
    }

    /// The compiler's options for a module of this name.
    pub fn options(&self, name: &str) -> wzc_compiler::Options {
        let mut options = wzc_compiler::Options::new(name);
        options.features = self.features();
        options.without.clone_from(&self.without);
        options.cpu = self.cpu.features();
        options
    }

    /// Verifies a compiled file and maps it.
    pub fn load(&self, file: &[u8]) -> wzc_runtime::Result<Module> {
        if self.unchecked {
            // SAFETY: by passing `--unchecked`, the user vouches for the code.
            unsafe { Module::from_bytes_unchecked(file) }
        } else {
            Module::from_bytes(file)
        }
    }
}
