# And its frame.
# rejected: call-type: not read from a table entry
function f, "i64 ->"
        mov [rsp-8], rdi
bad     jmp [rsp-8]
        ret
