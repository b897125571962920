# The x87 registers hold the host's data.
# rejected: instruction: not on the allow-list
function f
bad     fstp qword ptr [r15]
good    mov qword ptr [r15], 0
        ret
