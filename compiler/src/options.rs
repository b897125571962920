//! What a user can choose.

use wzc_abi::code::CpuFeatures;

/// How to compile a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The module's name: a C identifier.
    pub name: String,
    /// The instruction sets that the code may use.
    pub cpu: CpuFeatures,
    /// The proposals that the input may use.
    pub features: Features,
    /// The optimisations to leave out.
    pub without: Vec<Pass>,
    /// The stages at which to print each function into [`crate::Compilation::dump`].
    pub dump: Vec<Stage>,
    /// Whether to prove each register allocation right. By default only a debug build does.
    pub checks_allocation: bool,
    /// Whether to fill in [`crate::Compilation::map`]. The code is the same either way.
    pub maps_code: bool,
}

impl Options {
    /// The defaults: x86-64-v2, and every proposal that wzc supports.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            cpu: CpuFeatures::V2,
            features: Features::default(),
            without: Vec::new(),
            dump: Vec::new(),
            checks_allocation: cfg!(debug_assertions),
            maps_code: false,
        }
    }

    pub(crate) fn runs(&self, pass: Pass) -> bool {
        !self.without.contains(&pass)
    }
}

/// A point on a function's way through the machine layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// As the front end hands it over.
    Lifted,
    /// Over variables, just before they get registers.
    Variables,
    /// Improved, but still without its frame and the ABI's sequences.
    Optimised,
}

impl Stage {
    /// Every stage, in order.
    pub const ALL: [Self; 3] = [Self::Lifted, Self::Variables, Self::Optimised];

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lifted => "lifted",
            Self::Variables => "variables",
            Self::Optimised => "optimised",
        }
    }
}

/// A set of WebAssembly proposals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Features {
    /// WebAssembly 2.0, and nothing newer.
    Wasm2,
    /// All that wzc supports.
    #[default]
    All,
}

/// The extensions of this machine's CPU that compiled code can use.
pub fn native_cpu() -> CpuFeatures {
    let detected = [
        (CpuFeatures::AVX, is_x86_feature_detected!("avx")),
        (CpuFeatures::AVX2, is_x86_feature_detected!("avx2")),
        (CpuFeatures::FMA, is_x86_feature_detected!("fma")),
        (CpuFeatures::BMI1, is_x86_feature_detected!("bmi1")),
        (CpuFeatures::BMI2, is_x86_feature_detected!("bmi2")),
        (CpuFeatures::LZCNT, is_x86_feature_detected!("lzcnt")),
        (CpuFeatures::AES, is_x86_feature_detected!("aes")),
        (CpuFeatures::PCLMUL, is_x86_feature_detected!("pclmulqdq")),
        (CpuFeatures::SHA, is_x86_feature_detected!("sha")),
        (CpuFeatures::ADX, is_x86_feature_detected!("adx")),
        (CpuFeatures::MOVBE, is_x86_feature_detected!("movbe")),
        (CpuFeatures::F16C, is_x86_feature_detected!("f16c")),
    ];
    CpuFeatures(detected.iter().filter(|(_, present)| *present).map(|(cpu, _)| cpu.0).sum())
}

macro_rules! passes {
    ($($(#[$doc:meta])* $pass:ident = $name:literal,)*) => {
        /// An optimisation, which can be left out to debug it or to measure what it gains.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Pass {
            $($(#[$doc])* $pass,)*
        }

        impl Pass {
            /// Every pass, with its name.
            pub const ALL: &[(Self, &str)] = &[$((Self::$pass, $name)),*];
        }
    };
}

passes! {
    /// All that improves a function as a whole, in Cranelift and after it. Without it, as in a
    /// function that would cost too much, locals stay in the frame.
    Optimiser = "optimiser",
    /// Keeps computations where the Wasm has them.
    Anchors = "anchors",
    /// Copies small functions into their callers.
    Inline = "inline",
    /// Prefetches the addresses that `wzc cc` has marked.
    Prefetch = "prefetch",
    /// Turns a `br_table` with few distinct ranges into comparisons.
    Switches = "switches",
    /// Jumps straight to a case of a loop's `br_table`, where its index is known.
    Threading = "threading",
    /// Makes variables of the slots in an x86-64 guest's frames.
    Locals = "locals",
    /// Allocates registers again, by how often each block runs.
    Registers = "registers",
    /// Drops extensions of values that are extended already. It needs `Registers`.
    Extensions = "extensions",
    /// Folds shifts and sums into addresses. It needs `Registers`.
    Addresses = "addresses",
    /// Folds small parts of a sum that may wrap into an access. It needs `Registers`, and a null page.
    Offsets = "offsets",
    /// Folds loads and masks into comparisons, and drops tests. It needs `Registers`.
    Comparisons = "comparisons",
    /// Makes a frame only on the paths that need one.
    Frames = "frames",
    /// Orders blocks so that likely branches fall through.
    Layout = "layout",
    /// Aligns loops.
    Alignment = "alignment",
    /// Chooses shorter encodings.
    Encodings = "encodings",
}
