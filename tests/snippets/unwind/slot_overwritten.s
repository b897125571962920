# The function never returns, but the runtime will read the slot.
# rejected: unwind: rbx is 8 bytes below
function f, "i64 ->"
        save rbx
bad     mov [rsp], rdi
good    mov [rsp-8], rdi
        trap
