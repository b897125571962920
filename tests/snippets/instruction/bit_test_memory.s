# The bit number reaches far beyond the operand (NaCl 323).
# rejected: instruction: this form
function f, "i64 ->"
bad     bt [r15], rdi
good    mov rax, [r15]
good    bt rax, rdi
        ret
