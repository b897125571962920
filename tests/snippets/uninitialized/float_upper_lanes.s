# Packed arithmetic on a scalar computes with the host's lanes.
# rejected: uninitialized: bytes 4 to 15 of xmm0
function f, "f32 -> f32"
bad     mulps xmm0, xmm0
good    mulss xmm0, xmm0
        ret
