# Code is not data.
# rejected: heap: own constants
function f, "-> i32"
bad     mov eax, [rip+f]
good    mov eax, [rip+value]
        ret
constants
value:  .long 1
