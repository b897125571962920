;; A byte cannot make the sum wrap.
;; only with: [r15+ ... *4+0x400]
;; only without: shl
(module
  (memory 1)
  (data (i32.const 0) "\02") (data (i32.const 1032) "\2a")
  (func $f (export "f") (param i32) (result i32)
    (i32.load (i32.add (i32.shl (i32.load8_u (local.get 0)) (i32.const 2)) (i32.const 1024)))))
(assert_return (invoke "f" (i32.const 0)) (i32.const 42))
