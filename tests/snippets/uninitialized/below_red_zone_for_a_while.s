# A signal may have written there while the frame was gone.
# rejected: uninitialized: reaches the result
function f, "i32 -> i32", 512
bad     .set bytes, 136
good    .set bytes, 128
        reserve bytes
        mov [rsp], edi
        release bytes
        reserve bytes
        mov eax, [rsp]
        release bytes
        ret
