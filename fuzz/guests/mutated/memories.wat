;; A second, 64-bit memory, and atomics.
(module
  (memory 1)
  (memory $wide i64 1)
  (func (export "move") (param i64 i32)
    (i32.store (local.get 1) (i32.add (i32.load $wide offset=8 (local.get 0)) (local.get 1)))
    (i64.store $wide (local.get 0) (local.get 0)))
  (func (export "atomic") (param i32 i32) (result i32)
    (i32.atomic.rmw.cmpxchg (i32.const 8)
      (i32.atomic.rmw8.or_u (local.get 0) (local.get 1)) (local.get 1))))
