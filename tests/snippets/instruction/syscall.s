# The guest reaches the kernel only through imports.
# rejected: instruction: not on the allow-list
function f
bad     syscall
good    nop
        ret
