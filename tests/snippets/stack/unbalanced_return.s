# It would return to an address of the guest's choice.
# rejected: stack: still 8 bytes
function f, "i64 ->"
        push rdi
        say depth, 8
good    release 8
        ret
