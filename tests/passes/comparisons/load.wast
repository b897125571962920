;; A byte is never 0x141.
;; only with: cmp BYTE PTR
;; only without: movzx
(module
  (memory 1)
  (data (i32.const 0) "AB")
  (func $f (export "f") (param i32) (result i32)
    (if (i32.eq (i32.load8_u (local.get 0)) (i32.const 0x41)) (then (return (i32.const 1))))
    (i32.const 2))
  (func (export "wide") (param i32) (result i32)
    (if (i32.eq (i32.load8_u (local.get 0)) (i32.const 0x141)) (then (return (i32.const 1))))
    (i32.const 2)))
(assert_return (invoke "f" (i32.const 0)) (i32.const 1))
(assert_return (invoke "f" (i32.const 1)) (i32.const 2))
(assert_trap (invoke "f" (i32.const 65536)) "out of bounds memory access")
(assert_return (invoke "wide" (i32.const 0)) (i32.const 2))
