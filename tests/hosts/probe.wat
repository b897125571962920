;; A guest that does on request each thing that a host has to survive.
(module
  (import "host" "call" (func $host (param i32) (result i32)))
  (memory (export "memory") 1)
  (table (export "table") 1 funcref)
  (global $counter (export "counter") (mut i32) (i32.const 0))
  (data (i32.const 16) "initial")

  (func (export "add") (param i32 i32) (result i32) (i32.add (local.get 0) (local.get 1)))
  (func (export "divide") (param i32 i32) (result i32) (i32.div_u (local.get 0) (local.get 1)))
  (func (export "load") (param i32) (result i32) (i32.load (local.get 0)))
  (func (export "store") (param i32 i32) (i32.store (local.get 0) (local.get 1)))
  (func (export "grow") (param i32) (result i32) (memory.grow (local.get 0)))
  (func (export "crash") unreachable)
  (func (export "spin") (loop (br 0)))

  (func $count (export "count") (result i32)
    (global.set $counter (i32.add (global.get $counter) (i32.const 1)))
    (global.get $counter))

  ;; Counts each level.
  (func $recurse (export "recurse")
    (drop (call $count))
    (call $recurse)
    (drop (call $count)))

  ;; Calls the host at each level.
  (func $recurse_calling (export "recurse_calling")
    (drop (call $host (i32.const 0)))
    (call $recurse_calling)
    (drop (call $count)))

  ;; These count only if the host lets them go on.
  (func (export "call_host") (param i32) (result i32)
    (call $host (local.get 0))
    (drop (call $count)))
  (func (export "call_pointer") (param $pointer i32) (param $argument i32) (result i32)
    (call_indirect (param i32) (result i32) (local.get $argument) (local.get $pointer))
    (drop (call $count))))
