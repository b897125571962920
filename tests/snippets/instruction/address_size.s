# The prefix cuts the address to 32 bits, and so drops the slot's base (NaCl 390).
# rejected: instruction: prefix
function f, "-> i32"
bad     mov eax, [r15d]
good    mov eax, [r15]
        ret
