# An older CPU would run it as bsr, whose result can be the host's.
# rejected: instruction: needs lzcnt
good    declare cpu, V3
function f, "i32 -> i32"
        lzcnt eax, edi
        ret
