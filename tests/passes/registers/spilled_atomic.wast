;; Its index is masked at the access itself, whatever has become of it since the test of its alignment.
;; always: ,0xfffffffffffffffe ... lock xor
(module
  (memory 1)
  (func $f (export "f") (param i32) (result i32)
    (drop (i32.atomic.rmw16.xor_u offset=1 (local.get 0) (i32.const 5)))
    (i32.load (i32.const 2))))
(assert_return (invoke "f" (i32.const 1)) (i32.const 5))
(assert_trap (invoke "f" (i32.const 2)) "unaligned atomic")
