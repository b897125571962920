;; A branch hint decides which arm comes first.
;; only with: popcnt ... rol
(module
  (func $f (export "f") (param i32 i32) (result i32)
    (local.get 0)
    (@metadata.code.branch_hint "\01")
    (if (result i32) (then (i32.popcnt (local.get 1))) (else (i32.rotl (local.get 1) (i32.const 3))))))
(assert_return (invoke "f" (i32.const 1) (i32.const 7)) (i32.const 3))
(assert_return (invoke "f" (i32.const 0) (i32.const 7)) (i32.const 56))
