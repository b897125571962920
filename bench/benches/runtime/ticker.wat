(module
  (import "wasi_snapshot_preview1" "clock_time_get" (func $time (param i32 i64 i32) (result i32)))
  (memory 1)
  ;; Reads the monotonic clock so many times, and returns the last time.
  (func (export "read") (param $count i64) (result i64)
    (loop $again
      (if (call $time (i32.const 1) (i64.const 0) (i32.const 8)) (then unreachable))
      (br_if $again
        (i64.gt_s (local.tee $count (i64.sub (local.get $count) (i64.const 1))) (i64.const 0))))
    (i64.load (i32.const 8))))
