;; $ run exit_at_start.wat --help
;; status: 7
(module
  (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
  (func $start (call $exit (i32.const 7)))
  (start $start)
  (func (export "_start") unreachable))
