# A handler has only the callee-saved registers and the frame.
# rejected: uninitialized: reaches an address
function f, "i32 -> i32"
        save rbx
        mov ebx, edi
        mov ecx, edi
        call g
        catch handler
        xor ebx, ebx
handler:
bad     mov eax, [r15+rcx]
good    mov eax, [r15+rbx]
        restore rbx
        ret
function g, "->", 0
        ret
