# The index is reloaded with sign extension (CVE-2021-32629).
# rejected: heap: no upper bound
function f, "i32 -> i32"
        reserve 8
        mov [rsp], edi
bad     movsxd rdi, dword ptr [rsp]
good    mov edi, [rsp]
        mov eax, [r15+rdi]
        release 8
        ret
