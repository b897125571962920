;; $ run traps.wat
;; status: 134
;; stderr: trap: out of bounds memory access
;; $ run --invoke recurse traps.wat
;; status: 134
;; stderr: trap: call stack exhausted
;; $ run --timeout 0.05 --invoke spin traps.wat
;; status: 134
;; stderr: trap: interrupted
;; $ run --timeout 0.05 --invoke sleep traps.wat
;; status: 134
;; stderr: trap: interrupted
;; $ run --timeout soon traps.wat
;; status: 2
;; stderr: expected a number of seconds
;; $ run --env NAME traps.wat
;; status: 2
;; stderr: --env needs KEY=VALUE
;; $ run --dir absent::/data traps.wat
;; status: 2
;; stderr: cannot grant absent
(module
  (import "wasi_snapshot_preview1" "poll_oneoff" (func $poll (param i32 i32 i32 i32) (result i32)))
  (memory 1)
  (func (export "_start") (drop (i32.load (i32.const 65533))))
  (func $recurse (export "recurse") (call $recurse))
  (func (export "spin") (loop (br 0)))
  (func (export "sleep") (result i32)
    (i64.store (i32.const 24) (i64.const -1))
    (call $poll (i32.const 0) (i32.const 64) (i32.const 1) (i32.const 128))))
