# The shuffle's constant names a lane of the host's.
# rejected: uninitialized: reaches the result
function f, "f32 -> v128"
bad     shufps xmm0, xmm0, 0x40
good    shufps xmm0, xmm0, 0
        ret
