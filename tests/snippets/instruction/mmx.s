# The MMX registers are the x87 ones, under allowed mnemonics.
# rejected: instruction: this form
function f, "i64 -> i64"
bad     movq rax, mm0
good    mov rax, rdi
        ret
