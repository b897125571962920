# memory.grow takes 64 bits of pages.
# rejected: uninitialized: reaches an argument
function f, "i32 ->"
        reserve 8
        xor esi, esi
bad     mov rdx, rdi
good    mov edx, edi
        call_slot MEMORY_GROW
        trap
