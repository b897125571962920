# The red zone too must exist.
# rejected: stack: prove only 8
function f, "i64 ->", 8
bad     mov [rsp-16], rdi
good    mov [rsp-8], rdi
        ret
