# A handler has the same duties as the rest of the function.
# rejected: callee-save: rbx does not hold
function f
        save rbx
        xor ebx, ebx
        call g
        catch handler
good    handler:
        restore rbx
        ret
.if BAD
        say depth, 8
handler:
        release 8
        ret
.endif
function g, "->", 0
        ret
