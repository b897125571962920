# And the code's.
# rejected: uninitialized: rax holds an address in the text
function f
        lea rax, [rip+f]
bad     mov [r15+GLOBAL], rax
        ret
