# The outer call would go on with this stack's limit.
# rejected: transition: without restoring the stack limit
entry f
        begin_entry
done:
bad     release 16
good    restore_limit
        unset_instance
        ret
        slow_paths
