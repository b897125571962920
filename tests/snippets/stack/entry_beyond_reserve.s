# Publishing a limit proves the reserve, and no more.
# rejected: stack: the call needs
entry f
        begin_entry
        call g
        end_entry
bad     function g, "->", STACK_RESERVE
good    function g, "->", STACK_RESERVE-8
        ret
