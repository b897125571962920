# The fast path has no frame.
function f, "i32 -> i32", 0
        mov eax, edi
        test edi, edi
        jnz slow
        ret
exhausted:
        trap STACK_EXHAUSTED
slow:   cmp [r15+STACK_LIMIT], rsp
        jg exhausted
        save r13
        lea r13d, [rdi-1]
        mov edi, r13d
        call f
        add eax, r13d
        restore r13
        ret
