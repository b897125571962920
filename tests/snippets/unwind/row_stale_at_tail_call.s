# A stack walk goes wrong at a tail call (CVE-2024-47763).
# rejected: unwind: the frame has 8 bytes
function f
        reserve 8
        add rsp, 8
good    say depth, 0
        jmp g
function g, "->", 0
        ret
