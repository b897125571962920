;; A word can, so its sum stays in 32 bits.
;; only with: lea ... *4+0x400] ... [r15+
(module
  (memory 1)
  (data (i32.const 1020) "\2a")
  (func $f (export "f") (param i32) (result i32)
    (i32.load (i32.add (i32.shl (local.get 0) (i32.const 2)) (i32.const 1024)))))
(assert_return (invoke "f" (i32.const -1)) (i32.const 42))
(assert_return (invoke "f" (i32.const 0x3fffffff)) (i32.const 42))
