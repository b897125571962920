;; xor is the short way to a zero, but not between a comparison and its use.
;; only with: xor
(module
  (func $f (export "f") (param i32) (result i32) (i32.const 0))
  (func (export "choose") (param i32 i32) (result i32)
    (select (i32.const 0) (local.get 1) (i32.lt_s (local.get 0) (local.get 1)))))
(assert_return (invoke "f" (i32.const 1)) (i32.const 0))
(assert_return (invoke "choose" (i32.const 1) (i32.const 2)) (i32.const 0))
(assert_return (invoke "choose" (i32.const 3) (i32.const 2)) (i32.const 2))
