# The cache is optional, and the body may loop and call the host.
entry f, "i32 -> i32"
        set_instance
        save_limit
        jmp find
publish:
        mov [r15+STACK_LIMIT], rax
again:  mov ecx, [r15+TRAP]
        test ecx, ecx
        jnz stopped
        call_slot IMPORT_I32
        mov esi, eax
        test eax, eax
        jnz again
        test_trap_word stopped
        end_entry
