# The runtime would not know what the fault means.
# rejected: unwind: no trap site
function f
good    site
        ud2
