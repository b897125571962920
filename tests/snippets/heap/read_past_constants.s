# The whole width counts here too.
# rejected: heap: own constants
function f, "-> i64"
bad     mov rax, [rip+value]
good    mov eax, [rip+value]
        ret
constants
value:  .long 1
