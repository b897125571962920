# A new frame holds what the host last had there, as a reused slot did in CVE-2022-39393.
# rejected: uninitialized: since `mov rax, [rsp]`
function f, "-> i64"
        reserve 8
good    mov qword ptr [rsp], 0
        mov rax, [rsp]
        release 8
        ret
