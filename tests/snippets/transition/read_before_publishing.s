# What counts is when the word is read, not when the branch is taken.
# rejected: transition: the code calls while
entry f
        set_instance
        save_limit
        call [r15+FIND_STACK]
publish:
bad     cmp dword ptr [r15+TRAP], 0
        mov [r15+STACK_LIMIT], rax
good    cmp dword ptr [r15+TRAP], 0
        jne stopped
        call g
        end_entry
function g, "->", 0
        ret
