# Constants may be indexed, within their bounds.
function f, "i32 -> i32"
        and edi, 3
        lea rax, [rip+squares]
        movzx eax, byte ptr [rax+rdi]
        ret
constants
squares:
        .byte 0, 1, 4, 9
