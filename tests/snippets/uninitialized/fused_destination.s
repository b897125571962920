# The destination is the third input.
# rejected: uninitialized: floating-point arithmetic
declare cpu, V3
function f, "f64 f64 -> f64"
good    vmovaps xmm2, xmm0
        vfmadd231sd xmm2, xmm0, xmm1
        vmovaps xmm0, xmm2
        ret
