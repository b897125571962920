# And the outcome of its last comparison.
# rejected: uninitialized: flags that it tests are undefined since `call
function f
        reserve 8
        xor eax, eax
bad     call g
        jz done
done:   trap
function g, "->", 0
        ret
