# The constant hides a system call.
# rejected: control-flow: inside an instruction
function f
bad     jmp hidden+1
good    jmp hidden
hidden: mov eax, 0xc3050f
        ret
