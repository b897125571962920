//! Whether this CPU can run a module's code.

use super::Compiled;
use crate::error::{Result, error};
use std::arch::is_x86_feature_detected as has;
use wzc_abi::code::CpuFeatures;

impl Compiled {
    pub(crate) fn check_cpu(&self) -> Result<()> {
        let present = [
            (CpuFeatures::V2, "sse3", has!("sse3")),
            (CpuFeatures::V2, "ssse3", has!("ssse3")),
            (CpuFeatures::V2, "sse4.1", has!("sse4.1")),
            (CpuFeatures::V2, "sse4.2", has!("sse4.2")),
            (CpuFeatures::V2, "popcnt", has!("popcnt")),
            (CpuFeatures::AVX, "avx", has!("avx")),
            (CpuFeatures::AVX2, "avx2", has!("avx2")),
            (CpuFeatures::FMA, "fma", has!("fma")),
            (CpuFeatures::BMI1, "bmi1", has!("bmi1")),
            (CpuFeatures::BMI2, "bmi2", has!("bmi2")),
            (CpuFeatures::LZCNT, "lzcnt", has!("lzcnt")),
        ];
        let (name, wanted) = (&self.metadata.name, self.metadata.cpu);
        if !CpuFeatures::V3.contains(wanted) {
            return Err(error!(UnsupportedCpu, "{name} needs a CPU feature that is unknown here"));
        }
        match present.iter().find(|&&(feature, _, present)| wanted.contains(feature) && !present) {
            Some((_, feature, _)) => {
                Err(error!(UnsupportedCpu, "{name} needs {feature}, which this CPU lacks"))
            }
            None => Ok(()),
        }
    }
}
