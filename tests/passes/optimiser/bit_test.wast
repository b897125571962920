;; Cranelift would test the bit in memory, which the verifier refuses.
;; always: [r15+
(module
  (memory 1)
  (data (i32.const 8) "\00\00\00\00\00\01")
  (func $f (export "f") (param i32) (result i32)
    (if (i64.ne (i64.and (i64.load (local.get 0)) (i64.const 0x10000000000)) (i64.const 0))
      (then (return (local.get 0))))
    (i32.const -1))
  (func (export "fixed") (param i32) (result i32)
    (select (local.get 0) (i32.const -1)
      (i64.eqz (i64.and (i64.load (i32.const 8)) (i64.const 0x80000000))))))
(assert_return (invoke "f" (i32.const 8)) (i32.const 8))
(assert_return (invoke "f" (i32.const 9)) (i32.const -1))
(assert_trap (invoke "f" (i32.const 65529)) "out of bounds memory access")
(assert_return (invoke "fixed" (i32.const 5)) (i32.const 5))
