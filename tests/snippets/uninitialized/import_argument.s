# A callback could hand the value back.
# rejected: uninitialized: reaches an argument
function f
        reserve 8
good    xor esi, esi
        call_slot IMPORT_I32
        trap
