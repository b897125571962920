# A mov can load a segment too.
# rejected: instruction: this form
function f, "i32 ->"
bad     mov fs, di
good    mov ax, di
        ret
