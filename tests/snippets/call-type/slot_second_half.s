# That half is the runtime's data.
# rejected: call-type: not read from a table entry
function f
        reserve 8
bad     call_slot IMPORT_VOID+8
good    call_slot IMPORT_VOID
        trap
