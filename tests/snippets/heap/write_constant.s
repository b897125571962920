# Constants, and so jump tables, never change.
# rejected: heap: may not write the text
function f, "i32 ->"
bad     mov [rip+value], edi
good    mov edi, [rip+value]
        ret
constants
value:  .long 1
