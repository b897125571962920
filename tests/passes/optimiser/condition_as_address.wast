;; Cranelift may sign-extend a condition, which would leave the address without a bound.
;; always: [r15+
(module
  (memory i64 1)
  (data (i64.const 0) "\05\07")
  (func $f (export "f") (param i64) (result i32)
    (i32.load8_u (i64.extend_i32_s (i32.extend8_s (i64.eqz (local.get 0)))))))
(assert_return (invoke "f" (i64.const 0)) (i32.const 7))
(assert_return (invoke "f" (i64.const 9)) (i32.const 5))
