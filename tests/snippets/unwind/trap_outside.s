# And for ud2.
# rejected: unwind: can fault while r15
entry f
good    set_instance
        trap
