# A typed reference is a number that the guest can forge.
# rejected: call-type: has not been compared
function f, "funcref ->", 1024
        reserve 8
        mov eax, edi
        find_entry REFERENCES, failed
good    check_type TYPE_VOID, failed
        call [rax]
failed: trap
