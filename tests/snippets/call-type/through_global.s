# And its globals.
# rejected: call-type: not read from a table entry
function f
        reserve 8
bad     call_slot GLOBAL
good    call_slot IMPORT_VOID
        trap
