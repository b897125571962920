# A string instruction has operands that no bound covers (NaCl 2532).
# rejected: instruction: not on the allow-list
function f
        xor eax, eax
bad     rep stosb
good    mov [r15], al
        ret
