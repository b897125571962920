# A signal's frame can land there.
# rejected: stack: red zone
function f, "i64 ->", 512
bad     mov [rsp-136], rdi
good    mov [rsp-128], rdi
        ret
