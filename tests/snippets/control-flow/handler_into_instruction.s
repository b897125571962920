# The runtime jumps wherever the metadata says.
# rejected: control-flow: exception handler goes
function f
        reserve 8
        call g
bad     catch hidden+1
good    catch hidden
hidden: mov eax, 0xc3050f
        release 8
        ret
function g, "->", 0
        ret
